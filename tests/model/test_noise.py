"""The lengths of the noise, against exact laws and draws."""

import math

import numpy as np
import pytest
from scipy import stats

from boundcalc.model.noise import parse_noise
from boundcalc.numerics.quantiles import LOWER, UPPER
from tests.prediction.local.plain import NOISES


def ends(law, n, level):
    return [float(parse_noise(law).squared_length(n, math.log(level), s)) for s in (LOWER, UPPER)]


@pytest.mark.parametrize("law", NOISES)
@pytest.mark.parametrize("n", [1, 3, 100])
def test_draws_stray_no_more_often_than_the_level(law, n):
    squares = (NOISES[law](np.random.default_rng(n), (10_000, n)) ** 2).sum(axis=1)
    for level in (0.4, 0.01):
        low, high = ends(law, n, level)
        most = stats.binom.isf(1e-5, len(squares), level)
        assert max(np.sum(squares < low), np.sum(squares > high)) <= most


@pytest.mark.parametrize("level", [0.1, 1e-9, 1e-200])
def test_far_tails_by_exact_laws(level):
    low, high = ends("gaussian", 50, level)
    assert [stats.chi2.cdf(low, 50), stats.chi2.sf(high, 50)] == pytest.approx([level] * 2, 1e-6, 0)
    low, high = ends("subgaussian:1", 10**5, level)
    assert max(stats.chi2.cdf(low, 10**5), stats.chi2.sf(high, 10**5)) <= level
    # While it fits in the cube, the chance of a ball is its share of the volume.
    low, _ = ends("uniform", 3, level)
    assert 4 / 3 * math.pi * (low / 12) ** 1.5 <= level


@pytest.mark.parametrize(
    ("law", "variance"), [("uniform", 0.8), ("laplace", 5), ("student:9", 3.2)]
)
def test_chernoffs_bound_tends_to_the_normal_one(law, variance):
    n, level = 10**12, 1e-3
    deviations = (n - ends(law, n, level)[0]) / math.sqrt(n * variance)
    assert deviations == pytest.approx(math.sqrt(-2 * math.log(level)), rel=2e-3)
