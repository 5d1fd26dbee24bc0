"""The orders of the width, the ranks and the signal's norm, for an ℓp ball and a diagonal Σ₂."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from boundcalc.asymptotic.algebra.positions import at_least, round_down, size
from boundcalc.asymptotic.sequences.runs import MonotoneRun
from boundcalc.errors import InputError
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import (
    HALF,
    INFINITE,
    LINEAR,
    ONE,
    ZERO,
    Order,
    iterated_log,
    log_of_count,
)
from boundcalc.geometry.abilities import Orders
from boundcalc.theorems.conditions import BASIS_PURSUIT, EUCLIDEAN, GENERAL, ConditionSet


def _over_runs(runs: Sequence[MonotoneRun], measure: Callable[[MonotoneRun], Order]) -> Order:
    """A sum or a maximum over a fixed number of runs: either has the order of the largest."""
    known, bounded = [ZERO], []
    for run in runs:
        try:
            known.append(measure(run))
        except Undecided:
            bounded.append(measure(run.widened()))
    if any(bound > max(known) for bound in bounded):
        raise Undecided("the order of values that fall so fast that rounding a count changes it")
    return max(known)


def power_sum(runs: Sequence[MonotoneRun], power: sympy.Expr | int) -> Order:
    return _over_runs(runs, lambda run: run.total(sympy.S(power)))


def lp_norm(runs: Sequence[MonotoneRun], p: sympy.Expr) -> Order:
    if p is sympy.oo:
        return _over_runs(runs, lambda run: run.largest)
    return power_sum(runs, p) ** (1 / p)


@dataclass(frozen=True)
class TailOrders:
    """The unit ℓp ball as seen through Σ₂. An empty Σ₂ has width and ranks 0."""

    runs: Sequence[MonotoneRun]
    p: sympy.Expr
    why_R_is_open = "which coordinates attain the maximum in the ℓ1 width"

    @property
    def _half_dual(self) -> sympy.Expr:
        return HALF if self.p is sympy.oo else self.p / (self.p - 1) / 2

    @cached_property
    def squared_width(self) -> Order:
        if self.p == 1:
            return _over_runs(self.runs, MonotoneRun.squared_gaussian_maximum)
        return lp_norm(self.runs, self._half_dual)

    @cached_property
    def r(self) -> Order:
        if self._is_steep:
            return ONE
        # By Hölder's inequality, rad² is the norm of the variances that is dual to ℓ_{p/2}.
        if self.p <= 2:
            return self._rank(lp_norm(self.runs, sympy.oo))
        dual = sympy.S.One if self.p is sympy.oo else self.p / (self.p - 2)
        return self._rank(lp_norm(self.runs, dual))

    @cached_property
    def R(self) -> Order:
        """For ℓ1 it may be only a lower bound: see `R_is_exact`."""
        if not self.runs:
            return ZERO
        if self._is_steep:
            return ONE
        if self.p == 1:
            return self._rank(self._variance_at_maximum[0])
        self._require_finite_width()
        return (self.squared_width**self._half_dual) ** 2 / power_sum(
            self.runs, 2 * self._half_dual
        )

    @property
    def R_is_exact(self) -> bool:
        return self.p != 1 or not self.runs or self._is_steep or self._variance_at_maximum[1]

    @property
    def R_may_exceed_n(self) -> bool:
        """For ℓ1: whether a run of more than exp(Cn) small variances competes for the maximum."""
        logs = ((run, log_of_count(size(run.count))) for run in self.runs)
        return not self._is_steep and any(
            LINEAR < log < INFINITE and run.lower * log == self.squared_width for run, log in logs
        )

    @cached_property
    def _is_steep(self) -> bool:
        """Whether each run is worth only its largest value, so that every rank has order 1.

        That can be known even where rounding hides the order of the values themselves.
        """
        with suppress(Undecided):
            if any(r.is_power_like and size(r.first) > ONE < size(r.count) for r in self.runs):
                return False
            widened = [run.widened() for run in self.runs]
            return bool(widened) and all(
                r.total(HALF) ** 2 == r.largest < INFINITE for r in widened
            )
        return False

    def _rank(self, squared_scale: Order) -> Order:
        self._require_finite_width()
        return self.squared_width / squared_scale if self.runs else ZERO

    def _require_finite_width(self) -> None:
        if self.squared_width == INFINITE:
            raise Undecided("the effective ranks, which an infinite width leaves undefined")

    @cached_property
    def _variance_at_maximum(self) -> tuple[Order, bool]:
        """A bound on (E√λ_J)², where √λⱼ|Hⱼ| is largest at J, and whether it is the order.

        By Gaussian concentration, a run whose own width is o(width) holds J with probability at
        most exp(−c·width²/λ), with λ the largest variance of that run or of a run that competes.
        """
        self._require_finite_width()
        competing: list[MonotoneRun] = []
        others: list[MonotoneRun] = []
        for run in (part for whole in self.runs for part in _with_far_end_apart(whole)):
            try:
                competes = run.squared_gaussian_maximum() == self.squared_width
            except Undecided:
                competes = run.widened().squared_gaussian_maximum() >= self.squared_width
            (competing if competes else others).append(run)
        rival = max(run.upper for run in competing)
        bound = rival
        for run in others:
            if self.squared_width / run.upper <= log_of_count(run.upper / rival):
                bound = max(bound, run.upper)
        return bound, all(run.lower == bound for run in competing)


class _EquivalentNormOrders(TailOrders):
    """Constant factors keep the orders of the width and of r. Of R they leave only R ≥ r."""

    why_R_is_open = "the order of R, which for this norm is known only to be at least r"
    R_is_exact = False

    @cached_property
    def R(self) -> Order:
        return self.r


@dataclass(frozen=True)
class BallOrders:
    """What follows from a norm's `Orders`. Its own conditions come first in `condition_sets`.
    With `has_lemma`, a failure at k = c·n rules out every split."""

    p: sympy.Expr
    tail: type[TailOrders]
    condition_sets: tuple[ConditionSet, ...] = (GENERAL,)
    has_lemma: bool = False

    def is_exactly(self, p: int) -> bool:
        """Whether the norm is ℓp itself, and not only within constant factors of it."""
        return self.p == p and self.tail is TailOrders

    @classmethod
    def of(cls, orders: Orders) -> "BallOrders":
        if not orders.p >= 1:
            raise InputError(f"a norm's orders need a p of at least 1, not {orders.p}")
        p = sympy.oo if orders.p == math.inf else sympy.Rational(orders.p)
        if not orders.exactly:
            return cls(p, _EquivalentNormOrders)
        condition_sets = {1: (BASIS_PURSUIT, GENERAL), 2: (EUCLIDEAN,)}.get(p, (GENERAL,))
        return cls(p, TailOrders, condition_sets, has_lemma=p in (1, 2, sympy.oo))


def _with_far_end_apart(run: MonotoneRun) -> list[MonotoneRun]:
    """Where variances fall more slowly than any power, the maximum may lie near the far end."""
    if run.is_flat or run.rises or run.last is sympy.oo or run.term.factors[0].level < 2:
        return [run]
    with suppress(Undecided):
        cut = round_down(sympy.exp((log_of_count(size(run.last)) / iterated_log(2)).as_expr()))
        if at_least(cut, run.first) and at_least(run.last, cut + 1):
            return [replace(run, last=cut), replace(run, first=cut + 1)]
    return [run]
