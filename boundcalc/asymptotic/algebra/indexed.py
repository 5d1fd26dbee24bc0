"""Functions of n and an index x, of the form exp(c(n) + Σ gⱼ(n) hⱼ(x)), up to constant factors.

The constants are uniform: they depend neither on n nor on x. Each shape hⱼ is an unbounded order
in x, so x^−a has the one factor (−a, log x) and exp(−x/n) has (−1/n, x).
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, product

import sympy

from boundcalc.asymptotic.algebra.positions import at_least, round_down, size, unrounded
from boundcalc.asymptotic.algebra.series import Series, compose, expand
from boundcalc.expressions.constants import Undecided, sign
from boundcalc.expressions.orders import (
    INFINITE,
    ONE,
    ZERO,
    Order,
    i,
    iterated_log,
    log_of_count,
)

_CROSSING_STEPS = 4


@dataclass(frozen=True, eq=False)
class ExpFactor:
    """exp(rate(n) · shape(x))."""

    rate: Series
    shape: Order

    @property
    def level(self) -> int:
        """The fewest logarithms u of x such that the factor outruns every power of u."""
        return next(depth for depth in count() if self.shape > iterated_log(depth + 1))

    def strength(self, x: sympy.Expr) -> Order:
        """The order of the exponent."""
        return self.rate.order * IndexedOrder.of_shape(self.shape).at(x)

    def slope(self, x: sympy.Expr) -> Order:
        """The order of the exponent's derivative in x."""
        return self.rate.order * IndexedOrder.of_shape(self.shape.derivative()).at(x)

    def __str__(self) -> str:
        return str(sympy.exp(self.rate.as_expr() * self.shape.as_expr(i)))


@dataclass(frozen=True, eq=False)
class IndexedOrder:
    log_scale: Series
    factors: tuple[ExpFactor, ...] = ()  # the fastest shape first

    @staticmethod
    def of_scale(order: Order) -> IndexedOrder:
        """A function of n alone."""
        return IndexedOrder(Series(order.log()))

    @staticmethod
    def of_shape(order: Order) -> IndexedOrder:
        """A function of x alone."""
        return IndexedOrder(
            Series(), tuple(ExpFactor(Series.of(ONE, c), h) for h, c in order.log())
        )

    def __mul__(self, other: IndexedOrder) -> IndexedOrder:
        factors: list[ExpFactor] = []
        for factor in sorted(self.factors + other.factors, key=lambda f: f.shape, reverse=True):
            if factors and factors[-1].shape == factor.shape:
                factor = ExpFactor(factors.pop().rate + factor.rate, factor.shape)
            factors.append(factor)
        kept = tuple(factor for factor in factors if not factor.rate.is_zero)
        return IndexedOrder(self.log_scale + other.log_scale, kept)

    def __pow__(self, power: Series | sympy.Expr | int) -> IndexedOrder:
        """The power must be bounded and non-zero, or it would magnify the hidden constants."""
        power = power if isinstance(power, Series) else Series.of(ONE, power)
        factors = tuple(ExpFactor(f.rate * power, f.shape) for f in self.factors)
        return IndexedOrder(self.log_scale * power, factors)

    def __truediv__(self, other: IndexedOrder) -> IndexedOrder:
        return self * other**-1

    def at(self, x: sympy.Expr) -> Order:
        if x is sympy.oo and self.factors:
            return INFINITE if self.factors[0].rate.sign > 0 else ZERO
        exponent = self.log_scale
        for factor in self.factors:
            if factor.rate.bound <= ONE and (depth := factor.shape.log_depth):
                # A power of x, or of a logarithm of x, needs only the order of x.
                inner = size(x)
                for _ in range(depth - 1):
                    inner = log_of_count(inner)
                exponent += factor.rate * Series(inner.log())
            elif factor.rate.bound > ONE or size(x) > ONE:
                exponent += factor.rate * compose(factor.shape, expand(x))
        return exponent.exp_order()


def regimes(
    term: IndexedOrder, first: sympy.Expr, last: sympy.Expr
) -> Iterator[tuple[IndexedOrder, sympy.Expr, sympy.Expr]]:
    """Cut a range so that each part's leading factor is at work throughout it.

    exp(−x/n) is of order 1 up to x = n, so it is left out there.
    """
    active = tuple(f for f in term.factors if last is sympy.oo or _matters(f, last))
    term = IndexedOrder(term.log_scale, active)
    if not active or active[0].rate.order >= ONE or active[0].strength(first) >= ONE:
        yield term, first, last
        return
    onset = IndexedOrder.of_scale(active[0].rate.order) * IndexedOrder.of_shape(active[0].shape)
    cut = crossing(onset, first, last)
    yield from regimes(IndexedOrder(term.log_scale, active[1:]), first, cut)
    yield term, cut + 1, last


def _matters(factor: ExpFactor, last: sympy.Expr) -> bool:
    if factor.rate.order >= ONE and size(last) > ONE:
        return True
    return factor.strength(last) > ONE


def leading_factors(term: IndexedOrder, first: sympy.Expr) -> list[ExpFactor]:
    """The factors that set the slope of a regime from `first` on.

    On return the term is monotone up to constants, in the direction of its leading factor, and
    its integral is concentrated within the reciprocal of that slope from its larger end.
    """
    leader, *others = term.factors
    if not _sets_slope(leader, leader.level, first):
        raise Undecided(f"where the factor {leader} starts to matter")
    leading = [leader]
    for factor in others:
        if _is_dominated(factor, leader, first):
            continue
        if factor.rate.sign != leader.rate.sign or not _sets_slope(factor, leader.level, first):
            raise Undecided(f"which of the factors {leader} and {factor} prevails")
        leading.append(factor)
    return leading


def _sets_slope(factor: ExpFactor, level: int, first: sympy.Expr) -> bool:
    """Whether the factor is monotone from `first` on, and outruns the powers of log_level x."""
    shape, rate = factor.shape, factor.rate.order
    if rate > ONE:
        # An unbounded rate magnifies any dip that the shape has at small x.
        plain = not shape.exponent and len(shape.powers) <= 2 and min(map(sign, shape.powers)) >= 0
        return shape >= iterated_log(level + 1) and (plain or size(first) > ONE)
    if rate == ONE:
        return factor.level <= level
    power_like = shape.log()[0][0] >= iterated_log(level + 1)
    return power_like and factor.strength(first) >= ONE


def _is_dominated(factor: ExpFactor, leader: ExpFactor, first: sympy.Expr) -> bool:
    if factor.rate.order <= ONE and (leader.rate.order >= ONE or factor.level > leader.level):
        return True
    # The leader has the faster shape, so the ratio of the slopes only falls from here on.
    return size(first) > ONE and factor.slope(first) < leader.slope(first)


def crossing(term: IndexedOrder, first: sympy.Expr, last: sympy.Expr) -> sympy.Expr:
    """The whole part of an index, from `first` up to but not `last`, where the term has order 1.

    The index is guessed by iteration, and accepted only once it has been put back in.
    """
    for start, pivot in product((None, first, last), term.factors):
        with suppress(Undecided):
            for guess in _guesses(term, pivot, start):
                with suppress(Undecided):
                    cut = round_down(guess)
                    if at_least(cut, first) and at_least(last, cut + 1) and term.at(guess) == ONE:
                        return cut
    varying = " · ".join(map(str, term.factors))
    raise Undecided(
        f"at which i the order of {varying} is {(-term.log_scale).exp_order().as_expr()}"
    )


def _guesses(
    term: IndexedOrder, pivot: ExpFactor, start: sympy.Expr | None
) -> Iterator[sympy.Expr]:
    """Solve for the pivot's outermost power, with all else held at the guess before."""
    if pivot.shape.exponent or start is sympy.oo:
        return
    depth, power = next((j, a) for j, a in enumerate(pivot.shape.powers) if sign(a))
    cofactor = pivot.shape / iterated_log(depth) ** power
    exponent, scale = term.log_scale, pivot.rate
    index = None if start is None else expand(unrounded(start))
    for _ in range(_CROSSING_STEPS):
        if index is not None:
            scale = pivot.rate * compose(cofactor, index)
            others = (f.rate * compose(f.shape, index) for f in term.factors if f is not pivot)
            exponent = sum(others, term.log_scale)
        index = (-Series(exponent.parts()[0]) * scale**-1) ** (1 / power)
        for _ in range(depth):
            index = Series(index.summands).exp()
        index = Series(index.summands)
        yield index.order.as_expr()
        for length in range(len(index.summands)):
            yield Series(index.summands[: length + 1]).as_expr()
