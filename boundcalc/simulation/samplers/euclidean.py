"""Trials of the least-ℓ2 interpolator and of ridge that are exact in law without forming X."""

import math

import numpy as np

from boundcalc.simulation.design import Design, Fit
from boundcalc.simulation.samplers.base import FLOP_SECONDS, NORMAL_SECONDS, Method, Sampler
from boundcalc.simulation.samplers.bidiagonal import compressed_ridge_trials, levels_needed
from boundcalc.simulation.samplers.draws import rotated_gaussian, wishart_factor
from boundcalc.simulation.samplers.gram import Batch, gram_fit
from boundcalc.simulation.samplers.noise import as_noise, first_noise
from boundcalc.simulation.trials import Trials
from boundcalc.simulation.worst_case.trust_region import worst_excess

_STORED_ENTRIES = 2**22


def storable_columns(n: int) -> int:
    """How many listed columns `gram_trials` keeps in memory."""
    return max(2 * n, _STORED_ENTRIES // n)


def compressed_trials(
    design: Design, rng: np.random.Generator, size: int, radii: tuple[float, ...]
) -> Trials:
    """m listed coordinates over one flat tail, as a problem with m + 1 rows.

    With M the listed columns and the noise, and Z the tail, every outcome depends on Mᵀ(ZZᵀ)⁻¹M
    alone, and a corner of an inverse Wishart matrix is inverse Wishart.
    """
    (tail,) = design.blocks
    order = design.listed + 1
    reached = int(min(design.n, tail.count))  # The rows that the tail's columns span.
    explicit = rotated_gaussian(rng, size, reached, order)
    dof = float(abs(tail.count - design.n) + order)
    share = dof / tail.count if math.isfinite(dof) else 1.0
    factor = wishart_factor(rng, size, order, dof) * math.sqrt(share) * math.exp(tail.log_trace / 2)
    # One column of zeros stands for the tail's null space.
    factor = np.pad(factor, ((0, 0), (0, 0), (0, int(tail.count > design.n))))
    if (unreached := design.n - reached) > 0:
        explicit = np.concatenate([explicit, rng.standard_normal((size, unreached, order))], axis=1)
        factor = np.pad(factor, ((0, 0), (0, unreached), (0, 0)))
        rotation, explicit = np.linalg.qr(explicit, mode="complete")
        factor = rotation.mT @ factor
    batch = Batch(
        np.concatenate([explicit[:, :, :-1] * np.sqrt(design.variances), factor], axis=2),
        as_noise(design, rng, explicit[:, :, -1]),
        np.append(design.variances, np.full(factor.shape[2], tail.variance)),
        np.pad(design.signal, (0, factor.shape[2])),
    )
    return _solved(design, batch, radii)


def gram_trials(
    design: Design, rng: np.random.Generator, size: int, radii: tuple[float, ...]
) -> Trials:
    """Each flat block as a Wishart factor of n columns, and the listed columns stored or streamed.

    Every block must have at least n coordinates, and streaming needs a `size` of one.
    """
    n, head = design.n, min(design.listed, storable_columns(design.n))
    listed = rotated_gaussian(rng, size, n, head)
    listed *= np.sqrt(design.variances[:head])
    # Ridge may have a rank below n, and then the rows of zeros can be left out.
    rows = int(min(n, design.rank))
    columns = [listed if head >= rows else np.pad(listed, ((0, 0), (0, rows - head), (0, 0)))]
    variances = [design.variances[:head]]
    for block in design.blocks:
        factor = wishart_factor(rng, size, n, float(block.count)) * math.exp(block.log_trace / 2)
        columns.append(np.pad(factor, ((0, 0), (0, 0), (0, int(block.count > n)))))
        variances.append(np.full(columns[-1].shape[2], block.variance))
    stored = np.concatenate(columns, axis=2) if design.blocks else listed
    batch = Batch(
        stored,
        first_noise(design, rng, size, rows),
        np.concatenate([*variances, design.variances[head:]]),
        np.insert(design.signal, head, np.zeros(stored.shape[2] - head)),
        stream_seed=int(rng.integers(2**63)),
        total_penalty=design.total_penalty,
    )
    return _solved(design, batch, radii)


def _solved(design: Design, batch: Batch, radii: tuple[float, ...]) -> Trials:
    least = gram_fit(batch)
    trials = Trials.blank(len(batch.noise), len(radii))
    trials.risk[:] = design.sigma**2 + least.excess
    trials.norm[:] = trials.euclidean_norm[:] = np.sqrt(least.squared_norm)
    for column, radius in enumerate(radii):
        occupied = trials.norm <= design.largest_norm_in(radius)
        worst = design.sigma**2 + worst_excess(batch, least, radius)
        trials.worst_risk[occupied, column] = worst[occupied]
        trials.fail(occupied & np.isnan(worst), "the trust-region problem did not converge")
    trials.fail(np.isnan(least.excess), "the Gram matrix is singular to working precision")
    trials.fail_if_swamped(design)
    return trials


def _compressed(design: Design) -> Method | None:
    if not design.blocks:
        return None
    tail = max(design.blocks, key=lambda block: block.log_count)
    to_list = tuple(block for block in design.blocks if block is not tail)
    order = float(design.listed_with(to_list) + 1)
    if order > min(design.n, tail.count, 1e50):
        return None
    is_ridge = design.fit == Fit.RIDGE
    levels = levels_needed(design, tail, order) if is_ridge else 1
    is_singular = tail.count < design.n and design.total_penalty < 1e-7 * math.exp(tail.log_trace)
    if is_ridge and is_singular:
        return None  # The last level would lose its digits.
    seconds = levels * (2e-6 + 8 * NORMAL_SECONDS * order**2 + 6 * FLOP_SECONDS * order**3)
    # Each level costs NumPy's overhead too, which only a large batch shares out.
    seconds = max(seconds, levels * 1e-4 * min(seconds / 0.02, 1))
    return Method(
        name="compressed",
        description=f"an equivalent problem with n = {min(levels * order, design.n):.0f}",
        draw=compressed_ridge_trials if is_ridge else compressed_trials,
        to_list=to_list,
        seconds=seconds,
        ball_seconds=20 * seconds,
        memory=(144 + 16 * levels) * order**2,
        worst_is_exact=True,
    )


def _gram(design: Design) -> Method:
    n = float(min(design.n, design.rank))
    to_list = tuple(block for block in design.blocks if block.count < design.n)
    listed, blocks = float(design.listed_with(to_list)), len(design.blocks) - len(to_list)
    head = min(listed, storable_columns(design.n))
    stored, streamed = head + n * blocks, listed - head
    head_seconds = 1e-5 + n * stored * (2 * NORMAL_SECONDS + n * FLOP_SECONDS)
    head_seconds += 3 * FLOP_SECONDS * n**3
    stream_seconds = n * streamed * (2.2 * NORMAL_SECONDS + n * FLOP_SECONDS / 2)
    parts = ["Wishart draws for flat blocks"] * bool(blocks)
    parts += [f"{'streamed' if streamed else 'stored'} columns"] * bool(listed)
    return Method(
        name="streamed" if streamed else "wishart" if blocks else "dense",
        description=" and ".join(parts),
        draw=gram_trials,
        to_list=to_list,
        seconds=head_seconds + stream_seconds,
        ball_seconds=10 * head_seconds + 3 * stream_seconds,
        memory=8 * (4 * n * stored + 5 * n**2 + 12 * listed),
        worst_is_exact=True,
        one_at_a_time=streamed > 0,
    )


COMPRESSED = Sampler(_compressed, serves=(Fit.LEAST_L2, Fit.RIDGE))
GRAM = Sampler(_gram, serves=(Fit.LEAST_L2, Fit.RIDGE))
