"""Arithmetic on expansions, which say that f(i) ∈ Σ coefficient × order for every i ≥ start.

Terms come fastest first. All are exact but the last, whose interval holds whatever was cut off.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import TypeAlias

import sympy

from boundcalc.expressions import tail_coefficients as co, tree
from boundcalc.expressions.constants import iv
from boundcalc.expressions.orders import LINEAR, LOG_LOG, ONE, Order, Summands, iterated_log, merge
from boundcalc.expressions.tail_coefficients import Coefficient
from boundcalc.expressions.tree import Node
from boundcalc.numerics.intervals import Interval, ends, exp_interval, power_interval
from boundcalc.numerics.numbers import Count, high_precision
from boundcalc.numerics.work import spend

Term: TypeAlias = tuple[Order, Coefficient]
Terms: TypeAlias = list[Term]

UNIT, FROM_ONE, POSITIVE = iv.mpf([0, 1]), iv.mpf([1, "inf"]), iv.mpf([0, "inf"])


@lru_cache(maxsize=2**14)
def order_at(order: Order, index: Count) -> Interval:
    spend(25)
    if order == LINEAR:
        return iv.mpf(index)
    if depth := order.log_depth:
        return iv.log(order_at(iterated_log(depth - 1), index))
    logs = (co.interval(c) * order_at(summand, index) for summand, c in order.log())
    return exp_interval(sum(logs, iv.mpf(0)))


@lru_cache(maxsize=4096)
def log_slope(order: Order) -> Summands:
    """The derivative of log(order) by i, exactly."""
    slope: Summands = ()
    for summand, c in order.log():
        if summand.log_depth:
            slope = merge(slope, ((summand.derivative(), c),))
        else:
            slope = merge(slope, tuple((summand * o, co.mul(c, d)) for o, d in log_slope(summand)))
    return slope


@lru_cache(maxsize=2**14)
def span(order: Order, start: Count) -> Interval:
    """Encloses the order for every i ≥ start ≥ 16."""
    if order == ONE:
        return iv.mpf(1)
    slope = log_slope(order)
    least, most = ends(over(slope, slope[0][0], start))
    return (UNIT if most <= 0 else FROM_ONE if least >= 0 else POSITIVE) * order_at(order, start)


def over(terms: Sequence[Term], order: Order, start: Count) -> Interval:
    """Encloses the terms' sum divided by an order."""
    if not terms:
        return iv.mpf(0)
    spend(3 * len(terms))
    lead = terms[0][0]
    relative = sum((co.interval(c) * span(own / lead, start) for own, c in terms), iv.mpf(0))
    return relative * span(lead / order, start)


class _Arithmetic:
    """Keeps `depth` exact terms of each result."""

    def __init__(self, start: Count, depth: int) -> None:
        self.start, self.depth = start, depth

    def sum(self, terms: Iterable[Term]) -> Terms:
        collected: Terms = []
        for order, coefficient in sorted(terms, key=lambda term: term[0], reverse=True):
            spend(1.5)
            if collected and collected[-1][0] == order:
                coefficient = co.add(collected.pop()[1], coefficient)
            collected.append((order, coefficient))
        ordered = [(order, c) for order, c in collected if ends(co.interval(c)) != (0, 0)]
        for place, (order, coefficient) in enumerate(ordered[:-1]):
            if place == self.depth or not isinstance(coefficient, sympy.Expr):
                return [*ordered[:place], (order, over(ordered[place:], order, self.start))]
        return ordered

    def product(self, left: Terms, right: Terms) -> Terms:
        return self.sum((a * b, co.mul(c, d)) for a, c in left for b, d in right)

    def factored(self, terms: Terms) -> tuple[Order, Coefficient, Terms]:
        """The expansion as order · coefficient · (1 + small), with |small| ≤ ½."""
        order, lead = terms[0] if terms else (ONE, sympy.S.Zero)
        if len(terms) <= 1:
            return order, lead, []
        if co.sign(lead):
            small = [
                (o / order, co.mul(c, co.power(lead, sympy.S.NegativeOne))) for o, c in terms[1:]
            ]
            if ends(abs(self.reach(small)))[1] <= 0.5:
                return order, lead, small
        return order, over(terms, order, self.start), []

    def reach(self, small: Terms) -> Interval:
        """Encloses everything between 0 and the terms' sum."""
        return UNIT * over(small, ONE, self.start)

    def taylor(self, small: Terms, series: list[sympy.Expr], remainder: Interval) -> Terms:
        """Σ series[k]·small^k, with the last term times `remainder`, as in Lagrange's form."""
        terms: Terms = [(ONE, co.mul(series[-1], remainder))]
        for coefficient in reversed(series[:-1] if small else series[:1]):
            terms = self.sum([(ONE, coefficient), *self.product(small, terms)])
        return terms

    def power(self, terms: Terms, exponent: sympy.Expr) -> Terms:
        order, lead, small = self.factored(terms)
        leading: Terms = [(order**exponent, co.power(lead, exponent))]
        if not small:
            return self.sum(leading)
        series, lowered = [sympy.S.One], exponent
        for k in range(1, self.depth + 1):
            series.append(co.mul(series[-1], lowered / k))
            lowered -= 1
        remainder = power_interval(1 + self.reach(small), co.interval(lowered))
        return self.product(leading, self.taylor(small, series, remainder))

    def log(self, terms: Terms) -> Terms:
        order, lead, small = self.factored(terms)
        series = [sympy.Rational(-((-1) ** k), k) for k in range(1, self.depth + 1)]
        rest = self.taylor(
            small, [sympy.S.Zero, *series], 1 / (1 + self.reach(small)) ** self.depth
        )
        # Orders stop at log log i. The next logarithm lies between 0 and that one, for i ≥ 16.
        large = [(LOG_LOG, co.mul(c, UNIT)) if m.log_depth > 2 else (m, c) for m, c in order.log()]
        return self.sum([*large, (ONE, co.log(lead)), *rest])

    def exp(self, terms: Terms) -> Terms:
        large = [term for term in terms if term[0] > ONE]
        if large and not isinstance(large[-1][1], sympy.Expr):
            # That is no order, so it is bounded by one: from below if it grows, else from above.
            grows = co.sign(large[0][1]) > 0
            end = ends(co.interval(large[-1][1]))[not grows]
            if high_precision.isinf(end):
                return [(ONE, exp_interval(over(terms, ONE, self.start)))]
            bound = self.sum([*large[:-1], (large[-1][0], co.constant(tree.number(end or 0)))])
            return [(Order.from_log(tuple(bound)), FROM_ONE if grows else UNIT)]
        order, bounded = Order.from_log(tuple(large)), terms[len(large) :]
        small = [term for term in bounded if term[0] != ONE]
        if ends(abs(reach := self.reach(small)))[1] > 1:
            return [(order, exp_interval(over(bounded, ONE, self.start)))]
        series = [1 / sympy.factorial(k) for k in range(self.depth + 1)]
        lead = co.exp(next((c for own, c in bounded if own == ONE), sympy.S.Zero))
        return self.product([(order, lead)], self.taylor(small, series, exp_interval(reach)))


@lru_cache(maxsize=2**13)
def expand(node: Node, start: Count, depth: int) -> Terms:
    """The tree for i ≥ start ≥ 16, or Undefined."""
    arithmetic = _Arithmetic(start, depth)
    if not node.names:
        return arithmetic.sum([(ONE, co.constant(node))])
    node = tree.as_exponential(node)
    if node.op == "name":
        return [(LINEAR, sympy.S.One)]
    inner = expand(node.args[0], start, depth)
    spend(10)
    match node.op:
        case "add":
            return arithmetic.sum([*inner, *expand(node.args[1], start, depth)])
        case "mul":
            return arithmetic.product(inner, expand(node.args[1], start, depth))
        case "pow":
            return arithmetic.power(inner, co.constant(node.args[1]))
        case "exp":
            return arithmetic.exp(inner)
    return arithmetic.log(inner)
