"""The Euclidean ball. It sees only the eigenvalues, so a dense Σ needs nothing more."""

import math
from functools import cached_property

import numpy as np

from boundcalc.geometry.abilities import DefaultProblem, LpNorm, Orders
from boundcalc.geometry.base import INFINITE, DiagonalGeometry, Geometry, Norm, Sampling
from boundcalc.geometry.laws.excess import RidgeDirections
from boundcalc.model.spectrum.tail import Tail
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Count, Floats, Real, mp
from boundcalc.numerics.quadrature import WeightedPoints
from boundcalc.numerics.quantiles import LOWER, UPPER, chi_square, tighter
from boundcalc.prediction.denoisers.ridge import RidgeDenoiser

# The integrands are analytic in a strip, so in u = log t the trapezoid rule errs by e^(−π²/step).
_STEP = 0.33
_TIMES = np.exp(np.arange(-21, 32, _STEP))
_MOST_RANK = 1e250  # an effective rank beyond this is infinite to every float
_TILTS = 2.0 ** np.arange(-3, 9.1, 0.25)  # to try, in units of the best one for a normal law


def _log_ratio(x: Floats) -> Floats:
    """log(1 + x)/x, for x ≥ 0."""
    x = np.maximum(x, 1e-200)
    return np.log1p(x) / x


def _log_ratio_minus_one(x: Floats) -> Floats:
    """log(1 + x)/x − 1, with its digits kept when x is tiny."""
    tiny = abs(x) < 1e-4
    return np.where(tiny, x * (x * (1 / 3 - x / 4) - 0.5), np.log1p(x) / (x + tiny) - 1)


def _chi_mean_ratio(degrees: Count) -> Real:
    """E χ / √degrees."""
    if degrees > 10**9:  # the Γ ratio would need ever more digits; the next term is below 1e-28
        return 1 - 1 / mp.mpf(4 * degrees) + 1 / mp.mpf(32 * degrees**2)
    half = mp.mpf(degrees) / 2
    return mp.exp(mp.loggamma(half + 0.5) - mp.loggamma(half)) / mp.sqrt(half)


def _width_over_root_trace(points: WeightedPoints, rank: float) -> float:
    """E√X for X = ΣλH²/Σλ. It is ∫ (1 − E e^(−tX)) t^(−3/2) dt / 2√π.

    The same integral for X = 1 is subtracted, so that the integrand vanishes fast at both ends.
    """
    times = _TIMES if rank < 100 else _TIMES[_TIMES < 100]  # X then stays near 1
    shares = points.weights[0] / points.weights[0].sum()
    exponent = times * (_log_ratio(np.outer(2 * times / rank, points.values)) @ shares)
    excess = np.exp(-exponent) - np.exp(-times)
    return float(1 - _STEP * np.sum(excess / np.sqrt(times)) / (2 * math.sqrt(math.pi)))


def _mean_root_ratio(points: WeightedPoints, first_rank: float, second_rank: float) -> float:
    """E√(A/B) for A = Σλ²H² and B = ΣλH², each scaled to mean 1.

    It is ∫ E[A/(B + ρA)] ρ^(−½) dρ / π, and E[A/Q] = ∫ E[A e^(−τQ)] dτ has a product form.
    """
    first, second = (row / row.sum() for row in points.weights)
    times = np.exp(np.arange(-30, 5 if min(first_rank, second_rank) > 100 else 58, _STEP))

    def terms(rho: float, times: Floats) -> Floats:
        scale = (points.values / first_rank + rho * points.values**2 / second_rank) / (1 + rho)
        x = np.outer(2 * times, scale)
        exponent = times * (_log_ratio(x) @ (first + rho * second)) / (1 + rho)
        return times * np.exp(-exponent) * (1 / (1 + x) @ second)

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


def _chernoff_deviation(
    points: WeightedPoints, power: int, rank: float, log_level: float, side: int
) -> float:
    """The relative deviation of Σ λ^power H² that has at most the level's probability.

    Chernoff's bound holds at every tilt, so the best on a grid is safe.
    """

    def deviations(rule: WeightedPoints, tilts: Floats) -> Floats:
        shares, x = rule.weights[power - 1], -np.outer(tilts, rule.values**power)
        cumulants = _log_ratio_minus_one(x) @ shares / shares.sum()
        return side * (cumulants - 2 * log_level / (tilts * rank))

    spread = max(float(points.fine.weights[power - 1] @ points.fine.values**power), 1e-40)
    tilts = math.sqrt(-log_level / (rank * spread)) * _TILTS
    tilts = tilts / (1 + tilts) if side == UPPER else -tilts
    if not len(tilts := tilts[tilts < 1 - 1e-12]):
        return math.inf
    best = tilts[[deviations(points.fine, tilts).argmin()]]
    return points.bound(lambda rule: float(deviations(rule, best)[0]), UPPER) * (1 + 1e-9)


class EuclideanGeometry(DiagonalGeometry):
    directions = RidgeDirections

    @cached_property
    def _trace(self) -> Measured:
        return self.tail.power_sum(1)

    @cached_property
    def _ranks(self) -> list[float]:
        """Σ (λ / largest)^p, for p = 1 and 2."""
        sums = [self.tail.power_sum(p).value / self.tail.largest**p for p in (1, 2)]
        return [min(float(value), _MOST_RANK) for value in sums]

    @cached_property
    def _points(self) -> WeightedPoints:
        return self.tail.shares(1, 2)

    @cached_property
    def width(self) -> Measured:
        trace = self._trace
        if trace.value == mp.inf:
            return INFINITE
        if self.tail.is_flat:
            return Measured(mp.sqrt(trace.value) * _chi_mean_ratio(self.tail.rank), "exact")
        factor, error = self._points.estimate(
            lambda rule: _width_over_root_trace(rule, self._ranks[0]), "the ℓ2 width"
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
        factor, error = self._points.estimate(
            lambda rule: _mean_root_ratio(rule, *self._ranks), "E‖v*‖"
        )
        squares = self.tail.power_sum(2)
        error += self._trace.error + squares.error + 5e-12
        value = mp.sqrt(squares.value / self._trace.value) * factor
        return Measured(value, "double integral", error)

    def _quadratic_quantile(self, power: int, log_level: float, side: int) -> Real:
        """Bounds a quantile of Σ λ^power H² from outside."""
        deviation = _chernoff_deviation(
            self._points, power, self._ranks[power - 1], log_level, side
        )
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
        return EuclideanGeometry(tail, sampling)

    def of_signal(self, spectrum: Spectrum) -> Measured:
        return spectrum.signal_squares.power_sum(1).sqrt()
