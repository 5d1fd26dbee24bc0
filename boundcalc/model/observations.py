"""Real rows with their responses, and the ridge regressions on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from boundcalc.model.covariance.given import DenseCovariance
from boundcalc.numerics.numbers import Floats

Rows = NDArray[np.intp]

_MOST_SCORED = 20_000  # rows whose errors are averaged, which leaves a standard error near 1%
_STEPS = 8  # penalties in each decade
_BEYOND = 6  # decades past the squared singular values, after which the fit has stopped moving
_FULL_LEVERAGE = 1e-9  # a row this close to a leverage of 1 is fitted exactly


def centred(values: Floats) -> Floats:
    differences = values - values[0]  # exact for a constant column, which its rounded mean is not
    differences -= differences.mean(axis=0)
    return differences


@dataclass(frozen=True, eq=False)
class RidgePath:
    """The least of ‖y − b − Xw‖² + alpha·‖w‖² at every alpha, from the SVD of the centred X.

    `left` has the left singular vectors, `squares` the squared singular values, which are all
    positive, and `target` the centred y.
    """

    left: Floats
    squares: Floats
    target: Floats

    def weights(self, alphas: Floats) -> Floats:
        """A column for each alpha, in the basis of the right singular vectors."""
        along = self.target @ self.left * np.sqrt(self.squares)
        return along[:, None] / (self.squares[:, None] + alphas)

    def leave_one_out(self, alphas: Floats, rows: Rows) -> Floats:
        """The residual of each of `rows` in the fit without it, with a column for each alpha."""
        # That is its residual over 1 − Hⱼⱼ, where H is the hat matrix. Both are summed from what
        # the fit misses, since 1 − Hⱼⱼ would cancel where the fit nearly interpolates. At
        # alpha = 0 both may vanish, and a tiny alpha gives the limit of their ratio.
        alphas = np.maximum(alphas, 1e-14 * self.squares.min(initial=1e300))
        missed = alphas / (self.squares[:, None] + alphas)
        (count, rank), along, left = self.left.shape, self.target @ self.left, self.left[rows]
        residuals, slack = self.target[rows] - left @ along, 1 - 1 / count - (left**2).sum(axis=1)
        fitted_exactly = (slack < _FULL_LEVERAGE) | (rank == count - 1)
        residuals[fitted_exactly] = slack[fitted_exactly] = 0
        residuals = residuals[:, None] + left @ (along[:, None] * missed)
        return residuals / (slack[:, None] + left**2 @ missed)


@dataclass(frozen=True, eq=False)
class Observations:
    """The rows, with their responses and their sample covariance.

    `label` says where the response came from. In a file that `is_wide`, the number of rows and not
    of features limits the rank.
    """

    name: str
    rows: Floats
    response: Floats
    label: str
    covariance: DenseCovariance
    is_wide: bool

    @cached_property
    def scored(self) -> Rows:
        """The rows on which errors are measured: all of them, unless there are very many."""
        order = np.random.default_rng(0).permutation(len(self.rows))
        return np.sort(order[:_MOST_SCORED])

    @cached_property
    def ridge(self) -> RidgePath:
        """Directions that may be rounding noise take no part."""
        sure = self.covariance.least > 0
        squares = (len(self.rows) - 1) * self.covariance.variances[sure]
        left = (centred(self.rows) @ self.covariance.basis)[:, sure] / np.sqrt(squares)
        return RidgePath(left, squares, centred(self.response))

    @property
    def alphas(self) -> Floats:
        """The values of scikit-learn's `alpha` among which the best ridge is sought."""
        decades = np.log10(self.ridge.squares)
        low, high = np.floor(decades.min()) - _BEYOND, np.ceil(decades.max()) + _BEYOND
        return 10 ** (np.arange(low * _STEPS, high * _STEPS + 1) / _STEPS)

    def ridge_errors(self, alphas: Floats) -> Floats:
        """The mean squared leave-one-out error at each alpha."""
        return np.mean(self.ridge.leave_one_out(alphas, self.scored) ** 2, axis=0)

    def best_ridge(self) -> tuple[Floats, float]:
        """The weights with the least leave-one-out error, and that error."""
        errors = self.ridge_errors(self.alphas)
        weights = self.ridge.weights(self.alphas[[errors.argmin()]])[:, 0]
        return self.covariance.basis[:, self.covariance.least > 0] @ weights, float(errors.min())
