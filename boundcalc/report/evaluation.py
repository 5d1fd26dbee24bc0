"""The view of an evaluation: what `eval` prints."""

import textwrap
from collections.abc import Iterable, Sequence

from boundcalc.analysis.evaluation import Evaluation
from boundcalc.analysis.results import Result
from boundcalc.model.problem import LEAST_NORM_BOUND
from boundcalc.report.caveats import UNPROVED, assumed_laws, caveat, radius, rounded, set_word
from boundcalc.report.document import (
    Column,
    Document,
    Fields,
    Heading,
    Inline,
    Line,
    Paragraph,
    Styled,
    Table,
    joined,
)
from boundcalc.report.explanation import at_split, explanation, worked
from boundcalc.report.formulas import formula
from boundcalc.report.held_out import held_out_members
from boundcalc.report.numbers import (
    json_data,
    json_method,
    json_number,
    json_row,
    number,
    whole,
)
from boundcalc.report.prediction import (
    answer,
    estimator_members,
    for_scale,
    predicted_members,
    predicted_pair,
    prediction_record,
    sentences,
)
from boundcalc.report.problem import problem_blocks, problem_columns
from boundcalc.report.reasons import reason
from boundcalc.studies.columns import OUTCOME_FIELDS, result_record
from boundcalc.studies.points import Point, point_of
from boundcalc.theorems.context import Constants

_COLUMNS = (
    Column("result"),
    Column("guarantee", "right"),
    Column("leading term", "right"),
    Column("split", "right"),
    Column("note", "prose"),
)
_NAMES_WIDTH = 25  # characters
_LOOSE = 1.5  # times the prediction: a guarantee that trials are likely to improve
_MARKS = {
    "derived": ("†", "a number derived where the paper hides a constant"),
    "project": ("‡", "boundcalc's own results"),
}
ORIGINS = {"derived": "derived", "project": "not in the paper"}


def _guarantee(row: Result) -> Inline:
    return Styled(rounded(row), "good")


def _best_line(evaluation: Evaluation, best: Result | None) -> Line:
    if best is None or best.bound is None:
        return "no result holds" if evaluation.constants.proved else f"nothing: {UNPROVED}"
    null = evaluation.null_risk
    is_vacuous = best.direction == "upper" and null is not None and best.bound >= null
    return _guarantee(best), f", by {best.id}" + ", no better than w = 0" * is_vacuous


def _answer(evaluation: Evaluation) -> Document:
    pairs, claims = [predicted_pair(evaluation)], by_claim(evaluation.rows)
    if ("risk", "upper") in claims:
        pairs.append(("guaranteed at most", _best_line(evaluation, evaluation.best)))
    if ("risk", "lower") in claims:
        pairs.append(("guaranteed at least", _best_line(evaluation, evaluation.best_floor)))
    pairs += for_scale(evaluation, evaluation.predicted)
    return answer(evaluation, evaluation.held_out, pairs)


def by_claim(rows: Iterable[Result]) -> dict[tuple[str, str], list[Result]]:
    """The rows that bound one thing from one side."""
    groups: dict[tuple[str, str], list[Result]] = {}
    for row in rows:
        groups.setdefault((row.on, row.direction), []).append(row)
    return groups


def _subject_title(evaluation: Evaluation, on: str) -> Line:
    if on != "worst-risk":
        return "The risk L(ŵ)" if on == "risk" else "The norm ‖ŵ‖"
    problem = evaluation.problem
    where = "the ball ‖w‖ ≤ B" if problem.body.is_norm else set_word(problem)
    title = f"The worst risk of any interpolator in {where}"
    if evaluation.ball is None:
        return title
    sign = "≈" if LEAST_NORM_BOUND in problem.names("ball") else "="
    return f"{title}, for B {sign} ", radius(problem, evaluation.ball)


def _cells(evaluation: Evaluation, row: Result) -> tuple[Line, ...]:
    notes: list[Line] = [("would be ", rounded(row))] if row.status == "what-if" else []
    notes += [caveat(which, evaluation.problem) for which in row.caveats]
    if row.norm_split not in (None, row.split):
        notes.append(("norm split ", whole(row.norm_split)))
    if row.theorem.sampled:
        notes.append("sampled")
    sign = "≤ " if row.direction == "upper" else "≥ "
    bound: Line = Styled("what-if", "bad") if row.bound is None else (sign, _guarantee(row))
    leading = "" if row.leading is None else number(row.leading)
    split = "" if row.split is None else whole(row.split)
    return bound, leading, split, joined(notes, "; ")


def _names(rows: Sequence[Result]) -> tuple[Inline, ...]:
    """The ids, with the n from which they would hold, where that is known."""
    ids: dict[int | None, list[str]] = {}
    for row in rows:
        ids.setdefault(row.holds_from, []).append(row.id)
    parts: list[Line] = [
        ", ".join(names)
        if n is None
        else (", ".join(names), f" (hold{'s' * (not names[1:])} from n = ", whole(n), ")")
        for n, names in ids.items()
    ]
    return joined(parts, "; ")


def _without_empty_columns(lines: Sequence[tuple[Line, ...]]) -> Table:
    kept = [j for j in range(len(_COLUMNS)) if any(line[j:] and line[j] for line in lines)]
    rows = (tuple(line[j] for j in kept if line[j:]) for line in lines)
    return Table(tuple(_COLUMNS[j] for j in kept), tuple(rows))


def tables(evaluation: Evaluation) -> Document:
    """Rows that read the same share a line, and so do those that fail for one reason."""
    sections: dict[str, dict[tuple[Line, ...], list[str]]] = {}
    failures: dict[tuple[str, Line], list[Result]] = {}
    for row in evaluation.rows:
        if row.number is None:
            failures.setdefault((row.status, reason(row.causes, brief=True)), []).append(row)
        else:
            names = sections.setdefault(row.on, {}).setdefault(_cells(evaluation, row), [])
            names.append(row.id + _MARKS.get(row.theorem.origin, ("", ""))[0])
    lines: list[tuple[Line, ...]] = []
    for on, section in sections.items():
        lines.append((_subject_title(evaluation, on),))
        for cells, names in section.items():
            lines += [
                (f"  {line}", *cells)
                for line in textwrap.wrap(", ".join(names), _NAMES_WIDTH, break_on_hyphens=False)
            ]
    pairs = tuple(
        (Styled(status.replace("-", " "), "bad"), joined([why, _names(rows)], ": "))
        for (status, why), rows in failures.items()
    )
    blocks: Document = [_without_empty_columns(lines)] if lines else []
    return [*blocks, Heading("No guarantee here"), Fields(pairs)] if pairs else blocks


def _legend(evaluation: Evaluation, explain: bool) -> Document:
    problem, best, predicted = evaluation.problem, evaluation.best, evaluation.predicted
    numbered = [row for row in evaluation.rows if row.number is not None]
    notes = [*sentences(predicted), *filter(None, [evaluation.estimator_note])]
    if any(row.bound is not None for row in numbered):
        laws = assumed_laws(problem)
        notes.append(f"Each guarantee holds with probability at least 1 − δ, for {laws}.")
    if any(row.leading is not None for row in numbered):
        notes.append("A leading term drops a bound's error terms, and is no guarantee.")
    if any(row.split is not None for row in numbered):
        notes.append("The split counts the large variances set apart.")
    origins = {row.theorem.origin for row in numbered}
    notes += [
        f"A {mark} marks {meaning}." for key, (mark, meaning) in _MARKS.items() if key in origins
    ]
    if evaluation.sampling_failure:
        notes.append(("Sampled widths take ", number(evaluation.sampling_failure), " of δ."))
    if (constants := evaluation.constants) != Constants():
        notes.append(("Here C₁ = ", number(constants.c1), " and C₂ = ", number(constants.c2), "."))
    is_open = predicted and predicted.regime != "least-squares" and constants.proved
    is_close = predicted and best and best.bound and best.bound <= _LOOSE * predicted.risk
    has_rows = ("risk", "upper") in by_claim(evaluation.rows)
    if is_open and has_rows and not is_close and problem.noise.law != "subgaussian":
        notes.append("On a small problem, simulate --exact can give a closer guarantee.")
    if evaluation.rows and not explain:
        notes.append("--explain has the rest.")
    return [Paragraph(joined(notes, " "))] if notes else []


def document(evaluation: Evaluation, *, explain: bool = False) -> Document:
    blocks = [*_answer(evaluation), *problem_blocks(evaluation.problem), *tables(evaluation)]
    blocks += _legend(evaluation, explain)
    for row in evaluation.rows if explain else ():
        blocks += explanation(row, evaluation.problem)
    return blocks


def latex_document(evaluation: Evaluation, *, explain: bool = False) -> Document:
    """Even without `explain`, each bound is written out with its numbers."""
    blocks = document(evaluation, explain=explain)
    for row in () if explain else evaluation.rows:
        if row.number is not None:
            source = ORIGINS.get(row.theorem.origin, "from the paper")
            blocks.append(Heading((f"{row.id} ({source})", *at_split(row))))
            blocks += worked(row, evaluation.problem)
    return blocks


def result_row(result: Result) -> dict[str, object]:
    """The members of a result that are single values."""
    return json_row(result_record(result, Point(), OUTCOME_FIELDS))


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
        "estimator": estimator_members(evaluation.estimator),
        "estimator_note": evaluation.estimator_note,
        "held_out": held_out_members(evaluation.held_out),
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
            "beats_null": None if null is None or best.bound is None else bool(best.bound < null),
        },
        "c1": json_number(evaluation.constants.c1),
        "c2": json_number(evaluation.constants.c2),
        "sampling_failure": json_number(evaluation.sampling_failure),
    }


def rows(evaluation: Evaluation) -> list[dict[str, object]]:
    # Whatever stands in the column `bound` is an upper bound.
    floor = evaluation.best_floor
    beside = prediction_record(point_of(evaluation))
    beside["risk_floor"] = json_number(floor.bound) if floor else None
    shared = references(evaluation) | problem_columns(evaluation.problem) | beside
    own = [result_row(result) for result in evaluation.results] or [{}]
    return [row | shared for row in own]
