"""The least-ℓ1 interpolator: the dual linear program, over a working set of columns.

The lasso's dual has one more term, −n·penalty·‖ν‖₂²/2, so the same method solves it too.
"""

from collections.abc import Callable

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.geometry.abilities import LpNorm
from boundcalc.numerics.numbers import Floats
from boundcalc.solvers.programs import (
    Indices,
    PrimalDual,
    certified,
    certified_lasso,
    largest,
    onto_constraints,
    row_lengths,
    solve_program,
)

SLACK = 1e-9  # A column violates the dual constraint when |⟨x, ν⟩| > 1 + SLACK.
_FINE = 1e-11
MAX_ROUNDS = 200


def basis_pursuit(matrix: Floats, target: Floats) -> PrimalDual:
    """min ‖w‖₁ subject to matrix·w = target, checked against all columns."""
    return generate_columns(lambda: matrix, lambda dual: None, target)


def generate_columns(
    columns: Callable[[], Floats],
    reveal: Callable[[Floats], None],
    target: Floats,
    total_penalty: float = 0.0,
    *,
    guess: Floats | None = None,
    resolution: float = 1e-3,
) -> PrimalDual:
    """Basis pursuit over columns that may grow: `reveal` adds any that violate a dual vector.

    With a `total_penalty`, which is n·penalty, it is the lasso. `guess` is the dual's likely
    direction, and `resolution` the accuracy of the early rounds. Both serve only to choose columns.
    """
    rows = len(target)
    lengths = np.hypot(row_lengths(columns()), total_penalty / np.linalg.norm(target))
    anchors = _anchors(columns(), lengths)
    scores = np.abs((target / lengths**2 if guess is None else guess) @ columns())
    working = np.union1d(anchors, largest(scores, 5 * rows + 8))
    tolerance, lowest = max(resolution, _FINE), np.inf
    for _ in range(MAX_ROUNDS):
        solution = _solve_restricted(columns()[:, working], target, total_penalty, tolerance)
        reveal(solution.dual)
        outside, inside = _price(columns(), solution.dual, working)
        violators = np.count_nonzero(outside > 1 + SLACK)
        if not violators and tolerance == _FINE:
            return _completed(columns(), target, total_penalty, working, solution)
        if violators < rows / 8:
            tolerance = _FINE
        # Columns leave only when the value has fallen, so that no working set can recur.
        value = float((target - total_penalty * solution.dual / 2) @ solution.dual)
        if value < lowest * (1 - resolution / 10):
            lowest = value
            working = np.union1d(anchors, working[largest(inside, 2 * rows + 8)])
        # Near misses come along with the violators, since they would be the next round's.
        working = np.union1d(working, largest(outside, rows + 8))
    raise ComputationError(f"basis pursuit did not end in {MAX_ROUNDS} rounds")


def _price(matrix: Floats, dual: Floats, working: Indices) -> tuple[Floats, Floats]:
    """|⟨x, ν⟩| for every column, with zeros on the working set; and on the working set."""
    scores = np.abs(dual @ matrix)
    inside = scores[working]
    scores[working] = 0
    return scores, inside


def _anchors(matrix: Floats, lengths: Floats) -> Indices:
    """The diagonal's columns that dominate their row, which no other column could stand in for."""
    diagonal = np.abs(np.diagonal(matrix))
    return np.flatnonzero(diagonal > 0.5 * lengths[: len(diagonal)])


def _solve_restricted(
    columns: Floats, target: Floats, total_penalty: float, tolerance: float
) -> PrimalDual:
    """Maximise the dual subject to |columnsᵀν| ≤ 1, whose multipliers are the weights."""
    count = columns.shape[1]
    scales = np.hypot(row_lengths(columns) / np.sqrt(count), total_penalty / np.linalg.norm(target))
    size = np.linalg.norm(target / scales)
    result = solve_program(
        -target / scales / size,
        tolerance=tolerance,
        curvature=total_penalty / scales**2 / size,
        G=np.asfortranarray(columns.T / scales),
        h_l=np.full(count, -1.0),
        h_u=np.full(count, 1.0),
    )
    return PrimalDual((result.z_u - result.z_l) * size, result.x / scales)


def _completed(
    matrix: Floats, target: Floats, total_penalty: float, working: Indices, solution: PrimalDual
) -> PrimalDual:
    """The restricted solution, with its equations met to rounding, and certified."""
    weights, used = np.zeros(matrix.shape[1]), matrix[:, working]
    if not total_penalty:
        weights[working] = onto_constraints(used, target, solution.weights)
        return certified(matrix, target, PrimalDual(weights, solution.dual), LpNorm(1))
    # The equations are Xw + n·penalty·ν = y, and each of w and ν moves in proportion to its size.
    lengths = np.hypot(row_lengths(used), total_penalty / np.linalg.norm(target))
    units = 1 / lengths / (np.abs(solution.weights).sum() or 1)
    extended = np.hstack([used, np.diag(total_penalty * units)])
    moved = onto_constraints(extended, target, np.append(solution.weights, solution.dual / units))
    weights[working], dual = moved[: len(working)], moved[len(working) :] * units
    return certified_lasso(matrix, target, PrimalDual(weights, dual), total_penalty)
