"""The sampled norm bound, for ℓ2, and for ℓ1 and ℓ∞ on a diagonal Σ₂; see docs/theory/proofs.md.

Any direction v that depends on H gives ψ = ‖v‖ √(q / (⟨H, Σ₂^½v⟩² − q‖v‖²_Σ₂)). So each shortcut
here (variances rounded down, coordinates left out, a threshold found roughly) can cost tightness,
but never validity. For each norm the best threshold is the one with ⟨H, Σ₂^½v⟩ = q.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy import special

from boundcalc.geometry.base import OverBudget, Sampling, TooLarge
from boundcalc.model.spectrum.tail import Tail
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import EXACT_COUNT, Count, Floats, Real, log_float, mp, short
from boundcalc.numerics.quantiles import normal_upper
from boundcalc.numerics.search import root

_SEED = 210609276
_CHUNK = 2**16  # numbers at a time, which stay in the processor's cache
_CHEAP = 2_000_000  # up to this many numbers, draws beyond the fewest that suffice are worth it
_MOST_HELD = 5_000_000  # numbers in one draw, whose arrays then take about 400 MB
_MARGIN = 1.02  # a closed form needs no draws, so an estimate must beat it by this factor


def order_for(draws: int, level: float, failure: float) -> int:
    """The largest j for which the j-th largest draw is below the upper quantile at that level
    with probability at most `failure`."""
    return int(np.count_nonzero(special.bdtr(np.arange(min(draws, 200)), draws, level) <= failure))


def _log_complement(log_level: float) -> Real:
    """log(1 − level)."""
    return math.log1p(-math.exp(log_level)) if log_level > -700 else -mp.exp(log_level)


def _dot(left: np.ndarray, right: np.ndarray) -> Floats:
    """Row by row. BLAS would start threads, which cost more than they give on such rows."""
    return np.einsum("ij,ij->i", left, right)


def _threshold_where(rising: Callable[[float], float]) -> float:
    """The τ at which a rising function of τ is 0, or else the nearer end of a very wide range."""
    log_threshold = root(lambda x: rising(math.exp(x)), 0, 1, -400, 340, 1e-10)
    return math.exp(340 if log_threshold is None else log_threshold)


class Directions(ABC):
    """One norm's directions v, which have a threshold τ, on groups of equal variances.

    The largest variance is 1. The "inner product" is ⟨H, Σ₂^½v⟩, and a "score" is a value of |H|.
    """

    def __init__(self, tail: Tail, q: float, steps: int, reach: Count = EXACT_COUNT) -> None:
        self.q = q
        groups = tail.rounded_down(steps, reach)
        self.counts = [count for count, _ in groups]
        self.log_counts = np.array([log_float(count) for count in self.counts])
        self.deviations = np.sqrt([ratio for _, ratio in groups])

    @abstractmethod
    def typical(self, inner: float) -> float:
        """ψ with each sum at its mean, at the threshold whose inner product is `inner`."""

    @abstractmethod
    def sizes(self) -> list[int]:
        """How many of each group's largest |H| a draw needs."""

    @abstractmethod
    def sums(self, scores: Floats, deviations: Floats) -> tuple[Floats, Floats, Floats]:
        """For each row of |H|: ‖v‖, ⟨H, Σ₂^½v⟩ and ‖v‖²_Σ₂ of a good direction."""

    def scores(self, random: np.random.Generator, draws: int, sizes: list[int]) -> Floats:
        groups = zip(self.counts, sizes, strict=True)
        return np.hstack([_largest(random, draws, count, size) for count, size in groups if size])

    def reach(self) -> Count:
        """How many of the largest variances matter to a good direction."""
        return EXACT_COUNT

    def psi(self, random: np.random.Generator, draws: int, sizes: list[int]) -> Floats:
        """ψ at that many draws of H. It is infinite where the direction fails."""
        with np.errstate(all="ignore"):
            scores = self.scores(random, draws, sizes)
            norm, inner, energy = self.sums(scores, np.repeat(self.deviations, sizes))
            room = inner**2 - self.q * energy
            return np.where(room > 1e-9 * inner**2, norm * np.sqrt(self.q / room), np.inf)


def _largest(random: np.random.Generator, draws: int, count: Real, size: int) -> Floats:
    """The `size` largest of `count` values of |H|, by the spacings of order statistics."""
    if size == count:
        return abs(random.standard_normal((draws, size)))
    arrivals = np.cumsum(random.standard_exponential((draws, size)), axis=1)
    log_end: Floats | float = log_float(count)
    if count < 1e40:  # beyond, the last arrival equals the count to every digit of a float
        log_end = np.log(arrivals[:, -1:] + random.gamma(float(count + 1 - size), size=(draws, 1)))
    return -special.ndtri_exp(np.log(arrivals) - log_end - math.log(2))


class ThresholdDirections(Directions):
    """For ℓ1: v = sign(H)(√λ|H| − τ)₊/λ. The mean inner product counts the √λ|H| above τ."""

    def _log_above(self, threshold: float) -> Floats:
        return math.log(2) + special.log_ndtr(-np.minimum(threshold / self.deviations, 1e150))

    def _threshold(self, inner: float) -> float:
        def log_mean_inner(threshold: float) -> float:
            return float(np.logaddexp.reduce(self.log_counts + self._log_above(threshold)))

        return _threshold_where(lambda tau: math.log(inner) - log_mean_inner(tau))

    def typical(self, inner: float) -> float:
        threshold = self._threshold(inner)
        scores = threshold / self.deviations
        shares = special.softmax(self.log_counts + self._log_above(threshold))
        hazard = math.sqrt(2 / math.pi) / special.erfcx(scores / math.sqrt(2))
        overshoot = np.where(scores < 1e3, hazard - scores, 1 / np.maximum(scores, 1))
        return math.sqrt(self.q * float(shares @ (overshoot / self.deviations)) / threshold)

    def sizes(self) -> list[int]:
        self._start = self._threshold(self.q + 5 * math.sqrt(self.q) + 5)
        log_means = self.log_counts + self._log_above(self._start)
        means = np.exp(np.minimum(log_means, math.log(2 * self.q + 50)))
        wanted = [int(mean + 3 * math.sqrt(mean)) + (mean > 1e-3) for mean in means.tolist()]
        # A plain normal draw costs much less than an order statistic.
        return [int(c) if c <= 3 * s else s for c, s in zip(self.counts, wanted, strict=True)]

    def sums(self, scores: Floats, deviations: Floats) -> tuple[Floats, Floats, Floats]:
        values, slopes, squares = scores * deviations, scores / deviations, scores**2
        threshold = np.full((len(scores), 1), self._start)
        for _ in range(5):  # Newton's method, on a convex and piecewise linear function
            above = values > threshold
            update = (_dot(squares, above) - self.q) / np.einsum("ij,ij->i", slopes, above)
            threshold = np.fmax(update, 0)[:, None]
        image = np.maximum(scores - threshold / deviations, 0)  # |Σ₂^½v|
        return np.einsum("ij,j->i", image, 1 / deviations), _dot(scores, image), _dot(image, image)


class ClippedDirections(Directions):
    """For ℓ∞: v = H/√λ, clipped to [−τ, τ]."""

    def typical(self, inner: float) -> float:
        if self.log_counts.max() > 35:
            return math.inf  # every coordinate is drawn, and no budget reaches so many

        def mean_inner(threshold: float) -> float:
            unclipped = special.erf(threshold * self.deviations / math.sqrt(2))
            return float(np.exp(self.log_counts) @ unclipped)

        threshold = _threshold_where(lambda tau: math.log(mean_inner(tau) / inner + 1e-300))
        levels = np.minimum(threshold * self.deviations, 40)
        clipped = levels * math.sqrt(2 / math.pi) * np.exp(-(levels**2) / 2)
        clipped -= levels**2 * special.erfc(levels / math.sqrt(2))
        room = float(np.exp(self.log_counts) @ clipped) * self.q / inner
        return threshold / math.sqrt(room) if room > 0 else math.inf

    def sizes(self) -> list[int]:
        return [int(min(count, 10**18)) for count in self.counts]

    def sums(self, scores: Floats, deviations: Floats) -> tuple[Floats, Floats, Floats]:
        unclipped, slopes, squares = scores / deviations, scores * deviations, scores**2
        threshold = np.zeros((len(scores), 1))
        for _ in range(8):  # Newton's method, on a concave and piecewise linear function
            clipped = unclipped > threshold
            free = _dot(squares, ~clipped)
            update = (self.q - free) / _dot(slopes, clipped)
            threshold = np.fmin(update, unclipped.max(axis=1))[:, None]
        image = np.minimum(scores, threshold * deviations)
        return threshold[:, 0], _dot(scores, image), _dot(image, image)


class RidgeDirections(Directions):
    """For ℓ2: v = H√λ/(λ + τ). Only the length of H within each group matters."""

    def __init__(self, tail: Tail, q: float, steps: int, reach: Count = EXACT_COUNT) -> None:
        super().__init__(tail, q, steps, reach)
        self._counts = np.array([float(min(count, 1e120)) for count in self.counts])
        self._variances = self.deviations**2

    def _threshold(self, inner: float) -> float:
        def mean_inner(threshold: float) -> float:
            return float(self._variances / (self._variances + threshold) @ self._counts)

        return _threshold_where(lambda tau: math.log(inner / (mean_inner(tau) + 1e-300)))

    def typical(self, inner: float) -> float:
        return math.sqrt(self.q / inner / self._threshold(inner))

    def reach(self) -> Count:
        inner = self._counts * self._variances / (self._variances + self._threshold(self.q))
        order = np.argsort(self._variances)
        matters = np.cumsum(inner[order]) > 3e-4 * self.q
        needed = int(self._counts[order][matters].sum())
        return min(2 ** (needed.bit_length() // 8 * 8 + 8), EXACT_COUNT)  # round, for nearby n

    def sizes(self) -> list[int]:
        self._start = self._threshold(self.q)
        return [1] * len(self.counts)

    def scores(self, random: np.random.Generator, draws: int, sizes: list[int]) -> Floats:
        return np.sqrt(random.chisquare(self._counts, (draws, len(sizes))))

    def sums(self, scores: Floats, deviations: Floats) -> tuple[Floats, Floats, Floats]:
        threshold, squares = np.full((len(scores), 1), self._start), scores**2
        for _ in range(3):  # Newton's method in log τ; ψ is flat at its minimum, so few steps do
            kept = self._variances / (self._variances + threshold)
            step = (_dot(squares, kept) - self.q) / _dot(squares, kept * (1 - kept))
            threshold *= np.exp(np.clip(np.nan_to_num(step), -3, 3))[:, None]
        image = scores * self._variances / (self._variances + threshold)
        direction = image / deviations
        return np.sqrt(_dot(direction, direction)), _dot(scores, image), _dot(image, image)


def estimated_quantile(kind: type[Directions], tail: Tail, q: Real, log_level: float) -> Measured:
    """About what `sampled_quantile` will give, from no draws. It is no bound."""
    inner = float(q) + (normal_upper(log_level) + 0.7) * math.sqrt(2 * float(q))
    if tail.rank <= inner or tail.largest == mp.inf:
        return Measured(mp.inf, "estimate")
    directions = kind(tail, float(q), steps=60)
    if not 0 < np.logaddexp.reduce(directions.log_counts) - math.log(inner) < math.inf:
        return Measured(mp.inf, "estimate")
    return Measured(_MARGIN * directions.typical(inner) / mp.sqrt(tail.largest), "estimate")


def sampled_quantile(
    kind: type[Directions], tail: Tail, q: Real, log_level: float, sampling: Sampling
) -> Measured:
    """Bounds the upper quantile of ψ at that level, except with its share of that probability."""
    if estimated_quantile(kind, tail, q, log_level).value == mp.inf:
        return Measured(mp.inf, "Σ₂ has too few coordinates to draw on")
    reach = kind(tail, float(q), steps=60).reach()
    part = math.log(reach) / log_float(min(max(tail.rank, 2), EXACT_COUNT))
    # Where few of the variances matter, fewer steps can be finer ones.
    steps, reach = (int(900 * part) + 1, reach) if part < 0.5 else (600, EXACT_COUNT)
    directions = kind(tail, float(q), steps, reach)
    sizes = directions.sizes()
    if sum(sizes) > _MOST_HELD:
        held = short(sum(sizes), 2)
        raise TooLarge(f"each of its draws holds {held} numbers, and the limit is 5e6")
    log_failure = log_level + sampling.log_share
    fewest = mp.ceil(log_failure / _log_complement(log_level) + 1e-6)
    draws = max(fewest, min(8 * fewest, _CHEAP // sum(sizes)))
    if draws * sum(sizes) > sampling.budget:
        raise OverBudget(draws * sum(sizes), sampling.budget)
    draws = int(draws)
    order = order_for(draws, math.exp(log_level), math.exp(log_failure))
    random, worst = np.random.default_rng(_SEED), np.zeros(order)
    rows = min(max(32 if len(sizes) > 8 else 1, _CHUNK // sum(sizes)), _MOST_HELD // sum(sizes))
    for done in range(0, draws, rows):
        psi = directions.psi(random, min(rows, draws - done), sizes)
        worst = np.sort(np.append(worst, psi))[-order:]
    value = mp.mpf(float(worst[0])) * (1 + 1e-6) / mp.sqrt(tail.largest)  # 1e-6 covers rounding
    return Measured(value, f"sampled: number {order} from the top of {draws} seeded draws")
