"""The least-ℓ2 interpolator and ridge, from the Gram matrix of columns that need not be stored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from boundcalc.numerics.numbers import Floats
from boundcalc.simulation.samplers.draws import generator

CHUNK_ENTRIES = 2**20
_PASSES = 6


@dataclass(frozen=True, eq=False)
class Batch:
    """Drawn problems that share Σ and w*, one along each index of the first axis.

    Coordinates beyond the stored columns are streamed: drawn again from `stream_seed` on each
    pass. Only a batch of one problem has any.
    """

    stored: Floats
    noise: Floats
    variances: Floats
    signal: Floats
    stream_seed: int = 0
    total_penalty: float = 0.0  # Λ = n·penalty

    @property
    def stored_count(self) -> int:
        return self.stored.shape[2]

    def take(self, which: NDArray[np.intp]) -> "Batch":
        if len(which) == len(self.noise):
            return self
        return replace(self, stored=self.stored[which], noise=self.noise[which])

    def streamed(self) -> Iterator[tuple[slice, Floats]]:
        """The streamed columns before scaling by their deviations, as rows, in a reused buffer."""
        total, rows = len(self.variances), self.noise.shape[1]
        if self.stored_count == total:
            return
        rng = generator(self.stream_seed)
        buffer = np.empty((max(256, CHUNK_ENTRIES // rows), rows))
        for start in range(self.stored_count, total, len(buffer)):
            chunk = buffer[: total - start]
            rng.standard_normal(out=chunk)
            yield slice(start, start + len(chunk)), chunk


@dataclass(frozen=True, eq=False)
class GramFit:
    """‖ŵ‖² and L(ŵ) − σ² for each problem, NaN where it could not be solved."""

    squared_norm: Floats
    excess: Floats
    streamed_gram: Floats


def apply(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def dot(left: Floats, right: Floats) -> Floats:
    return np.einsum("...i,...i->...", left, right)


def solve_scaled(matrices: Floats, scales: Floats, right: Floats) -> Floats:
    """Solve with diag(scales)·matrices·diag(scales)."""
    return np.linalg.solve(matrices, (right / scales)[..., None])[..., 0] / scales


def gram_fit(batch: Batch) -> GramFit:
    """Solve (XXᵀ + ΛI)α = y, and refine until a last correction is too small to need checking."""
    streamed_gram, streamed_response = _stream_gram(batch)
    head = batch.stored
    target = batch.noise + head @ batch.signal[: batch.stored_count] + streamed_response
    gram = head @ head.mT + streamed_gram + batch.total_penalty * np.eye(target.shape[1])
    scales = np.sqrt(np.diagonal(gram, axis1=1, axis2=2))
    gram /= scales[:, :, None] * scales[:, None, :]
    dual = solve_scaled(gram, scales, target)
    for _ in range(_PASSES):
        weights, fitted, risk_gradient = _expand(batch, dual)
        residual = target - fitted - batch.total_penalty * dual
        correction = solve_scaled(gram, scales, residual)
        # Both take the correction to first order, so their errors are its square.
        squared_norm = dot(weights, weights) + 2 * dot(correction, fitted)
        excess = (weights - batch.signal) ** 2 @ batch.variances
        excess_change = 2 * dot(correction, risk_gradient)
        floor = 1e-22 * (batch.signal**2 @ batch.variances)
        solved = (np.abs(dot(correction, residual)) <= 1e-12 * dot(dual, target)) & (
            np.abs(excess_change) <= 1e-5 * excess + floor
        )
        if solved.all():
            break
        dual = dual + correction
    excess = np.maximum(excess + excess_change, 0)
    return GramFit(
        np.where(solved, squared_norm, np.nan), np.where(solved, excess, np.nan), streamed_gram
    )


def _stream_gram(batch: Batch) -> tuple[Floats, Floats]:
    """XXᵀ and Xw* over the streamed columns.

    XXᵀ is formed in single precision, at twice the speed. That is enough, since `gram_fit` takes
    its residuals in double precision, and the stored columns hold the largest variances.
    """
    rows = batch.noise.shape[1]
    gram, response = np.zeros((rows, rows)), np.zeros(rows)
    for part, chunk in batch.streamed():
        deviations = np.sqrt(batch.variances[part])
        response += (deviations * batch.signal[part]) @ chunk
        unit = deviations.max()
        single = np.multiply(chunk, (deviations / unit)[:, None], dtype=np.float32)
        gram += np.multiply(single.T @ single, unit**2, dtype=np.float64)
    return gram, response


def _expand(batch: Batch, dual: Floats) -> tuple[Floats, Floats, Floats]:
    """w = Xᵀα, with Xw and XΣ(w − w*), in one pass."""
    stored = slice(0, batch.stored_count)
    weights = np.empty((len(dual), len(batch.variances)))
    weights[:, stored] = apply(batch.stored.mT, dual)
    fitted = apply(batch.stored, weights[:, stored])
    pull = batch.variances[stored] * (weights[:, stored] - batch.signal[stored])
    risk_gradient = apply(batch.stored, pull)
    for part, chunk in batch.streamed():
        deviations = np.sqrt(batch.variances[part])
        weights[0, part] = piece = deviations * (chunk @ dual[0])
        fitted += (deviations * piece) @ chunk
        risk_gradient += (
            deviations * (batch.variances[part] * (piece - batch.signal[part]))
        ) @ chunk
    return weights, fitted, risk_gradient
