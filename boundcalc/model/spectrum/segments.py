"""Segments: sets of positive variances whose order of sizes is known.

`skip` always counts the segment's largest variances that a split has taken away.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions import sums, tail_bounds, tree
from boundcalc.expressions.growth import CONSTANT
from boundcalc.expressions.monotonicity import OrderUnknown, Piece, middle, monotone_pieces
from boundcalc.expressions.quadrature import Panel, Power, Summand, shifted
from boundcalc.model.spectrum.profiles import Constant, Formula, Listed, Profile, Stretch
from boundcalc.numerics.intervals import Undefined, ends
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import (
    Count,
    Floats,
    Real,
    as_count,
    high_precision,
    log_float,
    mp,
    real,
)

_BLOCK = 128


class Nodes(NamedTuple):
    """Points that stand for many variances, by a fine rule and by a coarse one.

    `log_ratio` is log(λ / largest). Each row of `log_weights` belongs to one (power, scale) that
    was asked for, and holds log(count · λ^power / scale). `rule` is 1 for a point of the fine
    rule alone, −1 for one of the coarse rule alone, and 0 for an exact point.
    """

    log_ratio: Floats
    log_weights: Floats
    rule: Floats


Scales = Sequence[tuple[Fraction, Real]]


def point_nodes(value: Real, totals: Sequence[Real], largest: Real, scales: Scales) -> Nodes:
    weights = [[log_float(part / scale)] for part, (_, scale) in zip(totals, scales, strict=True)]
    return Nodes(np.array([log_float(value / largest)]), np.array(weights), np.zeros(1))


def panel_nodes(panels: list[Panel], largest: Real, scales: Scales) -> list[Nodes]:
    origin = high_precision.log(largest)
    summands = [(Power(power), high_precision.log(scale)) for power, scale in scales]
    found = []
    for panel in panels:
        rule = np.zeros(len(panel.log_values))
        if panel.fine_nodes:
            rule[: panel.fine_nodes], rule[panel.fine_nodes :] = 1, -1
        weights = [shifted(s.log_terms(panel.log_counts, panel.log_values), o) for s, o in summands]
        found.append(Nodes(shifted(panel.log_values, origin), np.array(weights), rule))
    return found


def square_sum(signal: Profile, first: Count, last: Count) -> Measured:
    if isinstance(signal, Formula):
        with signal.counting():
            return sums.power_sum(signal.squared().node, first, last, Fraction(1))
    if isinstance(signal, Listed):
        return Measured(mp.mpf(float(np.sum(signal.array[first - 1 : last] ** 2))), "exact")
    return Measured(
        signal.constant**2 * (last - first + 1) if signal.constant else mp.zero, "exact"
    )


class Segment(ABC):
    count: Count
    offset: Count  # coordinates before its stretch

    @abstractmethod
    def largest(self, skip: Count) -> Real: ...

    def log_largest(self, skip: Count) -> float:
        """To about 12 digits, and quickly."""
        return log_float(self.largest(skip))

    def ratios(self, skips: Sequence[Count], unit: Real) -> list[float]:
        """`largest` at each skip over the unit, to about 12 digits."""
        return [float(self.largest(skip) / unit) for skip in skips]

    @abstractmethod
    def power_sum(self, skip: Count, exponent: Fraction) -> Measured: ...

    @abstractmethod
    def nodes(
        self, skip: Count, summands: Sequence[Summand], largest: Real, scales: Scales
    ) -> list[Nodes]: ...

    @abstractmethod
    def signal_energy(self, skip: Count) -> Real:
        """Σ λ w²."""

    @abstractmethod
    def signal_mass(self, skip: Count) -> Real:
        """Σ w²."""

    @abstractmethod
    def taken(self, skip: int) -> np.ndarray:
        """The places of the `skip` largest in the whole vector, from 0."""


@dataclass(frozen=True)
class FlatSegment(Segment):
    count: Count
    offset: Count
    value: Real
    signal: Profile

    def largest(self, skip: Count) -> Real:
        return self.value

    def power_sum(self, skip: Count, exponent: Fraction) -> Measured:
        term = self.value if exponent == 1 else self.value ** real(exponent)
        total = term * (self.count - skip)
        return Measured(total, "the sum diverges" if total == mp.inf else "exact")

    def nodes(
        self, skip: Count, summands: Sequence[Summand], largest: Real, scales: Scales
    ) -> list[Nodes]:
        if self.count == mp.inf:
            raise sums.Diverges
        totals = [self.power_sum(skip, power).value for power, _ in scales]
        return [point_nodes(self.value, totals, largest, scales)]

    def signal_energy(self, skip: Count) -> Real:
        return self.value * self.signal_mass(skip)

    def signal_mass(self, skip: Count) -> Real:
        return square_sum(self.signal, skip + 1, self.count).value

    def taken(self, skip: int) -> np.ndarray:
        return self.offset + np.arange(skip)


@lru_cache(maxsize=4096)
def _log_block(node: tree.Node, block: int) -> list[float]:
    """The logarithms of consecutive values, with NaN for those that floats lose."""
    values, good = sums.quick_values(node, float(block * _BLOCK) + np.arange(1.0, _BLOCK + 1))
    return list(np.log(np.where(good & (values > 0), values, np.nan)).tolist())


@dataclass(frozen=True)
class FormulaSegment(Segment):
    count: Count
    offset: Count
    variance: Formula
    signal: Constant | Formula
    rising: bool

    def _range(self, skip: Count) -> tuple[Count, Count]:
        return (1, as_count(self.count - skip)) if self.rising else (skip + 1, self.count)

    @cached_property
    def _supremum(self) -> Real:
        """Of an infinite rising segment, which has no largest variance."""
        for start in tail_bounds.starts(2**64):
            low, high = ends(tail_bounds.envelope(self.variance.node, start).times(CONSTANT))
            if tail_bounds.envelope(self.variance.node, start).outgrows_reciprocal(CONSTANT):
                return mp.inf
            if high - low < 1e-13 * low:
                return mp.mpf(high)
        raise ComputationError(f"could not establish the limit of {self.variance.description}")

    def largest(self, skip: Count) -> Real:
        if self.rising and self.count == mp.inf:
            return self._supremum
        with self.variance.counting():
            return self.variance.at(self._range(skip)[self.rising])

    def log_largest(self, skip: Count) -> float:
        if isinstance(index := self._range(skip)[self.rising], int):
            block, place = divmod(index - 1, _BLOCK)
            if (log := _log_block(self.variance.node, block)[place]) == log:
                return log
        return log_float(FormulaSegment.largest(self, skip))

    def ratios(self, skips: Sequence[Count], unit: Real) -> list[float]:
        if self.rising or not 1e-100 < unit < 1e100:
            return super().ratios(skips, unit)
        values, good = sums.quick_values(self.variance.node, np.array(skips, dtype=float) + 1)
        found: list[float] = (values / float(unit)).tolist()
        for place in map(int, np.flatnonzero(~good)):
            found[place] = float(self.largest(skips[place]) / unit)
            if found[place] == 0:
                return found[:place] + [0.0] * (len(found) - place)
        return found

    def _sum(self, node: tree.Node, skip: Count, exponent: Fraction) -> Measured:
        return sums.power_sum(node, *self._range(skip), exponent)

    def power_sum(self, skip: Count, exponent: Fraction) -> Measured:
        with self.variance.counting():
            return self._sum(self.variance.node, skip, exponent)

    def nodes(
        self, skip: Count, summands: Sequence[Summand], largest: Real, scales: Scales
    ) -> list[Nodes]:
        with self.variance.counting():
            cover = sums.cover(self.variance.node, *self._range(skip), summands)
        found = panel_nodes(cover.panels, largest, scales)
        if cover.envelope and isinstance(summands[0], Power):
            totals = [cover.beyond(power)[0] for power, _ in scales]
            found.append(point_nodes(self.variance.at(cover.end), totals, largest, scales))
        return found

    @cached_property
    def _energy(self) -> tree.Node:
        return tree.mul(self.variance.node, self.signal.squared().node)

    def signal_energy(self, skip: Count) -> Real:
        if (level := self.signal.constant) is not None:
            return level**2 * self.power_sum(skip, Fraction(1)).value if level else mp.zero
        assert isinstance(self.signal, Formula)
        with self.signal.counting():
            return self._sum(self._energy, skip, Fraction(1)).value

    def signal_mass(self, skip: Count) -> Real:
        if isinstance(self.signal, Constant):
            return square_sum(self.signal, *self._range(skip)).value
        with self.signal.counting():
            return self._sum(self.signal.squared().node, skip, Fraction(1)).value

    def taken(self, skip: int) -> np.ndarray:
        return self.offset + np.arange(skip) + (self.count - skip if self.rising else 0)


class Unordered(InputError):
    """A formula that could not be cut into a few monotone pieces."""


def _first_negative(variance: Formula, piece: Piece) -> Count | None:
    """Where a monotone piece is first negative, if it ever is."""
    if variance.at(piece.first) < 0:
        return piece.first
    low, high = piece.first, piece.last
    if high == mp.inf and piece.direction >= 0:
        return None
    if high == mp.inf:
        for high in tail_bounds.starts(low):
            if ends(tail_bounds.envelope(variance.node, high).coefficient)[0] >= 0:
                return None
            if variance.at(high) < 0:
                break
        else:
            raise InputError(f"could not establish that {variance.description} stays positive")
    elif variance.at(high) >= 0:
        return None
    for _ in range(120):
        if (cut := middle(low, high)) in (low, high):
            break
        low, high = (low, cut) if variance.at(cut) < 0 else (cut, high)
    return high


def checked_pieces(variance: Formula, count: Count) -> tuple[Piece, ...]:
    """The formula's monotone pieces, or an InputError if it is anywhere negative or undefined."""
    probes = [place for place in (1, 2, 3, 10, 10**3, 10**6, 10**30) if place < count]
    signs = {p: variance.at(p) for p in probes + ([count] if count != mp.inf else [])}
    try:
        pieces = monotone_pieces(variance.node, count)
        negatives = [_first_negative(variance, piece) for piece in pieces]
    except Undefined as cause:
        raise InputError(f"{variance.description} {cause} at some i") from None
    except OrderUnknown:
        negatives = [place for place, value in signs.items() if value < 0]
        if not negatives:
            raise Unordered(
                f"could not establish where {variance.description} rises and where it falls, "
                "so its largest values are unknown. Write it as blocks that each do only one"
            ) from None
    if place := next(filter(None, negatives), None):
        raise InputError(f"{variance.description} is negative at {variance.where(place)}")
    return pieces


def formula_segments(stretch: Stretch, offset: Count) -> list[Segment]:
    variance = stretch.variance
    assert isinstance(variance, Formula)
    segments: list[Segment] = []
    with variance.counting():
        pieces = checked_pieces(variance, stretch.count)
    for piece in pieces:
        first, last = piece.first, piece.last
        # A monotone formula that is not constant can be zero only at an end.
        head = variance.at(first)
        if piece.direction == 0 or first == last:
            first = first if head else last + 1
        elif head == 0:
            first += 1
        elif last != mp.inf and variance.at(last) == 0:
            last -= 1
        if first > last or first == mp.inf:
            continue
        part, start = stretch.part(first - 1, as_count(last - first + 1)), offset + first - 1
        if piece.direction == 0 or piece.first == piece.last:
            segments.append(FlatSegment(part.count, start, head, part.signal))
        else:
            assert isinstance(part.variance, Formula) and not isinstance(part.signal, Listed)
            rising = piece.direction > 0
            segments.append(FormulaSegment(part.count, start, part.variance, part.signal, rising))
    return segments
