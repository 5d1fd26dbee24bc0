"""What is left of a spectrum once its k largest variances are split off.

If two vectors agree up to a constant factor, so do their sorted versions. So it is enough to take
out k values that are each ≳ every value left. That is checked at the end, however they were chosen.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import sympy

from boundcalc.asymptotic.algebra.positions import at_least, round_down, size, smaller, unrounded
from boundcalc.asymptotic.algebra.series import expand
from boundcalc.asymptotic.sequences.runs import MonotoneRun
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import INFINITE, ONE, ZERO, Order, n

Shares = list[tuple[MonotoneRun, sympy.Expr]]


class _Stage(NamedTuple):
    taken: sympy.Expr
    least_taken: Order
    head: list[MonotoneRun]
    left: list[MonotoneRun]


def tail(runs: Sequence[MonotoneRun], k: sympy.Expr) -> list[MonotoneRun]:
    """The runs without their k largest values."""
    return divide(runs, k)[1]


def divide(
    runs: Sequence[MonotoneRun], k: sympy.Expr
) -> tuple[list[MonotoneRun], list[MonotoneRun]]:
    """The k largest values, and the others."""
    *_, last = _stages(runs, k)
    if any(run.upper == INFINITE for run in last.left):
        return last.head, last.left  # none is largest, and the width stays infinite whichever k go
    if last.left and (last.taken != k or any(run.upper > last.least_taken for run in last.left)):
        raise Undecided("which variances are the largest, where blocks interleave")
    return last.head, last.left


def divide_at(
    runs: Sequence[MonotoneRun], level: Order
) -> tuple[list[MonotoneRun], list[MonotoneRun]]:
    """Values that are ≳ level, and the others, which are ≲ level."""
    shares = [(run, run.count_above(level)) for run in runs]
    return (
        [run.head(count) for run, count in shares if count != 0],
        [rest for run, count in shares for rest in run.without(count)],
    )


def boundaries(runs: Sequence[MonotoneRun]) -> list[sympy.Expr]:
    """The splits below n, as far as they can be found, at which one run gives way to another."""
    splits = []
    with suppress(Undecided):
        for stage in _stages(runs, n):
            splits.append(stage.taken)
    return splits


def _stages(runs: Sequence[MonotoneRun], k: sympy.Expr) -> Iterator[_Stage]:
    taken, least_taken, left = sympy.S.Zero, INFINITE, list(runs)
    head: list[MonotoneRun] = []
    # Each stage empties a run or brings the leading runs down to another.
    for _ in range(3 * len(left) + 2):
        yield _Stage(taken, least_taken, head, left)
        if not left or taken == k or any(run.upper == INFINITE for run in left):
            return
        for run, count in _next_shares(left, k - taken):
            if count != 0:
                taken += count
                head = [*head, run.head(count)]
                least_taken = min(least_taken, head[-1].lower)
                left = [other for other in left if other is not run] + run.without(count)


def _next_shares(runs: list[MonotoneRun], wanted: sympy.Expr) -> Shares:
    top = max(run.upper for run in runs)
    leaders = [run for run in runs if run.upper == top]
    for run in leaders:
        if run.is_flat:
            return [(run, smaller(run.count, wanted))]
    # Down to this level nothing but the leaders counts, and none of them ends.
    level = max(run.lower if run in leaders else run.upper for run in runs)
    if shares := _final_shares(leaders, wanted, level):
        return shares
    shares = [(run, run.count_above(level)) for run in leaders]
    if level == ZERO or not at_least(wanted, sympy.Add(*(count for _, count in shares))):
        run, count = max(shares, key=lambda share: size(share[1]))
        return [(run, smaller(count, wanted))]
    return shares


def _final_shares(leaders: list[MonotoneRun], wanted: sympy.Expr, level: Order) -> Shares:
    """Share out all that is wanted among the leaders, unless that takes them below the level."""
    even = wanted if len(leaders) == 1 else round_down(unrounded(wanted) / len(leaders))
    if len(leaders) > 1 and size(wanted) == ONE:
        return [(leaders[0], smaller(leaders[0].count, wanted))]
    reached = [run.head(even).lower if at_least(run.count, even) else ZERO for run in leaders]
    threshold = max(reached)
    if threshold == ZERO or threshold < level:
        return []
    slowest = leaders[reached.index(threshold)]
    shares = [
        (run, even if low == threshold else smaller(run.count_above(threshold), even))
        for run, low in zip(leaders, reached, strict=True)
        if run is not slowest
    ]
    shares = _in_proportion(shares, even, wanted)
    rest = wanted - sympy.Add(*(count for _, count in shares))
    if not at_least(rest, 0):
        return []
    return [*shares, (slowest, smaller(slowest.count, rest))]


def _in_proportion(shares: Shares, even: sympy.Expr, wanted: sympy.Expr) -> Shares:
    """Scale up shares that, with one of `even`, reach a common level. Exponentials need that."""
    weights = {
        run: expand(unrounded(count) / unrounded(even)).parts()[1]
        for run, count in shares
        if size(count) == size(even)
    }
    unit = unrounded(wanted) / (1 + sum(weights.values()))
    return [
        (run, smaller(run.count, round_down(weights[run] * unit)) if run in weights else count)
        for run, count in shares
    ]
