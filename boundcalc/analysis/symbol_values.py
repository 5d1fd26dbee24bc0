"""Puts numbers into the statements' symbols, at one split and one δ."""

import sympy

from boundcalc.analysis.arithmetic import compiled, ends_of, interval_of
from boundcalc.analysis.causes import Hypothesis, Obstacle, Unavailable
from boundcalc.errors import BoundcalcError
from boundcalc.expressions.sums import Diverges
from boundcalc.numerics.intervals import Interval
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, mp
from boundcalc.numerics.quantiles import UPPER
from boundcalc.theorems.context import SplitContext
from boundcalc.theorems.symbols import DECLARED


class SymbolValues:
    """The value of each symbol, computed when it is first asked for.

    Values are intervals, so every formula finds its own unfavourable end. `unsplit` has the
    values that are the same on every split.
    """

    def __init__(self, context: SplitContext, unsplit: "SymbolValues | None" = None) -> None:
        self.context, self._unsplit = context, unsplit
        self._intervals: dict[sympy.Symbol, Interval] = {}
        self._computed: dict[sympy.Symbol, Real | Measured] = {}
        # Cached, because many results share a hypothesis.
        self.shortfalls: dict[sympy.Basic, Real] = {}
        self.checks: dict[sympy.Basic, Hypothesis] = {}

    def _interval(self, symbol: sympy.Symbol) -> Interval:
        if (interval := self._intervals.get(symbol)) is None:
            declaration = DECLARED[symbol]
            if declaration.definition is not None:
                interval = compiled(declaration.definition)(self._interval)
            elif self._unsplit and not declaration.of_split:
                interval = self._unsplit._interval(symbol)
            else:
                interval = interval_of(self.compute(symbol))
            self._intervals[symbol] = interval
        return interval

    def compute(self, symbol: sympy.Symbol) -> Real | Measured:
        """The value of a symbol that has no definition in other symbols."""
        if self._unsplit and not DECLARED[symbol].of_split:
            return self._unsplit.compute(symbol)
        if symbol not in self._computed:
            self._computed[symbol] = self._compute(symbol)
        return self._computed[symbol]

    def _compute(self, symbol: sympy.Symbol) -> Real | Measured:
        declaration, context = DECLARED[symbol], self.context
        if declaration.rests_on:
            name, share = declaration.rests_on
            return context.results.bound(name, share * context.share, searching=context.searching)
        assert declaration.compute is not None
        arguments = [sum(self.ends(argument)) / 2 for argument in declaration.arguments]
        try:
            return declaration.compute(context, *arguments)
        except ZeroDivisionError:  # as a ratio of quantities does when Σ₂ is zero
            return mp.nan
        except Diverges:
            raise Unavailable(Obstacle.NO_LEAST_NORM) from None

    def ends(self, expression: sympy.Expr) -> tuple[Real, Real]:
        """The least and the greatest value, which are NaN where the expression has none."""
        try:
            return ends_of(compiled(expression)(self._interval))
        except BoundcalcError:
            raise
        except (ArithmeticError, ValueError):
            return mp.nan, mp.nan

    def end(self, expression: sympy.Expr, side: int) -> Real:
        return self.ends(expression)[side == UPPER]

    def shown(self, symbol: sympy.Symbol, bound: sympy.Expr, side: int) -> Real:
        """One number for the symbol: the end that moves the bound furthest to that side."""
        value = self.compute(symbol) if DECLARED[symbol].definition is None else None
        if value is not None and not (isinstance(value, Measured) and value.interval):
            return mp.mpf(value.value if isinstance(value, Measured) else value)
        low, high = self.ends(symbol)
        if not high - low > 1e-9 * abs(high):
            return high

        def bound_at(end: Real) -> Real:
            pinned = SymbolValues(self.context)
            pinned._computed, pinned._intervals = self._computed, {symbol: interval_of(end)}
            try:
                return side * pinned.end(bound, side)
            except Unavailable:
                return 0

        return low if bound_at(low) > bound_at(high) else high
