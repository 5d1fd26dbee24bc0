"""This project's bounds from the exact law of ŵ. They are proved in docs/theory/exact-law.md."""

from dataclasses import replace

import sympy
from sympy import Gt, Le, evaluate

from boundcalc.errors import ComputationError
from boundcalc.geometry.base import TooLarge, body_of
from boundcalc.model.instance import Instance
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import mp
from boundcalc.numerics.quantiles import LOWER, UPPER
from boundcalc.prediction.denoisers.base import Denoiser
from boundcalc.prediction.law.bounds import excess_bound
from boundcalc.prediction.law.mixture import FAMILIES, MOST_SAMPLES
from boundcalc.theorems.assumptions import assumption
from boundcalc.theorems.claims import Theorem
from boundcalc.theorems.context import SplitContext
from boundcalc.theorems.quantities import INTERPOLABLE, n, penalty, rank, risk, sigma
from boundcalc.theorems.requirements import EUCLIDEAN, Requirement
from boundcalc.theorems.symbols import quantity


def _denoiser(instance: Instance) -> Denoiser | None:
    """None unless the exact law covers the problem's norm and Σ."""
    denoiser = body_of(instance.problem).denoiser_on(instance.spectrum)
    is_known = instance.floor is instance.ceiling and not instance.variance_error
    is_covered = EUCLIDEAN.is_met(instance) or (is_known and instance.sigma > 0)
    return denoiser if is_covered and type(denoiser) in FAMILIES else None


_EXACT_LAW = Requirement(
    "the ℓ2 norm, or the ℓ1 norm with σ > 0 and a diagonal Σ that needed no repair",
    lambda instance: _denoiser(instance) is not None,
)


def _level(name: str, text: str, latex: str, beyond: str, side: int) -> sympy.Symbol:
    def compute(context: SplitContext) -> Measured:
        instance, denoiser = context.instance, _denoiser(context.instance)
        has_law = instance.estimator.penalty or instance.floor.rank > instance.n
        if denoiser is None or not has_law or instance.n > MOST_SAMPLES:
            return Measured(mp.nan, "the exact law does not apply")
        try:
            return instance.cached(excess_bound, denoiser, context.delta, side)
        except ComputationError as error:
            raise TooLarge(str(error)) from None

    meaning = (
        f"the x at which a Chernoff bound on Pr(L(ŵ) − σ² {beyond} x) under the exact law is δ"
    )
    return quantity(name, text, latex, meaning, compute=compute, of_split=False)


excess_above = _level("excess_above", "x₊", "x_+", ">", UPPER)
excess_below = _level("excess_below", "x₋", "x_-", "<", LOWER)

_BODIES = "Take the Euclidean norm and any Σ, or the ℓ1 norm, a diagonal Σ and σ > 0."

with evaluate(False):
    _IN_REACH = assumption(Le(n, MOST_SAMPLES), "n is too large for its sums in floats")
    _SPARE = assumption(Gt(rank, n), "Σ has no direction to spare", after=INTERPOLABLE)
    _INTERPOLATOR = Theorem(
        id="law-risk",
        title="Risk bound from the exact law",
        citation="derived by boundcalc; not in the paper",
        in_paper=False,
        setting=f"{_BODIES} Let ŵ be the interpolator of least norm.",
        on="risk",
        subject=risk,
        estimators=("interpolator",),
        needs=_EXACT_LAW,
        standing=(INTERPOLABLE,),
        hypotheses=(_SPARE, _IN_REACH),
        bound=sigma**2 + excess_above,
        best_split=0,
        most_samples=MOST_SAMPLES,
    )
    _PENALISED = replace(
        _INTERPOLATOR,
        form="with a penalty",
        setting=f"{_BODIES} Let ŵ be ridge or the lasso.",
        estimators=("penalised",),
        standing=(),
        hypotheses=(Gt(penalty, 0), _IN_REACH),
    )
    _HARM = assumption(Gt(excess_below, 0), "no risk above σ² could be shown", after=_SPARE)
    _FLOORS = tuple(
        replace(
            upper,
            id="law-floor",
            title="Lower bound on the risk from the exact law",
            direction="lower",
            hypotheses=(*upper.hypotheses, _HARM),
            bound=sigma**2 + excess_below,
        )
        for upper in (_INTERPOLATOR, _PENALISED)
    )

RESULTS = (_INTERPOLATOR, _PENALISED, *_FLOORS)
