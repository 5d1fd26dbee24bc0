"""What the exact law needs to know of a denoiser: one coordinate under an exponential tilt."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np

from boundcalc.model.spectrum.panels import Points
from boundcalc.numerics.numbers import Floats

# Sums terms over the coordinates, and returns the upper (1) or lower (−1) end of the sum's error.
Total = Callable[[Floats, int], Floats]

LARGEST_TAU = 1e30


class Cumulants(NamedTuple):
    """The means and covariances of y², xy and b under the tilt, each times the point's count."""

    yy: Floats
    xy: Floats
    b: Floats
    yy_yy: Floats
    yy_xy: Floats
    xy_xy: Floats
    yy_b: Floats
    xy_b: Floats
    b_b: Floats


class Drift(NamedTuple):
    """How far Σ's uncertain variances can move K, any other sum, and the weights of ⟨x, y⟩."""

    exponent: Floats | float = 0.0
    sums: Floats | float = 0.0
    weights: Floats | float = 0.0


class Tilted(ABC):
    """The coordinates of some denoisers, each tilted by exp(τ₁y² + κxy + ρb).

    A denoiser is a column of `places`, which holds log γ and the logarithm of its scale, in the
    units of the points. Every array has a row for each point and a column for each denoiser, and
    includes the point's count.
    """

    p: ClassVar[int]
    is_linear: ClassVar[bool]  # whether log Z is linear in 1/γ² at a fixed scale

    log_mgf: Floats  # log Z
    idle: Floats  # the chance that b = 0, without the count
    count_variance: Floats  # the variance of b

    @abstractmethod
    def __init__(
        self, points: Points, places: Floats, tau_1: Floats, kappa: Floats, rho: Floats
    ) -> None: ...

    @staticmethod
    @abstractmethod
    def largest_tau_1(points: Points, log_scale: Floats, kappa: Floats) -> Floats:
        """Up to this τ₁, Z is finite at that scale and at every larger one."""

    @abstractmethod
    def upper_parts(self) -> list[Floats]:
        """They add up to log Z plus its rounding error, and each has a simple shape."""

    @abstractmethod
    def cumulants(self) -> Cumulants: ...

    @abstractmethod
    def active_squares(self) -> Floats:
        """χ, the mean of bx² under the tilt."""

    def log_largest_density(self, log_noise: Floats, total: Total, drift: Drift) -> Floats:
        """log D, a bound on the density of ⟨x, y⟩ plus a normal of variance c, given log c."""
        return -(np.log(2 * np.pi) + log_noise) / 2
