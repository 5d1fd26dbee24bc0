"""Puts a family into the symbols of a statement."""

from collections.abc import Callable
from functools import cache

import sympy

from boundcalc.asymptotic.closed_forms.expansion import Asymptote, Expander
from boundcalc.asymptotic.closed_forms.functions import NoClosedForm, Unknown
from boundcalc.asymptotic.closed_forms.quantities import FORMS, SplitFamily
from boundcalc.expressions.orders import n
from boundcalc.theorems.symbols import DECLARED

_SHORT = 6  # operations, up to which a quantity's closed form is written in place of its name


@cache
def _positive_symbol(symbol: sympy.Symbol) -> sympy.Dummy:
    """Roots cancel only over positive symbols, and the declared ones are just real."""
    return sympy.Dummy(DECLARED[symbol].text, positive=True)


def restored(expression: sympy.Expr) -> sympy.Expr:
    """With the declared symbols back in place of their stand-ins."""
    return expression.xreplace({_positive_symbol(symbol): symbol for symbol in DECLARED})


def _replaced(expression: sympy.Expr, value: Callable[[sympy.Symbol], sympy.Expr]) -> sympy.Expr:
    if expression.is_Atom:
        return value(expression) if expression in DECLARED and expression != n else expression
    parts = [_replaced(argument, value) for argument in expression.args]
    if isinstance(expression, sympy.Max):  # sympy would search long for which is larger
        return sympy.Max(*parts, evaluate=False)
    return expression.func(*parts)


def _in_quantities(symbol: sympy.Symbol) -> sympy.Expr:
    definition = DECLARED[symbol].definition
    return _positive_symbol(symbol) if definition is None else _replaced(definition, _in_quantities)


class Substitution:
    """`named` has the estimate of each quantity met so far that has no closed form, and
    `definitions` the parts and long closed forms that `brief` has left under their names."""

    def __init__(self, family: SplitFamily) -> None:
        self._family = family
        self.named: dict[sympy.Symbol, sympy.Expr] = {}
        self.definitions: dict[sympy.Symbol, sympy.Expr] = {}
        self._moving: dict[sympy.Symbol, sympy.Expr] = {}
        self.expand = Expander(self._moving)
        self._form, self._value = cache(self._form_of), cache(self._value_of)

    def _form_of(self, symbol: sympy.Symbol) -> sympy.Expr:
        if (definition := DECLARED[symbol].definition) is not None:
            return definition
        return sympy.S(FORMS[symbol](self._family)) if symbol in FORMS else Unknown(n)

    def _value_of(self, symbol: sympy.Symbol) -> sympy.Expr:
        value = self.explicit(self._form(symbol))
        if not value.has(NoClosedForm):
            return value
        self.named[symbol] = value
        tail_moves = DECLARED[symbol].of_split and self._family.unknown.has(n)
        if tail_moves or value.has(n, *self._moving):
            self._moving[_positive_symbol(symbol)] = value
        return _positive_symbol(symbol)

    def explicit(self, expression: sympy.Expr) -> sympy.Expr:
        """In n, the parameters, and stand-ins for the quantities that have no closed form."""
        general = _replaced(expression, _in_quantities)
        used = (symbol for symbol in DECLARED if _positive_symbol(symbol) in general.free_symbols)
        return general.xreplace({_positive_symbol(symbol): self._value(symbol) for symbol in used})

    def brief(self, expression: sympy.Expr) -> sympy.Expr:
        return _replaced(expression, self._brief)

    def _brief(self, symbol: sympy.Symbol) -> sympy.Expr:
        if self._value(symbol) == _positive_symbol(symbol):
            return _positive_symbol(symbol)
        written, declared = self.brief(self._form(symbol)), DECLARED[symbol]
        if not declared.stated or (declared.definition is None and written.count_ops() <= _SHORT):
            return written
        self.definitions[symbol] = restored(written)
        return _positive_symbol(symbol)

    def moves(self, symbol: sympy.Symbol) -> bool:
        return _positive_symbol(symbol) in self._moving

    def asymptote(self, expression: sympy.Expr) -> Asymptote:
        asymptote = Asymptote.of(self.expand(self.explicit(expression)))
        return Asymptote(tuple(map(restored, asymptote.terms)), asymptote.remainder)

    def equivalent(self, bound: sympy.Expr) -> Asymptote:
        """The bound with each quantity's first term put in, which needs no terms compared.

        A bound is made of sums, products and powers of what is positive, so the ratio tends to 1.
        """
        return Asymptote((restored(_replaced(bound, self._first_term)),), None)

    def _first_term(self, symbol: sympy.Symbol) -> sympy.Expr:
        if (definition := DECLARED[symbol].definition) is not None:
            return _replaced(definition, self._first_term)
        value = self._value(symbol)
        if not value.has(n, *self._moving) or not (series := self.expand(value)).sign:
            return value
        order, coefficient = series.summands[0]
        return coefficient * order.as_expr()
