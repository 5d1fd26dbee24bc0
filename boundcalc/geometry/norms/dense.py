"""ℓp balls, for 1 ≤ p ≤ ∞, when Σ is dense."""

import math
from functools import cached_property

import numpy as np

from boundcalc.geometry.base import Feature, Sampling
from boundcalc.geometry.laws.factor import DenseFactor
from boundcalc.geometry.laws.sampled import SampledBall, measured
from boundcalc.model.spectrum.tail import Tail
from boundcalc.model.spectrum.whole import DenseSpectrum, Spectrum
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Floats

_MOST_PRODUCTS = 4e11  # for a bound that needs every entry of a d×d matrix
_PILOT_ROWS = 64
_SPIKES = 64  # largest eigenvalues that the bound on the radius treats one by one
_ROUNDING = 1 + 1e-12


def sampled_if_dense(spectrum: Spectrum, *otherwise: Feature) -> frozenset[Feature]:
    return frozenset([Feature.SAMPLED] if isinstance(spectrum, DenseSpectrum) else otherwise)


def lp_norms(rows: Floats, p: float) -> Floats:
    sizes = abs(rows)
    if p == 1:
        return sizes.sum(axis=-1)
    top = sizes.max(axis=-1)
    if p == math.inf:
        return top
    sizes /= np.where(top > 0, top, 1)[..., None]
    return top * (sizes**p).sum(axis=-1) ** (1 / p)


class DenseLp(SampledBall):
    """docs/theory/numerics.md derives its bounds on the radius and on ‖Pv‖."""

    factor: DenseFactor

    def __init__(self, tail: Tail, sampling: Sampling, p: float) -> None:
        super().__init__(tail, sampling)
        self.p = p
        self.q = math.inf if p == 1 else 1 if p == math.inf else p / (p - 1)

    def _subgradients(self, vectors: Floats) -> tuple[Floats, Floats]:
        """The dual norms, and the points of the unit ball that attain them."""
        sizes = abs(vectors)
        if self.q == 1:
            return sizes.sum(axis=1), np.sign(vectors)
        top = sizes.max(axis=1, keepdims=True)
        sizes /= top
        powers = sizes ** (self.q - 1)
        total = np.einsum("ij,ij->i", powers, sizes)
        directions = np.copysign(powers, vectors) / total[:, None] ** (1 / self.p)
        return top[:, 0] * total ** (1 / self.q), directions

    def observe(self, vectors: Floats) -> Floats:
        factor = self.factor
        duals, directions = self._subgradients(vectors)
        axes = factor.to_axes(directions)
        lengths = np.ones(len(axes)) if factor.is_full else lp_norms(factor.projected(axes), self.p)
        return np.array([duals, factor.seminorms(axes), lengths])

    def _absolute_row_sums(self, weights: Floats) -> Floats | None:
        """Of the matrix with Σ's eigenvectors and these eigenvalues, unless that is too costly.
        In a pilot, a few random rows stand for all."""
        factor, size = self.factor, self.factor.dimension
        if size**2 * factor.columns > _MOST_PRODUCTS or size > 50_000:
            return None
        places = np.arange(size)
        if self.sampling.pilot:
            places = np.random.default_rng(0).permutation(size)[:_PILOT_ROWS]
        sums = [
            lp_norms(factor.from_axes(factor.unit_axes(part) * weights), 1)
            for part in np.array_split(places, 1 + len(places) * size // 2**21)
        ]
        return np.resize(np.concatenate(sums), size)

    def _by_spikes(self) -> float:
        """Σ₂ is below λI plus what its larger eigenvalues have in excess of λ, for any λ."""
        factor = self.factor
        order = np.argsort(-factor.variances)[: _SPIKES + 1]
        levels = np.append(factor.variances[order], 0)[: _SPIKES + 1]
        reach = lp_norms(factor.basis[:, order].T, self.q) ** 2
        excess = np.maximum(factor.variances[order] - levels[:, None], 0) @ reach
        return float(np.min(levels * factor.dimension ** max(1 - 2 / self.p, 0) + excess))

    @cached_property
    def radius(self) -> Measured:
        factor, q = self.factor, self.q
        squares = {
            "Σ₂'s largest eigenvalues": self._by_spikes(),
            "Σ₂'s diagonal": float(lp_norms(np.sqrt(factor.diagonal), q)) ** 2,
        }
        if self.p < 2:
            between = factor.variances.max() ** (2 / q) * factor.diagonal.max() ** (1 - 2 / q)
            squares["the ℓ1 and ℓ2 radii"] = between
        elif (sums := self._absolute_row_sums(factor.variances)) is not None:
            squares["Σ₂'s absolute row sums"] = float(lp_norms(sums, 1 / (1 - 2 / self.p)))
        best = min(squares, key=squares.__getitem__)
        return measured(math.sqrt(squares[best]) * _ROUNDING, f"upper bound, from {best}")

    @cached_property
    def sure_projection_bound(self) -> Measured:
        # By Riesz-Thorin, between ℓ2, where P has norm 1, and ℓ1 or ℓ∞, where P is symmetric.
        sums = self._absolute_row_sums((self.factor.variances > 0).astype(float))
        most = math.sqrt(self.factor.dimension) if sums is None else float(sums.max())
        return measured(most ** abs(1 - 2 / self.p) * _ROUNDING, "a bound on P's operator norm")


class DenseL1(DenseLp):
    def __init__(self, tail: Tail, sampling: Sampling) -> None:
        super().__init__(tail, sampling, 1)

    @cached_property
    def radius(self) -> Measured:
        return measured(math.sqrt(self.factor.diagonal.max()), "exact")


class DenseLinf(DenseLp):
    def __init__(self, tail: Tail, sampling: Sampling) -> None:
        super().__init__(tail, sampling, math.inf)

    @cached_property
    def width(self) -> Measured:
        return measured(math.sqrt(2 / math.pi) * np.sqrt(self.factor.diagonal).sum(), "exact")
