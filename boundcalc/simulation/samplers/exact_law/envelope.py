"""Draws of γ and the threshold, with a density proportional to the bound J of the exact law.

docs/theory/exact-law.md has the notation. A place is a column of log γ and the log threshold.
"""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.model.spectrum.panels import QuadraturePanel, joined
from boundcalc.numerics.numbers import Count, Floats, Real, log_sum
from boundcalc.prediction.denoisers.threshold import ThresholdDenoiser
from boundcalc.prediction.law.cells import Scan, graded_cells
from boundcalc.prediction.law.density import UNSETTLED, Density
from boundcalc.prediction.law.lasso import TiltedLasso
from boundcalc.prediction.law.mixture import Mixture
from boundcalc.prediction.law.nodes import Nodes
from boundcalc.prediction.law.tilted import Tilted
from boundcalc.simulation.design import Design, Mask
from boundcalc.solvers.programs import Indices

BOX_LEVEL = 1e-13  # η. The box leaves out a chance of at most 13η.
_MOST_ROUNDS = 40
_MARGIN = 0.1  # in log J, for what lies between the places at which it was computed
_GRID = np.array(list(product(np.linspace(-1, 1, 6), repeat=2))).T  # in half-widths


def closing_variances(tilted: Tilted, tilted_ell: Floats) -> Floats:
    """The variance of each group's active count with one coordinate left out, and last that of
    the Poisson count. The count with the largest takes what the others leave of n."""
    assert isinstance(tilted, TiltedLasso)
    return np.vstack([tilted.count_variance * (1 - 1 / tilted.counts), tilted_ell])


class _SampledDensity(Density):
    """J with the V of the one count whose chance the sampler knows exactly."""

    def count_variance(self, tilted: Tilted, tilted_ell: Floats) -> Floats:
        return closing_variances(tilted, tilted_ell).max(axis=0)


@dataclass(frozen=True)
class CoordinateGroup:
    """Coordinates that share a variance and |w*|."""

    count: Count
    variance: Real
    weight: float


class PlaceSampler:
    """A log-linear envelope of J on each cell of the box. It raises a ComputationError if the
    scan fails. `tries` is its integral, which is the mean number of proposals for one trial."""

    def __init__(self, design: Design, groups: list[CoordinateGroup]) -> None:
        fixed_point, spectrum = design.fixed_point(ThresholdDenoiser()), design.spectrum()
        units, self.energy = fixed_point.units, float(fixed_point.units.energy)
        points = [
            units.block(g.count, 0, g.variance, g.count * g.variance * g.weight**2, flat=True)
            for g in groups
        ]
        nodes = Nodes([QuadraturePanel(joined(points))])
        mixture = Mixture(fixed_point, spectrum, spectrum, math.log(BOX_LEVEL), nodes=nodes)
        self.density = mixture.density(_SampledDensity)
        widths = 0.85 * mixture.near_prediction(self.density).widths
        scan = Scan(self.density, graded_cells(mixture.box, mixture.centre, widths), 0.0, side=0)
        for _ in range(_MOST_ROUNDS):
            self._cells, self._envelope = scan.cells, scan.envelope(0)
            is_coarse = scan.too_coarse(self._envelope)
            if not (is_coarse.any() or (is_coarse := self._leaking()).any()):
                break
            scan.improve(is_coarse, 0)
        log_total = float(log_sum(self._envelope.log_masses))
        # J lies above a probability density, so an integral below 1 has missed some of it.
        if is_coarse.any() or not -0.01 < log_total < 100:
            raise ComputationError(UNSETTLED)
        self._chances = np.exp(self._envelope.log_masses - log_total)
        self.tries = math.exp(log_total + _MARGIN)

    def _log_ratios(self, chosen: Indices, offsets: Floats) -> tuple[Floats, Floats]:
        """log J less the envelope, and the places, at offsets from the centres of these cells."""
        cells, slopes = self._cells.where(chosen), self._envelope.slopes[:, chosen]
        places = (cells.lows + cells.highs + offsets * (cells.highs - cells.lows)) / 2
        log_envelope = self._envelope.heights[chosen] + (slopes * offsets).sum(axis=0) + _MARGIN
        return self.density.log_bound(places, cells.tilts) - log_envelope, places

    def _leaking(self) -> Mask:
        """The cells in which J comes near the envelope, on a finer grid than the scan's.

        The scan bounds only the integral of J, and draws need a bound at every place.
        """
        log_masses, size = self._envelope.log_masses, _GRID.shape[1]
        chosen, highest = np.flatnonzero(log_masses > -40), np.full(len(log_masses), -np.inf)
        ratios = self._log_ratios(np.repeat(chosen, size), np.tile(_GRID, len(chosen)))[0]
        highest[chosen] = ratios.reshape(-1, size).max(axis=1)
        return (highest > -0.8 * _MARGIN) & (log_masses + highest > -20)

    def draw(self, rng: np.random.Generator, proposals: int) -> tuple[Floats, Floats]:
        """The places that are accepted, with their tilts. The envelope is checked at each."""
        chosen = rng.choice(len(self._chances), proposals, p=self._chances / self._chances.sum())
        slopes = self._envelope.slopes[:, chosen]
        steepness = abs(slopes) + 1e-12
        descent = np.log1p(rng.random(slopes.shape) * np.expm1(-2 * steepness)) / steepness
        log_ratios, places = self._log_ratios(chosen, np.where(slopes < 0, -1, 1) * (1 + descent))
        if not np.all(log_ratios <= 0):
            raise ComputationError("the exact law rose above the sampler's envelope")
        is_accepted = rng.standard_exponential(proposals) > -log_ratios
        return places[:, is_accepted], self._cells.tilts[:, chosen[is_accepted]]
