"""The local bounds of one problem at one δ, each with the certificate that proves it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, high_precision, log_float, mp
from boundcalc.numerics.quantiles import LOWER, UPPER, normal_upper
from boundcalc.prediction.local.exclusion import Exclusion, ExclusionSearch, NoiseEnd
from boundcalc.prediction.local.existence import Existence, ExistenceSearch
from boundcalc.prediction.local.neighbourhood import Neighbourhood

NO_CERTIFICATE = Measured(mp.inf, "no certificate was found")
_CERTIFIED = "certified by a denoiser"


def _zeta(eta: Real) -> float:
    """A 1-Lipschitz function of a Gaussian with this mean is positive, except with the chance η."""
    z = normal_upper(log_float(eta))
    density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    return (z * float(special.ndtr(z)) + density) * (1 + 1e-13)


class LocalBounds:
    def __init__(
        self, near: Neighbourhood, delta: Real, signal_norm: Callable[[], Measured]
    ) -> None:
        self.near, self.delta, self._signal_norm = near, delta, signal_norm
        # A length of the noise that is certain needs no share of δ.
        self._is_certain = not near.instance.sigma or near.instance.problem.noise.has_fixed_length
        self._eta = delta / (2 if self._is_certain else 3)

    def _noise_length(self, chance: Real, side: int) -> Real:
        instance = self.near.instance
        squared = instance.problem.noise.squared_length(instance.n, log_float(chance), side)
        return instance.sigma * mp.sqrt(squared)

    def _existence(
        self, length: Real, eta: Real, guess: Existence | None = None
    ) -> Existence | None:
        near = self.near
        candidates: list[Existence | None] = []
        if not length and (norm := self._signal_norm().ends[1]) < mp.inf:
            candidates.append(Existence(length, norm, mp.zero))
        if near.instance.floor.rank > near.n and not near.fixed_point.recovers:
            with np.errstate(all="ignore"):
                candidates.append(ExistenceSearch(near, length, _zeta(eta)).certificate(guess))
        return min(filter(None, candidates), key=lambda existence: existence.norm, default=None)

    @cached_property
    def _ends(self) -> list[Existence]:
        """At the least and the greatest length of the noise. Empty if there is no certificate."""
        if not (high := self._existence(self._noise_length(self.delta / 6, UPPER), self._eta)):
            return []
        if self._is_certain:
            return [high]
        length = self._noise_length(self.delta / 6, LOWER)
        # A certificate for more noise holds for less.
        return [self._existence(length, self._eta, high) or replace(high, length=length), high]

    def _exclusion_search(self, radius: Real = 0) -> ExclusionSearch:
        near = self.near
        ends = [
            NoiseEnd(float(end.length / near.level), near.relative(max(end.norm, radius)))
            for end in self._ends
        ]
        return ExclusionSearch(near, ends, _zeta(self._eta))

    def _denoiser_json(self, log_scale: float, log_level: float) -> dict[str, object]:
        fixed_point = self.near.fixed_point
        # The steeper the sums are in τ, the more of its digits a reader needs.
        digits = 20 + max(0, -int(math.log10(abs(self.near.log_scale_ratio(1)))))
        scale = high_precision.nstr(fixed_point.scale(log_scale), digits)
        return {"scale": scale, "noise_level": fixed_point.level(log_level)}

    def _existence_json(self, existence: Existence) -> dict[str, object]:
        members: dict[str, object] = {
            "noise_length": existence.length,
            "norm": existence.norm,
            "distance": existence.distance,
        }
        if existence.denoiser and existence.shares:
            squares, powers, inner, _, fixed_below = existence.shares
            members |= self._denoiser_json(*existence.denoiser)
            members["shares"] = {"squares": squares, "penalty": powers, "inner": inner}
            members["fixed_blocks_below"] = mp.exp(fixed_below) if fixed_below > 0 else 0
        return members

    def _certified(
        self, value: Real, eta: Real, ends: Sequence[Existence], exclusion: Exclusion | None = None
    ) -> Measured:
        existence = list(map(self._existence_json, ends))
        certificate: dict[str, object] = {"level": eta, "existence": existence}
        if exclusion:
            members: dict[str, object] = {"distance": value, "angle": exclusion.angle}
            if exclusion.denoiser:
                members |= self._denoiser_json(*exclusion.denoiser)
            if exclusion.multipliers:
                members["norm_multiplier"], members["distance_multiplier"] = exclusion.multipliers
            certificate["exclusion"] = members
        return Measured(value, _CERTIFIED, certificate=certificate)

    @cached_property
    def norm(self) -> Measured:
        """A bound on ‖ŵ‖."""
        eta = self.delta if self._is_certain else self.delta / 2
        existence = self._existence(self._noise_length(self.delta / 2, UPPER), eta)
        return self._certified(existence.norm, eta, [existence]) if existence else NO_CERTIFICATE

    @property
    def starting_norm(self) -> Measured:
        """The norm that the bounds on the risk start from."""
        return Measured(self._ends[-1].norm, _CERTIFIED) if self._ends else NO_CERTIFICATE

    @cached_property
    def _least_distance(self) -> Real:
        """A distance with an interpolator strictly inside it."""
        return max(end.distance for end in self._ends) * (1 + 1e-9) + self.near.level * 1e-30

    def _distance_bound(self, *candidates: Exclusion | None) -> Measured:
        best = min(filter(None, candidates), key=lambda one: one.distance, default=None)
        if best is None:
            return NO_CERTIFICATE
        distance = max(best.distance, self._least_distance)
        return self._certified(distance, self._eta, self._ends, best)

    @cached_property
    def above(self) -> Measured:
        """A bound on ‖ŵ − w*‖_Σ."""
        if not self._ends:
            return NO_CERTIFICATE
        if not self._ends[-1].norm:  # w* = 0 with no noise, and so ŵ = w*
            return self._certified(mp.zero, self._eta, self._ends)
        with np.errstate(all="ignore"):
            return self._distance_bound(self._exclusion_search().above())

    def in_ball(self, radius: Real) -> Measured:
        """The same for every interpolator of norm at most `radius`."""
        if not self._ends or radius <= min(end.norm for end in self._ends):
            return self.above
        with np.errstate(all="ignore"):
            search = self._exclusion_search(radius)
            return self._distance_bound(
                search.above(), search.euclidean(self._least_distance) if self.near.p == 2 else None
            )

    @cached_property
    def below(self) -> Measured:
        """A lower bound on ‖ŵ − w*‖_Σ."""
        with np.errstate(all="ignore"):
            exclusion = self._exclusion_search().below() if self._ends else None
        if exclusion is None:
            return Measured(mp.zero, NO_CERTIFICATE.method)
        return self._certified(exclusion.distance, self._eta, self._ends, exclusion)
