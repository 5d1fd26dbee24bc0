"""`predict`: what the risk will be. It is no guarantee."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from boundcalc.analysis.causes import Cause, GaveUp, Needs, Obstacle
from boundcalc.display import Renderable, in_words
from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.sums import Diverges
from boundcalc.geometry.base import body_of
from boundcalc.inputs.commands import command
from boundcalc.model.estimator import Estimator
from boundcalc.model.instance import Instance
from boundcalc.model.problem import Problem
from boundcalc.numerics.numbers import Number, as_float
from boundcalc.prediction.denoisers.base import Denoiser
from boundcalc.prediction.fixed_point import FixedPoint, fixed_point_of
from boundcalc.prediction.tuning import tune
from boundcalc.theorems.requirements import DENOISER

Regime: TypeAlias = Literal["interpolation", "recovery", "least-squares", "penalised"]


@dataclass(frozen=True, kw_only=True)
class Predicted:
    """The numbers of a prediction. `Prediction` describes them."""

    risk: Number
    excess: Number
    norm: Number | None
    bias: Number | None
    variance: Number | None
    tuned_risk: Number
    tuned_penalty: Number | None
    tuned_alpha: Number | None
    regime: Regime
    is_rough: bool


@dataclass(frozen=True, kw_only=True, repr=False)
class Prediction(Renderable, Predicted):
    """What `predict` returns. None of its numbers is a guarantee.

    Attributes
    ----------
    risk, excess : float
        The predicted risk L(ŵ), and that risk less σ².
    norm : float or None
        The predicted ‖ŵ‖, or None where it cannot be computed.
    bias, variance : float or None
        For ℓ2, the two parts of the excess. Other norms have None.
    tuned_risk : float
        The least predicted risk of any penalty: that of the best ridge for ℓ2, and of the best
        lasso for ℓ1.
    tuned_penalty, tuned_alpha : float or None
        The penalty that reaches it, and the same as the `alpha` of scikit-learn's `Ridge` or
        `Lasso`. Both are infinite if there is noise and no signal. ℓ∞ has neither, and only ℓ1
        and ℓ2 have an alpha.
    regime : str
        "interpolation", "recovery" if ŵ = w*, "least-squares" if rank Σ < n, or "penalised".
    is_rough : bool
        Whether one sample may be far from the prediction. That is so for a small n, near a peak
        of the risk, and near the threshold of exact recovery.
    estimator : Estimator
        The fit that is predicted, with its `name`, `penalty` and `alpha`.
    noise, null_risk : float
        σ², and the risk of w = 0.

    Examples
    --------
    >>> import boundcalc
    >>> prediction = boundcalc.predict(boundcalc.problem(d=300, signal="1: 1", n=100))
    >>> round(prediction.bias, 4), round(prediction.variance, 4)
    (0.6667, 0.5)
    """

    view = "prediction"

    problem: Problem
    n: int
    estimator: Estimator
    noise: Number
    null_risk: Number


def _regime(fixed_point: FixedPoint) -> Regime:
    if fixed_point.penalty:
        return "penalised"
    if fixed_point.rank < fixed_point.n:
        return "least-squares"
    return "recovery" if fixed_point.recovers else "interpolation"


def _predicted(instance: Instance, denoiser: Denoiser) -> Predicted:
    fixed_point = unpenalised = fixed_point_of(instance, denoiser, instance.spectrum)
    fixed_point.require_resolved()
    if fixed_point.penalty:
        unpenalised = FixedPoint(instance.spectrum, instance.n, instance.sigma, denoiser)
    tuned, noise = tune(unpenalised), instance.sigma**2
    bias, variance = fixed_point.bias_and_variance or (None, None)
    alpha = None if tuned.penalty is None else instance.estimator.alpha_at(tuned.penalty)
    return Predicted(
        risk=as_float(noise + fixed_point.excess),
        excess=as_float(fixed_point.excess),
        norm=as_float(fixed_point.predicted_norm),
        bias=as_float(bias),
        variance=as_float(variance),
        tuned_risk=as_float(noise + tuned.excess),
        tuned_penalty=as_float(tuned.penalty),
        tuned_alpha=as_float(alpha),
        regime=_regime(fixed_point),
        is_rough=fixed_point.is_rough,
    )


def predicted_by(instance: Instance) -> Predicted | Cause:
    """The prediction, or why there is none."""
    if (denoiser := body_of(instance.problem).denoiser_on(instance.spectrum)) is None:
        return Needs(DENOISER.description)
    if not instance.spectrum.rank:
        return Obstacle.NO_VARIANCE
    try:
        return _predicted(instance, denoiser)
    except Diverges:
        return Obstacle.NO_LEAST_NORM
    except ComputationError as error:
        return GaveUp(str(error))


@command
def predict(problem: Problem) -> Prediction:
    """The risk and the norm that ŵ is expected to have, and the best penalty with its risk.

    It takes any ℓp norm on a diagonal Σ, and ℓ2 on any Σ. The law of the noise plays no part.

    Parameters
    ----------
    problem : Problem, str or path
        The problem, or a recipe. Its penalty chooses the estimator.

    Returns
    -------
    Prediction

    Examples
    --------
    >>> import boundcalc
    >>> ridge = boundcalc.problem(d=1200, signal="10: 1/2", n=300, penalty=1.6)
    >>> round(boundcalc.predict(ridge).risk, 6)
    3.078051
    """
    instance = Instance(problem)
    predicted = predicted_by(instance)
    if not isinstance(predicted, Predicted):
        error = ComputationError if isinstance(predicted, GaveUp) else InputError
        raise error(f"there is no prediction: {in_words([predicted])}")
    noise = instance.sigma**2
    return Prediction(
        **vars(predicted),
        problem=problem,
        n=instance.n,
        estimator=instance.estimator,
        noise=as_float(noise),
        null_risk=as_float(noise + instance.spectrum.signal_energy),
    )
