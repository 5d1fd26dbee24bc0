"""The ℓp ball for 1 < p < ∞. Its dual norm is ℓq, with 1/p + 1/q = 1."""

import math
import re
from fractions import Fraction
from functools import cached_property

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.expressions.quadrature import Exceedance
from boundcalc.geometry.abilities import DefaultProblem, LpNorm, Orders
from boundcalc.geometry.base import INFINITE, DiagonalGeometry, Feature, Geometry, Norm, Sampling
from boundcalc.geometry.laws.power_sums import Intensity, PowerSumLaw, moment, rounding_error
from boundcalc.geometry.norms import lp_subgradient
from boundcalc.geometry.norms.dense import DenseLp, sampled_if_dense
from boundcalc.model.spectrum.tail import Tail
from boundcalc.model.spectrum.whole import DenseSpectrum, Spectrum
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, high_precision, log_float, mp, real
from boundcalc.numerics.quadrature import WeightedPoints
from boundcalc.numerics.quantiles import LOWER, UPPER, deviation, normal_upper, tighter
from boundcalc.prediction.denoisers.shrinkage import ShrinkageDenoiser

_INTENSITIES = (3.5, 0.0, -6.0)  # log I across the body of the dual norm's law
_CONSTANT = 1e-26  # a sum of this relative variance is its mean, to 13 digits
_TRUNCATION_SHARE = 1 / 8
_USUAL_LEVEL = math.log(0.01)


def _root(total: Measured, power: Fraction) -> Measured:
    return Measured(total.value ** real(power), total.method, total.error * float(power))


class DiagonalLp(DiagonalGeometry):
    """The dual norm is N = (Σ λ^(q/2)|H|^q)^(1/q), and ‖v*‖²_Σ₂ is Σ λ^q|H|^(2q−2) / N^(2q−2)."""

    def __init__(self, tail: Tail, sampling: Sampling, q: Fraction) -> None:
        super().__init__(tail, sampling)
        self.q = q

    def _mean(self, weight: Fraction, power: Fraction) -> Real:
        """The mean of Σ λ^weight |H|^power. The next three methods concern the same sum."""
        return moment(power) * self.tail.power_sum(weight).value

    def _variance(self, weight: Fraction, power: Fraction) -> Real:
        return (moment(2 * power) - moment(power) ** 2) * self.tail.power_sum(2 * weight).value

    def _lipschitz(self, weight: Fraction, power: Fraction) -> Measured:
        """The Lipschitz constant of the sum's root, which is a norm of H if power ≥ 1."""
        if power >= 2:
            return Measured(self.tail.largest ** real(weight / power), "exact")
        conjugate = 2 / (2 - power)
        return _root(self.tail.power_sum(weight * conjugate), 1 / (conjugate * power))

    def _bernstein(self, weight: Fraction, power: Fraction, log_level: float) -> Real:
        """An upper quantile: Bernstein's bound, on the event that no √λ|H| is large."""
        largest, q = self.tail.largest, real(self.q)
        count = self.tail.power_sum(self.q).value / largest**q
        # For t ≥ q, P(λH² > 2t·largest) ≤ exp(−t)·(λ/largest)^q.
        t = max(q, mp.log(count / _TRUNCATION_SHARE) - log_level)
        odds = -log_level - math.log1p(-_TRUNCATION_SHARE)
        jump = largest ** real(weight) * (2 * t) ** real(power / 2) * odds / 3
        spread = mp.sqrt(jump**2 + 2 * odds * self._variance(weight, power))
        return self._mean(weight, power) + jump + spread

    @cached_property
    def _unit(self) -> Real:
        """(E N^q)^(1/q). N is finite exactly when this is."""
        return self._mean(self.q / 2, self.q) ** real(1 / self.q)

    def _relative_variance(self, weight: Fraction, power: Fraction) -> float:
        return float(self._variance(weight, power) / self._mean(weight, power) ** 2)

    @cached_property
    def _is_constant(self) -> bool:
        return self._relative_variance(self.q / 2, self.q) < _CONSTANT

    def _law(self, points: WeightedPoints) -> PowerSumLaw:
        return PowerSumLaw(self.q, points, log_float(mp.sqrt(self.tail.largest) / self._unit))

    @cached_property
    def _points(self) -> WeightedPoints:
        """Points that are accurate where N has its mass, which is found from the points in turn."""
        powers = self.q / 2, self.q
        points, places = self.tail.shares(*powers), np.full(len(_INTENSITIES), np.inf)
        for _ in range(12):
            if points.is_exact:
                return points
            law = self._law(points.fine)
            latest = np.array([law.crossing(target) for target in _INTENSITIES])
            if np.allclose(latest, places, rtol=0, atol=max(1 / law.q, 1e-5)):
                return points
            places = latest
            levels = [high_precision.log(self._unit**2 / 2) + 2 * place for place in places]
            # This one lengthens an infinite block's panels until g is a plain power beyond them.
            reach = Exceedance(levels[1] - math.log(law.q))
            summands = [reach, *(Intensity(level, self.q) for level in levels)]
            points = self.tail.shares(*powers, also=summands)
        raise ComputationError("the law of the dual norm did not settle")

    @cached_property
    def width(self) -> Measured:
        if self._unit == mp.inf:
            return INFINITE
        error = self.tail.power_sum(self.q / 2).error + 10 * rounding_error(float(self.q))
        if self._is_constant:
            return Measured(self._unit, "the q-th moment, as the dual norm barely varies", error)
        mean, gap = self._points.estimate(lambda rule: self._law(rule).mean(), "the ℓp width")
        return Measured(self._unit * mean, "integral of the Laplace transform", error + gap)

    @cached_property
    def radius(self) -> Measured:
        return self._lipschitz(self.q / 2, self.q)

    @cached_property
    def subgradient_mean(self) -> Measured:
        if self._unit == mp.inf:
            return Measured(mp.nan, "undefined")
        q, squares = self.q, self.tail.power_sum(self.q).value
        unit = mp.sqrt(squares) / self._unit ** real(q - 1)
        spread = self._relative_variance(q, 2 * q - 2) + self._relative_variance(q / 2, q)
        if spread < lp_subgradient.ERROR / 10:
            value = unit * mp.sqrt(moment(2 * q - 2))
            return Measured(value, "ratio of moments", spread + self.width.error)
        log_count = log_float(squares / self.tail.largest ** real(q))
        try:
            points = self._points.fine
            mean = lp_subgradient.SubgradientMean(self._law(points), points, log_count)
            value = min(unit * mp.exp(mean.log_value()), self.radius.value)
        except ComputationError as cause:  # R is then a lower bound, and no guarantee changes
            return Measured(self.radius.value, f"bounded above by the radius, since {cause}")
        return Measured(value, "double integral", lp_subgradient.ERROR)

    def _by_transform(self, log_level: float, side: int) -> Measured:
        points = self._points
        tilt = self._law(points.fine).best_tilt(log_level, side)
        if not points.is_exact and log_level < 2 * min(_INTENSITIES):  # far out in the law's tail
            level = high_precision.log(self._unit**2 / 2) + 2 * float(tilt[0])
            summand = Intensity(level, self.q, log_floor=log_level if side == UPPER else 0.0)
            points = self.tail.shares(self.q / 2, self.q, also=[summand])
        point = points.bound(
            lambda rule: float(self._law(rule).quantile_bounds(tilt, log_level, side)[0]), side
        )
        point = side * math.inf if math.isnan(point) else point + side * self.width.error
        return Measured(self._unit * mp.exp(point), "bound from the Laplace transform")

    def quantile(self, log_level: float, side: int) -> Measured:
        if self._unit == mp.inf:
            return INFINITE
        bounds = [super().quantile(log_level, side)]
        weight, q = self.q / 2, self.q
        if side == UPPER:
            # A convex function of H has its median below its mean.
            point = self.width.value + max(normal_upper(log_level), 0) * self.radius.value
            bounds.append(Measured(point, "width + z·rad, by Gaussian isoperimetry"))
            bound, method = self._bernstein(weight, q, log_level), "Bernstein bound"
        else:  # a sum of positive terms has a Gaussian lower tail, in their second moments
            spread = deviation(log_level) * mp.sqrt(self._mean(2 * weight, 2 * q))
            bound, method = max(self._mean(weight, q) - spread, mp.zero), "Chernoff bound"
        bounds.append(Measured(bound ** real(1 / q), method))
        if not self._is_constant:
            bounds.append(self._by_transform(log_level, side))
        return tighter(side, *bounds)

    def _subgradient_quantile(self, log_level: float) -> Real:
        half, weight, power = log_level - math.log(2), self.q, 2 * self.q - 2
        top = self._bernstein(weight, power, half)
        if power >= 1:
            root = self._mean(weight, power) ** real(1 / power)
            root += deviation(half) * self._lipschitz(weight, power).value
            top = min(top, root ** real(power))
        bottom = self.quantile(half, LOWER).value ** real(power)
        return mp.sqrt(top / bottom) if 0 < bottom < mp.inf else mp.inf

    @cached_property
    def bounds_are_sure(self) -> bool:
        return bool(self._subgradient_quantile(_USUAL_LEVEL) >= self.radius.value)

    def subgradient_bound(self, log_level: float) -> Measured:
        radius = super().subgradient_bound(log_level)
        if self.bounds_are_sure:
            return radius
        method = "tail bounds on Σ λ^q|H|^(2q−2) and on the dual norm"
        return tighter(UPPER, radius, Measured(self._subgradient_quantile(log_level), method))


class Lp(Norm):
    def __init__(self, p: Fraction) -> None:
        self.p, self.q = p, p / (p - 1)
        decimal = f"{float(p):.15g}"
        self.name = f"l{decimal if Fraction(decimal) == p else p}"
        self.display_name = f"ℓ{self.name[1:]}"
        # As in the recipes, the junk has a width near 1 and effective ranks near n² or more.
        count, variance = (f"({self.q})", "2") if self.q > 2 else ("2", f"({4 / self.q})")
        spectrum = re.sub(r"\((\d+)\)", r"\1", f"5: 1; n^{count}: 1/n^{variance}")
        self.default_problem = DefaultProblem("junk-l2", spectrum)

    @cached_property
    def solver(self) -> LpNorm:  # type: ignore[override]
        return LpNorm(float(self.p))

    @cached_property
    def orders(self) -> Orders:  # type: ignore[override]
        return Orders(self.p, exactly=True)

    @cached_property
    def denoiser(self) -> ShrinkageDenoiser:  # type: ignore[override]
        return ShrinkageDenoiser(self.p)

    def geometry(self, tail: Tail, sampling: Sampling) -> Geometry:
        if isinstance(tail.spectrum, DenseSpectrum):
            return DenseLp(tail, sampling, float(self.p))
        return DiagonalLp(tail, sampling, self.q)

    def of_signal(self, spectrum: Spectrum) -> Measured:
        return _root(spectrum.signal_squares.power_sum(self.p / 2), 1 / self.p)

    def features(self, spectrum: Spectrum) -> frozenset[Feature]:
        return super().features(spectrum) | sampled_if_dense(spectrum)
