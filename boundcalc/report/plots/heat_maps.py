"""A grid as heat maps: a panel for each series, and one scale of colours for each subject."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize, SymLogNorm
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Patch

from boundcalc.analysis.causes import Caveat
from boundcalc.report.plots import style
from boundcalc.report.plots.curves import references
from boundcalc.report.plots.marks import NOTE_MARKERS, Look, marked
from boundcalc.report.plots.names import legend_title
from boundcalc.report.plots.options import Limits
from boundcalc.report.plots.scales import label_cells, limited_scale
from boundcalc.report.plots.series import CurveChoice, Layer, PlotSeries, scale_values
from boundcalc.report.sweep_table import worded
from boundcalc.studies.columns import APPROXIMATE, FROM_BELOW, LEAST_SQUARES

_COLUMNS = 4
_TITLE_WIDTH = 26  # characters
_MARKERS: dict[str | Caveat, str] = {
    **{LEAST_SQUARES: "s", APPROXIMATE: "P", FROM_BELOW: "v"},
    **{Caveat.MAY_BE_EMPTY: "o", Caveat.EMPTY: "*", Caveat.NO_BETTER_THAN_ZERO: "X"},
}


def _marks(axes: Axes, layer: Layer, series: PlotSeries) -> list[Artist]:
    """Marks the cells whose number is of less use than it seems, and gives the legend's entries."""
    marks = [(note, NOTE_MARKERS[note], where) for note, where in marked(series).items()]
    marks += [
        (worded(note, layer.sweep, layer.points[0]), marker, series.noted(note))
        for note, marker in _MARKERS.items()
    ]
    size = min(4, 70 / max(len(each.values) for each in layer.variant.ranges))
    look: Look = {"color": "black", "mfc": "white", "markersize": size, "mew": size / 8}
    places = np.array([point.place for point in layer.points])
    keys: list[Artist] = [Patch(color=style.PALE, label="no value")] * (None in series.values)
    for label, marker, where in reversed(marks):
        keys += axes.plot(*places[where].T, marker, label=label, **look) if any(where) else []
    return keys


def _block(
    block: SubFigure,
    layer: Layer,
    panels: Sequence[PlotSeries],
    choice: CurveChoice,
    limits: Limits,
) -> list[Artist]:
    subject, ranges = panels[0].column.on or "", layer.variant.ranges
    nulls = references(layer, subject, choice.excess)[style.NULL_RISK_LABEL]
    scale, ends = limited_scale(scale_values(panels, layer.points, nulls), limits)
    low, high = ends or (0, 1)
    colors = (LogNorm if scale.kind == "log" else Normalize)(low, high)
    if scale.kind == "symlog":
        colors = SymLogNorm(scale.least, vmin=low, vmax=high)
    columns = min(len(panels), _COLUMNS)
    grid, keys = [], []
    for place, series in enumerate(panels):
        grid.append(axes := block.add_subplot(math.ceil(len(panels) / columns), columns, place + 1))
        cells = np.full([len(each.values) for each in ranges], np.nan)
        is_infinite = [value == math.inf for value in series.values]
        heights = np.where(is_infinite, high, scale.places(series.values))
        cells[tuple(np.transpose([point.place for point in layer.points]))] = heights
        edges = [np.arange(size + 1) - 0.5 for size in cells.shape]
        axes.pcolormesh(*edges, cells.T, norm=colors, label=series.label)
        axes.set(title=textwrap.fill(series.label, _TITLE_WIDTH), facecolor=style.PALE)
        axes.spines[:].set_visible(False)
        label_cells(axes.xaxis, ranges[0], most=6)
        label_cells(axes.yaxis, ranges[1], most=6)
        if place % columns:
            axes.set(ylabel="", yticklabels=[])
        keys += _marks(axes, layer, series)
    if ends:
        places = scale.places(value for series in panels for value in series.values)
        extend = ["neither", "min", "max", "both"][any(places < low) + 2 * any(places > high)]
        label = scale.label(choice.axis_label(layer, subject))
        block.colorbar(ScalarMappable(colors), ax=grid, label=label, extend=extend)
    return keys


def draw(layer: Layer, choice: CurveChoice, limits: Limits) -> Figure:
    """The first range runs across. `limits` are those of the first subject's colours."""
    blocks: list[list[PlotSeries]] = []
    for subject in choice.subjects:
        series = choice.series(layer, subject)
        kept = [s for s in series if s.column.curve != "band" or "bounds" not in choice.curves]
        blocks += filter(None, [[s for s in kept if s.column.side or not s.is_empty] or kept[:1]])
    rows = [math.ceil(len(panels) / _COLUMNS) for panels in blocks]
    columns = min(_COLUMNS, max(map(len, blocks)))
    figure = style.new_figure(height=0.2 + 2.2 * sum(rows), width=max(5.5, 1.4 + 1.85 * columns))
    parts = figure.subfigures(len(rows), height_ratios=rows, squeeze=False).ravel()
    keys = {
        key.get_label(): key
        for place, (part, panels) in enumerate(zip(parts, blocks, strict=True))
        for key in _block(part, layer, panels, choice, (None, None) if place else limits)
    }
    title = legend_title([layer], with_delta=bool(layer.sweep.ids))
    figure.legend(handles=keys.values(), title=title, loc="outside right upper")
    return figure
