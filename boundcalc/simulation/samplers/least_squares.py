"""Trials where rank Σ ≤ n, so that Xw = Y has at most one solution on the span of Σ.

There Σ^½(ŵ − w*) = σ(ZᵀZ)⁻¹Zᵀξ is spherical, with the law of σg/√χ²_{n−rank+1} for a standard
Gaussian g. So no X is drawn, and the cost does not depend on n.
"""

import math

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.numerics.numbers import Floats
from boundcalc.simulation.design import L2, Design, Fit
from boundcalc.simulation.samplers.base import NORMAL_SECONDS, Method, Sampler
from boundcalc.simulation.samplers.noise import noise_lengths
from boundcalc.simulation.trials import Trials
from boundcalc.solvers.interpolators import least_norm, solve_seconds


def least_squares_trials(
    design: Design, rng: np.random.Generator, size: int, radii: tuple[float, ...]
) -> Trials:
    """The least-squares fit of least norm. Flat blocks are allowed for ℓ2 alone."""
    spare = design.n - int(design.rank)
    scale = design.sigma / np.sqrt(rng.chisquare(float(spare + 1), size))
    listed = rng.standard_normal((size, design.listed))
    flat = [rng.chisquare(float(block.count), size) for block in design.blocks]
    if design.sigma and not design.noise.is_gaussian:
        # g is the part of a Gaussian ξ in the span of Z, so it scales with the whole.
        whole = np.sum(listed**2, axis=1) + sum(flat) + 2 * rng.standard_gamma(spare / 2, size)
        scale *= noise_lengths(design, rng, size) / (design.sigma * np.sqrt(whole))
    errors = scale[:, None] * listed
    weights = design.signal + errors / np.sqrt(design.variances)
    excess, squared_length = np.sum(errors**2, axis=1), np.sum(weights**2, axis=1)
    for block, squares in zip(design.blocks, flat, strict=True):
        block_excess = scale**2 * squares
        excess += block_excess
        squared_length += block_excess * math.exp(-block.log_variance)
    trials = Trials.blank(size, len(radii))
    trials.risk[:] = design.sigma**2 + excess
    trials.norm[:] = trials.euclidean_norm[:] = np.sqrt(squared_length)
    if design.norm != L2:
        _measure(design, weights, trials)
    if spare == 0 or design.sigma == 0:
        for column, radius in enumerate(radii):
            trials.worst_risk[:, column] = np.where(
                trials.norm <= design.largest_norm_in(radius), trials.risk, np.nan
            )
    return trials


def _measure(design: Design, weights: Floats, trials: Trials) -> None:
    """Fill in the norms. A singular Σ leaves a null space to minimise over."""
    norm, columns = design.norm, design.basis.columns
    for index, fitted in enumerate(weights):
        if columns is not None and len(columns) > design.listed:
            try:
                fitted = least_norm(columns.T, fitted, norm).weights
            except ComputationError as error:
                trials.fail(index, str(error))
                continue
        else:
            fitted = design.basis.to_features(fitted)
        trials.norm[index], trials.euclidean_norm[index] = norm(fitted), np.linalg.norm(fitted)


def _method(design: Design) -> Method:
    to_list = () if design.norm == L2 else design.blocks
    listed = float(design.listed_with(to_list))
    seconds = 3 * NORMAL_SECONDS * (listed + 10) + (0 if design.norm == L2 else 2e-5)
    if design.basis.columns is not None:
        size, rank = design.basis.columns.shape
        seconds += 1e-9 * size * rank + (size > rank) * solve_seconds(design.norm, rank, size)
    return Method(
        name="least-squares",
        description="the fit is drawn from its known law",
        draw=least_squares_trials,
        to_list=to_list,
        seconds=seconds,
        ball_seconds=0,
        memory=48 * (listed + 10),
        worst_is_exact=True,
    )


SAMPLER = Sampler(_method, serves=(Fit.LEAST_SQUARES,))
