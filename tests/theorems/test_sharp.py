import math

import numpy as np
import pytest
from scipy import special, stats

import boundcalc

PEERS = {"risk": "sharp-risk", "norm": "sharp-norm", "worst-risk": "sharp-uniform"}


def evaluate(theorems=(), **options):
    return boundcalc.evaluate(boundcalc.problem(**options), theorems=theorems)


def uniform_by_hand(n, k, d, variance, ball, delta, in_tail):
    eta, p = delta / (6 if in_tail else 4), k + 2
    log_c = math.log(math.pi) / 2 + special.gammaln((n + 1) / 2)
    log_c -= special.gammaln(p / 2) + special.gammaln((n - p + 2) / 2)
    by_density = stats.chi.ppf(eta / math.exp(log_c), n - p + 1)
    m = max(by_density, n**0.5 - p**0.5 - math.sqrt(-2 * math.log(eta)))
    return (
        ball * variance**0.5 * stats.chi.isf(eta, d) + stats.norm.isf(eta) * in_tail
    ) ** 2 / m**2


@pytest.mark.parametrize(("signal", "in_tail"), [("1: 3", 0), ("1: 3; 4: 0; 4: 1", 2)])
def test_the_euclidean_bounds_by_hand(signal, in_tail):
    n, d, variance = 200, 5000, 1 / 400

    def norm(delta):
        q, a = stats.chi2.isf(delta / 4, n), variance**0.5 * stats.chi.ppf(delta / 4, d)
        return math.hypot(3, in_tail + 0.5 * math.sqrt(q / (a**2 - q * variance)))

    found = evaluate(spectrum="5: 1; 5000: 1/400", signal=signal, n=n, sigma=0.5, ball=9, split=5)
    expected = {
        "sharp-norm": norm(0.05),
        "sharp-uniform": uniform_by_hand(n, 5, d, variance, 9, 0.05, in_tail / 20),
        "sharp-risk": uniform_by_hand(n, 5, d, variance, norm(0.025), 0.025, in_tail / 20),
    }
    assert {name: found[name].bound for name in expected} == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    ("norm", "spectrum", "n", "most"),
    [
        ("l2", "5: 1; n^2: 1/n^2", 100, 4.033),
        ("l2", "5: 1; n^2: 1/n^2", 1000, 1.544),
        ("l2", "5: 1; n^2: 1/n^2", 10**6, 1.016),
        ("l1", "1: 1; 10^4: 1/100", 200, 9.2),
        ("l1", "1: 1; 10^9: 1/100", 1000, 2.7),
        ("l1", "1: 1; 10^30: 1/1000", 100, 3.3),
    ],
)
def test_useful_at_real_sample_sizes(norm, spectrum, n, most):
    bounds = [
        evaluate("sharp-risk", norm=norm, spectrum=spectrum, n=n).best.bound for _ in range(2)
    ]
    assert 0.9 * most < bounds[0] == bounds[1] <= most


@pytest.mark.parametrize("seed", range(18))
def test_dominance_on_the_papers_own_split(seed):
    random = np.random.default_rng(seed)
    norm = ["l1", "l2", "linf"][seed % 3]
    tails = {
        "l1": ["exp(n^2): 1/n^2", "exp(99*n): 1/n", "10^6: 1/n; exp(n^2): 1/n^2"],
        "l2": ["n^2: 1/n^2", "300*n: 1/n", "n^2: i^-0.4/n", "n: 9/n^2; n^3: 1/n^3"],
        "linf": ["n^2: 1/n^4", "500*n: 1/n^2", "n^2: i^-0.5/n^3"],
    }
    stated = {
        "norm": norm,
        "spectrum": f"{random.integers(1, 4)}: 1; {random.choice(tails[norm])}",
        "signal": random.choice(["1: 1", "50: 2", "1: 0"]),
        "n": int(10 ** random.uniform(5.3, 12)),
        "sigma": random.choice([0, 0.3, 2]),
        "delta": random.choice([1e-4, 0.05, 0.25, 0.5]),
        "ball": 5000,
    }
    held = [row for row in evaluate(**stated) if row.bound is not None and row.theorem.in_paper]
    assert held
    for row in held:
        assert evaluate(PEERS[row.on], split=row.split, **stated).results[0].bound <= row.bound


def test_without_noise_the_signal_itself_interpolates():
    found = evaluate(norm="l1", d=60, n=50, sigma=0, signal="2: 3")
    assert found["sharp-norm"].bound == 6


def test_past_the_budget_the_row_fails_and_names_what_it_needs(cli):
    command = "eval", "--norm", "l1", "-d", "10^9", "--format", "json"
    refused = cli(*command, "-n", 100, "--budget", 1000)
    rows = {row["id"]: row for row in refused.json["results"]}
    assert refused.status == 1
    for name in ("sharp-norm", "sharp-risk"):
        assert (rows[name]["status"], rows[name]["bound"]) == ("failed", None)
        assert "--budget" in rows[name]["reason"]
    assert cli(*command, "-n", 10**6).status == 0  # the other rows answered the question
