"""Stretches of coordinates that are monotone up to constants, and the orders of their sums."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from boundcalc.asymptotic.algebra.indexed import IndexedOrder, crossing, leading_factors, regimes
from boundcalc.asymptotic.algebra.positions import at_least, exceeds, size, span, unrounded_bound
from boundcalc.asymptotic.algebra.series import Series, compose
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import (
    INFINITE,
    ONE,
    ZERO,
    Order,
    iterated_log,
    log_of_count,
)


@dataclass(frozen=True, eq=False)
class MonotoneRun:
    """The values of a term at the whole indices from `first` to `last`: at least one.

    `value`, where it is kept, is the expression in n and i whose order the term gives.
    """

    term: IndexedOrder
    first: sympy.Expr
    last: sympy.Expr
    value: sympy.Expr = sympy.nan

    @property
    def count(self) -> sympy.Expr:
        return span(self.first, self.last)

    @property
    def is_flat(self) -> bool:
        return not self.term.factors

    @property
    def rises(self) -> bool:
        return not self.is_flat and self.term.factors[0].rate.sign > 0

    @property
    def is_power_like(self) -> bool:
        """Whether the values change by a bounded factor when the index doubles."""
        return all(f.rate.bound <= ONE and f.level > 0 for f in self.term.factors)

    @property
    def peak(self) -> sympy.Expr:
        return self.last if self.rises else self.first

    @cached_property
    def largest(self) -> Order:
        return self.term.at(self.peak)

    @cached_property
    def upper(self) -> Order:
        """The largest value, or a bound on it where rounding changes its order."""
        try:
            return self.largest
        except Undecided:
            return self.widened().largest

    @cached_property
    def lower(self) -> Order:
        """The smallest value, or a bound on it where rounding changes its order."""
        end, side = (self.first, -1) if self.rises else (self.last, 1)
        try:
            return self.term.at(end)
        except Undecided:
            return self.term.at(unrounded_bound(end, side))

    def widened(self) -> MonotoneRun:
        """A run without rounding, whose sums and maxima are at least this one's."""
        return MonotoneRun(
            self.term, unrounded_bound(self.first, -1), unrounded_bound(self.last, 1)
        )

    def head(self, count: sympy.Expr) -> MonotoneRun:
        """The `count` largest values."""
        if self.rises:
            return replace(self, first=self.last - count + 1)
        return replace(self, last=self.first + count - 1)

    def without(self, count: sympy.Expr) -> list[MonotoneRun]:
        """What is left, if anything, without the `count` largest values."""
        if not exceeds(self.count, count):
            return []
        if self.rises:
            return [_simplest(replace(self, last=self.last - count))]
        return [_simplest(replace(self, first=self.first + count))]

    def count_above(self, level: Order) -> sympy.Expr:
        """How many values to take so that they are ≳ level and the others are ≲ level."""
        if self.lower >= level:
            return self.count
        if self.upper <= level:
            return sympy.S.Zero
        cut = crossing(self.term / IndexedOrder.of_scale(level), self.first, self.last)
        return self.last - cut if self.rises else cut - self.first + 1

    def total(self, power: sympy.Expr) -> Order:
        """The sum of the values to a positive power: its largest term plus its integral."""
        if size(self.count) == ONE or self.largest == INFINITE:
            return self.largest**power
        integral = _integral(self.term**power, 0, self.first, self.last)
        return integral if self.is_power_like else max(self.largest**power, integral)

    def squared_gaussian_maximum(self) -> Order:
        """(E maxⱼ √λⱼ|Hⱼ|)², which is of the order of maxⱼ λⱼ log(j + 1), largest λ first."""
        count = size(self.count)
        if self.is_flat or count == ONE or self.largest == INFINITE:
            return self.largest * log_of_count(count)
        factors = leading_factors(self.term, self.first)
        if any(
            f.level == 0 or (f.rate.order > ONE and f.shape == iterated_log(1)) for f in factors
        ):
            # Past the plateau at the peak, the fall outweighs the logarithm.
            plateau = max(factor.slope(self.peak) for factor in factors) ** -1
            return self.largest * log_of_count(min(count, plateau))
        if any(factor.rate.order > ONE for factor in self.term.factors):
            raise Undecided(f"the ℓ1 width of variances like {factors[0]}")
        # The values change by a bounded factor when x doubles, and j ≍ x from x = 2·first on.
        if self.rises or count <= size(self.first):
            return self.largest * log_of_count(count)
        weighted = self.term * IndexedOrder.of_shape(iterated_log(1))
        return max(run.largest for run in monotone_runs(weighted, self.first, self.last))


def monotone_runs(term: IndexedOrder, first: sympy.Expr, last: sympy.Expr) -> list[MonotoneRun]:
    runs = [MonotoneRun(*regime) for regime in regimes(term, first, last)]
    for run in runs:
        if not run.is_flat and not at_least(run.first, run.last):
            leading_factors(run.term, run.first)  # raises unless the run is monotone
    return [_simplest(run) for run in runs]


def _simplest(run: MonotoneRun) -> MonotoneRun:
    with suppress(Undecided):
        if not run.is_flat and run.lower >= run.upper:
            return replace(run, term=IndexedOrder.of_scale(run.upper))
    return run


def _integral(density: IndexedOrder, level: int, first: sympy.Expr, last: sympy.Expr) -> Order:
    """∫ density du between two indices, where u is the `level`-fold logarithm of the index."""
    if not density.factors:
        return density.at(first) * _length(level, first, last)
    u = iterated_log(level)
    if density.factors[0].level > level:
        return _integral(density * IndexedOrder.of_shape(u), level + 1, first, last)
    total = ZERO
    for part, start, end in regimes(density, first, last):
        if not part.factors or part.factors[0].level > level:
            total = max(total, _integral(part, level, start, end))
            continue
        factors = leading_factors(part, start)
        peak = end if factors[0].rate.sign > 0 else start
        if peak is sympy.oo:
            return INFINITE
        reach = IndexedOrder.of_shape(u.derivative()).at(peak) / max(f.slope(peak) for f in factors)
        total = max(total, part.at(peak) * min(reach, _length(level, start, end)))
    return total


def _length(level: int, first: sympy.Expr, last: sympy.Expr) -> Order:
    """u(last + 1) − u(first)."""
    u, count = iterated_log(level), size(span(first, last))
    if level == 0 or count == INFINITE or count <= size(first):
        return count * IndexedOrder.of_shape(u.derivative()).at(first)
    if size(first) == ONE:
        return IndexedOrder.of_shape(u).at(last)
    # The ratio of the ends is unbounded, so their constant factors do not count.
    return (compose(u, Series.of(size(last))) - compose(u, Series.of(size(first)))).order
