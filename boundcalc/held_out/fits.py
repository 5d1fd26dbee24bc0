"""One fit with a free intercept to some of the rows, and its residuals on others."""

from dataclasses import dataclass

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.geometry.abilities import LpNorm, Solver
from boundcalc.model.covariance.rounding import resolution
from boundcalc.model.observations import Observations, RidgePath, Rows, centred
from boundcalc.numerics.numbers import Floats
from boundcalc.solvers.interpolators import least_norm
from boundcalc.solvers.lasso import lasso

_MISFIT = 1e-8  # the relative residual of a fit that still counts as interpolating


@dataclass(frozen=True, eq=False)
class Subsample:
    """A `test` row that is also in `train` is left out of its own fit. Only ridge can do that."""

    train: Rows
    test: Rows


@dataclass(frozen=True, eq=False)
class Fits:
    """`residuals` has a row for each test row, and like `norms` an entry for each penalty."""

    residuals: Floats
    norms: Floats
    can_interpolate: bool = True


def _svd(rows: Floats, scale: float | None = None) -> tuple[Floats, Floats, Floats]:
    """The SVD of centred rows, less what is rounding beside `scale`, or beside its own largest."""
    try:
        right, singular, left = np.linalg.svd(rows.T, full_matrices=False)
    except np.linalg.LinAlgError:
        raise ComputationError("the decomposition of a subsample failed") from None
    resolved = singular > resolution(max(rows.shape)) * (scale or singular[0])
    rank = min(int(resolved.sum()), len(rows) - 1)  # centring uses up one row
    return left[:rank].T, singular[:rank], right[:, :rank]


def _spans(left: Floats, target: Floats) -> bool:
    misfit = np.linalg.norm(target - left @ (target @ left))
    return bool(misfit <= _MISFIT * np.linalg.norm(target))


def ridge_fits(seen: Observations, subsample: Subsample, penalties: Floats) -> Fits:
    """Ridge at each penalty, where 0 gives the least-squares fit of least norm."""
    train, test, whole = subsample.train, subsample.test, seen.ridge
    alphas, inside = len(train) * penalties, np.isin(test, train)
    residuals = np.empty((len(test), len(alphas)))
    if len(train) == len(seen.rows):
        path = whole
    else:
        # In the basis of the whole file's singular vectors, a wide file has far fewer columns.
        scales = np.sqrt(whole.squares)
        rows = whole.left[train] * scales
        left, singular, right = _svd(centred(rows), scales.max())
        path = RidgePath(left, singular**2, centred(whole.target[train]))
        # The training rows alone are the centre: the file's mean would give away the others' sum.
        others = whole.left[test[~inside]] * scales - rows.mean(axis=0)
        target = whole.target[test[~inside]] - whole.target[train].mean()
        residuals[~inside] = target[:, None] - others @ (right @ path.weights(alphas))
    if inside.any():
        residuals[inside] = path.leave_one_out(alphas, np.searchsorted(train, test[inside]))
    norms = np.linalg.norm(path.weights(alphas), axis=0)
    return Fits(residuals, norms, _spans(path.left, path.target))


def solver_fits(
    norm: LpNorm | Solver, seen: Observations, subsample: Subsample, penalties: Floats
) -> Fits:
    """At the one penalty: the lasso, or at 0 the least-squares fit that is least in `norm`."""
    train, test, [penalty] = subsample.train, subsample.test, penalties
    rows, target, can_interpolate = centred(seen.rows[train]), centred(seen.response[train]), True
    if penalty and norm != LpNorm(1):
        raise ComputationError("only ridge and the lasso are fitted with a penalty")
    if not (target.any() and rows.any()):
        weights = np.zeros(rows.shape[1])
    elif penalty:
        weights = lasso(rows, target, penalty).weights
    else:
        # Real rows depend on each other, and the solvers need independent equations.
        left, singular, right = _svd(rows)
        values, can_interpolate = target @ left / singular, _spans(left, target)
        if len(singular) == rows.shape[1]:
            weights = right @ values
        else:
            weights = least_norm(np.ascontiguousarray(right.T), values, norm).weights
    predicted = (seen.rows[test] - seen.rows[train].mean(axis=0)) @ weights
    residuals = seen.response[test] - seen.response[train].mean() - predicted
    return Fits(residuals[:, None], np.array([norm(weights)]), can_interpolate)
