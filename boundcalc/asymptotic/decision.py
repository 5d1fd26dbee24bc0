"""From the expressions of a family to its verdict."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from boundcalc.asymptotic.algebra.positions import at_least, unrounded
from boundcalc.asymptotic.candidates import any_witness, best_witness, linear_splits
from boundcalc.asymptotic.sequences.tails import boundaries
from boundcalc.asymptotic.splits import SplitSequence
from boundcalc.asymptotic.statement import Family, FamilyTrees, read
from boundcalc.asymptotic.verdict import NOISE_RESCALING, Decision, Verdict, undecided
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import ZERO, n
from boundcalc.expressions.spelling import spell
from boundcalc.theorems.conditions import BASIS_PURSUIT, EUCLIDEAN, GENERAL, ConditionSet

NOT_A_PROOF = "The conditions are sufficient, not necessary: this does not prove inconsistency."
_COORDINATE_SPLITS = "This covers the splits that divide the coordinates between Σ₁ and Σ₂."
_L1_CONDITIONS_ALONE = (
    "The verdict speaks of the conditions with n/r₁ alone. The general ones, with n/R, were tried "
    "too and showed nothing."
)
_NOISELESS = "With σ = 0 no rank term is needed: ‖ŵ‖ ≤ ‖w*‖, so theorem-1 applies to that ball."
SCOPE_NOTES = (_COORDINATE_SPLITS, _L1_CONDITIONS_ALONE, _NOISELESS)
TOO_LARGE = (RecursionError, MemoryError, OverflowError)
NOT_OF_RIDGE = "The paper's conditions are about interpolators, and prove nothing of ridge."
_NO_LEMMA = (
    "whether any split works. None that was tried does, but the lemma that rules out all the "
    "others is proved only for ℓ1, ℓ2 and ℓ∞"
)
_NO_FAILURE = "whether any split works: none that was tried does, yet no condition fails at k = c·n"
_L1_TIE = (
    "the general conditions, with n/R. Those with n/r₁ fail, but R may be far larger than r₁ "
    "here, and orders alone do not tell which block attains the maximum in the width"
)


def decide(trees: FamilyTrees) -> Decision:
    """The verdict. This can take any time at all, so callers run it in a `Worker`."""
    try:
        return judge(read(trees))
    except Undecided as obstacle:
        return undecided(obstacle)
    except TOO_LARGE:
        return undecided("anything: the expressions are too large for sympy")


def judge(family: Family, *, quick: bool = False) -> Decision:
    """A `quick` verdict takes any split that works, and has no rate."""
    if family.is_penalised:
        return Decision(verdict="undecided", reason=NOT_OF_RIDGE)
    decision = _search(family, quick) if family.split is None else _check(family, quick)
    with suppress(Undecided):
        if family.noise != ZERO and at_least(n - 1, family.spectrum.support):
            note = "For large n, rank Σ < n, so the data cannot be interpolated."
            return replace(decision, notes=(note, *decision.notes))
    return decision


def _attempts(family: Family) -> list[tuple[ConditionSet, bool]]:
    """The sets of conditions to try in turn, each with whether its rank terms count."""
    sets = family.ball.condition_sets
    noiseless = [(sets[0], False)] if family.noise == ZERO else []
    return [*((conditions, True) for conditions in sets), *noiseless]


def _check(family: Family, quick: bool) -> Decision:
    """The verdict on the split that the user gave."""
    tried = [SplitSequence(family, c, family.split, ranks) for c, ranks in _attempts(family)]
    for split in tried:
        if split.succeeds:
            return _consistent(split, quick)
    own = tried[0] if tried[-1].has_rank_terms else tried[-1]
    if not any(limit.fails for limit in own.limits):
        return _open(own, next(limit.why_open for limit in own.limits if limit.why_open))
    settled = any(limit.fails for limit in tried[-1].limits)
    if not settled and _general_conditions_are_open(own):
        return _open(own, _L1_TIE)
    reason = f"Along this split {_failures(own)}. Another split may work. {NOT_A_PROOF}"
    return _at(own, "split-fails", reason, *([] if settled else [_L1_CONDITIONS_ALONE]))


def _search(family: Family, quick: bool) -> Decision:
    """A split that works, or else a failure at some k = c·n, which rules out every split."""
    ends = [*boundaries(family.spectrum.runs), *family.spectrum.block_ends]
    ends = [end for end in dict.fromkeys(ends) if end != 0]
    find = any_witness if quick else best_witness
    for conditions, ranks in _attempts(family):
        if witness := find(partial(SplitSequence, family, conditions, has_rank_terms=ranks), ends):
            return _consistent(witness, quick)
    # c·n is left unrounded: to fail where it is a whole number is to fail.
    own, ranks = family.ball.condition_sets[0], family.noise != ZERO
    linear = [SplitSequence(family, own, k, ranks) for k in dict.fromkeys(linear_splits(ends))]
    obstacle = ""
    for split in linear:
        if not any(limit.fails and limit.name != "split" for limit in split.limits):
            continue
        if family.ball.has_lemma and not _general_conditions_are_open(split):
            return _no_split(split)
        obstacle = _L1_TIE if family.ball.has_lemma else _NO_LEMMA
    reasons = [
        obstacle,
        *(limit.why_open for split in linear for limit in split.limits),
        _NO_FAILURE,
    ]
    return _without_split_term(_open(linear[0], next(filter(None, reasons))))


def _general_conditions_are_open(split: SplitSequence) -> bool:
    """Whether an ℓ1 family fails on n/r₁ only, and R could make up for it."""
    failed = {limit.name for limit in split.limits if limit.fails}
    return (
        split.condition_set is BASIS_PURSUIT
        and "signal" not in failed
        and split.tail.R_may_exceed_n
    )


def _consistent(split: SplitSequence, quick: bool) -> Decision:
    reason = "Every condition tends to 0 along this split, so L(ŵ) → σ² in probability."
    notes = []
    if BASIS_PURSUIT in split.family.ball.condition_sets and split.condition_set is GENERAL:
        notes.append(
            "The conditions with n/r₁ showed nothing, so these are the general ones. eval bounds "
            "‖v*‖ by the radius, which amounts to n/r₁, and may report theorem-5 as not met."
        )
    decision = _at(split, "consistent", reason, *notes)
    if quick:
        return decision
    with suppress(Undecided):
        rate, exact = split.excess.as_expr(), split.excess_is_exact
        return replace(decision, excess_rate=rate, excess_is_exact=exact)
    return decision


def _no_split(split: SplitSequence) -> Decision:
    reason = (
        f"Even with the {spell(split.k)} largest variances split off, {_failures(split, 'split')}. "
        f"So no split with k/n → 0 meets the conditions. {NOT_A_PROOF}"
    )
    notes = [] if split.condition_set is EUCLIDEAN else [_COORDINATE_SPLITS]
    if split.condition_set is BASIS_PURSUIT and split.has_rank_terms:
        notes.append(_L1_CONDITIONS_ALONE)
    return _without_split_term(_at(split, "no-split", reason, *notes))


def _failures(split: SplitSequence, *ignored: str) -> str:
    names = [limit.name for limit in split.limits if limit.fails and limit.name not in ignored]
    subject = " and ".join("k/n" if name == "split" else f"the {name} term" for name in names)
    return f"{subject} {'do' if names[1:] else 'does'} not tend to 0"


def _without_split_term(decision: Decision) -> Decision:
    """At k = c·n, k/n is no part of the argument."""
    return replace(decision, conditions=tuple(c for c in decision.conditions if c.name != "split"))


def _open(split: SplitSequence, obstacle: str) -> Decision:
    return _at(split, "undecided", undecided(obstacle).reason)


def _at(split: SplitSequence, verdict: Verdict, reason: str, *notes: str) -> Decision:
    family, theorem = split.family, "theorem-5" if split.has_rank_terms else "theorem-1"
    return Decision(
        verdict=verdict,
        reason=reason,
        conditions_id=split.condition_set.id,
        examined=unrounded(split.k),
        conditions=split.limits,
        theorem=theorem if family.gaussian_noise or family.noise == ZERO else NOISE_RESCALING,
        notes=notes if split.has_rank_terms else (_NOISELESS, *notes),
    )
