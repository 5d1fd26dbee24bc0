"""Values of a formula at given i, or between two. Where parts cancel, its expansion stands in."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

import numpy as np

from boundcalc.expressions import coefficients as co, enclosure, tail_bounds
from boundcalc.expressions.expansion import Terms, expand, order_at, span
from boundcalc.expressions.growth import LINEAR, LOGARITHMS, Order
from boundcalc.expressions.tree import Node
from boundcalc.numerics.intervals import Interval, Undefined, ends, intervals
from boundcalc.numerics.numbers import Count, Floats, Real, high_precision
from boundcalc.numerics.work import spend

_ROUNDING, _UNDERFLOW = 2.3e-16, 1e-307


def _enclosures(node: Node, index: Count) -> Iterator[Interval]:
    for start in (tail_bounds.start_before(index), index):
        with suppress(Undefined):
            terms = expand(node, start, tail_bounds.DEPTHS[-1])
            yield sum((co.interval(c) * order_at(own, index) for own, c in terms), co.iv.mpf(0))


@lru_cache(maxsize=2**14)
def value_at(node: Node, index: Count, bits: int = 140) -> Real:
    """The value at i = `index`, correct to that many bits or at worst to 60, or Undefined."""
    expanded = _enclosures(node, index) if index >= tail_bounds.LEAST_START else ()
    return enclosure.value_at(node, index, bits=bits, otherwise=expanded)


def _expanded_on(node: Node, first: Count, last: Count) -> Interval:
    start, total = tail_bounds.start_before(first), co.iv.mpf(0)
    for order, coefficient in expand(node, start, tail_bounds.DEPTHS[-1]):
        places = ends(order_at(order, first)) + ends(order_at(order, last))
        if ends(reach := span(order, first)) != (0, high_precision.inf):  # then it is monotone
            reach = co.iv.mpf([min(places), max(places)])
        total += co.interval(coefficient) * reach
    return total


def enclose_between(node: Node, first: Count, last: Count) -> Interval:
    """As `enclose`, but where a sum loses its sign to cancellation, its expansion narrows it."""
    context = intervals()
    if not node.names or not node.args or first < tail_bounds.LEAST_START:
        return enclosure.enclose(node, context.mpf([first, last]))
    found = enclosure.apply(node.op, [enclose_between(arg, first, last) for arg in node.args])
    low, high = ends(found)
    if node.op == "add" and low < 0 < high:
        with suppress(Undefined):
            least, most = ends(_expanded_on(node, first, last))
            return context.mpf([max(low, least), min(high, most)])
    return found


def _float_order(order: Order, index: Floats) -> tuple[Floats, Floats]:
    """Float values, and bounds on their relative errors."""
    if order == LINEAR:
        return index, np.full_like(index, _ROUNDING)
    if order in LOGARITHMS:
        values, errors = _float_order(LOGARITHMS[order], index)
        return np.log(values), errors / np.log(values) + _ROUNDING
    logs, errors = np.zeros_like(index), np.full_like(index, _ROUNDING)
    for m, c in order.log:
        values, own_errors = _float_order(m, index)
        part = float(ends(c.interval)[0]) * values
        logs += part
        errors += abs(part) * (own_errors + _ROUNDING) + abs(logs) * _ROUNDING / 2
    return np.exp(logs), np.expm1(errors)


def _float_terms(terms: Terms, index: Floats) -> tuple[Floats, Floats]:
    spend(15 * len(terms))
    total, errors = np.zeros_like(index), np.zeros_like(index)
    for order, coefficient in terms:
        low, high = map(float, ends(co.interval(coefficient)))
        size = max(abs(low), abs(high))
        values, relative = _float_order(order, index)
        total += low * values
        errors += values * (high - low + size * (relative + _ROUNDING) + _UNDERFLOW)
        errors += abs(total) * _ROUNDING + (1 + size) * _UNDERFLOW
    return total, errors


def expanded_floats(node: Node, index: Floats) -> tuple[Floats, Floats]:
    """As `float_values`, from the expansion. The error is infinite where there is none."""
    values, errors = np.zeros_like(index), np.full_like(index, np.inf)
    for start, stop in pairwise((*tail_bounds.SHARED_STARTS[1:], np.inf)):
        if (inside := (start <= index) & (index < stop)).any():
            with suppress(Undefined):
                terms = expand(node, start, tail_bounds.DEPTHS[-1])
                values[inside], errors[inside] = _float_terms(terms, index[inside])
    return values, errors
