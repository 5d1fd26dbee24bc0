"""The least-ℓ∞ interpolator: a linear program over the few weights that are not at ±‖w‖∞."""

from itertools import islice

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.simulation.design import Array
from boundcalc.simulation.newton import newton_path
from boundcalc.simulation.programs import (
    Indices,
    LpNorm,
    Solution,
    certified,
    largest,
    onto_constraints,
    row_lengths,
    solve_program,
)

_NORM = LpNorm(np.inf)


def least_maximum(matrix: Array, target: Array) -> Solution:
    """min ‖w‖∞ subject to matrix·w = target, checked against all columns."""
    rows = len(target)
    start = list(islice(newton_path(matrix, target, _NORM), 2))
    if not start:
        raise ComputationError("the equations are singular to working precision")
    scales = row_lengths(matrix)
    column_lengths = np.sqrt(np.einsum("ij,ij,i->j", matrix, matrix, scales**-2.0))
    column_lengths[column_lengths == 0] = 1
    scores = start[-1].dual @ matrix
    signs = np.where(scores < 0, -1.0, 1.0)
    closeness = -np.abs(scores) / column_lengths
    # The set of free weights only grows, so this ends.
    free = np.union1d(largest(closeness, 2 * rows + 8), _inside(start[-1].weights, rows))
    while True:
        signs[free] = 0
        solution = _solve_restricted(matrix, target, signs, free, scales)
        scores = solution.dual @ matrix
        disagreement = np.maximum(-signs * scores, 0)
        if disagreement.sum() <= 1e-11 * np.abs(scores).sum():
            weights = onto_constraints(matrix, target, solution.weights)
            return certified(matrix, target, Solution(weights, solution.dual), _NORM)
        closeness = np.where(signs == 0, -np.inf, -signs * scores / column_lengths)
        free = np.union1d(free, largest(closeness, rows // 2 + 8))


def _inside(weights: Array, count: int) -> Indices:
    return largest(-np.abs(weights), count)


def _solve_restricted(
    matrix: Array, target: Array, signs: Array, free: Indices, scales: Array
) -> Solution:
    """max s subject to matrix·v = s·target and |v| ≤ 1, with the other weights tied together.

    Tying them to one variable, where fixing them would not, keeps the program feasible.
    """
    columns = np.column_stack([matrix[:, free], matrix @ signs]) / scales[:, None]
    tied = max(1.0, float(np.linalg.norm(columns[:, -1])))
    columns[:, -1] /= tied
    size = np.linalg.norm(target / scales)
    limits = np.append(np.ones(len(free)), [tied, np.inf])
    cost = np.zeros(len(limits))
    cost[-1] = -1
    result = solve_program(
        cost,
        tolerance=1e-11,
        A=np.asfortranarray(np.column_stack([columns, -target / scales / size])),
        b=np.zeros(len(target)),
        x_l=-limits,
        x_u=limits,
    )
    weights = signs * (result.x[-2] / tied)
    weights[free] = result.x[:-2]
    return Solution(weights * (size / result.x[-1]), -result.y / scales)
