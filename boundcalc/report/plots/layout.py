"""Applies the user's options to a figure that is already drawn, and places its legend."""

import textwrap
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.mathtext import MathTextParser
from matplotlib.ticker import FixedLocator

from boundcalc.errors import InputError
from boundcalc.report.document import printable
from boundcalc.report.plots import style
from boundcalc.report.plots.options import FigureOptions

# The most of the figure's width that legends at the side may take. Several lose more by moving.
_SHARE_OF_ONE, _SHARE_OF_SEVERAL = 1 / 3, 0.42
_CHARACTERS_AN_INCH = 15
_LEAST_HEIGHT = 0.9  # inches, for the axes and their labels


def _label(text: str) -> str:
    """Text between dollar signs is a formula, unless matplotlib cannot read it as one."""
    text = printable(text)
    try:
        for line in text.split("\n"):
            MathTextParser("path").parse(line or " ")
    except (ValueError, RecursionError):
        return text.replace("$", r"\$")
    return text


def relabel(panels: list[Axes], options: FigureOptions) -> None:
    """Changes the panels that show what the first does, and leaves those of other quantities."""
    first_x = next(filter(None, (axes.get_xlabel() for axes in panels)), "")
    first_y = panels[0].get_ylabel()
    for axes in panels:
        if options.xlabel is not None and axes.get_xlabel() == first_x:
            axes.set_xlabel(_label(options.xlabel))
        if axes.get_ylabel() != first_y:
            continue
        if options.ylabel is not None:
            axes.set_ylabel(_label(options.ylabel))
        if options.ylim is not None:
            if isinstance(axes.yaxis.get_major_locator(), FixedLocator):
                raise InputError("--ylim needs a vertical axis of numbers, and this one has cells")
            axes.set_ylim(*options.ylim)
    if options.title:  # The notice of a run that was cut short stays, under the user's title.
        if isinstance(figure := panels[0].figure.figure, style.ResultFigure):
            figure.suptitle(f"{_label(options.title)}\n{figure.get_suptitle()}".strip(), wrap=True)
        else:
            panels[0].set_title(f"{_label(options.title)}\n{panels[0].get_title()}".strip())


def _merged(legends: list[Legend]) -> tuple[dict[str, Artist], str]:
    """The entries of all legends, and their title. Titles that differ become entries."""
    titles = {legend.get_title().get_text() for legend in legends}
    entries: dict[str, Artist] = {}
    for legend in legends:
        if len(titles) > 1:
            entries[legend.get_title().get_text()] = style.remark("")
        labels = (text.get_text().replace("\n", " ") for text in legend.get_texts())
        pairs = zip(labels, legend.legend_handles, strict=True)
        entries |= {label: handle for label, handle in pairs if handle}
    return entries, min(titles) if len(titles) == 1 else ""


def _legend_below(figure: Figure, entries: dict[str, Artist], title: str) -> Legend:
    """In as many columns as fit the figure's width. Long labels wrap rather than force one."""
    for columns, share in ((4, 1), (3, 1), (2, 1), (2, 0.48), (1, 1)):
        characters = int(_CHARACTERS_AN_INCH * figure.get_figwidth() * share)
        labels = [label if "$" in label else textwrap.fill(label, characters) for label in entries]
        legend = figure.legend(
            entries.values(), labels, title=title, loc="outside lower center", ncols=columns
        )
        if columns == 1 or legend.get_window_extent().width <= figure.bbox.width:
            break
        legend.remove()
    return legend


def arrange(figure: Figure, options: FigureOptions) -> None:
    """A legend stays at the right if it is narrow. Otherwise all legends become one, below."""
    if options.size:
        figure.set_size_inches(options.size)
    relabel(figure.axes, options)
    legends = [legend for axes in figure.axes if (legend := axes.get_legend())] + figure.legends
    widest = max((legend.get_window_extent().width for legend in legends), default=0)
    share = _SHARE_OF_ONE if len(legends) == 1 else _SHARE_OF_SEVERAL
    fits_beside = widest < share * figure.bbox.width and not figure.legends
    place = options.legend or ("right" if fits_beside else "below")
    if place == "right" or not legends:
        return
    for legend in legends:
        legend.remove()
    if place == "below":
        height = _legend_below(figure, *_merged(legends)).get_window_extent().height / figure.dpi
        if not options.size:
            figure.set_figheight(figure.get_figheight() + height)
        elif options.size[1] - height < _LEAST_HEIGHT:
            raise InputError(
                f"the legend is {height:.1f} inches high, and leaves no room for the plot. Give a "
                "larger --size, fewer --curves, or --legend none"
            )


def arrange_axes(axes: Axes, options: FigureOptions) -> None:
    """In someone else's figure the room outside may be taken, so the legend goes inside."""
    relabel([axes], options)
    if options.legend == "right" or (legend := axes.get_legend()) is None:
        return
    entries, title = _merged([legend])
    legend.remove()
    look: dict[str, Any] = {"title": title, "fontsize": "x-small", "title_fontsize": "x-small"}
    if options.legend == "below":
        look |= {"loc": "upper center", "bbox_to_anchor": (0.5, -0.2), "ncols": 2}
    if options.legend != "none":
        axes.legend(entries.values(), entries, **look)
