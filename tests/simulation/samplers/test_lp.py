import math

import mpmath
import numpy as np
import pytest
from scipy.special import ndtri_exp
from scipy.stats import ortho_group

from boundcalc.errors import ComputationError
from boundcalc.simulation.samplers import lp
from boundcalc.simulation.samplers.draws import generator
from boundcalc.solvers.interpolators import least_norm
from tests.simulation.oracle import agreement, design_of, draw, expanded, trials_of


def plain(design, trials):
    """Unrotated X in full. The solver has its own tests against HiGHS."""
    rng = np.random.default_rng(7)
    variances, signal = expanded(design)
    basis = design.basis.columns
    rows = []
    for _ in range(trials):
        matrix, target = draw(rng, design.n, variances, signal, design.sigma)
        full = matrix if basis is None else matrix @ basis.T
        weights = least_norm(full, target, design.norm).weights
        error = (weights if basis is None else weights @ basis) - signal
        norms = np.linalg.norm(weights, design.norm.p), np.linalg.norm(weights)
        rows.append([design.sigma**2 + variances @ error**2, *norms])
    return np.array(rows).T


def assert_same_law(found, expected):
    assert not found.failed.any()
    for values, reference in zip(
        (found.risk, found.norm, found.euclidean_norm), expected, strict=True
    ):
        assert agreement(values, reference) > 1e-3


@pytest.mark.parametrize(
    "basis", [None, ortho_group.rvs(14, random_state=1)], ids=["diag", "dense"]
)
def test_rotating_the_samples_keeps_the_law(basis):
    design = design_of(5, 4 / np.arange(1, 15) ** 2, [1, 1], p=1, basis=basis)
    assert_same_law(trials_of(design, 500, method="dense"), plain(design, 500))


@pytest.mark.parametrize(
    "blocks", [[(20_000, 0.05)], [(5000, 0.06), (15_000, 0.05)]], ids=["one block", "two blocks"]
)
def test_columns_on_demand_have_the_law_of_dense_simulation(blocks):
    design = design_of(8, [1], [1], blocks, p=1)
    found = lp.on_demand_trials(design, generator(0), 500, ())
    assert_same_law(found, plain(design, 500))


def test_one_sample_on_demand_follows_the_law_of_a_gaussian_maximum():
    """With n = 1 and no signal, ‖ŵ‖₁ = |ξ|/max|x|, and ξ is the first draw after X."""
    design = design_of(1, [], [], [(1e30, 1)], p=1)
    rng = np.random.default_rng(0)
    maxima = -ndtri_exp(np.log(rng.standard_exponential(5000) / 2e30))
    found = [
        abs(generator(seed).standard_normal())
        / lp.on_demand_trials(design, generator(seed), 1, ()).norm[0]
        for seed in range(400)
    ]
    assert agreement(found, maxima) > 1e-3


@pytest.mark.parametrize("log_count", [1e3, 1e6, 1e10])
def test_astronomical_blocks_approach_their_limit(log_count):
    """‖ŵ‖₁ tends to ‖ξ‖₂/√(2λ log D) when there is nothing but the block."""
    design = design_of(20, [], [], [(mpmath.exp(log_count), 1)], p=1)
    found = lp.on_demand_trials(design, generator(0), 1, ())
    limit = np.linalg.norm(generator(0).standard_normal(20)) / math.sqrt(2 * log_count)
    assert found.norm[0] == pytest.approx(limit, rel=10 / log_count + 1e-8)


@pytest.mark.parametrize("sigma", [0.0, 1.0])
def test_spikes_over_an_astronomical_block_are_solved(sigma):
    design = design_of(30, [1, 1, 1], [1, -1], [(mpmath.exp(900), 1 / 900)], sigma, p=1)
    found = trials_of(design, 10, method="on-demand", radii=(10.0,))
    assert np.all(found.worst_risk[:, 0] > found.risk)
    if sigma == 0:
        np.testing.assert_allclose(found.norm, 2, rtol=1e-8)


@pytest.mark.parametrize(("p", "variance"), [(1.5, 0.01), (np.inf, 1e-5)])
def test_the_large_d_limit_is_close_to_dense_simulation(p, variance):
    design = design_of(4, [1, 0.5], [1, 1], [(1000, variance), (500, 2 * variance)], p=p)
    assert_same_law(lp.pooled_trials(design, generator(0), 250, ()), plain(design, 250))


def test_the_large_d_limit_at_p_2_is_the_compressed_sampler():
    design = design_of(1000, [1, 0.5], [1, 1], [(1e9, 3e-7)])
    exact = trials_of(design, 3000, method="compressed", radii=(3.0,))
    limit = lp.pooled_trials(design, generator(0), 200, (3.0,))
    assert_same_law(limit, (exact.risk, exact.norm, exact.norm))
    assert 0.9 < limit.worst_risk.mean() / exact.worst_risk.mean() < 1.01


def test_a_failed_solve_keeps_its_trial(monkeypatch):
    calls = iter(range(99))

    def flaky(*arguments):
        if next(calls) == 1:
            raise ComputationError("planted")
        return least_norm(*arguments)

    monkeypatch.setattr(lp, "least_norm", flaky)
    found = lp.dense_trials(design_of(3, np.ones(9), p=1), generator(0), 3, ())
    assert list(found.failure) == [None, "planted", None]
    assert list(np.isnan(found.risk)) == [False, True, False]


def test_the_worst_case_on_demand_comes_near_its_limit():
    """As log D grows, sup L tends to (B·width)²/n, by a spike's weight that ŵ never explores."""
    n, log_count, radius = 30, 1e6, 1.5
    design = design_of(n, [1e4], [0], [(mpmath.exp(log_count), n / (2 * log_count))], p=1)
    found = trials_of(design, 20, method="on-demand", radii=(radius,))
    assert np.nanmedian(found.worst_risk) == pytest.approx(radius**2, rel=0.25)
