"""From a family and its verdict to its outcome: what is predicted, and apart from it, proved."""

from contextlib import suppress
from dataclasses import replace

import sympy

from boundcalc.asymptotic.algebra.positions import exceeds
from boundcalc.asymptotic.algebra.series import expand
from boundcalc.asymptotic.decision import TOO_LARGE, judge
from boundcalc.asymptotic.outcome import euclidean, sparse
from boundcalc.asymptotic.outcome.record import NoModel, Outcome
from boundcalc.asymptotic.outcome.shrinkage import Measure, coarse, fine, shrinkage, slack_vanishes
from boundcalc.asymptotic.sequences.quantities import power_sum
from boundcalc.asymptotic.statement import Reading, Statement, read
from boundcalc.asymptotic.verdict import Decision
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import INFINITE, ONE, n

VARIANCE_BOUND = "variance-floor"
NOT_COVERED = (
    "The limit of the prediction is known only for ℓ2, and for ℓ1 with isotropic features and a "
    "sparse signal."
)


def find_outcome(statement: Statement, decision: Decision, constants: bool) -> Outcome:
    """This can take any time at all, so callers run it in a `Worker`."""
    try:
        return _outcome(statement, read(statement), decision, constants=constants)
    except Undecided as obstacle:
        return from_verdict(decision, f"Could not decide {obstacle}.")
    except TOO_LARGE:
        return from_verdict(decision, "The expressions are too large for sympy.")


def from_verdict(decision: Decision, reason: str) -> Outcome:
    """What the verdict alone shows."""
    return _with_benign_proof(Outcome(reason=reason), decision)


def _outcome(
    statement: Statement, reading: Reading, decision: Decision, *, constants: bool
) -> Outcome:
    if reading.split is not None and decision.verdict != "consistent":
        with suppress(Undecided):  # ŵ knows nothing of the split
            decision = judge(replace(reading, split=None), quick=True)
    failing = [limit.name for limit in decision.conditions if limit.fails]
    no_rank = decision.verdict == "no-split" and "rank" in failing
    found = predicted(statement, reading, constants=constants, variance_stays=no_rank)
    if decision.verdict == "consistent" and found.limit is None:
        found = replace(found, limit=expand(reading.sigma).limit ** 2)
    return _with_benign_proof(found, decision)


def _with_benign_proof(found: Outcome, decision: Decision) -> Outcome:
    if decision.verdict != "consistent":
        return found
    return replace(found, kind="benign", proved="benign", proved_by=decision.theorem)


def predicted(
    statement: Statement,
    reading: Reading,
    *,
    constants: bool,
    variance_stays: bool = False,
    measure: Measure = fine,
) -> Outcome:
    """With the proof that it is not benign. That needs Γ to stay away from 0, which a failed rank
    term shows too: then `variance_stays`, even where the prediction is not found."""
    p = statement.orders.p if statement.orders.exactly else None
    if p != 2 and not (p == 1 and sparse.is_isotropic(reading.spectrum)):
        return Outcome(reason=NOT_COVERED)
    is_noisy = reading.family.sigma == ONE
    try:
        if not exceeds(reading.spectrum.support, n):
            return euclidean.least_squares(reading, constants=constants)
        if p == 1:
            return sparse.basis_pursuit(reading)
        if power_sum([r for r in reading.spectrum.ramps if r.last is sympy.oo], 1) == INFINITE:
            raise NoModel("Σ has an infinite trace, so the interpolator is not defined.")
        has_labels = reading.signal.support is not sympy.oo
        if measure is coarse and is_noisy and has_labels and slack_vanishes(reading.spectrum):
            found, variance_stays = Outcome(kind="catastrophic"), True
        else:
            orders = shrinkage(reading.spectrum.ramps, measure)
            variance_stays = variance_stays or orders.gamma == ONE
            found = euclidean.interpolating(reading, orders, measure, constants=constants)
    except NoModel as cause:
        return Outcome(reason=str(cause))
    except Undecided as obstacle:
        found = Outcome(reason=f"Could not decide {obstacle}.")
    if variance_stays and is_noisy and statement.gaussian_noise:
        return replace(found, proved="not-benign", proved_by=VARIANCE_BOUND)
    return found
