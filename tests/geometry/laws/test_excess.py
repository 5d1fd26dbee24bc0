import math

import numpy as np
import pytest
from scipy import optimize, stats

import boundcalc
from boundcalc.geometry.base import OverBudget, Sampling
from boundcalc.geometry.laws import excess
from boundcalc.geometry.laws.excess import (
    ClippedDirections,
    RidgeDirections,
    ThresholdDirections,
    order_for,
    sampled_quantile,
)
from boundcalc.model.instance import Instance


def tail(spectrum):
    return Instance(boundcalc.problem(spectrum=spectrum, n=1)).spectrum.split(0)


def plain_psi(kind, scores, variances, q):
    """ψ from the whole of H and the true variances, with the threshold found by search."""
    roots = np.sqrt(variances)

    def inverse_square(log_threshold):
        if kind is ThresholdDirections:
            v = np.maximum(roots * scores - math.exp(log_threshold), 0) / variances
        elif kind is RidgeDirections:
            v = roots * scores / (variances + math.exp(log_threshold))
        else:
            v = np.minimum(scores / roots, math.exp(log_threshold))
        size = np.linalg.norm(
            v, {ThresholdDirections: 1, RidgeDirections: 2, ClippedDirections: np.inf}[kind]
        )
        return (
            ((scores @ (roots * v)) ** 2 - q * variances @ v**2) / (q * size**2) if size else -1e9
        )

    grid = np.linspace(-5, 5, 21)
    start = grid[np.argmax([inverse_square(point) for point in grid])]
    best = optimize.minimize_scalar(lambda t: -inverse_square(t), bounds=(start - 0.5, start + 0.5))
    return (-best.fun) ** -0.5


@pytest.mark.parametrize("kind", [ThresholdDirections, RidgeDirections, ClippedDirections])
@pytest.mark.parametrize("spectrum", ["2: 1; 1500: 1/50", "400: i^-0.7"])
def test_the_law_of_psi_and_its_bound(kind, spectrum):
    random, q, rest = np.random.default_rng(3), 30.0, tail(spectrum)
    variances = rest.variances()
    plain = [
        plain_psi(kind, abs(random.standard_normal(len(variances))), variances, q)
        for _ in range(300)
    ]
    directions = kind(rest, q, steps=600)
    sizes = directions.sizes()
    quick = directions.psi(random, 2000, sizes)
    assert stats.ks_2samp(plain, quick).pvalue > 1e-3
    bound = float(sampled_quantile(kind, rest, q, math.log(0.1), Sampling(budget=10**7)).value)
    assert np.quantile(plain, 0.85) < bound < 1.1 * max(plain)


def test_the_largest_of_a_huge_block():
    largest = excess._largest(np.random.default_rng(0), 3000, 10**50, 3)[:, 0]
    assert stats.kstest(1e50 * 2 * stats.norm.sf(largest), "expon").pvalue > 1e-3


@pytest.mark.parametrize(("draws", "level"), [(458, 0.01), (459, 0.01), (3672, 0.01), (90, 0.18)])
def test_the_order_statistic_is_the_last_safe_one(draws, level):
    order = order_for(draws, level, level)
    assert stats.binom.cdf(order - 1, draws, level) <= level < stats.binom.cdf(order, draws, level)
    assert (order == 0) == (draws == 458)


def test_the_budget_that_is_named_is_enough():
    arguments = ThresholdDirections, tail("10^9: 1"), 100.0, math.log(0.01)
    with pytest.raises(OverBudget) as refusal:
        sampled_quantile(*arguments, Sampling(budget=1000))
    needed = float(str(refusal.value).split("--budget ")[1].split(",")[0])
    bound = sampled_quantile(*arguments, Sampling(budget=int(needed)))
    assert bound == sampled_quantile(*arguments, Sampling(budget=10**9))


def test_no_budget_is_suggested_for_draws_that_would_not_fit_in_memory():
    problem = boundcalc.problem(norm="linf", d=10**9, n=4 * 10**8)
    for budget in (10**6, 10**18):
        row = boundcalc.evaluate(problem, theorems="sharp-norm", budget=budget).results[0]
        assert row.status == "holds" and not row.theorem.sampled
    problem = boundcalc.problem(norm="l1", d=10**12, n=10**8)
    row = boundcalc.evaluate(problem, theorems="sharp-norm", budget=10**18).results[0]
    assert row.status == "failed" and "limit" in row.reason and "--budget" not in row.reason
