"""Trials for the norms other than ℓ2, each of which draws a matrix and calls a solver."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.geometry.abilities import LpNorm
from boundcalc.simulation.design import Array, Design
from boundcalc.simulation.samplers.draws import rotated_gaussian
from boundcalc.simulation.samplers.noise import as_noise
from boundcalc.simulation.samplers.on_demand import GrowingPool
from boundcalc.simulation.samplers.pooling import pool
from boundcalc.simulation.trials import Trials
from boundcalc.simulation.worst_case.ascent import Regression, l1_scout, worst_excess_estimate
from boundcalc.solvers.interpolators import least_norm
from boundcalc.solvers.programs import PrimalDual


@dataclass(frozen=True, eq=False)
class _Solved:
    problem: Regression
    weights: Array
    euclidean_norm: float
    worst_excess: Callable[[float], float]
    revealed: int = 0


def _trials(
    solve: Callable[[Design, np.random.Generator], _Solved],
    design: Design,
    rng: np.random.Generator,
    size: int,
    radii: tuple[float, ...],
) -> Trials:
    trials = Trials.blank(size, len(radii))
    for index in range(size):
        try:
            solved = solve(design, rng)
        except ComputationError as error:
            trials.fail(index, str(error))
            continue
        trials.risk[index] = design.sigma**2 + solved.problem.excess(solved.weights)
        trials.norm[index] = solved.problem.norm(solved.weights)
        trials.euclidean_norm[index] = solved.euclidean_norm
        trials.revealed[index] = solved.revealed
        for column, radius in enumerate(radii):
            if design.holds(trials.norm[index], radius):
                trials.worst_risk[index, column] = design.sigma**2 + solved.worst_excess(radius)
    return trials


def _draw_listed(design: Design, rng: np.random.Generator) -> tuple[Array, Array]:
    """The listed columns of X, and Y."""
    matrix = rotated_gaussian(rng, 1, design.n, design.listed)[0]
    matrix *= np.sqrt(design.variances)
    if len(matrix) < design.n:
        matrix = np.pad(matrix, ((0, design.n - len(matrix)), (0, 0)))
    (noise,) = as_noise(design, rng, rng.standard_normal((1, design.n)))
    return matrix, matrix @ design.signal + noise


def _dense(design: Design, rng: np.random.Generator) -> _Solved:
    matrix, target = _draw_listed(design, rng)
    matrix, norm = design.axes.from_axes(matrix), design.norm
    solution = least_norm(matrix, target, norm)
    problem = Regression(matrix, target, design.variances, design.signal, norm, design.axes)

    def worst(radius: float) -> float:
        scout = None
        if problem.is_sparse:
            pinned = partial(least_norm, matrix[:, 1:], norm=norm)
            scout = l1_scout(problem, solution.weights, pinned, radius=radius, sigma=design.sigma)
        return worst_excess_estimate(problem, solution, radius, scout)

    return _Solved(problem, solution.weights, float(np.linalg.norm(solution.weights)), worst)


def _on_demand(design: Design, rng: np.random.Generator) -> _Solved:
    listed, target = _draw_listed(design, rng)
    # A stream of its own, since the search for a worst case reveals more.
    columns = GrowingPool(rng.spawn(1)[0], listed, design.variances, design.blocks)
    solution = columns.solve(target)

    def padded(vector: Array) -> Array:
        return np.pad(vector, (0, columns.matrix.shape[1] - len(vector)))

    def known() -> Regression:
        return Regression(
            columns.matrix, target, columns.variances, padded(design.signal), design.norm
        )

    problem, weights = known(), solution.weights

    def worst(radius: float) -> float:
        scout = None
        if design.listed:
            pinned = partial(columns.solve, skip=1)
            scout = l1_scout(problem, weights, pinned, radius=radius, sigma=design.sigma)
        least = PrimalDual(padded(weights), solution.dual)
        return worst_excess_estimate(
            known(), least, radius, None if scout is None else padded(scout)
        )

    length = float(np.linalg.norm(weights))
    return _Solved(problem, weights, length, worst, revealed=len(weights) - design.listed)


def _pooled(design: Design, rng: np.random.Generator) -> _Solved:
    limit = pool(design)
    explicit = rotated_gaussian(rng, 1, design.n, design.listed + 1)[0]
    listed = explicit[:, :-1] * np.sqrt(design.variances)
    target = listed @ design.signal + as_noise(design, rng, explicit[None, :, -1])[0]
    rows = len(target)
    problem = Regression(
        np.hstack([listed, math.exp(limit.log_reach) * np.eye(rows)]),
        target,
        np.append(design.variances, np.full(rows, math.exp(limit.log_variance))),
        np.pad(design.signal, (0, rows)),
        LpNorm(design.lp.p, pooled=rows),
    )
    solution = least_norm(problem.matrix, target, problem.norm)
    lengths = solution.weights.copy()
    lengths[-rows:] *= math.exp(limit.log_squared_length / 2)
    worst = partial(worst_excess_estimate, problem, solution)
    return _Solved(problem, solution.weights, float(np.linalg.norm(lengths)), worst)


dense_trials = partial(_trials, _dense)
on_demand_trials = partial(_trials, _on_demand)
pooled_trials = partial(_trials, _pooled)
