"""The outcome of a family, with what is predicted kept apart from what is proved."""

import sympy

from boundcalc.asymptotic.family import Asymptotics
from boundcalc.asymptotic.illustration import PredictionAtN
from boundcalc.asymptotic.outcome.record import Outcome
from boundcalc.expressions.spelling import spell
from boundcalc.numerics.numbers import Real, mp
from boundcalc.report.document import (
    Column,
    Document,
    Fields,
    Heading,
    Line,
    Math,
    Paragraph,
    Styled,
    Table,
)
from boundcalc.report.formulas import fill
from boundcalc.report.numbers import json_number, number
from boundcalc.report.rates import rate, spelled

_LONGEST_FORM = 45  # characters; JSON has a longer closed form too
_MEANINGS = {
    "benign": "The predicted risk tends to σ².",
    "tempered": "The predicted risk stays bounded, and above σ².",
    "catastrophic": "The predicted risk grows without bound.",
}
_NOT_BENIGN = (
    "No split with k/n → 0 has n/R_B → 0, so with a fixed probability the noise keeps L(ŵ) a "
    "fixed distance above σ². This is variance-floor, a result due to Bartlett, Long, Lugosi and "
    "Tsigler (2020), which boundcalc's documentation proves for Gaussian noise."
)


def label(outcome: Outcome) -> str:
    if outcome.proved == "benign":
        return "benign, proved"
    if outcome.kind == "unknown":
        return "proved not benign" if outcome.proved else "unknown"
    return f"{outcome.kind}, predicted" + "; proved not benign" * bool(outcome.proved)


def _constant(value: sympy.Expr | None) -> Line:
    if value is None:
        return "–"
    if value is sympy.oo:
        return Math("∞", r"\infty")
    exact, digits = Math(spell(value), sympy.latex(value)), number(_real(value), 7)
    if value.is_Integer and len(exact.text) <= _LONGEST_FORM:
        return exact
    if value.is_Float or len(exact.text) > _LONGEST_FORM:
        return fill("≈ #", r"\approx #", digits)
    return fill("# ≈ #", r"# \approx #", exact, digits)


def _real(value: sympy.Expr) -> Real:
    return mp.inf if value is sympy.oo else mp.mpf(value.evalf(20))


def _excess(outcome: Outcome) -> Line:
    return "–" if outcome.excess_rate is None else rate(outcome.excess_rate)


def cells(outcome: Outcome) -> tuple[Line, ...]:
    """The kind, the limit, the order of the excess, and what is proved."""
    proved = (outcome.proved or "–").replace("-b", " b")
    return outcome.kind, _constant(outcome.limit), _excess(outcome), proved


def blocks(found: Asymptotics) -> Document:
    return [
        Heading("Outcome, as n → ∞: proved"),
        Paragraph(_proof(found.outcome)),
        Heading("Outcome, as n → ∞: predicted, which is no guarantee"),
        *_prediction(found),
        *_at_growing_n(found.predictions),
    ]


def _proof(outcome: Outcome) -> Line:
    if outcome.proved == "benign":
        return Styled("benign", "good"), f". By {outcome.proved_by}, L(ŵ) → σ² in probability."
    if outcome.proved:
        return Styled("not benign", "bad"), f". {_NOT_BENIGN}"
    return "Nothing is proved either way."


def _prediction(found: Asymptotics) -> Document:
    outcome = found.outcome
    if outcome.excess_rate is None:
        return [Paragraph("unknown. " * (outcome.kind == "unknown") + outcome.reason)]
    parts = {"limit": outcome.limit, "of which bias": outcome.bias, "variance": outcome.variance}
    pairs: list[tuple[Line, Line]] = [
        (name, _constant(value)) for name, value in parts.items() if value is not None
    ]
    beside: tuple[str | Math, ...] = ()
    if found.excess_rate is not None:
        bound = rate(found.excess_rate, exact=found.excess_is_exact)
        beside = f", against {found.theorem}'s ", bound
    pairs.append(("order of the excess", (rate(outcome.excess_rate), *beside)))
    meaning = f"{outcome.kind}. {_MEANINGS[outcome.kind]} {outcome.reason}"
    return [Paragraph(meaning), Fields(tuple(pairs))]


def _at_growing_n(predictions: tuple[PredictionAtN, ...]) -> Document:
    if not predictions:
        return []
    columns = tuple(Column(title, "right") for title in ("n", "predicted risk", "minus σ²"))
    table = tuple(
        (number(float(at.n), 3), number(at.risk, 7), number(at.excess, 4))
        for at in predictions
        if not at.reason
    )
    reasons = {at.reason: at.n for at in reversed(predictions) if at.reason}
    return [
        Heading("The prediction at growing n: an illustration, which decides nothing"),
        *[Table(columns, table)] * bool(table),
        *(
            Paragraph(("At n = ", number(float(n)), f": {why}"))
            for why, n in reversed(reasons.items())
        ),
    ]


def prediction_members(at: PredictionAtN) -> dict[str, object]:
    numbers = {"n": at.n, "risk": at.risk, "excess": at.excess}
    return {name: json_number(v) for name, v in numbers.items()} | {"reason": at.reason or None}


def members(outcome: Outcome) -> dict[str, object]:
    limits = {"limit": outcome.limit, "bias": outcome.bias, "variance": outcome.variance}
    return {
        "kind": outcome.kind,
        **{name: None if v is None else json_number(_real(v)) for name, v in limits.items()},
        **{
            f"exact_{name}": None if v is None or v.is_Float else spell(v)
            for name, v in limits.items()
        },
        "excess_rate": spelled(outcome.excess_rate),
        "reason": outcome.reason or None,
        "proved": outcome.proved,
        "proved_by": outcome.proved_by,
    }


def columns(outcome: Outcome) -> dict[str, object]:
    """For CSV, where each title has to say by itself that it is only predicted."""
    return {
        name if name.startswith("proved") else f"predicted_{name}": value
        for name, value in members(outcome).items()
    }
