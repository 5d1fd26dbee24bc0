"""Values of a formula at given i, or between two. Where parts cancel, its expansion stands in."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from boundcalc.expressions import enclosure, tail_bounds, tail_coefficients as co
from boundcalc.expressions.constants import iv
from boundcalc.expressions.orders import LINEAR, Order, iterated_log
from boundcalc.expressions.tail_expansion import Terms, expand, order_at, span
from boundcalc.expressions.tree import Node
from boundcalc.numerics.intervals import Interval, Undefined, ends, intervals
from boundcalc.numerics.numbers import Count, Floats, Real, high_precision
from boundcalc.numerics.work import spend

_ROUNDING, _UNDERFLOW = 2.3e-16, 1e-307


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


def _float_order(order: Order, index: Floats) -> tuple[Floats, Floats]:
    """Float values, and bounds on their relative errors."""
    if order == LINEAR:
        return index, np.full_like(index, _ROUNDING)
    if depth := order.log_depth:
        values, errors = _float_order(iterated_log(depth - 1), index)
        return np.log(values), errors / np.log(values) + _ROUNDING
    logs, errors = np.zeros_like(index), np.full_like(index, _ROUNDING)
    for m, c in order.log():
        values, own_errors = _float_order(m, index)
        part = float(ends(co.interval(c))[0]) * values
        logs += part
        errors += abs(part) * (own_errors + _ROUNDING) + abs(logs) * _ROUNDING / 2
    return np.exp(logs), np.expm1(errors)


def _float_terms(terms: Terms, index: Floats) -> tuple[Floats, Floats]:
    """Float values of an expansion, and bounds on their absolute errors."""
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


def float_values(node: Node, index: Floats, floor: float = 0) -> tuple[Floats, NDArray[np.bool_]]:
    """Float values at many i, and a mask of those that are good to 12 digits, or to within `floor`.

    The caller takes `value_at` for the others, which is far slower. So where the formula cancels in
    floats, its expansion is tried first.
    """

    def is_good(values: Floats, errors: Floats) -> NDArray[np.bool_]:
        return (errors < 2e-13 * abs(values) + floor) & (abs(values) < 1e300)

    with np.errstate(all="ignore"):
        values, errors = enclosure.floats_and_errors(node, index)
        if (good := is_good(values, errors)).all():
            return values, good
        for start, stop in pairwise((*tail_bounds.SHARED_STARTS[1:], np.inf)):
            if (wanted := ~good & (start <= index) & (index < stop)).any():
                with suppress(Undefined):
                    terms = expand(node, start, tail_bounds.DEPTHS[-1])
                    values[wanted], errors[wanted] = _float_terms(terms, index[wanted])
        return values, is_good(values, errors)
