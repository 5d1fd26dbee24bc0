"""E‖v*‖_Σ₂ for an ℓp ball on a diagonal Σ₂. It gives R, and enters no guarantee.

It is E √A / N^(q−1), with A = Σ λ^q |H|^(2q−2). Writing both powers as integrals of exponentials
leaves a double integral of a product over the coordinates.
"""

import math

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.geometry.laws.power_sums import PowerSumLaw, laplace_exponent
from boundcalc.numerics.numbers import Floats, log_sum
from boundcalc.numerics.quadrature import WeightedPoints, integral

ERROR = 1e-4
_DEPTH = 30.0  # what is smaller by exp(−depth) is left out
_STEP = 0.8
_RATES = np.exp(np.arange(-22, _DEPTH, _STEP))
_MOST_NODES = 200_000


class SubgradientMean:
    """The points' second row holds shares of Σ λ^q, and `log_count` is log Σ (λ/largest)^q."""

    def __init__(self, law: PowerSumLaw, points: WeightedPoints, log_count: float) -> None:
        self.law, self.q, self.power = law, law.q, float(2 * law.exponent - 2)
        self.log_shares = points.log_weights[1]
        self.log_single = law.q * points.log_values - log_count  # the share of one coordinate

    def _log_density(self, w: Floats) -> Floats:
        """The log density of w = log|H|, weighted by |H|^(2q−2)."""
        return (self.power + 1) * w - np.exp(2 * w) / 2 + math.log(2 / math.pi) / 2

    def _nodes(self, log_s: Floats, peak: Floats) -> Floats:
        """For each point, equally spaced w that cover all the mass on both sides of its peak."""
        steps = np.geomspace(1 / self.q, 2 * _DEPTH, 40)
        floor = self._log_density(peak)[:, None] - _DEPTH
        left, right = (
            steps[(self._log_density(peak[:, None] + side * steps) < floor).argmax(axis=1)]
            for side in (-1, 1)
        )
        low, high = peak - left, np.minimum(peak + right, 3.5 / self.q - log_s)
        count = int((high - low).max() * max(self.q / 0.3, 5)) + 2
        if count * len(low) > _MOST_NODES:
            raise ComputationError("the integral for E‖v*‖ needs too many nodes")
        return np.linspace(low, high, count, axis=1)

    def _tilted_root(self, u: float) -> float:
        """log E √(A / Σλ^q), under the law that exp(−(N/x)^q) tilts."""
        log_s, g = self.law.log_deviations - u, laplace_exponent(self.law.exponent)
        peak = np.minimum(math.log(self.power + 1) / 2, -log_s)
        sizes = self.log_shares + self._log_density(peak)
        kept = sizes > sizes.max() - _DEPTH
        log_s, w = log_s[kept], self._nodes(log_s[kept], peak[kept])
        logs = self._log_density(w) - np.exp(self.q * (w + log_s[:, None]))
        logs += (np.log(w[:, 1] - w[:, 0]) + np.exp(g.log(log_s)))[:, None]
        log_mean = float(log_sum((self.log_shares[kept, None] + logs).ravel()))
        # Below 1e-25 a coordinate's part of A acts through its mean alone, at every rate.
        parts = np.exp(np.clip(self.log_single[kept, None] + self.power * w - log_mean, -58, 50))
        weights = np.exp(self.log_shares[kept, None] + logs - log_mean) / parts
        missing = -np.expm1(np.multiply.outer(parts, -_RATES, dtype=np.float32))
        # Each point adds count × −log(1 − chance), and `expected` is count × chance.
        expected = np.einsum("an,anr->ar", weights.astype(np.float32), missing).astype(float)
        log_counts = self.log_shares[kept] - self.log_single[kept]
        chance = np.clip(expected * np.exp(-log_counts)[:, None], 1e-30, 1 - 1e-12)
        exponent = (expected * np.log1p(-chance) / chance).sum(axis=0)
        values = -np.expm1(exponent) / np.sqrt(_RATES)
        if values[-1] > 0.01 * values.sum():
            raise ComputationError("A is spread too widely for the integral for E‖v*‖")
        total = values.sum() + (values[0] + values[-1]) / math.expm1(_STEP / 2)
        return log_mean / 2 + math.log(_STEP * total / (2 * math.sqrt(math.pi)))

    def _log_integrand(self, u: float) -> float:
        intensity = math.exp(min(float(self.law.log_intensity(np.array(u))), 10))
        if intensity > 2 * _DEPTH:
            return -math.inf
        return self._tilted_root(u) - intensity - self.power / 2 * u

    def log_value(self) -> float:
        """The log of E‖v*‖, in units of √(Σλ^q) over the law's unit to the power q − 1."""
        law, gap = self.law, self.power / 2
        end = max(min(law.crossing(-_DEPTH), 14 / self.q), law.edges[0] + 1 / self.q)
        edges = np.append(law.edges[law.edges < end][::2], end)
        scale = self._log_integrand(law.crossing(0))
        integrand = np.vectorize(lambda u: math.exp(self._log_integrand(u) - scale))
        total = integral(integrand, edges, ERROR) + float(integrand(end)) / gap
        return scale + math.log(total * self.q / math.gamma(gap / self.q))
