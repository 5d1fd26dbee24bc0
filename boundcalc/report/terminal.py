"""Documents for a terminal. Every string goes in as `Text`, so none is read as markup."""

import io
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Column as RichColumn, Table as RichTable
from rich.text import Text

from boundcalc.report.document import (
    Code,
    Document,
    Element,
    Equation,
    Fields,
    Heading,
    Inline,
    Line,
    Listing,
    Paragraph,
    Styled,
    Table,
    inlines,
    plain,
)

_STYLES = {"good": "bold green", "bad": "yellow", "faint": "dim"}
_LEAST_PROSE, _LEAST_TITLE = 18, 10  # characters
_GAP = "   "
_GLUE = "\u2800"  # A blank that rich does not wrap at, as it does at a no-break space.


def _text(line: Line) -> Text:
    parts = [
        (plain(p), _STYLES[p.style]) if isinstance(p, Styled) else plain(p) for p in inlines(line)
    ]
    return Text.assemble(*parts, overflow="fold")


def _unbroken(part: Inline) -> Inline:
    """Keeps "σ = 1" and short typed text on one line."""
    if isinstance(part, Code) and len(part.text) < 30:
        return Code(part.text.replace(" ", _GLUE))
    return part.replace(" = ", f"{_GLUE}={_GLUE}") if isinstance(part, str) else part


def _least_width(table: Table) -> int:
    """Below this width a number would be cut, which is worse than a long line."""
    pairs = zip(table.widths(cell_len), table.columns, strict=True)
    least = [min(width, _LEAST_PROSE) if c.align == "prose" else width for width, c in pairs]
    return sum(least) + len(_GAP) * (len(least) - 1)


def _table(table: Table) -> RichTable:
    shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, header_style="dim")
    for column in table.columns:
        shown.add_column(
            _text(column.title),
            justify="right" if column.align == "right" else "left",
            no_wrap=column.align != "prose",
            overflow="fold",
        )
    for row in table.rows:
        shown.add_row(*map(_text, row))
    return shown


def _stacked(table: Table) -> Table:
    """The titles as the first rows. Under groups they wrap, so that the columns stay narrow."""
    bare = replace(table, columns=tuple(replace(column, title="") for column in table.columns))
    if not any(column.group for column in table.columns):
        return replace(bare, rows=(table.titles, *table.rows))
    wrap = partial(textwrap.wrap, break_long_words=False, break_on_hyphens=False)
    heads = [
        wrap(f"{column.group} {plain(column.title)}".strip(), max(width, _LEAST_TITLE))[::-1]
        for column, width in zip(table.columns, bare.widths(cell_len), strict=True)
    ]
    return replace(bare, rows=(*list(zip_longest(*heads, fillvalue=""))[::-1], *table.rows))


def _quick_table(table: Table, console: Console) -> Text:
    """`_table`, where only the last column wraps. On a sweep it is several times as fast."""
    stacked = _stacked(table)
    widths, head = stacked.widths(cell_len), len(stacked.rows) - len(table.rows)
    indent = sum(widths[:-1]) + len(_GAP) * (len(widths) - 1)
    wraps = table.columns[-1].align == "prose"
    if wraps:
        widths[-1] = min(widths[-1], console.width - indent)
    lines = []
    for row in stacked.rows:
        if len(row) < len(widths):
            lines.append(Text("\n").join(Text(plain(row[0]), "bold").wrap(console, console.width)))
            continue
        parts: list[Inline] = []
        for cell, width, column in zip(row, widths, table.columns, strict=True):
            padding = " " * (width - cell_len(plain(cell))) * (column.align != "prose")
            before, after = (padding, "") if column.align == "right" else ("", padding)
            parts += [_GAP, before, *inlines(cell), after]
        line = _text(tuple(parts[1:]))
        if wraps and line.cell_len > console.width:
            start = len(line) - len(plain(row[-1]))
            rest = line[start:].wrap(console, widths[-1])
            line = line[:start] + Text("\n" + " " * indent).join(rest)
        lines.append(line)
    for line in lines[:head]:
        line.stylize("dim")
    lines.insert(head, Text("─" * (indent + widths[-1])))
    return Text("\n", no_wrap=True, overflow="ignore").join(lines)


def _pairs(pairs: Iterable[tuple[Line, Line]], *, gap: int, indent: int) -> Padding:
    grid = RichTable.grid(RichColumn(no_wrap=True), RichColumn(overflow="fold"), padding=(0, gap))
    for pair in pairs:
        grid.add_row(*map(_text, pair))
    return Padding(grid, (0, 0, 0, indent))


def _renderable(block: Element, console: Console) -> RenderableType:
    match block:
        case Heading(line):
            return Text(plain(line), style="bold")
        case Paragraph(line):
            return _text(tuple(map(_unbroken, inlines(line))))
        case Listing(text):
            return _text(text.rstrip("\n"))
        case Equation(left, ()):
            return Padding(_text(left), (0, 0, 0, 4))
        case Equation(left, steps):
            return _pairs(zip_longest([left], steps, fillvalue=""), gap=1, indent=4)
        case Fields(pairs):
            return _pairs(pairs, gap=2, indent=2)
    if any(column.align == "prose" for column in block.columns[:-1]):
        return _table(block)
    return _quick_table(block, console)


def _fitted(block: Element, width: int) -> Document:
    """A table with no room for its last column of prose has that listed beneath it."""
    if (
        not isinstance(block, Table)
        or block.columns[-1].align != "prose"
        or _least_width(block) <= width
    ):
        return [block]
    notes = tuple((row[0], row[-1]) for row in block.rows if row[1:] and plain(row[-1]))
    rest = Table(block.columns[:-1], tuple(row[:-1] or row for row in block.rows))
    return [rest, Fields(notes)] if notes else [rest]


def _lines(document: Document, width: int, colors: str | None) -> Iterator[str]:
    document = [fitted for block in document for fitted in _fitted(block, width)]
    for place, block in enumerate(document):
        before = document[place - 1] if place else None
        hugs = isinstance(before, Heading) or (
            isinstance(block, Equation | Fields)
            and isinstance(before, Paragraph | Equation | Table)
        )
        if before and not hugs:
            yield ""
        least = _least_width(_stacked(block)) if isinstance(block, Table) else 40
        output = io.StringIO()
        console = Console(
            file=output,
            width=10**6 if isinstance(block, Listing) else max(width, least),
            force_terminal=colors is not None,
            force_jupyter=False,
            color_system="standard" if colors else None,
        )
        console.print(_renderable(block, console))
        yield from (line.rstrip() for line in output.getvalue().replace(_GLUE, " ").splitlines())


def terminal(document: Document, *, width: int = 80, colors: str | None = None) -> str:
    return "".join(f"{line}\n" for line in _lines(document, width, colors))
