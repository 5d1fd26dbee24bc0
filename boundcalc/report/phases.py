"""The view of a grid of verdicts: what `asymptotics --vary` prints."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import TypeAlias

from boundcalc.asymptotic.decision import NOT_A_PROOF, SCOPE_NOTES
from boundcalc.asymptotic.family import Asymptotics
from boundcalc.asymptotic.verdict import NOISE_RESCALING
from boundcalc.report import asymptotics, outcomes
from boundcalc.report.document import (
    Code,
    Column,
    Document,
    Fields,
    Heading,
    Line,
    Math,
    Paragraph,
    Styled,
    Table,
    plain,
)
from boundcalc.report.outcomes import rate
from boundcalc.report.stops import stop_blocks, stop_columns, stop_members
from boundcalc.studies.phases import NOT_JUDGED, PhaseDiagram

Columns: TypeAlias = Mapping[str, Callable[[Asymptotics], Line]]

_MARKS: dict[str | None, Line] = {
    "consistent": Styled("+", "good"),
    "no-split": Styled(Math("−", "-"), "bad"),
    "split-fails": Styled(Math("×", r"\times"), "bad"),
    "undecided": "?",
    # A capital is proved to be benign, or proved not to be.
    "benign, proved": Styled("B", "good"),
    "benign, predicted": "b",
    "tempered, predicted; proved not benign": Styled("T", "bad"),
    "tempered, predicted": "t",
    "catastrophic, predicted; proved not benign": Styled("C", "bad"),
    "catastrophic, predicted": "c",
    "proved not benign": Styled("N", "bad"),
    "unknown": "?",
    "not judged": "/",
    None: ".",
}
_GRID_WIDTH = 76  # characters; a wider grid goes on in another table
_MOST_REASONS = 8


def verdict_label(result: Asymptotics) -> str:
    return "not judged" if result.reason.startswith(NOT_JUDGED) else result.verdict


def outcome_label(result: Asymptotics) -> str:
    return "not judged" if result.reason.startswith(NOT_JUDGED) else outcomes.label(result.outcome)


def has_interpolators(diagram: PhaseDiagram) -> bool:
    """Whether the paper's conditions bear on any point."""
    return any(cell.result.problem.penalty is None for cell in diagram)


# For a single range: the title of each column, and how to read it from a result.
_OUTCOME_COLUMNS: Columns = {
    "outcome": outcome_label,
    "limit": lambda result: outcomes.constant(result.outcome.limit),
    "rate": lambda result: rate(result.outcome.rate),
    "best ridge": lambda result: rate(result.outcome.tuned_rate),
    "its penalty": lambda result: rate(result.outcome.tuned_penalty_order),
}
_COLUMN_MEANINGS = (
    "The limit of the risk is a prediction. So are its rate, which is the order of the risk − σ², "
    "and for ℓ2 the rate of the best ridge, with the order of a penalty that attains it."
)
_VERDICT_COLUMNS: Columns = {
    "verdict": verdict_label,
    "split": lambda result: rate(result.split),
    "order of the guarantee − σ²": lambda r: rate(r.excess_rate, exact=r.excess_is_exact),
}


def _listed(diagram: PhaseDiagram, columns: Columns) -> Document:
    """A column with nothing but dashes is left out."""
    read = {title: [column(cell.result) for cell in diagram] for title, column in columns.items()}
    read = {title: cells for title, cells in read.items() if set(map(plain, cells)) != {"–"}}
    heads = Column(Code(diagram.ranges[0].name), "right"), *(Column(t, "prose") for t in read)
    values = (Code(cell.values[0].text) for cell in diagram)
    return [Table(heads, tuple(zip(values, *read.values(), strict=True)))]


def _grid(diagram: PhaseDiagram, label: Callable[[Asymptotics], str]) -> Document:
    (down, across), labels = diagram.ranges, diagram.arranged(label)
    corner = f"{down.name} \\ {across.name}"
    margin = max(len(corner), *(len(value.text) for value in down.values))
    step = max(1, (_GRID_WIDTH - margin) // (3 + max(len(v.text) for v in across.values)))
    blocks: Document = []
    for start in range(0, len(across.values), step):
        titles = [corner, *(value.text for value in across.values[start : start + step])]
        table = tuple(
            (Code(value.text), *(_MARKS[name] for name in row[start : start + step]))
            for value, row in zip(down.values, labels, strict=True)
        )
        blocks.append(Table(tuple(Column(Code(title), "right") for title in titles), table))
    present = [name for name in _MARKS if any(name in row for row in labels)]
    return [*blocks, Fields(tuple((_MARKS[name], name or "not finished") for name in present))]


def _remarks(diagram: PhaseDiagram) -> Document:
    """Why cells are open, with each reason once, and what the verdicts do not say."""
    points: dict[str, list[str]] = {}
    for cell in diagram:
        if cell.result.verdict == "undecided":
            pairs = zip(diagram.ranges, cell.values, strict=True)
            point = ", ".join(f"{varied.name} = {value.text}" for varied, value in pairs)
            points.setdefault(cell.result.reason, []).append(point)
    blocks: Document = [
        Paragraph(("At ", Code(first), f" and {len(rest)} more" if rest else "", f": {reason}"))
        for reason, (first, *rest) in list(points.items())[:_MOST_REASONS]
    ]
    if len(points) > _MOST_REASONS:
        blocks.append(Paragraph("The formats json and csv give the other reasons."))
    failing = [c.result for c in diagram if c.result.verdict in ("no-split", "split-fails")]
    if failing:
        blocks.append(Paragraph(f"{failing[0].verdict}: {NOT_A_PROOF}"))
    scope = (note for result in failing for note in result.notes if note in SCOPE_NOTES)
    if any(cell.result.outcome.proved_by == NOISE_RESCALING for cell in diagram):
        blocks.append(Paragraph(outcomes.OTHER_NOISE))
    return [*blocks, *map(Paragraph, dict.fromkeys(scope))]


def _headline(diagram: PhaseDiagram) -> Paragraph:
    kinds = Counter[str](cell.result.outcome.kind for cell in diagram)
    parts = [
        f"{meaning} at {kinds[kind]} ({kind})"
        for kind, meaning in outcomes.MEANINGS.items()
        if kinds[kind]
    ]
    parts += [f"is not decided at {kinds['unknown']}"] if kinds["unknown"] or not parts else []
    return Paragraph(
        f"As n → ∞, over {len(diagram.cells)} points, the risk {'; '.join(parts)}. An outcome is "
        "a prediction unless it is marked as proved."
    )


def document(diagram: PhaseDiagram) -> Document:
    names = [varied.name for varied in diagram.ranges]

    def table(columns: Columns, label: Callable[[Asymptotics], str]) -> Document:
        return _listed(diagram, columns) if len(names) == 1 else _grid(diagram, label)

    verdicts = [
        Heading("The paper's sufficient conditions"),
        *table(_VERDICT_COLUMNS, verdict_label),
    ]
    return [
        *asymptotics.opening(diagram.problem, _headline(diagram), names),
        Heading("Outcomes"),
        *table(_OUTCOME_COLUMNS, outcome_label),
        *([Paragraph(_COLUMN_MEANINGS)] if len(names) == 1 else []),
        *(verdicts if has_interpolators(diagram) else []),
        *_remarks(diagram),
        *stop_blocks(len(diagram.cells), diagram.size, diagram.stop_reason),
    ]


def payload(diagram: PhaseDiagram) -> dict[str, object]:
    return {
        "vary": {r.name: [value.text for value in r.values] for r in diagram.ranges},
        **stop_members(diagram.stop_reason),
        "rows": [
            row | {key: asymptotics.payload(cell.result)[key] for key in ("conditions", "outcome")}
            for row, cell in zip(_rows(diagram), diagram, strict=True)
        ],
    }


def rows(diagram: PhaseDiagram) -> list[dict[str, object]]:
    return [
        row | outcomes.columns(cell.result.outcome) | stop_columns(diagram.stop_reason)
        for row, cell in zip(_rows(diagram), diagram, strict=True)
    ]


def _rows(diagram: PhaseDiagram) -> list[dict[str, object]]:
    """A varied name that is also a column's, such as split, gets the prefix vary_."""
    table = []
    for cell in diagram:
        members = asymptotics.summary(cell.result) | {"notes": " ".join(cell.result.notes)}
        taken = {*members, "conditions", "outcome", *outcomes.columns(cell.result.outcome)}
        pairs = zip(diagram.ranges, cell.values, strict=True)
        point = {"vary_" * (r.name in taken) + r.name: value.text for r, value in pairs}
        table.append(point | members)
    return table
