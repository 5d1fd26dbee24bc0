"""The geometry of one problem's body on any Σ₂, each measured once."""

import dataclasses
import math
from collections.abc import Hashable
from functools import cached_property, lru_cache

from boundcalc import defaults
from boundcalc.geometry.base import Body, Feature, Geometry, Norm, Sampling, body_of
from boundcalc.model.instance import Instance
from boundcalc.model.spectrum.tail import Tail
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import log_float, mp

_SAMPLING_SHARE = 0.01  # of δ, set aside for Monte Carlo estimates of the geometry
# So many geometries hold together. A row rests on up to four, so the least of seven is a bound.
_ESTIMATED_AT_ONCE = 30


@lru_cache(maxsize=1024)
def _kept(body: Body, tail: Tail, sampling: Sampling) -> Geometry:
    """For the next n, if that has the same spectrum."""
    return body.measure(tail, sampling)


class GeometryCache:
    """`failure` is the part of δ that estimates take, and `delta` is what they leave.

    With `for_every_n`, the draws at all n together fail no more often than those at one.
    """

    def __init__(
        self, instance: Instance, *, budget: int = defaults.BUDGET, for_every_n: bool = False
    ) -> None:
        self.instance, self.body = instance, body_of(instance.problem)
        self.is_sampled = Feature.SAMPLED in self.body.features(instance.spectrum)
        self.is_exact = not self.is_sampled and instance.floor is instance.ceiling
        self.failure = instance.delta * _SAMPLING_SHARE if self.is_sampled else mp.zero
        self.delta = instance.delta - self.failure
        self._sampling = Sampling(
            log_failure=log_float(instance.delta * _SAMPLING_SHARE / _ESTIMATED_AT_ONCE),
            log_share=-math.log(instance.n * (instance.n + 1)) if for_every_n else 0.0,
            budget=budget,
        )
        is_stateless = isinstance(self.body, Hashable) and not vars(self.body)
        self._may_keep = is_stateless and instance.spectrum.is_shared
        self._geometries: dict[tuple[Tail, bool], Geometry] = {}

    def geometry(self, tail: Tail, *, pilot: bool = False) -> Geometry:
        pilot = pilot and self.is_sampled
        if (tail, pilot) not in self._geometries:
            sampling = dataclasses.replace(self._sampling, pilot=True) if pilot else self._sampling
            measure = _kept if self._may_keep else type(self.body).measure
            self._geometries[tail, pilot] = measure(self.body, tail, sampling)
        return self._geometries[tail, pilot]

    @cached_property
    def signal_norm(self) -> Measured:
        assert isinstance(self.body, Norm)
        return self.body.of_signal(self.instance.spectrum)
