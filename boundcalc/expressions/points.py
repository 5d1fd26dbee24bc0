"""Values of a formula at given i, or between two. Where parts cancel, its expansion stands in."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from boundcalc.expressions import enclosure, tail_bounds, tail_coefficients as co
from boundcalc.expressions.constants import iv
from boundcalc.expressions.tail_expansion import expand, order_at, span
from boundcalc.expressions.tree import Node
from boundcalc.numerics.intervals import Interval, Undefined, ends, intervals
from boundcalc.numerics.numbers import Count, Real, high_precision


def _enclosures(node: Node, index: Count) -> Iterator[Interval]:
    for start in (tail_bounds.start_before(index), index):
        with suppress(Undefined):
            terms = expand(node, start, tail_bounds.DEPTHS[-1])
            yield sum((co.interval(c) * order_at(own, index) for own, c in terms), iv.mpf(0))


@lru_cache(maxsize=2**14)
def value_at(node: Node, index: Count, bits: int = 140) -> Real:
    """The value at i = `index`, correct to that many bits or at worst to 60, or Undefined."""
    expanded = _enclosures(node, index) if index >= tail_bounds.LEAST_START else ()
    return enclosure.value_at(node, index, bits=bits, otherwise=expanded)


def _expanded_on(node: Node, first: Count, last: Count) -> Interval:
    start, total = tail_bounds.start_before(first), iv.mpf(0)
    for order, coefficient in expand(node, start, tail_bounds.DEPTHS[-1]):
        places = ends(order_at(order, first)) + ends(order_at(order, last))
        if ends(reach := span(order, first)) != (0, high_precision.inf):  # then it is monotone
            reach = iv.mpf([min(places), max(places)])
        total += co.interval(coefficient) * reach
    return total


def enclose_between(node: Node, first: Count, last: Count) -> Interval:
    """As `enclose`, but where a sum loses its sign to cancellation, its expansion narrows it."""
    context = intervals()
    if not node.names or not node.args or first < tail_bounds.LEAST_START:
        return enclosure.enclose(node, context.mpf([first, last]))
    interval = enclosure.apply(node.op, [enclose_between(arg, first, last) for arg in node.args])
    low, high = ends(interval)
    if node.op == "add" and low < 0 < high:
        with suppress(Undefined):
            least, most = ends(_expanded_on(node, first, last))
            return context.mpf([max(low, least), min(high, most)])
    return interval
