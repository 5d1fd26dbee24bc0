import itertools

import numpy as np
import pytest
from scipy.linalg import null_space
from scipy.optimize import minimize

from boundcalc.errors import ComputationError
from boundcalc.geometry.abilities import LpNorm
from boundcalc.simulation.samplers.draws import generator, rotated_gaussian
from boundcalc.simulation.worst_case.ascent import DrawnProblem, worst_excess_estimate
from boundcalc.solvers.interpolators import least_norm
from boundcalc.solvers.programs import PrimalDual, certified
from tests.simulation.oracle import draw, highs_l1, highs_linf

JUNK = np.r_[1, np.full(599, 0.01)]


def problem(seed, n=20, variances=JUNK, sigma=1.0):
    return draw(np.random.default_rng(seed), n, variances, np.eye(len(variances))[0], sigma)


@pytest.mark.parametrize(("p", "oracle"), [(1, highs_l1), (np.inf, highs_linf)])
@pytest.mark.parametrize(
    ("n", "variances", "sigma"),
    [
        (20, JUNK, 1),
        (20, JUNK, 0),
        (20, np.ones(21), 1),
        (1, np.ones(9), 1),
        (15, np.arange(1.0, 400) ** -2, 0.1),
    ],
    ids=["junk", "no noise", "nearly square", "one sample", "power law"],
)
def test_agrees_with_highs(p, oracle, n, variances, sigma):
    for seed in range(3):
        matrix, target = problem(seed, n, variances, sigma)
        expected = oracle(matrix, target)
        weights = least_norm(matrix, target, LpNorm(p)).weights
        np.testing.assert_allclose(weights, expected, atol=1e-6 * np.abs(expected).max())


@pytest.mark.parametrize("p", [1.2, 1.5, 3, 8])
def test_agrees_with_a_general_minimiser(p):
    matrix, target = problem(0, 4, np.ones(10))
    particular, basis = np.linalg.lstsq(matrix, target)[0], null_space(matrix)
    found = minimize(lambda z: np.linalg.norm(particular + basis @ z, p), np.zeros(6), tol=1e-10)
    weights = least_norm(matrix, target, LpNorm(p)).weights
    np.testing.assert_allclose(weights, particular + basis @ found.x, atol=1e-4)


@pytest.mark.parametrize(
    ("p", "oracle"),
    [(1.0001, highs_l1), (2.0001, lambda x, y: np.linalg.lstsq(x, y)[0]), (1e5, highs_linf)],
)
def test_tends_to_the_limiting_norms(p, oracle):
    matrix, target = problem(1)
    expected = oracle(matrix, target)
    weights = least_norm(matrix, target, LpNorm(p)).weights
    np.testing.assert_allclose(weights, expected, atol=0.02 * np.abs(expected).max())


@pytest.mark.parametrize("p", [1, 1.5, 4, np.inf])
@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_the_scale_of_the_data_is_immaterial(p, scale):
    matrix, target = problem(2)
    expected = least_norm(matrix, target, LpNorm(p)).weights
    weights = least_norm(matrix * scale, target, LpNorm(p)).weights
    np.testing.assert_allclose(weights * scale, expected, atol=1e-7)


@pytest.mark.parametrize("p", [1, 1.5, np.inf])
def test_a_spike_is_resolved_beside_weights_of_1e12(p):
    """As the tail's variance falls, the spike's weight settles, so 1e-12 stands for 1e-24."""
    rng = generator(0)
    standard, noise = rotated_gaussian(rng, 1, 20, 600)[0], rng.standard_normal(20)
    spikes = []
    for tail in (1e-12, 1e-24):
        matrix = standard * np.sqrt(np.r_[1, np.full(599, tail)])
        spikes.append(least_norm(matrix, matrix[:, 0] + noise, LpNorm(p)).weights[0])
    assert spikes[1] == pytest.approx(spikes[0], abs=1e-4)


@pytest.mark.parametrize("p", [1, 1.5, np.inf])
def test_the_check_rejects_wrong_answers(p):
    matrix, target = problem(3)
    norm = LpNorm(p)
    good = least_norm(matrix, target, norm)
    with pytest.raises(ComputationError, match="residual"):
        certified(matrix, target, PrimalDual(good.weights * (1 - 1e-8), good.dual), norm)
    with pytest.raises(ComputationError, match="duality gap"):
        certified(matrix, target, PrimalDual(np.linalg.lstsq(matrix, target)[0], good.dual), norm)
    part = least_norm(matrix[:, :100], target, norm)
    with pytest.raises(ComputationError, match="duality gap"):
        certified(matrix, target, PrimalDual(np.pad(part.weights, (0, 500)), part.dual), norm)


@pytest.mark.parametrize("p", [1e6, np.inf])
def test_a_pooled_norm_does_not_overflow(p):
    assert LpNorm(p, pooled=2)(np.array([1e200, 3e200, -4e200])) == pytest.approx(5e200)


def vertices(matrix, target, p, radius):
    """Every vertex of {Xw = Y, ‖w‖ ≤ radius}, by enumeration."""
    n, d = matrix.shape
    for free in map(list, itertools.combinations(range(d), n + (p == 1))):
        tied = [j for j in range(d) if j not in free]
        for signs in itertools.product((-1, 1), repeat=len(free if p == 1 else tied)):
            weights = np.zeros(d)
            if p == 1:
                system = np.vstack([matrix[:, free], signs])
                weights[free] = np.linalg.solve(system, np.append(target, radius))
            else:
                weights[tied] = radius * np.array(signs)
                weights[free] = np.linalg.solve(matrix[:, free], target - matrix @ weights)
            if np.linalg.norm(weights, p) <= radius * (1 + 1e-9):
                yield weights


@pytest.mark.parametrize("p", [1, np.inf])
def test_the_worst_case_estimate_is_low_but_close(p):
    variances, signal = np.r_[2, 1, np.full(5, 0.2)], np.eye(7)[0]
    ratios = []
    for seed in range(8):
        matrix, target = problem(seed, 3, variances)
        regression = DrawnProblem(matrix, target, variances, signal, LpNorm(p))
        least = least_norm(matrix, target, LpNorm(p))
        radius = 1.5 * np.linalg.norm(least.weights, p)
        exact = max(variances @ (w - signal) ** 2 for w in vertices(matrix, target, p, radius))
        ratios.append(worst_excess_estimate(regression, least, radius) / exact)
    assert max(ratios) <= 1 + 1e-8
    assert np.median(ratios) > 0.9
