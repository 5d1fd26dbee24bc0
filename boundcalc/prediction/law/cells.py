"""The integral of J over the box, from above, as a sum over rectangular cells.

Each cell has one set of tilts, under which log J is nearly linear across it. A peak between its
samples would make log J large at some of them, because tilts that suit one side of a peak are bad
on the other. The last axis of every array runs over the cells.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.numerics.numbers import Floats, log_sum
from boundcalc.prediction.law.density import Density
from boundcalc.prediction.law.tilts import best_tilts

_SAMPLES = np.array(list(product((-1.0, 0.0, 1.0), repeat=2)))  # in half-widths from the centre
_CENTRE = 4
_SLOPES = _SAMPLES.T * (abs(_SAMPLES).sum(axis=1) == 1) / 2  # central differences
_SLACK = 0.15  # how far the integral from above may exceed the midpoint rule
_MOST_WORK, _MOST_CELLS = 20_000_000, 10_000
UNSETTLED = "the integral over the exact law did not settle"


class Cells(NamedTuple):
    """Rectangles in log γ and the log scale, each with its tilts."""

    lows: Floats
    highs: Floats
    tilts: Floats

    def where(self, chosen: np.ndarray) -> "Cells":
        return Cells(*(rows[:, chosen] for rows in self))

    def quartered(self) -> "Cells":
        middles = (self.lows + self.highs) / 2
        uppers = np.array(list(product((False, True), repeat=2)))[:, :, None]
        return Cells(
            np.hstack([np.where(upper, middles, self.lows) for upper in uppers]),
            np.hstack([np.where(upper, self.highs, middles) for upper in uppers]),
            np.tile(self.tilts, 4),
        )


def _joined(first: Cells, second: Cells) -> Cells:
    return Cells(*map(np.hstack, zip(first, second, strict=True)))


def graded_cells(box: Floats, peak: Floats, widths: Floats) -> Cells:
    """Cells that cover the box: 8 × 8 of these widths about the peak, then rings that double."""
    rings = int(np.log2(max(*np.ptp(box, axis=1) / widths, 1))) + 1
    inner = [(i, j, 1) for i, j in product(range(-4, 4), repeat=2)]
    ring = [(i, j) for i, j in product(range(-2, 2), repeat=2) if not {i, j} <= {-1, 0}]
    grid = np.array(inner + [(i, j, 4 * 2.0**k) for k in range(rings) for i, j in ring]).T
    lows, highs = (
        np.clip(peak[:, None] + widths[:, None] * (corners * grid[2]), box[:, :1], box[:, 1:])
        for corners in (grid[:2], grid[:2] + 1)
    )
    return Cells(lows, highs, np.zeros((3, lows.shape[1]))).where((lows < highs).all(axis=0))


class CellBounds(NamedTuple):
    """In each cell, log J is at most the height plus the slopes times the half-widths from its
    centre. `log_masses` are the integrals of that, and `log_midpoints` estimate those of J."""

    heights: Floats
    slopes: Floats
    log_masses: Floats
    log_midpoints: Floats


class Scan:
    """Cells that cover the box, with log J sampled at 3 × 3 places in each.

    The integral is expected to be about exp(`log_target`), beside which a cell can be negligible.
    """

    def __init__(
        self, density: Density, cells: Cells, excess: float, side: int, log_target: float = 0.0
    ) -> None:
        self.density, self.side, self.log_target = density, side, log_target
        self.cells, self._logs, self._excess_slopes = self._sampled(cells, excess)

    def _sampled(self, cells: Cells, excess: float) -> tuple[Cells, Floats, Floats]:
        density, lows, highs = self.density, cells.lows, cells.highs
        if density.work > _MOST_WORK or lows.shape[1] > _MOST_CELLS or not (lows < highs).all():
            raise ComputationError(UNSETTLED)
        centres, halves = (lows + highs) / 2, (highs - lows) / 2
        places = centres[:, None] + halves[:, None] * _SAMPLES.T[:, :, None]
        tilts = best_tilts(
            density,
            places[:, ::2],  # the corners and the centre
            # The limit on τ is taken beyond the cell, since J is enormous next to it.
            lows[1] - np.minimum(halves[1], 0.5),
            cells.tilts,
            excess=excess,
            side=self.side,
            # The other factors of J grow no faster than powers of γ and of the scale.
            negligible=2 * self.log_target - 100 - 2 * abs(places).max(axis=1).sum(axis=0),
        )
        density.refine(centres, tilts, excess)
        logs, slopes = (
            compute(places.reshape(2, -1), np.tile(tilts, len(_SAMPLES))).reshape(len(_SAMPLES), -1)
            for compute in (density.log_bound, density.excess_slope)
        )
        return Cells(lows, highs, tilts), logs, slopes

    def envelope(self, excess: float) -> CellBounds:
        logs = np.fmin(self._logs - excess * self._excess_slopes, 1e280)  # and so NaN is large
        logs = np.maximum(logs, -1e280)
        log_areas = np.log(self.cells.highs - self.cells.lows).sum(axis=0)
        # A plane, raised to the highest sample and by a margin for what lies between the samples.
        slopes = _SLOPES @ logs
        residuals = logs - _SAMPLES @ slopes
        heights = residuals.max(axis=0) + np.ptp(residuals, axis=0) / 4
        heights += 1e-14 * abs(logs).max(axis=0)
        steepness = 2 * abs(slopes) + 1e-12
        means = heights + (steepness / 2 + np.log(-np.expm1(-steepness) / steepness)).sum(axis=0)
        # Where log J plunges too fast for a plane, a constant is the lower envelope.
        top = logs.max(axis=0)
        top += np.minimum(np.ptp(logs, axis=0) / 4, 1 + abs(top + log_areas - self.log_target) / 2)
        is_flat = top < means
        return CellBounds(
            np.where(is_flat, top, heights),
            np.where(is_flat, 0, slopes),
            np.minimum(top, means) + log_areas,
            logs[_CENTRE] + log_areas,
        )

    def excess_slope(self, log_masses: Floats) -> float:
        """How fast the logarithm of the sum of these masses falls with the excess."""
        return float(np.exp(log_masses - log_sum(log_masses)) @ self._excess_slopes[_CENTRE])

    def too_coarse(self, envelope: CellBounds) -> np.ndarray:
        """Which cells to split. None, once the envelope's integral is near the midpoint rule's."""
        log_total = max(self.log_target, float(log_sum(envelope.log_midpoints)))
        masses = np.exp(np.minimum(envelope.log_masses - log_total, 100))
        slack = np.maximum(masses - np.exp(envelope.log_midpoints - log_total), 0)
        is_heavy = masses > 0.2  # then it may hold a whole peak, and its midpoint says little
        if slack.sum() < _SLACK:
            return is_heavy
        ordered = np.sort(slack)
        return is_heavy | (slack >= ordered[np.argmax(np.cumsum(ordered) > _SLACK / 2)])

    def improve(self, is_coarse: np.ndarray, excess: float) -> None:
        """Splits the coarse cells, and tilts them and all others that matter for this excess."""
        matters = self.envelope(excess).log_masses > self.log_target - 7
        is_kept = ~is_coarse & ~matters
        if is_kept.all():
            return
        cells = _joined(
            self.cells.where(matters & ~is_coarse), self.cells.where(is_coarse).quartered()
        )
        cells, logs, slopes = self._sampled(cells, excess)
        self.cells = _joined(self.cells.where(is_kept), cells)
        self._logs = np.hstack([self._logs[:, is_kept], logs])
        self._excess_slopes = np.hstack([self._excess_slopes[:, is_kept], slopes])
