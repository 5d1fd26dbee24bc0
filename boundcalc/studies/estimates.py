"""What a sweep keeps of a simulation, in place of its trials."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr

from boundcalc.geometry.base import body_of
from boundcalc.model.instance import Instance
from boundcalc.numerics.numbers import Floats, Real, as_float
from boundcalc.simulation.design import Mask
from boundcalc.simulation.results import Check, Simulation
from boundcalc.simulation.validation import Summary, Verdict

_TAIL = 0.025  # on each side of a quantile's interval


@dataclass(frozen=True)
class Estimate(Summary):
    """A simulated quantity. `interval` holds its true 1 − δ quantile with 95% confidence.

    `moments` is 0 if its law has no mean, so that `mean` estimates nothing, and 1 if no variance.
    """

    mean: float | None = None
    stderr: float | None = None
    quantile: float | None = None
    interval: tuple[float, float] | None = None
    moments: int = 2


@dataclass(frozen=True)
class Tested:
    """How one result fared. `tightness` is its guarantee over the simulated quantile."""

    verdict: str | None = None
    violations: int | None = None
    tightness: Real | None = None


@dataclass(frozen=True, kw_only=True)
class Simulated:
    """`plug_in` is ‖ŵ‖₂² Tr Σ/n, the paper's estimate of the risk, which only ℓ2 has."""

    trials: int
    failed_trials: int
    seed: int
    method: str
    approximation: str | None
    interpolates: bool
    heavy_tailed: bool
    lower_estimate: bool  # whether the worst risk is known only from below
    empty_balls: int | None
    risk: Estimate
    norm: Estimate
    worst_risk: Estimate
    plug_in: Estimate
    tested: Mapping[str, Tested]


def quantile_interval(values: Floats, failed: Mask, *, delta: float) -> tuple[float, float] | None:
    """Two order statistics, whatever the law. None if the trials are too few to give both.

    As for the quantile itself, a failed trial ranks highest and an empty ball lowest.
    """
    falling = np.sort(np.where(failed, np.inf, np.nan_to_num(values, nan=-np.inf)))[::-1]
    # The number of trials above the true quantile is binomial.
    chances = bdtr(np.arange(len(values)), len(values), delta)
    high, low = np.searchsorted(chances, [_TAIL, 1 - _TAIL], side="right") - [1, 0]
    if high < 0 or low >= len(values) or not np.isfinite(falling[[low, high]]).all():
        return None
    return float(falling[low]), float(falling[high])


def _moments(simulation: Simulation, power: int) -> int:
    """How many of the first two moments ‖ŵ‖ to this power has. The risk's tail is that of ‖ŵ‖².

    ‖ŵ‖ has the tail of 1/χ with |rank − n| + 1 degrees of freedom, and so only lower moments.
    """
    if not simulation.heavy_tailed:
        return 2
    instance = Instance(simulation.problem)
    gap = abs(instance.spectrum.rank - instance.n)
    return min(2, int(gap // power))


def _estimate(simulation: Simulation, subject: str, summary: Summary | None) -> Estimate:
    if summary is None:
        return Estimate()
    trials = simulation.trials_on(subject)
    interval = quantile_interval(trials.on(subject), trials.failed, delta=simulation.delta)
    moments = 2 if subject == "worst-risk" else _moments(simulation, 1 if subject == "norm" else 2)
    return Estimate(summary.mean, summary.stderr, summary.quantile, interval, moments=moments)


def _tested(check: Check) -> Tested:
    if check.verdict == Verdict.NOT_TESTED:
        return Tested(str(check.verdict))
    tightness = None if check.result.bound is None else as_float(check.ratio)
    return Tested(str(check.verdict), check.violations, tightness)


def summarised(simulation: Simulation) -> Simulated:
    plug_in = simulation.plug_in if body_of(simulation.problem).is_euclidean else None
    risk = _estimate(simulation, "risk", simulation.risk)
    return Simulated(
        trials=len(simulation.trials),
        failed_trials=sum(simulation.failures.values()),
        seed=simulation.seed,
        method=simulation.method,
        approximation=" ".join(simulation.approximations) or None,
        interpolates=simulation.interpolates,
        heavy_tailed=simulation.heavy_tailed,
        lower_estimate=simulation.ball is not None and not simulation.worst_is_exact,
        empty_balls=simulation.empty_balls,
        risk=risk,
        norm=_estimate(simulation, "norm", simulation.norm),
        worst_risk=_estimate(simulation, "worst-risk", simulation.worst_risk),
        plug_in=Estimate(plug_in.mean, plug_in.stderr, moments=risk.moments)
        if plug_in
        else Estimate(),
        tested={check.id: _tested(check) for check in simulation.all_checks},
    )
