"""The orders of the width, the ranks and the signal's norm, for an ℓp ball and a diagonal Σ₂."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from boundcalc.analysis.asymptotics.constants import Undecided
from boundcalc.analysis.asymptotics.orders import (
    HALF,
    INFINITE,
    LINEAR,
    ONE,
    ZERO,
    Order,
    iterated_log,
    log_of_count,
)
from boundcalc.analysis.asymptotics.positions import at_least, round_down, size
from boundcalc.analysis.asymptotics.runs import Run


def _over_runs(runs: Sequence[Run], measure: Callable[[Run], Order]) -> Order:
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


def power_sum(runs: Sequence[Run], power: sympy.Expr | int) -> Order:
    return _over_runs(runs, lambda run: run.total(sympy.S(power)))


def lp_norm(runs: Sequence[Run], p: sympy.Expr) -> Order:
    if p is sympy.oo:
        return _over_runs(runs, lambda run: run.largest)
    return power_sum(runs, p) ** (1 / p)


@dataclass(frozen=True)
class TailOrders:
    """The unit ℓp ball as seen through Σ₂. An empty Σ₂ has width and ranks 0."""

    runs: Sequence[Run]
    p: sympy.Expr

    @property
    def _half_dual(self) -> sympy.Expr:
        return HALF if self.p is sympy.oo else self.p / (self.p - 1) / 2

    @cached_property
    def squared_width(self) -> Order:
        if self.p == 1:
            return _over_runs(self.runs, Run.squared_gaussian_maximum)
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
            return self._rank(self._winning_variance[0])
        self._require_finite_width()
        return (self.squared_width**self._half_dual) ** 2 / power_sum(
            self.runs, 2 * self._half_dual
        )

    @property
    def R_is_exact(self) -> bool:
        return self.p != 1 or not self.runs or self._is_steep or self._winning_variance[1]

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
            wide = [run.widened() for run in self.runs]
            return bool(wide) and all(r.total(HALF) ** 2 == r.largest < INFINITE for r in wide)
        return False

    def _rank(self, squared_scale: Order) -> Order:
        self._require_finite_width()
        return self.squared_width / squared_scale if self.runs else ZERO

    def _require_finite_width(self) -> None:
        if self.squared_width == INFINITE:
            raise Undecided("the effective ranks, which an infinite width leaves undefined")

    @cached_property
    def _winning_variance(self) -> tuple[Order, bool]:
        """A bound on (E√λ_J)², where √λⱼ|Hⱼ| is largest at J, and whether it is the order.

        By Gaussian concentration, a run whose own width is o(width) holds J with probability at
        most exp(−c·width²/λ), with λ the largest variance of that run or of a run that competes.
        """
        self._require_finite_width()
        rivals: list[Run] = []
        outsiders: list[Run] = []
        for run in (part for whole in self.runs for part in _with_far_end_apart(whole)):
            try:
                competes = run.squared_gaussian_maximum() == self.squared_width
            except Undecided:
                competes = run.widened().squared_gaussian_maximum() >= self.squared_width
            (rivals if competes else outsiders).append(run)
        rival = max(run.upper for run in rivals)
        bound = rival
        for run in outsiders:
            if self.squared_width / run.upper <= log_of_count(run.upper / rival):
                bound = max(bound, run.upper)
        return bound, all(run.lower == bound for run in rivals)


def _with_far_end_apart(run: Run) -> list[Run]:
    """Where variances fall more slowly than any power, the maximum may lie near the far end."""
    if run.is_flat or run.rises or run.last is sympy.oo or run.term.factors[0].level < 2:
        return [run]
    with suppress(Undecided):
        cut = round_down(sympy.exp((log_of_count(size(run.last)) / iterated_log(2)).as_expr()))
        if at_least(cut, run.first) and at_least(run.last, cut + 1):
            return [replace(run, last=cut), replace(run, first=cut + 1)]
    return [run]
