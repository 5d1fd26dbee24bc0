"""Documents as Markdown and as HTML, with formulas that a notebook typesets."""

import re
from html import escape

from boundcalc.report.document import (
    Code,
    Document,
    Element,
    Equation,
    Fields,
    Heading,
    Line,
    Listing,
    Paragraph,
    Table,
    inlines,
    plain,
)
from boundcalc.report.tex import equation_source


def _display(equation: Equation) -> str:
    return f"$$\n\\begin{{aligned}}\n{equation_source(equation)}\n\\end{{aligned}}\n$$"


def _full_titles(table: Table) -> tuple[Line, ...]:
    return tuple(
        (f"{column.group}: ", *inlines(column.title)) if column.group else column.title
        for column in table.columns
    )


def _filled(row: tuple[Line, ...], table: Table) -> tuple[Line, ...]:
    return row + ("",) * (len(table.columns) - len(row))


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _markdown_line(line: Line) -> str:
    pieces = []
    for part in inlines(line):
        text = plain(part).replace("\n", " ")
        if isinstance(part, Code):
            fence, pad = _fence(text, 1), " " * ("`" in text)
            pieces.append(f"{fence}{pad}{text}{pad}{fence}" if text else "")
        else:
            pieces.append(re.sub(r"[\\`*_\[\]$~&#]|<(?! )", r"\\\g<0>", text))
    return "".join(pieces)


def _markdown_row(cells: tuple[Line, ...]) -> str:
    return "| " + " | ".join(_markdown_line(cell).replace("|", r"\|") for cell in cells) + " |"


def _markdown_block(block: Element) -> str:
    match block:
        case Heading(line):
            return f"### {_markdown_line(line)}"
        case Paragraph(line):
            return _markdown_line(line)
        case Listing(text):
            return f"{_fence(text, 3)}\n{plain(text).rstrip()}\n{_fence(text, 3)}"
        case Equation():
            return _display(block)
        case Fields(pairs):
            return "\n".join(f"- {_markdown_line(a)}: {_markdown_line(b)}" for a, b in pairs)
    rule = tuple("---:" if column.align == "right" else ":---" for column in block.columns)
    rows = (_filled(row, block) for row in block.rows)
    return "\n".join(map(_markdown_row, (_full_titles(block), rule, *rows)))


def markdown(document: Document) -> str:
    return "\n\n".join(map(_markdown_block, document)) + "\n"


def _html_line(line: Line) -> str:
    # A dollar sign alone in a span cannot pair with another to start a formula.
    texts = [escape(plain(part)).replace("$", "<span>$</span>") for part in inlines(line)]
    pairs = zip(inlines(line), texts, strict=True)
    return "".join(f"<code>{text}</code>" if isinstance(p, Code) else text for p, text in pairs)


def _html_row(cells: tuple[Line, ...], sides: list[str], tag: str = "td") -> str:
    pairs = zip(sides, map(_html_line, cells), strict=True)
    return f"<tr>{''.join(f'<{tag} style=text-align:{a}>{b}</{tag}>' for a, b in pairs)}</tr>"


def _html_block(block: Element) -> str:
    match block:
        case Heading(line):
            return f"<h4>{_html_line(line)}</h4>"
        case Paragraph(line):
            return f"<p>{_html_line(line)}</p>"
        case Listing(text):
            return f"<pre>{escape(plain(text))}</pre>"
        case Equation():
            return f"<div>{escape(_display(block))}</div>"
        case Fields(pairs):
            return f"<table>{''.join(_html_row(pair, ['left'] * 2) for pair in pairs)}</table>"
    sides = ["right" if column.align == "right" else "left" for column in block.columns]
    body = "".join(_html_row(_filled(row, block), sides) for row in block.rows)
    return f"<table>{_html_row(_full_titles(block), sides, 'th')}{body}</table>"


def html(document: Document) -> str:
    return "\n".join(map(_html_block, document)) + "\n"
