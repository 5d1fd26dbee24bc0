"""The local rows against an independent prototype's figures, and against plain trials."""

import numpy as np
import pytest
from scipy import stats

import boundcalc
from tests.prediction.local import plain
from tests.prediction.local.problems import POWERS, ROWS, local_rows

JUNK, POWER_LAW = "5: 1; n^2: 1/n^2", ("20*n: i^-1.5", "20*n: 1/i")


def rounding(text):
    return 10.0 ** -len(text.partition(".")[2]) / 2


@pytest.mark.parametrize(
    ("norm", "spectrum", "signal", "n", "floor", "predicted", "bound"),
    [
        ("l2", JUNK, "1: 1", 100, "1.0063", 1.06169396, "2.812"),
        ("l2", JUNK, "1: 1", 1000, "1.0008", 1.00601700, "1.0977"),
        ("l2", JUNK, "1: 1", 10**6, "1.0000009", 1.00000600, "1.000085"),
        ("l2", "3*n: 1", "1: 1", 1000, "1.552", 2.16666667, "3.298"),
        ("l2", "3*n: 1", "1: 1", 10**6, "2.037", 2.16666667, "2.310"),
        ("l2", *POWER_LAW, 1000, "1.124", 1.61673465, "4.579"),
        ("l2", *POWER_LAW, 10**4, "1.248", 1.617428, "2.596"),
        ("l1", "1: 1; 10^4: 1/100", "1: 1", 200, "1.034", 1.27498871, "3.960"),
        ("l1", "1: 1; 10^9: 1/100", "1: 1", 1000, "1.0074", 1.07666614, "1.491"),
        ("l1", "20*n: 1", "5: 1", 10**6, "1.290", 1.35038811, "1.425"),
        ("linf", "5*n: 1", "1: 1/100", 1000, "1.233", 1.38503, "1.903"),
    ],
)
def test_the_prototypes_figures(norm, spectrum, signal, n, floor, predicted, bound):
    evaluation, rows = local_rows(norm=norm, spectrum=spectrum, signal=signal, n=n, sigma=1)
    assert evaluation["predicted"]["risk"] == pytest.approx(
        predicted, abs=1e-4 if norm == "linf" else 1e-6
    )
    assert rows["local-floor"]["bound"] - 1 >= 0.97 * (float(floor) - rounding(floor) - 1)
    assert rows["local-risk"]["bound"] - 1 <= 1.03 * (float(bound) + rounding(bound) - 1)


def test_the_prototypes_figure_for_a_ball():
    _, rows = local_rows(norm="l2", spectrum="3*n: 1", signal="1: 1", n=1000, sigma=1, ball=2)
    assert 8.352 < rows["local-uniform"]["bound"] <= 1 + 1.03 * 7.492  # the first is simulated


def trials(norm, n, d, noise, count):
    """What each row speaks of, for Σ = I and w* = e₁, and for ℓ2 a ball of radius 2."""
    signal, seen = np.eye(d)[0], []
    for x, y in plain.samples(np.ones(d), signal, n, count, noise):
        w = plain.least_norm(x, y, POWERS[norm])
        risk = 1 + (w - signal) @ (w - signal)
        worst = 1 + plain.worst_isotropic_distance(x, w, signal, 2) ** 2 if norm == "l2" else 0
        seen.append((risk, risk, np.linalg.norm(w, POWERS[norm]), worst))
    return dict(zip(ROWS, np.array(seen).T, strict=True))


def covers(name, seen, bound, delta):
    misses = np.sum(seen < bound if name == "local-floor" else seen > bound)
    return misses <= stats.binom.isf(1e-4, len(seen), delta)


@pytest.mark.parametrize(
    ("norm", "n", "d", "noise", "count"),
    [
        *(("l2", 40, 240, noise, 200) for noise in plain.NOISES),
        ("l2", 6, 200, "gaussian", 400),
        ("l1", 20, 200, "rademacher", 40),
        ("linf", 20, 200, "uniform", 40),
        ("l1.5", 20, 200, "laplace", 40),
    ],
)
def test_coverage(norm, n, d, noise, count):
    seen, tested = trials(norm, n, d, noise, count), set()
    for delta in (0.05, 0.6):
        options = {"spectrum": f"{d}: 1", "signal": "1: 1", "sigma": 1, "ball": 2}
        _, rows = local_rows(norm=norm, n=n, noise=noise, delta=delta, **options)
        for name in set(rows) - ({"local-uniform"} if norm != "l2" else set()):
            assert covers(name, seen[name], rows[name]["bound"], delta)
            tested.add(name)
    assert tested >= (set(ROWS) if n == 40 else {"local-risk", "local-norm"})


def test_coverage_fails_for_the_rows_of_another_problem():
    seen = trials("l2", 100, 300, "gaussian", 40)
    for name in ROWS:
        wrong = (
            {"sigma": 2, "signal": "1: 2"}
            if name == "local-floor"
            else {"sigma": 0.2, "signal": "1: 0.2"}
        )
        _, rows = local_rows(norm="l2", n=100, spectrum="300: 1", delta=0.5, ball=1, **wrong)
        assert not covers(name, seen[name], rows[name]["bound"], 0.5)


def test_a_search_does_not_end_where_rounding_outweighs_the_norm():
    bounds = [
        boundcalc.evaluate(boundcalc.problem(n=40, d=d), theorems="local-norm").results[0].bound
        for d in (72, 75, 78)
    ]
    assert 20 > bounds[0] > bounds[1] > bounds[2]
