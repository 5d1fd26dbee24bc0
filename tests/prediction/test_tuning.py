"""The best-tuned risk against a fine grid, by closed forms that share nothing with the package."""

import os

import numpy as np
import pytest
from scipy.special import ndtr

import boundcalc

SEEDS = int(os.environ.get("TUNING_SEEDS", "0"))


def clipped_squares(low, high):
    """E clip(H, low, high)², and the chance that H is not clipped."""
    inside = ndtr(high) - ndtr(low)
    edges = low * np.exp(-(low**2) / 2) - high * np.exp(-(high**2) / 2)
    outside = low**2 * ndtr(low) + high**2 * ndtr(-high)
    return inside + edges / np.sqrt(2 * np.pi) + outside, inside


def moments(norm, strength, noise, variance, weight):
    """One coordinate's squared error, in units of the noise level, and its degree of freedom."""
    signal = np.sqrt(variance) * weight / noise
    if norm == "l2":
        kept = variance / (variance + strength**2)
        return kept**2 + ((1 - kept) * signal) ** 2, kept
    if norm == "linf":
        box = np.sqrt(variance) / strength / noise
        return clipped_squares(-box - signal, box - signal)
    threshold = strength / np.sqrt(variance)
    idle = ndtr(threshold - signal) - ndtr(-threshold - signal)
    squares = signal**2 * idle
    for start in (threshold - signal, threshold + signal):
        density = np.exp(-(start**2) / 2) / np.sqrt(2 * np.pi)
        squares += (1 + threshold**2) * ndtr(-start) + (start - 2 * threshold) * density
    return squares, 1 - idle


def least_on_a_grid(norm, blocks, n, sigma):
    counts, variances, weights = np.transpose(blocks)[:, :, None]
    strengths = np.geomspace(1e-5, 1e4, 1500)
    low, high = np.full((2, len(strengths)), [[np.log(sigma / np.sqrt(n))], [12]])
    for _ in range(36):
        noise = np.exp(middle := (low + high) / 2)
        squares, dof = (
            (counts * x).sum(0) for x in moments(norm, strengths, noise, variances, weights)
        )
        is_below = (sigma / noise) ** 2 + squares > n
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    return (n * noise**2)[dof < n].min()


def tuned(norm, blocks, n, sigma):
    spectrum, signal = ("; ".join(f"{b[0]}: {b[i]}" for b in blocks) for i in (1, 2))
    problem = boundcalc.problem(norm=norm, spectrum=spectrum, signal=signal, n=n, sigma=sigma)
    prediction = boundcalc.predict(problem)
    return prediction.tuned_risk, min(prediction.risk, least_on_a_grid(norm, blocks, n, sigma))


@pytest.mark.parametrize(
    ("norm", "blocks", "sigma", "expected"),
    [
        ("l2", [(3, 1, 0), (30, 1e-3, 1), (60, 1e-4, 1)], 0.1, 0.01942),
        ("linf", [(90, 100, 0.1), (200, 1e-4, 1)], 1, 1.8545),
    ],
)
def test_a_narrow_minimum_is_found(norm, blocks, sigma, expected):
    searched, scanned = tuned(norm, blocks, 100, sigma)
    assert searched == pytest.approx(expected, rel=2e-4) and searched <= scanned


@pytest.mark.parametrize(
    ("norm", "seed"),
    [(p, seed) for p, few in (("l2", 12), ("l1", 8), ("linf", 4)) for seed in range(SEEDS or few)],
)
def test_no_penalty_on_a_grid_is_better(norm, seed):
    """The signal lies in weak blocks as often as in strong ones. TUNING_SEEDS=300 tries more."""
    random = np.random.default_rng(seed)
    weights = [0, 0.01, 0.1, 1, 10]
    blocks = [
        (int(10 ** random.uniform(0, 2.5)), 10 ** random.uniform(-5, 2), random.choice(weights))
        for _ in range(random.integers(2, 5))
    ]
    searched, scanned = tuned(norm, blocks, 100, random.choice([0.03, 0.3, 1]))
    # For ℓ∞ the minimum is a kink, which the grid may miss by much.
    assert (0 if norm == "linf" else 0.98 * scanned) < searched <= scanned * (1 + 1e-5)


@pytest.mark.parametrize("n", [10**5, 10**9])
def test_a_minimum_far_from_the_interpolator_is_found(n):
    """The interpolator's scale is exp(−n/2) here, and the best ridge's is near 1."""
    i = np.arange(1.0, 60)[:, None]
    kept = 1 / (1 + np.geomspace(1e-9, 1e-2, 5000) * np.exp(i))
    bias = ((1 - kept) ** 2 * np.exp(-i) / i**2).sum(0)
    expected = ((1 + bias) / (1 - (kept**2).sum(0) / n)).min() - 1
    problem = boundcalc.problem(spectrum="inf: exp(-i)", signal="inf: 1/i", n=n)
    assert boundcalc.predict(problem).tuned_risk - 1 == pytest.approx(expected, rel=1e-5)
