"""Where a quantity is measured: one problem, one split and one δ."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Protocol

from boundcalc import defaults
from boundcalc.geometry.base import Geometry
from boundcalc.geometry.cache import GeometryCache
from boundcalc.model.problem import Instance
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

    def bound(self, theorem_id: str, share: Fraction, *, pilot: bool) -> Real: ...


@dataclass(frozen=True)
class SplitContext:
    """A `pilot` site serves to choose among splits and forms. It may give the same bounds more
    cheaply, or estimates of them where they are sampled."""

    geometry_cache: GeometryCache
    k: int
    others: OtherResults
    constants: Constants
    share: Fraction = Fraction(1)  # of the problem's δ
    pilot: bool = False

    @property
    def instance(self) -> Instance:
        return self.geometry_cache.instance

    @property
    def delta(self) -> Real:
        return self.geometry_cache.delta * real(self.share)

    @cached_property
    def floor(self) -> Geometry:
        """Of what Σ₂ surely holds, which is all that an interpolator may be built from."""
        return self.geometry_cache.geometry(self.instance.floor.split(self.k), pilot=self.pilot)

    @cached_property
    def ceiling(self) -> Geometry:
        """Of all that Σ₂ may hold, which is what an interpolator may err on."""
        return self.geometry_cache.geometry(self.instance.ceiling.split(self.k), pilot=self.pilot)

    def either(self, measure: Callable[[Geometry], Measured]) -> Measured:
        """A quantity of Σ₂, with ends that hold both its floor's value and its ceiling's."""
        found = measure(self.ceiling)
        if self.floor is not self.ceiling and mp.isfinite(found.value):
            found = found.joined(measure(self.floor))
        return found.within(self.instance.variance_error)
