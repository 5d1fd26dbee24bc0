"""From the expressions of a family to its verdict."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import sympy

from boundcalc.asymptotic.algebra.positions import at_least, unrounded
from boundcalc.asymptotic.candidates import any_witness, best_witness, linear_splits
from boundcalc.asymptotic.sequences.blocks import (
    Vector,
)
from boundcalc.asymptotic.sequences.tails import boundaries
from boundcalc.asymptotic.statement import Reading, Statement, read
from boundcalc.asymptotic.trial import Family, Trial
from boundcalc.asymptotic.verdict import Decision, Verdict, undecided
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import ZERO, n
from boundcalc.expressions.spelling import spell
from boundcalc.theorems.conditions import BASIS_PURSUIT, EUCLIDEAN, GENERAL

NOT_A_PROOF = "The conditions are sufficient, not necessary: this does not prove inconsistency."
_COORDINATE_SPLITS = "This covers the splits that divide the coordinates between Σ₁ and Σ₂."
_L1_ROW_ALONE = (
    "The verdict speaks of the conditions with n/r₁ alone. The general ones, with n/R, were tried "
    "too and showed nothing."
)
_NOISELESS = "With σ = 0 no rank term is needed: ‖ŵ‖ ≤ ‖w*‖, so theorem-1 applies to that ball."
SCOPE_NOTES = (_COORDINATE_SPLITS, _L1_ROW_ALONE, _NOISELESS)
TOO_LARGE = (RecursionError, MemoryError, OverflowError)
_L1_TIE = (
    "the general conditions, with n/R. Those with n/r₁ fail, but R may be far larger than r₁ "
    "here, and orders alone do not tell which block attains the maximum in the width"
)


def decide(statement: Statement) -> Decision:
    """The verdict. This can take any time at all, so callers run it in a `Worker`."""
    try:
        return judge(read(statement))
    except Undecided as obstacle:
        return undecided(obstacle)
    except TOO_LARGE:
        return undecided("anything: the expressions are too large for sympy")


def judge(reading: Reading, *, quick: bool = False) -> Decision:
    """A `quick` verdict takes any split that works, and has no rate."""
    family, k = reading.family, reading.split
    decision = _search(family, reading.spectrum, quick) if k is None else _check(family, k, quick)
    with suppress(Undecided):
        if family.sigma != ZERO and at_least(n - 1, reading.spectrum.support):
            note = "For large n, rank Σ < n, so the data cannot be interpolated."
            return replace(decision, notes=(note, *decision.notes))
    return decision


def _check(family: Family, k: sympy.Expr, quick: bool) -> Decision:
    trials = [Trial(family, row, k, ranked) for row, ranked in family.routes]
    for trial in trials:
        if trial.succeeds:
            return _consistent(trial, quick)
    own = trials[0] if trials[-1].ranked else trials[-1]
    if not any(limit.fails for limit in own.limits):
        return _open(own, next(limit.obstacle for limit in own.limits if limit.obstacle))
    settled = any(limit.fails for limit in trials[-1].limits)
    if not settled and _general_row_is_open(own):
        return _open(own, _L1_TIE)
    reason = f"Along this split {_failures(own)}. Another split may work. {NOT_A_PROOF}"
    return _at(own, "split-fails", reason, *([] if settled else [_L1_ROW_ALONE]))


def _search(family: Family, spectrum: Vector, quick: bool) -> Decision:
    marks = [*boundaries(family.variances), *spectrum.block_ends]
    marks = [mark for mark in dict.fromkeys(marks) if mark != 0]
    find = any_witness if quick else best_witness
    for row, ranked in family.routes:
        if witness := find(partial(Trial, family, row, ranked=ranked), marks):
            return _consistent(witness, quick)
    # c·n is left unrounded: to fail where it is a whole number is to fail.
    own, ranked = family.ball.rows[0], family.sigma != ZERO
    trials = [Trial(family, own, k, ranked) for k in dict.fromkeys(linear_splits(marks))]
    failing = (t for t in trials if any(c.fails and c.name != "split" for c in t.limits))
    obstacle = ""
    for trial in failing:
        if not family.ball.has_lemma:
            obstacle = (
                "whether any split works. None that was tried does, but the lemma that rules out "
                "all the others is proved only for ℓ1, ℓ2 and ℓ∞"
            )
        elif _general_row_is_open(trial):
            obstacle = _L1_TIE
        else:
            return _no_split(trial)
    obstacle = obstacle or next((c.obstacle for t in trials for c in t.limits if c.obstacle), "")
    gap = "whether any split works: none that was tried does, yet no condition fails at k = c·n"
    return _without_split_term(_open(trials[0], obstacle or gap))


def _general_row_is_open(trial: Trial) -> bool:
    """Whether an ℓ1 family fails on n/r₁ only, and R could make up for it."""
    failed = {limit.name for limit in trial.limits if limit.fails}
    return trial.row is BASIS_PURSUIT and "signal" not in failed and trial.tail.R_may_exceed_n


def _consistent(trial: Trial, quick: bool) -> Decision:
    reason = "Every condition tends to 0 along this split, so L(ŵ) → σ² in probability."
    notes = []
    if BASIS_PURSUIT in trial.family.ball.rows and trial.row is GENERAL:
        notes.append(
            "The conditions with n/r₁ showed nothing, so these are the general ones. eval bounds "
            "‖v*‖ by the radius, which amounts to n/r₁, and may report theorem-5 as not met."
        )
    decision = _at(trial, "consistent", reason, *notes)
    if quick:
        return decision
    with suppress(Undecided):
        rate, exact = trial.excess.as_expr(), trial.excess_is_exact
        return replace(decision, excess_rate=rate, excess_is_exact=exact)
    return decision


def _no_split(trial: Trial) -> Decision:
    reason = (
        f"Even with the {spell(trial.k)} largest variances split off, {_failures(trial, 'split')}. "
        f"So no split with k/n → 0 meets the conditions. {NOT_A_PROOF}"
    )
    notes = [] if trial.row is EUCLIDEAN else [_COORDINATE_SPLITS]
    if trial.row is BASIS_PURSUIT and trial.ranked:
        notes.append(_L1_ROW_ALONE)
    return _without_split_term(_at(trial, "no-split", reason, *notes))


def _failures(trial: Trial, *ignored: str) -> str:
    names = [limit.name for limit in trial.limits if limit.fails and limit.name not in ignored]
    subject = " and ".join("k/n" if name == "split" else f"the {name} term" for name in names)
    return f"{subject} {'do' if names[1:] else 'does'} not tend to 0"


def _without_split_term(decision: Decision) -> Decision:
    """At k = c·n, k/n is no part of the argument."""
    return replace(decision, conditions=tuple(c for c in decision.conditions if c.name != "split"))


def _open(trial: Trial, obstacle: str) -> Decision:
    return _at(trial, "undecided", undecided(obstacle).reason)


def _at(trial: Trial, verdict: Verdict, reason: str, *notes: str) -> Decision:
    return Decision(
        verdict=verdict,
        reason=reason,
        conditions_id=trial.row.id,
        examined=unrounded(trial.k),
        conditions=trial.limits,
        theorem="theorem-5" if trial.ranked else "theorem-1",
        notes=notes if trial.ranked else (_NOISELESS, *notes),
    )
