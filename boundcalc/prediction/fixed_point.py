"""The denoiser at which n samples are just fitted. Its noise level predicts the risk."""

import math
from functools import cached_property

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.model.instance import Instance
from boundcalc.model.spectrum.panels import NOTHING
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.numbers import Real, high_precision, log_float, mp
from boundcalc.numerics.search import minimize_scalar
from boundcalc.prediction.coordinates import Coordinates, units_for
from boundcalc.prediction.denoisers.base import Denoiser, Sums

_LEAST_SQUARES = -20.0  # a log τ at which nothing is shrunk, in units of the least √λ
_TOO_CLOSE = "the directions of Σ that matter are too close to n in number for floats to tell"


class FixedPoint:
    """`log_scale` and `log_level` are log τ and log κ, in the units of the coordinates' frame.

    Where the rank is at most n nothing balances, and they are those of least squares.
    """

    def __init__(self, spectrum: Spectrum, n: int, sigma: Real, denoiser: Denoiser) -> None:
        self.n, self.sigma, self.denoiser, self.rank = n, sigma, denoiser, spectrum.rank
        self.units = units_for(spectrum, n, sigma, denoiser)
        self.coordinates = Coordinates(spectrum, n, denoiser, self.units)
        self.log_noise = log_float(sigma**2 / self.units.energy) / 2 if sigma else -math.inf
        self.log_scale, self.log_level = 0.0, 0.0
        self.recovers = not sigma and (self.rank <= n or not spectrum.signal_energy)
        if self.rank <= n and sigma:
            self.log_level = self.log_noise - math.log(max(n - self.rank - 1, 1)) / 2
        elif not self.recovers:
            with np.errstate(all="ignore"):
                self._solve()

    def _solve(self) -> None:
        found = self.coordinates
        for _ in range(100):
            self._solve_on(found.quick)
            if not found.fit(
                found.denoised(self.log_scale, self.log_level), self.log_scale, extensions=1
            ):
                break
        else:
            raise ComputationError("the equations of the prediction did not settle")
        if found.is_rough and not self.recovers:
            start = self.log_scale, self.log_level
            if better := found.fine.polished(found.quick, self.n, self.log_noise, start):
                self.log_scale, self.log_level = better
            else:
                self._solve_on(found.fine)
        if self.log_scale <= found.least_scale:
            raise ComputationError(_TOO_CLOSE)
        if self.denoiser.rotates:  # the variance is given apart, however small beside the bias
            found.fit(found.denoised(self.log_scale, self.log_level + 300), self.log_scale)

    def _solve_on(self, sums: Sums) -> None:
        start, least = (self.log_scale, self.log_level), self.coordinates.least_scale
        solved = sums.interpolating(self.n, self.log_noise, start, least)
        self.log_scale, self.log_level, self.recovers = solved

    def require_resolved(self) -> None:
        """E I is known to about 14 digits, so it must move with τ for floats to find τ. The ℓ2
        equations are solved in a form that needs no such care."""
        if self.rank <= self.n or self.recovers or self.denoiser.rotates:
            return
        found, level = self.coordinates, self.log_level

        def change(sums: Sums) -> float:
            step = sums.step(self.log_scale, level) / 10
            more, less = (sums.at(self.log_scale + h, level).inner for h in (-step, step))
            return (more - less) / self.n

        with np.errstate(all="ignore"):
            if not (change(found.quick) > 1e-3 or change(found.fine) > 1e-8):
                raise ComputationError(_TOO_CLOSE)

    def level(self, log_level: float) -> Real:
        """κ."""
        return mp.sqrt(self.units.energy) * mp.exp(log_level)

    def scale(self, log_scale: float) -> Real:
        """τ, with all the digits that a huge block needs."""
        return high_precision.sqrt(self.units.variance) * high_precision.exp(log_scale)

    def norm(self, log_scale: float, log_level: float, penalty: float) -> Real:
        return (
            self.level(log_level) / mp.mpf(self.scale(log_scale)) * penalty ** (1 / self.denoiser.p)
        )

    def _excess(self, sums: Sums, log_scale: float, log_level: float) -> Real:
        log_squares = sums.log_squares(log_scale, log_level)
        return self.units.energy * mp.exp(2 * log_level + log_squares)

    @cached_property
    def excess(self) -> Real:
        """The predicted risk less σ²."""
        if self.recovers:
            return mp.zero
        if self.rank <= self.n:
            spare = self.n - self.rank - 1
            return self.sigma**2 * self.rank / spare if spare > 0 else mp.inf
        return self._excess(self.coordinates.fine, self.log_scale, self.log_level)

    @cached_property
    def predicted_norm(self) -> Real | None:
        points, p = self.coordinates.fine.points, self.denoiser.p
        if self.recovers:  # w* itself, wherever Σ has any variance
            if np.any(abs(points.log_deviations[points.log_signals > NOTHING / 1e7]) > 1e8):
                return None  # a float holds too few digits of so large a logarithm
            logs = points.log_signals - points.log_deviations
            top = (
                logs.max()
                if p == math.inf
                else np.logaddexp.reduce(points.log_counts + p * logs) / p
            )
            return self.norm(0, float(top), 1) if top > NOTHING / 1e7 else mp.zero
        if self.rank <= self.n and (p == math.inf or self.excess == mp.inf):
            return None if p == math.inf else mp.inf
        log_scale = self.log_scale
        with np.errstate(all="ignore"):
            if self.rank <= self.n:
                log_scale = _LEAST_SQUARES - max(points.log_signals.max() - self.log_level, 0)
                self.coordinates.fit(
                    self.coordinates.denoised(log_scale, self.log_level), log_scale
                )
            penalty = self.coordinates.fine.at(log_scale, self.log_level).penalty
        if not 0 < penalty < math.inf:
            return None
        return self.norm(log_scale, self.log_level, penalty)

    @property
    def tuned_excess(self) -> Real:
        return self._tuned[0]

    @property
    def tuned_penalty(self) -> Real:
        return self._tuned[1]

    @cached_property
    def _tuned(self) -> tuple[Real, Real]:
        """The least of any scale at which at most n samples are fitted."""
        if self.recovers:
            return mp.zero, mp.zero
        found, levels = self.coordinates, [self.log_level]
        start = self.log_scale if self.rank > self.n else _LEAST_SQUARES / 2
        points = found.quick.points
        strongest = np.maximum(points.log_signals - self.log_level, 0) / min(self.denoiser.p, 2)
        # Beyond this scale nothing is fitted, and the risk is that of w = 0.
        reach = max(float(np.max(points.log_deviations + strongest)) - start, 0) + 20

        def cost(sums: Sums, place: float) -> float:
            log_scale = start + step * math.expm1(place)
            level = sums.level(self.n, self.log_noise, log_scale, levels[-1])
            if level is None:
                return math.inf
            levels.append(level)
            return 2 * level + sums.log_squares(log_scale, level) if level > -math.inf else level

        with np.errstate(all="ignore"):
            step = found.quick.step(start, self.log_level) / 4
            places = np.linspace(0, math.log1p(reach / step), 12).tolist()
            best = minimize_scalar(lambda x: cost(found.quick, x), [0, 1e-3, *places[1:]], 1e-4)
            cost(found.quick, best)
            log_scale = start + step * math.expm1(best)
            is_cut = found.fit(found.denoised(log_scale, levels[-1]), log_scale)
            # The minimum is flat, so a place that is nearly right gives a value that is.
            if (is_cut or found.is_rough) and not self.denoiser.has_quadrature:
                near = [max(best + shift, 0) for shift in (-0.3, 0, 0.3)]
                best = minimize_scalar(lambda x: cost(found.fine, x), near, 1e-3)
            excess = self.units.energy * mp.exp(cost(found.fine, best))
            if not best or excess >= self.excess:
                return self.excess, mp.zero
            log_scale, p = start + step * math.expm1(best), self.denoiser.p
            spare = 1 - found.fine.at(log_scale, levels[-1]).inner / self.n
            if p == math.inf:
                return excess, mp.nan
            return excess, spare * self.level(levels[-1]) ** (2 - p) * self.scale(log_scale) ** p


def _solved(instance: Instance, denoiser: Denoiser, spectrum: Spectrum) -> FixedPoint:
    return FixedPoint(spectrum, instance.n, instance.sigma, denoiser)


def fixed_point_of(instance: Instance, denoiser: Denoiser, spectrum: Spectrum) -> FixedPoint:
    """The fixed point of the instance's estimator on one reading of its Σ, solved only once.

    It raises `Diverges` if the width, or the risk of w = 0, is infinite.
    """
    return instance.cached(_solved, denoiser, spectrum)
