"""Certificates that some interpolator has a small norm and lies near w*."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from scipy import optimize, special

from boundcalc.numerics.numbers import Real, mp
from boundcalc.numerics.search import root
from boundcalc.prediction.coordinates import ROUNDING
from boundcalc.prediction.denoisers.base import NO_FIXED_BLOCKS, Moments
from boundcalc.prediction.local.neighbourhood import Neighbourhood

_FIXED_BELOW = (NO_FIXED_BLOCKS, math.log(64.5), math.inf)  # no flat block, small ones, or all
# The values of p₀ that are tried, each with its upper normal quantile z₀.
_REMAINDERS = [
    (p, -float(special.ndtri(p))) for p in (0.5, 0.42, 0.35, 0.28, 0.2, 0.12, 0.05, 0.01)
]


class Shares(NamedTuple):
    """The chances p_A, p_C and p_I with which each sum may stray from its mean."""

    squares: float
    powers: float
    inner: float
    z0: float  # the upper normal quantile of the chance that they leave
    fixed_below: float  # flat blocks are fixed if the logarithm of their size is below this


@dataclass(frozen=True)
class Existence:
    """For noise of that `length`, an interpolator of at most that `norm` is within `distance`.

    Without a denoiser the noise is 0, and the interpolator is w* itself.
    """

    length: Real
    norm: Real
    distance: Real
    denoiser: tuple[float, float] | None = None  # log τ and log κ
    shares: Shares | None = None


def _cantelli(variance: float, share: float) -> float:
    """How far a sum strays to one side with at most that chance."""
    return math.sqrt(max(variance, 0) * (1 - share) / share) if share else 0.0


def _best_shares(near: Neighbourhood, scale_shift: float, level_shift: float) -> Shares:
    """Those that cost the least inner product at this denoiser, to first order."""
    choices = []
    for fixed_below in _FIXED_BELOW if near.is_exact else [NO_FIXED_BLOCKS]:
        moments = near.quick(scale_shift, level_shift, fixed_below)
        inner, squares, powers = (math.sqrt(max(variance, 1e-200)) for variance in moments[4:7])
        costs = [squares / 2 * (1 + 2 / math.sqrt(moments.squares + 1)), powers / near.p, inner]
        # No share is so small that a sum which grows during the search would cost much.
        weights = [max(cost, max(costs) / 1000) ** (2 / 3) for cost in costs]
        if near.p == math.inf:  # then the norm is certain
            weights[1] = 0
        for remainder, z0 in _REMAINDERS:
            shares = [(1 - remainder) * (1 - 1e-9) * weight / sum(weights) for weight in weights]
            total = sum(map(_cantelli, (cost**2 for cost in costs), shares)) + moments.loss
            total += z0 * math.sqrt(abs(moments.random_squares))
            choices.append((total, Shares._make([*shares, z0, fixed_below])))
    return min(choices, key=lambda choice: choice[0])[1]


class ExistenceSearch:
    """Finds the certificate of least norm. `zeta` is ζ at the level at which it may fail."""

    def __init__(self, near: Neighbourhood, length: Real, zeta: float) -> None:
        self.near, self.length, self.zeta = near, length, zeta
        self._relative_length = float(length / near.level)
        self._shares = _best_shares(near, 0, 0)
        self._level_shifts = {0.0: 0.0}  # by the scale's shift, as starts for the next root
        # A slack of x costs about 2x of the risk, which must be small beside the excess risk.
        excess = near.quick(0, 0).squares / near.n
        self._tolerance = max(1e-14, 1e-7 * min(excess, 1 - excess, 1 / math.sqrt(near.n)))

    def _squares(self, moments: Moments) -> float:
        """a²/κ²."""
        return moments.squares + _cantelli(moments.squares_variance, self._shares.squares)

    def _powers(self, moments: Moments) -> float:
        """(Bτ/κ)ᵖ."""
        return moments.powers + _cantelli(moments.powers_variance, self._shares.powers)

    def _slack(self, moments: Moments, level_shift: float) -> float:
        """It is not negative if the certificate holds."""
        shares, squares = self._shares, self._squares(moments)
        stray = _cantelli(moments.squares_variance, shares.squares)
        inner = moments.inner - moments.loss - _cantelli(moments.inner_variance, shares.inner)
        inner -= self.zeta * math.sqrt(squares)
        inner -= shares.z0 * math.sqrt(abs(moments.random_squares) + stray)
        length = self._relative_length * math.exp(-level_shift)
        return inner / math.hypot(length, math.sqrt(self.near.n * squares) + 1e-200) - 1

    def _least_level(self, scale_shift: float, moments_at: Callable[..., Moments]) -> float | None:
        """The shift of the least noise level at which the certificate holds, at that scale."""

        def slack(level_shift: float) -> float:
            moments = moments_at(scale_shift, level_shift, self._shares.fixed_below)
            return self._slack(moments, level_shift)

        nearest = min(self._level_shifts, key=lambda tried: abs(tried - scale_shift))
        level_shift = root(slack, self._level_shifts[nearest], 0, -25, 60, self._tolerance)
        if level_shift is not None:
            self._level_shifts[scale_shift] = level_shift
        return level_shift

    def _log_norm(self, scale_shift: float) -> float:
        near = self.near
        if (level_shift := self._least_level(scale_shift, near.quick)) is None:
            return math.inf
        powers = self._powers(near.quick(scale_shift, level_shift, self._shares.fixed_below))
        powers += ROUNDING / 10 * near.n  # the least error that the safe sums will add
        log_norm = level_shift - near.log_scale_ratio(scale_shift) + math.log(abs(powers)) / near.p
        return math.inf if math.isnan(log_norm) else log_norm

    def _best_scale(self, guess: Existence | None) -> float | None:
        """More coordinates must be fitted than at the fixed point, so the shift is negative."""
        near, cost = self.near, cache(self._log_norm)
        start = -min(2 / math.sqrt(near.n), 0.3)
        if guess and guess.denoiser:
            start = near.scale_shift(guess.denoiser[0])
            self._level_shifts[start] = guess.denoiser[1] - near.fixed_point.log_level
        start = min(start, -1e-9)
        shifts = [start / 1.3, start]
        # The bracket grows on each side until the norm rises there.
        while cost(shifts[-1]) <= cost(shifts[-2]) and shifts[-1] > near.least_shift:
            shifts.append(max(shifts[-1] * 1.5 ** (len(shifts) / 2), near.least_shift))
        while cost(shifts[0]) < cost(shifts[1]) and shifts[0] < -1e-9:
            shifts.insert(0, shifts[0] / 3)
        best = min(shifts, key=cost)
        if cost(best) == math.inf:
            return None
        around = shifts[max(shifts.index(best) - 1, 0) :][:3]
        refined = optimize.minimize_scalar(
            lambda shift: min(cost(float(shift)), cost(best) + 100),
            bounds=(min(around), max(around)),
            options={"xatol": 1e-3 * abs(best)},
        )
        return min(best, float(refined.x), key=cost)

    def certificate(self, guess: Existence | None = None) -> Existence | None:
        near = self.near
        if (best := self._best_scale(guess)) is None:
            return None
        estimate = self._level_shifts[best]
        self._shares = _best_shares(near, best, estimate)
        # From here on every sum is at the unfavourable end of its error. The search may have
        # ended just outside what those allow, so lower scales are tried too.
        for scale_shift in (best * factor for factor in (1, 1.01, 1.1, 1.5)):
            near.refine(scale_shift, estimate)
            if (level_shift := self._least_level(scale_shift, near.safe)) is not None:
                break
        else:
            return None
        moments = near.safe(scale_shift, level_shift, self._shares.fixed_below)
        if not self._slack(moments, level_shift) >= 0:
            return None
        denoiser = near.denoiser(scale_shift, level_shift)
        norm = near.fixed_point.norm(*denoiser, self._powers(moments)) * (1 + 3 * ROUNDING)
        if not mp.isfinite(norm):
            return None
        distance = near.level * math.exp(level_shift) * math.sqrt(self._squares(moments))
        return Existence(self.length, norm, distance * (1 + 1e-13), denoiser, self._shares)
