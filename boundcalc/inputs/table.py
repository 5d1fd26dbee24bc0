"""The rows and columns of a grid that hold its numbers, with an account of what was left out."""

import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from boundcalc.errors import InputError, did_you_mean
from boundcalc.inputs.grid import MISSING, Grid, excerpt
from boundcalc.inputs.options import TableOptions
from boundcalc.model.observations import Rows
from boundcalc.numerics.numbers import Floats

_SHOWN = 8  # columns in a message
_PLACE = re.compile(r"-?[0-9]{1,12}")
_NOT_REAL = re.compile(r"[-+]?inf(inity)?|[-+.\d]+e\+?\d{3,}|\(?[-+.\de]+[ij]\)?", re.I)


def is_whole(values: Floats) -> bool:
    return bool(np.all(values == np.floor(values)))


def is_numbering(values: Floats) -> bool:
    return values[0] in (0, 1) and bool(np.all(np.diff(values) == 1))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def refuse_doubt(name: str, cause: str, advice: str, *, as_is: bool) -> str:
    """A doubt is a refusal. If the user has overruled it, this gives the note that says so."""
    if not as_is:
        raise InputError(f"{name}: {cause}. {advice} Or --as-is takes the table as it stands.")
    return f"taken as it stands, though {cause}"


@dataclass(eq=False)
class DataTable:
    """`rows` and `columns` index the grid, so a column keeps its number when others are left out.

    `header` has a name for every column of the grid, or for none.
    """

    grid: Grid
    options: TableOptions
    rows: Rows
    columns: list[int]
    header: tuple[str, ...] = ()
    label_column: int | None = None
    response: int | None = None
    is_square: bool = False  # or is meant to be
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.width = max(self.columns) + 1

    @property
    def name(self) -> str:
        return self.grid.name

    @property
    def values(self) -> Floats:
        """It shares the grid's memory unless something in the middle is left out."""
        values = self.grid.values[self.rows[0] : self.rows[-1] + 1]
        if len(values) > len(self.rows):
            values = self.grid.values[self.rows]
        values = values[:, self.columns[0] : self.columns[-1] + 1]
        if values.shape[1] > len(self.columns):
            return values[:, np.subtract(self.columns, self.columns[0])]
        return values

    def column(self, column: int) -> Floats:
        return self.grid.values[self.rows, column]

    def name_of(self, column: int) -> str:
        return self.header[column] if self.header else ""

    @property
    def names(self) -> tuple[str, ...]:
        """Of the columns that are kept."""
        return tuple(self.header[column] for column in self.columns) if self.header else ()

    @property
    def labels(self) -> tuple[str, ...]:
        """Of the rows, unless they only count 0, 1, 2, … or 1, 2, 3, …."""
        if self.grid.labels:
            return tuple(self.grid.labels[row] for row in self.rows)
        if (column := self.label_column) is None or is_numbering(self.column(column)):
            return ()
        return tuple(self.grid.cell(row, column).strip('"') for row in self.rows.tolist())

    def called(self, *columns: int) -> str:
        """The columns, for a reader."""
        shown = [
            f"{column + 1}" + (f" ({excerpt(name)})" if (name := self.name_of(column)) else "")
            for column in columns[:_SHOWN]
        ]
        more = f" and {len(columns) - _SHOWN:,} more" if len(columns) > _SHOWN else ""
        return f"column{'s' * (len(columns) > 1)} {', '.join(shown)}{more}"

    def option(self, flag: str, column: int) -> str:
        """The flag with a value that means this column and no other."""
        name = self.name_of(column)
        if name[:1].isalpha() and shlex.quote(name) == name and self.header.count(name) == 1:
            return f"{flag} {name}"
        return f"{flag} {column - self.width if str(column + 1) in self.header else column + 1}"

    def find(self, flag: str, given: str) -> int:
        """The column that an option names, or places: 1 is the first, and -1 the last."""
        place = int(given) if _PLACE.fullmatch(given) else 0
        placed = (place - (place > 0)) % self.width if 0 < abs(place) <= self.width else None
        if self.header.count(given) > 1:
            raise InputError(f"{self.name} has several columns {given!r}. Give {flag} a place.")
        if given in self.header:
            named = self.header.index(given)
            if placed is not None and placed != named:
                self.doubt(
                    f"{given} is the name of column {named + 1}, and the place of another",
                    f"Give {self.option(flag, named)} for the first, or "
                    f"{self.option(flag, placed)} for {self.called(placed)}.",
                )
            return named
        if placed is not None:
            return placed
        hint = "It has no header, so give a place, or --header."
        if names := [name for name in self.header[:10_000] if 0 < len(name) < 100]:
            hint = did_you_mean(given, names)
            if len(names) > _SHOWN and not hint.startswith("Did"):
                hint = f"Its names start {', '.join(names[:_SHOWN])}."
        raise InputError(
            f"{self.name} has no column {excerpt(given)} for {flag}. Places run from 1 to "
            f"{self.width}. {hint}"
        )

    def doubt(self, cause: str, advice: str) -> None:
        self.notes.append(refuse_doubt(self.name, cause, advice, as_is=self.options.as_is))

    def leave_out(self, columns: Collection[int], reason: str) -> None:
        if gone := set(columns).intersection(self.columns):
            if len(gone) == len(self.columns):
                raise InputError(
                    f"{self.name} has no values left, after {self.called(*gone)} went {reason}."
                )
            self.columns = [column for column in self.columns if column not in gone]
            self.notes.append(f"left out {self.called(*sorted(gone))} {reason}")

    def take_as_labels(self, column: int) -> None:
        self.leave_out([column], "as row labels")
        if self.label_column is None:
            self.label_column = column

    def take_first_row_as_header(self) -> None:
        if len(self.rows) == 1:
            raise InputError(f"{self.name} has a header, and no row of numbers.")
        self.header = tuple(self.grid.cell(self.rows[0], j) for j in range(self.width))
        self.rows = self.rows[1:]

    def _drop_advice(self, column: int) -> str:
        fewest = len(self.rows) if self.is_square else 1 + (self.response is not None)
        if len(self.columns) <= fewest or column == self.response:
            return ""
        return f" {self.option('--drop', column)} leaves the column out."

    def refuse_text(self) -> None:
        """Afterwards, a cell that is no number is a missing value."""
        faulty = np.isnan(self.values)
        for index in np.flatnonzero(faulty.any(axis=1)):
            row = int(self.rows[index])
            for column in (self.columns[j] for j in np.flatnonzero(faulty[index])):
                if MISSING.fullmatch(cell := self.grid.cell(row, column)):
                    continue
                fault = "is not a number like 1234.5, with no units or thousands marks."
                if _NOT_REAL.fullmatch(cell):
                    fault = "is not a finite real number."
                elif column == self.response:
                    fault = "is not a number, and a response must be. Write two classes as ±1."
                if index == 0 and not self.header and len(self.rows) > 1 and not faulty[1].any():
                    fault += " If this row is a header, give --header."
                elif not self.options.transpose:
                    fault += self._drop_advice(column)
                place = f"{self.name}, {self.grid.where(row)}, {self.called(column)}"
                raise InputError(f"{place}: {excerpt(cell)} {fault}")

    def refuse_missing(self, *, rows_can_go: bool) -> None:
        """`rows_can_go` unless a row is a coordinate, since the later ones would then move up."""
        missing = np.isnan(self.values)
        if not (incomplete := missing.any(axis=1)).any():
            return
        rows_can_go &= int((~incomplete).sum()) > 1
        count = counted(int(incomplete.sum()), "row")
        if rows_can_go and self.options.complete_rows:
            self.rows = self.rows[~incomplete]
            self.notes.append(f"left out {count} with a missing value")
            return
        index, j = np.unravel_index(missing.argmax(), missing.shape)
        row, column = int(self.rows[index]), self.columns[j]
        advice = " Fill it in."
        if rows_can_go:
            advice = f" --complete-rows leaves out the {count} with a missing value."
        if self.header and missing[:, j].mean() > 0.2:
            advice += self._drop_advice(column)
        cell = self.grid.cell(row, column)
        raise InputError(
            f"{self.name}, {self.grid.where(row)}, {self.called(column)}: a value is missing"
            f"{f' ({excerpt(cell)})' if cell else ''}.{advice}"
        )

    def account(self) -> str:
        """One line that says what was read, and what was not."""
        size = f"{counted(len(self.rows), 'row')} and {counted(len(self.columns), 'column')}"
        header = (
            f"the header {excerpt(', '.join(self.header[:40]))}" if self.header else "no header"
        )
        return "; ".join([f"{self.name}: read {size}, with {header}", *self.notes]) + "."
