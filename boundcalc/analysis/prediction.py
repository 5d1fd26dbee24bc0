"""`predict`: what the risk will be. It is no guarantee."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from boundcalc.analysis.causes import Cause, GaveUp, Needs, Obstacle
from boundcalc.calls import command
from boundcalc.display import Renderable, in_words
from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.sums import Diverges
from boundcalc.geometry.base import body_of
from boundcalc.model.estimator import Estimator
from boundcalc.model.instance import Instance
from boundcalc.model.problem import Problem
from boundcalc.numerics.numbers import Real, as_float, mp
from boundcalc.prediction.denoisers.ridge import RidgeSums
from boundcalc.prediction.fixed_point import FixedPoint, fixed_point_of
from boundcalc.theorems.requirements import DENOISER

Regime: TypeAlias = Literal["interpolation", "recovery", "least-squares"]


@dataclass(frozen=True, kw_only=True)
class Predicted:
    """The risk is σ² + `excess`, and for ℓ2 the excess is `bias` + `variance`. `tuned_risk` is
    that of the best-tuned fit with the norm as a penalty: ridge for ℓ2, and the lasso for ℓ1.

    Below rank n there is no interpolator, and these are of least squares.
    """

    risk: Real
    excess: Real
    norm: Real | None
    bias: Real | None
    variance: Real | None
    tuned_risk: Real
    tuned_penalty: Real | None
    regime: Regime
    is_rough: bool  # whether n, or the rank's distance from n, is too small for it to be close


@dataclass(frozen=True, kw_only=True, repr=False)
class Prediction(Renderable, Predicted):
    view = "prediction"

    problem: Problem
    n: int
    estimator: Estimator
    noise: Real  # σ²
    null_risk: Real


def _parts(fixed_point: FixedPoint) -> tuple[Real | None, Real | None]:
    """The bias and the variance, which only ℓ2 has."""
    sums = fixed_point.coordinates.fine
    if not isinstance(sums, RidgeSums):
        return None, None
    if fixed_point.recovers or fixed_point.rank <= fixed_point.n:
        return mp.zero, fixed_point.excess
    kept, spare, lost = sums.log_parts(fixed_point.log_scale)
    bias = (
        fixed_point.units.energy * fixed_point.n * mp.exp(lost - spare)
        if lost > -1e290
        else mp.zero
    )
    return bias, fixed_point.sigma**2 * mp.exp(kept - spare)


def predicted_by(instance: Instance) -> Predicted | Cause:
    """The prediction, or why there is none."""
    if (denoiser := body_of(instance.problem).denoiser_on(instance.spectrum)) is None:
        return Needs(DENOISER.description)
    if not instance.spectrum.rank:
        return Obstacle.NO_VARIANCE
    try:
        fixed_point = fixed_point_of(instance, denoiser, instance.spectrum)
        fixed_point.require_resolved()
        norm, tuned = fixed_point.predicted_norm, fixed_point.tuned_excess
    except Diverges:
        return Obstacle.NO_LEAST_NORM
    except ComputationError as error:
        return GaveUp(str(error))
    noise, (bias, variance) = instance.sigma**2, _parts(fixed_point)
    regime: Regime = "recovery" if fixed_point.recovers else "interpolation"
    is_sure = fixed_point.rank <= instance.n
    return Predicted(
        risk=as_float(noise + fixed_point.excess),
        excess=as_float(fixed_point.excess),
        norm=as_float(norm),
        bias=as_float(bias),
        variance=as_float(variance),
        tuned_risk=as_float(noise + tuned),
        tuned_penalty=as_float(fixed_point.tuned_penalty) if denoiser.p < mp.inf else None,
        regime="least-squares" if fixed_point.rank < instance.n else regime,
        is_rough=not is_sure and min(instance.n, fixed_point.rank - instance.n) < 20,
    )


@command
def predict(problem: Problem) -> Prediction:
    """The risk and the norm that ŵ is expected to have, and the risk of the best-tuned fit.

    It takes any ℓp norm on a diagonal Σ, and ℓ2 on any Σ. The law of the noise plays no part.
    """
    instance = problem.bind()
    found = predicted_by(instance)
    if not isinstance(found, Predicted):
        error = ComputationError if isinstance(found, GaveUp) else InputError
        raise error(f"there is no prediction: {in_words([found])}")
    noise = instance.sigma**2
    null_risk = as_float(noise + instance.spectrum.signal_energy)
    return Prediction(
        **vars(found),
        problem=problem,
        n=instance.n,
        estimator=instance.estimator,
        noise=as_float(noise),
        null_risk=null_risk,
    )
