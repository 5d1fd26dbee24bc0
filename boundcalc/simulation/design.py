"""The model to be drawn, in plain floats."""

import math
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from boundcalc.geometry.abilities import LpNorm, Solver
from boundcalc.model.noise import Noise
from boundcalc.model.spectrum.profiles import Constant, listed_blocks
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.numbers import (
    EXACT_COUNT,
    Count,
    Floats,
    Real,
    high_precision,
    log_float,
    mp,
)
from boundcalc.prediction.denoisers.base import Denoiser
from boundcalc.prediction.fixed_point import FixedPoint

Mask = NDArray[np.bool_]
L1, L2 = LpNorm(1), LpNorm(2)
# A block of more than this many times n coordinates acts in ℓ2 as one of that size and the same
# trace, to a relative 10⁻¹².
WIDEST_BLOCK = 1e24


class Fit(Enum):
    """The estimators that samplers tell apart. Each sampler lists those that it serves."""

    LEAST_SQUARES = auto()  # No penalty, and rank Σ ≤ n.
    LEAST_L2 = auto()
    RIDGE = auto()
    BASIS_PURSUIT = auto()
    LASSO = auto()
    LEAST_OTHER_NORM = auto()
    OTHER_PENALTY = auto()


@dataclass(frozen=True, eq=False)
class Eigenbasis:
    """Σ's eigenvectors as orthonormal columns, or None if the norm can be taken along them."""

    columns: Floats | None = field(default=None, repr=False)

    def to_features(self, rows: Floats) -> Floats:
        return rows if self.columns is None else rows @ self.columns.T

    def from_features(self, rows: Floats) -> Floats:
        return rows if self.columns is None else rows @ self.columns


@dataclass(frozen=True)
class FlatBlock:
    """Coordinates of one variance that carry no signal. The logarithms hold any size.

    `count` is an exact integer up to 10³⁰, a float above that, and infinite past float64.
    """

    count: float
    log_count: float
    log_variance: float
    log_trace: float

    @classmethod
    def of(cls, *, variance: Real, count: Real) -> "FlatBlock":
        held = int(count) if count <= EXACT_COUNT else float(count) if count < 1e300 else math.inf
        return cls(held, log_float(count), log_float(variance), log_float(mp.mpf(variance) * count))

    @property
    def variance(self) -> float:
        return math.exp(self.log_variance)

    def in_full(self) -> tuple[Count, Real]:
        """The count and the variance as numbers of any size."""
        if self.count <= EXACT_COUNT:
            return self.count, mp.exp(self.log_variance)
        return high_precision.floor(high_precision.exp(self.log_count)), mp.exp(self.log_variance)


@dataclass(frozen=True, eq=False)
class Design:
    """y = Xw* + ξ, with Σ given by listed coordinates and flat blocks.

    Listed coordinates have positive variances, in falling order, and lie along the `basis`.
    Those of variance zero are left out, since they enter neither X nor the risk.
    """

    n: int
    sigma: float
    variances: Floats
    signal: Floats
    blocks: tuple[FlatBlock, ...] = ()
    norm: LpNorm | Solver = L2
    basis: Eigenbasis = Eigenbasis()
    noise: Noise = field(default_factory=Noise)
    gaussian_share: float = 0.0  # Of σ²: the signal that is not drawn, whatever the noise's law.
    total_penalty: float = 0.0  # Λ = n·penalty

    @property
    def fit(self) -> Fit:
        if self.total_penalty and self.rank:
            penalised = Fit.RIDGE if self.norm == L2 else Fit.LASSO
            return penalised if self.norm in (L1, L2) else Fit.OTHER_PENALTY
        if self.rank <= self.n:
            return Fit.LEAST_SQUARES
        interpolator = Fit.LEAST_L2 if self.norm == L2 else Fit.BASIS_PURSUIT
        return interpolator if self.norm in (L1, L2) else Fit.LEAST_OTHER_NORM

    @property
    def listed(self) -> int:
        return len(self.variances)

    @property
    def lp(self) -> LpNorm:
        """The norm, where there are flat blocks: any other than ℓp has every coordinate listed."""
        assert isinstance(self.norm, LpNorm)
        return self.norm

    @property
    def rank(self) -> float:
        return self.listed_with(self.blocks)

    @property
    def heavy_tailed(self) -> bool:
        """Whether the risk has infinite variance. Its excess over σ² is at least σ² times a ratio
        of two χ² variables, the divisor with |rank − n| + 1 degrees of freedom."""
        is_near_peak = bool(self.sigma and self.rank and abs(self.rank - self.n) <= 3)
        return is_near_peak and not self.total_penalty

    @property
    def resolution(self) -> float:
        """A relative error in ŵ that the direct solvers never reach."""
        return 1e-9 if self.norm == L2 else 1e-6

    def largest_norm_in(self, radius: float) -> float:
        """A ball holds an interpolator, up to rounding, if ‖ŵ‖ is at most this."""
        return radius * (1 + self.resolution / 10)

    @property
    def signal_risk(self) -> float:
        """‖w*‖²_Σ, which is what w = 0 loses beyond σ²."""
        return float(self.variances @ self.signal**2)

    def widened(self, risk: float, slack: float) -> float:
        """The risk, moved by the effect of a relative error in ŵ, up or down by its sign."""
        return max(math.sqrt(risk) * (1 + slack) + slack * math.sqrt(self.signal_risk), 0) ** 2

    def listed_with(self, blocks: tuple[FlatBlock, ...]) -> float:
        """How many coordinates `with_listed` would list."""
        return self.listed + sum(block.count for block in blocks)

    def with_listed(self, blocks: tuple[FlatBlock, ...]) -> "Design":
        """The same model, with these of its blocks listed coordinate by coordinate."""
        if not blocks:
            return self
        extra = [np.full(int(block.count), block.variance) for block in blocks]
        variances = np.concatenate([self.variances, *extra])
        signal = np.pad(self.signal, (0, len(variances) - self.listed))
        order = np.argsort(-variances, kind="stable")
        rest = tuple(block for block in self.blocks if block not in blocks)
        return replace(self, variances=variances[order], signal=signal[order], blocks=rest)

    def spectrum(self) -> Spectrum:
        """Σ and w* along the basis, in the form that the prediction takes."""
        variances = listed_blocks(self.variances) if self.listed else []
        signal = listed_blocks(self.signal) if self.signal.any() else []
        for block in self.blocks:
            count, variance = block.in_full()
            if self.norm == L2:  # The trace matters most, and its logarithm has more digits.
                variance = mp.exp(block.log_trace) / count
            variances.append((count, Constant(variance)))
        return Spectrum(variances, signal)

    def fixed_point(self, denoiser: Denoiser) -> FixedPoint:
        """The prediction for this model, which differs from the problem's if it approximates it."""
        penalty = mp.mpf(self.total_penalty) / self.n
        return FixedPoint(self.spectrum(), self.n, mp.mpf(self.sigma), denoiser, penalty)
