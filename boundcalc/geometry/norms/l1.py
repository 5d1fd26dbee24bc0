"""The ℓ1 ball. Its width is the mean of max √λ|H|."""

from fractions import Fraction
from functools import cached_property

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.expressions.sums import Diverges
from boundcalc.geometry.abilities import DefaultProblem, LpNorm, Orders
from boundcalc.geometry.base import INFINITE, DiagonalGeometry, Feature, Geometry, Norm, Sampling
from boundcalc.geometry.laws.excess import ThresholdDirections
from boundcalc.geometry.laws.maximum import MaximumLaw, log_intensity_at
from boundcalc.geometry.norms.dense import DenseL1, sampled_if_dense
from boundcalc.model.spectrum.tail import Tail
from boundcalc.model.spectrum.whole import DenseSpectrum, Spectrum
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import log_float, mp
from boundcalc.numerics.quadrature import WeightedPoints
from boundcalc.numerics.quantiles import UPPER
from boundcalc.prediction.denoisers.threshold import ThresholdDenoiser

_INTENSITIES = (3.5, 0.0, -4.0, -12.0)  # log(−log F) across the body of the maximum's law


class DiagonalL1(DiagonalGeometry):
    bounds_are_sure = True
    directions = ThresholdDirections

    def _points_at(self, log_intensities: tuple[float, ...]) -> WeightedPoints:
        """Points that are accurate at the t where the maximum has these intensities.

        Those t are found from the points themselves, so the two are refined in turn.
        """
        levels = [1.0, 1 + log_float(self.tail.rank) if self.tail.rank < mp.inf else 1.0]
        log_floor = min(0.0, *log_intensities)
        earlier: list[float] = []
        for attempt in range(12):
            # With huge counts the sum jumps at a level, and shows its nodes only just below it.
            points = self.tail.counts([*earlier, *levels, max(levels) * (1 - 1e-8)], log_floor)
            if points.is_exact:
                return points
            law = MaximumLaw(points.fine)
            latest = [law.crossing(target, UPPER, 1e-3) ** 2 / 2 for target in log_intensities]
            digits = 2 + min(10, int(np.log10(max(1.0, points.fine.log_weights.max()))))
            if len(latest) == len(levels) and np.allclose(latest, levels, rtol=10.0**-digits):
                return points
            # Rough points can put a level too low, and points made for the true level can then
            # miss all that lies below it. So the earlier levels are kept.
            earlier, levels = earlier + levels * (attempt > 0), latest
        raise ComputationError("the law of the largest coordinate did not settle")

    @cached_property
    def _points(self) -> WeightedPoints | None:
        """None if the maximum is infinite."""
        try:
            return self._points_at(_INTENSITIES) if self.tail.largest < mp.inf else None
        except Diverges:
            return None

    @cached_property
    def width(self) -> Measured:
        if self._points is None:
            return INFINITE
        mean, error = self._points.estimate(lambda rule: MaximumLaw(rule).mean(), "the ℓ1 width")
        return Measured(self.radius.value * mean, "integral of the maximum's law", error + 1e-12)

    @cached_property
    def radius(self) -> Measured:
        return Measured(mp.sqrt(self.tail.largest), "exact")

    @cached_property
    def subgradient_mean(self) -> Measured:
        if self.tail.is_flat:
            return self.radius
        if self._points is None:
            return Measured(mp.nan, "undefined")
        mean, error = MaximumLaw(self._points.fine).mean_deviation()
        if not self._points.is_exact:
            error += abs(MaximumLaw(self._points.coarse).mean_deviation()[0] / mean - 1)
        return Measured(self.radius.value * mean, "integral over the largest coordinate", error)

    def quantile(self, log_level: float, side: int) -> Measured:
        if (points := self._points) is None:
            return INFINITE
        if not points.is_exact and log_level < min(_INTENSITIES):
            points = self._points_at((log_intensity_at(log_level, side),))
        point = max(points.bound(lambda rule: MaximumLaw(rule).quantile(log_level, side), side), 0)
        return Measured(self.radius.value * point, "exact quantile of the maximum", 1e-11)


class L1(Norm):
    name, display_name = "l1", "ℓ1"
    solver, orders = LpNorm(1), Orders(1, exactly=True)
    denoiser = ThresholdDenoiser()
    default_problem = DefaultProblem("junk-l1")

    def geometry(self, tail: Tail, sampling: Sampling) -> Geometry:
        if isinstance(tail.spectrum, DenseSpectrum):
            return DenseL1(tail, sampling)
        return DiagonalL1(tail, sampling)

    def of_signal(self, spectrum: Spectrum) -> Measured:
        return spectrum.signal_squares.power_sum(Fraction(1, 2))

    def features(self, spectrum: Spectrum) -> frozenset[Feature]:
        return super().features(spectrum) | sampled_if_dense(spectrum, Feature.EXCESS_DRAWS)
