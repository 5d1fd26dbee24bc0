"""The denoisers of ℓp for 1 < p ≤ ∞, by a quadrature in H."""

import math
from fractions import Fraction

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.model.spectrum.panels import Points
from boundcalc.numerics.numbers import Floats
from boundcalc.prediction.denoisers.base import Denoiser, signals

_CHUNK = 64  # points at a time
_RULES = {order: np.polynomial.legendre.leggauss(order) for order in (5, 10, 13)}
_REACH = 10.5  # of |H|, beyond which the normal density is negligible
_LOG_RATIOS = -1200.0, 400.0  # of r, beyond which z is 0 or u to every digit


class ShrinkageDenoiser(Denoiser):
    """u = μ + H is folded at 0, and splits into z = rω and x = u − z."""

    has_quadrature = True

    def __init__(self, p: Fraction | None) -> None:
        """None stands for ∞."""
        dual = Fraction(1) if p is None else p / (p - 1)
        self.p, self.q, self.exponent = float(p or math.inf), float(dual), dual / 2
        self.quick_points = 50 if p else 150

    def _split(self, u: Floats, log_r: Floats) -> tuple[Floats, Floats, Floats]:
        """log z, x, and the logarithm of a term of `Moments.powers`, from rω + ω^(p−1)/r = u."""
        log_u, power = np.log(u + 1e-300), self.p - 1
        if power == math.inf:
            x = np.maximum(u - np.exp(log_r), 0)
            return np.minimum(log_u, log_r), x, log_r + np.log(x + 1e-300)
        log_w = np.minimum(log_u - log_r, (log_u + log_r) / power)
        for _ in range(60):  # Newton's method on a convex function, from above
            z, x = np.exp(log_w + log_r - log_u), np.exp(power * log_w - log_r - log_u)
            excess = np.log(z + x)
            log_w -= excess * (z + x) / (z + power * x)
            if not excess.max() > 1e-9 * min(power, 1 / power):
                return log_w + log_r, np.exp(power * log_w - log_r), self.p * log_w
        raise ComputationError("the ℓp denoiser did not converge")

    def _edges(self, mu: Floats, log_r: Floats, log_counts: Floats, quick: bool) -> Floats:
        """The ends of the panels in H. They crowd near u = 0, and near the turn where z = x."""
        grid = np.linspace(-_REACH, _REACH, 9 if quick else 15)
        if self.p == math.inf:
            parts = [grid + 0 * mu, np.exp(np.minimum(log_r, 200)) - mu]
        else:
            turn = np.exp(np.clip(log_r * self.p / (self.p - 2), -300, 300))
            near = np.geomspace(0.5, 0.02 if quick else 1e-7, 2 if quick else 11)
            # The turn is as sharp as the power of the part that levels off.
            width = min(self.p - 1, 1 / (self.p - 1))
            sharp = 0.5 ** np.arange(1, 3 - math.log2(width), 3 if quick else 1.5)
            parts = [grid + 0 * mu, near - mu, turn * (1 + np.r_[0, sharp, -sharp, 1, 2]) - mu]
            if self.q > 4:  # z then grows so fast that the mass lies far out, or at the turn
                peak = np.minimum(np.sqrt(mu**2 / 4 + 2 * self.q) - mu / 2, turn - mu)
                peak = np.clip(peak, 0, np.sqrt(2 * np.maximum(log_counts, 0) + 200))
                steps = np.geomspace(0.25, 12, 4 if quick else 8) / (1 + peak)
                parts += [peak + grid, peak / math.sqrt(2) + grid, peak + steps, peak - steps]
        return np.sort(
            np.maximum(np.hstack([*parts, -np.minimum(mu, _REACH)]), -np.minimum(mu, 40))
        )

    def _by_rule(self, points: Points, log_scale: float, log_level: float, order: int) -> Floats:
        mu, log_counts = signals(points, log_level)[:, None], points.log_counts[:, None]
        log_r = np.clip(points.log_deviations[:, None] - log_scale, *_LOG_RATIOS)
        edges = self._edges(mu, log_r, log_counts, order == min(_RULES))
        edges = np.minimum(edges, np.sqrt(2 * np.maximum(log_counts, 0) + 1500))
        (places, weights), halves = _RULES[order], np.diff(edges)[..., None] / 2
        h = (edges[:, :-1, None] + halves * (places + 1)).reshape(len(mu), -1)
        log_weights = np.log(halves * weights / math.sqrt(2 * math.pi) + 1e-300).reshape(h.shape)
        log_weights += log_counts - h**2 / 2
        log_z, x, log_term = self._split(np.hstack([mu, mu + h]), log_r)
        z, term = np.exp(log_z), np.exp(np.minimum(log_term, 340))
        (z0, z), (x0, x), (term0, term) = ((v[:, :1], v[:, 1:]) for v in (z, x, term))
        # Summands are taken less their values at H = 0, so that no variance cancels.
        y0, rise = np.where(z0 < x0, z0 - mu, -x0), np.where(z + z0 < x + x0, z - z0, h - (x - x0))
        weight = np.exp(np.minimum(log_weights, 600))
        mirror, mirrored = np.exp(-2 * mu * (mu + h)), -2 * mu - h
        change, fall = term - term0, -z - z0
        # With no signal, a count may be too large for a float and z too small.
        silent = mu == 0
        weighted_z = np.exp(np.minimum(log_z[:, 1:] + log_weights, 600))
        weighted_term = np.exp(np.minimum(log_term[:, 1:] + log_weights, 600))
        up = np.where(silent, weighted_z, rise * weight)
        down = np.where(silent, -weighted_z, fall * weight * mirror)
        changed = np.where(silent, weighted_term, change * weight) * (1 + mirror)

        def mean(above: Floats | float, below: Floats | float) -> Floats:
            """Of y − y₀ times this factor."""
            return (up * above + down * below).sum(axis=1)

        count, wide_up, wide_down = (
            np.exp(np.clip(log_counts, -690, 600)),
            rise + 2 * y0,
            fall + 2 * y0,
        )
        inner, squares, total = mean(h, mirrored), mean(wide_up, wide_down), changed.sum(axis=1)
        inner_second = mean(h**2 * wide_up, mirrored**2 * wide_down)
        squares_second = mean(rise * wide_up**2, fall * wide_down**2)
        count, y0, mu = count[:, 0], y0[:, 0] * ~silent[:, 0], mu[:, 0]
        return np.array(
            [
                inner,
                count * y0**2 + squares,
                count * term0[:, 0] * (mu > 0) + total,
                mu * (x * weight * -np.expm1(-2 * mu[:, None] * (mu[:, None] + h))).sum(axis=1),
                count * y0**2 + inner_second - inner * (inner / count),
                squares_second - squares * (squares / count),
                (changed * change).sum(axis=1) - total * (total / count),
            ]
        )

    def _in_chunks(self, points: Points, log_scale: float, log_level: float, order: int) -> Floats:
        size = len(points.rules)
        parts = np.array_split(np.arange(size), 1 + size // _CHUNK)
        return np.hstack(
            [self._by_rule(points.where(p), log_scale, log_level, order) for p in parts]
        )

    def terms(self, points: Points, log_scale: float, log_level: float, *, quick: bool) -> Floats:
        return self._in_chunks(points, log_scale, log_level, min(_RULES) if quick else max(_RULES))

    def terms_and_errors(
        self, points: Points, log_scale: float, log_level: float
    ) -> tuple[Floats, Floats]:
        fine, coarse = (self._in_chunks(points, log_scale, log_level, order) for order in (13, 10))
        return fine, abs(fine - coarse)
