"""Proofs that an expression in i alone is finite and keeps one sign over a whole range.

An expansion speaks only of large i. These proofs cover the coordinates before that.
"""

import math
from collections.abc import Iterator
from contextlib import suppress

import sympy

from boundcalc.expressions.constants import Undecided, enclose, interval_sign, sign
from boundcalc.expressions.orders import i

Ends = tuple[float, float]


def sign_over(expression: sympy.Expr, ends: Ends) -> int:
    """+1 or −1: the sign at every real i between the ends, the first of which is at least 1."""
    if not expression.has(i):
        proved = sign(expression)
    elif expression == i:
        proved = 1
    elif expression.is_Mul:
        proved = math.prod(sign_over(factor, ends) for factor in expression.args)
    elif expression.is_Pow and expression.exp.is_Integer:
        proved = sign_over(expression.base, ends) ** int(expression.exp % 2)
    elif expression.is_Add:
        proved = next(filter(None, _signs_of_sum(expression, ends)), 0)
    else:
        require_finite(expression, ends)
        is_log = isinstance(expression, sympy.log)
        proved = sign_over(expression.args[0] - 1, ends) if is_log else 1
    if not proved:
        raise Undecided(f"the sign of {expression} at every i")
    return proved


def require_finite(expression: sympy.Expr, ends: Ends) -> None:
    """Raise `Undecided` unless the expression is real and analytic between the ends."""
    if expression == i or not expression.has(i):
        return
    if expression.is_Pow and expression.exp.is_Integer:
        if expression.exp < 0:
            sign_over(expression.base, ends)
    elif expression.is_Pow or isinstance(expression, sympy.log):
        if sign_over(expression.args[0], ends) < 0:
            raise Undecided(f"whether {expression} is real at every i")
    elif not (expression.is_Add or expression.is_Mul or isinstance(expression, sympy.exp)):
        raise Undecided(f"the growth of {expression}")
    for argument in expression.args:
        require_finite(argument, ends)


def _signs_of_sum(total: sympy.Expr, ends: Ends) -> Iterator[int]:
    """The outcomes of several arguments, 0 where one shows nothing."""
    require_finite(total, ends)
    with suppress(Undecided):
        signs = {sign_over(summand, ends) for summand in total.args}
        yield signs.pop() if len(signs) == 1 else 0
    with suppress(Undecided):
        yield interval_sign(enclose(total, ends))
    for unit in total.args:
        with suppress(Undecided):
            relative = sympy.Add(*(summand / unit for summand in total.args))
            yield sign_over(unit, ends) * interval_sign(enclose(relative, ends))
    if total.is_rational_function(i):
        with suppress(Undecided):
            above, below = (sympy.expand(p.subs(i, i + ends[0])) for p in total.as_numer_denom())
            yield math.prod(interval_sign(enclose(p, (0, math.inf))) for p in (above, below))
