"""Turns any result into any format, through the view that the result names.

A view is a module with three functions of the result: `document` (for people), `payload` (the
JSON members) and `rows` (flat records, for CSV).
"""

import csv
import importlib
import io
import json
import re
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import TYPE_CHECKING

from boundcalc import __version__
from boundcalc.display import Renderable
from boundcalc.errors import InputError, did_you_mean
from boundcalc.report.document import printable
from boundcalc.report.markup import html, markdown
from boundcalc.report.problem import problem_payload
from boundcalc.report.terminal import terminal
from boundcalc.report.tex import latex

if TYPE_CHECKING:
    from pandas import DataFrame

FORMATS = ("table", "json", "csv", "markdown", "html", "latex")
JSON_FORMAT = 1


def _view(result: Renderable) -> ModuleType:
    return importlib.import_module(f"boundcalc.report.{result.view}")


def payload(result: Renderable) -> dict[str, object]:
    problem = getattr(result, "problem", None)
    return {
        "format": JSON_FORMAT,
        "version": __version__,
        "problem": problem and problem_payload(problem),
        **_view(result).payload(result),
    }


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula, unless it starts with '."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    is_number = re.fullmatch(r"-(inf|[\d.]+(e[+-]?\d+)?)", value)
    return "'" * (value.lstrip().startswith(tuple("=+-@")) and not is_number) + printable(value)


def csv_text(rows: Sequence[Mapping[str, object]]) -> str:
    output = io.StringIO()
    names = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.DictWriter(output, names, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)
    return output.getvalue()


def _records(result: Renderable) -> list[dict[str, object]]:
    notes = getattr(getattr(result, "problem", None), "notes", ())
    column = {"problem_notes": " ".join(notes)} if notes else {}
    return [row | column for row in _view(result).rows(result)]


def frame(result: Renderable) -> "DataFrame":
    try:
        import pandas
    except ImportError:
        raise InputError("to_frame needs pandas: pip install 'boundcalc[pandas]'") from None
    table = pandas.DataFrame(_records(result))
    # Strict JSON spells infinity as text, which would spoil a column of numbers.
    for name in table.columns:
        values = table[name].dropna()
        if len(values) and all(v in ("inf", "-inf") or type(v) in (int, float) for v in values):
            table[name] = pandas.to_numeric(table[name])
    return table


def render(
    result: Renderable,
    format: str,
    *,
    standalone: bool = False,
    width: int = 80,
    colors: str | None = None,
    **options: bool,
) -> str:
    """`options` go to the view's `document`."""
    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}. {did_you_mean(format, FORMATS)}")
    if format == "json":
        return json.dumps(payload(result), indent=2, ensure_ascii=False, allow_nan=False) + "\n"
    if format == "csv":
        return csv_text(_records(result))
    view = _view(result)
    # A view may give LaTeX more than the screen gets.
    build = getattr(view, "latex_document", view.document) if format == "latex" else view.document
    document = build(result, **options)
    if format == "latex":
        return latex(document, standalone=standalone)
    if format == "table":
        return terminal(document, width=width, colors=colors)
    return markdown(document) if format == "markdown" else html(document)
