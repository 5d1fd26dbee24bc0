"""The worst interpolator in an ℓ2 ball, exactly.

sup {‖w − w*‖²_Σ : Xw = Y, ‖w‖ ≤ B} is a trust-region problem, so it equals the minimum over μ of
g(μ) = μB² + sup {‖w − w*‖²_Σ − μ‖w‖² : Xw = Y}. That convex function is finite where μ exceeds
Σ's top eigenvalue on the null space of X, which the inertia of X(Σ − μ)⁻¹Xᵀ tells. In the hard
case the minimum lies at that edge, and bisection finds it. No basis of the null space is formed.
"""

from dataclasses import dataclass

import numpy as np

from boundcalc.numerics.numbers import Floats
from boundcalc.simulation.samplers.gram import Batch, GramFit, apply, dot, gram_fit, solve_scaled

_TOLERANCE = 1e-10
_MAX_STEPS = 120


@dataclass(frozen=True, eq=False)
class _DualPoint:
    """g(μ), infinite left of the edge, with ‖w(μ)‖² and its derivative."""

    value: Floats
    squared_norm: Floats
    derivative: Floats


def worst_excess(batch: Batch, least: GramFit, radius: float) -> Floats:
    """sup L − σ² for each problem, NaN on failure. A ball too small counts as holding ŵ alone."""
    guess = None
    if batch.stored_count < len(batch.variances):
        stand_in = _stand_in(batch, least)
        guess = _minimise(stand_in, gram_fit(stand_in), radius, None)[1]
    return _minimise(batch, least, radius, guess)[0]


def _stand_in(batch: Batch, least: GramFit) -> Batch:
    """A stored problem with nearly the same μ: the streamed columns as one flat block."""
    stored = batch.stored_count
    eigenvalues, eigenvectors = np.linalg.eigh(least.streamed_gram)
    factor = eigenvectors * np.sqrt(np.maximum(eigenvalues, 0))
    tail = batch.variances[stored:]
    typical = np.average(tail, weights=tail / tail.max())
    return Batch(
        np.concatenate([batch.stored, factor[None]], axis=2),
        batch.noise,
        np.append(batch.variances[:stored], np.full(len(factor), typical)),
        np.pad(batch.signal[:stored], (0, len(factor))),
    )


def _minimise(
    batch: Batch, least: GramFit, radius: float, guess: Floats | None
) -> tuple[Floats, Floats]:
    """min g and the μ that gives it, by Newton's method inside a shrinking bracket."""
    worst = least.excess.copy()
    multipliers = np.full(len(worst), np.nan)
    room = radius**2 - least.squared_norm
    active = np.flatnonzero(room > 1e-13 * radius**2)
    worst[active] = np.nan
    room = room[active]
    low, high = _bracket(batch, least.excess[active], room, radius)
    mu = np.sqrt(low) * np.sqrt(high)
    stride = 1e100
    if guess is not None and np.all((low < guess[active]) & (guess[active] < high)):
        mu, stride = guess[active], 1e-3
    best = np.full(len(active), np.inf)
    for _ in range(_MAX_STEPS):
        if not len(active):
            break
        point = _evaluate(batch.take(active), mu, radius)
        finite = np.isfinite(point.value)
        slope = radius**2 - point.squared_norm
        beyond = finite & (slope >= 0)
        low, high = np.where(beyond, low, mu), np.where(beyond, mu, high)
        best = np.minimum(best, point.value)
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            # 1/‖w − ŵ‖ is nearly linear in μ (Moré and Sorensen, 1983).
            moved = point.squared_norm - least.squared_norm[active]
            mismatch = np.sqrt(moved / room) - 1
            newton = mu - 2 * moved * mismatch / point.derivative
            usable = finite & (low <= newton) & (newton <= high)
            distance = np.where(usable & (np.abs(mismatch) < 1e-2), np.abs(newton - mu), high - low)
            close = finite & (np.abs(slope) * distance <= _TOLERANCE * point.value)
        done = close | (np.isfinite(best) & (high - low <= 1e-13 * high))
        worst[active[done]] = np.maximum(best, least.excess[active])[done]
        multipliers[active[done]] = mu[done]
        middle = np.clip(np.sqrt(low) * np.sqrt(high), mu / (1 + stride), mu * (1 + stride))
        stride = min(8 * stride, 1e100)
        progressing = usable & (np.abs(newton - mu) > 1e-3 * distance) & (low < newton)
        mu = np.where(progressing & (newton < high), newton, middle)
        active, room, low, high, mu, best = (
            array[~done] for array in (active, room, low, high, mu, best)
        )
    return worst, multipliers


def _bracket(batch: Batch, excess: Floats, room: Floats, radius: float) -> tuple[Floats, Floats]:
    """Bounds on the best μ. Any μ below the lower one would gain less than the tolerance."""
    rows, top = batch.noise.shape[1], batch.variances.max()
    interlacing = np.partition(batch.variances, -rows - 1)[-rows - 1]
    negligible = 1e-14 * excess / radius**2 if len(excess) else excess
    high = 2 * (top + np.sqrt(top) * np.sqrt(excess) / np.sqrt(room))
    return np.maximum(max(interlacing, 1e-280 * top), np.minimum(negligible, top)), high


def _evaluate(batch: Batch, mu: Floats, radius: float) -> _DualPoint:
    shift = mu[:, None]
    gaps = batch.variances - shift
    inverse = 1 / np.where(gaps == 0, -1e-16 * shift, gaps)
    matrix, scales, response = _weighted_gram(batch, inverse, shift * inverse * batch.signal)
    matrix /= scales[:, :, None] * scales[:, None, :]
    eigenvalues = np.linalg.eigvalsh(matrix)
    finite = np.sum(eigenvalues > 0, axis=1) == np.sum(inverse > 0, axis=1)
    finite &= np.abs(eigenvalues).min(axis=1) > 1e-15
    if not finite.any():
        return _DualPoint(np.full(len(mu), np.inf), np.zeros(len(mu)), np.zeros(len(mu)))
    matrix[~finite] = np.eye(matrix.shape[1])
    dual = solve_scaled(matrix, scales, batch.noise - response)
    scores, bent = _expand(batch, dual, inverse)
    weights = inverse * (scores + batch.variances * batch.signal)
    error = inverse * (scores + shift * batch.signal)
    squared_norm = dot(weights, weights)
    # The last term is zero but for rounding, and makes the value insensitive to that rounding.
    value = (
        error**2 @ batch.variances
        + mu * (radius**2 - squared_norm)
        - 2 * (dot(scores, error) - dot(dual, batch.noise))
    )
    with np.errstate(over="ignore", invalid="ignore"):
        derivative = dot(inverse * weights, weights) - dot(bent, solve_scaled(matrix, scales, bent))
    return _DualPoint(np.where(finite, value, np.inf), squared_norm, 2 * derivative)


def _weighted_gram(batch: Batch, weights: Floats, vector: Floats) -> tuple[Floats, Floats, Floats]:
    """X·diag(weights)·Xᵀ, the scales of its rows, and X·vector."""
    stored = slice(0, batch.stored_count)
    weighted = batch.stored * weights[:, None, stored]
    gram = weighted @ batch.stored.mT
    weighted *= batch.stored
    sizes = np.abs(weighted, out=weighted).sum(axis=2)
    response = apply(batch.stored, vector[:, stored])
    for part, chunk in batch.streamed():
        response += (np.sqrt(batch.variances[part]) * vector[0, part]) @ chunk
        # μ exceeds every streamed variance, so these weights are all negative.
        chunk *= np.sqrt(-batch.variances[part] * weights[0, part])[:, None]
        product = chunk.T @ chunk
        gram -= product
        sizes += np.diagonal(product)
    return gram, np.sqrt(sizes), response


def _expand(batch: Batch, dual: Floats, inverse: Floats) -> tuple[Floats, Floats]:
    """Xᵀα, and X(Σ − μ)⁻¹w for the w that it gives."""
    scores = np.empty_like(inverse)

    def bend(part: slice) -> Floats:
        weights = inverse[:, part] * (scores[:, part] + batch.variances[part] * batch.signal[part])
        return inverse[:, part] * weights

    stored = slice(0, batch.stored_count)
    scores[:, stored] = apply(batch.stored.mT, dual)
    bent = apply(batch.stored, bend(stored))
    for part, chunk in batch.streamed():
        deviations = np.sqrt(batch.variances[part])
        scores[0, part] = deviations * (chunk @ dual[0])
        bent += (deviations * bend(part)) @ chunk
    return scores, bent
