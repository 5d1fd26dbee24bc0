"""Expands a closed form as n → ∞. Nothing here calls sympy's `limit` or `series`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, reduce

import sympy

from boundcalc.asymptotic.algebra.series import Series, expand, expand_by_parts
from boundcalc.asymptotic.closed_forms.functions import (
    BigO,
    ChiMean,
    Harmonic,
    Hurwitz,
    NoClosedForm,
    OpenSum,
    Special,
    Unknown,
    WholePart,
)
from boundcalc.expressions.constants import Undecided, sign
from boundcalc.expressions.orders import LINEAR, LOG, ONE, i, n
from boundcalc.expressions.spelling import spell


@dataclass(frozen=True)
class Asymptote:
    """The sum of the `terms`, plus O(`remainder`). With no remainder, only the ratio tends to 1."""

    terms: tuple[sympy.Expr, ...]
    remainder: sympy.Expr | None

    @staticmethod
    def of(series: Series) -> "Asymptote":
        """Up to the first term that moves with n."""
        kept = 1 if series.bound.as_expr().has(n) else 2
        terms = (
            sympy.factor_terms(sympy.expand_mul(coefficient)) * order.as_expr()
            for order, coefficient in series.summands[:kept]
        )
        return Asymptote(tuple(terms), Series(series.summands[kept:], series.error).bound.as_expr())

    @property
    def expression(self) -> sympy.Expr:
        return sympy.Add(*self.terms)


class Expander:
    """Adds the special functions of closed forms to `series.expand`.

    `estimates` has what is known of the symbols that move with n. Other symbols stay fixed.
    """

    def __init__(self, estimates: Mapping[sympy.Symbol, sympy.Expr] | None = None) -> None:
        self._estimates = {} if estimates is None else estimates
        self._cached = cache(self._expanded)

    def __call__(self, expression: sympy.Expr) -> Series:
        return self._cached(expression)

    def _moves(self, expression: sympy.Expr) -> bool:
        return bool(expression.has(n, NoClosedForm, *self._estimates))

    def _expanded(self, expression: sympy.Expr) -> Series:
        if not self._moves(expression):
            return Series.of(ONE, expression)
        if expression in self._estimates:
            return self._power(expression, sympy.S.One)
        match expression:
            case sympy.Pow():
                return self._power(*expression.args)
            case sympy.Max():
                return reduce(_larger, map(self, expression.args))
            case sympy.Min():
                return -reduce(_larger, (-self(argument) for argument in expression.args))
            case BigO():
                return Series(error=self(expression.args[0]).bound)
            case Special() | NoClosedForm():
                return self(self._approximation(expression))
        return expand_by_parts(expression, self)

    def _power(self, base: sympy.Expr, exponent: sympy.Expr) -> Series:
        if self._moves(exponent):
            return (self(exponent) * self(sympy.log(base))).exp()
        if base in self._estimates:
            if self._estimates[base].has(Unknown):
                raise Undecided(f"how {base.name} grows, which has no closed form")
            return self(self._estimates[base] ** exponent)  # 1/R may be known where R is not
        # A factor such as log(1/δ) is set aside, so that its sign is not needed.
        fixed = sympy.Mul(*(f for f in sympy.Mul.make_args(base) if not self._moves(f)))
        if fixed.is_negative:
            fixed = sympy.S.One
        return Series.of(ONE, fixed**exponent) * self(base / fixed) ** exponent

    def _grows(self, index: sympy.Expr) -> bool:
        series = self(index)
        return bool(series.summands) and series.bound > ONE and series.sign > 0

    def _approximation(self, function: sympy.Expr) -> sympy.Expr:
        """In elementary functions. The sums are by Euler-Maclaurin."""
        match function, *function.args:
            case WholePart(), x:
                return x + BigO(1)
            case ChiMean(), d if self._grows(d):
                return sympy.sqrt(d) * (1 - 1 / (4 * d) + BigO(d**-2))
            case Harmonic(), m, a if self._grows(m) and not self._moves(a):
                ends = m**-a / 2 + BigO(m ** (-a - 1))
                if sign(a - 1) == 0:
                    return sympy.log(m) + sympy.EulerGamma + ends
                return m ** (1 - a) / (1 - a) + sympy.zeta(a) + ends
            case Hurwitz(), a, m if self._grows(m) and not self._moves(a):
                return m ** (1 - a) / (a - 1) + m**-a / 2 + BigO(m ** (-a - 1))
            case OpenSum(), shape, first, last:
                return self._sum_up_to(shape, last, 1) - self._sum_up_to(shape, first, 2)
        raise Undecided(f"how {spell(function)} grows")

    def _sum_up_to(self, shape: sympy.Expr, end: sympy.Expr, tag: int) -> sympy.Expr:
        """Up to a constant that is the same at both ends. `tag` keeps their errors apart."""
        if end is sympy.oo:
            return sympy.S.Zero
        if not self._moves(end):
            return BigO(1, tag)
        if not self._grows(end):
            raise Undecided(f"how {spell(end)} grows")
        return _integral(shape, end) * (1 + BigO(1 / sympy.log(end), tag))


def _larger(a: Series, b: Series) -> Series:
    difference = a - b
    if not difference.summands:
        return a + difference
    return a if difference.sign > 0 else b


def _integral(shape: sympy.Expr, x: sympy.Expr) -> sympy.Expr:
    """An antiderivative of c·i^a·(log i)^b·(1 + O(1/log i)), within a factor of 1 + O(1/log x)."""
    series = expand(shape.xreplace({i: n}))
    order = series.order
    a, b, *deeper = (*order.powers, *[sympy.S.Zero] * (2 - len(order.powers)))
    rest = Series(series.summands[1:], series.error).bound / order
    is_critical = a == -1
    # At a = −1 a correction of 1/log i may add a constant, or a log log x, to the integral.
    allowed = LINEAR ** sympy.Rational(-1, 100) if is_critical else ONE / LOG
    if order.exponent or deeper or rest > allowed or (is_critical and b == -1):
        raise Undecided(f"how the sum of {spell(shape)} grows")
    c = series.summands[0][1]
    if is_critical:
        return c * sympy.log(x) ** (b + 1) / (b + 1)
    return c * x ** (a + 1) * sympy.log(x) ** b / (a + 1)
