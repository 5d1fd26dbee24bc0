"""Noise of any named law. The samples can be rotated, so only its length ‖ξ‖₂ is drawn."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from boundcalc.model.noise import Noise
from boundcalc.numerics.numbers import Floats
from boundcalc.simulation.design import Design

MOST_ENTRIES = 2**14  # Up to this n, each entry of ξ is drawn.
COUNTED_ERROR = 1e-5  # Beyond it, the error in the distribution function of ‖ξ‖₂.
_MOST_POISSON = 1e10  # A larger count is normal.


@dataclass(frozen=True)
class _EntryLaw:
    """An entry ξᵢ at σ = 1: its draws, its density up to a factor, and the largest that matters."""

    draw: Callable[[np.random.Generator, tuple[int, int]], Floats]
    density: Callable[[Floats], Floats]
    largest: float


def _law(noise: Noise) -> _EntryLaw:
    if noise.law == "uniform":
        edge = math.sqrt(3)
        return _EntryLaw(lambda rng, size: rng.uniform(0, edge, size), np.ones_like, edge)
    if noise.law == "laplace":
        scale = math.sqrt(0.5)
        return _EntryLaw(
            lambda rng, size: rng.exponential(scale, size), lambda x: np.exp(-x / scale), 99
        )
    assert noise.law == "student"
    nu = noise.shape or math.inf
    return _EntryLaw(
        lambda rng, size: rng.standard_t(nu, size) * math.sqrt(1 - 2 / nu),
        lambda x: np.exp(-(nu + 1) / 2 * np.log1p(x**2 / (nu - 2))),
        1e30,
    )


def is_counted(design: Design) -> bool:
    """Whether ‖ξ‖₂ comes from counts of entries, and so is exact only to `COUNTED_ERROR`."""
    is_plain = design.noise.is_gaussian or design.noise.has_fixed_length
    return not is_plain and design.sigma > 0 and design.n > MOST_ENTRIES


def noise_seconds(design: Design) -> float:
    if design.noise.is_gaussian or design.noise.has_fixed_length:
        return 0
    return 3e-5 if design.n > MOST_ENTRIES else 2e-8 * design.n


@lru_cache(maxsize=8)
def noise_nodes(noise: Noise, n: int) -> tuple[Floats, Floats]:
    """Values of ξᵢ² − 1 at the nodes of a Gauss rule, and how many entries each expects."""
    law = _law(noise)
    edges = np.append(0, np.geomspace(0.5, law.largest, math.ceil(4 * math.log(2 * law.largest))))
    places, weights = np.polynomial.legendre.leggauss(12)
    widths = np.diff(edges)[:, None]
    sizes = (edges[:-1, None] + widths * (places + 1) / 2).ravel()
    masses = (widths * weights).ravel() * law.density(sizes)
    means = masses * (float(n) / masses.sum())
    return sizes[means > 1e-14] ** 2 - 1, means[means > 1e-14]


def mean_squares(noise: Noise, n: int, rng: np.random.Generator, size: int) -> Floats:
    """Draws of ‖ξ‖₂²/n at σ = 1, for a law other than the Gaussian.

    For a large n, the entries at each node are counted. Independent Poisson counts give the
    centred sum its first three cumulants, and change its law by about 0.07/n.
    """
    if noise.has_fixed_length:
        return np.ones(size)
    if n <= MOST_ENTRIES:
        return np.mean(_law(noise).draw(rng, (size, n)) ** 2, axis=1)
    values, means = noise_nodes(noise, n)
    few = means < _MOST_POISSON
    counted = (rng.poisson(means[few], (size, few.sum())) - means[few]) @ values[few]
    spread = math.sqrt(means[~few] @ values[~few] ** 2)
    return 1 + (counted + spread * rng.standard_normal(size)) / float(n)


def noise_lengths(design: Design, rng: np.random.Generator, size: int) -> Floats:
    """Draws of ‖ξ‖₂, with the Gaussian noise of the signal that is not drawn."""
    n, share = float(design.n), design.gaussian_share
    if design.noise.is_gaussian:
        return design.sigma * np.sqrt(rng.chisquare(n, size))
    squares = (1 - share) * n * mean_squares(design.noise, design.n, rng, size)
    if share:
        along = np.sqrt(squares) + math.sqrt(share) * rng.standard_normal(size)
        squares = along**2 + share * 2 * rng.standard_gamma((n - 1) / 2, size)
    return design.sigma * np.sqrt(squares)


def as_noise(design: Design, rng: np.random.Generator, gaussian: Floats) -> Floats:
    """ξ, from rows that are standard Gaussian vectors of n entries, in any rotation."""
    if design.noise.is_gaussian:
        return design.sigma * gaussian
    lengths = noise_lengths(design, rng, len(gaussian))
    return gaussian * (lengths / np.linalg.norm(gaussian, axis=1))[:, None]


def first_noise(design: Design, rng: np.random.Generator, size: int, rows: int) -> Floats:
    """The first rows of ξ, after a rotation that does not depend on it."""
    gaussian = rng.standard_normal((size, rows))
    if rows < design.n:
        rest = np.sqrt(rng.chisquare(float(design.n - rows), size))
        gaussian = np.column_stack([gaussian, rest])
    return as_noise(design, rng, gaussian)[:, :rows]
