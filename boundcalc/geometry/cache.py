"""The geometry of one problem's body on any Σ₂, each measured once."""

import dataclasses
import math
from functools import cached_property

from boundcalc import defaults
from boundcalc.geometry.base import Feature, Geometry, Norm, Sampling, body_of
from boundcalc.model.instance import Instance
from boundcalc.model.spectrum.tail import Tail
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import log_float, mp

_SAMPLING_SHARE = 0.01  # of δ, set aside for Monte Carlo estimates of the geometry
# The union bound covers 30 estimates: 7 candidate rows, of up to 4 each.
_ESTIMATED_AT_ONCE = 30


class GeometryCache:
    """`failure` is the part of δ that Monte Carlo estimates take, and `delta` is the rest.

    With `for_every_n`, the draws at all n together fail no more often than those at one.
    """

    def __init__(
        self, instance: Instance, *, budget: int = defaults.BUDGET, for_every_n: bool = False
    ) -> None:
        self.instance, self.body = instance, body_of(instance.problem)
        self.is_sampled = Feature.SAMPLED in self.body.features(instance.spectrum)
        self.failure = instance.delta * _SAMPLING_SHARE if self.is_sampled else mp.zero
        self.delta = instance.delta - self.failure
        self._sampling = Sampling(
            log_failure=log_float(instance.delta * _SAMPLING_SHARE / _ESTIMATED_AT_ONCE),
            log_share=-math.log(instance.n * (instance.n + 1)) if for_every_n else 0.0,
            budget=budget,
        )
        self._geometries: dict[tuple[Tail, bool], Geometry] = {}

    def geometry(self, tail: Tail, *, pilot: bool = False) -> Geometry:
        """A `pilot` is a cheap estimate, from draws that no final bound uses."""
        pilot = pilot and self.is_sampled
        if (tail, pilot) not in self._geometries:
            sampling = dataclasses.replace(self._sampling, pilot=True) if pilot else self._sampling
            self._geometries[tail, pilot] = self.body.measure(tail, sampling)
        return self._geometries[tail, pilot]

    @cached_property
    def signal_norm(self) -> Measured:
        assert isinstance(self.body, Norm)
        return self.body.of_signal(self.instance.spectrum)
