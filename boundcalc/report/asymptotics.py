"""The view of one family's verdict: what `asymptotics` prints."""

import sympy

from boundcalc.asymptotic.algebra.positions import is_whole
from boundcalc.asymptotic.family import Asymptotics
from boundcalc.asymptotic.illustration import ConditionsAtN
from boundcalc.asymptotic.verdict import Limit, Verdict
from boundcalc.report import outcomes
from boundcalc.report.document import (
    Column,
    Document,
    Equation,
    Heading,
    Line,
    Math,
    Paragraph,
    Styled,
    Table,
    inlines,
)
from boundcalc.report.formulas import fill, formula
from boundcalc.report.numbers import json_number, number
from boundcalc.report.problem import problem_blocks
from boundcalc.report.rates import rate, spelled
from boundcalc.theorems.conditions import BASIS_PURSUIT, ConditionSet

UNUSED_FIELDS = frozenset({"n", "delta", "ball"})
_LIMITS: dict[str | None, Line] = {
    "0": Math("0", "0"),
    "positive": Styled("not 0", "bad"),
    "inf": Styled(Math("∞", r"\infty"), "bad"),
    None: "not known",
}


def styled(verdict: Verdict) -> Line:
    if verdict == "undecided":
        return verdict
    return Styled(verdict, "good" if verdict == "consistent" else "bad")


def _split(found: Asymptotics) -> Math:
    if found.split is None or is_whole(found.split):
        return fill("k = #", "k = #", rate(found.examined))
    return fill("k = floor(#)", r"k = \lfloor # \rfloor", rate(found.examined))


def _closing(found: Asymptotics) -> Document:
    return [*map(Paragraph, found.notes), *_illustration(found), *outcomes.blocks(found)]


def _excess(found: Asymptotics) -> Document:
    if found.excess_rate is None:
        return []
    order = rate(found.excess_rate, exact=found.excess_is_exact)
    bound = f"{found.theorem}'s bound"
    verb = "has order " if found.excess_is_exact else "is "
    return [Paragraph((f"At a fixed δ, {bound} on L(ŵ) − σ² then {verb}", order, "."))]


def document(found: Asymptotics) -> Document:
    blocks: Document = [
        *problem_blocks(found.problem, omit=UNUSED_FIELDS),
        Heading("Verdict, as n → ∞"),
        Paragraph((*inlines(styled(found.verdict)), f". {found.reason}")),
    ]
    if found.conditions:
        columns = Column("must tend to 0"), Column("order", "prose"), Column("limit")
        table = tuple(
            (
                formula(limit.expression, inline=True),
                "–" if limit.rate is None else rate(limit.rate, exact=limit.exact),
                _LIMITS[limit.limit],
            )
            for limit in found.conditions
        )
        title = "At the split ", _split(found), f" ({found.conditions_id})"
        blocks += [Heading(title), Table(columns, table)]
    return [*blocks, *_excess(found), *_closing(found)]


def _limit_line(limit: Limit) -> Equation:
    if limit.rate is None:
        return Equation(formula(limit.expression), (Math("?", r"\quad \text{(not decided)}"),))
    order = rate(limit.rate, exact=limit.exact)
    if limit.rate in (0, sympy.oo):
        return Equation(formula(limit.expression), (fill("= #", "= #", order),))
    relation = Math("≍", r"\asymp") if limit.exact else Math("=", "=")
    ends = {"0": Math("→ 0", r"\to 0"), "inf": Math("→ ∞", r"\to \infty")}
    end = ends.get(limit.limit or "", Math("↛ 0", r"\not\to 0"))
    return Equation(formula(limit.expression), (fill("# # #", "# # #", relation, order, end),))


def latex_document(found: Asymptotics) -> Document:
    """An argument for an appendix: the split, each limit, the conclusion."""
    blocks = [
        *problem_blocks(found.problem, omit=UNUSED_FIELDS),
        Heading(f"Verdict: {found.verdict}"),
    ]
    record = found.condition_set
    if record is None:
        return [*blocks, Paragraph(found.reason), *_closing(found)]
    whole = ", for the n that make k a whole number" if found.split is None else ""
    setting = (
        f"We check the sufficient conditions of {record.citation}. Let Σ₁ hold the ",
        _split(found),
        f" largest variances{whole}, and Σ₂ the others. Writing ≍ for equality up to constant "
        "factors, as n → ∞,",
    )
    blocks += [Paragraph(setting), *map(_limit_line, found.conditions)]
    if found.verdict == "no-split":
        blocks.append(Paragraph(_lemma(record)))
    return [*blocks, Paragraph(found.reason), *_excess(found), *_closing(found)]


def _lemma(record: ConditionSet) -> Line:
    if record is BASIS_PURSUIT:
        rank, extra = "r_1", Math("√(2 log 2k)", r"\sqrt{2 \log 2k}")
    else:
        rank, extra = "R", Math("√k", r"\sqrt{k}")
    inequality = fill(
        f"√{rank}(Σ₂') ≤ √{rank}(Σ₂) + #",
        rf"\sqrt{{{rank}(\Sigma_2')}} \le \sqrt{{{rank}(\Sigma_2)}} + #",
        extra,
    )
    return (
        "The next step is boundcalc's, not the paper's. Any other split that drops at most k "
        "coordinates leaves a ",
        Math("Σ₂'", r"\Sigma_2'"),
        " whose trace and width are at least those of Σ₂, and it has ",
        inequality,
        ". A split with o(n) coordinates is such a split for large n, so it inherits the failure.",
    )


def _illustration(found: Asymptotics) -> Document:
    if not found.illustration:
        return []
    shown = [limit for limit in found.conditions if limit.name != "projection"]
    titles: list[Line] = ["n", "k", *(formula(limit.expression, inline=True) for limit in shown)]
    table = tuple(
        (
            number(float(at.n), 3),
            number(at.split, 4),
            *(number(at.values.get(c.name), 3) for c in shown),
        )
        for at in found.illustration
    )
    failures = [at for at in found.illustration if at.reason]
    return [
        Heading("In numbers: an illustration, which decides nothing"),
        Table(tuple(Column(title, "right") for title in titles), table),
        *(Paragraph(("At n = ", number(float(at.n)), f": {at.reason}")) for at in failures),
    ]


def _limit_members(limit: Limit) -> dict[str, object]:
    return {
        "name": limit.name,
        "expression": formula(limit.expression).text,
        "rate": spelled(limit.rate),
        "rate_is_exact": None if limit.rate is None else limit.exact,
        "limit": 0 if limit.limit == "0" else limit.limit,
    }


def summary(found: Asymptotics) -> dict[str, object]:
    """The members that are single values."""
    return {
        "verdict": found.verdict,
        "split": spelled(found.split),
        "failing": " ".join(limit.name for limit in found.conditions if limit.fails) or None,
        "examined_split": spelled(found.examined),
        "condition_set": found.conditions_id,
        "excess_rate": spelled(found.excess_rate),
        "excess_rate_is_exact": None if found.excess_rate is None else found.excess_is_exact,
        "reason": found.reason,
    }


def _conditions_members(at: ConditionsAtN) -> dict[str, object]:
    return {
        "n": json_number(at.n),
        "split": json_number(at.split),
        "values": {name: json_number(value) for name, value in at.values.items()},
        "reason": at.reason or None,
    }


def payload(found: Asymptotics) -> dict[str, object]:
    return summary(found) | {
        "outcome": outcomes.members(found.outcome),
        "conditions": [_limit_members(limit) for limit in found.conditions],
        "notes": list(found.notes),
        "region": None,
        "predictions": [outcomes.prediction_members(at) for at in found.predictions],
        "numeric": [_conditions_members(at) for at in found.illustration],
    }


def rows(found: Asymptotics) -> list[dict[str, object]]:
    common = summary(found) | {"notes": " ".join(found.notes)} | outcomes.columns(found.outcome)
    snapshots = {f"at_{number(float(at.n), 3).text}": at.values for at in found.illustration}
    return [
        {"verdict": found.verdict}
        | _limit_members(limit)
        | {title: json_number(values.get(limit.name)) for title, values in snapshots.items()}
        | common
        for limit in found.conditions
    ] or [common]
