"""Sweeps as curves: a row of panels for each subject, and a column for each value of a second
range, unless those are overlaid."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from boundcalc.analysis.causes import Caveat
from boundcalc.numerics.numbers import Real
from boundcalc.report.caveats import caveat
from boundcalc.report.plots import style
from boundcalc.report.plots.abscissa import Abscissa
from boundcalc.report.plots.marks import Look, Pen
from boundcalc.report.plots.names import layer_name, legend_title
from boundcalc.report.plots.options import Limits
from boundcalc.report.plots.scales import Scale, limited_scale
from boundcalc.report.plots.series import CurveChoice, Layer, PlotSeries, scale_values
from boundcalc.report.problem import least_risk_name
from boundcalc.studies.columns import APPROXIMATE, FROM_BELOW, LEAST_SQUARES, excess_of

_MARGIN = 0.05  # of a panel's height, above and below the values that set its scale
_SHADES: dict[str | Caveat, Look] = {
    LEAST_SQUARES: {"facecolor": "0.5", "alpha": 0.13},
    Caveat.MAY_BE_EMPTY: {"facecolor": "none", "edgecolor": "0.7", "hatch": "////"},
    Caveat.EMPTY: {"facecolor": "none", "edgecolor": "0.7", "hatch": "\\\\\\\\"},
}


def references(layer: Layer, subject: str, excess: bool) -> dict[str, list[Real | None]]:
    """The risk of w = 0 and σ², by their labels."""
    nulls, noises = [p.null_risk for p in layer.points], [p.noise for p in layer.points]
    if subject == "norm":
        return {style.NULL_RISK_LABEL: [None] * len(nulls)}
    if excess:
        return {style.NULL_RISK_LABEL: list(map(excess_of, nulls, noises))}
    if layer.variant.problem.observations:  # A fitted model's σ² says nothing of the data.
        return {style.NULL_RISK_LABEL: nulls}
    return {style.NULL_RISK_LABEL: nulls, least_risk_name(layer.variant.problem): noises}


class _PanelRow:
    """The panels of one subject, which share their scale and their legend."""

    def __init__(self, layers: Sequence[Layer], subject: str, choice: CurveChoice) -> None:
        self.layers, self.subject, self.choice = layers, subject, choice
        self.series = [choice.series(layer, subject) for layer in layers]
        self.references = [references(layer, subject, choice.excess) for layer in layers]
        self.names = [layer_name(layer, layers) if layer.labels else "" for layer in layers]
        colors = list(dict.fromkeys(self.names))
        self.tints = [style.problem_look(colors.index(n)) if colors[1:] else {} for n in self.names]

    def set_scale(self, axes: Axes, limits: Limits) -> Scale:
        values = []
        for layer, series, known in zip(self.layers, self.series, self.references, strict=True):
            values += scale_values(series, layer.points, known[style.NULL_RISK_LABEL])
            values += [value for own in known.values() for value in own if value]
        is_excess = self.choice.excess and self.subject != "norm"
        scale, ends = limited_scale(values, limits, logarithmic=is_excess)
        scale.apply(axes, "y", self.choice.axis_label(self.layers[0], self.subject))
        if ends is None:
            axes.set_yticks([])
            return scale
        spread = axes.yaxis.get_transform()
        low, high = spread.transform(np.array(ends)).ravel()
        margin = _MARGIN * (high - low or abs(high) or 1)
        wider = spread.inverted().transform(np.array([low - margin, high + margin])).ravel()
        axes.set_ylim(*(wider[j] if limits[j] is None else ends[j] for j in (0, 1)))
        scale.refine_ticks(axes.yaxis)
        return scale

    def _for(self, words: str, indices: Sequence[int]) -> str:
        """Says whom the words are about, unless that is everyone."""
        names = dict.fromkeys(self.names[j] for j in indices)
        return words if names.keys() == set(self.names) else f"{words}, for {' and '.join(names)}"

    def _references(self, pens: Sequence[Pen]) -> list[Artist]:
        """Where the problems differ in one of these, it has each one's colour."""
        keys: list[Artist] = []
        for j, pen in enumerate(pens):
            for label, values in self.references[j].items():
                look = style.NULL_RISK if label == style.NULL_RISK_LABEL else style.NOISE
                peers = [k for k, other in enumerate(pens) if other.axes is pen.axes]
                distinct = {tuple(dict.fromkeys(self.references[k].get(label, ()))) for k in peers}
                heights = pen.scale.places(values)
                if not np.isfinite(heights).any() or (len(distinct) == 1 and j != peers[0]):
                    continue
                own: Look = look | {"label": label, "zorder": 1.5}
                own |= {"color": pen.tint["color"]} if len(distinct) > 1 and pen.tint else {}
                if len(set(values) - {None}) == 1:
                    pen.axes.axhline(np.nanmax(heights), **own)
                else:
                    pen.axes.plot(pen.x, heights, **own)
                keys.append(Line2D([], [], label=label, **look))
        return keys

    def _shades(self, pens: Sequence[Pen]) -> list[Artist]:
        """Shades where a number is not what it seems, once for the layers that agree."""
        shades: dict[tuple[object, ...], tuple[str | Caveat, list[bool], list[int]]] = {}
        for j, (pen, series) in enumerate(zip(pens, self.series, strict=True)):
            for note in _SHADES:
                where = list(map(any, zip(*(each.noted(note) for each in series), strict=True)))
                if any(where):
                    key = note, pen.axes, *pen.x[where]
                    shades.setdefault(key, (note, where, []))[2].append(j)
        keys = []
        for note, where, indices in shades.values():
            problem, look = self.layers[indices[0]].variant.problem, _SHADES[note]
            label = note if isinstance(note, str) else caveat(note, problem)
            if len({key[2:] for key in shades if key[:2] == (note, pens[indices[0]].axes)}) > 1:
                label = self._for(label, indices)
                look = look | {"edgecolor": self.tints[indices[0]].get("color"), "hatch": ".."}
            keys += pens[indices[0]].shade(where, label, look)
        return keys

    def _remarks(self, scale: Scale, top: float) -> list[Artist]:
        """Names what was asked for and cannot be seen, and the trials that are not exact."""
        remarks: dict[str, list[int]] = {}
        for j, series in enumerate(self.series):
            for each in series:
                for words in _remarks_on(each, self.choice, scale, top):
                    remarks.setdefault(words, []).append(j)
        return [style.remark(self._for(words, indices)) for words, indices in remarks.items()]

    def draw(self, pens: Sequence[Pen]) -> list[Artist]:
        """Gives the entries of the legend."""
        # A colour's own entry has no line, since the style of a line says what kind it is.
        square: Look = {} if "mean" in self.choice.curves else {"marker": "s"}
        keys: list[Artist] = [
            Line2D([], [], label=name, linestyle="none", markersize=5, **tint | square)
            for name, tint in zip(self.names, self.tints, strict=True)
            if tint
        ]
        notes = []
        for pen, series in zip(pens, self.series, strict=True):
            edges = [each for each in series if each.column.curve == "band"]
            keys += pen.band(edges, outlined="bounds" not in self.choice.curves)
            for each in (each for each in series if each.column.curve != "band"):
                keys += pen.draw(each)
                notes += pen.notes(each)
        keys += notes + self._references(pens) + self._shades(pens)
        return keys + self._remarks(pens[0].scale, pens[0].axes.get_ylim()[1])


def _remarks_on(series: PlotSeries, choice: CurveChoice, scale: Scale, top: float) -> list[str]:
    column, values = series.column, [value for value in series.values if value is not None]
    is_expected = column.side == 1 or column.result if column.side else choice.is_named
    if not is_expected or (column.curve == "band" and "bounds" in choice.curves):
        words = []
    elif not values:
        words = [f"{series.label}: none here"] * (column.curve != "leading")
    else:
        words = [f"{series.label}: off the scale"] * bool(scale.place(min(values)) > top)
    return words + [note for note in (APPROXIMATE, FROM_BELOW) if any(series.noted(note))]


def draw(
    panels: Sequence[Sequence[Axes]],
    layers: Sequence[Layer],
    abscissa: Abscissa,
    choice: CurveChoice,
    limits: Limits,
) -> None:
    """`limits` are those of the first row of panels."""
    layers, is_narrow = [abscissa.ordered(layer) for layer in layers], len(panels[0]) > 1
    for axes in panels[-1]:
        abscissa.label(axes, is_narrow=is_narrow)
    for place, (axes_row, subject) in enumerate(zip(panels, choice.subjects, strict=False)):
        row = _PanelRow(layers, subject, choice)
        scale = row.set_scale(axes_row[0], (None, None) if place else limits)
        pens = [
            Pen(axes_row[layer.panel], abscissa.places(layer), scale, tint)
            for layer, tint in zip(layers, row.tints, strict=True)
        ]
        columns = [each.column for series in row.series for each in series if not each.is_empty]
        with_delta = any(column.side or column.curve == "quantile" for column in columns)
        style.legend_beside(
            axes_row[-1], row.draw(pens), legend_title(layers, with_delta=with_delta)
        )
    abscissa.fit(panels[0][0], layers, is_narrow=is_narrow)
