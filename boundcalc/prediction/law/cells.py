"""The integral of J over the box, from above, as a sum over rectangular cells.

Each cell has one set of tilts. Between its samples log J can have a narrow peak, where one steep
term gives way to another. So each term is bounded by itself, and the bounds are added. The last
axis of every array runs over the cells.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.numerics.numbers import Floats, log_sum
from boundcalc.prediction.law.density import UNSETTLED, Density
from boundcalc.prediction.law.tilts import best_tilts

_STEPS = np.array([-1.0, 0.0, 1.0])  # in half-widths from the centre
_SAMPLES = np.array(np.meshgrid(_STEPS, _STEPS, indexing="ij"))[..., None]
_WIDEST = 1.0  # in a logarithm; over this, no single term can hide a peak between its samples
_SLACK = 0.15  # how far the integral from above may exceed the midpoint rule
_MOST_CELLS = 30_000
_HUGE = 1e250


class Cells(NamedTuple):
    """Rectangles in log γ and the log scale, each with its tilts."""

    lows: Floats
    highs: Floats
    tilts: Floats

    @property
    def places(self) -> Floats:
        """3 × 3 in each cell, with the shape (2, 3, 3, cells)."""
        lows, highs = self.lows[:, None, None], self.highs[:, None, None]
        return (lows + highs + (highs - lows) * _SAMPLES) / 2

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

    def narrowed(self, axis: int) -> "Cells":
        """The cells cut along that axis into equal strips, of at most `_WIDEST`."""
        widths = self.highs[axis] - self.lows[axis]
        counts = np.ceil(widths / _WIDEST).astype(int)
        owners = np.repeat(np.arange(len(counts)), counts)
        strips, steps = self.where(owners), (widths / counts)[owners]
        before = np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
        strips.lows[axis] += steps * before
        strips.highs[axis] -= steps * (counts[owners] - 1 - before)
        return strips


def _line_above(samples: Floats, axis: int) -> Floats:
    """From three samples of a term along that axis, the values there of a line above the term."""
    left, middle, right = np.moveaxis(samples, axis, 0)
    bend, top = middle - (left + right) / 2, np.maximum(np.maximum(left, right), middle)
    # A convex term lies below its chord, and a concave one below its half-chords, extended.
    height = middle + abs(bend) + 1e-15 * (abs(left) + abs(right))
    # A term that plunges is better bounded by its top, with a margin for a turning point. Next to
    # a change of sign, that point can lie far above every sample.
    changes_sign = (top > 0) & (np.minimum(left, right) < 0)
    top += np.clip(bend, 0, np.where(changes_sign, np.inf, abs(top))) / 4
    slope = np.where(top < height, 0, (right - left) / 2)
    height = np.minimum(top, height)
    return np.stack([height - slope, height, height + slope], axis)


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
        self.cells, self._samples = self._sampled(cells, excess)

    def _sampled(self, cells: Cells, excess: float) -> tuple[Cells, Floats]:
        density = self.density
        if cells.lows.shape[1] > _MOST_CELLS or not (cells.lows < cells.highs).all():
            raise ComputationError(UNSETTLED)
        places = cells.places.reshape(2, 9, -1)
        tilts = best_tilts(
            density,
            places[:, ::2],  # the corners and the centre
            # The limit on τ is taken beyond the cell, since J is enormous next to it.
            cells.lows[1] - np.minimum(places[1, 1] - cells.lows[1], 0.5),
            cells.tilts,
            excess=excess,
            side=self.side,
            # The other factors of J grow no faster than powers of γ and of the scale.
            negligible=2 * self.log_target - 100 - 2 * abs(places).max(axis=1).sum(axis=0),
        )
        density.refine(places[:, 4], tilts, excess)
        cells = cells._replace(tilts=tilts).narrowed(1)
        cells = cells if density.family.is_linear else cells.narrowed(0)
        return cells, density.in_chunks(self._raised, cells.places, cells.tilts)

    def _raised(self, places: Floats, tilts: Floats) -> Floats:
        """At each sample: log J, its fall with the excess, and two sums that lie above its terms.

        Terms that are linear in 1/γ² still are when added, so their sum is raised across γ later,
        together with the term of the excess.
        """
        at = places.reshape(2, -1), np.tile(tilts, 9)
        linear, others = (
            np.maximum(np.fmin(rows, _HUGE), -_HUGE).reshape(-1, *places.shape[1:])  # NaN is large
            for rows in self.density.terms(*at)
        )
        return np.array(
            [
                linear.sum(axis=0) + others.sum(axis=0),
                self.density.excess_slope(*at).reshape(places.shape[1:]),
                _line_above(linear, 2).sum(axis=0),
                _line_above(_line_above(others, 2), 1).sum(axis=0),
            ]
        )

    def envelope(self, excess: float) -> CellBounds:
        logs, falls, linear, others = self._samples
        corners = (_line_above(linear - excess * falls, 0) + others)[::2, ::2]
        log_areas = np.log(self.cells.highs - self.cells.lows).sum(axis=0)
        signs, top = _SAMPLES[:, ::2, ::2], corners.max(axis=(0, 1))
        slopes = (signs * corners).mean(axis=(1, 2))
        heights = (corners - (signs * slopes[:, None, None]).sum(axis=0)).max(axis=(0, 1))
        heights += 1e-14 * abs(corners).max(axis=(0, 1))
        steepness = 2 * abs(slopes) + 1e-12
        means = heights + (steepness / 2 + np.log(-np.expm1(-steepness) / steepness)).sum(axis=0)
        is_flat = top < means
        return CellBounds(
            np.where(is_flat, top, heights),
            np.where(is_flat, 0, slopes),
            np.minimum(top, means) + log_areas,
            logs[1, 1] - excess * falls[1, 1] + log_areas,
        )

    def excess_slope(self, log_masses: Floats) -> float:
        """How fast the logarithm of the sum of these masses falls with the excess."""
        return float(np.exp(log_masses - log_sum(log_masses)) @ self._samples[1, 1, 1])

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
        cells, samples = self._sampled(cells, excess)
        self.cells = _joined(self.cells.where(is_kept), cells)
        self._samples = np.concatenate([self._samples[..., is_kept], samples], axis=-1)
