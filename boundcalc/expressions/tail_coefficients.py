"""Coefficients that cancel exactly, as 1/3 − 1/3 and √8 − 2√2 do, where intervals leave a doubt.

An exact one is a sympy expression: a sum of rational multiples of products of powers. sympy can
take for ever over a power or a logarithm of a user's number, and no time limit stops it here, so
these functions hand it all but the smallest as `Opaque` numbers.
"""

from functools import lru_cache
from typing import TypeAlias

import sympy

from boundcalc.expressions import enclosure
from boundcalc.expressions.constants import Opaque, enclose, interval_sign, iv
from boundcalc.expressions.tree import Node
from boundcalc.numerics.intervals import (
    Interval,
    Undefined,
    exp_interval,
    log_interval,
    power_interval,
)
from boundcalc.numerics.work import spend

Coefficient: TypeAlias = sympy.Expr | Interval  # an interval may stand for another value at each i

_MOST_SUMMANDS = 8
_PRIMES = tuple(sympy.primerange(100))


def interval(value: Coefficient) -> Interval:
    return enclose(value) if isinstance(value, sympy.Expr) else value


def sign(value: Coefficient) -> int:
    """1 or −1 if that is proved, and otherwise 0."""
    return interval_sign(interval(value))


def add(left: Coefficient, right: Coefficient) -> Coefficient:
    if isinstance(left, sympy.Expr) and isinstance(right, sympy.Expr):
        return _shortened(left + right)
    return interval(left) + interval(right)


def mul(left: Coefficient, right: Coefficient) -> Coefficient:
    if isinstance(left, sympy.Expr) and isinstance(right, sympy.Expr):
        summands = sympy.Add.make_args
        return _shortened(sympy.Add(*(a * b for a in summands(left) for b in summands(right))))
    return interval(left) * interval(right)


def _shortened(total: sympy.Expr) -> sympy.Expr:
    spend(2 * (1 + len(total.args)))
    return _unopened(total) if total.is_Add and len(total.args) > _MOST_SUMMANDS else total


@lru_cache(maxsize=4096)
def _unopened(total: sympy.Expr) -> Opaque:
    return Opaque.of(enclose(total))


def exp(value: Coefficient) -> Coefficient:
    if not isinstance(value, sympy.Expr):
        return exp_interval(value)
    factors = []
    for monomial, multiple in value.as_coefficients_dict().items():
        # sympy is quick with a small root of a small prime, and can then cancel √2·√2 against 2.
        base = monomial.exponential if isinstance(monomial, Opaque) else None
        is_small = base in _PRIMES and multiple.q <= 12 and abs(multiple) < 2000
        factors.append((base if is_small else _exponential(monomial)) ** multiple)
    return sympy.Mul(*factors)


@lru_cache(maxsize=4096)
def _exponential(monomial: sympy.Expr) -> Opaque:
    number = Opaque.of(exp_interval(enclose(monomial)))
    number.logarithm = monomial
    return number


def log(value: Coefficient) -> Coefficient:
    return _exact_log(value) if isinstance(value, sympy.Expr) else log_interval(value)


@lru_cache(maxsize=1024)
def _exact_log(value: sympy.Expr) -> sympy.Expr:
    if sign(value) <= 0:
        raise Undefined("takes the logarithm of a number that is not positive")
    if value.is_Rational:
        return _log_of_whole(value.p) - _log_of_whole(value.q)
    if value.is_Mul and all(sign(factor) > 0 for factor in value.args):
        return sympy.Add(*map(log, value.args))
    if value.is_Pow and sign(value.base) > 0:
        return mul(value.exp, log(value.base))
    known = value.logarithm if isinstance(value, Opaque) else None
    return _logarithm(value) if known is None else known


def _log_of_whole(number: int) -> sympy.Expr:
    """As a sum over small primes, so that log 8 cancels against 3 log 2."""
    total = sympy.S.Zero
    for prime in _PRIMES:
        if times := int(sympy.multiplicity(prime, number)):
            number //= prime**times
            total += times * _logarithm(sympy.Integer(prime))
    return total if number == 1 else total + _logarithm(sympy.Integer(number))


@lru_cache(maxsize=4096)
def _logarithm(value: sympy.Expr) -> Opaque:
    number = Opaque.of(log_interval(enclose(value)))
    number.exponential = value
    return number


def power(base: Coefficient, exponent: sympy.Expr) -> Coefficient:
    if isinstance(base, sympy.Expr) and base != 0:
        if exponent.is_Integer and abs(exponent) <= 64:
            multiple = base.as_coeff_Mul()[0]
            is_short = max(abs(multiple.p), multiple.q).bit_length() * abs(exponent) < 2**14
            if not base.is_Add and is_short:
                return base**exponent
            if base.is_Add and 1 < exponent < 5:
                return mul(base, power(base, exponent - 1))
            if sign(base) < 0:
                return mul(sympy.S.NegativeOne**exponent, power(-base, exponent))
        if exponent == 1:
            return base
        if sign(base) > 0:
            return exp(mul(exponent, log(base)))
    return power_interval(interval(base), enclose(exponent))


@lru_cache(maxsize=4096)
def constant(node: Node) -> sympy.Expr:
    """A tree without names."""
    if node.exact is not None:
        return sympy.Rational(node.exact.numerator, node.exact.denominator)
    value = None
    if node.op in ("exp", "log"):
        value = (exp if node.op == "exp" else log)(constant(node.args[0]))
    elif node.args:
        value = {"add": add, "mul": mul, "pow": power}[node.op](*map(constant, node.args))
    if isinstance(value, sympy.Expr):
        return value
    return Opaque.of(enclosure.enclose_constant(node, iv.prec))
