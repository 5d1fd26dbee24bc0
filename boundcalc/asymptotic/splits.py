"""The conditions, and the excess risk, along one sequence of splits."""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import mul

import sympy

from boundcalc.asymptotic.algebra.positions import size
from boundcalc.asymptotic.sequences.quantities import TailOrders
from boundcalc.asymptotic.sequences.tails import tail
from boundcalc.asymptotic.statement import Family
from boundcalc.asymptotic.verdict import Limit, Tendency
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import HALF, LINEAR, ONE, ZERO, Order
from boundcalc.theorems import conditions, quantities
from boundcalc.theorems.conditions import Condition, ConditionSet


@dataclass(frozen=True)
class SplitSequence:
    """Σ₁ takes the k largest variances. With σ = 0 the rank terms may be left out, since theorem-1
    with B = ‖w*‖ asks only for k/n and the signal term."""

    family: Family
    condition_set: ConditionSet
    k: sympy.Expr
    has_rank_terms: bool = True

    @cached_property
    def tail(self) -> TailOrders:
        return self.family.ball.tail(tail(self.family.spectrum.runs, self.k), self.family.ball.p)

    @cached_property
    def limits(self) -> tuple[Limit, ...]:
        asked = (
            c
            for c in self.condition_set.conditions
            if self.has_rank_terms or c.name in ("split", "signal")
        )
        return tuple(map(self._limit, asked))

    @property
    def succeeds(self) -> bool:
        return all(limit.limit == "0" for limit in self.limits)

    @property
    def k_order(self) -> Order:
        return ZERO if self.k == 0 else size(self.k)

    @property
    def head_excess(self) -> Order:
        """The part of the excess risk that grows with k."""
        return self.family.noise**2 * (self.k_order / LINEAR) ** HALF

    @cached_property
    def tail_excess(self) -> Order:
        """The rest of (1 + γ)(1 + ε)(σ + s)² − σ², once γ and ε are small."""
        if not self.has_rank_terms:
            return self._named("signal") ** 2
        return max(self._signal_and_radius_excess, self._rank_excess)

    @property
    def excess(self) -> Order:
        return max(self.head_excess, self.tail_excess)

    @property
    def excess_is_exact(self) -> bool:
        exact = all(limit.exact for limit in self.limits)
        return exact or self._rank_excess <= max(self.head_excess, self._signal_and_radius_excess)

    @property
    def _signal_and_radius_excess(self) -> Order:
        sigma, s = self.family.noise, self._named("signal")
        return max(sigma**2 * min(self.tail.r, LINEAR) ** -HALF, sigma * s, s**2)

    @property
    def _rank_excess(self) -> Order:
        # By Markov's inequality ε₁ is bounded at a fixed δ.
        return self.family.noise**2 * self._named("rank")

    def _named(self, name: str) -> Order:
        return next(
            self._order(c.expression) for c in self.condition_set.conditions if c.name == name
        )

    def _limit(self, condition: Condition) -> Limit:
        name, expression = condition.name, condition.expression
        try:
            order = self._order(expression)
            exact = not expression.has(quantities.R) or self.tail.R_is_exact
            if not exact and order >= ONE:
                raise Undecided(self.tail.why_R_is_open)
        except Undecided as obstacle:
            return Limit(name=name, conditions_id=self.condition_set.id, why_open=str(obstacle))
        limit: Tendency = "0" if order < ONE else "inf" if order > ONE else "positive"
        rate = order.as_expr()
        return Limit(
            name=name, conditions_id=self.condition_set.id, rate=rate, exact=exact, limit=limit
        )

    def _order(self, expression: sympy.Expr) -> Order:
        if expression.is_Mul:
            return reduce(mul, map(self._order, expression.args))
        if expression.is_Pow:
            return self._order(expression.base) ** expression.exp
        match expression:
            case quantities.n:
                return LINEAR
            case quantities.k:
                return self.k_order
            case quantities.signal | quantities.euclidean_signal | conditions.l1_signal:
                return self.family.signal_norm
            case quantities.width | conditions.l1_width:
                return self.tail.squared_width**HALF
            case quantities.trace:
                return self.tail.squared_width
            case quantities.r | conditions.r_1:
                return self.tail.r
            case quantities.R | quantities.R_B:
                return self.tail.R
            case conditions.overshoot:
                return ZERO
            case sympy.S.One:
                return ONE
        raise Undecided(f"the order of {expression}")
