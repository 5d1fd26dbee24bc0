"""`asymptotics`: is this family of problems benign as n → ∞, and at what rate?"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import sympy
from sympy.logic.boolalg import Boolean

from boundcalc.asymptotic.decision import decide
from boundcalc.asymptotic.illustration import (
    SAMPLE_SIZES,
    ConditionsAtN,
    PredictionAtN,
    conditions_at,
    predictions,
)
from boundcalc.asymptotic.outcome.classify import (
    NOT_COVERED,
    find_outcome,
    with_benign_proof,
    with_best_ridge,
)
from boundcalc.asymptotic.outcome.record import Outcome
from boundcalc.asymptotic.region.solving import (
    Partition,
    Question,
    all_open,
    check_assumptions,
    find_partition,
)
from boundcalc.asymptotic.statement import FamilyTrees
from boundcalc.asymptotic.trees import assumption_trees, family_trees, free_exponents
from boundcalc.asymptotic.verdict import Decision, undecided
from boundcalc.asymptotic.worker import TimeLimit, Worker
from boundcalc.display import Plottable, Renderable
from boundcalc.errors import InputError
from boundcalc.expressions.enclosure import constant_value
from boundcalc.expressions.parser import Typed, parse_expression, quoted
from boundcalc.geometry.base import body_of
from boundcalc.inputs.commands import command
from boundcalc.model.problem import Problem
from boundcalc.numerics.intervals import Undefined

DEFAULT_TIMEOUT = 20
_LONGEST_TIMEOUT = 10**6


@dataclass(frozen=True, kw_only=True, repr=False)
class Asymptotics(Renderable, Decision):
    """What becomes of a family as n → ∞. Rates and splits are sympy expressions in a positive n.

    Attributes
    ----------
    outcome : Outcome
        Its `kind`, `limit`, `rate` and `tuned_rate` are predictions. `proved` is a guarantee.
    verdict : str
        On the paper's sufficient conditions: "consistent", "no-split", "split-fails" or
        "undecided". `reason` explains it, and `conditions` has the limit of each.
    split : sympy.Expr or None
        The split that meets the conditions, or the one that was given.
    excess_rate : sympy.Expr or None
        The order of the guarantee on L(ŵ) − σ² along that split.
    region, regions
        With free exponents, their values that meet the conditions, and those for each verdict and
        outcome. Then `plot()` draws the regions of two exponents.

    Examples
    --------
    >>> import boundcalc
    >>> result = boundcalc.asymptotics("junk-l2")
    >>> result.verdict, result.split, result.excess_rate, result.outcome.rate
    ('consistent', 5, 1/sqrt(n), 1/n)
    """

    view = "asymptotics"

    problem: Problem
    outcome: Outcome = field(default_factory=Outcome)
    illustration: tuple[ConditionsAtN, ...] = ()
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
class RegionalAsymptotics(Asymptotics, Plottable):
    """The answer for a family with free parameters. It has no one verdict and no one kind."""

    view = "regions"

    assumed: Partition
    verdicts: Partition
    outcomes: Partition | None  # this and the next are only for ℓ2
    best_ridge: Partition | None

    @property
    def parameters(self) -> tuple[sympy.Symbol, ...]:
        return self.verdicts.regions["consistent"].parameters

    @property
    def regions(self) -> dict[str, Boolean]:
        outcomes = self.outcomes.regions if self.outcomes else {}
        return {name: r.boolean for name, r in {**outcomes, **self.verdicts.regions}.items()}


@command
def asymptotics(
    problem: Problem,
    *,
    assume: str | Iterable[str] = (),
    timeout: Typed = DEFAULT_TIMEOUT,
    numeric: bool = False,
) -> Asymptotics:
    """Whether the risk is benign, tempered or catastrophic as n → ∞, and at what rate.

    It also decides the paper's sufficient conditions for L(ŵ) → σ², and finds their split.

    Parameters
    ----------
    problem : Problem or str
        A family in n, or a recipe. Up to three parameters in exponents may be left without a
        value, and are then solved for. With a penalty it is ridge. Its n, δ and B play no part.
    assume : str or list of str
        Conditions on the free parameters, such as "0 < r < 1". They also free the parameters of a
        recipe that they name.
    timeout : number
        Seconds, after which what is still open is left undecided.
    numeric : bool
        Whether to add the values of the conditions and of the prediction at a few n.

    Returns
    -------
    Asymptotics

    Examples
    --------
    >>> import boundcalc
    >>> outcome = boundcalc.asymptotics(boundcalc.problem(spectrum="inf: i^-2")).outcome
    >>> outcome.kind, outcome.limit, outcome.tuned_rate
    ('tempered', 2, n**(-4/5))
    """
    with Worker() as worker:
        return study_family(worker, problem.assuming(assume), timeout=timeout, numeric=numeric)


def study_family(
    worker: Worker, problem: Problem, *, timeout: Typed, numeric: bool = False
) -> Asymptotics:
    """`asymptotics`, on a worker that is already running."""
    time_limit = TimeLimit(worker, parse_timeout(timeout))
    if names := free_exponents(problem):
        if numeric:
            raise InputError(
                f"--numeric illustrates one family: give {names[0]} a value with --set"
            )
        return _with_regions(time_limit, problem, names)
    result = decide_family(time_limit, problem)
    if numeric and result.conditions:
        illustration = tuple(conditions_at(problem, result, n) for n in SAMPLE_SIZES)
        result = replace(result, illustration=illustration)
    if numeric or result.outcome.kind == "unknown":
        result = replace(result, predictions=predictions(time_limit, problem))
    return result


def decide_family(time_limit: TimeLimit, problem: Problem, *, outcome: bool = True) -> Asymptotics:
    """The verdict and the outcome of a family whose parameters all have values."""
    trees = family_trees(problem)
    try:
        if assumptions := assumption_trees(problem):
            time_limit.call(check_assumptions, assumptions)
        decision = time_limit.call(decide, trees) if trees else undecided(_unknown_width(problem))
    except TimeoutError:
        decision = undecided(f"this family within {time_limit}")
    result = Asymptotics(problem=problem, **vars(decision))
    if trees is None:
        return replace(result, outcome=Outcome(reason=NOT_COVERED))
    if not outcome:
        return result
    result = replace(result, outcome=_outcome(time_limit, trees, decision))
    if body_of(problem).is_euclidean:
        try:
            return replace(result, outcome=time_limit.call(with_best_ridge, trees, result.outcome))
        except TimeoutError:
            late = f"It was not reached within {time_limit}."
            return replace(result, outcome=replace(result.outcome, tuned_reason=late))
    return result


def _outcome(time_limit: TimeLimit, trees: FamilyTrees, decision: Decision) -> Outcome:
    """Constants come after orders, so that running out of time loses only what is still open."""
    try:
        outcome = time_limit.call(find_outcome, trees, decision, False)
    except TimeoutError:
        late = Outcome(reason=f"The prediction was not reached within {time_limit}.")
        return with_benign_proof(late, decision)
    if outcome.lacks_constants:
        try:
            return time_limit.call(find_outcome, trees, decision, True)
        except TimeoutError:
            return replace(outcome, reason=f"Its constant was not found within {time_limit}.")
    return outcome


def _with_regions(time_limit: TimeLimit, problem: Problem, names: tuple[str, ...]) -> Asymptotics:
    trees, assumptions = family_trees(problem, names), assumption_trees(problem, names)

    def solve(question: Question) -> Partition:
        if trees is None:
            return all_open(question, names, _unknown_width(problem))
        with suppress(TimeoutError):
            seconds = time_limit.left
            return time_limit.call(find_partition, question, trees, assumptions, names, seconds)
        return all_open(question, names, f"these sets within {time_limit}")

    assumed = solve("assumptions")
    if not any(region.pieces for region in assumed.regions.values()):
        listed = " and ".join(quoted(assumption.text) for assumption in assumptions)
        free = " and ".join(names)
        raise InputError(f"the assumptions contradict each other: no {free} can meet {listed}")
    verdicts, outcomes, best_ridge = solve("verdict"), None, None
    outcome = Outcome(reason=f"It depends on {' and '.join(names)}: see the region.")
    if body_of(problem).is_euclidean:
        outcomes, best_ridge = solve("outcome"), solve("best ridge")
        outcome = replace(
            outcome,
            rate=outcomes.piecewise(),
            tuned_rate=best_ridge.piecewise(),
            tuned_penalty_order=best_ridge.piecewise(1),
            tuned_reason=" ".join(best_ridge.notes),
        )
    return RegionalAsymptotics(
        problem=problem,
        verdict="undecided",
        reason=outcome.reason,
        outcome=outcome,
        assumed=assumed,
        verdicts=verdicts,
        outcomes=outcomes,
        best_ridge=best_ridge,
    )


def _unknown_width(problem: Problem) -> str:
    covered = "only ℓp balls are covered, and norms that state their `orders`"
    return f"the order of the width of {problem.norm}: {covered}"


def parse_timeout(timeout: Typed) -> float:
    node = parse_expression(timeout, "the timeout").node
    try:
        seconds = 0 if node.names else constant_value(node)
    except Undefined:
        seconds = 0
    if not 1e-6 <= seconds <= _LONGEST_TIMEOUT:
        raise InputError(f"the timeout must be from 1e-6 to 1e6 seconds, not {timeout}")
    return float(seconds)
