"""Σ from a matrix, or from rows of data."""

from collections import Counter
from dataclasses import replace

import numpy as np

from boundcalc.errors import ComputationError, InputError
from boundcalc.model.covariance.diagonal import from_variances
from boundcalc.model.covariance.given import Covariance, DenseCovariance
from boundcalc.model.covariance.rounding import (
    FLOAT64,
    NOISE_MARGIN,
    SIX_DIGITS,
    Rounding,
    noise_note,
    rank_in_doubt,
    require_some_variance,
    resolution,
    rounding_of,
)

MOST_DENSE = 10**4  # rows of a dense Σ
_LARGEST_ENTRY = 1e150  # squares and their sums stay within float64


def from_matrix(matrix: np.ndarray, *, name: str, computed: bool = False) -> Covariance:
    """Σ from a finite square matrix, repaired if it is a covariance up to rounding.

    Entries that were `computed` from a formula have no rounding but float64's.
    """
    d = len(matrix)
    if np.count_nonzero(matrix) == np.count_nonzero(matrix.diagonal()):
        return from_variances(matrix.diagonal().copy(), name=name)
    _require_moderate(matrix, name)
    rounding = Rounding(FLOAT64, 0.0) if computed else rounding_of(matrix)
    coarsest = FLOAT64 if computed else SIX_DIGITS
    matrix, asymmetry, notes = _symmetrised(matrix, rounding, name)
    try:
        values, vectors = np.linalg.eigh(matrix)
    except np.linalg.LinAlgError as error:
        raise ComputationError(f"{name}: the eigendecomposition failed: {error}.") from error

    # What rounding can add to each eigenvalue: floor + sensitivity × the relative error.
    # Independent errors have a norm of about twice their longest row; shared ones add up.
    longest, copies = _correlation_pattern(matrix)
    unresolved = resolution(d) * np.abs(values).max()
    floor = unresolved + 2 * np.sqrt(copies * d) * rounding.absolute
    sensitivity = 2 * np.sqrt(copies * longest) * _along(vectors, np.abs(matrix.diagonal()))
    if np.any(values < -(floor + coarsest * sensitivity)):
        advice = (
            " That is more than rounding to six digits explains. If it was saved with fewer "
            "digits, save it with more."
        )
        raise InputError(
            f"{name} is not a covariance: it has the negative eigenvalue {values[0]:.3g}, beside "
            f"a largest of {values[-1]:.3g}.{advice * (not computed)}"
        )
    negative = values < -floor
    shown = np.max(-values[negative] / sensitivity[negative], initial=0.0)
    relative = min(max(rounding.relative, NOISE_MARGIN * shown), coarsest)
    errors = unresolved + _along(vectors, asymmetry)
    kept = values > np.maximum(floor + relative * sensitivity, errors)
    require_some_variance(kept.any(), name)
    if values[~kept].any():
        notes.append(noise_note(values[~kept], name))
    label = f"{name}: dense {d}×{d}, rank {kept.sum()}"
    vectors = np.ascontiguousarray(vectors[:, ::-1])
    covariance = _dense(values[::-1], errors[::-1], kept[::-1], vectors, label, notes)
    # Entries of fewer than six digits are taken as meant, unless the rank rests on that.
    if (doubtful := values[kept & (values < rounding.coarser * sensitivity)]).size:
        return replace(covariance, limits=(rank_in_doubt(doubtful, int(kept.sum()), name),))
    return covariance


def from_rows(rows: np.ndarray, *, name: str) -> DenseCovariance:
    """The sample covariance of finite rows. No d×d matrix is formed when rows are fewer than d."""
    m, d = rows.shape
    if m < 2:
        raise InputError(f"{name} has one row, and a sample covariance needs at least two.")
    _require_moderate(rows, name)
    centred = rows - rows[0]  # exact for a constant column, which its rounded mean is not
    centred -= centred.mean(axis=0)
    try:
        factor = np.asarray(np.linalg.qr(centred, mode="r")) if m > d else centred
        vectors, singular, _ = np.linalg.svd(factor.T, full_matrices=False)
    except np.linalg.LinAlgError as error:
        raise ComputationError(f"{name}: the decomposition failed: {error}.") from error
    vectors, singular = vectors[:, : m - 1], singular[: m - 1]  # centring uses up one row
    values, unresolved = singular**2 / (m - 1), resolution(max(m, d)) * singular[0]

    rounding = rounding_of(rows)
    squares = rounding.relative**2 * np.einsum("ij,ij->j", rows, rows) + m * rounding.absolute**2
    # An m×d matrix of independent errors has norm about √m + √d times their size.
    noise = (1 + np.sqrt(d / m)) ** 2 * _along(vectors, squares / (m - 1))
    errors = unresolved * (2 * singular + unresolved) / (m - 1)
    kept = values > noise + errors
    require_some_variance(kept.any(), name)

    notes = [noise_note(values[~kept], name)] if values[~kept].any() else []
    label = f"{name}: sample covariance of {m} rows, dense {d}×{d}, rank {kept.sum()}"
    return _dense(values, errors, kept, vectors, label, notes)


def _dense(
    values: np.ndarray,
    errors: np.ndarray,
    sure: np.ndarray,
    basis: np.ndarray,
    label: str,
    notes: list[str],
) -> DenseCovariance:
    least, most = np.where(sure, values - errors, 0), abs(values) + errors
    return DenseCovariance(np.maximum(values, 0), least, most, len(basis), label, (*notes,), basis)


def _symmetrised(
    matrix: np.ndarray, rounding: Rounding, name: str
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The mean of the two triangles, and a diagonal that bounds how far either is from it."""
    gaps = np.abs(matrix - matrix.T)
    if not gaps.any():
        return matrix, np.zeros(len(matrix)), []
    scales = np.sqrt(2 * SIX_DIGITS * np.abs(matrix.diagonal()))
    excess = gaps - np.outer(scales, scales)
    i, j = np.unravel_index(excess.argmax(), excess.shape)
    if excess[i, j] > 2 * rounding.absolute + 16 * FLOAT64 * np.abs(matrix).max():
        raise InputError(
            f"{name} is not symmetric: row {i + 1}, column {j + 1} is {matrix[i, j]:.7g}, but row "
            f"{j + 1}, column {i + 1} is {matrix[j, i]:.7g}. The gap, {gaps[i, j]:.3g}, is more "
            "than rounding to six digits explains."
        )
    note = f"{name}: averaged with its transpose, from which it differed by up to {gaps.max():.3g}."
    scales[scales == 0] = scales.max() or 1  # Gershgorin's bound holds at any positive scales
    return (matrix + matrix.T) / 2, scales * (gaps @ (1 / scales)) / 2, [note]


def _correlation_pattern(matrix: np.ndarray) -> tuple[float, int]:
    """The largest sum of squared correlations in a row, and the most copies of one feature."""
    scales = np.sqrt(np.abs(matrix.diagonal()))
    scales[scales == 0] = np.inf
    squares = np.minimum(np.abs(matrix) / scales / scales[:, None], 1.0) ** 2
    rows = Counter(hash(row.tobytes()) for row in matrix if row.any())
    return float(squares.sum(axis=1).max()), max(rows.values(), default=1)


def _along(vectors: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """vᵀ diag(variances) v for each column v: small features have small rounding errors."""
    return np.einsum("ij,ij,i->j", vectors, vectors, variances)


def _require_moderate(values: np.ndarray, name: str) -> None:
    largest = max(values.max(), -values.min())
    if largest > _LARGEST_ENTRY:
        raise InputError(
            f"{name} has an entry of size {largest:.3g}, and the limit is {_LARGEST_ENTRY:g}. "
            "Rescale the features."
        )
