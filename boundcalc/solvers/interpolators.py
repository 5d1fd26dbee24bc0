"""Least-norm interpolators for every norm but ℓ2."""

import math

import numpy as np

from boundcalc.geometry.abilities import LpNorm, Solver
from boundcalc.numerics.numbers import Floats
from boundcalc.solvers.basis_pursuit import basis_pursuit
from boundcalc.solvers.least_maximum import least_maximum
from boundcalc.solvers.newton import least_lp
from boundcalc.solvers.programs import PrimalDual, polished


def least_norm(matrix: Floats, target: Floats, norm: LpNorm | Solver) -> PrimalDual:
    """The interpolator of least norm, or a ComputationError if it cannot be certified."""
    if not target.any():
        return PrimalDual(np.zeros(matrix.shape[1]), np.zeros_like(target))
    if isinstance(norm, Solver):
        answer = PrimalDual(*norm.solve(matrix.copy(), target.copy()))
        return polished(matrix, target, answer, norm)
    if norm == LpNorm(1):
        return basis_pursuit(matrix, target)
    if norm == LpNorm(np.inf):
        return least_maximum(matrix, target)
    return least_lp(matrix, target, norm)


def solve_seconds(norm: LpNorm | Solver, rows: float, columns: float) -> float:
    """Roughly what `least_norm` takes on one core. A norm's own solver counts as a slow one."""
    p = norm.p if isinstance(norm, LpNorm) else math.inf
    if p == 1:
        return 2e-3 + 5e-9 * rows * columns + 4e-7 * rows**2 + 4e-9 * rows**3
    # Newton takes more steps the further p is from 2; ℓ∞ hands over to a linear program.
    steps = 10 if p == math.inf else 10 + 8 * min(abs(math.log(p - 1)), 8)
    programs = 1.2e-8 * rows**3 if p == math.inf else 0
    return 2e-3 + programs + steps * (1e-4 + columns * (1e-7 + rows * (2e-9 + rows * 2.5e-11)))
