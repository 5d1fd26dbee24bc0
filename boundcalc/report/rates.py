"""Rates, splits and limits, as text that can be typed back in and as LaTeX."""

import sympy
from sympy.printing.latex import LatexPrinter

from boundcalc.expressions.spelling import spell
from boundcalc.report.document import Math
from boundcalc.report.formulas import fill


class _RatePrinter(LatexPrinter):
    """Rates on one line, as in n^{-1/2} (log n)^{2/3}."""

    def _print_log(self, expression: sympy.Expr) -> str:
        inner = expression.args[0]
        bare = inner.is_Symbol or inner.is_Integer or isinstance(inner, sympy.log)
        return rf"\log {self._print(inner)}" if bare else rf"\log({self._print(inner)})"

    def _print_exp(self, expression: sympy.Expr) -> str:
        return rf"\exp\left({self._print(expression.args[0])}\right)"

    def _print_Rational(self, expression: sympy.Expr) -> str:
        return str(expression)

    def _print_Pow(self, expression: sympy.Expr) -> str:
        base = self._print(expression.base)
        bare = expression.base.is_Symbol or expression.base.is_Integer
        return f"{base if bare else f'({base})'}^{{{self._print(expression.exp)}}}"

    def _print_Mul(self, expression: sympy.Expr) -> str:
        coefficient, rest = expression.as_coeff_Mul()
        factors = sorted(sympy.Mul.make_args(rest), key=_depth)
        # log n would swallow a factor or a divisor written after it.
        crowded = len(factors) > 1 or coefficient.q != 1
        loose = (sympy.Add, sympy.log) if crowded else sympy.Add
        shown = [f"({self._print(f)})" if isinstance(f, loose) else self._print(f) for f in factors]
        top = {1: "", -1: "-"}.get(coefficient.p, f"{coefficient.p} ")
        product = top + r" \, ".join(shown)
        return product if coefficient.q == 1 else f"{product}/{coefficient.q}"


def _depth(factor: sympy.Expr) -> tuple[bool, int]:
    return isinstance(factor, sympy.exp), factor.count(sympy.log)


def rate(expression: sympy.Expr, *, exact: bool = True) -> Math:
    printed = Math(spell(expression), _RatePrinter().doprint(expression))
    return printed if exact else fill("O(#)", r"O\left(#\right)", printed)


def spelled(expression: sympy.Expr | None) -> str | None:
    return None if expression is None else spell(expression)
