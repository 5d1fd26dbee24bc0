"""A range of γ and of the denoiser's scale that provably holds nearly all of the exact law."""

from collections.abc import Iterator

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.numbers import Count, Floats, Real, log_float, mp
from boundcalc.numerics.quantiles import LOWER, UPPER, chi_square, deviation, least_singular_value
from boundcalc.prediction.fixed_point import FixedPoint

# The box rests on so many events, each of chance at most η.
EVENTS = 11
_MARGIN = 0.01  # in each logarithm, for the errors of the sums and quantiles that give the box
_MOMENT = 32


def _large_columns(spectrum: Spectrum, n: int) -> Iterator[tuple[Count, Real]]:
    """Some k > n, each with a variance that k coordinates reach."""
    for k in {n + 1, n + 2 + n // 16, 2 * n + 16, int(min(spectrum.rank, 4 * n + 64))}:
        if n < k <= spectrum.rank:
            yield k, spectrum.split(k - 1).largest
    for segment in spectrum.segments:
        if n < segment.count < mp.inf:
            yield segment.count, segment.largest(segment.count - 1)


def _least_singular_value(k: Count, n: int, log_level: float) -> Real:
    """Of k − 1 standard normal columns of length n."""
    if k < 10**6 * (n - log_level):
        return least_singular_value(int(k) - 1, n, log_level).value
    return mp.sqrt(k) / 2


def _longest_column(spectrum: Spectrum, n: int, log_level: float) -> Real:
    whole = spectrum.split(0)
    if spectrum.rank < mp.inf:
        return mp.sqrt(whole.largest) * (n**0.5 + deviation(log_level - log_float(spectrum.rank)))
    # Markov's inequality, with a high moment of each column's length.
    moment = whole.power_sum(_MOMENT).value / mp.exp(log_level)
    return mp.sqrt((n + 2 * _MOMENT) * moment ** (1 / _MOMENT))


def proved_box(
    fixed_point: FixedPoint, floor: Spectrum, ceiling: Spectrum, log_level: float
) -> Floats:
    """The ends of log γ, and below them those of the log scale, in the fixed point's units.

    The scale is √θ for ℓ2, and θ/γ for ℓ1. Σ lies between `floor` and `ceiling`, and `log_level`
    is log η.
    """
    n, p, units = fixed_point.n, fixed_point.denoiser.p, fixed_point.units
    noise, penalty = fixed_point.sigma**2, n * mp.mpf(fixed_point.penalty)
    top = ceiling.split(0).largest
    least_u, most_u = (chi_square(n + 1, log_level, side).value for side in (LOWER, UPPER))
    shortest_y, longest_y = (
        mp.sqrt((noise + spectrum.signal_energy) * chi_square(n, log_level, side).value)
        for spectrum, side in ((floor, LOWER), (ceiling, UPPER))
    )
    columns = [
        (k, variance, mp.sqrt(variance) * _least_singular_value(k, n, log_level))
        for k, variance in _large_columns(floor, n)
    ] or [(1, mp.zero, mp.zero)]

    # The length s of the dual vector, and the least risk.
    if p == 2:
        curvature = max(singular for _, _, singular in columns) ** 2 + penalty
        trace = ceiling.split(0).power_sum(1).value
        operator_norm = mp.sqrt(trace) + mp.sqrt(top) * (n**0.5 + deviation(log_level))
        least_s, most_s = shortest_y / (operator_norm**2 + penalty), longest_y / curvature
        unfitted = mp.exp(log_level) / (1 + top * most_u / curvature)
        least_risk = noise + floor.signal_energy * unfitted**2 / 2
    else:
        least_s = 1 / max(_longest_column(ceiling, n, log_level), penalty / shortest_y)
        by_columns = max(singular / mp.sqrt(k) for k, _, singular in columns)
        most_s, least_risk = 1 / max(by_columns, penalty / longest_y), noise
    if not least_s:
        raise ComputationError("the variances fall too slowly to bound the longest column of X")
    fitted = mp.sqrt(top) * (most_s * longest_y) ** (1 / p)
    most_risk = noise + (mp.sqrt(ceiling.signal_energy) + fitted) ** 2
    gammas = mp.sqrt(least_risk / most_u), mp.sqrt(most_risk / least_u)

    if p == 2:
        by_distance = max(
            mp.sqrt(variance / most_u) * singular for _, variance, singular in columns
        )
        scales = mp.sqrt(max(gammas[0] / most_s, by_distance)), mp.sqrt(gammas[1] / least_s)
    else:
        scales = 1 / most_s, 1 / least_s
    box = [
        [log_float(end / mp.sqrt(unit)) for end in ends]
        for ends, unit in ((gammas, units.energy), (scales, units.variance))
    ]
    return np.array(box) + np.array([-_MARGIN, _MARGIN])
