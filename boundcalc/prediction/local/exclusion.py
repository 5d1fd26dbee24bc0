"""Certificates that no interpolator of small norm lies at, or within, some distance from w*.

Each holds at both ends of the noise's length, with one denoiser and one angle ϕ. Lengths and
distances are in units of the fixed point's κ.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import optimize

from boundcalc.model.spectrum.panels import Points
from boundcalc.numerics.numbers import Floats, Real
from boundcalc.numerics.search import root
from boundcalc.prediction.coordinates import UNDERFLOW
from boundcalc.prediction.denoisers.base import Moments
from boundcalc.prediction.local.neighbourhood import Neighbourhood

Shifts: TypeAlias = tuple[float, float]  # of a denoiser's scale and level

# Relative margins for rounding. That of a search also stands for the errors of the safe sums.
_FINAL_MARGIN, _SEARCH_MARGIN = 1e-14, 4e-12
_NO_DISTANCE = 1e200  # a cost above this means no certificate, and says how far off one is


class NoiseEnd(NamedTuple):
    """One end of the noise's length, and the norm that is to be excluded there."""

    length: float
    norm: float


@dataclass(frozen=True)
class Exclusion:
    """It has a `denoiser`, or else the two `multipliers` of the form for ℓ2 balls."""

    distance: Real
    angle: float
    denoiser: tuple[float, float] | None = None  # log τ and log κ
    multipliers: tuple[Real, Real] | None = None  # ρ and ν


def _nelder_mead(cost: Callable[[Shifts], float], start: Shifts, step: float) -> Shifts:
    def log_cost(point: Floats) -> float:
        # A signed logarithm, since scipy's tolerance is absolute and ours is relative.
        value = math.asinh(1e60 * cost((float(point[0]), float(point[1]))))
        return value if value < 1e3 else 1e3

    simplex = np.array(start) + step * np.array([[0, 0], [1, 0], [0, 1]])
    options = {"initial_simplex": simplex, "fatol": 1e-4, "xatol": math.inf}
    scale_shift, level_shift = optimize.minimize(
        log_cost, start, method="Nelder-Mead", options=options
    ).x.tolist()
    return scale_shift, level_shift


def _minimum_near_grid(cost: Callable[[float], float], grid: list[float], xatol: float) -> float:
    """A minimum between the neighbours of the best point of a rising grid."""
    least, place = min((cost(x), place) for place, x in enumerate(grid))
    if place in (0, len(grid) - 1):
        return grid[place]
    refined = optimize.minimize_scalar(
        lambda x: min(cost(float(x)), _NO_DISTANCE),
        bounds=(grid[place - 1], grid[place + 1]),
        options={"xatol": xatol},
    )
    return float(refined.x) if refined.fun < least else grid[place]


class ExclusionSearch:
    """`zeta` is ζ at the level at which a certificate may fail."""

    def __init__(self, near: Neighbourhood, ends: Sequence[NoiseEnd], zeta: float) -> None:
        self.near, self.ends, self.zeta = near, ends, zeta
        # The fewer coordinates are fitted, the nearer the best denoiser is to the fixed point.
        excess = near.quick(0, 0).squares / near.n
        self._step = 0.3 if math.isnan(excess) else min(max(3 * abs(excess) ** 0.5, 1e-4), 0.3)

    def _widths(self, moments: Moments, shifts: Shifts, margin: float) -> list[float]:
        """B·D − E⟨x, u*⟩ at each end: the part of the set's width that needs no distance."""
        log_ratio, level_shift = self.near.log_scale_ratio(shifts[0]), shifts[1]
        if not (abs(level_shift) < 300 and log_ratio < 300):
            return [math.nan] * len(self.ends)
        dual = math.exp(log_ratio) * (abs(moments.powers) + UNDERFLOW) ** (1 / self.near.q)
        # Its error does not fall with κ, so a search must not let κ grow for nothing.
        error = margin * (abs(moments.alignment) + min(abs(moments.inner), self.near.n) / 40)
        alignment = math.exp(level_shift) * (moments.alignment - error)
        return [
            end.norm * dual * (1 + margin) - alignment + margin * end.length for end in self.ends
        ]

    def _room(self, widths: list[float], cosine: float) -> float:
        """s cos ϕ less the width, at the worse end."""
        low, high = self.ends[0].length, self.ends[-1].length
        return min(low * cosine - widths[0], high * cosine - widths[-1])

    def _tying_angle(self, widths: list[float]) -> float:
        """The angle at which both ends have the same room."""
        spread = self.ends[-1].length - self.ends[0].length
        return math.acos(min(max((widths[-1] - widths[0]) / spread, 0), 1)) if spread > 0 else 0.0

    def _above(self, moments: Moments, shifts: Shifts, margin: float) -> tuple[float, float]:
        """The least distance that is excluded, and the angle that does it."""
        chi, widths = self.near.chi, self._widths(moments, shifts, margin)
        growth = math.sqrt(abs(moments.squares)) * (1 + margin) + self.zeta  # of the width, in α
        if not (growth < chi and math.isfinite(sum(widths))):
            return _NO_DISTANCE * (1 + growth if growth >= chi else math.inf), 0.0
        # The best angle is the best of one end, or else the one at which the two ends tie.
        angles, spare = [self._tying_angle(widths)], (chi - growth) * (chi + growth)
        for (length, _), width in zip(self.ends, widths, strict=True):
            half = width * growth
            discriminant = half * half + spare * (width - length) * (width + length)
            distance = (half + math.sqrt(max(discriminant, 0))) / spare
            angles.append(math.atan2(max(distance, 0) * chi, length))
        best = _NO_DISTANCE, 0.0
        for angle in angles:
            if (slope := chi * math.sin(angle) - growth) > 0:
                best = min(best, (-self._room(widths, math.cos(angle)) / slope, angle))
        return best

    def above(self) -> Exclusion | None:
        """A sphere around w* that holds no interpolator of small norm."""
        near = self.near

        def cost(shifts: Shifts) -> float:
            return max(self._above(near.quick(*shifts), shifts, _SEARCH_MARGIN)[0], 0)

        best = _nelder_mead(cost, (0.0, 0.0), self._step)
        # A simplex that has travelled may have collapsed against a wall, so it starts afresh.
        for _ in range(4 if max(map(abs, best)) > 0.3 else 0):
            previous, best = best, _nelder_mead(cost, best, 0.3)
            if not cost(best) < cost(previous) * (1 - 1e-4):
                break
        if not cost(best) < _NO_DISTANCE or cost((best[0] + 1, best[1] + 1)) < 2 * cost(best):
            # Few samples, or a wide ball, call for a denoiser that fits next to nothing.
            best = min(best, _nelder_mead(cost, (best[0] + 1.5, best[1] + 2), 1), key=cost)
        if not cost(best) < _NO_DISTANCE:
            return None
        near.refine(*best)
        distance, angle = self._above(near.safe(*best), best, _FINAL_MARGIN)
        if not distance < _NO_DISTANCE:
            return None
        return Exclusion(near.level * max(distance, 0) * (1 + 1e-9), angle, near.denoiser(*best))

    def _below(self, moments: Moments, shifts: Shifts, margin: float) -> tuple[float, float]:
        """The greatest distance within which all is excluded, and the angle that does it."""
        chi, widths = self.near.chi, self._widths(moments, shifts, margin)
        size = math.sqrt(abs(moments.squares)) * (1 + margin)
        if not (chi and math.isfinite(size + sum(widths))):
            return -math.inf, 0.0

        def sine_at(x: float) -> float:
            """The search is over x = asinh(−Δ), on which the distance changes at a scale near 1."""
            return min(max((size + math.sinh(x)) / chi, 0), 1)

        def cost(x: float) -> float:
            sine = sine_at(x)
            gap, room = size - chi * sine, self._room(widths, math.sqrt((1 - sine) * (1 + sine)))
            if room <= 0:  # a growing divisor must not lead the search on
                return -room / self.zeta
            # (Δ + √(Δ² + 2))/2, in a form that does not cancel.
            spread = math.hypot(gap, math.sqrt(2))
            return -room / (self.zeta + ((gap + spread) / 2 if gap > 0 else 1 / (spread - gap)))

        first, last = -math.asinh(size), math.asinh(chi - size)
        tie = math.asinh(chi * math.sin(self._tying_angle(widths)) - size)
        inner = first + 1e-3, first / 2, 0, 1.5, last - 1e-3, tie - 1e-3, tie, tie + 1e-3
        grid = sorted({first, last, *(x for x in inner if first < x < last)})
        best = _minimum_near_grid(cost, grid, 0.02)
        return -cost(best), math.asin(sine_at(best))

    def below(self) -> Exclusion | None:
        """A ball around w* that holds no interpolator of small norm."""
        near = self.near

        def cost(shifts: Shifts) -> float:
            return -self._below(near.quick(*shifts), shifts, _SEARCH_MARGIN)[0]

        best = _nelder_mead(cost, (0.0, 0.0), self._step)
        if not cost(best) < 0:
            return None
        near.refine(*best)
        distance, angle = self._below(near.safe(*best), best, _FINAL_MARGIN)
        if not 0 < distance < math.inf:
            return None
        return Exclusion(near.level * distance * (1 - 1e-9), angle, near.denoiser(*best))

    def euclidean(self, least: Real) -> Exclusion | None:
        """The form of `above` for ℓ2 balls, at a distance of at least `least`.

        Write ρ = νL, where the pole L lies above every variance. Then the condition is
        s cos ϕ + α(χ̄ sin ϕ − ζ) ≥ (ν(LB² + Σ u*²L/(L − λ) − α²) + Σ λ/(L − λ)/ν)/2.
        """
        near, chi, zeta = self.near, self.near.chi, self.zeta
        coordinates, origin = near.ceiling, near.fixed_point
        length, norm = self.ends[0].length, max(end.norm for end in self.ends)
        margin = 1e-12 + near.instance.variance_error
        largest = near.instance.ceiling.split(0).largest / near.scale**2
        merged = math.exp(2 * (origin.units.log_dust - origin.log_scale))  # tiny variances' value
        least_pole = float(min(max(largest, merged), 1e200)) * (1 + 2 * margin)
        if least_pole >= 1e200 or not norm < 1e50 or chi <= zeta:
            return None

        def terms(points: Points, pole: float) -> Floats:
            """λ/(L − λ) and u*²L/(L − λ), each times its point's count."""
            log_variances = 2 * (points.log_deviations - origin.log_scale)
            logs = np.array([log_variances, 2 * (points.log_signals - origin.log_level)])
            divisors = (1 - np.exp(log_variances) * ((1 + margin) / pole)) * [[pole], [1]]
            return np.exp(points.log_counts + logs) * (1 + margin) / divisors

        def solve(pole: float, variances: float, signals: float) -> tuple[float, float]:
            """From the two sums, the least distance that the best ν and ϕ exclude, and that ν."""
            reach = pole * norm**2 + signals

            def remainder(distance: float) -> float:
                return max(reach - distance**2, 1e-12 * reach)

            def slack(distance: float) -> float:
                left = math.hypot(length, distance * chi) - zeta * distance
                return left / math.sqrt(variances * remainder(distance)) - 1 - 1e-11

            start = max(float(least / near.level), 2 * zeta * length / (chi**2 - zeta**2))
            guess = math.sqrt(reach * variances / (variances + chi**2))
            distance = root(slack, guess, guess / 20 + 1e-200, start, math.inf) or math.inf
            return distance, math.sqrt(variances / remainder(distance))

        def cost(log_gap: float) -> float:
            pole = least_pole * (1 + math.exp(log_gap))
            return solve(pole, *terms(coordinates.quick.points, pole).sum(axis=1).tolist())[0]

        grid = np.linspace(-14, max(-math.log(least_pole), 0) + 6, 7).tolist()
        pole = least_pole * (1 + math.exp(_minimum_near_grid(cost, grid, 0.01)))
        log_scale = max(origin.log_scale + math.log(pole) / 2, coordinates.least_scale)
        coordinates.fit(lambda points: (terms(points, pole), 0.0), log_scale)
        summands, errors = coordinates.totals(lambda points: (terms(points, pole), 0.0), log_scale)
        variances, signals = (summands.sum(axis=1) + errors).tolist()
        distance, nu = solve(pole, variances, signals)
        angle = math.atan2(distance * chi, length)
        left = length * math.cos(angle) + distance * (chi * math.sin(angle) + nu * distance / 2)
        right = zeta * distance + (nu * (pole * norm**2 + signals) + variances / nu) / 2
        if not right * (1 + _FINAL_MARGIN) <= left < math.inf:
            return None
        multipliers = nu / near.level * pole * near.scale**2, nu / near.level
        return Exclusion(near.level * distance, angle, multipliers=multipliers)
