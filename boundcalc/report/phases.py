"""The view of a grid of verdicts: what `asymptotics --vary` prints."""

from collections.abc import Mapping, Sequence

from boundcalc.asymptotic.decision import NOT_A_PROOF, SCOPE_NOTES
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
    joined,
)
from boundcalc.report.problem import problem_blocks
from boundcalc.report.rates import rate
from boundcalc.report.stops import stop_blocks, stop_columns, stop_members
from boundcalc.studies.phases import PhaseCell, PhaseDiagram

_MARKS: dict[str | None, Line] = {
    "consistent": Styled("+", "good"),
    "no-split": Styled(Math("−", "-"), "bad"),
    "split-fails": Styled(Math("×", r"\times"), "bad"),
    "undecided": "?",
    None: ".",
}
# A capital is proved to be benign, or proved not to be.
_OUTCOME_MARKS: dict[str | None, Line] = {
    "benign, proved": Styled("B", "good"),
    "benign, predicted": "b",
    "tempered, predicted; proved not benign": Styled("T", "bad"),
    "tempered, predicted": "t",
    "catastrophic, predicted; proved not benign": Styled("C", "bad"),
    "catastrophic, predicted": "c",
    "proved not benign": Styled("N", "bad"),
    "unknown": "?",
    None: ".",
}
_GRID_WIDTH = 76  # characters; a wider grid goes on in another table
_MOST_REASONS = 8


def _listed(diagram: PhaseDiagram) -> Document:
    columns = (
        Column(Code(diagram.ranges[0].name), "right"),
        Column("verdict"),
        Column("split", "prose"),
        Column("order of the excess risk", "prose"),
    )

    def row(cell: PhaseCell) -> tuple[Line, ...]:
        found = cell.result
        split = "–" if found.split is None else rate(found.split)
        excess: Line = "–"
        if found.excess_rate is not None:
            excess = rate(found.excess_rate, exact=found.excess_is_exact)
        return Code(cell.values[0].text), asymptotics.styled(found.verdict), split, excess

    return [Table(columns, tuple(map(row, diagram)))]


def _listed_outcomes(diagram: PhaseDiagram) -> Document:
    titles = "predicted", "limit", "order of its excess", "proved"
    columns = Column(Code(diagram.ranges[0].name), "right"), *(Column(t, "prose") for t in titles)
    table = tuple((Code(c.values[0].text), *outcomes.cells(c.result.outcome)) for c in diagram)
    return [Table(columns, table)]


def _grid(
    diagram: PhaseDiagram, found: Sequence[Sequence[str | None]], marks: Mapping[str | None, Line]
) -> Document:
    down, across = diagram.ranges
    corner = f"{down.name} \\ {across.name}"
    margin = max(len(corner), *(len(value.text) for value in down.values))
    step = max(1, (_GRID_WIDTH - margin) // (3 + max(len(v.text) for v in across.values)))
    blocks: Document = []
    for start in range(0, len(across.values), step):
        titles = [corner, *(value.text for value in across.values[start : start + step])]
        table = tuple(
            (Code(value.text), *(marks[verdict] for verdict in verdicts[start : start + step]))
            for value, verdicts in zip(down.values, found, strict=True)
        )
        blocks.append(Table(tuple(Column(Code(title), "right") for title in titles), table))
    present = {verdict for verdicts in found for verdict in verdicts}
    key: list[Line] = [joined([marks[v], v or "not finished"], " ") for v in marks if v in present]
    if marks is _MARKS:
        return [*blocks, Paragraph(joined(key, ",  "))]
    return [*blocks, Fields(tuple((marks[v], v or "not finished") for v in marks if v in present))]


def _remarks(diagram: PhaseDiagram) -> Document:
    """Why each open cell is open, and what the verdicts do not say."""
    blocks: Document = []
    undecided = [cell for cell in diagram if cell.result.verdict == "undecided"]
    for cell in undecided[:_MOST_REASONS]:
        pairs = zip(diagram.ranges, cell.values, strict=True)
        point = Code(", ".join(f"{found.name} = {value.text}" for found, value in pairs))
        blocks.append(Paragraph(("At ", point, f": {cell.result.reason}")))
    if more := len(undecided[_MOST_REASONS:]):
        blocks.append(Paragraph(f"The formats json and csv give the reasons for {more} more."))
    failing = [
        cell.result for cell in diagram if cell.result.verdict in ("no-split", "split-fails")
    ]
    if failing:
        blocks.append(Paragraph(f"{failing[0].verdict}: {NOT_A_PROOF}"))
    scope = (note for found in failing for note in found.notes if note in SCOPE_NOTES)
    return [*blocks, *map(Paragraph, dict.fromkeys(scope))]


def document(diagram: PhaseDiagram) -> Document:
    varied = {found.name for found in diagram.ranges}
    labels = diagram.arranged(lambda found: outcomes.label(found.outcome))
    return [
        *problem_blocks(diagram.problem, omit=asymptotics.UNUSED_FIELDS | varied),
        Heading("Verdicts, as n → ∞"),
        *(_listed(diagram) if len(varied) == 1 else _grid(diagram, diagram.verdicts, _MARKS)),
        *_remarks(diagram),
        Heading("Outcomes, as n → ∞"),
        *(
            _listed_outcomes(diagram)
            if len(varied) == 1
            else _grid(diagram, labels, _OUTCOME_MARKS)
        ),
        *stop_blocks(len(diagram.cells), diagram.size, diagram.stop_reason),
    ]


def payload(diagram: PhaseDiagram) -> dict[str, object]:
    return {
        "vary": {found.name: [value.text for value in found.values] for found in diagram.ranges},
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
    found = []
    for cell in diagram:
        members = asymptotics.summary(cell.result) | {"notes": " ".join(cell.result.notes)}
        taken = {*members, "conditions", "outcome", *outcomes.columns(cell.result.outcome)}
        pairs = zip(diagram.ranges, cell.values, strict=True)
        point = {"vary_" * (r.name in taken) + r.name: value.text for r, value in pairs}
        found.append(point | members)
    return found
