"""The penalty with the least predicted risk.

The search is over the strength of the denoiser, from the interpolator's upwards. Each strength
belongs to one penalty, so only the second equation must be solved. The risk may have a minimum for
each block of Σ, so the whole range is scanned.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import optimize

from boundcalc.errors import ComputationError
from boundcalc.numerics.numbers import Real, mp
from boundcalc.prediction.denoisers.base import Sums
from boundcalc.prediction.fixed_point import FixedPoint

_TIE = 1e-10  # of risks that differ by less than this share, the smaller penalty is taken


class Tuned(NamedTuple):
    excess: Real
    penalty: Real | None  # None for ℓ∞, where the fit is tuned by a constraint


class _Fit(NamedTuple):
    position: float  # along the path, which starts at 0 with no penalty
    log_scale: float
    log_level: float
    log_excess: float
    dof: float  # E I


class _PenaltyPath:
    """The predicted fits at all penalties, on one set of sums."""

    def __init__(self, origin: FixedPoint, sums: Sums, log_level: float) -> None:
        self.equations, self.sums, self._last_level = origin.equations, sums, log_level
        # The strength is log τ up to p = 2. Above, one τ may serve several penalties, and the
        # strength is log(θ)/p, which for ℓ∞ is minus the logarithm of the norm.
        self._tilt = max(1 - 2 / origin.denoiser.p, 0)
        log_scale = origin.unshrunk_scale if origin.is_least_squares else origin.log_scale
        self._start = log_scale - self._tilt * origin.log_level
        self._step = origin.coordinates.quick.step(log_scale, origin.log_level) / 4
        # So far from the start nothing is fitted, however strong or faint the signal is.
        points = origin.coordinates.quick.points
        self._reach = max(float(points.log_deviations.max()) - log_scale, 0) + math.log(origin.n)
        self._reach += 2 * abs(float(points.log_signals.max()) - origin.log_level) + 20

    def distance(self, position: float) -> float:
        """How far the strength is from the start. A huge block needs tiny steps at first."""
        return self._step * math.expm1(position)

    def at(self, position: float) -> _Fit:
        log_scale = self._start + self.distance(position)
        log_level = self.equations.level_at(self.sums, log_scale, self._last_level, self._tilt)
        if log_level is None:
            return _Fit(position, log_scale, self._last_level, math.inf, self.equations.n)
        self._last_level = log_level
        log_scale += self._tilt * log_level
        log_excess = 2 * log_level + self.sums.log_squares(log_scale, log_level)
        dof = self.sums.at(log_scale, log_level).inner
        return _Fit(position, log_scale, log_level, log_excess, max(dof, 1e-300))

    def _are_apart(self, left: _Fit, right: _Fit) -> bool:
        """A sum changes over about one unit of strength, or faster where its values say so."""
        if right.position - left.position < 1e-12 * (1 + right.position):
            return False
        return (
            self.distance(right.position) - self.distance(left.position) > 0.6
            or abs(math.log(left.dof / right.dof)) > 1.2
            or 1 < abs(left.log_excess - right.log_excess) < math.inf
        )

    def _may_hide(self, left: _Fit, right: _Fit, log_excess: float) -> bool:
        """Whether a risk below `log_excess` may lie between two fits.

        For ℓ2 the bias only rises with the penalty, and nΓ falls by at most twice what E I does.
        For the other norms that is not proved, so the factor is doubled.
        """
        fall, unfitted = 4 * abs(left.dof - right.dof), self.equations.n - left.dof
        if left.log_excess == math.inf or unfitted <= 0:
            return right.dof < self.equations.n or right.log_excess == math.inf
        gain = self.equations.n * fall / (unfitted + fall)  # in units of κ²
        log_gain = 2 * left.log_level + math.log(gain + 1e-300)
        return bool(np.logaddexp(log_excess - 1e-6, log_gain) > left.log_excess)

    def scan(self) -> list[_Fit]:
        """Fits so close together that each minimum that may be the least shows among them."""
        end = math.log1p(self._reach / self._step)
        fits = [self.at(position) for position in np.linspace(0, end, 5).tolist()]
        while True:
            least = min(fit.log_excess for fit in fits)
            middles = [
                (left.position + right.position) / 2
                for left, right in pairwise(fits)
                if self._are_apart(left, right) and self._may_hide(left, right, least)
            ]
            if not middles:
                return fits
            fits = sorted([*fits, *map(self.at, middles)])

    def minimum(self, low: float, near: _Fit, high: float) -> _Fit:
        """The least risk between two positions."""
        self._last_level = near.log_level
        shift = optimize.minimize_scalar(
            lambda shift: min(self.at(near.position + float(shift)).log_excess, 1e100),
            bounds=(low - near.position, high - near.position),
            options={"xatol": 1e-7 * (high - low)},
        ).x
        fit = self.at(near.position + float(shift))
        return fit if fit.log_excess < near.log_excess - _TIE else near

    def best(self) -> _Fit:
        fits = self.scan()
        least, minima = min(fit.log_excess for fit in fits), []
        for left, fit, right in zip([fits[0], *fits], fits, [*fits[1:], fits[-1]], strict=False):
            falls = fit is left or fit.log_excess < left.log_excess - _TIE
            if falls and fit.log_excess <= min(right.log_excess + _TIE, least + 0.5):
                minima.append(self.minimum(left.position, fit, right.position))
        return min(minima or fits, key=lambda fit: fit.log_excess)


def tune(origin: FixedPoint) -> Tuned:
    """The least predicted excess of any penalty, from the fixed point without one."""
    has_penalty = origin.denoiser.p < math.inf
    if origin.recovers:
        return Tuned(mp.zero, mp.zero if has_penalty else None)
    if not origin.has_signal:  # then w = 0 is best
        return Tuned(mp.zero, mp.inf if has_penalty else None)
    with np.errstate(all="ignore"):
        path, best = _search(origin)
        unfitted = origin.equations.unfitted(path.sums, best.log_scale, best.log_level)
    excess = origin.units.energy * mp.exp(best.log_excess)
    if not best.position or unfitted <= 0 or excess >= origin.excess:
        return Tuned(origin.excess, mp.zero if has_penalty else None)
    if not has_penalty:
        return Tuned(excess, None)
    return Tuned(excess, origin.theta(best.log_scale, best.log_level) * unfitted / origin.n)


def _search(origin: FixedPoint) -> tuple[_PenaltyPath, _Fit]:
    """The sums are accurate only near one scale, so they follow the minimum until it stays."""
    coordinates = origin.coordinates
    for _ in range(30):
        path = _PenaltyPath(origin, coordinates.quick, origin.log_level)
        best = path.best()
        is_near = abs(best.log_scale - coordinates.centre) < 8
        coordinates = coordinates.centred(best.log_scale)
        was_cut = coordinates.fit_at(best.log_scale, best.log_level)
        if is_near or not (was_cut or coordinates.quick_is_approximate):
            break
    else:
        raise ComputationError("the search for the best penalty did not settle")
    if not (was_cut or coordinates.quick_is_approximate):
        return path, best
    path = _PenaltyPath(origin, coordinates.fine, best.log_level)
    best = path.at(best.position)
    if origin.denoiser.has_quadrature:  # its sums are slow, and the minimum is flat
        return path, best
    reach = 0.3 / max(1, path.distance(best.position))
    return path, path.minimum(max(best.position - reach, 0), best, best.position + reach)
