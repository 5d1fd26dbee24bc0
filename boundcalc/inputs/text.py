"""Delimited text as a grid. Only its separator and its decimal mark have to be found."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from statistics import mode
from typing import TextIO

import numpy as np

from boundcalc.errors import InputError
from boundcalc.inputs import limits
from boundcalc.inputs.grid import Grid, Text, excerpt, real_parts
from boundcalc.numerics.numbers import Floats

BLOCK_CHARACTERS = 1 << 20
_TOP_LINES = 30  # that are kept as written, since the header is among them
_SAMPLED_CHARACTERS = 4000  # of a line

# A spreadsheet's #N/A or ##### is a missing value, which must not vanish as a comment.
_COMMENT = re.compile(r" *(#(?!N/A|NV\b|[A-Z/0]+[!?]|#{2,8}\s*([,;\t]|$))|%|//)")
_MARKED_ROW = re.compile(r"[#%][^,;\t]+[,;\t]\s*[-+.]*\d")
_TRAILING_COMMENT = re.compile(r"(?<=\d)\s+#\s.*")
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.I)
_COMPLEX = re.compile(r"\(?[-+]?[\d.]+(e[-+]?\d+)?[-+][\d.]+(e[-+]?\d+)?[ij]\)?", re.I)
_ONE_OR_TWO = re.compile(r"\s*[-+]?(\d+(,\d+)?([eE][-+]?\d+)?|[1-9]\d{0,2}[^\S\t]\d{3})\s*")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+")
_LIBSVM = re.compile(r"\S+( +\d+:[-+.\de]+){2,}\s*")
_QUOTED_NAMES = re.compile(r'"[^",]*+"(\W{1,2}"[^",]*+")++\s*|"\d+"[^"]+\d\s*')
_SWALLOWED_ROW = re.compile(r"\n([-+.]?\d|.*\d[,;\t|])")
_SWAP_MARKS = str.maketrans(",.", ".,")  # a stray point then fails to parse
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class _Dialect:
    separator: str | None  # None for runs of white space
    width: int
    decimal_comma: bool
    quotes_names: bool  # and leaves numbers bare, as R does
    has_labels: bool
    may_be_one_column: bool

    def is_comment(self, line: str) -> bool:
        """Among labelled rows, one whose label is '#1' or '% fat' is none."""
        if self.has_labels and _MARKED_ROW.match(line):
            return len(_cells(line, self.separator)) != self.width
        return bool(_COMMENT.match(line))


def _rows(lines: Iterable[str], separator: str | None) -> Iterator[list[str]]:
    spaced = lines if separator else (" ".join(line.split()) for line in lines)
    ended = (line + "\n" for line in spaced)  # a quoted name may hold a line break
    return csv.reader(ended, delimiter=separator or " ", skipinitialspace=separator != "\t")


def _cells(line: str, separator: str | None) -> list[str]:
    return [cell.strip() for cell in next(_rows([line], separator))]


def _separator(line: str) -> str | None:
    bare = re.sub(r'"[^"]*"', "x", line).strip(" ").replace(",\t", ",")
    return next((mark for mark in "\t;|," if mark in bare), None)


def _has_decimal_commas(lines: list[str], separator: str | None, name: str) -> bool:
    cells = (cell for line in lines for cell in _cells(line[:_SAMPLED_CHARACTERS], separator))
    numbers = list(filter(_NUMBER.fullmatch, cells))
    commas, points = ([number for number in numbers if mark in number] for mark in ",.")
    # Semicolons come from the countries that write a thousand as 1.000.
    marked = commas or (points if separator == ";" else [])
    if commas and points:
        fault = "has a comma, and some numbers have a point. Use one decimal mark, and no"
    elif marked and all(map(_THOUSANDS.fullmatch, marked)):
        fault = "could have a decimal mark or a thousands separator. Write four decimals, or no"
    else:
        return bool(commas)
    raise InputError(f"{name}: {excerpt(marked[0])} {fault} thousands separator.")


def _dialect(filled: list[str], name: str) -> _Dialect:
    """From the first lines that may be rows."""
    sample = filled[:_TOP_LINES] + filled[_TOP_LINES :: 1 + len(filled) // _TOP_LINES]
    sample = [_TRAILING_COMMENT.sub("", line) for line in sample]
    if not (numeric := [line for line in sample if re.search(r"(?<![^\W\d])\d", line)]):
        raise InputError(f"{name} has no row of numbers, outside any comments.")
    if any(map(_LIBSVM.fullmatch, numeric)):
        raise InputError(
            f"{name} is in LIBSVM's format, which is not read. Load it with scikit-learn's "
            "load_svmlight_file, and save it as CSV or Matrix Market."
        )
    typical = numeric[len(numeric) // 2 :][::-1]  # titles come first, so ties go to later lines
    separator = mode(map(_separator, typical))
    bare = [line for line in numeric if re.match(r"\s*[-+]?\d", line)]
    pairs = [line for line in bare if re.search(r"\d[,\s]\d", line)]
    is_doubtful = bool(pairs) and all(map(_ONE_OR_TWO.fullmatch, bare)) and typical[0] in bare
    if is_doubtful:
        has_two_names = any(line.count(",") == 1 for line in sample if line not in bare)
        if any(re.search(r",0\d", line) for line in pairs) and not has_two_names:
            separator, is_doubtful = None, False  # no second column is written 05
        else:
            separator, typical = _separator(pairs[0]), pairs
    unmarked = [line for line in numeric if not _COMMENT.match(line)]
    return _Dialect(
        has_labels=not (unmarked and _NUMBER.fullmatch(_cells(unmarked[-1], separator)[0])),
        separator=separator,
        width=mode(len(_cells(line, separator)) for line in typical),
        decimal_comma=_has_decimal_commas(numeric, separator, name),
        quotes_names=not typical[0].rstrip().endswith('"'),
        may_be_one_column=is_doubtful,
    )


def _number(cell: str) -> complex:
    """NaN for anything but a finite number."""
    try:
        value = float(cell)
    except ValueError:
        if _COMPLEX.fullmatch(cell := cell.strip()):
            with suppress(ValueError):
                return complex(cell.lower().replace("i", "j"))
        return _TRUTH_VALUES.get(cell.lower(), math.nan)
    return value if math.isfinite(value) and "_" not in cell else math.nan


def _plain_numbers(lines: list[str], dialect: _Dialect) -> Floats | None:
    """The lines, if they hold nothing but numbers. numpy reads those five times as fast."""
    if dialect.decimal_comma and dialect.separator != ",":
        lines = "\n".join(lines).translate(_SWAP_MARKS).split("\n")
    elif dialect.decimal_comma or not lines[0].strip():
        return None
    with suppress(ValueError):
        values = np.loadtxt(lines, comments=None, delimiter=dialect.separator, ndmin=2)
        if values.shape == (len(lines), dialect.width) and np.isfinite(values).all():
            return values
    return None


def _prepared(line: str, dialect: _Dialect) -> str:
    if dialect.is_comment(line):
        return ""
    line = _TRAILING_COMMENT.sub("", line) if "#" in line else line
    if dialect.quotes_names and _QUOTED_NAMES.fullmatch(line):
        return re.sub(r'"(\d[\d.]*)"', r'"""\1"""', line)  # a name such as "400" keeps its quotes
    return line


def _any_cells(lines: list[str], start: int, dialect: _Dialect, grid: Grid) -> np.ndarray:
    """The numbers in the lines, the first of which is row `start`. The rest goes into `grid`."""
    width, blank = dialect.width, [math.nan] * dialect.width
    values: list[list[complex]] = []
    for row, line in enumerate(lines, start):
        if comment := _COMMENT.match(line):
            grid.comments[row] = _cells(line[comment.end() :].lstrip("#% "), dialect.separator)
    for cells in _rows((_prepared(line, dialect) for line in lines), dialect.separator):
        row, joined = start + len(values), "".join(cells)
        if "\n" in joined and any(map(_SWALLOWED_ROW.search, cells)):
            raise InputError(f"{grid.name}, line {row + 1}: a quotation mark is not closed.")
        spelled = (
            [cell.translate(_SWAP_MARKS) for cell in cells] if dialect.decimal_comma else cells
        )
        numbers = list(map(_number, spelled[:width]))
        others = [i for i, number in enumerate(numbers) if number != number]
        kept = range(len(cells)) if start == 0 else [*others, *range(width, len(cells))]
        if kept and (joined.strip() or (width == 1 and lines[row - start] == '""')):
            grid.text[row] = {i: " ".join(cells[i].split()) for i in kept}
        values += [numbers + blank[len(numbers) :]] + [[*blank] for _ in range(joined.count("\n"))]
    limits.check_size(
        len(grid.text) + len(grid.comments), limits.MAX_LINES_WITH_TEXT, "lines of text", grid.name
    )
    return np.array(values[: len(lines)])


def _blocks(file: TextIO, name: str, *, vector: bool) -> Iterator[str]:
    """Whole lines, in bounded memory. A `vector` in one overlong row comes as a column."""
    longest, size, mark = limits.MAX_LINE_CHARACTERS, 0, ""
    while text := file.read(BLOCK_CHARACTERS) + (end := file.readline(longest + 1)):
        if vector and not size and len(end) > longest and "\n" not in text:
            mark = _separator(text[:_SAMPLED_CHARACTERS]) or " "
        limits.check_size(size := size + len(text), limits.MAX_TEXT_BYTES, "bytes", name)
        if not mark:
            limits.check_size(len(end), longest, "characters in a line", name, "Save it as .npy.")
            yield text
            continue
        for _ in range(100):  # to the end of the number
            text += file.read(not text.endswith(mark))
        cells = text.strip().removesuffix(mark).split(mark.strip() or None)
        if "\n" in text.strip() or max(map(len, cells), default=0) > 100 or "" in cells:
            raise InputError(f"{name} is too large: a long line is not one row of plain numbers.")
        yield "\n".join(cells)


def _lines(block: str, name: str) -> list[str]:
    if "\0" in block:
        raise InputError(f"{name} is not UTF-8 text. Save it as CSV in UTF-8, or as .npy.")
    return block.replace("−", "-").replace("\x1a", "").removesuffix("\n").split("\n")


def _may_be_row(line: str) -> bool:
    return bool(_MARKED_ROW.match(line) or (line.strip(" \t,;|") and not _COMMENT.match(line)))


def read_text(file: TextIO, name: str, *, vector: bool = False) -> Grid:
    blocks = (_lines(block, name) for block in _blocks(file, name, vector=vector))
    head = list(chain.from_iterable(islice(blocks, 2)))  # a very long header can fill one block
    rows = (row for row, line in enumerate(head) if _may_be_row(line))
    filled = list(islice(rows, 100 * _TOP_LINES))
    dialect = _dialect([head[row] for row in filled], name)
    top = filled[:_TOP_LINES][-1] + 1

    text: Text = {}
    grid, parts, start = Grid(name, np.empty((0, 0)), text, free_form=True), [], 0
    for lines in filter(None, chain([head[:top], head[top:]], blocks)):
        limits.check_shape(name, start + len(lines), dialect.width)
        values = _plain_numbers(lines, dialect) if start else None
        parts.append(_any_cells(lines, start, dialect, grid) if values is None else values)
        start += len(lines)
    values = real_parts(np.concatenate(parts), text)
    return replace(grid, values=values, may_be_one_column=dialect.may_be_one_column)
