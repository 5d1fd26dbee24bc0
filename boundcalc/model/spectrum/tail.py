"""Σ₂: what a split leaves of Σ. Geometry reads it only through this class."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.expressions.enclosure import NEGLIGIBLE
from boundcalc.expressions.quadrature import Exceedance, Power, Summand
from boundcalc.model.spectrum.ordering import OrderedVariances
from boundcalc.model.spectrum.profiles import fits_arrays
from boundcalc.model.spectrum.segments import FlatSegment, Scales
from boundcalc.numerics.measured import Measured, total
from boundcalc.numerics.numbers import Count, Floats, Real, as_count, high_precision, mp
from boundcalc.numerics.quadrature import WeightedPoints


class Tail:
    """The variances left after the k largest are split off.

    `skips` says how many of those k each segment held, and `parts` pairs each segment that has
    variances left with its skip.
    """

    def __init__(self, spectrum: OrderedVariances, skips: Sequence[int]) -> None:
        self.spectrum, self.skips, self.k = spectrum, skips, sum(skips)
        pairs = zip(spectrum.segments, skips, strict=True)
        self.parts = [(segment, skip) for segment, skip in pairs if skip < segment.count]
        self._power_sums: dict[Fraction | float, Measured] = {}

    @cached_property
    def rank(self) -> Count:
        return as_count(sum(segment.count - skip for segment, skip in self.parts))

    @cached_property
    def largest(self) -> Real:
        value = max((segment.largest(skip) for segment, skip in self.parts), default=mp.zero)
        if 0 < value <= NEGLIGIBLE:
            raise ComputationError("the variances after this split are too small to hold")
        return value

    @cached_property
    def is_flat(self) -> bool:
        """Whether all positive variances are equal."""
        return all(
            isinstance(segment, FlatSegment) and segment.value == self.largest
            for segment, _ in self.parts
        )

    def power_sum(self, exponent: Fraction | float) -> Measured:
        """Σ λ^exponent, which is infinite if the sum diverges."""
        if exponent not in self._power_sums:
            terms = [segment.power_sum(skip, Fraction(exponent)) for segment, skip in self.parts]
            self._power_sums[exponent] = total(terms)
        return self._power_sums[exponent]

    @property
    def bartlett_r(self) -> Measured:
        trace = self.power_sum(1)
        value = trace.value / self.largest if self.rank else mp.nan
        return Measured(value, "Tr Σ₂ / largest variance", trace.error)

    @property
    def bartlett_R(self) -> Measured:
        trace, squares = self.power_sum(1), self.power_sum(2)
        value = trace.value**2 / squares.value if self.rank else mp.nan
        return Measured(value, "(Tr Σ₂)² / Tr(Σ₂²)", 2 * trace.error + squares.error)

    @cached_property
    def signal_energy(self) -> Real:
        """‖w*‖² in the seminorm of Σ₂."""
        return mp.fsum(segment.signal_energy(skip) for segment, skip in self.parts)

    @cached_property
    def signal_mass(self) -> Real:
        """‖Pw*‖₂², where P projects on the span of Σ₂."""
        return mp.fsum(segment.signal_mass(skip) for segment, skip in self.parts)

    def _points(self, summands: Sequence[Summand], scales: Scales) -> WeightedPoints:
        parts = [
            segment.points(skip, summands, self.largest, scales) for segment, skip in self.parts
        ]
        points = WeightedPoints.joined([points for part in parts for points in part])
        return replace(points, log_values=np.minimum(points.log_values, 0))

    def shares(self, *exponents: Fraction | int, also: Sequence[Summand] = ()) -> WeightedPoints:
        """Points at λ / largest, with a row of weights for each p: shares of the finite Σ λ^p.

        Then Σ λ^p f(λ) = power_sum(p) · Σ weights · f(largest · values), for a smooth f. The
        points are accurate for the summands in `also` too.
        """
        scales = [(Fraction(p), self.power_sum(p).value) for p in exponents]
        return self._points([*(Power(p) for p, _ in scales), *also], scales)

    def counts(self, levels: Sequence[float], log_floor: float = 0.0) -> WeightedPoints:
        """Points at λ / largest, whose one row of weights holds counts, for the law of max λH².

        They are accurate where max λH²/2 is near each level × largest, for chances down to
        exp(`log_floor`). If that maximum is infinite, this raises `sums.Diverges`.
        """
        logs = (high_precision.log(self.largest * level) for level in levels)
        summands = [Exceedance(log, log_floor=log_floor) for log in logs]
        return self._points(summands, [(Fraction(0), 1)])

    def rounded_down(self, steps: int, reach: Count) -> list[tuple[Count, float]]:
        """Groups (count, λ / largest) of equal variances, none above those that it stands for.

        A varying segment gives about `steps` groups. Its first `reach` variances get all but one
        of them. Variances that are negligible, or too far out to count, are left out.
        """
        groups: list[tuple[Count, float]] = []
        for segment, skip in self.parts:
            left = segment.count - skip
            edges = {left} if left < mp.inf or isinstance(segment, FlatSegment) else set()
            if not isinstance(segment, FlatSegment):
                edges |= set(map(int, np.geomspace(1, float(min(left, reach)), steps)[:-1]))
            done: Count = 0
            top = 0.0  # of the last group, which later variances join while they are within 0.5%
            ranks = sorted(edges)
            ratios = segment.ratios([as_count(skip + rank - 1) for rank in ranks], self.largest)
            for rank, ratio in zip(ranks, ratios, strict=True):
                if ratio < 1e-280:
                    break
                if 0 < top < 1.005 * ratio:
                    groups[-1] = as_count(groups[-1][0] + rank - done), ratio
                else:
                    groups.append((as_count(rank - done), top := ratio))
                done = rank
        return groups

    def variances(self) -> Floats:
        """Σ₂'s variances as an array in the order typed, with 0 where Σ₁ took one."""
        if not fits_arrays(self.largest):
            raise ComputationError("sampling needs the largest variance to be from 1e-100 to 1e100")
        values = self.spectrum.variances().copy()
        for segment, skip in zip(self.spectrum.segments, self.skips, strict=True):
            values[segment.taken(skip)] = 0
        return values
