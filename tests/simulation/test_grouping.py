"""Long varying spectra, and the planner's choice between their samplers."""

import numpy as np
import pytest
from scipy.optimize import brentq

import boundcalc
from boundcalc.model.instance import Instance
from boundcalc.simulation import grouping, planning
from boundcalc.simulation.running.runner import run_trials
from boundcalc.simulation.worst_case import search
from tests.simulation.oracle import agreement, design_of, expanded, plain_l2

ROWS = "sharp-risk,theorem-4,local-risk,local-floor,local-norm,local-uniform"


def planned(**stated):
    return planning.plan(boundcalc.problem(**stated))


def equivalent(n, variances, signal):
    """The risk and the squared norm of Hastie, Montanari, Rosset and Tibshirani, at σ = 1."""
    theta = brentq(lambda t: np.sum(variances / (variances + t)) - n, 1e-12, 1e6, xtol=1e-30)
    kept = variances / (variances + theta)
    risk = (1 + (variances * (1 - kept) ** 2) @ signal**2) / (1 - kept @ kept / n)
    return risk, kept**2 @ (signal**2 + risk / n / variances)


def test_groups_keep_the_prediction():
    places = np.arange(1, 200_001.0)
    found = planned(n=1000, spectrum="200000: i^-1.2", signal="200000: i^-0.3")
    assert len(found.design.blocks) + found.design.listed < 100
    expected = equivalent(1000, places**-1.2, places**-0.3)
    assert equivalent(1000, *expanded(found.design)) == pytest.approx(expected, rel=1e-8)


def test_groups_have_the_law_of_plain_simulation():
    places = np.arange(1, 301.0)
    instance = Instance(boundcalc.problem(n=30, spectrum="300: i^-0.6", signal="300: i^-0.3"))
    found = planning._grouped_plan(instance)
    trials = run_trials(found.design, found.method, trials=1000, seed=0).trials
    risk, norm = plain_l2(design_of(30, places**-0.6, places**-0.3), 1000)
    assert agreement(trials.risk, risk) > 1e-3
    assert agreement(trials.norm, norm) > 1e-3


@pytest.mark.parametrize(
    ("recipe", "stated"),
    [
        ("bartlett", {}),
        ("power-law", {}),
        (None, {"n": "1e6", "spectrum": "inf: i^-1.5", "signal": "inf: 1/i", "noise": "laplace"}),
    ],
)
def test_means_agree_with_the_prediction_and_the_bounds_cover(recipe, stated):
    found = boundcalc.simulate(boundcalc.problem(recipe, **stated), trials=400, theorems=ROWS)
    predicted = found.evaluation.predicted
    assert (found.method, found.failures) == ("matrix-free", {})
    assert abs(found.risk.mean - predicted.risk) < 4 * found.risk.stderr
    assert abs(found.norm.mean - predicted.norm) < 4 * found.norm.stderr
    assert found.shift * found.risk.mean < found.trials.risk.std() / 5
    assert "grouped" in found.approximations[0]
    assert (found.risk.guarantee, found.bounds.reason) == (None, "they are approximate")
    held = [check for check in found.all_checks if check.result.status == "holds"]
    assert {check.verdict for check in held if check.result.on != "worst-risk"} == {"covered"}
    assert found["local-uniform"].verdict == "not-tested"
    assert "no sampler can find the worst case" in found["local-uniform"].untested_reason


def test_groups_that_shift_the_risk_are_not_used(monkeypatch):
    def careless(kept):
        return grouping._Nodes(kept.odds, np.round(1.01 * kept.weights * (1 + np.exp(-kept.odds))))

    monkeypatch.setattr(grouping, "_whole_blocks", careless)
    with pytest.raises(boundcalc.InputError, match="cannot be simulated"):
        planned(n="1e9", spectrum="10^15: i^-1.1")


def test_an_exact_sampler_is_preferred_while_it_is_affordable():
    listed = planned(n=1000, eigenvalues=np.arange(1, 10_001) ** -1.2)
    assert (listed.method.name, listed.approximations) == ("matrix-free", ())
    long = boundcalc.problem(n=1000, spectrum="10^5: i^-1.2")
    assert planning.plan(long).approximations
    assert not planning.plan(long, exact=True).approximations
    assert planning.plan(long, worst_cases=True).method.name == "streamed"
    with pytest.raises(boundcalc.InputError, match="Without --exact"):
        planning.plan(boundcalc.problem("bartlett"), exact=True)


def test_worst_cases_that_nobody_asked_for_get_a_share_of_the_time(monkeypatch, cli, tmp_path):
    monkeypatch.setattr(search, "_LEAST_SECONDS", 0)
    stated = ("--norm", "l1", "-n", 30, "-d", 300, "--format", "json")
    shared = cli(
        "simulate", *stated, "--sigma", 0, "--trials", 60, "--save-trials", tmp_path / "t.csv"
    ).json
    saved = np.genfromtxt(tmp_path / "t.csv", delimiter=",", names=True)
    assert 1 <= shared["worst_risk"]["trials"] == saved["worst_risk_sought"].sum() <= 10
    assert np.isfinite(saved["worst_risk_lower_estimate"]).sum() == shared["worst_risk"]["trials"]
    assert shared["worst_risk"]["empty"] == 0
    asked = cli("simulate", *stated, "--trials", 8, "--theorem", "sharp-uniform").json
    assert asked["worst_risk"]["trials"] == 8


def test_a_sampler_without_worst_cases_borrows_them(monkeypatch):
    monkeypatch.setattr(search, "_LEAST_SECONDS", 0.3)
    stated = {"n": 200, "spectrum": "1500: i^-0.5"}
    found = boundcalc.simulate(boundcalc.problem(**stated), trials=30)
    assert (found.method, found.ball_trials_are_apart) == ("matrix-free", True)
    assert 1 <= len(found.ball_trials) < len(found.trials) == 30
    assert found.risk.mean < found.worst_risk.mean < found["local-uniform"].result.bound
    assert found["local-uniform"].violations == 0
    asked = boundcalc.simulate(boundcalc.problem(**stated, ball=9), trials=2)
    assert asked.method == "dense"
    assert (asked.trials.worst_risk[:, 0] > asked.trials.risk).all()
