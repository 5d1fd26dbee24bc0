"""The law of M = max √λ|H| over independent coordinates, in units of the largest √λ."""

import math
from functools import cached_property

import numpy as np
from scipy import special

from boundcalc.errors import ComputationError
from boundcalc.numerics.numbers import Floats, log_sum
from boundcalc.numerics.quadrature import FINE, NODES, WEIGHTS, WeightedPoints, integral, subdivided
from boundcalc.numerics.quantiles import LOWER, UPPER
from boundcalc.numerics.search import root

_CERTAIN, _NEVER = math.log(40), -40.0  # values of log(−log F) at which F is 0 and 1 to a float


def log_intensity_at(log_level: float, side: int) -> float:
    """log(−log F) at the quantile that has the level's probability beyond it, on that side."""
    if side == LOWER:
        return math.log(-log_level)
    return log_level if log_level < -36 else math.log(-math.log1p(-math.exp(log_level)))


class MaximumLaw:
    """The distribution function F of M, from one rule of `Tail.counts`."""

    def __init__(self, points: WeightedPoints) -> None:
        log_counts = points.log_weights[0]
        # Drop coordinates that never reach 1e-17, which the largest one exceeds all but surely.
        reach = points.log_values + np.log(2 * np.maximum(log_counts, 0) + 2000)
        if reach.max() <= -80:
            raise ComputationError("the largest variances of a varying block were not resolved")
        self._log_counts = log_counts[reach > -80]
        self._deviations = np.exp(points.log_values[reach > -80] / 2)

    def _scores(self, t: Floats) -> Floats:
        return np.minimum(t[..., None] / self._deviations, 1e152)

    def log_intensity(self, t: Floats) -> Floats:
        """log(−log F(t)), which falls with t, and is about log Σ P(√λ|H| > t)."""
        with np.errstate(divide="ignore"):
            scores = self._scores(t)
            logs = math.log(2) + special.log_ndtr(-scores)
            near = logs > -36
            inside, close = np.exp(logs[near]), scores[near] < 0.5
            log_erf = np.log1p(-np.where(close, 0, inside))
            log_erf[close] = np.log(special.erf(scores[near][close] / math.sqrt(2)))
            logs[near] = np.log(-log_erf)
            return log_sum(logs + self._log_counts)

    def _distribution(self, t: Floats) -> Floats:
        return np.exp(-np.exp(np.minimum(self.log_intensity(t), 700)))

    def crossing(self, log_intensity: float, side: int, tolerance: float = 1e-13) -> float:
        """A t on that side of the one at which the intensity has that value, and close to it."""
        squared_scores = 2 * np.maximum(self._log_counts - log_intensity + 12, 1)
        unit = float((self._deviations * np.sqrt(squared_scores)).max()) / 2  # t is below 2 units

        def excess(x: float) -> float:
            t = unit * math.exp(side * x)
            return side * (log_intensity - float(self.log_intensity(np.array([t]))[0]))

        low, high = sorted([-700 * side, 40 * side])
        if (x := root(excess, side * 0.7, 0.3, low, high, tolerance)) is None:
            return math.inf if side == UPPER else 0.0
        return unit * math.exp(side * x)

    def quantile(self, log_level: float, side: int) -> float:
        """The quantile, rounded outwards."""
        return self.crossing(log_intensity_at(log_level, side), side) * (1 + side * 1e-12)

    @cached_property
    def _edges(self) -> Floats:
        """Eight intervals, in which M lies but for a chance of 1e-17."""
        return np.linspace(self.crossing(_CERTAIN, LOWER, 0.1), self.crossing(_NEVER, UPPER, 1), 9)

    def mean(self) -> float:
        """E M = ∫ (1 − F)."""
        return integral(lambda t: 1 - self._distribution(t), self._edges, 1e-14, self._edges[0])

    def _given_maximum(self, t: Floats) -> tuple[Floats, Floats, Floats]:
        """At each t: the log hazard rate of M, E[√λ of the largest coordinate | M = t], and how
        far rounding in the logarithms of huge counts can move that."""
        scores = np.maximum(self._scores(t), 1e-300)
        logs = self._log_counts - scores**2 / 2 - np.log(special.erf(scores / math.sqrt(2)))
        logs += math.log(2 / math.pi) / 2 - np.log(self._deviations)

        def mean(logs: Floats) -> Floats:
            weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
            return weights @ self._deviations / weights.sum(axis=-1)

        deviation = mean(logs)
        # Beyond exp(1e13) coordinates, t itself is too coarse to tell close variances apart.
        rounding = np.where(self._log_counts > 1e13, 1e-13, 4e-16) * abs(self._log_counts)
        noise = rounding * np.sign(self._deviations - deviation[..., None])
        return log_sum(logs), deviation, abs(mean(logs + noise) - mean(logs - noise))

    def mean_deviation(self) -> tuple[float, float]:
        """E √λ of the coordinate that attains M, and its relative error."""
        edges = np.linspace(self._edges[0] * (1 - 1e-14), self._edges[-1] * (1 + 1e-14), 9)
        left, length = edges[:-1], np.diff(edges)
        mean = error = 0.0
        with np.errstate(all="ignore"):
            while len(left):
                t = left[:, None] + np.outer(length, NODES)
                hazard, deviation, noise = self._given_maximum(t)
                below = self._distribution(t)
                mass = below[:, -1] - below[:, FINE]
                density = np.exp(hazard + np.log(below)) * WEIGHTS * length[:, None]
                seen = density[:, :FINE].sum(1)
                fine = (density * deviation)[:, :FINE].sum(1) / seen
                coarse = (density * deviation)[:, FINE:].sum(1) / density[:, FINE:].sum(1)
                # Where the nodes miss a jump of F, the value just below the jump takes its mass.
                resolved = abs(seen - mass) < 1e-3 * mass
                value = np.where(resolved, fine, deviation[:, FINE])
                gap = abs(mass) * np.where(resolved, abs(fine - coarse), np.ptp(deviation, axis=1))
                narrow = length < 1e-14 * left
                gap[narrow] = 0
                done = ~(gap > 1e-13 * (mean + abs(mass) @ value)) | (len(left) > 512)
                mean += float(mass[done] @ value[done])
                error += float(gap[done].sum() + abs(mass[done]) @ noise[done, FINE])
                left, length = subdivided(left[~done], length[~done], 8)
        return mean, error / mean + 1e-12
