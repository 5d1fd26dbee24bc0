"""How a text table is laid out: its separator, decimal mark, titles, header and row labels."""

import csv
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from boundcalc.errors import InputError

Line = tuple[int, str]  # its number in the file, and its text
T = TypeVar("T", bound=Hashable)

MISSING = re.compile(
    r"|[-+]?(nan|inf(inity)?)|n/?a|<na>|null|none|missing|#[\w/]+[!?]?|[-?.]+", re.I
)
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.I)
_LIKE_A_NUMBER = re.compile(r"\W*\d")
_DATE = re.compile(r"\d+([-/.:])\d+\1\d+([ T].*)?|\d{4}(-\d\d|-?Q\d)")
_ALL_NUMBERS = re.compile(r'\s*"?[-+.]*\d.*[\d.]"?|\s*\d')
_COMMA_PAIR = re.compile(r"\s*[-+]?\d+(,\d+)?(e[-+]?\d+)?", re.I)
_SPACED_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2}[^\S\t]\d{3}")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,]\d{3})+")
_FIELDS_EXAMINED = 200


@dataclass(frozen=True)
class Layout:
    delimiter: str | None  # None for runs of white space
    decimal_comma: bool
    width: int  # fields in a row, its label included
    labelled: bool  # the first field of a row is not data
    first: Line  # the first row of numbers
    header: tuple[str, ...] | None
    skipped: tuple[Line, ...]  # titles and the header
    doubt: str | None  # why two columns might be one
    comment: tuple[str, ...] = ()  # a comment just above the rows, with a word for each column


def split(text: str, delimiter: str | None) -> list[str]:
    """The fields of a line, without their quotes."""
    if '"' not in text:
        return text.split(delimiter)
    text = text if delimiter else " ".join(text.split())
    return next(csv.reader([text], delimiter=delimiter or " ", skipinitialspace=True))


def excerpt(text: str) -> str:
    """A user's text, quoted and short enough for a message."""
    text = text.strip()
    return repr(text if len(text) <= 40 else text[:39] + "…")


def counts_up(fields: Sequence[str], start: int) -> bool:
    return bool(fields) and all(text.strip() == str(i) for i, text in enumerate(fields, start))


def find_layout(lines: list[Line], name: str) -> Layout:
    """The layout of a table, from its first lines and a sample of the rest, none of them blank."""
    numeric = [line for line in lines if _ALL_NUMBERS.fullmatch(line[1])]
    typical = numeric or [line for line in lines if line[1].rstrip('"')[-1:].isdigit()] or lines
    delimiter = _commonest(_delimiter(text) for _, text in typical)
    doubt = None
    if numeric and all(_COMMA_PAIR.fullmatch(text) for _, text in numeric):
        delimiter, doubt = _comma_between_digits(lines, numeric, name)
    elif numeric and all(_SPACED_THOUSANDS.fullmatch(text) for _, text in numeric):
        doubt = _one_or_two(numeric[0], name)

    fields = {number: split(text, delimiter) for number, text in lines}
    width = _commonest(len(fields[number]) for number, _ in typical)
    rows = [[field.strip() for field in row[:_FIELDS_EXAMINED]] for row in fields.values()]
    start = 0
    while start < len(rows) and _is_heading(rows[start:], len(fields[lines[start][0]]) == width):
        start += 1
    if start == len(rows):
        raise InputError(f"{name} has no row of numbers. It starts with {excerpt(lines[0][1])}.")

    above = [field.strip() for field in fields[lines[start - 1][0]]] if start else []
    header = tuple(above) if len(above) == width else None
    labelled = width > 1 and _has_labels(rows[start:], lines[start:], header)
    if labelled and len(above) == width - 1:  # R's write.table has no name for the labels
        header = ("", *above)
    if start and (header is None or width == 1):
        _refuse_damaged_row(lines[start - 1], width - labelled, delimiter, name)
    body = [(line[0], row[labelled:]) for line, row in zip(lines, rows, strict=True)][start:]
    comma = _has_decimal_commas(body, delimiter, name)
    skipped = tuple(lines[:start])
    return Layout(delimiter, comma, width, labelled, lines[start], header, skipped, doubt)


def with_edges(layout: Layout, above: str, first: str, name: str) -> Layout:
    """Adds what the first row and the line above it show with their comments and ends intact."""
    if layout.skipped:
        heading = layout.skipped[-1][1]
        delimiter = layout.delimiter or _delimiter(heading)
        names, cells = split(heading, delimiter), split(first, delimiter)
        if (
            delimiter
            and layout.width < len(names) <= len(cells)
            and not cells[len(names) - 1].strip()
        ):
            raise InputError(
                f"{name}, line {layout.first[0]}: column {len(names)}, {excerpt(names[-1])}, is "
                "empty. Fill it in, or delete its name."
            )
    # numpy.savetxt writes its header as a comment.
    words = tuple(word.strip() for word in split(above.strip("# "), layout.delimiter))
    is_header = above.startswith("#") and len(words) == layout.width
    return replace(layout, comment=words) if is_header else layout


def _commonest(items: Iterable[T]) -> T:
    """Ties go to the later item, since titles come first."""
    return Counter(reversed(list(items))).most_common(1)[0][0]


def _delimiter(text: str) -> str | None:
    bare = re.sub(r'"[^"]*"', "x", text).strip().replace(",\t", ",")
    return next((mark for mark in "\t;|," if mark in bare), None)


def _comma_between_digits(
    lines: list[Line], numeric: list[Line], name: str
) -> tuple[str | None, str | None]:
    """The delimiter of lines such as `1,5`, and the doubt that is left."""
    pairs = [line for line in numeric if "," in line[1]]
    if not pairs:
        return None, None
    two_names = any(text.count(",") == 1 for number, text in lines if number < numeric[0][0])
    if not two_names and any(re.search(r",0\d", text) for _, text in pairs):
        return None, None  # no second column is written 05
    if len(pairs) < len(numeric) and not two_names:
        raise InputError(_one_or_two(pairs[0], name))
    return ",", _one_or_two(pairs[0], name)


def _one_or_two(line: Line, name: str) -> str:
    return (
        f"{name}, line {line[0]}: {excerpt(line[1])} could be one number or two. For one, use a "
        "decimal point and no thousands separator. For two, name both columns in a header, such "
        "as 'value,count' or 'index,value', and fill both in every row."
    )


def _is_word(field: str) -> bool:
    return not (_LIKE_A_NUMBER.match(field) or MISSING.fullmatch(field))


def _are_labels(column: list[str]) -> bool:
    if all(map(_DATE.fullmatch, column)):
        return True
    return any(map(_is_word, column)) and not any(map(_NUMBER.fullmatch, column))


def _refuse_damaged_row(line: Line, numbers: int, delimiter: str | None, name: str) -> None:
    """Words before a row's worth of numbers, just above the rows, are not surely a title."""
    words = re.split(r"[\s=~≈<>]+", line[1].strip()) if delimiter is None else []
    if len(words) <= numbers or not all(map(_NUMBER.fullmatch, words[-numbers:])):
        return
    if numbers > 1 or len(words) == 2 or not words[-1].isdigit():
        raise InputError(
            f"{name}, line {line[0]}: {excerpt(line[1])} could be a title, or a row with words "
            "in it. Start a title with #, or delete the words."
        )


def _is_heading(rows: list[list[str]], full_width: bool) -> bool:
    """Whether the first row is a title or a header. A damaged row of numbers must be neither."""
    corner, *rest = row = rows[0]
    if not any(_NUMBER.fullmatch(field) for field in row):
        if re.fullmatch(r"[-=]{3,}", corner):
            return True
        if not any(row):  # a blank row among titles, or else a missing value
            return len(rows) > 1 and all(map(_is_word, rows[1]))
        return any(map(_is_word, rest if full_width and rest else row))
    if not full_width:
        below = rows[-1][0]
        # Where rows have labels, a short row starts with a word too.
        return _is_word(corner) and (not _is_word(below) or any(map(_is_word, rest)))
    if corner and not _is_word(corner):
        return False
    column = [below[0] for below in rows[1:10]]
    if not column:
        return False
    if _are_labels(column):
        return not corner
    # Numbered columns over numbered rows, as pandas writes them.
    if not all(field.isdigit() for field in column + rest):
        return False
    return counts_up(rest, 0) or (len(column) > 1 and any(counts_up(column, i) for i in (0, 1)))


def _has_labels(rows: list[list[str]], lines: list[Line], header: tuple[str, ...] | None) -> bool:
    column = [row[0] for row in rows]
    if _are_labels(column):
        return True
    if not any(column):  # a margin, unless the header says that something belongs there
        return len(rows) > 1 if header is None else not header[0]
    return all(re.fullmatch(r'\s*"\d+"[^"]+', text) for _, text in lines)  # R's row names


def _has_decimal_commas(
    body: list[tuple[int, list[str]]], delimiter: str | None, name: str
) -> bool:
    numbers = [(line, field) for line, row in body for field in row if _NUMBER.fullmatch(field)]
    commas = [number for number in numbers if "," in number[1]]
    points = [number for number in numbers if "." in number[1]]
    if commas and points:
        line, field = commas[0]
        other = "" if "." in field else f", and {excerpt(points[0][1])} on line {points[0][0]} has"
        raise InputError(
            f"{name}, line {line}: {excerpt(field)} has a comma{other or ' and'} a point. "
            "Use one decimal mark and no thousands separator."
        )
    # Semicolons come from the countries that write a thousand as 1.000.
    marked = commas or (points if delimiter == ";" else [])
    if marked and all(_THOUSANDS.fullmatch(field) for _, field in marked):
        line, field = marked[0]
        raise InputError(
            f"{name}, line {line}: {excerpt(field)} could have a decimal mark or a thousands "
            "separator. Remove thousands separators, or write a fourth decimal."
        )
    return bool(commas)
