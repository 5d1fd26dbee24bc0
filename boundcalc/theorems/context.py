"""Where a quantity is measured: one problem, one split and one δ."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Protocol

from boundcalc import defaults
from boundcalc.geometry.base import Geometry
from boundcalc.geometry.cache import GeometryCache
from boundcalc.model.instance import Instance
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, mp, real


@dataclass(frozen=True)
class Constants:
    c1: Real = defaults.C1
    c2: Real = defaults.C2

    @property
    def proved(self) -> bool:
        return self.c1 >= defaults.C1 and self.c2 >= defaults.C2


class OtherResults(Protocol):
    """What one result may take from others. Both raise `causes.Unavailable` if there is none."""

    def radius(self) -> Real: ...

    def bound(self, theorem_id: str, share: Fraction, *, searching: bool) -> Real: ...


@dataclass(frozen=True)
class SplitContext:
    """While `searching` for the best split and form, a quantity may be computed more cheaply. A
    sampled one is then only estimated, from draws that the final bound does not use."""

    geometry_cache: GeometryCache
    k: int
    results: OtherResults
    constants: Constants
    share: Fraction = Fraction(1)  # of the problem's δ
    searching: bool = False

    @property
    def instance(self) -> Instance:
        return self.geometry_cache.instance

    @property
    def delta(self) -> Real:
        return self.geometry_cache.delta * real(self.share)

    @cached_property
    def floor(self) -> Geometry:
        """The geometry of the least that Σ₂ may be. Bounds on the norm rest on it."""
        return self.geometry_cache.geometry(self.instance.floor.split(self.k), pilot=self.searching)

    @cached_property
    def ceiling(self) -> Geometry:
        """The geometry of the most that Σ₂ may be. Bounds on the risk rest on it."""
        return self.geometry_cache.geometry(
            self.instance.ceiling.split(self.k), pilot=self.searching
        )

    def either(self, measure: Callable[[Geometry], Measured]) -> Measured:
        """A quantity of Σ₂, as an interval that holds its floor's value and its ceiling's."""
        value = measure(self.ceiling)
        if self.floor is not self.ceiling and mp.isfinite(value.value):
            value = value.joined(measure(self.floor))
        return value.within(self.instance.variance_error)
