"""The prediction against plain trials, scikit-learn and closed forms."""

import math

import numpy as np
import pytest
from scipy import stats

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
    prediction, p = predict(norm=norm, **STATED), POWERS[norm]
    fits = [plain.least_norm(x, y, p) for x, y in plain.samples(VARIANCES, SIGNAL, 80, 12)]
    assert agrees([risk(w) for w in fits], prediction.risk)
    assert agrees([np.linalg.norm(w, p) for w in fits], prediction.norm)


@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_the_best_tuned_ridge_and_lasso(norm):
    models = pytest.importorskip("sklearn.linear_model")
    grid, risks = np.geomspace(0.4, 0.03, 12), []
    for x, y in plain.samples(VARIANCES, SIGNAL, 80, 20):
        if norm == "l1":
            fits = models.lasso_path(x, y, alphas=grid)[1].T
        else:
            fits = models.ridge_regression(x, np.tile(y, (12, 1)).T, 200 * grid)
        risks.append([risk(w) for w in fits])
    best = min(np.transpose(risks), key=np.mean)
    assert agrees(best, predict(norm=norm, **STATED).tuned_risk)


def test_least_squares_below_rank_n():
    prediction = predict(norm="l2", spectrum="20: 1/i", signal="20: 1", n=50)
    variances = 1 / np.arange(1, 21)
    fits = (np.linalg.lstsq(x, y)[0] for x, y in plain.samples(variances, np.ones(20), 50, 300))
    assert prediction.regime == "least-squares"
    assert agrees([1 + (w - 1) ** 2 @ variances for w in fits], prediction.risk)
    assert predict(norm="l2", spectrum="49: 1", n=50).risk == math.inf


@pytest.mark.parametrize(("support", "recovers"), [(5, True), (30, False)])
def test_exact_recovery_without_noise(support, recovers):
    prediction = predict(norm="l1", spectrum="200: 1", signal=f"{support}: 1", n=50, sigma=0)
    signal = 1.0 * (np.arange(200) < support)
    for x, y in plain.samples(np.ones(200), signal, 50, 3, sigma=0):
        assert np.allclose(plain.least_norm(x, y, 1), signal) == recovers
    assert (prediction.regime == "recovery") == (prediction.risk == 0) == recovers


def test_a_faint_dense_signal_is_not_called_recovered():
    with pytest.raises(boundcalc.ComputationError):
        predict(norm="l1", spectrum="10*n: 1", signal="1: 1; 5*n: 1e-50", n=1000, sigma=0)


def test_a_signal_of_infinite_norm():
    # For λ = i⁻² and large n, ΣS = π/2τ − ½, Σ(1 − S)²λ = πτ/4 and ΣS² = π/4τ − ½.
    n = 1000
    scale = math.pi / (2 * n + 1)
    expected = (1 + math.pi * scale / 4) / (1 - (math.pi / (4 * scale) - 0.5) / n)
    prediction = predict(norm="l2", spectrum="inf: i^-2", signal="inf: 1", n=n)
    assert prediction.risk == pytest.approx(expected, rel=1e-8)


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
    prediction = boundcalc.predict(boundcalc.problem(spectrum="n^2: i^-0.5", n=n))
    assert prediction.variance == pytest.approx((head + rest) / n, rel=1e-6, abs=0)


@pytest.mark.parametrize(("n", "recovers"), [(40, False), (70, True)])
def test_a_corner_of_the_cube_is_recovered_from_half_its_dimension(n, recovers):
    prediction = predict(norm="linf", d=100, signal="100: 1", n=n, sigma=0)
    assert (prediction.regime == "recovery") == recovers == (prediction.risk == 0)


def test_a_corner_of_the_cube_with_noise():
    # Each coordinate is min(H, t), with Φ(t) = n/d, and the risk is σ²/(1 − d·E min(H, t)²/n).
    t = stats.norm.ppf(0.7)
    squares = 0.7 - t * stats.norm.pdf(t) + 0.3 * t**2
    prediction = predict(norm="linf", d=100, signal="100: 1", n=70, sigma=0.1)
    assert prediction.risk == pytest.approx(0.01 / (1 - squares / 0.7), rel=1e-6)


@pytest.mark.parametrize("sigma", [1e-3, 1e-12, 1e-16])
def test_a_tiny_noise_gives_the_right_risk_or_none(sigma):
    t = stats.norm.ppf(0.75)
    expected = 1 / (1 - (20 + 80 * (0.75 - t * stats.norm.pdf(t) + 0.25 * t**2)) / 80)
    stated = {"norm": "linf", "d": 100, "signal": "80: 1", "n": 80, "sigma": sigma}
    if sigma > 1e-8:
        assert predict(**stated).risk / sigma**2 == pytest.approx(expected, rel=1e-5)
        return
    with pytest.raises(boundcalc.ComputationError, match="noise is too small"):
        predict(**stated)


def test_a_spike_that_floats_cannot_resolve_is_refused():
    with pytest.raises(boundcalc.ComputationError, match="noise is too small"):
        predict(norm="linf", spectrum="5: 10^30; 200: 1", signal="5: 1", n=40)


@pytest.mark.parametrize(
    ("stated", "is_rough"),
    [
        ({"spectrum": "30: 1; 300: 1e-8", "n": 30}, True),
        ({"spectrum": "30: 1; 300: 1e-8", "n": 100}, False),
        ({"d": 300, "n": 300, "penalty": 1e-9}, True),
        ({"d": 300, "n": 300, "penalty": 0.1}, False),
        ({"d": "n+100", "n": 10**6}, False),
        # Recovery fails in 13% of trials at n = 27, and its threshold is near n = 23.
        ({"norm": "l1", "d": 300, "signal": "4: 1", "sigma": 0, "n": 27}, True),
        ({"norm": "l1", "d": 300, "signal": "4: 1", "sigma": 0, "n": 60}, False),
        # The threshold is d/2, with a deviation of √d/2 = 500.
        ({"norm": "linf", "d": 10**6, "signal": "10^6: 1", "sigma": 0, "n": 500_400}, True),
        ({"norm": "linf", "d": 10**6, "signal": "10^6: 1", "sigma": 0, "n": 499_600}, True),
        ({"norm": "linf", "d": 10**6, "signal": "10^6: 1", "sigma": 0, "n": 510_000}, False),
    ],
)
def test_roughness_follows_from_the_fixed_point(stated, is_rough):
    assert predict(**stated).is_rough == is_rough
