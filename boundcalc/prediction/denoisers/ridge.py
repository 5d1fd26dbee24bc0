"""The denoiser of ℓ2. It keeps the share S = r²/(1 + r²) of a coordinate, and R = 1 − S is lost."""

import math
from fractions import Fraction

import numpy as np
from scipy import special

from boundcalc.model.spectrum.panels import NOTHING, Points
from boundcalc.numerics.numbers import Floats, log_sum
from boundcalc.prediction.denoisers.base import NO_FIXED_BLOCKS, Denoiser, Moments, Sums

# Each of the seven moments is factor·Sᵃ·Rᵇ, plus another such term times μ². The first seven
# factors and powers (a, b) below belong to the first terms, and the other seven to the second.
_FACTORS = np.log([1, 1, 1, 1e-300, 2, 2, 2, 1e-300, 1, 1, 1, 1, 4, 4])[:, None]
_FACTORS[[3, 7]] = NOTHING
_POWERS = np.array(
    [[1, 2, 1, 0, 2, 4, 2, 0, 0, 1, 0, 0, 2, 2], [0, 0, 1, 0, 0, 0, 2, 0, 2, 1, 1, 2, 2, 2]]
).T.astype(float)


def _log_shares(points: Points, log_scale: float) -> Floats:
    """log S and log R."""
    return -np.logaddexp(0, np.multiply.outer((-2, 2), points.log_deviations - log_scale))


def _log_weights(points: Points) -> Floats:
    both = [points.log_counts, points.log_counts + 2 * points.log_signals]
    return _FACTORS + np.repeat(both, 7, axis=0)


def _log_total(logs: Floats) -> Floats:
    return np.logaddexp.reduce(logs, axis=-1) if logs.shape[-1] < 40 else log_sum(logs)


class RidgeDenoiser(Denoiser):
    p = q = 2.0
    exponent, rotates, quick_points = Fraction(1), True, 300

    def terms(self, points: Points, log_scale: float, log_level: float, *, quick: bool) -> Floats:
        logs = _POWERS @ _log_shares(points, log_scale) + _log_weights(points)
        return np.exp(logs[:7]) + np.exp(logs[7:] - 2 * log_level)

    def losses(self, points: Points, inner: Floats) -> Floats:
        """The block moves along H's own direction, less that of its signal."""
        size = np.exp(np.minimum(points.log_sizes, 600))
        has_signal = points.log_signals > NOTHING / 4
        exact = 1 - special.poch(np.maximum(size - has_signal, 1e-200) / 2, 0.5) * np.sqrt(2 / size)
        # The mean of χ with m degrees of freedom is at least √(m − ½).
        bounded = -np.expm1(np.log1p(-(0.5 + has_signal) / np.maximum(size, 100)) / 2)
        return inner * np.where(size < 100, exact + 1e-13, bounded)

    def sums(self, points: Points) -> "RidgeSums":
        return RidgeSums(self, points)


class RidgeSums(Sums):
    """Every moment is linear in 1/κ², so each scale is summed once, and κ has a closed form."""

    def __init__(self, denoiser: Denoiser, points: Points) -> None:
        super().__init__(denoiser, points)
        self._weights: dict[float, Floats] = {}
        self._powers = _POWERS[[*range(14), 1, 8, 0]]
        self._last: tuple[tuple[float, float], list[float]] = (math.nan, 0), []

    def _logs(self, log_scale: float, fixed_below: float = NO_FIXED_BLOCKS) -> list[float]:
        """The logarithms of the 14 sums, of the two terms of `random_squares`, and of the loss."""
        if self._last[0] != (log_scale, fixed_below):
            if fixed_below not in self._weights:
                points, weights = self.points, _log_weights(self.points)
                hidden = np.where(points.log_sizes < fixed_below, NOTHING, 0)
                shares = self.denoiser.losses(points, np.ones(len(hidden))) + 1e-300
                loss = np.where(hidden, points.log_counts + np.log(shares), NOTHING)
                self._weights[fixed_below] = np.vstack([weights, weights[[1, 8]], loss])
                self._weights[fixed_below][[4, 5, 6, 11, 12, 13, 14, 15]] += (
                    hidden  # leaves out fixed blocks
                )
            logs = self._powers @ _log_shares(self.points, log_scale) + self._weights[fixed_below]
            self._last = (log_scale, fixed_below), _log_total(logs).tolist()
        return self._last[1]

    def at(
        self, log_scale: float, log_level: float, fixed_below: float = NO_FIXED_BLOCKS
    ) -> Moments:
        logs, shift, exp = self._logs(log_scale, fixed_below), 2 * log_level, math.exp
        try:
            sums = [exp(logs[row]) + exp(logs[row + 7] - shift) for row in range(7)]
            return Moments._make([*sums, exp(logs[14]) + exp(logs[15] - shift), exp(logs[16])])
        except OverflowError:
            return Moments._make([*[math.nan] * 9])

    def log_head_loss_and_tail_fit(self, log_scale: float) -> tuple[float, float]:
        """The logarithms of ΣR over the n largest variances, and of ΣS over the others."""
        kept, lost = _log_shares(self.points, log_scale)
        parts = _log_total(np.array([self.points.log_heads + lost, self.points.log_tails + kept]))
        return float(parts[0]), float(parts[1])

    def log_squares(self, log_scale: float, log_level: float) -> float:
        logs = self._logs(log_scale)
        return float(np.logaddexp(logs[1], logs[8] - 2 * log_level))

    def log_parts(self, log_scale: float) -> tuple[float, float, float]:
        """The logarithms of ΣS², of ΣSR, and of the squared signal that is lost."""
        logs = self._logs(log_scale)
        return logs[1], logs[2], logs[8]
