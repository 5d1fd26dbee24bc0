"""Ridge with m listed coordinates over one flat tail, at a cost free of n and d.

Rotations that keep the first m + 1 rows make the tail's matrix block bidiagonal, with independent
triangular blocks: A on the diagonal, and B below it. The rows of each level act on those above
through one small matrix, and their effect fades geometrically with their depth.
"""

import math

import numpy as np

from boundcalc.numerics.numbers import Floats
from boundcalc.simulation.design import WIDEST_BLOCK, Design, FlatBlock
from boundcalc.simulation.samplers.draws import rotated_gaussian
from boundcalc.simulation.samplers.gram import apply, dot, solve_scaled
from boundcalc.simulation.samplers.noise import as_noise
from boundcalc.simulation.trials import Trials

_NEGLECTED = 1e-14  # the typical effect of the levels that are left out, relative


def levels_needed(design: Design, tail: FlatBlock, order: float) -> int:
    """From the fixed point of `_tail_effect`'s recursion with A² and B² at their means."""
    trace, ridge = math.exp(tail.log_trace), design.total_penalty
    a, b = trace / (trace + ridge), trace * design.n / tail.count / (trace + ridge)
    # The rate is the smaller root of x + 1/x = (1 + b)²/(ab) − 2, written so that nothing cancels.
    gap = math.sqrt((1 - b) ** 2 + 4 * b * ridge / (trace + ridge))
    rate = max(4 * a * b / (1 + b + gap) ** 2, 1e-300)
    everything = math.ceil(min(design.n, tail.count + order) / order)
    if rate > 1 - 1e-12:
        return everything
    # The recursion starts from the whole trace, and must first fall to the size of its limit.
    log_limit = math.log(max(1 - b, ridge / (trace + ridge)))
    levels = (math.log(_NEGLECTED * (1 - rate)) + 2 * log_limit) / math.log(rate)
    return min(math.ceil(levels), everything)


def _tail_effect(
    design: Design, rng: np.random.Generator, size: int, order: int
) -> tuple[Floats, Floats]:
    """Matrices P and N. On the first rows the tail adds P to XXᵀ, and with the dual vector α
    there, its weights have the squared length αᵀNα."""
    (tail,) = design.blocks
    rows_left, columns_left = design.n, int(min(tail.count, WIDEST_BLOCK * design.n))
    deviation = math.exp((tail.log_trace - math.log(columns_left)) / 2)
    levels, rows = [], order
    for _ in range(levels_needed(design, tail, order)):
        rows_left -= rows
        a = deviation * rotated_gaussian(rng, size, columns_left, rows).mT
        b = deviation * rotated_gaussian(rng, size, rows_left, a.shape[2])
        levels.append((a, b))
        rows, columns_left = b.shape[1], columns_left - a.shape[2]
    # Below the last level, the rows keep the tail's remaining variance on average.
    gram = lengths = columns_left * deviation**2 * np.eye(rows)
    for a, b in reversed(levels):
        below = np.linalg.solve(gram + design.total_penalty * np.eye(b.shape[1]), b)
        weights = np.linalg.solve(np.eye(b.shape[2]) + b.mT @ below, a.mT)
        duals = below @ weights
        gram, lengths = a @ weights, weights.mT @ weights + duals.mT @ lengths @ duals
    return gram, lengths


def compressed_ridge_trials(
    design: Design, rng: np.random.Generator, size: int, radii: tuple[float, ...]
) -> Trials:
    order = design.listed + 1
    explicit = rotated_gaussian(rng, size, design.n, order)
    listed = explicit[:, :, :-1] * np.sqrt(design.variances)
    target = listed @ design.signal + as_noise(design, rng, explicit[:, :, -1])
    gram, lengths = _tail_effect(design, rng, size, order)
    gram = gram + listed @ listed.mT + design.total_penalty * np.eye(order)
    scales = np.sqrt(np.diagonal(gram, axis1=1, axis2=2))
    dual = solve_scaled(gram / scales[:, :, None] / scales[:, None, :], scales, target)
    weights, tail_square = apply(listed.mT, dual), dot(dual, apply(lengths, dual))
    excess = (weights - design.signal) ** 2 @ design.variances
    trials = Trials.blank(size, len(radii))
    trials.risk[:] = design.sigma**2 + excess + design.blocks[0].variance * tail_square
    trials.norm[:] = trials.euclidean_norm[:] = np.sqrt(dot(weights, weights) + tail_square)
    trials.fail_if_swamped(design)
    return trials
