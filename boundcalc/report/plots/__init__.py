"""Figures. Each kind of result is drawn by the function `draw` of the module that it names."""

import importlib
import importlib.util
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from boundcalc.calls import WrongCall, checked
from boundcalc.display import Plottable, Renderable
from boundcalc.errors import InputError
from boundcalc.report.files import check_writable, write_whole
from boundcalc.report.plots.options import FigureOptions, Pair, parse_limits, parse_size

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FILE_TYPES = ("png", "pdf", "svg")


def check_plot(path: Path | None) -> None:
    """Refuses a plot that could not be drawn or written, before any long work is done."""
    if path is not None:
        if path.suffix[1:].lower() not in FILE_TYPES:
            raise InputError(f"cannot plot to {path}: its name must end in .png, .pdf or .svg")
        check_writable(path)
    if importlib.util.find_spec("matplotlib") is None:
        raise InputError("plots need matplotlib: pip install 'boundcalc[plot]'")


@checked
def plot(
    result: Renderable | Iterable[Renderable],
    file: str | PathLike[str] | None = None,
    *,
    size: Pair | None = None,
    legend: str | None = None,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    ylim: Pair | None = None,
    curves: str | Iterable[str] | None = None,
    overlay: bool = False,
    excess: bool | None = None,
    ax: "Axes | None" = None,
) -> "Figure":
    """Draw a sweep, a simulation, a phase diagram or the regions of `asymptotics`.

    It leaves pyplot and your matplotlib settings alone. `result.plot(...)` is the same call.

    Parameters
    ----------
    result : result, or list of Sweep
        Sweeps over the same names share one set of axes, and the legend says how they differ.
    file : str or path, optional
        Where to save the figure, as PNG, PDF or SVG by its ending.
    size : (float, float) or str, optional
        The width and the height in inches, legend included, as in (3.4, 2.8) or "3.4x2.8".
    legend : {"right", "below", "none"}, optional
        By default it goes to the right if it takes less than a third of the width, else below.
    title, xlabel, ylabel : str, optional
        Your own text. What stands between dollar signs is set as mathematics.
    ylim : (float, float) or str, optional
        The ends of the vertical axis, or of a heat map's colours. Either may be None.
    curves : str or list of str, optional
        For a sweep, which curves to draw, as `--curves` names them.
    overlay : bool
        For a sweep over two ranges, draw the shorter one on one set of axes, in colours.
    excess : bool, optional
        For a sweep, draw each risk less σ², on logarithmic axes. By default the sweep decides.
    ax : matplotlib Axes, optional
        For a sweep, draw the first panel there, in your own settings.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import boundcalc
    >>> sweep = boundcalc.sweep(boundcalc.problem(n=50), "d=10,30,80,400", theorems="none")
    >>> figure = boundcalc.plot(sweep, size=(3.4, 2.8), xlabel="features")
    >>> figure.axes[0].get_xlabel()
    'features'
    """
    from boundcalc.studies.results import Sweep

    results = [result] if isinstance(result, Renderable) else list(result)
    sweeps = [each for each in results if isinstance(each, Sweep)]
    is_one = len(results) == 1 and isinstance(results[0], Plottable)
    if not (is_one or 0 < len(sweeps) == len(results)):
        raise InputError(
            "only a sweep, a list of them, a simulation, a phase diagram or regions can be plotted"
        )
    if not sweeps and (curves is not None or overlay or excess or ax is not None):
        raise InputError("only a sweep takes curves, overlay, excess or ax")
    if ax is not None and size is not None:
        raise InputError("size does not go with ax, whose figure is your own")
    options = FigureOptions(
        size=None if size is None else parse_size(size),
        legend=legend,
        title=title,
        xlabel=xlabel,
        ylabel=ylabel,
        ylim=None if ylim is None else parse_limits(ylim),
    )
    path = None if file is None else Path(file)
    check_plot(path)
    from matplotlib.axes import Axes

    from boundcalc.report.plots import layout, style

    if not isinstance(ax, Axes | None):
        raise WrongCall(f"plot(): ax must be one matplotlib Axes, not {type(ax).__name__}")
    draw = importlib.import_module(f"{__name__}.{results[0].view}").draw
    with style.applied(options.size) if ax is None else style.LOCK:
        if sweeps:  # A sweep needs the limits while it draws, to choose its scale.
            limits, options = options.ylim or (None, None), replace(options, ylim=None)
            figure = draw(sweeps, curves, excess=excess, overlay=overlay, limits=limits, axes=ax)
        else:
            figure = draw(results[0])
        if ax is None:
            layout.arrange(figure, options)
        else:
            layout.arrange_axes(ax, options)
        if path is not None:
            write_whole(path, style.encoded(figure, path.suffix[1:].lower()))
    return figure
