"""From a family and its verdict to its outcome: what is predicted, and apart from it, proved."""

from contextlib import suppress
from dataclasses import replace

from boundcalc.asymptotic.algebra.positions import exceeds
from boundcalc.asymptotic.algebra.series import expand
from boundcalc.asymptotic.decision import TOO_LARGE, judge
from boundcalc.asymptotic.outcome import euclidean, sparse
from boundcalc.asymptotic.outcome.record import Outcome, UndefinedModel
from boundcalc.asymptotic.outcome.shrinkage import RidgeOrders
from boundcalc.asymptotic.statement import Family, FamilyTrees, read
from boundcalc.asymptotic.verdict import Decision
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import ONE, n

VARIANCE_FLOOR = "variance-floor"
NOT_COVERED = (
    "The limit of the prediction is known only for ℓ2, and for ℓ1 with isotropic features and a "
    "sparse signal."
)
FAILURES = (Undecided, UndefinedModel, *TOO_LARGE)


def in_words(failure: Exception) -> str:
    """Why one of the `FAILURES` left a prediction unknown."""
    if isinstance(failure, TOO_LARGE):
        return "The expressions are too large for sympy."
    return f"Could not decide {failure}." if isinstance(failure, Undecided) else str(failure)


def find_outcome(trees: FamilyTrees, decision: Decision, constants: bool) -> Outcome:
    """This can take any time at all, so callers run it in a `Worker`."""
    try:
        family = read(trees)
        if family.split is not None and decision.verdict != "consistent":
            with suppress(Undecided):  # ŵ knows nothing of the split
                decision = judge(replace(family, split=None), quick=True)
        failing = [limit.name for limit in decision.conditions if limit.fails]
        rank_fails = decision.verdict == "no-split" and "rank" in failing
        outcome = predicted(family, constants=constants, variance_stays=rank_fails)
        if decision.verdict == "consistent" and outcome.limit is None:
            outcome = replace(outcome, limit=expand(family.sigma).limit ** 2)
    except FAILURES as failure:
        outcome = Outcome(reason=in_words(failure))
    return with_benign_proof(outcome, decision)


def with_benign_proof(outcome: Outcome, decision: Decision) -> Outcome:
    if decision.verdict != "consistent":
        return outcome
    return replace(outcome, kind="benign", proved="benign", proved_by=decision.theorem)


def predicted(family: Family, *, constants: bool, variance_stays: bool = False) -> Outcome:
    """With the proof that an interpolator is not benign, where Γ stays away from 0.

    A failed rank term shows that too. Then `variance_stays`, even if the prediction is not known.
    """
    is_sparse = family.ball.is_exactly(1) and sparse.is_isotropic(family.spectrum)
    if not (family.ball.is_exactly(2) or is_sparse):
        return Outcome(reason=NOT_COVERED)
    try:
        if not family.is_penalised and not exceeds(family.spectrum.support, n):
            return euclidean.least_squares(family, constants=constants)
        if is_sparse:
            return sparse.basis_pursuit(family)
        sums = RidgeOrders(family)
        if family.is_tuned:
            return euclidean.best_ridge(sums)
        orders = sums.fixed_point(expand(family.penalty).order)
        variance_stays = variance_stays or orders.gamma == ONE
        outcome = euclidean.at_fixed_point(sums, orders, constants=constants)
    except UndefinedModel as failure:
        return Outcome(reason=in_words(failure))
    except Undecided as failure:
        outcome = Outcome(reason=in_words(failure))
    is_covered = family.noise == ONE and family.gaussian_noise and not family.is_penalised
    if variance_stays and is_covered:
        return replace(outcome, proved="not-benign", proved_by=VARIANCE_FLOOR)
    return outcome


def with_best_ridge(trees: FamilyTrees, outcome: Outcome) -> Outcome:
    """Adds the rate of the best ridge, for ℓ2. Callers run it in a `Worker`."""
    try:
        rate, penalty = RidgeOrders(read(trees)).best_ridge()
    except FAILURES as failure:
        return replace(outcome, tuned_reason=in_words(failure))
    return replace(outcome, tuned_rate=rate.as_expr(), tuned_penalty_order=penalty.as_expr())
