"""The figure of sweeps: curves, or heat maps for one grid that is long both ways."""

import dataclasses
from collections.abc import Iterable, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from boundcalc.errors import InputError
from boundcalc.report.plots import curves, heat_maps, style
from boundcalc.report.plots.choice import NO_AXIS, chosen_curves
from boundcalc.report.plots.series import PlotOptions
from boundcalc.studies.results import Comparison, Sweep
from boundcalc.studies.variants import problem_names


def _told_apart(results: Sequence[Sweep | Comparison]) -> list[Sweep]:
    """Sweeps from separate runs, each labelled by what only it has."""
    sweeps = [sweep for result in results for sweep in result.sweeps]
    if len(results) == 1:
        return sweeps
    stated = [
        {"problem": sweep.labels.get("problem", problem_names([sweep.problem])[0])}
        | {key: text or "" for key, text in sweep.problem.texts().items()}
        | {key: value.text for key, value in sweep.problem.parameters.items()}
        | {"C₁": sweep.c1, "C₂": sweep.c2}
        for sweep in sweeps
    ]
    varied = {found.name for found in sweeps[0].ranges}
    keys: list[str] = []

    def distinct(names: list[str]) -> int:
        return len({tuple(texts.get(name) for name in names) for texts in stated})

    for key in dict.fromkeys(key for texts in stated for key in texts if key not in varied):
        keys += [key] * (distinct([*keys, key]) > distinct(keys))
    labels = [{key: texts[key] for key in keys if key in texts} for texts in stated]
    if distinct(keys) < len(sweeps):
        labels = [own | {"sweep": str(place)} for place, own in enumerate(labels, 1)]
    return [dataclasses.replace(a, labels=b) for a, b in zip(sweeps, labels, strict=True)]


def draw(
    results: Sequence[Sweep | Comparison],
    wanted: str | Iterable[str] | None = None,
    *,
    excess: bool | None = None,
    axes: Axes | None = None,
) -> Figure:
    sweeps = _told_apart(results)
    first = sweeps[0]
    if len({tuple(found.name for found in sweep.ranges) for sweep in sweeps}) > 1:
        raise InputError("sweeps that share a plot must vary the same names")
    if not first.ranges:
        raise InputError(NO_AXIS)
    excess = any(sweep.layout.excess for sweep in sweeps) if excess is None else excess
    brief = bool(excess or sweeps[1:] or axes or (wanted and not first.all_ids))
    showing = PlotOptions(chosen_curves(wanted, sweeps, brief=brief), excess, brief)
    is_wide = (
        len(first.ranges) == 2 and min(len(r.values) for r in first.ranges) > curves.MOST_COLUMNS
    )
    if is_wide and not sweeps[1:] and axes is None:
        figure = heat_maps.draw(first, showing)
    else:
        figure = curves.draw(sweeps, showing, axes)
    done, size = sum(len(sweep.points) for sweep in sweeps), sum(sweep.size for sweep in sweeps)
    reason = next(filter(None, (sweep.stop_reason for sweep in sweeps)), None)
    style.mark_stop(axes or figure, done, size, "points", reason)
    return figure
