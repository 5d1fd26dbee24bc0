"""The least-ℓ∞ interpolator: a linear program over the few weights that are not at ±‖w‖∞."""

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.geometry.abilities import LpNorm
from boundcalc.numerics.numbers import Floats
from boundcalc.solvers.newton import newton_path
from boundcalc.solvers.programs import (
    Indices,
    PrimalDual,
    largest,
    polished,
    row_lengths,
    solve_program,
)

_NORM = LpNorm(np.inf)
_ROUNDS = 4


def least_maximum(matrix: Floats, target: Floats) -> PrimalDual:
    """min ‖w‖∞ subject to matrix·w = target, checked against all columns.

    Newton's method on a smoothed problem tells which weights are free. If the linear program shows
    that guess to be too rough, it goes on to a closer one.
    """
    scales = row_lengths(matrix)
    column_lengths = np.sqrt(np.einsum("ij,ij,i->j", matrix, matrix, scales**-2.0))
    column_lengths[column_lengths == 0] = 1
    for guess in newton_path(matrix, target, _NORM):
        solution = _finish(matrix, target, guess, scales, column_lengths)
        if solution is not None:
            return polished(matrix, target, solution, _NORM)
    raise ComputationError("no working set gave the least ℓ∞ norm")


def _finish(
    matrix: Floats, target: Floats, guess: PrimalDual, scales: Floats, column_lengths: Floats
) -> PrimalDual | None:
    rows = len(target)
    scores = guess.dual @ matrix
    signs = np.where(scores < 0, -1.0, 1.0)
    # Among very many columns, more free ones cost less than the closer guess that they save.
    spare = min(len(scores) // 4000, 200)
    undecided = largest(-np.abs(scores) / column_lengths, 2 * rows + 8 + spare)
    free = np.union1d(undecided, largest(-np.abs(guess.weights), rows))
    free = np.union1d(free, np.flatnonzero(column_lengths > 0.2)[: 2 * rows])  # Too heavy to tie.
    for _ in range(_ROUNDS):
        signs[free] = 0
        solution = _solve_restricted(matrix, target, signs, free, scales)
        scores = solution.dual @ matrix
        gap = 2 * np.maximum(-signs * scores, 0).sum() / np.abs(scores).sum()
        if gap <= 1e-9:
            return solution
        if gap > 0.1:
            break
        disagreement = np.where(signs == 0, -np.inf, -signs * scores / column_lengths)
        free = np.union1d(free, largest(disagreement, rows // 2 + 8))
    return None


def _solve_restricted(
    matrix: Floats, target: Floats, signs: Floats, free: Indices, scales: Floats
) -> PrimalDual:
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
    return PrimalDual(weights * (size / result.x[-1]), -result.y / scales)
