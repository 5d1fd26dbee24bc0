"""A guarantee on L(ŵ) from the order statistics of the trials; see docs/theory/samplers.md."""

import math

import numpy as np
from scipy.special import bdtr

from boundcalc.model.instance import Instance
from boundcalc.numerics.numbers import Floats, as_float
from boundcalc.numerics.quantiles import LOWER, UPPER
from boundcalc.simulation.design import Mask
from boundcalc.simulation.planning import Plan, duration, exact_seconds
from boundcalc.simulation.running.runner import MOST_TRIALS, Run
from boundcalc.simulation.validation import TrialBounds

_FOR_DATA = 0.9  # Of δ. The rest is for the draws.
_NEGLIGIBLE_DOUBT = 1e-6


def _share(delta: float, law_error: float) -> float:
    """The chance, at least, that a trial lies beyond the true quantile."""
    return _FOR_DATA * delta - law_error


def trials_needed(delta: float, *, law_error: float = 0) -> float:
    """`law_error` is how far a trial's distribution function may be from the true one."""
    if (share := _share(delta, law_error)) < 1e-300:
        return math.inf
    return math.ceil(math.log((1 - _FOR_DATA) * delta) / math.log1p(-share))


def order(trials: int, delta: float, *, law_error: float = 0) -> int:
    """The largest j for which the j-th largest trial is a bound, or 0 if there is none."""
    if trials < trials_needed(delta, law_error=law_error):
        return 0
    share = _share(delta, law_error)
    chances = bdtr(np.arange(math.ceil(trials * share) + 1), trials, share)
    return int(np.count_nonzero(chances <= (1 - _FOR_DATA) * delta))


def order_statistic(values: Floats, failed: Mask, *, place: int, side: int) -> float | None:
    """The value at that place from one end. A failed trial counts as beyond all others."""
    value = np.sort(np.where(failed, np.inf, side * values))[-place]
    return side * float(value) if np.isfinite(value) else None


def _doubt(instance: Instance) -> float:
    """By what share the variance beyond the n largest is uncertain, after Σ's repairs."""
    if instance.floor is instance.ceiling:
        return 0.0
    low, high = (
        spectrum.split(instance.n).power_sum(1).value if spectrum.rank > instance.n else 0
        for spectrum in (instance.floor, instance.ceiling)
    )
    return float(high / low - 1) if low else math.inf if high else 0.0


def trial_bounds(chosen: Plan, run: Run) -> TrialBounds:
    """The number of trials was fixed before any draw, so a run that has them all can give these."""
    trials, design = run.trials, chosen.design
    delta, error = float(chosen.instance.delta), chosen.method.law_error
    if run.stop_reason is not None:
        return TrialBounds(reason="the run was cut short")
    if chosen.approximations:
        way_out = ""
        if chosen.shift is not None and (seconds := exact_seconds(chosen.instance)):
            way_out = f". Exact ones, with --exact, take about {duration(seconds)} each"
        return TrialBounds(reason=f"they are approximate{way_out}")
    if (doubt := _doubt(chosen.instance)) > _NEGLIGIBLE_DOUBT:
        return TrialBounds(reason="the small eigenvalues of Σ are in doubt")
    if not (place := order(len(trials), delta, law_error=error)):
        needed = trials_needed(delta, law_error=error)
        if needed > MOST_TRIALS:
            return TrialBounds(reason="δ is too small for any run of this sampler")
        return TrialBounds(reason=f"at this δ it takes {needed:,} of them: use --trials {needed}")

    def bound(side: int) -> float | None:
        risk = order_statistic(trials.risk, trials.failed, place=place, side=side)
        if risk is None:
            return None
        widened = design.widened(risk, side * (chosen.resolution + doubt))
        return max(widened, as_float(chosen.instance.sigma**2, LOWER))

    above, below = bound(UPPER), bound(LOWER)
    return TrialBounds(above, below, "too many of them failed" if above is None else None)
