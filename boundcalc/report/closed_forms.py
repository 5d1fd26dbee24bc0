"""The view of a result in closed form: what `formula` prints."""

from dataclasses import asdict

import sympy

from boundcalc.asymptotic.closed_forms.derivation import NamedQuantity
from boundcalc.asymptotic.closed_forms.expansion import Asymptote
from boundcalc.asymptotic.closed_forms.family import Formula
from boundcalc.asymptotic.closed_forms.functions import BigO, ChiMean, Harmonic, Hurwitz
from boundcalc.asymptotic.closed_forms.hypotheses import Inequality
from boundcalc.report.document import (
    Document,
    Equation,
    Fields,
    Heading,
    Inline,
    Line,
    Math,
    Paragraph,
    Styled,
    inlines,
    joined,
    plain,
)
from boundcalc.report.equations import PLAIN_LINE, TYPESET_LINE, EquationWriter
from boundcalc.report.formulas import RELATIONS, fill, join
from boundcalc.report.problem import problem_blocks, problem_columns
from boundcalc.theorems import quantities
from boundcalc.theorems.symbols import DECLARED

_EQUIVALENT = Math("~", r"\sim")
_ORIGINS = {
    "given": "",
    "witness": " This split meets the paper's sufficient conditions.",
    "blocks": " No split is known to meet the sufficient conditions; --split chooses another.",
}
_EVENTUALLY: dict[bool | None, Line] = {
    True: "holds for all large n",
    False: Styled("fails for all large n", "bad"),
    None: "not decided for large n",
}
_FUNCTIONS: dict[type, tuple[Line, Line]] = {
    ChiMean: (
        Math("chi_mean(d)", r"\mathbb{E} \chi_d"),
        Math("√2 Γ((d + 1)/2)/Γ(d/2)", r"\sqrt{2} \, \Gamma((d+1)/2) / \Gamma(d/2)"),
    ),
    Harmonic: (
        Math("H(m, s)", "H_m^{(s)}"),
        ("the harmonic number ", Math("Σ i^-s over i ≤ m", r"\sum_{i \le m} i^{-s}")),
    ),
    Hurwitz: (
        Math("zeta(s, m)", r"\zeta(s, m)"),
        ("Hurwitz's function ", Math("Σ i^-s over i ≥ m", r"\sum_{i \ge m} i^{-s}")),
    ),
}


def _printer(result: Formula, line: int = PLAIN_LINE) -> EquationWriter:
    radius = [] if result.ball is None else [quantities.B]
    return EquationWriter(
        [*radius, *result.definitions, *(named.symbol for named in result.named)], line
    )


def _status_for_large_n(hypothesis: Inequality) -> Line:
    if hypothesis.relation.has(*DECLARED):
        return _EVENTUALLY[hypothesis.eventually]
    return Styled("fails", "bad") if hypothesis.eventually is False else ""


def _asymptote(asymptote: Asymptote, show: EquationWriter) -> tuple[Math, list[Math]]:
    """Its relation to the function, and its pieces."""
    if asymptote.remainder is None:
        return _EQUIVALENT, show.pieces(asymptote.expression)
    pieces = show.summands(asymptote.terms)
    if asymptote.remainder != 0:
        order = show(BigO(asymptote.remainder))
        pieces.append(fill("+ #", "+ #", order) if pieces else order)
    return RELATIONS["=="], pieces or [show(sympy.S.Zero)]


def _split(result: Formula, show: EquationWriter) -> Line:
    ranges: list[Line] = [
        show(first) if first == last else (show(first), " to ", show(last))
        for first, last in result.head
    ]
    if not ranges:
        return f"Take Σ₁ = 0 and Σ₂ = Σ.{_ORIGINS[result.split_origin]}"
    largest: tuple[Inline, ...] = (", which have the largest variances",)
    if result.largest_if is None or any(c.eventually is False for c in result.largest_if):
        largest = (". They need not have the largest variances, so eval's split may differ",)
    elif result.largest_if:
        largest += (" if ", *joined([show(c.relation) for c in result.largest_if], " and "))
    taken = joined(ranges, " and ")
    return ("Let Σ₁ hold the coordinates ", *taken, *largest, f".{_ORIGINS[result.split_origin]}")


def _parameters(result: Formula, show: EquationWriter) -> Document:
    kinds = {
        "positive": [p for p in result.parameters if p not in result.whole],
        "whole and positive": result.whole,
    }
    sentences: list[Line] = [
        ("Let ", *joined([*map(show, names)], ", "), f" be {kind}.")
        for kind, names in kinds.items()
        if names
    ]
    return [Paragraph(joined(sentences, " "))] if sentences else []


def _meaning(named: NamedQuantity) -> str:
    if named.symbol == quantities.B:
        return "the ball's radius, which -B sets: Bmin has no closed form"
    constant = "" if named.moves else ", and the same at every n"
    return "; ".join(filter(None, [DECLARED[named.symbol].meaning, f"no closed form{constant}"]))


def _legend(result: Formula, show: EquationWriter) -> Document:
    estimates = (named.estimate for named in result.named if named.estimate is not None)
    shown = sympy.Tuple(result.bound, *result.definitions.values(), *estimates)
    pairs = [pair for function, pair in _FUNCTIONS.items() if shown.has(function)]
    pairs += [(show(named.symbol), _meaning(named)) for named in result.named]
    return [Fields(tuple(pairs))] if pairs else []


def _guarantee(result: Formula, show: EquationWriter) -> Document:
    theorem = result.theorem
    source = f"{theorem.citation[0].upper()}{theorem.citation[1:]}"
    if theorem.derivation:
        source += f", with constants that boundcalc derives from {theorem.derivation}"
    radius = {} if result.ball is None else {quantities.B: result.ball}
    is_ball = " K is the ball of radius B." * (theorem.needs is None)
    conditions = [
        (show(c.brief.relation), _status_for_large_n(c.explicit)) for c in result.conditions
    ]
    return [
        Heading(f"{theorem.id}: {theorem.title}"),
        Paragraph((f"{source}.{is_ball} ", *inlines(_split(result, show)))),
        *_parameters(result, show),
        Paragraph("Put"),
        *(
            Equation(show(symbol), show.steps(RELATIONS["=="], show.pieces(value)))
            for symbol, value in (radius | dict(result.definitions)).items()
        ),
        Paragraph("Suppose that"),
        Fields(tuple(conditions)),
        Paragraph(("Then, with probability at least ", show(1 - result.delta), ",")),
        Equation(show(theorem.subject), show.steps(RELATIONS["<="], show.pieces(result.brief))),
        *([Paragraph("Here"), *legend] if (legend := _legend(result, show)) else []),
    ]


def _in_decimals(asymptote: Asymptote) -> Asymptote | None:
    """None where the coefficients are plain already, or are not numbers."""
    pairs = [term.as_independent(quantities.n, as_Add=False) for term in asymptote.terms]
    if asymptote.remainder is None or all(c.is_Rational or not c.is_number for c, _ in pairs):
        return None
    terms = ((c if c.is_Integer or not c.is_number else c.evalf(6)) * scale for c, scale in pairs)
    return Asymptote(tuple(terms), sympy.S.Zero)


def _behaviour(result: Formula, show: EquationWriter) -> Document:
    blocks: Document = [Heading("Leading behaviour as n → ∞ (not a guarantee)")]
    if any(condition.brief.eventually is False for condition in result.conditions):
        warning = "A hypothesis fails for all large n, so there the right side bounds nothing."
        blocks.append(Paragraph(Styled(warning, "bad")))
    if result.asymptote is None:
        blocks.append(Paragraph(f"No expansion can be given. {result.expansion_reason}"))
    else:
        lines = show.steps(*_asymptote(result.asymptote, show))
        if rounded := _in_decimals(result.asymptote):
            lines += show.steps(RELATIONS["approx"], _asymptote(rounded, show)[1])
        blocks.append(Equation(Math("right side", r"\text{right side}"), lines))
        if result.remainder is None:
            blocks.append(Paragraph("Their ratio tends to 1. Which term leads is left open."))
        if fixed := [
            *result.parameters,
            *(n.symbol for n in result.named if n.symbol == quantities.B),
        ]:
            blocks.append(Paragraph(("Held fixed: ", *joined([*map(show, fixed)], ", "), ".")))
    values = [equation for named in result.named for equation in _values(named, show)]
    return blocks + (
        [Paragraph("Of the quantities with no closed form,"), *values] if values else []
    )


def _values(named: NamedQuantity, show: EquationWriter) -> Document:
    lines: dict[sympy.Expr, tuple[Math, ...]] = {}
    if named.estimate is not None:
        main, error = named.estimate.as_independent(BigO, as_Add=False)
        pieces = show.pieces(error) if main == 1 else show.product([main, error])
        lines[named.symbol] = show.steps(RELATIONS["=="], pieces)
    if named.asymptote:
        expanded = show.steps(*_asymptote(named.asymptote, show))
        lines[named.subject] = lines.get(named.subject, ()) + expanded
    return [Equation(show(subject), shown) for subject, shown in lines.items()]


def document(result: Formula, line: int = PLAIN_LINE) -> Document:
    show = _printer(result, line)
    unused = {"n"} if quantities.B in result.theorem.symbols else {"n", "ball"}
    problem = problem_blocks(result.problem, omit=unused)
    return [*problem, *_guarantee(result, show), *_behaviour(result, show)]


def latex_document(result: Formula) -> Document:
    return document(result, TYPESET_LINE)


def _leading(asymptote: Asymptote | None, show: EquationWriter) -> dict[str, object] | None:
    if asymptote is None:
        return None
    return asdict(join(_asymptote(asymptote, show)[1])) | {
        "terms": asdict(show(asymptote.expression)),
        "remainder": None if asymptote.remainder is None else asdict(show(asymptote.remainder)),
        "guarantee": False,
    }


def payload(result: Formula) -> dict[str, object]:
    show, largest = _printer(result), result.largest_if
    return {
        "theorem": result.theorem.id,
        "on": result.theorem.on,
        "origin": result.theorem.origin,
        "split": asdict(show(result.split))
        | {
            "origin": result.split_origin,
            "coordinates": [[show(end).text for end in ends] for ends in result.head],
            "largest_if": None if largest is None else [asdict(show(c.relation)) for c in largest],
        },
        "free_parameters": {
            p.name: "whole" if p in result.whole else "positive" for p in result.parameters
        },
        "hypotheses": [
            asdict(show(c.explicit.relation)) | {"for_large_n": c.explicit.eventually}
            for c in result.conditions
        ],
        "bound": asdict(show(result.bound)),
        "named": [
            asdict(show(named.symbol))
            | {
                "moves_with_n": named.moves,
                "estimate": named.estimate and asdict(show(named.estimate)),
                "expansion_of": named.subject and asdict(show(named.subject)),
                "expansion": _leading(named.asymptote, show),
            }
            for named in result.named
        ],
        "expansion": _leading(result.asymptote, show),
        "expansion_reason": result.expansion_reason,
    }


def rows(result: Formula) -> list[dict[str, object]]:
    show = _printer(result)

    def row(part: str, shown: Math, note: str = "") -> dict[str, object]:
        head = {"theorem": result.theorem.id, "part": part}
        return head | asdict(shown) | {"note": note} | problem_columns(result.problem, ("n",))

    def leading(part: str, left: list[Math], asymptote: Asymptote) -> dict[str, object]:
        relation, pieces = _asymptote(asymptote, show)
        return row(part, join([*left, *[relation] * bool(left), *pieces]), "not a guarantee")

    return [
        row("split", show(result.split), result.split_origin),
        *(row("whole", show(parameter), "a positive whole number") for parameter in result.whole),
        *(
            row("hypothesis", show(c.explicit.relation), plain(_status_for_large_n(c.explicit)))
            for c in result.conditions
        ),
        row("bound", show(result.bound)),
        *(leading("named", [show(q.subject)], q.asymptote) for q in result.named if q.asymptote),
        leading("expansion", [], result.asymptote)
        if result.asymptote
        else row("expansion", Math("", ""), result.expansion_reason or ""),
    ]
