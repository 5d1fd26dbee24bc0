"""Signs of the constants in an order of growth, proved by interval arithmetic.

A constant is a sympy expression. It may hold free parameters, and then an oracle gives its sign.
"""

import itertools
from collections.abc import Mapping
from contextvars import ContextVar
from functools import lru_cache, reduce
from operator import add, mul
from typing import Self

import sympy

from boundcalc.expressions.spelling import spell
from boundcalc.numerics.intervals import (
    Interval,
    Undefined,
    ends,
    exp_interval,
    intervals,
    log_interval,
    power_interval,
)

iv = intervals(768)
_ROOT_ERROR = sympy.Rational(1, 10**30)


class Undecided(Undefined):
    """No sound argument was found. The message says what could not be decided."""


class NotReal(Undecided):
    """An expression has no finite real value."""


class SignOracle:
    """Gives the signs of constants at one point of their free parameters."""

    def __init__(self, point: Mapping[sympy.Symbol, sympy.Expr]) -> None:
        self.point = point

    def __call__(self, constant: sympy.Expr) -> int:
        return sign(constant.xreplace(self.point))


# Without an oracle, a sign must hold at every value that sympy's assumptions allow.
ORACLE: ContextVar[SignOracle | None] = ContextVar("oracle", default=None)


class Opaque(sympy.Dummy):
    """A number that sympy takes for a symbol, so that it never tries to work it out.

    `logarithm` and `exponential` are those of the number, where they are known exactly.
    """

    _indices = itertools.count()  # sympy's own counter could give two threads the same index
    interval: Interval
    logarithm: sympy.Expr | None = None
    exponential: sympy.Expr | None = None

    @classmethod
    def of(cls, interval: Interval) -> Self:
        number = cls("c", dummy_index=next(cls._indices))
        number.interval = interval
        return number

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        return set()


@lru_cache(maxsize=2**14)
def enclose(expression: sympy.Expr, indices: tuple[float, float] | None = None) -> Interval:
    """An interval that holds every value of the expression, with i between the two `indices`."""
    if isinstance(expression, Opaque):
        return expression.interval
    if expression.is_Symbol:
        return iv.mpf(list(indices) if indices and expression.name == "i" else ["-inf", "inf"])
    if expression.is_Rational:
        return iv.mpf(expression.p) / expression.q
    if expression in (sympy.E, sympy.pi):
        return iv.mpf(iv.e if expression is sympy.E else iv.pi)
    if isinstance(expression, sympy.CRootOf):
        centre = enclose(expression.eval_rational(dx=_ROOT_ERROR, dy=_ROOT_ERROR))
        return centre + enclose(_ROOT_ERROR) * iv.mpf([-1, 1])
    if not isinstance(expression, sympy.Add | sympy.Mul | sympy.Pow | sympy.exp | sympy.log):
        raise NotReal(f"{expression} is not a finite real number")
    parts = [enclose(argument, indices) for argument in expression.args]
    if expression.is_Add or expression.is_Mul:
        return reduce(add if expression.is_Add else mul, parts)
    try:
        if expression.is_Pow:
            return power_interval(*parts)
        return (log_interval if isinstance(expression, sympy.log) else exp_interval)(*parts)
    except Undefined:
        raise Undecided(f"whether {expression} is real") from None


def interval_sign(interval: Interval) -> int:
    """±1, or 0 if the interval holds zero."""
    low, high = ends(interval)
    return int(low > 0) - int(high < 0)


def sign(constant: sympy.Expr) -> int:
    """−1, 0 or 1. It raises `Undecided` if none is proved."""
    if constant.is_Rational:
        return (constant.p > 0) - (constant.p < 0)
    if constant.free_symbols:
        return (ORACLE.get() or _sign_by_sympy)(constant)
    return _sign_by_sympy(constant) if _is_special(constant) else _irrational_sign(constant)


def is_zero(constant: sympy.Expr) -> bool:
    """Whether a term with this coefficient can be dropped.

    Where the sign would be left to sympy, a term that may be zero is kept. That is safe, since any
    step that rests on its coefficient asks for the sign.
    """
    if constant.is_Rational:
        return not constant
    if not ORACLE.get() and (constant.free_symbols or _is_special(constant)):
        return bool(sympy.expand_mul(constant) == 0)
    return not sign(constant)


def _is_special(constant: sympy.Expr) -> bool:
    """Whether it holds a number that `enclose` does not know, such as ζ(3/2)."""
    parts = constant.atoms(sympy.Function, type(sympy.EulerGamma))
    return not all(isinstance(part, sympy.exp | sympy.log) for part in parts)


def _sign_by_sympy(constant: sympy.Expr) -> int:
    constant = sympy.expand_mul(constant)
    if constant.is_positive or constant.is_negative or constant == 0:
        return int(bool(constant.is_positive)) - int(bool(constant.is_negative))
    raise Undecided(f"the sign of {spell(constant)}")


@lru_cache(maxsize=4096)
def _irrational_sign(constant: sympy.Expr) -> int:
    proved = interval_sign(enclose(constant))
    if proved or _cancels(constant):
        return proved
    if not constant.has(Opaque) and sympy.simplify(sympy.expand_log(constant, factor=True)) == 0:
        return 0
    raise Undecided(f"whether the constant {constant} is zero")


def _cancels(constant: sympy.Expr) -> bool:
    """A quick proof of zero, for quotients of roots."""
    roots = {root: sympy.Dummy() for root in constant.atoms(sympy.CRootOf)}
    top = sympy.expand(constant.xreplace(roots).as_numer_denom()[0])
    for root, name in roots.items():
        if top.is_polynomial(name):
            top = sympy.rem(top, root.poly.as_expr(name), name)
    return bool(top == 0)


def lowest_terms(constant: sympy.Expr) -> sympy.Expr:
    """A rational function of the parameters, written so that equal ones look the same."""
    return sympy.expand(constant) if constant.is_polynomial() else sympy.cancel(constant)


def floor(constant: sympy.Expr) -> int:
    if constant.is_Rational:
        return int(constant.p // constant.q)
    if not constant.free_symbols:
        nearest = int(ends(enclose(constant))[1])
        for candidate in (nearest, nearest - 1):
            if sign(constant - candidate) >= 0 > sign(constant - candidate - 1):
                return candidate
    raise Undecided(f"the whole part of {constant}")
