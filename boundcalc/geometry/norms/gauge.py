"""Upper bounds on a norm from its dual's subgradients alone.

Every subgradient lies in the unit ball, so w = Σ cⱼvⱼ certifies that ‖w‖ ≤ Σ |cⱼ|.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.geometry.laws.factor import unit_vector
from boundcalc.geometry.laws.sampled import measured
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Floats, mp

_MOST_DENSE, _MOST_AXES = 3000, 30_000  # dimensions, with and without a d×d matrix
_ROUNDS = 400
_GAP = 1e-9  # how far from the identity a basis times its inverse may be
_CLOSE = 1e-6
_ADVICE = "give the norm itself, as norm="


class Gauge:
    """`attain` gives a point v of the unit ball at which ⟨v, u⟩ is the dual norm of u."""

    def __init__(self, attain: Callable[[Floats], Floats], dimension: int) -> None:
        self.attain, self.dimension = attain, dimension

    def _subgradient(self, u: Floats) -> Floats:
        """A subgradient at u. Where there are many, the mean of two cancels an arbitrary choice."""
        return (self.attain(u) - self.attain(-u)) / 2

    @cached_property
    def _axis_norms(self) -> Floats | None:
        """The norms of the coordinate vectors, if each is its own subgradient, up to scale."""
        if self.dimension > _MOST_AXES:
            raise ComputationError(f"above {_MOST_AXES} coordinates, {_ADVICE}")
        norms = np.empty(self.dimension)
        for place in range(self.dimension):
            point = self._subgradient(unit_vector(self.dimension, place))
            if np.count_nonzero(point) != 1:
                return None
            norms[place] = 1 / abs(point[place])
        return norms

    @cached_property
    def _inverse(self) -> Floats:
        """The inverse of a basis of subgradients, each at a u orthogonal to those before it."""
        size = self.dimension
        if size > _MOST_DENSE:
            raise ComputationError(f"above {_MOST_DENSE} coordinates, {_ADVICE}")
        points, orthonormal = np.zeros((size, size)), np.zeros((size, size))
        room = np.ones(size)  # how much of each coordinate vector is still outside the span
        for row in range(size):
            place, done = int(room.argmax()), orthonormal[:row]
            points[row] = rest = self._subgradient(unit_vector(size, place) - done[:, place] @ done)
            for _ in range(2):
                rest = rest - (done @ rest) @ done
            orthonormal[row] = rest / np.linalg.norm(rest)
            room -= orthonormal[row] ** 2
        inverse = np.linalg.inv(points)
        if not abs(inverse @ points - np.eye(size)).sum(axis=1).max() < _GAP:
            raise ComputationError(f"the subgradients are too nearly dependent: {_ADVICE}")
        return np.asarray(inverse, dtype=float)

    def rough(self, rows: Floats) -> Floats:
        """Upper bounds on the rows' norms, from their coefficients in one basis of subgradients."""
        if self._axis_norms is not None:
            return abs(rows) @ self._axis_norms
        return abs(rows @ self._inverse).sum(axis=-1) * (1 + 10 * _GAP)

    def _upper(self, w: Floats, size: float, combination: Floats) -> float:
        """An upper bound on ‖w‖, from a vector of norm at most `size` that is close to w."""
        rest = w - combination
        return size + float(self.rough(rest)) if rest.any() else size

    def _by_one_point(self, w: Floats) -> tuple[float, float]:
        """Lower and upper bounds that meet if the ball is round at w. The least value of
        ½ dual(u)² − ⟨w, u⟩ is where dual(u) times the subgradient is w."""
        from scipy.optimize import minimize  # slow to import, and few problems come here

        low, high, scale = 0.0, np.inf, float(self._subgradient(w) @ w)

        def objective(u: Floats) -> tuple[float, Floats]:
            nonlocal low, high
            if not u.any():
                return 0, -w
            point = self._subgradient(u)
            dual, along = float(point @ u), float(w @ u)
            size = dual / scale**2
            low, high = max(low, along / dual), min(high, self._upper(w, size, size * point))
            return dual * size / 2 - along, size * point - w

        options = {"maxfun": _ROUNDS, "ftol": 0, "gtol": 1e-13}
        minimize(objective, w, jac=True, method="L-BFGS-B", options=options)
        return low, high

    def _by_many_points(self, w: Floats, low: float, high: float) -> tuple[float, float]:
        """Projects w on the hull of the subgradients found so far, scaled by the lower bound.
        What is left over gives the next subgradient, and a better lower bound."""
        from scipy.optimize import nnls

        points, rest = np.zeros((0, len(w))), w
        for _ in range(_ROUNDS):
            if high <= low * (1 + _CLOSE):
                break
            point = self._subgradient(rest)
            low = max(low, float(w @ rest / (point @ rest)))
            points = np.vstack([points, point])
            # The least-norm point of a hull is a non-negative least-squares problem.
            system = np.vstack([(low * points - w).T, np.ones(len(points))])
            try:
                weights = nnls(system, unit_vector(len(system), len(w)))[0]
            except RuntimeError:  # the bounds found so far stand
                break
            points, weights = points[weights > 0], low * weights[weights > 0] / weights.sum()
            rest, high = w - weights @ points, min(high, self._upper(w, low, weights @ points))
        return low, high

    def tight(self, w: Floats) -> Measured:
        """An upper bound on ‖w‖, from a search. Its error is how far above ‖w‖ it may be."""
        if not (length := float(np.linalg.norm(w))):
            return measured(0, "exact")
        w = w / length
        point = self._subgradient(w)
        low = 1 / float(point @ w)
        high = self._upper(w, low, low * point)
        if high > low * (1 + _CLOSE):
            low, high = self._by_one_point(w)
            low, high = self._by_many_points(w, low, min(high, float(self.rough(w))))
        method = "upper bound, by a combination of subgradients"
        return Measured(mp.mpf(float(high * length)), method, max(float(high / low - 1), 0))
