"""The tilted coordinates of ℓ2, where y = SH − Ra and x = R(H + a), with R = 1 − S."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import special

from boundcalc.model.spectrum.panels import Points
from boundcalc.numerics.numbers import Floats
from boundcalc.prediction.law.tilted import LARGEST_TAU, Cumulants, Drift, Tilted, Total

_LEAST_PRECISION = 1e-3
_ROUNDING = 1e-12  # counts come from logarithms of up to 500, which lose three digits


def _shares(log_deviations: Floats | float, log_scale: Floats) -> tuple[Floats, Floats]:
    """S and R."""
    odds = np.exp(np.minimum(2 * (log_deviations - log_scale), 700))
    lost = 1 / (1 + odds)
    return odds * lost, lost


class TiltedRidge(Tilted):
    """Under the tilt H is still normal, with the precision w, and independent of b."""

    p, is_linear = 2, True

    def __init__(
        self, points: Points, places: Floats, tau_1: Floats, kappa: Floats, rho: Floats
    ) -> None:
        self._points, self._tilts = points, (tau_1, kappa, rho)
        self._counts = counts = np.exp(points.log_counts)[:, None]
        self._kept, self._lost = kept, lost = _shares(points.log_deviations[:, None], places[1])
        energies = np.exp(points.log_counts + 2 * points.log_signals)[:, None]
        self._bias = energies * np.exp(-2 * places[0]) * lost * lost  # R²a²

        shrink = 2 * kept * (tau_1 * kept + kappa * lost)
        self._variance = 1 / (1 - shrink)
        self._signal_tilt = tau_1 - kappa + kappa * kappa / 2
        signal = self._signal_tilt * self._bias * self._variance
        normal = counts * np.log1p(-shrink) / -2
        # log(R + S·exp ρ), expanded about whichever share is small.
        is_kept = kept > 0.5
        coin = np.log1p(np.where(is_kept, lost * np.expm1(-rho), kept * np.expm1(rho)))
        coin = counts * (coin + is_kept * rho)
        self._parts = signal, normal, coin
        self.log_mgf = signal + normal + coin

        heads = kept * np.exp(rho)
        self._chance, self.idle = heads / (heads + lost), lost / (heads + lost)
        self.count_variance = counts * self._chance * self.idle

    def upper_parts(self) -> list[Floats]:
        """As a function of the scale, each has at most one turning point."""
        signal, normal, coin = self._parts
        return [
            signal + _ROUNDING * abs(signal),
            normal + coin + _ROUNDING * (abs(normal) + abs(coin)),
        ]

    @staticmethod
    def largest_tau_1(points: Points, log_scale: Floats, kappa: Floats) -> Floats:
        # While κ < 1, a precision that is positive at some S is positive at every smaller S.
        kept, lost = _shares(points.log_deviations.max(), log_scale)
        room = 1 - _LEAST_PRECISION - 2 * kappa * kept * lost
        return np.minimum(room / (2 * kept * kept + 1e-200), LARGEST_TAU)

    @cached_property
    def _means(self) -> tuple[Floats, Floats]:
        """Of x and y, in units of Ra."""
        (tau_1, kappa, _), kept, variance = self._tilts, self._kept, self._variance
        return (1 - kappa * self._lost - 2 * tau_1 * kept) * variance, (kappa * kept - 1) * variance

    def cumulants(self) -> Cumulants:
        kept, lost, variance, bias = self._kept, self._lost, self._variance, self._bias
        x, y = self._means
        # y² and xy are quadratics in a standard normal, with these coefficients.
        yy_square, xy_square = kept * kept * variance, kept * lost * variance
        yy_linear, xy_linear = 2 * kept * y, lost * y + kept * x
        yy, xy, spread = self._counts * yy_square, self._counts * xy_square, bias * variance
        independent = np.zeros_like(yy)
        return Cumulants(
            yy=yy + bias * y * y,
            xy=xy + bias * x * y,
            b=self._counts * self._chance,
            yy_yy=2 * yy * yy_square + spread * yy_linear * yy_linear,
            yy_xy=2 * yy * xy_square + spread * yy_linear * xy_linear,
            xy_xy=2 * xy * xy_square + spread * xy_linear * xy_linear,
            yy_b=independent,
            xy_b=independent,
            b_b=self.count_variance,
        )

    def active_squares(self) -> Floats:
        noise = self._counts * self._lost * self._lost * self._variance
        return self._chance * (noise + self._bias * self._means[0] ** 2)

    def _units(self, weights: Floats) -> Iterator[Floats]:
        """Any unit is valid. The first suits many similar weights, and the second a few large."""
        yield 1.5 * weights.max(axis=0)
        order, columns = np.argsort(-weights, axis=0), np.arange(weights.shape[1])
        counts = (self._counts[:, 0] * (self._points.rules >= 0))[order]
        fourth = np.argmax(np.cumsum(counts, axis=0) > 3.5, axis=0)
        yield weights[order[fourth, columns], columns] / 2

    def log_largest_density(self, log_noise: Floats, total: Total, drift: Drift) -> Floats:
        """⟨x, y⟩ is a quadratic form in H, and so has a bounded density even without noise."""
        weights = self._kept * self._lost * self._variance
        largest, noise = weights.max(axis=0), np.exp(log_noise)
        least = super().log_largest_density(log_noise, total, drift)
        for unit in self._units(weights):
            # tanh stands for min(·, 1), as quadrature needs a smooth summand.
            degrees = total(self._counts * np.tanh((weights / unit) ** 2), -1)
            degrees += noise / (2 * unit * unit) - 1 - drift.weights / unit
            shape = np.clip(degrees / 4 - 0.5, 0, 1e300)
            bound = -np.log(4 * math.sqrt(math.pi) * unit * special.poch(shape, 0.5))
            least = np.fmin(least, bound)
            if degrees.min() > 8:
                break
        # A heavy penalty leaves the form nearly linear in H, and then nearly normal.
        x, y = self._means
        squares = self._bias * self._variance * (self._lost * y + self._kept * x) ** 2
        linear = np.maximum(total(squares, -1) - drift.sums, 0)
        near = -np.log(2 * np.pi * (noise + 0.4 * linear)) / 2
        far = least - linear / (80 * (largest + drift.weights) ** 2)
        return np.fmin(least, 1 + np.logaddexp(near, far))

    def drift(self, relative: float, trace: Floats, energy: Floats) -> Drift:
        """If each variance changes by a `relative` amount, and all then rise by `trace` times θ
        together, which adds `energy` times γ² to the signal."""
        tau_1, kappa, rho = self._tilts
        largest_variance = np.maximum(self._variance.max(axis=0), 1 / (1 - np.maximum(kappa, 0)))
        slope = (1 + 2 * abs(kappa) + 2 * abs(tau_1) * self._kept.max(axis=0)) * largest_variance
        fitted = relative * (self._counts * self._kept).sum(axis=0) + trace
        unfitted = relative * self._bias.sum(axis=0) + energy
        odds = np.exp(np.maximum(rho, 0))
        by_signal = 4 * abs(self._signal_tilt) * slope * largest_variance * unfitted
        return Drift(
            exponent=(slope + odds) * fitted + by_signal,
            sums=8 * slope**4 * odds * (fitted + unfitted) + by_signal,
            weights=2 * slope**2 * fitted,
        )
