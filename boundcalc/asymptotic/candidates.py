"""Which sequences of splits to try. A poor guess here costs a verdict, and never falsifies one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import sympy

from boundcalc.asymptotic.algebra.positions import round_down, size, unrounded
from boundcalc.asymptotic.algebra.series import expand
from boundcalc.asymptotic.trial import Trial
from boundcalc.expressions import constants
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import HALF, LINEAR, ONE, Order, iterated_log, n

Attempt = Callable[[sympy.Expr], Trial]

_STANDARD = (iterated_log(1), LINEAR**HALF, *(LINEAR / iterated_log(j) for j in range(1, 7)))
_BALANCING_STEPS = 3
_TINY_SHARE = sympy.Rational(1, 10**6)


def best_witness(trial_at: Attempt, marks: Sequence[sympy.Expr]) -> Trial | None:
    """Of the splits tried, the one that meets the conditions with the least excess risk.

    `marks` are the places where blocks end. Between equal orders the smaller split wins.
    """
    small = [unrounded(mark) for mark in marks if size(mark) < LINEAR]
    guesses = dict.fromkeys([sympy.S.Zero, *small, *(order.as_expr() for order in _STANDARD)])
    trials = [trial_at(round_down(guess)) for guess in guesses]
    trials.sort(key=lambda trial: (trial.k_order, int(trial.k) if trial.k.is_Integer else 0))
    best, tried = None, []
    for trial in trials:
        tried.append(trial)
        if best is not None and trial.head_cost >= best.excess:
            break
        # Without rank terms a larger k is always better, but past n/log n only by a logarithm.
        if best is not None and not trial.ranked and trial.k_order > _STANDARD[2]:
            break
        best = _better(best, trial)
    for _ in range(_BALANCING_STEPS):
        if (k := _balancing_split(tried)) is not None:
            tried.append(trial_at(round_down(k.as_expr())))
            best = _better(best, tried[-1])
    return best


def any_witness(trial_at: Attempt, marks: Sequence[sympy.Expr]) -> Trial | None:
    """A split that meets the conditions. If one does, so does any larger one with k = o(n)."""
    largest = trial_at(round_down(_STANDARD[-1].as_expr()))
    if largest.succeeds:
        return largest
    beyond = any(_STANDARD[-1] <= size(mark) < LINEAR for mark in marks)
    if beyond or not any(limit.fails for limit in largest.limits):
        return best_witness(trial_at, marks)
    return None


def _better(best: Trial | None, trial: Trial) -> Trial | None:
    with suppress(Undecided):
        if trial.succeeds and (best is None or trial.excess < best.excess):
            return trial
    return best


def _balancing_split(tried: list[Trial]) -> Order | None:
    """A secant step, in logarithms, towards the k at which the head costs as much as the tail."""
    points = []
    for trial in tried:
        with suppress(Undecided):
            if not (trial.head_cost.extreme or trial.tail_cost.extreme):
                points.append((trial.k_order, trial.tail_cost / trial.head_cost))
    below = [point for point in points if point[1] >= ONE]
    above = [point for point in points if point[1] <= ONE]
    if not below or not above:
        return None
    (small, high), (large, low) = max(below), min(above)
    if small >= large or high == ONE or low == ONE:
        return None
    (run_order, run), (fall_order, fall) = (large / small).log()[0], (high / low).log()[0]
    if run_order != fall_order or not (run / fall).is_Rational:
        return None
    guesses = (large * low ** (run / fall), small * high ** (run / fall))
    return next((k for k in guesses if small < k < large), None)


def linear_splits(marks: Sequence[sympy.Expr]) -> Iterator[sympy.Expr]:
    """Splits c·n for the lemma, with ever smaller c, since a block of c·n coordinates can hide."""
    yield n / 2
    for mark in marks:
        if size(mark) == LINEAR:
            share = expand(unrounded(mark)).summands[0][1]
            yield n / max(2, constants.floor(2 / share))
    yield _TINY_SHARE * n
