"""The tilted coordinates of ℓ1, a soft threshold at T of H + a.

A coordinate is active upwards, active downwards, or idle. Under the tilt each of those three is a
truncated normal. Arrays for the two active pieces are stacked along a first axis.
"""

import math

import numpy as np
from scipy import special

from boundcalc.model.spectrum.panels import Points
from boundcalc.numerics.numbers import Floats
from boundcalc.prediction.law.tilted import Cumulants, Tilted

ENORMOUS = 500  # the logarithm of a count that no float holds with room to spare

_SIGNS = np.array([1.0, -1.0])[:, None, None]
_LOG_ROOT_2_PI = math.log(2 * math.pi) / 2
_LARGEST_TAU_1 = 0.4995
_RARE = 100.0  # at a chance of exp(−100), a binomial count is a Poisson count to every digit
_FAR = 30.0


def _mills(z: Floats) -> tuple[Floats, Floats]:
    """Φ(−|z|)/φ(z), and Φ(−|z|)."""
    ratio = math.sqrt(math.pi / 2) * special.erfcx(abs(z) / math.sqrt(2))
    return ratio, ratio * np.exp(z * z / -2 - _LOG_ROOT_2_PI)


def _log_counts_and_chances(points: Points, log_scale: Floats, T: Floats) -> tuple[Floats, Floats]:
    """log(count) and −T²/2. An enormous block gives way to a smaller one with the same number of
    active coordinates, since the two logarithms would cancel."""
    log_counts, log_chances = points.log_counts[:, None], T * T / -2
    if (is_enormous := log_counts > ENORMOUS).any():
        moved = np.exp(-2 * points.log_deviations)[:, None] * np.expm1(2 * log_scale) / 2
        precise = points.surpluses[:, None] - moved
        is_precise = np.isfinite(precise) & (abs(log_scale) < 1)
        # Far beyond n, fewer active coordinates only make the bound larger.
        log_active = np.minimum(np.where(is_precise, precise, log_counts + log_chances), 300)
        log_counts = np.where(is_enormous, np.maximum(log_active, -700) + _RARE, log_counts)
        log_chances = np.where(is_enormous, -_RARE, log_chances)
    return log_counts, log_chances


class TiltedLasso(Tilted):
    """An active coordinate has x = ±T and ±y = (z − h)/r, for a standard normal z above `start`.
    An idle one has y = −a, and an x in [−T, T] that is normal with the mean `centre`."""

    p, is_linear = 1, False

    def __init__(
        self, points: Points, places: Floats, tau_1: Floats, kappa: Floats, rho: Floats
    ) -> None:
        self._points = points
        self.T = T = np.exp(np.minimum(places[1] - points.log_deviations[:, None], 140))
        self.a = a = np.exp(points.log_signals[:, None] - places[0])
        self.r = r = np.sqrt(1 - 2 * tau_1)
        self.h, self.centre = h, centre = (1 - kappa) * T / r, (1 - kappa) * a
        self.start = start = h - _SIGNS * (r * a)
        self._edges = edges = T - _SIGNS * centre
        self._log_counts, self._log_chances = _log_counts_and_chances(points, places[1], T)
        signal_tilt = tau_1 - kappa + kappa * kappa / 2

        # The tilted density of H at each threshold, and the same without the factor of an idle y.
        log_common = self._log_chances + _SIGNS * (centre * T) - _LOG_ROOT_2_PI
        log_at_edges, log_plain = log_common - (r * a) ** 2 / 2, log_common - centre * centre / 2
        log_idle_factor = signal_tilt * a * a

        self._mills, self._beyond = _mills(start)
        log_mills, log_gain = np.log(self._mills), rho - np.log(r)
        log_bulk = signal_tilt * (T / r) ** 2 + np.log1p(-self._beyond)
        log_active = log_gain + np.where(start > 0, log_at_edges + log_mills, log_bulk)

        # Each difference is raised by more than it can have lost.
        edge_mills, _ = _mills(edges)
        outside = (edge_mills * np.exp(log_plain)).sum(axis=0)
        self._far_edge = np.exp(-2 * centre * T)
        between = edge_mills[0] * (1 + 1e-15) - self._far_edge * edge_mills[1]
        is_inside = edges[0] > 0
        inside = np.maximum(1 - outside, 0) + 1e-15
        log_idle = np.where(
            is_inside, log_idle_factor + np.log(inside), log_at_edges[0] + np.log(between)
        )
        self._near_edge = np.where(is_inside, np.exp(log_plain[0]) / inside, 1 / between)

        log_z = np.logaddexp(np.logaddexp(*log_active), log_idle)
        self.log_active, self.log_idle = log_active - log_z, log_idle - log_z
        self.counts, self.idle = np.exp(self._log_counts), np.exp(self.log_idle)
        self._actives = np.exp(self._log_counts + self.log_active)
        self.count_variance = self._actives.sum(axis=0) * self.idle

        # Where few are active, Z is so near its idle part that only their difference has digits.
        gained = np.exp(log_active - log_idle_factor).sum(axis=0)
        is_rare = is_inside & (outside < 0.25) & (gained < 1)
        self._left = self.counts * np.where(is_rare, outside, 1)
        log_z = np.where(is_rare, log_idle_factor + np.log1p(gained - outside), log_z)
        self.log_mgf = self.counts * log_z

    def upper_parts(self) -> list[Floats]:
        is_enormous = self._points.log_counts[:, None] > ENORMOUS
        logs = np.where(np.isnan(self._points.surpluses), abs(self._points.log_counts), _RARE)
        squares = self.T**2 + np.where(self.start[0] > 0, 0, self.h**2)
        exponents = np.where(is_enormous, 2 * _RARE, squares) + logs[:, None]
        active = self._actives.sum(axis=0)
        rounding = 1e-15 * (active + self._left) * (10 + exponents) + 1e-12 * abs(self.log_mgf)
        return [self.log_mgf + rounding]

    @staticmethod
    def largest_tau_1(points: Points, log_scale: Floats, kappa: Floats) -> Floats:
        return np.full_like(log_scale, _LARGEST_TAU_1)

    def _active_cumulants(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The first four cumulants of ±y on each active piece."""
        start, r = self.start, self.r
        hazard = np.where(start > 0, 1, self._beyond / (1 - self._beyond)) / self._mills
        overshoot, shrink = hazard - start, 1 / r
        mean = np.where(start > 0, overshoot / r - _SIGNS * self.a, (hazard - self.h) / r)
        if (is_far := start > _FAR).any():
            # The recurrences cancel far out, where the overshoot has a law of almost fixed shape.
            inverse = np.maximum(start, _FAR) ** -2
            far = np.sqrt(inverse) * (1 - inverse * (2 - inverse * (10 - 74 * inverse)))
            at_far = 1 / _mills(np.array(_FAR))[0] - _FAR
            mean = np.where(is_far, far / r - _SIGNS * self.a, mean)
            overshoot = np.where(is_far, at_far, overshoot)
            hazard = np.where(is_far, _FAR + at_far, hazard)
            shrink = np.where(is_far, far / at_far, 1) / r
        second = 1 - hazard * overshoot
        third = hazard * (overshoot * overshoot - second)
        fourth = hazard * (2 * overshoot * second - third) - overshoot * third
        square = shrink * shrink
        return mean, second * square, third * square * shrink, fourth * square * square

    def _idle_moments(self) -> tuple[Floats, Floats]:
        """The mean and the variance of an idle x."""
        near, far = self._near_edge, self._near_edge * self._far_edge
        mean = np.minimum(self.centre - near + far, self.T)
        variance = 1 - self._edges[0] * near - self._edges[1] * far - (near - far) ** 2
        return mean, np.clip(variance, 0, 1)

    def cumulants(self) -> Cumulants:
        T, a, actives, idle = self.T, self.a, self._actives, self.idle
        mean, second, third, fourth = self._active_cumulants()
        yy, xy = mean * mean + second, T * mean
        idle_x, idle_variance = self._idle_moments()
        idle_yy, idle_xy, idles = a * a, -a * idle_x, self.counts * idle
        # The law of total covariance, with the differences between pieces taken in pairs.
        both = actives[0] * np.exp(self.log_active[1])
        yy_apart, xy_apart = yy[0] - yy[1], xy[0] - xy[1]
        yy_step, xy_step = yy - idle_yy, xy - idle_xy
        yy_b, xy_b = actives * idle * yy_step, actives * idle * xy_step
        yy_yy = actives * (4 * mean * (mean * second + third) + fourth + 2 * second * second)
        yy_xy = actives * T * (2 * mean * second + third)
        xy_xy = actives * T * T * second
        return Cumulants(
            yy=(actives * yy).sum(axis=0) + idles * idle_yy,
            xy=(actives * xy).sum(axis=0) + idles * idle_xy,
            b=actives.sum(axis=0),
            yy_yy=(yy_yy + yy_b * yy_step).sum(axis=0) + both * yy_apart * yy_apart,
            yy_xy=(yy_xy + yy_b * xy_step).sum(axis=0) + both * yy_apart * xy_apart,
            xy_xy=(xy_xy + xy_b * xy_step).sum(axis=0)
            + both * xy_apart * xy_apart
            + idles * idle_yy * idle_variance,
            yy_b=yy_b.sum(axis=0),
            xy_b=xy_b.sum(axis=0),
            b_b=self.count_variance,
        )

    def active_squares(self) -> Floats:
        return self._actives.sum(axis=0) * self.T * self.T
