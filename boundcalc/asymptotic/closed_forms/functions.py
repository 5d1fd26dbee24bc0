"""The special functions of closed forms, and the marks of what has none.

sympy's own `gamma`, `harmonic`, `zeta` and `floor` work exactly, and so hang or give up once
n = 10⁶ is put in. These wait for `evalf` or `float`, and `lambdify` knows them.
"""

import mpmath
import sympy
from sympy.printing.printer import Printer

from boundcalc.numerics.numbers import Real

_MOST_EXACT = 10**30
_GUARD_BITS = 30


def _whole(x: Real) -> Real:
    """In floats the cube root of 10⁶ falls just short of 100."""
    nearest = mpmath.nint(x)
    return nearest if mpmath.almosteq(x, nearest, 256 * mpmath.eps, 0) else mpmath.floor(x)


def _chi_mean(degrees: Real) -> Real:
    if mpmath.mag(degrees) > mpmath.mp.prec:
        return mpmath.sqrt(degrees)
    with mpmath.extraprec(mpmath.mag(degrees) + _GUARD_BITS):  # the logarithms nearly cancel
        half = mpmath.mpf(degrees) / 2
        return mpmath.sqrt(2) * mpmath.exp(mpmath.loggamma(half + 0.5) - mpmath.loggamma(half))


def _hurwitz(a: Real, first: Real) -> Real:
    """By Euler-Maclaurin. mpmath's `zeta` bounds only its absolute error, and tails are tiny."""
    a, first, bits = mpmath.mpf(a), mpmath.mpf(first), mpmath.mp.prec
    start = bits + 2 * abs(a)
    skipped = int(start - first) if first < start else 0
    with mpmath.extraprec(_GUARD_BITS):
        x = first + skipped
        tail, slope = 1 / (a - 1) + 1 / (2 * x), a / (2 * x**2)
        for j in range(2, bits, 2):
            tail += (step := mpmath.bernoulli(j) * slope)
            if abs(step) <= abs(tail) * mpmath.eps:
                break
            slope *= (a + j - 1) * (a + j) / ((j + 1) * (j + 2) * x**2)
        return mpmath.fsum((first + j) ** -a for j in range(skipped)) + x ** (1 - a) * tail


def _harmonic(last: Real, a: Real) -> Real:
    if a == 1:
        return mpmath.harmonic(last)
    with mpmath.extraprec(_GUARD_BITS + max(0, -mpmath.mag(a - 1))):
        return mpmath.zeta(a) - _hurwitz(a, mpmath.mpf(last) + 1)


class Templated(sympy.Function):
    """A function that prints by its two templates, which have a `#` for each argument shown."""

    text_template: str
    latex_template: str

    def _filled(self, template: str, printer: Printer) -> str:
        first, *others = template.split("#")
        return first + "".join(
            printer._print(a) + b for a, b in zip(self.args, others, strict=False)
        )

    def _sympystr(self, printer: Printer) -> str:
        return self._filled(self.text_template, printer)

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        """For a user's own call of `sympy.latex`."""
        latex = self._filled(self.latex_template, printer)
        return latex if exp is None else rf"\left({latex}\right)^{{{exp}}}"


class Special(Templated):
    """A special function, which `_imp_` computes."""

    def _eval_mpmath(self) -> tuple[object, tuple[sympy.Expr, ...]]:
        return self._imp_, self.args


class WholePart(Special):
    """The whole part."""

    text_template, latex_template = "floor(#)", r"\left\lfloor #\right\rfloor"
    is_integer = True
    _imp_ = staticmethod(_whole)

    @classmethod
    def eval(cls, x: sympy.Expr) -> sympy.Expr | None:
        is_exact = x.is_number and not x.has(sympy.Float)
        if x.is_Rational or (is_exact and abs(x.evalf(5)) < _MOST_EXACT):
            return sympy.floor(x)
        return None

    def _eval_is_nonnegative(self) -> bool | None:
        return self.args[0].is_nonnegative


class ChiMean(Special):
    """The mean length of a standard normal vector with so many coordinates."""

    text_template, latex_template = "chi_mean(#)", r"\mathbb{E} \chi_{#}"
    is_positive = True
    _imp_ = staticmethod(_chi_mean)

    def _eval_rewrite_as_gamma(self, degrees: sympy.Expr, **_: object) -> sympy.Expr:
        return sympy.sqrt(2) * sympy.gamma((degrees + 1) / 2) / sympy.gamma(degrees / 2)


class Harmonic(Special):
    """Harmonic(m, a) is Σ i^−a over i from 1 to m."""

    text_template, latex_template = "H(#, #)", "H_{#}^{(#)}"
    is_nonnegative = True
    _imp_ = staticmethod(_harmonic)

    @classmethod
    def eval(cls, last: sympy.Expr, a: sympy.Expr) -> sympy.Expr | None:
        if last in (0, 1):
            return last
        return sympy.harmonic(last, a) if a in (-1, -2, -3) and not last.is_number else None


class Hurwitz(Special):
    """Hurwitz(a, m) is Σ i^−a over i from m on, for a > 1."""

    text_template, latex_template = "zeta(#, #)", r"\zeta\left(#, #\right)"
    is_positive = True
    _imp_ = staticmethod(_hurwitz)


class NoClosedForm(sympy.Function):
    """It stands for a real number that has no closed form."""

    is_real = True

    @classmethod
    def _should_evalf(cls, argument: sympy.Expr) -> int:
        return -1


class BigO(NoClosedForm, Templated):
    """O(argument), as n → ∞. A second argument tells apart two that must not cancel."""

    text_template, latex_template = "O(#)", r"O\mathopen{}\left(#\right)"


class OpenSum(NoClosedForm):
    """OpenSum(shape, first, last): a finite sum of a positive function of i alone."""


class Unknown(NoClosedForm):
    """Nothing is known of it but what it depends on, which are its arguments."""
