"""Theorems 16 and 17 against their formulas, written out by hand."""

import math

import pytest
from scipy import integrate, special

import boundcalc

BOTH = ("theorem-16", "theorem-17")


def evaluate(theorems=BOTH, **options):
    return boundcalc.evaluate(boundcalc.problem(**{"norm": "l1", **options}), theorems=theorems)


@pytest.mark.parametrize("variance", [1, 4])
def test_the_bounds_are_the_papers(variance):
    n, log_d, level = 10**7, 1e10, math.log(20)
    rows = evaluate(spectrum=f"exp(10^10): {variance}", signal="2: 1; 4: 0; 1: 3", n=n, sigma=2)
    epsilon = 140 * (math.sqrt(level / n) + math.sqrt(level / log_d) + n / log_d)
    eta = 368 * (math.sqrt(level / n) + math.sqrt((level + math.log(3)) / log_d) + n / log_d)
    null_risk, width = 4 + 11 * variance, math.sqrt(2 * log_d * variance)  # W, to nine digits
    norm = math.sqrt((1 + epsilon) * null_risk * n) / width
    assert rows["theorem-16"].bound == pytest.approx(norm, rel=1e-8)
    assert rows["theorem-17"].bound == pytest.approx((1 + eta) * null_risk, rel=1e-12)


def test_the_width_leaves_out_the_support():
    row = evaluate(d=12, signal="7: 1", n=5)["theorem-16"]
    width = integrate.quad(lambda t: 1 - special.erf(t / math.sqrt(2)) ** 5, 0, 12)[0]
    assert row.status == "not-met" and row.leading == pytest.approx(math.sqrt(8 * 5) / width)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"d": 100, "signal": "100: 1", "n": 10}, "not sparse"),
        ({"d": 10**9, "n": 1000}, "absorb the noise"),
        ({"spectrum": "1: 2; 99: 1", "n": 10}, "isotropic"),
        ({"d": 100, "n": 10, "norm": "l2"}, "ℓ1 norm"),
    ],
)
def test_where_they_do_not_hold(options, reason):
    assert all(row.bound is None and reason in row.reason for row in evaluate(**options))


def test_they_are_shown_only_on_isotropic_features():
    assert set(BOTH) <= set(evaluate(theorems=()).omitted)
    assert set(BOTH) <= {row.id for row in evaluate(theorems=(), d="exp(10^10)", n=10**7)}


def test_no_signal_is_the_limit_of_a_tiny_one():
    none, tiny = (evaluate(d="exp(10^10)", n=10**7, signal=f"1: {w}") for w in (0, 1e-20))
    assert [row.bound for row in none] == [row.bound for row in tiny] != [None, None]
