"""Proved bounds on an expression for all i beyond some point, however far i goes.

They settle signs and convergence, which no number of evaluations could.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache

import sympy

from boundcalc.expressions import tail_coefficients as co
from boundcalc.expressions.constants import iv
from boundcalc.expressions.orders import LOG, ONE, Order, iterated_log
from boundcalc.expressions.tail_expansion import UNIT, expand, log_slope, order_at, over, span
from boundcalc.expressions.tree import Node
from boundcalc.numerics.intervals import Interval, Undefined, ends
from boundcalc.numerics.numbers import LOG_LIMIT, Count, Real, as_count, high_precision

LEAST_START = 16  # from here on, log log log i is positive
SHARED_STARTS = (LEAST_START, 2**6, 2**10, 2**16, 2**40)
DEPTHS = (2, 4, 8)
_VERY_FAR = high_precision.ldexp(1, 2**256)


def starts(least: Count) -> Iterator[Count]:
    """Ever farther powers of two from which to try an expansion, the first beyond `least`."""
    exponent = 4
    while exponent < 4 * LOG_LIMIT:
        start = as_count(high_precision.ldexp(1, exponent))
        if start > least:
            yield start
        exponent = exponent * 2 if exponent < 2**12 else exponent << (exponent.bit_length() // 4)


def start_before(index: Count) -> Count:
    """The last of a few shared starts that is at most `index`. Each start costs an expansion."""
    return max(start for start in SHARED_STARTS if start <= index)


@dataclass(frozen=True)
class Envelope:
    """f(i) lies in `coefficient` × `order` for every i ≥ start."""

    order: Order
    coefficient: Interval
    start: Count
    _sums: dict[Fraction, tuple[Real, Real]] = field(default_factory=dict, compare=False)

    @cached_property
    def falls_fast(self) -> bool:
        """Whether the order falls faster than any power of i."""
        with suppress(Undefined):
            return self.order < ONE and self.order.log()[0][0] > LOG
        return False

    def times(self, order: Order) -> Interval:
        """Encloses f(i) × order."""
        try:
            return self.coefficient * span(self.order * order, self.start)
        except Undefined:
            return iv.mpf(["-inf", "inf"])

    def outgrows_reciprocal(self, order: Order) -> bool:
        """Whether f(i) × order is proved to tend to infinity."""
        with suppress(Undefined):
            return self.order * order > ONE and co.sign(self.coefficient) > 0
        return False

    def power_sum(self, exponent: Fraction) -> tuple[Real, Real]:
        """Bounds on the sum of f(i)^exponent over i > start, for an f that is not negative."""
        if exponent not in self._sums:
            try:
                self._sums[exponent] = self._power_sum(sympy.Rational(exponent))
            except Undefined:
                self._sums[exponent] = high_precision.zero, high_precision.inf
        return self._sums[exponent]

    def _power_sum(self, exponent: sympy.Expr) -> tuple[Real, Real]:
        low, high = ends(self.coefficient)
        coefficient = co.power(iv.mpf([max(low, 0), max(high, 0)]), exponent)
        if high <= 0:
            return high_precision.zero, high_precision.zero
        # Put x = log i, log log i or log log log i, so that di = jacobian·dx: the first x in
        # which the integrand is at least as steep as an exponential. Its slope gives the integral.
        order, jacobian = self.order**exponent, ONE
        for depth in range(3):
            jacobian *= iterated_log(depth)
            integrand = order * jacobian
            if integrand != ONE and integrand.log()[0][0] >= iterated_log(depth + 1):
                break
        if not integrand < ONE:
            return (high_precision.inf if low > 0 else high_precision.zero), high_precision.inf
        slope = over(log_slope(integrand), ONE / jacobian, self.start)
        # The jacobian rises, so the terms fall where the integrand does: the integral test holds.
        if co.sign(slope) >= 0:
            return high_precision.zero, high_precision.inf
        integral = order_at(integrand, self.start) / -slope
        low, high = ends(coefficient * (integral - UNIT * order_at(order, self.start)))
        return max(low, high_precision.zero), high


@lru_cache(maxsize=1024)
def depth_needed(node: Node) -> int:
    """How many terms to keep, so that an exact one leads when others have cancelled."""
    for depth in DEPTHS:
        with suppress(Undefined):
            if all(isinstance(lead, sympy.Expr) for _, lead in expand(node, _VERY_FAR, depth)[:1]):
                return depth
    return DEPTHS[1]


@lru_cache(maxsize=4096)
def envelope(node: Node, start: Count) -> Envelope:
    """Bounds on the tree for i ≥ start. Where nothing can be shown, they are (−∞, ∞)."""
    try:
        terms = expand(node, start, depth_needed(node))
        order = terms[0][0] if terms else ONE
        return Envelope(order, over(terms, order, start), start)
    except Undefined:
        return Envelope(ONE, iv.mpf(["-inf", "inf"]), start)
