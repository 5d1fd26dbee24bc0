"""Documents for a terminal. Every string goes in as `Text`, so none is read as markup."""

import io
from collections.abc import Iterator

from rich import box
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table as RichTable
from rich.text import Text

from boundcalc.report.document import (
    Block,
    Document,
    Equation,
    Fields,
    Heading,
    Line,
    Listing,
    Paragraph,
    Styled,
    Table,
    inlines,
    plain,
)

_STYLES = {"good": "bold green", "bad": "yellow", "faint": "dim"}
_LEAST_PROSE = 18


def _text(line: Line) -> Text:
    styles = [_STYLES[part.style] if isinstance(part, Styled) else "" for part in inlines(line)]
    return Text.assemble(*zip(map(plain, inlines(line)), styles, strict=True), overflow="fold")


def _least_width(table: Table) -> int:
    """Below this width a number would be cut, which is worse than a long line."""
    widths = [
        max(len(plain(cell)) for cell in (column.title, *(row[place] for row in table.rows)))
        for place, column in enumerate(table.columns)
    ]
    return -3 + sum(
        3 + (min(width, _LEAST_PROSE) if column.align == "prose" else max(width, column.least or 0))
        for width, column in zip(widths, table.columns, strict=True)
    )


def _table(table: Table) -> RichTable:
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    for column in table.columns:
        shown.add_column(
            _text(column.title),
            justify="right" if column.align == "right" else "left",
            no_wrap=column.align != "prose",
            overflow="fold",
            min_width=column.least,
        )
    for row in table.rows:
        shown.add_row(*map(_text, row))
    return shown


def _pairs(pairs: list[tuple[Text, Text]], gap: int) -> RichTable:
    grid = RichTable.grid(padding=(0, gap))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for pair in pairs:
        grid.add_row(*pair)
    return grid


def _renderable(block: Block) -> RenderableType:
    match block:
        case Heading(line):
            return Text(plain(line), style="bold")
        case Paragraph(line):
            return _text(line)
        case Listing(text):
            return _text(text.rstrip("\n"))
        case Equation(left, ()):
            return Padding(_text(left), (0, 0, 0, 4))
        case Equation(left, steps):
            lefts = [_text(left)] + [Text()] * (len(steps) - 1)
            return Padding(
                _pairs(list(zip(lefts, map(_text, steps), strict=True)), 1), (0, 0, 0, 4)
            )
        case Fields(pairs):
            return Padding(_pairs([(_text(a), _text(b)) for a, b in pairs], 2), (0, 0, 0, 2))
    return _table(block)


def _fitted(block: Block, width: int) -> Document:
    """A table with no room for its last column of prose has that listed beneath it."""
    if (
        not isinstance(block, Table)
        or block.columns[-1].align != "prose"
        or _least_width(block) <= width
    ):
        return [block]
    notes = tuple((row[0], row[-1]) for row in block.rows if plain(row[-1]))
    rest = Table(block.columns[:-1], tuple(row[:-1] for row in block.rows))
    return [rest, Fields(notes)] if notes else [rest]


def _lines(document: Document, width: int, colors: str | None) -> Iterator[str]:
    document = [fitted for block in document for fitted in _fitted(block, width)]
    for place, block in enumerate(document):
        before = document[place - 1] if place else None
        hugs = isinstance(before, Heading) or (
            isinstance(block, Equation | Fields) and isinstance(before, Paragraph | Equation)
        )
        if before and not hugs:
            yield ""
        least = _least_width(block) if isinstance(block, Table) else 40
        output = io.StringIO()
        console = Console(
            file=output,
            width=10**6 if isinstance(block, Listing) else max(width, least),
            force_terminal=colors is not None,
            force_jupyter=False,
            color_system="standard" if colors else None,
        )
        console.print(_renderable(block))
        yield from (line.rstrip() for line in output.getvalue().splitlines())


def terminal(document: Document, *, width: int = 80, colors: str | None = None) -> str:
    return "".join(f"{line}\n" for line in _lines(document, width, colors))
