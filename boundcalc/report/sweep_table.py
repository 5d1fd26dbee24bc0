"""Which columns the table of a sweep has, and what stands in its cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from boundcalc.analysis.causes import Cause, Caveat, GaveUp
from boundcalc.model.estimator import BEST
from boundcalc.report import notation
from boundcalc.report.caveats import caveat, radius, set_word
from boundcalc.report.document import Code, Inline, Math, plain
from boundcalc.report.numbers import number, whole
from boundcalc.report.precision import Precision
from boundcalc.report.reasons import reason
from boundcalc.studies.columns import (
    OUTCOME_FIELDS,
    TESTED_FIELDS,
    NumberKind,
    Scalar,
    SweepColumn,
    named_column,
    result_column,
)
from boundcalc.studies.points import Point
from boundcalc.studies.results import Sweep
from boundcalc.studies.variants import Variant, problem_names
from boundcalc.theorems import catalog

_DASH = number(None)
# The columns that name a problem, with their titles in a paper.
PROBLEM_TITLES = {
    "problem": "problem",
    "spectrum": "Σ",
    "signal": "w*",
    "norm": "norm",
    "noise_law": "noise",
}


@dataclass(frozen=True)
class TableCell:
    """`value` is for programs, and `shown` for readers. `reasons` say why there is no value."""

    value: Scalar = None
    shown: Inline = _DASH
    notes: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True)
class SweepTable:
    """`keys` are the columns that say which point a row is of. They stand before `columns`."""

    keys: list[str]
    columns: list[SweepColumn]
    rows: list[dict[str, TableCell]]


def heading(sweep: Sweep, column: SweepColumn) -> str:
    names = {point.estimator.penalised_name for point in sweep.points if point.estimator}
    return column.heading.format(tuned=min(names) if names in ({"ridge"}, {"lasso"}) else "fit")


def estimator_names(points: Sequence[Point]) -> list[str]:
    return list(dict.fromkeys(point.estimator.name for point in points if point.estimator))


def worded(note: str | Caveat, sweep: Sweep, point: Point) -> str:
    problem = sweep.variants[point.variant].problem
    if isinstance(note, Caveat):
        return caveat(note, problem)
    return note.format(c1=sweep.c1, c2=sweep.c2, ball=set_word(problem))


def usual_subjects(sweep: Sweep) -> list[str]:
    """What the sweep is about: whatever the results that were named bound, or else the risk."""
    if sweep.named_ids:
        return list(dict.fromkeys(catalog.theorem(name).on for name in sweep.ids))
    is_about_ball = sweep.ids and any(each.name == "ball" for each in sweep.ranges)
    return ["worst-risk" if is_about_ball else "risk"]


def _bound_columns(sweep: Sweep, ids: Sequence[str]) -> list[SweepColumn]:
    fields = ("bound", "what_if") if any(p.is_what_if for p in sweep.points) else ("bound",)
    return [result_column(name, field) for name in ids for field in fields]


def _default_columns(sweep: Sweep) -> list[SweepColumn]:
    """The results that were named, or else the best guarantees, and what to compare them with."""
    subjects, ids = usual_subjects(sweep), sweep.named_ids
    if not ids and any(point.is_what_if for point in sweep.points):  # It is about the paper's.
        theorems = map(catalog.theorem, sweep.ids)
        ids = [theorem.id for theorem in theorems if theorem.in_paper and theorem.on in subjects]
    has_others = sweep.simulate or sweep.named_ids or "penalty" in sweep.varied_names
    is_tuned = any(point.estimator and point.estimator.is_tuned for point in sweep.points)
    has_others = has_others or is_tuned or any(point.held_out for point in sweep.points)

    def is_shown(column: SweepColumn) -> bool:
        if column.name == "estimator":  # A footnote marks least squares.
            return len({*estimator_names(sweep.points)} - {"least squares"}) > 1
        if column.name == "penalty_value":
            return is_tuned
        if column.name == "B":
            typed = [each.numbers for each in sweep.ranges if each.name == "ball"]
            return "worst-risk" in subjects and (not typed or None in typed[0])
        if column.curve == "plug-in":
            return sweep.plug_in
        if (column.side and (ids or sweep.chosen)) or (
            column.name.startswith("tuned") and has_others
        ):
            return False
        return column.is_default and (column.on or "risk") in subjects

    filled = [
        column
        for column in filter(is_shown, sweep.available_columns)
        if any(column.at(point).value is not None for point in sweep.points)
        or column.name in ("predicted_risk", "risk_bound", "risk_mean")
    ]
    is_unproved = all(point.is_what_if for point in sweep.points)
    filled += [c for c in _bound_columns(sweep, ids) if not (c.side and is_unproved)]
    kinds = list(NumberKind)
    return sorted(filled, key=lambda column: kinds.index(column.kind))


def _named_columns(sweep: Sweep, names: Sequence[str]) -> list[SweepColumn]:
    """A field that every result has is repeated for the results named, or else for all."""
    ids = [name for name in names if name in catalog.all_ids()] or sweep.ids
    columns = []
    for name in names:
        if name in (*OUTCOME_FIELDS, *TESTED_FIELDS):
            columns += [result_column(each, name) for each in ids]
        else:
            columns += _bound_columns(sweep, [name]) if name in ids else [named_column(name)]
    return list({column.name: column for column in columns}.values())


def _problem_cells(variant: Variant) -> dict[str, TableCell]:
    problem = variant.problem
    texts = problem.texts() | {"problem": problem_names([problem])[0], **variant.labels}
    texts["noise_law"] = texts.pop("noise")
    del texts["n"], texts["split"]  # A point has these as numbers.
    shown: dict[str, Inline] = {
        "spectrum": notation.spectrum(problem, [each.name for each in variant.ranges]),
        "norm": notation.norm_symbol(problem.norm),
        "noise_law": problem.noise.text,
        **{name: notation.typed(getattr(problem, name)) for name in ("sigma", "delta", "ball")},
    }
    return {
        name: TableCell(text, shown.get(name, Code(text or ""))) for name, text in texts.items()
    }


def _range_cells(variant: Variant) -> list[list[TableCell]]:
    def shown(short: Code | Math, typed: Math) -> Inline:
        return "best" if typed.text.lower() == BEST else short if isinstance(short, Math) else typed

    cells = []
    for each in variant.ranges:
        shorts = notation.short_values(each, longest=9, digits=6)
        inlines = map(shown, shorts, map(notation.typed, each.values))
        cells.append(list(map(TableCell, each.cells, inlines)))
    return cells


def _keys(
    sweep: Sweep, named: Sequence[str], problems: Sequence[dict[str, TableCell]], is_paper: bool
) -> list[str]:
    """What tells the rows apart, and the `named` fields. In a paper, Σ says more than a name."""
    keys = [*sweep.variants[0].labels, *sweep.varied_names]
    if not sweep.columns and len({point.n for point in sweep.points if point.n}) > 1:
        keys.append("n")
    if "problem" in keys and "problem" not in named and (is_paper or "spectrum" in named):
        distinct = list({cells["problem"].value: cells for cells in problems}.values())
        spectra = {cells["spectrum"].shown for cells in distinct}
        if len(spectra) == len(distinct) and all(isinstance(shown, Math) for shown in spectra):
            others = distinct[0].keys() - {"spectrum", *keys, *named}
            differ = any(
                cells.get(name) != distinct[0][name] for cells in distinct for name in others
            )
            keys = ["problem"] * differ + ["spectrum", *keys[1:]]
    if unnamed := [name for name in keys if name not in named]:
        named = sorted([*unnamed, *named], key=lambda name: name not in PROBLEM_TITLES)
    return list(dict.fromkeys(named))


def _general_reasons(causes: Sequence[Cause]) -> tuple[str, ...]:
    """Without the figures of one point, so that all the points with this reason share a note."""
    text = plain(reason(causes, brief=True))
    if any(isinstance(cause, GaveUp) for cause in causes):
        return (text,)
    return tuple(filter(None, re.sub(r" \([^;]*\)", "", text).split("; ")))


def _cell(sweep: Sweep, point: Point, column: SweepColumn) -> TableCell:
    digits = min(filter(None, (column.digits, sweep.digits)), default=None)
    reading, precision = column.at(point), Precision(digits, sweep.excess)
    notes = tuple(worded(note, sweep, point) for note in reading.notes)
    if isinstance(value := reading.value, str | bool):
        return TableCell(value, value if isinstance(value, str) else "yes" if value else "no")
    if value is None or reading.is_meaningless:
        cell = TableCell(notes=notes, reasons=_general_reasons(reading.causes))
        return replace(cell, shown="failed") if reading.has_failed else cell
    if column.is_risk and sweep.excess and reading.excess is None:
        return TableCell(notes=(*notes, "too near σ² to resolve"))
    if column.is_risk:
        shown = precision.risk(value, reading.excess, column.side)
        return TableCell(reading.excess if sweep.excess else value, shown, notes)
    if column.name == "B":  # With the digits that it needs to be typed back in.
        return TableCell(value, radius(sweep.variants[point.variant].problem, value))
    shown = whole(value) if isinstance(value, int) else precision.number(value, column.side)
    return TableCell(value, shown, notes)


def sweep_table(sweep: Sweep, *, is_paper: bool = False) -> SweepTable:
    problems = list(map(_problem_cells, sweep.variants))
    ranges = list(map(_range_cells, sweep.variants))
    stated = {"n", *sweep.varied_names, *(name for cells in problems for name in cells)}
    names = [name if name in stated else name.removeprefix("vary_") for name in sweep.columns]
    keys = _keys(sweep, [name for name in names if name in stated], problems, is_paper)
    others = [name for name in names if name not in stated]
    columns = _named_columns(sweep, others) if names else _default_columns(sweep)
    rows = []
    for point in sweep.points:
        cells = dict(problems[point.variant])
        if point.n is not None:
            cells["n"] = TableCell(point.n, notation.count(point.n, whole(point.n).text))
        for name, own, at in zip(
            sweep.varied_names, ranges[point.variant], point.place, strict=True
        ):
            cells[name] = own[at]
        row = {name: cells.get(name, TableCell()) for name in keys}
        rows.append(row | {column.name: _cell(sweep, point, column) for column in columns})
    return SweepTable(keys, columns, rows)
