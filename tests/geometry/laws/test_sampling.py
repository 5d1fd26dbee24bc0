"""Sampled quantities miss the exact ones no more often than they say."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats

import boundcalc
from boundcalc.geometry.base import OverBudget, Sampling
from boundcalc.geometry.laws.sampled import tail_masses
from boundcalc.model.instance import Instance
from boundcalc.numerics.quantiles import LOWER, UPPER

RUNS = 400


def tail_of(stated, k=0):
    return Instance(stated, needs_n=False).spectrum.split(k)


def repeated(stated, *, failure, draws, k=0):
    tail = tail_of(stated, k)
    for seed in range(RUNS):
        budget = draws * tail.spectrum.dimension
        sampling = Sampling(log_failure=math.log(failure), budget=budget, seed=seed)
        yield stated.body.measure(tail, sampling)


def allowed(failure):
    """More misses than this would refute the rate, at the level 0.001."""
    return stats.binom.isf(0.001, RUNS, failure)


@pytest.fixture(scope="module")
def correlated_pair():
    """max(|u₁|, |u₂|) = (|u₁ + u₂| + |u₁ − u₂|)/2, so its mean is known."""
    stated = boundcalc.problem(norm="l1", covariance=np.array([[1, 0.9], [0.9, 1]]))
    return stated, (math.sqrt(3.8) + math.sqrt(0.2)) / math.sqrt(2 * math.pi)


@pytest.mark.parametrize("failure", [0.9, 0.05])
def test_the_width_interval_covers_at_its_stated_rate(correlated_pair, failure):
    stated, exact = correlated_pair
    widths = [ball.width for ball in repeated(stated, failure=failure, draws=200)]
    assert sum(not w.low <= exact <= w.high for w in widths) <= allowed(failure / 6)
    # The check can fail: an interval a quarter as wide misses far too often.
    narrow = sum(abs(w.value - exact) > (w.high - w.low) / 8 for w in widths)
    assert narrow > allowed(failure / 6)


def test_the_printed_interval_covers_a_cross_polytope_given_as_a_hull():
    exact = integrate.quad(lambda t: 1 - special.erf(t / math.sqrt(2)) ** 20, 0, 12)[0]
    widths = boundcalc.width(boundcalc.problem(hull=np.eye(20), d=20))
    assert widths["width"].low < exact < widths["width"].high < exact + 0.04
    assert widths["r"].low < exact**2 < widths["r"].high
    assert widths.sampling_failure == pytest.approx(0.0005)


def test_quantiles_hold_at_all_levels_at_once():
    # One point makes the supremum |N(0, 1)|, where isoperimetry has almost no slack.
    stated = boundcalc.problem(hull=np.array([[0.6, 0.8], [-0.6, -0.8]]), d=2)
    levels, misses, excess = np.array([0.3, 0.05, 1e-3, 1e-9]), 0, []
    for ball in repeated(stated, failure=0.6, draws=2000):
        highs = np.array([float(ball.quantile(math.log(x), UPPER)) for x in levels])
        lows = np.array([float(ball.quantile(math.log(x), LOWER)) for x in levels])
        exact_highs = stats.halfnorm.isf(levels)
        misses += (highs < exact_highs).any() or (lows > stats.halfnorm.ppf(levels)).any()
        excess.append(highs - exact_highs)
    assert misses <= allowed(0.6 / 2)
    assert np.mean(excess, axis=0).max() < 0.4


def test_b_and_rho_together_fail_within_the_level():
    rng = np.random.default_rng(3)
    root = rng.standard_normal((6, 6))
    stated = boundcalc.problem(norm="l3", covariance=root @ root.T)
    values, vectors = np.linalg.eigh(root @ root.T)
    rest = vectors[:, :-1]
    u = rng.standard_normal((100_000, 6)) @ (rest * values[:-1] ** 0.5 @ rest.T)
    v = np.sign(u) * (abs(u) / np.linalg.norm(u, 1.5, axis=1, keepdims=True)) ** 0.5
    seminorm = np.linalg.norm(v @ rest * values[:-1] ** 0.5, axis=1)
    projected = np.linalg.norm(v @ rest @ rest.T, 3, axis=1)
    chances, mean_misses = [], 0
    for ball in repeated(stated, failure=0.3, draws=1000, k=1):
        b, rho = ball.subgradient_bound(math.log(0.1)), ball.projection_bound(math.log(0.1))
        chances.append(np.mean((seminorm > float(b)) | (projected > float(rho))))
        mean = ball.subgradient_mean
        mean_misses += not mean.low <= seminorm.mean() <= mean.high
    assert np.sum(np.array(chances) > 0.1) <= allowed(0.1)
    assert np.mean(chances) > 0.02  # so they are order statistics, not the sure bounds
    assert mean_misses <= allowed(0.05)


@pytest.mark.parametrize("log_failure", [-3.0, -30.0, -2000.0])
def test_tail_masses_against_the_binomial_law(log_failure):
    ranks, masses = tail_masses(5000, log_failure)
    logs = [
        special.logsumexp(stats.binom.logpmf(np.arange(rank), 5000, mass))
        for rank, mass in zip(ranks, masses, strict=True)
    ]
    assert 1.05 * log_failure < special.logsumexp(logs) <= log_failure + 1e-6


def test_final_draws_repeat_and_are_independent_of_the_pilot(correlated_pair):
    stated, _ = correlated_pair

    def draws(**options):
        return stated.body.measure(tail_of(stated), Sampling(budget=200, **options)).draws[0]

    assert np.array_equal(draws(), draws())
    assert not np.intersect1d(draws(), draws(pilot=True)).size


def test_the_budget_caps_the_draws(correlated_pair):
    stated, _ = correlated_pair
    assert stated.body.measure(tail_of(stated), Sampling(budget=1001)).draws.shape[1] == 500
    with pytest.raises(OverBudget, match="--budget"):
        boundcalc.width(stated, budget=20)
    wide, narrow = (boundcalc.width(stated, budget=b)["width"] for b in (1e3, 1e7))
    assert narrow.high - narrow.low < (wide.high - wide.low) / 5
