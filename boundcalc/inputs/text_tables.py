"""The numbers in a text file. numpy parses them, a block of lines at a time."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from boundcalc.errors import InputError
from boundcalc.inputs.text_layout import (
    MISSING,
    Layout,
    Line,
    excerpt,
    find_layout,
    split,
    with_edges,
)

_BLOCK_CHARACTERS = 1 << 20
_SAMPLED_LINES = 30
# A spreadsheet's #N/A or ##### is a missing value, which must not vanish as a comment.
_COMMENT = re.compile(
    r"^\s*(#(?!N/A|NV\b|[A-Z/0]+[!?]|[,;]|#{2,8}\s*([,;\t]|$))|%|//).*|(?<=\d)\s+#\s.*"
)
_SUMMARY = re.compile(r"\s*((grand |sub)?totals?|sum|mean|average)\b\W*", re.I)
_SWAP_MARKS = str.maketrans(",.", ".,")  # a stray point then fails to parse


def read_text(path: Path, check_shape: Callable[[int, int], None]) -> tuple[np.ndarray, Layout]:
    """The table, with NaN for labels that are not numbers. `check_shape` sees it grow."""
    name = path.name
    # Titles and labels are not used, so a wrong character in them loses nothing.
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        texts = _whole_lines(file, name)
        head = "".join(islice(texts, 2))  # a very long header can fill one block
        lines = _cleaned(head)
        if not any(lines):
            raise InputError(f"{name} is empty: it has no row of numbers.")
        layout = find_layout(_sample(lines), name)
        start = layout.first[0]
        above, first = ["", *head.split("\n", start)][start - 1 : start + 1]
        layout = with_edges(layout, above, first, name)

        parts, rows = [], 0
        for block in chain([lines[start - 1 :]], map(_cleaned, texts)):
            if filled := list(filter(None, block)):
                check_shape(rows + len(filled), layout.width)
                values = _parse(filled, layout)
                if values is None:
                    numbered = [line for line in enumerate(block, start) if line[1]]
                    raise InputError(_first_fault(numbered, rows, layout, name))
                parts.append(values)
                rows += len(filled)
            start += len(block)
    return np.concatenate(parts), layout


def _whole_lines(file: TextIO, name: str) -> Iterator[str]:
    while text := file.read(_BLOCK_CHARACTERS) + file.readline():
        if "\0" in text:
            raise InputError(
                f"{name} is not UTF-8 text: it is a binary file, a workbook or UTF-16. "
                "Save it as CSV in UTF-8, or as .npy or .npz under that extension."
            )
        yield text


def _cleaned(text: str) -> list[str]:
    """Lines without comments or trailing delimiters. Blank ones stay, to keep the numbering."""
    lines = text.replace("−", "-").removesuffix("\n").split("\n")
    if _may_hold_comment(text):
        lines = [_COMMENT.sub("", line) if _may_hold_comment(line) else line for line in lines]
    return [line.rstrip(" \t,;\xa0\x1a") for line in lines]


def _may_hold_comment(text: str) -> bool:
    return "#" in text or "%" in text or "/" in text


def _sample(lines: list[str]) -> list[Line]:
    filled = [i for i, text in enumerate(lines) if text]
    rest = filled[_SAMPLED_LINES:]
    chosen = filled[:_SAMPLED_LINES] + rest[:: 1 + len(rest) // _SAMPLED_LINES]
    return [(i + 1, lines[i]) for i in chosen]


def _label(text: str) -> float:
    if _SUMMARY.fullmatch(text):
        raise ValueError(text)
    return float(text) if text.strip().isdecimal() else math.nan


def _parse(lines: list[str], layout: Layout) -> np.ndarray | None:
    """The numbers, or None if one is unreadable or not finite, or a row has another length."""
    converters: dict[int | str, Callable[[str], float]] = {}
    if layout.decimal_comma and layout.delimiter == ",":
        converters = dict.fromkeys(range(layout.width), lambda s: float(s.translate(_SWAP_MARKS)))
    elif layout.decimal_comma:
        lines = "\n".join(lines).translate(_SWAP_MARKS).split("\n")
    if layout.labelled:
        converters[0] = _label
    try:
        values = np.loadtxt(
            lines,
            delimiter=layout.delimiter,
            comments=None,
            quotechar='"',
            converters=converters or None,
            ndmin=2,
        )
    except ValueError:
        return None
    whole = values.shape == (len(lines), layout.width)
    return values if whole and np.isfinite(values[:, layout.labelled :]).all() else None


def _first_fault(lines: list[Line], rows_before: int, layout: Layout, name: str) -> str:
    """Says what is wrong with a block that did not parse."""
    low, high = 0, len(lines)
    while high - low > 1:
        middle = (low + high) // 2
        sound = _parse([text for _, text in lines[low:middle]], layout) is not None
        low, high = (middle, high) if sound else (low, middle)
    number, text = lines[low]
    row = rows_before + low + 1
    place = f"{name}, row {row}" + ("" if row == number else f" (line {number})")
    fields = split(text, layout.delimiter)
    if _SUMMARY.fullmatch(fields[0]):
        return f"{place}: {excerpt(text)} looks like a summary of the other rows. Delete it."
    for column, field in enumerate(fields[layout.labelled :], 1 + layout.labelled):
        if fault := _fault_in(field.strip(), layout.decimal_comma):
            return f"{place}, column {column}: {fault}"
    if len(fields) < layout.width:
        return (
            f"{place}, column {len(fields) + 1}: a value is missing. Other rows have "
            f"{layout.width} columns, and this one is {excerpt(text)}."
        )
    if len(fields) > layout.width:
        return (
            f"{place}: {excerpt(text)} has {len(fields)} columns, and other rows have "
            f"{layout.width}. Look for a stray separator, such as one between thousands."
        )
    return f"{place}: {excerpt(text)} is not a row of plain numbers."


def _fault_in(field: str, decimal_comma: bool) -> str | None:
    if MISSING.fullmatch(field):
        found = f"{excerpt(field)} is not a finite number" if field else "the cell is empty"
        return f"{found}. NaN, infinite and missing values cannot be used."
    try:
        value = float(field.translate(_SWAP_MARKS) if decimal_comma else field)
    except ValueError:
        example = "1234,5" if decimal_comma else "1234.5"
        return (
            f"{excerpt(field)} is not a number. Write numbers like {example} or 1e-3, with no "
            "units or thousands separators, and keep text to the header and the first column."
        )
    return None if math.isfinite(value) else f"{excerpt(field)} is too large for float64."
