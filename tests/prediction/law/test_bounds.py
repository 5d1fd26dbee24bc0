"""law-risk and law-floor: that they cover, and how closely."""

import os

import numpy as np
import pytest
from scipy import linalg, stats

import boundcalc
from tests.prediction.law.plain import excess_risks

SEEDS = int(os.environ.get("LAW_SEEDS", "0"))
LAW = "law-risk,law-floor"


def evaluate(**stated):
    return boundcalc.evaluate(boundcalc.problem(**stated), theorems=LAW)


def bounds(**stated):
    """The floor and the upper bound on the excess risk."""
    evaluation = evaluate(**stated)
    floor, upper = evaluation["law-floor"], evaluation["law-risk"]
    assert upper.status == "holds" and floor.status != "failed", (upper.reason, floor.reason)
    return float(floor.excess or 0), float(upper.excess)


def covers(excess, floor, upper, delta):
    """False if either bound is violated significantly more often than δ allows."""
    violations = max(np.sum(excess < floor * (1 - 1e-9)), np.sum(excess > upper * (1 + 1e-9)))
    return stats.binom.sf(violations - 1, len(excess), delta) > 1e-4


def hard_problem(norm, seed):
    """Few samples, barely more features, spikes, little noise, and penalties of any size."""
    random = np.random.default_rng(seed)
    n = int(random.choice([2, 3, 5, 12, 30] if norm == "l2" else [2, 3]))
    penalty = float(random.choice([0, 0, 1e-9, 0.05, 30]))
    d = n + int(random.choice([0, 1, 2] if penalty else [1, 1, 3]))
    variances = np.sort(10.0 ** random.choice([-2, 0, 0, 0, 6], d))[::-1]
    signal = random.choice([0, 0.1, 1], d) + np.eye(d)[0]
    sigma = float(random.choice([1e-4, 0.1, 1] + [0] * (norm == "l2" and d > 3)))
    return variances, signal, n, sigma, penalty


@pytest.mark.parametrize(
    ("norm", "seed"), [(p, s) for p, few in (("l2", 14), ("l1", 6)) for s in range(SEEDS or few)]
)
def test_coverage_on_hard_problems(norm, seed):
    """LAW_SEEDS=200 tries more."""
    variances, signal, n, sigma, penalty = stated = hard_problem(norm, seed)
    delta = [0.5, 0.2, 0.05][seed % 3]
    own = {"eigenvalues": variances, "signal": signal, "sigma": sigma, "penalty": penalty}
    pair = bounds(norm=norm, n=n, delta=delta, **own)
    assert covers(excess_risks(norm, *stated, trials=1500), *pair, delta)


def test_the_check_of_coverage_catches_a_bound_that_is_slightly_too_tight():
    excess = excess_risks("l2", np.ones(90), np.eye(90)[0], 30, 1, 0, trials=1500)
    floor, upper = bounds(d=90, n=30, delta=0.5)
    assert covers(excess, floor, upper, 0.5)
    assert not covers(excess, floor, 0.8 * upper, 0.5)
    assert not covers(excess, 1.25 * floor, upper, 0.5)
    assert not covers(excess, 0, np.quantile(excess, 0.44), 0.5)


@pytest.mark.parametrize(("n", "d"), [(5, 6), (2, 9), (30, 31), (100, 300), (10**6, 10**7)])
@pytest.mark.parametrize("delta", [1e-9, 0.05, 0.5])
def test_the_beta_law_of_isotropic_features_without_noise(n, d, delta):
    """The risk is the squared length of a unit vector off a random subspace."""
    law = stats.beta((d - n) / 2, n / 2)
    floor, upper = bounds(d=d, n=n, sigma=0, delta=delta)
    assert law.cdf(floor) <= delta and law.sf(upper) <= delta
    if n >= 100:
        assert min(law.cdf(floor), law.sf(upper)) > delta / 50


def test_a_prediction_far_from_the_law_gives_no_false_floor():
    """The predicted risk is 5·10⁵ and the true median is 42."""
    floor, upper = bounds(d=20, n=20, penalty=1e-12)
    assert covers(
        excess_risks("l2", np.ones(20), np.eye(20)[0], 20, 1, 1e-12, 4000), floor, upper, 0.05
    )
    assert 2.5 < floor < 3


@pytest.mark.parametrize(
    ("n", "sigma", "penalty"), [(20, 0, 1e-6), (20, 1e-6, 1e-8), (10, 0, 1e-10), (10, 0, 1e-16)]
)
def test_a_peak_between_the_samples_of_a_wide_cell_is_covered(n, sigma, penalty):
    """With so little noise, the mass lies many decades below the prediction."""
    excess = excess_risks("l2", np.ones(n), np.eye(n)[0], n, sigma, penalty, 1500)
    assert covers(excess, *bounds(d=n, n=n, sigma=sigma, penalty=penalty), 0.05)


@pytest.mark.parametrize(("n", "rank"), [(10, 16), (30, 35)])
def test_a_singular_covariance_with_few_directions_to_spare(n, rank):
    factor = np.random.default_rng(0).normal(size=(2 * rank, rank))
    variances, basis = np.linalg.eigh(matrix := factor @ factor.T)
    listed = bounds(eigenvalues=variances[rank:], signal=basis[0, rank:], n=n)
    floor, upper = bounds(covariance=matrix, n=n)
    assert floor < 1.02 * listed[0] and upper == pytest.approx(listed[1], rel=0.1)


def test_a_law_with_two_peaks_is_covered_at_both():
    """Most samples recover w*, with a risk near σ², and the others have a risk near 1."""
    stated = {"norm": "l1", "d": 60, "signal": "2: 1", "sigma": 1e-6}
    for n, least_failures in ((12, 0.1), (20, 0)):
        trials = boundcalc.simulate(
            boundcalc.problem(n=n, **stated), theorems="none", trials=200
        ).trials
        assert np.mean(trials.risk > 0.01) >= least_failures
        assert covers(trials.risk - 1e-12, *bounds(n=n, **stated), 0.05)


POWER_LAW = {"spectrum": "20*n: i^-1.5", "signal": "20*n: 1/i"}
SPARSE = {"d": 1200, "signal": "10: 1/2", "n": 300}


@pytest.mark.parametrize(
    ("stated", "floor", "upper"),
    [
        ({"n": 100}, 1.0157, 1.2041),
        ({"n": 1000}, 1.00162, 1.01842),
        ({"d": "3*n", "n": 20}, 1.743, 2.893),
        ({"d": "3*n", "n": 10**6}, 2.1643, 2.1691),
        ({"d": 120, "n": 100}, 3.545, 11.82),
        (POWER_LAW | {"n": 100}, 1.375, 2.004),
        (POWER_LAW | {"n": 1000}, 1.529, 1.720),
        ({"norm": "l1", "spectrum": "1: 1; 10^4: 1/100", "n": 200}, 1.203, 1.375),
        ({"norm": "l1", "spectrum": "1: 1; 10^9: 1/100", "n": 1000}, 1.0665, 1.0911),
        ({"norm": "l1", "n": 100}, 1.00019, 1.209),
        ({"norm": "l1", "n": 10**4}, 1.0000006, 1.00180),
        ({"norm": "l1", "d": "20*n", "signal": "5: 1", "n": 10**6}, 1.3489, 1.3518),
        (SPARSE | {"penalty": 1.6}, 2.967, 3.185),
        (SPARSE | {"norm": "l1", "penalty": 0.12}, 1.134, 1.525),
        ({"d": 300, "n": 300, "penalty": 0.1}, 2.004, 2.651),
    ],
)
def test_against_an_independent_implementation(stated, floor, upper):
    """The figures are from a prototype that shares no code with the package."""
    evaluation = evaluate(**stated)
    centre = evaluation.predicted.risk
    for name, expected in (("law-floor", floor), ("law-risk", upper)):
        assert 0.92 < (evaluation[name].bound - centre) / (expected - centre) < 1.1


@pytest.mark.parametrize(
    "stated",
    [
        {"spectrum": "inf: i^-1.5", "n": 10**10},
        {"spectrum": "inf: i^-3", "signal": "inf: 1/i", "n": 10**9, "sigma": 0},
        {"norm": "l1", "n": 10**10},
        {"norm": "l1", "spectrum": "inf: i^-2", "n": 10**6},
        {"d": "2*n", "n": 10**12, "penalty": "best"},
    ],
)
def test_at_a_large_n_they_close_in_on_the_prediction(stated):
    evaluation = evaluate(**stated)
    floor, upper = (evaluation[name].bound for name in ("law-floor", "law-risk"))
    assert floor < evaluation.predicted.risk < upper < 1.02 * floor


@pytest.mark.parametrize("norm", ["l2", "l1"])
def test_a_long_list_is_no_tighter_than_its_formula(norm):
    places = np.arange(1.0, 3001)
    common = {"norm": norm, "n": 100}
    listed = bounds(eigenvalues=places**-0.8, signal=1 / places, **common)
    formula = bounds(spectrum="3000: i^-0.8", signal="3000: 1/i", **common)
    assert listed == pytest.approx(formula, rel=0.01)


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_a_dense_covariance_is_covered_despite_its_rounding(precision):
    matrix, signal = linalg.toeplitz(0.95 ** np.arange(40)), np.ones(40) / 10
    variances, basis = np.linalg.eigh(matrix)
    pair = bounds(covariance=matrix.astype(precision), signal=signal, n=15, delta=0.3)
    rotated = bounds(eigenvalues=variances, signal=signal @ basis, n=15, delta=0.3)
    assert pair == pytest.approx(rotated, rel=0.02)
    assert covers(excess_risks("l2", variances, signal @ basis, 15, 1, 0, 2000), *pair, 0.3)


def test_left_out_features_act_as_noise():
    fitted = bounds(d=200, signal="200: 1/10", features=100, n=30)
    assert fitted == pytest.approx(bounds(d=100, signal="100: 1/10", sigma="sqrt(2)", n=30), 1e-3)


@pytest.mark.parametrize(
    "stated",
    [
        {"d": 100, "n": 100},
        {"d": 100, "n": 20, "noise": "laplace"},
        {"d": 100, "n": 20, "norm": "l1", "sigma": 0},
        {"d": 100, "n": 20, "norm": "l1", "toeplitz": "0.5^i"},
        {"d": 100, "n": 20, "norm": "l3"},
        {"n": 10**13},
    ],
)
def test_outside_their_setting_they_give_nothing(stated):
    assert [row.status for row in evaluate(**stated).rows] == ["not-met"] * 2
