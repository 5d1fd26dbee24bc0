"""Documents as LaTeX that plain pdflatex compiles."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby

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
    Math,
    PaperTable,
    Paragraph,
    Styled,
    Table,
    inlines,
    plain,
)
from boundcalc.report.numbers import typeset

_PACKAGES = "amsmath,amssymb,array,booktabs,longtable"
_PREAMBLE = rf"""\documentclass{{article}}
\usepackage[margin=2.2cm]{{geometry}}
\usepackage{{{_PACKAGES}}}
\setlength{{\parindent}}{{0pt}}
\setlength{{\parskip}}{{0.6em}}
\setlength{{\emergencystretch}}{{3em}}
\begin{{document}}
"""
_CHARACTERS_A_LINE = 92
_ROWS_A_PAGE = 45
_NOTE_WIDTHS = 16, 34  # in em, the least and the most

_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi"
_SYMBOLS = {
    **dict(zip("αβγδεζηθικλμνξ", (rf"\{name}" for name in _GREEK.split()), strict=True)),
    **{"π": r"\pi", "ρ": r"\rho", "σ": r"\sigma", "τ": r"\tau", "φ": r"\phi", "χ": r"\chi"},
    **{"ψ": r"\psi", "ω": r"\omega", "Σ": r"\Sigma", "Γ": r"\Gamma", "Λ": r"\Lambda"},
    **{"Θ": r"\Theta", "ℓ": r"\ell", "ŵ": r"\hat w", "∞": r"\infty", "≤": r"\le", "≥": r"\ge"},
    **{"≲": r"\lesssim", "≳": r"\gtrsim", "≈": r"\approx", "≠": r"\ne", "≍": r"\asymp"},
    **{"→": r"\to", "×": r"\times", "÷": r"\div", "·": r"\cdot", "±": r"\pm", "−": "-"},
    **{"⊕": r"\oplus", "‖": r"\|", "⟨": r"\langle", "⟩": r"\rangle", "√": r"\surd", "∈": r"\in"},
    **{"½": r"\frac12", "ᵀ": r"^\top", "⁺": "^+", "⁻": "^-", "<": "<", ">": ">", "|": "|"},
    **{digit: f"_{place}" for place, digit in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{digit: f"^{place}" for place, digit in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
}
_ESCAPES = {
    **{character: rf"\{character}" for character in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"},
    **{"[": "{[}", "]": "{]}", "*": "{*}", "-": "{-}", "`": r"\`{}", '"': "''", "–": "--"},
    **{
        "—": "---",
        "†": r"\dag{}",
        "‡": r"\ddag{}",
        "…": r"\dots{}",
        "’": "'",
        "\n": " ",
        "\t": " ",
    },
    **{character: f"${symbol}$" for character, symbol in _SYMBOLS.items()},
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030c\u0327", "`'^~\"vc", strict=True))
# Notation in the project's own sentences that is more than its characters side by side.
_PHRASES = {
    "Σ₂^½": r"\Sigma_2^{1/2}",
    "‖_Σ₂²": r"\|_{\Sigma_2}^2",
    "‖_Σ₂": r"\|_{\Sigma_2}",
    "w*": "w^*",
    "v*": "v^*",
    "r_B": "r_B",
    "R_B": "R_B",
    "Σ₁": r"\Sigma_1",
    "Σ₂": r"\Sigma_2",
    "ℓ1": r"\ell_1",
    "ℓ2": r"\ell_2",
    "σ²": r"\sigma^2",
    "L(ŵ)": r"L(\hat w)",
    "ℓ∞": r"\ell_\infty",
}
_LETTER = r"(?<![A-Za-z'.\\/_-])(?:Xw|[B-HJ-Zb-z])(?![A-Za-z_]|\.\w)"  # alone, it is a symbol
_SCIENTIFIC = r"(?<![\w.])\d+(?:\.\d+)?e[+-]?\d+(?!\w)"
_PHRASE = re.compile(f"({'|'.join([*map(re.escape, _PHRASES), _SCIENTIFIC, _LETTER])})")


def _character(character: str) -> str:
    if character in _ESCAPES or character.isascii():
        return _ESCAPES.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return rf"\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"  # the base fonts have no such letter


def _code(text: str) -> str:
    # In the typewriter font these slots hold the characters themselves.
    pieces = [rf"\char{ord(c)}{{}}" if c in '\\{}^_~<>|"' else _character(c) for c in plain(text)]
    breaks = [r"\allowbreak{}" if c in "/+*" and len(text) > 40 else "" for c in plain(text)]
    return rf"\texttt{{{''.join(a + b for a, b in zip(pieces, breaks, strict=True))}}}"


def _prose(text: str) -> str:
    pieces = _PHRASE.split(plain(text))
    source = "".join(
        f"${_PHRASES.get(piece) or typeset(piece).latex}$"
        if place % 2
        else "".join(map(_character, piece))
        for place, piece in enumerate(pieces)
    )
    # Hyphens in a row, as in --explain, must not merge into a dash.
    return re.sub(r"\{-\}(?=\{-\}|-)", "-{}", source).replace("{-}", "-")


def _inline(part: Inline) -> str:
    match part:
        case Styled(content, _):
            return _inline(content)
        case Math(_, latex):
            return f"${latex}$"
        case Code(text):
            return _code(text)
    return _prose(part)


def _line(line: Line) -> str:
    return "".join(map(_inline, inlines(line)))


def equation_source(equation: Equation) -> str:
    steps = " \\\\\n".join(f"&{step.latex}" for step in equation.steps)
    return f"{equation.left.latex} {steps}"


def _paragraph_column(share: float) -> str:
    return rf">{{\raggedright\arraybackslash}}p{{{share:.2f}\linewidth}}"


def _across(columns: int, layout: str, source: str) -> str:
    return rf"\multicolumn{{{columns}}}{{@{{}}{layout}@{{}}}}{{{source}}} \\"


def _row(row: tuple[Line, ...], columns: int) -> str:
    if len(row) < columns:
        return _across(columns, "l", rf"\emph{{{_line(row[0])}}}")
    return " & ".join(map(_line, row)) + r" \\"


def _tabular(table: Table, layout: str, most_rows: int, notes: Sequence[str] = ()) -> str:
    """Only a table too long for a page is a longtable, which a float or a column cannot hold."""
    kind, repeat = ("longtable", r"\endhead") if len(table.rows) > most_rows else ("tabular", "")
    size, breaks = len(table.columns), table.breaks if isinstance(table, PaperTable) else ()
    lines = [rf"\begin{{{kind}}}{{@{{}}{layout}@{{}}}}", r"\toprule", *_groups(table)]
    lines += [_row(table.titles, size), rf"\midrule{repeat}"]
    for place, row in enumerate(table.rows):
        lines += [r"\addlinespace"] * (place in breaks) + [_row(row, size)]
    return "\n".join([*lines, r"\bottomrule", *notes, rf"\end{{{kind}}}"])


def _table(table: Table) -> str:
    pairs = zip(table.widths(len), table.columns, strict=True)
    widths = [width + 4 for width, column in pairs if column.align != "prose"]
    prose = len(table.columns) - len(widths)
    share = max(0.18, (1 - sum(widths) / _CHARACTERS_A_LINE) / max(prose, 1) - 0.03)
    kinds = {"left": "l", "right": "r", "prose": _paragraph_column(share)}
    layout = "".join(kinds[column.align] for column in table.columns)
    body = _tabular(table, layout, most_rows=24)
    if sum(widths) + 18 * prose > _CHARACTERS_A_LINE:
        return f"{{\\scriptsize\\setlength{{\\tabcolsep}}{{3pt}}\n{body}\\par}}"
    return body


def _groups(table: Table) -> list[str]:
    """The row of titles that span columns, and the rules under them."""
    titles, rules, end = [], [], 0
    for group, members in groupby(column.group for column in table.columns):
        start, end = end + 1, end + len(list(members))
        is_last = end == len(table.columns)
        titles.append(rf"\multicolumn{{{end - start + 1}}}{{c{'@{}' * is_last}}}{{{_line(group)}}}")
        rules += [rf"\cmidrule(l{'r' * (not is_last)}){{{start}-{end}}}"] * bool(group)
    return [" & ".join(titles) + r" \\", " ".join(rules)] if rules else []


def _paper_table(table: PaperTable) -> str:
    """The notes wrap at about the table's width, since wider ones would stretch its last column."""
    layout = "".join("r" if column.align == "right" else "l" for column in table.columns)
    least, most = _NOTE_WIDTHS
    width = min(max(sum(0.42 * width + 1.1 for width in table.widths(len)), least), most)
    box = rf"\parbox[t]{{{width:.0f}em}}"
    notes = [
        _across(len(layout), "l", rf"{box}{{\footnotesize\raggedright {_line(note)}\strut}}")
        for note in table.notes
    ]
    return _tabular(table, layout, _ROWS_A_PAGE, notes)


def _block(block: Element) -> str:
    match block:
        case Heading(line):
            return rf"\subsection*{{{_line(line)}}}"
        case Paragraph(line):
            return _line(line)
        case Listing(text):
            return "\\\\\n".join(map(_code, text.splitlines()))
        case PaperTable():
            return _paper_table(block)
        case Equation():
            return f"\\begin{{align*}}\n{equation_source(block)}\n\\end{{align*}}"
        case Fields(pairs):
            layout = f"@{{}}l{_paragraph_column(0.72)}@{{}}"
            return "\n".join(
                [
                    rf"\begin{{tabular}}{{{layout}}}",
                    *(_row(pair, 2) for pair in pairs),
                    r"\end{tabular}",
                ]
            )
    return _table(block)


def latex(document: Document, *, standalone: bool = False) -> str:
    # A blank line before a display would start a new paragraph.
    gaps = ["\n" if isinstance(block, Equation) else "\n\n" for block in document]
    body = "".join(gap + _block(block) for gap, block in zip(gaps, document, strict=True)).strip()
    if standalone:
        return f"{_PREAMBLE}\n{body}\n\n\\end{{document}}\n"
    if len(document) == 1 and isinstance(document[0], PaperTable):
        packages = "booktabs" + ",longtable" * (len(document[0].rows) > _ROWS_A_PAGE)
        return f"% Needs \\usepackage{{{packages}}}\n{body}\n"
    return f"% Needs \\usepackage{{{_PACKAGES}}}\n{body}\n"
