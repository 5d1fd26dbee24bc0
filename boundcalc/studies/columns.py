"""The columns of a sweep. Its rows, tables, LaTeX and plots all follow from these declarations."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from operator import attrgetter
from typing import TypeAlias

from boundcalc.analysis.causes import Cause, Caveat, GaveUp
from boundcalc.analysis.evaluation import NO_RESULT
from boundcalc.analysis.prediction import Predicted
from boundcalc.analysis.results import ResultSummary
from boundcalc.display import in_words
from boundcalc.errors import InputError, did_you_mean
from boundcalc.numerics.numbers import Real, as_float
from boundcalc.studies.points import Point
from boundcalc.theorems import catalog

Scalar: TypeAlias = Real | str | bool | None

# Notes that a table prints as footnotes, and that a plot shows by marks of their own.
LEAST_SQUARES, RECOVERY, ROUGH = (
    "no interpolator: least squares",
    "exact recovery",
    "rough prediction",
)
NO_MEAN, NO_VARIANCE = "the mean is infinite", "the variance is infinite"
APPROXIMATE, FROM_BELOW = "approximate trials", "an estimate from below"
UNMET = "its hypotheses fail, and it can be far from the truth"
WHAT_IF, WHOLE_BALL = "a what-if, with C₁ = {c1} and C₂ = {c2}", "for every interpolator in {ball}"
_RESOLVED = 1e-12  # Below this share of σ², a float's excess over σ² has under three digits.


class NumberKind(StrEnum):
    """In the order in which a table shows them."""

    OTHER = ""
    MEASURED = "measured"
    PREDICTED = "predicted"
    LOWER = "lower guarantee"
    UPPER = "upper guarantee"
    ILLUSTRATION = "no guarantee"
    SIMULATED = "simulated"


@dataclass(frozen=True)
class Reading:
    """A column's value at one point, with what a reader must know about it."""

    value: Scalar = None
    notes: tuple[str | Caveat, ...] = ()
    causes: tuple[Cause, ...] = ()  # why there is no value
    excess: Real | None = None  # over σ², for a risk
    interval: tuple[Real, Real] | None = None  # an error bar
    has_failed: bool = False
    is_meaningless: bool = False  # as the sample mean of a law with no mean; only `rows` keeps it

    @property
    def number(self) -> Real | None:
        return None if self.is_meaningless or isinstance(self.value, str | bool) else self.value


@dataclass(frozen=True)
class SweepColumn:
    """In `heading`, {tuned} stands for ridge or lasso. `read` may give a bare value."""

    name: str
    heading: str
    kind: NumberKind
    read: Callable[[Point], Reading | Scalar]
    on: str | None = None  # "risk", "norm" or "worst-risk", if it is a value of one of these
    curve: str | None = None  # its name in --curves, if it can be drawn
    is_default: bool = False  # whether tables and plots show it unasked
    in_rows: bool = True
    result: str | None = None  # the id of the result that it belongs to
    includes_noise: bool = True  # False for a part of the risk, such as the bias
    digits: int | None = None  # if no more than so many are significant

    @property
    def is_risk(self) -> bool:
        return self.on in ("risk", "worst-risk") and self.includes_noise

    @property
    def side(self) -> int | None:
        """The side to which it must be rounded, if it is a guarantee."""
        return {NumberKind.UPPER: 1, NumberKind.LOWER: -1}.get(self.kind)

    def at(self, point: Point) -> Reading:
        reading = self.read(point)
        reading = reading if isinstance(reading, Reading) else Reading(reading)
        if self.is_risk and reading.excess is None:
            return replace(reading, excess=excess_of(reading.number, point.noise))
        return reading


def excess_of(risk: Real | None, noise: Real | None) -> Real | None:
    """A float's excess over σ², unless rounding has swallowed it."""
    if risk is None or noise is None:
        return None
    return risk - noise if abs(risk - noise) >= _RESOLVED * noise else None


def _holding(notes: Mapping[str, object]) -> tuple[str, ...]:
    return tuple(note for note, holds in notes.items() if holds)


def qualifiers(predicted: Predicted) -> tuple[str, ...]:
    """What a prediction must not be quoted without."""
    regime, is_rough = predicted.regime, predicted.is_rough
    return _holding(
        {LEAST_SQUARES: regime == "least-squares", RECOVERY: regime == "recovery", ROUGH: is_rough}
    )


def _prediction(field: str, point: Point) -> Reading:
    if (predicted := point.predicted) is None:
        return Reading(causes=point.predicted_causes, has_failed=point.error is not None)
    notes = qualifiers(predicted) if field in ("risk", "norm", "bias", "variance") else ()
    excess = predicted.excess if field == "risk" else None
    return Reading(getattr(predicted, field), notes, excess=excess)


def _predicted(field: str) -> Callable[[Point], Reading]:
    return partial(_prediction, field)


def _estimator(field: str) -> Callable[[Point], Scalar]:
    return lambda point: getattr(point.estimator, field, None)


def _measurement(path: str, point: Point) -> Reading:
    """`path` leads from a `HeldOut` to the number."""
    if (measured := point.held_out) is None:
        return Reading(causes=point.predicted_causes * bool(point.error))
    if not measured.subsamples:
        return Reading(notes=("n exceeds the rows of the file",))
    value, summary, _, statistic = attrgetter(path)(measured), *path.partition(".")
    if value is None or statistic != "mean":
        return Reading(value)
    error = getattr(measured, summary).stderr
    notes = {
        LEAST_SQUARES: measured.least_squares and measured.estimator.interpolates,
        "some fits failed": measured.failures,
    }
    bar = (value - 2 * error, value + 2 * error) if error else None
    return Reading(value, _holding(notes if summary == "error" else {}), interval=bar)


def _measured(
    name: str, heading: str, path: str, digits: int, curve: str | None = None, shown: bool = True
) -> SweepColumn:
    read, on = partial(_measurement, path), curve and "risk"
    kind = NumberKind.MEASURED
    return SweepColumn(f"held_out_{name}", heading, kind, read, on, curve, shown, digits=digits)


def _trials(field: str) -> Callable[[Point], Scalar]:
    return lambda point: getattr(point.simulated, field, None)


def _statistic(subject: str, statistic: str, point: Point) -> Reading:
    if (run := point.simulated) is None:
        error = point.error or point.simulation_error
        return Reading(notes=("not simulated",), causes=(GaveUp(str(error)),))
    estimate = getattr(run, subject)
    value, error = getattr(estimate, statistic), estimate.stderr
    if estimate.moments < {"quantile": 0, "mean": 1, "stderr": 2}[statistic]:
        return Reading(value, (NO_VARIANCE if estimate.moments else NO_MEAN,), is_meaningless=True)
    if value is None:
        return Reading()
    notes = {
        LEAST_SQUARES: point.estimator and point.estimator.name == "least squares",
        APPROXIMATE: run.approximation,
        "some trials failed": run.failed_trials,
        NO_VARIANCE: estimate.moments == 1 and statistic == "mean",
        FROM_BELOW: subject == "worst_risk" and run.lower_estimate,
        "some trials had no interpolator in the ball": subject == "worst_risk" and run.empty_balls,
    }
    bar = (value - 2 * error, value + 2 * error) if error and estimate.moments == 2 else None
    return Reading(value, _holding(notes), interval={"mean": bar}.get(statistic, estimate.interval))


def _statistics(subject: str, on: str, words: str) -> list[SweepColumn]:
    """The mean, its standard error and the 1 − δ quantile of one quantity over the trials."""

    def column(name: str, heading: str) -> SweepColumn:
        read = partial(_statistic, subject, name)
        return SweepColumn(f"{subject}_{name}", heading, NumberKind.SIMULATED, read)

    mean, stderr = column("mean", f"mean {words}"), replace(column("stderr", "s.e."), digits=2)
    if subject == "plug_in":
        return [replace(mean, on=on, curve="plug-in"), stderr]
    return [
        replace(mean, on=on, curve="mean", is_default=True),
        replace(stderr, is_default=on == "risk"),
        replace(column("quantile", "1 − δ quantile"), on=on, curve="quantile", is_default=True),
    ]


def _simulation_reason(point: Point) -> str | None:
    error = point.error or point.simulation_error
    return None if error is None else str(error)


def _guarantee(outcome: ResultSummary, point: Point) -> Reading:
    """A what-if never stands in a guarantee's column."""
    if outcome.bound is None:
        notes = _holding({"nothing is proved with these constants": outcome.status == "what-if"})
        return Reading(None, notes, outcome.causes, has_failed=outcome.status == "failed")
    is_false = _tested("verdict", outcome, point) == "contradicted"
    return Reading(
        outcome.bound,
        (
            *_holding({WHOLE_BALL: outcome.on == "worst-risk"}),
            *outcome.caveats,
            *_holding({"the simulation contradicts it": is_false}),
        ),
        excess=as_float(outcome.excess, outcome.theorem.side),
    )


def _best(on: str, direction: str, point: Point) -> Reading:
    """Where none holds, the reason is that of the latest result, which asks for the least."""
    if best := point.best.get((on, direction)):
        return _guarantee(best, point)
    if point.error or point.is_what_if:
        notes = _holding({"nothing is proved with these constants": point.is_what_if})
        return Reading(
            None, notes, point.predicted_causes * bool(point.error), has_failed=not notes
        )
    rows = [row for row in point.outcomes.values() if (row.on, row.direction) == (on, direction)]
    return Reading(causes=rows[-1].causes if rows else ())


def _best_column(name: str, heading: str, on: str, direction: str) -> SweepColumn:
    """Only a floor is in `rows`, where every other `bound` belongs to the result of its row."""
    kind, read = NumberKind[direction.upper()], partial(_best, on, direction)
    return SweepColumn(name, heading, kind, read, on, "band", True, in_rows=direction == "lower")


def _tested(field: str, outcome: ResultSummary, point: Point) -> Scalar:
    return getattr(point.simulated.tested.get(outcome.id), field, None) if point.simulated else None


_OTHER, _PREDICTED, _SIMULATED = NumberKind.OTHER, NumberKind.PREDICTED, NumberKind.SIMULATED
_ABOUT_TRIALS = (
    *("trials", "failed_trials", "empty_balls", "seed", "method", "approximation"),
    *("interpolates", "heavy_tailed", "lower_estimate"),
)
COLUMNS: tuple[SweepColumn, ...] = (
    SweepColumn("noise", "σ²", _OTHER, lambda point: point.noise),
    SweepColumn("null_risk", "risk of w = 0", _OTHER, lambda point: point.null_risk, "risk"),
    SweepColumn("B", "radius B", _OTHER, lambda point: point.ball),
    SweepColumn("estimator", "estimator", _OTHER, _estimator("name")),
    SweepColumn("penalty_value", "penalty used", _OTHER, _estimator("penalty")),
    SweepColumn("sklearn_alpha", "scikit-learn's alpha", _OTHER, _estimator("alpha")),
    _measured("mean", "error", "error.mean", 4, "held-out"),
    _measured("stderr", "s.e.", "error.stderr", 2),
    _measured("quantile", "1 − δ quantile", "error.quantile", 4, shown=False),
    _measured("tuned_error", "best-tuned {tuned}", "tuned_error.mean", 4, "held-out-tuned"),
    _measured("tuned_stderr", "s.e.", "tuned_error.stderr", 2, shown=False),
    _measured("tuned_penalty", "best penalty", "tuned_penalty", 3),
    _measured("tuned_alpha", "best alpha", "tuned_alpha", 3, shown=False),
    SweepColumn(
        "predicted_risk", "risk", _PREDICTED, _predicted("risk"), "risk", "predicted", True
    ),
    SweepColumn("predicted_norm", "‖ŵ‖", _PREDICTED, _predicted("norm"), "norm", "predicted", True),
    *(
        SweepColumn(
            f"predicted_{part}",
            part,
            _PREDICTED,
            _predicted(part),
            "risk",
            part,
            includes_noise=False,
        )
        for part in ("bias", "variance")
    ),
    SweepColumn(
        "tuned_risk",
        "best-tuned {tuned}",
        _PREDICTED,
        _predicted("tuned_risk"),
        "risk",
        "tuned",
        True,
    ),
    SweepColumn(
        "tuned_penalty",
        "best penalty",
        _PREDICTED,
        _predicted("tuned_penalty"),
        is_default=True,
        digits=4,
    ),
    SweepColumn("tuned_alpha", "best alpha", _PREDICTED, _predicted("tuned_alpha"), digits=4),
    SweepColumn("predicted_regime", "regime", _PREDICTED, _predicted("regime")),
    SweepColumn("predicted_is_rough", "is rough", _PREDICTED, _predicted("is_rough")),
    SweepColumn("predicted_reason", "reason", _PREDICTED, lambda p: in_words(p.predicted_causes)),
    _best_column("risk_floor", "risk", "risk", "lower"),
    _best_column("risk_bound", "risk", "risk", "upper"),
    _best_column("norm_bound", "‖ŵ‖", "norm", "upper"),
    _best_column("worst_risk_bound", "worst risk", "worst-risk", "upper"),
    *_statistics("risk", "risk", "risk"),
    *_statistics("norm", "norm", "‖ŵ‖"),
    *_statistics("worst_risk", "worst-risk", "worst risk"),
    *_statistics("plug_in", "risk", "‖ŵ‖₂² Tr Σ/n"),
    *(
        SweepColumn(name, name.replace("_", " "), _SIMULATED, _trials(name))
        for name in _ABOUT_TRIALS
    ),
    SweepColumn("simulation_reason", "reason", _SIMULATED, _simulation_reason),
)

# What each result has at a point. In `rows` it is `split`, and in --columns `theorem-5.split`.
OUTCOME_FIELDS = (
    *("id", "on", "origin", "status", "bound", "what_if", "leading", "split", "norm_split"),
    *("may_be_empty", "reason"),
)
TESTED_FIELDS = ("verdict", "violations", "tightness")


def _of_result(field: str, outcome: ResultSummary, point: Point) -> Scalar:
    if field in TESTED_FIELDS:
        return _tested(field, outcome, point)
    return getattr(outcome.theorem if field == "origin" else outcome, field)


def result_record(
    outcome: ResultSummary | None, point: Point, fields: Iterable[str]
) -> dict[str, Scalar]:
    return {name: None if outcome is None else _of_result(name, outcome, point) for name in fields}


def point_record(point: Point, columns: Iterable[SweepColumn]) -> dict[str, Scalar]:
    return {column.name: column.at(point).value for column in columns if column.in_rows}


def _illustration(field: str, outcome: ResultSummary) -> Reading:
    if (value := getattr(outcome, field)) is None:
        return Reading(causes=outcome.causes if field == "what_if" else ())
    if field == "what_if":
        return Reading(value, (WHAT_IF, *outcome.caveats))
    return Reading(value, _holding({UNMET: outcome.number is None}))


def result_column(result: str, field: str = "bound") -> SweepColumn:
    theorem = catalog.theorem(result)
    title = result.replace("-", " ").title() if result[-1].isdigit() else result
    if field == "bound":
        heading = title + {"norm": ", ‖ŵ‖", "worst-risk": ", worst risk"}.get(theorem.on, "")
        kind = NumberKind[theorem.direction.upper()]
        bound = SweepColumn(result, heading, kind, lambda point: _guarantee(point[result], point))
        return replace(bound, on=theorem.on, curve="bounds", result=result)
    column = SweepColumn(
        f"{result}.{field}",
        f"{title}, {field.replace('what_if', 'what-if').replace('_', ' ')}",
        _SIMULATED if field in TESTED_FIELDS else _OTHER,
        lambda point: _of_result(field, point[result], point),
        result=result,
    )
    if curve := {"leading": "leading", "what_if": "bounds"}.get(field):
        column = replace(column, read=lambda point: _illustration(field, point[result]))
        return replace(column, kind=NumberKind.ILLUSTRATION, on=theorem.on, curve=curve)
    return column


def named_column(name: str) -> SweepColumn:
    result, _, field = name.partition(".")
    if result in catalog.all_ids():
        return result_column(result, field or "bound")
    return next(column for column in COLUMNS if column.name == name)


def checked_columns(
    wanted: str | Iterable[str], *, stated: Sequence[str], chosen: Sequence[str], simulate: bool
) -> tuple[str, ...]:
    """`stated` are the problem's fields and varied names, and `chosen` the results asked for."""
    entries = [wanted] if isinstance(wanted, str) else wanted
    names = tuple(dict.fromkeys(name.strip() for entry in entries for name in entry.split(",")))
    ids, fields = catalog.all_ids(), (*OUTCOME_FIELDS, *TESTED_FIELDS)
    known = [*stated, *ids, *fields, *(column.name for column in COLUMNS)]
    for name in (name for name in names if name not in stated):
        result, dot, field = name.partition(".")
        if dot and result in ids and field not in fields:
            raise InputError(f"a result has no {field!r}. {did_you_mean(field, fields)}")
        if name not in known and result not in ids:
            raise InputError(f"there is no column {name!r}. {did_you_mean(name, known)}")
        column = result_column(ids[0], name) if name in fields else named_column(name)
        if column.kind is _SIMULATED and not simulate:
            raise InputError(f"the column {name} needs --simulate")
        is_left_out = result in ids and chosen and result not in chosen
        if is_left_out or (NO_RESULT in chosen and (column.result or column.side)):
            raise InputError(f"the column {name} needs a result that --theorem leaves out")
    return names
