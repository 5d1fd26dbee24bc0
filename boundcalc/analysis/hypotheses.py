"""Checks a statement's hypotheses, and finds the term to blame."""

import math
from functools import cache

import sympy

from boundcalc.analysis.causes import Cause, Hypothesis
from boundcalc.analysis.results import Result
from boundcalc.analysis.symbol_values import SymbolValues
from boundcalc.numerics.numbers import Real, mp
from boundcalc.numerics.quantiles import LOWER, UPPER
from boundcalc.theorems import quantities
from boundcalc.theorems.assumptions import WORDINGS
from boundcalc.theorems.claims import Theorem
from boundcalc.theorems.symbols import DECLARED, symbols_in


@cache
def relations(theorem: Theorem, *, is_norm: bool) -> tuple[sympy.Basic, ...]:
    """The result's own hypotheses, after those that its setting assumes."""
    standing = (*quantities.STANDING, *([quantities.FINITE_SIGNAL] if is_norm else []))
    return (*(standing if theorem.standing is None else theorem.standing), *theorem.hypotheses)


@cache
def split_relations(theorem: Theorem) -> list[sympy.Basic]:
    """The hypotheses that the choice of split can change."""
    return [
        relation
        for relation in relations(theorem, is_norm=False)
        if any(DECLARED[s].compute and DECLARED[s].of_split for s in symbols_in(relation))
    ]


def _sides(relation: sympy.Basic, scope: SymbolValues) -> tuple[Real, Real]:
    """The values of the two sides, each at the end that is worse for the relation."""
    side = LOWER if ">" in relation.rel_op else UPPER
    return scope.end(relation.args[0], side), scope.end(relation.args[1], -side)


def _factor(relation: sympy.Basic, left: Real, right: Real) -> Real:
    """`shortfall`, from the values of the two sides."""
    sign = relation.rel_op
    smaller, larger = (right, left) if ">" in sign else (left, right)
    if ("=" in sign and smaller == larger) or (sign != "==" and smaller < larger):
        return 0.0
    return smaller / larger if 0 < larger <= smaller < math.inf else math.inf


def shortfall(relation: sympy.Basic, scope: SymbolValues) -> Real:
    """0 if the relation holds, and else the factor by which it fails."""
    if (factor := scope.shortfalls.get(relation)) is None:
        factor = scope.shortfalls[relation] = _factor(relation, *_sides(relation, scope))
    return factor


def side_ratio(relation: sympy.Basic, scope: SymbolValues) -> Real:
    """For an inequality that holds, its smaller side as a share of its larger."""
    smaller, larger = sorted(_sides(relation, scope))
    return smaller / larger


def result_shortfall(result: Result) -> Real:
    """The largest factor by which a result without a bound fails, or inf if none measures it."""
    factors = [_factor(h.relation, h.value, h.limit) for h in result.hypotheses]
    if result.rests_on and result.rests_on.number is None:
        factors.append(result_shortfall(result.rests_on))
    return max(factors, default=0) or mp.inf


def _dominant(expression: sympy.Expr, scope: SymbolValues) -> sympy.Expr | None:
    """The largest term, if the symbol is defined as a constant times a sum."""
    definition = DECLARED[expression].definition if expression.is_Symbol else None
    if definition is None or not definition.is_Mul or not definition.args[-1].is_Add:
        return None
    return max(_terms(definition.args[-1]), key=lambda term: scope.end(term, UPPER))


def _terms(expression: sympy.Expr) -> list[sympy.Expr]:
    return (
        [t for arg in expression.args for t in _terms(arg)] if expression.is_Add else [expression]
    )


def check(relation: sympy.Basic, scope: SymbolValues) -> Hypothesis:
    if (hypothesis := scope.checks.get(relation)) is None:
        value, limit = _sides(relation, scope)
        met = not _factor(relation, value, limit)
        dominant = None if met or mp.isnan(value) else _dominant(relation.args[0], scope)
        hypothesis = scope.checks[relation] = Hypothesis(relation, value, limit, met, dominant)
    return hypothesis


def causes(checks: list[Hypothesis], obstacle: Cause | None) -> tuple[Cause, ...]:
    """The failures to report. Those that only follow from another are left out."""
    failing = {h.relation for h in checks if not h.met}
    consequences = {relation for relation, known in WORDINGS.items() if known.after in failing}
    unmet = [h for h in checks if h.relation in failing - consequences]
    valued = [h for h in unmet if not mp.isnan(h.value)]
    setting = (*quantities.STANDING, quantities.FINITE_SIGNAL)
    if basic := tuple(h for h in valued if h.relation in setting):
        return basic
    # A derived ε fails whenever the ε that it comes from does, and that one names the cause.
    if any(h.dominant is not None for h in valued):
        valued = [h for h in valued if h.dominant is not None or not h.is_derived]
    return (*valued, *([obstacle] if obstacle else [])) or tuple(unmet)
