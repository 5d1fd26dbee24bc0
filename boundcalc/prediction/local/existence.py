"""Certificates that some interpolator has a small norm and lies near w*."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from scipy import special

from boundcalc.numerics.numbers import Real, mp
from boundcalc.numerics.search import minimize_scalar, root
from boundcalc.prediction.coordinates import ROUNDING
from boundcalc.prediction.denoisers.base import Moments
from boundcalc.prediction.local.setting import Setting

_FIXED = (-1.0, math.log(64.5), math.inf)  # no flat block, the small ones, or all
_LEFT_OVER = [(p, -float(special.ndtri(p))) for p in (0.5, 0.42, 0.35, 0.28, 0.2, 0.12, 0.05, 0.01)]


class Shares(NamedTuple):
    """The chances with which each sum may stray, and the normal quantile of what they leave."""

    squares: float
    penalty: float
    inner: float
    score: float
    fixed: float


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


def _strays(variance: float, share: float) -> float:
    """How far a sum strays with at most that chance, by Cantelli's inequality."""
    return math.sqrt(max(variance, 0) * (1 - share) / share) if share else 0.0


def _shares(setting: Setting, at: Callable[[float], Moments]) -> Shares:
    """Those that cost the least inner product, to first order."""
    choices = []
    for fixed in _FIXED if setting.is_exact else _FIXED[:1]:
        found = at(fixed)
        spreads = [math.sqrt(max(v, 1e-200)) for v in found[4:7]]
        costs = [
            spreads[1] / 2 * (1 + 2 / math.sqrt(found.squares + 1)),
            spreads[2] / setting.p,
            spreads[0],
        ]
        # None is so small that a sum which grows during the search would be dear.
        weights = [max(cost, max(costs) / 1000) ** (2 / 3) for cost in costs]
        weights[1] *= setting.p < math.inf
        for left, score in _LEFT_OVER:
            parts = [(1 - left) * (1 - 1e-9) * weight / sum(weights) for weight in weights]
            cost = sum(map(_strays, (cost**2 for cost in costs), parts)) + found.loss
            cost += score * math.sqrt(abs(found.chance_squares))
            choices.append((cost, Shares._make([*parts, score, fixed])))
    return min(choices, key=lambda choice: choice[0])[1]


class ExistenceSearch:
    """`reserve` is the ζ of the level at which a certificate may fail."""

    def __init__(self, setting: Setting, length: Real, reserve: float) -> None:
        self.setting, self.length, self.reserve = setting, length, reserve
        self._length = float(length / setting.level)
        self._shares = _shares(setting, lambda fixed: setting.quick(0, 0, fixed))
        self._levels = {0.0: 0.0}
        # A slack of x costs about 2x of the risk, which must be small beside the excess risk.
        share = setting.quick(0, 0).squares / setting.n
        self._tolerance = max(1e-14, 1e-7 * min(share, 1 - share, 1 / math.sqrt(setting.n)))

    def _slack(self, found: Moments, level: float) -> float:
        """Not negative if the certificate holds."""
        shares = self._shares
        stray = _strays(found.squares_variance, shares.squares)
        squares = found.squares + stray
        inner = found.inner - found.loss - _strays(found.inner_variance, shares.inner)
        inner -= self.reserve * math.sqrt(squares) + shares.score * math.sqrt(
            abs(found.chance_squares) + stray
        )
        return (
            inner
            / math.hypot(
                self._length * math.exp(-level), math.sqrt(self.setting.n * squares) + 1e-200
            )
            - 1
        )

    def _penalty(self, found: Moments) -> float:
        return found.penalty + _strays(found.penalty_variance, self._shares.penalty)

    def _level(self, place: float, moments: Callable[..., Moments]) -> float | None:
        """The least noise level at which the certificate holds, at that scale."""
        near = min(self._levels, key=lambda known: abs(known - place))
        fixed = self._shares.fixed

        def slack(level: float) -> float:
            return self._slack(moments(place, level, fixed), level)

        level = root(slack, self._levels[near], 0, -25, 60, self._tolerance)
        if level is not None:
            self._levels[place] = level
        return level

    def _log_norm(self, place: float) -> float:
        if (level := self._level(place, self.setting.quick)) is None:
            return math.inf
        penalty = self._penalty(self.setting.quick(place, level, self._shares.fixed))
        penalty += ROUNDING / 10 * self.setting.n  # the least error that it will be given
        found = level - self.setting.log_scale(place) + math.log(abs(penalty)) / self.setting.p
        return found if found == found else math.inf

    def _best_place(self, guess: Existence | None) -> float | None:
        """More coordinates must be fitted than at the prediction, so the scale is lower."""
        costs: dict[float, float] = {}

        def cost(place: float) -> float:
            return (
                costs[place] if place in costs else costs.setdefault(place, self._log_norm(place))
            )

        place = -min(2 / math.sqrt(self.setting.n), 0.3)
        if guess and guess.denoiser:
            place = self.setting.place(guess.denoiser[0])
            self._levels[place] = guess.denoiser[1] - self.setting.fixed_point.log_level
        place = min(place, -1e-9)
        places = [place / 1.3, place]
        while cost(places[-1]) <= cost(places[-2]) and places[-1] > self.setting.least_place:
            places.append(max(places[-1] * 1.5 ** (len(places) / 2), self.setting.least_place))
        while cost(places[0]) < cost(places[1]) and places[0] < -1e-9:
            places.insert(0, places[0] / 3)
        best = minimize_scalar(cost, places[::-1], 1e-3 * abs(min(places, key=cost)))
        return best if cost(best) < math.inf else None

    def certificate(self, guess: Existence | None = None) -> Existence | None:
        setting = self.setting
        if (place := self._best_place(guess)) is None:
            return None
        rough = self._levels[place]
        self._shares = _shares(setting, lambda fixed: setting.quick(place, rough, fixed))
        # From here on every sum is at the unfavourable end of its error.
        for shift in (0, 0.01, 0.1, 0.5):  # a search on rough sums may end just out of bounds
            setting.fit(place * (1 + shift), rough)
            if (level := self._level(place * (1 + shift), setting.safe)) is not None:
                break
        else:
            return None
        place *= 1 + shift
        found = setting.safe(place, level, self._shares.fixed)
        if not self._slack(found, level) >= 0:
            return None
        denoiser = setting.denoiser(place, level)
        squares = found.squares + _strays(found.squares_variance, self._shares.squares)
        norm = setting.fixed_point.norm(*denoiser, self._penalty(found)) * (1 + 3 * ROUNDING)
        distance = setting.level * math.exp(level) * math.sqrt(squares) * (1 + 1e-13)
        return (
            Existence(self.length, norm, distance, denoiser, self._shares)
            if mp.isfinite(norm)
            else None
        )
