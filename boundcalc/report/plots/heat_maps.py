"""A grid as heat maps: a panel for each series, and one scale of colours for each subject."""

import dataclasses
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PatchCollection
from matplotlib.colors import LogNorm, Normalize, SymLogNorm
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from boundcalc.analysis.causes import Caveat
from boundcalc.report.caveats import caveat
from boundcalc.report.plots import style
from boundcalc.report.plots.extent import ceiling
from boundcalc.report.plots.scales import Scale, label_cells, value_scale
from boundcalc.report.plots.series import (
    MARKERS,
    PlotOptions,
    Series,
    all_series,
    is_least_squares,
    setting,
    subjects,
)
from boundcalc.report.prediction import LEAST_SQUARES
from boundcalc.studies.results import Sweep

_COLUMNS = 4
_TITLE_WIDTH = 26  # characters
_COLORS = "viridis"
_HATCHED: dict[str, Any] = {"edgecolor": "white", "hatch": "////"}
_CROSS: dict[str, Any] = {"linestyle": "none", "marker": "x", "color": style.VERMILION}


def _colors(scale: Scale, panels: Sequence[Series]) -> Normalize | None:
    places = scale.places(value for series in panels for value in series.values)
    if np.isnan(places).all():
        return None
    low, high = np.nanmin(places), np.nanmax(places)
    high = np.fmin(high, scale.place(ceiling(panels)))
    if scale.kind == "symlog":
        return SymLogNorm(scale.least, vmin=low, vmax=high)
    return (LogNorm if scale.kind == "log" else Normalize)(low, high)


def _marks(
    axes: Axes, sweep: Sweep, series: Series, subject: str, showing: PlotOptions
) -> list[Artist]:
    """Marks the cells whose number is of less use than it seems, and gives the legend's entries."""
    height = len(sweep.ranges[1].values)
    cells = [
        (divmod(place, height), point, value)
        for place, (point, value) in enumerate(zip(sweep.padded_points, series.values, strict=True))
        if value is not None
    ]
    entries: list[Artist] = []
    if len(cells) < len(series.values):
        entries.append(Patch(color=style.PALE, label="no value"))
    if series.kind in ("upper", "lower"):
        label, caveats = "", []
    elif name := series.theorem_id:
        label = caveat(Caveat.MAY_BE_EMPTY, sweep.problem)
        caveats = [place for place, point, _ in cells if point[name].may_be_empty]
    else:
        label = LEAST_SQUARES
        caveats = [place for place, point, _ in cells if is_least_squares(point)]
        caveats *= series.kind != "tuned"  # a penalised fit needs no interpolator
    if caveats:
        squares = [Rectangle((x - 0.5, y - 0.5), 1, 1) for x, y in caveats]
        axes.add_collection(
            PatchCollection(squares, facecolor="none", lw=0, label=label, **_HATCHED)
        )
        entries.append(Patch(label=label, facecolor="0.4", **_HATCHED))
    useless = [
        place
        for place, p, value in cells
        if p.null_risk and p.null_risk - showing.excess * p.noise <= value < math.inf
    ]
    size = min(3, 50 / max(len(found.values) for found in sweep.ranges))
    for label in filter(series.marks.__contains__, MARKERS):
        marked = [divmod(j, height) for j, mark in enumerate(series.marks) if mark == label]
        look: dict[str, Any] = {
            "color": "black",
            "mfc": "white",
            "markersize": 1.5 * size,
            "mew": size / 5,
        }
        entries += axes.plot(*np.transpose(marked), MARKERS[label], label=label, **look)
    if useless and subject != "norm":
        label = "no better than w = 0"
        axes.plot(*np.transpose(useless), markersize=size, mew=size / 4, label=label, **_CROSS)
        entries.append(Line2D([], [], markersize=4, label=label, **_CROSS))
    return entries


def _title(series: Series) -> str:
    suffix = ":\nleading term (no guarantee)" if series.kind == "leading" else ""
    lines = series.label.removesuffix(" ± 2 s.e.").split("\n")
    return "\n".join(textwrap.fill(line, _TITLE_WIDTH) for line in lines) + suffix


def _block(
    block: SubFigure, sweep: Sweep, subject: str, panels: Sequence[Series], showing: PlotOptions
) -> list[Artist]:
    scale = value_scale(value for series in panels for value in series.values)
    colors = _colors(scale, panels)
    shape = [len(found.values) for found in sweep.ranges]
    columns = min(len(panels), _COLUMNS)
    grid = block.subplots(math.ceil(len(panels) / columns), columns, squeeze=False).ravel()
    entries = []
    for place, (axes, series) in enumerate(zip(grid, panels, strict=False)):
        edges = [np.arange(size + 1) - 0.5 for size in shape]
        cells = scale.places(series.values).reshape(shape).T
        axes.pcolormesh(*edges, cells, norm=colors, cmap=_COLORS, label=series.label)
        axes.set(title=_title(series), facecolor=style.PALE)
        axes.spines[:].set_visible(False)
        label_cells(axes.xaxis, sweep.ranges[0], most=6)
        label_cells(axes.yaxis, sweep.ranges[1], most=6)
        if place % columns:
            axes.set(ylabel="", yticklabels=[])
        entries += _marks(axes, sweep, series, subject, showing)
    for axes in grid[len(panels) :]:
        axes.remove()
    label = showing.label(sweep, subject)
    if colors is None:
        block.suptitle(label, fontsize="medium")
    else:
        used = list(grid[: len(panels)])
        block.colorbar(
            ScalarMappable(colors, _COLORS),
            ax=used,
            label=scale.label(label),
            extend="max" if ceiling(panels) else "neither",
        )
    return entries


def draw(sweep: Sweep, showing: PlotOptions) -> Figure:
    """The first range runs across. The bounds displace the band's edges and the leading terms."""
    if "bounds" in showing.curves:
        showing = dataclasses.replace(showing, curves=showing.curves - {"band", "leading"})
    blocks = {}
    for subject in subjects(sweep, showing):
        found = all_series(sweep, subject, showing)
        blocks[subject] = [s for s in found if s.is_bound or not s.is_empty] or found[:1]
    rows = [math.ceil(len(panels) / _COLUMNS) for panels in blocks.values()]
    columns = min(_COLUMNS, max(map(len, blocks.values())))
    figure = style.new_figure(height=0.6 + 2.2 * sum(rows), width=max(5.5, 1.4 + 1.85 * columns))
    parts = figure.subfigures(len(rows), height_ratios=rows, squeeze=False).ravel()
    entries = {
        entry.get_label(): entry
        for part, (subject, panels) in zip(parts, blocks.items(), strict=True)
        for entry in _block(part, sweep, subject, panels, showing)
    }
    figure.legend(
        handles=entries.values(),
        title=setting([sweep], showing),
        loc="outside lower center",
        ncols=3,
    )
    return figure
