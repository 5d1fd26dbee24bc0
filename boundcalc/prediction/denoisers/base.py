"""What a norm's denoiser must supply.

A coordinate with deviation √λ and signal √λ|w*| is seen at the noise level κ and the scale τ, as
r = √λ/τ and μ = √λ|w*|/κ. With H standard normal, the denoiser takes the ω that minimises
½(rω − μ − H)² + |ω|ᵖ/p, or the nearest with |ω| ≤ 1 if p = ∞. Then w = ωκ/τ and y = rω − μ.
"""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.model.spectrum.panels import MOST_LOG_SIGNAL, NOTHING, Points
from boundcalc.numerics.numbers import Floats
from boundcalc.numerics.search import root


class Moments(NamedTuple):
    """Sums over the coordinates. The last five serve a certificate of existence: some flat blocks
    are fixed, at a `loss` in the inner product, and the others are left to chance."""

    inner: float  # E⟨H, y⟩
    squares: float  # E‖y‖²
    penalty: float  # E Σ|ω|ᵖ, or E Σ r|H − y| if p = ∞
    alignment: float  # E⟨H − y, μ⟩
    inner_variance: float
    squares_variance: float
    penalty_variance: float
    chance_squares: float
    loss: float


class Denoiser(ABC):
    p: float
    q: float  # the dual exponent
    exponent: Fraction  # as in `Units`
    rotates = has_quadrature = False
    quick_points = 1000  # the most on which a search is quick

    @abstractmethod
    def terms(self, points: Points, log_scale: float, log_level: float, *, quick: bool) -> Floats:
        """The first seven `Moments` of each point, times its count, as rows."""

    def terms_and_errors(
        self, points: Points, log_scale: float, log_level: float
    ) -> tuple[Floats, Floats | float]:
        """With the errors of any quadrature in H."""
        return self.terms(points, log_scale, log_level, quick=False), 0.0

    def losses(self, points: Points, inner: Floats) -> Floats:
        """What each flat block loses of its inner product, if only the ranks of H may move it."""
        return np.minimum(
            inner, 2 + math.pi * np.logaddexp(0, points.log_sizes - math.log(math.pi))
        )

    def sums(self, points: Points) -> "Sums":
        return Sums(self, points)

    def moments(self, points: Points, terms: Floats, fixed: float) -> Moments:
        """Flat blocks are fixed if the logarithm of their size is below `fixed`."""
        is_fixed = points.log_sizes < fixed
        chance = (terms[[4, 5, 6, 1]] @ ~is_fixed).tolist()
        loss = float(self.losses(points, terms[0])[is_fixed].sum()) if is_fixed.any() else 0.0
        return Moments._make([*terms[:4].sum(axis=1).tolist(), *chance, loss])


def require_moderate(log_signal: float) -> None:
    if log_signal > MOST_LOG_SIGNAL:
        raise ComputationError("the signal is over 1e65 times the noise that is left")


def signals(points: Points, log_level: float) -> Floats:
    logs = points.log_signals - log_level
    require_moderate(logs.max())
    return np.exp(logs)


class Sums:
    """The moments on some points, for searches, and the equations that predict the risk."""

    def __init__(self, denoiser: Denoiser, points: Points, *, quick: bool = True) -> None:
        self.denoiser, self.points, self.quick = denoiser, points, quick
        strongest = float(points.log_signals.max())
        weakest = float(points.log_signals[points.log_signals >= strongest - 100].min())
        # Only a ball with corners recovers a signal exactly. Eight digits are taken to show that.
        self.noiseless = weakest - 18 if denoiser.p in (1, math.inf) else strongest - 140
        # A signal too faint for that level to tell may or may not be recovered.
        self.is_faint = bool(np.any(points.log_signals[points.log_signals < weakest] > NOTHING / 4))
        self.loudest = (
            max(float(np.logaddexp.reduce(points.log_counts + 2 * points.log_signals)) / 2, 0) + 60
        )

    def terms(self, log_scale: float, log_level: float) -> Floats:
        return self.denoiser.terms(self.points, log_scale, log_level, quick=self.quick)

    def at(self, log_scale: float, log_level: float, fixed: float = -1) -> Moments:
        return self.denoiser.moments(self.points, self.terms(log_scale, log_level), fixed)

    def step(self, log_scale: float, log_level: float) -> float:
        """A change of log τ that moves the inner product by a factor of at most about e."""
        weights = np.nan_to_num(self.terms(log_scale, log_level)[0], posinf=0) + 1e-300
        squares = np.exp(np.minimum(2 * (log_scale - self.points.log_deviations), 680))
        steepness = np.minimum(self.denoiser.q, 1 + squares)
        return 1 / float(steepness @ (weights / weights.sum()))

    def excess(self, n: int, log_scale: float, log_level: float) -> float:
        """Positive where the inner product is below n."""
        return math.log(n / (self.at(log_scale, log_level).inner + 1e-200))

    def level(self, n: int, log_noise: float, log_scale: float, start: float) -> float | None:
        """The log κ with nκ² = σ² + κ² E‖y‖², or −inf if the signal is recovered."""

        def room(log_level: float) -> float:
            spent = self.at(log_scale, log_level).squares + math.exp(2 * (log_noise - log_level))
            return math.log(n / (spent + 1e-200))

        least = max(
            log_noise - math.log(n) / 2, self.noiseless if log_noise == -math.inf else -1e290
        )
        found = root(room, start, 0, least, self.loudest, 1e-11)
        return -math.inf if found == least and log_noise == -math.inf else found

    def interpolating(
        self, n: int, log_noise: float, start: tuple[float, float], least_scale: float
    ) -> tuple[float, float, bool]:
        """log τ and log κ that solve both equations, and whether the signal is recovered."""
        scales = {start[1]: start[0]}

        def room(log_level: float) -> float:
            near = scales[min(scales, key=lambda level: abs(level - log_level))]
            step = self.step(near, log_level) / (1 + 9 * (len(scales) > 1))
            scale = root(lambda x: self.excess(n, x, log_level), near, step, least_scale, 1e290)
            scales[log_level] = least_scale if scale is None else scale
            squares = self.at(scales[log_level], log_level).squares
            return math.log(n / (squares + math.exp(2 * (log_noise - log_level)) + 1e-200))

        is_noiseless = log_noise == -math.inf
        least = self.noiseless if is_noiseless else log_noise - math.log(n) / 2
        level = root(room, start[1], 0.1, least, self.loudest)
        may_recover = self.denoiser.p in (1, math.inf) and not self.is_faint
        if level is None or (level == least and is_noiseless and not may_recover):
            raise ComputationError("the equations of the prediction have no solution in floats")
        return scales[level], level, is_noiseless and level == least

    def polished(
        self, rough: "Sums", n: int, log_noise: float, start: tuple[float, float]
    ) -> tuple[float, float] | None:
        """Both equations from a near solution, by Broyden's method from the rough sums' slopes."""

        def residual(sums: Sums, point: Floats) -> Floats:
            found = sums.at(*(start + point * units).tolist())
            noise = math.exp(2 * (log_noise - start[1] - point[1]))
            return np.log(np.array([found.inner, found.squares + noise]) / n)

        units, point = np.array([rough.step(*start), 1]), np.zeros(2)
        slopes = (
            np.array([residual(rough, h) - residual(rough, -h) for h in 1e-4 * np.eye(2)]).T / 2e-4
        )
        now = residual(self, point)
        for _ in range(12):
            if not np.isfinite([now, *slopes]).all() or np.linalg.cond(slopes) > 1e8:
                break
            move = -np.linalg.solve(slopes, now)
            if abs(move).max() < 1e-10:
                return tuple((start + (point + move) * units).tolist())
            if abs(move).max() > 1:
                break
            point, now = point + move, residual(self, point + move)
            slopes += np.outer(now, move) / (move @ move)
        return None

    def log_squares(self, log_scale: float, log_level: float) -> float:
        return math.log(self.at(log_scale, log_level).squares + 1e-320)
