"""Proved bounds on an expression for all i beyond some point, however far i goes.

An expansion says f(i) ∈ Σ C·i^a·log(i)^b·log(log(i))^c for every i ≥ start, with each C an
interval. That settles signs and convergence, which no number of evaluations could.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import TypeAlias

from boundcalc.errors import ComputationError
from boundcalc.model import enclosure
from boundcalc.model.enclosure import Interval, Undefined, ends
from boundcalc.model.expression import Node, as_exponential
from boundcalc.model.numbers import LOG_LIMIT, Count, Real, as_count, wide

Order: TypeAlias = tuple[Fraction, ...]  # (a, b, c); tuples compare as the orders do
Terms: TypeAlias = dict[Order, Interval]

_iv = enclosure.intervals(768)
_TERMS_KEPT = 4
_NUDGE = Fraction(1, 2**400)


def _order(*exponents: int) -> Order:
    return tuple(map(Fraction, exponents))


CONSTANT, LINEAR = _order(0, 0, 0), _order(1, 0, 0)
LOG, LOG_LOG = _order(0, 1, 0), _order(0, 0, 1)


def _scaled(order: Order, factor: Fraction) -> Order:
    return tuple(exponent * factor for exponent in order)


def _shifted(order: Order, other: Order, sign: int = 1) -> Order:
    return tuple(a + sign * b for a, b in zip(order, other, strict=True))


def _interval(value: Fraction) -> Interval:
    return _iv.mpf(value.numerator) / _iv.mpf(value.denominator)


def _exponent(value: Interval) -> Fraction | None:
    """The constant as a fraction, if it is known closely enough to serve as an exponent.

    An inexact one is nudged, so that it cannot pass for exactly the edge of convergence.
    """
    low, high = ends(value)
    if not 2**-300 < abs(low) < 2**300 or high - low > wide.ldexp(abs(low), -600):
        return None
    nearest = Fraction(int(wide.ldexp(low, 1000)), 2**1000)
    simple = nearest.limit_denominator(10**12)
    return simple if ends(_interval(simple)) == (low, high) else nearest * (1 + _NUDGE)


def starts(least: Count) -> Iterator[Count]:
    """Ever farther powers of two from which to try an expansion, the first beyond `least`."""
    exponent = 4
    while exponent < 4 * LOG_LIMIT:
        start = as_count(wide.ldexp(1, exponent))
        if start > least:
            yield start
        exponent = exponent * 2 if exponent < 2**12 else exponent << (exponent.bit_length() // 4)


class _Beyond:
    """Arithmetic on expansions that hold for i ≥ start ≥ 16."""

    def __init__(self, start: Count) -> None:
        self.logs = [_iv.log(_iv.mpf(start))]
        self.logs += [_iv.log(self.logs[0]), _iv.log(_iv.log(self.logs[0]))]

    def at_start(self, order: Order) -> Interval:
        return _iv.exp(sum(_interval(a) * log for a, log in zip(order, self.logs, strict=True)))

    def slope(self, order: Order) -> Interval:
        """Encloses d log(order) / d log(x), where x is the order's first factor."""
        level = next(place for place, exponent in enumerate(order) if exponent)
        slope, damping = _interval(order[level]), _iv.mpf([0, 1])
        for deeper in range(level + 1, len(order)):
            damping /= self.logs[deeper - 1]
            slope += _interval(order[deeper]) * damping
        return slope

    def span(self, order: Order) -> Interval:
        if order == CONSTANT:
            return _iv.mpf(1)
        least, most = ends(self.slope(order))
        if most <= 0:
            return _iv.mpf([0, 1]) * self.at_start(order)
        return _iv.mpf([1 if least >= 0 else 0, "inf"]) * self.at_start(order)

    def over(self, terms: Terms, order: Order) -> Interval:
        """Encloses the expansion divided by an order."""
        parts = (c * self.span(_shifted(own, order, -1)) for own, c in terms.items())
        return sum(parts, _iv.mpf(0))

    def sum(self, pairs: list[tuple[Order, Interval]]) -> Terms:
        terms: Terms = {}
        for order, coefficient in pairs:
            terms[order] = terms[order] + coefficient if order in terms else coefficient
        orders = sorted((order for order in terms if ends(terms[order]) != (0, 0)), reverse=True)
        kept = {order: terms[order] for order in orders[:_TERMS_KEPT]}
        if rest := orders[_TERMS_KEPT:]:
            kept[rest[0]] = self.over({order: terms[order] for order in rest}, rest[0])
        return kept

    def product(self, left: Terms, right: Terms) -> Terms:
        return self.sum([(_shifted(a, b), left[a] * right[b]) for a in left for b in right])

    def factored(self, terms: Terms) -> tuple[Order, Interval, Terms]:
        """The expansion as C · order · (1 + small), with |small| ≤ ½."""
        order = max(terms, default=CONSTANT)
        low, high = ends(terms.get(order, _iv.mpf(0)))
        if low > 0 or high < 0:
            small = {
                _shifted(o, order, -1): c / terms[order] for o, c in terms.items() if o < order
            }
            if ends(abs(self.over(small, CONSTANT)))[1] <= 0.5:
                return order, terms[order], small
        return order, self.over(terms, order), {}

    def taylor(self, small: Terms, value: int, slope: Interval, curvature: Interval) -> Terms:
        """value + slope·small + curvature·small²/2, with Lagrange's remainder in `curvature`."""
        pairs = [(CONSTANT, _iv.mpf(value)), *((o, c * slope) for o, c in small.items())]
        squares = self.product(small, small).items()
        return self.sum(pairs + [(order, c * curvature / 2) for order, c in squares])

    def around_one(self, small: Terms) -> Interval:
        return 1 + _iv.mpf([0, 1]) * self.over(small, CONSTANT)

    def power(self, terms: Terms, constant: Node) -> Terms:
        p = enclosure.enclose_constant(constant, _iv.prec)
        exponent = constant.exact if constant.exact is not None else _exponent(p)
        if exponent is None:
            return self.exp(self.product({CONSTANT: p}, self.log(terms)))
        order, coefficient, small = self.factored(terms)
        curvature = p * (p - 1) * enclosure.power_interval(self.around_one(small), p - 2)
        lead = {_scaled(order, exponent): enclosure.power_interval(coefficient, p)}
        return self.product(lead, self.taylor(small, 1, p, curvature))

    def log(self, terms: Terms) -> Terms:
        (a, b, c), coefficient, small = self.factored(terms)
        rest = self.taylor(small, 0, _iv.mpf(1), -1 / self.around_one(small) ** 2)
        third_log = _interval(c) * _iv.mpf([0, 1])  # 0 ≤ log log log i ≤ log log i
        lead = [(LOG, _interval(a)), (LOG_LOG, _interval(b) + third_log)]
        return self.sum([*lead, (CONSTANT, enclosure.log_interval(coefficient)), *rest.items()])

    def exp(self, terms: Terms) -> Terms:
        growing = {order: c for order, c in terms.items() if order > CONSTANT}
        bounded = {order: c for order, c in terms.items() if order <= CONSTANT}
        small = {order: c for order, c in terms.items() if order < CONSTANT}
        reach = self.over(small, CONSTANT)
        if ends(abs(reach))[1] > 1 or max(growing, default=LOG) > LOG:
            # Beside a fast exponential even a large constant counts only through its range.
            small, reach = {}, _iv.mpf(0)
        level = self.over({o: c for o, c in bounded.items() if o not in small}, CONSTANT)
        lead = self.product(self.exp_growing(growing), {CONSTANT: enclosure.exp_interval(level)})
        curvature = enclosure.exp_interval(_iv.mpf([0, 1]) * reach)
        return self.product(lead, self.taylor(small, 1, _iv.mpf(1), curvature))

    def exp_growing(self, terms: Terms) -> Terms:
        exact = {order: _exponent(c) for order, c in terms.items() if order in (LOG, LOG_LOG)}
        exact = {order: exponent for order, exponent in exact.items() if exponent is not None}
        order = (exact.get(LOG) or Fraction(0), exact.get(LOG_LOG) or Fraction(0), Fraction(0))
        rest = {own: c for own, c in terms.items() if own not in exact}
        if not rest:
            return {order: _iv.mpf(1)}
        # exp(rest) is no monomial, so it is bounded on one side by a power of i, or of log i.
        for scale, base in ((LOG, LINEAR), (LOG_LOG, LOG)):
            low, high = ends(self.over(rest, scale))
            if low > 0 or high < 0:
                size = Fraction(int(min(low if low > 0 else -high, 2**1000) * 1024), 1024)
                bound = _shifted(order, _scaled(base, size if low > 0 else -size))
                return {bound: _iv.mpf([1, "inf"] if low > 0 else [0, 1])}
        return {order: _iv.mpf([0, "inf"])}

    def expand(self, node: Node) -> Terms:
        if not node.names:
            return self.sum([(CONSTANT, enclosure.enclose_constant(node, _iv.prec))])
        node = as_exponential(node)
        if node.op == "name":
            return {LINEAR: _iv.mpf(1)}
        inner = self.expand(node.args[0])
        match node.op:
            case "add":
                return self.sum([*inner.items(), *self.expand(node.args[1]).items()])
            case "mul":
                return self.product(inner, self.expand(node.args[1]))
            case "pow":
                return self.power(inner, node.args[1])
            case "exp":
                return self.exp(inner)
        return self.log(inner)


@dataclass(frozen=True)
class Envelope:
    """f(i) lies in `coefficient` × `order` for every i ≥ start."""

    order: Order
    coefficient: Interval
    beyond: _Beyond
    _sums: dict[Fraction, tuple[Real, Real]] = field(default_factory=dict, compare=False)

    def times(self, order: Order) -> Interval:
        """Encloses f(i) × order."""
        return self.coefficient * self.beyond.span(_shifted(self.order, order))

    def outgrows_reciprocal(self, order: Order) -> bool:
        """Whether f(i) × order is proved to tend to infinity."""
        return _shifted(self.order, order) > CONSTANT and ends(self.coefficient)[0] > 0

    def power_sum(self, exponent: Fraction) -> tuple[Real, Real]:
        """Bounds on the sum of f(i)^exponent over i > start, for an f that is not negative."""
        if exponent not in self._sums:
            self._sums[exponent] = self._power_sum(exponent)
        return self._sums[exponent]

    def _power_sum(self, exponent: Fraction) -> tuple[Real, Real]:
        low, high = ends(self.coefficient)
        coefficient = _iv.mpf([max(low, 0), max(high, 0)])
        coefficient = enclosure.power_interval(coefficient, _interval(exponent))
        order = _scaled(self.order, exponent)
        level = next((place for place, a in enumerate(order) if a != -1), 2)
        if 0 < abs(order[level] + 1) < _NUDGE * 2**40:
            raise ComputationError("an exponent is too near the edge of convergence to tell")
        if order[level] >= -1:
            return (wide.inf if low > 0 else wide.zero), wide.inf
        # Put x = i, log i or log log i. Then x·(integrand in x) is this order, a power of x.
        antiderivative = tuple(a + 1 if place <= level else a for place, a in enumerate(order))
        slope = self.beyond.slope(antiderivative)
        if ends(slope)[1] >= 0 or ends(self.beyond.slope(order))[1] > 0:
            return wide.zero, wide.inf
        integral = self.beyond.at_start(antiderivative) / -slope
        low, high = ends(coefficient * (integral - _iv.mpf([0, 1]) * self.beyond.at_start(order)))
        return max(low, wide.zero), high


@lru_cache(maxsize=1024)
def envelope(node: Node, start: Count) -> Envelope:
    """Bounds on the tree for i ≥ start. Where nothing can be shown, they are (−∞, ∞)."""
    beyond = _Beyond(start)
    try:
        terms = beyond.expand(node)
    except Undefined:
        terms = {CONSTANT: _iv.mpf(["-inf", "inf"])}
    order = max(terms, default=CONSTANT)
    return Envelope(order, beyond.over(terms, order), beyond)
