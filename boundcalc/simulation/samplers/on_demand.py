"""The columns of huge flat blocks, drawn only where basis pursuit or the lasso could use them.

A block is taken as a Poisson process of columns. A dual vector ν cares about a column z only if
|⟨z, ν⟩| is large, so each round reveals the process on two caps about ±ν, less the caps that are
already known. Disjoint regions of a Poisson process are independent, which makes that exact.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from boundcalc.errors import ComputationError
from boundcalc.numerics.numbers import Floats
from boundcalc.simulation.design import FlatBlock
from boundcalc.solvers.basis_pursuit import SLACK, generate_columns
from boundcalc.solvers.lasso import growing_lasso
from boundcalc.solvers.programs import PrimalDual, largest, row_lengths, solve_program

_MAX_ENTRIES = 2**26


class _HiddenBlock:
    """One block, and the caps {|⟨z, θ⟩| > τ} on which its columns are known."""

    def __init__(self, block: FlatBlock, n: int) -> None:
        self.log_tails = block.log_count + math.log(2)
        self.deviation = math.exp(block.log_variance / 2)
        self.variance = block.variance
        self.reach = self.deviation * self.threshold_for(1)  # Of the best column, typically.
        self.directions = np.empty((0, n))
        self.thresholds = np.empty(0)

    def threshold_for(self, mean: float) -> float:
        """The τ whose caps hold this many columns on average."""
        return float(-ndtri_exp(min(math.log(mean) - self.log_tails, -math.log(2))))

    def reveal(self, rng: np.random.Generator, dual: Floats, threshold: float) -> Floats:
        """The columns on these caps that were not yet known, as rows."""
        direction = dual / np.linalg.norm(dual)
        log_tail = log_ndtr(-threshold)
        count = rng.poisson(math.exp(self.log_tails + log_tail))
        # A column's sign is immaterial, so all are drawn in the upper cap.
        along = -ndtri_exp(log_tail - rng.standard_exponential(count))
        columns = rng.standard_normal((count, len(dual)))
        columns += np.outer(along - columns @ direction, direction)
        known = np.any(np.abs(columns @ self.directions.T) > self.thresholds, axis=1)
        self.directions = np.vstack([self.directions, direction])
        self.thresholds = np.append(self.thresholds, threshold)
        return self.deviation * columns[~known]


class GrowingPool:
    """One draw of X: the listed columns, then those of the hidden blocks revealed so far."""

    def __init__(
        self,
        rng: np.random.Generator,
        listed: Floats,
        variances: Floats,
        blocks: Sequence[FlatBlock],
    ) -> None:
        self._rng = rng
        self._n, self._count = listed.shape
        self._hidden = [_HiddenBlock(block, self._n) for block in blocks]
        self._columns = np.ascontiguousarray(listed.T)
        self._variances = [variances]

    @property
    def matrix(self) -> Floats:
        return self._columns[: self._count].T

    @property
    def variances(self) -> Floats:
        return np.concatenate(self._variances)

    def solve(self, target: Floats, total_penalty: float = 0.0, *, skip: int = 0) -> PrimalDual:
        """Basis pursuit, or the lasso, over every column, hidden or not, but the first `skip`."""
        listed = self.matrix[:, skip : len(self._variances[0])]
        reach = max(block.reach for block in self._hidden)
        direction = np.ones(self._n)
        if target.any():
            direction = _likely_dual(listed, target, reach, total_penalty)
        for block in self._hidden:
            threshold = block.threshold_for(3 * self._n + 60)  # Enough to span the samples.
            self._add(block.reveal(self._rng, direction, threshold), block.variance)
        if not target.any():
            return PrimalDual(np.zeros(self._count - skip), np.zeros(self._n))
        # The best columns of a block differ by about one part in log D.
        resolution = min(1e-3, *(0.1 / block.log_tails for block in self._hidden))
        return (growing_lasso if total_penalty else generate_columns)(
            lambda: self.matrix[:, skip:],
            self._reveal,
            target,
            total_penalty,
            guess=direction,
            resolution=resolution,
        )

    def _reveal(self, dual: Floats) -> None:
        """Add columns that violate this dual, unless the pool already has all of them."""
        for block in self._hidden:
            violating = (1 + SLACK) / (block.deviation * float(np.linalg.norm(dual)))
            mean = 2 * self._n + 20
            while True:
                threshold = max(violating, block.threshold_for(mean))
                columns = block.reveal(self._rng, dual, threshold)
                self._add(columns, block.variance)
                if len(columns) or threshold == violating:
                    break
                mean *= 2
                if mean * self._n > _MAX_ENTRIES:
                    raise ComputationError("too many hidden columns lie near the dual's boundary")

    def _add(self, columns: Floats, variance: float) -> None:
        end = self._count + len(columns)
        if end > len(self._columns):
            grown = np.empty((2 * end, self._n))
            grown[: self._count] = self._columns[: self._count]
            self._columns = grown
        self._columns[self._count : end] = columns
        self._variances.append(np.full(len(columns), variance))
        self._count = end


def _likely_dual(listed: Floats, target: Floats, reach: float, total_penalty: float) -> Floats:
    """The dual's direction if the hidden columns filled a ball of radius `reach`.

    A round turns the dual by only about √(n / log D), so a huge block needs a start this close.
    The start has no effect on the law of the result.
    """
    pull = target / np.linalg.norm(target)
    strongest = listed[:, largest(np.abs(pull @ listed), 3 * len(target))]
    if not strongest.size:
        return pull
    lengths = row_lengths(strongest.T)
    limits = np.minimum(reach / lengths, 2.0)
    normals = np.asfortranarray(strongest.T / lengths[:, None])
    # The dual is a multiple of y projected onto the constraints. For the lasso that is at most y/Λ.
    strongest_pull = reach * np.linalg.norm(target) / total_penalty if total_penalty else np.inf
    pull *= min(strongest_pull, 1)
    for _ in range(40):
        dual = solve_program(
            -pull, tolerance=1e-10, curvature=1.0, G=normals, h_l=-limits, h_u=limits
        ).x
        length = np.linalg.norm(dual)
        if abs(length - 1) < 1e-8 or np.linalg.norm(pull) > 1e6 * length:
            break
        if np.linalg.norm(pull) >= strongest_pull * (1 - 1e-9):
            break
        pull *= min(1 / length, strongest_pull / np.linalg.norm(pull))
    return dual
