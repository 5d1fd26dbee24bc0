import dataclasses
import math
import re
import subprocess
import sys
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np
import pytest

import boundcalc
from boundcalc.studies import results
from boundcalc.studies.columns import NumberKind, SweepColumn

NOTE = r"""\documentclass{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{booktabs,graphicx}
\begin{document}
\section*{Three covariances}
The junk absorbs the noise only if it is much wider than the sample.
\begin{table}[h]\centering\input{table}\caption{The risk of the interpolator.}\end{table}
\begin{figure}[h]\centering\includegraphics[width=\linewidth]{figure}
\caption{Its excess over the noise level.}\end{figure}
\end{document}
"""


def laid_out(sweep, columns, **layout):
    return dataclasses.replace(sweep, columns=tuple(columns.split(",")), **layout)


@pytest.fixture(scope="module")
def junk():
    return boundcalc.sweep("junk-l2", "n=1e6", theorems="theorem-5,local-floor")


def test_two_commands_make_a_note_of_one_page(cli, pdflatex, tmp_path):
    command = "sweep junk-l2 spiked not-benign --vary n=1e3,1e4,1e6 --simulate --trials 30"
    stated = [*command.split(), "--theorem", "theorem-5,local-risk,local-floor"]
    columns = "theorem-5,local-risk,local-floor,predicted_risk,risk_mean"
    table, figure = tmp_path / "table.tex", tmp_path / "figure.pdf"
    assert cli(*stated, "--columns", columns, "--digits", 4, "-o", table).status == 0
    assert cli(*stated, "--excess", "--size", "6.5x3", "--plot", figure).status == 0
    source = table.read_text()
    assert re.findall(r"\\begin\{(\w+)", source) == ["tabular"]
    assert source.count("$10^{4}$") == 3 and r"$I_{5} \oplus" in source
    kinds = re.findall(r"\\multicolumn\{(\d)\}\{c[@{}]*\}\{([a-z ]+)\}", source)
    assert kinds == [
        ("2", "upper guarantee"),
        ("1", "lower guarantee"),
        ("1", "predicted"),
        ("1", "simulated"),
    ]
    log = pdflatex(NOTE)
    assert "(1 page," in log and "Overfull" not in log and "figure.pdf" in log


@pytest.mark.parametrize("digits", [1, 3, 8])
@pytest.mark.parametrize("excess", [False, True])
def test_digits_round_guarantees_outwards(junk, digits, excess):
    sweep = laid_out(junk, "theorem-5,risk_floor", digits=digits, excess=excess)
    (record,), (row,) = sweep.to_dict()["table"], junk.rows
    for name, exact, rounding in (
        ("theorem-5", row["bound"], ROUND_CEILING),
        ("risk_floor", row["risk_floor"], ROUND_FLOOR),
    ):
        expected = Context(digits, rounding).plus(Decimal(exact) - excess)
        assert record[name] == float(expected)
    assert sweep.to_dict()["rows"] == junk.to_dict()["rows"]


def test_digits_keep_their_zeros(junk):
    shown = dataclasses.replace(junk, digits=3).render()
    assert re.search(r" 1\.00 +≥ 1\.00 +≤ 1\.41", shown) and "1.404" not in shown


def test_an_excess_is_headed_as_one(junk):
    for name, minus in (("markdown", "risk − σ²"), ("latex", r"risk $-$ $\sigma^2$")):
        assert minus in laid_out(junk, "predicted_risk", excess=True).render(name)
    assert "predicted_risk" not in laid_out(junk, "predicted_risk", excess=True).render()


def test_a_new_column_is_one_declaration(monkeypatch, junk):
    doubled = SweepColumn(
        "doubled",
        "twice the risk",
        NumberKind.PREDICTED,
        lambda p: 2 * p.predicted.risk,
        "risk",
        "twice",
        True,
    )
    monkeypatch.setattr(results, "COLUMNS", (*results.COLUMNS, doubled))
    sweep = dataclasses.replace(junk)
    for name in ("table", "markdown", "latex", "csv", "json"):
        assert "2.00001" in sweep.render(name)
    assert "predicted twice the" in [line.get_label() for line in sweep.plot().axes[0].lines]


def test_every_column_of_the_rows_can_be_named():
    options = {"theorems": "theorem-5", "simulate": True, "trials": 30}
    (row,) = boundcalc.sweep("junk-l2", "n=1e6", **options).to_dict()["rows"]
    sweep = boundcalc.sweep("junk-l2", "n=1e6", columns=list(row), **options)
    (record,) = sweep.to_dict()["table"]
    record = {name.removeprefix("theorem-5."): value for name, value in record.items()}
    assert {"bound": record.pop("theorem-5")} | record == row | {"caveats": None}
    assert "\\begin{tabular}" in sweep.latex()


def test_a_ball_that_may_be_empty_says_so_in_every_format(pdflatex):
    sweep = boundcalc.sweep("junk-l2", "B=1000,2000", theorems="theorem-1", columns="theorem-1")
    for name in ("table", "markdown", "html", "latex", "csv", "json"):
        assert "ball may be empty" in " ".join(sweep.render(name).split())
    assert ["may be empty" in row["caveats"] for row in sweep.to_dict()["table"]] == [True, False]
    assert "Output written" in pdflatex(sweep.latex(standalone=True))


def test_a_what_if_never_stands_among_the_guarantees():
    sweep = boundcalc.sweep("junk-l2", "n=1e6", theorems="theorem-5", c1=1, columns="theorem-5")
    (record,) = sweep.to_dict()["table"]
    assert record["theorem-5"] is None and record["theorem-5.what_if"] == sweep.rows[0]["what_if"]
    assert "{no guarantee}" in sweep.latex() and "a what-if" in sweep.latex()
    assert "≤" not in sweep.render()


def test_a_simulation_keeps_its_caveats():
    options = {"theorems": "none", "simulate": True, "trials": 20, "columns": "risk_mean"}
    sweep = boundcalc.sweep(boundcalc.problem(n=20), "d=5,21,22,24", **options)
    *exact, last = sweep.points
    rough = dataclasses.replace(last.simulated, approximation="Variances are pooled.")
    sweep = dataclasses.replace(sweep, points=(*exact, dataclasses.replace(last, simulated=rough)))
    records = sweep.to_dict()["table"]
    assert [record["caveats"].removeprefix("risk_mean: ") for record in records] == [
        "no interpolator: least squares",
        "the mean is infinite",
        "the variance is infinite",
        "approximate trials",
    ]
    assert [record["risk_mean"] is None for record in records] == [False, True, False, False]


def test_names_in_a_table_stay_text(pdflatex):
    odd = r"\input{x} $_%&"
    problem = boundcalc.problem(n=30, d="a_b_c*n", parameters={"a_b_c": 2})
    sweep = boundcalc.sweep({odd: problem, "b": problem}, "a_b_c=2,pi", theorems="none")
    assert r"\input" not in sweep.latex() and "Output written" in pdflatex(
        sweep.latex(standalone=True)
    )


def test_notes_do_not_stretch_a_narrow_table(pdflatex):
    rows = np.random.default_rng(0).standard_normal((30, 20))
    sweep = boundcalc.sweep(boundcalc.problem(data=rows, n=5), "n=5,10", theorems="none")
    table = laid_out(sweep, "predicted_risk,predicted_norm,tuned_risk").latex()
    bare = re.sub(r".*footnotesize.*\n", "", table)
    boxes = "".join(rf"\sbox0{{{text}}}\typeout{{width \the\wd0}}" for text in (table, bare))
    log = pdflatex(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{boxes}.\end{{document}}"
    )
    noted, alone = map(float, re.findall(r"width ([\d.]+)pt", log))
    assert "sample covariance" in table and noted < 1.2 * alone


def test_a_frame_has_numbers_where_the_csv_has_them():
    frame = boundcalc.sweep(boundcalc.problem(n=21), "d=10,21", theorems="none").to_frame()
    assert list(frame["predicted_risk"]) == [pytest.approx(20 / 10), math.inf]
    evaluation = boundcalc.evaluate("junk-l2", theorems="theorem-5")
    assert list(evaluation.to_frame()["bound"]) == [evaluation["theorem-5"].bound]


def test_pandas_is_needed_only_for_a_frame():
    script = (
        "import sys; sys.modules['pandas'] = None; import boundcalc\n"
        "sweep = boundcalc.predict('junk-l2'); sweep.render('csv'); sweep.to_frame()"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.endswith("to_frame needs pandas: pip install 'boundcalc[pandas]'\n")
