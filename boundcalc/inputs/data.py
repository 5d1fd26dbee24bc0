"""Rows of features, with or without a response, and the model that stands for them."""

import math
import os
from dataclasses import dataclass, replace

import numpy as np

from boundcalc.errors import InputError
from boundcalc.inputs import doubts
from boundcalc.inputs.formats import Source, has_parts, path_and_part
from boundcalc.inputs.options import TableOptions
from boundcalc.inputs.readers import meaningful, order_by_name, read_table
from boundcalc.inputs.table import DataTable, counted, is_numbering
from boundcalc.model.covariance.dense import from_rows
from boundcalc.model.covariance.estimated import estimate_model
from boundcalc.model.covariance.given import Covariance, DenseCovariance, Numbers, SampleLimit
from boundcalc.model.observations import Observations, Rows
from boundcalc.model.spectrum.profiles import check_fits_arrays
from boundcalc.numerics.numbers import Floats


@dataclass(frozen=True, eq=False)
class FittedModel:
    covariance: Covariance
    signal: Numbers
    sigma: str  # short, so that the σ which is shown is the one used


def _first_copies(rows: Floats) -> Rows:
    """For each row, the first one that equals it."""
    first: dict[bytes, int] = {}
    return np.array([first.setdefault(row.tobytes(), i) for i, row in enumerate(rows)])


def _sample_covariance(table: DataTable) -> tuple[DenseCovariance, bool]:
    """With whether the file is wide: whether its rows, and not its features, limit the rank."""
    rows = table.values
    covariance = from_rows(rows, name=table.name)
    rank = int(np.count_nonzero(covariance.least))
    # Discrete features have few distinct rows, and yet a long file shows their whole Σ.
    is_wide = len(rows) / 10 <= rank < rows.shape[1]
    is_wide = is_wide and rank >= len(np.unique(_first_copies(rows))) - 1
    message = (
        f"{table.name} has more features than rows, so its sample covariance has rank {rank:,} "
        f"whatever Σ made them, and misleads at n above {rank // 2:,}. With a response, and no "
        "signal, Σ is estimated better. Or --as-is takes the sample covariance for Σ."
    )
    limits = (SampleLimit(rank // 2 + 1, math.inf, message),) if is_wide else ()
    notes, names = (table.account(), *covariance.notes), meaningful(table.names)
    return replace(covariance, notes=notes, names=names, limits=limits), is_wide


def _noting(covariance: Covariance, sentence: str) -> Covariance:
    account, *repairs = covariance.notes
    return replace(covariance, notes=(f"{account} {sentence}", *repairs))


def read_data(source: Source, options: TableOptions) -> Covariance:
    """The sample covariance of rows of features."""
    table = read_table(source, "data", options)
    table.refuse_missing(rows_can_go=True)
    doubts.check_features(table, has_response=False)
    return _noting(
        _sample_covariance(table)[0],
        "Σ is their sample covariance, so the guarantees are for Gaussian rows and not for these.",
    )


def _separate_response(
    source: Source, options: TableOptions, data: DataTable
) -> tuple[Floats, str]:
    """A response that is no column of the data, in the order of its rows, and where it is from."""
    column = None
    if isinstance(source, str | os.PathLike) and not has_parts((named := path_and_part(source))[0]):
        source, column = named
    # The number of rows shows whether a first number is a header, or a blank line a gap.
    lenient = replace(options, as_is=True)
    table = read_table(source, "response", lenient, vector=True, response=column)
    if len(table.columns) == 2 < len(table.rows) and is_numbering(table.values[:, 0]):
        table.columns = table.columns[1:]
    count = len(data.rows)
    if len(table.rows) == count + 1 and table.grid.text.get(0) == {0: "0"}:
        table.take_first_row_as_header()  # as pandas writes it
    values = table.values
    if values.size != count or min(values.shape) > 1:
        advice = f" Name its column, as in {table.name}:{table.columns[-1] + 1}."
        raise InputError(
            f"the response must have one number for each of the {count:,} rows of {data.name}, "
            f"and {table.name} is {len(values):,}×{values.shape[1]:,}."
            + advice
            * (len(values) == count and not table.name.count(":"))
        )
    if not data.options.complete_rows:
        table.refuse_missing(rows_can_go=True)
    order = order_by_name(table.labels, data.labels, table.name, data.name, as_is=options.as_is)
    return values.ravel()[order or slice(None)], table.name


def _distinct_rows(table: DataTable, response: Floats) -> Rows:
    """A copy of a row in the fit would give its response away. But where equal features often come
    with different responses, the features are discrete, and equal rows are no copies."""
    features = _first_copies(table.values)
    repeated = np.unique(features[features != np.arange(len(features))])
    conflicting = np.unique(features[response != response[features]])
    if len(conflicting) >= 0.1 * len(repeated):
        doubts.check_replicates(table, len(features) - len(np.unique(features)))
        return np.arange(len(features))
    return np.unique(_first_copies(np.column_stack([features, response])))


def read_observations(
    source: Source,
    options: TableOptions,
    response: int | str | None,
    response_source: Source | None,
    response_options: TableOptions,
) -> Observations:
    """The response is a column of the data, by name or place, or has a source of its own."""
    column = None if response is None else str(response).strip()
    table = read_table(source, "data", options, response=column)
    if response_source is None:
        assert table.response is not None
        table.refuse_missing(rows_can_go=True)
        values, label = (
            table.column(table.response),
            f"{table.called(table.response)} of {table.name}",
        )
        table.leave_out([table.response], "as the response")
    else:
        values, label = _separate_response(response_source, response_options, table)
        rows = table.rows
        if (missing := np.isnan(values)).any():
            table.rows = rows[~missing]
            table.notes.append(f"left out {counted(int(missing.sum()), 'row')} with no response")
        table.refuse_missing(rows_can_go=True)
        values = values[np.isin(rows, table.rows)]
    doubts.check_features(table, has_response=True)

    if copies := len(values) - len(distinct := _distinct_rows(table, values)):
        table.rows, values = table.rows[distinct], values[distinct]
        table.notes.append(f"left out {counted(copies, 'exact repeat')} of a row")
    if len(values) < 3:
        raise InputError(f"{table.name} has {counted(len(values), 'row')}, and a fit needs three.")
    if not np.ptp(values):
        raise InputError(f"the response, {label}, is constant, so there is nothing to fit.")
    check_fits_arrays(float(np.ptp(values)), "the response")
    covariance, is_wide = _sample_covariance(table)
    return Observations(table.name, table.values, values, label, covariance, is_wide)


def fitted_model(seen: Observations, *, is_euclidean: bool, fits_signal: bool) -> FittedModel:
    """ℓ2 does not depend on the basis, so its model may be estimated. Any other norm, or a signal
    that the user gives, needs the features' own coordinates, and so the sample covariance."""
    covariance: Covariance = seen.covariance
    if is_euclidean and fits_signal:
        model = estimate_model(seen)
        covariance, signal, noise = model.covariance, model.signal, model.noise
        sentence = "The model is fitted so that ridge behaves on it as on these rows"
    else:
        weights, noise = seen.best_ridge()
        signal = Numbers(weights, f"the best ridge fit: {weights.size} coordinates", ())
        sentence = "The model is their sample covariance, with the best ridge fit and its error"
    rows = len(seen.rows)
    message = (
        f"{seen.name} has more features than rows, so it says nothing about n above its {rows:,} "
        "distinct rows."
    )
    limits = [SampleLimit(rows + 1, math.inf, message)] if seen.is_wide else []
    # In other norms, the doubt about a wide file would leave no n at which to measure its error.
    limits += covariance.limits if is_euclidean else ()
    covariance = replace(covariance, notes=seen.covariance.notes, limits=tuple(limits))
    covariance = _noting(covariance, f"{sentence}; its σ² is not the noise of the data.")
    return FittedModel(covariance, signal, f"{noise**0.5:.6g}")
