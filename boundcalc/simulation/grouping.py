"""A problem with many distinct variances, as one with few and nearly the same law.

For ℓ2 at a large n, the mean and the spread of the risk and of the norm depend on Σ and w* only
through sums of low powers of S = λ/(λ + θ). In each of a few ranges of S, a two-point Gauss rule
keeps those. For ℓ1, coordinates of similar variance and signal take their mean.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logsumexp

from boundcalc.geometry.abilities import LpNorm
from boundcalc.geometry.base import body_of
from boundcalc.model.instance import Instance
from boundcalc.numerics.numbers import Floats, Real, mp
from boundcalc.numerics.quadrature import gauss_rule
from boundcalc.simulation.design import L1, L2, WIDEST_BLOCK, Design, FlatBlock
from boundcalc.simulation.translation import design_with, prediction_for, translate

_SINGLES = 64  # So many of the largest variances stay as they are, since each of them counts.
_EDGES = (-6, -3, -1, 1, 3, 6)  # Of the ranges, in log(λ/θ).
_LOWEST, _HIGHEST = -math.log(WIDEST_BLOCK), 70.0


@dataclass(frozen=True)
class _Nodes:
    """Values of log(λ/θ), with a weight for each."""

    odds: Floats
    weights: Floats

    def where(self, chosen: np.ndarray) -> "_Nodes":
        return _Nodes(self.odds[chosen], self.weights[chosen])


def _joined(parts: list[_Nodes]) -> _Nodes:
    return _Nodes(
        *(np.concatenate([[], *(vars(p)[k] for p in parts)]) for k in ("odds", "weights"))
    )


def _two_nodes(nodes: _Nodes) -> _Nodes:
    """One or two nodes that keep the total weight, and its first three moments in S."""
    total = nodes.weights.sum()
    if not total > 1e-9 * np.abs(nodes.weights).sum():
        return _joined([])
    side = 1 if nodes.odds[0] < 0 else -1  # 1 − S has the digits where S is near 1.
    places, shares = expit(side * nodes.odds), nodes.weights / total
    mean = shares @ places
    variance, third = (shares @ (places / mean - 1) ** power for power in (2, 3))
    roots, weights = np.ones(1), np.ones(1)
    if variance > 1e-12:
        roots, weights = gauss_rule(np.array([1, 1 + third / variance]), np.sqrt([variance]))
    roots = np.clip(mean * roots, places.min(), places.max())
    return _Nodes(side * (np.log(roots) - np.log1p(-roots)), total * weights)


def _condensed(nodes: _Nodes) -> _Nodes:
    nodes = _Nodes(np.clip(nodes.odds, _LOWEST, _HIGHEST), nodes.weights)
    ranges = np.digitize(nodes.odds, _EDGES)
    return _joined([_two_nodes(nodes.where(ranges == place)) for place in np.unique(ranges)])


def _whole_blocks(kept: _Nodes) -> _Nodes:
    """From weights of count·S to whole counts, with variances moved so as to keep ΣS and ΣS²."""
    kept = kept.where(np.argsort(-kept.odds))
    totals = np.round(np.cumsum(kept.weights / expit(kept.odds)))
    blocks = _Nodes(kept.odds, np.diff(totals, prepend=0))
    blocks = blocks.where(blocks.weights > 0)
    wanted = np.array([kept.weights.sum(), kept.weights @ expit(kept.odds)])
    for _ in range(4 if len(blocks.odds) else 0):
        shares, counts = expit(blocks.odds), blocks.weights
        missing = 1 - np.array([counts @ shares, counts @ shares**2]) / wanted
        slopes = np.array([shares, 2 * shares**2]) * counts * expit(-blocks.odds) / wanted[:, None]
        step = np.linalg.lstsq(slopes, missing, rcond=1e-9)[0]
        blocks = _Nodes(blocks.odds + np.clip(step, -0.2, 0.2), counts)
    return blocks


def grouped(instance: Instance) -> Design | None:
    """None where the norm has no grouping, or no need of one."""
    grouping = {L1: _binned, L2: _by_moments}.get
    solver = body_of(instance.problem).solver
    return group(instance) if isinstance(solver, LpNorm) and (group := grouping(solver)) else None


def _binned(instance: Instance) -> Design | None:
    """On a grid in the logarithm of the variance, and in the signal over the noise level."""
    design = instance.cached(translate)[0]
    most = min(30 * design.n**0.25, 600)
    if design.listed <= most or design.basis.columns is not None:
        return None
    fixed_point = prediction_for(instance)
    level = float(fixed_point.level(fixed_point.log_level))
    logs, energies = np.log(design.variances), design.variances * design.signal**2
    strengths, width = np.arcsinh(np.sqrt(energies) / level), 1e-4
    while True:
        keys = np.round(logs / width) + 1e9 * np.ceil(strengths / (2 * width))
        _, bins, counts = np.unique(keys, return_inverse=True, return_counts=True)
        if len(counts) <= most:
            break
        width *= max(1.2, math.sqrt(len(counts) / most))
    variances = np.exp(np.bincount(bins, logs) / counts)
    weights = np.sqrt(np.bincount(bins, energies) / counts / variances)
    order = np.argsort(-variances, kind="stable")
    order, rest = order[weights[order] > 0], order[weights[order] == 0]
    blocks = (FlatBlock.of(variance=variances[at], count=int(counts[at])) for at in rest)
    return replace(
        design,
        variances=np.repeat(variances[order], counts[order]),
        signal=np.repeat(weights[order], counts[order]),
        blocks=(*blocks, *design.blocks),
    )


def _by_moments(instance: Instance) -> Design | None:
    fixed_point = prediction_for(instance)
    if fixed_point.is_least_squares or fixed_point.recovers:
        return None
    # The prediction's weighted points are accurate for the sums at its θ.
    points = fixed_point.coordinates.fine.points
    odds = 2 * (points.log_deviations - fixed_point.log_scale)
    is_single = (points.rules == 0) & (points.log_counts == 0) & (odds > _LOWEST)
    singles = np.flatnonzero(is_single)[np.argsort(-odds[is_single], kind="stable")[:_SINGLES]]
    rest = np.ones(len(odds), dtype=bool)
    rest[singles] = False

    log_energies = points.log_counts + 2 * points.log_signals
    log_unit = float(logsumexp(log_energies))
    lost = np.exp(log_energies - log_unit - np.logaddexp(0, odds))
    # Each node of the signal is one coordinate, which the blocks must then do without.
    signal = _condensed(_Nodes(odds, lost).where(rest & (lost > 0) & (log_energies > -1e200)))
    kept = _Nodes(odds, np.exp(points.log_counts - np.logaddexp(0, -odds))).where(rest)
    blocks = _whole_blocks(_condensed(_joined([kept, _Nodes(signal.odds, -expit(signal.odds))])))

    theta: Real = mp.mpf(fixed_point.scale(fixed_point.log_scale)) ** 2
    listed = np.append(odds[singles], signal.odds)
    logs = np.append(
        log_energies[singles], log_unit + np.log(signal.weights) + np.logaddexp(0, signal.odds)
    )
    variances = np.exp(listed + float(mp.log(theta)))
    weights = np.exp((logs - listed + float(mp.log(fixed_point.units.energy / theta))) / 2)
    flat = tuple(
        FlatBlock.of(variance=theta * mp.exp(place), count=int(count))
        for place, count in zip(blocks.odds, blocks.weights, strict=True)
    )
    return design_with(instance, L2, variances, weights, flat)
