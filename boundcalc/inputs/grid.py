"""A grid of cells, which is what every format becomes before anything is made of it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real

import numpy as np

from boundcalc.errors import InputError
from boundcalc.inputs import limits
from boundcalc.model.covariance.rounding import DECOMPOSED_IN_FLOAT32
from boundcalc.numerics.numbers import Floats

MISSING = re.compile(
    r"|[-+]?nan|nat|n/?a|<na>|null|none|missing|#(n/a|nv|[a-z/0]+[!?]|#+)|[-?.]+", re.I
)
_INFINITE = re.compile(r"[-+]?inf(inity)?", re.I)

Text = dict[int, dict[int, str]]


def is_word(cell: str) -> bool:
    """Whether a cell could be a name, and not a damaged or missing number such as 5kg or NA."""
    if MISSING.fullmatch(cell) or _INFINITE.fullmatch(cell):
        return False
    return not re.match(r'[^\w#"]*\d', cell) or bool(re.search(r"[^\W\d]{4}", cell))


def excerpt(text: str) -> str:
    """A user's text, quoted and short enough for a message."""
    text = text.strip()
    return repr(text if len(text) <= 40 else text[:39] + "…")


@dataclass(frozen=True, eq=False)
class Grid:
    """`values` is NaN wherever a cell holds no finite number.

    `text` has, by row and column, what those cells do hold, and any cells beyond the grid's width.
    In text files and sheets, which are `free_form`, it also has every cell of the first rows as it
    was written. A row is then a line of the file. `comments` has the lines that start like one,
    which are blank rows unless they are shaped like the labelled rows around them. Other formats
    may store the `names` of their columns and the `labels` of their rows.
    """

    name: str
    values: Floats
    text: Text = field(default_factory=dict)
    names: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    free_form: bool = False
    comments: dict[int, list[str]] = field(default_factory=dict)
    may_be_one_column: bool = False  # every line is like 1,5 or 1 500

    def cell(self, row: int, column: int) -> str:
        if (written := self.text.get(row, {}).get(column)) is not None:
            return written
        value = self.values[row, column] if column < self.values.shape[1] else math.nan
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")

    def cells(self, row: int) -> list[str]:
        """Up to the last that is not empty."""
        width = max(self.values.shape[1], max(self.text.get(row, ()), default=0) + 1)
        cells = [self.cell(row, column) for column in range(width)]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def where(self, row: int) -> str:
        return f"{'line' if self.free_form else 'row'} {row + 1}"

    def quoted(self, row: int) -> str:
        return f"{self.where(row)} ({excerpt(', '.join(self.cells(row)[:20]))})"


def real_parts(values: np.ndarray, text: Text) -> Floats:
    """The values as floats, in place if they are. What is no real number moves into `text`."""
    faulty = np.isinf(values)
    if np.iscomplexobj(values):
        # numpy.linalg.eigvals leaves imaginary parts at the level of rounding.
        largest = np.abs(values).max(where=np.isfinite(values), initial=0)
        faulty |= np.abs(values.imag) > DECOMPOSED_IN_FLOAT32 * largest
    for row, column in np.argwhere(faulty).tolist():
        text.setdefault(row, {}).setdefault(column, str(values[row, column]))
    reals = np.ascontiguousarray(values.real, float)
    reals[faulty] = np.nan
    return reals


def from_columns(
    name: str, columns: Sequence[np.ndarray], names: Sequence[str] = (), labels: Sequence[str] = ()
) -> Grid:
    """For columns that may differ in type."""
    is_complex = any(map(np.iscomplexobj, columns))
    values = np.full((len(columns[0]), len(columns)), np.nan, complex if is_complex else float)
    text: Text = {}
    for index, column in enumerate(columns):
        if column.dtype.kind in "biufc":
            values[:, index] = column
            continue
        for row, cell in enumerate(column):
            try:
                if isinstance(cell, Real | Decimal | np.bool_):
                    values[row, index] = float(cell)
                else:
                    text.setdefault(row, {})[index] = str(cell)
            except OverflowError:
                raise InputError(f"{name} holds a number that is too large for float64.") from None
    return Grid(name, real_parts(values, text), text, tuple(names), tuple(labels))


def from_array(
    name: str, array: np.ndarray, names: Sequence[str] = (), labels: Sequence[str] = ()
) -> Grid:
    """A copy of the array. A vector is one column, and the fields of records are columns."""
    fields = array.dtype.names or ()
    if array.ndim not in ((1,) if fields else (1, 2)) or any(array.dtype[f].shape for f in fields):
        raise InputError(f"{name} must be a vector or a table, and its shape is {array.shape}.")
    if array.size == 0:
        raise InputError(f"{name} is empty: its shape is {array.shape}.")
    limits.check_shape(name, *array.shape)
    if fields:
        return from_columns(name, [array[key] for key in fields], fields)
    if array.dtype.kind not in "biufcO":
        held = "text" if array.dtype.kind in "SUT" else f"values of type {array.dtype}"
        raise InputError(f"{name} holds {held}, not numbers.")
    array = array.reshape(len(array), -1)
    if array.dtype == object:
        return from_columns(name, list(np.ma.filled(array, np.nan).T), names, labels)
    values = array.astype(complex if np.iscomplexobj(array) else float, order="C")
    text: Text = {}
    reals = real_parts(np.asarray(np.ma.filled(values, np.nan)), text)
    return Grid(name, reals, text, tuple(names), tuple(labels))
