"""ℓp balls on a diagonal Σ, against quadrature, simulation and the neighbouring norms."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import integrate, special

import boundcalc
from boundcalc.geometry.base import Sampling
from boundcalc.geometry.norms.lp import DiagonalLp
from boundcalc.model.instance import Instance
from boundcalc.numerics.quantiles import LOWER, UPPER

FOR_ANY_NORM = ["theorem-1", "theorem-4", "theorem-5", "corollary-3", "sharp-risk"]


def geometry(norm, spectrum, k=0):
    stated = boundcalc.problem(norm=norm, spectrum=spectrum)
    return stated.body.measure(Instance(stated, needs_n=False).spectrum.split(k), Sampling())


def simulated(p, variances, draws):
    """The dual norm and ‖v*‖_Σ, straight from their definitions."""
    q = p / (p - 1)
    u = abs(np.random.default_rng(1).standard_normal((draws, len(variances)))) * variances**0.5
    top = u.max(axis=1)
    dual = top * np.linalg.norm(u / top[:, None], q, axis=1)
    return dual, np.sqrt((u / dual[:, None]) ** (2 * q - 2) @ variances)


@pytest.mark.parametrize("p", [1.01, 1.25, 1.5, 3, 50])
def test_width_of_two_coordinates_matches_polar_quadrature(p):
    q = p / (p - 1)

    def along(angle):
        return np.linalg.norm([math.cos(angle), 0.5 * math.sin(angle)], q)

    arc = integrate.quad(along, 0, math.pi / 2, points=[math.atan(2)], epsabs=1e-13, limit=200)[0]
    expected = math.sqrt(math.pi / 2) * arc * 2 / math.pi
    assert float(geometry(f"l{p}", "1: 1; 1: 1/4").width) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("p", [1.001, 1.5, 4])
def test_one_coordinate_is_the_same_for_every_p(p):
    ball = geometry(f"l{p}", "1: 9")
    assert float(ball.width) == pytest.approx(3 * math.sqrt(2 / math.pi), rel=1e-9)
    assert float(ball.subgradient_mean) == pytest.approx(3, rel=1e-5)


@pytest.mark.parametrize("spectrum", ["1: 1; 1e9: 1e-9", "1e6: 1/i", "inf: i^-3"])
def test_the_general_route_at_p_2_gives_the_euclidean_values(spectrum):
    euclidean = geometry("l2", spectrum)
    general = DiagonalLp(euclidean.tail, Sampling(), Fraction(2))
    assert float(general.width) == pytest.approx(float(euclidean.width), rel=1e-10)
    assert float(general.rank_R) == pytest.approx(float(euclidean.rank_R), rel=1e-5)


@pytest.mark.parametrize("spectrum", ["3: 1; 20: 0.3", "1: 1; 1e9: 1/100", "inf: i^-3"])
@pytest.mark.parametrize(
    ("limit", "near"), [("l1", "l1.0001"), ("l2", "l1.9999"), ("l2", "l2.0001"), ("linf", "l10000")]
)
def test_tends_to_the_named_norms(spectrum, limit, near):
    def values(norm):
        widths = boundcalc.width(boundcalc.problem(norm=norm, spectrum=spectrum))
        return [float(widths[name]) for name in ("width", "rad", "R")]

    assert values(near) == pytest.approx(values(limit), rel=6e-3)


def test_an_infinite_block_whose_maximum_is_far_out():
    # λ log i peaks near i = e¹⁰⁰, where Σ λ^(q/2) has long since converged.
    ratio = (
        geometry("l1.001", "inf: i^-0.01").width.value / geometry("l1", "inf: i^-0.01").width.value
    )
    assert 1 < ratio < 1.001


@pytest.mark.parametrize("p", [1.1, 1.5, 3])
def test_a_huge_flat_block_obeys_the_law_of_large_numbers(p):
    q = p / (p - 1)
    log_moment = q / 2 * math.log(2) + special.gammaln((q + 1) / 2) - math.log(math.pi) / 2
    for count, log_count in (("1e20", 20 * math.log(10)), ("exp(700)", 700)):
        ball = geometry(f"l{p}", f"{count}: 4")
        expected = 2 * math.exp((log_count + log_moment) / q)
        assert float(ball.width) == pytest.approx(expected, rel=1e-10)
        radius = 2 * math.exp(log_count * max(0.5 - 1 / p, 0))
        assert float(ball.radius) == pytest.approx(radius, rel=1e-10)


def test_the_width_is_finite_exactly_when_the_dual_series_converges():
    assert geometry("l3", "inf: i^(-4/3)").width.value == math.inf
    assert geometry("l3", "inf: i^-1.5").width.value < math.inf
    assert geometry("l1.5", "inf: 1/i").width.value < math.inf


@pytest.mark.parametrize("p", [1.02, 1.5, 1.9, 2.5, 8])
def test_every_quantity_against_simulation(p):
    variances = 1 / np.arange(3.0, 201) ** 0.3
    ball = geometry(f"l{p}", "200: i^-0.3", k=2)
    dual, seminorm = simulated(p, variances, 20_000)
    for measured, draws in ((ball.width, dual), (ball.subgradient_mean, seminorm)):
        assert abs(float(measured) - draws.mean()) < 4 * draws.std() / math.sqrt(len(draws))
    level = 0.01
    low, high = (float(ball.quantile(math.log(level), side)) for side in (LOWER, UPPER))
    assert np.quantile(dual, level) - 2 * dual.std() < low < np.quantile(dual, level)
    assert np.quantile(dual, 1 - level) < high
    reach = math.sqrt(2 * math.log(1 / level)) * float(ball.radius)
    assert float(ball.width) - reach <= low < high <= float(ball.width) + reach
    assert np.mean(seminorm > float(ball.subgradient_bound(math.log(level)))) < level
    assert seminorm.max() <= float(ball.radius) * (1 + 1e-12)


def test_the_radius_is_attained():
    variances, p = np.array([3.0, 2, 2, 1]), 5
    w = variances ** (1 / (p - 2))
    expected = math.sqrt(variances @ w**2) / np.linalg.norm(w, p)
    assert float(geometry("l5", "1: 3; 2: 2; 1: 1").radius) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("p", [1.5, 1.95, 3])
def test_b_is_safe_where_it_beats_the_radius(p):
    variances = np.append(1, np.full(3000, 0.01))
    ball = geometry(f"l{p}", "1: 1; 3000: 0.01") if p > 1.5 else geometry("l1.5", "3001: 1")
    seminorm = simulated(p, variances if p > 1.5 else np.ones(3001), 1000)[1]
    bound = float(ball.subgradient_bound(math.log(0.02)))
    assert np.quantile(seminorm, 0.98) < bound < 0.9 * float(ball.radius)
    assert not ball.bounds_are_sure


def test_theorem_4_near_p_2_rests_on_R_and_not_on_r():
    def bound(norm):
        stated = boundcalc.problem(norm=norm, spectrum="1: 1; 1e14: 1e-8", n=10**7, split=0)
        return boundcalc.evaluate(stated, theorems="theorem-4")["theorem-4"].bound

    assert bound("l1.99999") == pytest.approx(bound("l2"), rel=1e-3)
    assert bound("l2.00001") == pytest.approx(bound("l2"), rel=1e-3)


def test_the_signal_norm():
    spectrum = Instance(
        boundcalc.problem(d="inf", signal="1: -2; inf: 1/i"), needs_n=False
    ).spectrum
    expected = (2**1.5 + special.zeta(1.5) - 1) ** (1 / 1.5)
    assert float(boundcalc.problem(norm="l1.5").body.of_signal(spectrum)) == pytest.approx(
        expected, rel=1e-11
    )


@pytest.mark.parametrize("norm", ["l1.001", "l4/3", "l3", "l1000"])
def test_the_default_problem_shows_theorems_that_hold(cli, norm):
    # The other rows are slow to compute for ℓp, so one norm stands for all there.
    chosen = [] if norm == "l3" else [f"--theorem={id}" for id in FOR_ANY_NORM]
    results = cli("eval", "--norm", norm, "--format", "json", *chosen).json["results"]
    assert {row["status"] for row in results} == {"holds"}


@pytest.mark.parametrize(
    ("typed", "name"),
    [("l2.0", "l2"), ("L1.00", "l1"), ("l3/2", "l1.5"), ("ℓ4/3", "l4/3"), ("l1e3", "l1000")],
)
def test_names(typed, name):
    given, plain = (boundcalc.problem(norm=text).body for text in (typed, name))
    assert (given.name, type(given)) == (name, type(plain))


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("l0.5", "not convex"),
        ("l0", "not convex"),
        ("l-2", "not convex"),
        ("l1/0", "divides by zero"),
        ("l1.00000001", "Did you mean l1?"),
        ("l1e99", "Did you mean linf?"),
        ("lp", "l1.5"),
    ],
)
def test_bad_exponents_are_refused_with_the_cause(cli, typed, cause):
    run = cli("width", "--norm", typed)
    assert run.status == 2
    assert cause in " ".join(run.err.split())
