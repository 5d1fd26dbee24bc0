"""The ℓ∞ ball. Its width is the mean of Σ √λ|H|."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np
from scipy import special

from boundcalc.geometry.abilities import DefaultProblem, LpNorm, Orders
from boundcalc.geometry.base import INFINITE, DiagonalGeometry, Feature, Geometry, Norm, Sampling
from boundcalc.geometry.laws.excess import ClippedDirections
from boundcalc.geometry.norms.dense import DenseLinf, sampled_if_dense
from boundcalc.model.spectrum.tail import Tail
from boundcalc.model.spectrum.whole import DenseSpectrum, Spectrum
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Floats, mp
from boundcalc.numerics.quadrature import WeightedPoints
from boundcalc.numerics.quantiles import UPPER, deviation, tighter
from boundcalc.prediction.denoisers.shrinkage import ShrinkageDenoiser

_HALF = Fraction(1, 2)
_MEAN = math.sqrt(2 / math.pi)  # of |H|
_VARIANCE = 1 - 2 / math.pi
_THIRD_CUMULANT = _MEAN * (4 / math.pi - 1)
_TILTS = 2.0 ** np.arange(-2, 6.1, 0.25)  # to try, in units of the best one for a normal law


def _centred_cumulant_ratio(x: Floats) -> Floats:
    """log E exp(x(|H| − E|H|)) / x², with its digits kept near 0."""
    small = abs(x) < 1e-3
    safe = np.where(small, 1.0, x)
    negative = np.log(special.erfcx(-np.minimum(safe, 0) / math.sqrt(2)))
    cumulant = np.where(safe < 0, negative, math.log(2) + safe**2 / 2 + special.log_ndtr(safe))
    series = _VARIANCE / 2 + _THIRD_CUMULANT * x / 6 + x**2 / 100  # the last term errs upwards
    return np.where(small, series, (cumulant - _MEAN * safe) / safe**2)


class DiagonalLinf(DiagonalGeometry):
    bounds_are_sure = True
    directions = ClippedDirections

    @cached_property
    def width(self) -> Measured:
        roots = self.tail.power_sum(_HALF)
        return Measured(roots.value * mp.sqrt(2 / mp.pi), roots.method, roots.error)

    @cached_property
    def radius(self) -> Measured:
        return self.tail.power_sum(1).sqrt()

    @property
    def subgradient_mean(self) -> Measured:
        return self.radius

    def quantile(self, log_level: float, side: int) -> Measured:
        if self.width.value == mp.inf:
            return INFINITE
        # Chernoff's bound holds at every tilt, so the best on a grid is safe. Tilts are per radius.
        tilts = deviation(log_level) * _TILTS
        top_share = float(mp.sqrt(self.tail.largest) / self.radius.value)

        def radii(rule: WeightedPoints) -> float:
            x = np.outer(side * tilts * top_share, np.sqrt(rule.values))
            cumulants = _centred_cumulant_ratio(x) @ rule.weights[0]
            return float(np.min(tilts * cumulants - log_level / tilts)) * (1 + 1e-8)

        distance = self.radius.value * self.tail.shares(1).bound(radii, UPPER)
        point = self.width.value + side * distance
        chernoff = Measured(max(point, mp.zero), "Chernoff bound")
        return tighter(side, chernoff, super().quantile(log_level, side))


class Linf(Norm):
    name, display_name = "linf", "ℓ∞"
    solver, orders = LpNorm(math.inf), Orders(math.inf, exactly=True)
    denoiser = ShrinkageDenoiser(None)
    default_problem = DefaultProblem("junk-linf")

    def geometry(self, tail: Tail, sampling: Sampling) -> Geometry:
        if isinstance(tail.spectrum, DenseSpectrum):
            return DenseLinf(tail, sampling)
        return DiagonalLinf(tail, sampling)

    def of_signal(self, spectrum: Spectrum) -> Measured:
        return Measured(mp.sqrt(spectrum.signal_squares.largest), "exact")

    def features(self, spectrum: Spectrum) -> frozenset[Feature]:
        return super().features(spectrum) | sampled_if_dense(spectrum, Feature.EXCESS_DRAWS)
