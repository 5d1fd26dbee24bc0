"""The guarantee from trials, against laws that are known."""

import numpy as np
import pytest
from scipy import stats

import boundcalc
from boundcalc.simulation import guarantee


@pytest.mark.parametrize("delta", [0.5, 0.05, 0.001])
def test_the_order_is_the_largest_that_the_proof_allows(delta):
    needed = guarantee.trials_needed(delta)
    assert [guarantee.order(needed + step, delta) for step in (-1, 0)] == [0, 1]
    for trials in (needed, 7 * needed, 10**6):
        place = guarantee.order(trials, delta)
        # The share of a continuous law beyond its j-th largest draw has a beta law.
        beyond = [stats.beta.sf(0.9 * delta, j, trials + 1 - j) for j in (place, place + 1)]
        assert beyond[0] <= delta / 10 < beyond[1]


def test_an_error_in_the_law_costs_trials():
    assert guarantee.trials_needed(0.05) == 116 < guarantee.trials_needed(0.05, law_error=0.002)
    assert guarantee.order(10**6, 0.001, law_error=0.002) == 0


def test_both_bounds_cover_where_the_law_is_known():
    """Least squares with 5 features of 20 samples has an excess risk of 5/16 times F(5, 16)."""
    law, problem = stats.f(5, 16, loc=1, scale=5 / 16), boundcalc.problem(n=20, d=5, delta=0.3)
    runs = [
        boundcalc.simulate(problem, trials=60, seed=seed, theorems="theorem-4").risk
        for seed in range(60)
    ]
    misses = np.array([[law.sf(run.guarantee), law.cdf(run.floor)] for run in runs])
    assert np.all((misses.mean(axis=0) > 0.1) & (misses.mean(axis=0) < 0.3))
    assert np.all(np.sum(misses > 0.27, axis=0) <= 6)
    # The plain quantile is no such bound.
    assert sum(law.sf(run.quantile) > 0.27 for run in runs) > 6


def test_it_is_close_to_the_true_quantile_by_default():
    """With no signal and Σ = I the excess risk is χ²(n)/χ²(d − n + 1)."""
    problem = boundcalc.problem(n=1000, d=1200, signal="1: 0")
    found, law = (
        boundcalc.simulate(problem, theorems="local-risk"),
        stats.f(1000, 201, 1, 1000 / 201),
    )
    assert law.ppf(0.95) < found.risk.guarantee < 1.03 * law.ppf(0.95)
    assert 0.97 * law.ppf(0.05) < found.risk.floor < law.ppf(0.05)


def test_a_failed_trial_counts_against_each_bound():
    values, failed = np.array([1, 2, np.nan, 3, 4]), np.array([0, 0, 1, 0, 0], dtype=bool)
    found = [
        guarantee.order_statistic(values, failed, place=place, side=side)
        for place in (1, 2)
        for side in (1, -1)
    ]
    assert found == [None, None, 4, 1]


def test_a_run_that_is_cut_short_gives_none():
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    found = boundcalc.simulate(boundcalc.problem(n=50, d=200), trials=10**6, progress=interrupt)
    assert len(found.trials) > 116
    assert (found.risk.guarantee, found.risk.floor) == (None, None)
    assert found.bounds.reason == "the run was cut short"


def test_doubtful_eigenvalues_give_none():
    eigenvalues = np.r_[np.ones(5), np.full(30, 4e-6), np.full(30, 1e-7), -1e-7]
    problem = boundcalc.problem(n=20, eigenvalues=eigenvalues)
    found = boundcalc.simulate(problem, trials=200, theorems="none")
    assert (found.risk.guarantee, found.approximations) == (None, ())
    assert "in doubt" in found.bounds.reason


def test_the_command_says_how_many_trials_it_needs(cli):
    stated = ("simulate", "-n", 50, "-d", 200, "--trials")
    assert "it takes 116 of them" in cli(*stated, 115).words
    assert "guaranteed at most" in cli(*stated, 116).words
    risk = cli(*stated, 116, "--format", "json").json["risk"]
    assert 1 < risk["floor"] < risk["mean"] < risk["quantile"] < risk["guarantee"]
