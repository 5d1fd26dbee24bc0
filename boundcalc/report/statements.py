"""The view of statements: what `show` and `latex` print."""

import sympy

from boundcalc.report import conditions
from boundcalc.report.document import Document, Equation, Fields, Heading, Inline, Paragraph, joined
from boundcalc.report.formulas import formula, printed, step
from boundcalc.theorems import quantities
from boundcalc.theorems.catalog import Statements
from boundcalc.theorems.claims import Theorem, UpToConstant
from boundcalc.theorems.conditions import ConditionSet
from boundcalc.theorems.symbols import DECLARED, symbols_in

_MODEL = (
    "Y = Xw* + ξ, where X has n independent rows N(0, Σ) and ξ is N(0, σ²I), unless a result "
    "allows other noise of variance σ². "
    "The risk is L(w) = σ² + (w − w*)ᵀΣ(w − w*). An interpolator has Xw = Y, "
    "and one exists when rank Σ ≥ n."
)


def _records(shown: Statements | Theorem) -> tuple[Theorem, ...]:
    return (shown,) if isinstance(shown, Theorem) else shown.theorems


def _condition_sets(shown: Statements | Theorem) -> tuple[ConditionSet, ...]:
    return () if isinstance(shown, Theorem) else shown.condition_sets


def _definitions(theorem: Theorem, symbols: list[sympy.Symbol]) -> Document:
    parts = [s for s in symbols if s in theorem.parts and DECLARED[s].stated]
    return [Equation(formula(s), (step("==", formula(theorem.parts[s])),)) for s in parts]


def _suppose(relations: tuple[sympy.Basic, ...]) -> tuple[Inline, ...]:
    return joined([formula(relation, inline=True) for relation in relations], ", ")


def statement(theorem: Theorem) -> Document:
    form = f" ({theorem.form})" if theorem.form else ""
    conclusion = Equation(
        formula(theorem.subject), (step(theorem.conclusion.rel_op, formula(theorem.bound)),)
    )
    then = Paragraph("Then, with probability at least 1 − δ,")
    blocks: Document = [
        Heading(f"{theorem.id}: {theorem.title}{form}"),
        Paragraph(f"{theorem.citation[0].upper()}{theorem.citation[1:]}. {theorem.setting}"),
    ]
    definitions = _definitions(theorem, theorem.symbols)
    hypotheses = _suppose(theorem.hypotheses)
    if theorem.as_printed:
        hidden = next(r for r in theorem.as_printed if isinstance(r, UpToConstant))
        others = _suppose(tuple(r for r in theorem.as_printed if r is not hidden))
        opening = "As the paper states it, with hidden constants: there is some"
        blocks += [Paragraph(opening), Equation(formula(hidden))]
        blocks += [Paragraph(("for which the following holds. Suppose that ", *others, "."))]
        derived = f"The numbers are derived, by boundcalc, from {theorem.derivation}. They need "
        blocks += [then, conclusion, Paragraph((derived, *hypotheses, ", where")), *definitions]
    else:
        blocks += [Paragraph(("Suppose that ", *hypotheses, ", where" if definitions else "."))]
        blocks += [*definitions, then, conclusion]
    return blocks + _legend(theorem)


def _legend(theorem: Theorem) -> Document:
    stated = [*theorem.hypotheses, theorem.bound, *theorem.as_printed]
    hidden = {quantities.width, quantities.rad} if theorem.needs is None else set()
    meanings = {formula(s): DECLARED[s].meaning for s in symbols_in(*stated) if s not in hidden}
    pairs = tuple((name, meaning) for name, meaning in meanings.items() if meaning)
    return [Fields(pairs)] if pairs else []


def document(shown: Statements | Theorem) -> Document:
    return [
        Paragraph(_MODEL),
        *(block for record in _records(shown) for block in statement(record)),
        *(block for each in _condition_sets(shown) for block in conditions.statement(each)),
    ]


def _members(theorem: Theorem) -> dict[str, object]:
    return {
        "id": theorem.id,
        "form": theorem.form or None,
        "on": theorem.on,
        "direction": theorem.direction,
        "noise": theorem.noise,
        "origin": theorem.origin,
        "title": theorem.title,
        "citation": theorem.citation,
        "hypotheses": [printed(relation) for relation in theorem.hypotheses],
        "as_printed": [printed(relation) for relation in theorem.as_printed],
        "parts": {DECLARED[symbol].text: printed(value) for symbol, value in theorem.parts.items()},
        "conclusion": printed(theorem.conclusion),
    }


def payload(shown: Statements | Theorem) -> dict[str, object]:
    return {
        "results": [_members(record) for record in _records(shown)],
        "condition_sets": [conditions.members(each) for each in _condition_sets(shown)],
    }


def _row(theorem: Theorem) -> dict[str, object]:
    single = {k: v for k, v in _members(theorem).items() if not isinstance(v, list | dict)}
    parts = (f"{DECLARED[s].text} = {formula(v).text}" for s, v in theorem.parts.items())
    return single | {
        "hypotheses": "; ".join(formula(relation).text for relation in theorem.hypotheses),
        "parts": "; ".join(parts),
        "conclusion": formula(theorem.conclusion).text,
    }


def rows(shown: Statements | Theorem) -> list[dict[str, object]]:
    return [*map(_row, _records(shown)), *map(conditions.row, _condition_sets(shown))]
