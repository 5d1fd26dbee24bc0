"""Upper bounds on a norm from its dual's subgradients alone.

Every subgradient lies in the unit ball, so w = Σ cⱼvⱼ certifies that ‖w‖ ≤ Σ |cⱼ|.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.geometry.factor import unit_vector
from boundcalc.geometry.sampled import measured
from boundcalc.model.numbers import Floats, Measured

_MOST_DENSE, _MOST_AXES = 3000, 30_000  # dimensions, with and without a d×d matrix
_ROUNDS = 400
_GAP = 1e-9
_ADVICE = "give the norm itself, as norm="


class Gauge:
    """`attain` gives a point v of the unit ball at which ⟨v, u⟩ is the dual norm of u."""

    def __init__(self, attain: Callable[[Floats], Floats], dimension: int) -> None:
        self.attain, self.dimension = attain, dimension

    def _along(self, u: Floats) -> Floats:
        """Also such a point. Where there are many, the mean cancels an arbitrary choice."""
        return (self.attain(u) - self.attain(-u)) / 2

    def _axis(self, place: int) -> Floats:
        return self._along(unit_vector(self.dimension, place))

    @cached_property
    def _axis_norms(self) -> Floats | None:
        """The norms of the coordinate vectors, if each is its own subgradient, up to scale."""
        if self.dimension > _MOST_AXES:
            raise ComputationError(f"above {_MOST_AXES} coordinates, {_ADVICE}")
        norms = np.empty(self.dimension)
        for place in range(self.dimension):
            point = self._axis(place)
            if np.count_nonzero(point) != 1:
                return None
            norms[place] = 1 / abs(point[place])
        return norms

    @cached_property
    def _inverse(self) -> Floats:
        """Of a basis of subgradients. Each is taken orthogonally to those before it."""
        size = self.dimension
        if size > _MOST_DENSE:
            raise ComputationError(f"above {_MOST_DENSE} coordinates, {_ADVICE}")
        points, frame = np.zeros((size, size)), np.zeros((size, size))
        room = np.ones(size)  # how much of each coordinate vector is still outside the span
        for row in range(size):
            place, done = int(room.argmax()), frame[:row]
            points[row] = rest = self._along(unit_vector(size, place) - done[:, place] @ done)
            for _ in range(2):
                rest = rest - (done @ rest) @ done
            frame[row] = rest / np.linalg.norm(rest)
            room -= frame[row] ** 2
        inverse = np.linalg.inv(points)
        if not abs(inverse @ points - np.eye(size)).sum(axis=1).max() < _GAP:
            raise ComputationError(f"the subgradients are too nearly dependent: {_ADVICE}")
        return np.asarray(inverse, dtype=float)

    def rough(self, rows: Floats) -> Floats:
        """By the coefficients in one basis."""
        if self._axis_norms is not None:
            return abs(rows) @ self._axis_norms
        return abs(rows @ self._inverse).sum(axis=-1) * (1 + 10 * _GAP)

    def tight(self, w: Floats) -> Measured:
        """Projects w on the hull of the subgradients found so far, scaled by a lower bound on ‖w‖.
        What is left over gives the next subgradient and a better lower bound."""
        from scipy.optimize import nnls  # slow to import, and few problems come here

        if not (length := float(np.linalg.norm(w))):
            return measured(0, "exact")
        w = rest = w / length
        points, low, high = np.zeros((0, len(w))), 0.0, np.inf
        for _ in range(_ROUNDS):
            point = self._along(rest)
            low = max(low, float(w @ rest / (point @ rest)))
            points = np.vstack([points, point])
            # The least-norm point of a hull is a non-negative least-squares problem.
            system = np.vstack([(low * points - w).T, np.ones(len(points))])
            system = system[system.any(axis=1)]
            try:
                weights = nnls(system, unit_vector(len(system), len(system) - 1))[0]
            except RuntimeError:  # the bound found so far stands
                break
            points, weights = points[weights > 0], low * weights[weights > 0] / weights.sum()
            rest = w - weights @ points
            high = min(high, low + float(self.rough(rest)) if rest.any() else low)
            if high <= low * (1 + _GAP):
                break
        high = min(high, float(self.rough(w))) if high > low else high
        method = "upper bound, by a combination of subgradients"
        return Measured(measured(high * length, method).value, method, max(high / low - 1, 0))
