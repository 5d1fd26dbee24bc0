"""WholePart numbers that depend on n: counts, splits and the indices of coordinates.

Each is `oo`, or a polynomial in n plus multiples of `Floor`s. Rounding is kept, because one
coordinate more or less can decide a condition, and equal roundings cancel exactly.
"""

import math

import sympy

from boundcalc.asymptotic.algebra.series import Floor, cached_by_oracle, expand
from boundcalc.expressions import constants
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import INFINITE, ONE, Order, n


def round_down(expression: sympy.Expr) -> sympy.Expr:
    """The whole part, for all large n, of an expression that holds no `Floor`."""
    if expression is sympy.oo:
        return expression
    summands = sympy.Add.make_args(sympy.expand_mul(expression, deep=False))
    whole = sympy.Add(*filter(is_whole, summands))
    rest = sympy.Add(*(summand for summand in summands if not is_whole(summand)))
    if expand(rest).bound > ONE:
        return whole + Floor(rest)
    return whole + _bounded_floor(rest)


def is_whole(expression: sympy.Expr, variable: sympy.Symbol = n) -> bool:
    """Whether it is written as a polynomial with whole coefficients."""
    monomials = (part.as_coeff_exponent(variable) for part in sympy.Add.make_args(expression))
    return all(c.is_Integer and power.is_Integer and power >= 0 for c, power in monomials)


def _bounded_floor(expression: sympy.Expr) -> int:
    series = expand(expression)
    if series.error >= ONE:
        raise Undecided(f"the whole part of {expression}")
    _, limit, rest = series.parts()
    whole = constants.floor(limit)
    return whole - 1 if constants.sign(limit - whole) == 0 and rest.sign < 0 else whole


def span(first: sympy.Expr, last: sympy.Expr) -> sympy.Expr:
    """How many indices there are, ends included. sympy would leave oo − Floor(…) as it is."""
    return last if last is sympy.oo else last - first + 1


def unrounded(position: sympy.Expr) -> sympy.Expr:
    return position.xreplace({rounded: rounded.args[0] for rounded in position.atoms(Floor)})


def unrounded_bound(position: sympy.Expr, side: int) -> sympy.Expr:
    """A bound without rounding: from below for side −1, from above for +1."""
    slack = sum(c for c in _roundings(position) if c * side < 0)
    return unrounded(position) - slack


def _roundings(position: sympy.Expr) -> list[sympy.Expr]:
    summands = (summand.as_coeff_Mul() for summand in sympy.Add.make_args(position))
    return [c for c, rest in summands if isinstance(rest, Floor)]


@cached_by_oracle
def least(position: sympy.Expr) -> float:
    """A whole number, or ±inf, that the position is at least for all large n."""
    below = unrounded_bound(position, -1)
    series = expand(below)
    if series.bound > ONE:
        return series.sign * math.inf
    if any(c > 0 for c in _roundings(position)):  # then the bound from below is strict
        return _bounded_floor(below) + 1
    return -_bounded_floor(-below)


def at_least(a: sympy.Expr, b: sympy.Expr | int) -> bool:
    """Whether a ≥ b is certain for all large n."""
    return a is sympy.oo or (b is not sympy.oo and least(a - b) >= 0)


def exceeds(a: sympy.Expr, b: sympy.Expr | int) -> bool:
    """Whether a > b for all large n. The alternative is that a ≤ b for all large n."""
    if at_least(sympy.S(b), a):
        return False
    if at_least(a, b + 1):
        return True
    raise Undecided(f"how {unrounded(a)} and {unrounded(sympy.S(b))} compare once rounded down")


def smaller(a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    if at_least(a, b):
        return b
    if at_least(b, a):
        return a
    raise Undecided(f"how {unrounded(a)} and {unrounded(b)} compare once rounded down")


def size(position: sympy.Expr) -> Order:
    """The order of a position that is at least 1."""
    if position is sympy.oo:
        return INFINITE
    series = expand(unrounded(position))
    return series.order if series.bound > ONE else ONE
