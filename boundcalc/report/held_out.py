"""The error measured on the user's own rows, which stands apart from the Gaussian model."""

from dataclasses import asdict

from boundcalc.held_out.measurement import HeldOut, HeldOutSummary
from boundcalc.report.document import Column, Document, Heading, Line, Paragraph, Table
from boundcalc.report.numbers import json_data
from boundcalc.report.precision import Precision

_COLUMNS = (
    Column("fit"),
    *(Column(title, "right") for title in ("error", "std. error", "penalty", "sklearn alpha")),
)
_METHODS = {
    "subsamples": "Each fit took {n:,} of the {rows:,} rows, and was tested on the others",
    "leave-one-out": "Each of {n:,} rows was left out of the fit in turn",
    "folds": "Each tenth of the {rows:,} rows was left out of the fit in turn",
}
_OUTLIER_SHARE, _OUTLIER_ROWS = 0.5, 10


def _row(
    name: str, error: HeldOutSummary, penalty: float | None, alpha: float | None
) -> tuple[Line, ...]:
    figures = (error.mean, 4), (error.stderr, 2), (penalty, 3), (alpha, 3)
    return name, *(Precision(digits).number(value) for value, digits in figures)


def _method(measured: HeldOut) -> str:
    method = _METHODS[measured.method].format(n=measured.n, rows=measured.rows)
    if measured.method != "folds" and measured.subsamples > 1:
        method += f", in {measured.subsamples} random draws"
    sentences = [f"{method}. The fits have an intercept."]
    if measured.least_squares and measured.estimator.interpolates:
        sentences.append(f"In {measured.least_squares} no w interpolates: those are least squares.")
    error, tuned = measured.error, measured.tuned_error
    gain = error.mean - tuned.mean if error.mean and tuned.mean else None
    if gain is not None and gain < (tuned.stderr or 0) and not measured.estimator.is_tuned:
        sentences.append("The best penalty gains less than one standard error.")
    if measured.largest_share > _OUTLIER_SHARE and measured.rows > _OUTLIER_ROWS:
        sentences.append(f"One row alone makes {measured.largest_share:.0%} of the first error.")
    sentences += [
        f"{count} failed, and are not in the mean: {why}."
        for why, count in measured.failures.items()
    ]
    return " ".join(sentences)


def held_out_blocks(measured: HeldOut | None) -> Document:
    if measured is None:
        return []
    heading = Heading("The mean squared error, measured on held-out rows")
    if not measured.subsamples:
        return [heading, Paragraph(f"None was measured: n exceeds the {measured.rows:,} rows.")]
    estimator, rows = measured.estimator, []
    if not estimator.is_tuned or measured.tuned_penalty is None:
        rows.append(_row(estimator.name, measured.error, estimator.penalty, estimator.alpha))
    if measured.tuned_penalty is not None:
        name = f"best {estimator.penalised_name}"
        rows.append(_row(name, measured.tuned_error, measured.tuned_penalty, measured.tuned_alpha))
    return [heading, Table(_COLUMNS, tuple(rows)), Paragraph(_method(measured))]


def held_out_members(measured: HeldOut | None) -> object:
    if measured is None:
        return None
    return json_data(
        {
            "rows": measured.rows,
            "method": measured.method,
            "subsamples": measured.subsamples,
            "least_squares": measured.least_squares,
            "estimator": measured.estimator.name,
            "penalty": measured.penalty,
            "alpha": measured.alpha,
            "error": asdict(measured.error),
            "norm": asdict(measured.norm),
            "tuned_error": asdict(measured.tuned_error),
            "tuned_penalty": measured.tuned_penalty,
            "tuned_alpha": measured.tuned_alpha,
            "failures": measured.failures,
        }
    )
