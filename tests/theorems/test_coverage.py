"""The sharp bounds against simulation. At a large δ they are tight, so a mistake would show."""

import numpy as np
import pytest
from scipy import stats

import boundcalc


def allowed(trials, delta):
    """The proofs lose a factor 2 that real data never uses, so δ/2 is the sterner test."""
    return stats.binom.isf(1e-4, trials, delta / 2)


@pytest.mark.parametrize("delta", [0.05, 0.5, 0.95])
@pytest.mark.parametrize("sigma", [0, 1])
@pytest.mark.parametrize(
    ("variances", "n", "place"),
    [
        (np.r_[np.ones(2), np.full(200, 0.01)], 12, 0),
        (np.r_[np.ones(2), np.full(200, 0.01)], 12, 50),
        (np.ones(14), 3, 0),
        (np.arange(1.0, 80) ** -2, 15, 30),
        (np.arange(1.0, 300) ** -0.5, 25, 0),
    ],
)
def test_l2_against_plain_numpy(variances, n, place, sigma, delta):
    signal = 3.0 * (np.arange(len(variances)) == place)
    stated = {"eigenvalues": variances, "signal": signal, "n": n, "sigma": sigma, "delta": delta}
    found = boundcalc.evaluate(boundcalc.problem(**stated), theorems="sharp-norm,sharp-risk")
    random = np.random.default_rng(0)
    rows = random.standard_normal((400, n, len(variances))) * np.sqrt(variances)
    labels = rows @ signal + sigma * random.standard_normal((400, n))
    fitted = (rows.mT @ np.linalg.solve(rows @ rows.mT, labels[..., None]))[..., 0]
    observed = {
        "sharp-norm": np.linalg.norm(fitted, axis=1),
        "sharp-risk": sigma**2 + (fitted - signal) ** 2 @ variances,
    }
    assert found["sharp-norm"].status == "holds" or (delta, n) == (0.05, 3)
    for row in found:
        if row.status == "holds":
            assert np.sum(observed[row.id] > row.bound) <= allowed(400, delta)


@pytest.mark.parametrize("delta", [0.1, 0.9])
@pytest.mark.parametrize(
    ("norm", "spectrum", "n", "signal", "sigma", "trials"),
    [
        ("l2", "5: 1; n^2: 1/n^2", 10**4, "1: 1", 1, 2000),
        ("l2", "2: 1; 3*n: 1/n", 10**4, "2: 0; 1: 50", 1, 2000),
        ("l2", "20*n: 1/n", 500, "1: 30", 0, 2000),
        ("l1", "1: 1; 300: 1/100", 15, "1: 1", 1, 40),
        ("l1", "200: 1/i", 12, "20: 0; 1: 2", 0.5, 40),
        ("l1", "100: 1", 20, "2: 1", 0, 40),
        ("l1", "exp(100): 1/200", 6, "1: 0", 1, 25),
        ("linf", "1: 1; 300: 10^-4", 15, "1: 1", 1, 40),
        ("linf", "60: 1/i", 15, "60: 1/10", 1, 40),
        ("linf", "80: 1", 15, "3: 1", 0, 40),
    ],
)
def test_every_sharp_bound_against_the_simulator(norm, spectrum, n, signal, sigma, trials, delta):
    problem = boundcalc.problem(
        norm=norm, spectrum=spectrum, n=n, signal=signal, sigma=sigma, delta=delta
    )
    found = boundcalc.simulate(
        problem, trials=trials, theorems="sharp-norm,sharp-risk,sharp-uniform"
    )
    for check in found:
        assert check.result.status == "holds"
        assert check.violations <= allowed(trials, delta)


def test_a_bound_two_percent_smaller_would_be_caught():
    problem = boundcalc.problem(n=10**4, delta=0.9)
    found = boundcalc.simulate(problem, trials=2000, theorems="sharp-norm")
    assert np.sum(found.trials.norm > 0.98 * found["sharp-norm"].result.bound) > allowed(2000, 0.9)
