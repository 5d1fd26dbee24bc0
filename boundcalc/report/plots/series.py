"""The columns of a sweep as the series that curves and heat maps draw."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from boundcalc.errors import InputError, did_you_mean
from boundcalc.numerics.numbers import Real
from boundcalc.report.caveats import set_word
from boundcalc.report.plots import style
from boundcalc.report.sweep_table import heading, usual_subjects
from boundcalc.studies.columns import (
    COLUMNS,
    NO_MEAN,
    NumberKind,
    Reading,
    SweepColumn,
    result_column,
)
from boundcalc.studies.points import Point
from boundcalc.studies.results import Sweep
from boundcalc.studies.variants import Variant
from boundcalc.theorems import catalog

_OF_RESULTS = {"bounds", "leading"}
_VACUOUS = 3  # times the truth, for a bound that is no better than w = 0
_SOARING, _SLACK = 100, 10  # times above and below the truth, for any bound
_ROUNDING = 1e-10  # of the null risk, which a solver may leave of an exact recovery


def parse_curves(wanted: str | Iterable[str], *, simulate: bool, has_bounds: bool) -> set[str]:
    """The name "norm" is no curve, but adds the panel of ‖ŵ‖."""
    kinds = {column.curve: column.kind for column in COLUMNS if column.curve}
    known = [*kinds, *sorted(_OF_RESULTS), "norm"]
    names = [name.strip() for name in (wanted.split(",") if isinstance(wanted, str) else wanted)]
    for name in names or [""]:
        if name not in known:
            raise InputError(f"there is no curve {name!r}. {did_you_mean(name, known)}")
        if kinds.get(name) is NumberKind.SIMULATED and not simulate:
            raise InputError(f"the curve {name} needs --simulate")
    if not has_bounds and {*names} <= {"band", *_OF_RESULTS}:
        raise InputError("a sweep with --theorem none has no bound or leading term to plot")
    return set(names)


@dataclass(frozen=True)
class PlotSeries:
    """One column along some points. `values` are what is drawn, so they may be less σ²."""

    column: SweepColumn
    label: str
    readings: Sequence[Reading]
    values: Sequence[Real | None]
    intervals: Sequence[tuple[Real, Real] | None]

    @property
    def is_empty(self) -> bool:
        return all(value is None for value in self.values)

    def noted(self, note: object) -> list[bool]:
        return [note in reading.notes for reading in self.readings]


@dataclass(frozen=True)
class Layer:
    """The points that one colour stands for, in one column of panels."""

    sweep: Sweep
    variant: Variant
    points: Sequence[Point]
    labels: Mapping[str, str]  # what tells it from the other colours
    panel: int = 0


@dataclass(frozen=True)
class CurveChoice:
    """Which curves are drawn, in a row of panels for each subject."""

    curves: set[str]
    subjects: list[str]
    excess: bool
    is_named: bool  # whether the user chose them

    def axis_label(self, layer: Layer, subject: str) -> str:
        problem = layer.variant.problem
        if subject == "norm":
            return "norm ‖ŵ‖"
        name = "risk L(ŵ)" if subject == "risk" else f"worst risk in {set_word(problem)}"
        return f"excess {name} − σ²" if self.excess else name

    def series(self, layer: Layer, subject: str) -> list[PlotSeries]:
        """Empty series are kept, so that a plot can say which bounds hold nowhere."""
        sweep = layer.sweep
        fields = ["bound", "leading"] + ["what_if"] * any(p.is_what_if for p in layer.points)
        columns = [result_column(name, field) for name in sweep.ids for field in fields]
        columns += [column for column in sweep.available_columns if sweep.ids or not column.side]
        drawn = [c for c in columns if c.on == subject and c.curve in self.curves]
        return [self._series(layer, column) for column in drawn]

    def _series(self, layer: Layer, column: SweepColumn) -> PlotSeries:
        readings = [column.at(point) for point in layer.points]
        less = self.excess and column.is_risk
        values = [
            math.inf if NO_MEAN in reading.notes else reading.excess if less else reading.number
            for reading in readings
        ]
        shifts = [(point.noise or 0) if less else 0 for point in layer.points]
        intervals = [
            (reading.interval[0] - shift, reading.interval[1] - shift) if reading.interval else None
            for reading, shift in zip(readings, shifts, strict=True)
        ]
        return PlotSeries(column, _label(layer.sweep, column), readings, values, intervals)


def _label(sweep: Sweep, column: SweepColumn) -> str:
    if column.result is None:
        words = heading(sweep, column).removesuffix("worst risk").removesuffix("risk")
        return f"{column.kind} {words.removesuffix('‖ŵ‖')}".strip()
    if column.side:
        return style.result_label(column.result)
    return f"{column.result} ({'leading term' if column.curve == 'leading' else 'what-if'})"


def choose_curves(
    wanted: str | Iterable[str] | None, sweeps: Sequence[Sweep], *, excess: bool, is_crowded: bool
) -> CurveChoice:
    """By default a figure with several colours leaves out the quantiles and the tuned fit."""
    ids = [name for sweep in sweeps for name in sweep.ids]
    if wanted is None:
        curves = {c.curve or "" for s in sweeps for c in s.available_columns if c.is_default}
        curves -= {"tuned"} if "held-out" in curves else set()
        curves -= {"quantile", "tuned", "held-out-tuned"} if is_crowded else set()
        curves |= {"plug-in" for sweep in sweeps if sweep.plug_in}
        curves |= {"bounds" for s in sweeps for p in s.points if s.named_ids or p.is_what_if}
        subjects = [subject for sweep in sweeps for subject in usual_subjects(sweep)]
    else:
        curves = parse_curves(
            wanted, simulate=any(s.simulate for s in sweeps), has_bounds=bool(ids)
        )
        subjects = [catalog.theorem(name).on for name in ids if curves & _OF_RESULTS] or ["risk"]
        excess = excess or curves <= {"bias", "variance"}  # They are parts of the excess.
    subjects = ["risk"] * ("plug-in" in curves) + subjects + ["norm"] * ("norm" in curves)
    return CurveChoice(curves, list(dict.fromkeys(subjects)), excess, wanted is not None)


def scale_values(
    series: Sequence[PlotSeries], points: Sequence[Point], nulls: Sequence[Real | None]
) -> list[Real]:
    """The values that set a panel's scale. `nulls` are the risks of w = 0.

    Left out are a bound that is far from the truth, and the quantile of a law with no mean.
    """
    kept: list[Real] = []
    for at, (point, null) in enumerate(zip(points, nulls, strict=True)):
        here = [(s, v) for s in series if (v := s.values[at]) is not None and v < math.inf]
        bounds = [value for s, value in here if s.column.side or s.column.result]
        others = [(s, value) for s, value in here if not (s.column.side or s.column.result)]
        truth = max((v for s, v in others if s.column.curve in ("predicted", "mean")), default=None)
        if truth is None:
            kept += bounds
        elif null and point.noise == 0 and truth < _ROUNDING * null:
            kept.append(0.0)
            continue
        else:
            most = max(null, _VACUOUS * truth) if null else _SOARING * truth
            kept += [value for value in bounds if truth / _SLACK <= value <= most]
        has_mean = not any(NO_MEAN in s.readings[at].notes for s in series)
        kept += [value for s, value in others if has_mean or s.column.curve != "quantile"]
        kept += [bar[1] for s, _ in others if s.column.curve == "mean" and (bar := s.intervals[at])]
    return kept
