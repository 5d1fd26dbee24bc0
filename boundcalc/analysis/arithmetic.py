"""Evaluates a statement's expressions, on intervals or quickly on plain numbers."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, TypeAlias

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

Value: TypeAlias = Real | Interval
Lookup: TypeAlias = Callable[[sympy.Symbol], Value]

_iv = intervals(mp.prec)


@dataclass(frozen=True, eq=False)
class Arithmetic:
    """Each operation raises an ArithmeticError or a ValueError where it has no value."""

    number: Callable[[Real | Measured], Value]
    ends: Callable[[Value], tuple[Real, Real]]
    divide: Callable[[Value, Value], Value]
    functions: Mapping[object, Callable[..., Value]]


def _interval(found: Real | Measured) -> Interval:
    low, high = found.ends if isinstance(found, Measured) else (mp.mpf(found),) * 2
    if low != low or high != high:
        raise Undefined("has no value")
    return _iv.make_mpf((mp.mpf(low)._mpf_, mp.mpf(high)._mpf_))


def _ends(interval: Interval) -> tuple[Real, Real]:
    low, high = interval._mpi_
    return mp.make_mpf(low), mp.make_mpf(high)


def _quotient(top: Interval, bottom: Interval) -> Interval:
    low, high = _ends(bottom)
    if low <= 0 <= high and (low or not high):
        raise Undefined("divides by zero")
    return top / bottom


def _endwise(pick: Callable[..., Real]) -> Callable[..., Interval]:
    return lambda *parts: _iv.mpf([pick(ends) for ends in zip(*map(_ends, parts), strict=True)])


def _quick(found: Real | Measured) -> Real:
    """A float, which is many times faster, if no statement can overflow or underflow on it."""
    value = found.value if isinstance(found, Measured) else found
    nearest = math.inf if isinstance(value, int) and value > 1e30 else float(value)
    if nearest != nearest:
        raise Undefined("has no value")
    return nearest if 1e-30 < abs(nearest) < 1e30 or not value else mp.mpf(value)


def _of_real(name: str) -> Callable[[Real], Real]:
    """A function of a number that is not negative. mpmath would give a complex value."""
    quick, high_precision = getattr(math, name), getattr(mp, name)
    return lambda x: quick(x) if isinstance(x, float) or x < 0 else high_precision(x)


INTERVALS = Arithmetic(
    _interval,
    _ends,
    _quotient,
    {
        sympy.sqrt: _iv.sqrt,
        sympy.Pow: power_interval,
        sympy.exp: exp_interval,
        sympy.log: log_interval,
        sympy.Abs: abs,
        sympy.Max: _endwise(max),
        sympy.Min: _endwise(min),
    },
)
QUICK = Arithmetic(
    _quick,
    lambda value: (value, value),
    operator.truediv,
    {
        sympy.sqrt: _of_real("sqrt"),
        sympy.Pow: lambda base, exponent: (
            base**exponent if exponent % 1 == 0 or base >= 0 else mp.nan
        ),
        sympy.exp: mp.exp,
        sympy.log: _of_real("log"),
        sympy.Abs: abs,
        sympy.Max: max,
        sympy.Min: min,
    },
)


@cache
def compiled(expression: sympy.Expr, arithmetic: Arithmetic) -> Callable[[Lookup], Value]:
    """The expression as closures. Unlike `lambdify` they keep mpmath numbers, which never wrap."""
    if expression.is_Symbol:
        return lambda lookup: lookup(expression)
    if expression.is_Atom:
        number = arithmetic.number(mp.inf if expression is sympy.oo else mp.mpf(expression.n(45)))
        return lambda lookup: number
    function, arguments = _operation(expression, arithmetic)
    parts = [compiled(argument, arithmetic) for argument in arguments]
    first, last = parts[0], parts[-1]
    if len(parts) == 1:
        return lambda lookup: function(first(lookup))
    if len(parts) == 2:
        return lambda lookup: function(first(lookup), last(lookup))
    return lambda lookup: reduce(function, [part(lookup) for part in parts])


def _operation(expression: sympy.Expr, arithmetic: Arithmetic) -> tuple[Callable[..., Value], Any]:
    arguments, last = expression.args, expression.args[-1]
    if expression.is_Add:
        return operator.add, arguments
    if expression.is_Mul and len(arguments) == 2 and last.is_Pow and last.exp == -1:
        return arithmetic.divide, (arguments[0], last.base)
    if expression.is_Mul:
        return operator.mul, arguments
    if expression.is_Pow and last == -1:
        return arithmetic.divide, (sympy.S.One, expression.base)
    if expression.is_Pow and last == sympy.S.Half:
        return arithmetic.functions[sympy.sqrt], arguments[:1]
    if expression.is_Pow and last == 2:
        return lambda base: base**2, arguments[:1]
    if expression.func not in arithmetic.functions:
        raise ComputationError(f"a statement cannot use the function {expression.func}")
    return arithmetic.functions[expression.func], arguments
