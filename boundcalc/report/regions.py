"""The view of a family with free parameters: where each verdict and each outcome holds."""

import re

import sympy

from boundcalc.asymptotic.decision import NOT_A_PROOF
from boundcalc.asymptotic.family import RegionalAsymptotics
from boundcalc.asymptotic.region.sets import Cylinder, ParameterRange, Region, fraction, inner_point
from boundcalc.asymptotic.region.signs import Values
from boundcalc.expressions.spelling import spell
from boundcalc.report import asymptotics
from boundcalc.report.document import Code, Document, Fields, Heading, Line, Math, Paragraph
from boundcalc.report.formulas import fill
from boundcalc.report.problem import problem_blocks
from boundcalc.report.tex import latex

_LESS = {False: Math("<", "<"), True: Math("≤", r"\le")}
_MORE = {False: Math(">", ">"), True: Math("≥", r"\ge")}
_KINDS = ("benign", "tempered", "catastrophic", "unknown")


def _term(expression: sympy.Expr) -> Math:
    """A name that is not one plain word is the user's text, and stays text."""
    odd = {
        x: _as_text(x.name)
        for x in expression.free_symbols
        if not re.fullmatch("[a-zA-Z]+(_?[0-9]+)?", x.name)
    }
    return Math(spell(expression), sympy.latex(expression, symbol_names=odd))


def _as_text(name: str) -> str:
    source = latex([Paragraph(Code(name) if name[1:] else name)]).splitlines()[-1]
    return rf"\text{{{source}}}"


def _end(end: sympy.Expr, point: Values) -> Math:
    top, bottom = fraction(end, point)
    if bottom == 1:
        return _term(end)
    above, below = _term(top), _term(bottom)
    text = f"({above.text})" if top.is_Add else above.text
    text += f"/{below.text}" if bottom.is_Symbol else f"/({below.text})"
    return Math(text, rf"\frac{{{above.latex}}}{{{below.latex}}}")


def _span(x: sympy.Symbol, span: ParameterRange, point: Values) -> Math:
    name, low, high = _term(x), _end(span.low, point), _end(span.high, point)
    if span.is_point:
        parts = [name, Math("=", "="), low]
    elif span.high.is_infinite:
        parts = [name, _MORE[span.has_low], low]
    else:
        lower_end = [] if span.low.is_infinite else [low, _LESS[span.has_low]]
        parts = [*lower_end, name, _LESS[span.has_high], high]
    return _joined(parts, " ", " ")


def _joined(parts: list[Math], text: str, source: str) -> Math:
    return Math(text.join(part.text for part in parts), source.join(part.latex for part in parts))


def _piece(area: Region, piece: Cylinder) -> Math:
    point = inner_point(area.parameters, piece)
    pairs = zip(area.parameters, piece, strict=True)
    spans = [_span(x, span, point) for x, span in pairs if not span.is_everything]
    return _joined(spans or [Math("always", r"\text{always}")], " and ", r" \text{ and } ")


def _alternatives(area: Region) -> list[Math]:
    return [_piece(area, piece) for piece in area.pieces] or [Math("never", r"\text{never}")]


def _whole(area: Region) -> Math:
    pieces = _alternatives(area)
    if len(pieces) > 1:
        pieces = [fill("(#)", r"\left(#\right)", piece) for piece in pieces]
    return _joined(pieces, " or ", r" \text{ or } ")


def _listed(areas: dict[str, Region], always: tuple[str, ...]) -> Fields:
    pairs: list[tuple[Line, Line]] = []
    for name, area in areas.items():
        if area.pieces or name in always:
            first, *others = _alternatives(area)
            pairs += [(name, first), *(("", ("or ", other)) for other in others)]
    return Fields(tuple(pairs))


def _groups(found: RegionalAsymptotics) -> dict[str, dict[str, Region]]:
    groups = {"verdicts": dict(found.verdicts.areas), "predicted": {}}
    groups["proved"] = {"benign": found.verdicts.areas["consistent"]}
    if found.outcomes:
        groups["predicted"] = {kind: found.outcomes.areas[kind] for kind in _KINDS}
        groups["proved"]["not-benign"] = found.outcomes.areas["not-benign"]
    return groups


def _notes(found: RegionalAsymptotics) -> list[str]:
    return list(
        dict.fromkeys(found.verdicts.notes + (found.outcomes.notes if found.outcomes else ()))
    )


def document(found: RegionalAsymptotics) -> Document:
    groups = _groups(found)
    blocks: Document = [
        *problem_blocks(found.problem, omit=asymptotics.UNUSED_FIELDS),
        Heading("Where the paper's conditions hold, as n → ∞"),
        _listed(groups["verdicts"], always=("consistent",)),
        Paragraph(f"Where it is consistent, it is proved benign. {NOT_A_PROOF}"),
        *map(Paragraph, found.verdicts.notes),
    ]
    if found.outcomes:
        not_benign = groups["proved"]["not-benign"]
        if not_benign.pieces:
            title = "Proved not benign, by variance-floor"
            blocks += [Heading(title), _listed({"not benign": not_benign}, always=())]
        blocks += [
            Heading("Outcomes of the predicted risk, which is no guarantee"),
            _listed(groups["predicted"], always=_KINDS[:3]),
            *(Paragraph(n) for n in found.outcomes.notes if n not in found.verdicts.notes),
        ]
    return blocks


def _members(area: Region) -> dict[str, object]:
    whole = _whole(area)
    return {"text": whole.text, "latex": whole.latex, "sympy": str(area.boolean)}


def payload(found: RegionalAsymptotics) -> dict[str, object]:
    groups = {
        group: {name: _members(area) for name, area in areas.items()}
        for group, areas in _groups(found).items()
    }
    names = [x.name for x in found.parameters]
    region = {"parameters": names, **groups["verdicts"]["consistent"], **groups}
    return asymptotics.payload(found) | {"region": region, "notes": _notes(found)}


def rows(found: RegionalAsymptotics) -> list[dict[str, object]]:
    notes = " ".join(_notes(found))
    return [
        {"group": group, "set": name, **_members(area), "notes": notes}
        for group, areas in _groups(found).items()
        for name, area in areas.items()
    ]
