"""The final evaluation of a result, on the split that was chosen. The guarantee rests on it."""

from contextlib import suppress
from functools import cache

import sympy

from boundcalc.analysis import hypotheses
from boundcalc.analysis.causes import Cause, GaveUp, Obstacle, Unavailable
from boundcalc.analysis.results import Result
from boundcalc.analysis.symbol_values import SymbolValues
from boundcalc.errors import ComputationError
from boundcalc.geometry.base import TooLarge
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, as_float, mp
from boundcalc.theorems.claims import Theorem
from boundcalc.theorems.symbols import DECLARED, symbols_in

# A bound is moved outwards by this share, which more than covers the rounding of its inputs.
_ROUNDING = mp.ldexp(1, -90)


@cache
def _symbols(theorem: Theorem, relations: tuple[sympy.Basic, ...]) -> list[sympy.Symbol]:
    return symbols_in(*relations, theorem.bound)


def conclude(theorem: Theorem, scope: SymbolValues, rests_on: Result | None) -> Result:
    try:
        return _checked(theorem, scope, rests_on)
    except ComputationError as error:
        cause: Cause = GaveUp(str(error))
        declined = isinstance(error, TooLarge)
    except Unavailable as unavailable:
        cause, declined = unavailable.cause, bool(rests_on and rests_on.over_budget)
    return Result(
        theorem=theorem,
        status="failed",
        split=scope.context.k,
        causes=(cause,),
        over_budget=declined,
        rests_on=rests_on,
    )


def _checked(theorem: Theorem, scope: SymbolValues, rests_on: Result | None) -> Result:
    context, side = scope.context, theorem.side
    relations = hypotheses.relations(theorem, is_norm=context.geometry_cache.body.is_norm)
    checks, leading, bound = [], mp.nan, mp.nan
    obstacle: Cause | None = None
    for relation in relations:
        try:
            checks.append(hypotheses.check(relation, scope))
        except Unavailable as unavailable:
            obstacle = unavailable.cause
    try:
        if theorem.leading is not None:
            leading = scope.end(theorem.leading, side)
        low, high = scope.ends(theorem.evaluated)
        bound = high if side > 0 else low
        bound += side * _ROUNDING * abs(bound) * (low != high)
    except Unavailable as unavailable:
        if rests_on and rests_on.status == "failed":
            raise
        obstacle = unavailable.cause
    causes = hypotheses.causes(checks, obstacle)
    if not causes and not mp.isfinite(bound):
        causes = (Obstacle.INFINITE,)
    values: dict[sympy.Symbol, Real] = {}
    computed: dict[sympy.Symbol, Real | Measured] = {}
    for symbol in _symbols(theorem, relations):
        with suppress(Unavailable):
            values[symbol] = scope.shown(symbol, theorem.bound, side)
            if (declaration := DECLARED[symbol]).compute:
                for shown in (symbol, *declaration.reported_with):
                    computed[shown] = scope.compute(shown)
    return Result(
        theorem=theorem,
        status="not-met" if causes else "holds" if context.constants.proved else "what-if",
        number=None if causes else bound,
        leading=as_float(leading) if mp.isfinite(leading) else None,
        split=context.k,
        hypotheses=tuple(checks),
        values=values,
        measured={s: value for s, value in computed.items() if isinstance(value, Measured)},
        causes=causes,
        rests_on=rests_on,
    )
