"""Which sequences of splits to try. A poor guess here costs a verdict, and never falsifies one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import sympy

from boundcalc.asymptotic.algebra.positions import round_down, size, unrounded
from boundcalc.asymptotic.algebra.series import expand
from boundcalc.asymptotic.splits import SplitSequence
from boundcalc.expressions import constants
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import HALF, LINEAR, ONE, Order, iterated_log, n

Attempt = Callable[[sympy.Expr], SplitSequence]

_STANDARD = (iterated_log(1), LINEAR**HALF, *(LINEAR / iterated_log(j) for j in range(1, 7)))
_BALANCING_STEPS = 3
_TINY_SHARE = sympy.Rational(1, 10**6)


def best_witness(split_at: Attempt, block_ends: Sequence[sympy.Expr]) -> SplitSequence | None:
    """Of the splits tried, the one that meets the conditions with the least excess risk.

    `block_ends` are the places where blocks end. Between equal orders the smaller split wins.
    """
    small = [unrounded(end) for end in block_ends if size(end) < LINEAR]
    guesses = dict.fromkeys([sympy.S.Zero, *small, *(order.as_expr() for order in _STANDARD)])
    splits = [split_at(round_down(guess)) for guess in guesses]
    splits.sort(key=lambda split: (split.k_order, int(split.k) if split.k.is_Integer else 0))
    best, tried = None, []
    for split in splits:
        tried.append(split)
        if best is not None and split.head_excess >= best.excess:
            break
        # Without rank terms a larger k is always better, but past n/log n only by a logarithm.
        if best is not None and not split.has_rank_terms and split.k_order > _STANDARD[2]:
            break
        best = _better(best, split)
    for _ in range(_BALANCING_STEPS):
        if (k := _balancing_split(tried)) is not None:
            tried.append(split_at(round_down(k.as_expr())))
            best = _better(best, tried[-1])
    return best


def any_witness(split_at: Attempt, block_ends: Sequence[sympy.Expr]) -> SplitSequence | None:
    """A split that meets the conditions. If one does, so does any larger one with k = o(n)."""
    largest = split_at(round_down(_STANDARD[-1].as_expr()))
    if largest.succeeds:
        return largest
    beyond = any(_STANDARD[-1] <= size(end) < LINEAR for end in block_ends)
    if beyond or not any(limit.fails for limit in largest.limits):
        return best_witness(split_at, block_ends)
    return None


def _better(best: SplitSequence | None, split: SplitSequence) -> SplitSequence | None:
    with suppress(Undecided):
        if split.succeeds and (best is None or split.excess < best.excess):
            return split
    return best


def _balancing_split(tried: list[SplitSequence]) -> Order | None:
    """A secant step, in logarithms, towards the k at which the head costs as much as the tail."""
    points = []
    for split in tried:
        with suppress(Undecided):
            if not (split.head_excess.extreme or split.tail_excess.extreme):
                points.append((split.k_order, split.tail_excess / split.head_excess))
    below = [point for point in points if point[1] >= ONE]
    above = [point for point in points if point[1] <= ONE]
    if not below or not above:
        return None
    (small, high), (large, low) = max(below), min(above)
    if small >= large or high == ONE or low == ONE:
        return None
    (rise_order, rise), (fall_order, fall) = (large / small).log()[0], (high / low).log()[0]
    if rise_order != fall_order or not (rise / fall).is_Rational:
        return None
    guesses = (large * low ** (rise / fall), small * high ** (rise / fall))
    return next((k for k in guesses if small < k < large), None)


def linear_splits(block_ends: Sequence[sympy.Expr]) -> Iterator[sympy.Expr]:
    """Splits c·n for the lemma, with ever smaller c, since a block of c·n coordinates can hide."""
    yield n / 2
    for end in block_ends:
        if size(end) == LINEAR:
            share = expand(unrounded(end)).summands[0][1]
            yield n / max(2, constants.floor(2 / share))
    yield _TINY_SHARE * n
