"""Huge flat blocks for 1 < p ≤ ∞, in their large-D limit.

With q the dual exponent, the law of large numbers gives Σⱼ|⟨xⱼ, ν⟩|^q ≈ (κ‖ν‖₂)^q over the
blocks' columns. So together they act as the columns κ·I, with weights priced by their Euclidean
length. That is invariant under rotation, which leaves m + 1 rows for m listed coordinates.
"""

import math
from dataclasses import dataclass

from scipy.special import logsumexp

from boundcalc.simulation.design import Design


@dataclass(frozen=True)
class PooledBlocks:
    """The logarithms of κ, and of ‖w‖²_Σ and ‖w‖₂² for the blocks' weights when ‖w‖_p = 1."""

    log_reach: float
    log_variance: float
    log_squared_length: float


def pool(design: Design) -> PooledBlocks:
    q = design.lp.dual.p
    log_reach = _log_power_sum(design, q, q / 2) / q
    # The weights are proportional to |⟨xⱼ, ν⟩|^(q−1).
    unit = (2 * q - 2) * log_reach
    return PooledBlocks(
        log_reach,
        _log_power_sum(design, 2 * q - 2, q) - unit,
        _log_power_sum(design, 2 * q - 2, q - 1) - unit,
    )


def pooling_error(design: Design) -> float:
    """The order of the limit's relative error: a bias of n/D and a spread of 1/√D.

    Both grow with the kurtosis of |z|^q, as a few columns then carry the sum.
    """
    q = design.lp.dual.p
    log_spread = _log_power_sum(design, 2 * q, q) - 2 * _log_power_sum(design, q, q / 2)
    spread = math.exp(min(log_spread, 0))
    return design.n * spread + math.sqrt(spread)


def _log_power_sum(design: Design, moment: float, power: float) -> float:
    """log Σⱼ λⱼ^power E|z|^moment over the blocks' coordinates."""
    log_moment = moment / 2 * math.log(2) + math.lgamma((moment + 1) / 2) - math.log(math.pi) / 2
    terms = [block.log_count + power * block.log_variance for block in design.blocks]
    return log_moment + float(logsumexp(terms))
