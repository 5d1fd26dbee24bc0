"""The law of N = (Σ |√λ H|^q)^(1/q) over independent coordinates, from its Laplace transform.

E exp(−(N/x)^q) = exp(−I(x)), where the intensity I(x) = Σ g(√λ/x) adds one term for each
coordinate: g(s) = −log E exp(−|sH|^q). As q grows, exp(−I) becomes the law of the maximum.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from boundcalc.errors import ComputationError
from boundcalc.expressions.quadrature import Exceedance
from boundcalc.numerics.numbers import Floats, Real, log_sum, mp, real
from boundcalc.numerics.quadrature import (
    FINE,
    NODES,
    WEIGHTS,
    Logs,
    WeightedPoints,
    integral,
    shifted,
    subdivided,
)
from boundcalc.numerics.quantiles import UPPER

_LOG_DENSITY = math.log(2 / math.pi) / 2  # of |H| at 0
_SATURATED = 20.0  # beyond this log s, the density is flat wherever exp(−|sH|^q) is not 0
_CHEBYSHEV = chebyshev.chebpts1(14)
_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_CHEBYSHEV, len(_CHEBYSHEV) - 1))


@lru_cache(maxsize=64)
def moment(power: Fraction) -> Real:
    """E|H|^power."""
    half = real(power) / 2
    return 2**half * mp.gamma(half + 0.5) / mp.sqrt(mp.pi)


def log_complement(logs: Floats) -> Floats:
    """log(1 − exp(−x)) from log x."""
    return np.where(logs < -40, logs, np.log(-np.expm1(-np.exp(np.clip(logs, -40, 40)))))


def rounding_error(q: float) -> float:
    """The absolute error of a logarithm that is of the size of log E|H|^q."""
    return 2e-13 + 2e-15 * q * math.log(q)


def _rule(q: float, log_s: Floats) -> tuple[Floats, Floats]:
    """For each s, nodes in log|H| and log weights. They resolve the density, the peak of
    |H|^q times it, and the corner at |sH| = 1, which is only 1/q wide."""
    steps = np.append(np.arange(0.5, 4), 4 * 1.5 ** np.arange(math.log(15 * q, 1.5))) / q
    peak = math.log(q + 1) / 2 + np.arange(-10, 11) / math.sqrt(2 * q + 2)
    fixed = np.concatenate([np.arange(-60, -4, 2), np.arange(-4, 3, 0.25), peak])
    moving = np.append(-steps, steps) - log_s[:, None]
    edges = np.sort(np.hstack([np.tile(fixed, (len(log_s), 1)), np.minimum(moving, 12)]))
    lengths = np.maximum(np.diff(edges), 1e-300)[..., None]
    nodes = (edges[:, :-1, None] + lengths * NODES[:FINE]).reshape(len(log_s), -1)
    log_weights = np.log(lengths * WEIGHTS[:FINE]).reshape(nodes.shape)
    return nodes, log_weights + _LOG_DENSITY + nodes - np.exp(2 * nodes) / 2


def _log_term(q: float, log_s: Floats) -> Floats:
    """log g(s), by quadrature."""
    nodes, log_weights = _rule(q, log_s)
    log_powers = q * (nodes + log_s[:, None])
    log_missing = log_sum(log_weights + log_complement(log_powers))
    log_transform = log_sum(log_weights - np.exp(np.minimum(log_powers, 600)))
    missing = np.exp(np.clip(log_missing, -40, -0.5))
    when_small = log_missing + np.log(-np.log1p(-missing) / missing)
    return np.where(log_missing < -0.5, when_small, np.log(np.maximum(-log_transform, 0.1)))


class LaplaceExponent:
    """g for one q, as Chebyshev series in log s between its two asymptotes."""

    def __init__(self, exponent: Fraction) -> None:
        self.q = q = float(exponent)
        self.log_moment = float(mp.log(moment(exponent)))
        self._linear = (self.log_moment - float(mp.log(moment(2 * exponent))) - 38) / q
        edges = np.linspace(self._linear, _SATURATED, 17)
        left, length = edges[:-1], np.diff(edges)
        pieces = []
        while len(left):
            if len(left) > 500:
                raise ComputationError(f"the transform of |H|^{q:.6g} did not reach its accuracy")
            points = left[:, None] + np.outer(length, (_CHEBYSHEV + 1) / 2)
            series = _log_term(q, points.ravel()).reshape(points.shape) @ _TO_SERIES.T
            done = abs(series[:, -2:]).sum(axis=1) < rounding_error(q)
            pieces.append(np.column_stack([left, length, series])[done])
            left, length = subdivided(left[~done], length[~done])
        table = np.vstack(pieces)
        self._table = np.ascontiguousarray(table[np.argsort(table[:, 0])].T)

    def log_damping(self, log_s: Floats) -> Floats:
        """log(g(s) / E|sH|^q), which falls from 0."""
        result = np.zeros(log_s.shape)
        bent = log_s > self._linear
        y = log_s[bent]
        rows = self._table[:, np.searchsorted(self._table[0], y, side="right") - 1]
        place = np.minimum(2 * (y - rows[0]) / rows[1] - 1, 1)
        logs = chebyshev.chebval(place, rows[2:], tensor=False)
        far = y > _SATURATED
        logs[far] = np.log(y[far] - _LOG_DENSITY - special.gammaln(1 + 1 / self.q))
        result[bent] = logs - self.q * y - self.log_moment
        return result

    def log(self, log_s: Floats) -> Floats:
        return self.q * log_s + self.log_moment + self.log_damping(log_s)


laplace_exponent = lru_cache(maxsize=16)(LaplaceExponent)


@dataclass(frozen=True)
class Intensity(Exceedance):
    """The summand g(√λ/x), at the level x²/2."""

    exponent: Fraction

    def log_terms(self, log_counts: Logs, log_values: Logs) -> Logs:
        log_s = (shifted(log_values, self.log_level) - math.log(2)) / 2
        return log_counts.astype(float) + laplace_exponent(self.exponent).log(log_s)


class PowerSumLaw:
    """N, in units of (E N^q)^(1/q). Positions u are logarithms of x in those units.

    The points are one rule's shares of Σ λ^(q/2), and `log_largest` is the log of the largest √λ.
    """

    def __init__(self, exponent: Fraction, points: WeightedPoints, log_largest: float) -> None:
        self.exponent, self.q = exponent, float(exponent)
        self.log_shares = points.log_weights[0] - log_sum(points.log_weights[0])
        self.log_deviations = log_largest + points.log_values / 2

    def _log_damping(self, u: Floats) -> Floats:
        damping = laplace_exponent(self.exponent).log_damping(self.log_deviations - u[..., None])
        return log_sum(self.log_shares + damping)

    def log_intensity(self, u: Floats) -> Floats:
        return self._log_damping(u) - self.q * u

    def crossing(self, log_intensity: float) -> float:
        """A little below the u at which the intensity has that value, or far below all mass."""
        high = -log_intensity / self.q
        points = high - np.append(0, np.geomspace(0.1 / self.q, 60, 12))
        while True:
            place = int(np.count_nonzero(self.log_intensity(points[1:-1]) < log_intensity))
            high, low = points[place : place + 2]
            if high - low < 0.2 / self.q or low < points[0] - 40:
                return float(low)
            points = np.linspace(high, low, 9)

    @cached_property
    def edges(self) -> Floats:
        """Panels in u. Below them lies nothing, and above them I(u) = exp(−qu) is tiny."""
        centre, end = self.crossing(0), 36 / self.q
        steps = 2.0 ** np.arange(math.log2(80 * self.q)) / self.q
        below = centre - steps
        below = below[: np.count_nonzero(self.log_intensity(below) < math.log(40)) + 1]
        return np.concatenate(
            [below[::-1], [centre], (centre + steps)[centre + steps < end], [end]]
        )

    def mean(self) -> float:
        """E N = ∫ (1 − exp(−I(x))) dx / Γ(1 − 1/q)."""
        edges, gap = self.edges, float(self.exponent - 1)
        body = integral(
            lambda u: np.exp(u + log_complement(self.log_intensity(u))),
            edges,
            rounding_error(self.q),
        )
        ends = math.exp(edges[0]) + math.exp(-gap * edges[-1]) / gap
        return (body + ends) / math.gamma(gap / self.q)

    def quantile_bounds(self, u: Floats, log_level: float, side: int) -> Floats:
        """Logarithms of bounds on a quantile of N, one from the transform at each u."""
        with np.errstate(divide="ignore"):
            if side == UPPER:  # Markov's P(N > a)(1 − exp(−(a/x)^q)) ≤ 1 − exp(−I(x))
                log_ratio = np.clip(log_complement(self.log_intensity(u)) - log_level, -30, 0)
                return u + np.log(-np.log(-np.expm1(log_ratio))) / self.q
            # Chernoff's P(N ≤ a) ≤ exp((a/x)^q − I(x))
            damping = self._log_damping(u)
            lost = np.exp(np.minimum(math.log(-log_level) - damping + self.q * u, 0))
            return (damping + np.log1p(-lost)) / self.q

    def best_tilt(self, log_level: float, side: int) -> Floats:
        """The u with about the tightest bound. Every u gives a valid one, so a grid is safe."""
        start = self.crossing(log_level if side == UPPER else math.log(-log_level))
        grid = start + side * np.geomspace(0.1 / self.q, 40, 24)
        for _ in range(3):
            best = int((side * self.quantile_bounds(grid, log_level, side)).argmin())
            tilt = grid[[best]]
            grid = np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], 9)
        return tilt
