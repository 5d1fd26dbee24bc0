import csv
import dataclasses
import importlib.util
import io
import shlex

import pytest

import boundcalc
from boundcalc import ComputationError
from boundcalc.report import plots
from boundcalc.simulation import simulate
from boundcalc.studies import sweep, tasks

# Read off the paper's Figure 1(a), to ±0.01: d/n, then the loss and the bound.
FIGURE_1 = {
    3: (1.083, 1.251),
    4: (1.040, 1.164),
    6: (1.017, 1.096),
    10: (1.007, 1.061),
    14: (1.006, 1.040),
}
THREE = ("sweep", "--vary", "n=100,1e6,1e20", "--theorem", "theorem-5")


def test_the_command_in_the_recipe_gives_figure_1(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    comments = [line[1:] for line in boundcalc.load_recipe("figure-1").text.splitlines()[1:3]]
    run = cli(*shlex.split(" ".join(comments).replace("\\", ""))[1:], "--format", "json")
    assert run.status == 0
    rows = {row["d_over_n"]: row for row in run.json["rows"]}
    for ratio, curves in FIGURE_1.items():
        row = rows[ratio]
        assert (row["risk_mean"], row["plug_in_mean"]) == pytest.approx(curves, abs=0.015)
        assert (row["noise"], row["null_risk"]) == pytest.approx((0.5, 1))
    assert (tmp_path / "figure-1.pdf").read_bytes().startswith(b"%PDF")


def test_json_and_csv_have_the_same_flat_rows(cli):
    rows = cli(*THREE, "--format", "json").json["rows"]
    lines = list(csv.DictReader(io.StringIO(cli(*THREE, "--format", "csv").out)))
    assert [row["n"] for row in rows] == [100, 10**6, str(10**20)]
    assert [row["status"] for row in rows] == ["not-met", "holds", "holds"]
    for row, line in zip(rows, lines, strict=True):
        assert not any(isinstance(value, dict | list) for value in row.values())
        assert line["spectrum"] == "5: 1; n^2: 1/n^2"
        for name in ("n", "id", "bound", "reason"):
            assert line[name] == str(row[name] or "")


def test_one_table_gives_each_reason_once(cli):
    run = cli("sweep", "-n", 40, "--vary", "d=5,10,20,30,400", "--simulate", "--trials", 40)
    assert run.status == 0 and run.out.count("──\n") == 1
    assert run.words.count("no interpolator exists") == 1
    assert max(map(len, run.out.splitlines())) <= 100


@pytest.mark.parametrize("flag", ["--plot", "-o"])
def test_with_a_file_it_prints_a_few_lines(cli, tmp_path, flag):
    run = cli(*THREE, flag, tmp_path / "a.svg")
    assert len(run.out.splitlines()) <= 5 and "a.svg" in run.out and "1.404" not in run.out


def test_the_numbers_are_printed_if_the_figure_fails(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(plots, "write_whole", lambda *_: bytearray(2**62))
    run = cli(*THREE, "--plot", tmp_path / "a.svg")
    assert run.status == 1 and "≤ 1.404742" in run.out


def test_the_table_marks_what_is_no_guarantee(cli):
    what_if = cli(*THREE, "--c1", 1).words
    assert "a what-if, with C₁ = 1" in what_if and "≤" not in what_if
    small = cli("sweep", "--vary", "B=500,950,2000", "--theorem", "theorem-1").words
    assert small.count("the ball may be empty") == 1 and "no better than w = 0" in small
    assert small.count("the ball is empty") == 1


def test_the_latex_compiles(cli, pdflatex):
    problem = ("--spectrum", "5: 1; n^2: a_b/n^2", "--vary", "a_b=-1,1", "--vary", "n=50,1e6")
    run = cli(
        "sweep",
        *problem,
        "--simulate",
        "--trials",
        40,
        "--theorem",
        "theorem-5",
        "--format",
        "latex",
        "--standalone",
    )
    assert "U+" not in run.out
    assert "Output written" in pdflatex(run.out)


def test_bad_points_warn_unless_all_are_bad(cli):
    some, every = (cli(*THREE, "--vary", f"delta={delta},2") for delta in (0.1, 1))
    assert some.status == 0 and "3 of 6 points failed" in some.err
    assert (every.status, every.out) == (2, "")


@pytest.mark.parametrize(
    ("error", "status"),
    [(ComputationError, 1), (ZeroDivisionError, 1), (MemoryError, 1), (KeyboardInterrupt, 130)],
)
def test_the_points_done_are_printed_and_drawn(cli, monkeypatch, tmp_path, error, status):
    def evaluate(problem, **options):
        if problem.n.text == "1e20":
            raise error("stopped")
        return boundcalc.evaluate(problem, **options)

    monkeypatch.setattr(tasks, "evaluate", evaluate)
    run = cli(*THREE, "--plot", tmp_path / "part.svg", "--format", "table")
    assert run.status == status
    assert "≤ 1.404742" in run.words
    assert ("Interrupted after 2 of 3 points" in run.words) == (status == 130)
    assert "<svg" in (tmp_path / "part.svg").read_text()


def test_a_false_bound_is_contradicted(cli, monkeypatch):
    def planted(problem, **options):
        evaluation = boundcalc.evaluate(problem, **options)
        false = [dataclasses.replace(result, number=result.number / 2) for result in evaluation]
        return dataclasses.replace(evaluation, rows=tuple(false))

    monkeypatch.setattr(simulate, "evaluate", planted)
    run = cli("sweep", "--vary", "n=1e6", "--theorem", "theorem-5", "--simulate", "--trials", 50)
    assert run.status == 1
    assert "The simulation contradicts theorem-5" in run.words


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--plot", "a.jpg"], ".png, .pdf or .svg"),
        (["--plot", "missing/a.png"], "no folder"),
        (["--plot", "a.svg", "-o", "a.svg"], "both write"),
        (["--plot", "a.png", "--curves", "mean"], "needs --simulate"),
        (["--plot", "a.png", "--curves", "bonds"], "Did you mean 'bounds'"),
        (["--plot", "a.png", "--norm", "l1", "--simulate", "--curves", "plug-in"], "ℓ2"),
        (["--curves", "bounds"], "goes with --plot"),
        (["--overlay"], "goes with --plot"),
        (["--size", "3x3"], "goes with --plot"),
        (["--plot", "a.png", "--size", "3.4"], "as in 3.4x2.6"),
        (["--plot", "a.png", "--size", "nanx3"], "from 1.5 to 40"),
        (["--plot", "a.png", "--ylim", "3,1"], "lower one must come first"),
        (["--plot", "a.png", "--legend", "bellow"], "Did you mean 'below'"),
    ],
)
def test_a_hopeless_plot_is_refused_before_the_work(cli, monkeypatch, tmp_path, arguments, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sweep, "ordered_map", lambda *a, **k: pytest.fail("the work began"))
    run = cli(*THREE, *arguments)
    assert run.status == 2 and message in run.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", [THREE, ["simulate"], ["asymptotics", "--vary", "sigma=1,2"]])
def test_a_missing_extra_gets_a_hint(cli, monkeypatch, tmp_path, command):
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util,
        "find_spec",
        lambda name, *a: None if name == "matplotlib" else find(name, *a),
    )
    run = cli(*command, "--plot", tmp_path / "a.png")
    assert (run.status, run.out) == (2, "")
    assert "boundcalc[plot]" in run.err


def test_simulate_draws_its_histogram(cli, tmp_path):
    run = cli("simulate", "--trials", 30, "--theorem", "theorem-5", "--plot", tmp_path / "a.PNG")
    assert run.status == 0 and "theorem-5" in run.out
    assert (tmp_path / "a.PNG").read_bytes().startswith(b"\x89PNG")
