"""Summaries of the trials, and the test of a bound against them."""

import math
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import bdtrc

from boundcalc.numerics.numbers import Floats
from boundcalc.simulation.design import Mask

SIGNIFICANCE = 1e-4


@dataclass(frozen=True)
class Summary:
    """The mean over the solved trials, its standard error, and the 1 − δ quantile."""

    mean: float | None
    stderr: float | None
    quantile: float | None


@dataclass(frozen=True)
class RiskSummary(Summary):
    """With the bounds on L(ŵ) that the trials give, each at 1 − δ. The quantile is no bound."""

    guarantee: float | None = None
    floor: float | None = None


@dataclass(frozen=True)
class TrialBounds:
    """Each holds with probability at least 1 − δ, over the data and the trials together.

    `reason` says why either is None.
    """

    guarantee: float | None = None
    floor: float | None = None
    reason: str | None = None


class Verdict(StrEnum):
    COVERED = "covered"  # Violated in at most a share δ of the trials.
    INCONCLUSIVE = "inconclusive"
    CONTRADICTED = "contradicted"
    EXCEEDED = "exceeded"  # As contradicted, but by an approximation or for a what-if.
    NOT_TESTED = "not-tested"


@dataclass(frozen=True)
class Coverage:
    """How a bound fared. `empty` counts the trials whose ball held no interpolator."""

    verdict: Verdict
    violations: int
    empty: int
    p_value: float
    quantile: float | None


def summarise(values: Floats, failed: Mask, *, delta: float) -> Summary:
    known = values[~np.isnan(values)]
    if not len(known):
        return Summary(None, None, None)
    unit = float(np.abs(known).max()) or 1.0  # Squares of the values themselves could overflow.
    spread = unit * float(np.std(known / unit, ddof=1)) if len(known) > 1 else None
    return Summary(
        float(known.mean()),
        None if spread is None else spread / math.sqrt(len(known)),
        upper_quantile(values, failed, delta=delta),
    )


def upper_quantile(values: Floats, failed: Mask, *, delta: float) -> float | None:
    """The least value that at most a share δ of the trials exceed; None below 1/δ trials.

    A failed trial ranks above all others, and an empty ball (any other NaN) below them.
    """
    above = _allowed(len(values), delta)
    if above < 1:
        return None
    ranked = np.sort(np.where(failed, np.inf, np.where(np.isnan(values), -np.inf, values)))
    quantile = float(ranked[max(len(values) - 1 - above, 0)])
    return quantile if math.isfinite(quantile) else None


def coverage(
    values: Floats, failed: Mask, *, threshold: float, delta: float, binding: bool, side: int = 1
) -> Coverage:
    """Test "values pass the threshold on that side with probability at most δ", exactly.

    A failed trial can neither contradict a bound nor help to cover it. Only a `binding` test, of a
    guarantee by an exact sampler, can contradict.
    """
    trials, failures = len(values), int(failed.sum())
    violations = int(np.count_nonzero(side * values > side * threshold))
    empty = int(np.isnan(values).sum()) - failures
    p_value = float(bdtrc(violations - 1, trials, delta)) if violations else 1.0
    allowed = _allowed(trials, delta)
    if empty + failures == trials:
        verdict = Verdict.NOT_TESTED
    elif p_value < SIGNIFICANCE:
        verdict = Verdict.CONTRADICTED if binding else Verdict.EXCEEDED
    elif allowed >= 1 and violations + failures <= allowed and delta**trials < SIGNIFICANCE:
        verdict = Verdict.COVERED
    else:
        verdict = Verdict.INCONCLUSIVE
    quantile = upper_quantile(side * values, failed, delta=delta)
    return Coverage(verdict, violations, empty, p_value, quantile and side * quantile)


def _allowed(trials: int, delta: float) -> int:
    return math.floor(trials * delta * (1 + 1e-12))
