"""The regions of two free parameters. A line is a boundary that belongs to its colour's set."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import sympy
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from boundcalc.asymptotic.family import RegionalAsymptotics
from boundcalc.asymptotic.region.sets import Cylinder, Region, inner_point
from boundcalc.errors import InputError
from boundcalc.numerics.numbers import Floats
from boundcalc.report.plots import style
from boundcalc.report.plots.phases import (
    CONDITIONS_TITLE,
    OUTCOME_LOOKS,
    VERDICT_LOOKS,
    Looks,
    outcome_title,
    stacked,
)

Window = list[tuple[float, float]]  # the range of each parameter

_INVALID: Looks = {"invalid": ("no valid family", style.PALE, None)}
_OUTCOMES: Looks = {
    **{
        kind: OUTCOME_LOOKS[f"{kind}, predicted"] for kind in ("benign", "tempered", "catastrophic")
    },
    "unknown": OUTCOME_LOOKS["unknown"],
    **_INVALID,
    "not-benign": ("proved not benign", "none", "\\\\\\\\"),
}


def draw(result: RegionalAsymptotics) -> Figure:
    """What the assumptions rule out is left blank."""
    if len(result.parameters) != 2:
        raise InputError("regions can be plotted only for two free parameters")
    panels = (
        [(result.outcomes, _OUTCOMES, outcome_title(result.problem))] if result.outcomes else []
    )
    if result.problem.penalty is None:
        panels.append((result.verdicts, {**VERDICT_LOOKS, **_INVALID}, CONDITIONS_TITLE))
    figure = style.new_figure(height=3.2 * len(panels))
    ranges = _ranges([region for panel in panels for region in panel[0].regions.values()])
    for axes, (partition, looks, title) in zip(stacked(figure, len(panels)), panels, strict=True):
        parameters = partition.regions["invalid"].parameters
        window = [ranges[x] for x in parameters]
        names = [style.symbol(x.name) for x in parameters]
        axes.set(xlim=window[0], ylim=window[1], xlabel=names[0], ylabel=names[1], title=title)
        handles = [
            _fill(axes, region, window, *looks[name])
            for name, region in partition.regions.items()
            if region.pieces
        ]
        style.legend_beside(axes, handles)
    return figure


def _ranges(regions: Sequence[Region]) -> dict[sympy.Symbol, tuple[float, float]]:
    """Wide enough to show a part of every piece."""
    points = [
        inner_point(region.parameters, piece) for region in regions for piece in region.pieces
    ]
    seen = {x: [float(point[x]) for point in points] for x in regions[0].parameters}
    return {x: (np.floor(min(at) - 0.01), np.ceil(max(at) + 0.5)) for x, at in seen.items()}


def _fill(
    axes: Axes, region: Region, window: Window, label: str, color: str, hatch: str | None
) -> Artist:
    """A region without a colour lies over the others, with dashed edges."""
    edge = "0.2" if color == "none" else "white"
    look: dict[str, Any] = {"facecolor": color, "hatch": hatch, "edgecolor": edge, "linewidth": 0}
    for piece in region.pieces:
        across, low, high = _outline(region, piece, window)
        axes.fill_between(across, low, high, label=label, **look)
        points = [span.is_point for span in piece]
        line: dict[str, Any] = {"color": color, "linewidth": 3.0 if any(points) else 1.2}
        line |= {"marker": "o" if all(points) else "", "zorder": 2 + any(points)}
        if color == "none":
            line |= {"color": edge, "linewidth": 0.8, "linestyle": "--", "zorder": 4}
        for xs, ys in _closed_edges(piece, across, low, high):
            axes.plot(xs, ys, solid_capstyle="butt", **line)
    return Patch(label=label, **look)


def _outline(region: Region, piece: Cylinder, window: Window) -> tuple[Floats, Floats, Floats]:
    first, second = piece
    left, right = np.clip([float(first.low), float(first.high)], *window[0])
    across = left + (right - left) * np.linspace(1e-9, 1 - 1e-9, 400)  # an end may be a pole

    def curve(end: sympy.Expr) -> Floats:
        values = (
            np.full_like(across, float(end))
            if end.is_number
            else sympy.lambdify(region.parameters[0], end, "numpy", dummify=True)(across)
        )
        return np.clip(values, window[1][0] - 1, window[1][1] + 1)

    return across, curve(second.low), curve(second.high)


def _closed_edges(
    piece: Cylinder, across: Floats, low: Floats, high: Floats
) -> Iterator[tuple[Floats, Floats]]:
    first, second = piece
    for closed, curve in (second.has_low, low), (second.has_high, high):
        if closed:
            yield across, curve
    for closed, at in (first.has_low, 0), (first.has_high, -1):
        if closed:
            yield across[[at, at]], np.array([low[at], high[at]])
