"""What every result can do: print itself, in a terminal, a notebook or a file.

A result only names its view. The module of that name in `boundcalc.report` is loaded when the
result is first shown, so the layers that compute never depend on those that word and draw.
"""

import importlib
from collections.abc import Sequence
from os import PathLike
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame


def _report(name: str) -> ModuleType:
    return importlib.import_module(f"boundcalc.report.{name}")


def in_words(causes: Sequence[object]) -> str | None:
    """Why there is no number, from the causes that `analysis.causes` declares."""
    return _report("reasons").plain_reason(causes) if causes else None


class Renderable:
    """A result that shows itself as a table, and converts to the command line's other formats."""

    view: ClassVar[str]

    def render(self, format: str = "table", *, standalone: bool = False, **options: Any) -> str:
        """The result as table, json, csv, markdown, html or latex.

        `standalone` makes LaTeX a whole document, and `width` is that of a table, 80 by default.
        An evaluation also takes `explain=True`.
        """
        return _report("formats").render(self, format, standalone=standalone, **options)

    def to_dict(self) -> dict[str, Any]:
        """The JSON document, as Python data."""
        return _report("formats").payload(self)

    def to_frame(self) -> "DataFrame":
        """The rows of the CSV file, as a pandas data frame."""
        return _report("formats").frame(self)

    def latex(self, *, standalone: bool = False) -> str:
        """Short for `render("latex")`."""
        return self.render("latex", standalone=standalone)

    def __repr__(self) -> str:
        return self.render().rstrip("\n")

    def _repr_html_(self) -> str:
        return self.render("html")

    def _repr_markdown_(self) -> str:
        return self.render("markdown")


class Plottable(Renderable):
    """A result with a figure, which the module `view` of `boundcalc.report.plots` draws."""

    def plot(self, file: str | PathLike[str] | None = None, **options: Any) -> "Figure":
        """The matplotlib figure, also saved if there is a `file`. See `boundcalc.plot`."""
        return _report("plots").plot(self, file, **options)
