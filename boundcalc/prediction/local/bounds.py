"""The local bounds of one problem at one δ, each with the certificate that proves it."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from scipy import special

from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, high_precision, log_float, mp
from boundcalc.numerics.quantiles import LOWER, UPPER, normal_upper
from boundcalc.prediction.local.exclusion import End, Exclusion, ExclusionSearch
from boundcalc.prediction.local.existence import Existence, ExistenceSearch
from boundcalc.prediction.local.setting import Setting

NONE_FOUND = Measured(mp.inf, "no certificate was found")


def _reserve(level: Real) -> float:
    """ζ: a 1-Lipschitz function of a Gaussian with this mean is positive, except at that level."""
    z = normal_upper(log_float(level))
    return (z * float(special.ndtr(z)) + math.exp(-z * z / 2) / math.sqrt(2 * math.pi)) * (
        1 + 1e-13
    )


class LocalBounds:
    def __init__(self, setting: Setting, delta: Real, signal_norm: Callable[[], Measured]) -> None:
        self.setting, self.delta, self._signal_norm = setting, delta, signal_norm
        instance = setting.instance
        # A length that is certain needs no share of δ.
        self._is_certain = not instance.sigma or instance.problem.noise.has_fixed_length
        self._level = delta / (3 - self._is_certain)
        self._last: Existence | None = None

    def _length(self, level: Real, side: int) -> Real:
        instance = self.setting.instance
        squared = instance.problem.noise.squared_length(instance.n, log_float(level), side)
        return instance.sigma * mp.sqrt(squared)

    def _existence(self, length: Real, level: Real) -> Existence | None:
        found = []
        if not length and (norm := self._signal_norm().ends[1]) < mp.inf:
            found.append(Existence(length, norm, mp.zero))
        if (
            self.setting.instance.floor.rank > self.setting.n
            and not self.setting.fixed_point.recovers
        ):
            with np.errstate(all="ignore"):
                denoised = ExistenceSearch(self.setting, length, _reserve(level)).certificate(
                    self._last
                )
            found += [denoised] if denoised else []
        return min(found, key=lambda certificate: certificate.norm, default=None)

    @cached_property
    def _ends(self) -> list[Existence]:
        """At the least and the greatest length of the noise. Empty if either has no certificate."""
        if not (high := self._existence(self._length(self.delta / 6, UPPER), self._level)):
            return []
        if self._is_certain:
            return [high]
        length, self._last = self._length(self.delta / 6, LOWER), high
        low = self._existence(length, self._level)
        self._last = None  # so that no other row depends on whether this one was asked for
        # What is true of more noise is true of less.
        return [low or Existence(length, *list(vars(high).values())[1:]), high]

    def _search(self, radius: Real = 0) -> ExclusionSearch:
        setting = self.setting
        ends = [
            End(float(end.length / setting.level), setting.relative(max(end.norm, radius)))
            for end in self._ends
        ]
        return ExclusionSearch(setting, ends, _reserve(self._level))

    def _denoiser(self, log_scale: float, log_level: float) -> dict[str, object]:
        fixed_point = self.setting.fixed_point
        digits = 20 + max(0, -int(math.log10(abs(self.setting.log_scale(1)))))
        scale = high_precision.nstr(fixed_point.scale(log_scale), digits)
        return {"scale": scale, "noise_level": fixed_point.level(log_level)}

    def _certified(
        self,
        value: Real,
        level: Real,
        ends: Sequence[Existence],
        exclusion: Exclusion | None = None,
    ) -> Measured:
        existence = []
        for end in ends:
            members: dict[str, object] = {
                "noise_length": end.length,
                "norm": end.norm,
                "distance": end.distance,
            }
            if end.denoiser and end.shares:
                *shares, _, fixed = end.shares
                members |= self._denoiser(*end.denoiser)
                members["shares"] = dict(zip(("squares", "penalty", "inner"), shares, strict=True))
                members["fixed_blocks_below"] = mp.exp(fixed) if fixed > 0 else 0
            existence.append(members)
        certificate: dict[str, object] = {"level": level, "existence": existence}
        if exclusion:
            members = {"distance": value, "angle": exclusion.angle}
            if exclusion.denoiser:
                members |= self._denoiser(*exclusion.denoiser)
            if exclusion.multipliers:
                members |= dict(
                    zip(
                        ("norm_multiplier", "distance_multiplier"),
                        exclusion.multipliers,
                        strict=True,
                    )
                )
            certificate["exclusion"] = members
        return Measured(value, "certified by a denoiser", certificate=certificate)

    @cached_property
    def norm(self) -> Measured:
        """A bound on ‖ŵ‖."""
        level = self.delta / (2 - self._is_certain)
        found = self._existence(self._length(self.delta / 2, UPPER), level)
        return self._certified(found.norm, level, [found]) if found else NONE_FOUND

    @property
    def reach(self) -> Measured:
        """The norm that the bounds on the risk start from."""
        return (
            Measured(self._ends[-1].norm, "certified by a denoiser") if self._ends else NONE_FOUND
        )

    @cached_property
    def _inside(self) -> Real:
        """A distance with an interpolator strictly inside it."""
        return max(end.distance for end in self._ends) * (1 + 1e-9) + self.setting.level * 1e-30

    def _farthest(self, found: Exclusion | None) -> Measured:
        if found is None:
            return NONE_FOUND
        return self._certified(max(found.distance, self._inside), self._level, self._ends, found)

    @cached_property
    def above(self) -> Measured:
        """A bound on ‖ŵ − w*‖_Σ."""
        if self._ends and not self._ends[-1].norm:  # w* = 0 with no noise, and so ŵ = w*
            return self._certified(mp.zero, self._level, self._ends)
        with np.errstate(all="ignore"):
            return self._farthest(self._search().above()) if self._ends else NONE_FOUND

    def in_ball(self, radius: Real) -> Measured:
        """The same for every interpolator of norm at most `radius`."""
        if not self._ends or radius <= min(end.norm for end in self._ends):
            return self.above
        search = self._search(radius)
        with np.errstate(all="ignore"):
            found = [
                search.above(),
                search.euclidean(self._inside) if self.setting.p == 2 else None,
            ]
        return self._farthest(min(filter(None, found), key=lambda x: x.distance, default=None))

    @cached_property
    def below(self) -> Measured:
        """A lower bound on ‖ŵ − w*‖_Σ."""
        with np.errstate(all="ignore"):
            found = self._search().below() if self._ends else None
        if found is None:
            return Measured(mp.zero, NONE_FOUND.method)
        return self._certified(found.distance, self._level, self._ends, found)
