"""The limit of the predicted risk of the interpolator of least ℓ2 norm."""

from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from boundcalc.asymptotic.algebra.positions import exceeds, size
from boundcalc.asymptotic.algebra.series import expand, signs_from
from boundcalc.asymptotic.outcome import values
from boundcalc.asymptotic.outcome.record import NoModel, Outcome, kind_of
from boundcalc.asymptotic.outcome.shrinkage import Measure, Shrinkage, kept, lesser_shares, missed
from boundcalc.asymptotic.outcome.sums import Part, at_some_kappa, kappa, limit_of_sum
from boundcalc.asymptotic.sequences.ramps import Ramp
from boundcalc.asymptotic.statement import Reading
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import INFINITE, ONE, ZERO, Order, n

_EQUIVALENT = "It is the limit of the deterministic equivalent, which `predict` gives at each n."
_LEAST_SQUARES = (
    "For large n, rank Σ ≤ n. This is the limit of the mean risk of the least-squares fit, "
    "σ²(n − 1)/(n − rank Σ − 1)."
)


def least_squares(reading: Reading, *, constants: bool) -> Outcome:
    rank, sigma = reading.spectrum.support, reading.family.sigma
    if sigma == ZERO or rank == 0:
        excess = ZERO
    elif exceeds(n - 1, rank):
        excess = sigma**2 * size(rank) / size(n - 1 - rank)
    else:
        excess = INFINITE
    variance = _plain_limit(excess)
    if variance is None and constants:
        variance = expand(reading.sigma**2 * rank / (n - 1 - rank)).limit
    return _outcome(reading, excess, sympy.S.Zero, variance, _LEAST_SQUARES)


def interpolating(
    reading: Reading, orders: Shrinkage, measure: Measure, *, constants: bool
) -> Outcome:
    """Without `constants`, a limit that is neither 0 nor ∞ is left out."""
    bias_order = measure(missed(reading, orders.theta.as_expr()), 1, orders.slack)
    if bias_order == INFINITE:
        raise NoModel("The signal has an infinite variance, so the labels are not defined.")
    variance_order = reading.family.sigma**2 * orders.gamma / orders.slack
    bias, variance, reason = _plain_limit(bias_order), _plain_limit(variance_order), _EQUIVALENT
    if constants:
        exact = _Constants(reading, orders)
        try:
            variance = exact.variance() if variance is None else variance
            bias = exact.bias() if bias is None else bias
        except Undecided as obstacle:
            reason = f"Its order is known, but for its constant, could not decide {obstacle}."
    return _outcome(reading, max(bias_order, variance_order), bias, variance, reason)


def _plain_limit(order: Order) -> sympy.Expr | None:
    return sympy.S.Zero if order < ONE else sympy.oo if order > ONE else None


def _outcome(
    reading: Reading,
    excess: Order,
    bias: sympy.Expr | None,
    variance: sympy.Expr | None,
    reason: str,
) -> Outcome:
    limit = sympy.oo if excess > ONE else None
    if limit is None and bias is not None and variance is not None:
        limit = expand(reading.sigma).limit ** 2 + bias + variance
    limit, bias, variance = (c if c is None else values.tidy(c) for c in (limit, bias, variance))
    return Outcome(
        kind=kind_of(excess),
        limit=limit,
        bias=bias,
        variance=variance,
        excess_rate=excess.as_expr(),
        reason=reason,
    )


@dataclass(frozen=True)
class _Constants:
    """The constants in front of the orders. θ is κ times its order."""

    reading: Reading
    orders: Shrinkage

    def variance(self) -> sympy.Expr:
        square = self.reading.sigma**2
        return (
            expand(square / self.orders.slack.as_expr()).limit / self._slack - expand(square).limit
        )

    def bias(self) -> sympy.Expr:
        with signs_from(at_some_kappa, degree=4):
            parts = limit_of_sum(missed(self.reading, self._theta), self.orders.slack)
        return self._value(parts) / self._slack

    @property
    def _theta(self) -> sympy.Expr:
        return kappa * self.orders.theta.as_expr()

    @cached_property
    def _slack(self) -> sympy.Expr:
        """1 − Γ is Σ s(1 − s)/n."""
        if self.orders.gamma < ONE:
            return sympy.S.One
        large, small = lesser_shares(self.reading.spectrum.ramps, self.orders.theta)
        return self._value(self._sum([*large, *small], kept=1, shed=1))

    @cached_property
    def _kappa(self) -> sympy.Expr:
        variances, theta = self.reading.spectrum.ramps, self.orders.theta
        if self.orders.slack == ONE:
            return values.solve(self._sum(kept(variances, theta), kept=1), [], sympy.S.One)
        # Nearly n variances are far above θ, and they cancel against the n in Σ s = n.
        large, small = lesser_shares(variances, theta)
        short = (n - sympy.Add(*(ramp.count for ramp in large))) / (n * self.orders.slack.as_expr())
        return values.solve(self._sum(small, kept=1), self._sum(large, shed=1), expand(short).limit)

    def _sum(self, ramps: list[Ramp], *, kept: int = 0, shed: int = 0) -> list[Part]:
        """Σ s^kept (1 − s)^shed, over n times the order of 1 − Γ."""
        theta = self._theta
        terms = [
            replace(r, value=r.value**kept * theta**shed / (r.value + theta) ** (kept + shed))
            for r in ramps
        ]
        return limit_of_sum(terms, size(n) * self.orders.slack)

    def _value(self, parts: list[Part]) -> sympy.Expr:
        needs_kappa = any(part.density.has(kappa) for part in parts)
        return values.value(parts, self._kappa if needs_kappa else sympy.S.One)
