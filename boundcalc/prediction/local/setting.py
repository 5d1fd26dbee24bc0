"""What the certificates search on: denoisers near the balanced one, and their sums."""

import math
import operator
from functools import cached_property

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.model.instance import Instance
from boundcalc.numerics.numbers import Real, mp
from boundcalc.prediction.coordinates import Coordinates, shifted_safely
from boundcalc.prediction.denoisers.base import Moments
from boundcalc.prediction.fixed_point import FixedPoint

_NOWHERE = Moments(*[math.nan] * 9)
# How far each sum of the ℓ2 denoiser can rise, for each unit by which ΣS and ΣSθw*²/κ² can.
_SLOPES = np.array([0, 2, 2, 0, 8, 8, 8])


class Setting:
    """A denoiser is a `place` and a `level`, both 0 at the balance, and both on scales near 1.

    The balance is that of Σ's floor. Only the ℓ2 denoiser may have a different ceiling.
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
        self.least_place = self.place(
            max(least, self._floor.least_scale + 1e-6, fixed_point.log_scale - 40)
        )
        # The mean of χ with m degrees of freedom is at least √(m − ½).
        self.chi = math.sqrt(max(self.n - 1.5, 0)) * (1 - 1e-15)

    @cached_property
    def ceiling(self) -> Coordinates:
        floor, instance = self._floor, self.instance
        if instance.floor is instance.ceiling:
            return floor
        return Coordinates(instance.ceiling, self.n, floor.denoiser, floor.units)

    def log_scale(self, place: float) -> float:
        """log τ, less the balance's."""
        return self._step * math.sinh(min(max(place, self.least_place), 700))

    def place(self, log_scale: float) -> float:
        return math.asinh((log_scale - self.fixed_point.log_scale) / self._step)

    def denoiser(self, place: float, level: float) -> tuple[float, float]:
        """log τ and log κ, in the frame's units."""
        return self.fixed_point.log_scale + self.log_scale(
            place
        ), self.fixed_point.log_level + level

    def relative(self, norm: Real) -> float:
        """A norm, in units of the balance's κ/τ."""
        return float(norm * self.scale / self.level)

    def quick(self, place: float, level: float, fixed: float = -1) -> Moments:
        try:
            found = self._floor.quick.at(*self.denoiser(place, level), fixed)
        except ComputationError:
            return _NOWHERE
        return Moments._make(map(operator.mul, found, self._gauge)) if self._gauge else found

    @cached_property
    def _gauge(self) -> list[float]:
        """Factors that make rough sums right at the balance, where a certificate's terms cancel."""
        if not self._floor.quick_is_approximate:
            return []
        fine, quick = (s.at(*self.denoiser(0, 0)) for s in (self._floor.fine, self._floor.quick))
        pairs = zip(fine[:4], quick[:4], strict=True)
        return [a / b if 0 < b < 2 * a < 4 * b else 1.0 for a, b in pairs] + [1.0] * 5

    def fit(self, place: float, level: float) -> None:
        for coordinates in {self._floor, self.ceiling}:
            coordinates.fit_at(*self.denoiser(place, level))

    def safe(self, place: float, level: float, fixed: float = -1) -> Moments:
        """For every Σ that the problem may have."""
        denoiser = self.denoiser(place, level)
        found = self._floor.safe(*denoiser, fixed)
        if self.is_exact:
            return found
        terms, errors = self.ceiling.totals(self.ceiling.denoised(*denoiser), denoiser[0])
        most = float(terms[[0, 3]].sum() + errors[[0, 3]].sum())
        spread = self.instance.variance_error
        errors = _SLOPES * (most * (1 + spread) - (found.inner + found.alignment) * (1 - spread))
        errors[[0, 3]] = spread * abs(found.inner), spread * abs(found.alignment)
        return shifted_safely(found, errors)
