"""`predict`: what the risk will be. It is no guarantee."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeAlias, TypeVar

from boundcalc.analysis.causes import Cause, GaveUp, Needs, Obstacle
from boundcalc.display import Renderable, in_words
from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.sums import Diverges
from boundcalc.geometry.base import body_of
from boundcalc.held_out.measurement import HeldOut, held_out
from boundcalc.inputs.commands import command
from boundcalc.model.estimator import Estimator
from boundcalc.model.instance import Instance
from boundcalc.model.problem import Problem
from boundcalc.numerics.numbers import Number, as_float
from boundcalc.prediction.fixed_point import FixedPoint, fixed_point_of
from boundcalc.prediction.tuning import tune
from boundcalc.theorems.requirements import DENOISER

T = TypeVar("T")
Regime: TypeAlias = Literal["interpolation", "recovery", "least-squares", "penalised", "unknown"]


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
    held_out : HeldOut or None
        For a problem with a response, the error measured on real rows.
    predicted_reason : str or None
        Why the model gives no prediction, for a problem that has only a `held_out` error. The
        risks are then NaN, and the regime is "unknown".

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
    held_out: HeldOut | None = None
    predicted_causes: tuple[Cause, ...] = ()

    @property
    def predicted(self) -> Predicted | None:
        """As an `Evaluation` has it."""
        return None if self.predicted_causes else self

    @property
    def predicted_reason(self) -> str | None:
        return in_words(self.predicted_causes)


_UNKNOWN = Predicted(
    risk=math.nan,
    excess=math.nan,
    norm=None,
    bias=None,
    variance=None,
    tuned_risk=math.nan,
    tuned_penalty=None,
    tuned_alpha=None,
    regime="unknown",
    is_rough=False,
)


def _regime(fixed_point: FixedPoint) -> Regime:
    if fixed_point.penalty:
        return "penalised"
    if fixed_point.rank < fixed_point.n:
        return "least-squares"
    return "recovery" if fixed_point.recovers else "interpolation"


def _predicted(instance: Instance, fixed_point: FixedPoint) -> Predicted:
    unpenalised, denoiser = fixed_point, fixed_point.denoiser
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
    return from_fixed_point(instance, partial(_predicted, instance))


def from_fixed_point(instance: Instance, read: Callable[[FixedPoint], T]) -> T | Cause:
    """What `read` takes from the solved equations, or why they have no solution."""
    if (denoiser := body_of(instance.problem).denoiser_on(instance.spectrum)) is None:
        return Needs(DENOISER.description)
    if not instance.spectrum.rank:
        return Obstacle.NO_VARIANCE
    try:
        fixed_point = fixed_point_of(instance, denoiser, instance.spectrum)
        fixed_point.require_resolved()
        return read(fixed_point)
    except Diverges:
        return Obstacle.NO_LEAST_NORM
    except ComputationError as error:
        return GaveUp(str(error))


@command
def predict(problem: Problem, *, progress: Callable[[int, int], None] | None = None) -> Prediction:
    """The risk and the norm that ŵ is expected to have, and the best penalty with its risk.

    It takes any ℓp norm on a diagonal Σ, and ℓ2 on any Σ. The law of the noise plays no part.

    Parameters
    ----------
    problem : Problem, str or path
        The problem, or a recipe. Its penalty chooses the estimator.
    progress : function, optional
        While a held-out error is measured, it gets the steps done and their total.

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
    predicted, measured = predicted_by(instance), held_out(instance, progress=progress)
    causes: tuple[Cause, ...] = ()
    if isinstance(predicted, Predicted):
        estimator = instance.estimator
    elif measured:
        causes, estimator = (predicted,), measured.estimator
        predicted = _UNKNOWN
    else:
        error = ComputationError if isinstance(predicted, GaveUp) else InputError
        raise error(f"there is no prediction: {in_words([predicted])}")
    noise = instance.sigma**2
    return Prediction(
        **vars(predicted),
        problem=problem,
        n=instance.n,
        estimator=estimator,
        held_out=measured,
        predicted_causes=causes,
        noise=as_float(noise),
        null_risk=as_float(noise + instance.spectrum.signal_energy),
    )
