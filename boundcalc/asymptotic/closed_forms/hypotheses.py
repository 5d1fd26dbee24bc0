"""Comparisons of counts and variances. One that may go either way becomes a hypothesis."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import sympy

from boundcalc.asymptotic.closed_forms.expansion import Expander
from boundcalc.asymptotic.closed_forms.functions import WholePart
from boundcalc.errors import InputError
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import i, n

# Each result has C·√(log(1/δ)/n) ≤ 1 with δ ≤ ½ among its hypotheses, so n is in the thousands.
_LEAST_N, _LEAST_LOG_N = 1000, 6


@dataclass(frozen=True)
class Inequality:
    """smaller ≤ larger, or < if `strict`. `eventually` is its truth at all large n, if known."""

    smaller: sympy.Expr
    larger: sympy.Expr
    strict: bool = False
    eventually: bool | None = None

    @property
    def relation(self) -> sympy.Basic:
        return (sympy.Lt if self.strict else sympy.Le)(self.smaller, self.larger, evaluate=False)


def for_large_n(
    smaller: sympy.Expr, larger: sympy.Expr, expand: Expander, *, strict: bool = False
) -> Inequality:
    eventually = None
    if sympy.oo in (smaller, larger):
        eventually = False if smaller is sympy.oo else None
    else:
        with suppress(Undecided):
            eventually = expand(larger - smaller).sign >= strict
    return Inequality(smaller, larger, strict, eventually)


class Hypotheses:
    """`whole` are the parameters that count coordinates. The others are any positive numbers."""

    def __init__(self, whole: Iterable[sympy.Symbol]) -> None:
        self.assumed: dict[Inequality, None] = {}
        self._expand = Expander()
        self._ranges = {symbol: 1 + _count() for symbol in (*whole, i)} | {n: _LEAST_N + _count()}
        self._ranges[sympy.log(n)] = _LEAST_LOG_N + sympy.Dummy(nonnegative=True)

    def with_ranges(self, expression: sympy.Expr) -> sympy.Expr:
        """In symbols from which sympy can tell what is whole and what is positive."""
        return expression.xreplace(self._ranges)

    def rounded(self, count: sympy.Expr) -> sympy.Expr:
        if count is sympy.oo:
            return count
        whole = sum(t for t in sympy.Add.make_args(count) if self.with_ranges(t).is_integer)
        return whole + WholePart(count - whole)

    def proves_at_most(self, a: sympy.Expr, b: sympy.Expr, *, strict: bool = False) -> bool:
        """Whether a ≤ b is proved at every n and every value of the parameters."""
        if sympy.oo in (a, b):
            return a is not sympy.oo or (b is sympy.oo and not strict)
        gap = sympy.S(b - a)
        if strict:
            return bool(self.with_ranges(gap).is_positive)
        if self._is_nonnegative(gap):
            return True
        summands = [term.as_coeff_Mul() for term in sympy.Add.make_args(gap)]
        gained = [x for c, x in summands if isinstance(x, WholePart) and c == 1]
        if gained and self.with_ranges(gap).is_integer:  # ⌊x⌋ is at least a whole number if x is
            return any(self.proves_at_most(0, gap - x + x.args[0]) for x in gained)
        losses = [-c * _unrounded(x) for c, x in summands if c < 0]
        gains = [c * x for c, x in summands if c > 0]
        if not all(self.with_ranges(part).is_positive for part in (*losses, *gains)):
            return False
        return any(all(self._outweighs(g / len(losses), loss) for loss in losses) for g in gains)

    def _outweighs(self, gain: sympy.Expr, loss: sympy.Expr) -> bool:
        log = sympy.expand_log(sympy.log(gain / loss))
        if (power := log.coeff(sympy.log(n))).is_negative:
            log += power * (n - sympy.log(n))  # which only lowers it
        return self._is_nonnegative(log)

    def _is_nonnegative(self, expression: sympy.Expr) -> bool:
        if (with_ranges := self.with_ranges(expression)).is_nonnegative:
            return True
        if any(power.exp.has(n) for power in expression.atoms(sympy.Pow)):
            return False  # sympy would work out 2^(1000³)
        parts = sympy.expand(with_ranges).as_independent(sympy.Symbol, as_Add=True)
        return all(part.is_nonnegative for part in parts)

    def guesses_at_most(self, a: sympy.Expr, b: sympy.Expr) -> bool:
        """A guess whether a ≤ b at large n. Nothing may rest on it without a hypothesis."""
        gap = sympy.S(b - a)
        typical = gap.xreplace(dict.fromkeys(gap.free_symbols - {n}, sympy.Integer(2)))
        return for_large_n(sympy.S.Zero, typical, self._expand).eventually is not False

    def inequality(self, a: sympy.Expr, b: sympy.Expr, *, strict: bool = False) -> Inequality:
        return for_large_n(sympy.S(a), sympy.S(b), self._expand, strict=strict)

    def require(self, a: sympy.Expr, b: sympy.Expr, fault: str, *, strict: bool = False) -> None:
        """Assumes a ≤ b, and refuses the family if that is false at all large n."""
        if not self.proves_at_most(a, b, strict=strict):
            needed = self.inequality(a, b, strict=strict)
            if needed.eventually is False:
                raise InputError(f"for large n, {fault}" if needed.relation.has(n) else fault)
            self.assumed[needed] = None

    def at_most(self, a: sympy.Expr, b: sympy.Expr) -> bool:
        """Whether a ≤ b, for whole numbers."""
        if self.proves_at_most(a, b):
            return True
        if a is sympy.oo or self.proves_at_most(b + 1, a):
            return False
        holds = self.guesses_at_most(a, b)
        self.assumed[self.inequality(a, b) if holds else self.inequality(b, a, strict=True)] = None
        return holds

    def ordered(self, a: sympy.Expr, b: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
        """Two whole numbers, the smaller first."""
        if self.proves_at_most(b, a):
            return b, a
        if not (
            self.proves_at_most(a, b) or a.has(n) or b.has(n)
        ):  # no n is large enough to settle it
            return sympy.Min(a, b), sympy.Max(a, b)
        return (a, b) if self.at_most(a, b) else (b, a)

    def needed(self) -> list[Inequality]:
        """What was assumed, without what follows from the rest."""

        def implies(a: Inequality, b: Inequality) -> bool:
            spare = sympy.S(b.larger - b.smaller) - (a.larger - a.smaller)
            return bool(spare.is_Rational and spare > 0)

        return [b for b in self.assumed if not any(implies(a, b) for a in self.assumed)]

    def largest(self, values: Iterable[sympy.Expr]) -> sympy.Expr:
        kept: list[sympy.Expr] = []
        for value in values:
            if not any(self.proves_at_most(value, other) for other in kept):
                kept = [*(other for other in kept if not self.proves_at_most(other, value)), value]
        return sympy.Max(*kept, evaluate=False) if kept[1:] else kept[0]


def _count() -> sympy.Dummy:
    return sympy.Dummy(integer=True, nonnegative=True)


def _unrounded(x: sympy.Expr) -> sympy.Expr:
    return x.args[0] if isinstance(x, WholePart) else x
