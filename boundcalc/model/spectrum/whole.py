"""Σ and w* together, and the splits of Σ."""

from functools import cached_property, lru_cache
from itertools import accumulate, filterfalse

import numpy as np

from boundcalc.errors import InputError
from boundcalc.model.spectrum.listed import ListedSegment
from boundcalc.model.spectrum.profiles import (
    MOST_EXPANDED,
    NOTHING,
    Blocks,
    Constant,
    Formula,
    Listed,
    Profile,
    Stretch,
    aligned,
    check_fits_arrays,
    listed_blocks,
)
from boundcalc.model.spectrum.segments import FlatSegment, Segment, Unordered, formula_segments
from boundcalc.model.spectrum.tail import Tail
from boundcalc.numerics.numbers import Count, Floats, Real, as_count, log_float, mp, short

_MOST_KEPT = 2000  # splits of a shared spectrum
_MOST_SORTED = 10_000  # a formula with no provable order is listed and sorted, up to this count


def _segments(stretch: Stretch, offset: Count) -> list[Segment]:
    if isinstance(stretch.variance, Constant):
        value = stretch.variance.constant
        return [FlatSegment(stretch.count, offset, value, stretch.signal)] if value else []
    if isinstance(stretch.variance, Formula) and not isinstance(stretch.signal, Listed):
        try:
            return formula_segments(stretch, offset)
        except Unordered:
            if stretch.count > _MOST_SORTED:
                raise
        with stretch.variance.counting():
            segment = ListedSegment(stretch, offset)
    else:
        segment = ListedSegment(stretch, offset)
    return [segment] if segment.count else []


def _expanded(blocks: Blocks) -> Floats:
    size = sum(count for count, _ in blocks)
    if size > MOST_EXPANDED:
        raise InputError(
            f"this needs Σ as an array, and its {short(size)} coordinates are more than "
            f"the limit of {MOST_EXPANDED}"
        )
    return np.concatenate(
        [np.zeros(0), *(profile.values(0, int(count)) for count, profile in blocks)]
    )


def _clearly_below(log: float) -> float:
    """A `log_largest` under this one belongs to a smaller variance, in spite of rounding."""
    return min(log * (1 - 1e-11), log * (1 + 1e-11)) - 1e-11


class Spectrum:
    """The eigenvalues of a diagonal Σ with the signal, as `stretches` in the order typed."""

    basis: Floats | None = None  # users' norms may tell a dense Σ by this
    is_shared = False  # among problems that differ in something else, such as n

    def __init__(self, variances: Blocks, signal: Blocks) -> None:
        self.signal_blocks = signal
        self.dimension = as_count(sum(count for count, _ in variances))
        self.stretches = self._stretches(variances)
        offsets = accumulate((stretch.count for stretch in self.stretches), initial=0)
        self.segments = [
            segment
            for s, at in zip(self.stretches, offsets, strict=False)
            for segment in _segments(s, at)
        ]
        self.rank = as_count(sum(segment.count for segment in self.segments))
        self._tails: dict[int, Tail] = {}
        self._logs: dict[tuple[int, Count], float] = {}

    def _stretches(self, variances: Blocks) -> tuple[Stretch, ...]:
        return aligned(variances, self.signal_blocks)

    def variances(self) -> Floats:
        """All eigenvalues as an array, for the few uses that need one."""
        return _expanded([(stretch.count, stretch.variance) for stretch in self.stretches])

    def signal(self) -> Floats:
        """w* as an array, in the user's coordinates."""
        check_fits_arrays(mp.sqrt(self.signal_squares.largest), "the signal")
        given = sum(count for count, _ in self.signal_blocks)
        rest = self.dimension - given if given != mp.inf else 0
        return _expanded([*self.signal_blocks, (rest, NOTHING)])

    @cached_property
    def signal_squares(self) -> Tail:
        return squares_of(self.signal_blocks)

    @cached_property
    def signal_energy(self) -> Real:
        """‖w*‖² in the seminorm of Σ: what w = 0 adds to the risk."""
        return self.split(0).signal_energy

    def _highest(self, skips: dict[int, int]) -> int:
        """Which of these segments has the largest variance after its skip. Ties go to the first."""
        for place, skip in filterfalse(self._logs.__contains__, skips.items()):
            self._logs[place, skip] = self.segments[place].log_largest(skip)
        logs = {place: self._logs[place, skip] for place, skip in skips.items()}
        least = _clearly_below(max(logs.values()))
        close = [place for place, log in logs.items() if log >= least]
        if len(close) == 1:
            return close[0]
        return max(close, key=lambda place: (self.segments[place].largest(skips[place]), -place))

    def _take_largest(self, k: int) -> list[int]:
        """How many of the k largest variances each segment holds."""
        skips = [0] * len(self.segments)
        if len(skips) == 1:
            return [k]
        if start := max((j for j in list(self._tails) if j < k), default=0):
            skips, k = list(self._tails[start].skips), k - start
        counts = [int(min(s.count, skip + k)) for s, skip in zip(self.segments, skips, strict=True)]
        while k:
            heads = {place: skip for place, skip in enumerate(skips) if skip < counts[place]}
            best = self._highest(heads)
            step = min(k, counts[best] - skips[best])
            if step > 1 and self._highest(heads | {best: skips[best] + step - 1}) != best:
                # Whichever segment is highest a share ahead has all those among the k largest.
                share = max(1, k // len(heads))
                ahead = {p: min(skip + share, counts[p]) - 1 for p, skip in heads.items()}
                best = self._highest(ahead)
                step = ahead[best] + 1 - skips[best]
            skips[best] += step
            k -= step
        return skips

    def split(self, k: int) -> Tail:
        """Σ₂, when Σ₁ takes the k largest variances."""
        if k > self.rank:
            raise InputError(f"the split {short(k)} is beyond the rank of Σ, {short(self.rank)}")
        if k not in self._tails:
            self._tails[k] = Tail(self, self._take_largest(k))
        return self._tails[k]

    def _count_above(self, segment: Segment, level: Real, most: int) -> int:
        log_level = log_float(level)

        def is_above(skip: int) -> bool:
            log = segment.log_largest(skip)
            is_clear = log < _clearly_below(log_level) or log_level < _clearly_below(log)
            return bool(log > log_level if is_clear else segment.largest(skip) > level)

        low, high = 0, int(min(segment.count, most))
        if not is_above(0):
            return 0
        if is_above(high - 1):
            return high
        while low < high:
            cut = (low + high) // 2
            low, high = (cut + 1, high) if is_above(cut) else (low, cut)
        return low

    @cached_property
    def is_smooth(self) -> bool:
        """Whether the sorted variances follow one formula or none between any two landmarks."""
        varying = [s for s in self.segments if not isinstance(s, FlatSegment)]
        return len(varying) <= 1 and not any(isinstance(s, ListedSegment) for s in varying)

    def landmarks(self, most: int) -> list[int]:
        """The splits up to `most` at which a segment starts or ends, where bounds have kinks."""
        marks: set[Count] = {0}
        for place, segment in enumerate(self.segments):
            for skip in (0, segment.count - 1) if segment.count <= most else (0,):
                level = segment.largest(skip)
                others = [other for other in self.segments if other is not segment]
                above = sum(self._count_above(other, level, most + 1) for other in others)
                ties = [
                    r
                    for r in self.segments[:place]
                    if isinstance(r, FlatSegment) and r.value == level
                ]
                before = above + sum(tie.count for tie in ties)
                marks |= {before + skip, before + skip + (skip == segment.count - 1)}
        return sorted(int(mark) for mark in marks if mark <= most)


class DenseSpectrum(Spectrum):
    """`basis` has an eigenvector in each column, and a last stretch stands for the null space."""

    basis: Floats

    def __init__(self, eigenvalues: Floats, basis: Floats, signal: Blocks) -> None:
        if not (positive := eigenvalues > 0).all():
            eigenvalues, basis = eigenvalues[positive], basis[:, positive]
        self.basis, variances = basis, listed_blocks(eigenvalues)
        if null := len(basis) - len(eigenvalues):
            variances.append((null, NOTHING))
        super().__init__(variances, signal)

    def _stretches(self, variances: Blocks) -> tuple[Stretch, ...]:
        super()._stretches(variances)  # refuses a signal that is too long
        signal = self.signal()
        inside = self.basis.T @ signal
        blocks: Blocks = [(len(inside), Listed(inside))] if len(inside) else []
        if len(inside) < len(signal):
            outside = np.linalg.norm(signal - self.basis @ inside)
            blocks.append((1, Constant(mp.mpf(float(outside)))))
        return aligned(variances, blocks)


@lru_cache(maxsize=16)
def _kept(variances: tuple[tuple[Count, Profile], ...], *signal: tuple[Count, Profile]) -> Spectrum:
    spectrum = Spectrum(list(variances), list(signal))
    spectrum.is_shared = True
    return spectrum


def spectrum_of(variances: Blocks, signal: Blocks) -> Spectrum:
    """The same object as last time, with all that it has summed, unless it holds arrays."""
    if any(isinstance(profile, Listed) for _, profile in variances + signal):
        return Spectrum(variances, signal)
    spectrum = _kept(tuple(variances), *signal)
    if len(spectrum._tails) > _MOST_KEPT:
        _kept.cache_clear()
    for stretch in spectrum.stretches:
        for profile in (stretch.variance, stretch.signal):
            if isinstance(profile, Formula):
                profile.work.steps = 0  # the limit is for one problem
    return spectrum


def squares_of(signal: Blocks) -> Tail:
    """The squares of w*'s coordinates as if they were variances, to take its ℓp norms."""
    return Spectrum([(count, profile.squared()) for count, profile in signal], []).split(0)
