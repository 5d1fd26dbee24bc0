"""A simulation as a histogram of the risk with its bounds, and of what else was asked for."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from boundcalc.analysis.causes import EMPTINESS
from boundcalc.analysis.results import Result
from boundcalc.numerics.numbers import Floats, Real
from boundcalc.report.caveats import caveat
from boundcalc.report.numbers import number
from boundcalc.report.plots import style
from boundcalc.report.plots.scales import Scale, value_scale
from boundcalc.simulation.results import Simulation

Mark = tuple[Real | None, str, dict[str, Any]]  # a place, a label and matplotlib's keywords
_LABELS = {"risk": "risk L(ŵ)", "norm": "norm ‖ŵ‖", "worst-risk": "worst risk in the ball"}
_NEAR_NOISE = 1.05  # Risks within this factor of σ² are drawn less σ².


def _results(simulation: Simulation) -> list[Result]:
    """Those that were named, or else the best guarantee on each side."""
    evaluation = simulation.evaluation
    best = filter(None, (evaluation.best, evaluation.best_floor))
    return list(evaluation.rows if simulation.named else best)


def _marks(simulation: Simulation, subject: str) -> list[Mark]:
    marks: list[Mark] = []
    for place, result in enumerate(r for r in _results(simulation) if r.on == subject):
        holds = result.status == "holds"
        name = result.id if holds else f"{result.id} (what-if)"
        look = style.result_look(result.id) | (style.GUARANTEE if holds else style.WHAT_IF)
        # Markers at different heights keep equal bounds visible.
        look |= {"markevery": [1], "markersize": 4, "ymax": 0.95 - 0.1 * place}
        marks.append((result.number, name, look))
    if subject != "worst-risk" and (predicted := simulation.evaluation.predicted):
        marks.append((getattr(predicted, subject), "predicted", style.PREDICTED["predicted"]))
    on_axis = {"markersize": 5, "linestyle": "none", "markevery": [1], "zorder": 4}
    summary = getattr(simulation, subject.replace("-", "_"))
    look = on_axis | {"color": "black", "marker": "v", "ymax": 0.04}
    marks.append((summary.quantile, "1 − δ quantile", look))
    if subject == "risk":
        look = on_axis | {"color": style.GREEN, "marker": "d", "ymax": 0.12}
        marks += [(end, "bounds by the trials", look) for end in (summary.guarantee, summary.floor)]
    return marks


def _histogram(axes: Axes, values: Floats, scale: Scale, label: str) -> Artist:
    """The bins are even on the axis, whatever its scale."""
    places = scale.places(values) if scale.kind == "exponent" else values
    transform = axes.xaxis.get_transform()
    spread = transform.transform(places[np.isfinite(places)]).ravel()
    low, high = (spread.min(), spread.max()) if len(spread) else (0, 0)
    # Equal values still need a bin, and numpy needs edges that differ.
    margin = 0 if high - low > 1e-12 * abs(high) else 1e-12 * abs(high) or 1e-200
    bins = int(np.clip(np.sqrt(len(spread)), 1, 50))
    counts, edges = np.histogram(spread, bins, (low - margin, high + margin))
    edges = transform.inverted().transform(edges).ravel()
    # The outline keeps a narrow histogram visible.
    return axes.stairs(counts, edges, fill=True, label=label, fc="0.8", ec="0.4", linewidth=0.6)


def _remarks(simulation: Simulation, subject: str) -> list[str]:
    results = [result for result in _results(simulation) if result.on == subject]
    remarks = ["no bound holds"] * bool(results and all(r.number is None for r in results))
    if subject == "worst-risk" and simulation.empty_balls:
        remarks.append(f"trials with an empty ball: {simulation.empty_balls:,}")
    else:
        caveats = {which for row in results for which in row.caveats if which in EMPTINESS}
        remarks += sorted(caveat(which, simulation.problem) for which in caveats)
    if failed := sum(simulation.failures.values()):
        remarks.append(f"trials that failed: {failed:,}")
    return remarks


def _panel(axes: Axes, simulation: Simulation, subject: str) -> None:
    values, label = simulation.trials_on(subject).on(subject), _LABELS[subject]
    values, origin = values[np.isfinite(values)], 0.0
    noise = float(simulation.evaluation.noise)
    if subject != "norm" and len(values) and noise < np.median(values) < _NEAR_NOISE * noise:
        values, origin, label = values - noise, noise, f"{label} − σ²"
    marks = [
        (place - origin, name, look)
        for place, name, look in _marks(simulation, subject)
        if place is not None and place < math.inf
    ]
    ends = [values.min(), values.max()] if len(values) else []
    scale = value_scale(end for end in (*ends, *(place for place, _, _ in marks)) if end > 0)
    scale.apply(axes, "x", label)
    source = "approximate trials" if simulation.approximations else "trials"
    if subject == "worst-risk" and not simulation.worst_is_exact:
        source = "lower estimates"
    handles = [_histogram(axes, values, scale, f"{len(values):,} {source}")] if ends else []
    for place, name, look in marks:
        if np.isfinite(x := scale.place(place)):
            handles.append(axes.axvline(x, label=name, **look))
    axes.set(ylabel="trials", ylim=(0, None if ends else 1))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    if scale.kind in ("linear", "exponent"):
        axes.locator_params("x", nbins=4)
    scale.refine_ticks(axes.xaxis, decades=2)
    evaluation = simulation.evaluation
    setting = f"n = {number(evaluation.n).text}, δ = {number(simulation.delta, 3).text}"
    if subject == "worst-risk":
        setting += f", B = {number(simulation.ball, 5).text}"
    handles += map(style.remark, _remarks(simulation, subject))
    style.legend_beside(axes, handles, f"{evaluation.estimator.name}\n{setting}")


def draw(simulation: Simulation) -> Figure:
    """The risk always. The norm and the worst risk get a panel if a result on them was named, and
    the worst risk also if the ball was chosen."""
    named = {result.on for result in _results(simulation)}
    wants_ball = "worst-risk" in named or "ball" not in simulation.problem.defaults
    subjects = ["risk"] + ["norm"] * ("norm" in named)
    subjects += ["worst-risk"] * (wants_ball and simulation.ball is not None)
    figure = style.new_figure(height=0.7 + 2.1 * len(subjects))
    for row, subject in enumerate(subjects, start=1):
        _panel(figure.add_subplot(len(subjects), 1, row), simulation, subject)
    done = len(simulation.trials)
    style.mark_stop(figure, done, simulation.requested, "trials", simulation.stop_reason)
    return figure
