"""Checks a statement's hypotheses, and finds the term to blame."""

import math
from functools import cache

import sympy

from boundcalc.analysis.results import Hypothesis, Result
from boundcalc.analysis.scope import Scope
from boundcalc.model.numbers import Real, mp
from boundcalc.theorems import notation
from boundcalc.theorems.record import TERMS, Theorem, symbols_in

_SAME_FOR_ALL_SPLITS = {"n", "delta", "sigma", "B", "C_1", "C_2", "rank", "signal_norm", None}


@cache
def relations(theorem: Theorem, *, is_norm: bool) -> tuple[sympy.Basic, ...]:
    standing = (*notation.STANDING, *([notation.FINITE_SIGNAL] if is_norm else []))
    return (*standing, *theorem.hypotheses)


@cache
def split_relations(theorem: Theorem) -> list[sympy.Basic]:
    """The hypotheses that the choice of split can change."""
    return [
        relation
        for relation in relations(theorem, is_norm=False)
        if any(TERMS[s].source not in _SAME_FOR_ALL_SPLITS for s in symbols_in(relation))
    ]


def _is_met(relation: sympy.Basic, smaller: Real, larger: Real) -> bool:
    if relation.rel_op == "==":
        return bool(smaller == larger)
    if relation.args[0] == notation.B:  # B = 1 must reach ‖(0.6, 0.8)‖, however that was rounded
        return bool(smaller <= larger * (1 + 1e-13))
    return bool(smaller <= larger if "=" in relation.rel_op else smaller < larger)


def _ordered(relation: sympy.Basic, left: Real, right: Real) -> tuple[Real, Real]:
    return (right, left) if ">" in relation.rel_op else (left, right)


def _factor(relation: sympy.Basic, left: Real, right: Real) -> Real:
    smaller, larger = _ordered(relation, left, right)
    if _is_met(relation, smaller, larger):
        return 0.0
    return smaller / larger if 0 < larger <= smaller < math.inf else math.inf


def miss(relation: sympy.Basic, scope: Scope) -> Real:
    """0 if the relation holds, and else the factor by which it fails."""
    if (factor := scope.misses.get(relation)) is None:
        factor = scope.misses[relation] = _factor(relation, *map(scope.evaluate, relation.args))
    return factor


def strain(relation: sympy.Basic, scope: Scope) -> Real:
    """For an inequality that holds, its smaller side as a share of its larger."""
    smaller, larger = _ordered(relation, *map(scope.evaluate, relation.args))
    return smaller / larger


def shortfall(result: Result) -> Real:
    """The largest factor by which a result without a bound fails, or inf if none measures it."""
    factors = [_factor(h.relation, h.value, h.limit) for h in result.hypotheses]
    if result.rests_on and result.rests_on.number is None:
        factors.append(shortfall(result.rests_on))
    return max(factors, default=0) or mp.inf


def _dominant(expression: sympy.Expr, scope: Scope) -> sympy.Expr | None:
    """The largest term, if the symbol is defined as a constant times a sum."""
    definition = TERMS[expression].definition if expression.is_Symbol else None
    if definition is None or not definition.is_Mul or not definition.args[-1].is_Add:
        return None
    return max(_terms(definition.args[-1]), key=scope.evaluate)


def _terms(expression: sympy.Expr) -> list[sympy.Expr]:
    return (
        [t for arg in expression.args for t in _terms(arg)] if expression.is_Add else [expression]
    )


def check(relation: sympy.Basic, scope: Scope) -> Hypothesis:
    value, limit = map(scope.evaluate, relation.args)
    met = _is_met(relation, *_ordered(relation, value, limit))
    dominant = None if met or mp.isnan(value) else _dominant(relation.args[0], scope)
    return Hypothesis(relation, value, limit, met, dominant)
