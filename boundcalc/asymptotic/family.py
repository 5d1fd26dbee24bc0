"""`asymptotics`: is this family of problems benign as n → ∞?"""

import dataclasses
from dataclasses import dataclass, replace
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from boundcalc.asymptotic.decision import decide
from boundcalc.asymptotic.illustration import (
    SAMPLE_SIZES,
    PredictionAtN,
    Snapshot,
    predictions,
    snapshot,
)
from boundcalc.asymptotic.outcome.finding import NOT_COVERED, find_outcome, from_verdict
from boundcalc.asymptotic.outcome.record import Outcome
from boundcalc.asymptotic.region.solving import OUTCOMES, VERDICTS, Regions, all_open, find_regions
from boundcalc.asymptotic.stating import free_exponents, state
from boundcalc.asymptotic.verdict import Decision, undecided
from boundcalc.asymptotic.worker import Budget, Worker
from boundcalc.display import Renderable
from boundcalc.errors import InputError
from boundcalc.expressions.enclosure import constant_value
from boundcalc.expressions.parser import Typed, parse_expression
from boundcalc.inputs.commands import command
from boundcalc.model.problem import Problem
from boundcalc.numerics.intervals import Undefined

DEFAULT_TIMEOUT = 20
_LONGEST_TIMEOUT = 10**6


@dataclass(frozen=True, kw_only=True, repr=False)
class Asymptotics(Renderable, Decision):
    """A verdict with its argument, and an outcome. Rates and splits are sympy expressions in n."""

    view = "asymptotics"

    problem: Problem
    outcome: Outcome = dataclasses.field(default_factory=Outcome)
    illustration: tuple[Snapshot, ...] = ()
    predictions: tuple[PredictionAtN, ...] = ()

    @property
    def regions(self) -> dict[str, Boolean]:
        """With free parameters, their values for each verdict, for each kind of outcome that is
        predicted, for what is proved "not-benign", and for "invalid" families."""
        return {}

    @property
    def region(self) -> Boolean | None:
        """The values of the free parameters at which the paper's conditions hold."""
        return self.regions.get("consistent")

    @property
    def split(self) -> sympy.Expr | None:
        """The split that works, or the one that was given. It is rounded down."""
        given = self.problem.split is not None
        return self.examined if given or self.verdict == "consistent" else None


@dataclass(frozen=True, kw_only=True, repr=False)
class RegionalAsymptotics(Asymptotics):
    """The answer for a family with free parameters. It has no one verdict and no one outcome."""

    view = "regions"

    verdicts: Regions
    outcomes: Regions | None  # for ℓ2

    @property
    def parameters(self) -> tuple[sympy.Symbol, ...]:
        return self.verdicts.areas["consistent"].parameters

    @property
    def regions(self) -> dict[str, Boolean]:
        outcomes = self.outcomes.areas if self.outcomes else {}
        return {name: area.boolean for name, area in {**outcomes, **self.verdicts.areas}.items()}


@command
def asymptotics(
    problem: Problem, *, timeout: Typed = DEFAULT_TIMEOUT, numeric: bool = False
) -> Asymptotics:
    """Whether some splits meet the paper's sufficient conditions for L(ŵ) → σ², and whether the
    predicted risk is benign, tempered or catastrophic.

    Up to three parameters in exponents may be left without a value, and `region` then solves for
    them. If the problem has a split, only that one is judged. Its n, δ and B play no part. What is
    not found in `timeout` seconds is "undecided". `numeric` adds values at a few n.
    """
    with Worker() as worker:
        return study_family(worker, problem, timeout=timeout, numeric=numeric)


def study_family(
    worker: Worker, problem: Problem, *, timeout: Typed, numeric: bool = False
) -> Asymptotics:
    """`asymptotics`, on a worker that is already running."""
    budget = Budget(worker, _seconds(timeout))
    if names := free_exponents(problem):
        if numeric:
            raise InputError(
                f"--numeric illustrates one family: give {names[0]} a value with --set"
            )
        return _with_regions(budget, problem, names)
    found = _with_outcome(budget, _with_verdict(budget, problem, numeric=numeric))
    if numeric or found.outcome.kind == "unknown":
        return replace(found, predictions=predictions(budget, problem))
    return found


def decide_family(
    worker: Worker, problem: Problem, *, timeout: Typed, numeric: bool = False, outcome: bool = True
) -> Asymptotics:
    """As `study_family`, but every parameter needs a value, and nothing is predicted at any n."""
    budget = Budget(worker, _seconds(timeout))
    found = _with_verdict(budget, problem, numeric=numeric)
    return _with_outcome(budget, found) if outcome else found


def _with_verdict(budget: Budget, problem: Problem, *, numeric: bool) -> Asymptotics:
    if (statement := state(problem)) is None:
        return answer(problem, undecided(_unknown_width(problem)))
    try:
        found = answer(problem, budget.call(decide, statement))
    except TimeoutError:
        return answer(problem, undecided(f"this family within {budget}"))
    if numeric and found.conditions:
        return replace(found, illustration=tuple(snapshot(problem, found, n) for n in SAMPLE_SIZES))
    return found


def _with_outcome(budget: Budget, found: Asymptotics) -> Asymptotics:
    """Constants come last, so that running out of time loses only what was not yet found."""
    if (statement := state(found.problem)) is None:
        return replace(found, outcome=Outcome(reason=NOT_COVERED))
    decision = Decision(**_fields(found))
    try:
        outcome = budget.call(find_outcome, statement, decision, False)
    except TimeoutError:
        outcome = from_verdict(decision, f"The prediction was not reached within {budget}.")
    if outcome.lacks_constants:
        try:
            outcome = budget.call(find_outcome, statement, decision, True)
        except TimeoutError:
            outcome = replace(outcome, reason=f"Its constant was not found within {budget}.")
    return replace(found, outcome=outcome)


def _with_regions(budget: Budget, problem: Problem, names: tuple[str, ...]) -> Asymptotics:
    statement = state(problem, names)

    def solve(labels: tuple[str, ...]) -> Regions:
        if statement is None:
            return all_open(labels, names, _unknown_width(problem))
        try:
            return budget.call(find_regions, labels, statement, names, budget.left)
        except TimeoutError:
            return all_open(labels, names, f"these sets within {budget}")

    reason = f"It depends on {' and '.join(names)}: see the region."
    return RegionalAsymptotics(
        problem=problem,
        verdict="undecided",
        reason=reason,
        outcome=Outcome(reason=reason),
        verdicts=solve(VERDICTS),
        outcomes=solve(OUTCOMES) if statement and statement.is_euclidean else None,
    )


def _unknown_width(problem: Problem) -> str:
    covered = "only ℓp balls are covered, and norms that state their `orders`"
    return f"the order of the width of {problem.norm}: {covered}"


def answer(problem: Problem, decision: Decision) -> Asymptotics:
    return Asymptotics(problem=problem, **_fields(decision))


def _fields(decision: Decision) -> dict[str, Any]:
    return {field.name: getattr(decision, field.name) for field in dataclasses.fields(Decision)}


def _seconds(timeout: Typed) -> float:
    node = parse_expression(timeout, "the timeout").node
    try:
        seconds = 0 if node.names else constant_value(node)
    except Undefined:
        seconds = 0
    if not 1e-6 <= seconds <= _LONGEST_TIMEOUT:
        raise InputError(f"the timeout must be from 1e-6 to 1e6 seconds, not {timeout}")
    return float(seconds)
