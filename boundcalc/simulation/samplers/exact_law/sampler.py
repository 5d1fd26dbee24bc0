"""The steps of the rejection sampler, which docs/theory/samplers.md lists.

Every rejection starts again from a new γ and threshold. Trying again at the same ones would
change the law. Arrays have a row for each group of coordinates, and a column for each try.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, i0e

from boundcalc.errors import ComputationError
from boundcalc.numerics.numbers import Floats, mp
from boundcalc.prediction.law.lasso import TiltedLasso
from boundcalc.simulation.design import Design, Fit
from boundcalc.simulation.samplers.base import NORMAL_SECONDS, Method, Sampler
from boundcalc.simulation.samplers.draws import generator
from boundcalc.simulation.samplers.exact_law.envelope import (
    BOX_LEVEL,
    CoordinateGroup,
    PlaceSampler,
    closing_variances,
)
from boundcalc.simulation.samplers.exact_law.truncated import Counts, sums_above, sums_between
from boundcalc.simulation.trials import Trials
from boundcalc.solvers.interpolators import solve_seconds

_MOST_GROUPS = 1500
# A group of m > 10⁸√n has a Poisson number of active coordinates, which errs by n/m. NumPy's
# binomial would err by 10⁻¹⁶m.
_POISSON_SIZE = 1e8
_MOST_ENTRIES = 2**17  # of an array
_PILOT = 200  # proposals


class Supports(NamedTuple):
    """Tries that have n counts in all: `active` in each group, and the Poisson count M."""

    places: Floats
    tilts: Floats
    active: Counts
    poisson: Counts


class ExactDraws(NamedTuple):
    """Accepted tries, with the number of weights that are not 0 in each group."""

    excess: Floats
    norm: Floats
    euclidean_norm: Floats
    active: Counts


class ExactLaw:
    """The law of one design. Building it scans the box, and may raise a ComputationError."""

    def __init__(self, design: Design, groups: list[CoordinateGroup]) -> None:
        self.n, self.places = design.n, PlaceSampler(design, groups)
        largest = _POISSON_SIZE * math.sqrt(self.n)
        sizes = np.array([float(min(group.count, 2 * largest)) for group in groups])
        self._is_poisson = (sizes > largest)[:, None]
        self._sizes = sizes.astype(np.int64)[:, None]
        self._has_signal = np.array([group.weight > 0 for group in groups])[:, None]
        self._deviations = np.array([float(mp.sqrt(group.variance)) for group in groups])[:, None]

    def _tilted(self, places: Floats, tilts: Floats) -> TiltedLasso:
        tilted = self.places.density.tilted(places, tilts)
        assert isinstance(tilted, TiltedLasso)
        return tilted

    def supports(self, rng: np.random.Generator, proposals: int) -> Supports:
        """Steps 1 to 3: the denoiser, the forced count, and the other counts."""
        from scipy.stats import binom, poisson  # slow to import, and only this sampler needs it

        places, tilts = self.places.draw(rng, proposals)
        tilted, tries = self._tilted(places, tilts), np.arange(places.shape[1])
        tilted_ell = self.places.density.noise_and_penalty(places)[1] * np.exp(tilts[2])
        # The Poisson count is treated as one more group.
        chances = np.minimum(np.exp(np.logaddexp(*tilted.log_active)), 1)
        means = np.minimum(np.vstack([tilted.counts * chances, tilted_ell]), 1e17)
        # SciPy's binomial overflows at a chance near the least float.
        chances = np.vstack([chances * (chances > 1e-100), np.zeros(len(tries))])
        is_poisson = np.broadcast_to(np.vstack([self._is_poisson, True]), means.shape)

        odds = np.cumsum(np.vstack([tilted.active_squares(), tilted_ell]), axis=0)
        forced = np.zeros(means.shape, dtype=np.int64)
        forced[np.argmax(odds > rng.random(len(tries)) * odds[-1], axis=0), tries] = 1
        free = np.vstack([self._sizes, 1]) - forced
        counts = np.where(is_poisson, rng.poisson(means * is_poisson), rng.binomial(free, chances))

        variances = closing_variances(tilted, tilted_ell)
        last = np.argmax(variances, axis=0), tries
        counts[last] = 0
        counts[last] = left = self.n - 1 - np.minimum(counts, self.n).sum(axis=0)
        exactly = np.where(
            is_poisson[last],
            poisson.pmf(left, means[last]),
            binom.pmf(left, free[last], chances[last]),
        )
        kept = rng.random(len(tries)) * i0e(variances[last]) < exactly
        counts = (counts + forced)[:, kept]
        return Supports(places[:, kept], tilts[:, kept], counts[:-1], counts[-1])

    def completed(self, rng: np.random.Generator, supports: Supports) -> ExactDraws:
        """Steps 4 and 5: the coordinates, and the last acceptance."""
        places, tilts, active, poisson = supports
        tilted = self._tilted(places, tilts)
        c, ell = self.places.density.noise_and_penalty(places)
        T, a, r, start = tilted.T, tilted.a, tilted.r, tilted.start
        upward = rng.binomial(active, expit(np.nan_to_num(np.subtract(*tilted.log_active))))
        signed = np.array([upward, active - upward])
        first, second = sums_above(rng, signed, start)

        def shifted(shift: Floats) -> tuple[Floats, Floats]:
            """Σv and Σv² in each group, for v = (u + shift)/r."""
            squares = second + shift * (2 * first + signed * shift)
            return (first + signed * shift).sum(axis=0) / r, squares.sum(axis=0) / r**2

        along_x, active_squares = shifted(np.where(start > 0, [-r * a, r * a], -tilted.h))
        sizes, squared_sizes = shifted(np.maximum(-start, 0))
        idle = (self._sizes - active) * self._has_signal
        idle_xy = -(a * sums_between(rng, idle, tilted.centre, T)).sum(axis=0)
        idle_yy, active_yy = (idle * a * a).sum(axis=0), active_squares.sum(axis=0)
        active_xy, forced = (T * along_x).sum(axis=0), poisson + (active * T * T).sum(axis=0)

        U, Q = c + idle_yy + active_yy, active_xy + idle_xy + ell - c
        bracket = (c + idle_yy + active_xy**2 / forced) / (self.n + 1)
        chances = bracket * np.exp(1 - U / (self.n + 1) - (Q + tilts[1] * c) ** 2 / (2 * c))
        if not np.all(chances <= 1 + 1e-9):
            raise ComputationError("the exact law left the range or the precision of float64")
        kept = rng.random(len(chances)) < chances
        gamma = np.exp(places[0]) * math.sqrt(self.places.energy)
        norm = gamma * (sizes / self._deviations).sum(axis=0)
        length = gamma * np.sqrt((squared_sizes / self._deviations**2).sum(axis=0))
        excess = gamma**2 * (idle_yy + active_yy)
        return ExactDraws(excess[kept], norm[kept], length[kept], active[:, kept])

    def _stream(self, rng: np.random.Generator, size: int) -> Iterator[ExactDraws]:
        """Far more tries than so many draws need, in parts that are computed only if asked for."""
        expected = size * self.places.tries
        proposals = math.ceil(min(0.6 * expected + 8, _MOST_ENTRIES / len(self._sizes)))
        step = math.ceil(_MOST_ENTRIES / self.n)
        for _ in range(math.ceil(100 * expected / proposals)):
            places, tilts, active, poisson = self.supports(rng, proposals)
            for part in (slice(first, first + step) for first in range(0, len(poisson), step)):
                supports = Supports(places[:, part], tilts[:, part], active[:, part], poisson[part])
                yield self.completed(rng, supports)

    def draws(self, rng: np.random.Generator, size: int) -> ExactDraws:
        parts = []
        for part in self._stream(rng, size):
            parts.append(part)
            if sum(len(done.excess) for done in parts) >= size:
                return ExactDraws._make(
                    np.hstack(rows)[..., :size] for rows in zip(*parts, strict=True)
                )
        raise ComputationError("the sampler accepted far fewer tries than its envelope implies")

    def trials(
        self, design: Design, rng: np.random.Generator, size: int, radii: tuple[float, ...]
    ) -> Trials:
        trials = Trials.blank(size, len(radii))
        try:
            excess, trials.norm[:], trials.euclidean_norm[:], _ = self.draws(rng, size)
            trials.risk[:] = design.sigma**2 + excess
        except ComputationError as error:
            trials.fail(~trials.failed, str(error))
        return trials


def groups_of(design: Design, most: int = _MOST_GROUPS) -> list[CoordinateGroup] | None:
    """The listed coordinates by variance and |w*|, then the blocks; None if they are too many."""
    pairs, counts = np.unique(design.variances + 1j * abs(design.signal), return_counts=True)
    if len(pairs) + len(design.blocks) > most:
        return None
    listed = zip(counts.tolist(), map(mp.mpf, pairs.real), pairs.imag.tolist(), strict=True)
    blocks = ((*block.in_full(), 0.0) for block in design.blocks)
    return [CoordinateGroup(*group) for group in (*listed, *blocks)]


def _method(design: Design) -> Method | None:
    n = design.n
    if not (design.sigma and design.noise.is_gaussian and design.basis.columns is None and n > 1):
        return None
    # The scan takes about 10 ms a group, which must not outweigh a short run of the solver.
    solve = solve_seconds(design.norm, float(n), float(min(design.rank, 1e30)))
    if not (groups := groups_of(design, int(min(5000 * solve, _MOST_GROUPS)))):
        return None
    try:
        with np.errstate(all="ignore"):
            law = ExactLaw(design, groups)
            completed = (len(law.supports(generator(0), _PILOT).poisson) + 1) / _PILOT
    except ComputationError:
        return None
    coordinates = 2.5 * n + 8 * np.count_nonzero(design.signal) + 200 * len(groups)
    try_seconds = 1e-5 + 1e-6 * len(groups) + completed * coordinates * NORMAL_SECONDS
    return Method(
        name="exact-law",
        description="ŵ drawn from its law by rejection, with no solver",
        draw=law.trials,
        seconds=law.places.tries * try_seconds,
        memory=1e3 * len(groups) + 50 * min(n, _MOST_ENTRIES) + 16 * design.listed,
        resolution=1e-12,
        # From the box, the counts of huge groups, and the rounding of log J.
        law_error=13 * BOX_LEVEL + 2 * math.sqrt(n) / _POISSON_SIZE + 1e-12 * n,
    )


SAMPLER = Sampler(_method, serves=(Fit.BASIS_PURSUIT, Fit.LASSO))
