"""Σ and w* as blocks with symbolic ends: their splits and their sums."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cmp_to_key

import sympy

from boundcalc.asymptotic.algebra import series
from boundcalc.asymptotic.algebra.signs import sign_over
from boundcalc.asymptotic.closed_forms.functions import Harmonic, Hurwitz, OpenSum, Unknown
from boundcalc.asymptotic.closed_forms.hypotheses import Hypotheses, Inequality
from boundcalc.errors import InputError
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import Order, i, n
from boundcalc.expressions.spelling import spell

DIVERGES = "the result needs a sum over the coordinates that is infinite"


@dataclass(frozen=True)
class SymbolicBlock:
    """The coordinates from `first` to `last`, of which there is at least one.

    `slope` is the sign of the change of `value` with i, if it has one that is known.
    """

    first: sympy.Expr
    last: sympy.Expr
    value: sympy.Expr
    slope: int | None

    @property
    def count(self) -> sympy.Expr:
        return self.last if self.last is sympy.oo else self.last - self.first + 1

    @property
    def unknown(self) -> sympy.Expr:
        return Unknown(self.value, self.first, self.last)

    def extreme(self, side: int) -> sympy.Expr:
        """The largest value for side +1, and the least for −1."""
        end = self.last if (self.slope or 0) * side > 0 else self.first
        if self.slope is None or end is sympy.oo:
            return self.unknown
        return self.value.xreplace({i: end})


def _sign(expression: sympy.Expr, hypotheses: Hypotheses) -> int | None:
    """At every i."""
    with_ranges = hypotheses.with_ranges(expression)
    if with_ranges.is_positive or with_ranges.is_negative:
        return 1 if with_ranges.is_positive else -1
    factor, shape = expression.as_independent(i, as_Add=False)
    if shape.free_symbols == {i} and factor.is_nonzero and factor.is_positive is not None:
        with suppress(Undecided):
            return sign_over(shape, (1, float("inf"))) * (1 if factor.is_positive else -1)
    return None


def lay_out(
    stated: Iterable[tuple[sympy.Expr, sympy.Expr]], role: str, hypotheses: Hypotheses
) -> tuple[list[SymbolicBlock], sympy.Expr]:
    """The blocks that are not zero, and the number of coordinates."""
    blocks, length = [], sympy.S.Zero
    for typed, value in stated:
        count = hypotheses.rounded(typed)
        if hypotheses.at_most(sympy.S.One, count):
            first, length = length + 1, count if count is sympy.oo else length + count
            slope = _sign(value.diff(i), hypotheses) if value.has(i) else 0
            blocks += [SymbolicBlock(first, length, value, slope)] if value != 0 else []
        else:
            hypotheses.require(0, typed, f"the {role}'s count {spell(typed)} is negative")
    return blocks, length


def require_positive(block: SymbolicBlock, hypotheses: Hypotheses) -> None:
    fault = f"the variance {spell(block.value)} is not positive throughout its block"
    factor, shape = block.value.as_independent(i, as_Add=False)
    if sign := _sign(shape, hypotheses):
        hypotheses.require(0, sign * factor, fault, strict=True)
    elif not (least := block.extreme(-1)).has(Unknown):
        hypotheses.require(0, least, fault, strict=True)
    else:
        raise InputError(f"a closed form needs a proof that {spell(block.value)} is positive")


def split(
    variances: Sequence[SymbolicBlock], k: sympy.Expr, hypotheses: Hypotheses
) -> tuple[list[SymbolicBlock], list[SymbolicBlock]]:
    """Σ₁ and Σ₂. The results hold on any split, so it is enough to guess which are the largest."""

    def precedence(a: SymbolicBlock, b: SymbolicBlock) -> int:
        tops = a.extreme(1), b.extreme(1)
        return (
            0 if any(top.has(Unknown) for top in tops) else -(not hypotheses.guesses_at_most(*tops))
        )

    head, tail = [], []
    for block in sorted(variances, key=cmp_to_key(precedence)):
        if k == 0:
            tail.append(block)
        elif hypotheses.at_most(block.count, k):
            head.append(block)
            k -= block.count
        else:
            rises = block.slope == 1 and block.last is not sympy.oo
            cut = block.last - k if rises else block.first + k - 1
            early, late = replace(block, last=cut), replace(block, first=cut + 1)
            head.append(late if rises else early)
            tail.append(early if rises else late)
            k = sympy.S.Zero
    if not tail:
        raise InputError("for large n, the split leaves nothing of Σ for Σ₂")
    return head, tail


def largest_if(
    head: Sequence[SymbolicBlock], tail: Sequence[SymbolicBlock], hypotheses: Hypotheses
) -> tuple[Inequality, ...] | None:
    """When Σ₁ has the largest variances, as in `eval`. None if there is no telling."""
    needed = []
    for taken in head:
        for left in tail:
            low, high = left.extreme(1), taken.extreme(-1)
            if low.has(Unknown) or high.has(Unknown):
                return None
            follows = (
                taken.slope == -1 and taken.value == left.value and left.first == taken.last + 1
            )
            if not (follows or hypotheses.proves_at_most(low, high)):
                needed.append(hypotheses.inequality(low, high))
    return tuple(dict.fromkeys(needed))


def products(
    variances: Sequence[SymbolicBlock], signal: Sequence[SymbolicBlock], hypotheses: Hypotheses
) -> Iterator[SymbolicBlock]:
    """λᵢw*ᵢ², where neither is zero. At some values of the parameters a block may be empty."""
    for a in variances:
        for b in signal:
            first = hypotheses.ordered(a.first, b.first)[1]
            last = hypotheses.ordered(a.last, b.last)[0]
            last = hypotheses.ordered(last, first - 1)[1]  # which makes every closed sum 0
            if last != first - 1:
                yield SymbolicBlock(first, last, a.value * b.value**2, None)


def power_sum(
    blocks: Iterable[SymbolicBlock], power: sympy.Expr, hypotheses: Hypotheses
) -> sympy.Expr:
    sums = (_sum(s.value**power, s.first, s.last, hypotheses) for s in blocks)
    return sympy.Add(*sums)


def _sum(
    value: sympy.Expr, first: sympy.Expr, last: sympy.Expr, hypotheses: Hypotheses
) -> sympy.Expr:
    if first == last:
        return value.xreplace({i: first})
    factor, shape = sympy.expand_power_base(value).as_independent(i, as_Add=False)
    if (closed := _closed_sum(shape, first, last, hypotheses)) is not None:
        return factor * closed
    if last is not sympy.oo:  # or else parts may diverge where the whole does not
        parts = sympy.Add.make_args(sympy.expand(shape, log=False))
        pairs = [part.as_independent(i, as_Add=False) for part in parts]
        sums = [(c, _closed_sum(part, first, last, hypotheses)) for c, part in pairs]
        if all(closed is not None for _, closed in sums):
            return factor * sympy.Add(*(c * closed for c, closed in sums))
    if shape.free_symbols == {i}:
        with suppress(Undecided):
            if last is sympy.oo and not _converges(series.expand(shape.xreplace({i: n})).order):
                raise InputError(DIVERGES)
            return factor * OpenSum(shape, first, last)
    return factor * Unknown(shape, first, last)


def _converges(order: Order) -> bool:
    """Against 1/(i · log i · log log i ⋯), with more logarithms than the order has."""
    return order < Order((sympy.S.NegativeOne,) * (len(order.powers) + 2))


def _closed_sum(
    shape: sympy.Expr, first: sympy.Expr, last: sympy.Expr, hypotheses: Hypotheses
) -> sympy.Expr | None:
    """For a constant, a geometric sequence, or a power of i plus a whole number."""
    endless = last is sympy.oo
    if not shape.has(i):
        if endless:
            raise InputError(DIVERGES)
        return shape * (last - first + 1)
    if shape.has(sympy.Abs):
        return None
    rate = sympy.cancel(sympy.expand_log(sympy.log(shape), force=True).diff(i))
    if not rate.has(i):
        ratio, start = sympy.exp(rate), shape.xreplace({i: first})
        if endless:
            hypotheses.require(rate, 0, DIVERGES, strict=True)
            return start / (1 - ratio)
        if not rate.is_nonzero:
            size = -rate if hypotheses.guesses_at_most(rate, 0) else rate
            hypotheses.require(0, size, f"the ratio of {spell(shape)} is 1", strict=True)
        return (start - shape.xreplace({i: last + 1})) / (1 - ratio)
    a = sympy.cancel(rate**2 / rate.diff(i))  # the rate of (i + shift)^−a is −a/(i + shift)
    if a.has(i) or not hypotheses.with_ranges(shift := sympy.cancel(-a / rate - i)).is_integer:
        return None
    if not hypotheses.proves_at_most(1, first + shift):
        return None
    scale = shape.xreplace({i: 1 - shift})
    if endless:
        hypotheses.require(1, a, DIVERGES, strict=True)
        return scale * Hurwitz(a, first + shift)
    return scale * (Harmonic(last + shift, a) - Harmonic(first + shift - 1, a))
