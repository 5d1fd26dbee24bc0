"""How a statement's symbols are declared."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter

from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """What a symbol stands for, and how it is written.

    Its value is its `definition`, or what `compute` gives for a `SplitContext` and the `arguments`.
    That may be a `Measured`, and the formula that uses it decides which end is the safe one.
    """

    text: str
    latex: str
    meaning: str = ""
    definition: sympy.Expr | None = None
    compute: Callable[..., Real | Measured] | None = None
    arguments: tuple[sympy.Expr, ...] = ()
    of_split: bool = True  # False if `compute` gives the same on every split
    rests_on: tuple[str, Fraction] | None = None  # the result that it is, and that one's share of δ
    reported: str | None = None  # its key among a result's quantities
    reported_with: tuple[sympy.Symbol, ...] = ()  # quantities that explain it
    stated: bool = True  # False for a definition that is not part of the printed statement


DECLARED: dict[sympy.Symbol, Declaration] = {}


class Symbol(sympy.Symbol):
    """Equal to sympy's symbol of the same name, but `sympy.latex` writes it as it was declared.

    sympy hashes and sorts by the name of the class, so that is the same too.
    """

    __slots__ = ()
    __hash__ = sympy.Symbol.__hash__

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, sympy.Symbol):
            return super().__eq__(other)
        return self is other or self._hashable_content() == other._hashable_content()

    def _eval_subs(self, old: sympy.Basic, new: sympy.Basic) -> sympy.Basic | None:
        return new if self == old else super()._eval_subs(old, new)

    def _latex(self, printer: LatexPrinter) -> str:
        return DECLARED[self].latex


def register(symbol: sympy.Symbol, declaration: Declaration) -> sympy.Symbol:
    if any(symbol.name == known.name for known in DECLARED):
        raise ValueError(f"the symbol {symbol.name} is declared twice")
    DECLARED[symbol] = declaration
    return symbol


def declare(name: str, text: str, latex: str, meaning: str = "", **details: Any) -> sympy.Symbol:
    declaration = Declaration(text=text, latex=latex, meaning=meaning, **details)
    return register(Symbol(name, real=True), declaration)


def quantity(name: str, text: str, latex: str, meaning: str = "", **details: Any) -> sympy.Symbol:
    """A symbol whose value is reported with each result that uses it."""
    return declare(name, text, latex, meaning, **{"reported": name, **details})


def variant(symbol: sympy.Symbol, name: str, **changes: Any) -> sympy.Symbol:
    """The same quantity in another notation, or at other arguments."""
    return register(Symbol(name, real=True), replace(DECLARED[symbol], **changes))


def symbols_in(*expressions: sympy.Basic) -> list[sympy.Symbol]:
    """Every symbol that these depend on, each after those that it needs itself."""
    symbols: dict[sympy.Symbol, None] = {}
    for expression in expressions:
        if expression.is_Symbol:
            details = DECLARED[expression]
            needed = [details.definition] if details.definition is not None else details.arguments
            symbols |= dict.fromkeys([*symbols_in(*needed), expression])
        else:
            symbols |= dict.fromkeys(symbols_in(*expression.args))
    return list(symbols)


def expanded(expression: sympy.Basic) -> sympy.Basic:
    """The expression with every defined symbol replaced by its definition."""
    if expression.is_Symbol:
        definition = DECLARED[expression].definition
        return expression if definition is None else expanded(definition)
    return expression.func(*map(expanded, expression.args)) if expression.args else expression
