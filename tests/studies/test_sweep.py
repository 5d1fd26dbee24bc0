import dataclasses
import math

import pandas as pd
import pytest

import boundcalc
from boundcalc import ComputationError, InputError
from boundcalc.analysis.calculator import Calculator
from boundcalc.simulation import simulate
from boundcalc.simulation.running import runner
from boundcalc.studies import tasks

JUNK = boundcalc.problem("junk-l2")
RISK = {"theorems": "theorem-5"}


def theorem_5(*, n, sigma=1.0, delta=0.05):
    """By hand for junk-l2 at k = 5, where Σ₂ is flat and its width and ranks are 1, n² and n²."""
    root = math.sqrt(math.log(1 / delta))
    common = root / n + root / math.sqrt(n)
    gamma, epsilon = 66 * (common + math.sqrt(5 / n)), 64 * (common + 1 / n)
    return (1 + gamma) * (1 + epsilon) * (sigma + 1 / math.sqrt(n)) ** 2


def column(sweep, name):
    return [row[name] for row in sweep.rows]


def test_a_grid_has_a_row_for_each_point_with_the_last_range_fastest():
    sweep = boundcalc.sweep(JUNK, {"n": "1e6:1e8:log3", "sigma": [0.5, 2]}, **RISK)
    places = [(n, sigma) for n in (10**6, 10**7, 10**8) for sigma in (0.5, 2)]
    assert [(row["n"], row["sigma"]) for row in sweep] == places
    expected = [theorem_5(n=n, sigma=sigma) for n, sigma in places]
    assert column(sweep, "bound") == pytest.approx(expected, rel=1e-9)
    assert column(sweep, "null_risk") == [1 + sigma**2 for _, sigma in places]


def test_delta_moves_the_bound_until_a_hypothesis_fails():
    sweep = boundcalc.sweep(JUNK, "δ=1e-3,0.5,0.6", **RISK)
    expected = [theorem_5(n=1e6, delta=delta) for delta in (1e-3, 0.5)]
    assert column(sweep, "bound")[:2] == pytest.approx(expected, rel=1e-9)
    assert sweep.rows[2]["bound"] is None
    assert sweep.rows[2]["reason"] == "δ is too large (δ = 0.6 > 1/2)"


def test_every_result_is_what_evaluate_gives():
    sweep = boundcalc.sweep(JUNK, "n=1000,10^6")
    results = [r for n in (1000, 10**6) for r in boundcalc.evaluate(boundcalc.problem(n=n))]
    for name in ("id", "on", "status", "bound", "leading", "split", "reason"):
        assert column(sweep, name) == [getattr(result, name) for result in results]


def test_varied_names_need_no_value_of_their_own():
    problem = boundcalc.problem(spectrum="spikes: 1; n^2: 1/n^2")
    (row,) = boundcalc.sweep(problem, {"n": 10**6, "spikes": 5}, **RISK)
    assert row["bound"] == pytest.approx(theorem_5(n=1e6), rel=1e-9)


def test_a_name_that_a_column_has_is_prefixed():
    problem = boundcalc.problem(spectrum="5: 1; n^2: noise/n^2", n=10**6)
    sweep = boundcalc.sweep(problem, {"noise": [3], "split": "5,log(n)"}, **RISK)
    assert [(r["vary_noise"], r["noise"], r["vary_split"], r["split"]) for r in sweep] == [
        (3, 1, 5, 5),
        (3, 1, "log(n)", 13),
    ]


def test_a_ball_below_every_norm_bound_stays_marked():
    sweep = boundcalc.sweep(JUNK, "B=500,Bmin,2000", theorems="corollary-2")
    assert column(sweep, "may_be_empty") == [True, False, False]
    assert column(sweep, "ball") == [500, "Bmin", 2000]
    assert sweep.rows[2]["leading"] == pytest.approx(2000**2 / 1e6)


@pytest.mark.parametrize("stated", [{"d": 7}, {"d": "r*n", "parameters": {"r": 2}}, {}])
def test_the_dimension_is_varied_and_rounded(stated):
    problem = boundcalc.problem(n=10, ball=5, split=0, **stated)
    sweep = boundcalc.sweep(problem, "d=100:1000:log3", theorems="corollary-2")
    assert column(sweep, "d") == [100, 316, 1000]
    assert column(sweep, "leading") == pytest.approx([25 * d / 10 for d in (100, 316, 1000)])


def test_what_if_numbers_are_never_bounds():
    (row,) = boundcalc.sweep(
        JUNK, {"n": 1000, "split": 5}, c1=0, c2=0, simulate=True, trials=40, **RISK
    )
    assert (row["status"], row["bound"], row["tightness"]) == ("what-if", None, None)
    assert row["what_if"] == pytest.approx((1 + 1000**-0.5) ** 2, rel=1e-5)


def test_a_bad_point_keeps_its_rows():
    sweep = boundcalc.sweep(JUNK, "sigma=-1,1", theorems="theorem-5,theorem-4")
    assert [(row["sigma"], row["id"], row["status"]) for row in sweep] == [
        (-1, "theorem-5", "failed"),
        (-1, "theorem-4", "failed"),
        (1, "theorem-5", "holds"),
        (1, "theorem-4", "holds"),
    ]
    assert "cannot be negative" in sweep.rows[0]["reason"]


def test_a_failed_computation_keeps_its_rows(monkeypatch):
    def fail(problem, **options):
        raise ComputationError("the sum did not converge")

    monkeypatch.setattr(tasks, "evaluate", fail)
    sweep = boundcalc.sweep(JUNK, "n=10,20", **RISK)
    assert [(row["n"], row["reason"]) for row in sweep] == [
        (n, "the sum did not converge") for n in (10, 20)
    ]


@pytest.mark.parametrize(
    ("vary", "options", "message"),
    [
        ("delta=1,2", {}, "delta must lie"),
        ("n=10,20", {"c1": -1}, "c1 cannot be negative"),
        ("n=10,20", {"simulate": True, "trials": 0}, "number of trials"),
        ("n=10,20", {"simulate": True, "seed": -1}, "the seed"),
        ("n=10,20", {"trials": 10}, "with --simulate"),
        ("n=10,20", {"plug_in": True}, "with --simulate"),
        ("n=10,20", {"theorems": "none,theorem-5"}, "goes with no other"),
        ("d=10,20", {}, "not given by -d"),
        ("sigam=1,2", {}, "Did you mean 'sigma'"),
    ],
)
def test_input_that_is_bad_everywhere_is_refused(vary, options, message):
    with pytest.raises(InputError, match=message):
        boundcalc.sweep(JUNK, vary, **options)


def test_rows_make_a_data_frame_of_numbers():
    options = {"theorems": "theorem-5,theorem-1,local-floor", "simulate": True, "trials": 40}
    frame = pd.DataFrame(boundcalc.sweep(JUNK, "n=100,1e6", **options).rows)
    assert frame.groupby("n")["id"].nunique().tolist() == [2, 2]
    assert frame["n"].dtype.kind == "i"
    names = "bound", "risk_mean", "tightness", "B", "predicted_risk", "tuned_risk", "risk_floor"
    assert {frame[name].dtype.kind for name in names} == {"f"}


def test_simulated_means_show_double_descent():
    n, sizes = 40, (10, 30, 60, 400)
    sweep = boundcalc.sweep(
        boundcalc.problem(n=n, d=1), {"d": sizes}, simulate=True, trials=4000, **RISK
    )
    for d, row in zip(sizes, sweep, strict=True):
        exact = 1 + d / (n - d - 1) if d < n else 2 - n / d + n / (d - n - 1)
        assert abs(row["risk_mean"] - exact) < 4 * row["risk_stderr"]
        assert row["interpolates"] == (d > n)


def test_predictions_alone_give_the_whole_double_descent(monkeypatch):
    monkeypatch.setattr(Calculator, "result", lambda *_: pytest.fail("a bound was evaluated"))
    sweep = boundcalc.sweep(boundcalc.problem(n=40), "d=10,39,40,50,400", theorems="none")
    beyond = [2 - 40 / d + 40 / (d - 40) for d in (50, 400)]
    assert column(sweep, "predicted_risk") == pytest.approx([39 / 29, math.inf, math.inf, *beyond])
    assert column(sweep, "predicted_regime")[:2] == ["least-squares"] * 2
    assert column(sweep, "predicted_is_rough") == [False, False, False, True, False]
    assert {row[name] for row in sweep for name in ("id", "bound", "risk_floor")} == {None}
    assert sweep.to_dict()["rows"][2]["predicted_risk"] == "inf"


def test_the_penalty_is_varied_through_zero_and_the_best():
    """For Σ = I, ridge's risk solves a quadratic equation, and is least at σ² d/(n ‖w*‖²)."""
    problem, ratio = boundcalc.problem(n=100, d=400), 4

    def risk(penalty):
        half = (ratio + penalty - 1) / 2
        shift = half + math.sqrt(half**2 + penalty)
        return (1 + (shift / (1 + shift)) ** 2) / (1 - ratio / (1 + shift) ** 2)

    sweep = boundcalc.sweep(problem, {"penalty": [0, 0.5, "best"]}, theorems="none")
    assert column(sweep, "penalty") == [0, 0.5, "best"]
    assert column(sweep, "estimator") == ["minimum-norm interpolator", "ridge", "ridge"]
    assert column(sweep, "predicted_risk") == pytest.approx([risk(0), risk(0.5), risk(4)])
    assert column(sweep, "sklearn_alpha") == pytest.approx([0, 50, 400], rel=1e-3)
    assert column(sweep, "tuned_penalty") == pytest.approx([4] * 3, rel=1e-3)
    for name in ("table", "latex"):
        assert "minimum-norm interpolator" in sweep.render(name) and "ridge" in sweep.render(name)


def test_a_penalised_point_has_no_row_about_interpolators():
    sweep = boundcalc.sweep(boundcalc.problem(n=50, d=400), "penalty=1,0")
    assert [row["penalty"] for row in sweep if row["id"] == "local-risk"] == [0]


def test_a_floor_is_never_in_the_column_of_upper_bounds():
    sweep = boundcalc.sweep(JUNK, "n=1000", theorems="local-floor")
    (row,), (floor,) = sweep.rows, sweep.lower_bounds
    assert row["bound"] is None and 1 < row["risk_floor"] == floor["bound"] < row["predicted_risk"]


def test_trials_need_no_bound():
    (row,) = boundcalc.sweep(JUNK, "n=100", theorems="none", simulate=True, trials=400)
    assert abs(row["risk_mean"] - row["predicted_risk"]) < 0.01 and row["verdict"] is None


@pytest.mark.parametrize(
    ("recipe", "asked", "shown"),
    [("junk-l2", False, False), ("junk-l2", True, True), ("figure-1", False, True)],
)
def test_the_papers_estimate_shows_only_on_request_and_for_its_figure(recipe, asked, shown):
    sweep = boundcalc.sweep(recipe, "n=50", simulate=True, trials=5, plug_in=asked, **RISK)
    assert ("Tr Σ/n" in sweep.render("markdown")) == shown and sweep.rows[0]["plug_in_mean"] > 0


def test_a_point_has_the_numbers_of_simulate_and_is_evaluated_once(monkeypatch):
    options = {"trials": 200, "seed": 7, "theorems": "sharp-risk"}
    alone = boundcalc.simulate(boundcalc.problem(n=300), **options)
    calls = []

    def counted(problem, **keywords):
        calls.append(problem)
        return boundcalc.evaluate(problem, **keywords)

    monkeypatch.setattr(tasks, "evaluate", counted)
    monkeypatch.setattr(simulate, "evaluate", counted)
    row = boundcalc.sweep(JUNK, "n=100,300", simulate=True, **options).rows[1]
    assert len(calls) == 2
    assert (row["risk_mean"], row["norm_quantile"]) == (alone.risk.mean, alone.norm.quantile)
    assert row["tightness"] == pytest.approx(row["bound"] / sorted(alone.trials.risk)[-11])


def test_a_refused_simulation_keeps_the_bounds():
    problem = boundcalc.problem("junk-l1", noise="laplace")
    small, large = boundcalc.sweep(
        problem, "n=8,1e6", simulate=True, trials=3, theorems="local-risk"
    )
    assert (small["trials"], small["simulation_reason"]) == (3, None)
    assert (large["status"], large["risk_mean"]) == ("holds", None)
    assert "cannot be simulated" in large["simulation_reason"]


def test_the_numbers_do_not_depend_on_the_workers():
    from distributed import LocalCluster

    def rows(**workers):
        vary = {"n": "100,1e6", "sigma": "-1,1e-200,1"}
        options = {"theorems": "theorem-5,sharp-risk", "trials": 50, "seed": 3}
        return boundcalc.sweep(JUNK, vary, simulate=True, **options, **workers).rows

    alone = rows()
    assert rows(jobs=2) == alone
    options = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "protocol": "tcp"}
    with LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **options) as cluster:
        assert rows(scheduler=cluster.scheduler_address) == alone


def test_an_interrupt_inside_a_simulation_keeps_only_whole_points(monkeypatch):
    run_batch, seen = runner._run_batch, []

    def interrupted(design, *others):
        if design.n == 300:
            raise KeyboardInterrupt
        return run_batch(design, *others)

    monkeypatch.setattr(runner, "_run_batch", interrupted)
    sweep = boundcalc.sweep(
        JUNK, "n=100:400:100", simulate=True, trials=20, progress=lambda *a: seen.append(a), **RISK
    )
    assert sweep.interrupted
    assert column(sweep, "n") == [100, 200]
    assert seen == [(0, 4), (1, 4), (2, 4)]


def test_points_beyond_a_gap_keep_their_own_values():
    whole = boundcalc.sweep(JUNK, "n=1e6,1e7,1e8", theorems="theorem-5")
    cut = dataclasses.replace(whole, points=whole.points[::2], stop_reason="SIGTERM")
    assert cut.rows == whole.rows[::2]
    assert "10000000 " not in cut.render() and "Interrupted after 2 of 3" in cut.render()
    assert cut.render("csv").count(",true,SIGTERM\n") == 2
    assert boundcalc.plot(cut).get_suptitle() == "Interrupted after 2 of 3 points: SIGTERM."
