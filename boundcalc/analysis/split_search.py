"""Chooses the split, from few of its values.

Every split gives a valid bound, so a miss here can cost tightness but never correctness.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise

from boundcalc.numerics.numbers import Real

_SCANNED = 16
_GRID = 16  # powers of two that are tried at first, at most
_FITS = 14  # steps by fitted curves. Those close in slowly on a kink, so bisection takes over.
_MINIMA_REFINED = 3
_MOST_BEYOND_N = 2**16  # a norm bound may need k ≫ n, as R grows only like k on a power law


@dataclass(frozen=True)
class SplitScore:
    """How good a split is. `miss` is 0 if it meets the hypotheses, and else the largest factor by
    which one fails. `bound` is the conclusion's value even then, or inf if it has none."""

    miss: Real
    bound: Real
    misses: tuple[Real, ...] = ()  # of each hypothesis

    @cached_property
    def key(self) -> tuple[bool, Real]:
        return bool(self.miss), self.miss or self.bound

    def close_to(self, other: "SplitScore", tolerance: float) -> bool:
        (unmet, value), (other_unmet, other_value) = self.key, other.key
        if unmet != other_unmet:
            return False
        return value == other_value or abs(value - other_value) <= tolerance * min(
            value, other_value
        )

    def beats(self, other: "SplitScore") -> bool:
        return self.key < other.key and not self.close_to(other, 1e-13)


HOPELESS = SplitScore(math.inf, math.inf)


def _best(merits: dict[int, SplitScore]) -> int:
    """The least k among those that tie but for rounding."""
    best = min(merits, key=lambda k: merits[k].key)
    return min(k for k in merits if not merits[best].beats(merits[k]))


def _power_between(low: int, high: int) -> int | None:
    """The middle one of the powers of two strictly between them, if there is any."""
    least, most = low.bit_length(), (high - 1).bit_length() - 1
    return 2 ** ((least + most) // 2) if least <= most else None


def _is_narrow(around: list[int]) -> bool:
    """Whether a curve fits these three, and would save more steps than it costs."""
    return len(around) == 3 and 8 < around[2] - around[0] <= 3 * around[0]


def _inside(around: list[int], step: int, *, least: int) -> int | None:
    """Splits nearer than `least` are alike. So then a probe on the open side closes the search."""
    (low, k, high), least = around, max(1, least)
    if abs(step) < least:
        step = least if high - k > k - low else -least
    return k + step if low < k + step < high else None


def _vertex(merits: dict[int, SplitScore], around: list[int], tolerance: float) -> int | None:
    """The next k to try in a dip, by the parabola in log k through it and the two nearest."""
    k = around[1]
    ks = sorted(filter(None, merits), key=lambda j: abs(j - k))[:3]
    unmet, values = zip(*(merits[j].key for j in ks), strict=True)
    if len(set(unmet)) > 1 or not all(0 < value < math.inf for value in values):
        return None
    x, y = (math.log1p((j - k) / k) for j in ks[1:])
    to_x, to_y = float(values[1] / values[0] - 1) / x, float(values[2] / values[0] - 1) / y
    if x == y or not 0 < (bend := (to_y - to_x) / (y - x)) < math.inf:
        return None
    step = round(k * math.expm1(min((x - to_x / bend) / 2, 2)))
    return _inside(around, step, least=int(k * min(0.1, math.sqrt(tolerance / bend) / 2)))


def _kink(merits: dict[int, SplitScore], around: list[int], tolerance: float) -> int | None:
    """The next k to try in a dip where one hypothesis takes over from another as the worst."""
    low, k, high = around
    rows = [merits[j].misses for j in around]
    if not all(0 < max(row, default=0) < math.inf for row in rows):
        return None
    first, middle, last = (row.index(max(row)) for row in rows)
    if first == last or not all(row[first] and row[last] for row in rows):
        return None
    other = high if middle == first else low
    here, there = (float(merits[j].misses[first] / merits[j].misses[last]) for j in (k, other))
    if not 1e-300 < here / there < 1e300 or here == there:
        return None
    step = round(k * ((other / k) ** (math.log(here) / math.log(here / there)) - 1))
    return _inside(around, step, least=int(k * tolerance / 2))


def _crossing(merits: dict[int, SplitScore], met: int, unmet: int) -> int | None:
    """The next k to try where a hypothesis starts to fail, by the line through two misses."""
    behind = [k for k in merits if k and (k - unmet) * (unmet - met) > 0]
    if not behind or not 8 < abs(met - unmet) <= 3 * min(met, unmet):
        return None
    other = min(behind, key=lambda k: abs(k - unmet))
    near, far = merits[unmet].miss, merits[other].miss
    if not 1 <= near < far < 1e300 or not (rise := math.log1p(far / near - 1)):
        return None
    reach = -math.log1p((other - unmet) / unmet) * math.log(near) / rise
    part = unmet * math.expm1(min(reach, 2)) / (met - unmet)
    step = max(1, int(abs(met - unmet) * min(part, 63 / 64)))
    return unmet + (step if met > unmet else -step)


def _next_splits(
    merits: dict[int, SplitScore], step: int, *, rough: bool, smooth: bool
) -> set[int]:
    by_fits = smooth and not rough and step < _FITS
    tolerance = 1e-2 if rough else 1e-9
    ks = sorted(merits)
    best = merits[winner := _best(merits)]
    # The grid leaves out powers of two, and those beside the best are always tried.
    beside = {_power_between(*gap) for gap in pairwise(ks) if winner in gap and not rough}
    minima = []
    for place, k in enumerate(ks):
        neighbours = ks[max(place - 1, 0) : place + 2]
        if merits[k] != HOPELESS and not any(merits[j].beats(merits[k]) for j in neighbours):
            minima.append((k, neighbours))
    gaps: set[tuple[int, int]] = set()
    for k, neighbours in sorted(minima, key=lambda entry: merits[entry[0]].key)[:_MINIMA_REFINED]:
        # The closest miss needs fewer digits than a bound, unless it all but holds.
        enough = max(tolerance, 1e-4) if merits[k].miss > 1.01 and k > 1000 else tolerance
        if all(merits[j].close_to(merits[k], enough) for j in neighbours):
            continue
        stopped = (
            merits[j].miss and merits[j].bound < best.bound and abs(j - k) < k / 4
            for j in neighbours
        )
        if smooth and k == winner and not best.miss and any(stopped):
            continue  # this is no dip but an edge, which is dealt with below
        fits = (fit(merits, neighbours, enough) for fit in (_kink, _vertex))
        if by_fits and _is_narrow(neighbours) and (guess := next(filter(None, fits), None)):
            beside.add(guess)
        else:
            gaps.update(pairwise(neighbours))
    for low, high in pairwise(ks):
        # The bound may fall all the way to where a hypothesis stops it.
        met, unmet = (high, low) if merits[low].miss else (low, high)
        is_edge = merits[unmet].miss and not merits[met].miss
        if is_edge and merits[unmet].bound < best.bound and high - low > tolerance * low:
            if by_fits and (crossing := _crossing(merits, met, unmet)):
                beside.add(crossing)
            else:
                gaps.add((low, high))
    halves = {(not rough and _power_between(a, b)) or (a + b) // 2 for a, b in gaps if b - a > 1}
    return {k for k in beside | halves if k}


def best_split(
    merit: Callable[[int], SplitScore],
    *,
    most: int,
    n: int,
    landmarks: Iterable[int],
    smooth: bool = False,
    rough: bool = False,
) -> tuple[int, SplitScore]:
    """The k ≤ `most` of best merit: a geometric grid and the landmarks, then a search around
    their local minima. A `smooth` merit has kinks only at landmarks, or nearly.
    A `rough` search is for merits that are costly and only estimated."""
    marks = {mark for mark in landmarks if mark <= most}
    grid = {*range(3 if rough else 2 if smooth else _SCANNED), *marks, min(most, n)}
    octaves = min(most, n).bit_length()
    grid |= {2**power for power in range(0, octaves, 2 if rough else 2 + octaves // _GRID)}
    if not rough:
        grid |= {mark + step for mark in marks for step in (-1, 1)}
    merits = {k: merit(k) for k in sorted(grid) if 0 <= k <= most}
    k = max(2 ** n.bit_length(), _SCANNED)
    while n < most and k < min(4 * most, n * _MOST_BEYOND_N):
        best = merits[_best(merits)]
        merits[min(k, most)] = farthest = merit(min(k, most))
        if not best.miss and best.bound < farthest.bound:
            break
        k *= 4
    for step in count():
        if not (fresh := _next_splits(merits, step, rough=rough, smooth=smooth)):
            break
        merits |= {k: merit(k) for k in fresh}
    k = _best(merits)
    return k, merits[k]
