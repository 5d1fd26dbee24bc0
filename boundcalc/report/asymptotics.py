"""The view of one family: what `asymptotics` prints."""

from collections.abc import Collection

import sympy

from boundcalc.asymptotic.algebra.positions import is_whole
from boundcalc.asymptotic.decision import NOT_OF_RIDGE
from boundcalc.asymptotic.family import Asymptotics
from boundcalc.asymptotic.illustration import ConditionsAtN
from boundcalc.asymptotic.verdict import NOISE_RESCALING, Limit
from boundcalc.model.problem import Problem
from boundcalc.report import outcomes
from boundcalc.report.document import (
    Code,
    Column,
    Document,
    Equation,
    Heading,
    Line,
    Math,
    Paragraph,
    Styled,
    Table,
    joined,
)
from boundcalc.report.formulas import fill, formula
from boundcalc.report.numbers import json_number, number
from boundcalc.report.outcomes import OTHER_NOISE, rate, spelled
from boundcalc.report.problem import problem_blocks
from boundcalc.theorems.conditions import BASIS_PURSUIT, ConditionSet

_STATUSES = {
    "consistent": "are met",
    "no-split": "are met by no split",
    "split-fails": "are not met by this split",
    "undecided": "are undecided",
}
_LIMITS: dict[str | None, Line] = {
    "0": Math("0", "0"),
    "positive": Styled("not 0", "bad"),
    "inf": Styled(Math("∞", r"\infty"), "bad"),
    None: "not known",
}


def _split(result: Asymptotics) -> Math:
    if result.split is None or is_whole(result.split):
        return fill("k = #", "k = #", rate(result.examined))
    return fill("k = floor(#)", r"k = \lfloor # \rfloor", rate(result.examined))


def _guaranteed_rate(result: Asymptotics) -> Document:
    if result.verdict != "consistent":
        return []
    blocks: Document = [Paragraph(OTHER_NOISE)] if result.theorem == NOISE_RESCALING else []
    if result.excess_rate is not None:
        order = rate(result.excess_rate, exact=result.excess_is_exact)
        verb = "has order " if result.excess_is_exact else "is "
        bound = f"At a fixed confidence, {result.theorem}'s bound on L(ŵ) − σ² {verb}"
        blocks.append(Paragraph((bound, order, ".")))
    return blocks


def opening(problem: Problem, headline: Paragraph, varied: Collection[str] = ()) -> Document:
    """The verdict in words, then the family and what is assumed of it."""
    blocks = [headline, *problem_blocks(problem, omit={"n", "delta", "ball", *varied})]
    if assumed := [Code(assumption.text) for assumption in problem.assumptions]:
        blocks.append(Paragraph(("Assumed: ", *joined([*assumed], ", "), ".")))
    return blocks


def _document(result: Asymptotics, argument: Document) -> Document:
    """`argument` shows how the paper's conditions were decided."""
    conditions: Document = [
        Heading(f"The paper's sufficient conditions {_STATUSES[result.verdict]}"),
        *argument,
        Paragraph(result.reason),
        *_guaranteed_rate(result),
        *map(Paragraph, result.notes),
        *_illustration(result),
    ]
    return [
        *opening(result.problem, outcomes.headline(result)),
        *outcomes.prediction(result),
        *outcomes.proof_against(result.outcome),
        *([] if result.reason == NOT_OF_RIDGE else conditions),
    ]


def document(result: Asymptotics) -> Document:
    if not result.conditions:
        return _document(result, [])
    columns = Column("must tend to 0"), Column("order", "prose"), Column("limit")
    table = tuple(
        (
            formula(limit.expression, inline=True),
            rate(limit.rate, exact=limit.exact),
            _LIMITS[limit.limit],
        )
        for limit in result.conditions
    )
    split = (
        "The split sets apart the ",
        _split(result),
        " largest variances, and leaves Σ₂. For the terms, see ",
        Code(f"boundcalc show {result.conditions_id}"),
        ".",
    )
    return _document(result, [Paragraph(split), Table(columns, table)])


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


def latex_document(result: Asymptotics) -> Document:
    """With an argument for an appendix: the split, each limit, the conclusion."""
    if (record := result.condition_set) is None:
        return _document(result, [])
    whole = ", for the n that make k a whole number" if result.split is None else ""
    setting = (
        f"We check the sufficient conditions of {record.citation}. Let Σ₁ hold the ",
        _split(result),
        f" largest variances{whole}, and Σ₂ the others. Writing ≍ for equality up to constant "
        "factors, as n → ∞,",
    )
    lemma = [Paragraph(_lemma(record))] if result.verdict == "no-split" else []
    return _document(result, [Paragraph(setting), *map(_limit_line, result.conditions), *lemma])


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


def _illustration(result: Asymptotics) -> Document:
    if not result.illustration:
        return []
    shown = [limit for limit in result.conditions if limit.name != "projection"]
    titles: list[Line] = ["n", "k", *(formula(limit.expression, inline=True) for limit in shown)]
    table = tuple(
        (
            number(float(at.n), 3),
            number(at.split, 4),
            *(number(at.values.get(c.name), 3) for c in shown),
        )
        for at in result.illustration
    )
    failures = [at for at in result.illustration if at.reason]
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


def summary(result: Asymptotics) -> dict[str, object]:
    """The members that are single values."""
    return {
        "verdict": result.verdict,
        "split": spelled(result.split),
        "failing": " ".join(limit.name for limit in result.conditions if limit.fails) or None,
        "examined_split": spelled(result.examined),
        "condition_set": result.conditions_id,
        "excess_rate": spelled(result.excess_rate),
        "excess_rate_is_exact": None if result.excess_rate is None else result.excess_is_exact,
        "reason": result.reason,
    }


def _conditions_members(at: ConditionsAtN) -> dict[str, object]:
    return {
        "n": json_number(at.n),
        "split": json_number(at.split),
        "values": {name: json_number(value) for name, value in at.values.items()},
        "reason": at.reason or None,
    }


def payload(result: Asymptotics) -> dict[str, object]:
    return summary(result) | {
        "outcome": outcomes.members(result.outcome),
        "conditions": [_limit_members(limit) for limit in result.conditions],
        "notes": list(result.notes),
        "assumptions": [assumption.text for assumption in result.problem.assumptions],
        "region": None,
        "predictions": [outcomes.prediction_members(at) for at in result.predictions],
        "numeric": [_conditions_members(at) for at in result.illustration],
    }


def rows(result: Asymptotics) -> list[dict[str, object]]:
    common = summary(result) | {"notes": " ".join(result.notes)} | outcomes.columns(result.outcome)
    by_size = {f"at_{number(float(at.n), 3).text}": at.values for at in result.illustration}
    return [
        {"verdict": result.verdict}
        | _limit_members(limit)
        | {title: json_number(values.get(limit.name)) for title, values in by_size.items()}
        | common
        for limit in result.conditions
    ] or [common]
