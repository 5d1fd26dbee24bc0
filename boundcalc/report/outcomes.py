"""The outcome of a family, with what is predicted kept apart from what is proved."""

import sympy

from boundcalc.asymptotic.family import Asymptotics
from boundcalc.asymptotic.illustration import PredictionAtN
from boundcalc.asymptotic.outcome.euclidean import EQUIVALENT, LEAST_SQUARES
from boundcalc.asymptotic.outcome.record import Outcome
from boundcalc.asymptotic.verdict import NOISE_RESCALING
from boundcalc.expressions.spelling import spell
from boundcalc.geometry.base import body_of
from boundcalc.model.estimator import BEST
from boundcalc.model.problem import Problem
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
from boundcalc.report.formulas import computed, fill
from boundcalc.report.numbers import json_number, number

_LONGEST_FORM = 45  # characters; JSON has a longer closed form too
MEANINGS = {
    "benign": "tends to the noise level σ²",
    "tempered": "stays bounded, but above the noise level σ²",
    "catastrophic": "grows without bound",
}
OTHER_NOISE = (
    "The paper proves that they suffice for Gaussian noise. boundcalc's documentation extends this "
    f"to the other noise laws, as {NOISE_RESCALING}."
)
_VARIANCE_FLOOR = (
    "With a fixed probability, the noise keeps the risk a fixed distance above σ². This is "
    "variance-floor, a result of Bartlett, Long, Lugosi and Tsigler (2020), which boundcalc's "
    "documentation proves for Gaussian noise."
)


def rate(order: sympy.Expr | None, *, exact: bool = True) -> Math:
    """An order of growth, or a dash. One that is not `exact` is an upper bound."""
    if order is None:
        return number(None)
    return computed(order) if exact else fill("O(#)", r"O\left(#\right)", computed(order))


def spelled(expression: sympy.Expr | None) -> str | None:
    return None if expression is None else spell(expression)


def estimator_name(problem: Problem) -> str:
    if problem.penalty is not None:
        return "the best ridge" if problem.penalty == BEST else "ridge"
    return "basis pursuit" if body_of(problem).exponent == 1 else "the minimum-norm interpolator"


def label(outcome: Outcome) -> str:
    if outcome.proved == "benign":
        return "benign, proved"
    if outcome.kind == "unknown":
        return "proved not benign" if outcome.proved else "unknown"
    return f"{outcome.kind}, predicted" + "; proved not benign" * bool(outcome.proved)


def constant(value: sympy.Expr | None) -> Line:
    if value is None:
        return "–"
    if value is sympy.oo:
        return Math("∞", r"\infty")
    digits = number(_real(value), 7)
    if value.is_Float or len(spell(value)) > _LONGEST_FORM:
        return fill("≈ #", r"\approx #", digits)
    exact = computed(value)
    return exact if value.is_Integer else fill("# ≈ #", r"# \approx #", exact, digits)


def _real(value: sympy.Expr) -> Real:
    return mp.inf if value is sympy.oo else mp.mpf(value.evalf(20))


def headline(result: Asymptotics) -> Paragraph:
    """The one verdict that the output opens with."""
    outcome = result.outcome
    name = "least squares" if outcome.reason == LEAST_SQUARES else estimator_name(result.problem)
    risk = f"As n → ∞, the risk L(ŵ) of {name}"
    if outcome.proved == "benign":
        return Paragraph((Styled("Benign, proved.", "good"), f" {risk} {MEANINGS['benign']}."))
    if outcome.kind == "unknown" and outcome.proved:
        return Paragraph((Styled("Not benign, proved.", "bad"), f" {risk} does not tend to σ²."))
    if outcome.kind == "unknown":
        return Paragraph(f"Not decided. {risk} may or may not tend to the noise level σ².")
    status = "That it is not benign is proved." if outcome.proved else "This is not proved."
    return Paragraph(
        f"{outcome.kind.capitalize()}, predicted. {risk} {MEANINGS[outcome.kind]}. {status}"
    )


def prediction(result: Asymptotics) -> Document:
    outcome, is_tuned = result.outcome, result.problem.penalty == BEST
    pairs: list[tuple[Line, Line]] = []
    if outcome.rate is not None:
        limits = {"limit of the risk": outcome.limit}
        if outcome.kind != "benign":
            limits |= {"of which bias": outcome.bias, "of which variance": outcome.variance}
        pairs += [(name, constant(value)) for name, value in limits.items() if value is not None]
        pairs.append(("order of L(ŵ) − σ²", rate(outcome.rate)))
    if outcome.tuned_rate is not None and not is_tuned:
        pairs.append(("the same for the best ridge", rate(outcome.tuned_rate)))
    if outcome.tuned_penalty_order is not None:
        pairs.append(("at a penalty of order", rate(outcome.tuned_penalty_order)))
    notes = [] if outcome.reason == EQUIVALENT else [outcome.reason]
    if outcome.tuned_reason not in ("", outcome.reason):
        notes.append(f"The rate of the best ridge is not known. {outcome.tuned_reason}")
    return [
        Heading("Predicted, which is no guarantee"),
        *([Fields(tuple(pairs))] if pairs else []),
        *map(Paragraph, notes),
        *_at_growing_n(result.predictions),
    ]


def proof_against(outcome: Outcome) -> Document:
    if outcome.proved != "not-benign":
        return []
    return [Heading("Proved not benign"), Paragraph(_VARIANCE_FLOOR)]


def _at_growing_n(predictions: tuple[PredictionAtN, ...]) -> Document:
    if not predictions:
        return []
    columns = tuple(Column(title, "right") for title in ("n", "predicted risk", "minus σ²"))
    table = tuple(
        (number(float(at.n), 3), number(at.risk, 7), number(at.excess, 4))
        for at in predictions
        if not at.reason
    )
    first_n = {at.reason: at.n for at in reversed(predictions) if at.reason}
    return [
        Heading("The prediction at growing n: an illustration, which decides nothing"),
        *([Table(columns, table)] if table else []),
        *(
            Paragraph(("At n = ", number(float(n)), f": {reason}"))
            for reason, n in reversed(first_n.items())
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
        "excess_rate": spelled(outcome.rate),
        "reason": outcome.reason or None,
        "proved": outcome.proved,
        "proved_by": outcome.proved_by,
        "rate": spelled(outcome.rate),
        "tuned_rate": spelled(outcome.tuned_rate),
        "tuned_penalty_order": spelled(outcome.tuned_penalty_order),
        "tuned_reason": outcome.tuned_reason or None,
    }


def columns(outcome: Outcome) -> dict[str, object]:
    """For CSV, where each title has to say by itself that it is only predicted."""
    return {
        name if name.startswith("proved") else f"predicted_{name}": value
        for name, value in members(outcome).items()
    }
