"""The prediction against plain trials, scikit-learn and closed forms."""

import math

import numpy as np
import pytest

import boundcalc
from tests.prediction.local import plain
from tests.prediction.local.problems import POWERS

VARIANCES, SIGNAL = np.arange(1, 321) ** -0.5, np.r_[np.ones(4), np.zeros(316)]
STATED = {"spectrum": "320: i^(-1/2)", "signal": "4: 1", "n": 80}


def predict(**options):
    return boundcalc.predict(boundcalc.problem(**{"sigma": 1, **options}))


def risk(w):
    return 1 + (w - SIGNAL) ** 2 @ VARIANCES


def agrees(seen, predicted):
    """To three standard errors, and 2% for what so small an n leaves."""
    error = 3 * np.std(seen) / math.sqrt(len(seen)) + 0.02 * predicted
    return abs(np.mean(seen) - predicted) < error < 0.15 * predicted


@pytest.mark.parametrize("norm", ["l1", "l1.5", "l2", "linf"])
def test_the_interpolator_in_plain_trials(norm):
    found, p = predict(norm=norm, **STATED), POWERS[norm]
    fits = [plain.least_norm(x, y, p) for x, y in plain.samples(VARIANCES, SIGNAL, 80, 20)]
    assert agrees([risk(w) for w in fits], found.risk)
    assert agrees([np.linalg.norm(w, p) for w in fits], found.norm)


@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_the_best_tuned_ridge_and_lasso(norm):
    models = pytest.importorskip("sklearn.linear_model")
    grid, risks = np.geomspace(0.4, 0.03, 12), []
    for x, y in plain.samples(VARIANCES, SIGNAL, 80, 30):
        if norm == "l1":
            fits = models.lasso_path(x, y, alphas=grid)[1].T
        else:
            fits = models.ridge_regression(x, np.tile(y, (12, 1)).T, 200 * grid)
        risks.append([risk(w) for w in fits])
    best = min(np.transpose(risks), key=np.mean)
    assert agrees(best, predict(norm=norm, **STATED).tuned_risk)


def test_least_squares_below_rank_n():
    found = predict(norm="l2", spectrum="20: 1/i", signal="20: 1", n=50)
    variances = 1 / np.arange(1, 21)
    fits = (np.linalg.lstsq(x, y)[0] for x, y in plain.samples(variances, np.ones(20), 50, 300))
    assert found.regime == "least-squares"
    assert agrees([1 + (w - 1) ** 2 @ variances for w in fits], found.risk)
    assert predict(norm="l2", spectrum="49: 1", n=50).risk == math.inf


@pytest.mark.parametrize(("support", "recovers"), [(5, True), (30, False)])
def test_exact_recovery_without_noise(support, recovers):
    found = predict(norm="l1", spectrum="200: 1", signal=f"{support}: 1", n=50, sigma=0)
    signal = 1.0 * (np.arange(200) < support)
    for x, y in plain.samples(np.ones(200), signal, 50, 3, sigma=0):
        assert np.allclose(plain.least_norm(x, y, 1), signal) == recovers
    assert (found.regime == "recovery") == (found.risk == 0) == recovers


def test_a_faint_dense_signal_is_not_called_recovered():
    with pytest.raises(boundcalc.ComputationError):
        predict(norm="l1", spectrum="10*n: 1", signal="1: 1; 5*n: 1e-50", n=1000, sigma=0)


def test_a_signal_of_infinite_norm():
    # For λ = i⁻² and large n, ΣS = π/2τ − ½, Σ(1 − S)²λ = πτ/4 and ΣS² = π/4τ − ½.
    n = 1000
    scale = math.pi / (2 * n + 1)
    expected = (1 + math.pi * scale / 4) / (1 - (math.pi / (4 * scale) - 0.5) / n)
    found = predict(norm="l2", spectrum="inf: i^-2", signal="inf: 1", n=n)
    assert found.risk == pytest.approx(expected, rel=1e-8)


def test_a_strong_signal_at_the_far_end_of_a_block_is_fitted():
    spike = "10^5*exp(i-10^15)"
    whole, apart = (
        predict(norm="l1", spectrum="10^15: i^(-1/2)", signal=signal, n=10**6).risk
        for signal in (f"10^15: {spike}", f"10^15-50: 0; 50: {spike}")
    )
    assert whole == pytest.approx(apart, rel=1e-6)


@pytest.mark.parametrize("norm", ["l1", "linf"])
def test_a_rank_that_floats_cannot_tell_from_n_is_refused(norm):
    with pytest.raises(boundcalc.ComputationError, match="too close to n"):
        predict(norm=norm, spectrum="n+300: 1", signal="1: 0", n=10**15)


def test_a_tiny_variance_keeps_its_digits():
    """For λ = 1/√i up to n², θ is 2, and n·Γ = Σ 1/(1 + 2√i)² is log(n)/2 plus a constant."""
    n, i = 10**28, np.arange(1.0, 10**6)
    head = np.sum((1 + 2 * np.sqrt(i)) ** -2.0)
    edge = 1 + 2 * np.sqrt(10**6 - 0.5)
    rest = (np.log(2.0 * n / edge) - 1 / edge) / 2
    found = boundcalc.predict(boundcalc.problem(spectrum="n^2: i^-0.5", n=n))
    assert found.variance == pytest.approx((head + rest) / n, rel=1e-6, abs=0)
