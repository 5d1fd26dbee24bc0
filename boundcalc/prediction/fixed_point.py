"""The denoiser that imitates an estimator. Its noise level predicts the risk."""

import math
from functools import cached_property

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.model.instance import Instance
from boundcalc.model.spectrum.panels import NOTHING
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.numbers import Real, high_precision, log_float, mp
from boundcalc.prediction.coordinates import Coordinates, units_for
from boundcalc.prediction.denoisers.base import Denoiser, Sums
from boundcalc.prediction.equations import Equations, RidgeEquations, Root

_TOO_CLOSE = "the directions of Σ that matter are too close to n in number for floats to tell"
_TOO_QUIET = "the noise is too small beside the signal for floats to tell its effect"
_LEAST_MARGIN = 20  # below it the risk of one sample strays from the prediction by over 30%


class FixedPoint:
    """The solution of the two `Equations`, for the estimator with this penalty.

    `log_scale` and `log_level` are log τ and log κ in `units`. Without a penalty and with a rank
    of at most n the equations have no solution, and the fit is least squares.
    """

    def __init__(
        self, spectrum: Spectrum, n: int, sigma: Real, denoiser: Denoiser, penalty: Real = 0
    ) -> None:
        self.n, self.sigma, self.denoiser, self.penalty = n, sigma, denoiser, penalty
        self.rank, self.has_signal = spectrum.rank, bool(spectrum.signal_energy)
        self.units = units_for(spectrum, n, sigma, denoiser, penalty)
        self.coordinates = Coordinates(spectrum, n, denoiser, self.units)
        self.log_noise = log_float(sigma**2 / self.units.energy) / 2 if sigma else -math.inf
        self.equations = (RidgeEquations if denoiser.rotates else Equations)(
            n=n,
            p=denoiser.p,
            rank_deficit=int(n - self.rank) if self.rank < n else 0,
            log_noise=self.log_noise,
            log_penalty=log_float(mp.mpf(penalty) * n / self.theta(0, 0)) if penalty else -math.inf,
            least_scale=self.coordinates.least_scale,
        )
        self.is_least_squares = self.rank <= n and not penalty
        self._is_solved = not self.is_least_squares and bool(sigma or self.has_signal)
        if self._is_solved:
            with np.errstate(all="ignore"):
                self._root = self._solve()
        elif sigma:
            self._root = Root(0.0, self.log_noise - math.log(max(n - self.rank - 1, 1)) / 2)
        else:
            self._root = Root(0.0, 0.0, recovers=True)
        self.log_scale, self.log_level, self.recovers = self._root

    def _solve(self) -> Root:
        coordinates, solution = self.coordinates, Root(0.0, 0.0)
        for _ in range(100):
            solution = self.equations.solve(coordinates.quick, solution)
            if not coordinates.fit_at(solution.log_scale, solution.log_level, extensions=1):
                break
        else:
            raise ComputationError("the equations of the prediction did not settle")
        if coordinates.quick_is_approximate and not solution.recovers:
            solution = self.equations.refine(coordinates.fine, solution)
        if solution.log_scale <= coordinates.least_scale:
            raise ComputationError(_TOO_CLOSE)
        if self.denoiser.rotates:
            # A huge κ hides the signal, so the variance gets its digits however large the bias.
            coordinates.fit_at(solution.log_scale, solution.log_level + 300)
        return solution

    @property
    def log_residual_dof(self) -> float:
        """log(Λ/θ), which is log(n − E I). It is −inf without a penalty."""
        return self.equations.log_residual_dof(self.log_scale, self.log_level)

    def require_resolved(self) -> None:
        """Raises a `ComputationError` if rounding may have moved the solution visibly.

        The ℓ2 equations are solved in a form that needs no such care.
        """
        if not self._is_solved or self.recovers or self.denoiser.rotates:
            return
        equations, coordinates = self.equations, self.coordinates
        scale, level = self.log_scale, self.log_level

        def slope(sums: Sums) -> float:
            step = sums.step(scale, level) / 10
            lower, upper = (equations.dof_gap(sums, scale + h, level) for h in (-step, step))
            return upper - lower

        with np.errstate(all="ignore"):
            # E I is known to about 14 digits, so it or Λ/θ must move with τ for floats to find τ.
            by_penalty = self.log_residual_dof > math.log(1e-6 * self.n)
            by_fit = slope(coordinates.quick) > 1e-3 or slope(coordinates.fine) > 1e-8
            if not (by_penalty or by_fit):
                raise ComputationError(_TOO_CLOSE)
            # On a face of the ℓ∞ ball the sums turn on the difference of two huge numbers.
            rounding = 2e-16 * (1 + abs(scale) + abs(level))
            for nearby in (level - rounding, level + rounding):
                for gap in (equations.dof_gap, equations.risk_gap):
                    if not abs(gap(coordinates.fine, scale, nearby)) < 1e-5:
                        raise ComputationError(_TOO_QUIET)

    @cached_property
    def is_rough(self) -> bool:
        """Whether n is so near an infinite risk, or the threshold of exact recovery, that one
        sample may be far from the prediction."""
        if not self._is_solved:
            return False
        sums = self.coordinates.quick
        with np.errstate(all="ignore"):
            margin, least = self.equations.margin(sums, self._root), float(_LEAST_MARGIN)
            if self.denoiser.has_corners:
                # Recovery sets in at a random n, with mean E A and at most this variance.
                threshold = sums.at(self.log_scale, self.log_level).squares
                variance = 2 * max(min(threshold, self.rank - threshold), 0)
                least = max(least, 2 * math.sqrt(variance))
        return not margin >= least

    def level(self, log_level: float) -> Real:
        """κ."""
        return mp.sqrt(self.units.energy) * mp.exp(log_level)

    def scale(self, log_scale: float) -> Real:
        """τ, with all the digits that a huge block needs."""
        return high_precision.sqrt(self.units.variance) * high_precision.exp(log_scale)

    def theta(self, log_scale: float, log_level: float) -> Real:
        """θ, the denoiser's own penalty on |w|ᵖ/p, for a finite p."""
        p = self.denoiser.p
        return self.level(log_level) ** (2 - p) * mp.mpf(self.scale(log_scale)) ** p

    def norm(self, log_scale: float, log_level: float, powers: float) -> Real:
        """‖w‖, from the sum of |ω|ᵖ."""
        unit = self.level(log_level) / mp.mpf(self.scale(log_scale))
        return unit * powers ** (1 / self.denoiser.p)

    @cached_property
    def excess(self) -> Real:
        """The predicted risk less σ²."""
        if self.recovers:
            return mp.zero
        if self.is_least_squares:
            spare = self.n - self.rank - 1
            return self.sigma**2 * self.rank / spare if spare > 0 else mp.inf
        with np.errstate(all="ignore"):
            log_squares = self.coordinates.fine.log_squares(self.log_scale, self.log_level)
        return self.units.energy * mp.exp(2 * self.log_level + log_squares)

    @property
    def bias_and_variance(self) -> tuple[Real, Real] | None:
        """The two parts of the excess, which only ℓ2 has."""
        if not isinstance(self.equations, RidgeEquations):
            return None
        if not self._is_solved:
            return mp.zero, self.excess
        squares, margin, lost_signal = self.equations.log_parts(
            self.coordinates.fine, self.log_scale, self.log_residual_dof
        )
        bias = self.units.energy * self.n * mp.exp(lost_signal - margin)
        return bias if self.has_signal else mp.zero, self.sigma**2 * mp.exp(squares - margin)

    @property
    def unshrunk_scale(self) -> float:
        """For least squares, a log τ at which the denoiser changes nothing."""
        strongest = float(self.coordinates.fine.points.log_signals.max())
        return -20 - max(strongest - self.log_level, 0)

    def _signal_norm(self) -> Real | None:
        """‖w*‖, over the coordinates that have any variance."""
        points, p = self.coordinates.fine.points, self.denoiser.p
        if np.any(abs(points.log_deviations[points.log_signals > NOTHING / 1e7]) > 1e8):
            return None  # a float holds too few digits of so large a logarithm
        logs = points.log_signals - points.log_deviations
        top = logs.max() if p == math.inf else np.logaddexp.reduce(points.log_counts + p * logs) / p
        return self.norm(0, float(top), 1) if top > NOTHING / 1e7 else mp.zero

    @cached_property
    def predicted_norm(self) -> Real | None:
        """‖ŵ‖, or None where floats cannot give it."""
        if self.recovers:
            return self._signal_norm()
        if self.is_least_squares and self.denoiser.p == math.inf:
            return None
        if self.excess == mp.inf:
            return mp.inf
        log_scale = self.log_scale
        with np.errstate(all="ignore"):
            if self.is_least_squares:
                log_scale = self.unshrunk_scale
                self.coordinates.fit_at(log_scale, self.log_level)
            powers = self.coordinates.fine.at(log_scale, self.log_level).powers
        if self.penalty and self.denoiser.p == 1 and powers <= 0:
            return mp.zero  # a large enough penalty makes the lasso exactly 0
        return self.norm(log_scale, self.log_level, powers) if 0 < powers < math.inf else None


def _solved(instance: Instance, denoiser: Denoiser, spectrum: Spectrum) -> FixedPoint:
    return FixedPoint(spectrum, instance.n, instance.sigma, denoiser, instance.estimator.penalty)


def fixed_point_of(instance: Instance, denoiser: Denoiser, spectrum: Spectrum) -> FixedPoint:
    """The fixed point of the instance's estimator on one reading of its Σ, solved only once.

    It raises `Diverges` if the width, or the risk of w = 0, is infinite.
    """
    return instance.cached(_solved, denoiser, spectrum)
