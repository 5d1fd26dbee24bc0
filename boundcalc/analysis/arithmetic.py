"""Evaluates a statement's expressions in interval arithmetic."""

import operator
from collections.abc import Callable, Sequence
from functools import cache, reduce
from typing import TypeAlias

import sympy

from boundcalc.errors import ComputationError
from boundcalc.numerics.intervals import (
    Interval,
    Undefined,
    exp_interval,
    intervals,
    log_interval,
    power_interval,
)
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, mp

Lookup: TypeAlias = Callable[[sympy.Symbol], Interval]
Operation: TypeAlias = Callable[..., Interval]

_iv = intervals(mp.prec)


def interval_of(number: Real | Measured) -> Interval:
    low, high = number.ends if isinstance(number, Measured) else (number, number)
    if low != low or high != high:
        raise Undefined("has no value")
    return _iv.make_mpf((mp.mpf(low)._mpf_, mp.mpf(high)._mpf_))


def ends_of(interval: Interval) -> tuple[Real, Real]:
    low, high = interval._mpi_
    return mp.make_mpf(low), mp.make_mpf(high)


def _quotient(top: Interval, bottom: Interval) -> Interval:
    low, high = ends_of(bottom)
    if low <= 0 <= high and (low or not high):
        raise Undefined("divides by zero")
    return top / bottom


def _endwise(pick: Callable[..., Real]) -> Operation:
    return lambda *parts: _iv.mpf([pick(ends) for ends in zip(*map(ends_of, parts), strict=True)])


# Each raises an ArithmeticError or a ValueError where it has no value.
_OPERATIONS: dict[object, Operation] = {
    sympy.Add: operator.add,
    sympy.Mul: operator.mul,
    sympy.Pow: power_interval,
    sympy.exp: exp_interval,
    sympy.log: log_interval,
    sympy.Abs: abs,
    sympy.Max: _endwise(max),
    sympy.Min: _endwise(min),
}


def _operation(expression: sympy.Expr) -> tuple[Operation, Sequence[sympy.Expr]]:
    """sympy writes quotients and roots as powers, which would be slower and wider."""
    arguments, last = expression.args, expression.args[-1]
    if expression.is_Mul and len(arguments) == 2 and last.is_Pow and last.exp == -1:
        return _quotient, (arguments[0], last.base)
    if expression.is_Pow and last == -1:
        return _quotient, (sympy.S.One, expression.base)
    if expression.is_Pow and last == sympy.S.Half:
        return _iv.sqrt, arguments[:1]
    if expression.is_Pow and last == 2:
        return lambda base: base**2, arguments[:1]
    if expression.func not in _OPERATIONS:
        raise ComputationError(f"a statement cannot use the function {expression.func}")
    return _OPERATIONS[expression.func], arguments


@cache
def compiled(expression: sympy.Expr) -> Callable[[Lookup], Interval]:
    """The expression as a function of its symbols' values. `lambdify` would overflow on them."""
    if expression.is_Symbol:
        return lambda lookup: lookup(expression)
    if expression.is_Atom:
        number = interval_of(mp.inf if expression is sympy.oo else mp.mpf(expression.n(45)))
        return lambda lookup: number
    operation, arguments = _operation(expression)
    parts = list(map(compiled, arguments))
    if len(parts) == 1:
        return lambda lookup: operation(parts[0](lookup))
    return lambda lookup: reduce(operation, [part(lookup) for part in parts])
