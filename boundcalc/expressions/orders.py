"""Orders of growth: positive functions of one large variable, up to constant factors.

The variable is n in `asymptotics` and `formula`, and the index i in bounds on the tails of sums.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import total_ordering
from itertools import zip_longest

import sympy

from boundcalc.expressions.constants import Undecided, is_zero, lowest_terms, sign
from boundcalc.numerics.work import spend

n = sympy.Symbol("n", positive=True)
i = sympy.Symbol("i", positive=True)

# A sum of orders with non-zero real coefficients, largest first.
Summands = tuple[tuple["Order", sympy.Expr], ...]


@total_ordering
@dataclass(frozen=True, eq=False)
class Order:
    """n^a₀ · (log n)^a₁ · (log log n)^a₂ ⋯ exp(exponent).

    Every summand of the exponent is unbounded and none is a bare iterated logarithm, so the
    ratio of two different orders tends to 0 or ∞. `a < b` means a = o(b), `a == b` means a ≍ b.
    """

    powers: tuple[sympy.Expr, ...] = ()
    exponent: Summands = ()
    extreme: int = 0  # −1 for the function 0, +1 for one that is infinite at every n

    @staticmethod
    def from_log(summands: Summands) -> Order:
        """The exponential of a sum of unbounded orders."""
        powers: dict[int, sympy.Expr] = {}
        exponent = []
        for order, coefficient in summands:
            if depth := order.log_depth:
                powers[depth - 1] = coefficient
            else:
                exponent.append((order, coefficient))
        depths = range(max(powers, default=-1) + 1)
        return Order(tuple(powers.get(depth, sympy.S.Zero) for depth in depths), tuple(exponent))

    @property
    def log_depth(self) -> int:
        """1, 2, … for log n, log log n, …, and 0 for any other order."""
        depth = len(self.powers) - 1
        return depth if depth > 0 and not self.exponent and self == iterated_log(depth) else 0

    def log(self) -> Summands:
        logs = [(iterated_log(j + 1), a) for j, a in enumerate(self.powers) if not is_zero(a)]
        return merge(self.exponent, tuple(logs))

    def derivative(self) -> Order:
        """The order of the derivative of an order other than 1."""
        depth = len(self.powers) - 1
        if depth >= 0 and self == iterated_log(depth):
            return Order((sympy.S.NegativeOne,) * depth)
        return self * self.log()[0][0].derivative()

    def cancelled(self) -> Order:
        """The same order, with each power that holds free parameters in lowest terms."""
        return replace(self, powers=tuple(map(lowest_terms, self.powers)))

    def as_expr(self, variable: sympy.Expr = n) -> sympy.Expr:
        if self.extreme:
            return sympy.oo if self.extreme > 0 else sympy.S.Zero
        product = sympy.exp(sympy.Add(*(c * order.as_expr(variable) for order, c in self.exponent)))
        for power in self.powers:
            product *= variable ** sympy.expand(power)
            variable = sympy.log(variable)
        return product

    def __mul__(self, other: Order) -> Order:
        if self.extreme * other.extreme < 0:
            raise Undecided("a term that is zero times infinity")
        if self.extreme or other.extreme:
            return self if self.extreme else other
        powers = [a + b for a, b in zip_longest(self.powers, other.powers, fillvalue=sympy.S.Zero)]
        while powers and is_zero(powers[-1]):
            powers.pop()
        return Order(tuple(powers), merge(self.exponent, other.exponent))

    def __pow__(self, power: sympy.Expr | int) -> Order:
        if self.extreme:
            return Order(extreme=self.extreme * sign(sympy.S(power)))
        if is_zero(sympy.S(power)):
            return ONE
        exponent = tuple((order, c * power) for order, c in self.exponent)
        return Order(tuple(a * power for a in self.powers), exponent)

    def __truediv__(self, other: Order) -> Order:
        return self * other**-1

    def compare(self, other: Order) -> int:
        if self.extreme or other.extreme:
            return (self.extreme > other.extreme) - (self.extreme < other.extreme)
        if self.exponent or other.exponent:
            log_ratio = (self / other).log()
            return sign(log_ratio[0][1]) if log_ratio else 0
        for a, b in zip_longest(self.powers, other.powers, fillvalue=sympy.S.Zero):
            if a is not b and (difference := sign(a - b)):
                return difference
        return 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Order) and self.compare(other) == 0

    def __hash__(self) -> int:
        """Only for caches: equal orders whose constants are written differently may miss."""
        return hash((self.powers, self.exponent, self.extreme))

    def __lt__(self, other: Order) -> bool:
        return self.compare(other) < 0

    def __repr__(self) -> str:
        return f"Order({self.as_expr()})"


def iterated_log(depth: int) -> Order:
    """n, log n, log log n, … for depth 0, 1, 2, …"""
    return Order((sympy.S.Zero,) * depth + (sympy.S.One,))


def log_of_count(count: Order) -> Order:
    """The order of log(2 + count)."""
    if count == INFINITE:
        return count
    return count.log()[0][0] if count > ONE else ONE


def merge(left: Summands, right: Summands) -> Summands:
    """The sum of two sums."""
    spend(len(left) + len(right))
    merged = []
    a = b = 0
    while a < len(left) and b < len(right):
        comparison = left[a][0].compare(right[b][0])
        if comparison:
            merged.append(left[a] if comparison > 0 else right[b])
        elif not is_zero(coefficient := left[a][1] + right[b][1]):
            merged.append((left[a][0], coefficient))
        a += comparison >= 0
        b += comparison <= 0
    return (*merged, *left[a:], *right[b:])


ZERO = Order(extreme=-1)
ONE = Order()
INFINITE = Order(extreme=1)
LINEAR, LOG, LOG_LOG = map(iterated_log, range(3))
HALF = sympy.S.Half
