"""J, the Chernoff bound on the density of the exact law, and its exponent K.

`places` has a column (log γ, log scale) for each denoiser, and `tilts` a column (τ, κ, ρ). An
`excess` is a risk less σ². All are in the units of the nodes.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from boundcalc.errors import ComputationError
from boundcalc.numerics.numbers import Floats
from boundcalc.prediction.law.nodes import Nodes
from boundcalc.prediction.law.ridge import TiltedRidge
from boundcalc.prediction.law.tilted import Drift, Tilted

_ROUNDING = 1e-12
_MOST_WORK = 30_000_000
UNSETTLED = "the integral over the exact law did not settle"
_CHUNK = 6000  # numbers in an array, so that the temporaries stay in the cache


@dataclass(frozen=True)
class Uncertainty:
    """How far the problem may be from the one that the nodes state."""

    noise: float = 0.0  # the relative error of σ²
    variances: float = 0.0  # the relative error of each variance
    trace: float = 0.0  # what the variances may have beyond that, in all
    energy: float = 0.0  # and what that adds to the signal


CERTAIN = Uncertainty()


@dataclass
class Density:
    """`noise` is σ², and `log_penalty` is log Λ. The nodes are refined as the tilts need it."""

    family: type[Tilted]
    nodes: Nodes
    n: int
    noise: float
    log_penalty: float
    uncertainty: Uncertainty
    work: int = 0  # how many coordinates have been tilted, to limit a search's time

    def largest_tau(self, log_scale: Floats, kappa: Floats) -> Floats:
        return self.family.largest_tau_1(self.nodes.points, log_scale, kappa) - 1 / (self.n + 1)

    def tilted(self, places: Floats, tilts: Floats, *, fine_only: bool = False) -> Tilted:
        points = self.nodes.fine if fine_only else self.nodes.points
        return self.family(points, places, tilts[0] + 1 / (self.n + 1), tilts[1], tilts[2])

    def noise_and_penalty(self, places: Floats) -> tuple[Floats, Floats]:
        """c = σ²/γ² and ℓ = Λ/θ."""
        p = self.family.p
        log_theta = (2 - p) * places[0] + p * places[1]
        return self.noise * np.exp(-2 * places[0]), np.exp(self.log_penalty - log_theta)

    def in_chunks(
        self, compute: Callable[[Floats, Floats], Floats], places: Floats, tilts: Floats
    ) -> Floats:
        """Along the last axis, which `places` shares with `tilts`."""
        each = places[0, ..., 0].size * len(self.nodes.points.rules)
        self.work += max(each * tilts.shape[1], _CHUNK)
        if self.work > _MOST_WORK:
            raise ComputationError(UNSETTLED)
        size = max(_CHUNK // each, 1)
        chunks = [slice(start, start + size) for start in range(0, tilts.shape[1], size)]
        return np.concatenate([compute(places[..., at], tilts[:, at]) for at in chunks], axis=-1)

    def _own_terms(self, c: Floats, ell: Floats, tilts: Floats) -> Floats:
        """The terms of K that are no sums over the coordinates, at an excess of 0."""
        _, kappa, rho = tilts
        by_noise = (1 / (self.n + 1) - kappa + kappa * kappa / 2) * c
        return np.array([by_noise, kappa * ell, -rho * float(self.n), ell * np.expm1(rho)])

    def _drift(self, tilted: Tilted, places: Floats) -> Drift:
        unknown = self.uncertainty
        if isinstance(tilted, TiltedRidge) and (unknown.variances or unknown.trace):
            energy, trace = np.array([[unknown.energy], [unknown.trace]]) * np.exp(-2 * places)
            return tilted.drift(unknown.variances, trace, energy)
        return Drift()

    def _exponent(self, places: Floats, tilts: Floats) -> Floats:
        tilted, (c, ell) = (
            self.tilted(places, tilts, fine_only=True),
            self.noise_and_penalty(places),
        )
        rows = np.array([sum(tilted.upper_parts()), *tilted.cumulants()]).sum(axis=1)
        tilted_ell = ell * np.exp(tilts[2])
        rows[0] += self._own_terms(c, ell, tilts).sum(axis=0) + self._drift(tilted, places).exponent
        rows[2] += (tilts[1] - 1) * c + ell
        rows[3] += tilted_ell - float(self.n)
        rows[6] += c
        rows[9] += tilted_ell
        # Where few coordinates are in doubt, this factor of J depends on ρ as much as K does.
        squares = tilted.active_squares()
        forced = tilted_ell + squares.sum(axis=0) + 1e-300
        share = (tilted_ell + (squares * tilted.idle).sum(axis=0)) / forced
        rows[3] += share
        rows[9] += share * (1 - share)
        return np.vstack([rows, np.log(forced)])

    def exponent(self, places: Floats, tilts: Floats, excess: float) -> Floats:
        """K, its derivatives in the tilts in the order of `Cumulants`, and log(ℓ′ + Σχ).

        The derivatives in ρ are of K plus that logarithm. All this only serves to choose tilts,
        and so leaves out the error of the quadrature.
        """
        rows = self.in_chunks(self._exponent, places, tilts)
        level = excess * np.exp(-2 * places[0])
        rows[0] -= tilts[0] * level
        rows[1] -= level
        return rows

    def count_variance(self, tilted: Tilted, tilted_ell: Floats) -> Floats:
        """V: at most the variance of the count, once any one coordinate is left out of it."""
        return tilted_ell + self.nodes.total(tilted.count_variance, -1) - 0.25

    def terms(self, places: Floats, tilts: Floats) -> tuple[Floats, Floats]:
        """Rows that add up to log J at an excess of 0, with every error at its upper end.

        The first rows are linear in 1/γ² at a fixed scale, and the second are the others.
        """
        tilted, total = self.tilted(places, tilts), self.nodes.total
        (c, ell), drift = self.noise_and_penalty(places), self._drift(tilted, places)
        own, tilted_ell = self._own_terms(c, ell, tilts), ell * np.exp(tilts[2])
        own += _ROUNDING * abs(own)
        by_noise = own[0] + self.uncertainty.noise * abs(own[0]) + own[2]
        sums = [
            own[1] + own[3] + drift.exponent,
            *map(self.nodes.upper_terms, tilted.upper_parts()),
        ]
        forced = tilted_ell + total(tilted.active_squares(), 1) + drift.sums
        variance = np.maximum(self.count_variance(tilted, tilted_ell) - drift.sums, 0)
        # The factor p turns dθ/θ into a step of the log scale.
        constant = math.log(2 * (self.n + 1) * self.family.p) - 1
        factors = np.log((forced + 1e-300) * special.i0e(variance)) + constant
        log_c = np.log(self.noise) - 2 * places[0]
        factors += tilted.log_largest_density(log_c, total, drift)
        if tilted.is_linear:
            return np.vstack([by_noise, *sums]), factors[None]
        return by_noise[None], np.vstack([factors, *sums])

    def log_bound(self, places: Floats, tilts: Floats) -> Floats:
        """log J at an excess of 0."""
        return self.in_chunks(lambda *at: np.vstack(self.terms(*at)).sum(axis=0), places, tilts)

    def excess_slope(self, places: Floats, tilts: Floats) -> Floats:
        """How fast log J falls with the excess."""
        return (tilts[0] - _ROUNDING * abs(tilts[0])) * np.exp(-2 * places[0])

    def refine(self, places: Floats, tilts: Floats, excess: float) -> None:
        """Cuts panels until the error of K costs little at these places, or none can be cut."""

        def exponent_and_gaps(places: Floats, tilts: Floats) -> Floats:
            terms = self.tilted(places, tilts).log_mgf
            own = self._own_terms(*self.noise_and_penalty(places), tilts).sum(axis=0)
            exponent = own + self.nodes.total(terms, 0) - excess * self.excess_slope(places, tilts)
            return np.vstack([exponent, self.nodes.gaps(terms)])

        while not self.nodes.is_exact:
            rows = self.in_chunks(exponent_and_gaps, places, tilts)
            gaps, tolerance = rows[1:], 0.03 + 0.2 * np.maximum(abs(rows[0]) - 8, 0)
            nodes, self.nodes = self.nodes, self.nodes.refined(gaps, tolerance)
            if nodes is self.nodes:
                break
            is_rough = gaps.sum(axis=0) > tolerance
            places, tilts = places[:, is_rough], tilts[:, is_rough]
