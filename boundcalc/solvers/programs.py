"""What the solvers share: the check of every answer, and the call of PIQP."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve

from boundcalc.errors import ComputationError, InputError
from boundcalc.geometry.abilities import LpNorm, Solver
from boundcalc.numerics.numbers import Floats

if TYPE_CHECKING:
    import piqp

Indices = NDArray[np.intp]

GAP_LIMIT = 1e-7
RESIDUAL_LIMIT = 1e-10
_REFINEMENTS = 24  # Each gains about 14 digits, and the weights may span float64's range.


@dataclass(frozen=True)
class PrimalDual:
    """Weights, and the dual vector that proves them optimal."""

    weights: Floats
    dual: Floats


def largest(scores: Floats, count: int) -> Indices:
    """Where the `count` largest scores are, in no order."""
    if count >= len(scores):
        return np.arange(len(scores))
    return np.argpartition(scores, -count)[-count:]


def row_lengths(matrix: Floats) -> Floats:
    return np.sqrt(np.einsum("...ij,...ij->...i", matrix, matrix))


def onto_constraints(matrix: Floats, target: Floats, weights: Floats) -> Floats:
    """The nearest weights that meet every equation to that equation's own rounding."""
    magnitudes = np.abs(matrix)
    try:
        factor = cho_factor(matrix @ matrix.T, check_finite=False)
    except np.linalg.LinAlgError:
        raise ComputationError("the equations are singular to working precision") from None
    for _ in range(_REFINEMENTS):
        residual = target - matrix @ weights
        size = magnitudes @ np.abs(weights) + np.abs(target)
        if np.all(np.abs(residual) <= 1e-14 * size):
            break
        # An equation that is already met would only pass its rounding on to the smaller ones.
        residual[np.abs(residual) <= 1e-15 * size] = 0
        weights = weights + cho_solve(factor, residual, check_finite=False) @ matrix
    return weights


def check_residual(
    matrix: Floats, target: Floats, weights: Floats, expected: Floats | float = 0.0
) -> None:
    """Each entry of y − Xw must be the expected one, relative to the size of its own terms."""
    used = np.flatnonzero(weights)
    if 2 * len(used) < len(weights):
        matrix, weights = matrix[:, used], weights[used]
    residual = np.abs(target - matrix @ weights - expected)
    size = np.abs(matrix) @ np.abs(weights) + np.abs(target)
    if not np.all(residual <= RESIDUAL_LIMIT * size):
        raise ComputationError(f"the solver's residual exceeds {RESIDUAL_LIMIT:g}")


def duality_gap(
    matrix: Floats, target: Floats, solution: PrimalDual, norm: LpNorm | Solver
) -> float:
    """How far the norm may lie above the least one, as a share of it, against all columns."""
    lower_bound = target @ solution.dual / norm.dual(solution.dual @ matrix)
    return float(1 - lower_bound / norm(solution.weights))


def certified(
    matrix: Floats, target: Floats, solution: PrimalDual, norm: LpNorm | Solver
) -> PrimalDual:
    """The solution itself, once its residual and its duality gap have been checked."""
    check_residual(matrix, target, solution.weights)
    if not abs(duality_gap(matrix, target, solution, norm)) <= GAP_LIMIT:
        raise ComputationError(f"the solver's duality gap exceeds {GAP_LIMIT:g}")
    return solution


def certified_lasso(
    matrix: Floats, target: Floats, solution: PrimalDual, total_penalty: float
) -> PrimalDual:
    """The solution itself, once the lasso's conditions of optimality hold on all columns.

    `total_penalty` is n·penalty. They bound the relative duality gap by twice `GAP_LIMIT`.
    """
    weights, scores = solution.weights, solution.dual @ matrix
    check_residual(matrix, target, weights, total_penalty * solution.dual)
    is_feasible = np.abs(scores).max(initial=0) <= 1 + GAP_LIMIT
    if not (is_feasible and scores @ weights >= (1 - GAP_LIMIT) * np.abs(weights).sum()):
        raise ComputationError(f"the lasso's duality gap exceeds {GAP_LIMIT:g}")
    return solution


def polished(
    matrix: Floats, target: Floats, rough: PrimalDual, norm: LpNorm | Solver
) -> PrimalDual:
    """The solution, moved onto the constraints and certified."""
    weights = onto_constraints(matrix, target, rough.weights)
    return certified(matrix, target, PrimalDual(weights, rough.dual), norm)


def solve_program(
    cost: Floats, *, tolerance: float, curvature: Floats | float = 0.0, **constraints: Floats
) -> "piqp.Result":
    """Minimise ⟨cost, x⟩ + Σ curvature·x²/2 with PIQP. Callers check the answer themselves."""
    try:
        import piqp
    except ImportError:
        raise InputError("this problem needs the solver PIQP: pip install piqp") from None
    # Freeing one large block makes glibc keep its heap. Without that, page faults in PIQP's
    # work arrays take as long as the solve.
    np.empty(30 * 2**20, np.uint8)
    solver = piqp.DenseSolver()
    settings = solver.settings
    settings.eps_abs = settings.eps_rel = tolerance
    settings.eps_duality_gap_abs = settings.eps_duality_gap_rel = tolerance
    settings.preconditioner_iter = 0  # The callers scale their data.
    settings.max_iter = 60
    solver.setup(np.asfortranarray(curvature * np.eye(len(cost))), cost, **constraints)
    solver.solve()
    if not np.all(np.isfinite(solver.result.x)):
        raise ComputationError("the linear program has no finite solution")
    return solver.result
