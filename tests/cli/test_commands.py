import csv
import io
import subprocess
import sys

import pytest

import boundcalc


@pytest.mark.parametrize("norm", ["l1", "l2", "linf"])
def test_a_bare_eval_shows_theorems_that_hold(cli, norm):
    document = cli("eval", "--norm", norm, "--format", "json").json
    assert (document["format"], document["version"]) == (1, boundcalc.__version__)
    assert document["problem"]["n"] == 10**6 and "delta" in document["problem"]["defaults"]
    assert "local-floor" in [row["id"] for row in document["lower_bounds"]]
    rows = {row["id"]: row for row in document["results"]}
    assert "local-floor" not in rows and ("corollary-2" in rows) == (norm == "l2")
    for row in map(rows.get, ("theorem-1", "theorem-4", "theorem-5", "sharp-risk", "local-risk")):
        assert row["status"] == "holds" and row["methods"].keys() <= row["quantities"].keys()
        assert all(hypothesis["met"] for hypothesis in row["hypotheses"])


@pytest.mark.parametrize("extra", ["--explain", "--c1 2", "-d exp(10^9) -n 1e9"])
def test_the_table_fits_80_columns(cli, extra):
    run = cli("eval", "--theorem", "theorem-3,theorem-5,corollary-1,local-risk", *extra.split())
    assert run.status == 0 and "\x1b" not in run.out
    assert max(map(len, run.out.splitlines())) <= 80


def test_the_answer_says_if_it_is_no_better_than_zero(cli):
    command = ("eval", "--theorem", "local-risk")
    assert "by local-risk\n" in cli(*command, "-n", 1000).out
    assert "by local-risk, no better than w = 0" in cli(*command, "isotropic").words


def test_explain_puts_the_numbers_in(cli):
    words = cli("eval", "--theorem", "corollary-2", "-B", 1100, "--explain").words
    assert "(1 + 0.261929) × 1100² × 1/1e6 ≤ 1.526934" in words
    assert "theorem-5" not in words


def test_no_number_looks_like_a_bound_where_a_hypothesis_fails(cli):
    run = cli("eval", "--theorem", "theorem-5", "-n", 1000, "--explain")
    assert "There is no bound" in run.out and "With probability" not in run.out


def test_width(cli):
    found = cli("width", "--spectrum", "1: 4; 3: 1", "--format", "json").json["quantities"]
    expected = {"rad": 2, "trace": 7, "r_B": 7 / 4, "R_B": 49 / 19}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found["r_B"] - 1 <= found["r"] <= found["r_B"]
    huge = cli("width", "-d", "exp(10^6)", "--format", "json").json["quantities"]
    assert huge["trace"].startswith("3.0332153968") and huge["trace"].endswith("e+434294")
    assert cli("width", "-d", "inf", "--format", "json").json["quantities"]["width"] == "inf"


def test_csv_has_a_row_for_each_result(cli):
    rows = list(csv.DictReader(io.StringIO(cli("eval", "-n", 1000, "--format", "csv").out)))
    assert {"theorem-5", "local-risk"} <= {row["id"] for row in rows}
    assert all(
        (row["status"] == "holds") == bool(row["bound"]) != bool(row["reason"]) for row in rows
    )


def test_a_failed_sum_fails_the_rows(cli):
    spectrum = "inf: i^-(sqrt(3 + 2*sqrt(2)) - sqrt(2))"  # the exponent is 1 in disguise
    run = cli("eval", "--spectrum", spectrum, "-n", 9, "--format", "json")
    assert run.status == 1
    assert {(row["status"], row["bound"]) for row in run.json["results"]} == {("failed", None)}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--delta 0", "between 0 and 1"),
        ("--delta 1", "between 0 and 1"),
        ("--sigma -1", "negative"),
        ("--sigma nan", "not a number"),
        ("--sigma 1/0", "divides by zero"),
        ("--sigma log(0)", "logarithm"),
        ("--sigma 9^9^9^9", "too large"),
        ("--sigma 2^(n^50)", "too large"),
        ("--sigma Bmin", "cannot use Bmin"),
        ("--sigma a --set a=b --set b=a", "through itself"),
        ("--sigma a --set a=b*b*b --set b=a*a*a --set c=1", "no expression uses"),
        ('--sigma __import__("os")', "not allowed"),
        ("-n 0", "from 1"),
        ("-n 2.5", "whole number"),
        ("-n 1e999999999999", "from 1"),
        ("-n 2*n", "cannot use n"),
        ("-d 10", "-n"),
        ("-d 10 -n 5 --split 11", "beyond the rank"),
        ("-d 10 -n 5 --split 1.5", "whole number"),
        ("-d 10 -n 5 --signal 11:1", "signal has 11"),
        ("-d 10 -n 5 --spectrum 3:1", "keep one"),
        ("-n 5 --spectrum inf:1/i-10^-20", "negative at i = 1e+20"),
        ("-B -1", "negative"),
        ("-B Bmin-10^9", "negative"),
        ("-B 2*bmin", "Did you mean 'Bmin'"),
        ("--set a", "NAME=VALUE"),
        ("--set n=5", "-n"),
        ("--c1 -3", "negative"),
        ("--norm lone", "no norm"),
        ("--theorem theorem-9", "no result"),
        ("--standalone", "--format latex"),
        ("bartlet", "Did you mean 'bartlett'"),
        ("missing.toml", "cannot read"),
    ],
)
def test_bad_input_gets_one_message_and_loses_nothing(cli, tmp_path, arguments, cause):
    kept = tmp_path / "kept.txt"
    kept.write_text("earlier work")
    run = cli("eval", *arguments.split(), "-o", kept)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err
    assert list(tmp_path.iterdir()) == [kept] and kept.read_text() == "earlier work"


def test_output_to_a_file(cli, tmp_path):
    assert cli("predict", "-o", tmp_path / "out.txt").out == ""
    assert (tmp_path / "out.txt").read_text(encoding="utf-8") == cli("predict").out
    assert "no folder" in cli("eval", "-o", tmp_path / "none" / "out.txt").err


def test_version(cli):
    assert cli("--version").out == f"boundcalc {boundcalc.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], {"numpy", "sympy"}), (["eval"], {"scipy.stats", "matplotlib", "joblib"})],
)
def test_heavy_imports_wait_until_they_are_needed(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "boundcalc", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "typer" in imported and not imported & unwanted


def test_every_export_exists():
    assert all(callable(getattr(boundcalc, name)) for name in boundcalc.__all__)


@pytest.mark.parametrize(
    ("name", "options", "start"),
    [
        ("a.tex", [], "% Needs"),
        ("a.JSON", [], "{"),
        ("a.csv", [], "id,on,"),
        ("a.txt", [], "The risk L(ŵ), "),
        ("a.tex", ["--format", "table"], "The risk L(ŵ), "),
        ("a.tex", ["--standalone"], "\\documentclass"),
    ],
)
def test_the_format_follows_the_files_ending(cli, tmp_path, name, options, start):
    assert cli("eval", "--theorem", "theorem-5", "-o", tmp_path / name, *options).status == 0
    assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)


@pytest.mark.parametrize("norm", ["l1", "l2", "linf"])
def test_the_printed_bmin_can_be_typed_back_in(cli, norm):
    stated = ["eval", "--norm", norm, "--theorem", "theorem-1"]
    printed = cli(*stated).words.split("B ≈ ")[1].split()[0]
    assert "empty" not in cli(*stated, "-B", printed).words


def test_a_bound_below_the_noise_shows_the_ball_to_be_empty(cli):
    assert "the ball is empty" in cli("eval", "-B", 2, "--theorem", "theorem-1").words
    unproved = cli("eval", "-B", 2, "--theorem", "theorem-1", "--c1", 1)
    assert "the ball may be empty" in unproved.words


@pytest.mark.parametrize(
    ("flag", "hint"), [("--signal", "--signal-file"), ("--spectrum", "--eigenvalues")]
)
def test_a_file_in_place_of_blocks(cli, flag, hint):
    run = cli("eval", flag, "values.csv")
    assert run.status == 2 and hint in run.err


def test_reasons_are_typeset(cli):
    run = cli("eval", "--delta", 0.6, "--theorem", "theorem-5", "--format", "latex")
    assert r"$\delta = 0.6 > 1/2$" in run.out
    run = cli("eval", "-n", 1000, "--theorem", "theorem-5", "--explain", "--format", "latex")
    assert r"mostly $\sqrt{" in run.out and "surd" not in run.out
