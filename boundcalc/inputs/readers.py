"""What a table means as eigenvalues, a covariance, data, a signal or points."""

import os
import re
from dataclasses import replace
from typing import TypeVar

import numpy as np

from boundcalc.errors import InputError
from boundcalc.inputs import doubts, layout
from boundcalc.inputs.doubts import is_symmetric
from boundcalc.inputs.formats import Source, read_grid
from boundcalc.inputs.grid import excerpt
from boundcalc.inputs.options import TableOptions
from boundcalc.inputs.table import DataTable, counted, is_numbering, is_whole, refuse_doubt
from boundcalc.model.covariance.dense import MOST_DENSE, from_matrix
from boundcalc.model.covariance.diagonal import from_variances
from boundcalc.model.covariance.given import Covariance, Numbers
from boundcalc.numerics.numbers import Floats

_Read = TypeVar("_Read", Covariance, Numbers)
_COUNT_NAME = re.compile(r"(.*[ _])?(counts?|mult(iplicity|iplicities)?|repeats?|times|freq)", re.I)
_VALUE_NAME = re.compile(r"eigen.*val.*|lambdas?|λ|(explained[ _.])?variances?_?", re.I)
_SHARE_NAME = re.compile(r"prop|percent|pct|%|cum|ratio|share|fraction|explained", re.I)
_ROOT_NAME = re.compile(
    r"s(t?d)(ev)?|std.dev\.?|(standard.)?deviations?|singular.val(ue)?s?_?", re.I
)


def read_table(
    source: Source,
    name: str,
    options: TableOptions,
    *,
    vector: bool = False,
    square: bool = False,
    response: str | None = None,
) -> DataTable:
    """The table without its labels and what the user drops. Its values may be missing."""
    table = layout.find_table(read_grid(source, name, vector=vector), options)
    table.is_square = square
    if options.transpose:
        doubts.check_first_row(table, vector=vector)
        table = layout.transposed(table)
    if response is not None:
        table.response = table.find("--response", response)
    dropped = [table.find("--drop", column) for column in options.drop]
    if table.response in dropped:
        raise InputError(f"{table.name}: {table.called(table.response)} is dropped and predicted.")
    table.leave_out(dropped, "by --drop")
    layout.leave_out_labels(table)
    if not square or len(table.columns) > len(table.rows):
        layout.leave_out_index(table)
    if vector and table.response is not None:  # of a response's own file, nothing else is used
        table.columns = [table.response]
    if vector and not (table.options.transpose or any(map(_COUNT_NAME.fullmatch, table.names))):
        doubts.check_one_or_two(table)
    table.refuse_text()
    if not (square or options.transpose):  # of a covariance, the shape tells
        doubts.check_first_row(table, vector=vector)
    doubts.check_rows(table)
    return table


def meaningful(names: tuple[str, ...]) -> tuple[str, ...]:
    """No names, if some are empty or if they only count 0, 1, 2, … or 1, 2, 3, …."""
    is_numbered = all(name == str(int(names[0] == "1") + i) for i, name in enumerate(names))
    return () if is_numbered or not all(names) else names


def _described(read: _Read, table: DataTable, source: Source, names: tuple[str, ...]) -> _Read:
    """With the account of its table, unless that is an array that was taken whole."""
    is_plain = not (table.notes or isinstance(source, str | os.PathLike))
    notes = read.notes if is_plain else (table.account(), *read.notes)
    return replace(read, notes=notes, names=meaningful(names))


def _has_row_numbers(table: DataTable) -> bool:
    """A plain array has no index, and a table has only one."""
    if table.label_column is not None or min(len(table.rows), len(table.columns)) < 2:
        return False
    is_headed = table.grid.free_form or bool(table.header)
    return is_headed and is_numbering(table.column(table.columns[0]))


def _vector(table: DataTable, expected: str) -> tuple[Floats, tuple[str, ...]]:
    """The one column or the one row, with the names of its entries."""
    if len(table.columns) == 2 and _has_row_numbers(table):
        table.take_as_labels(table.columns[0])
    if len(table.rows) > 1 < len(table.columns):
        size = f"{len(table.rows):,} rows and {table.called(*table.columns)}"
        advice = "Leave the other columns out with --drop."
        if len(table.rows) == 2 < len(table.columns) and not table.header:
            advice = "If the first row is a header, give --header."
        raise InputError(f"{table.name} has {size}. {expected} {advice}")
    return table.values.flatten(), table.labels if len(table.columns) == 1 else table.names


def _leave_out_shares(table: DataTable) -> None:
    """A scree table has proportions and deviations beside the eigenvalues."""
    named = [j for j in table.columns[:20] if _VALUE_NAME.fullmatch(table.name_of(j))]
    named = [j for j in named if not _SHARE_NAME.search(table.name_of(j))] or named
    named = [j for j in named if "var" not in table.name_of(j).lower()] or named
    if len(named) == 1:
        others = {j: table.name_of(j) for j in table.columns if j not in named}
        patterns = _SHARE_NAME.search, _ROOT_NAME.fullmatch
        shares = [j for j, name in others.items() if any(test(name) for test in patterns)]
        table.leave_out(shares, "beside the eigenvalues")


def _count_column(table: DataTable) -> int | None:
    """Which of two columns says how often each eigenvalue occurs, if either does."""
    for column in table.columns:
        if _COUNT_NAME.fullmatch(table.name_of(column)):
            return column
    (first, second), counts = table.columns, table.column(table.columns[1])
    could_count = is_whole(counts) and counts.min() >= 1
    if not could_count and (len(counts) == 1 or _has_row_numbers(table)):
        return None
    name = table.name_of(second)
    if len(counts) == 1:
        table.doubt(
            "its one row may be two eigenvalues, and not a value and its count",
            "Put two eigenvalues in one column.",
        )
    elif _has_row_numbers(table):
        table.doubt(
            f"{table.called(first)} may be an index, and not eigenvalues before their counts",
            f"If it is an index, give {table.option('--drop', first)}.",
        )
    elif could_count and (len(name) > 1 or (len(counts) > 2 and is_numbering(counts))):
        table.doubt(
            f"{table.called(second)} may not say how often each eigenvalue occurs",
            f"If it does not, give {table.option('--drop', second)}.",
        )
    return second


def _counts(table: DataTable, column: int) -> Floats:
    counts = table.column(column)
    if (bad := (counts < 1) | (counts % 1 != 0)).any():
        raise InputError(
            f"{table.name}, {table.grid.where(table.rows[bad.argmax()])}: the count "
            f"{counts[bad.argmax()]:.15g} is not a whole number of at least 1. Two columns are "
            "values and then counts, unless a header says 'count,value'. "
            f"{table.option('--drop', column)} leaves the column out."
        )
    table.leave_out([column], "as the counts")
    table.notes[-1] = f"{table.called(column)} says how often each eigenvalue occurs"
    return counts


def read_eigenvalues(source: Source, options: TableOptions) -> Covariance:
    """A diagonal Σ: one column, one row, or a column of variances and a column of counts."""
    table = read_table(source, "eigenvalues", options, vector=True)
    _leave_out_shares(table)
    table.refuse_missing(rows_can_go=True)
    if len(table.columns) == 3 and _has_row_numbers(table):
        table.take_as_labels(table.columns[0])
    column = _count_column(table) if len(table.columns) == 2 else None
    counts = None if column is None else _counts(table, column)
    expected = (
        "Eigenvalues are one column, one row, or values and counts; a matrix is a covariance."
    )
    variances, names = _vector(table, expected)
    name = table.name_of(table.columns[0]) if len(table.columns) == 1 else ""
    if _COUNT_NAME.fullmatch(name):
        raise InputError(f"{table.name} has counts and no values. Name the columns 'value,count'.")
    if table.width == 1 and table.rows[0]:  # a name with spaces in it was skipped as a title
        above = int(table.rows[0]) - 1
        name = name or " ".join(table.grid.comments.get(above) or table.grid.cells(above))
    if _ROOT_NAME.fullmatch(name):
        table.doubt(f"{excerpt(name)} names no variances", "Square them, and rename the column.")
    covariance = from_variances(variances, counts, name=table.name)
    is_named = counts is None and not (names and names[0].isdigit())
    return _described(covariance, table, source, names if is_named else ())


def read_covariance(source: Source, options: TableOptions) -> Covariance:
    """Σ as a square matrix. Its shape shows a header or an index that is all numbers."""
    table = read_table(source, "covariance", options, square=True)
    table.refuse_missing(rows_can_go=False)
    values, is_text = table.values, table.grid.free_form
    may_be_headed = is_text and options.header is None and len(values) > 1
    if may_be_headed and (len(values) > 2 or is_numbering(values[0])) and is_symmetric(values[1:]):
        table.take_first_row_as_header()
    has_one_more = len(table.columns) == len(table.rows) + 1 > 2 and table.label_column is None
    if has_one_more and (_has_row_numbers(table) or (is_text and is_symmetric(values[:, 1:]))):
        table.take_as_labels(table.columns[0])
    rows, columns = len(table.rows), len(table.columns)
    if rows != columns:
        raise InputError(
            f"{table.name} is {rows}×{columns}, and a covariance is square. Rows of features are "
            "read by --data, and a list of variances by --eigenvalues."
        )
    if rows > MOST_DENSE:
        raise InputError(
            f"{table.name} is too large: it has {rows:,} rows, and the limit for a dense "
            f"covariance is {MOST_DENSE:,}. Give its eigenvalues instead."
        )
    covariance = from_matrix(table.values, name=table.name)
    return _described(covariance, table, source, table.names or table.labels)


def read_signal(source: Source, options: TableOptions) -> Numbers:
    """w*, as one column or one row."""
    table = read_table(source, "signal", options, vector=True)
    table.refuse_missing(rows_can_go=False)
    values, names = _vector(table, "A signal is one column or one row.")
    signal = Numbers(values, f"{table.name}: {values.size} coordinates", ())
    return _described(signal, table, source, names)


def read_points(source: Source, options: TableOptions) -> Numbers:
    """Points, one in each row."""
    table = read_table(source, "hull", options)
    table.refuse_missing(rows_can_go=True)
    doubts.check_points(table)
    label = f"{table.name}: {counted(len(table.rows), 'point')} in dimension {len(table.columns)}"
    return _described(Numbers(table.values.copy(), label, ()), table, source, table.names)


def order_by_name(
    names: tuple[str, ...], wanted: tuple[str, ...], name: str, other: str, *, as_is: bool
) -> list[int] | None:
    """Where each wanted name is among `names`, or None if only their order can match them."""
    if names == wanted or not (names and wanted):
        return None
    places = {entry: place for place, entry in enumerate(names)}
    if places.keys() == set(wanted) and len(places) == len(names) == len(wanted):
        return [places[entry] for entry in wanted]
    cause = f"its names repeat, so they cannot be matched with those of {other}"
    if extra := sorted(places.keys() - set(wanted)):
        cause = f"it has the name {excerpt(extra[0])}, which {other} lacks"
    elif lacking := sorted(set(wanted) - places.keys()):
        cause = f"it lacks the name {excerpt(lacking[0])}, which {other} has"
    refuse_doubt(name, cause, "Give both the same names, or else they match by order.", as_is=as_is)
    return None


def matched(numbers: Numbers, features: tuple[str, ...], *, as_is: bool) -> Numbers:
    """A signal or points, with their coordinates in the order of Σ's features."""
    name, names = numbers.label.rpartition(": ")[0], numbers.names
    if not features and numbers.values.ndim == 1 and names and all(map(str.isdigit, names)):
        refuse_doubt(
            name,
            "its entries are numbered, but not in order from 0 or 1",
            "List every coordinate in order, zeros included.",
            as_is=as_is,
        )
    if (order := order_by_name(names, features, name, "Σ", as_is=as_is)) is None:
        return numbers
    notes = (*numbers.notes, f"{name} was matched to Σ by name.")
    return replace(numbers, values=np.take(numbers.values, order, -1), names=features, notes=notes)
