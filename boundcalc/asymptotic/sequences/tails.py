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
from boundcalc.asymptotic.sequences.ramps import Ramp
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import INFINITE, ONE, ZERO, Order, n

Shares = list[tuple[Ramp, sympy.Expr]]


class _Stage(NamedTuple):
    taken: sympy.Expr
    least_taken: Order
    head: list[Ramp]
    left: list[Ramp]


def tail(ramps: Sequence[Ramp], k: sympy.Expr) -> list[Ramp]:
    """The ramps without their k largest values."""
    return divide(ramps, k)[1]


def divide(ramps: Sequence[Ramp], k: sympy.Expr) -> tuple[list[Ramp], list[Ramp]]:
    """The k largest values, and the others."""
    *_, last = _stages(ramps, k)
    if any(ramp.upper == INFINITE for ramp in last.left):
        return last.head, last.left  # none is largest, and the width stays infinite whichever k go
    if last.left and (last.taken != k or any(ramp.upper > last.least_taken for ramp in last.left)):
        raise Undecided("which variances are the largest, where blocks interleave")
    return last.head, last.left


def divide_at(ramps: Sequence[Ramp], level: Order) -> tuple[list[Ramp], list[Ramp]]:
    """Values that are ≳ level, and the others, which are ≲ level."""
    shares = [(ramp, ramp.count_above(level)) for ramp in ramps]
    return (
        [ramp.head(count) for ramp, count in shares if count != 0],
        [rest for ramp, count in shares for rest in ramp.without(count)],
    )


def boundaries(ramps: Sequence[Ramp]) -> list[sympy.Expr]:
    """The splits below n, as far as they can be found, at which one ramp gives way to another."""
    found = []
    with suppress(Undecided):
        for stage in _stages(ramps, n):
            found.append(stage.taken)
    return found


def _stages(ramps: Sequence[Ramp], k: sympy.Expr) -> Iterator[_Stage]:
    taken, least_taken, left = sympy.S.Zero, INFINITE, list(ramps)
    head: list[Ramp] = []
    # Each stage empties a ramp or brings the leading ramps down to another.
    for _ in range(3 * len(left) + 2):
        yield _Stage(taken, least_taken, head, left)
        if not left or taken == k or any(ramp.upper == INFINITE for ramp in left):
            return
        for ramp, count in _next_shares(left, k - taken):
            if count != 0:
                taken += count
                head = [*head, ramp.head(count)]
                least_taken = min(least_taken, head[-1].lower)
                left = [other for other in left if other is not ramp] + ramp.without(count)


def _next_shares(ramps: list[Ramp], wanted: sympy.Expr) -> Shares:
    top = max(ramp.upper for ramp in ramps)
    leaders = [ramp for ramp in ramps if ramp.upper == top]
    for ramp in leaders:
        if ramp.is_flat:
            return [(ramp, smaller(ramp.count, wanted))]
    # Down to this level nothing but the leaders counts, and none of them ends.
    level = max(ramp.lower if ramp in leaders else ramp.upper for ramp in ramps)
    if shares := _final_shares(leaders, wanted, level):
        return shares
    shares = [(ramp, ramp.count_above(level)) for ramp in leaders]
    if level == ZERO or not at_least(wanted, sympy.Add(*(count for _, count in shares))):
        ramp, count = max(shares, key=lambda share: size(share[1]))
        return [(ramp, smaller(count, wanted))]
    return shares


def _final_shares(leaders: list[Ramp], wanted: sympy.Expr, level: Order) -> Shares:
    """Share out all that is wanted among the leaders, unless that takes them below the level."""
    even = wanted if len(leaders) == 1 else round_down(unrounded(wanted) / len(leaders))
    if len(leaders) > 1 and size(wanted) == ONE:
        return [(leaders[0], smaller(leaders[0].count, wanted))]
    reached = [ramp.head(even).lower if at_least(ramp.count, even) else ZERO for ramp in leaders]
    threshold = max(reached)
    if threshold == ZERO or threshold < level:
        return []
    slowest = leaders[reached.index(threshold)]
    shares = [
        (ramp, even if low == threshold else smaller(ramp.count_above(threshold), even))
        for ramp, low in zip(leaders, reached, strict=True)
        if ramp is not slowest
    ]
    shares = _in_proportion(shares, even, wanted)
    rest = wanted - sympy.Add(*(count for _, count in shares))
    if not at_least(rest, 0):
        return []
    return [*shares, (slowest, smaller(slowest.count, rest))]


def _in_proportion(shares: Shares, even: sympy.Expr, wanted: sympy.Expr) -> Shares:
    """Scale up shares that, with one of `even`, reach a common level. Exponentials need that."""
    weights = {
        ramp: expand(unrounded(count) / unrounded(even)).parts()[1]
        for ramp, count in shares
        if size(count) == size(even)
    }
    unit = unrounded(wanted) / (1 + sum(weights.values()))
    return [
        (ramp, smaller(ramp.count, round_down(weights[ramp] * unit)) if ramp in weights else count)
        for ramp, count in shares
    ]
