"""The lasso, by non-negative least squares on a working set of columns.

Its dual vector ν is the residual over n·penalty. At the solution |⟨x, ν⟩| ≤ 1 for every column x,
with equality wherever the weight is not 0.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import qr
from scipy.optimize import nnls

from boundcalc.errors import ComputationError
from boundcalc.numerics.numbers import Floats
from boundcalc.solvers.basis_pursuit import MAX_ROUNDS, SLACK, generate_columns
from boundcalc.solvers.programs import PrimalDual, certified_lasso, largest, row_lengths

_FIRST_COLUMNS = 64
# Below this share of max |⟨x, y⟩|, the penalty is lost in the rounding of those products.
_SMALL_PENALTY = 1e-12


def lasso(matrix: Floats, target: Floats, penalty: float) -> PrimalDual:
    """argmin ‖Xw − y‖₂²/(2n) + penalty·‖w‖₁, or a ComputationError if it cannot be certified.

    The penalty must be positive. X may have any shape and rank, and n is its number of rows.
    """
    (n, d), total_penalty = matrix.shape, len(target) * penalty
    if n <= d:
        return growing_lasso(lambda: matrix, lambda dual: None, target, total_penalty)
    # The part of y that no w can fit would swamp the dual vector, so it is rotated away.
    rotated = qr(np.column_stack([matrix, target]), mode="raw")[1][:d]
    weights = lasso(rotated[:, :d], rotated[:, d], total_penalty / d).weights
    return PrimalDual(weights, (target - matrix @ weights) / total_penalty)


def growing_lasso(
    columns: Callable[[], Floats],
    reveal: Callable[[Floats], None],
    target: Floats,
    total_penalty: float,
    *,
    guess: Floats | None = None,
    resolution: float = 1e-3,
) -> PrimalDual:
    """The lasso over columns that may grow, with the arguments of `generate_columns`."""
    scores = target @ columns()
    if total_penalty >= _SMALL_PENALTY * np.abs(scores).max(initial=0):
        try:
            return _active_set(columns, reveal, target, total_penalty, scores / total_penalty)
        except (ComputationError, np.linalg.LinAlgError):
            pass  # The interior-point method is slower, but copes with a worse conditioning.
    return generate_columns(
        columns, reveal, target, total_penalty, guess=guess, resolution=resolution
    )


def _active_set(
    columns: Callable[[], Floats],
    reveal: Callable[[Floats], None],
    target: Floats,
    total_penalty: float,
    scores: Floats,
) -> PrimalDual:
    """Each round lowers the objective, so no support can recur."""
    support, values, dual = np.empty(0, np.intp), np.empty(0), target / total_penalty
    for _ in range(MAX_ROUNDS):
        sizes = np.abs(scores)
        sizes[support] = 0
        if not sizes.max(initial=0) > 1 + SLACK:
            reveal(dual)
            if columns().shape[1] == len(scores):
                weights = np.zeros(len(scores))
                weights[support] = values
                return certified_lasso(columns(), target, PrimalDual(weights, dual), total_penalty)
        else:
            # Near misses come along with the violators, since they would be the next round's.
            entering = largest(sizes, max(len(support) // 2, _FIRST_COLUMNS))
            working = np.append(support, entering[sizes[entering] > 0.9])
            signs = np.sign(scores[working])
            signed = columns()[:, working] * signs
            positive = _nonnegative_lasso(signed, target, total_penalty)
            used = positive > 0
            refined = _refined(signed[:, used], target, positive[used], total_penalty)
            support, values, dual = working[used], signs[used] * refined.weights, refined.dual
        scores = dual @ columns()
    raise ComputationError(f"the lasso did not end in {MAX_ROUNDS} rounds")


def _nonnegative_lasso(matrix: Floats, target: Floats, total_penalty: float) -> Floats:
    """The lasso with w ≥ 0. Its dual is a least-distance program, which Lawson and Hanson solve
    by non-negative least squares with one more row."""
    size, lengths = np.linalg.norm(target), row_lengths(matrix.T)
    gains = (target @ matrix - total_penalty) / size / lengths
    system = np.block([[matrix / lengths, np.zeros((len(target), 1))], [gains, 1]])
    if len(system) > 2 * len(gains):  # A rotation to fewer rows costs less than it saves.
        system = qr(system, mode="raw")[1]
    try:
        solution = nnls(system[:, :-1], system[:, -1], maxiter=30 * len(gains))[0]
    except (RuntimeError, ValueError) as error:
        raise ComputationError(f"non-negative least squares failed: {error}") from None
    return solution * size / lengths / (1 - gains @ solution)


def _refined(matrix: Floats, target: Floats, weights: Floats, total_penalty: float) -> PrimalDual:
    """Positive weights with their dual vector. A small penalty magnifies the rounding of y − Xw,
    so both are corrected until ⟨x, ν⟩ = 1 for each of these columns."""
    dual = (target - matrix @ weights) / total_penalty
    for _ in range(3):
        if np.abs(defect := 1 - dual @ matrix).max(initial=0) < SLACK / 100:
            break
        step = np.linalg.solve(matrix.T @ matrix, defect)
        weights, dual = weights - total_penalty * step, dual + matrix @ step
    return PrimalDual(weights, dual)
