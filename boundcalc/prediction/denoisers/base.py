"""What a norm's denoiser must supply.

A coordinate with deviation √λ and signal √λ|w*| is seen at the noise level κ and the scale τ, as
r = √λ/τ and μ = √λ|w*|/κ. With H standard normal, the denoiser takes the ω that minimises
½(rω − μ − H)² + |ω|ᵖ/p, or the nearest with |ω| ≤ 1 if p = ∞. Then w = ωκ/τ and y = rω − μ.
"""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.model.spectrum.panels import MOST_LOG_SIGNAL, Points
from boundcalc.numerics.numbers import Floats

NO_FIXED_BLOCKS = -1.0  # as the logarithm of a size below which flat blocks are fixed


class Moments(NamedTuple):
    """Sums over the coordinates. The last five serve a certificate of existence, which fixes some
    flat blocks. The variances and `random_squares` are of the other coordinates alone."""

    inner: float  # E⟨H, y⟩
    squares: float  # E‖y‖²
    powers: float  # E Σ|ω|ᵖ, or E Σ r|H − y| if p = ∞
    alignment: float  # E⟨H − y, μ⟩
    inner_variance: float
    squares_variance: float
    powers_variance: float
    random_squares: float
    loss: float  # of the inner product, on the fixed blocks


class Denoiser(ABC):
    p: float
    q: float  # the dual exponent
    exponent: Fraction  # as in `Units`
    rotates = False  # whether the norm is the same in every basis, as only ℓ2 is
    has_quadrature = False  # whether a mean over H needs one
    quick_points = 1000  # the most points that the sums of a search use

    @property
    def has_corners(self) -> bool:
        """Only a ball with corners can recover a signal exactly from fewer than rank Σ samples."""
        return self.p in (1, math.inf)

    @abstractmethod
    def terms(self, points: Points, log_scale: float, log_level: float, *, quick: bool) -> Floats:
        """The first seven `Moments` of each point, times its count, as rows."""

    def terms_and_errors(
        self, points: Points, log_scale: float, log_level: float
    ) -> tuple[Floats, Floats | float]:
        """With the errors of any quadrature in H."""
        return self.terms(points, log_scale, log_level, quick=False), 0.0

    def losses(self, points: Points, inner: Floats) -> Floats:
        """What each flat block loses of its inner product, if only the ranks of H may move it."""
        return np.minimum(
            inner, 2 + math.pi * np.logaddexp(0, points.log_sizes - math.log(math.pi))
        )

    def sums(self, points: Points) -> "Sums":
        return Sums(self, points)

    def moments(self, points: Points, terms: Floats, fixed_below: float) -> Moments:
        """Flat blocks are fixed if the logarithm of their size is below `fixed_below`."""
        is_fixed = points.log_sizes < fixed_below
        random = (terms[[4, 5, 6, 1]] @ ~is_fixed).tolist()
        loss = float(self.losses(points, terms[0])[is_fixed].sum()) if is_fixed.any() else 0.0
        return Moments._make([*terms[:4].sum(axis=1).tolist(), *random, loss])


def require_moderate(log_signal: float) -> None:
    if log_signal > MOST_LOG_SIGNAL:
        raise ComputationError("the signal is over 1e65 times the noise that is left")


def signals(points: Points, log_level: float) -> Floats:
    """μ at each point."""
    logs = points.log_signals - log_level
    require_moderate(logs.max())
    return np.exp(logs)


class Sums:
    """The moments on some points. `quick` sums use a coarser quadrature in H."""

    def __init__(self, denoiser: Denoiser, points: Points, *, quick: bool = True) -> None:
        self.denoiser, self.points, self.quick = denoiser, points, quick

    def terms(self, log_scale: float, log_level: float) -> Floats:
        return self.denoiser.terms(self.points, log_scale, log_level, quick=self.quick)

    def at(
        self, log_scale: float, log_level: float, fixed_below: float = NO_FIXED_BLOCKS
    ) -> Moments:
        return self.denoiser.moments(self.points, self.terms(log_scale, log_level), fixed_below)

    def step(self, log_scale: float, log_level: float) -> float:
        """A change of log τ that moves the inner product by a factor of at most about e."""
        weights = np.nan_to_num(self.terms(log_scale, log_level)[0], posinf=0) + 1e-300
        squares = np.exp(np.minimum(2 * (log_scale - self.points.log_deviations), 680))
        steepness = np.minimum(self.denoiser.q, 1 + squares)
        return 1 / float(steepness @ (weights / weights.sum()))

    def log_squares(self, log_scale: float, log_level: float) -> float:
        return math.log(max(self.at(log_scale, log_level).squares, 1e-320))
