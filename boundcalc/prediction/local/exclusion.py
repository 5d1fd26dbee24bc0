"""Certificates that no interpolator of small norm lies at, or within, some distance from w*.

Each holds at both ends of the noise's length, with one denoiser and one angle.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boundcalc.model.spectrum.panels import Points
from boundcalc.numerics.numbers import Floats, Real
from boundcalc.numerics.search import least_near, minimize_scalar, root
from boundcalc.prediction.coordinates import UNDERFLOW
from boundcalc.prediction.denoisers.base import Moments
from boundcalc.prediction.local.setting import Setting

_ROUNDING = 1e-14
_HOPELESS = 1e200


class End(NamedTuple):
    """One end of the noise's length, and the norm to be excluded there, in the setting's units."""

    length: float
    norm: float


@dataclass(frozen=True)
class Exclusion:
    """It has a `denoiser`, or else the two `multipliers` of the form for ℓ2 balls."""

    distance: Real
    angle: float
    denoiser: tuple[float, float] | None = None
    multipliers: tuple[Real, Real] | None = None


class ExclusionSearch:
    def __init__(self, setting: Setting, ends: Sequence[End], reserve: float) -> None:
        self.setting, self.ends, self.reserve = setting, ends, reserve

    def _pulls(self, found: Moments, place: float, level: float, margin: float) -> list[float]:
        """B·D − E⟨x, u*⟩ at each end: what the set can gain from H at no distance from w*."""
        if not (abs(level) < 300 and (log_scale := self.setting.log_scale(place)) < 300):
            return [math.nan] * len(self.ends)
        dual = (
            math.exp(log_scale)
            * (abs(found.penalty) + UNDERFLOW) ** (1 / self.setting.q)
            * (1 + margin)
        )
        alignment = math.exp(level) * found.alignment * (1 - margin)
        return [end.norm * dual - alignment + margin * end.length for end in self.ends]

    def _tie(self, pulls: list[float]) -> float:
        """The angle at which both ends have the same room."""
        spread = self.ends[-1].length - self.ends[0].length
        return math.acos(min(max((pulls[-1] - pulls[0]) / spread, 0), 1)) if spread > 0 else 0.0

    def _above(
        self, found: Moments, place: float, level: float, margin: float
    ) -> tuple[float, float]:
        """The least distance that is excluded, and the angle that does it."""
        chi, drift = self.setting.chi, math.sqrt(abs(found.squares)) * (1 + margin) + self.reserve
        pulls = self._pulls(found, place, level, margin)
        if not (drift < chi and math.isfinite(sum(pulls))):
            return _HOPELESS * (1 + drift if drift >= chi else math.inf), 0.0
        (low, _), (high, _), spare = self.ends[0], self.ends[-1], (chi - drift) * (chi + drift)
        # The best angle is one end's own, or else the one at which the two ends tie.
        angles = [self._tie(pulls)]
        for (length, _), pull in zip(self.ends, pulls, strict=True):
            square = (pull * drift) * (pull * drift) + spare * (pull - length) * (pull + length)
            distance = (pull * drift + math.sqrt(max(square, 0))) / spare
            angles.append(math.atan2(max(distance, 0) * chi, length))
        best = _HOPELESS, 0.0
        for angle in angles:
            if (slope := chi * math.sin(angle) - drift) > 0:
                cosine = math.cos(angle)
                need = max(pulls[0] - low * cosine, pulls[-1] - high * cosine)
                best = min(best, (need / slope, angle))
        return best

    def above(self) -> Exclusion | None:
        setting = self.setting

        def cost(place: float, level: float) -> float:
            return max(self._above(setting.quick(place, level), place, level, 4e-12)[0], 0)

        best = least_near(cost, (0.0, 0.0), self._step, 1e-4)
        if max(map(abs, best)) > 0.3:  # a simplex that has travelled may have collapsed early
            best = least_near(cost, best, self._step, 1e-4)
        if not cost(*best) < _HOPELESS or cost(best[0] + 1, best[1] + 1) < 2 * cost(*best):
            # Few samples, or a wide ball, call for a denoiser that fits next to nothing.
            farther = least_near(cost, (best[0] + 1.5, best[1] + 2), 1, 1e-4)
            best = min(best, farther, key=lambda point: cost(*point))
        if not cost(*best) < _HOPELESS:
            return None
        setting.fit(*best)
        distance, angle = self._above(setting.safe(*best), best[0], best[1], _ROUNDING)
        if not distance < _HOPELESS:
            return None
        distance = setting.level * max(distance, 0) * (1 + 1e-9)
        return Exclusion(distance, angle, setting.denoiser(*best))

    @property
    def _step(self) -> float:
        """The fewer coordinates are fitted, the nearer the best denoiser is to the balance."""
        share = self.setting.quick(0, 0).squares / self.setting.n
        return min(max(3 * math.sqrt(abs(share)), 1e-4), 0.3) if share == share else 0.3

    def _below(
        self, found: Moments, place: float, level: float, margin: float
    ) -> tuple[float, float]:
        """The greatest distance within which all is excluded, and the angle that does it."""
        chi, size = self.setting.chi, math.sqrt(abs(found.squares)) * (1 + margin)
        pulls, (low, _), (high, _) = (
            self._pulls(found, place, level, margin),
            self.ends[0],
            self.ends[-1],
        )
        if not (chi and math.isfinite(size + sum(pulls))):
            return -math.inf, 0.0

        def sine_at(x: float) -> float:
            return min(max((size + math.sinh(x)) / chi, 0), 1)

        def cost(x: float) -> float:
            sine = sine_at(x)
            gap, cosine = size - chi * sine, math.sqrt((1 - sine) * (1 + sine))
            room = min(low * cosine - pulls[0], high * cosine - pulls[-1])
            # (Δ + √(Δ² + 2))/2, in a form that does not cancel.
            spread = math.hypot(gap, math.sqrt(2))
            rise = (gap + spread) / 2 if gap > 0 else 1 / (spread - gap)
            # Where there is no room, a search must not be led on by a growing divisor.
            return -room / (self.reserve + rise * (room > 0))

        first, last = -math.asinh(size), math.asinh(chi - size)
        tie = math.asinh(chi * math.sin(self._tie(pulls)) - size)
        places = first + 1e-3, first / 2, 0, 1.5, last - 1e-3, tie - 1e-3, tie, tie + 1e-3
        inner = [x for x in places if first < x < last]
        best = minimize_scalar(cost, sorted({first, *inner, last}), 0.02)
        return -cost(best), math.asin(sine_at(best))

    def below(self) -> Exclusion | None:
        setting = self.setting

        def cost(place: float, level: float) -> float:
            return -self._below(setting.quick(place, level), place, level, 4e-12)[0]

        place, level = least_near(cost, (0.0, 0.0), self._step, 3e-4)
        if not cost(place, level) < 0:
            return None
        setting.fit(place, level)
        distance, angle = self._below(setting.safe(place, level), place, level, _ROUNDING)
        if not 0 < distance < math.inf:
            return None
        distance = setting.level * distance * (1 - 1e-9)
        return Exclusion(distance, angle, setting.denoiser(place, level))

    def euclidean(self, least: Real) -> Exclusion | None:
        """The form for ℓ2 balls, at a distance of at least `least`. With τ = νL it says that
        s cos ϕ + α(χ̄ sin ϕ − ζ) ≥ (ν(LB² + Σ u*²L/(L − λ) − α²) + Σ λ/(L − λ)/ν)/2."""
        setting, chi, found = self.setting, self.setting.chi, self.setting.ceiling
        length, norm = self.ends[0].length, max(end.norm for end in self.ends)
        margin, origin = 1e-12 + setting.instance.variance_error, setting.fixed_point
        largest = setting.instance.ceiling.split(0).largest / setting.scale**2
        dust = math.exp(2 * (origin.units.log_dust - origin.log_scale))
        top = float(min(max(largest, dust), 1e200)) * (1 + 2 * margin)
        if top >= 1e200 or not norm < 1e50 or chi <= self.reserve:
            return None

        def terms(points: Points, pole: float) -> Floats:
            shares = np.exp(2 * (points.log_deviations - origin.log_scale)) * ((1 + margin) / pole)
            logs = (
                2 * points.log_deviations - 2 * origin.log_scale,
                2 * (points.log_signals - origin.log_level),
            )
            weights = np.exp(points.log_counts + np.array(logs)) * (1 + margin)
            return np.asarray(weights / (1 - shares) / np.array([[pole], [1]]))

        def solved(pole: float, first: float, second: float) -> tuple[float, float]:
            """The least distance that the best ν and ϕ exclude, and that ν."""
            reach = pole * norm**2 + second

            def slack(distance: float) -> float:
                need = math.sqrt(first * max(reach - distance**2, 1e-12 * reach))
                return (
                    (math.hypot(length, distance * chi) - self.reserve * distance) / need
                    - 1
                    - 1e-11
                )

            start = max(
                float(least / setting.level), 2 * self.reserve * length / (chi**2 - self.reserve**2)
            )
            guess = math.sqrt(reach * first / (first + chi**2))
            distance = root(slack, guess, guess / 20 + 1e-200, start, math.inf) or math.inf
            return distance, math.sqrt(first / max(reach - distance**2, 1e-12 * reach))

        def cost(place: float) -> float:
            pole = top * (1 + math.exp(place))
            return solved(pole, *terms(found.quick.points, pole).sum(axis=1).tolist())[0]

        places = np.linspace(-14, max(-math.log(top), 0) + 6, 7).tolist()
        pole = top * (1 + math.exp(minimize_scalar(cost, places, 0.01)))
        log_scale = max(origin.log_scale + math.log(pole) / 2, found.least_scale)
        found.fit(lambda points: (terms(points, pole), 0.0), log_scale)
        summands, errors = found.totals(lambda points: (terms(points, pole), 0.0), log_scale)
        first, second = (summands.sum(axis=1) + errors).tolist()
        distance, nu = solved(pole, first, second)
        angle = math.atan2(distance * chi, length)
        gain = length * math.cos(angle) + distance * (chi * math.sin(angle) + nu * distance / 2)
        need = self.reserve * distance + (nu * (pole * norm**2 + second) + first / nu) / 2
        if not need * (1 + _ROUNDING) <= gain < math.inf:
            return None
        nu_in_units = nu / setting.level
        multipliers = nu_in_units * pole * setting.scale**2, nu_in_units
        return Exclusion(setting.level * distance, angle, multipliers=multipliers)
