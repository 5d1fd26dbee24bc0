"""Draws one series on a panel. Among several problems, it takes the `tint` of its own."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.markers import TICKDOWN, TICKUP
from matplotlib.patches import Patch

from boundcalc.numerics.numbers import Floats
from boundcalc.report.plots import style
from boundcalc.report.plots.scales import Scale
from boundcalc.report.plots.series import INFINITE, MARKERS, Series
from boundcalc.report.prediction import RECOVERY

Look = Mapping[str, Any]
_KEY = "0.25"  # the colour in a legend of what has one for each problem
_BAND = "between the guarantees"
_SIMULATED: dict[str, dict[str, Any]] = {
    "mean": {"color": "black", "marker": "o", "markersize": 2.5, "zorder": 4},
    "quantile": {"color": "0.35", "marker": "o", "markersize": 5, "mfc": "white", "zorder": 3},
    "held-out": {"color": style.VERMILION, "marker": "*", "markersize": 5, "zorder": 4},
    "plug-in": {"color": style.PURPLE, "marker": "s", "markersize": 3, "zorder": 3},
}
_MARKERS_A_CURVE = 4


def _marked(heights: Floats) -> list[int]:
    """The ends of each stretch on which a result holds, and a few points between."""
    known = np.isfinite(heights)
    padded = np.pad(known, 1)
    step = max(1, len(heights) // _MARKERS_A_CURVE)
    regular = np.arange(len(heights)) % step == 0
    return np.flatnonzero(known & (regular | ~padded[:-2] | ~padded[2:])).tolist()


def _alone(heights: Floats) -> list[bool]:
    """The points with no neighbour to draw a line to."""
    gaps = np.pad(np.isnan(heights), 1, constant_values=True)
    return (gaps[:-2] & gaps[2:]).tolist()


def _error_bars(axes: Axes, x: Floats, series: Series, scale: Scale, tint: Look) -> Artist:
    heights = scale.places(series.values)
    low, high = (scale.places(pair and pair[end] for pair in series.intervals) for end in (0, 1))
    # A bar that reaches zero has no lower end on a logarithmic axis, so it runs off the axis.
    low = np.where(np.isnan(low) & np.isfinite(high) & (scale.kind == "log"), 0, low)
    reach = np.maximum([heights - low, high - heights], 0)
    look: dict[str, Any] = {"linestyle": "none", "markeredgewidth": 0.7, **_SIMULATED[series.kind]}
    own = look | dict(tint) | {"markersize": look["markersize"] + bool(tint)}
    own["marker"] = own["marker"] if series.kind in ("mean", "quantile") else look["marker"]
    bars = axes.errorbar(x, heights, reach, elinewidth=0.7, capsize=1.5, label=series.label, **own)
    if tint:
        look |= {"color": _KEY, "markersize": own["markersize"]}
        return Line2D([], [], label=series.label, **look)
    return cast(Artist, bars)  # a legend takes it as one


def qualified(axes: Axes, x: Floats, series: Series, scale: Scale, tint: Look) -> list[Artist]:
    """Marks the values that need it. Infinity is at the top edge, and log 0 at the bottom."""
    keys: list[Artist] = []
    for label in filter(series.marks.__contains__, MARKERS):
        where = np.array([mark == label for mark in series.marks])
        look: dict[str, Any] = {"color": "0.3", "mfc": "white", "markersize": 4, "mew": 0.7}
        look |= {"marker": MARKERS[label], "linestyle": "none", "label": label}
        heights = scale.places(series.values)[where]
        placing: dict[str, Any] = {}
        if label == INFINITE or (label == RECOVERY and np.isnan(heights).all()):
            heights, look["markersize"] = np.full(where.sum(), float(label == INFINITE)), 7
            placing = {"transform": axes.get_xaxis_transform(), "clip_on": False}
        if np.isfinite(heights).any():
            keys.append(Line2D([], [], **look))
            look["color"] = tint.get("color", look["color"])
            axes.plot(x[where], heights, zorder=2.6, **look, **placing)
    return keys


def curve(
    axes: Axes, x: Floats, series: Series, scale: Scale, tint: Look, *, named: bool
) -> Artist:
    """Gives its entry in the legend. A leading term's result may be `named` there already."""
    if series.kind in _SIMULATED:
        return _error_bars(axes, x, series, scale, tint)
    heights, label = scale.places(series.values), series.label
    look: dict[str, Any] = {"marker": "_", "markevery": _alone(heights)}
    if series.theorem_id is None:
        look |= {"zorder": 1.9, **style.PREDICTED[series.kind]}
        look |= {"linewidth": 1.6} if tint else {}
    elif series.kind == "leading":
        look = style.result_look(series.theorem_id) | look | style.LEADING | {"zorder": 1.8}
        label = f"{label}: leading term"
    else:
        look |= style.result_look(series.theorem_id) | {"markevery": _marked(heights)}
        look |= style.GUARANTEE if series.kind == "guarantee" else style.WHAT_IF
        look |= {"markersize": 4, "markerfacecolor": "none" if series.kind == "what-if" else None}
    axes.plot(x, heights, label=label, **look | {"color": tint.get("color", look["color"])})
    if series.kind == "leading" and (named or tint):
        return Line2D([], [], color="0.2", label="leading term (no guarantee)", **style.LEADING)
    look |= {"markevery": None, "color": _KEY if tint else look["color"]}
    look |= {"marker": ""} if look["marker"] == "_" else {}
    return Line2D([], [], label=label, **look)


def band(
    axes: Axes, x: Floats, upper: Series, lower: Series, scale: Scale, tint: Look, *, edges: bool
) -> list[Artist]:
    """Shades where both guarantees hold. Without `edges`, the results' own curves are those."""
    color = tint.get("color", style.BLUE)
    keys: list[Artist] = []
    high, low = scale.places(upper.values), scale.places(lower.values)
    # A floor of zero has no place on a logarithmic axis, so the band runs off it.
    is_zero = np.array([value is not None and value <= 0 for value in lower.values])
    bottom = np.where(is_zero & np.isnan(low), axes.get_ylim()[0], low)
    look: dict[str, Any] = {"alpha": 0.16, "label": _BAND}
    both = np.isfinite(high + bottom)
    key_color = _KEY if tint else color
    if both.any():
        axes.fill_between(x, bottom, high, both, color=color, linewidth=0, zorder=1, **look)
        alone = both & _alone(np.where(both, 0, np.nan))
        axes.vlines(x[alone], bottom[alone], high[alone], color, linewidth=5, alpha=0.16)
        keys.append(Patch(color=key_color, linewidth=0, **look))
    for series, heights in ((upper, high), (lower, low)) if edges else ():
        if np.isfinite(heights).any():
            edge: dict[str, Any] = {"linestyle": "-", "linewidth": 0.8, "zorder": 1.7}
            # The tick of an edge points to the side on which the risk lies.
            marker = TICKDOWN if series is upper else TICKUP
            ticks = np.isfinite(heights) & ~both | _alone(heights)
            edge |= {"marker": marker, "markersize": 3.5, "mew": 0.8, "label": series.label}
            axes.plot(x, heights, color=color, markevery=ticks.tolist(), **edge)
            keys += [Line2D([], [], color=key_color, **edge)] * bool(ticks.any())
    return keys


def shade(axes: Axes, x: Floats, where: Sequence[bool], label: str, **look: Any) -> list[Artist]:
    """Shades each of these points, up to halfway to its neighbours."""
    if not any(where):
        return []
    transform = axes.xaxis.get_transform()
    spread = transform.transform(x).ravel()
    middles = transform.inverted().transform((spread[:-1] + spread[1:]) / 2).ravel()
    edges = np.repeat([x[0], *middles, x[-1]], 2)[1:-1]
    look = {"linewidth": 4 * (len(x) == 1), "zorder": 0} | look
    spans = axes.get_xaxis_transform()
    return [
        axes.fill_between(edges, 0, 1, np.repeat(where, 2), transform=spans, label=label, **look)
    ]
