"""Geometry from seeded draws of H, with every estimate at a stated confidence.

docs/theory/numerics.md says why each is safe.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property, lru_cache

import numpy as np
from scipy import special

from boundcalc.geometry.base import Geometry, OverBudget, Sampling
from boundcalc.geometry.laws.factor import factor_of
from boundcalc.model.spectrum.tail import Tail
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Floats, mp
from boundcalc.numerics.quantiles import LOWER, UPPER, deviation, normal_upper, tighter

# The width, its two tails, and for a norm E‖v*‖, b and ρ, share a geometry's failure equally.
_ESTIMATES = 6
_LEAST_DRAWS, _PLENTY_OF_DRAWS, _MOST_DRAWS = 50, 10_000, 2_000_000
_PILOT_NUMBERS = 200_000
_CHUNK = 2**20


def measured(value: float, method: str) -> Measured:
    return Measured(mp.mpf(float(value)), method)


@lru_cache(maxsize=64)
def tail_masses(count: int, log_failure: float) -> tuple[np.ndarray, Floats]:
    """Ranks j, and for each a bound on the probability beyond the j-th most extreme of `count`
    draws. The bounds hold all at once, so they serve any number of levels."""
    ranks = np.unique(np.geomspace(1, max(count // 2, 1), 60).astype(int))
    log_each = log_failure - math.log(len(ranks))
    # That probability is at most Beta(j, count − j + 1) in law. Bisection keeps the safe end.
    low, high = ranks / count, np.ones(len(ranks))
    for _ in range(40):
        mass = (low + high) / 2
        if log_each > -600:
            safe = special.betaincc(ranks, count - ranks + 1, mass) <= math.exp(log_each)
        else:  # Chernoff's bound on the binomial law needs no float so small
            seen = (ranks - 1) / count
            safe = count * (special.rel_entr(seen, mass) + special.rel_entr(1 - seen, 1 - mass))
            safe = safe >= -log_each
        low, high = np.where(safe, low, mass), np.where(safe, mass, high)
    return ranks, high


class SampledGeometry(Geometry):
    """A body known through sup |⟨w, u⟩|, which is `radius`-Lipschitz in H at u = Σ₂^½H."""

    cost = 100  # a draw costs as much as this many Gaussian numbers, or the dimension if more

    def __init__(self, tail: Tail, sampling: Sampling) -> None:
        super().__init__(tail, sampling)
        self.factor = factor_of(tail)
        self._log_failure = sampling.log_failure + sampling.log_share - math.log(_ESTIMATES)

    @abstractmethod
    def observe(self, vectors: Floats) -> Floats:
        """A column for each vector u. Its first entry is sup |⟨w, u⟩| over the body."""

    @cached_property
    def count(self) -> int:
        """How many final draws: a fifth of the budget's worth, or more if that would be few."""
        budget, size = self.sampling.budget, self.factor.columns
        if budget < _LEAST_DRAWS * size:
            raise OverBudget(_LEAST_DRAWS * size, budget)
        wanted = budget // (5 * max(self.factor.dimension, self.cost))
        return min(max(wanted, _PLENTY_OF_DRAWS), budget // size, _MOST_DRAWS)

    def _normals(self) -> Iterator[Floats]:
        size, count = self.factor.dimension, self.count
        if self.sampling.pilot:
            count = min(count, max(8, min(_PILOT_NUMBERS // max(size, self.cost), 500)))
        # Each split's final draws are its own, since a B from one split may choose another.
        stream = 0 if self.sampling.pilot else self.tail.k + 1
        generator = np.random.default_rng([self.sampling.seed, stream, 1])
        step = max(1, _CHUNK // max(size, self.cost))
        for start in range(0, count, step):
            yield generator.standard_normal((min(step, count - start), self.factor.columns))

    @cached_property
    def draws(self) -> Floats:
        """A row for each observed quantity, each in rising order."""
        return np.sort(np.hstack([self.observe(self.factor.apply(g)) for g in self._normals()]))

    def _mean(self, values: Floats, margin: float, most: float = math.inf) -> Measured:
        mean = float(values.mean())
        ends = mp.mpf(max(mean - margin, 0)), mp.mpf(max(min(mean + margin, most), mean))
        return Measured(mp.mpf(mean), f"mean of {len(values)} seeded draws", interval=ends)

    @cached_property
    def width(self) -> Measured:
        spread = deviation(self._log_failure - math.log(2)) / math.sqrt(self.count)
        return self._mean(self.draws[0], spread * float(self.radius.value))

    def order_statistics(self, row: int, side: int) -> tuple[Floats, Floats]:
        """Points, and bounds on the probability beyond each. A pilot forecasts the points that
        the final draws will give, from a normal law."""
        ranks, masses = tail_masses(self.count, self._log_failure)
        values = self.draws[row]
        if self.sampling.pilot:
            scores = -special.ndtri(ranks / (self.count + 1))
            return values.mean() + side * scores * values.std(), masses
        return values[-ranks if side == UPPER else ranks - 1], masses

    def quantile(self, log_level: float, side: int) -> Measured:
        points, masses = self.order_statistics(0, side)
        # By Gaussian isoperimetry, a step of s radii moves the normal score by at least s.
        steps = np.maximum(normal_upper(log_level) + special.ndtri(masses), 0)
        radius = float(self.radius.value)
        point = side * np.min(side * points + steps * radius) if radius else 0.0
        ordered = measured(max(point, 0), f"order statistic of {self.count} seeded draws")
        return tighter(side, ordered, super().quantile(log_level, side))


class SampledBall(SampledGeometry):
    """`observe` gives three rows: the dual norm, ‖v*‖_Σ₂ and an upper bound on ‖Pv*‖."""

    @property
    @abstractmethod
    def sure_projection_bound(self) -> Measured:
        """A bound on ‖Pv‖ over the whole unit ball."""

    @cached_property
    def subgradient_mean(self) -> Measured:
        # The empirical Bernstein bound, for values between 0 and the radius.
        values, radius = self.draws[1], float(self.radius.value)
        odds = math.log(4) - self._log_failure
        margin = math.sqrt(2 * odds * values.var(ddof=1) / self.count)
        return self._mean(values, margin + 7 * radius * odds / (3 * self.count - 3), radius)

    def _upper_quantile(self, row: int, log_level: float) -> Measured | None:
        """An upper quantile for b or ρ, which share the level. None if the draws are too few."""
        log_level -= 0 if self.factor.is_full else math.log(2)
        points, masses = self.order_statistics(row, UPPER)
        safe = points[np.log(masses) <= log_level]
        method = f"order statistic of {self.count} seeded draws"
        return measured(safe.min() * (1 + 1e-12), method) if len(safe) else None

    def subgradient_bound(self, log_level: float) -> Measured:
        radius = super().subgradient_bound(log_level)
        return tighter(UPPER, radius, self._upper_quantile(1, log_level) or radius)

    def projection_bound(self, log_level: float) -> Measured:
        if self.factor.is_full:
            return super().projection_bound(log_level)
        bound = self._upper_quantile(2, log_level) or self.sure_projection_bound
        return tighter(LOWER, bound, Measured(mp.one, bound.method))
