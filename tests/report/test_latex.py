import pytest

import boundcalc
from boundcalc.report.document import Paragraph
from boundcalc.report.tex import latex

HOSTILE = r"[bold]\input{x} $^_%&#~ `a` <b>é 名 | \end{document}"


def test_statements_keep_the_papers_notation_and_order(cli):
    source = cli("latex", "theorem-1", "theorem-3").out
    assert (
        r"C_1 \, \left(\sqrt{\frac{\log(1/\delta)}{n}} + "
        r"\sqrt{\frac{\operatorname{rank}(\Sigma_1)}{n}}\right)"
    ) in source
    assert r"\frac{1 + \beta}{n} \, \left(W(\Sigma_2^{1/2} \mathcal{K}) + " in source
    assert r"\delta \le 1/4" in source and r"\lesssim" in source and r"\gtrsim" in source
    shown = cli("show", "Theorem 5").words
    assert "L(ŵ) ≤ (1 + γ) (1 + ε) (σ + ‖w*‖ width/√n)²" in shown
    assert "ε = C₂ (√(log(1/δ)/r) + √(log(1/δ)/n) + (1 + ε₁)² n/R + ε₂)" in shown


@pytest.mark.parametrize(
    "command",
    [
        "show",
        "eval --explain",
        "eval --norm l1",
        "eval --norm l1 -n 50 -d 10^4 --explain",
        "eval --norm linf --c1 1 --delta 1e-300",
        "eval -d exp(10^60) -n 1e30 --theorem theorem-5,theorem-1,local-floor",
        "eval -d 5 -n 9 --explain",
        "eval -n 1e20 --noise student:5",
        "predict -d 21 -n 20",
        "sweep -n 9 --vary d=5,9,20 --theorem none",
        "solve --theorem local-floor --target 1.001 --max-n 1000",
        "width bartlett",
        "solve -d 10^9",
        "recipes",
        "recipes bartlett",
    ],
)
def test_every_export_compiles(cli, pdflatex, command):
    assert "Output written" in pdflatex(
        cli(*command.split(), "--format", "latex", "--standalone").out
    )


def test_a_fragment_compiles_with_the_packages_that_it_names(cli, pdflatex):
    first, body = cli("latex", "theorem-5").out.split("\n", 1)
    packages = first.removeprefix("% Needs ")
    source = rf"\documentclass{{article}}{packages}\begin{{document}}{body}\end{{document}}"
    assert "Output written" in pdflatex(source)


def test_dashes_and_powers_of_ten_in_a_sentence():
    source = latex([Paragraph("Cauchy–Schwarz to 1e-06, by --explain")])
    assert r"Cauchy--Schwarz to $10^{-6}$, by -{}-explain" in source


def test_users_text_stays_text(tmp_path, monkeypatch, pdflatex):
    monkeypatch.chdir(tmp_path)
    (tmp_path / HOSTILE).write_text(
        f"# {HOSTILE}\nn = 1e6\nspectrum = 'λ_1: 1'\nparameters.'λ_1' = 9\n"
    )
    for result in (boundcalc.evaluate(boundcalc.problem(HOSTILE)), boundcalc.load_recipe(HOSTILE)):
        assert r"\input" not in result.latex()
        assert "Output written" in pdflatex(result.latex(standalone=True))
