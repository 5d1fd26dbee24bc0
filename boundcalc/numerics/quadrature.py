"""Gauss rules, and the weighted points that stand for many values in a sum.

Rules come in pairs. The fine one gives the result, and its gap to the coarse one estimates the
error.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from boundcalc.errors import ComputationError
from boundcalc.numerics.numbers import Floats, Real

FINE, COARSE = 10, 9  # nodes of the Gauss rule and of the Lobatto rule
RULES = np.repeat([1.0, -1.0], [FINE, COARSE])  # as in `WeightedPoints.rules`
_WORST_ERROR = 1e-8

# Floats, or `high_precision` numbers where a difference of logarithms needs more digits.
Logs: TypeAlias = NDArray[np.float64] | NDArray[np.object_]


def shifted(logs: Logs, origin: Real) -> Floats:
    """logs − origin, rounded to floats only after the subtraction."""
    if logs.dtype == object:
        return (logs - origin).astype(float)
    return np.subtract(logs, float(origin))


def gauss_rule(diagonal: Floats, off_diagonal: Floats) -> tuple[Floats, Floats]:
    """Nodes and weights from a measure's Jacobi matrix (Golub and Welsch, 1969)."""
    nodes, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(off_diagonal, -1))
    return nodes, vectors[0] ** 2


@lru_cache(maxsize=512)
def uniform_rules(count: float) -> tuple[Floats, Floats]:
    """Nodes in [0, 1] and weights of both rules, for the mean over `count` equally spaced points.

    An infinite count gives the mean over the interval. The Lobatto rule has both ends as nodes, so
    that a jump near an end cannot hide.
    """
    degree = np.arange(1.0, FINE)
    squares = degree**2 / (4 * degree**2 - 1) * (1 - (degree / count) ** 2) / (1 - 1 / count) ** 2
    gauss = gauss_rule(np.zeros(FINE), np.sqrt(squares))
    ratio = 1.0  # of consecutive monic orthogonal polynomials, at the end point
    for square in squares[: COARSE - 2]:
        ratio = 1 - square / ratio
    lobatto = gauss_rule(np.zeros(COARSE), np.sqrt([*squares[: COARSE - 2], ratio]))
    lobatto[0][[0, -1]] = -1, 1
    return (np.append(gauss[0], lobatto[0]) + 1) / 2, np.append(gauss[1], lobatto[1])


NODES, WEIGHTS = uniform_rules(math.inf)


def subdivided(left: Floats, length: Floats, parts: int = 2) -> tuple[Floats, Floats]:
    """The left ends and the lengths of intervals, after each is cut into equal parts."""
    starts = left[:, None] + np.outer(length, np.arange(parts) / parts)
    return starts.ravel(), np.repeat(length / parts, parts)


def integral(
    function: Callable[[Floats], Floats], edges: Floats, tolerance: float, known: float = 0.0
) -> float:
    """`known` plus the integral of a positive function, to that relative tolerance.

    The intervals between the edges are halved until the two rules agree on each. Unlike scipy's
    `quad`, this calls the function once for all the nodes of a round.
    """
    left, length, total = edges[:-1], np.diff(edges), float(known)
    for _ in range(70):
        values = function(left[:, None] + np.outer(length, NODES)) * WEIGHTS * length[:, None]
        sums = values[:, :FINE].sum(axis=1)
        done = abs(values @ RULES) <= tolerance * (total + sums.sum())
        total += float(sums[done].sum())
        left, length = subdivided(left[~done], length[~done])
        if not len(left):
            return total
        if len(left) > 200:
            break
    raise ComputationError("an integral over the law of the dual norm did not converge")


@dataclass(frozen=True, eq=False)
class WeightedPoints:
    """A few values with weights, which stand for many values in the sum of a smooth function.

    `log_weights` has an entry for each point, or several rows of them for several kinds of weight.
    `rules` is 1 for a point of the fine rule, −1 for one of the coarse rule, and 0 for an exact
    point, which belongs to both. Compute on one rule at a time, with `estimate` or `bound`.
    """

    log_values: Logs
    log_weights: Logs
    rules: Floats

    @staticmethod
    def exact(log_values: Logs, log_weights: Logs) -> "WeightedPoints":
        return WeightedPoints(log_values, log_weights, np.zeros(len(log_values)))

    @staticmethod
    def joined(parts: Sequence["WeightedPoints"]) -> "WeightedPoints":
        columns = zip(*((p.log_values, p.log_weights, p.rules) for p in parts), strict=True)
        return WeightedPoints(*(np.concatenate(column, axis=-1) for column in columns))

    @cached_property
    def values(self) -> Floats:
        return np.exp(self.log_values)

    @cached_property
    def weights(self) -> Floats:
        return np.exp(self.log_weights)

    @cached_property
    def is_exact(self) -> bool:
        return not self.rules.any()

    def _where(self, chosen: NDArray[np.bool_]) -> "WeightedPoints":
        return WeightedPoints.exact(self.log_values[chosen], self.log_weights[..., chosen])

    @cached_property
    def fine(self) -> "WeightedPoints":
        return self._where(self.rules >= 0)

    @cached_property
    def coarse(self) -> "WeightedPoints":
        return self._where(self.rules <= 0)

    def _on_both_rules(self, compute: Callable[["WeightedPoints"], float]) -> tuple[float, float]:
        value = compute(self.fine)
        is_final = self.is_exact or not math.isfinite(value)
        return value, 0.0 if is_final else abs(compute(self.coarse) - value)

    def estimate(
        self, compute: Callable[["WeightedPoints"], float], what: str
    ) -> tuple[float, float]:
        """A positive function of the points, and its relative error. `what` names it."""
        value, gap = self._on_both_rules(compute)
        if not (0 < value < math.inf and gap <= _WORST_ERROR * value):
            raise ComputationError(f"{what} did not reach 8 digits")
        return value, gap / value

    def bound(self, compute: Callable[["WeightedPoints"], float], side: int) -> float:
        """A function of the points, moved to that side by twice the gap between the two rules."""
        value, gap = self._on_both_rules(compute)
        return value + 2 * side * gap if gap < math.inf else side * math.inf
