"""The places where a formula in i changes its character.

A narrow bump, or a term that leads only for a while, can lie between all the nodes of a rule. But
it starts where two summands trade places, or where the argument of exp or log passes 1 in size.
A panel that ends at such a place has a node there.
"""

from functools import lru_cache
from itertools import pairwise, takewhile

from boundcalc.expressions import tail_bounds, tree
from boundcalc.expressions.monotonicity import middle
from boundcalc.expressions.points import value_at
from boundcalc.expressions.tree import Node
from boundcalc.numerics.intervals import Undefined
from boundcalc.numerics.numbers import Count


@lru_cache(maxsize=2**14)
def _is_larger(left: Node, right: Node, index: Count) -> bool | None:
    try:
        return bool(abs(value_at(left, index, 60)) > abs(value_at(right, index, 60)))
    except Undefined:
        return None


def _crossing(left: Node, right: Node, low: Count, high: Count) -> Count:
    for _ in range(400):
        if (cut := middle(low, high)) in (low, high):
            break
        low, high = (
            (cut, high)
            if _is_larger(left, right, cut) == _is_larger(left, right, low)
            else (low, cut)
        )
    return low


@lru_cache(maxsize=1024)
def breakpoints(node: Node, last: Count) -> frozenset[Count]:
    """The breakpoints from i = 1 to a finite `last`."""
    node = tree.as_exponential(node)
    if not node.names or node.op == "name":
        return frozenset()
    inside = frozenset().union(*(breakpoints(arg, last) for arg in node.args))
    if node.op in ("mul", "pow"):
        return inside
    left, right = node.args if node.op == "add" else (node.args[0], tree.ONE)
    # A breakpoint lies between its place and the next, and either may be the one that stands out.
    beside = {place + step for place in inside for step in (0, 1) if place < last}
    grid = sorted({1, last, *beside, *takewhile(lambda start: start < last, tail_bounds.starts(1))})
    return inside | {
        _crossing(left, right, low, high)
        for low, high in pairwise(grid)
        if _is_larger(left, right, low) != _is_larger(left, right, high)
    }
