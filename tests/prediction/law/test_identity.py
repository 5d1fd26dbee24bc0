"""The law itself against plain simulation, and its bound J against the law."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

import boundcalc
from boundcalc.geometry.base import body_of
from boundcalc.model.instance import Instance
from boundcalc.model.spectrum.panels import Points
from boundcalc.prediction.law.lasso import TiltedLasso
from boundcalc.prediction.law.mixture import mixture_of
from boundcalc.prediction.law.ridge import TiltedRidge
from tests.prediction.law.plain import excess_risks, weighted_excess

VARIANCES, SIGNAL = np.array([2, 1, 0.5, 0.5, 0.2]), np.array([1, -0.5, 0, 0, 1])
CASES = [("l2", 2, 0), ("l2", 3, 0.2), ("l2", 7, 0.1), ("l1", 2, 0), ("l1", 3, 0.2)]


@pytest.mark.parametrize(("norm", "n", "penalty"), CASES)
def test_the_fit_is_that_mixture_of_denoisers(norm, n, penalty):
    stated = norm, VARIANCES, SIGNAL, n, 0.8, penalty
    proposal = stats.t(6, loc=[[0], [0]], scale=[[0.6], [1.1]])
    logs = proposal.rvs((2, 400_000), random_state=0)
    excess, weights = weighted_excess(*stated, *np.exp(logs))
    weights /= proposal.pdf(logs).prod(axis=0)
    levels = [0.1, 0.3, 0.5, 0.7, 0.9]
    quantiles = [*np.quantile(excess_risks(*stated, trials=4000), levels), np.inf]
    below = [np.mean(weights * (excess <= quantile)) for quantile in quantiles]
    assert below == pytest.approx([*levels, 1], abs=0.025)


@pytest.mark.parametrize(("norm", "n", "penalty"), CASES)
@pytest.mark.parametrize("tilts", [(0, 0, 0), (0.1, -0.2, 0.3), (-0.4, 0.3, -0.5)])
def test_the_bound_lies_just_above_the_density(norm, n, penalty, tilts):
    stated = {"eigenvalues": VARIANCES, "signal": SIGNAL, "sigma": 0.8, "penalty": penalty}
    instance = Instance(boundcalc.problem(norm=norm, n=n, **stated))
    with np.errstate(all="ignore"):
        mixture = mixture_of(instance, body_of(instance.problem).denoiser, -10.0)
        density, place, tilt = mixture.density(), mixture.centre[:, None], np.c_[list(tilts)]
        log_bound, slope = density.log_bound(place, tilt), density.excess_slope(place, tilt)
    energy, p = float(mixture.units.energy), int(norm[1])
    gamma, scale = np.exp(mixture.centre) * np.sqrt([energy, float(mixture.units.variance)])
    at = np.full((2, 100_000), [[gamma], [gamma ** (2 - p) * scale**p]])
    excess, weights = weighted_excess(norm, VARIANCES, SIGNAL, n, 0.8, penalty, *at)
    level = np.average(excess, weights=weights)
    mass = p * np.mean(weights * (tilts[0] * (excess - level) >= 0))
    assert 1 < math.exp(log_bound[0] - slope[0] * level / energy) / mass < 20


def moments_by_quadrature(p, scale, a, tau_1, kappa, rho):
    """log Z, then the tilted means of y², xy, b and bx², for a variance of 1."""

    def terms(h):
        if p == 2:
            chance = 1 / (1 + scale**2)
            y = chance * (h + a) - a
        else:
            y, chance = h - np.clip(h + a, -scale, scale), abs(h + a) > scale
        x, on = h - y, chance * math.exp(rho)
        both = on + 1 - chance
        tilt = math.exp(tau_1 * y * y + kappa * x * y - h * h / 2) / math.sqrt(2 * math.pi)
        return tilt * np.array([both, both * y * y, both * x * y, on, on * x * x])

    sums = integrate.quad_vec(terms, -60, 60, points=[-scale - a, scale - a], epsrel=1e-12)[0]
    return [math.log(sums[0]), *sums[1:] / sums[0]]


@pytest.mark.parametrize("family", [TiltedRidge, TiltedLasso])
@pytest.mark.parametrize("seed", range(12))
def test_the_closed_forms(family, seed):
    random = np.random.default_rng(seed)
    log_scale, log_a = random.uniform(-2, 2), random.uniform(-4, 2)
    tilts = random.uniform([-1, -1, -3], [0.3, 0.6, 3])
    point = Points(*np.c_[[0, 0, log_a, 0, 0, 0, np.nan, 0]])
    with np.errstate(all="ignore"):
        tilted = family(point, np.c_[[0, log_scale]], *tilts[:, None])
        ours = [tilted.log_mgf, *tilted.cumulants()[:3], tilted.active_squares()]
    expected = moments_by_quadrature(family.p, math.exp(log_scale), math.exp(log_a), *tilts)
    assert np.ravel(ours) == pytest.approx(expected, rel=1e-7, abs=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_the_charge_for_uncertain_variances_covers_their_effect(seed):
    random = np.random.default_rng(seed)
    variances, weights = np.exp(random.uniform(-6, 3, (2, 6)))
    rises = 1e-4 * random.random(6) * (random.random(6) < 0.5) + 1e-9
    tilts = random.uniform([-30, -30, -4], [0.2, 0.9, 4])[:, None]

    def tilted(variances):
        logs, nothing = np.log([variances, variances * weights**2]) / 2, np.zeros(6)
        return TiltedRidge(Points(nothing, *logs, *[nothing] * 5), np.zeros((2, 1)), *tilts)

    floor, ceiling = tilted(variances), tilted(variances + rises)
    drift = floor.drift(0, rises.sum(), rises @ weights**2)
    assert abs(ceiling.log_mgf - floor.log_mgf).sum() < drift.exponent
    assert abs(ceiling.active_squares() - floor.active_squares()).sum() < drift.sums
