"""Trials of the least-ℓ2 interpolator that are exact in law without forming X."""

import math

import numpy as np

from boundcalc.simulation.design import Design
from boundcalc.simulation.samplers.draws import rotated_gaussian, wishart_factor
from boundcalc.simulation.samplers.gram import Batch, fit
from boundcalc.simulation.samplers.noise import as_noise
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
    columns = [listed if head >= n else np.pad(listed, ((0, 0), (0, n - head), (0, 0)))]
    variances = [design.variances[:head]]
    for block in design.blocks:
        factor = wishart_factor(rng, size, n, float(block.count)) * math.exp(block.log_trace / 2)
        columns.append(np.pad(factor, ((0, 0), (0, 0), (0, int(block.count > n)))))
        variances.append(np.full(columns[-1].shape[2], block.variance))
    stored = np.concatenate(columns, axis=2) if design.blocks else listed
    batch = Batch(
        stored,
        as_noise(design, rng, rng.standard_normal((size, n))),
        np.concatenate([*variances, design.variances[head:]]),
        np.insert(design.signal, head, np.zeros(stored.shape[2] - head)),
        stream_seed=int(rng.integers(2**63)),
    )
    return _solved(design, batch, radii)


def _solved(design: Design, batch: Batch, radii: tuple[float, ...]) -> Trials:
    least = fit(batch)
    trials = Trials.blank(len(batch.noise), len(radii))
    trials.risk[:] = design.sigma**2 + least.excess
    trials.norm[:] = trials.euclidean_norm[:] = np.sqrt(least.squared_norm)
    for column, radius in enumerate(radii):
        occupied = design.holds(trials.norm, radius)
        worst = design.sigma**2 + worst_excess(batch, least, radius)
        trials.worst_risk[occupied, column] = worst[occupied]
        trials.fail(occupied & np.isnan(worst), "the trust-region problem did not converge")
    trials.fail(np.isnan(least.excess), "the Gram matrix is singular to working precision")
    return trials
