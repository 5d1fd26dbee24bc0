"""The Euclidean ball. It sees only the eigenvalues, so a dense Σ needs nothing more."""

import math
from functools import cached_property

import numpy as np

from boundcalc.geometry.abilities import DefaultProblem, LpNorm, Orders
from boundcalc.geometry.base import (
    INFINITE,
    DiagonalGeometry,
    Geometry,
    Norm,
    Sampling,
    on_both_rules,
)
from boundcalc.geometry.laws.excess import Ridge
from boundcalc.model.spectrum.tail import Atoms, Tail
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Count, Floats, Real, mp
from boundcalc.numerics.quantiles import LOWER, UPPER, chi_square, tighter
from boundcalc.prediction.denoisers.ridge import RidgeDenoiser

# The integrands are analytic in a strip, so in u = log t the trapezoid rule errs by e^(−π²/step).
_STEP = 0.33
_TIMES = np.exp(np.arange(-21, 32, _STEP))
_MOST_RANK = 1e250  # an effective rank beyond this is infinite to every float
_TERMS = 9
_SCAN = 2.0 ** np.arange(-4, 8.1, 0.25)


def _bend(x: Floats) -> Floats:
    """log(1 + x)/x − 1, with its digits kept when x is tiny."""
    tiny = abs(x) < 1e-4
    return np.where(tiny, x * (x * (1 / 3 - x / 4) - 0.5), np.log1p(x) / (x + tiny) - 1)


def _log_transform(factors: Floats, ratio: Floats, shares: Floats) -> Floats:
    """For each factor, the mean of log(1 + x)/x at x = factor × ratio, where no ratio exceeds 1."""
    small = factors < 0.02  # for those, a few moments of the ratio suffice
    moments = shares @ np.vander(ratio, _TERMS) / np.arange(_TERMS, 0, -1)
    means: Floats = np.vander(-factors * small, _TERMS) @ moments
    if len(large := factors[~small]):
        ratio = np.maximum(ratio, 1e-100)
        means[~small] = np.log1p(large[:, None] * ratio) @ (shares / ratio) / large
    return means / float(shares.sum())


def _chi_mean_ratio(degrees: Count) -> Real:
    """E χ / √degrees."""
    if degrees > 10**9:  # the Γ ratio would need ever more digits; the next term is below 1e-28
        return 1 - 1 / mp.mpf(4 * degrees) + 1 / mp.mpf(32 * degrees**2)
    half = mp.mpf(degrees) / 2
    return mp.exp(mp.loggamma(half + 0.5) - mp.loggamma(half)) / mp.sqrt(half)


def _width_over_root_trace(atoms: Atoms, rank: float) -> float:
    """E√X = ∫ (1 − E e^(−tX)) t^(−3/2) dt / 2√π, less the same for X = 1, where X has mean 1."""
    times = _TIMES if rank < 100 else _TIMES[_TIMES < 100]
    exponent = times * _log_transform(2 * times / rank, atoms.ratio, atoms.weights[0])
    excess = np.exp(-exponent) - np.exp(-times)
    return float(1 - _STEP * np.sum(excess / np.sqrt(times)) / (2 * math.sqrt(math.pi)))


def _mean_root_ratio(atoms: Atoms, first_rank: float, second_rank: float) -> float:
    """E√(A/B) for A = Σλ²H² and B = ΣλH², each scaled to mean 1.

    It is ∫ E[A/(B + ρA)] ρ^(−½) dρ / π, and E[A/Q] = ∫ E[A e^(−τQ)] dτ has a product form.
    """
    first, second = (row / row.sum() for row in atoms.weights)
    times = np.exp(np.arange(-30, 5 if min(first_rank, second_rank) > 100 else 58, _STEP))

    def terms(rho: float, times: Floats) -> Floats:
        scale = (atoms.ratio / first_rank + rho * atoms.ratio**2 / second_rank) / (1 + rho)
        top = scale.max() + 1e-300
        factors, ratio = 2 * top * times, scale / top
        exponent = times * _log_transform(factors, ratio, first + rho * second)
        small = factors < 0.02
        damping = np.vander(-factors * small, _TERMS) @ (second @ np.vander(ratio, _TERMS))
        damping[~small] = 1 / (1 + factors[~small, None] * ratio) @ second
        return times * np.exp(-exponent) * damping

    # The terms fall slowest at one of the extremes of ρ.
    extremes = terms(0, times) + terms(1e14, times)
    times = times[: np.flatnonzero(~(extremes < 1e-22)).max(initial=0) + 4]

    def mean_ratio(rho: float) -> float:
        return float(_STEP * np.sum(terms(rho, times))) / (1 + rho)

    # A constant A/B with the same mean has the same two tails, so the difference dies out fast.
    mean = mean_ratio(0)
    rest = 0.0
    for logs in (np.arange(0, 30, 2 * _STEP), np.arange(-2 * _STEP, -22, -2 * _STEP)):
        before = math.inf
        for rho in np.exp(logs).tolist():
            rest += (term := math.sqrt(rho) * (mean_ratio(rho) - mean / (1 + rho * mean)))
            if abs(term) + abs(before) < 1e-13 and abs(math.log(rho)) > 2:
                break
            before = term
    return math.sqrt(mean) + 2 * _STEP * rest / math.pi


def _chernoff_factor(atoms: Atoms, power: int, rank: float, log_level: float, side: int) -> float:
    """The relative deviation of Σ λ^power H² that has at most the level's probability.

    Chernoff's bound holds at every tilt, so the best on a grid is safe.
    """

    def deviations(rule: Atoms, tilts: Floats) -> Floats:
        share, x = rule.weights[power - 1], -tilts[:, None] * rule.ratio**power
        return side * (_bend(x) @ share / share.sum() - 2 * log_level / (tilts * rank))

    spread = max(float(atoms.weights[power - 1] @ atoms.ratio**power), 1e-40)
    tilts = math.sqrt(-log_level / (rank * spread)) * 2 * _SCAN
    tilts = tilts / (1 + tilts) if side == UPPER else -tilts
    if not len(tilts := tilts[tilts < 1 - 1e-12]):
        return math.inf
    if len(atoms.ratio) > 40:  # the deviation has one dip, so every sixth tilt shows where it lies
        near = 6 * int(deviations(atoms, tilts[::6]).argmin())
        tilts = tilts[max(near - 5, 0) : near + 6]
    found = deviations(atoms, tilts)
    if atoms.coarse is None:
        return float(found.min()) * (1 + 1e-9)
    best = tilts[[found.argmin()]]
    return atoms.outwards(lambda rule: float(deviations(rule, best)[0]), UPPER) * (1 + 1e-9)


class Euclidean(DiagonalGeometry):
    directions = Ridge

    @cached_property
    def _trace(self) -> Measured:
        return self.tail.power_sum(1)

    @cached_property
    def _ranks(self) -> list[float]:
        """Σ (λ / largest)^p, for p = 1 and 2."""
        sums = [self.tail.power_sum(p).value / self.tail.largest**p for p in (1, 2)]
        return [min(float(value), _MOST_RANK) for value in sums]

    @cached_property
    def _atoms(self) -> Atoms:
        return self.tail.shares(1, 2)

    @cached_property
    def width(self) -> Measured:
        trace = self._trace
        if trace.value == mp.inf:
            return INFINITE
        if self.tail.is_flat:
            return Measured(mp.sqrt(trace.value) * _chi_mean_ratio(self.tail.rank), "exact")
        factor, error = on_both_rules(
            self._atoms,
            lambda atoms: _width_over_root_trace(atoms, self._ranks[0]),
            "the ℓ2 width",
        )
        error += trace.error + 1e-12
        return Measured(mp.sqrt(trace.value) * factor, "integral of the Laplace transform", error)

    @cached_property
    def radius(self) -> Measured:
        return Measured(mp.sqrt(self.tail.largest), "exact")

    @cached_property
    def subgradient_mean(self) -> Measured:
        if self.tail.is_flat:
            return self.radius
        if self._trace.value == mp.inf:
            return Measured(mp.nan, "undefined")
        factor, error = on_both_rules(
            self._atoms,
            lambda atoms: _mean_root_ratio(atoms, *self._ranks),
            "E‖v*‖",
        )
        squares = self.tail.power_sum(2)
        error += self._trace.error + squares.error + 5e-12
        value = mp.sqrt(squares.value / self._trace.value) * factor
        return Measured(value, "double integral", error)

    def _quadratic_quantile(self, power: int, log_level: float, side: int) -> Real:
        """Bounds a quantile of Σ λ^power H² from outside."""
        deviation = _chernoff_factor(self._atoms, power, self._ranks[power - 1], log_level, side)
        return self.tail.power_sum(power).value * max(1 + side * mp.mpf(deviation), mp.zero)

    def subgradient_bound(self, log_level: float) -> Measured:
        if self.tail.is_flat or self._trace.value == mp.inf:
            return self.radius
        half = log_level - math.log(2)
        top = self._quadratic_quantile(2, half, UPPER)
        bottom = self._quadratic_quantile(1, half, LOWER)
        if top >= self.tail.largest * bottom:
            return Measured(self.radius.value, "the radius")
        return Measured(mp.sqrt(top / bottom), "Chernoff bounds on HᵀΣ₂²H and HᵀΣ₂H")

    @property
    def bounds_are_sure(self) -> bool:
        return self.tail.is_flat

    def quantile(self, log_level: float, side: int) -> Measured:
        if self._trace.value == mp.inf:
            return INFINITE
        if self.tail.is_flat:
            exact = chi_square(self.tail.rank, log_level, side).sqrt()
            best = Measured(exact.value * self.radius.value, exact.method, exact.error)
        else:
            best = Measured(mp.sqrt(self._quadratic_quantile(1, log_level, side)), "Chernoff bound")
        return tighter(side, best, super().quantile(log_level, side))


class L2(Norm):
    name, display_name = "l2", "ℓ2"
    solver, orders = LpNorm(2), Orders(2, exactly=True)
    default_problem = DefaultProblem("junk-l2")
    denoiser, is_euclidean = RidgeDenoiser(), True

    def geometry(self, tail: Tail, sampling: Sampling) -> Geometry:
        return Euclidean(tail, sampling)

    def of_signal(self, spectrum: Spectrum) -> Measured:
        return spectrum.signal_squares.power_sum(1).sqrt()
