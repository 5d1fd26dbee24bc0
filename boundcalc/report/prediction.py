"""The view of a prediction: what `predict` prints, and how the other commands word one."""

from dataclasses import fields

from boundcalc.analysis.evaluation import Evaluation
from boundcalc.analysis.prediction import Predicted, Prediction
from boundcalc.held_out.measurement import HeldOut
from boundcalc.model.estimator import Estimator
from boundcalc.numerics.numbers import Real
from boundcalc.report.document import Document, Fields, Heading, Inline, Line, Paragraph, joined
from boundcalc.report.held_out import held_out_blocks, held_out_members
from boundcalc.report.numbers import json_data, json_number, json_row, number, risk_number
from boundcalc.report.problem import estimator_phrase, noise_name, problem_blocks, problem_columns
from boundcalc.report.reasons import reason
from boundcalc.studies.columns import (
    COLUMNS,
    LEAST_SQUARES,
    RECOVERY,
    ROUGH,
    NumberKind,
    excess_of,
    point_record,
    qualifiers,
)
from boundcalc.studies.points import Point

Pairs = list[tuple[Line, Line]]
_UNUSED = {"delta", "ball", "split"}
_MEANINGS = {
    LEAST_SQUARES: "As rank Σ < n there is no interpolator, so the prediction is of least squares.",
    RECOVERY: "Exact recovery is predicted: ŵ = w*.",
    ROUGH: "The prediction is rough, as n is small, or near a peak or a threshold of recovery.",
}


def sentences(predicted: Predicted | None) -> list[Line]:
    notes = qualifiers(predicted) if predicted else ()
    if RECOVERY in notes and ROUGH in notes:
        return ["Exact recovery, ŵ = w*, is likely but not sure, as n is near its threshold."]
    return [_MEANINGS[words] for words in notes]


def _at_penalty(estimator: Estimator, penalty: Real, digits: int = 6) -> tuple[Inline, ...]:
    alpha = estimator.alpha_at(penalty)
    aside = () if alpha is None else (" (scikit-learn's alpha = ", number(alpha, digits), ")")
    return "penalty ", number(penalty, digits), *aside


def answer(result: Prediction | Evaluation, measured: HeldOut | None, pairs: Pairs) -> Document:
    """The heading says what L and ŵ are, for a reader who meets them here first."""
    estimator = result.estimator
    fit = f"{estimator_phrase(estimator.name)} ŵ"
    title = f"The risk L(ŵ), or mean squared error on new data, of {fit}"
    if result.problem.observations:
        title = f"In a Gaussian model fitted to the rows, the risk L(ŵ) of {fit}"
    if estimator.penalty:
        best = "the best " * estimator.is_tuned
        pairs = [("fitted at", (best, *_at_penalty(estimator, estimator.penalty))), *pairs]
    return [*held_out_blocks(measured), Heading(title), Fields(tuple(pairs))]


def for_scale(result: Prediction | Evaluation, predicted: Predicted | None) -> Pairs:
    """The risks to compare ŵ's with."""
    estimator, noise, pairs = result.estimator, result.noise, Pairs()
    if predicted and not estimator.is_tuned:
        risk = risk_number(predicted.tuned_risk, excess_of(predicted.tuned_risk, noise))
        penalty = predicted.tuned_penalty
        at = () if penalty is None else (", at ", *_at_penalty(estimator, penalty, 4))
        name = estimator.penalised_name if estimator.p in (1, 2) else "penalty"
        pairs.append((f"best-tuned {name}", (risk, ", predicted", *at)))
    least = f"{noise_name(result.problem)} is ", number(noise)
    return [*pairs, ("for scale", (*least, ", and w = 0 has risk ", number(result.null_risk)))]


def predicted_pair(result: Prediction | Evaluation) -> tuple[Line, Line]:
    if (predicted := result.predicted) is None:
        return "predicted", ("nothing: ", *reason(result.predicted_causes))
    return "predicted", (risk_number(predicted.risk, predicted.excess), ", with no guarantee")


def document(prediction: Prediction) -> Document:
    pairs, predicted = [predicted_pair(prediction)], prediction.predicted
    if prediction.bias is not None:
        parts = "σ² + bias ", number(prediction.bias), " + variance ", number(prediction.variance)
        pairs.append(("made of", parts))
    if prediction.norm is not None:
        pairs.append(("predicted norm ‖ŵ‖", number(prediction.norm)))
    notes = [*sentences(predicted), "A prediction is for Gaussian rows. For guarantees, use eval."]
    return [
        *answer(prediction, prediction.held_out, pairs + for_scale(prediction, predicted)),
        *problem_blocks(prediction.problem, omit=_UNUSED),
        *([Paragraph(joined(notes, " "))] if predicted else []),
    ]


def estimator_members(estimator: Estimator) -> object:
    return json_data({name: getattr(estimator, name) for name in ("name", "penalty", "alpha")})


def prediction_record(point: Point) -> dict[str, object]:
    """The columns of a sweep that `predict` and `eval` can fill, for their own CSV."""
    about_fit = ("estimator", "penalty_value", "sklearn_alpha")
    kinds = [NumberKind.PREDICTED, *[NumberKind.MEASURED] * bool(point.held_out)]
    columns = [c for c in COLUMNS if c.kind in kinds or c.name in about_fit]
    return json_row(point_record(point, columns))


def predicted_members(predicted: Predicted | None) -> object:
    return predicted and json_data({f.name: getattr(predicted, f.name) for f in fields(Predicted)})


def _references(prediction: Prediction) -> dict[str, object]:
    return {"noise": json_number(prediction.noise), "null_risk": json_number(prediction.null_risk)}


def payload(prediction: Prediction) -> dict[str, object]:
    return {
        "estimator": estimator_members(prediction.estimator),
        "held_out": held_out_members(prediction.held_out),
        "predicted": predicted_members(prediction.predicted),
        "predicted_reason": prediction.predicted_reason,
        **_references(prediction),
    }


def rows(prediction: Prediction) -> list[dict[str, object]]:
    point = Point(
        estimator=prediction.estimator,
        held_out=prediction.held_out,
        predicted=prediction.predicted,
        predicted_causes=prediction.predicted_causes,
    )
    record = prediction_record(point)
    return [record | _references(prediction) | problem_columns(prediction.problem, _UNUSED)]
