"""What every result can do: print itself, in a terminal, a notebook or a file."""

import importlib
from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

    from boundcalc.analysis.causes import Cause


def in_words(causes: Sequence["Cause"]) -> str | None:
    from boundcalc.report.reasons import plain_reason

    return plain_reason(causes) if causes else None


class Renderable:
    """`view` names the module of `boundcalc.report` that lays this kind of result out.

    That module is loaded only on demand, so the layers above it never depend on it.
    """

    view: ClassVar[str]

    def render(self, format: str = "table", *, standalone: bool = False, **options: Any) -> str:
        """The result as table, json, csv, markdown, html or latex."""
        from boundcalc.report.formats import render

        return render(self, format, standalone=standalone, **options)

    def to_dict(self) -> dict[str, object]:
        """The JSON document, as Python data."""
        from boundcalc.report.formats import payload

        return payload(self)

    def to_frame(self) -> "DataFrame":
        """The rows of the CSV file, as a pandas data frame."""
        from boundcalc.report.formats import frame

        return frame(self)

    def latex(self, *, standalone: bool = False) -> str:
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
        return importlib.import_module("boundcalc.report.plots").plot(self, file, **options)
