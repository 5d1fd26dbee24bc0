"""A simulation as histograms, one for each subject, with the bounds marked."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.ticker import MaxNLocator

from boundcalc.analysis.causes import EMPTINESS
from boundcalc.numerics.numbers import Floats, Real
from boundcalc.numerics.quantiles import LOWER, UPPER
from boundcalc.report.caveats import caveat
from boundcalc.report.numbers import number, outwards
from boundcalc.report.plots import style
from boundcalc.report.plots.scales import Scale, value_scale
from boundcalc.report.problem import least_risk_name
from boundcalc.simulation.results import Simulation

Mark = tuple[Real, str, dict[str, Any]]  # a place, a label and a look
_LABELS = {"risk": "risk L(ŵ)", "norm": "norm ‖ŵ‖", "worst-risk": "worst risk"}
_FAR = 4  # A mark further from the trials than so many times their spread gets a panel of its own.
_BARS = "0.72"
_ON_AXIS: dict[str, Any] = {"markersize": 5, "linestyle": "none", "markevery": [0], "zorder": 4}


def _bounds(simulation: Simulation, subject: str) -> list[Mark]:
    marks: list[Mark] = []
    results = [r for r in simulation.evaluation.rows if r.on == subject and r.number is not None]
    for place, result in enumerate(results):
        bound = result.number or 0.0
        holds = result.status == "holds"
        name = style.result_label(result.id) if holds else f"{result.id} (what-if)"
        look = style.result_look(result.id) | (style.GUARANTEE if holds else style.WHAT_IF)
        # Markers at different heights keep equal bounds visible.
        look |= {"markevery": [0], "markersize": 4, "ymax": 0.95 - 0.1 * place}
        shown = outwards(bound, result.theorem.side, 6)
        marks.append((bound, f"{name}: {shown.text}", look))
    return marks


def _from_trials(simulation: Simulation) -> list[Mark]:
    found, look = simulation.bounds, _ON_AXIS | {"color": style.GREEN, "ymax": 0.12}
    sides = (("guarantee", found.guarantee, UPPER), ("floor", found.floor, LOWER))
    return [
        (
            place,
            f"{name} from the trials: {outwards(place, side, 6).text}",
            look | {"marker": "<" if side == UPPER else ">"},
        )
        for name, place, side in sides
        if place is not None
    ]


def _marks(simulation: Simulation, subject: str) -> list[Mark]:
    marks, evaluation = _bounds(simulation, subject), simulation.evaluation
    if (quantile := getattr(simulation, subject.replace("-", "_")).quantile) is not None:
        look = _ON_AXIS | {"color": "black", "marker": "v", "ymax": 0.04}
        marks.append((quantile, f"1 − δ quantile: {number(quantile, 7).text}", look))
    if subject == "risk":
        marks += _from_trials(simulation)
    if subject != "worst-risk" and evaluation.predicted:
        place = getattr(evaluation.predicted, subject)
        label = f"predicted, no guarantee: {number(place, 7).text}"
        marks.append((place, label, style.PREDICTED["predicted"]))
    if subject != "norm":
        marks.append((evaluation.null_risk or math.inf, style.NULL_RISK_LABEL, style.NULL_RISK))
        marks.append((evaluation.noise, least_risk_name(simulation.problem), style.NOISE))
    return [mark for mark in marks if mark[0] is not None and mark[0] < math.inf]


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
    look = {"facecolor": _BARS, "edgecolor": "0.4", "linewidth": 0.6}
    return axes.stairs(counts, edges, fill=True, label=label, **look)  # type: ignore[arg-type]


def _panel(axes: Axes, values: Floats, marks: list[Mark], label: str, bars: str) -> list[Artist]:
    ends = [values.min(), values.max()] if len(values) else []
    scale = value_scale([*ends, *(place for place, _, _ in marks if place)])
    scale.apply(axes, "x", label)
    handles = [_histogram(axes, values, scale, bars)] if len(values) else []
    for place, name, look in marks:
        if np.isfinite(x := scale.place(place)):
            look = dict(look)
            heights, along = [look.pop("ymax", 1), 0], axes.get_xaxis_transform()
            handles += axes.plot([x, x], heights, transform=along, label=name, **look)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    if scale.kind in ("linear", "exponent"):
        axes.locator_params("x", nbins=3)
        if np.ptp(limits := axes.get_xlim()) < 1e-5 * limits[1]:  # the labels will be long
            axes.tick_params("x", labelrotation=20, labelsize=7)
    scale.refine_ticks(axes.xaxis, decades=2)
    axes.set_ylim(0, None if len(values) else 1)
    return handles


def _remarks(simulation: Simulation, subject: str) -> list[str]:
    results = [result for result in simulation.evaluation if result.on == subject]
    remarks = ["no bound holds"] * bool(results and all(r.number is None for r in results))
    remarks += ["no interpolator: least squares"] * (not simulation.interpolates)
    if subject == "worst-risk" and simulation.empty_balls:
        remarks.append(f"trials with an empty ball: {simulation.empty_balls:,}")
    else:
        caveats = {which for row in results for which in row.caveats if which in EMPTINESS}
        remarks += sorted(caveat(which, simulation.problem) for which in caveats)
    if failed := sum(simulation.failures.values()):
        remarks.append(f"trials that failed: {failed:,}")
    return remarks


def _row(figure: Figure, slots: list[SubplotSpec], simulation: Simulation, subject: str) -> None:
    """If the marks would squeeze the trials, a second panel shows them close up."""
    values = simulation.trials_on(subject).on(subject)
    values, marks = values[np.isfinite(values)], _marks(simulation, subject)
    is_low = subject == "worst-risk" and not simulation.worst_is_exact
    source = "lower estimates" if is_low else "approximate trials"
    bars = f"{source if is_low or simulation.approximations else 'trials'}: {len(values):,}"
    near = marks
    if len(values) > 1 and (spread := np.ptp(values)) > 1e-9 * values.max():
        low, high = values.min(), values.max()
        near = [mark for mark in marks if low - _FAR * spread <= mark[0] <= high + _FAR * spread]
    whole = figure.add_subplot(slots[2] if near == marks else slots[1])
    handles = _panel(whole, values, marks, _LABELS[subject], bars)
    if near == marks:
        whole.set_ylabel("trials")
    else:
        close = figure.add_subplot(slots[0], ylabel="trials", title="close up")
        near = [mark for mark in near if low - spread / 2 <= mark[0] <= high + spread / 2]
        _panel(close, values, near, _LABELS[subject], bars)
    setting = f"n = {number(simulation.evaluation.n).text}, δ = {number(simulation.delta, 3).text}"
    if subject == "worst-risk":
        setting += f", B = {number(simulation.ball, 5).text}"
    handles += map(style.remark, _remarks(simulation, subject))
    style.legend_beside(whole, handles, f"{style.norm_name(simulation.problem)}, {setting}")


def draw(simulation: Simulation) -> Figure:
    """The risk always, and the other subjects where a result gives a number for them."""
    subjects = ["risk"] + ["norm"] * bool(_bounds(simulation, "norm"))
    subjects += ["worst-risk"] * (simulation.ball is not None)
    figure = style.new_figure(height=0.3 + 2.25 * len(subjects), width=7.5)
    grid = figure.add_gridspec(len(subjects), 2)
    for row, subject in enumerate(subjects):
        _row(figure, [grid[row, 0], grid[row, 1], grid[row, :]], simulation, subject)
    done = len(simulation.trials)
    style.mark_stop(figure, done, simulation.requested, "trials", simulation.stop_reason)
    return figure
