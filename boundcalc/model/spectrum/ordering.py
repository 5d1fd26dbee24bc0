"""The order of Σ's variances by size, found from its segments without listing the variances."""

from functools import cache
from itertools import accumulate

from boundcalc.errors import InputError
from boundcalc.model.spectrum.listed import ListedSegment
from boundcalc.model.spectrum.profiles import Constant, Listed, Stretch, Varying, as_array
from boundcalc.model.spectrum.segments import FlatSegment, Segment, Unordered, formula_segments
from boundcalc.numerics.numbers import Count, Floats, Real, as_count, short

_MOST_SORTED = 10_000  # a formula with no provable order is listed and sorted, up to this count


def _segments(stretch: Stretch, offset: Count) -> list[Segment]:
    variance = stretch.variance
    if isinstance(variance, Constant):
        return formula_segments(stretch, offset)
    if isinstance(variance, Varying) and not isinstance(stretch.signal, Listed):
        try:
            return formula_segments(stretch, offset)
        except Unordered:
            if stretch.count > _MOST_SORTED:
                raise
        with variance.counting():
            segment = ListedSegment(stretch, offset)
    else:
        segment = ListedSegment(stretch, offset)
    return [segment] if segment.count else []


class OrderedVariances:
    """Σ's eigenvalues: as `stretches` in the order typed, and as `segments` of known order."""

    basis: Floats | None = None  # the eigenvectors, in columns, unless Σ is diagonal

    def __init__(self, stretches: tuple[Stretch, ...], dimension: Count) -> None:
        self.stretches, self.dimension = stretches, dimension
        offsets = accumulate((stretch.count for stretch in stretches), initial=0)
        pairs = zip(stretches, offsets, strict=False)
        self.segments = [segment for pair in pairs for segment in _segments(*pair)]
        self.rank = as_count(sum(segment.count for segment in self.segments))
        self._variance = cache(lambda place, skip: self.segments[place].largest(skip))
        self._skips = {0: [0] * len(self.segments)}

    def variances(self) -> Floats:
        """All eigenvalues as an array, for the few uses that need one."""
        return as_array([(stretch.count, stretch.variance) for stretch in self.stretches])

    def _highest(self, skips: dict[int, int]) -> int:
        """Which of these segments has the largest variance after its skip. Ties go to the first."""
        return max(skips, key=lambda place: self._variance(place, skips[place]))

    def skips(self, k: int) -> list[int]:
        """How many of the k largest variances each segment holds."""
        if k > self.rank:
            raise InputError(f"the split {short(k)} is beyond the rank of Σ, {short(self.rank)}")
        if len(self.segments) == 1:
            return [k]
        start = max(known for known in list(self._skips) if known <= k)
        skips, left = list(self._skips[start]), k - start
        counts = [int(min(segment.count, k)) for segment in self.segments]
        while left:
            heads = {place: skip for place, skip in enumerate(skips) if skip < counts[place]}
            best = self._highest(heads)
            step = min(left, counts[best] - skips[best])
            if step > 1 and self._highest(heads | {best: skips[best] + step - 1}) != best:
                # Look an equal share ahead in every segment. In the one that is highest there,
                # the whole share is among the k largest.
                share = max(1, left // len(heads))
                ahead = {p: min(skip + share, counts[p]) - 1 for p, skip in heads.items()}
                best = self._highest(ahead)
                step = ahead[best] + 1 - skips[best]
            skips[best] += step
            left -= step
        self._skips[k] = skips
        return skips

    def _count_above(self, place: int, level: Real, most: int) -> int:
        """How many of a segment's variances exceed the level, up to `most`."""
        low, high = 0, int(min(self.segments[place].count, most))
        if self._variance(place, 0) <= level:
            return 0
        while low < high:  # `bisect` takes no range of over 2⁶³ places
            cut = (low + high) // 2
            low, high = (cut + 1, high) if self._variance(place, cut) > level else (low, cut)
        return low

    def landmarks(self, most: int) -> list[int]:
        """The splits up to `most` at which a segment starts or ends, where bounds have kinks."""
        marks: set[Count] = {0}
        for place, segment in enumerate(self.segments):
            others = [other for other in range(len(self.segments)) if other != place]
            earlier_flats = [s for s in self.segments[:place] if isinstance(s, FlatSegment)]
            for skip in (0, segment.count - 1) if segment.count <= most else (0,):
                level = segment.largest(skip)
                k = skip + sum(self._count_above(other, level, most + 1) for other in others)
                k += sum(flat.count for flat in earlier_flats if flat.value == level)
                marks |= {k, k + (skip == segment.count - 1)}
        return sorted(int(mark) for mark in marks if mark <= most)
