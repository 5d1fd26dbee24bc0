import sympy

from boundcalc.expressions.spelling import spell
from boundcalc.report.document import Math
from boundcalc.report.formulas import computed, fill


def rate(expression: sympy.Expr, *, exact: bool = True) -> Math:
    printed = computed(expression)
    return printed if exact else fill("O(#)", r"O\left(#\right)", printed)


def spelled(expression: sympy.Expr | None) -> str | None:
    return None if expression is None else spell(expression)
