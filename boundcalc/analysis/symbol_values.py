"""Puts numbers into the statements' symbols, at one site."""

import sympy

from boundcalc.analysis.arithmetic import INTERVALS, QUICK, Value, compiled
from boundcalc.analysis.causes import Hypothesis, Obstacle, Unavailable
from boundcalc.errors import BoundcalcError
from boundcalc.expressions.sums import Diverges
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, mp
from boundcalc.numerics.quantiles import UPPER
from boundcalc.theorems.context import SplitContext
from boundcalc.theorems.symbols import DECLARED


class SymbolValues:
    """The value of each symbol, computed when it is first asked for.

    Values are intervals, so every formula finds its own unfavourable end. Only a pilot on a Σ₂
    that is known exactly does with plain numbers.
    """

    def __init__(self, context: SplitContext, unsplit: "SymbolValues | None" = None) -> None:
        self.context = context
        self._unsplit = unsplit  # has the values that are the same on every split
        self._arithmetic = (
            QUICK if context.searching and context.geometry_cache.is_exact else INTERVALS
        )
        self._values: dict[sympy.Symbol, Value] = {}
        self.computed: dict[sympy.Symbol, Real | Measured] = {}
        self.misses: dict[sympy.Basic, Real] = {}  # many results share a hypothesis
        self.checks: dict[sympy.Basic, Hypothesis] = {}

    def _lookup(self, symbol: sympy.Symbol) -> Value:
        if (value := self._values.get(symbol)) is None:
            details = DECLARED[symbol]
            if details.definition is not None:
                value = compiled(details.definition, self._arithmetic)(self._lookup)
            elif self._unsplit and not details.of_split:
                value = self._unsplit._lookup(symbol)
            else:
                value = self._arithmetic.number(self.compute(symbol))
            self._values[symbol] = value
        return value

    def compute(self, symbol: sympy.Symbol) -> Real | Measured:
        if (found := self.computed.get(symbol)) is None:
            details, context = DECLARED[symbol], self.context
            if self._unsplit and not details.of_split:
                return self._unsplit.compute(symbol)
            if details.rests_on:
                name, share = details.rests_on
                found = context.results.bound(
                    name, share * context.share, searching=context.searching
                )
            else:
                assert details.compute is not None
                arguments = [sum(self.ends(a)) / 2 for a in details.arguments]
                try:
                    found = details.compute(context, *arguments)
                except ZeroDivisionError:  # as a ratio of quantities does when Σ₂ is zero
                    found = mp.nan
                except Diverges:
                    raise Unavailable(Obstacle.NO_LEAST_NORM) from None
            self.computed[symbol] = found
        return found

    def ends(self, expression: sympy.Expr) -> tuple[Real, Real]:
        """The least and the greatest value, which are NaN where the expression has none."""
        try:
            if (value := self._values.get(expression)) is None:
                value = compiled(expression, self._arithmetic)(self._lookup)
            return self._arithmetic.ends(value)
        except BoundcalcError:
            raise
        except (ArithmeticError, ValueError):
            return mp.nan, mp.nan

    def end(self, expression: sympy.Expr, side: int) -> Real:
        return self.ends(expression)[side == UPPER]

    def shown(self, symbol: sympy.Symbol, bound: sympy.Expr, side: int) -> Real:
        """One number for the symbol: the end that moves the bound furthest to that side."""
        found = self.compute(symbol) if DECLARED[symbol].definition is None else None
        if found is not None and not (isinstance(found, Measured) and found.interval):
            return mp.mpf(found.value if isinstance(found, Measured) else found)
        low, high = self.ends(symbol)
        if not high - low > 1e-9 * abs(high):
            return high

        def effect(end: Real) -> Real:
            pinned = SymbolValues(self.context)
            pinned.computed, pinned._values = self.computed, {symbol: INTERVALS.number(end)}
            try:
                return side * pinned.end(bound, side)
            except Unavailable:
                return 0

        return low if effect(low) > effect(high) else high
