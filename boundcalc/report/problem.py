"""The echo of a problem, as it was read."""

import contextlib
from collections.abc import Collection

from boundcalc.expressions.enclosure import constant_value, floor_value
from boundcalc.model.problem import LEAST_NORM_BOUND, MOST_SAMPLES, Problem
from boundcalc.numerics.intervals import Undefined
from boundcalc.report.document import Code, Document, Line, Paragraph, joined
from boundcalc.report.numbers import json_number

# How the echo words each field. Any other reads "key = text".
_PHRASES = {
    "norm": ("norm ", ""),
    "penalty": ("penalty ", ""),
    "n": ("n = ", " samples"),
    "spectrum": ("covariance Σ = [", "]"),
    "features": ("", " features fitted"),
    "response": ("response ", ""),
    "signal": ("signal w* = [", "]"),
    "sigma": ("noise σ = ", ""),
    "noise": ("", " noise"),
    "delta": ("failure probability δ = ", ""),
    "ball": ("radius B = ", ""),
}
_UNSAID = {("noise", "gaussian"), ("ball", LEAST_NORM_BOUND), ("split", "auto")}


def noise_name(problem: Problem) -> str:
    """σ² is not the noise of real data, nor the least risk once features are left out."""
    if problem.observations:
        return "the model's σ²"
    return "σ² with the left-out signal" if problem.features else "the noise σ²"


def least_risk_name(problem: Problem) -> str:
    """`noise_name` for a legend."""
    return noise_name(problem).removeprefix("the ")


def estimator_phrase(name: str) -> str:
    """An estimator's name as it stands in a sentence."""
    return f"the {name}" if name.endswith(("interpolator", "lasso")) else name


def problem_blocks(
    problem: Problem, *, omit: Collection[str] = (), name: str | None = None
) -> Document:
    """`omit` names the fields and parameters that the command does not use, or varies."""
    phrases: list[Line] = []
    for key, text in problem.texts().items():
        if text and key not in omit and (key, text) not in _UNSAID:
            before, after = _PHRASES.get(key, (f"{key} = ", ""))
            before = "the model's σ = " if key == "sigma" and problem.observations else before
            is_set = key == "norm" and not problem.body.is_norm
            phrases.append(("set " if is_set else before, Code(text), after))
    phrases += [Code(f"{k} = {v.text}") for k, v in problem.parameters.items() if k not in omit]
    name = name or problem.recipe
    title = ("Problem ", Code(name), ": ") if name else ("Problem: ",)
    echo = Paragraph((*title, *joined(phrases, ", "), "."))
    return [echo, *(Paragraph(f"Note: {note}") for note in problem.notes)]


def problem_columns(
    problem: Problem, omit: Collection[str] = ("split", "ball")
) -> dict[str, object]:
    """A CSV file has no head for the problem, so each row states it."""
    columns: dict[str, object] = {k: text for k, text in problem.texts().items() if k not in omit}
    columns["noise_law"] = columns.pop("noise", None)  # the column `noise` holds σ²
    return columns


def problem_payload(problem: Problem) -> dict[str, object]:
    """Numbers for the fields that use no name, and everything as typed under "typed"."""
    members: dict[str, object] = dict(problem.texts())
    for key in ("n", "sigma", "delta", "ball", "split", "features"):
        expression = getattr(problem, key)
        if expression is not None and not expression.node.names:
            with contextlib.suppress(Undefined):  # a command need not have used this field
                value = constant_value(expression.node)
                is_count = key in ("n", "split") and value < MOST_SAMPLES
                value = floor_value(expression.node) if key == "features" else value
                members[key] = json_number(int(value + 0.5) if is_count else value)
    return members | {
        "parameters": {name: value.text for name, value in problem.parameters.items()},
        "recipe": problem.recipe,
        "defaults": sorted(problem.defaults),
        "notes": list(problem.notes),
        "typed": problem.texts(),
    }
