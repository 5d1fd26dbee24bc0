"""The denoiser of ℓ1: a soft threshold at t = 1/r, in closed form.

H exceeds a = t − μ, or falls below −b = −t − μ, or else w = 0. At H = 0, y = −m and rω = h.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import TypeVar

import numpy as np
from scipy import special

from boundcalc.model.spectrum.panels import Points
from boundcalc.numerics.numbers import Floats
from boundcalc.prediction.denoisers.base import (
    NO_FIXED_BLOCKS,
    Denoiser,
    Moments,
    Sums,
    require_moderate,
    signals,
)

Values = TypeVar("Values", float, Floats)  # a float for one point, or an array for many

_DENSITY = 1 / math.sqrt(2 * math.pi)
_FAR = 6.0
_NODES, _WEIGHTS = np.polynomial.laguerre.laggauss(24)
_ORDERS = np.arange(5)[:, None]
_LAGUERRE = _DENSITY * _WEIGHTS * _NODES**_ORDERS
_FEW = 12  # points, up to which a loop over floats beats the overhead of NumPy


def _near_overshoots(a: Values, chance: Values) -> list[Values]:
    """E (H − a)₊ᵏ · exp(a²/2) for k = 0 to 4, from the first of them. Far out it would cancel."""
    moments = [chance, _DENSITY - a * chance]
    for k in (1, 2, 3):
        moments.append(k * moments[k - 1] - a * moments[k])
    return moments


def _overshoots(a: Floats, factors: Floats) -> Floats:
    """For any a ≥ 0, and times the factors, since a power of 1/a alone would underflow."""
    moments: Floats = np.array(_near_overshoots(a, special.erfcx(a / math.sqrt(2)) / 2)) * factors
    if (far := a > _FAR).any():
        inverse = 1 / a[far]
        smooth = np.exp(np.multiply.outer(-(_NODES**2) / 2, inverse**2))
        powers = np.cumprod([factors[far] * inverse, *[inverse] * 4], axis=0)
        moments[:, far] = _LAGUERRE @ smooth * powers
    return moments


def _overshoots_of_one(a: float, factor: float) -> list[float]:
    """The same for a float. Far out the recurrence runs backwards, as a continued fraction."""
    if a <= _FAR:
        chance = math.erfc(a / math.sqrt(2)) * math.exp(a * a / 2) / 2
        return [value * factor for value in _near_overshoots(a, chance)]
    ratio = 0.0
    for k in range(8 + int(130 / a), 4, -1):
        ratio = k / (a + ratio)
    r1 = 1 / (a + (r2 := 2 / (a + (r3 := 3 / (a + (r4 := 4 / (a + ratio)))))))
    first = factor * _DENSITY / (a + r1)
    return [first, first * r1, first * r1 * r2, first * r1 * r2 * r3, first * r1 * r2 * r3 * r4]


def _above_zero(h: Values, count: Values, below: Values, density: Values) -> tuple[Values, ...]:
    """Where h > 0 the upper region holds H = 0, and its moments are those of H itself."""
    above, square = count - below, h * h
    odd, even = (square + 2) * density, 3 * above - h * (square + 3) * density
    return above, density, above - h * density, odd, even, below, below + h * density


def _summands(
    mu: Values,
    t: Values,
    m: Values,
    count: Values,
    upper: Iterable[Values],
    lower: Iterable[Values],
) -> list[Values]:
    """The seven moments, from the moments of H's overshoot into the `upper` and `lower` regions.

    Each summand is taken less its value at H = 0, so that no variance cancels. If the upper region
    holds H = 0, `upper` ends with the chance and the second moment of H below that region.
    """
    (u0, u1, u2, u3, u4, below, below_squares), (q0, q1, q2, q3, q4) = upper, lower
    h, a, b = mu - m, t - m, t + mu
    gap, low = h * (mu + m), q2 + 2 * mu * q1
    inner, squares, length = u0 + q0, u2 - 2 * m * u1 + low + gap * below, u1 + q1 - h * below
    bent = q3 + b * (2 * q2 + b * q1)  # of H² times the overshoot below −b
    inner_second = u4 + a * (2 * u3 + a * u2) + q4 + b * (2 * q3 + b * q2)
    inner_second += h * (h * below_squares + 2 * bent) + count * (m * m)
    inner_second -= 2 * m * (u3 + a * (2 * u2 + a * u1) - h * below_squares - bent)
    squares_second = u4 + q4 + 4 * (m * (m * u2 - u3) + mu * (q3 + mu * q2))
    squares_second += gap * (2 * low + gap * below)
    length_second = u2 + q2 + h * (h * below - 2 * q1)
    return [
        inner,
        count * (m * m) + squares,
        t * (count * h + length),
        mu * ((count * m + h * below + q1) * (1 - 1e-14) - u1),
        _variance(inner_second, inner, count),
        _variance(squares_second, squares, count),
        t * (t * _variance(length_second, length, count)),
    ]


def _variance(second: Values, first: Values, count: Values) -> Values:
    """With room for what the difference may have cancelled."""
    return second * (1 + 1e-9) - first * (first / count)


class ThresholdDenoiser(Denoiser):
    p, q, exponent = 1.0, math.inf, Fraction(0)

    def terms(self, points: Points, log_scale: float, log_level: float, *, quick: bool) -> Floats:
        mu, size = signals(points, log_level), len(points.log_counts)
        t = np.exp(np.minimum(log_scale - points.log_deviations, 345))
        m = np.minimum(mu, t)
        ends = np.concatenate([t - m, t + mu])
        logs = np.tile(points.log_counts, 2) - ends**2 / 2
        if not np.isnan(points.surpluses).all():
            # For a huge block log(count) and t²/2 nearly cancel, so their difference is given.
            moved = np.exp(-2 * points.log_deviations) * np.expm1(2 * log_scale) / 2
            precise = np.tile(points.surpluses - moved, 2)
            logs = np.where(np.isnan(precise), logs, precise)
        tails = _overshoots(ends, np.exp(np.minimum(logs, 600)))
        count = np.exp(np.minimum(points.log_counts, 600))
        upper = np.vstack([tails[:, :size], np.zeros((2, size))])
        if (h := mu - m).any():
            below, density = count * special.ndtr(-h), count * _DENSITY * np.exp(-(h**2) / 2)
            upper = np.where(h > 0, _above_zero(h, count, below, density), upper)
        return np.array(_summands(mu, t, m, count, upper, tails[:, size:]))

    def sums(self, points: Points) -> Sums:
        is_few = len(points.rules) <= _FEW and points.log_counts.min() > -600
        return FewSums(self, points) if is_few else Sums(self, points)


class FewSums(Sums):
    """The same sums in plain floats, for the many steps of a search on a few flat blocks."""

    def __init__(self, denoiser: Denoiser, points: Points) -> None:
        super().__init__(denoiser, points)
        self._rows = np.transpose([*points[:3], points.surpluses]).tolist()
        self._sizes = points.log_sizes.tolist()
        self._most_losses = denoiser.losses(points, np.full(len(self._sizes), np.inf)).tolist()
        self._last: tuple[tuple[float, float, float], Moments] | None = None

    def _terms(self, log_scale: float, log_level: float) -> list[list[float]]:
        terms = []
        for log_count, log_deviation, log_signal, surplus in self._rows:
            require_moderate(log_signal - log_level)
            mu, t = math.exp(log_signal - log_level), math.exp(min(log_scale - log_deviation, 345))
            m, count = min(mu, t), math.exp(min(log_count, 600))
            a, b, h = t - m, t + mu, mu - m
            logs = log_count - a * a / 2, log_count - b * b / 2
            if not math.isnan(surplus):
                moved = math.exp(min(-2 * log_deviation, 700)) * math.expm1(min(2 * log_scale, 700))
                logs = (surplus - moved / 2,) * 2
            lower = _overshoots_of_one(b, math.exp(min(logs[1], 600)))
            if h > 0:
                below = count * math.erfc(h / math.sqrt(2)) / 2
                upper = _above_zero(h, count, below, count * _DENSITY * math.exp(-h * h / 2))
            else:
                tails = lower if a == b else _overshoots_of_one(a, math.exp(min(logs[0], 600)))
                upper = (*tails, 0.0, 0.0)
            terms.append(_summands(mu, t, m, count, upper, lower))
        return terms

    def terms(self, log_scale: float, log_level: float) -> Floats:
        return np.transpose(self._terms(log_scale, log_level))

    def at(
        self, log_scale: float, log_level: float, fixed_below: float = NO_FIXED_BLOCKS
    ) -> Moments:
        key = log_scale, log_level, fixed_below
        if self._last and self._last[0] == key:  # as after each root
            return self._last[1]
        terms = self._terms(log_scale, log_level)
        rows = [
            (*row[:4], 0, 0, 0, 0, min(row[0], most_loss))
            if size < fixed_below
            else (*row, row[1], 0)
            for row, size, most_loss in zip(terms, self._sizes, self._most_losses, strict=True)
        ]
        self._last = key, Moments._make(map(sum, zip(*rows, strict=True)))
        return self._last[1]
