"""What a table means as eigenvalues, a covariance, data, a signal or points.

A header of numbers and an index column look like data. Where the shape or the column names settle
which they are, they are left out with a note; otherwise the table is refused. Arrays have neither.
"""

import re
from dataclasses import replace

import numpy as np

from boundcalc.errors import InputError
from boundcalc.inputs.tables import Source, Table, read_table
from boundcalc.inputs.text_layout import counts_up, excerpt, split
from boundcalc.model.covariance import Covariance, Numbers, from_matrix, from_rows, from_variances

_INDEX_NAME = re.compile(r"|#|unnamed: 0|index|idx|(.*[ _.])?id|row( ?names?)?", re.I)
_PLACE_NAME = re.compile(
    r"index|id|[ijk]|n[or]\.?|rank|pc|component|coordinate|feature|sample|point", re.I
)
_COUNT_NAME = re.compile(r"(.*[ _])?(counts?|mult(iplicity|iplicities)?|repeats?|times|freq)", re.I)
_RESPONSE_NAME = re.compile(r"y|target|label|class|response|outcome", re.I)
_COORDINATE_NAME = re.compile(r"x_?[01]?", re.I)


def read_eigenvalues(source: Source) -> Covariance:
    """A diagonal Σ: one column, one row, or a column of variances and a column of counts."""
    table = _without_headings(read_table(source, name="eigenvalues"))
    if table.values.shape[1] == 3 and _may_have_index(table):
        table = table.without_index()
    if table.values.shape[1] == 2 and (column := _count_column(table)) is not None:
        return _with_counts(table, column)
    if table.values.shape[1] == 2 and _may_have_index(table):
        table = table.without_index()
    if table.header and _COUNT_NAME.fullmatch(table.header[0]):
        raise InputError(f"{table.name} has counts and no values. Name the columns 'value,count'.")
    variances = _vector(
        table,
        "Eigenvalues are one column, one row, or two columns of values and counts. A matrix is "
        "read by --covariance, and rows of features by --data.",
    )
    return _with_notes(from_variances(variances, name=table.name), table)


def read_covariance(source: Source) -> Covariance:
    """Σ as a square matrix."""
    table = _without_named_index(read_table(source, name="covariance", square=True))
    rows, columns = table.values.shape
    if columns == rows + 1 and _may_have_index(table):
        table = table.without_index()
    elif rows == columns + 1 and table.layout and _is_numbering(table.values[0]):
        table = table.without_first_row()
    elif rows != columns:
        raise InputError(
            f"{table.name} is {rows}×{columns}, and a covariance is square. Rows of features are "
            "read by --data, and a list of variances by --eigenvalues."
        )
    return _with_notes(from_matrix(table.values, name=table.name), table)


def read_data(source: Source) -> Covariance:
    """The sample covariance of rows of features."""
    table = _rows(source, "data")
    for name in filter(_RESPONSE_NAME.fullmatch, table.header or ()):
        table = table.noting(f"column {name!r} was used as a feature. Delete it if it is not one.")
    values = table.values
    if len(values) == values.shape[1] > 2 and np.allclose(values, values.T, rtol=1e-4, atol=0):
        table = table.noting("it is a symmetric matrix. If it is Σ itself, use --covariance.")
    return _with_notes(from_rows(table.values, name=table.name), table)


def read_signal(source: Source) -> Numbers:
    """w*, as one column or one row."""
    table = _without_headings(read_table(source, name="signal"))
    if table.values.shape[1] == 2:
        _refuse_doubt(table)
        if _may_have_index(table):
            table = table.without_index()
    values = _vector(table, "A signal is one column or one row.")
    index = table.index
    if index is not None and index.size > 1 and _is_whole(index) and not _is_numbering(index):
        raise InputError(
            f"{table.name}: a column numbers the rows, but not in order from 0 or 1. "
            "List every coordinate in order, zeros included, or delete that column."
        )
    return Numbers(values, f"{table.name}: {values.size} coordinates", table.notes)


def read_points(source: Source) -> Numbers:
    """Points, one in each row."""
    table = _rows(source, "hull")
    count, dimension = table.values.shape
    label = f"{table.name}: {count} point{'s' * (count > 1)} in dimension {dimension}"
    return Numbers(table.values, label, table.notes)


def _with_notes(covariance: Covariance, table: Table) -> Covariance:
    return replace(covariance, notes=table.notes + covariance.notes)


def _is_whole(values: np.ndarray) -> bool:
    return bool(np.all(values == np.floor(values)))


def _is_numbering(values: np.ndarray) -> bool:
    return values[0] in (0, 1) and bool(np.all(np.diff(values) == 1))


def _names(table: Table) -> tuple[str, ...]:
    """The names of the columns, if there are any."""
    names = table.header or (table.layout.comment if table.layout else ())
    return names[-table.values.shape[1] :]


def _may_have_index(table: Table) -> bool:
    rows, columns = table.values.shape
    if table.index is not None or min(rows, columns) < 2:
        return False
    return bool(table.layout or table.header) and _is_numbering(table.values[:, 0])


def _without_named_index(table: Table) -> Table:
    for column, name in enumerate(table.header or ()):
        # An unnamed column is an index only at the left, where pandas and R put it.
        if (
            (name or column == 0)
            and _INDEX_NAME.fullmatch(name)
            and _is_whole(table.values[:, column])
        ):
            if table.values.shape[1] == 1:
                raise InputError(f"{table.name} has an index, {excerpt(name)}, and no values.")
            return _without_named_index(table.without_index(column))
    names = _names(table)
    if names and _PLACE_NAME.fullmatch(names[0]) and _may_have_index(table):
        return table.without_index()
    return table


def _without_headings(table: Table) -> Table:
    """Leaves out a named index, and the 0,1,2,… that pandas writes over unnamed columns."""
    layout, (rows, columns) = table.layout, table.values.shape
    if layout is None or table.header or rows < 2 or not _is_numbering(table.values[0]):
        return _without_named_index(table)
    number, text = layout.first
    fields = split(text, layout.delimiter)[layout.labelled :]
    if not (counts_up(fields, 0) or (columns >= 4 and counts_up(fields, 1))):
        return _without_named_index(table)
    if columns >= 16 or (columns >= 4 and not _is_whole(table.values[1:])):
        return table.without_first_row()
    raise InputError(
        f"{table.name}, line {number}: {excerpt(text)} could be values, or the header that pandas "
        "writes over unnamed columns. If it is a header, delete it. If not, write its first "
        f"number as {fields[0].strip()}.0, or put a line of column names above it."
    )


def _refuse_doubt(table: Table) -> None:
    if table.layout and table.layout.doubt and table.index is None:
        raise InputError(table.layout.doubt)


def _vector(table: Table, expected: str) -> np.ndarray:
    rows, columns = table.values.shape
    if min(rows, columns) > 1:
        raise InputError(f"{table.name} has {rows} rows and {columns} columns. {expected}")
    return table.values.ravel()


def _count_column(table: Table) -> int | None:
    """Which of two columns holds counts, if either does."""
    for column, name in enumerate(_names(table)):
        if _COUNT_NAME.fullmatch(name):
            return column
    _refuse_doubt(table)
    first, second = table.values.T
    could_count = _is_whole(second) and second.min() >= 1
    if len(first) == 1:
        if could_count:
            raise InputError(
                f"{table.name}: the one row, {first[0]:g} and {second[0]:g}, could be two "
                "eigenvalues, or a value and its count. Put two eigenvalues in one column, or "
                "name the columns 'value,count'."
            )
        return None
    if _may_have_index(table):
        if could_count:
            raise InputError(
                f"{table.name}: the first column runs {first[0]:g}, {first[1]:g}, …, so it could "
                "be an index before eigenvalues, or eigenvalues before counts. Name the columns "
                "'index,value' or 'value,count' in a header."
            )
        return None
    if len(second) > 2 and _is_numbering(second) and (table.layout or table.header):
        raise InputError(
            f"{table.name}: the second column runs {second[0]:g}, {second[1]:g}, …, so it could "
            "be an index or counts. Delete it, or name the columns 'value,count' in a header."
        )
    return 1


def _with_counts(table: Table, column: int) -> Covariance:
    variances, counts = table.values[:, 1 - column].copy(), table.values[:, column].copy()
    bad = (counts < 1) | (counts != np.floor(counts))
    if bad.any():
        row = int(bad.argmax())
        raise InputError(
            f"{table.name}, row {row + 1}: the count {counts[row]:.15g} is not a whole number of "
            "at least 1. Two columns are read as values and then counts, unless a header says "
            "'count,value'. A matrix is read by --covariance."
        )
    side = ("left", "right")[column]
    table = table.noting(f"the {side} column was read as how often each eigenvalue occurs.")
    return _with_notes(from_variances(variances, counts, name=table.name), table)


def _rows(source: Source, name: str) -> Table:
    table = _without_headings(read_table(source, name=name))
    names = _names(table)
    if not _may_have_index(table) or (names and _COORDINATE_NAME.fullmatch(names[0])):
        return table
    start = int(table.values[0, 0])
    if len(table.values) == 2:
        return table.noting(f"the first column, {start} and {start + 1}, was read as values.")
    raise InputError(
        f"{table.name}: the first column runs {start}, {start + 1}, {start + 2}, …, so it could "
        "be an index or values. In a header, name it 'index' to leave it out, or 'x1' to keep it."
    )
