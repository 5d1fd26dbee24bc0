"""The two equations that choose the denoiser, and their solution in floats.

    E I + Λ/θ = n        nκ² = σ² + κ² E A

Here Λ is n times the penalty, and θ = κ^(2−p) τ^p. E I is the fit's degrees of freedom, so Λ/θ is
the residual degrees of freedom. The unknowns are log τ and log κ, in the problem's `Units`.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import optimize

from boundcalc.errors import ComputationError
from boundcalc.model.spectrum.panels import NOTHING
from boundcalc.numerics.numbers import Floats
from boundcalc.numerics.search import root
from boundcalc.prediction.denoisers.base import Sums
from boundcalc.prediction.denoisers.ridge import RidgeSums

_NO_SOLUTION = "the equations of the prediction have no solution in floats"
_RECOVERED = 18  # a noise level this far below the signal, in its logarithm, counts as recovery


class Root(NamedTuple):
    log_scale: float
    log_level: float
    recovers: bool = False  # whether κ is 0, for which `log_level` then stands


def _log_ratio(n: int, total: float, log_more: float) -> float:
    """log(n / (total + exp(log_more))). Rounding may have left a total of 0 just below 0."""
    return math.log(n / (max(total, 0) + math.exp(min(log_more, 600)) + 1e-200))


@dataclass(frozen=True, kw_only=True)
class Equations:
    """For any denoiser. Each equation is solved by bracketing, the first inside the second."""

    n: int
    p: float
    rank_deficit: int  # n − rank Σ, or 0 if the rank is larger
    log_noise: float  # of σ, or −inf
    log_penalty: float  # of Λ, or −inf
    least_scale: float

    def log_residual_dof(self, log_scale: float, log_level: float) -> float:
        """log(Λ/θ)."""
        if self.log_penalty == -math.inf:
            return -math.inf
        return self.log_penalty + (self.p - 2) * log_level - self.p * log_scale

    def unfitted(self, sums: Sums, log_scale: float, log_level: float) -> float:
        """n − E I."""
        return self.n - sums.at(log_scale, log_level).inner

    def dof_gap(self, sums: Sums, log_scale: float, log_level: float) -> float:
        """It is 0 where the first equation holds, and rises with τ."""
        fitted = sums.at(log_scale, log_level).inner
        return _log_ratio(self.n, fitted, self.log_residual_dof(log_scale, log_level))

    def risk_gap(self, sums: Sums, log_scale: float, log_level: float) -> float:
        """It is 0 where the second equation holds, and rises with κ."""
        squares = sums.at(log_scale, log_level).squares
        return _log_ratio(self.n, squares, 2 * (self.log_noise - log_level))

    def _level_range(self, sums: Sums) -> tuple[float, float, bool]:
        """The least and the greatest log κ to try, and whether the least means recovery."""
        points = sums.points
        log_energy = float(np.logaddexp.reduce(points.log_counts + 2 * points.log_signals))
        most = max(log_energy / 2, 0) + 60
        if self.log_noise > -math.inf:
            return self.log_noise - math.log(self.n) / 2, most, False
        strongest = float(points.log_signals.max())
        if not sums.denoiser.has_corners or self.log_penalty > -math.inf:
            return strongest - 140, most, False
        weakest = float(points.log_signals[points.log_signals >= strongest - 100].min())
        # A signal that is fainter still may or may not be recovered.
        fainter = points.log_signals[points.log_signals < weakest]
        return weakest - _RECOVERED, most, not np.any(fainter > NOTHING / 4)

    def scale_at(self, sums: Sums, log_level: float, start: float, step: float) -> float:
        """The log τ that solves the first equation, or `least_scale` if there is none."""
        log_scale = root(
            lambda x: self.dof_gap(sums, x, log_level), start, step, self.least_scale, 1e290
        )
        return self.least_scale if log_scale is None else log_scale

    def level_at(self, sums: Sums, log_scale: float, start: float, tilt: float) -> float | None:
        """The log κ that solves the second equation with log τ = `log_scale` + `tilt`·log κ."""

        def gap(log_level: float) -> float:
            return self.risk_gap(sums, log_scale + tilt * log_level, log_level)

        least, most, _ = self._level_range(sums)
        return root(gap, start, 0, least, most, 1e-12)

    def solve(self, sums: Sums, start: Root) -> Root:
        scales = {start.log_level: start.log_scale}

        def gap(log_level: float) -> float:
            near = scales[min(scales, key=lambda tried: abs(tried - log_level))]
            step = sums.step(near, log_level) / (10 if len(scales) > 1 else 1)
            scales[log_level] = self.scale_at(sums, log_level, near, step)
            return self.risk_gap(sums, scales[log_level], log_level)

        least, most, may_recover = self._level_range(sums)
        log_level = root(gap, start.log_level, 0.1, least, most)
        vanishes = log_level == least and self.log_noise == -math.inf
        if log_level is None or (vanishes and not may_recover):
            raise ComputationError(_NO_SOLUTION)
        return Root(scales[log_level], log_level, vanishes)

    def refine(self, sums: Sums, near: Root) -> Root:
        """`solve` from a good start, where Powell's method takes a tenth of the sums."""
        step = sums.step(near.log_scale, near.log_level)

        def moved(shift: Floats) -> tuple[float, float]:
            scale_shift, level_shift = np.clip(shift, -1, 1).tolist()
            return near.log_scale + step * scale_shift, near.log_level + level_shift

        def gaps(shift: Floats) -> list[float]:
            return [gap(sums, *moved(shift)) for gap in (self.dof_gap, self.risk_gap)]

        # Powell's tolerance is relative to the unknowns, so they start at 1.
        powell = optimize.root(lambda x: gaps(x - 1), [1.0, 1.0], tol=1e-10)
        if powell.success and abs(powell.fun).max() < 1e-11:
            return Root(*moved(powell.x - 1))
        return self.solve(sums, near)

    def margin(self, sums: Sums, solution: Root) -> float:
        """n(1 − Γ), where Γ is how much of a rise in nκ² comes back as a rise in κ² E A.

        The risk is infinite at 0. With little noise this is the distance of n from the threshold
        of exact recovery.
        """
        log_scale, log_level, _ = solution
        step = sums.step(log_scale, log_level) / 10
        lower, upper = (
            sums.at(self.scale_at(sums, level, log_scale, step), level).squares
            for level in (log_level, log_level + 0.01)
        )
        spare = self.n - lower if solution.recovers else math.exp(2 * (self.log_noise - log_level))
        margin = spare - (upper - lower) / 0.02
        if sums.denoiser.has_corners and not solution.recovers and spare < self.n / 100:
            # Just short of the threshold the risk is still large, and hides how near that is.
            least = self._level_range(sums)[0]
            threshold = sums.at(self.scale_at(sums, least, log_scale, step), least).squares
            return min(margin, abs(threshold - self.n))
        return margin


class RidgeEquations(Equations):
    """For ℓ2 the first equation has no κ in it, and the second has a closed form. Both are
    arranged so that nothing cancels where rank Σ is close to n."""

    def _log_sides(self, sums: Sums, log_scale: float) -> tuple[float, float]:
        """n − ΣS is what the n largest variances lose, less what the others keep."""
        assert isinstance(sums, RidgeSums)
        lost, kept = sums.log_head_loss_and_tail_fit(log_scale)
        if self.rank_deficit:
            lost = float(np.logaddexp(lost, math.log(self.rank_deficit)))
        return lost, kept

    def unfitted(self, sums: Sums, log_scale: float, log_level: float) -> float:
        lost, kept = self._log_sides(sums, log_scale)
        return math.exp(lost) - math.exp(kept)

    def dof_gap(self, sums: Sums, log_scale: float, log_level: float) -> float:
        lost, kept = self._log_sides(sums, log_scale)
        return lost - float(np.logaddexp(kept, self.log_residual_dof(log_scale, log_level)))

    def log_parts(self, sums: Sums, log_scale: float, log_unfitted: float) -> tuple[float, ...]:
        """The logarithms of nΓ = ΣS², of n(1 − Γ), and of the squared signal that is lost."""
        assert isinstance(sums, RidgeSums)
        squares, products, lost_signal = sums.log_parts(log_scale)
        return squares, float(np.logaddexp(products, log_unfitted)), lost_signal

    def _level(self, sums: Sums, log_scale: float, log_unfitted: float) -> float:
        _, log_margin, lost_signal = self.log_parts(sums, log_scale, log_unfitted)
        return float(np.logaddexp(2 * self.log_noise, lost_signal) - log_margin) / 2

    def level_at(self, sums: Sums, log_scale: float, start: float, tilt: float) -> float:
        unfitted = self.unfitted(sums, log_scale, start)
        return self._level(sums, log_scale, math.log(unfitted) if unfitted > 0 else -math.inf)

    def solve(self, sums: Sums, start: Root) -> Root:
        log_scale = self.scale_at(sums, 0, start.log_scale, 0.3)
        return Root(log_scale, self._level(sums, log_scale, self.log_residual_dof(log_scale, 0)))

    def refine(self, sums: Sums, near: Root) -> Root:
        return self.solve(sums, near)

    def margin(self, sums: Sums, solution: Root) -> float:
        log_unfitted = self.log_residual_dof(solution.log_scale, solution.log_level)
        return math.exp(self.log_parts(sums, solution.log_scale, log_unfitted)[1])
