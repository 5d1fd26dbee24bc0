"""Σ₂: what a split leaves of Σ. Geometry reads it only through this class."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.expressions.enclosure import NEGLIGIBLE
from boundcalc.expressions.quadrature import Exceedance, Power, Summand
from boundcalc.model.spectrum.profiles import fits_arrays
from boundcalc.model.spectrum.segments import FlatSegment, Scales, Segment
from boundcalc.numerics.measured import Measured, total
from boundcalc.numerics.numbers import (
    EXACT_COUNT,
    Count,
    Floats,
    Real,
    as_count,
    high_precision,
    mp,
)

if TYPE_CHECKING:
    from boundcalc.model.spectrum.whole import Spectrum


@dataclass(frozen=True)
class Atoms:
    """A few weighted variances that stand for all of Σ₂ in a smooth sum.

    `log_ratio` is log(λ / largest). `coarse` is a rougher stand-in, or None if this one is
    exact; the gap between the results on the two estimates the error.
    """

    log_ratio: Floats
    log_weights: Floats
    coarse: "Atoms | None" = None

    @cached_property
    def ratio(self) -> Floats:
        return np.exp(self.log_ratio)

    @cached_property
    def weights(self) -> Floats:
        return np.exp(self.log_weights)

    def outwards(self, compute: Callable[["Atoms"], float], side: int) -> float:
        """A function of the atoms, moved to that side by twice the gap between the two rules."""
        value = compute(self)
        gap = abs(compute(self.coarse) - value) if self.coarse and math.isfinite(value) else 0
        return value + 2 * side * gap if gap < math.inf else side * math.inf


@lru_cache(maxsize=1024)
def _ranks(most: Count, steps: int) -> frozenset[int]:
    return frozenset(map(int, np.geomspace(1, float(most), steps)[:-1]))


class Tail:
    """The variances left after the k largest are split off."""

    def __init__(self, spectrum: "Spectrum", skips: Sequence[int]) -> None:
        self.spectrum = spectrum
        self.k = sum(skips)
        self.skips = skips
        pairs = zip(spectrum.segments, skips, strict=True)
        self.parts: list[tuple[Segment, Count]] = [
            (segment, s) for segment, s in pairs if s < segment.count
        ]
        self._power_sums: dict[Fraction | int, Measured] = {}
        self._shares: dict[tuple[Fraction, ...], Atoms] = {}

    @property
    def sketch(self) -> "Tail":
        return self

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

    def power_sum(self, exponent: Fraction | int) -> Measured:
        """Σ λ^exponent, which is infinite if the sum diverges."""
        if (found := self._power_sums.get(exponent)) is None:
            terms = [segment.power_sum(skip, Fraction(exponent)) for segment, skip in self.parts]
            found = self._power_sums[exponent] = total(terms)
        return found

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

    def _atoms(self, summands: Sequence[Summand], scales: Scales) -> Atoms:
        found = [
            nodes
            for segment, skip in self.parts
            for nodes in segment.nodes(skip, summands, self.largest, scales)
        ]
        log_ratio, log_weights, rule = (
            np.concatenate(c, axis=-1) for c in zip(*found, strict=True)
        )
        log_ratio = np.minimum(log_ratio, 0)
        if not rule.any():
            return Atoms(log_ratio, log_weights)
        coarse = Atoms(log_ratio[rule <= 0], log_weights[:, rule <= 0])
        return Atoms(log_ratio[rule >= 0], log_weights[:, rule >= 0], coarse)

    def shares(self, *exponents: Fraction | int) -> Atoms:
        """Atoms with a row of weights for each exponent p: their shares of the finite Σ λ^p.

        Then Σ λ^p f(λ) = power_sum(p) · Σ weights · f(largest · ratio), for a smooth f.
        """
        powers = tuple(map(Fraction, exponents))
        if powers not in self._shares:
            self._shares[powers] = self.shares_fit_for(powers, ())
        return self._shares[powers]

    def shares_fit_for(self, exponents: Sequence[Fraction], summands: Sequence[Summand]) -> Atoms:
        """As `shares`, on atoms that are accurate for the sums of those summands too."""
        scales = [(power, self.power_sum(power).value) for power in exponents]
        return self._atoms([*map(Power, exponents), *summands], scales)

    def contenders(self, levels: Sequence[float], log_floor: float = 0.0) -> Atoms:
        """Atoms whose one row of weights holds counts, fit for the law of max λH².

        They are accurate where max λH²/2 is near each level × largest, for chances down to
        exp(`log_floor`). If that maximum is infinite, this raises `sums.Diverges`.
        """
        summands = [
            Exceedance(high_precision.log(self.largest * x), log_floor=log_floor) for x in levels
        ]
        return self._atoms(summands, [(Fraction(0), 1)])

    def staircase(self, steps: int, reach: Count = EXACT_COUNT) -> list[tuple[Count, float]]:
        """Groups (count, λ / largest) with every variance rounded down, about `steps` for each
        varying segment, up to its `reach`. Variances that are negligible, or too far out to count,
        are left out."""
        groups: list[tuple[Count, float]] = []
        for segment, skip in self.parts:
            left = segment.count - skip
            edges = [left]
            if not isinstance(segment, FlatSegment):
                ranks = _ranks(min(left, reach), steps)
                edges = sorted({*ranks, *([left] if left < mp.inf else [])})
            done: Count = 0
            top = 0.0
            ratios = segment.ratios([as_count(skip + edge - 1) for edge in edges], self.largest)
            for edge, ratio in zip(edges, ratios, strict=True):
                if ratio < 1e-280:
                    break
                if 0 < top < 1.005 * ratio:
                    groups[-1] = as_count(groups[-1][0] + edge - done), ratio
                else:
                    groups.append((as_count(edge - done), top := ratio))
                done = edge
        return groups

    def variances(self) -> Floats:
        """Σ₂'s variances as an array in the order typed, with 0 where Σ₁ took one."""
        if not fits_arrays(self.largest):
            raise ComputationError("sampling needs the largest variance to be from 1e-100 to 1e100")
        values = self.spectrum.variances().copy()
        for segment, skip in zip(self.spectrum.segments, self.skips, strict=True):
            values[segment.taken(skip)] = 0
        return values
