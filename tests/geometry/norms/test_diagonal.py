import csv
import math
from pathlib import Path

import mpmath
import numpy as np
import pytest
from scipy import integrate, special, stats

import boundcalc
from boundcalc.geometry.base import Sampling
from boundcalc.model.instance import Instance
from boundcalc.numerics.numbers import mp
from boundcalc.numerics.quantiles import LOWER, UPPER

NORMS = ["l1", "l2", "linf"]
DUAL = {"l1": np.inf, "l2": 2, "linf": 1}
with (Path(__file__).parents[2] / "data" / "widths.csv").open() as file:
    REFERENCE = list(csv.DictReader(file))


def geometry(norm, spectrum=None, **options):
    problem = boundcalc.problem(norm=norm, spectrum=spectrum, n=1, **options)
    return problem.body.measure(Instance(problem).spectrum.split(0), Sampling())


def ratio(measured, expected):
    return float(measured.value / mp.mpf(expected))


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("row", REFERENCE, ids=lambda row: row["spectrum"])
def test_reference_widths(row, norm):
    width = geometry(norm, row["spectrum"]).width
    assert ratio(width, row[norm]) == pytest.approx(1, abs=1e-11)
    assert width.error < 1e-10


def test_a_varying_block_has_the_width_of_its_expansion():
    variances = np.arange(1.0, 20001) ** -0.3

    def above(t):
        return -math.expm1(np.log(special.erf(t / np.sqrt(2 * variances))).sum())

    def laplace(u):
        return -math.expm1(-np.log1p(2 * math.exp(u) * variances).sum() / 2) * math.exp(-u / 2)

    l1 = integrate.quad(above, 0, 10, epsabs=1e-12, points=[1.5, 2, 3])[0]
    l2 = integrate.quad(laplace, -80, 70, epsabs=1e-11, limit=200)[0] / (2 * math.sqrt(math.pi))
    for given in ({"spectrum": "20000: i^-0.3"}, {"eigenvalues": variances[::-1]}):
        assert ratio(geometry("l1", **given).width, l1) == pytest.approx(1, abs=1e-10)
        assert ratio(geometry("l2", **given).width, l2) == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize(
    ("spectrum", "expected"),
    [
        ("exp(10^60): 1", math.sqrt(2e60)),
        # The block's maximum is √2 to every digit, so this is E max(|H|, √2).
        ("1: 1; exp(10^60): 10^-60", 2**0.5 * math.erf(1) + math.sqrt(2 / math.pi) / math.e),
        ("exp(10^16): i^2/exp(2*10^16)", math.sqrt(2e16)),
        ("exp(10^20): 1/sqrt(log(i+1))", math.sqrt(2e10)),
    ],
)
def test_l1_widths_beyond_any_float(spectrum, expected):
    assert ratio(geometry("l1", spectrum).width, expected) == pytest.approx(1, abs=1e-9)


def test_an_infinite_trace_does_not_stop_l1():
    expected = geometry("l1", eigenvalues=1 / np.arange(1.0, 5000)).width.value
    assert ratio(geometry("l1", "inf: 1/i").width, expected) == pytest.approx(1, abs=1e-10)
    assert geometry("l1", "inf: 1/sqrt(log(i+1))").width.value == mp.inf


def test_subgradient_means_in_two_dimensions():
    # With variances 4 and 1, each is a mean over the direction of H alone.
    def l2(angle):
        c, s = mpmath.cos(angle) ** 2, mpmath.sin(angle) ** 2
        return mpmath.sqrt((16 * c + s) / (4 * c + s))

    means = {"l2": mpmath.quad(l2, [0, 1, math.pi / 2]) * 2 / math.pi}
    means |= {"l1": 1 + math.atan(2) * 2 / math.pi, "linf": math.sqrt(5)}
    for norm, mean in means.items():
        measured = geometry(norm, "1: 4; 1: 1").subgradient_mean
        assert ratio(measured, mean) == pytest.approx(1, abs=1e-10)


def test_the_l2_subgradient_mean_with_one_spike_over_a_huge_tail():
    # The tail adds exactly 1 to HᵀΣH and nothing to HᵀΣ²H.
    mean = 2 * mpmath.quad(lambda h: h / mpmath.sqrt(h**2 + 1) * mpmath.npdf(h), [0, 1, 5, 40])
    measured = geometry("l2", "1: 1; exp(1000): exp(-1000)").subgradient_mean
    assert ratio(measured, mean) == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("spectrum", ["300: 1/i", "2: 9; 200: 1", "40: 1", "1: 1; 1: 10^-4"])
def test_against_simulation(norm, spectrum):
    ball = geometry(norm, spectrum)
    variances = ball.tail.variances()
    draws = np.random.default_rng(1).standard_normal((20000, len(variances))) * np.sqrt(variances)
    dual = np.linalg.norm(draws, DUAL[norm], axis=1)
    subgradient = {
        "l1": np.sqrt(variances)[abs(draws).argmax(axis=1)],
        "l2": np.sqrt(draws**2 @ variances) / dual,
        "linf": np.full(len(dual), math.sqrt(variances.sum())),
    }[norm]
    mean = float(ball.subgradient_mean.value)
    assert abs(mean - subgradient.mean()) <= 4.5 * stats.sem(subgradient) + 1e-11
    for level in (0.01, 0.15):
        allowed = stats.binom.isf(1e-5, len(dual), level)
        upper, lower = (
            float(ball.quantile(math.log(level), side).value) for side in (UPPER, LOWER)
        )
        assert max(np.sum(dual > upper), np.sum(dual < lower)) <= allowed
        assert (
            np.sum(subgradient > float(ball.subgradient_bound(math.log(level)).value) + 1e-12)
            <= allowed
        )
        slack = math.sqrt(-2 * math.log(level)) * float(ball.radius.value) + 1e-12
        assert abs(np.array([upper, lower]) - float(ball.width.value)).max() <= slack
        if norm == "l1":  # its law is known, so nothing may be lost
            assert min(np.sum(dual > upper), np.sum(dual < lower)) >= stats.binom.ppf(
                1e-5, len(dual), level
            )


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("10^9: 1", "10^9 + 1: 10^9/(10^9 + 1)"),  # the Γ ratio and its series
        ("10^30: 1", "10^30 + 10^9: 1"),  # an exact count and a rounded one
        ("1000: 1", "500: 1; 500: 1 + 10^-12"),  # flat and not
        ("1000: 1", "1000: 1 + 10^-15*i"),  # constant and varying
        ("10^300: i^-3", "inf: i^-3"),
    ],
)
def test_continuity_where_methods_switch(norm, one, other):
    left, right = geometry(norm, one), geometry(norm, other)
    for name in ("width", "rank_r", "rank_R"):
        assert ratio(getattr(left, name), getattr(right, name).value) == pytest.approx(1, abs=2e-9)
