"""A document that knows no format. Views build one, and each renderer prints any."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias


@dataclass(frozen=True)
class Math:
    """A formula or a number, for plain text and for LaTeX."""

    text: str
    latex: str


@dataclass(frozen=True)
class Code:
    """Text as someone typed it. No renderer gives it any meaning."""

    text: str


@dataclass(frozen=True)
class Styled:
    content: str | Math
    style: Literal["good", "bad", "faint"]


Inline: TypeAlias = str | Math | Code | Styled
Line: TypeAlias = Inline | tuple[Inline, ...]


@dataclass(frozen=True)
class Heading:
    line: Line


@dataclass(frozen=True)
class Paragraph:
    line: Line


@dataclass(frozen=True)
class Equation:
    """A displayed `left`, then each step on a line of its own. A step starts with its relation."""

    left: Math
    steps: tuple[Math, ...] = ()


@dataclass(frozen=True)
class Fields:
    """Names with values, as a list."""

    pairs: tuple[tuple[Line, Line], ...]


@dataclass(frozen=True)
class Column:
    """Only a column of `prose` wraps. `least` is a width in characters, to align several tables.

    `group` is a title above its own, which neighbours may share.
    """

    title: Line
    align: Literal["left", "right", "prose"] = "left"
    least: int | None = None
    group: str = ""


@dataclass(frozen=True)
class Table:
    """A row of one cell, in a table of several columns, is a heading for the rows below it."""

    columns: tuple[Column, ...]
    rows: tuple[tuple[Line, ...], ...]

    @property
    def titles(self) -> tuple[Line, ...]:
        return tuple(column.title for column in self.columns)

    def widths(self, measure: Callable[[str], int]) -> list[int]:
        rows = [row for row in self.rows if len(row) == len(self.columns)]
        pairs = zip(self.columns, zip(self.titles, *rows, strict=True), strict=True)
        return [max(c.least or 0, *map(measure, map(plain, cells))) for c, cells in pairs]


@dataclass(frozen=True)
class PaperTable(Table):
    """For a paper's own float: its `notes` stand inside it, and it sets no size of type.

    `breaks` are the rows with some space above them.
    """

    notes: tuple[Line, ...] = ()
    breaks: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Listing:
    """A file's text, line for line."""

    text: str


Element: TypeAlias = Heading | Paragraph | Equation | Fields | Table | Listing
Document: TypeAlias = list[Element]


def inlines(line: Line) -> tuple[Inline, ...]:
    return line if isinstance(line, tuple) else (line,)


def joined(lines: Sequence[Line], separator: str) -> tuple[Inline, ...]:
    return tuple(part for line in lines for part in (separator, *inlines(line)))[1:]


def printable(text: str) -> str:
    """The text with control characters spelled out, since a terminal would obey them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else repr(c)[1:-1] for c in text)


def plain(line: Line) -> str:
    if isinstance(line, str):
        return printable(line)
    parts = [part.content if isinstance(part, Styled) else part for part in inlines(line)]
    return printable("".join(part if isinstance(part, str) else part.text for part in parts))
