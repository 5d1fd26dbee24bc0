"""A file, an array or a data frame as a grid, each by its own library."""

import csv
import gzip
import io
import os
import re
import warnings
import zipfile
from collections.abc import Collection, Iterable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from boundcalc.errors import InputError, did_you_mean
from boundcalc.inputs import limits
from boundcalc.inputs.grid import Grid, excerpt, from_array, from_columns
from boundcalc.inputs.text import read_text

Source = str | os.PathLike[str] | ArrayLike  # which takes in lists and data frames

_NOT_READ = {
    (b"\xff\xfe", b"\xfe\xff"): "is UTF-16, not UTF-8. Save it again: in Excel, as 'CSV UTF-8'.",
    (b"\xd0\xcf\x11\xe0",): "is an .xls workbook, or has a password. Save it as plain .xlsx.",
    (b"MATLAB 7.3",): "is in MATLAB's format 7.3. Save it again with save(…, '-v7').",
}


def path_and_part(source: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """Splits `FILE:NAME`, where the name is that of an array, a sheet or a column."""
    text = os.path.expanduser(os.fsdecode(source))
    named = re.fullmatch(r"(.*\.\w+):([^/\\]+)", text, re.S)
    return (Path(named[1]), named[2]) if named and not os.path.exists(text) else (Path(text), None)


def has_parts(path: Path) -> bool:
    return path.suffix.lower() in (".npz", ".mat", ".xlsx", ".xlsm")


def read_grid(source: Source, name: str, *, vector: bool = False) -> Grid:
    """Messages call the source `name`, unless it is a file."""
    if not isinstance(source, str | os.PathLike):
        return _from_memory(source, name)
    path, part = path_and_part(source)
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
            return _from_file(file, path, part, vector)
    except (InputError, MemoryError):
        raise
    except csv.Error as error:
        raise InputError(f"{path.name} is not a table of numbers: {error}.") from error
    except Exception as error:  # the libraries raise errors of every type on a damaged file
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from error
        kind = f"a {path.suffix} file" if path.suffix else "a table"
        raise InputError(f"{path.name} is damaged, or is not {kind}: {error}") from error


def _from_file(file: io.BufferedReader, path: Path, part: str | None, vector: bool) -> Grid:
    name, ending = path.name, Path(path.name.lower().removesuffix(".gz")).suffix
    if file.peek(2).startswith(b"\x1f\x8b"):
        file = io.BufferedReader(gzip.GzipFile(fileobj=file))
    start = file.peek(128)[:128]
    for signatures, fault in _NOT_READ.items():
        if start.startswith(signatures):
            raise InputError(f"{name} {fault}")
    if ending == ".npz":
        return _read_npz(file, name, part)
    if ending == ".mat" and b"\0" in start:  # Octave and save -ascii write text under this ending
        return _read_mat(file, name, part)
    if start.startswith(b"PK\x03\x04"):
        return _read_xlsx(file, name, part)
    if part:
        raise InputError(f"{name} holds one table, so it has no part {part!r}.")
    if ending == ".npy":
        return _read_npy(file, name)
    if start.startswith(b"PAR1\x15"):
        return _read_parquet(file, name)
    if start.startswith(b"%%MatrixMarket"):
        return _read_matrix_market(path)
    limits.check_size(path.stat().st_size, limits.MAX_TEXT_BYTES, "bytes", name)
    # Only names and labels are not ASCII, so a wrong character loses no number.
    with io.TextIOWrapper(file, encoding="utf-8-sig", errors="replace") as text:
        return read_text(text, name, vector=vector)


def _from_memory(source: object, name: str) -> Grid:
    if isinstance(source, range):
        limits.check_shape(name, max((source.stop - source.start) // source.step, 0))
    limits.check_shape(name, *getattr(source, "shape", ()))
    try:
        array = np.asanyarray(source.toarray() if hasattr(source, "toarray") else source)
    except ValueError as error:
        raise InputError(f"{name} is not a table: its rows differ in length.") from error
    if not array.ndim:
        raise InputError(
            f"{name} must be a vector or a table of numbers, not {type(source).__name__}. Give a "
            "path, an array, a list or a data frame."
        )
    index = getattr(source, "index", None)  # of pandas; that of a list is a method
    labels = index if isinstance(index, Iterable) else ()
    is_named = all(isinstance(label, str) for label in labels)
    names = [str(column).strip() for column in getattr(source, "columns", ())]
    return from_array(name, array, names, list(labels) if is_named else ())


def _read_npy(file: IO[bytes], name: str) -> Grid:
    npy = np.lib.format
    is_first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"{name} holds pickled Python objects, which are never loaded. Save it again after "
            ".astype(float)."
        )
    limits.check_shape(name, *shape, max(len(dtype.names or ()), dtype.itemsize // 16, 1))
    file.seek(0)
    return from_array(name, npy.read_array(file, allow_pickle=False))


def _read_npz(file: IO[bytes], name: str, key: str | None) -> Grid:
    with zipfile.ZipFile(file) as archive:
        members = {member.removesuffix(".npy"): member for member in archive.namelist()}
        if {"format", "shape", "data"} <= members.keys():
            raise InputError(f"{name} holds a sparse matrix. Save it with scipy.io.mmwrite.")
        with archive.open(members[_chosen(members, key, "array", name)]) as npy:
            return _read_npy(npy, f"{name}:{key}" if key else name)


def _read_mat(file: IO[bytes], name: str, key: str | None) -> Grid:
    from scipy.io import loadmat, matlab, whosmat

    # scipy cannot list a file that has a string or a table in it, but can list each other variable.
    is_version_4 = matlab.matfile_version(file)[0] == 0
    parts = [file] if is_version_4 else [part for _, part in matlab.varmats_from_mat(file)]
    held = {}
    for part in parts:
        try:
            listed = whosmat(part)
        except TypeError:
            continue
        for variable, shape, kind in listed:
            if re.match("double|single|logical|u?int|sparse", kind) and variable[0] != "_":
                held[variable] = part, shape
    key = _chosen(held, key, "numeric array", name)
    part, shape = held[key]
    limits.check_shape(name, *shape)
    return _from_memory(loadmat(part, variable_names=[key])[key], f"{name}:{key}")


def _read_matrix_market(path: Path) -> Grid:
    from scipy.io import mminfo, mmread

    rows, columns, entries, *_ = mminfo(path)
    limits.check_shape(path.name, max(rows * columns, entries))
    return _from_memory(mmread(path), path.name)


def _read_parquet(file: IO[bytes], name: str) -> Grid:
    source = _library("pyarrow.parquet", "parquet", name).ParquetFile(file)
    limits.check_shape(name, source.metadata.num_rows, source.metadata.num_columns)
    table = source.read()
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = [column for column in table.column_names if column not in index]
    if not (names and len(table)):
        raise InputError(f"{name} is empty.")
    if len(set(names)) < len(names):
        raise InputError(f"{name} has two columns of one name. Rename one.")
    labels = [table[column].to_pylist() for column in table.column_names if column in index]
    is_named = len(labels) == 1 and isinstance(labels[0][0], str)
    columns = [table[column].to_numpy() for column in names]
    return from_columns(name, columns, names, list(map(str, labels[0])) if is_named else ())


def _read_xlsx(file: IO[bytes], name: str, key: str | None) -> Grid:
    """A sheet has titles and labels as text has, and so it is read as text."""
    with zipfile.ZipFile(file) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{name} is a zip archive, and no .xlsx workbook. Unpack it.")
        size = sum(part.file_size for part in archive.infolist())
        packed = sum(part.compress_size for part in archive.infolist())
    # Real sheets shrink some tenfold. One row or cell that shrinks far more would fill the memory.
    limit = min(max(50 * packed, 10**7), limits.MAX_WORKBOOK_BYTES)
    limits.check_size(size, limit, "bytes unpacked", name, "Save it as CSV.")
    load = _library("openpyxl", "excel", name).load_workbook
    book = load(file, read_only=True, data_only=True, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs write wrong ones, which would cut the table
    numeric = [
        sheet.title
        for sheet in book.worksheets
        if any(isinstance(cell, int | float) for row in sheet.values for cell in row)
    ]
    key = _chosen(book.sheetnames if key or not numeric else numeric, key, "sheet", name)
    name, rows, width = f"{name}:{key}", [], 0
    for row in book[key].rows:
        rows.append(row)
        limits.check_shape(name, len(rows), width := max(width, len(row)))
    # An empty cell that the file nevertheless stores may be a formula that was never computed.
    stored = [cell for row in rows for cell in row if hasattr(cell, "row")]
    if empty := {(c.row, c.column) for c in stored if c.value is None and c.data_type == "n"}:
        formulas = load(file, read_only=True, keep_links=False)[key]
        formulas.reset_dimensions()
        for cell in (cell for row in formulas.rows for cell in row):
            if cell.data_type == "f" and (cell.row, cell.column) in empty:
                raise InputError(
                    f"{name}, cell {cell.coordinate}: the formula {excerpt(str(cell.value))} has "
                    "no saved value. Open the workbook in a spreadsheet program, and save it."
                )
    margin = min((cell.column - 1 for cell in stored if cell.value is not None), default=0)
    lines = (
        "\t".join(_cell_text(cell.value) for cell in row[margin:])
        + "\t" * (width - max(len(row), margin + 1))
        for row in rows
    )
    return read_text(io.StringIO("\n".join(lines)), name)


def _cell_text(cell: object) -> str:
    if cell is None or isinstance(cell, int | float):
        return "" if cell is None else repr(cell)
    return '"' + " ".join(str(cell)[:1000].replace('"', "'").split()) + '"'


def _library(module: str, extra: str, name: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise InputError(f"{name} needs {package}: pip install 'boundcalc[{extra}]'") from error


def _chosen(held: Collection[str], key: str | None, noun: str, name: str) -> str:
    if not held:
        raise InputError(f"{name} holds no {noun}.")
    if key is None and len(held) > 1:
        raise InputError(
            f"{name} holds several {noun}s: {', '.join(held)}. Name one, as in "
            f"{name}:{next(iter(held))}."
        )
    if key is not None and key not in held:
        raise InputError(f"{name} holds no {noun} {key!r}. {did_you_mean(key, held)}")
    return key or next(iter(held))
