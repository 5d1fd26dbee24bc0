"""A file, an array or a data frame, as a checked 2-D array of floats."""

import csv
import gzip
import os
import re
import warnings
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from io import BufferedReader
from numbers import Real
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from boundcalc.errors import InputError
from boundcalc.inputs import formats, limits
from boundcalc.inputs.choices import NO_CHOICES, Choices, Request, excerpt
from boundcalc.inputs.table import Table
from boundcalc.inputs.text_blocks import blocks
from boundcalc.inputs.text_layout import is_word
from boundcalc.inputs.text_tables import read_text

Source = str | os.PathLike[str] | ArrayLike  # which takes in lists and data frames


def path_and_part(source: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """Splits `FILE:NAME`, for the formats that hold several arrays or sheets."""
    text = os.fsdecode(source)
    named = re.fullmatch(r"(.*\.(?:npz|mat|xls[xm])):([^/\\]+)", text, re.I)
    return Path(os.path.expanduser(named[1] if named else text)), named[2] if named else None


def read_table(
    source: Source,
    *,
    name: str,
    choices: Choices = NO_CHOICES,
    square: bool = False,
    vector: bool = False,
) -> Table:
    """Reads `source`, which messages call `name` unless it is a file."""
    if not isinstance(source, str | os.PathLike):
        return _from_memory(source, Request(name, choices, square, vector))
    path, part = path_and_part(source)
    request = Request(path.name, choices, square, vector)
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            table = _from_file(file, path, part, request)
    except (InputError, MemoryError):
        raise
    except csv.Error as error:
        raise InputError(f"{path.name} is not a table of numbers: {error}.") from error
    except Exception as error:  # the libraries raise errors of every type on a damaged file
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        kind = f"a {path.suffix} file" if path.suffix else "a table"
        raise InputError(f"{path.name} is damaged, or is not {kind}: {error}") from error
    return replace(table, from_file=True)


def _from_file(file: BufferedReader, path: Path, part: str | None, request: Request) -> Table:
    name, start = request.name, file.peek(128)[:128]
    ending = Path(path.name.lower().removesuffix(".gz")).suffix
    if start.startswith(b"\x1f\x8b"):
        file = BufferedReader(gzip.GzipFile(fileobj=file))
        start = file.peek(128)[:128]
    if ending == ".npy":
        return _from_array(formats.read_npy(file, request), request)
    if ending == ".npz":
        return _from_array(formats.read_npz(file, part, request), _of_part(request, part))
    if ending == ".mat" and b"\0" in start:  # Octave and save -ascii write text under this ending
        array, part = formats.read_mat(file, part, request)
        return _from_array(array, _of_part(request, part))
    if start.startswith(b"PAR1\x15"):
        array, names, labels = formats.read_parquet(file, request)
        return _from_array(array, request, names, labels, owned=True)
    if start.startswith(b"PK\x03\x04"):
        text, part = formats.read_xlsx(file, name, part)
        return read_text(text, _of_part(request, part))
    if start.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"{name} is UTF-16, not UTF-8. Save it again: in Excel, as 'CSV UTF-8'.")
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is an .xls workbook, or has a password. Save it as plain .xlsx.")
    if part:
        raise InputError(f"{name} is text, and has no part {part!r}.")
    limits.check_size(path.stat().st_size, limits.MAX_TEXT_BYTES, "bytes", name)
    with closing(blocks(file, name, vector=request.vector)) as text:
        return read_text(text, request)


def _of_part(request: Request, part: str | None) -> Request:
    return replace(request, name=f"{request.name}:{part}") if part else request


def _from_memory(source: object, request: Request) -> Table:
    name = request.name
    if hasattr(source, "toarray"):
        raise InputError(f"{name} is a sparse matrix. Pass its .toarray() instead.")
    if isinstance(source, range):
        request.check_shape(max((source.stop - source.start) // source.step, 0))
    request.check_shape(*getattr(source, "shape", ()), labelled=True)
    try:
        array = np.asanyarray(source)
    except ValueError as error:
        raise InputError(f"{name} is not a table: its rows differ in length.") from error
    if not array.ndim:
        raise InputError(
            f"{name} must be a vector or a table of numbers, not {type(source).__name__}. Give a "
            "path, an array, a list or a data frame."
        )
    request.check_shape(*array.shape, labelled=True)
    columns = list(getattr(source, "columns", ())) if array.ndim == 2 and array.size else []
    names = tuple(map(str, columns))
    if not any(isinstance(column, str) for column in columns):
        return _from_array(array, request, names, named=False)
    labelled = len(names) > 1 and all(isinstance(x, str) and is_word(x) for x in array[:, 0])
    table = _from_array(array, request, names, [0] * labelled)
    numbers = all(re.fullmatch(r"-?\d+\.[\d.]+(e[-+]?\d+)?", column) for column in names)
    if numbers and not request.choices.header:
        return table.doubting(
            f"the column names are numbers, such as {names[0]}, and were not used. If they are "
            "the first row, read the file again with pandas' header=None."
        )
    return table


def _from_array(
    array: np.ndarray,
    request: Request,
    names: tuple[str, ...] = (),
    labels: Sequence[int] = (),
    *,
    named: bool = True,
    owned: bool = False,
) -> Table:
    """`names` are a header if the columns were `named`, and not just numbered."""
    name = request.name
    if fields := array.dtype.names:
        if array.ndim != 1 or any(array.dtype[field].shape for field in fields):
            raise InputError(f"{name} holds nested records. Give a plain array of numbers.")
        numeric = all(array.dtype[field].kind in "biufc" for field in fields)
        columns = [array[field] if numeric else array[field].astype(object) for field in fields]
        array, names = np.ma.column_stack(columns), fields
    if array.ndim not in (1, 2):
        raise InputError(
            f"{name} must be a vector or a table of numbers, and its shape is {array.shape}."
        )
    if array.size == 0:
        raise InputError(f"{name} is empty: its shape is {array.shape}.")
    table = Table(array.reshape(len(array), -1), name, header=names * named, names=names)
    if request.choices.header and not names:
        table = table.with_first_row_as_header()
    table = table.without_chosen(request.choices, labels)
    request.check_shape(*table.values.shape)
    table = replace(table, values=_floats(table, owned=owned), names=table.header)
    return table.noting("True and False were read as 1 and 0.") if array.dtype == bool else table


def _floats(table: Table, *, owned: bool) -> np.ndarray:
    """The values as finite floats: a copy, unless they are `owned`."""
    if np.ma.isMaskedArray(table.values):
        _refuse_first(np.ma.getmaskarray(table.values), table, "is masked")
    array = np.asarray(table.values)
    if array.dtype == object:
        real = np.vectorize(lambda x: isinstance(x, Real | Decimal | np.bool_), otypes=[bool])
        _refuse_first(~real(array), table, "is not a number")
    else:
        formats.require_numeric(array.dtype, table.name)
    if array.dtype.kind == "c":
        _refuse_first(array.imag != 0, table, "is complex, and only real numbers can be used")
        array = array.real
    try:
        values = array.astype(np.float64, copy=not owned)
    except OverflowError as error:
        raise InputError(f"{table.name} holds a number that is too large for float64.") from error
    _refuse_first(~np.isfinite(values), table, "is not finite: NaN and ∞ cannot be used")
    return values


def _refuse_first(bad: np.ndarray, table: Table, fault: str) -> None:
    if bad.any():
        row, column = map(int, np.unravel_index(bad.argmax(), bad.shape))
        value, place = excerpt(str(table.values[row, column])), table.place(column)
        hint = f" --drop {place} leaves the column out." * bool(table.header)
        raise InputError(f"{table.name}, row {row + 1}, column {place}: {value} {fault}.{hint}")
