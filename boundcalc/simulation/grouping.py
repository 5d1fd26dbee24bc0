"""A Euclidean problem with any spectrum, as a few flat blocks with nearly the same law.

At large n the mean and the spread of the risk and of the norm depend on Σ and w* only through sums
of low powers of S = λ/(λ + θ). In each of a few ranges of S, a two-point Gauss rule keeps those.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp

from boundcalc.model.problem import Instance
from boundcalc.numerics.numbers import Real, mp
from boundcalc.prediction.fixed_point import FixedPoint
from boundcalc.simulation.design import Array, Design, FlatBlock
from boundcalc.simulation.shrinkage import WIDEST_BLOCK

_SINGLES = 64  # So many of the largest variances stay as they are, since each of them counts.
_EDGES = (-6, -3, -1, 1, 3, 6)  # Of the ranges, in log(λ/θ).
_LOWEST, _HIGHEST = -math.log(WIDEST_BLOCK), 70.0


@dataclass(frozen=True)
class _Atoms:
    """Values of log(λ/θ), with a weight for each."""

    odds: Array
    weights: Array

    def where(self, chosen: np.ndarray) -> "_Atoms":
        return _Atoms(self.odds[chosen], self.weights[chosen])


def _joined(parts: list[_Atoms]) -> _Atoms:
    return _Atoms(
        *(np.concatenate([[], *(vars(p)[k] for p in parts)]) for k in ("odds", "weights"))
    )


def _gauss_rule(atoms: _Atoms) -> _Atoms:
    """One or two atoms that keep the total weight, and its first three moments in S."""
    total = atoms.weights.sum()
    if not total > 1e-9 * np.abs(atoms.weights).sum():
        return _joined([])
    side = 1 if atoms.odds[0] < 0 else -1  # 1 − S has the digits where S is near 1.
    places, shares = expit(side * atoms.odds), atoms.weights / total
    mean = shares @ places
    variance, third = (shares @ (places / mean - 1) ** power for power in (2, 3))
    nodes, weights = np.ones(1), np.ones(1)
    if variance > 1e-12:
        matrix = [[0, math.sqrt(variance)], [math.sqrt(variance), third / variance]]
        values, vectors = np.linalg.eigh(matrix)
        nodes, weights = 1 + values, vectors[0] ** 2
    nodes = np.clip(mean * nodes, places.min(), places.max())
    return _Atoms(side * (np.log(nodes) - np.log1p(-nodes)), total * weights)


def _condensed(atoms: _Atoms) -> _Atoms:
    atoms = _Atoms(np.clip(atoms.odds, _LOWEST, _HIGHEST), atoms.weights)
    ranges = np.digitize(atoms.odds, _EDGES)
    return _joined([_gauss_rule(atoms.where(ranges == place)) for place in np.unique(ranges)])


def _whole_blocks(kept: _Atoms) -> _Atoms:
    """From weights of count·S to whole counts, with variances moved so as to keep ΣS and ΣS²."""
    kept = kept.where(np.argsort(-kept.odds))
    totals = np.round(np.cumsum(kept.weights / expit(kept.odds)))
    blocks = _Atoms(kept.odds, np.diff(totals, prepend=0))
    blocks = blocks.where(blocks.weights > 0)
    wanted = np.array([kept.weights.sum(), kept.weights @ expit(kept.odds)])
    for _ in range(4 if len(blocks.odds) else 0):
        shares, counts = expit(blocks.odds), blocks.weights
        missing = 1 - np.array([counts @ shares, counts @ shares**2]) / wanted
        slopes = np.array([shares, 2 * shares**2]) * counts * expit(-blocks.odds) / wanted[:, None]
        step = np.linalg.lstsq(slopes, missing, rcond=1e-9)[0]
        blocks = _Atoms(blocks.odds + np.clip(step, -0.2, 0.2), counts)
    return blocks


def grouped(instance: Instance, fixed_point: FixedPoint) -> Design:
    """`balance` gives θ, and weighted points that are accurate for the sums at that θ."""
    points = fixed_point.coordinates.fine.points
    odds = 2 * (points.log_deviations - fixed_point.log_scale)
    is_single = (points.rules == 0) & (points.log_counts == 0) & (odds > _LOWEST)
    singles = np.flatnonzero(is_single)[np.argsort(-odds[is_single], kind="stable")[:_SINGLES]]
    rest = np.ones(len(odds), dtype=bool)
    rest[singles] = False

    log_energies = points.log_counts + 2 * points.log_signals
    log_unit = float(logsumexp(log_energies))
    lost = np.exp(log_energies - log_unit - np.logaddexp(0, odds))
    # Each atom of the signal is one coordinate, which the blocks must then do without.
    signal = _condensed(_Atoms(odds, lost).where(rest & (lost > 0) & (log_energies > -1e200)))
    kept = _Atoms(odds, np.exp(points.log_counts - np.logaddexp(0, -odds))).where(rest)
    blocks = _whole_blocks(_condensed(_joined([kept, _Atoms(signal.odds, -expit(signal.odds))])))

    theta: Real = mp.mpf(fixed_point.scale(fixed_point.log_scale)) ** 2
    listed = np.append(odds[singles], signal.odds)
    logs = np.append(
        log_energies[singles], log_unit + np.log(signal.weights) + np.logaddexp(0, signal.odds)
    )
    variances = np.exp(listed + float(mp.log(theta)))
    weights = np.exp((logs - listed + float(mp.log(fixed_point.units.energy / theta))) / 2)
    order = np.argsort(-listed, kind="stable")
    flat = tuple(
        FlatBlock.of(variance=theta * mp.exp(place), count=int(count))
        for place, count in zip(blocks.odds, blocks.weights, strict=True)
    )
    sigma, noise = float(instance.sigma), instance.problem.noise
    return Design(instance.n, sigma, variances[order], weights[order], flat, noise=noise)
