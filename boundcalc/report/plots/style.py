"""The look that all plots share. Only a guarantee is ever a solid line."""

import io
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from boundcalc.geometry.base import body_of
from boundcalc.model.problem import Problem
from boundcalc.report.document import printable
from boundcalc.report.stops import stop_sentence
from boundcalc.theorems import catalog

WIDTH = 6.5  # inches: the text of a paper
GUARANTEE: dict[str, Any] = {"linestyle": "-", "linewidth": 1.5}
WHAT_IF: dict[str, Any] = {"linestyle": ":", "linewidth": 1.5}
LEADING: dict[str, Any] = {"linestyle": "--", "linewidth": 1.0}
PREDICTED: dict[str, dict[str, Any]] = {
    "predicted": {"linestyle": (0, (3, 1)), "linewidth": 1.5, "color": "0.25"},
    "tuned": {"linestyle": (0, (1, 1)), "linewidth": 1.5, "color": "#999933"},
}
NOISE: dict[str, Any] = {"linestyle": (0, (6, 2, 1, 2)), "linewidth": 0.7, "color": "0.45"}
NULL_RISK: dict[str, Any] = NOISE | {"linestyle": (0, (1, 3)), "linewidth": 0.9}
NULL_RISK_LABEL = "risk of w = 0"
# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PURPLE, SKY, PALE = "#cc79a7", "#56b4e9", "0.92"
INDIGO, WINE = "#332288", "#882255"  # two of Tol's, which stay apart from those
# For the problems that share a plot. The markers keep them apart in black and white.
_COLORS = BLUE, VERMILION, GREEN, PURPLE, ORANGE, INDIGO, SKY, WINE, "#999933", "black"
_MARKERS = "osDv<>pXP*"

_GREEK = "alpha beta gamma delta epsilon eta theta kappa lambda mu nu rho sigma tau"
_SYMBOLS = dict(zip(_GREEK.split(), "αβγδεηθκλμνρστ", strict=True), ball="B", split="split k")
_AXIS_WORDS = {
    **{"n": "samples", "d": "dimension", "sigma": "noise level"},
    **{"delta": "failure probability", "ball": "radius", "features": "fitted"},
}
_MOST_CHARACTERS = 24
_SETTINGS = {
    "font.size": 9,
    "axes.titlesize": 9,
    "figure.titlesize": "medium",
    "legend.fontsize": 8,
    "legend.title_fontsize": 8,
    "legend.frameon": False,
    "legend.handlelength": 2.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.use_mathtext": True,
    "hatch.linewidth": 0.5,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "boundcalc",
}
_NARROW = 5  # inches; a figure narrower than this is for one column of a paper
_NARROW_SETTINGS = {
    "font.size": 8,
    "axes.titlesize": 8,
    "legend.fontsize": 7,
    "legend.title_fontsize": 7,
    "legend.handlelength": 2,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 0.9,
    "legend.labelspacing": 0.3,
    "legend.borderpad": 0,
    "savefig.dpi": 300,
}
# matplotlib's settings are global, so threads take turns, or one would restore another's.
LOCK = threading.RLock()
_UNDATED: dict[str, dict[str, None]] = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}


class ResultFigure(Figure):
    """A notebook shows it without pyplot's help."""

    def _repr_png_(self) -> bytes:
        with applied():
            return encoded(self, "png")


@contextmanager
def applied(size: tuple[float, float] | None = None) -> Iterator[None]:
    """Our settings for a figure of this size. The caller's come back afterwards."""
    narrow = _NARROW_SETTINGS if size and size[0] < _NARROW else {}
    with LOCK, matplotlib.style.context(["default", _SETTINGS, narrow]):
        yield


def new_figure(*, height: float, width: float = WIDTH) -> Figure:
    return ResultFigure(figsize=(width, height), layout="constrained")


def encoded(figure: Figure, file_type: str) -> bytes:
    """The same figure always gives the same bytes."""
    output = io.BytesIO()
    figure.savefig(output, format=file_type, metadata=_UNDATED.get(file_type))
    return output.getvalue()


def literal(text: str) -> str:
    """A user's text, cut to fit, with no dollar sign left to start a formula."""
    if len(text := printable(text)) > _MOST_CHARACTERS:
        text = text[: _MOST_CHARACTERS - 1] + "…"
    return text.replace("$", r"\$")


def symbol(name: str) -> str:
    """A varied name as a paper would write it: lambda is λ, and d_over_n is d/n."""
    return "/".join(_SYMBOLS.get(part, part) for part in literal(name).split("_over_"))


def norm_name(problem: Problem) -> str:
    return literal(body_of(problem).display_name or problem.norm)


def axis_name(name: str) -> str:
    return f"{_AXIS_WORDS[name]} {symbol(name)}" if name in _AXIS_WORDS else symbol(name)


def result_label(theorem_id: str) -> str:
    notes = {"project": " (boundcalc)", "derived": " (derived)"}
    theorem = catalog.theorem(theorem_id)
    return theorem_id + notes.get(theorem.origin, "") + ", from below" * (theorem.side < 0)


def result_look(theorem_id: str) -> dict[str, Any]:
    """A result has one colour and one marker in every plot, unlike any other on its subject."""
    on = catalog.theorem(theorem_id).on
    peers = [name for name in catalog.all_ids() if catalog.theorem(name).on == on]
    return problem_look(peers.index(theorem_id))


def problem_look(place: int) -> dict[str, Any]:
    turn, within = divmod(place, len(_COLORS))
    return {"color": _COLORS[within], "marker": _MARKERS[(within + turn) % len(_MARKERS)]}


def remark(text: str) -> Line2D:
    """An entry of a legend that has only words."""
    return Line2D([], [], linestyle="none", label=text)


def mark_stop(figure: Figure | Axes, done: int, size: int, noun: str, reason: str | None) -> None:
    """The figure of a run that was cut short says so at its head."""
    if reason is not None:
        sentence = printable(stop_sentence(done, size, noun, reason))
        write = figure.set_title if isinstance(figure, Axes) else figure.suptitle
        write(sentence, fontsize="medium", wrap=True, parse_math=False)


def legend_beside(axes: Axes, handles: Iterable[Artist], title: str | None = None) -> None:
    """To the right of the axes, until `layout` moves it. Entries with one label count once."""
    distinct = {str(handle.get_label()): handle for handle in handles}
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "borderaxespad": 0}
    axes.legend(distinct.values(), distinct, title=title, alignment="left", **beside)
