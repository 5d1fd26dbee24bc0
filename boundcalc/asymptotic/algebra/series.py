"""Asymptotic expansions of exp-log expressions in n, each with a bound on what it leaves out.

A step whose answer lies inside that bound raises `Undecided`, so cancellation cannot mislead.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache, reduce, wraps
from operator import add, mul
from typing import TypeVar

import sympy

from boundcalc.expressions.constants import ORACLE, NotReal, SignOracle, Undecided, is_zero, sign
from boundcalc.expressions.orders import LINEAR, ONE, ZERO, Order, Summands, merge, n

Value = TypeVar("Value")

_MOST_SUMMANDS = 8
_TAYLOR_DEGREE = ContextVar("degree", default=4)


class Floor(sympy.Function):
    """The whole part of an unbounded expression. Unlike sympy's, it never tries to evaluate."""


@dataclass(frozen=True, eq=False)
class Series:
    """Σ coefficient · order + O(error)."""

    summands: Summands = ()
    error: Order = field(default_factory=lambda: ZERO)

    @staticmethod
    def of(order: Order = ONE, coefficient: sympy.Expr | int = 1) -> Series:
        coefficient = sympy.S(coefficient)
        return Series(() if is_zero(coefficient) else ((order, coefficient),))

    @property
    def is_zero(self) -> bool:
        return not self.summands and self.error == ZERO

    @property
    def bound(self) -> Order:
        """An order that the function does not exceed."""
        return self.summands[0][0] if self.summands else self.error

    @property
    def order(self) -> Order:
        return self.bound if self.sign else ZERO

    @property
    def sign(self) -> int:
        """The sign for all large n."""
        if self.summands:
            return sign(self.summands[0][1])
        if self.is_zero:
            return 0
        raise Undecided("the sign of a difference whose leading terms cancel")

    def parts(self) -> tuple[Summands, sympy.Expr, Series]:
        """The unbounded summands, the constant, and the rest with the error."""
        large = tuple(summand for summand in self.summands if summand[0] > ONE)
        rest = self.summands[len(large) :]
        if rest and rest[0][0] == ONE:
            return large, rest[0][1], Series(rest[1:], self.error)
        return large, sympy.S.Zero, Series(rest, self.error)

    @property
    def limit(self) -> sympy.Expr:
        large, constant, _ = self.parts()
        if large:
            return self.sign * sympy.oo
        if self.error >= ONE:
            raise Undecided("the limit of a difference whose leading terms cancel")
        return constant

    def as_expr(self) -> sympy.Expr:
        """The summands, without the error."""
        return sympy.Add(*(c * order.as_expr() for order, c in self.summands))

    def __add__(self, other: Series) -> Series:
        return _truncated(merge(self.summands, other.summands), max(self.error, other.error))

    def __neg__(self) -> Series:
        return Series(tuple((order, -c) for order, c in self.summands), self.error)

    def __sub__(self, other: Series) -> Series:
        return self + -other

    def __mul__(self, other: Series) -> Series:
        summands: Summands = ()
        for order, c in self.summands:
            summands = merge(summands, tuple((order * o, c * d) for o, d in other.summands))
        return _truncated(summands, max(self.error * other.bound, other.error * self.bound))

    def __pow__(self, power: sympy.Expr | int) -> Series:
        power = sympy.S(power)
        if power.is_Integer and 0 <= power <= _MOST_SUMMANDS:
            return reduce(mul, [self] * int(power), Series.of())
        if not self.summands and sign(power) > 0:
            return Series(error=self.error**power)
        if self.is_zero or (self.sign < 0 and not power.is_Integer):
            raise NotReal("a division by zero or a root of a negative number")
        order, c = self.summands[0]
        binomial = self._relative_rest()._taylor(lambda j: _binomial(power, j))
        return Series.of(order**power, c**power) * binomial

    def log(self) -> Series:
        if self.sign <= 0:
            raise NotReal("the logarithm of a number that is not positive")
        order, c = self.summands[0]
        if c.free_symbols and order != ONE and not _TAYLOR_DEGREE.get():
            return Series(order.log(), ONE)  # the sign of a sum with log c could not be told
        rest = self._relative_rest()._taylor(lambda j: sympy.Rational(-((-1) ** j), j) if j else 0)
        return Series(order.log()) + Series.of(ONE, sympy.log(c)) + rest

    def exp(self) -> Series:
        if self.error >= ONE:
            return Series(error=self.exp_order())
        large, constant, small = self.parts()
        leading = Series.of(Order.from_log(large), sympy.exp(constant))
        return leading * small._taylor(lambda j: 1 / sympy.factorial(j))

    def exp_order(self) -> Order:
        """The order of the exponential, which a bounded error does not change."""
        if self.error > ONE:
            raise Undecided("an exponential whose exponent is not known to within a constant")
        return Order.from_log(self.parts()[0])

    def _relative_rest(self) -> Series:
        order, c = self.summands[0]
        return Series(self.summands[1:], self.error) * Series.of(order**-1, 1 / c)

    def _taylor(self, coefficient: Callable[[int], sympy.Expr | int]) -> Series:
        """A power series at an argument that tends to 0."""
        most = _TAYLOR_DEGREE.get()
        total = Series(error=self.bound ** (most + 1)) + Series.of(ONE, coefficient(0))
        power = Series.of()
        for degree in range(1, most + 1 if not self.is_zero else 0):
            power *= self
            total += power * Series.of(ONE, coefficient(degree))
        return total


def _binomial(power: sympy.Expr, degree: int) -> sympy.Expr:
    return sympy.Mul(*((power - j) / (j + 1) for j in range(degree)))


def _truncated(summands: Summands, error: Order) -> Series:
    if len(summands) > _MOST_SUMMANDS:
        error = max(error, summands[_MOST_SUMMANDS][0])
    return Series(tuple(s for s in summands[:_MOST_SUMMANDS] if s[0] > error), error)


@contextmanager
def signs_from(oracle: SignOracle | None, *, degree: int) -> Iterator[None]:
    """Expands with this oracle, and with Taylor series up to this degree. Degree 0 keeps only
    leading terms: it asks for far fewer signs, and gives up where they cancel."""
    tokens = ORACLE.set(oracle), _TAYLOR_DEGREE.set(degree)
    try:
        yield
    finally:
        ORACLE.reset(tokens[0])
        _TAYLOR_DEGREE.reset(tokens[1])


def cached_by_oracle(function: Callable[[sympy.Expr], Value]) -> Callable[[sympy.Expr], Value]:
    """A cache that no two oracles share, since a hit would hide the signs that it rests on."""

    @lru_cache(maxsize=4096)
    def cached(expression: sympy.Expr, *_: object) -> Value:
        return function(expression)

    @wraps(function)
    def call(expression: sympy.Expr) -> Value:
        oracle = ORACLE.get() if expression.free_symbols - {n} else None
        return cached(expression, oracle, _TAYLOR_DEGREE.get())

    return call


@cached_by_oracle
def expand(expression: sympy.Expr) -> Series:
    """The expansion of an expression in n, as n → ∞."""
    return expand_by_parts(expression, expand) if expression.has(n) else Series.of(ONE, expression)


def expand_by_parts(expression: sympy.Expr, expand: Callable[[sympy.Expr], Series]) -> Series:
    """The expansion of the outermost operation, with `expand` for its arguments."""
    if expression == n:
        return Series.of(LINEAR)
    if expression.is_Pow and expression.exp.has(n):
        if expand(expression.base).sign < 0:
            raise Undecided(f"the sign of {expression}, which may alternate")
        return (expand(expression.exp) * expand(expression.base).log()).exp()
    if expression.is_Pow:
        return expand(expression.base) ** expression.exp
    parts = [expand(argument) for argument in expression.args]
    if expression.is_Add or expression.is_Mul:
        return reduce(add if expression.is_Add else mul, parts)
    if isinstance(expression, sympy.exp):
        return parts[0].exp()
    if isinstance(expression, sympy.log):
        return parts[0].log()
    if isinstance(expression, sympy.Abs):
        return -parts[0] if parts[0].sign < 0 else parts[0]
    if isinstance(expression, Floor):
        return parts[0] + Series(error=ONE)
    raise Undecided(f"the growth of {expression}")


def compose(shape: Order, argument: Series) -> Series:
    """The function `shape`, at an argument that depends on n."""
    value = Series.of()
    if shape.exponent:
        summands = (Series.of(ONE, c) * compose(order, argument) for order, c in shape.exponent)
        value = reduce(add, summands).exp()
    for depth, power in enumerate(shape.powers):
        argument = argument.log() if depth else argument
        value *= argument**power
    return value
