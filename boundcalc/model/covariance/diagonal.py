"""Σ from a list of its variances."""

import numpy as np

from boundcalc.errors import InputError
from boundcalc.model.covariance.given import DiagonalCovariance
from boundcalc.model.covariance.rounding import (
    DECOMPOSED_IN_FLOAT32,
    FLOAT32,
    NOISE_MARGIN,
    SIX_DIGITS,
    noise_note,
    rank_in_doubt,
    require_some_variance,
    resolution,
    rounding_of,
)

_LARGEST_DECOMPOSED = 10**4  # a longer list did not come from decomposing a matrix
_CLIFF = 100  # the fall from the last real eigenvalue to float32's noise


def _may_be_noise(variances: np.ndarray) -> np.ndarray:
    """Which positive values are like what a decomposition leaves of a singular matrix's zeros."""
    largest, positive = variances.max(), variances > 0
    noise = positive & (variances < resolution(min(len(variances), _LARGEST_DECOMPOSED)) * largest)
    small = positive & (variances < DECOMPOSED_IN_FLOAT32 * largest)
    if small.any() and variances[positive & ~small].min() > _CLIFF * variances[small].max():
        noise = small if rounding_of(variances).relative >= FLOAT32 else noise
    is_constructed = np.count_nonzero(noise) > 1 and not np.ptp(variances[noise])
    return noise & (not is_constructed)


def from_variances(
    variances: np.ndarray, counts: np.ndarray | None = None, *, name: str
) -> DiagonalCovariance:
    """A diagonal Σ, from finite variances and whole counts."""
    largest, smallest = float(variances.max()), float(variances.min())
    if smallest < -SIX_DIGITS * largest:
        raise InputError(
            f"{name}: variance {variances.argmin() + 1} is negative, {smallest:.6g}, which is too "
            f"much for rounding beside the largest, {largest:.6g}."
        )
    require_some_variance(largest > 0, name)
    notes, least = [], variances
    # The list may have come from decomposing a matrix. If it is negative anywhere, it did.
    floor = resolution(variances.size) * largest
    if smallest < 0:
        noise = variances <= max(-NOISE_MARGIN * smallest, floor)
        notes.append(noise_note(variances[noise & (variances != 0)], name))
        least = np.where(noise, 0.0, variances)
    if counts is None:
        dimension, rank = variances.size, int(np.count_nonzero(least))
    else:
        dimension, rank = _exact_sum(counts), _exact_sum(counts[least > 0])
    label = f"{name}: diagonal, dimension {dimension}, rank {rank}"
    given, most = (np.maximum(variances, 0), abs(variances)) if smallest < 0 else (least, least)
    limits = []
    # Whoever gives counts has written the list by hand.
    if smallest >= 0 and counts is None and (noise := _may_be_noise(variances)).any():
        limits.append(rank_in_doubt(variances[noise], rank, name))
    return DiagonalCovariance(
        given, least, most, dimension, label, tuple(notes), counts, limits=tuple(limits)
    )


def _exact_sum(counts: np.ndarray) -> int:
    total = counts.sum()
    return int(total) if total < 2**53 else sum(map(int, counts.tolist()))
