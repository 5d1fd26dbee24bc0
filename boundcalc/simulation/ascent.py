"""A lower estimate of the worst risk in an ℓp ball, p ≠ 2.

The maximum of a convex function over that set is out of reach, so this climbs from ŵ. Every point
that it counts interpolates and lies in the ball, so the true worst case is at least as large.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from boundcalc.errors import ComputationError
from boundcalc.simulation.design import Array
from boundcalc.simulation.interpolators import least_norm
from boundcalc.simulation.programs import (
    LpNorm,
    Solution,
    check_residual,
    largest,
    onto_constraints,
)

_CLIMBS = 2


@dataclass(frozen=True, eq=False)
class Regression:
    """One drawn problem. Variances and signal refer to `basis`, where there is one."""

    matrix: Array
    target: Array
    variances: Array
    signal: Array
    norm: LpNorm
    basis: Array | None = None

    def error(self, weights: Array) -> Array:
        return (weights if self.basis is None else weights @ self.basis) - self.signal

    def excess(self, weights: Array) -> float:
        """L(w) − σ²."""
        return float(self.variances @ self.error(weights) ** 2)

    def in_coordinates(self, vector: Array) -> Array:
        return vector if self.basis is None else self.basis @ vector


def worst_excess_estimate(problem: Regression, least: Solution, radius: float) -> float:
    """The largest L(w) − σ² found among the interpolators of norm at most `radius`."""
    problem, start = _narrowed(problem, least)
    if problem.norm(start) >= radius:
        return problem.excess(start)
    error = problem.error(start)
    steepest = np.zeros_like(error)
    top = np.argmax(problem.variances)
    steepest[top] = 1.0 if error[top] >= 0 else -1.0
    candidates = [
        _climb(problem, start, None, problem.in_coordinates(direction), radius)
        for direction in (steepest, problem.variances * error)
    ]
    best = max(candidates, key=problem.excess)
    for _ in range(_CLIMBS):
        gradient = problem.in_coordinates(problem.variances * problem.error(best))
        best = max(best, _climb(problem, start, best, gradient, radius), key=problem.excess)
    return max(problem.excess(best), problem.excess(start))


def _narrowed(problem: Regression, least: Solution) -> tuple[Regression, Array]:
    """For ℓ1, keep only the columns that are cheap to use or carry signal or much variance."""
    if problem.norm.p != 1 or problem.basis is not None:
        return problem, least.weights
    rows = len(problem.target)
    wanted = (least.weights != 0) | (problem.signal != 0)
    wanted[largest(np.abs(least.dual @ problem.matrix), 3 * rows)] = True
    wanted[: rows + 1] = True
    narrow = Regression(
        problem.matrix[:, wanted],
        problem.target,
        problem.variances[wanted],
        problem.signal[wanted],
        problem.norm,
    )
    return narrow, least.weights[wanted]


def _climb(
    problem: Regression, start: Array, reached: Array | None, direction: Array, radius: float
) -> Array:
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


def _to_boundary(problem: Regression, start: Array, step: Array, radius: float) -> Array:
    length = problem.norm(step)
    if length == 0:
        raise ComputationError("no direction to climb in")
    step = step * (radius / length)
    reach = brentq(lambda t: problem.norm(start + t * step) / radius - 1, 0, 3, xtol=1e-13)
    weights = start + reach * step
    check_residual(problem.matrix, problem.target, weights)
    return weights
