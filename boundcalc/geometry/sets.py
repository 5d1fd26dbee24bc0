"""Compact sets that are not a norm's ball. Their widths hold an absolute value, so a set and
its mirror image count together."""

import math
from functools import cached_property

from boundcalc.errors import InputError
from boundcalc.geometry.base import Body, Feature, Geometry, Sampling
from boundcalc.geometry.laws.sampled import SampledGeometry, measured
from boundcalc.geometry.norms.dense import sampled_if_dense
from boundcalc.geometry.norms.l1 import L1
from boundcalc.model.covariance.given import Numbers
from boundcalc.model.spectrum.profiles import check_fits_arrays
from boundcalc.model.spectrum.tail import Tail
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Floats, short


class Simplex(Body):
    """With its mirror image it spans the ℓ1 ball, whose geometry it therefore has."""

    name = "simplex"
    default_problem = L1.default_problem
    notes = ("The set is the simplex of all w ≥ 0 whose coordinates sum to B.",)

    def geometry(self, tail: Tail, sampling: Sampling) -> Geometry:
        return L1().geometry(tail, sampling)

    def features(self, spectrum: Spectrum) -> frozenset[Feature]:
        return sampled_if_dense(spectrum)


class HullGeometry(SampledGeometry):
    def __init__(self, tail: Tail, sampling: Sampling, points: Floats) -> None:
        super().__init__(tail, sampling)
        self.points = points
        self.cost = max(self.cost, len(points))

    def observe(self, vectors: Floats) -> Floats:
        return abs(vectors @ self.points.T).max(axis=1)[None]

    @cached_property
    def radius(self) -> Measured:
        return measured(self.factor.seminorms(self.factor.to_axes(self.points)).max(), "exact")

    @cached_property
    def width(self) -> Measured:
        if len(self.points) == 1:
            return measured(math.sqrt(2 / math.pi) * self.radius.value, "exact")
        return super().width


class Hull(Body):
    """The convex hull of points, one in each row."""

    name = "hull"

    def __init__(self, points: Numbers) -> None:
        check_fits_arrays(float(abs(points.values).max()), "the hull")
        self.points, self.label = points.values, points.label
        self.notes = (f"The set is B times the convex hull of {points.label}.", *points.notes)

    def geometry(self, tail: Tail, sampling: Sampling) -> Geometry:
        return HullGeometry(tail, sampling, self.points)

    def features(self, spectrum: Spectrum) -> frozenset[Feature]:
        count, dimension = self.points.shape
        if dimension != spectrum.dimension:
            hint = " Each point is a row: transpose it." if count == spectrum.dimension else ""
            size = short(spectrum.dimension)
            raise InputError(f"{self.label}, but Σ has dimension {size}.{hint}")
        return frozenset({Feature.SAMPLED})
