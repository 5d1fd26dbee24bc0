"""Chooses the split k, from few of its values.

Every split gives a valid bound, so a poor choice can cost tightness but never correctness.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from boundcalc.numerics.numbers import Real, log_float

_FIRST_SPLITS = 8  # are all tried, since listed variances may jump anywhere among them
_MOST_POWERS = 16  # of two, in the first grid
_MINIMA_REFINED = 3
_MOST_BEYOND_N = 2**16  # a norm bound may need k ≫ n, as R grows only like k on a power law
_EXACT_UP_TO = 100  # a minimum at such a k is followed to the end


@dataclass(frozen=True)
class SplitScore:
    """`shortfall` is 0 if the split meets the hypotheses, and else the largest factor by which one
    fails. `bound` is the conclusion's value even then, or inf if it has none."""

    shortfall: Real
    bound: Real

    @cached_property
    def key(self) -> tuple[bool, float]:
        """Lower is better. Any split that meets the hypotheses beats any that does not."""
        value = self.shortfall or self.bound
        if value < 0:  # a lower bound, which is negated
            return False, -log_float(-value)
        return bool(self.shortfall), log_float(value)

    def close_to(self, other: "SplitScore", tolerance: float) -> bool:
        """To a relative tolerance."""
        (fails, log), (other_fails, other_log) = self.key, other.key
        return fails == other_fails and (log == other_log or abs(log - other_log) <= tolerance)

    def beats(self, other: "SplitScore") -> bool:
        return self.key < other.key and not self.close_to(other, 1e-13)


HOPELESS = SplitScore(math.inf, math.inf)
Scores = dict[int, SplitScore]


def _best(scores: Scores) -> int:
    """The least k among those that tie but for rounding."""
    best = min(scores.values(), key=lambda score: score.key)
    return min(k for k, score in scores.items() if not best.beats(score))


def _power_between(low: int, high: int) -> int | None:
    """The middle one of the powers of two strictly between them, if there is any."""
    least, most = low.bit_length(), (high - 1).bit_length() - 1
    return 2 ** ((least + most) // 2) if least <= most else None


def _enough(score: SplitScore, best: SplitScore) -> float:
    """A dip is not much deeper than its sides are high. So a minimum needs only the relative
    accuracy that shows that it is not the best, or that it does not hold."""
    (fails, log), (best_fails, best_log) = score.key, best.key
    if not fails:
        return (log - best_log) / 2
    return min(log / 2, 0.02) if best_fails else log / 2


def _gaps_around_minima(scores: Scores, tolerance: float) -> set[tuple[int, int]]:
    """A gap beside each of the best few local minima, until it is flat."""
    splits, minima = sorted(scores), []
    for place, k in enumerate(splits):
        around = splits[max(place - 1, 0) : place + 2]
        if scores[k] != HOPELESS and not any(scores[j].beats(scores[k]) for j in around):
            minima.append((k, around))
    minima.sort(key=lambda minimum: scores[minimum[0]].key)
    gaps: set[tuple[int, int]] = set()
    for k, around in minima[:_MINIMA_REFINED]:
        enough = _enough(scores[k], scores[minima[0][0]]) if k > _EXACT_UP_TO else 0
        if not all(scores[j].close_to(scores[k], max(tolerance, enough)) for j in around):
            # One probe a step is enough: in the wider gap, or else towards the better side.
            _, _, gap = min(
                (-abs(j - k), scores[j].key, (min(j, k), max(j, k))) for j in around if j != k
            )
            gaps.add(gap)
    return gaps


def _gaps_at_limits(scores: Scores, tolerance: float) -> set[tuple[int, int]]:
    """The gaps in which the bound may keep falling until a hypothesis fails."""
    best, gaps = scores[_best(scores)], set()
    for low, high in pairwise(sorted(scores)):
        met, unmet = sorted([scores[low], scores[high]], key=lambda score: score.shortfall)
        is_limit = unmet.shortfall and not met.shortfall and unmet.bound < best.bound
        if is_limit and high - low > tolerance * low:
            gaps.add((low, high))
    return gaps


def _next_splits(scores: Scores, *, rough: bool) -> set[int]:
    tolerance = 1e-2 if rough else 1e-7
    gaps = _gaps_around_minima(scores, tolerance) | _gaps_at_limits(scores, tolerance)
    if rough:
        return {(low + high) // 2 for low, high in gaps if high - low > 1}
    # The first grid leaves out some powers of two, and those beside the best are always tried.
    best = _best(scores)
    powers = {_power_between(*gap) for gap in pairwise(sorted(scores)) if best in gap}
    middles = {_power_between(a, b) or (a + b) // 2 for a, b in gaps if b - a > 1}
    return {k for k in powers | middles if k}


def best_split(
    score: Callable[[int], SplitScore],
    *,
    most: int,
    n: int,
    landmarks: Iterable[int],
    rough: bool = False,
) -> tuple[int, SplitScore]:
    """The k ≤ `most` with the best score, by bisection around the local minima on a geometric grid.

    `landmarks` are the splits at which a score may have a kink. A `rough` search is for scores
    that are costly and only estimated.
    """
    marks = {mark for mark in landmarks if mark <= most}
    grid = {*range(3 if rough else _FIRST_SPLITS), *marks, min(most, n)}
    octaves = min(most, n).bit_length()
    grid |= {2**power for power in range(0, octaves, 2 if rough else 2 + octaves // _MOST_POWERS)}
    if not rough:
        grid |= {mark + step for mark in marks for step in (-1, 1)}
    scores = {k: score(k) for k in sorted(grid) if 0 <= k <= most}
    # Beyond n the grid goes on only until the bound rises again.
    k = max(2 ** n.bit_length(), _FIRST_SPLITS)
    while n < most and k < min(4 * most, n * _MOST_BEYOND_N):
        best = scores[_best(scores)]
        scores[min(k, most)] = farthest = score(min(k, most))
        if not best.shortfall and best.bound < farthest.bound:
            break
        k *= 4
    while splits := _next_splits(scores, rough=rough):
        scores |= {k: score(k) for k in splits}
    k = _best(scores)
    return k, scores[k]
