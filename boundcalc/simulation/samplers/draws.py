"""Gaussian matrices, drawn in the rotated forms that the samplers need."""

import numpy as np

from boundcalc.numerics.numbers import Floats

# Beyond this many degrees of freedom, χ²/dof is 1 in float64.
_DETERMINISTIC = 1e40


def generator(seed: int, *key: int) -> np.random.Generator:
    """An independent stream for each key. SFC64 is numpy's fastest source of normals."""
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=key)))


def rotated_gaussian(rng: np.random.Generator, size: int, n: int, columns: int) -> Floats:
    """Standard Gaussian n×columns matrices, each rotated from the left to be upper triangular.

    This is Bartlett's decomposition; rows of zeros are left out. Rotating the samples changes no
    interpolator. With the columns in falling order of variance it gives each row one scale, so
    that variances far apart cost no digits.
    """
    rows = min(n, columns)
    matrix = rng.standard_normal((size, rows, columns))
    matrix[:, :, :rows] = np.triu(matrix[:, :, :rows])
    steps = np.arange(rows)
    matrix[:, steps, steps] = np.sqrt(rng.chisquare(float(n) - steps, (size, rows)))
    return matrix


def wishart_factor(rng: np.random.Generator, size: int, order: int, dof: float) -> Floats:
    """Square matrices U with dof·UUᵀ ~ Wishart(order, dof), for any dof ≥ order."""
    factor = np.tril(rng.standard_normal((size, order, order)), -1) / np.sqrt(dof)
    steps = np.arange(order)
    shares = 1.0 if dof > _DETERMINISTIC else rng.chisquare(dof - steps, (size, order)) / dof
    factor[:, steps, steps] = np.sqrt(shares)
    return factor
