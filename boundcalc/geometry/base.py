"""What a norm or a set must supply, and what follows from that for all of them."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, cached_property
from typing import Any, ClassVar

from boundcalc import defaults
from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.sums import Diverges
from boundcalc.geometry.abilities import DefaultProblem, LpNorm, Orders, Solver
from boundcalc.model.problem import Problem
from boundcalc.model.spectrum.tail import Tail
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, mp, short
from boundcalc.numerics.quantiles import UPPER, deviation
from boundcalc.prediction.denoisers.base import Denoiser
from boundcalc.prediction.fixed_point import FixedPoint
from boundcalc.prediction.tuning import tune

INFINITE = Measured(mp.inf, "the sum diverges")


class Feature(StrEnum):
    """How a body's geometry is computed on one Σ."""

    EUCLIDEAN = "euclidean"
    EXCESS_DRAWS = "excess-draws"  # its geometry has `directions`
    SAMPLED = "sampled"  # its geometry is estimated from draws


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """How a geometry may use random draws.

    `log_failure` is the log of the probability with which all that one geometry estimates may,
    together, be on the wrong side. A `pilot` serves only to choose a split or a method: it must
    be cheap, and independent of the final draws. `budget` caps the Gaussian numbers drawn. Where a
    search will pick among many problems, each estimate may fail with only exp(`log_share`) of its
    usual probability.
    """

    log_failure: float = -7.0
    log_share: float = 0.0
    pilot: bool = False
    budget: int = defaults.BUDGET
    seed: int = 0


class TooLarge(ComputationError):
    """A method declines a problem beyond its reach. That fails only a command that asked for it."""


class OverBudget(TooLarge):
    """A sampled quantity needs more draws than the budget allows."""

    def __init__(self, needed: Real, budget: int) -> None:
        enough, has = (re.sub(r"e\+0?", "e", short(x, 2)) for x in (needed * 1.06, 1.0 * budget))
        super().__init__(f"its random draws need --budget {enough}, not {has}")


class Geometry(ABC):
    """A unit ball, or another set, as seen through one Σ₂. H is a standard Gaussian vector.

    Only `width` and `radius` must be written. The rest have defaults that hold for any body,
    and may be replaced by tighter values.

    Parameters
    ----------
    tail : Tail
        Σ₂, with its `rank`, its `largest` variance and each `power_sum` of its variances.
    sampling : Sampling
        The seed and the budget, for a geometry that draws random numbers.

    Examples
    --------
    >>> import boundcalc
    >>> sorted(boundcalc.Geometry.__abstractmethods__)
    ['radius', 'width']
    """

    directions: ClassVar[Any] = None  # for the sampled norm bound: see `laws.excess`

    def __init__(self, tail: Tail, sampling: Sampling) -> None:
        self.tail = tail
        self.sampling = sampling
        for name in ("quantile", "subgradient_bound"):  # many results ask for the same levels
            setattr(self, name, cache(getattr(self, name)))

    @property
    @abstractmethod
    def width(self) -> Measured:
        """E sup abs(⟨w, Σ₂^½H⟩) over the body: for a norm's ball, the mean dual norm."""

    @property
    @abstractmethod
    def radius(self) -> Measured:
        """An upper bound on sup ‖w‖_{Σ₂} over the body."""

    @property
    def subgradient_mean(self) -> Measured:
        """E‖v*‖_{Σ₂}. It gives R, and cancels from every guarantee."""
        return Measured(self.radius.value, "bounded above by the radius")

    def subgradient_bound(self, log_level: float) -> Measured:
        """b, with ‖v*‖_{Σ₂} ≤ b. It and `projection_bound` together may fail at that level."""
        return Measured(self.radius.value, "the radius")

    def projection_bound(self, log_level: float) -> Measured:
        """ρ ≥ 1, with ‖Pv*‖ ≤ ρ. It is 1 if zeroing coordinates never lengthens a vector."""
        if self.tail.rank == self.tail.spectrum.dimension != mp.inf:
            return Measured(mp.one, "P is the identity")
        raise ComputationError("this norm gives no bound on ‖Pv*‖")

    @property
    def bounds_are_sure(self) -> bool:
        """Whether b and ρ hold for every H, and so use up none of δ."""
        return False

    def quantile(self, log_level: float, side: int) -> Measured:
        """Bounds a quantile of sup abs(⟨w, Σ₂^½H⟩) from outside."""
        centre = self.width.high if side == UPPER else self.width.low
        point = centre + side * deviation(log_level) * self.radius.value
        return Measured(max(point, mp.zero), "width ± t·rad, by Gaussian concentration")

    @cached_property
    def rank_r(self) -> Measured:
        return _squared_ratio(self.width, self.radius, "(width / rad)²")

    @cached_property
    def rank_R(self) -> Measured:
        mean = self.subgradient_mean
        return _squared_ratio(self.width, mean, f"(width / E‖v*‖)²; E‖v*‖: {mean.method}")


class DiagonalGeometry(Geometry):
    """The `Geometry` of a norm such as ℓp, which projecting on coordinates cannot increase.

    Examples
    --------
    >>> import boundcalc, math
    >>> class Cube(boundcalc.DiagonalGeometry):
    ...     @property
    ...     def width(self):
    ...         roots = self.tail.power_sum(0.5)
    ...         return boundcalc.Measured(roots.value * math.sqrt(2 / math.pi), "sum", roots.error)
    ...     @property
    ...     def radius(self):
    ...         return boundcalc.Measured(self.tail.power_sum(1).high ** 0.5, "the trace")
    """

    def projection_bound(self, log_level: float) -> Measured:
        return Measured(mp.one, "exact")


class EmptyGeometry(DiagonalGeometry):
    """Any body, when the split has left nothing."""

    width = radius = Measured(mp.zero, "Σ₂ is zero")


def _squared_ratio(top: Measured, bottom: Measured, method: str) -> Measured:
    if not 0 < bottom.value < mp.inf:
        return Measured(mp.nan, "undefined")
    interval = None
    if top.interval or bottom.interval:
        most = (top.high / bottom.low) ** 2 if bottom.low > 0 else mp.inf
        interval = (top.low / bottom.high) ** 2, most
    return Measured(
        (top.value / bottom.value) ** 2, method, 2 * (top.error + bottom.error), interval
    )


class Body(ABC):
    """A compact set K, which `-B` scales. Other layers ask it what it can do, not what it is.

    A subclass has a `name`, and a method `geometry` that gives its `Geometry` on one Σ₂.
    `CustomSet` makes one from a support function.

    Examples
    --------
    >>> import boundcalc
    >>> simplex = boundcalc.problem(simplex=True, d=10).body
    >>> isinstance(simplex, boundcalc.Body), simplex.is_norm
    (True, False)
    """

    name: str
    display_name: str | None = None  # for plots, if not the name
    default_problem: DefaultProblem | None = None  # for someone who states no Σ
    solver: LpNorm | Solver | None = None  # for `simulate`
    orders: Orders | None = None  # for `asymptotics`
    denoiser: Denoiser | None = None  # for `predict` and the local bounds
    is_norm = is_euclidean = False

    def __init_subclass__(cls) -> None:
        """A subclass that measures differently is another norm, and must say what it can do."""
        super().__init_subclass__()
        if vars(cls).keys() & {"geometry", "of_signal"}:
            for ability in {"solver", "orders", "denoiser", "is_euclidean"} - vars(cls).keys():
                setattr(cls, ability, getattr(Body, ability))

    @abstractmethod
    def geometry(self, tail: Tail, sampling: Sampling) -> Geometry: ...

    def features(self, spectrum: Spectrum) -> frozenset[Feature]:
        """Each `Feature` that the body has on this Σ."""
        return frozenset()

    @property
    def exponent(self) -> float | None:
        """p, if this is the ball of the ℓp norm."""
        return self.denoiser.p if self.denoiser else None

    def denoiser_on(self, spectrum: Spectrum) -> Denoiser | None:
        """The denoiser works coordinate by coordinate, so it needs a Σ that is diagonal or that
        the norm lets it rotate."""
        is_usable = self.denoiser and (self.denoiser.rotates or spectrum.basis is None)
        return self.denoiser if is_usable else None

    def best_penalty(self, spectrum: Spectrum, n: int, sigma: Real) -> Real:
        """The penalty with the least predicted risk."""
        refusal = "--penalty best takes the penalty from the prediction"
        if (denoiser := self.denoiser_on(spectrum)) is None:
            raise InputError(f"{refusal}, which for {self.name} needs a diagonal Σ. Give a number")
        if not spectrum.signal_energy:
            raise InputError(
                "there is no signal, so the best fit is w = 0, which no finite penalty gives"
            )
        try:
            penalty = tune(FixedPoint(spectrum, n, sigma, denoiser)).penalty
        except Diverges:
            raise InputError(
                f"{refusal}, and there is none: the width, or the risk of w = 0, is infinite"
            ) from None
        assert penalty is not None  # a problem in ℓ∞ takes no penalty
        return penalty

    def measure(self, tail: Tail, sampling: Sampling) -> Geometry:
        return self.geometry(tail, sampling) if tail.rank else EmptyGeometry(tail, sampling)


class Norm(Body):
    """The unit ball of a norm: a `Body` that also measures w*, by `of_signal`.

    `CustomNorm` makes one from a dual norm, and the page on the architecture has a whole subclass.

    Examples
    --------
    >>> import boundcalc
    >>> norm = boundcalc.problem(norm="l1").body
    >>> isinstance(norm, boundcalc.Norm), norm.name, norm.exponent
    (True, 'l1', 1.0)
    """

    is_norm = True

    @abstractmethod
    def of_signal(self, spectrum: Spectrum) -> Measured:
        """‖w*‖, or an upper bound on it."""


def body_of(problem: Problem) -> Body:
    assert isinstance(problem.body, Body)
    return problem.body
