"""The figure of sweeps: curves, or heat maps for one grid that is long both ways."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from boundcalc.errors import InputError
from boundcalc.report.plots import curves, heat_maps, style
from boundcalc.report.plots.abscissa import Abscissa
from boundcalc.report.plots.options import Limits
from boundcalc.report.plots.scales import value_labels
from boundcalc.report.plots.series import Layer, choose_curves
from boundcalc.studies.results import Sweep
from boundcalc.studies.variants import problem_names

MOST_COLUMNS = 4
NO_AXIS = "a plot needs a range of numbers for its axis, as in --vary n=100:1e6:log9"


def _told_apart(layers: Sequence[Layer]) -> list[Layer]:
    """Labels the layers of separate runs by the fewest fields in which they differ."""
    stated = [
        {"problem": layer.labels.get("problem", problem_names([problem])[0])}
        | {key: text or "" for key, text in problem.texts().items()}
        | {key: value.text for key, value in problem.parameters.items()}
        | {"C₁": layer.sweep.c1, "C₂": layer.sweep.c2, "sweep": str(place)}
        for place, (layer, problem) in enumerate(((a, a.variant.problem) for a in layers), 1)
    ]
    varied = {"sweep", *(each.name for each in layers[0].variant.ranges)}
    keys: list[str] = []

    def distinct(names: list[str]) -> int:
        return len({tuple(texts.get(name) for name in names) for texts in stated})

    for key in [*(key for texts in stated for key in texts if key not in varied), "sweep"]:
        keys += [key] * (distinct([*keys, key]) > distinct(keys))
    labels = [{key: texts[key] for key in keys if key in texts} for texts in stated]
    return [replace(layer, labels=own) for layer, own in zip(layers, labels, strict=True)]


def _split(layer: Layer, index: int, *, overlay: bool) -> list[Layer]:
    """A layer for each value of the range at `index`, in its own colour or its own panel."""
    second, parts = layer.variant.ranges[index], []
    for at, text in enumerate(value_labels(second)):
        part = replace(layer, points=[point for point in layer.points if point.place[index] == at])
        labels = {**layer.labels, second.name: text}
        parts.append(replace(part, labels=labels) if overlay else replace(part, panel=at))
    return parts


def draw(
    sweeps: Sequence[Sweep],
    wanted: str | Iterable[str] | None,
    *,
    excess: bool | None,
    overlay: bool,
    limits: Limits,
    axes: Axes | None,
) -> Figure:
    """The longer range runs along the axis. On given `axes`, only the first subject has room."""
    ranges = sweeps[0].ranges
    if len({tuple(each.name for each in sweep.ranges) for sweep in sweeps}) > 1:
        raise InputError("sweeps that share a plot must vary the same names")
    if not ranges or not any(sweep.points for sweep in sweeps):
        raise InputError("the sweep has no point to plot" if ranges else NO_AXIS)
    layers = [
        Layer(sweep, variant, [p for p in sweep.points if p.variant == index], variant.labels)
        for sweep in sweeps
        for index, variant in enumerate(sweep.variants)
    ]
    layers = _told_apart(layers) if sweeps[1:] else layers
    excess = any(sweep.excess for sweep in sweeps) if excess is None else excess
    lengths = [len(each.values) for each in ranges]
    across, titles = lengths.index(max(lengths)), []
    is_large = len(ranges) == 2 and min(lengths) > MOST_COLUMNS
    if is_large and not (overlay or layers[1:] or axes):
        choice = choose_curves(wanted, sweeps, excess=excess, is_crowded=True)
        figure = heat_maps.draw(layers[0], choice, limits)
    else:
        if ranges[1:]:
            second = ranges[1 - across]
            differ = any(layer.variant.ranges[1 - across] != second for layer in layers)
            overlay = overlay or is_large or differ or axes is not None
            titles = (
                []
                if overlay
                else [f"{style.symbol(second.name)} = {v}" for v in value_labels(second)]
            )
            layers = [
                part for layer in layers for part in _split(layer, 1 - across, overlay=overlay)
            ]
        layers = [layer for layer in layers if layer.points]
        is_crowded = any(layer.labels != layers[0].labels for layer in layers)
        choice = choose_curves(wanted, sweeps, excess=excess, is_crowded=is_crowded)
        figure, panels = (
            _panels(len(choice.subjects), titles)
            if axes is None
            else (axes.figure.figure, [[axes]])
        )
        curves.draw(panels, layers, Abscissa(layers, across, logarithmic=excess), choice, limits)
    done, size = sum(len(sweep.points) for sweep in sweeps), sum(sweep.size for sweep in sweeps)
    reason = next(filter(None, (sweep.stop_reason for sweep in sweeps)), None)
    style.mark_stop(axes or figure, done, size, "points", reason)
    return figure


def _panels(rows: int, titles: Sequence[str]) -> tuple[Figure, list[list[Axes]]]:
    columns = max(1, len(titles))
    height = 0.8 + 2.3 * rows + 0.3 * (rows == 1)
    figure = style.new_figure(height=height, width=max(style.WIDTH, 2.9 + 1.9 * columns))
    panels = figure.subplots(rows, columns, sharex=True, sharey="row", squeeze=False).tolist()
    for axes, title in zip(panels[0], titles, strict=False):
        axes.set_title(title)
    return figure, panels
