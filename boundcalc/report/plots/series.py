"""The numbers of a sweep, sorted into the series that curves and heat maps draw."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from boundcalc.analysis.prediction import Predicted
from boundcalc.analysis.results import Outcome
from boundcalc.numerics.numbers import Real, as_float
from boundcalc.report.caveats import is_misleading
from boundcalc.report.plots import style
from boundcalc.report.plots.choice import PREDICTED, UNMET
from boundcalc.report.precision import excess_of
from boundcalc.report.prediction import RECOVERY, ROUGH, qualifiers, tuned_name
from boundcalc.report.sweep import subject_text
from boundcalc.studies.estimates import Estimate
from boundcalc.studies.points import Point
from boundcalc.studies.results import Sweep
from boundcalc.theorems import catalog

Kind = Literal[
    "guarantee",
    "what-if",
    "leading",
    "upper",
    "lower",
    "predicted",
    "tuned",
    "mean",
    "quantile",
    "held-out",
    "plug-in",
]
Interval = tuple[float, float] | None
_SAME = 1e-3  # Curves within this relative distance would hide each other.
_PLUG_IN = "mean ‖ŵ‖₂² Tr Σ/n"
INFINITE, FAILING = "infinite", "its hypotheses fail"
MARKERS = {INFINITE: "^", FAILING: "x", ROUGH: "d", RECOVERY: "h"}


@dataclass(frozen=True)
class PlotOptions:
    """With `excess`, each risk is less σ². A `brief` figure has no panel unasked for."""

    curves: frozenset[str]
    excess: bool = False
    brief: bool = False

    def less_noise(self, subject: str) -> bool:
        return self.excess and subject != "norm"

    def label(self, sweep: Sweep, subject: str) -> str:
        less = " − σ²" + " − left-out signal" * bool(sweep.problem.features)
        return subject_text(sweep, subject) + less * self.less_noise(subject)


@dataclass(frozen=True)
class Series:
    """One value for each point, None where there is none. A simulated one has error bars.

    "upper" and "lower" are the best guarantees on L(ŵ), and so the edges of the band.
    """

    kind: Kind
    label: str
    values: Sequence[Real | None]
    theorem_id: str | None = None
    intervals: Sequence[Interval] = ()
    marks: Sequence[str | None] = ()  # for each point, a key of MARKERS to show beside its value

    @property
    def is_empty(self) -> bool:
        return all(value is None for value in self.values)

    @property
    def is_bound(self) -> bool:
        return self.kind in ("guarantee", "what-if", "upper", "lower")

    def at(self, places: Sequence[int]) -> "Series":
        intervals = [self.intervals[place] for place in places] if self.intervals else ()
        values = [self.values[place] for place in places]
        marks = [self.marks[place] for place in places] if self.marks else ()
        return dataclasses.replace(self, values=values, intervals=intervals, marks=marks)


def subjects(sweep: Sweep, showing: PlotOptions) -> list[str]:
    """What the results bound. Other curves alone are those of the risk."""
    shown = showing.curves
    if not sweep.all_ids and "predicted" in shown and not showing.brief:
        return ["risk", "norm"]
    if shown.isdisjoint({"bounds", "leading"}):
        return ["risk"]
    found = [catalog.theorem(name).on for name in sweep.all_ids]
    if showing.brief and not sweep.chosen:
        return ["worst-risk" if any(each.name == "ball" for each in sweep.ranges) else "risk"]
    return list(dict.fromkeys(["risk"] * ("plug-in" in shown) + found))


def setting(sweeps: Sequence[Sweep], showing: PlotOptions) -> str:
    """The norm, and δ if some curve depends on it, where all points share them."""
    norms = {style.norm_name(sweep.problem) for sweep in sweeps}
    deltas = {f"δ = {style.literal(sweep.problem.delta.text)}" for sweep in sweeps}
    fixed = all(found.name != "delta" for found in sweeps[0].ranges)
    matters = fixed and bool(showing.curves - {"mean", "held-out", "plug-in", *PREDICTED})
    return ", ".join(
        min(texts) for texts in (norms, deltas if matters else set()) if len(texts) == 1
    )


def _of_results(
    sweep: Sweep, points: Sequence[Point], subject: str, showing: PlotOptions
) -> list[Series]:
    shown, excess = showing.curves, showing.less_noise(subject)

    def numbers(entries: Sequence[Outcome | None], status: str) -> list[Real | None]:
        held = [entry if entry and entry.status == status else None for entry in entries]
        return [e and as_float(e.excess if excess else e.number, e.theorem.side) for e in held]

    found = []
    for name in (name for name in sweep.all_ids if catalog.theorem(name).on == subject):
        entries, label = [point[name] for point in points], style.result_label(name)
        if "bounds" in shown and sweep.has_what_ifs:
            found.append(Series("what-if", f"{name} (what-if)", numbers(entries, "what-if"), name))
        if "bounds" in shown and (sweep.has_proofs or not sweep.has_what_ifs):
            found.append(Series("guarantee", label, numbers(entries, "holds"), name))
        if "leading" in shown:
            leading = _leading(name, entries, everywhere=UNMET in shown)
            found.append(_less_noise(leading, points) if excess else leading)
    if "band" in shown and subject == "risk":
        found.append(
            Series("upper", "best upper guarantee", numbers([p.best for p in points], "holds"))
        )
        found.append(
            Series(
                "lower", "best lower guarantee", numbers([p.best_floor for p in points], "holds")
            )
        )
    return found


def _less_noise(series: Series, points: Sequence[Point]) -> Series:
    noises = [point.noise for point in points]
    pairs = zip(series.intervals, noises, strict=False)
    intervals = [ends and (ends[0] - noise, ends[1] - noise) for ends, noise in pairs]
    values = list(map(excess_of, series.values, noises))
    return dataclasses.replace(series, values=values, intervals=intervals)


def _leading(name: str, entries: Sequence[Outcome], *, everywhere: bool) -> Series:
    values = [e.leading if everywhere or not is_misleading(e) else None for e in entries]
    marks = [FAILING if everywhere and is_misleading(e) else None for e in entries]
    return Series("leading", name, values, name, marks=marks)


def _mark(predicted: Predicted | None, value: Real | None) -> str | None:
    if predicted is None or value is None:
        return None
    return INFINITE if value == math.inf else next(filter(MARKERS.get, qualifiers(predicted)), None)


def _predicted(
    sweep: Sweep, points: Sequence[Point], subject: str, showing: PlotOptions
) -> list[Series]:
    if subject == "worst-risk":
        return []
    predictions, excess = [point.predicted for point in points], showing.less_noise(subject)
    values = [p and getattr(p, "excess" if excess else subject) for p in predictions]
    marks = list(map(_mark, predictions, values))
    found = [Series("predicted", "predicted (no guarantee)", values, marks=marks)]
    if subject == "risk":
        name = "best-tuned fit" if sweep.labels else tuned_name(sweep.problem)
        tuned = Series("tuned", f"{name} (predicted)", [p and p.tuned_risk for p in predictions])
        found.append(_less_noise(tuned, points) if excess else tuned)
    return [series for series in found if series.kind in showing.curves]


def is_least_squares(point: Point) -> bool:
    if point.simulated is not None:
        return not point.simulated.interpolates
    return point.predicted is not None and point.predicted.regime == "least-squares"


def _means(kind: Kind, label: str, estimates: Sequence[Estimate]) -> Series:
    """A mean that does not exist is not drawn, and nor is an error bar that does not."""
    intervals = [
        (e.mean - 2 * e.stderr, e.mean + 2 * e.stderr)
        if e.mean and e.stderr and e.moments == 2
        else None
        for e in estimates
    ]
    means = [e.mean if e.moments else None for e in estimates]
    marks = [None if e.moments else INFINITE for e in estimates]
    return Series(kind, f"{label} ± 2 s.e.", means, None, intervals, marks)


def _simulated(points: Sequence[Point], subject: str, showing: PlotOptions) -> list[Series]:
    def estimates(name: str) -> list[Estimate]:
        return [getattr(point.simulated, name, Estimate()) for point in points]

    own = estimates(subject.replace("-", "_"))
    is_low = subject == "worst-risk" and any(
        p.simulated and p.simulated.lower_estimate for p in points
    )
    is_rough = any(point.simulated and point.simulated.approximation for point in points)
    source = "lower estimate:" if is_low else "approximate" if is_rough else "simulated"
    quantiles, intervals = [e.quantile for e in own], [e.interval for e in own]
    found = [
        _means("mean", f"{source} mean", own),
        Series("quantile", f"{source} 1 − δ quantile", quantiles, None, intervals),
    ]
    if subject == "risk":
        found.append(_means("plug-in", _PLUG_IN, estimates("plug_in")))
        errors = [point.simulated and point.simulated.held_out for point in points]
        real = [Estimate(error.mean, error.stderr) if error else Estimate() for error in errors]
        found.append(_means("held-out", "held-out error, real rows", real))
    found = [series for series in found if series.kind in showing.curves]
    return (
        [_less_noise(series, points) for series in found] if showing.less_noise(subject) else found
    )


def _coincide(first: Series, second: Series) -> bool:
    if first.theorem_id is None or second.theorem_id is None:
        return False
    sides = {catalog.theorem(str(series.theorem_id)).side for series in (first, second)}
    return (
        first.kind == second.kind
        and first.marks == second.marks
        and sides == {1}
        and not first.is_empty
    ) and all(
        a is b if a is None or b is None else abs(a - b) <= _SAME * a
        for a, b in zip(first.values, second.values, strict=True)
    )


def _merged(found: Sequence[Series]) -> list[Series]:
    """Upper bounds that coincide become one series, of the larger values, under both names."""
    kept: list[Series] = []
    for series in found:
        place = next((j for j, other in enumerate(kept) if _coincide(other, series)), None)
        if place is None:
            kept.append(series)
            continue
        pairs = zip(kept[place].values, series.values, strict=True)
        values = [None if a is None or b is None else max(a, b) for a, b in pairs]
        label = f"{kept[place].label},\n{series.label}"
        kept[place] = dataclasses.replace(series, label=label, values=values)
    return kept


def all_series(sweep: Sweep, subject: str, showing: PlotOptions) -> list[Series]:
    """Empty series are kept, so that a plot can say which results hold nowhere."""
    points = sweep.padded_points
    others = _predicted(sweep, points, subject, showing) + _simulated(points, subject, showing)
    return _merged(_of_results(sweep, points, subject, showing)) + others
