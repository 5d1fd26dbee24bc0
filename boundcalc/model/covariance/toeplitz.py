"""A stationary Σ, stated by its value at each lag."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from boundcalc.errors import InputError
from boundcalc.expressions.parser import Expression
from boundcalc.model.covariance.dense import MOST_DENSE, from_matrix
from boundcalc.model.covariance.given import Covariance
from boundcalc.model.spectrum.profiles import Varying, check_fits_arrays
from boundcalc.numerics.numbers import Count, short

_NEGLIGIBLE = 1e-40  # of the variance: far below the resolution, and subnormal floats are slow


@dataclass(frozen=True)
class Toeplitz:
    """`value` is in the lag i, from 0. A sweep may supply a `dimension` that is missing."""

    value: Expression
    dimension: Expression | None

    notes = (
        "Σ is decomposed in floats. An eigenvalue that cannot be told from their rounding does not "
        "count towards the rank, but counts in full wherever it makes a bound larger.",
    )

    @property
    def label(self) -> str:
        size = f", in dimension {self.dimension.text}" if self.dimension else ""
        return f"Toeplitz, {self.value.text} at lag i{size}"

    @property
    def names(self) -> frozenset[str]:
        return self.value.node.names.union(self.dimension.node.names if self.dimension else ())


@lru_cache(maxsize=1)  # for the next point of a sweep, and a simulation's second look
def from_lags(lags: Varying, dimension: Count) -> Covariance:
    name = lags.description
    if dimension < 1:
        raise InputError(f"{name} has no coordinates: d rounds down to 0")
    if dimension > MOST_DENSE:
        raise InputError(
            f"{name} is too large: d is {short(dimension)}, and the limit for a dense Σ is "
            f"{MOST_DENSE:,}. For l2 only its eigenvalues matter, and --spectrum takes any number"
        )
    dimension = int(dimension)
    with lags.counting():
        values = [lags.at(place) for place in range(1, dimension + 1)]
    if (variance := values[0]) <= 0:
        raise InputError(
            f"{name} is not a covariance: at lag i = 0 it is the variance, which must be positive, "
            f"and it is {short(variance)}"
        )
    check_fits_arrays(variance, name)
    for lag, value in enumerate(values):
        if abs(value) > variance:
            raise InputError(
                f"{name} is not a covariance: at lag i = {lag} it is {short(value)}, which "
                f"exceeds in size the variance at lag 0, {short(variance)}"
            )
    row = np.array([float(value) if abs(value) > _NEGLIGIBLE * variance else 0 for value in values])
    windows = np.lib.stride_tricks.sliding_window_view(np.append(row[:0:-1], row), dimension)
    return from_matrix(windows[::-1].copy(), name=f"{name} in dimension {dimension}", computed=True)
