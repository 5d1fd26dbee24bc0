"""The sampler with no solver, against HiGHS and scikit-learn on plainly drawn data."""

import dataclasses
import tracemalloc

import mpmath
import numpy as np
import pytest
from scipy import sparse, stats
from scipy.optimize import linprog
from sklearn.linear_model import Lasso

import boundcalc
from boundcalc.model.noise import Noise
from boundcalc.simulation import planning
from boundcalc.simulation.samplers import lp
from boundcalc.simulation.samplers.draws import generator
from boundcalc.simulation.samplers.exact_law.sampler import SAMPLER, ExactLaw, groups_of
from boundcalc.simulation.samplers.exact_law.truncated import sums_above, sums_between
from tests.simulation.oracle import agreement, design_of, expanded

PURSUIT = design_of(3, [2, 0.5, 0.5], [0.5, 1, -1], [(6, 0.3)], sigma=0.15, p=1)
LASSO = design_of(6, [2, 0.5, 0.5], [0.5, 1, -1], [(9, 0.3)], p=1, penalty=0.2)
TALL = design_of(12, [1, 1], [1, 0.2], [(3, 0.3)], p=1, penalty=0.1)


def plain_weights(design, seed, trials=1000):
    """All the trials as one block-diagonal problem, which is far quicker than each alone."""
    rng, (variances, signal) = np.random.default_rng(seed), expanded(design)
    matrices = rng.standard_normal((trials, design.n, len(signal))) * np.sqrt(variances)
    target = (matrices @ signal + design.sigma * rng.standard_normal((trials, design.n))).ravel()
    places = np.arange(trials + 1, dtype=np.int32)
    matrix = sparse.bsr_array((matrices, places[:-1], places)).tocsc()
    if design.total_penalty:
        model = Lasso(design.total_penalty / len(target), fit_intercept=False, tol=1e-8)
        return model.set_params(max_iter=10**5).fit(matrix, target).coef_.reshape(trials, -1)
    both = linprog(np.ones(2 * matrix.shape[1]), A_eq=sparse.hstack([matrix, -matrix]), b_eq=target)
    return np.subtract(*both.x.reshape(2, trials, -1))


def law_of(design):
    with np.errstate(all="ignore"):
        return ExactLaw(design, groups_of(design))


def draws_of(law, size):
    with np.errstate(all="ignore"):
        return law.draws(generator(1), size)


@pytest.mark.parametrize(
    ("design", "thousands"), [(PURSUIT, 8), (LASSO, 2), (TALL, 2)], ids=["linprog", "lasso", "tall"]
)
def test_has_the_law_of_the_solvers(design, thousands):
    """Retrying at the same γ and threshold moves the first distribution function of the excess by
    0.045, and its 8,000 trials notice 0.024."""
    weights = np.vstack([plain_weights(design, seed) for seed in range(thousands)])
    variances, signal = expanded(design)
    draws = draws_of(law_of(design), 40_000)
    excess = (weights - signal) ** 2 @ variances
    assert agreement(draws.excess.round(9), excess.round(9)) > 1e-3
    assert agreement(draws.norm, abs(weights).sum(axis=1)) > 1e-3
    assert agreement(draws.euclidean_norm, np.linalg.norm(weights, axis=1)) > 1e-3
    is_active = abs(weights) > 1e-9
    assert agreement(draws.active.sum(axis=0), is_active.sum(axis=1)) > 1e-3
    for group, active in zip(groups_of(design), draws.active, strict=True):
        members = np.isclose(variances, float(group.variance)) & (abs(signal) == group.weight)
        assert agreement(active, is_active[:, members].sum(axis=1)) > 1e-3


@pytest.mark.parametrize(
    ("count", "variance", "penalty"),
    [(1e30, 0.01, 0), (mpmath.exp(900), 1 / 900, 0), (mpmath.exp(900), 1 / 900, 0.3)],
)
def test_huge_blocks_have_the_law_of_columns_on_demand(count, variance, penalty):
    design = design_of(5, [1], [1], [(count, variance)], p=1, penalty=penalty)
    draws, solved = (
        draws_of(law_of(design), 5000),
        lp.on_demand_trials(design, generator(0), 150, ()),
    )
    assert not solved.failed.any()
    assert agreement(1 + draws.excess, solved.risk) > 1e-3
    assert agreement(draws.norm, solved.norm) > 1e-3


@pytest.mark.parametrize("start", [-2, 0, 0.4, 6])
def test_truncated_normals_have_their_law(start):
    ones, rng = np.ones(3000, dtype=np.int64), generator(0)
    above = sums_above(rng, ones, np.full(3000, float(start)))[0] + max(start, 0)
    assert stats.kstest(above, stats.truncnorm(start, np.inf).cdf).pvalue > 1e-3
    between = sums_between(rng, ones, np.full(3000, abs(start)), np.full(3000, 1.5))
    law = stats.truncnorm(-1.5 - abs(start), 1.5 - abs(start), loc=abs(start))
    assert stats.kstest(between, law.cdf).pvalue > 1e-3


def test_a_broken_envelope_fails_the_trials(monkeypatch):
    law = law_of(PURSUIT)
    honest = law.places.density.log_bound
    monkeypatch.setattr(law.places.density, "log_bound", lambda *at: honest(*at) + 0.5)
    with np.errstate(all="ignore"):
        trials = law.trials(PURSUIT, generator(0), 50, ())
    assert set(trials.failure) == {"the exact law rose above the sampler's envelope"}


@pytest.mark.parametrize(
    "design",
    [
        design_of(2, [1, 1, 1], [0.01], [(2, 0.1)], sigma=0.1, p=1),
        design_of(40, [0.01], [0], [(40, 0.1)], p=1),
        design_of(2, [1e4, 1e4], [0.01], [(6, 1)], p=1),
    ],
)
def test_the_envelope_holds_where_the_law_has_heavy_tails(design):
    assert len(draws_of(law_of(design), 5000).norm) == 5000


def test_memory_is_at_most_of_the_order_of_n():
    law = law_of(design_of(10**6, [1], [1], [(10**9, 1e-3)], p=1))
    draws_of(law, 1)
    tracemalloc.start()
    draws_of(law, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 10**6


@pytest.mark.parametrize("change", [{"sigma": 0.0}, {"noise": Noise("uniform")}])
def test_it_declines_what_the_law_does_not_cover(change):
    assert SAMPLER.method(PURSUIT).name == "exact-law"
    assert SAMPLER.method(dataclasses.replace(PURSUIT, **change)) is None


@pytest.mark.parametrize(
    ("stated", "options", "method"),
    [
        ({}, {}, "exact-law"),
        ({}, {"worst_cases": True}, "dense"),
        ({"sigma": 0}, {}, "dense"),
        ({"sigma": 1e-9, "signal": "100: 1"}, {}, "dense"),
        ({"toeplitz": "0.5^i"}, {}, "dense"),
    ],
)
def test_the_planner_keeps_the_solver_where_it_is_needed(stated, options, method):
    problem = boundcalc.problem(norm="l1", n=30, d=100, **stated)
    assert planning.plan(problem, **options).method.name == method


def test_the_papers_theorems_are_tested_at_their_own_size():
    rows = "theorem-4,theorem-5,law-risk,law-floor"
    found = boundcalc.simulate(boundcalc.problem("junk-l1", n=80_000), trials=200, theorems=rows)
    assert (found.method, found.approximations, found.failures) == ("exact-law", (), {})
    assert {str(check.verdict) for check in found.all_checks} == {"covered"}
    assert 1 < found.risk.floor < found.risk.guarantee < 1.001


def test_the_papers_isotropic_theorems_are_covered():
    problem = boundcalc.problem(norm="l1", n=10**6, d="exp(10^12)", signal="3: 1")
    found = boundcalc.simulate(problem, trials=20, theorems="theorem-16,theorem-17")
    assert [(check.result.status, check.verdict) for check in found] == [("holds", "covered")] * 2


def test_a_grouped_spectrum_has_the_law_of_the_solver():
    stated = boundcalc.problem(norm="l1", n=8, spectrum="150: i^-0.5", signal="150: 1/i")
    chosen = planning._grouped_plan(planning.Instance(stated))
    assert chosen.shift < 1e-3
    draws = draws_of(law_of(chosen.design), 1000)
    places = np.arange(1, 151)
    solved = lp.dense_trials(design_of(8, places**-0.5, 1 / places, p=1), generator(0), 200, ())
    assert agreement(1 + draws.excess, solved.risk) > 1e-3
    assert agreement(draws.norm, solved.norm) > 1e-3
