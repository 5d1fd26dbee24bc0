"""Segments: sets of positive variances whose order of sizes is known.

`skip` always counts the segment's largest variances that a split has taken away.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import groupby

import numpy as np

from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions import sums, tail_bounds, tree
from boundcalc.expressions.monotonicity import MonotonePiece, OrderUnknown, middle, monotone_pieces
from boundcalc.expressions.orders import ONE
from boundcalc.expressions.points import float_values
from boundcalc.expressions.quadrature import Panel, Power, Summand
from boundcalc.model.spectrum.profiles import ZERO, Constant, Listed, Profile, Stretch, Varying
from boundcalc.numerics.intervals import Undefined, ends
from boundcalc.numerics.measured import Measured, total
from boundcalc.numerics.numbers import Count, Real, as_count, high_precision, log_float, mp, real
from boundcalc.numerics.quadrature import WeightedPoints, shifted

Scales = Sequence[tuple[Fraction, Real]]  # pairs (p, s), each for a row of weights count·λ^p / s


def single_point(value: Real, sums: Sequence[Real], unit: Real, scales: Scales) -> WeightedPoints:
    """One point for variances whose sums of λ^p are given, as in `Segment.points`."""
    weights = [[log_float(part / scale)] for part, (_, scale) in zip(sums, scales, strict=True)]
    return WeightedPoints.exact(np.array([log_float(value / unit)]), np.array(weights))


def panel_points(panels: list[Panel], unit: Real, scales: Scales) -> list[WeightedPoints]:
    """The panels' points in floats, as in `Segment.points`."""
    log_unit = high_precision.log(unit)
    rows = [(Power(power), high_precision.log(scale)) for power, scale in scales]

    def rescaled(points: WeightedPoints) -> WeightedPoints:
        logs = points.log_weights, points.log_values
        weights = [shifted(power.log_terms(*logs), log_scale) for power, log_scale in rows]
        return WeightedPoints(shifted(points.log_values, log_unit), np.array(weights), points.rules)

    # Floats are not joined with high-precision numbers, which would make them all slow.
    runs = groupby((panel.points for panel in panels), key=lambda points: points.log_values.dtype)
    return [rescaled(WeightedPoints.joined(list(run))) for _, run in runs]


def square_sum(signal: Profile, first: Count, last: Count) -> Measured:
    """Σ w² over the places first … last."""
    if isinstance(signal, Listed):
        return Measured(mp.mpf(float(np.sum(signal.array[first - 1 : last] ** 2))), "exact")
    count = as_count(last - first + 1)
    if isinstance(signal, Constant):
        return Measured(signal.constant**2 * count if signal.constant else mp.zero, "exact")
    if halves := Stretch(count, ZERO, signal.part(first - 1, count)).by_parity():
        return total([square_sum(half.signal, 1, half.count) for half in halves])
    with signal.counting():
        return sums.power_sum(signal.squared().node, first, last, Fraction(1))


class Segment(ABC):
    count: Count
    offset: Count  # coordinates before its first
    stride: int  # 2 if it holds every other coordinate

    @abstractmethod
    def largest(self, skip: Count) -> Real:
        """The largest variance that is left."""

    def ratios(self, skips: Sequence[Count], unit: Real) -> Iterator[float]:
        """`largest` at each skip, over the unit, to about 12 digits."""
        return (float(self.largest(skip) / unit) for skip in skips)

    @abstractmethod
    def power_sum(self, skip: Count, exponent: Fraction) -> Measured:
        """Σ λ^exponent."""

    @abstractmethod
    def points(
        self, skip: Count, summands: Sequence[Summand], unit: Real, scales: Scales
    ) -> list[WeightedPoints]:
        """Points at λ / unit, accurate for those summands, with a row of weights for each scale."""

    @abstractmethod
    def signal_energy(self, skip: Count) -> Real:
        """Σ λ w²."""

    @abstractmethod
    def signal_mass(self, skip: Count) -> Real:
        """Σ w²."""

    def taken(self, skip: int) -> np.ndarray:
        """The places of the `skip` largest in the whole vector, from 0."""
        return self.offset + self.stride * np.arange(skip)


@dataclass(frozen=True)
class FlatSegment(Segment):
    """Equal variances."""

    count: Count
    offset: Count
    stride: int
    value: Real
    signal: Profile

    def largest(self, skip: Count) -> Real:
        return self.value

    def power_sum(self, skip: Count, exponent: Fraction) -> Measured:
        term = self.value if exponent == 1 else self.value ** real(exponent)
        value = term * (self.count - skip)
        return Measured(value, "the sum diverges" if value == mp.inf else "exact")

    def points(
        self, skip: Count, summands: Sequence[Summand], unit: Real, scales: Scales
    ) -> list[WeightedPoints]:
        if self.count == mp.inf:
            raise sums.Diverges
        totals = [self.power_sum(skip, power).value for power, _ in scales]
        return [single_point(self.value, totals, unit, scales)]

    def signal_energy(self, skip: Count) -> Real:
        return self.value * self.signal_mass(skip)

    def signal_mass(self, skip: Count) -> Real:
        return square_sum(self.signal, skip + 1, self.count).value


@dataclass(frozen=True)
class FormulaSegment(Segment):
    """Variances from a formula that is proved to fall, or to rise, along them."""

    count: Count
    offset: Count
    stride: int
    variance: Varying
    signal: Constant | Varying
    rising: bool

    def _range(self, skip: Count) -> tuple[Count, Count]:
        """The first and last places that are left."""
        return (1, as_count(self.count - skip)) if self.rising else (skip + 1, self.count)

    @cached_property
    def _supremum(self) -> Real:
        """Of an infinite rising segment, which has no largest variance."""
        for start in tail_bounds.starts(2**64):
            envelope = tail_bounds.envelope(self.variance.node, start)
            low, high = ends(envelope.times(ONE))
            if envelope.outgrows_reciprocal(ONE):
                return mp.inf
            if high - low < 1e-13 * low:
                return mp.mpf(high)
        raise ComputationError(f"could not establish the limit of {self.variance.description}")

    def largest(self, skip: Count) -> Real:
        if self.rising and self.count == mp.inf:
            return self._supremum
        with self.variance.counting():
            return self.variance.at(self._range(skip)[self.rising])

    def ratios(self, skips: Sequence[Count], unit: Real) -> Iterator[float]:
        places = np.array([self._range(skip)[self.rising] for skip in skips], dtype=float)
        values, good = float_values(self.variance.node, places)
        for skip, value, is_good in zip(skips, values.tolist(), good, strict=True):
            yield float((value if is_good else self.largest(skip)) / unit)

    def power_sum(self, skip: Count, exponent: Fraction) -> Measured:
        with self.variance.counting():
            return sums.power_sum(self.variance.node, *self._range(skip), exponent)

    def points(
        self, skip: Count, summands: Sequence[Summand], unit: Real, scales: Scales
    ) -> list[WeightedPoints]:
        with self.variance.counting():
            partition = sums.partition(self.variance.node, *self._range(skip), *summands)
        points = panel_points(partition.panels, unit, scales)
        if partition.envelope and isinstance(summands[0], Power):
            rest = [partition.beyond(power)[0] for power, _ in scales]
            edge = self.variance.at(partition.envelope.start)
            points.append(single_point(edge, rest, unit, scales))
        return points

    def signal_energy(self, skip: Count) -> Real:
        if isinstance(self.signal, Constant):
            level = self.signal.constant
            return level**2 * self.power_sum(skip, Fraction(1)).value if level else mp.zero
        energy = tree.mul(self.variance.node, self.signal.squared().node)
        with self.signal.counting():
            return sums.power_sum(energy, *self._range(skip), Fraction(1)).value

    def signal_mass(self, skip: Count) -> Real:
        return square_sum(self.signal, *self._range(skip)).value

    def taken(self, skip: int) -> np.ndarray:
        return super().taken(skip) + (self.stride * (self.count - skip) if self.rising else 0)


class Unordered(InputError):
    """A formula that could not be cut into a few monotone pieces."""


def _first_negative(variance: Varying, piece: MonotonePiece) -> Count | None:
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


def _checked_pieces(variance: Varying, count: Count) -> tuple[MonotonePiece, ...]:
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


def formula_segments(stretch: Stretch, offset: Count, stride: int = 1) -> list[Segment]:
    """The segments of a stretch whose variance is not from an array, or `Unordered`."""
    if halves := stretch.by_parity():
        odd, even = halves
        return formula_segments(odd, offset, 2) + formula_segments(even, offset + 1, 2)
    variance = stretch.variance
    if isinstance(variance, Constant):
        value = variance.constant
        return [FlatSegment(stretch.count, offset, stride, value, stretch.signal)] if value else []
    assert isinstance(variance, Varying)
    segments: list[Segment] = []
    with variance.counting():
        pieces = _checked_pieces(variance, stretch.count)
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
        part = stretch.part(first - 1, as_count(last - first + 1))
        place = part.count, offset + stride * (first - 1), stride
        if piece.direction == 0 or piece.first == piece.last:
            segments.append(FlatSegment(*place, head, part.signal))
        else:
            assert isinstance(part.variance, Varying) and not isinstance(part.signal, Listed)
            rising = piece.direction > 0
            segments.append(FormulaSegment(*place, part.variance, part.signal, rising))
    return segments
