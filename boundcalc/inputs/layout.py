"""The structural rules that find the header, the row labels and the numbers in a grid."""

import re
from itertools import takewhile

import numpy as np

from boundcalc.errors import InputError
from boundcalc.inputs.doubts import stands_apart
from boundcalc.inputs.grid import MISSING, Grid, is_word
from boundcalc.inputs.options import TableOptions
from boundcalc.inputs.table import DataTable, counted, is_numbering, is_whole
from boundcalc.model.observations import Rows

_EXAMINED = 200  # rows
# A date, or a code such as 2330.TW or 1007_s_at, and not 5kg.
_CODE = re.compile(r"\d+(([-/.:])\d+\2\d+([ T].*)?|[._-][A-Za-z]\w*|[_-]\d+|Q\d)")
_YES_OR_NO = re.compile(r"yes|no|[yntf]", re.I)
_UNIT = re.compile(r"[(\[].*[)\]]")
_LABELS_NAME = re.compile(
    r"(.*[ _.])?(id|name|label|code)|(sample|subject|gene|probe|country|date|time|wavelength)s?",
    re.I,
)
_CASE = r"(sample|subject|patient|participant|person|user|case|record|row|obs(ervation)?)"
# The capitals tell SampleID from lipid.
_INDEX_NAME = re.compile(
    rf"(?i:#|unnamed: 0(\.\d)?|\.\.\.1|index|idx|(.*[ _.-])?id|row( ?names?)?|row\.names"
    rf"|{_CASE}[ _.]?(id|no\.?|nr|num(ber)?))|.*[a-z]I[Dd]"
)
_PLACE_NAME = re.compile(r"[ijk]|n[or]\.?|rank|pc|comp(onent)?|coordinate|feature|point|name", re.I)


def _counts_up(cells: list[str]) -> bool:
    """As the header that pandas writes for an array does. 0.0, 1.0, … are values."""
    starts = (0, 1) if len(cells) > 2 else (0,)
    return any(cells == [str(i + start) for i in range(len(cells) or 1)] for start in starts)


def _holds_labels(grid: Grid, rows: Rows, column: int) -> bool:
    """Names, dates or codes, and neither damaged numbers nor a feature that is yes or no."""
    if not np.isnan(grid.values[rows, column]).all():
        return False
    cells = [grid.cell(row, column) for row in rows[:_EXAMINED]]
    if all(map(_YES_OR_NO.fullmatch, cells)) and len(set(cells)) < len(cells):
        return False
    return any(map(is_word, cells)) or all(map(_CODE.fullmatch, cells))


class _Top:
    """The first rows of a text file or a sheet, among which are the titles and the header."""

    def __init__(self, grid: Grid) -> None:
        self.grid, has_number = grid, np.asarray(~np.isnan(grid.values).all(axis=1))
        numbered = np.flatnonzero(has_number)
        if not numbered.size:
            raise InputError(
                f"{grid.name} has no numbers like 1234.5, with no units or thousands marks. Its "
                f"last row is {grid.quoted(max(grid.text))}."
            )
        # The rows that follow any header show which columns hold numbers.
        self.later = numbered[min(len(numbered) // 2, _EXAMINED) :][:_EXAMINED]
        self.numeric = np.asarray(~np.isnan(grid.values[self.later]).all(axis=0))
        self.first, self.last = np.flatnonzero(self.numeric)[[0, -1]].tolist()
        self.width, self.size = len(self.numeric), int(self.numeric.sum())
        has_number[list(grid.text)] = True
        self.rows = np.flatnonzero(has_number)

    def over_numbers(self, cells: list[str]) -> list[str]:
        return [cell for cell, numeric in zip(cells, self.numeric, strict=False) if numeric]

    def has_number(self, row: int) -> bool:
        return not np.isnan(self.grid.values[row, self.numeric]).all()

    def has_word(self, row: int) -> bool:
        """Where a number belongs."""
        cells = self.over_numbers(self.grid.cells(row))
        damaged = [cell for cell in cells if not MISSING.fullmatch(cell)]
        return any(map(is_word, cells)) or (len(damaged) > 1 and not self.has_number(row))

    def names_in(self, cells: list[str]) -> list[str]:
        """A name for each column, or none if there are too few or too many cells for that."""
        first_column = self.grid.values[self.later, 0]
        has_labels = np.isnan(first_column).all() or np.all(np.diff(first_column) == 1)
        if 1 < len(cells) == self.width - 1 == self.last and cells[0] and has_labels:
            return ["", *cells]  # R gives no name to its row labels
        if self.last < len(cells) <= self.width:
            return cells + [""] * (self.width - len(cells))
        return []

    def is_names(self, row: int) -> bool:
        cells = self.grid.cells(row)
        return bool(self.names_in(cells)) and self.has_word(row) and not self.has_number(row)

    def is_title(self, row: int) -> bool:
        cells = self.grid.cells(row)
        is_full = self.last < len(cells) <= self.width
        return not cells or (not is_full and is_word(next(filter(None, cells))))

    def may_be_row(self, row: int, *, after_header: bool) -> bool:
        """Whether what looks like a title could be a row that lacks a value, or has stray words."""
        cells = self.grid.cells(row)
        if len(cells) > self.width:
            tail = cells[-self.size :]
            is_numbered_title = self.size == 1 and len(cells) > 2 and tail[0].isdigit()
            is_numbers = all(re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?", cell) for cell in tail)
            return is_numbers and not is_numbered_title
        if self.has_word(row):
            return False
        was_written_full = len(self.grid.text.get(row, ())) >= self.width
        return after_header or self.has_number(row) or (was_written_full and self.size == 1)

    def stands_apart(self, row: int) -> bool:
        below = self.rows[self.rows > row][:_EXAMINED]
        values = self.grid.values[np.append(row, below)][:, self.numeric]
        return stands_apart(values[0], values[1:])

    def is_header_with_numbers(self, row: int) -> bool:
        """Whether the structure leaves no doubt of that."""
        grid, cells = self.grid, self.grid.cells(row)
        below = self.rows[self.rows > row][:_EXAMINED]
        if not (below.size and (names := self.names_in(cells))):
            return False
        if len(cells) == self.last and not self.numeric[0]:
            return not is_word(cells[0])  # no row of numbers lacks its label
        corner, over = names[0], self.over_numbers(names)
        words = sum(map(is_word, over))
        numbers = [cell for cell in over if cell and not is_word(cell)]
        is_index = len(below) > 1 and is_numbering(grid.values[below, 0])
        labels = [grid.cell(other, 0) for other in below[: self.width - 1]]
        repeats_names = len(labels) > 1 and labels == names[1 : len(labels) + 1]
        if not corner:  # as pandas and R leave it, above their row labels
            is_codes = repeats_names and all(map(str.isdigit, labels))
            is_labelled = any(map(is_word, labels)) or all(map(_CODE.fullmatch, labels))
            return bool(words or is_index or is_codes or is_labelled or _counts_up(numbers))
        if words:
            is_mostly_names = words >= max(2, len(numbers))
            return is_mostly_names or is_index or (len(numbers) > 1 and _counts_up(numbers))
        if _LABELS_NAME.fullmatch(corner) and not _LABELS_NAME.fullmatch(labels[0]):
            is_codes = len(set(over)) == len(over) > 1 and all(map(str.isdigit, over))
            return is_codes or _counts_up(over) or self.stands_apart(row)
        if _counts_up(over) and self.size >= 4:
            return (self.size >= 16 and over[0] == "0") or not is_whole(
                grid.values[below][:, self.numeric]
            )
        return repeats_names and is_word(corner)


def _find_header(top: _Top, told: bool | None) -> tuple[list[str], list[int], Rows]:
    """The names of the columns, the rows that are skipped, and the rows of numbers."""
    grid = top.grid

    def is_heading(row: int) -> bool:
        return (told is not False and top.is_names(row)) or top.is_title(row)

    heading = list(takewhile(is_heading, map(int, top.rows[:-1])))
    named = [row for row in heading if top.is_names(row)]
    if not named and heading and top.is_header_with_numbers(heading[-1]):
        named = heading[-1:]
    after = heading[heading.index(named[-1]) + 1 :] if named else heading[-1:]
    start = next((row for row in after if top.may_be_row(row, after_header=bool(named))), None)
    first = int(top.rows[len(heading)])
    if not named and told is not False and top.is_header_with_numbers(first):
        heading, named, start = [*heading, first], [first], None
    heading = [row for row in heading if start is None or row < start]

    names: list[str] = []
    if named:
        # Beside the header there may be a row of units, or a title that has as many words.
        def informative(row: int) -> tuple[int, int]:
            cells = {cell for cell in grid.cells(row) if cell and not _UNIT.fullmatch(cell)}
            return len(cells), -row if top.size > 2 else row

        row = max(named, key=informative)
        heading, names = [other for other in heading if other != row], top.names_in(grid.cells(row))
        return names, heading, top.rows[len(heading) + 1 :]

    rows = top.rows[len(heading) :]
    comment = grid.comments.get(rows[0] - 1, [])  # numpy.savetxt writes its header so
    names = comment if len(comment) == top.width else []
    if names and not all(is_word(cell) or not cell for cell in top.over_numbers(names)):
        names = names if told or _LABELS_NAME.fullmatch(names[0]) else []
    # Names with spaces in them, between spaces, look like a title.
    has_names = names or (heading and len(grid.cells(heading[-1])) > top.width)
    if told and len(rows) > 1 and (not has_names or top.stands_apart(rows[0])):
        return top.names_in(grid.cells(rows[0])) or [""] * top.width, heading, rows[1:]
    return ([] if told is False else names), heading, rows


def _refuse_stray_rows(table: DataTable, top: _Top) -> None:
    """Rows that are too long, a second table, and notes below the table."""
    grid, start = table.grid, table.rows[0]
    for row, cells in grid.text.items():
        if row < start:
            continue
        if max(cells) >= top.width and (count := len(grid.cells(row))) > top.width:
            raise InputError(
                f"{grid.name}, {grid.quoted(row)} has {count} cells, and other rows have "
                f"{top.width}. Look for a stray separator, or start a line of text with #."
            )
        if row == start or (top.first not in cells and top.last not in cells):
            continue
        is_after_blank = row - 1 not in grid.text and not top.has_number(row - 1)
        repeats_header = table.header and tuple(grid.cells(row)) == table.header
        if repeats_header or (is_after_blank and not top.has_number(row) and top.has_word(row)):
            raise InputError(
                f"{grid.name}, {grid.quoted(row)} starts a second table, or notes below the first. "
                "Keep one table in a file, and start a line of text with #."
            )


def _free_form_table(grid: Grid, options: TableOptions) -> DataTable:
    top = _Top(grid)
    names, skipped, rows = _find_header(top, options.header)
    header = tuple(name.strip('"') for name in names)
    # Margins are the empty columns with no name at either side.
    used = ~np.isnan(grid.values[rows[0] :]).all(axis=0) | np.array(names or "", bool)
    for cells in (cells for row, cells in grid.text.items() if row >= rows[0]):
        used[[column for column, cell in cells.items() if cell and column < top.width]] = True
    first, last = np.flatnonzero(used)[[0, -1]].tolist()
    table = DataTable(grid, options, rows, list(range(first, last + 1)), header)
    _refuse_stray_rows(table, top)
    if skipped:
        table.notes.append(f"skipped {', '.join(map(grid.quoted, skipped[:3]))}")
    if comments := len(grid.comments.keys() - grid.text.keys()):
        table.notes.append(f"skipped {counted(comments, 'comment')}")
    if top.size == 1 and not top.numeric[first]:
        for row in (row for row in skipped if top.is_names(row) and is_word(grid.cell(row, first))):
            table.doubt(f"{grid.quoted(row)} is skipped", "If it is a row, give it a number.")
    return table


def find_table(grid: Grid, options: TableOptions) -> DataTable:
    """The header and the rows, with all their columns."""
    if grid.free_form:
        return _free_form_table(grid, options)
    count, width = grid.values.shape
    table = DataTable(grid, options, np.arange(count), list(range(width)), grid.names)
    if options.header and not grid.names:
        table.take_first_row_as_header()
    return table


def leave_out_labels(table: DataTable) -> None:
    """A first column of text, or one under an empty corner, labels the rows."""
    column = table.columns[0]
    if len(table.columns) == 1 or column == table.response:
        return
    is_corner = bool(table.header) and not any(table.header[: column + 1]) and any(table.header)
    is_first = not any(table.grid.cell(table.rows[0], left) for left in range(column))
    # A covariance repeats its header down the side, whatever the names look like.
    side = [table.grid.cell(row, column) for row in table.rows[:_EXAMINED]]
    is_repeated = side == list(table.names[1 : _EXAMINED + 1])
    if is_first and (is_corner or is_repeated or _holds_labels(table.grid, table.rows, column)):
        table.take_as_labels(column)


def _is_index(table: DataTable, column: int) -> bool:
    """Whether its name and its values agree that it only tells the rows apart."""
    name = table.name_of(column)
    if _INDEX_NAME.fullmatch(name) or not any(table.header[: column + 1]):
        return is_whole(table.column(column)) and any(table.header)
    if column != table.columns[0] or len(table.columns) == 1 or len(table.rows) == 1:
        return False
    values = table.column(column)
    if re.fullmatch(r"X(\.\d)?", name):  # what read.csv makes of the row numbers of write.csv
        return "Y" not in table.header and values[0] == 1 and is_numbering(values)
    if re.fullmatch(_CASE, name, re.I):
        return is_whole(values) and len(np.unique(values)) == len(values)
    return bool(_PLACE_NAME.fullmatch(name)) and is_numbering(values)


def leave_out_index(table: DataTable) -> None:
    for column in table.columns if table.header else ():
        if column != table.response and _is_index(table, column):
            table.take_as_labels(column)


def transposed(table: DataTable) -> DataTable:
    """Its labels become the header. Any further columns of text are left out first."""
    leave_out_labels(table)
    text = [j for j in table.columns[:10] if _holds_labels(table.grid, table.rows, j)]
    table.leave_out(text, "as text")
    leave_out_index(table)
    table.refuse_text()
    grid = Grid(f"{table.name}, transposed", table.values.T, {}, table.labels, table.names)
    count, width = grid.values.shape
    return DataTable(
        grid, table.options, np.arange(count), list(range(width)), grid.names, notes=table.notes
    )
