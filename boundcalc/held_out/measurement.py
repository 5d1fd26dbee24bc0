"""The error of the chosen estimator, and of the best penalty, on rows that the fit did not see.

It assumes only that the rows are exchangeable.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.geometry.abilities import LpNorm
from boundcalc.geometry.base import body_of
from boundcalc.held_out.fits import Fits, Subsample, ridge_fits, solver_fits
from boundcalc.model.estimator import BEST, Estimator
from boundcalc.model.instance import Instance
from boundcalc.model.observations import Observations, centred
from boundcalc.numerics.numbers import Floats

HeldOutMethod = Literal["subsamples", "leave-one-out", "folds"]

_FEWEST, _MOST = 5, 200  # subsamples
_FOLDS = 10
_WORK = 2e9  # in units of n·d·min(n, d), which for ℓ2 is about two seconds
_SOLVER_COST = 50  # of the fits in any other norm, over that of ℓ2
_LASSO_STEPS = 5  # penalties in each decade
_LASSO_PATIENCE = 3  # steps with no gain, after which smaller penalties are not tried


@dataclass(frozen=True)
class HeldOutSummary:
    """A mean with its standard error, and the 1 − δ quantile over the subsamples."""

    mean: float | None = None
    stderr: float | None = None
    quantile: float | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class HeldOut:
    """Mean squared errors on real rows. They are measurements, and no guarantee covers them.

    Attributes
    ----------
    estimator : Estimator
        What was fitted, with a free intercept, to `n` of the file's `rows`.
    error, norm : HeldOutSummary
        Its error on other rows, and ‖ŵ‖. They are empty if n exceeds the rows.
    tuned_error : HeldOutSummary
        The error of ridge (ℓ2) or the lasso (ℓ1) at the penalty whose error is least.
    tuned_penalty, tuned_alpha : float or None
        That penalty, and the same as scikit-learn's `alpha`.
    method : str
        "subsamples" tests on the other rows. Where few are left, ℓ2 takes "leave-one-out" within
        the n rows, and any other norm takes ten "folds" of the file.
    errors : array
        The error of each subsample, or NaN if it is among the `failures`.
    least_squares : int
        The subsamples that no w interpolates.
    largest_share : float
        The share of the error that comes from the one worst row.

    Examples
    --------
    >>> import boundcalc, numpy as np
    >>> rows = np.random.default_rng(0).normal(size=(200, 4))
    >>> measured = boundcalc.predict(boundcalc.problem(data=rows, response=-1)).held_out
    >>> measured.method, round(measured.error.mean)
    ('leave-one-out', 1)
    """

    rows: int
    estimator: Estimator
    method: HeldOutMethod
    error: HeldOutSummary = HeldOutSummary()
    norm: HeldOutSummary = HeldOutSummary()
    tuned_error: HeldOutSummary = HeldOutSummary()
    tuned_penalty: float | None = None
    errors: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    least_squares: int = 0
    failures: dict[str, int] = field(default_factory=dict)
    largest_share: float = 0.0

    @property
    def n(self) -> int:
        return self.estimator.n

    @property
    def penalty(self) -> float:
        return self.estimator.penalty

    @property
    def alpha(self) -> float | None:
        return self.estimator.alpha

    @property
    def tuned_alpha(self) -> float | None:
        return None if self.tuned_penalty is None else self.estimator.alpha_at(self.tuned_penalty)

    @property
    def subsamples(self) -> int:
        return len(self.errors)


@dataclass(frozen=True, eq=False)
class _Errors:
    """The squared errors at one penalty, averaged in two ways. A failed subsample has NaN."""

    penalty: float
    by_subsample: Floats
    by_row: Floats
    norms: Floats
    least_squares: int
    failures: dict[str, int]

    @property
    def comparable_mean(self) -> float:
        """A mean that lacks some subsamples cannot be compared with the others."""
        return math.inf if self.failures else float(self.by_subsample.mean())

    def summary(self, delta: float, method: HeldOutMethod) -> HeldOutSummary:
        """Its standard error covers the luck of the file's rows, and that of the subsamples.
        Folds test each row once, so there the first has the second in it."""
        summary = _summary(self.by_subsample, delta)
        if summary.mean is None:
            return summary
        between = 0 if method == "folds" else summary.stderr or 0
        return replace(summary, stderr=math.hypot(between, _stderr(self.by_row) or 0))


def _stderr(values: Floats) -> float | None:
    if len(values) < 2:
        return None
    unit = values.max() or 1.0  # squares of the values themselves could overflow
    return float(unit * np.std(values / unit, ddof=1) / math.sqrt(len(values)))


def _summary(values: Floats, delta: float) -> HeldOutSummary:
    if not (known := values[~np.isnan(values)]).size:
        return HeldOutSummary()
    above = int(delta * len(values) + 1e-9)
    quantile = np.sort(values)[-1 - above] if 0 < above < len(values) else np.nan  # NaN sorts last
    return HeldOutSummary(
        float(known.mean()), _stderr(known), None if np.isnan(quantile) else float(quantile)
    )


def _method(n: int, rows: int, is_ridge: bool) -> HeldOutMethod:
    if is_ridge:
        return "leave-one-out" if n > 0.8 * rows else "subsamples"
    return "folds" if n > rows * (1 - 1 / _FOLDS) else "subsamples"


def _subsample_count(seen: Observations, n: int, is_ridge: bool) -> int:
    """As many as take two seconds, or as long as the file's own decomposition took."""
    rows, d = seen.rows.shape
    width = len(seen.ridge.squares) if is_ridge else d
    cost = n * width * min(n, width) + len(seen.scored) * (width + 10) * 20 + 10**6
    count = int(max(_WORK, rows * d * min(rows, d)) / cost / (1 if is_ridge else _SOLVER_COST))
    # Subsamples that share most of their rows differ little, so fewer will do.
    return min(max(count, 3 if n > 0.8 * rows and is_ridge else _FEWEST), _MOST)


def _subsamples(
    seen: Observations, n: int, method: HeldOutMethod, count: int, seed: int
) -> Iterator[Subsample]:
    rng, rows = np.random.default_rng(seed), len(seen.rows)
    if method == "folds":
        for fold in np.array_split(rng.permutation(rows), min(_FOLDS, rows)):
            yield Subsample(np.setdiff1d(np.arange(rows), fold), np.intersect1d(seen.scored, fold))
        return
    for _ in range(1 if n == rows else count):
        train = np.sort(rng.choice(rows, n, replace=False))
        is_all = method == "leave-one-out"
        yield Subsample(train, seen.scored if is_all else np.setdiff1d(seen.scored, train))


def _measure(
    fit: Callable[[Subsample, Floats], Fits],
    seen: Observations,
    subsamples: list[Subsample],
    advance: Callable[[], None],
    penalties: Floats,
) -> list[_Errors]:
    means, norms = np.full((2, len(subsamples), len(penalties)), np.nan)
    sums, tests = np.zeros((len(seen.scored), len(penalties))), np.zeros(len(seen.scored))
    failures: Counter[str] = Counter()
    least_squares = 0
    for index, subsample in enumerate(subsamples):
        advance()
        try:
            fits = fit(subsample, penalties)
        except ComputationError as error:
            failures[str(error)] += 1
            continue
        squares, places = fits.residuals**2, np.searchsorted(seen.scored, subsample.test)
        means[index], norms[index] = squares.mean(axis=0), fits.norms
        sums[places] += squares
        tests[places] += 1
        least_squares += not fits.can_interpolate
    by_row = sums[tests > 0] / tests[tests > 0, None]
    return [
        _Errors(
            float(penalty),
            means[:, i],
            by_row[:, i],
            norms[:, i],
            0 if penalty else least_squares,
            dict(failures),
        )
        for i, penalty in enumerate(penalties)
    ]


def _lasso_penalties(seen: Observations) -> tuple[Floats, float]:
    """They fall from where w = 0. Below the second value, nearly every feature can enter."""
    rows, target = centred(seen.rows), centred(seen.response)
    deviations = rows.std(axis=0) * target.std()
    low = 0.1 * float(np.quantile(deviations[deviations > 0], 0.1))
    first, last = (round(_LASSO_STEPS * math.log10(x)) for x in (deviations.max(), low / 1000))
    return 10 ** (np.arange(first, last, -1) / _LASSO_STEPS), low


def _lasso_path(
    measure: Callable[[Floats], list[_Errors]], penalties: Floats, low: float
) -> list[_Errors]:
    """Small penalties cost the most, so this stops once they no longer help."""
    path: list[_Errors] = []
    for penalty in penalties:
        path += measure(np.array([penalty]))
        means = [errors.comparable_mean for errors in path]
        earlier, recent = means[:-_LASSO_PATIENCE], means[-_LASSO_PATIENCE:]
        if penalty < low and min(recent) > 0.998 * min(earlier, default=math.inf):
            break
    return path


def held_out(
    instance: Instance,
    *,
    most: int | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> HeldOut | None:
    """None for a problem with no response, or no estimator. `most` limits the subsamples."""
    problem, n, delta = instance.problem, instance.n, float(instance.delta)
    seen, body = problem.observations, body_of(problem)
    if seen is None or body.solver is None:
        return None
    rows, is_ridge, is_lasso = len(seen.rows), body.solver == LpNorm(2), body.solver == LpNorm(1)
    is_tuned = problem.penalty == BEST
    estimator = Estimator(
        penalty=0.0 if is_tuned else float(instance.estimator.penalty),
        is_tuned=is_tuned,
        p=body.exponent,
        exists=True,
        n=n,
        rank=len(seen.ridge.squares) + 1,  # with the intercept
    )
    method = _method(n, rows, is_ridge)
    if n > rows:
        return HeldOut(rows=rows, estimator=estimator, method=method)

    count = min(_subsample_count(seen, n, is_ridge), most or _MOST)
    subsamples = list(_subsamples(seen, n, method, count, seed))
    lasso_penalties, low = _lasso_penalties(seen) if is_lasso else (np.empty(0), 0.0)
    total = len(subsamples) * (1 + len(lasso_penalties))
    steps = iter(range(total))

    def advance() -> None:
        if progress:
            progress(next(steps), total)

    fit = partial(ridge_fits, seen) if is_ridge else partial(solver_fits, body.solver, seen)
    measure = partial(_measure, fit, seen, subsamples, advance)
    stated = np.array([estimator.penalty])
    path = measure(np.r_[stated, 0, seen.alphas / n] if is_ridge else stated)
    if is_lasso:
        path += _lasso_path(measure, lasso_penalties, low)
    best = min(path, key=lambda errors: errors.comparable_mean)
    can_tune = (is_ridge or is_lasso) and not best.failures
    chosen = best if is_tuned else path[0]
    return HeldOut(
        rows=rows,
        estimator=replace(estimator, penalty=chosen.penalty),
        method=method,
        error=chosen.summary(delta, method),
        norm=_summary(chosen.norms, delta),
        tuned_error=best.summary(delta, method) if can_tune else HeldOutSummary(),
        tuned_penalty=best.penalty if can_tune else None,
        errors=chosen.by_subsample,
        least_squares=chosen.least_squares,
        failures=chosen.failures,
        largest_share=float(chosen.by_row.max(initial=0) / (chosen.by_row.sum() or 1)),
    )
