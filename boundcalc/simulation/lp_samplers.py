"""Trials for the norms other than ℓ2, each of which draws a matrix and calls a solver."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.simulation.ascent import Regression, worst_excess_estimate
from boundcalc.simulation.basis_pursuit import pursue
from boundcalc.simulation.design import Array, Design
from boundcalc.simulation.draws import rotated_gaussian
from boundcalc.simulation.interpolators import least_norm
from boundcalc.simulation.on_demand import GrowingPool
from boundcalc.simulation.pooling import pool
from boundcalc.simulation.programs import LpNorm, Solution
from boundcalc.simulation.trials import Trials, within


@dataclass(frozen=True, eq=False)
class _Solved:
    problem: Regression
    solution: Solution
    euclidean_norm: float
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
        problem, solution = solved.problem, solved.solution
        trials.risk[index] = design.sigma**2 + problem.excess(solution.weights)
        trials.norm[index] = problem.norm(solution.weights)
        trials.euclidean_norm[index] = solved.euclidean_norm
        trials.revealed[index] = solved.revealed
        for column, radius in enumerate(radii):
            if within(trials.norm[index], radius):
                worst = worst_excess_estimate(problem, solution, radius)
                trials.worst_risk[index, column] = design.sigma**2 + worst
    return trials


def _draw_listed(design: Design, rng: np.random.Generator) -> tuple[Array, Array]:
    """The listed columns of X, and Y."""
    matrix = rotated_gaussian(rng, 1, design.n, design.listed)[0]
    matrix *= np.sqrt(design.variances)
    if len(matrix) < design.n:
        matrix = np.pad(matrix, ((0, design.n - len(matrix)), (0, 0)))
    return matrix, matrix @ design.signal + design.sigma * rng.standard_normal(design.n)


def _dense(design: Design, rng: np.random.Generator) -> _Solved:
    matrix, target = _draw_listed(design, rng)
    if design.basis is not None:
        matrix = matrix @ design.basis.T
    norm = LpNorm(design.p)
    solution = least_norm(matrix, target, norm)
    problem = Regression(matrix, target, design.variances, design.signal, norm, design.basis)
    return _Solved(problem, solution, float(np.linalg.norm(solution.weights)))


def _on_demand(design: Design, rng: np.random.Generator) -> _Solved:
    listed, target = _draw_listed(design, rng)
    columns = GrowingPool(rng, listed, design.variances, list(design.blocks))
    if target.any():
        columns.seed(target)
        # The best columns of a block differ by about one part in log D.
        resolution = min(1e-3, *(0.1 / block.log_count for block in design.blocks))
        solution = pursue(columns, target, resolution=resolution)
    else:
        columns.seed(np.ones(design.n))
        solution = least_norm(columns.matrix, target, LpNorm(1))
    revealed = len(solution.weights) - design.listed
    signal = np.pad(design.signal, (0, revealed))
    problem = Regression(columns.matrix, target, columns.variances, signal, LpNorm(1))
    return _Solved(problem, solution, float(np.linalg.norm(solution.weights)), revealed)


def _pooled(design: Design, rng: np.random.Generator) -> _Solved:
    limit = pool(design)
    explicit = rotated_gaussian(rng, 1, design.n, design.listed + 1)[0]
    listed = explicit[:, :-1] * np.sqrt(design.variances)
    target = listed @ design.signal + design.sigma * explicit[:, -1]
    rows = len(target)
    problem = Regression(
        np.hstack([listed, math.exp(limit.log_reach) * np.eye(rows)]),
        target,
        np.append(design.variances, np.full(rows, math.exp(limit.log_variance))),
        np.pad(design.signal, (0, rows)),
        LpNorm(design.p, pooled=rows),
    )
    solution = least_norm(problem.matrix, target, problem.norm)
    lengths = solution.weights.copy()
    lengths[-rows:] *= math.exp(limit.log_squared_length / 2)
    return _Solved(problem, solution, float(np.linalg.norm(lengths)))


dense_trials = partial(_trials, _dense)
on_demand_trials = partial(_trials, _on_demand)
pooled_trials = partial(_trials, _pooled)
