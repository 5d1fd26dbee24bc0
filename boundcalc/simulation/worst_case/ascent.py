"""A lower estimate of the worst risk in any ball but the Euclidean.

The maximum of a convex function over that set is out of reach, so this climbs from ŵ. Every point
that it counts interpolates and lies in the ball, so the true worst case is at least as large.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import brentq

from boundcalc.errors import ComputationError
from boundcalc.geometry.abilities import LpNorm, Solver
from boundcalc.numerics.numbers import Floats
from boundcalc.simulation.design import L1, Eigenbasis, Mask
from boundcalc.solvers.interpolators import least_norm
from boundcalc.solvers.programs import (
    PrimalDual,
    check_residual,
    largest,
    onto_constraints,
)

_CLIMBS = 2


@dataclass(frozen=True, eq=False)
class DrawnProblem:
    """One drawn problem. Variances and signal refer to the `basis`."""

    matrix: Floats
    target: Floats
    variances: Floats
    signal: Floats
    norm: LpNorm | Solver
    basis: Eigenbasis = field(default_factory=Eigenbasis)

    @property
    def is_sparse(self) -> bool:
        """Whether least interpolators use few of Σ's eigenvectors."""
        return self.norm == L1 and self.basis.columns is None

    def error(self, weights: Floats) -> Floats:
        return self.basis.from_features(weights) - self.signal

    def excess(self, weights: Floats) -> float:
        """L(w) − σ²."""
        return float(self.variances @ self.error(weights) ** 2)

    def on_columns(self, wanted: Mask) -> "DrawnProblem":
        variances, signal = self.variances[wanted], self.signal[wanted]
        return DrawnProblem(self.matrix[:, wanted], self.target, variances, signal, self.norm)


def worst_excess_estimate(
    problem: DrawnProblem, least: PrimalDual, radius: float, far_point: Floats | None = None
) -> float:
    """The largest L(w) − σ² found among the interpolators of norm at most `radius`.

    `far_point` is any other interpolator that lies in a promising direction from ŵ.
    """
    start = least.weights
    if problem.norm(start) >= radius:
        return problem.excess(start)
    if problem.is_sparse:
        wanted = _useful_columns(problem, least, far_point)
        problem, start = problem.on_columns(wanted), start[wanted]
        far_point = None if far_point is None else far_point[wanted]
    error = problem.error(start)
    steepest = np.zeros_like(error)
    top = np.argmax(problem.variances)
    steepest[top] = 1.0 if error[top] >= 0 else -1.0
    candidates = [
        _climb(problem, start, None, problem.basis.to_features(direction), radius)
        for direction in (steepest, problem.variances * error)
    ]
    if far_point is not None:
        with suppress(ComputationError):
            candidates.append(_to_boundary(problem, start, far_point - start, radius))
    best = max(candidates, key=problem.excess)
    for _ in range(_CLIMBS):
        gradient = problem.basis.to_features(problem.variances * problem.error(best))
        best = max(best, _climb(problem, start, best, gradient, radius), key=problem.excess)
    return max(problem.excess(best), problem.excess(start))


def l1_far_point(
    problem: DrawnProblem,
    least: Floats,
    pinned: Callable[[Floats], PrimalDual],
    *,
    radius: float,
    sigma: float,
) -> Floats | None:
    """An interpolator near the ℓ1 ball's boundary whose first weight is far from the signal's.

    Such a point uses other columns than ŵ, so no local step finds it. `pinned` solves for a
    target without the first column. The steps assume that ‖w‖₁² grows in proportion to L(w).
    """
    least_squared = problem.norm(least) ** 2
    room = radius**2 - least_squared
    if room <= 0 or least_squared == 0:
        return None
    risk = sigma**2 + problem.excess(least)
    step = min(np.sqrt(risk * room / least_squared / problem.variances[0]), radius)
    step *= 1 if least[0] >= problem.signal[0] else -1
    far_point = None
    with suppress(ComputationError):
        for _ in range(2):
            first = least[0] + step
            rest = pinned(problem.target - first * problem.matrix[:, 0]).weights
            far_point = np.append(first, rest)
            used = max(problem.norm(far_point) ** 2 - least_squared, room / 100)
            step *= 1.03 * np.sqrt(room / used)
    return far_point


def _useful_columns(problem: DrawnProblem, least: PrimalDual, far_point: Floats | None) -> Mask:
    """For ℓ1: the columns that are in use, cheap to use, or carry signal or much variance."""
    rows = len(problem.target)
    wanted = problem.signal != 0
    wanted[: rows + 1] = True
    wanted[largest(np.abs(least.dual @ problem.matrix), 3 * rows)] = True
    wanted |= least.weights != 0
    return wanted if far_point is None else wanted | (far_point != 0)


def _climb(
    problem: DrawnProblem, start: Floats, reached: Floats | None, direction: Floats, radius: float
) -> Floats:
    """Find the cheapest interpolator that gets as far along `direction`, and go on to the boundary.

    A step that fails or loses accuracy only leaves the estimate lower.
    """
    try:
        if reached is None:
            zero = np.zeros_like(problem.target)
            free = onto_constraints(problem.matrix, zero, direction)
            reached = _to_boundary(problem, start, free, radius)
        extended = np.vstack([problem.matrix, direction])
        target = np.append(problem.target, direction @ reached)
        cheapest = least_norm(extended, target, problem.norm).weights
        return _to_boundary(problem, start, cheapest - start, radius)
    except ComputationError:
        return start if reached is None else reached


def _to_boundary(problem: DrawnProblem, start: Floats, step: Floats, radius: float) -> Floats:
    length = problem.norm(step)
    if not 0 < length < np.inf:
        raise ComputationError("no direction to climb in")
    step = step * (radius / length)
    reach = brentq(lambda t: problem.norm(start + t * step) / radius - 1, 0, 3, xtol=1e-13)
    weights = start + reach * step
    check_residual(problem.matrix, problem.target, weights)
    return weights
