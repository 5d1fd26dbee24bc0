"""The view of a ball's geometry: what `width` prints."""

from boundcalc.analysis.widths import Widths
from boundcalc.report.document import Column, Document, Heading, Paragraph, Table
from boundcalc.report.numbers import accuracy, json_method, json_number, number, whole
from boundcalc.report.problem import problem_blocks

_COLUMNS = Column("quantity"), Column("value", "right"), Column("error"), Column("method", "prose")


def _digits(error: float, sampled: bool) -> int:
    """As many as the error supports."""
    return 5 if sampled else next((d for d in range(12, 1, -1) if error <= 10.0 ** (1 - d)), 1)


def document(widths: Widths) -> Document:
    rows = tuple(
        (name, number(m.value, _digits(m.error, bool(m.interval))), accuracy(m), m.method)
        for name, m in widths.quantities.items()
    )
    unused = {"signal", "sigma", "delta", "ball", "split"}
    if "n" not in widths.problem.names("spectrum", "split"):
        unused.add("n")
    note = "Errors are relative. The width and rad scale with the radius B."
    if widths.sampling_failure:
        chance = number(widths.sampling_failure).text
        note += (
            f" A range is a confidence interval, which misses with probability at most {chance}."
        )
    title = "At B = 1 and split ", whole(widths.split), ", where Σ₂ has rank ", whole(widths.rank)
    return [
        *problem_blocks(widths.problem, omit=unused),
        Heading(title),
        Table(_COLUMNS, rows),
        Paragraph(note),
    ]


def payload(widths: Widths) -> dict[str, object]:
    return {
        "split": json_number(widths.split),
        "rank": json_number(widths.rank),
        "quantities": {name: json_number(m.value) for name, m in widths.quantities.items()},
        "methods": {name: json_method(m) for name, m in widths.quantities.items()},
        "sampling_failure": json_number(widths.sampling_failure),
    }


def rows(widths: Widths) -> list[dict[str, object]]:
    return [
        {"quantity": name, "value": json_number(m.value), "error": m.error, "method": m.method}
        | {"low": json_number(m.interval and m.low), "high": json_number(m.interval and m.high)}
        for name, m in widths.quantities.items()
    ]
