"""From a stated problem to checked bounds."""

import dataclasses
import math

import numpy as np
import pytest
from scipy import stats
from scipy.special import zeta

import boundcalc
from boundcalc import InputError
from boundcalc.errors import ComputationError
from boundcalc.model.instance import Instance
from boundcalc.simulation import planning, simulate as simulator, translation
from boundcalc.simulation.samplers import lp
from tests.simulation.oracle import agreement, draw, highs_l1, highs_linf


def run(trials, theorems="theorem-5", **stated):
    return boundcalc.simulate(boundcalc.problem(**stated), trials=trials, theorems=theorems)


def translated(**stated):
    return translation.translate(Instance(boundcalc.problem(**stated)))


def test_the_theorems_are_validated_where_they_apply():
    found = run(10_000, ["theorem-5", "theorem-1"], n="1e6", spectrum="5: 1; 1e12-5: 1e-12")
    assert (found.method, len(found.trials), found.approximations) == ("compressed", 10_000, ())
    for check in found:
        assert (check.result.status, check.verdict, check.violations) == ("holds", "covered", 0)
        assert 1.1 < check.ratio < 1.5
    # Five spikes fitted by least squares and n/d from the junk, to first order.
    assert found.risk.mean == pytest.approx(1 + 6e-6, abs=2e-7)


def pseudo_inverse(matrix, target):
    return np.linalg.lstsq(matrix, target)[0]


@pytest.mark.parametrize(("norm", "oracle"), [("l2", pseudo_inverse), ("l1", highs_l1)])
def test_any_order_of_blocks_and_signal_has_the_plain_law(norm, oracle):
    spectrum = "3: 0; 4: i/4; 2: 0.3; 5: 1/i; 6: 0.3"
    i = np.arange(1, 21)
    variances = np.r_[0, 0, 0, i[3:7] / 4, 0.3, 0.3, 1 / i[9:14], np.full(6, 0.3)]
    signal = np.r_[np.ones(5), 8 / i[5:18], 0, 0]
    rng = np.random.default_rng(0)
    fits = np.array([oracle(*draw(rng, 6, variances, signal, 0.5)) for _ in range(400)])
    found = run(800, norm=norm, n=6, spectrum=spectrum, signal="5: 1; 13: 8/i", sigma=0.5).trials
    assert agreement(found.risk, 0.25 + (fits - signal) ** 2 @ variances) > 1e-3
    assert agreement(found.norm, np.linalg.norm(fits, int(norm[1]), axis=1)) > 1e-3


@pytest.mark.parametrize(
    ("norm", "p", "oracle"),
    [
        ("l2", 2, pseudo_inverse),
        ("l1", 1, highs_l1),
        ("linf", np.inf, highs_linf),
    ],
)
def test_a_dense_singular_covariance_has_the_plain_law(norm, p, oracle):
    root = stats.ortho_group.rvs(10, random_state=2)[:, :8] / np.arange(1, 9)
    signal = np.arange(10.0) / 3
    rng = np.random.default_rng(0)
    matrices = rng.standard_normal((250, 4, 8)) @ root.T
    fits = np.array([oracle(x, x @ signal + rng.standard_normal(4)) for x in matrices])
    found = run(300, norm=norm, n=4, covariance=root @ root.T, signal=signal).trials
    assert agreement(found.risk, 1 + np.sum(((fits - signal) @ root) ** 2, axis=1)) > 1e-3
    assert agreement(found.norm, np.linalg.norm(fits, p, axis=1)) > 1e-3


def test_a_truncation_keeps_the_trace_and_says_what_it_dropped():
    design, sentence = translated(n=50, spectrum="inf: i^-1.5", signal="inf: 1")
    (block,) = design.blocks
    dropped = zeta(1.5, 10_001)
    assert math.exp(block.log_trace) == pytest.approx(dropped)
    assert block.variance == pytest.approx(zeta(3, 10_001) / dropped, rel=1e-4)
    assert design.sigma**2 == pytest.approx(1 + dropped)
    assert "Infinitely many variances" in sentence


def test_a_long_l1_tail_keeps_its_effect():
    """The tail is nearly 10³⁰ equal variances, which need no truncation."""
    varying, flat = (
        run(1000, "none", norm="l1", n=50, spectrum=s) for s in ("10^30: 1+1/i", "1: 2; 10^30: 1")
    )
    assert (bool(varying.approximations), flat.approximations) == (True, ())
    assert varying.risk.mean == pytest.approx(3.04, abs=0.01)
    assert agreement(varying.trials.risk, flat.trials.risk) > 1e-3


def test_a_truncation_that_moves_the_risk_is_refused(monkeypatch):
    monkeypatch.setattr(translation, "blocks_by_activity", lambda *_: [])
    with pytest.raises(InputError, match=r"predicted risk of 1\.\d+ in place of 3\.0"):
        run(20, "none", norm="l1", n=50, spectrum="10^30: 1+1/i")


@pytest.mark.parametrize(
    ("norm", "spike", "sigma"), [("linf", "1e20", 1), ("linf", "1e20", 0), ("l2", "1e40", 1)]
)
def test_a_risk_that_rounding_hides_is_a_failure(norm, spike, sigma):
    spectrum = f"5: {spike}; 200: 1"
    found = run(5, "none", norm=norm, n=40, spectrum=spectrum, signal="5: 1", sigma=sigma)
    assert found.risk.mean is None
    assert "rounding hides the risk" in " ".join(found.failures)


def test_a_strong_signal_that_the_solver_resolves_has_the_plain_law():
    rng, variances = np.random.default_rng(0), np.r_[1e8, 1e8, np.ones(28)]
    signal = 1.0 * (variances > 1)
    fits = np.array([highs_linf(*draw(rng, 6, variances, signal)) for _ in range(150)])
    found = run(150, "none", norm="linf", n=6, spectrum="2: 1e8; 28: 1", signal="2: 1")
    assert not found.failures
    assert agreement(found.trials.risk, 1 + (fits - signal) ** 2 @ variances) > 1e-3


def test_a_truncation_is_close_and_cannot_contradict(monkeypatch):
    stated = {"n": 5, "spectrum": "3000: i^-0.9", "ball": 1e-9}  # Without a ball it is grouped.
    exact = run(1000, **stated)
    monkeypatch.setattr(translation, "MOST_EXACT", 100)
    plant(monkeypatch)
    rough = run(1000, **stated)
    assert not exact.approximations
    assert "2899 variances" in rough.approximations[0]
    assert agreement(rough.trials.risk, exact.trials.risk) > 1e-3
    assert agreement(rough.trials.norm, exact.trials.norm) > 1e-3
    assert (rough["theorem-5"].verdict, rough.contradicted) == ("exceeded", ())


def plant(monkeypatch, number=1):
    """Make every row claim this bound."""

    def lying(problem, **options):
        honest = boundcalc.evaluate(problem, **options)
        rows = (dataclasses.replace(row, status="holds", number=number) for row in honest)
        return dataclasses.replace(honest, rows=tuple(rows))

    monkeypatch.setattr(simulator, "evaluate", lying)


@pytest.mark.parametrize("theorem", ["theorem-5", "theorem-4", "theorem-1"])
@pytest.mark.parametrize("norm", ["l2", "l1", "linf", "l1.5"])
def test_a_false_bound_is_contradicted(monkeypatch, norm, theorem):
    plant(monkeypatch, 0.01)
    found = run(6, theorem, norm=norm, n=10, d=40, ball=50)
    assert [check.id for check in found.contradicted] == [theorem]
    assert found[theorem].lower_estimate == (theorem == "theorem-1" and norm != "l2")


@pytest.mark.parametrize("norm", ["l2", "l1"])
@pytest.mark.parametrize(("theorem", "truth"), [("theorem-5", 0), ("theorem-4", 1)])
def test_rounding_is_no_violation(monkeypatch, norm, theorem, truth):
    """Without noise ŵ = w* here, so the bounds 0 and ‖w*‖ are true with no room to spare."""
    plant(monkeypatch, truth)
    tail = 1e-3 if norm == "l1" else 0
    found = run(20, theorem, norm=norm, n=8, spectrum=f"1: 1; 60: {tail}", sigma=0)
    assert (found[theorem].verdict, found[theorem].violations) == ("covered", 0)


def test_a_failed_solve_is_counted(monkeypatch):
    def failing(*arguments, **options):
        raise ComputationError("planted")

    monkeypatch.setattr(lp, "least_norm", failing)
    plant(monkeypatch)
    found = run(30, norm="linf", n=5, d=20)
    assert (len(found.trials), found.failures) == (30, {"planted": 30})
    assert (found.risk.mean, found["theorem-5"].verdict) == (None, "not-tested")


@pytest.mark.parametrize(("ratio", "loss", "curve"), [(3, 1.083, 1.251), (10, 1.007, 1.061)])
def test_the_curves_of_the_papers_figure_1(ratio, loss, curve):
    found = run(4000, n=200, d=200 * ratio, sigma="sqrt(1/2)", signal="1: sqrt(1/2)")
    assert found.risk.mean == pytest.approx(loss, abs=0.015)
    assert found.plug_in.mean == pytest.approx(curve, abs=0.015)


def test_double_descent_is_exact_to_the_last_coordinate():
    found = {d: run(200, n="1e20", d=d) for d in ("n-1", "n", "n+1")}
    assert [f.interpolates for f in found.values()] == [False, True, True]
    assert [f.method for f in found.values()] == ["least-squares", "least-squares", "compressed"]
    assert all(1e19 < np.median(f.trials.risk) < 1e21 for f in found.values())


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ({"spectrum": "inf: 1"}, "infinitely many equal variances"),
        ({"spectrum": "inf: 1/i"}, "width is infinite"),
        ({"spectrum": "inf: exp(-10*i)"}, "fewer than n of its variances"),
        ({"spectrum": "exp(1000): 1"}, "outside the range"),
        ({"d": 500, "sigma": "1e-200"}, "σ is outside"),
        ({"d": "1e12", "signal": "1e12: 1e-12", "norm": "l1"}, "one by one"),
        ({"d": 500, "norm": "l1.5", "penalty": 1}, "penalty only for l2"),
        ({"d": 500, "simplex": True}, "none for simplex"),
    ],
)
def test_what_has_no_sampler_is_refused(stated, cause):
    with pytest.raises(InputError, match=cause):
        run(10, n=100, **stated)


def test_memory_is_checked_for_all_workers(monkeypatch):
    monkeypatch.setattr(planning, "machine_memory", lambda: 1e9)
    problem = boundcalc.problem(norm="l1", n=300, d=10**5, sigma=0)
    with pytest.raises(InputError, match="Use --jobs 2"):
        boundcalc.simulate(problem, jobs=4)


@pytest.mark.parametrize(("d", "sigma"), [(16, 1), (17, 1), (20, 1), (23, 1), (24, 1), (21, 0)])
def test_a_risk_of_infinite_variance_is_flagged(d, sigma):
    found = run(5, n=20, d=d, sigma=sigma)
    # The noise's part of the risk is a multiple of an F variable.
    variance = stats.f.var(min(d, 20), abs(d - 20) + 1)
    heavy = bool(sigma and not np.isfinite(variance))
    assert found.heavy_tailed == heavy == ("infinite variance" in " ".join(found.notes))
