"""Sums of truncated normal variables, in a memory that does not grow with their number."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtri_exp

from boundcalc.numerics.numbers import Floats
from boundcalc.simulation.design import Mask

Counts = NDArray[np.int64]
_CHUNK = 2**14  # So many fit the processor's cache.


def _sums(
    counts: Counts, propose: Callable[..., tuple[Floats, Mask]], *parameters: Floats
) -> Floats:
    """For each entry, the sum and the sum of squares of that many accepted proposals.

    A round proposes no more than are missing, so every one that is accepted counts.
    """
    missing, sums = counts.flatten(), np.zeros((2, counts.size))
    flat = [np.broadcast_to(parameter, counts.shape).ravel() for parameter in parameters]
    while len(live := np.flatnonzero(missing)):
        sizes = np.minimum(missing[live], _CHUNK)
        values, is_accepted = propose(*(np.repeat(parameter[live], sizes) for parameter in flat))
        values *= is_accepted
        starts = np.cumsum(sizes) - sizes
        sums[0, live] += np.add.reduceat(values, starts)
        sums[1, live] += np.add.reduceat(values * values, starts)
        missing[live] -= np.add.reduceat(is_accepted, starts, dtype=np.int64)
    return sums.reshape(2, *counts.shape)


def sums_above(rng: np.random.Generator, counts: Counts, starts: Floats) -> Floats:
    """Σu and Σu², for u = z − max(start, 0) and standard normals z above each start.

    A far tail is drawn as its overshoot, which keeps the digits (Robert, 1995).
    """

    def normal(start: Floats) -> tuple[Floats, Mask]:
        values = rng.standard_normal(len(start))
        return values, values > start

    def exponential(mean: Floats) -> tuple[Floats, Mask]:
        values = mean * rng.standard_exponential(len(mean))
        return values, 2 * rng.standard_exponential(len(mean)) > (values - mean) ** 2

    means = 2 / (abs(starts) + np.hypot(starts, 2))
    bulk = _sums(counts * (starts <= 0), normal, starts)
    return bulk + _sums(counts * (starts > 0), exponential, means)


def sums_between(rng: np.random.Generator, counts: Counts, centres: Floats, ends: Floats) -> Floats:
    """Σx, for normals x of variance 1 about centres ≥ 0, given that |x| is at most each end."""
    log_upper = log_ndtr(ends - centres)
    shares = np.expm1(log_ndtr(-ends - centres) - log_upper)

    def inverted(log_upper: Floats, share: Floats) -> tuple[Floats, Mask]:
        values = ndtri_exp(log_upper + np.log1p(share * rng.random(len(share))))
        return values, np.ones(len(values), dtype=bool)

    return _sums(counts, inverted, log_upper, shares)[0] + counts * centres
