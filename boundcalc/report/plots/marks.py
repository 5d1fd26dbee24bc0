"""Draws series on a panel. Only a guarantee is ever a solid line."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKUP
from matplotlib.patches import Patch

from boundcalc.numerics.numbers import Floats
from boundcalc.report.plots import style
from boundcalc.report.plots.scales import Scale
from boundcalc.report.plots.series import PlotSeries
from boundcalc.studies.columns import RECOVERY, ROUGH, UNMET, NumberKind

Look = dict[str, Any]
_KEY_COLOR = "0.25"  # in the legend, for a mark that each problem has in its own colour
_MARKERS_A_CURVE = 4
_POINTS: Mapping[str | None, Look] = {
    "mean": {"color": "black", "marker": "o", "markersize": 2.5, "zorder": 4},
    "quantile": {"color": "0.35", "marker": "o", "markersize": 4, "mfc": "white", "zorder": 3},
    "held-out": {"color": style.VERMILION, "marker": "*", "markersize": 5, "zorder": 4},
    None: {"color": style.PURPLE, "marker": "s", "markersize": 3, "zorder": 3},
}
_LINES: Mapping[str | None, Look] = {
    "predicted": style.PREDICTED["predicted"],
    "tuned": style.PREDICTED["tuned"],
    "bias": {"linestyle": (0, (6, 1.5)), "linewidth": 1.2, "color": style.GREEN},
    None: {"linestyle": (0, (2, 1.5)), "linewidth": 1.0, "color": style.PURPLE},
}
NOTE_MARKERS = {"infinite": "^", UNMET: "x", ROUGH: "d", RECOVERY: "h"}


def marked(series: PlotSeries) -> dict[str, list[bool]]:
    """Where each of `NOTE_MARKERS` belongs, if anywhere."""
    infinite = [value == math.inf for value in series.values]
    places = {note: series.noted(note) for note in NOTE_MARKERS} | {"infinite": infinite}
    return {note: where for note, where in places.items() if any(where)}


def _alone(heights: Floats) -> list[bool]:
    """The points with no neighbour to draw a line to."""
    gaps = np.pad(np.isnan(heights), 1, constant_values=True)
    return (gaps[:-2] & gaps[2:]).tolist()


def _some_points(heights: Floats) -> list[bool]:
    """The ends of each stretch on which a result holds, and a few points between."""
    known = np.pad(np.isfinite(heights), 1)
    regular = np.arange(len(heights)) % max(1, len(heights) // _MARKERS_A_CURVE) == 0
    return (known[1:-1] & (regular | ~known[:-2] | ~known[2:])).tolist()


@dataclass(frozen=True)
class Pen:
    """Each method draws at `x`, and gives its entries for the legend.

    Among several problems, `tint` holds the colour and the marker of this one.
    """

    axes: Axes
    x: Floats
    scale: Scale
    tint: Look

    def _color(self, look: Look) -> Look:
        return look | {"color": self.tint.get("color", look["color"])}

    def _key(self, label: str, look: Look) -> Line2D:
        own: Look = look | ({"color": _KEY_COLOR} if self.tint else {})
        return Line2D([], [], label=label, **own)

    def draw(self, series: PlotSeries) -> list[Artist]:
        if series.is_empty:
            return []
        is_sample = series.column.kind in (NumberKind.SIMULATED, NumberKind.MEASURED)
        return [self._error_bars(series) if is_sample else self._line(series)]

    def _error_bars(self, series: PlotSeries) -> Artist:
        heights, curve = self.scale.places(series.values), series.column.curve
        low, high = (
            self.scale.places(bar[end] if bar else None for bar in series.intervals)
            for end in (0, 1)
        )
        # A bar that reaches zero has no lower end on a logarithmic axis, so it runs off the axis.
        low = np.where(np.isnan(low) & np.isfinite(high) & (self.scale.kind == "log"), 0, low)
        reach = np.maximum([heights - low, high - heights], 0)
        look = _POINTS.get(curve, _POINTS[None]) | {"linestyle": "none", "markeredgewidth": 0.7}
        own = look | self.tint if curve in ("mean", "quantile") else self._color(look)
        label = series.label + " ± 2 s.e." * (curve != "quantile")
        self.axes.errorbar(self.x, heights, reach, elinewidth=0.7, label=label, **own)
        return self._key(label, look)

    def _line(self, series: PlotSeries) -> Artist:
        column, heights = series.column, self.scale.places(series.values)
        if column.result is None:
            look = _LINES.get(column.curve, _LINES[None]) | {"zorder": 1.9}
            # An infinite value draws the line up to the top edge, where a triangle marks it.
            heights[[value == math.inf for value in series.values]] = self.axes.get_ylim()[1]
        elif column.curve == "leading":
            look = style.result_look(column.result) | style.LEADING | {"marker": ""}
        else:
            look = style.result_look(column.result) | {"markersize": 3.5}
            look |= style.GUARANTEE if column.side else style.WHAT_IF | {"mfc": "none"}
        markers: Look = {"markevery": _some_points(heights)}
        if not look.get("marker"):
            markers = {"marker": "_", "markevery": _alone(heights)}
        self.axes.plot(self.x, heights, label=series.label, **self._color(look) | markers)
        return self._key(series.label, look)

    def notes(self, series: PlotSeries) -> list[Artist]:
        """Marks the values that need it. Infinity is at the top edge, and log 0 at the bottom."""
        keys: list[Artist] = []
        for note, where in marked(series).items():
            look: Look = {"color": "0.3", "mfc": "white", "markersize": 4, "mew": 0.7}
            look |= {"marker": NOTE_MARKERS[note], "linestyle": "none"}
            heights, placing = self.scale.places(series.values)[where], Look()
            if note == "infinite" or (note == RECOVERY and np.isnan(heights).all()):
                heights = np.full(sum(where), float(note == "infinite"))
                placing = {"transform": self.axes.get_xaxis_transform(), "clip_on": False}
            if np.isfinite(heights).any():
                label = note.partition(",")[0]
                own: Look = self._color(look) | placing | {"label": label, "zorder": 2.6}
                self.axes.plot(self.x[where], heights, **own)
                keys.append(self._key(label, look))
        return keys

    def band(self, edges: Sequence[PlotSeries], *, outlined: bool) -> list[Artist]:
        """Shades where both guarantees hold. An edge without its partner has ticks."""
        heights = {series.column.side: self.scale.places(series.values) for series in edges}
        high, low = (heights.get(side, np.full(len(self.x), np.nan)) for side in (1, -1))
        for series in (series for series in edges if series.column.side == -1):
            # A floor of zero has no place on a logarithmic axis, so the band runs off it.
            is_zero = [value is not None and value <= 0 for value in series.values]
            low = np.where(is_zero & np.isnan(low), self.axes.get_ylim()[0], low)
        both, keys = np.isfinite(high + low), list[Artist]()
        look: Look = {"color": style.BLUE, "alpha": 0.18, "linewidth": 0}
        if both.any():
            label, own = "between the guarantees", self._color(look)
            self.axes.fill_between(self.x, low, high, both, label=label, zorder=1, **own)
            alone = both & _alone(np.where(both, 0, np.nan))
            self.axes.vlines(self.x[alone], low[alone], high[alone], own["color"], lw=5, alpha=0.18)
            keys.append(Patch(label=label, color=self._key("", look).get_color(), alpha=0.18, lw=0))
        for series in (series for series in edges if outlined and not series.is_empty):
            edge = heights[series.column.side]
            ticks = np.isfinite(edge) & (~both | _alone(edge))
            look = {"color": style.BLUE, "linestyle": "-", "linewidth": 0.6, "zorder": 1.7}
            look |= {"marker": TICKDOWN if series.column.side == 1 else TICKUP, "markersize": 3}
            own = self._color(look) | {"markevery": ticks.tolist(), "mew": 0.6}
            self.axes.plot(self.x, edge, label=series.label, **own)
            keys += [self._key(series.label, look)] * bool(ticks.any())
        return keys

    def shade(self, where: Sequence[bool], label: str, look: Look) -> list[Artist]:
        """Shades each of these points, up to halfway to its neighbours."""
        x, transform = self.x, self.axes.xaxis.get_transform()
        spread = transform.transform(x).ravel()
        middles = transform.inverted().transform((spread[:-1] + spread[1:]) / 2).ravel()
        edges = np.repeat([x[0], *middles, x[-1]], 2)[1:-1]
        look = look | {"linewidth": 4 * (len(x) == 1), "zorder": 0, "label": label}
        spans = self.axes.get_xaxis_transform()
        return [self.axes.fill_between(edges, 0, 1, np.repeat(where, 2), transform=spans, **look)]
