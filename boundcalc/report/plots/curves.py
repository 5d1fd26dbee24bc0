"""Sweeps as curves on shared axes: a row for each subject, and a column for each value of a second
range."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from boundcalc.analysis.causes import EMPTINESS
from boundcalc.errors import InputError
from boundcalc.numerics.numbers import Real
from boundcalc.report.caveats import caveat
from boundcalc.report.plots import marks, style
from boundcalc.report.plots.abscissa import Abscissa, Track
from boundcalc.report.plots.extent import ceiling, telling
from boundcalc.report.plots.scales import Scale, value_scale
from boundcalc.report.plots.series import (
    PlotOptions,
    Series,
    all_series,
    is_least_squares,
    setting,
    subjects,
)
from boundcalc.report.precision import excess_of
from boundcalc.report.prediction import LEAST_SQUARES
from boundcalc.report.problem import least_risk_name
from boundcalc.studies.points import Point
from boundcalc.studies.results import Sweep

MOST_COLUMNS = 4
_MARGIN = 0.05  # of the height of a panel, above and below what sets its scale


@dataclass(frozen=True)
class _Layer:
    """What one sweep draws of one subject. Alone in its plot, it has no `tint`."""

    sweep: Sweep
    subject: str
    showing: PlotOptions
    tint: marks.Look

    @cached_property
    def points(self) -> list[Point]:
        return self.sweep.padded_points

    @cached_property
    def series(self) -> list[Series]:
        return all_series(self.sweep, self.subject, self.showing)

    @cached_property
    def references(self) -> dict[str, list[Real | None]]:
        if self.subject == "norm":
            return {}
        if self.showing.excess:
            return {style.NULL_RISK_LABEL: [excess_of(p.null_risk, p.noise) for p in self.points]}
        nulls, noises = [p.null_risk for p in self.points], [p.noise for p in self.points]
        return {style.NULL_RISK_LABEL: nulls, least_risk_name(self.sweep.problem): noises}

    @property
    def name(self) -> str:
        """The legend's other entries cannot say whose trials are approximate."""
        is_rough = any(point.simulated and point.simulated.approximation for point in self.points)
        is_drawn = not self.showing.curves.isdisjoint({"mean", "quantile"})
        return style.problem_label(self.sweep) + " (approximate trials)" * (is_rough and is_drawn)

    @property
    def telling(self) -> list[Real]:
        nulls = self.references.get(style.NULL_RISK_LABEL, [None] * len(self.points))
        references = [value for values in self.references.values() for value in values if value]
        return telling(self.series, self.points, self.subject, nulls) + references


def _references(
    axes: Axes, layers: Sequence[_Layer], tracks: Sequence[Track], scale: Scale
) -> list[Artist]:
    """σ² and the null risk. Where the problems differ in one, it has each one's colour."""
    keys: list[Artist] = []
    for label in dict.fromkeys(label for layer in layers for label in layer.references):
        look: dict[str, Any] = (
            style.NULL_RISK if label == style.NULL_RISK_LABEL else style.NOISE
        ) | {"label": label}
        values = [
            [
                layer.references[label][at] if label in layer.references else None
                for at in track.places
            ]
            for layer, track in zip(layers, tracks, strict=True)
        ]
        is_shared = (
            all(own == values[0] for own in values)
            or len({v for own in values for v in own} - {None}) == 1
        )
        for layer, track, own in zip(layers, tracks, values, strict=True):
            heights = scale.places(own)
            if not np.isfinite(heights).any():
                continue
            drawn: dict[str, Any] = (
                look | {"zorder": 1.5} | ({} if is_shared else {"color": layer.tint["color"]})
            )
            if len(set(own) - {None}) == 1:
                axes.axhline(np.nanmax(heights), **drawn)
            else:
                axes.plot(track.x, heights, **drawn)
            keys.append(Line2D([], [], **look))
            if is_shared:
                break
    return keys


def _caveats(axes: Axes, layers: Sequence[_Layer], tracks: Sequence[Track]) -> list[Artist]:
    """Shades where a number is not what it seems, and says for whom unless that is for all."""
    looks: dict[str, dict[str, Any]] = {LEAST_SQUARES: {"color": "0.5", "alpha": 0.16}}
    found: dict[str, list[list[bool]]] = {}
    for layer, track in zip(layers, tracks, strict=True):
        points = [layer.points[place] for place in track.places]
        if layer.subject != "worst-risk":
            found.setdefault(LEAST_SQUARES, []).append(list(map(is_least_squares, points)))
            continue
        seen = [{which for row in p.entries.values() for which in row.caveats} for p in points]
        for which, hatch in zip(EMPTINESS, ("////", "\\\\\\\\"), strict=True):
            label = caveat(which, layers[0].sweep.problem)
            looks[label] = {"facecolor": "none", "edgecolor": "0.7", "hatch": hatch}
            found.setdefault(label, []).append([which in own for own in seen])
    keys = []
    for label, places in found.items():
        if len({tuple(track.x[where]) for track, where in zip(tracks, places, strict=True)}) == 1:
            keys += marks.shade(axes, tracks[0].x, places[0], label, **looks[label])
            continue
        for layer, track, where in zip(layers, tracks, places, strict=True):
            own = f"{label},\nfor {style.problem_label(layer.sweep)}"
            look = looks[label] | {"edgecolor": layer.tint["color"], "alpha": 0.4}
            look = {"facecolor": "none", "hatch": ".."} | {k: look[k] for k in look if k != "color"}
            keys += marks.shade(axes, track.x, where, own, **look)
    return keys


def _drawn(axes: Axes, layer: _Layer, track: Track, scale: Scale) -> list[tuple[int, Artist]]:
    """Draws the layer, and gives its entries in the legend, each with its rank there."""
    found = [whole.at(track.places) for whole in layer.series]
    bounded = {s.theorem_id for s in layer.series if s.is_bound and not s.is_empty}
    entries: list[tuple[int, Artist]] = []
    if edges := [series for series in found if series.kind in ("upper", "lower")]:
        is_bare = "bounds" not in layer.showing.curves
        keys = marks.band(axes, track.x, edges[0], edges[1], scale, layer.tint, edges=is_bare)
        entries += [(0, key) for key in keys]
    for series in (series for series in found if series not in edges):
        rank = 2 if series.theorem_id is None else series.kind == "leading"
        if not series.is_empty:
            named = series.theorem_id in bounded
            entries.append(
                (rank, marks.curve(axes, track.x, series, scale, layer.tint, named=named))
            )
        entries += [(3, key) for key in marks.qualified(axes, track.x, series, scale, layer.tint)]
    return entries


def _listed(heading: str, names: Sequence[str]) -> list[Artist]:
    lines = [", ".join(names[start : start + 2]) for start in range(0, len(names), 2)]
    return [style.remark(f"{heading}\n" + ",\n".join(lines))] if names else []


def _unseen(layers: Sequence[_Layer], scale: Scale, top: float) -> list[Artist]:
    """Names the bounds that have no curve, and those that lie wholly above the panel."""
    absent, above = [], []
    for layer in layers:
        has_results = "bounds" in layer.showing.curves
        for series in layer.series:
            if not series.is_bound or not (
                series.theorem_id or (series.kind == "upper" and not has_results)
            ):
                continue
            parts = [series.theorem_id, style.problem_label(layer.sweep)]
            name = " for ".join(filter(None, parts)) or "any result"
            values = [value for value in series.values if value is not None]
            absent += [name] * (not values)
            above += [name] * bool(values and scale.place(min(values)) > top)
    return _listed("no bound anywhere from", absent) + _listed("off the scale, above:", above)


def _limits(axes: Axes, layers: Sequence[_Layer], showing: PlotOptions) -> tuple[Scale, float]:
    """Sets the scale of the panel. Gives it, and the place of the panel's top."""
    values = [value for layer in layers for value in layer.telling]
    if top := ceiling([series for layer in layers for series in layer.series]):
        values = [min(value, top) for value in values]
    scale = value_scale(values, logarithmic=showing.less_noise(layers[0].subject))
    scale.apply(axes, "y", showing.label(layers[0].sweep, layers[0].subject))
    places = scale.places(values)
    if not np.isfinite(places).any():
        axes.set_yticks([])
        return scale, np.inf
    spread = axes.yaxis.get_transform()
    low, high = spread.transform(np.array([np.nanmin(places), np.nanmax(places)])).ravel()
    if low == high:
        return scale, np.inf
    ends = np.array([low, high]) + np.array([-1, 1]) * _MARGIN * (high - low)
    bottom, summit = spread.inverted().transform(ends).ravel()
    axes.set_ylim(bottom, summit)
    return scale, summit


def _row(row: Sequence[Axes], layers: Sequence[_Layer], abscissa: Abscissa) -> list[Artist]:
    """Gives the entries of its legend."""
    scale, top = _limits(row[0], layers, layers[0].showing)
    entries: list[tuple[int, Artist]] = []
    for axes, tracks in zip(row, zip(*abscissa.tracks, strict=True), strict=True):
        for layer, track in zip(layers, tracks, strict=True):
            entries += _drawn(axes, layer, track, scale)
        entries += [(4, key) for key in _references(axes, layers, tracks, scale)]
        entries += [(5, key) for key in _caveats(axes, layers, tracks)]
    scale.refine_ticks(row[0].yaxis)
    look: dict[str, Any] = {"linewidth": 1.6, "markersize": 5}
    look |= {} if "mean" in layers[0].showing.curves else {"marker": ""}
    names = [
        Line2D([], [], label=layer.name, **dict(layer.tint) | look)
        for layer in layers
        if layer.tint
    ]
    return [
        *names,
        *(key for _, key in sorted(entries, key=lambda entry: entry[0])),
        *_unseen(layers, scale, top),
    ]


def draw(sweeps: Sequence[Sweep], showing: PlotOptions, given: Axes | None = None) -> Figure:
    """On `given` axes there is room only for the first subject."""
    abscissa = Abscissa(sweeps, logarithmic=showing.excess)
    rows = list(dict.fromkeys(name for sweep in sweeps for name in subjects(sweep, showing)))
    columns = max(1, len(abscissa.titles))
    if columns > MOST_COLUMNS:
        raise InputError(
            f"to be drawn as curves, a grid needs a range of at most {MOST_COLUMNS} values"
        )
    if given is None:
        height = 0.8 + 2.3 * len(rows) + 0.3 * (len(rows) == 1)
        figure = style.new_figure(height=height, width=max(style.WIDTH, 2.9 + 1.9 * columns))
        panels = figure.subplots(len(rows), columns, sharex=True, sharey="row", squeeze=False)
    elif columns > 1:
        raise InputError("a grid needs several panels, so it cannot be drawn on one ax")
    else:
        figure, panels = given.figure.figure, np.array([[given]])
    for axes in panels[-1]:
        abscissa.label(axes)
    tints = [style.problem_look(place) if sweeps[1:] else {} for place in range(len(sweeps))]
    for row, subject in zip(panels, rows, strict=False):
        layers = [_Layer(a, subject, showing, b) for a, b in zip(sweeps, tints, strict=True)]
        keys = _row(row, layers, abscissa)
        style.legend_beside(row[-1], keys, setting(sweeps, showing) or None, inside=bool(given))
    abscissa.fit(panels[0, 0])
    for axes, title in zip(panels[0], abscissa.titles, strict=False):
        axes.set_title(title)
    return figure
