"""The model to be drawn, in plain floats."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class FlatBlock:
    """Coordinates of one variance that carry no signal. Logarithms hold any size."""

    log_variance: float
    log_count: float

    @classmethod
    def of(cls, *, variance: float, count: float) -> "FlatBlock":
        return cls(math.log(variance), math.log(count))

    @property
    def variance(self) -> float:
        return math.exp(self.log_variance)

    @property
    def count(self) -> float:
        """Exact up to 10¹³, beyond which one more changes no law visibly; inf past float64."""
        return float(round(math.exp(self.log_count))) if self.log_count < 700 else math.inf

    @property
    def log_trace(self) -> float:
        return self.log_variance + self.log_count


@dataclass(frozen=True, eq=False)
class Design:
    """Y = Xw* + ξ, with Σ given by listed coordinates and flat blocks.

    Listed coordinates have positive variances, in falling order. Those of variance zero are left
    out, since ŵ is zero there. With a `basis`, the listed coordinates are its orthonormal columns,
    and the norm is taken in the coordinates of its rows.
    """

    n: int
    sigma: float
    variances: Array
    signal: Array
    blocks: tuple[FlatBlock, ...] = ()
    p: float = 2.0
    basis: Array | None = field(default=None, repr=False)

    @property
    def listed(self) -> int:
        return len(self.variances)

    @property
    def rank(self) -> float:
        return self.listed + sum(block.count for block in self.blocks)

    @property
    def signal_risk(self) -> float:
        """‖w*‖²_Σ, which is what w = 0 loses beyond σ²."""
        return float(self.variances @ self.signal**2)

    def with_listed(self, blocks: tuple[FlatBlock, ...]) -> "Design":
        """The same model, with these of its blocks listed coordinate by coordinate."""
        if not blocks:
            return self
        extra = [np.full(int(block.count), block.variance) for block in blocks]
        variances = np.concatenate([self.variances, *extra])
        signal = np.pad(self.signal, (0, len(variances) - self.listed))
        order = np.argsort(-variances, kind="stable")
        rest = tuple(block for block in self.blocks if block not in blocks)
        return Design(self.n, self.sigma, variances[order], signal[order], rest, self.p)
