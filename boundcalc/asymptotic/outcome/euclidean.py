"""The limit of the predicted risk for ℓ2: of the interpolator, least squares or ridge."""

from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from boundcalc.asymptotic.algebra.positions import exceeds, size
from boundcalc.asymptotic.algebra.series import expand, signs_from
from boundcalc.asymptotic.outcome import values
from boundcalc.asymptotic.outcome.record import Outcome, kind_of
from boundcalc.asymptotic.outcome.shrinkage import (
    FixedPointOrders,
    RidgeOrders,
    bias_terms,
    shrinkage_factors,
    smaller_factors,
)
from boundcalc.asymptotic.outcome.sums import SOME_KAPPA, LimitTerm, kappa, limit_of_sum
from boundcalc.asymptotic.sequences.runs import MonotoneRun
from boundcalc.asymptotic.statement import Family
from boundcalc.expressions.constants import SignOracle, Undecided
from boundcalc.expressions.orders import INFINITE, LINEAR, ONE, ZERO, Order, n

EQUIVALENT = "It is the limit of the deterministic equivalent, which `predict` gives at each n."
LEAST_SQUARES = (
    "For large n, rank Σ ≤ n. This is the limit of the mean risk of the least-squares fit, "
    "σ²(n − 1)/(n − rank Σ − 1)."
)


def least_squares(family: Family, *, constants: bool) -> Outcome:
    rank, sigma = family.spectrum.support, family.noise
    if sigma == ZERO or rank == 0:
        excess = ZERO
    elif exceeds(n - 1, rank):
        excess = sigma**2 * size(rank) / size(n - 1 - rank)
    else:
        excess = INFINITE
    variance = _plain_limit(excess)
    if variance is None and constants:
        variance = expand(family.sigma**2 * rank / (n - 1 - rank)).limit
    return _outcome(family, excess, sympy.S.Zero, variance, LEAST_SQUARES)


def at_fixed_point(sums: RidgeOrders, orders: FixedPointOrders, *, constants: bool) -> Outcome:
    """Without `constants`, a limit that is neither 0 nor ∞ is left out."""
    family = sums.family
    bias_order = sums.bias_sum(orders.theta) / orders.slack
    variance_order = family.noise**2 * orders.gamma / orders.slack
    bias, variance, reason = _plain_limit(bias_order), _plain_limit(variance_order), EQUIVALENT
    if constants:
        exact = _LeadingConstants(family, orders)
        try:
            variance = exact.variance() if variance is None else variance
            bias = exact.bias() if bias is None else bias
        except Undecided as obstacle:
            reason = f"Its order is known, but for its constant, could not decide {obstacle}."
    return _outcome(family, max(bias_order, variance_order), bias, variance, reason)


def best_ridge(sums: RidgeOrders) -> Outcome:
    excess, _ = sums.best_ridge()
    if excess < ONE:
        return _outcome(sums.family, excess, sympy.S.Zero, sympy.S.Zero, EQUIVALENT)
    return _outcome(sums.family, excess, None, None, "For the best ridge only the order is known.")


def _plain_limit(order: Order) -> sympy.Expr | None:
    return sympy.S.Zero if order < ONE else sympy.oo if order > ONE else None


def _outcome(
    family: Family,
    excess: Order,
    bias: sympy.Expr | None,
    variance: sympy.Expr | None,
    reason: str,
) -> Outcome:
    limit = sympy.oo if excess > ONE else None
    if limit is None and bias is not None and variance is not None:
        limit = expand(family.sigma).limit ** 2 + bias + variance
    limit, bias, variance = (
        c if c is None else values.simplified(c) for c in (limit, bias, variance)
    )
    return Outcome(
        kind=kind_of(excess),
        limit=limit,
        bias=bias,
        variance=variance,
        rate=excess.as_expr(),
        reason=reason,
    )


@dataclass(frozen=True)
class _LeadingConstants:
    """The constants in front of the orders. θ is κ times its order."""

    family: Family
    orders: FixedPointOrders

    def variance(self) -> sympy.Expr:
        square = self.family.sigma**2
        return (
            expand(square / self.orders.slack.as_expr()).limit / self._slack - expand(square).limit
        )

    def bias(self) -> sympy.Expr:
        with signs_from(SignOracle({kappa: SOME_KAPPA}), degree=4):
            parts = limit_of_sum(bias_terms(self.family, self._theta), self.orders.slack)
        return self._value(parts) / self._slack

    @property
    def _theta(self) -> sympy.Expr:
        return kappa * self.orders.theta.as_expr()

    @cached_property
    def _slack(self) -> sympy.Expr:
        """1 − Γ is Σ s(1 − s)/n + penalty/θ."""
        if self.orders.gamma < ONE:
            return sympy.S.One
        large, small = smaller_factors(self.family.spectrum.runs, self.orders.theta)
        return self._value(self._sum([*large, *small], 1, 1) + self._penalty_term)

    @cached_property
    def _kappa(self) -> sympy.Expr:
        variances, theta = self.family.spectrum.runs, self.orders.theta
        if self.orders.slack == ONE:
            factors = self._sum(shrinkage_factors(variances, theta), 1, 0)
            return values.solve(factors + self._penalty_term, [], sympy.S.One)
        # Nearly n variances are far above θ, and they cancel against the n in the equation of θ.
        large, small = smaller_factors(variances, theta)
        short = (n - sympy.Add(*(run.count for run in large))) / (n * self.orders.slack.as_expr())
        gains = self._sum(small, 1, 0) + self._penalty_term
        return values.solve(gains, self._sum(large, 0, 1), expand(short).limit)

    @cached_property
    def _penalty_term(self) -> list[LimitTerm]:
        """penalty/θ, over the order of 1 − Γ, unless that tends to 0."""
        scale, zero = self.orders.theta * self.orders.slack, sympy.S.Zero
        limit = expand(self.family.penalty / scale.as_expr()).limit
        return [] if limit == 0 else [LimitTerm(limit / kappa, zero, zero, discrete=True)]

    def _sum(self, runs: list[MonotoneRun], a: int, b: int) -> list[LimitTerm]:
        """Σ s^a (1 − s)^b, over n times the order of 1 − Γ."""
        theta = self._theta
        terms = [
            replace(r, value=r.value**a * theta**b / (r.value + theta) ** (a + b)) for r in runs
        ]
        return limit_of_sum(terms, LINEAR * self.orders.slack)

    def _value(self, parts: list[LimitTerm]) -> sympy.Expr:
        needs_kappa = any(part.density.has(kappa) for part in parts)
        return values.value(parts, self._kappa if needs_kappa else sympy.S.One)
