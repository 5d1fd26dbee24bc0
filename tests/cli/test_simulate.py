import csv
import dataclasses
import io
import re
import sys

import numpy as np
import pytest

import boundcalc
from boundcalc.errors import ComputationError
from boundcalc.simulation import simulate as simulator
from boundcalc.simulation.samplers import lp

JSON = ("--format", "json")


def by_id(run):
    return {row["id"]: row for row in run.json["results"]}


def test_a_bare_run_validates_the_theorems(cli):
    run = cli("simulate")
    assert run.status == 0
    assert "10,000, seed 0" in run.words
    assert "none contradicted" in run.words
    assert "not tested" not in run.words
    assert max(map(len, run.out.splitlines())) <= 80


@pytest.mark.parametrize("norm", ["linf", "l3"])
def test_a_bare_run_lowers_n_and_says_so(cli, norm):
    run = cli("simulate", "--norm", norm, "--trials", 2, *JSON)
    assert run.status == 0
    assert f"n is lowered from 1000000 to {run.json['problem']['n']}" in run.json["notes"][0]
    assert not run.json["approximate"]
    assert run.json["worst_risk"]["lower_estimate"]
    assert run.json["worst_risk"]["mean"] > run.json["risk"]["mean"] > 1
    assert run.json["risk"]["quantile"] is None


def test_a_bare_l1_run_keeps_its_n_and_tests_the_papers_theorems(cli):
    answer = (run := cli("simulate", "--norm", "l1", "--trials", 20, *JSON)).json
    assert (answer["problem"]["n"], answer["method"]) == (10**6, "exact-law")
    assert {by_id(run)[name]["verdict"] for name in ("theorem-4", "theorem-5")} == {"covered"}
    assert "no sampler can find the worst case" in by_id(run)["theorem-1"]["untested_reason"]


def test_huge_blocks_for_other_norms_are_labelled_approximate(cli):
    run = cli("simulate", "--norm", "l1.5", "--trials", 20)
    assert run.status == 0
    assert "approximate The flat blocks are replaced by their large-d limit" in run.words
    assert "none exceeded. Approximate trials cannot contradict a guarantee." in run.words


def test_a_planted_false_bound_exits_with_1(cli, monkeypatch):
    def lying(problem, **options):
        (row,) = honest = boundcalc.evaluate(problem, **options)
        return dataclasses.replace(honest, rows=(dataclasses.replace(row, number=1.00001),))

    monkeypatch.setattr(simulator, "evaluate", lying)
    run = cli("simulate", "--theorem", "theorem-5", "--trials", 1000)
    assert run.status == 1
    assert "The simulation contradicts theorem-5." in run.words


def test_a_what_if_may_be_exceeded(cli):
    run = cli("simulate", "-n", 100, "--c1", 0, "--c2", 0, "--trials", 200, *JSON)
    row = by_id(run)["theorem-4"]
    assert (run.status, row["status"], row["verdict"]) == (0, "what-if", "exceeded")
    assert row["bound"] is None
    assert row["p_value"] < 1e-4


def test_a_result_that_does_not_apply_is_not_tested(cli):
    row = by_id(cli("simulate", "-n", 100, "--trials", 100, *JSON))["theorem-5"]
    assert (row["status"], row["verdict"], row["violations"]) == ("not-met", "not-tested", None)


def test_an_empty_ball_passes_nothing(cli):
    stated = ("--spectrum", "5: 1; 1.1*n: 1/n", "-n", "1e6", "-B", 954, "--trials", 50)
    run = cli("simulate", *stated, *JSON)
    row = by_id(run)["corollary-2"]
    assert (row["status"], row["verdict"], row["empty"]) == ("holds", "not-tested", 50)
    assert run.json["risk"]["mean"] == pytest.approx(11, rel=0.01)
    assert "no interpolator in 50 trials" in cli("simulate", *stated).words


def test_least_squares_is_labelled(cli):
    run = cli("simulate", "-n", 100, "-d", 20, "--trials", 100, "--theorem", "theorem-5")
    assert "of least squares ŵ" in run.words
    assert "No guarantee was tested." in run.words


def test_failed_solves_are_reported(cli, monkeypatch, tmp_path):
    def failing(*arguments, **options):
        raise ComputationError("planted")

    monkeypatch.setattr(lp, "least_norm", failing)
    path = tmp_path / "trials.csv"
    run = cli("simulate", "--norm", "linf", "-n", 5, "-d", 20, "--trials", 3, "--save-trials", path)
    assert run.status == 1
    assert "failed 3 trials: planted" in run.words
    assert path.read_text().splitlines()[1] == "1,,,,planted"


def test_saved_trials_give_the_report(cli, tmp_path):
    path = tmp_path / "trials.csv"
    run = cli("simulate", "--trials", 400, "--seed", 7, "--save-trials", path, *JSON)
    saved = np.genfromtxt(path, delimiter=",", names=True)
    assert list(saved["trial"]) == list(range(1, 401))
    assert saved["risk"].mean() == pytest.approx(run.json["risk"]["mean"], rel=1e-14)
    assert np.sort(saved["norm"])[379] == run.json["norm"]["quantile"]
    assert np.isnan(saved["worst_risk"]).sum() == run.json["worst_risk"]["empty"] > 0
    row = by_id(run)["sharp-norm"]
    assert row["violations"] == np.sum(saved["norm"] > row["bound"]) > 0
    assert row["ratio"] == pytest.approx(row["bound"] / run.json["norm"]["quantile"])


def test_csv_has_a_row_for_each_result(cli):
    rows = list(csv.DictReader(io.StringIO(cli("simulate", "--trials", 40, "--format", "csv").out)))
    document = cli("simulate", "--trials", 40, *JSON).json
    assert [row["id"] for row in rows] == [row["id"] for row in document["results"]]
    assert float(rows[0]["risk_mean"]) == document["risk"]["mean"]


@pytest.mark.parametrize(
    "stated",
    [
        ("--c1", 0, "--c2", 0, "-n", 100, "--trials", 200),
        (
            "--norm",
            "l1",
            "-n",
            20,
            "--spectrum",
            "1: 1; 1e30: 1+1/i",
            "--theorem",
            "theorem-5",
            "--trials",
            1,
        ),
        ("-n", 100, "-d", 20),
    ],
)
def test_the_latex_compiles(cli, pdflatex, stated):
    source = cli("simulate", *stated, "--format", "latex", "--standalone").out
    assert "Output written" in pdflatex(source)


def test_a_refusal_names_a_size_that_works(cli):
    stated = ("simulate", "--norm", "linf", "-d", "20*n")
    run = cli(*stated, "-n", "1e6")
    assert (run.status, run.out) == (2, "")
    assert "GB of memory" in run.err
    size = re.search(r"works with -n (\d+)", run.err)[1]
    assert cli(*stated, "-n", size, "--trials", 1, "--theorem", "none").status == 0


def test_l2_needs_no_piqp(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "piqp", None)
    assert cli("simulate", "--trials", 20, "--theorem", "none").status == 0
    run = cli("simulate", "--norm", "linf", "-n", 5, "-d", 20, "--theorem", "none")
    assert (run.status, "pip install piqp" in run.err) == (2, True)


def test_saved_trials_never_replace_an_input(cli, tmp_path):
    (path := tmp_path / "variances.csv").write_text("1\n0.5\n0.25\n")
    run = cli("simulate", "--eigenvalues", path, "-n", 2, "--save-trials", path)
    assert (run.status, path.read_text()) == (2, "1\n0.5\n0.25\n")
    assert "--save-trials" in run.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--trials", 0), "number of trials"),
        (("--trials", 2.5), "whole number"),
        (("--seed", -1), "seed"),
        (("--jobs", 0), "--jobs"),
        (("--save-trials", "missing/trials.csv"), "no folder"),
        (("--save-trials", "same", "-o", "same"), "both write"),
    ],
)
def test_bad_options_are_refused(cli, monkeypatch, tmp_path, arguments, cause):
    monkeypatch.chdir(tmp_path)
    run = cli("simulate", *arguments)
    assert (run.status, run.out, list(tmp_path.iterdir())) == (2, "", [])
    assert cause in run.err
