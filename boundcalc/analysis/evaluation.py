"""`evaluate`: what every result gives for a problem."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from boundcalc import defaults
from boundcalc.analysis.calculator import OTHER_ESTIMATOR, Calculator
from boundcalc.analysis.causes import Cause, Caveat, Needs
from boundcalc.analysis.prediction import Predicted, predicted_by
from boundcalc.analysis.results import Result, best_of
from boundcalc.analysis.windows import holds_from
from boundcalc.calls import RowsById
from boundcalc.display import Renderable, in_words
from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.parser import Typed
from boundcalc.held_out.measurement import HeldOut, held_out
from boundcalc.inputs.commands import command
from boundcalc.model.estimator import Estimator
from boundcalc.model.instance import Instance
from boundcalc.model.problem import Problem
from boundcalc.model.spectrum.profiles import Constant
from boundcalc.numerics.numbers import Number, Real, as_float
from boundcalc.numerics.quantiles import UPPER
from boundcalc.theorems import catalog
from boundcalc.theorems.context import Constants

_ORDER = ("risk", "norm", "worst-risk")
NO_RESULT = "none"  # in place of ids, it asks for no bound at all


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Renderable, RowsById[Result]):
    """What `evaluate` returns. `evaluation[id]` is one `Result`, and iterating gives `results`.

    Attributes
    ----------
    best, best_floor : Result or None
        The least upper guarantee on the risk L(ŵ), and the greatest lower one.
    rows : tuple of Result
        Every row. `results` are the upper bounds among them, and `lower_bounds` the others.
    omitted : dict
        The results that are not about this problem, each with what it needs.
    estimator : Estimator
        The fit that the rows are about.
    predicted
        The numbers of a `Prediction`, or None. Then `predicted_reason` says why.
    held_out : HeldOut or None
        For a problem with a response, the error on real rows. It is measured when first read.
    noise, null_risk : float
        σ², which is the least risk of any w, and the risk of w = 0.
    ball : float or None
        The radius B, where a row needs one and there is one.

    Examples
    --------
    >>> import boundcalc
    >>> evaluation = boundcalc.evaluate("junk-l2", theorems=["theorem-5", "sharp-risk"])
    >>> [row.id for row in evaluation], evaluation.best.id
    (['theorem-5', 'sharp-risk'], 'sharp-risk')
    """

    view = "evaluation"

    problem: Problem
    n: int
    constants: Constants
    estimator: Estimator
    rows: tuple[Result, ...]
    omitted: Mapping[str, Needs]
    noise: Number
    null_risk: Number | None  # None if its sum failed
    ball: Number | None
    least_norm_bound: Result | None  # the result behind Bmin
    least_radius: Number | None = None  # Bmin: that bound, or ‖w*‖ if that is finite and larger
    predicted: Predicted | None = None
    predicted_causes: tuple[Cause, ...] = ()  # why there is no prediction
    sampling_failure: Real  # the part of δ that Monte Carlo estimates took
    progress: Callable[[int, int], None] | None = None  # of `held_out`

    def _rows(self) -> dict[str, Result]:
        return {result.id: result for result in self.rows}

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    @property
    def results(self) -> tuple[Result, ...]:
        """The upper bounds, which are what iterating gives."""
        return tuple(row for row in self.rows if row.direction == "upper")

    @property
    def lower_bounds(self) -> tuple[Result, ...]:
        return tuple(row for row in self.rows if row.direction == "lower")

    @property
    def estimator_note(self) -> str | None:
        """The one line that stands for all the results about interpolators, under a penalty."""
        if OTHER_ESTIMATOR["penalised"] not in self.omitted.values():
            return None
        return (
            "The results about interpolators, the paper's among them, are left out: they do not "
            f"bound the {self.estimator.name} fit."
        )

    @functools.cached_property
    def held_out(self) -> HeldOut | None:
        if self.problem.observations is None:
            return None
        return held_out(Instance(self.problem), progress=self.progress)

    @property
    def predicted_reason(self) -> str | None:
        return in_words(self.predicted_causes)

    @property
    def best(self) -> Result | None:
        """The least guarantee on L(ŵ)."""
        return _best_on_risk(self.results)

    @property
    def best_floor(self) -> Result | None:
        """The greatest lower guarantee on L(ŵ)."""
        return _best_on_risk(self.lower_bounds)


def _best_on_risk(rows: Iterable[Result]) -> Result | None:
    best = best_of(row for row in rows if row.on == "risk")
    return best if best and best.bound is not None else None


def chosen_ids(theorems: str | Iterable[str]) -> list[str]:
    chosen = catalog.checked_ids(theorems, [*catalog.all_ids(), NO_RESULT])
    if NO_RESULT in chosen and len(chosen) > 1:
        raise InputError(f"--theorem {NO_RESULT} asks for no result, so it goes with no other")
    return chosen


def _hints_are_cheap(calculator: Calculator) -> bool:
    instance = calculator.instance
    if calculator.geometry_cache.is_sampled or instance.problem.decomposes_at_each_n:
        return False
    return all(isinstance(stretch.variance, Constant) for stretch in instance.spectrum.stretches)


def _with_hints(results: list[Result], calculator: Calculator) -> list[Result]:
    problem, now = calculator.instance.problem, calculator.instance.n
    c1, c2 = str(calculator.constants.c1), str(calculator.constants.c2)

    @functools.cache
    def at(n: int) -> Calculator:
        instance = Instance(problem.with_value("n", n))
        return Calculator(instance, c1=c1, c2=c2, budget=0)  # draws are never cheap

    def hinted(row: Result) -> Result:
        # No n mends what a result needs of the problem.
        if row.status != "not-met" or any(isinstance(cause, Needs) for cause in row.causes):
            return row
        least = holds_from(lambda n: row if n == now else at(n).result(row.id), now)
        return dataclasses.replace(row, holds_from=least)

    return list(map(hinted, results))


@command
def evaluate(
    problem: Problem,
    *,
    theorems: str | Iterable[str] = (),
    c1: Typed = defaults.C1,
    c2: Typed = defaults.C2,
    budget: Typed = defaults.BUDGET,
    hints: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Evaluation:
    """The guarantees that hold for a problem, and why each other result does not.

    Parameters
    ----------
    problem : Problem, str or path
        The problem, or a recipe.
    theorems : str or list of str
        The ids of the results to evaluate, or "none". By default it takes all that concern the
        problem's norm and estimator.
    c1, c2 : number or str
        The paper's constants. Below their defaults nothing is proved, and rows say "what-if".
    budget : number or str
        The most random numbers that a sampled bound may draw.
    hints : bool
        Whether a row that is not met gets `holds_from`, where that is cheap to find.
    progress : function, optional
        While a held-out error is measured, it gets the steps done and their total.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import boundcalc
    >>> round(boundcalc.evaluate("junk-l2", theorems="theorem-5").best.bound, 3)
    1.405
    """
    chosen = chosen_ids(theorems)
    calculator = Calculator(Instance(problem), c1=c1, c2=c2, budget=budget)
    return dataclasses.replace(evaluation_by(calculator, chosen, hints=hints), progress=progress)


def _with_caveats(row: Result, may_be_empty: bool, noise: Real, null_risk: Real | None) -> Result:
    row = dataclasses.replace(row, may_be_empty=may_be_empty and row.on == "worst-risk")
    if row.number is None or row.on == "norm":
        return row
    holds, excess, caveats = row.status == "holds", row.number - noise, []
    if row.may_be_empty:
        caveats.append(Caveat.EMPTY if holds and excess < 0 else Caveat.MAY_BE_EMPTY)
    if row.direction == "lower":
        excess = max(excess, 0)  # rounding may have taken the floor below σ², which is one too
    elif holds and null_risk is not None and row.number >= null_risk:
        caveats.append(Caveat.NO_BETTER_THAN_ZERO)
    return dataclasses.replace(row, excess=excess, caveats=tuple(caveats))


def evaluation_by(calculator: Calculator, chosen: list[str], *, hints: bool = False) -> Evaluation:
    instance = calculator.instance
    omitted = {} if chosen else calculator.omitted
    names = chosen or [name for name in catalog.all_ids() if name not in omitted]
    rows = [calculator.result(name) for name in names if name != NO_RESULT]
    rows.sort(key=lambda row: (row.direction == "lower", _ORDER.index(row.on)))
    if hints and calculator.constants.proved and _hints_are_cheap(calculator):
        rows = _with_hints(rows, calculator)
    ball = least = None
    if any(row.on == "worst-risk" for row in rows):
        ball, least = calculator.ball, calculator.least_norm_bound
    # Only a norm bound shows that the ball holds an interpolator.
    least_norm = least.number if least else None
    may_be_empty = ball is not None and (least_norm is None or ball < least_norm)
    try:
        null_risk = instance.sigma**2 + instance.spectrum.signal_energy
    except ComputationError:
        null_risk = None
    rows = [_with_caveats(row, may_be_empty, instance.sigma**2, null_risk) for row in rows]
    prediction = predicted_by(instance)
    return Evaluation(
        problem=instance.problem,
        n=instance.n,
        constants=calculator.constants,
        estimator=instance.estimator,
        rows=tuple(rows),
        omitted=omitted,
        noise=as_float(instance.sigma**2),
        null_risk=as_float(null_risk),
        ball=as_float(ball),
        least_norm_bound=least,
        least_radius=as_float(calculator.least_radius, UPPER) if least else None,
        predicted=prediction if isinstance(prediction, Predicted) else None,
        predicted_causes=() if isinstance(prediction, Predicted) else (prediction,),
        sampling_failure=calculator.geometry_cache.failure,
    )
