"""Flat blocks that stand in for the part of a varying spectrum that is too long to list.

Each is a count and a variance. The planner measures what they change, and refuses if it is much.
"""

import math
from fractions import Fraction

from scipy.special import log_ndtr

from boundcalc.model.spectrum.segments import FormulaSegment
from boundcalc.numerics.numbers import Count, Real, as_count, high_precision, log_float, mp, real

_MOST_RANGES = 2000


def matching_block(cut: list[tuple[FormulaSegment, int]], q: float) -> tuple[Count, Real] | None:
    """For a dual exponent q < ∞: the block that adds the same mean and variance to the dual norm's
    q-th power. It is None if that mean is infinite."""
    power = Fraction(q / 2).limit_denominator(10**6)
    first, second = (
        mp.fsum(segment.power_sum(kept, exponent).value for segment, kept in cut)
        for exponent in (power, 2 * power)
    )
    if first == mp.inf:
        return None
    count = as_count(mp.ceil(first**2 / second))
    return count, (first / count) ** (1 / real(power))


def blocks_by_activity(
    segment: FormulaSegment, kept: int, threshold: Real, n: int
) -> list[tuple[Count, Real]]:
    """For ℓ1, where a coordinate is active with a chance of about 2Φ(−threshold/√λ).

    A range is halved until its ends agree on the number that it has active. It is dropped if it
    would have none even at half the threshold.
    """

    def active(count: Count, variance: Real, share: float = 1.0) -> float:
        cutoff = float(min(share * threshold / mp.sqrt(variance), 1e150)) if variance else 1e150
        return 2 * math.exp(min(log_float(count) + log_ndtr(-cutoff), 700))

    blocks: list[tuple[Count, Real]] = []
    ranges: list[tuple[Count, Count]] = [(kept, segment.count)]
    for _ in range(_MOST_RANGES):
        if not ranges:
            break
        first, end = ranges.pop()
        top, square = segment.largest(first), as_count(high_precision.mpf(first + 2) ** 2)
        if end == mp.inf:
            if active(square, top, 0.5) > 1e-9:
                ranges += [(square, end), (first, square)]
            continue
        count, middle = as_count(end - first), as_count((high_precision.mpf(first) + end) / 2)
        if active(count, top, 0.5) <= 1e-9:
            continue
        doubt = active(count, top) - active(count, segment.largest(as_count(end - 1)))
        if doubt <= 0.05 * math.sqrt(n) and active(count, top) < 1e300:
            blocks.append((count, segment.largest(middle)))
            continue
        if end > 4 * first + 4:
            middle = as_count(high_precision.sqrt(high_precision.mpf(first + 1) * end))
        ranges += [(middle, end), (first, middle)]
    return blocks
