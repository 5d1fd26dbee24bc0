"""The figure of a sweep: curves, or heat maps for a grid that is long both ways."""

from collections.abc import Iterable

from matplotlib.figure import Figure

from boundcalc.report.plots import curves, heat_maps
from boundcalc.report.plots.choice import chosen_curves
from boundcalc.studies.sweep import Sweep

_MOST_COLUMNS = 4


def draw(sweep: Sweep, wanted: str | Iterable[str] | None = None) -> Figure:
    shown = chosen_curves(wanted, sweep.problem, simulate=sweep.simulate)
    if len(sweep.ranges) == 2 and min(len(found.values) for found in sweep.ranges) > _MOST_COLUMNS:
        return heat_maps.draw(sweep, shown)
    return curves.draw(sweep, shown)
