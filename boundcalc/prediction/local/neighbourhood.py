"""The denoisers near the fixed point, among which a certificate is searched for."""

import math
import operator
from functools import cached_property

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.model.instance import Instance
from boundcalc.numerics.numbers import Real, mp
from boundcalc.prediction.coordinates import Coordinates, shifted_safely
from boundcalc.prediction.denoisers.base import NO_FIXED_BLOCKS, Moments
from boundcalc.prediction.fixed_point import FixedPoint

_UNDEFINED = Moments(*[math.nan] * 9)
# How far each sum of the ℓ2 denoiser can rise, for each unit by which ΣS and ΣSθw*²/κ² can.
_SLOPES = np.array([0, 2, 2, 0, 8, 8, 8])


class Neighbourhood:
    """A denoiser is given by two shifts from the fixed point, both on a scale near 1.

    The level's shift is that of log κ. The scale's shift moves log τ by its sinh, times a step
    that suits the spectrum. The fixed point is that of Σ's floor, and only ℓ2 may have a
    ceiling that differs from the floor.
    """

    def __init__(self, instance: Instance, fixed_point: FixedPoint) -> None:
        self.instance, self.fixed_point, self.n = instance, fixed_point, instance.n
        self.p, self.q = fixed_point.denoiser.p, fixed_point.denoiser.q
        self.is_exact = instance.floor is instance.ceiling and not instance.variance_error
        self.level = fixed_point.level(fixed_point.log_level)
        self.scale = mp.mpf(fixed_point.scale(fixed_point.log_scale))
        self._floor = fixed_point.coordinates
        with np.errstate(all="ignore"):
            self._step = self._floor.quick.step(fixed_point.log_scale, fixed_point.log_level)
        least = self._floor.least_bounded_scale(fixed_point.log_scale, self._step)
        self.least_shift = self.scale_shift(
            max(least, self._floor.least_scale + 1e-6, fixed_point.log_scale - 40)
        )
        # χ̄. The mean of χ with m degrees of freedom is at least √(m − ½), and here m = n − 1.
        self.chi = math.sqrt(max(self.n - 1.5, 0)) * (1 - 1e-15)

    @cached_property
    def ceiling(self) -> Coordinates:
        floor, instance = self._floor, self.instance
        if instance.floor is instance.ceiling:
            return floor
        return Coordinates(instance.ceiling, self.n, floor.denoiser, floor.units)

    def log_scale_ratio(self, scale_shift: float) -> float:
        """log τ, less that of the fixed point."""
        return self._step * math.sinh(min(max(scale_shift, self.least_shift), 700))

    def scale_shift(self, log_scale: float) -> float:
        return math.asinh((log_scale - self.fixed_point.log_scale) / self._step)

    def denoiser(self, scale_shift: float, level_shift: float) -> tuple[float, float]:
        """log τ and log κ, in the fixed point's units."""
        log_scale = self.fixed_point.log_scale + self.log_scale_ratio(scale_shift)
        return log_scale, self.fixed_point.log_level + level_shift

    def relative(self, norm: Real) -> float:
        """A norm, in units of the fixed point's κ/τ."""
        return float(norm * self.scale / self.level)

    def quick(
        self, scale_shift: float, level_shift: float, fixed_below: float = NO_FIXED_BLOCKS
    ) -> Moments:
        """The moments for a search. They are NaN where floats cannot hold them."""
        try:
            moments = self._floor.quick.at(*self.denoiser(scale_shift, level_shift), fixed_below)
        except ComputationError:
            return _UNDEFINED
        if not self._corrections:
            return moments
        return Moments._make(map(operator.mul, moments, self._corrections))

    @cached_property
    def _corrections(self) -> list[float]:
        """Factors that make the quick sums right at the fixed point, where their terms cancel."""
        if not self._floor.quick_is_approximate:
            return []
        fine, quick = (s.at(*self.denoiser(0, 0)) for s in (self._floor.fine, self._floor.quick))
        pairs = zip(fine[:4], quick[:4], strict=True)
        return [a / b if 0 < b < 2 * a < 4 * b else 1.0 for a, b in pairs] + [1.0] * 5

    def refine(self, scale_shift: float, level_shift: float) -> None:
        """Makes the sums accurate at this denoiser."""
        for coordinates in {self._floor, self.ceiling}:
            coordinates.fit_at(*self.denoiser(scale_shift, level_shift))

    def safe(
        self, scale_shift: float, level_shift: float, fixed_below: float = NO_FIXED_BLOCKS
    ) -> Moments:
        """Moments that a certificate may rest on, for every Σ that the problem may have."""
        log_scale, log_level = self.denoiser(scale_shift, level_shift)
        floor = self._floor.safe(log_scale, log_level, fixed_below)
        if self.is_exact:
            return floor
        terms, errors = self.ceiling.totals(self.ceiling.denoised(log_scale, log_level), log_scale)
        spread = self.instance.variance_error
        most = float(terms[[0, 3]].sum() + errors[[0, 3]].sum()) * (1 + spread)
        errors = _SLOPES * (most - (floor.inner + floor.alignment) * (1 - spread))
        errors[[0, 3]] = spread * abs(floor.inner), spread * abs(floor.alignment)
        return shifted_safely(floor, errors)
