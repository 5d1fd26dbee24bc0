"""sympy expressions in the syntax that users type, so that a split can be passed to `--split`."""

import sympy
from sympy.printing.str import StrPrinter


class InputSyntax(StrPrinter):
    def doprint(self, expression: sympy.Basic) -> str:
        return str(super().doprint(expression)).replace("**", "^")

    def _print_Exp1(self, _: sympy.Expr) -> str:
        return "e"

    def _print_Infinity(self, _: sympy.Expr) -> str:
        return "inf"

    def _print_Abs(self, expression: sympy.Expr) -> str:
        return f"sqrt(({self._print(expression.args[0])})^2)"


def spell(expression: sympy.Basic) -> str:
    return InputSyntax().doprint(expression)
