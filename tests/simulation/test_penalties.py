"""Ridge and the lasso, against scikit-learn on plainly drawn data."""

import dataclasses

import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import Lasso, Ridge

import boundcalc
from boundcalc.model.noise import Noise
from boundcalc.simulation.samplers import euclidean, lp, matrix_free
from boundcalc.simulation.samplers.draws import generator
from tests.simulation.oracle import agreement, design_of, draw, expanded, plain_l2


def drawn_by(sampler, design, size):
    method = sampler.method(design)
    trials = method.draw(design.with_listed(method.to_list), generator(5), size, ())
    assert not trials.failed.any(), set(trials.failure)
    return trials


def fitted_by(model, design, trials):
    """Risks and norms."""
    rng, (variances, signal) = np.random.default_rng(0), expanded(design)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        samples = (draw(rng, design.n, variances, signal, design.sigma) for _ in range(trials))
        fits = np.array([model.fit(*sample).coef_.copy() for sample in samples])
    norms = np.linalg.norm(fits, design.norm.p, axis=1)
    return design.sigma**2 + (fits - signal) ** 2 @ variances, norms


RIDGES = {
    "wide": design_of(9, [2, 0.5], [1, -1], [(20, 0.1)], penalty=0.05),
    "square": design_of(12, [1], [1], [(11, 1)], penalty=0.01),
    "tall": design_of(25, [1], [2], [(6, 0.3)], penalty=0.2),
    "short recursion": design_of(30, [1], [1], [(60, 0.01)], penalty=3),
}


@pytest.mark.parametrize("design", RIDGES.values(), ids=RIDGES)
def test_every_l2_sampler_has_the_law_of_ridge(design):
    risk, norm = plain_l2(design, 2000)
    for sampler in (euclidean.COMPRESSED, euclidean.GRAM, matrix_free.SAMPLER):
        trials = drawn_by(sampler, design, 2000)
        assert agreement(trials.risk, risk) > 1e-3
        assert agreement(trials.norm, norm) > 1e-3


def test_the_plain_ridge_of_these_tests_is_that_of_scikit_learn():
    design = RIDGES["wide"]
    expected = fitted_by(Ridge(9 * 0.05, fit_intercept=False), design, 3)
    np.testing.assert_allclose(plain_l2(design, 3, seed=0), expected)


def test_streamed_ridge_has_the_plain_law(monkeypatch):
    monkeypatch.setattr(euclidean, "_STORED_ENTRIES", 0)
    design = design_of(5, np.arange(1, 41) ** -0.5, np.full(40, 0.3), penalty=0.7)
    risks = [euclidean.gram_trials(design, generator(seed), 1, ()).risk[0] for seed in range(500)]
    assert agreement(risks, plain_l2(design, 1500)[0]) > 1e-3


def test_rows_that_are_left_out_keep_their_share_of_the_noise():
    """With one feature and no signal, ŵ = ⟨x, ξ⟩/(‖x‖² + Λ)."""
    design = design_of(3, [1], [0], penalty=0.5)
    trials = drawn_by(euclidean.GRAM, dataclasses.replace(design, noise=Noise("rademacher")), 4000)
    x = np.random.default_rng(0).standard_normal((4000, 3))
    assert agreement(trials.norm, abs(x.sum(axis=1)) / (np.sum(x**2, axis=1) + 1.5)) > 1e-3


@pytest.mark.parametrize(
    ("n", "ratio", "penalty"), [(1e6, 4, 1.6), (1e6, 1, 0.01), (1e12, 0.5, 0.1)]
)
def test_isotropic_ridge_has_its_closed_form_at_any_size(n, ratio, penalty):
    """The limit of Dobriban and Wager (2018), from the Marchenko-Pastur law, at σ = ‖w*‖ = 1."""
    slope = 1 - ratio + penalty
    root = np.sqrt(slope**2 + 4 * ratio * penalty)
    m = (root - slope) / (2 * ratio * penalty)
    derivative = m * (1 + ratio * m) / root
    expected = 1 + penalty**2 * derivative + ratio * (m - penalty * derivative)
    problem = boundcalc.problem(n=int(n), d=int(n * ratio), penalty=penalty)
    found = boundcalc.simulate(problem, trials=200, theorems="none")
    assert (found.method, found.interpolates, found.heavy_tailed) == ("compressed", False, False)
    assert abs(found.risk.mean - expected) < 4 * found.risk.stderr < 1e-3 * expected
    assert found.risk.floor < expected < found.risk.guarantee


def test_grouped_ridge_agrees_with_the_prediction():
    found = boundcalc.simulate(
        boundcalc.problem(n=2000, spectrum="inf: i^-1.5", penalty=1e-4), theorems="none", trials=300
    )
    assert "grouped" in found.approximations[0]
    assert abs(found.risk.mean - found.evaluation.predicted.risk) < 4 * found.risk.stderr


@pytest.mark.parametrize(
    ("sampler", "design"),
    [
        (lp.dense_trials, design_of(10, 1 / np.arange(1, 31), [1, -1], p=1, penalty=0.1)),
        (lp.dense_trials, design_of(30, np.ones(6), [1, 0.2], p=1, penalty=0.15)),
        (lp.on_demand_trials, design_of(6, [1], [1], [(3000, 0.1)], p=1, penalty=0.25)),
    ],
    ids=["wide", "tall", "on demand"],
)
def test_the_lasso_has_the_law_of_scikit_learn(sampler, design):
    model = Lasso(design.total_penalty / design.n, fit_intercept=False, tol=1e-6, max_iter=10**5)
    risk, norm = fitted_by(model, design, 400)
    trials = sampler(design, generator(0), 400, ())
    assert not trials.failed.any()
    assert agreement(trials.risk.round(9), risk.round(9)) > 1e-3
    assert agreement(trials.norm, norm) > 1e-3


def test_a_penalised_run_tests_no_bound_on_interpolators(cli):
    stated = ("-d", 1200, "--signal", "10: 1/2", "-n", 300, "--penalty", 1.6, "-B", 5)
    answer = cli("simulate", *stated, "--trials", 200, "--format", "json").json
    assert [(row["id"], row["verdict"]) for row in answer["results"]] == [("law-risk", "covered")]
    assert (answer["worst_risk"], answer["plug_in"]) == (None, None)
    assert answer["risk"]["mean"] == pytest.approx(3.078051, abs=4 * answer["risk"]["stderr"])
