"""`--plot`, which `sweep`, `simulate` and `asymptotics` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from boundcalc.cli.options import Text, given, option
from boundcalc.display import Renderable
from boundcalc.errors import InputError
from boundcalc.report import plots
from boundcalc.report.plots.options import FigureOptions, parse_limits, parse_size

FIGURES = "Figures"
_SIZE = "The figure's width and height in inches, legend included, as in 3.4x2.8."
_LEGEND = "right, below or none. Default: right if it is narrow enough, else below."
_TITLE = "A title. Here and in the labels, text between dollar signs is set as mathematics."
_YLIM = "The ends of the vertical axis, or of a heat map's colours. Either may be left out."
_PLOT = "Draw a figure, as .png, .pdf or .svg. Needs the plot extra."


@dataclass(frozen=True)
class Plotting:
    plot: Annotated[Path | None, option("--plot", "FILE", _PLOT, FIGURES)] = None
    size: Annotated[Text, option("--size", "WxH", _SIZE, FIGURES)] = None
    legend: Annotated[Text, option("--legend", "PLACE", _LEGEND, FIGURES)] = None
    title: Annotated[Text, option("--title", "TEXT", _TITLE, FIGURES)] = None
    xlabel: Annotated[Text, option("--xlabel", "TEXT", "The horizontal label.", FIGURES)] = None
    ylabel: Annotated[Text, option("--ylabel", "TEXT", "The vertical label.", FIGURES)] = None
    ylim: Annotated[Text, option("--ylim", "LOW,HIGH", _YLIM, FIGURES)] = None

    def __post_init__(self) -> None:
        if self.plot is not None:
            plots.check_plot(self.plot)
            FigureOptions(
                size=None if self.size is None else parse_size(self.size),
                legend=self.legend,
                ylim=None if self.ylim is None else parse_limits(self.ylim),
            )
        elif names := list(given(**vars(self))):
            raise InputError(f"--{names[0]} goes with --plot")

    def draw(self, result: Renderable, **others: Any) -> None:
        """Saves the figure, if one was asked for. `others` are keywords of `boundcalc.plot`."""
        options = given(**vars(self))
        if file := options.pop("plot", None):
            plots.plot(result, file, **options, **others)
