"""The orders in the ℓ2 prediction, with or without a penalty. docs/theory/outcomes.md derives them.

Each variance λ has the shrinkage factor s = λ/(λ + θ), where θ solves Σ s + n·penalty/θ = n.
The predicted excess risk is (σ²Γ + b)/(1 − Γ), with Γ = Σ s²/n and b = Σ (1 − s)² λ w*².
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from boundcalc.asymptotic.algebra.indexed import IndexedOrder
from boundcalc.asymptotic.algebra.positions import exceeds, round_down, size
from boundcalc.asymptotic.outcome.record import UndefinedModel
from boundcalc.asymptotic.outcome.roots import root
from boundcalc.asymptotic.sequences.blocks import paired
from boundcalc.asymptotic.sequences.quantities import power_sum
from boundcalc.asymptotic.sequences.runs import MonotoneRun
from boundcalc.asymptotic.sequences.tails import divide, divide_at, tail
from boundcalc.asymptotic.statement import Family
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import HALF, INFINITE, LINEAR, ONE, ZERO, Order, n


@dataclass(frozen=True)
class FixedPointOrders:
    theta: Order
    gamma: Order
    slack: Order  # 1 − Γ


class RidgeOrders:
    """The sums of one family, as functions of the order of θ."""

    def __init__(self, family: Family) -> None:
        self.family, self.variances = family, family.spectrum.runs
        if power_sum([run for run in self.variances if run.last is sympy.oo], 1) == INFINITE:
            raise UndefinedModel("Σ has an infinite trace, so the fit is not defined.")

    def gamma(self, theta: Order) -> Order:
        return power_sum(shrinkage_factors(self.variances, theta), 2) / LINEAR

    def bias_sum(self, theta: Order) -> Order:
        """The order of b."""
        if (total := power_sum(bias_terms(self.family, theta.as_expr()), 1)) == INFINITE:
            raise UndefinedModel("The signal has an infinite variance, so there are no labels.")
        return total

    @cached_property
    def _head_and_rest(self) -> tuple[Sequence[MonotoneRun], Sequence[MonotoneRun]]:
        """The n largest variances, and the others."""
        has_rest = exceeds(self.family.spectrum.support, n)
        return divide(self.variances, n) if has_rest else (self.variances, [])

    @cached_property
    def _rank_deficit(self) -> Order:
        """How far the rank of Σ falls short of n, as a share of n."""
        rank = self.family.spectrum.support
        return size(n - rank) / LINEAR if exceeds(n, rank) else ZERO

    def slack(self, theta: Order) -> Order:
        """1 − Γ, at the θ of any penalty: the mean of 1 − s over the n largest variances."""
        large, small = divide_at(self._head_and_rest[0], theta)
        complements = [*(_over(run, theta, -1) for run in large), *map(_unit, small)]
        return max(power_sum(complements, 1) / LINEAR, self._rank_deficit)

    def _theta_bound(self) -> Order:
        """The trace without the n/2 largest variances, over n. There 1 − Γ has order 1."""
        return power_sum(tail(self.variances, round_down(n / 2)), 1) / LINEAR

    def fixed_point(self, penalty: Order) -> FixedPointOrders:
        """Without a penalty, the rank of Σ must exceed n."""
        with suppress(Undecided):
            theta = max(self._theta_bound(), penalty)
            if (gamma := self.gamma(theta)) < ONE:
                return FixedPointOrders(theta, gamma, ONE)
        head, rest = self._head_and_rest

        def imbalance(theta: Order) -> Order:
            """The equation of θ as a ratio of two sums, in which nothing cancels."""
            beyond_head = power_sum(shrinkage_factors(rest, theta), 1) / LINEAR
            return max(beyond_head, penalty / theta) / self.slack(theta)

        theta = root(imbalance, [*_ends(head), *_ends(rest)])
        slack = self.slack(theta)
        return FixedPointOrders(theta, ONE if slack < ONE else self.gamma(theta), slack)

    def best_ridge(self) -> tuple[Order, Order]:
        """The least order of the excess risk over all penalties, and a penalty that attains it."""
        family, noise = self.family, self.family.noise**2
        with_signal = paired(family.spectrum, family.signal, lambda variance, _: variance)
        if not with_signal:
            return ZERO, INFINITE
        if exceeds(family.spectrum.support, n):
            start = self.fixed_point(ZERO)
            lowest, slack, bias = start.theta, start.slack, self.bias_sum(start.theta)
            is_variance_larger = noise * start.gamma > bias
        elif noise == ZERO:
            return ZERO, ZERO
        else:
            lowest, slack, bias, is_variance_larger = ZERO, self._rank_deficit, ZERO, True
        if is_variance_larger:
            # σ²Γ falls with θ and b rises, so they are best where they meet.
            kinks = [*_ends(with_signal), *_ends(self.variances)]
            theta = root(lambda at: noise * self.gamma(at) / self.bias_sum(at), kinks, lowest)
            if slack == ONE or self.slack(theta) == ONE:
                return noise * self.gamma(theta), theta
        elif slack == ONE:
            return bias, lowest
        return self._best_near_threshold(max(noise, bias))

    def _best_near_threshold(self, least: Order) -> tuple[Order, Order]:
        """The best ridge where 1 − Γ → 0 at the penalties that matter. `least` is σ² + b at 0."""
        top = self._theta_bound()
        theta = (top * (least / self.bias_sum(top)) ** HALF).cancelled()
        if self.bias_sum(theta) > least:
            raise Undecided("the best penalty, near the interpolation threshold")
        return least / self.slack(theta), theta * self.slack(theta)


def _ends(runs: Sequence[MonotoneRun]) -> list[Order]:
    return [end for run in runs for end in (run.lower, run.upper)]


def _unit(run: MonotoneRun) -> MonotoneRun:
    return replace(run, term=IndexedOrder.of_scale(ONE))


def _over(run: MonotoneRun, theta: Order, power: int = 1) -> MonotoneRun:
    """The orders of (λ/θ)^power. The run keeps λ as its value."""
    return replace(run, term=(run.term / IndexedOrder.of_scale(theta)) ** power)


def shrinkage_factors(variances: Sequence[MonotoneRun], theta: Order) -> list[MonotoneRun]:
    """The orders of s, which are those of min(1, λ/θ)."""
    large, small = divide_at(variances, theta)
    return [*map(_unit, large), *(_over(run, theta) for run in small)]


def smaller_factors(
    variances: Sequence[MonotoneRun], theta: Order
) -> tuple[list[MonotoneRun], list[MonotoneRun]]:
    """The orders of 1 − s for the variances above θ, and of s for those below."""
    large, small = divide_at(variances, theta)
    return [_over(run, theta, -1) for run in large], [_over(run, theta) for run in small]


def bias_terms(family: Family, theta: sympy.Expr) -> list[MonotoneRun]:
    """The terms of b."""
    return paired(family.spectrum, family.signal, lambda v, w: v * (w * theta / (v + theta)) ** 2)
