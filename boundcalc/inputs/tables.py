"""A file, an array or a data frame, as a checked 2-D array of floats."""

import csv
import math
import os
import re
import zipfile
import zlib
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from boundcalc.errors import InputError, did_you_mean
from boundcalc.inputs.text_layout import Layout, excerpt
from boundcalc.inputs.text_tables import read_text

Source = Any  # a path, an array, nested lists, or a pandas DataFrame or Series

MAX_NUMBERS = 10**8
MAX_SIDE = 10**4
MAX_TEXT_BYTES = 3 * 10**9


@dataclass(frozen=True, eq=False)
class Table:
    """Finite numbers. A 1-D source is one column."""

    values: np.ndarray
    name: str
    notes: tuple[str, ...] = ()
    header: tuple[str, ...] | None = None
    index: np.ndarray | None = None  # a column that was set aside; NaN for text
    layout: Layout | None = None  # of a text file

    def noting(self, note: str) -> "Table":
        return replace(self, notes=(*self.notes, f"{self.name}: {note}"))

    def without_index(self, column: int = 0) -> "Table":
        rest = replace(
            self,
            values=np.delete(self.values, column, axis=1),
            header=self.header and self.header[:column] + self.header[column + 1 :],
            index=self.values[:, column].copy(),
        )
        return rest.noting(f"column {column + 1} was taken as row labels, and left out.")

    def without_first_row(self) -> "Table":
        index = None if self.index is None else self.index[1:]
        rest = replace(self, values=self.values[1:], index=index)
        return rest.noting("the first row numbers the columns, and was taken as a header.")


def read_table(source: Source, *, name: str, square: bool = False) -> Table:
    """Reads `source`, which messages call `name` unless it is a file.

    `square` lets a matrix that will be too large be refused from its first row.
    """
    if not isinstance(source, str | os.PathLike):
        return _from_memory(source, name, square)
    in_archive = re.fullmatch(r"(.*\.npz):([^/\\]+)", os.fspath(source), re.I)
    path = Path(os.path.expanduser(in_archive[1] if in_archive else source))
    try:
        if path.suffix.lower() in (".npy", ".npz"):
            return _from_numpy_file(path, in_archive[2] if in_archive else None, square)
        return _from_text_file(path, square)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except csv.Error as error:
        raise InputError(f"{path.name} is not a table of numbers: {error}.") from error


def _check_shape(shape: tuple[int, ...], name: str, square: bool, *, spare: int = 0) -> None:
    """`spare` rows and columns may yet turn out to be a header and an index."""
    sides = [max(side - spare, min(side, 1)) for side in shape]
    if square and max(sides, default=0) > MAX_SIDE:
        raise InputError(
            f"{name} is too large: it has {max(shape):,} rows or columns, and the limit for a "
            f"dense covariance is {MAX_SIDE:,}. Give its eigenvalues instead."
        )
    if math.prod(sides) > MAX_NUMBERS:
        raise InputError(
            f"{name} is too large: it has at least {math.prod(shape):,} numbers, and the limit "
            f"is {MAX_NUMBERS:,}."
        )


def _from_text_file(path: Path, square: bool) -> Table:
    name, size = path.name, path.stat().st_size
    if size > MAX_TEXT_BYTES:
        raise InputError(
            f"{name} is too large: it has {size:,} bytes, and the limit is {MAX_TEXT_BYTES:,}."
        )
    values, layout = read_text(path, lambda *shape: _check_shape(shape, name, square, spare=1))
    table = Table(values, name, header=layout.header, layout=layout)
    if layout.skipped:
        lines = ", ".join(f"line {number} ({excerpt(text)})" for number, text in layout.skipped)
        table = table.noting(f"skipped as a title or header: {lines}.")
    if layout.decimal_comma:
        table = table.noting("commas were read as decimal marks.")
    return table.without_index() if layout.labelled else table


def _from_numpy_file(path: Path, key: str | None, square: bool) -> Table:
    name = path.name if key is None else f"{path.name}:{key}"
    try:
        if path.suffix.lower() == ".npy":
            with path.open("rb") as file:
                array = _read_npy(file, name, square)
        else:
            with zipfile.ZipFile(path) as archive, archive.open(_member(archive, path, key)) as npy:
                array = _read_npy(npy, name, square)
    except InputError:
        raise
    except (ValueError, EOFError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{name} is damaged, or is not a {path.suffix} file: {error}") from error
    return _from_array(array, name)


def _member(archive: zipfile.ZipFile, path: Path, key: str | None) -> str:
    members = {member.removesuffix(".npy"): member for member in archive.namelist()}
    if not members:
        raise InputError(f"{path.name} holds no array.")
    if {"format", "shape", "data"} <= members.keys():
        raise InputError(f"{path.name} holds a sparse matrix. Save its .toarray() instead.")
    if key is None and len(members) > 1:
        raise InputError(
            f"{path.name} holds several arrays: {', '.join(members)}. Name one, as in "
            f"{path.name}:{next(iter(members))}."
        )
    if key is not None and key not in members:
        raise InputError(f"{path.name} holds no array {key!r}. {did_you_mean(key, members)}")
    return members[key or next(iter(members))]


def _read_npy(file: IO[bytes], name: str, square: bool) -> np.ndarray:
    """Looks at the shape and the type before anything is allocated."""
    npy = np.lib.format
    first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"{name} holds pickled Python objects, which are never loaded. Save it again after "
            ".astype(float)."
        )
    _check_shape((*shape, max(len(dtype.names or ()), 1)), name, square)
    for part in [dtype[field] for field in dtype.names] if dtype.names else [dtype]:
        _require_numeric(part, name)
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def _from_memory(source: Source, name: str, square: bool) -> Table:
    if hasattr(source, "toarray"):
        raise InputError(f"{name} is a sparse matrix. Pass its .toarray() instead.")
    _check_shape(tuple(getattr(source, "shape", ())), name, square)
    try:
        array = np.asanyarray(source)
    except ValueError as error:
        raise InputError(f"{name} is not a table: its rows differ in length.") from error
    _check_shape(array.shape, name, square)
    table = _from_array(array, name)
    columns = list(getattr(source, "columns", ()))
    if not any(isinstance(column, str) for column in columns):
        return table
    table = replace(table, header=tuple(map(str, columns)))
    if all(re.fullmatch(r"-?\d+\.[\d.]+(e[-+]?\d+)?", str(column)) for column in columns):
        return table.noting(
            f"the column names are numbers, such as {columns[0]}, and were not used. If they are "
            "the first row, read the file again with header=None."
        )
    return table


def _from_array(array: np.ndarray, name: str) -> Table:
    header = array.dtype.names
    if header:
        if array.ndim != 1 or any(array.dtype[field].shape for field in header):
            raise InputError(f"{name} holds nested records. Give a plain array of numbers.")
        columns = [_from_array(array[field], f"{name}, field {field!r}") for field in header]
        return Table(np.hstack([column.values for column in columns]), name, header=header)
    if array.ndim not in (1, 2):
        raise InputError(
            f"{name} must be a vector or a table of numbers, and its shape is {array.shape}."
        )
    if array.size == 0:
        raise InputError(f"{name} is empty: its shape is {array.shape}.")
    array = array.reshape(len(array), -1)
    _refuse_first(np.ma.getmaskarray(array), array, name, "is masked")
    array = np.asarray(array)
    if array.dtype == object:
        real = np.vectorize(lambda x: isinstance(x, Real | Decimal | np.bool_), otypes=[bool])
        _refuse_first(~real(array), array, name, "is not a number")
    else:
        _require_numeric(array.dtype, name)
    if array.dtype.kind == "c":
        _refuse_first(array.imag != 0, array, name, "is complex, and only real numbers can be used")
        array = array.real
    try:
        values = array.astype(np.float64)
    except OverflowError as error:
        raise InputError(f"{name} holds a number that is too large for float64.") from error
    _refuse_first(~np.isfinite(values), values, name, "is not finite: NaN and ∞ cannot be used")
    table = Table(values, name)
    return table.noting("True and False were read as 1 and 0.") if array.dtype == bool else table


def _require_numeric(dtype: np.dtype, name: str) -> None:
    if dtype.kind not in "biufc":
        held = "text" if dtype.kind in "SUT" else f"values of type {dtype}"
        raise InputError(f"{name} holds {held}, not numbers.")


def _refuse_first(bad: np.ndarray, array: np.ndarray, name: str, fault: str) -> None:
    if bad.any():
        row, column = np.unravel_index(bad.argmax(), bad.shape)
        value = excerpt(str(array[row, column]))
        raise InputError(f"{name}, row {row + 1}, column {column + 1}: {value} {fault}.")
