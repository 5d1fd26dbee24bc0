"""Closed forms as equations, cut into lines where they are long."""

from collections.abc import Iterable

import sympy

from boundcalc.expressions.spelling import InputSyntax
from boundcalc.report.document import Math
from boundcalc.report.formulas import RELATIONS, computed, fill, join, terms_in_order
from boundcalc.theorems.symbols import DECLARED

# Characters of text to a line: in a terminal, and where fractions are stacked and roots drawn.
PLAIN_LINE, TYPESET_LINE = 58, 100


def _merged(expression: sympy.Expr) -> sympy.Expr:
    """sympy leaves n^p/n as two powers."""
    has_free_power = any(power.exp.free_symbols for power in expression.atoms(sympy.Pow))
    return sympy.powsimp(expression, deep=True, combine="exp") if has_free_power else expression


class _Text(InputSyntax):
    """As users type, with the quantities' own names."""

    def _as_ordered_terms(self, total: sympy.Expr, order: object = None) -> list[sympy.Expr]:
        return terms_in_order(total)

    def _print_Symbol(self, symbol: sympy.Symbol) -> str:
        if symbol not in DECLARED:
            return str(symbol.name)
        text = DECLARED[symbol].text
        return f"({text})" if " " in text else text

    def _print_Infinity(self, _: sympy.Expr) -> str:
        return "∞"

    def _print_MinMaxBase(self, extreme: sympy.Expr) -> str:
        return f"{extreme.func.__name__.lower()}({', '.join(map(self._print, extreme.args))})"

    def _print_Abs(self, expression: sympy.Expr) -> str:
        return f"|{self._print(expression.args[0])}|"


class EquationWriter:
    """A parameter that would look like one of the `symbols` is set in another font."""

    def __init__(self, symbols: Iterable[sympy.Symbol], line: int = PLAIN_LINE) -> None:
        self._line = line
        self._taken = {DECLARED[symbol].latex for symbol in symbols}

    def __call__(self, expression: sympy.Basic) -> Math:
        if expression.is_Relational:
            left, right = map(self, expression.args)
            return join([left, RELATIONS[expression.rel_op], right])
        if expression in DECLARED:
            return Math(DECLARED[expression].text, DECLARED[expression].latex)
        merged = _merged(expression)
        return Math(
            _Text().doprint(merged), computed(merged, inline=False, taken=self._taken).latex
        )

    def summands(self, terms: Iterable[sympy.Expr]) -> list[Math]:
        """Each but the first starts with its sign."""
        shown: list[Math] = []
        for term in terms:
            if not shown:
                shown.append(self(term))
            elif term.could_extract_minus_sign() and not term.is_Add:
                shown.append(fill("- #", "- #", self(-term)))
            else:
                shown.append(fill("+ #", "+ #", self(term)))
        return shown

    def pieces(self, expression: sympy.Expr) -> list[Math]:
        """The expression, cut where a line may break: between its terms or its factors."""
        whole = self(expression)
        if len(whole.text) <= self._line or not (expression.is_Add or expression.is_Mul):
            return [whole]
        if expression.is_Add:
            return self.summands(terms_in_order(expression))
        return self.product(_merged(expression).as_ordered_factors())

    def product(self, factors: Iterable[sympy.Expr]) -> list[Math]:
        pieces: list[Math] = []
        for factor in factors:
            shown = self.pieces(factor) if factor.is_Add else [self(factor)]
            if factor.is_Add and shown[1:]:  # \left and \right cannot stand on different lines
                shown[0] = fill("(#", r"\biggl(#", shown[0])
                shown[-1] = fill("#)", r"#\biggr)", shown[-1])
            elif factor.is_Add:
                shown = [fill("(#)", r"\left(#\right)", *shown)]
            pieces += [fill("* #", r"\cdot #", shown[0]), *shown[1:]] if pieces else shown
        return pieces

    def steps(self, relation: Math, pieces: Iterable[Math]) -> tuple[Math, ...]:
        """The lines of an `Equation`."""
        lines: list[list[Math]] = [[]]
        for piece in pieces:
            if lines[-1] and len(join([*lines[-1], piece]).text) > self._line:
                lines.append([])
            lines[-1].append(piece)
        first, *others = map(join, lines)
        return join([relation, first]), *(fill("  #", r"\quad #", line) for line in others)
