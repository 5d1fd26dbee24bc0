"""The view of a sweep: one wide table for people, and flat records for programs."""

from collections.abc import Iterable, Sequence
from itertools import count, product
from string import ascii_lowercase

from boundcalc.report import notation
from boundcalc.report.caveats import assumed_laws
from boundcalc.report.document import (
    Code,
    Column,
    Document,
    Fields,
    Line,
    Math,
    PaperTable,
    Paragraph,
    Styled,
    Table,
    inlines,
    joined,
    plain,
)
from boundcalc.report.numbers import json_row, number
from boundcalc.report.problem import (
    estimator_phrase,
    noise_name,
    problem_blocks,
    problem_columns,
    problem_payload,
)
from boundcalc.report.stops import stop_columns, stop_members, stop_sentence
from boundcalc.report.sweep_table import (
    PROBLEM_TITLES,
    SweepTable,
    estimator_names,
    heading,
    sweep_table,
)
from boundcalc.studies.columns import NumberKind, SweepColumn
from boundcalc.studies.results import Comparison, Sweep

_SIGNS = {NumberKind.UPPER: "≤ ", NumberKind.LOWER: "≥ "}


class _Footnotes:
    """Gives each note a letter when it first appears."""

    def __init__(self, is_paper: bool) -> None:
        self._is_paper = is_paper
        self._unused = ("".join(w) for k in count(1) for w in product(ascii_lowercase, repeat=k))
        self._letters: dict[str, str] = {}

    def _mark(self, letters: str) -> Math:
        return Math("" if self._is_paper else f"[{letters}] ", rf"^{{\mathrm{{{letters}}}}}\,")

    def marks(self, notes: Sequence[str]) -> tuple[Math, ...]:
        for note in notes:
            if note not in self._letters:
                self._letters[note] = next(self._unused)
        return (self._mark(",".join(self._letters[note] for note in notes)),) if notes else ()

    def pairs(self) -> tuple[tuple[Line, Line], ...]:
        return tuple(
            (self._mark(letter) if self._is_paper else f"[{letter}]", note)
            for note, letter in self._letters.items()
        )


def _key_column(name: str, table: SweepTable, is_paper: bool) -> tuple[Column, list[Line]]:
    """A problem is named once, at the head of its rows."""
    leading = table.keys[: table.keys.index(name) + 1]
    is_text = name in PROBLEM_TITLES
    cells = [
        "" if is_text and above and all(above[k] == row[k] for k in leading) else row[name].shown
        for above, row in zip([None, *table.rows], table.rows, strict=False)
    ]
    title: Line = Code(name.removeprefix("vary_"))
    if is_paper and name != "penalty":
        title = PROBLEM_TITLES.get(name) or notation.varied_name(name.removeprefix("vary_"))
    return Column(name if name == "penalty" else title, "left" if is_text else "right"), list(cells)


def _number_column(
    sweep: Sweep, column: SweepColumn, table: SweepTable, footnotes: _Footnotes, is_paper: bool
) -> tuple[Column, list[Line]]:
    """Marks go first, so that digits stay in line. One that every cell has goes on the title."""
    cells = [row[column.name] for row in table.rows]
    notes = [(*cell.notes, *cell.reasons) for cell in cells]
    common = [note for note in notes[0] if notes[1:] and all(note in own for own in notes)]
    title = heading(sweep, column) + " − σ²" * (sweep.excess and column.is_risk)
    is_text = any(isinstance(cell.value, str) for cell in cells)
    head = Column(
        (*footnotes.marks(common), title), "left" if is_text else "right", group=column.kind.value
    )
    sign = "" if is_paper else _SIGNS.get(column.kind, "")
    return head, [
        (
            *footnotes.marks([note for note in own if note not in common]),
            sign * (cell.value is not None),
            cell.shown,
        )
        for cell, own in zip(cells, notes, strict=True)
    ]


def _laid_out(sweep: Sweep, table: SweepTable, footnotes: _Footnotes, is_paper: bool) -> Table:
    parts = [_key_column(name, table, is_paper) for name in table.keys]
    parts += [_number_column(sweep, each, table, footnotes, is_paper) for each in table.columns]
    heads, cells = zip(*parts, strict=True)
    return Table(heads, tuple(zip(*cells, strict=True)))


def _guarantee_sentences(sweep: Sweep, table: SweepTable) -> list[Line]:
    bounds = [c for c in table.columns if c.side and any(r[c.name].value for r in table.rows)]
    if not bounds:
        return ["No number here is a guarantee."]
    deltas = {variant.problem.delta.node.exact for variant in sweep.variants}
    is_fixed = len(deltas) == 1 and all(each.name != "delta" for each in sweep.ranges)
    level = Math("1 − δ", r"1 - \delta")
    if is_fixed and (delta := deltas.pop()) and 10**6 % delta.denominator == 0:
        level = number(float(1 - delta))
    laws = {assumed_laws(variant.problem) for variant in sweep.variants}
    sentences: list[Line] = [
        (
            "Each guarantee holds at its own point with probability at least ",
            level,
            f", for {laws.pop() if len(laws) == 1 else 'Gaussian rows'}.",
        )
    ]
    claims = {(c.on, c.kind.name.lower()) for c in bounds if c.result is None}
    best = {row.id for point in sweep.points for key, row in point.best.items() if key in claims}
    if names := [name for name in sweep.ids if name in best]:
        sentences.append(f"The best ones, shown here, come from {', '.join(names)}.")
    return sentences


def _span(values: Iterable[int]) -> str:
    least, *others = sorted(set(values))
    return f"{least} to {others[-1]}" if others else str(least)


def _sentences(sweep: Sweep, table: SweepTable) -> list[Line]:
    """What a reader needs beside the table, in a terminal or in a paper."""
    sentences: list[Line] = []
    names, shown = estimator_names(sweep.points), {column.name for column in table.columns}
    if names and "estimator" not in shown:
        sentences.append(f"The fit ŵ is {' or '.join(map(estimator_phrase, names))}.")
    if any(point.held_out for point in sweep.points):
        sentences.append(
            "Only the measured numbers are errors on held-out rows. All others are of a Gaussian "
            "model fitted to the rows."
        )
    if sweep.excess and any(variant.problem.features for variant in sweep.variants):
        sentences.append("Here σ² includes the signal on the features that are left out.")
    sentences += _guarantee_sentences(sweep, table)
    if sweep.ids and all(point.estimator_note for point in sweep.points):
        sentences += filter(None, [sweep.points[0].estimator_note])
    runs = [point.simulated for point in sweep.points if point.simulated]
    if runs and any(column.kind is NumberKind.SIMULATED for column in table.columns):
        trials, seeds = _span(run.trials for run in runs), _span(run.seed for run in runs)
        sentences.append(f"Each simulation has {trials} trials, from seed {seeds}.")
    return sentences


def _for_scale(sweep: Sweep, table: SweepTable) -> list[Line]:
    sentences: list[Line] = []
    scales = {(point.noise, point.null_risk) for point in sweep.points if point.error is None}
    if len(scales) == 1 and not sweep.excess:
        (noise, null), name = map(number, scales.pop()), noise_name(sweep.variants[0].problem)
        sentences.append((f"For scale, {name} is ", noise, ", and w = 0 has risk ", null, "."))
    if any("penalty" in name for name in [*table.keys, *(c.name for c in table.columns)]):
        alphas = {1: "Lasso(alpha=penalty)", 2: "Ridge(alpha=n*penalty)"}
        exponents = {point.estimator.p for point in sweep.points if point.estimator}
        if calls := [Code(call) for p, call in alphas.items() if p in exponents]:
            sentences.append(("In scikit-learn, a penalty is ", *joined(calls, " or "), "."))
    return sentences


def _warnings(sweep: Sweep) -> list[Line]:
    lines: list[Line] = []
    if ids := sweep.contradicted:
        lines.append((Styled("The simulation contradicts", "bad"), f" {', '.join(ids)}."))
    if sweep.stop_reason:
        lines.append(stop_sentence(len(sweep.points), sweep.size, "points", sweep.stop_reason))
    return lines


def _problems(sweep: Sweep) -> Document:
    varied = [each.name for each in sweep.ranges]
    varied += [key.removesuffix("_law") for key in sweep.variants[0].labels]
    named = {variant.labels.get("problem"): variant.problem for variant in sweep.variants}
    blocks = (b for name, p in named.items() for b in problem_blocks(p, omit=varied, name=name))
    return list(dict.fromkeys(blocks))


def document(sweep: Sweep, *, summary: bool = False) -> Document:
    """A `summary` is what the terminal shows when the numbers went to a file or a figure."""
    warnings = [Paragraph(line) for line in _warnings(sweep)]
    if summary or not sweep.points:
        return [*_problems(sweep), *warnings]
    table, footnotes = sweep_table(sweep), _Footnotes(is_paper=False)
    blocks: Document = [*_problems(sweep), _laid_out(sweep, table, footnotes, is_paper=False)]
    blocks += [Fields(footnotes.pairs())] if footnotes.pairs() else []
    sentences = _sentences(sweep, table) + _for_scale(sweep, table)
    return [*blocks, Paragraph(joined(sentences, " ")), *warnings]


def latex_document(sweep: Sweep) -> Document:
    """A table for a paper, with each column under its kind of number."""
    if not sweep.points:
        return document(sweep)
    contents, footnotes = sweep_table(sweep, is_paper=True), _Footnotes(is_paper=True)
    table = _laid_out(sweep, contents, footnotes, is_paper=True)
    notes: list[Line] = [joined(_sentences(sweep, contents) + _for_scale(sweep, contents), " ")]
    notes += [(*inlines(mark), *inlines(note), ".") for mark, note in footnotes.pairs()]
    notes += dict.fromkeys(note for variant in sweep.variants for note in variant.problem.notes)
    heads = frozenset(place for place, row in enumerate(table.rows) if plain(row[0]))
    breaks = heads - {0} if len(heads) < len(table.rows) else frozenset()
    return [PaperTable(table.columns, table.rows, (*notes, *_warnings(sweep)), breaks)]


def _table_records(sweep: Sweep) -> list[dict[str, object]]:
    """The table of --columns. `caveats` has its footnotes, and --digits rounds its numbers."""
    table, records = sweep_table(sweep), []
    for row in table.rows:
        record = json_row({name: cell.value for name, cell in row.items()})
        names = [column.name for column in table.columns]
        for name in names if sweep.digits else ():
            if isinstance(record[name], float):
                record[name] = float(plain(row[name].shown))
        notes = [f"{name}: {note}" for name in names for note in row[name].notes]
        notes += [
            f"{name}: failed" for name in names if row[name].shown == "failed" != row[name].value
        ]
        record["caveats"] = "; ".join(notes) or None
        records.append(
            record | ({"excess": True} if sweep.excess else {}) | stop_columns(sweep.stop_reason)
        )
    return records


def payload(sweep: Sweep) -> dict[str, object]:
    variants = sweep.variants
    vary = {each.name: [value.text for value in each.values] for each in sweep.ranges}
    problems = {}
    if isinstance(sweep, Comparison):
        vary = {
            k: [*dict.fromkeys(v.labels[k] for v in variants)] for k in variants[0].labels
        } | vary
        problems["problems"] = [
            {"labels": dict(v.labels), **problem_payload(v.problem)} for v in variants
        ]
    return {
        **problems,
        "vary": vary,
        "c1": sweep.c1,
        "c2": sweep.c2,
        "contradicted": sweep.contradicted,
        **stop_members(sweep.stop_reason),
        "rows": list(map(json_row, sweep.rows)),
        "lower_bounds": list(map(json_row, sweep.lower_bounds)),
        **({"table": _table_records(sweep)} if sweep.columns else {}),
    }


def rows(sweep: Sweep) -> list[dict[str, object]]:
    """A CSV file has no head for the problem, so each row states it, with its notes."""
    problems = [sweep.variants[point.variant].problem for point in sweep.points]
    notes = [{"problem_notes": " ".join(p.notes)} if p.notes else {} for p in problems]
    if sweep.columns:
        return [record | note for record, note in zip(_table_records(sweep), notes, strict=True)]
    varied = {"n", "split", *(each.name for each in sweep.ranges)}
    return [
        json_row(row) | problem_columns(problem, varied) | stop_columns(sweep.stop_reason) | note
        for point, problem, note in zip(sweep.points, problems, notes, strict=True)
        for row in sweep.rows_at(point, "upper")
    ]
