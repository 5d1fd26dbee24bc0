"""Least-norm interpolators for every norm but ℓ2."""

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
