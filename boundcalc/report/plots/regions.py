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
from boundcalc.report.plots.phases import OUTCOME_LOOKS, SUFFICIENT, VERDICT_LOOKS, Looks

Window = list[tuple[float, float]]  # the range of each parameter

_INVALID: Looks = {"invalid": ("no valid family", style.PALE, None)}
_OUTCOMES: Looks = {
    **{
        kind: OUTCOME_LOOKS[f"{kind}, predicted"] for kind in ("benign", "tempered", "catastrophic")
    },
    "unknown": OUTCOME_LOOKS["unknown"],
    **_INVALID,
}
_PROVED_NOT: Looks = {"not-benign": ("proved not benign", "none", "\\\\\\\\")}


def draw(found: RegionalAsymptotics) -> Figure:
    if len(found.parameters) != 2:
        raise InputError("regions can be plotted only for two free parameters")
    figure = style.new_figure(height=6.4 if found.outcomes else 3.6)
    panels = figure.subplots(2 if found.outcomes else 1, squeeze=False)[:, 0]
    groups = [found.verdicts, *([found.outcomes] if found.outcomes else [])]
    ranges = _ranges([area for group in groups for area in group.areas.values()])
    looks = {**VERDICT_LOOKS, **_INVALID}, {**_OUTCOMES, **_PROVED_NOT}
    titles = f"{style.norm_name(found.problem)}, as n → ∞", "outcome"
    for axes, group, look, title in zip(panels, groups, looks, titles, strict=False):
        parameters = group.areas["invalid"].parameters
        window = [ranges[x] for x in parameters]
        names = [style.symbol(x.name) for x in parameters]
        axes.set(xlim=window[0], ylim=window[1], xlabel=names[0], ylabel=names[1])
        handles = [
            _fill(axes, area, window, *look[name])
            for name, area in group.areas.items()
            if area.pieces
        ]
        remark = "A line belongs to the set\nof its colour."
        remarks = [SUFFICIENT, remark] if group is found.verdicts else []
        style.legend_beside(axes, [*handles, *map(style.remark, remarks)], title)
    return figure


def _ranges(areas: Sequence[Region]) -> dict[sympy.Symbol, tuple[float, float]]:
    """Wide enough to show a part of every piece."""
    points = [inner_point(area.parameters, piece) for area in areas for piece in area.pieces]
    seen = {x: [float(point[x]) for point in points] for x in areas[0].parameters}
    return {x: (np.floor(min(at) - 0.01), np.ceil(max(at) + 0.5)) for x, at in seen.items()}


def _fill(
    axes: Axes, area: Region, window: Window, label: str, color: str, hatch: str | None
) -> Artist:
    is_overlay = color == "none"
    look = {"facecolor": color, "hatch": hatch, "edgecolor": "0.2" if is_overlay else "white"}
    for piece in area.pieces:
        across, low, high = _outline(area, piece, window)
        axes.fill_between(across, low, high, label=label, linewidth=0, **look)  # type: ignore[arg-type]
        is_thin = any(span.is_point for span in piece)
        for xs, ys in _closed_edges(piece, across, low, high):
            is_dot = all(span.is_point for span in piece)
            line: dict[str, Any] = {
                "color": color,
                "linewidth": 3.0 if is_thin else 1.2,
                "marker": "o" * is_dot,
                "zorder": 2 + is_thin,
            }
            dashes: dict[str, Any] = {
                "color": "0.2",
                "linewidth": 0.8,
                "linestyle": "--",
                "zorder": 4,
            }
            axes.plot(xs, ys, solid_capstyle="butt", **line | (dashes if is_overlay else {}))
    return Patch(label=label, linewidth=0, **look)  # type: ignore[arg-type]


def _outline(area: Region, piece: Cylinder, window: Window) -> tuple[Floats, Floats, Floats]:
    first, second = piece
    left, right = np.clip([float(first.low), float(first.high)], *window[0])
    across = left + (right - left) * np.linspace(1e-9, 1 - 1e-9, 400)  # an end may be a pole

    def curve(end: sympy.Expr) -> Floats:
        if not end.free_symbols:
            values = np.full_like(across, float(end))
        else:
            top, bottom = (
                np.polyval(
                    [float(c) for c in sympy.Poly(p, area.parameters[0]).all_coeffs()], across
                )
                for p in end.as_numer_denom()
            )
            values = top / bottom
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
