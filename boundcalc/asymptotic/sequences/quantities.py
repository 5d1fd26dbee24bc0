"""The orders of the width, the ranks and the signal's norm, for an ℓp ball and a diagonal Σ₂."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from boundcalc.asymptotic.algebra.positions import at_least, round_down, size
from boundcalc.asymptotic.sequences.ramps import Ramp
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


def _over_ramps(ramps: Sequence[Ramp], measure: Callable[[Ramp], Order]) -> Order:
    """A sum or a maximum over a fixed number of ramps: either has the order of the largest."""
    known, bounded = [ZERO], []
    for ramp in ramps:
        try:
            known.append(measure(ramp))
        except Undecided:
            bounded.append(measure(ramp.widened()))
    if any(bound > max(known) for bound in bounded):
        raise Undecided("the order of values that fall so fast that rounding a count changes it")
    return max(known)


def power_sum(ramps: Sequence[Ramp], power: sympy.Expr | int) -> Order:
    return _over_ramps(ramps, lambda ramp: ramp.total(sympy.S(power)))


def lp_norm(ramps: Sequence[Ramp], p: sympy.Expr) -> Order:
    if p is sympy.oo:
        return _over_ramps(ramps, lambda ramp: ramp.largest)
    return power_sum(ramps, p) ** (1 / p)


@dataclass(frozen=True)
class TailOrders:
    """The unit ℓp ball as seen through Σ₂. An empty Σ₂ has width and ranks 0."""

    ramps: Sequence[Ramp]
    p: sympy.Expr
    R_obstacle = "which coordinates attain the maximum in the ℓ1 width"

    @property
    def _half_dual(self) -> sympy.Expr:
        return HALF if self.p is sympy.oo else self.p / (self.p - 1) / 2

    @cached_property
    def squared_width(self) -> Order:
        if self.p == 1:
            return _over_ramps(self.ramps, Ramp.squared_gaussian_maximum)
        return lp_norm(self.ramps, self._half_dual)

    @cached_property
    def r(self) -> Order:
        if self._is_steep:
            return ONE
        # By Hölder's inequality, rad² is the norm of the variances that is dual to ℓ_{p/2}.
        if self.p <= 2:
            return self._rank(lp_norm(self.ramps, sympy.oo))
        dual = sympy.S.One if self.p is sympy.oo else self.p / (self.p - 2)
        return self._rank(lp_norm(self.ramps, dual))

    @cached_property
    def R(self) -> Order:
        """For ℓ1 it may be only a lower bound: see `R_is_exact`."""
        if not self.ramps:
            return ZERO
        if self._is_steep:
            return ONE
        if self.p == 1:
            return self._rank(self._winning_variance[0])
        self._require_finite_width()
        return (self.squared_width**self._half_dual) ** 2 / power_sum(
            self.ramps, 2 * self._half_dual
        )

    @property
    def R_is_exact(self) -> bool:
        return self.p != 1 or not self.ramps or self._is_steep or self._winning_variance[1]

    @property
    def R_may_exceed_n(self) -> bool:
        """For ℓ1: whether a ramp of more than exp(Cn) small variances competes for the maximum."""
        logs = ((ramp, log_of_count(size(ramp.count))) for ramp in self.ramps)
        return not self._is_steep and any(
            LINEAR < log < INFINITE and ramp.lower * log == self.squared_width for ramp, log in logs
        )

    @cached_property
    def _is_steep(self) -> bool:
        """Whether each ramp is worth only its largest value, so that every rank has order 1.

        That can be known even where rounding hides the order of the values themselves.
        """
        with suppress(Undecided):
            if any(r.is_gentle and size(r.first) > ONE < size(r.count) for r in self.ramps):
                return False
            widened = [ramp.widened() for ramp in self.ramps]
            return bool(widened) and all(
                r.total(HALF) ** 2 == r.largest < INFINITE for r in widened
            )
        return False

    def _rank(self, squared_scale: Order) -> Order:
        self._require_finite_width()
        return self.squared_width / squared_scale if self.ramps else ZERO

    def _require_finite_width(self) -> None:
        if self.squared_width == INFINITE:
            raise Undecided("the effective ranks, which an infinite width leaves undefined")

    @cached_property
    def _winning_variance(self) -> tuple[Order, bool]:
        """A bound on (E√λ_J)², where √λⱼ|Hⱼ| is largest at J, and whether it is the order.

        By Gaussian concentration, a ramp whose own width is o(width) holds J with probability at
        most exp(−c·width²/λ), with λ the largest variance of that ramp or of a ramp that competes.
        """
        self._require_finite_width()
        rivals: list[Ramp] = []
        outsiders: list[Ramp] = []
        for ramp in (part for whole in self.ramps for part in _with_far_end_apart(whole)):
            try:
                competes = ramp.squared_gaussian_maximum() == self.squared_width
            except Undecided:
                competes = ramp.widened().squared_gaussian_maximum() >= self.squared_width
            (rivals if competes else outsiders).append(ramp)
        rival = max(ramp.upper for ramp in rivals)
        bound = rival
        for ramp in outsiders:
            if self.squared_width / ramp.upper <= log_of_count(ramp.upper / rival):
                bound = max(bound, ramp.upper)
        return bound, all(ramp.lower == bound for ramp in rivals)


class _NearTailOrders(TailOrders):
    """Constant factors keep the orders of the width and of r. Of R they leave only R ≥ r."""

    R_obstacle = "the order of R, which for this norm is known only to be at least r"
    R_is_exact = False

    @cached_property
    def R(self) -> Order:
        return self.r


@dataclass(frozen=True)
class Ball:
    """What a norm's `Orders` give. Its own conditions come first among the `rows`. With
    `has_lemma`, a failure at k = c·n rules out every split."""

    p: sympy.Expr
    tail: type[TailOrders]
    rows: tuple[ConditionSet, ...] = (GENERAL,)
    has_lemma: bool = False

    @classmethod
    def of(cls, orders: Orders) -> "Ball":
        if not orders.p >= 1:
            raise InputError(f"a norm's orders need a p of at least 1, not {orders.p}")
        p = sympy.oo if orders.p == math.inf else sympy.Rational(orders.p)
        if not orders.exactly:
            return cls(p, _NearTailOrders)
        rows = {1: (BASIS_PURSUIT, GENERAL), 2: (EUCLIDEAN,)}.get(p, (GENERAL,))
        return cls(p, TailOrders, rows, has_lemma=p in (1, 2, sympy.oo))


def _with_far_end_apart(ramp: Ramp) -> list[Ramp]:
    """Where variances fall more slowly than any power, the maximum may lie near the far end."""
    if ramp.is_flat or ramp.rises or ramp.last is sympy.oo or ramp.term.factors[0].level < 2:
        return [ramp]
    with suppress(Undecided):
        cut = round_down(sympy.exp((log_of_count(size(ramp.last)) / iterated_log(2)).as_expr()))
        if at_least(cut, ramp.first) and at_least(ramp.last, cut + 1):
            return [replace(ramp, last=cut), replace(ramp, first=cut + 1)]
    return [ramp]
