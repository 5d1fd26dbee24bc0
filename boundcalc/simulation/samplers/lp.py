"""Trials for the norms other than ℓ2, each of which draws a matrix and calls a solver."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.geometry.abilities import LpNorm
from boundcalc.numerics.numbers import Floats, mp, short
from boundcalc.simulation.design import Design, Fit
from boundcalc.simulation.samplers.base import FLOP_SECONDS, NORMAL_SECONDS, Method, Sampler
from boundcalc.simulation.samplers.draws import rotated_gaussian
from boundcalc.simulation.samplers.noise import as_noise, first_noise
from boundcalc.simulation.samplers.on_demand import GrowingPool
from boundcalc.simulation.samplers.pooling import pool, pooling_error
from boundcalc.simulation.trials import SWAMPED, Trials
from boundcalc.simulation.worst_case.ascent import (
    DrawnProblem,
    l1_far_point,
    worst_excess_estimate,
)
from boundcalc.solvers.interpolators import least_norm, solve_seconds
from boundcalc.solvers.lasso import lasso
from boundcalc.solvers.programs import PrimalDual

_EASILY_STORED, _STORABLE = 2**24, 2**27  # Entries of X.
_MOST_POOLING_ERROR = 0.02
_NEGLIGIBLE_VARIATION = 0.002
_MOST_LOG_COUNT = 1e10  # Beyond it a block's best columns differ by less than the solver resolves.


@dataclass(frozen=True, eq=False)
class _SolvedTrial:
    problem: DrawnProblem
    solution: PrimalDual
    euclidean_norm: float
    worst_excess: Callable[[float], float]


def _trials(
    solve: Callable[[Design, np.random.Generator], _SolvedTrial],
    design: Design,
    rng: np.random.Generator,
    size: int,
    radii: tuple[float, ...],
) -> Trials:
    trials = Trials.blank(size, len(radii))
    for index in range(size):
        try:
            solved = solve(design, rng)
            trials.risk[index] = _checked_risk(design, solved.problem, solved.solution)
        except ComputationError as error:
            trials.fail(index, str(error))
            continue
        trials.norm[index] = solved.problem.norm(solved.solution.weights)
        trials.euclidean_norm[index] = solved.euclidean_norm
        for column, radius in enumerate(radii):
            if trials.norm[index] <= design.largest_norm_in(radius):
                trials.worst_risk[index, column] = design.sigma**2 + solved.worst_excess(radius)
    return trials


def _checked_risk(design: Design, problem: DrawnProblem, solution: PrimalDual) -> float:
    """The risk, unless the duality gap leaves it open.

    The certificate is relative to ‖ŵ‖, which a strong signal makes far larger than the part that
    decides the risk. That part is about ‖ν‖₂√(n·risk), and the risk errs by the gap's square root.
    """
    weights, dual = solution.weights, solution.dual
    risk, norm = design.sigma**2 + problem.excess(weights), problem.norm(weights)
    attainable = norm * problem.norm.dual(dual @ problem.matrix)
    gap = abs(attainable - (problem.target - design.total_penalty * dual) @ dual)
    # Exact recovery has a risk of 0. It is measured against the least that another fit would have.
    weakest = problem.variances[min(len(dual), len(problem.variances) - 1)]
    scale = risk if design.sigma else max(risk, weakest * norm**2)
    if gap + 1e-15 * attainable > 1e-4 * np.linalg.norm(dual) * math.sqrt(design.n * scale):
        raise ComputationError(SWAMPED)
    return risk


def _draw_listed(design: Design, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The listed columns of X, and y. Rows that no column reaches are left out."""
    matrix = rotated_gaussian(rng, 1, design.n, design.listed)[0]
    matrix *= np.sqrt(design.variances)
    if missing := int(min(design.n, design.rank)) - len(matrix):
        matrix = np.pad(matrix, ((0, missing), (0, 0)))
    return matrix, matrix @ design.signal + first_noise(design, rng, 1, len(matrix))[0]


def _solve_dense(design: Design, rng: np.random.Generator) -> _SolvedTrial:
    matrix, target = _draw_listed(design, rng)
    matrix, norm = design.basis.to_features(matrix), design.norm
    if design.total_penalty:
        solution = lasso(matrix, target, design.total_penalty / len(target))
    else:
        solution = least_norm(matrix, target, norm)
    problem = DrawnProblem(matrix, target, design.variances, design.signal, norm, design.basis)

    def worst(radius: float) -> float:
        far = None
        if problem.is_sparse:
            pinned = partial(least_norm, matrix[:, 1:], norm=norm)
            far = l1_far_point(problem, solution.weights, pinned, radius=radius, sigma=design.sigma)
        return worst_excess_estimate(problem, solution, radius, far)

    return _SolvedTrial(problem, solution, float(np.linalg.norm(solution.weights)), worst)


def _solve_on_demand(design: Design, rng: np.random.Generator) -> _SolvedTrial:
    listed, target = _draw_listed(design, rng)
    # A stream of its own, since the search for a worst case reveals more.
    columns = GrowingPool(rng.spawn(1)[0], listed, design.variances, design.blocks)
    solution = columns.solve(target, design.total_penalty)

    def padded(vector: Floats) -> Floats:
        return np.pad(vector, (0, columns.matrix.shape[1] - len(vector)))

    def known() -> DrawnProblem:
        signal = padded(design.signal)
        return DrawnProblem(columns.matrix, target, columns.variances, signal, design.norm)

    problem, weights = known(), solution.weights

    def worst(radius: float) -> float:
        far = None
        if design.listed:
            pinned = partial(columns.solve, skip=1)
            far = l1_far_point(problem, weights, pinned, radius=radius, sigma=design.sigma)
        least = PrimalDual(padded(weights), solution.dual)
        return worst_excess_estimate(known(), least, radius, None if far is None else padded(far))

    return _SolvedTrial(problem, solution, float(np.linalg.norm(weights)), worst)


def _solve_pooled(design: Design, rng: np.random.Generator) -> _SolvedTrial:
    limit = pool(design)
    explicit = rotated_gaussian(rng, 1, design.n, design.listed + 1)[0]
    listed = explicit[:, :-1] * np.sqrt(design.variances)
    target = listed @ design.signal + as_noise(design, rng, explicit[None, :, -1])[0]
    rows = len(target)
    problem = DrawnProblem(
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
    return _SolvedTrial(problem, solution, float(np.linalg.norm(lengths)), worst)


dense_trials = partial(_trials, _solve_dense)
on_demand_trials = partial(_trials, _solve_on_demand)
pooled_trials = partial(_trials, _solve_pooled)


def _dense(design: Design) -> Method:
    n, columns, rotation = float(min(design.n, design.rank)), float(design.rank), 0.0
    if design.basis.columns is not None:
        columns, rotation = len(design.basis.columns), 2 * design.rank * FLOP_SECONDS
    solve = solve_seconds(design.norm, n, columns)
    copies = 5 if design.fit == Fit.LEAST_OTHER_NORM else 1.2
    return Method(
        name="dense",
        description="X drawn in full, and each solve certified",
        draw=dense_trials,
        to_list=design.blocks,
        seconds=n * columns * (1.3 * NORMAL_SECONDS + rotation) + solve,
        ball_seconds=4 * solve,
        memory=8 * (copies * n * columns + 40 * n**2 + 10 * columns),
    )


def _has_huge_blocks(design: Design) -> bool:
    return bool(design.blocks) and design.rank > max(design.n, _EASILY_STORED / design.n)


def _on_demand(design: Design) -> Method | None:
    """Hide the blocks so large that a Poisson count is as good as a fixed one, or that must be."""
    n = float(design.n)
    drawn = 40 * n + 200  # More than a trial draws of one block, unless that is astronomical.
    to_list = tuple(b for b in design.blocks if b.count * _NEGLIGIBLE_VARIATION < drawn)
    if n * design.listed_with(to_list) > _STORABLE:
        to_list = tuple(block for block in to_list if block.count < 5 * drawn)
    hidden = [block for block in design.blocks if block not in to_list]
    if not (hidden and _has_huge_blocks(design)):
        return None
    if max(block.log_count for block in hidden) > _MOST_LOG_COUNT:
        return None
    variation = drawn * mp.fsum(mp.exp(-block.log_count) for block in hidden)
    note = (
        "The hidden columns have a Poisson count, which changes the law by at most about "
        f"{short(variation, 1)} in total variation."
    )
    is_exact = variation <= _NEGLIGIBLE_VARIATION
    columns = design.listed_with(to_list) + 20 * n * len(hidden)
    solve = solve_seconds(design.norm, n, columns)
    return Method(
        name="on-demand",
        description="flat blocks drawn only where the dual needs them, and each solve certified",
        draw=on_demand_trials,
        to_list=to_list,
        seconds=2e-3 + 1.3 * NORMAL_SECONDS * n * columns + solve,
        ball_seconds=6 * solve,
        memory=8 * (4 * n * columns + 40 * n**2),
        law_error=float(variation),
        note=note if is_exact else None,
        approximation=None if is_exact else note,
    )


def _pooled(design: Design) -> Method | None:
    """Pool the blocks that X has no room for, if the law of large numbers has set in."""
    if not _has_huge_blocks(design) or max(b.log_count for b in design.blocks) > _MOST_LOG_COUNT:
        return None
    if design.n * design.rank <= _STORABLE and pooling_error(design) > _MOST_POOLING_ERROR / 4:
        return None
    largest = max(design.blocks, key=lambda block: block.log_count)
    to_list = tuple(b for b in design.blocks if b is not largest and b.count < 100 * design.n)
    pooled = tuple(block for block in design.blocks if block not in to_list)
    if (error := pooling_error(replace(design, blocks=pooled))) > _MOST_POOLING_ERROR:
        return None
    listed = float(design.listed_with(to_list))
    rows = min(design.n, listed + 1)
    seconds = solve_seconds(LpNorm(min(design.lp.p, 10)), rows, listed + rows)
    return Method(
        name="pooled",
        description="flat blocks in their large-d limit, and each solve certified",
        draw=pooled_trials,
        to_list=to_list,
        seconds=seconds,
        ball_seconds=4 * seconds,
        memory=8 * 8 * rows * (listed + rows),
        approximation="The flat blocks are replaced by their large-d limit, with a relative "
        f"error of the order of {max(error, 1e-9):.0e}.",
    )


DENSE = Sampler(_dense, serves=(Fit.BASIS_PURSUIT, Fit.LASSO, Fit.LEAST_OTHER_NORM))
ON_DEMAND = Sampler(_on_demand, serves=(Fit.BASIS_PURSUIT, Fit.LASSO))
POOLED = Sampler(_pooled, serves=(Fit.LEAST_OTHER_NORM,))
