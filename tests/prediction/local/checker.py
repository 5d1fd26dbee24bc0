"""Confirms a local row from its JSON, by the formulas of docs/theory/local-bounds.md alone."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from tests.prediction.local.sums import NAMES, mp, sums

ROUNDING = 1e-14  # of this module's own sums, a hundredth of the least margin that boundcalc leaves


class Refuted(AssertionError):
    pass


def require(what, larger, smaller):
    """Each side is a list of terms."""
    slack = mp.fsum(larger) - mp.fsum(smaller)
    size = mp.fsum(map(abs, [*larger, *smaller]))
    if not (mp.isfinite(size) and slack >= -ROUNDING * size):
        raise Refuted(f"{what} fails by {mp.nstr(-slack / size, 3)} of its size")


def upper_quantile(level):
    return -mp.mpf(float(special.ndtri_exp(float(mp.log(level)))))


def mean_chi(m):
    if m > 1e40:
        return mp.sqrt(m)
    return mp.sqrt(2) * mp.exp(mp.loggamma((m + 1) / 2) - mp.loggamma(m / 2)) if m else 0


@dataclass
class Checker:
    blocks: list
    p: float
    n: int
    sigma: float
    delta: float
    noise: str = "gaussian"
    ball: float | None = None

    def confirm(self, row):
        """Raises `Refuted` unless the row's certificate proves its bound."""
        proof, kind, bound = row["certificate"], row["id"], mp.mpf(row["bound"])
        level, ends = mp.mpf(proof["level"]), proof["existence"]
        ends = [
            {**end, **{k: mp.mpf(end[k]) for k in ("noise_length", "norm", "distance")}}
            for end in ends
        ]
        spent = level if kind == "local-norm" else 2 * level
        self._noise([end["noise_length"] for end in ends], self.delta - spent, kind != "local-norm")
        z = upper_quantile(level)
        zeta = z * mp.ncdf(z) + mp.npdf(z)
        for end in ends:
            self._existence(end, zeta)
        if kind == "local-norm":
            return require("the bound", [bound], [ends[-1]["norm"]])
        if "exclusion" not in proof:  # the ball is the single point w* = 0
            require(
                "the ball", [0], [ends[-1]["norm"], self.ball if kind == "local-uniform" else 0]
            )
            return require("the bound", [bound], [0])
        exclusion = {name: mp.mpf(value) for name, value in proof["exclusion"].items()}
        alpha, is_floor = exclusion["distance"], kind == "local-floor"
        sides = [bound], [mp.mpf(self.sigma) ** 2, alpha**2]
        require("the bound", *(sides[::-1] if is_floor else sides))
        if not 0 <= exclusion["angle"] <= mp.pi / 2:
            raise Refuted("the angle is out of range")
        if not is_floor and not all(alpha > end["distance"] for end in ends):
            raise Refuted("the interpolator is not inside the sphere")
        least = mp.mpf(self.ball) if kind == "local-uniform" else 0
        balls = [(end["noise_length"], max(least, end["norm"])) for end in ends]
        if "norm_multiplier" in exclusion and not is_floor and self.p == 2:
            return self._second_form(exclusion, balls, zeta)
        return self._exclusion(exclusion, balls, zeta, is_floor)

    def _noise(self, lengths, level, both_sides):
        """Other laws' lengths have tests of their own."""
        n, sigma = mp.mpf(self.n), mp.mpf(self.sigma)
        require("the level", [level, self.delta], [self.delta])
        if not sigma or self.noise == "rademacher":
            require("s₂", [lengths[-1]], [sigma * mp.sqrt(n)])
            if both_sides:
                require("s₁", [sigma * mp.sqrt(n)], [lengths[0]])
        elif self.noise == "gaussian":
            # JSON rounds them, by far less than the certificates can spare.
            low, high = lengths[0] * (1 - 1e-15), lengths[-1] * (1 + 1e-15)
            low, high = (low / sigma) ** 2 / 2, (high / sigma) ** 2 / 2
            if n <= 10**5:
                tails = (
                    special.gammainc(self.n / 2, float(low)),
                    special.gammaincc(self.n / 2, float(high)),
                )
            else:
                tails = _far_gamma(n / 2, low), _far_gamma(n / 2, high)
            require("the noise's level", [level * (1 + 1e-9)], tails[not both_sides :])
            if (low > n / 2 and both_sides) or high < n / 2 - 1:
                raise Refuted("a noise length is on the wrong side")

    def _totals(self, parameters):
        scale, level = mp.mpf(parameters["scale"]), mp.mpf(parameters["noise_level"])
        each = [sums(block, self.p, scale, level) for block in self.blocks]
        return scale, level, each, {k: mp.fsum(one[k] for one in each) for k in NAMES}

    def _loss(self, block, m, inner):
        if self.p == 2:
            return inner * (1 - mean_chi(m - bool(np.any(block.signal))) / mp.sqrt(m))
        return min(inner, 2 + mp.pi * mp.log(1 + m / mp.pi))

    def _signal_norm(self):
        parts = [block.arrays() for block in self.blocks]
        if self.p == math.inf:
            return max(abs(signal).max() for _, _, signal in parts)
        total = mp.fsum(count @ abs(signal) ** self.p for count, _, signal in parts)
        return total ** (1 / mp.mpf(self.p))

    def _existence(self, end, zeta):
        if "scale" not in end:
            require("s = 0", [0], [end["noise_length"]])
            return require("B ≥ ‖w*‖", [end["norm"]], [self._signal_norm()])
        scale, level, each, total = self._totals(end)
        rest, loss = dict.fromkeys(NAMES, mp.zero), 0
        for block, one in zip(self.blocks, each, strict=True):
            m = block.count if block.is_flat else block.flat_count if self.p == 2 else None
            if m and m < mp.mpf(end["fixed_blocks_below"]):
                loss += self._loss(block, m, one["I"])
            else:
                rest = {name: rest[name] + one[name] for name in NAMES}
        shares = {
            k: mp.mpf(end["shares"][name])
            for k, name in zip("ACI", ("squares", "penalty", "inner"), strict=True)
        }
        left = 1 - mp.fsum(shares.values())
        if left <= 0 or min(shares.values()) < 0:
            raise Refuted("the shares are out of range")
        margin = {
            k: mp.sqrt((1 - share) / share * rest[f"var {k}"]) if rest[f"var {k}"] else 0
            for k, share in shares.items()
        }
        a, partial = (level * mp.sqrt(part["A"] + margin["A"]) for part in (total, rest))
        size = 1 if self.p == math.inf else (total["C"] + margin["C"]) ** (1 / mp.mpf(self.p))
        require("the distance", [end["distance"]], [a])
        require("the norm", [end["norm"]], [size * level / scale])
        reach = mp.sqrt(end["noise_length"] ** 2 + self.n * a**2)
        median = max(upper_quantile(left), 0) * partial
        costs = [level * loss, level * margin["I"], reach, zeta * a, median]
        return require("existence", [level * total["I"]], costs)

    def _slope(self, angle):
        return mp.sqrt(max(self.n - mp.mpf(1.5), 0)) * mp.sin(angle)

    def _exclusion(self, exclusion, balls, zeta, is_floor):
        scale, level, _, total = self._totals(exclusion)
        alpha, angle = exclusion["distance"], exclusion["angle"]
        dual = scale * (1 if self.p == 1 else total["dual"] ** (1 - 1 / mp.mpf(self.p)))
        gap = mp.sqrt(total["A"]) - self._slope(angle)
        if is_floor:
            gap = (gap + mp.sqrt(gap**2 + 2)) / 2
        for s, radius in balls:
            gains = [s * mp.cos(angle), level * total["pull"]]
            require("exclusion", gains, [radius * dual, alpha * zeta, alpha * gap])

    def _second_form(self, exclusion, balls, zeta):
        alpha, angle = exclusion["distance"], exclusion["angle"]
        rho, nu, total = exclusion["norm_multiplier"], exclusion["distance_multiplier"], 0
        for block in self.blocks:
            count, variance, signal = block.arrays()
            ratio, product = (x if block.is_flat else float(x) for x in (nu / rho, nu * rho))
            if not (rho > 0 and variance.max() * ratio < 1):
                raise Refuted("the multipliers are out of range")
            total += count @ (variance * (signal**2 * product + 1) / (1 - variance * ratio)) / rho
        for s, radius in balls:
            gains = [s * mp.cos(angle), alpha * self._slope(angle), nu * alpha**2 / 2]
            require("the second form", gains, [alpha * zeta, rho * radius**2 / 2, total / 2])


def _far_gamma(shape, x):
    """The smaller tail of a gamma law, by two terms of Temme's expansion."""
    excess = x / shape - 1
    eta = mp.sqrt(2 * (excess - mp.log1p(excess)))
    z = eta * mp.sqrt(shape)
    if z > 100:
        return 0
    return mp.ncdf(-z) + mp.npdf(z) / mp.sqrt(shape) * (1 / abs(excess) - 1 / eta)
