"""The view of an evaluation: what `eval` prints."""

from collections.abc import Iterable

from boundcalc.analysis.evaluation import Evaluation, predicted_columns
from boundcalc.analysis.results import Result
from boundcalc.model.problem import LEAST_NORM_BOUND
from boundcalc.report.answer import closing, opening
from boundcalc.report.caveats import (
    assumed_laws,
    bound_cell,
    leading_cell,
    leading_notes,
    radius,
    remarks,
    set_word,
)
from boundcalc.report.document import (
    Column,
    Document,
    Heading,
    Line,
    Paragraph,
    Styled,
    Table,
    inlines,
    joined,
)
from boundcalc.report.explanation import at_split, explanation, worked
from boundcalc.report.formulas import formula
from boundcalc.report.numbers import json_data, json_method, json_number, json_row, number, whole
from boundcalc.report.prediction import predicted_members
from boundcalc.report.problem import problem_blocks, problem_columns
from boundcalc.theorems.context import Constants

_COLUMNS = (
    Column("result", least=13),
    Column("bound", "right", least=9),
    Column("leading", "right", least=8),
    Column("split", "right"),
    Column("note", "prose"),
)
_LOOSE = 1.5
ORIGINS = {"derived": "derived", "project": "not in the paper"}
ORIGIN_NOTES = {
    "derived": "Derived: the paper hides a constant, so the number is from its explicit results.",
    "project": "The sharp and local bounds are boundcalc's own derivation.",
}


def _note(result: Result, above: Result | None, evaluation: Evaluation) -> Line:
    notes = remarks(result, evaluation.problem, above)
    if result.holds_from is not None:
        notes.append(("holds from n = ", whole(result.holds_from)))
    if result.norm_split not in (None, result.split) and result.number is not None:
        notes.append(("norm split ", whole(result.norm_split)))
    if result.number is not None and result.theorem.sampled:
        notes.append("sampled")
    if result.number is not None and (origin := ORIGINS.get(result.theorem.origin)):
        notes.append(Styled(origin, "faint"))
    return joined(notes, "; ")


def by_claim(rows: Iterable[Result]) -> dict[tuple[str, str], list[Result]]:
    """The rows that bound one thing from one side."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for row in rows:
        groups.setdefault((row.on, row.direction), []).append(row)
    return groups


def _table(evaluation: Evaluation, results: list[Result]) -> Table:
    rows = [
        (r.id, bound_cell(r), leading_cell(r), whole(r.split), _note(r, above, evaluation))
        for r, above in zip(results, [None, *results], strict=False)
    ]
    return Table(_COLUMNS, tuple(rows))


def _ball_title(evaluation: Evaluation) -> Line:
    title = f"Worst risk of an interpolator in {set_word(evaluation.problem)}"
    if evaluation.ball is None:
        return title
    least = evaluation.least_norm_bound
    if least is None or LEAST_NORM_BOUND not in evaluation.problem.names("ball"):
        return f"{title}, B = ", number(evaluation.ball, 7)
    return f"{title}, B ≈ ", radius(evaluation.problem, evaluation.ball), f" (Bmin from {least.id})"


def _title(evaluation: Evaluation, on: str, direction: str) -> Line:
    titles: dict[str, Line] = {
        "risk": "Risk of the least-norm interpolator, L(ŵ)",
        "norm": "Norm of the least-norm interpolator, ‖ŵ‖",
    }
    title = titles.get(on) or _ball_title(evaluation)
    return title if direction == "upper" else (*inlines(title), ", from below")


def tables(evaluation: Evaluation) -> Document:
    subjects = [row.on for row in evaluation.rows]
    blocks: Document = []
    for claim, results in by_claim(
        sorted(evaluation.rows, key=lambda r: subjects.index(r.on))
    ).items():
        blocks += [Heading(_title(evaluation, *claim)), _table(evaluation, results)]
    return blocks


def _legend(evaluation: Evaluation) -> Paragraph:
    notes: list[Line] = [
        f"Each bound holds with probability at least 1 − δ, for "
        f"{assumed_laws(evaluation.problem)}, and is rounded outwards.",
        *leading_notes(evaluation.rows),
    ]
    if any(row.status == "not-met" and row.hypotheses for row in evaluation.rows):
        notes.append("The option --explain gives the numbers behind each reason.")
    origins = {result.theorem.origin for result in evaluation.rows}
    notes += [note for origin, note in ORIGIN_NOTES.items() if origin in origins]
    if evaluation.sampling_failure:
        taken = number(evaluation.sampling_failure)
        notes.append(("Sampled widths enter at their unfavourable end, and take ", taken, " of δ."))
    if (constants := evaluation.constants) != Constants():
        notes.append(("Here C₁ = ", number(constants.c1), " and C₂ = ", number(constants.c2), "."))
    return Paragraph(joined(notes, " "))


def _pointer(evaluation: Evaluation) -> Document:
    """To the guarantee from trials, where the best bound is far above the prediction."""
    best, predicted = evaluation.best, evaluation.predicted
    if not predicted or evaluation.problem.noise.law == "subgaussian":
        return []
    if not any(row.on == "risk" for row in evaluation.results):
        return []
    if best is not None and best.number <= _LOOSE * predicted.risk:
        return []
    return [
        Paragraph(
            "For this w*, boundcalc simulate --exact gives a guarantee close to the true risk, "
            "if the problem is small or flat enough for exact trials."
        )
    ]


def _assembled(evaluation: Evaluation, details: Document) -> Document:
    blocks = [*opening(evaluation), *problem_blocks(evaluation.problem)]
    if not evaluation.rows:
        return blocks
    blocks += [*tables(evaluation), _legend(evaluation), *details, *_pointer(evaluation)]
    return [*blocks, Paragraph(closing(evaluation))]


def document(evaluation: Evaluation, *, explain: bool = False) -> Document:
    explained = evaluation.rows if explain else ()
    return _assembled(
        evaluation, [b for row in explained for b in explanation(row, evaluation.problem)]
    )


def latex_document(evaluation: Evaluation, *, explain: bool = False) -> Document:
    if explain:
        return document(evaluation, explain=True)
    details: Document = []
    for result in evaluation.rows:
        if result.number is not None:
            source = ORIGINS.get(result.theorem.origin, "from the paper")
            details += [Heading((f"{result.id} ({source})", *at_split(result)))]
            details += worked(result, evaluation.problem)
    return _assembled(evaluation, details)


def result_row(result: Result) -> dict[str, object]:
    """The members of a result that are single values."""
    return {
        "id": result.id,
        "on": result.on,
        "origin": result.theorem.origin,
        "status": result.status,
        "bound": json_number(result.bound),
        "what_if": json_number(result.what_if),
        "leading": json_number(result.leading),
        "split": json_number(result.split),
        "norm_split": json_number(result.norm_split),
        "may_be_empty": result.may_be_empty,
        "reason": result.reason,
    }


def _members(result: Result) -> dict[str, object]:
    return result_row(result) | {
        "form": result.theorem.form or None,
        "holds_from": json_number(result.holds_from),
        "quantities": {name: json_number(value) for name, value in result.quantities.items()},
        "methods": {name: json_method(measured) for name, measured in result.methods.items()},
        "certificate": json_data(result.certificate),
        "hypotheses": [
            {"text": formula(h.relation).text, "value": json_number(h.value), "met": h.met}
            for h in result.hypotheses
        ],
    }


def references(evaluation: Evaluation) -> dict[str, object]:
    """What the rows are to be compared with, and the ball that they used."""
    return {
        "noise": json_number(evaluation.noise),
        "null_risk": json_number(evaluation.null_risk),
        "B": json_number(evaluation.ball),
    }


def payload(evaluation: Evaluation) -> dict[str, object]:
    best, least, null = evaluation.best, evaluation.least_norm_bound, evaluation.null_risk
    return {
        "results": [_members(result) for result in evaluation.results],
        "lower_bounds": [_members(result) for result in evaluation.lower_bounds],
        "predicted": predicted_members(evaluation.predicted),
        "predicted_reason": evaluation.predicted_reason,
        **references(evaluation),
        "Bmin": least
        and {
            "id": least.id,
            "status": least.status,
            "value": json_number(evaluation.least_radius),
        },
        "best": best
        and {
            "id": best.id,
            "bound": json_number(best.bound),
            "beats_null": None if null is None else bool(best.number < null),
        },
        "c1": json_number(evaluation.constants.c1),
        "c2": json_number(evaluation.constants.c2),
        "sampling_failure": json_number(evaluation.sampling_failure),
    }


def rows(evaluation: Evaluation) -> list[dict[str, object]]:
    # Whatever stands in the column `bound` is an upper bound.
    floor = evaluation.best_floor
    beside = predicted_columns(evaluation.predicted) | {"risk_floor": floor and floor.bound}
    shared = references(evaluation) | problem_columns(evaluation.problem) | json_row(beside)
    own = [result_row(result) for result in evaluation.results] or [{}]
    return [row | shared for row in own]
