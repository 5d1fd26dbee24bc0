"""A Gaussian model on which ridge regression behaves as it does on the rows of a file.

The sample covariance of N wide rows has rank N − 1, so a model built on it peaks at n = N, where
nothing real happens. This one is fitted to what the rows do estimate.
docs/theory/real-data.md derives it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from boundcalc.errors import ComputationError
from boundcalc.model.covariance.given import Covariance, Numbers
from boundcalc.model.observations import Observations
from boundcalc.model.spectrum.profiles import Blocks, listed_blocks
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.numbers import Floats

_ALPHAS, _VARIANCES = 120, 150  # the sizes of the two grids
_ENOUGH_ROWS = 10  # for each direction, so that the sample's eigenvalues can stand for Σ's
_CONSTRAINT = 100.0  # the weight of an equation that must hold, beside those that are fitted


@dataclass(frozen=True, eq=False)
class EstimatedCovariance(Covariance):
    """Eigenvalues without their eigenvectors, which serve ℓ2 alone."""

    def having(self, variances: np.ndarray, signal: Blocks) -> Spectrum:
        return Spectrum(listed_blocks(variances), signal)


@dataclass(frozen=True, eq=False)
class GaussianModel:
    """The rows cannot tell noise from signal in the weakest directions, so `noise`, which is σ²,
    estimates nothing by itself."""

    covariance: EstimatedCovariance
    signal: Numbers
    noise: float


def _nonnegative_solution(matrix: Floats, values: Floats, constraints: int) -> Floats:
    """The x ≥ 0 for which matrix·x has the least relative errors. The last equations are
    `constraints`, which weigh far more."""
    weights = np.append(np.ones(len(values) - constraints), [_CONSTRAINT] * constraints)
    return _nnls(matrix * (weights / values)[:, None], weights)


def _nonnegative_parts(matrix: Floats, values: Floats, total: float) -> Floats:
    """The same among the x that add up to `total`.

    For these the errors are linear in x, so the fit may leave the sum free and rescale after.
    """
    errors = matrix * (total / values)[:, None] - 1
    parts = _nnls(np.vstack([errors, np.ones(matrix.shape[1])]), np.append(0 * values, 1))
    return parts * (total / parts.sum())


def _nnls(matrix: Floats, values: Floats) -> Floats:
    lengths = abs(matrix).max(axis=0)
    try:
        return nnls(matrix / lengths, values, maxiter=100 * len(lengths))[0] / lengths
    except (RuntimeError, ValueError) as error:
        raise ComputationError(f"no model could be fitted to the rows: {error}") from None


def _eigenvalues(seen: Observations, thetas: Floats, freedom: Floats) -> Floats:
    """Eigenvalues whose degrees of freedom, Σ λ/(λ + θ), are `freedom` at each of the `thetas`."""
    (count, d), rank = seen.rows.shape, len(seen.ridge.squares)
    sample = seen.ridge.squares / (count - 1)
    if count >= _ENOUGH_ROWS * rank:
        return sample
    grid = np.geomspace(2 * sample.max(), thetas.min() / 1000, _VARIANCES)
    # The unknowns are the counts of the grid's values. They add up to the dimension, and the trace
    # is the sample's. Only a wide file can hide that some eigenvalues are 0.
    grid, dimension = (np.append(grid, 0), d) if seen.is_wide else (grid, rank)
    matrix = np.vstack([grid / (grid + thetas[:, None]), np.ones(len(grid)), grid])
    counts = _nonnegative_solution(matrix, np.r_[freedom, dimension, sample.sum()], constraints=2)

    # Counts must be whole, so the i-th eigenvalue is the mean of those with places in (i − 1, i].
    used = counts * grid > 0
    values, ends = grid[used], np.cumsum(counts[used])
    size = min(max(round(ends[-1]), rank), dimension)
    ends = np.append(0, ends * size / ends[-1])
    eigenvalues = np.zeros(size)
    for value, start, end in zip(values, ends[:-1], ends[1:], strict=True):
        places = np.arange(int(start), min(int(end) + 1, size))
        eigenvalues[places] += value * (np.minimum(places + 1, end) - np.maximum(places, start))
    return eigenvalues * (sample.sum() / eigenvalues.sum())


def estimate_model(seen: Observations) -> GaussianModel:
    count, squares = len(seen.rows), seen.ridge.squares
    # Only with rows to spare does a far smaller alpha tell more, and then it shows σ² alone.
    alphas = np.geomspace(
        squares.min() / (30 if seen.is_wide else 3000), squares.max() * 30, _ALPHAS
    )
    zeros = 0 if seen.is_wide else count - 1 - len(squares)  # further singular values
    shrinkage = alphas[:, None] / (squares + alphas[:, None])
    residual_freedom = shrinkage.sum(axis=1) + zeros
    thetas, freedom = alphas / residual_freedom, (1 - shrinkage).sum(axis=1)
    eigenvalues = _eigenvalues(seen, thetas, freedom)

    # Less the part that the fit's own variance adds, the leave-one-out error estimates
    # σ² + Σ λw*²·θ²/(λ + θ)². The unknowns are σ², and the sum of λw*² over each block.
    inflation = (len(squares) + zeros) * ((shrinkage**2).sum(axis=1) + zeros) / residual_freedom**2
    values, block, sizes = np.unique(eigenvalues, return_inverse=True, return_counts=True)
    missed = (thetas[:, None] / (values + thetas[:, None])) ** 2
    noise, *energies = _nonnegative_parts(
        np.column_stack([np.ones(len(thetas)), missed]),
        seen.ridge_errors(alphas) / inflation,
        total=float(seen.response.var(ddof=1)),
    )
    signal = np.sqrt(energies / (sizes * values))[block]
    label = f"{seen.name}: {len(eigenvalues):,} eigenvalues estimated from {count:,} rows"
    return GaussianModel(
        EstimatedCovariance(eigenvalues, eigenvalues, eigenvalues, len(eigenvalues), label, ()),
        Numbers(signal, "fitted to the errors of ridge regression", ()),
        float(noise),
    )
