"""A denoiser's sums over all coordinates: quick ones for a search, and accurate ones after it."""

import copy
import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.expressions.orders import LOG
from boundcalc.expressions.sums import Diverges
from boundcalc.expressions.tail_bounds import envelope
from boundcalc.model.spectrum.panels import NOTHING, Points, Units, joined, panels
from boundcalc.model.spectrum.segments import FormulaSegment, Segment
from boundcalc.model.spectrum.tail import Tail
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.numbers import Count, Floats, Real, high_precision, mp, real
from boundcalc.prediction.denoisers.base import NO_FIXED_BLOCKS, Denoiser, Moments, Sums

Terms = Callable[[Points], tuple[Floats, Floats | float]]  # rows of summands, and their errors

ROUNDING = 1e-12  # of any sum: logarithms of up to 500 lose three of a float's digits
UNDERFLOW = 1e-290  # and what it may have lost outright
_TOLERANCE = np.array([1e-11] * 4 + [1e-6] * 3)
_MOST_ROUNDS, _MOST_PANELS = 60, 600
# The side on which each of the seven sums errs safely, for every certificate.
_SAFE_SIDES = np.array([-1, 1, 1, -1, 1, 1, 1])


def _threshold(tail: Tail) -> Real:
    """About the largest λH². For one huge flat block it is 2λ·log(count) exactly."""
    best = mp.zero
    for segment, skip in tail.parts:
        left, top = segment.count - skip, segment.largest(skip)
        if not isinstance(segment, FormulaSegment):
            sizes = [left] if segment.largest(segment.count - 1) == top else [1, 1 + left // 2]
        elif left == mp.inf and envelope(segment.variance.node, 2**64).outgrows_reciprocal(LOG):
            raise Diverges
        else:
            sizes = [s for s in (1, 2**4, 2**8, 2**16, 2**64, left) if s <= left and s < mp.inf]
        if left == mp.inf and (top == mp.inf or not isinstance(segment, FormulaSegment)):
            raise Diverges
        for size in sizes:
            best = max(best, 2 * high_precision.log(size + 1) * segment.largest(skip + size - 1))
    return best


def units_for(
    spectrum: Spectrum, n: int, sigma: Real, denoiser: Denoiser, penalty: Real = 0
) -> Units:
    """Units near the τ² and the κ² of the fixed point. It raises `Diverges` if there is none."""
    exponent = denoiser.exponent
    if spectrum.rank <= n:
        variance = spectrum.split(int(spectrum.rank) - 1).largest
    elif exponent:
        variance = (spectrum.split(n).power_sum(exponent).value / n) ** real(1 / exponent)
        if exponent > 2:  # then the mean of |H|^q counts, unless the largest |H| is less
            variance *= min(real(exponent) * 2 / math.e, 1 + 2 * mp.log(spectrum.rank))
    else:
        variance = _threshold(spectrum.split(n))
    energy = (sigma**2 + spectrum.signal_energy) / n or mp.one
    if mp.inf in (variance, energy):
        raise Diverges
    if penalty:
        unpenalised = variance
        # θ is at least the penalty, which puts τ² near this value or above it.
        by_penalty = energy * (penalty / energy) ** (2 / denoiser.p)
        # A huge block needs its own threshold as the unit wherever it may be fitted at all.
        variance = by_penalty if spectrum.rank <= n else max(variance, by_penalty / 1e20)
        variance = min(variance, max(spectrum.split(0).largest, unpenalised))
    return Units(variance, energy, exponent, denoiser.rotates)


def _thinned(points: Points, most: int, exponent: Fraction, centre: float) -> Points:
    """At most so many points, each the mean of some that are alike. Flat blocks stay whole."""
    kept_whole = np.where(points.log_sizes < np.inf, 1 + np.arange(len(points.rules)), 0)
    kept_whole = np.where(np.count_nonzero(kept_whole) > most / 2, 0, kept_whole)
    signal = np.maximum(points.log_signals - points.log_signals.max(), -12)
    place, width = np.arcsinh(points.log_deviations - centre), 0.01
    while True:
        keys = np.round(place / width) + 1e4 * np.round(signal / (12 * width)) + 1e8 * kept_whole
        _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
        if len(first) <= most:
            break
        width *= max(1.3, math.sqrt(len(first) / most))

    def log_total(logs: Floats) -> Floats:
        top = np.full(len(first), NOTHING * 4)
        np.maximum.at(top, groups, logs)
        return top + np.log(np.bincount(groups, np.exp(logs - top[groups])))

    power, counts = min(2 * float(exponent), 4) or 2, log_total(points.log_counts)
    return Points(
        counts,
        (log_total(points.log_counts + power * points.log_deviations) - counts) / power,
        (log_total(points.log_counts + 2 * points.log_signals) - counts) / 2,
        log_total(points.log_heads),
        log_total(points.log_tails),
        np.where(kept_whole[first], points.log_sizes[first], np.inf),
        points.surpluses[first],
        np.zeros(len(first)),
    )


def _sort_key(pair: tuple[Segment, Count]) -> tuple[Real, Count]:
    segment, _ = pair
    return -segment.largest(0), segment.count


class Coordinates:
    """Σ and w* as weighted points, in quadrature panels that are cut where a sum needs it."""

    def __init__(self, spectrum: Spectrum, n: int, denoiser: Denoiser, units: Units) -> None:
        self.n, self.denoiser, self.units = n, denoiser, units
        self.centre = 0.0  # the log τ near which the quick sums are most accurate
        heads = spectrum.split(int(min(n, spectrum.rank))).skips
        # In a fixed order, so that not even rounding depends on the order of the user's blocks.
        pairs = sorted(zip(spectrum.segments, heads, strict=True), key=_sort_key)
        self._panels = [panel for pair in pairs for panel in panels(units, *pair)]
        # At a lower scale, the tiny variances that the units merge might start to be fitted.
        self.least_scale = units.log_dust + (
            50 / denoiser.q + math.log(denoiser.q) / 2 + 2 if units.exponent else 200
        )

    @cached_property
    def points(self) -> Points:
        """The points of the fine quadrature rule and of the coarse one."""
        return joined([panel.points for panel in self._panels])

    @cached_property
    def fine(self) -> Sums:
        sums = self.denoiser.sums(self.points.where(self.points.rules >= 0))
        sums.quick = False
        return sums

    @cached_property
    def quick(self) -> Sums:
        points, most = self.fine.points, self.denoiser.quick_points
        if len(points.rules) > most:
            points = _thinned(points, most, self.units.exponent, self.centre)
        return self.denoiser.sums(points)

    @property
    def quick_is_approximate(self) -> bool:
        """Whether the quick sums differ from the fine ones."""
        return self.denoiser.has_quadrature or self.quick.points is not self.fine.points

    def least_bounded_scale(self, start: float, step: float) -> float:
        """The least log τ below `start` at which what lies beyond the panels is still bounded."""
        far = [panel for panel in self._panels if panel.edge is not None]
        for lower in (step * (2.0**power) for power in range(6, -12, -1)):
            if all(panel.is_out_of_reach(start - lower) for panel in far):
                return self.least_scale if lower == 64 * step else start - lower
        return start

    def _summed(self, terms: Terms, log_scale: float) -> tuple[Floats, Floats, Floats]:
        """The fine rule's summands, then two errors for each panel: the part that cutting the
        panel would lower, and the rest."""
        points, parts = self.points, self._panels
        summands, errors = terms(points)
        starts = np.cumsum([0, *(len(panel.points.rules) for panel in parts[:-1])])
        gaps: Floats = abs(np.add.reduceat(summands * points.rules, starts, axis=1))
        fine = points.rules >= 0
        sizes = np.add.reduceat(abs(summands) * fine, starts, axis=1)
        for place, panel in enumerate(parts):
            if panel.edge is not None:
                # The first row is how far a coordinate is fitted, and no later one is fitted more.
                load = 10 * float(terms(panel.edge)[0][0, 0])
                is_safe = load < 1e-6 and panel.is_out_of_reach(log_scale)
                gaps[:, place] = load * sizes[:, place].max() if is_safe else np.inf
        logs = np.where(np.isnan(points.surpluses), abs(points.log_counts), 0)
        noise = np.add.reduceat(
            (abs(summands) * (ROUNDING + 1e-15 * logs) + errors) * fine, starts, axis=1
        )
        return summands[:, fine], gaps, noise + sizes * [panel.error for panel in parts]

    def fit(self, terms: Terms, log_scale: float, *, extensions: int = 8) -> bool:
        """Cuts panels until these sums are accurate, and tells whether it cut any.

        It also stops once it has extended the panels that often into a long block's far part.
        """
        if all(panel.cut is None for panel in self._panels):
            return False
        for rounds in range(_MOST_ROUNDS):
            summands, gaps, noise = self._summed(terms, log_scale)
            totals = abs(summands).sum(axis=1)
            allowed = _TOLERANCE[: len(totals)] * (totals + totals[0] / 10)
            # However small the second sum is beside n, a predicted excess is relative to it.
            allowed[1] = min(allowed[1], 1e-7 * totals[1] + 1e-100 * totals[0])
            # While there is no bound on what lies beyond, other cuts would be wasted.
            limits = 1e300 if np.isinf(gaps).any() else allowed[:, None] + 4 * noise
            coarse = list(np.any(gaps > limits, axis=0))
            pairs = list(zip(self._panels, coarse, strict=True))
            extensions -= any(is_coarse and panel.edge is not None for panel, is_coarse in pairs)
            if not any(coarse) or extensions < 0:
                return rounds > 0
            self._panels = [
                part for p, is_coarse in pairs for part in (p.cut() if is_coarse and p.cut else [p])
            ]
            for name in ("points", "fine", "quick"):
                vars(self).pop(name, None)
            if len(self._panels) > _MOST_PANELS:
                break
        raise ComputationError("a sum over a varying block did not reach its accuracy")

    def fit_at(self, log_scale: float, log_level: float, *, extensions: int = 8) -> bool:
        """`fit`, for the denoiser's own sums."""
        return self.fit(self.denoised(log_scale, log_level), log_scale, extensions=extensions)

    def centred(self, log_scale: float) -> "Coordinates":
        """A copy for work near another scale, so that these sums stay as they are."""
        other = copy.copy(self)
        other.centre = log_scale
        vars(other).pop("quick", None)
        return other

    def denoised(self, log_scale: float, log_level: float) -> Terms:
        return lambda points: self.denoiser.terms_and_errors(points, log_scale, log_level)

    def totals(self, terms: Terms, log_scale: float) -> tuple[Floats, Floats]:
        """The summands of the fine rule, and a bound on the error of each row's sum."""
        if log_scale < self.least_scale:
            raise ComputationError("a certificate's scale is too far from the prediction's")
        summands, gaps, others = self._summed(terms, log_scale)
        least = ROUNDING / 10 * min(summands[0].sum(), self.n) + UNDERFLOW
        return summands, 2 * gaps.sum(axis=1) + others.sum(axis=1) + least

    def safe(
        self, log_scale: float, log_level: float, fixed_below: float = NO_FIXED_BLOCKS
    ) -> Moments:
        """Each moment at the end of its error that is unfavourable to a certificate."""
        summands, errors = self.totals(self.denoised(log_scale, log_level), log_scale)
        moments = self.denoiser.moments(self.fine.points, summands, fixed_below)
        return shifted_safely(moments, errors)


def shifted_safely(moments: Moments, errors: Floats) -> Moments:
    moved = (np.array(moments[:7]) + _SAFE_SIDES * errors).tolist()
    is_random = any(moments[4:8])
    variances = moved[4:] if is_random else [0.0] * 3
    squares = moments.random_squares + float(errors[1]) if is_random else 0.0
    return Moments._make([*moved[:4], *variances, squares, moments.loss * (1 + 1e-9)])
