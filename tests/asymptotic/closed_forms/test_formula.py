"""What `formula` returns, prints and refuses."""

import csv
import io
import pickle

import pytest
import sympy
from sympy import log, sqrt

import boundcalc
from boundcalc.report.tex import latex

n, k, sigma, delta = sympy.symbols("n k sigma delta", positive=True)


def test_junk_features_by_hand(derive):
    found = derive(spectrum="k: 1; n^2: 1/n^2", sigma="sigma", delta="delta")
    # γ and ε give 66 + 64 times √(log(1/δ)/n), γ gives 66√(k/n), and the width tends to 1.
    multiple = sigma**2 * (130 * sqrt(log(1 / delta)) + 66 * sqrt(k)) + 2 * sigma
    assert sympy.expand(found.expansion - sigma**2 - multiple / sqrt(n)) == 0
    assert (found.remainder, found.split, found.split_origin) == (1 / n, k, "blocks")
    assert found.bound.free_symbols == {n, k, sigma, delta} and found.whole == (k,)
    assert found.hypotheses[0] == (delta <= sympy.S.Half)
    assert pickle.loads(pickle.dumps(found)).render() == found.render()


def test_the_split_is_the_witness(derive, judge):
    found = derive(spectrum="n^2: i^(-3/4)", sigma="s")
    witness = judge("n^2: i^(-3/4)").split
    assert found.split.subs(n, 10**7) == sympy.floor(witness.subs(n, 10**7)) > 0


def test_a_failing_hypothesis_is_marked_beside_the_expansion(derive):
    found = derive(recipe="not-benign")
    assert [h["for_large_n"] for h in found.to_dict()["hypotheses"]] == [True, False]
    assert "the right side bounds nothing" in " ".join(found.render().split())


def test_an_expansion_that_is_not_known_is_not_given(derive):
    document = derive(spectrum="exp(n^2): 1/i", norm="l1", split=0).to_dict()
    assert document["expansion"] is None and "has no closed form" in document["expansion_reason"]
    assert "set the parameters" in derive("corollary-2", spectrum="n^2: i^-a").expansion_reason


def test_the_largest_variances_are_split_off_wherever_they_are(derive):
    family = {"spectrum": "n^2: 1/n^2; 4: i/n^2", "ball": 2, "split": 3}
    found = derive("corollary-2", **family)
    row = boundcalc.evaluate(boundcalc.problem(**family, n=100), theorems="corollary-2")
    expected = row["corollary-2"].expression.subs(row["corollary-2"].substitutions)
    assert float(found.bound.subs(n, 100)) == pytest.approx(float(expected))
    assert found.head == ((n**2 + 2, n**2 + 4),)


def test_a_split_that_is_not_evals_says_so(derive):
    found = derive(spectrum="9: 1/i; n^2: 1/5", split=7)
    assert "need not have the largest variances" in " ".join(found.render().split())


@pytest.mark.parametrize(
    ("result", "family", "message"),
    [
        ("sharp-risk", {}, "has no closed form"),
        ("local-floor", {}, "has no closed form"),
        ("theorem-5", {"noise": "laplace"}, "needs Gaussian noise"),
        ("theorem-5", {"penalty": "1/n"}, "takes no penalty"),
        ("theorem-5", {"penalty": "best"}, "takes no penalty"),
        ("law-risk", {}, "has no closed form"),
        ("theorem-17", {"d": "exp(n^2)"}, "needs the ℓ1 norm"),
        ("theorem-16", {"norm": "l1"}, "equal variances"),
        ("theorem-5,theorem-4", {}, "one result at a time"),
        ("theorem-3", {"norm": "l1"}, "Euclidean norm only"),
        ("theorem-1", {"d": "n^2", "simplex": True}, "ℓp balls only"),
        ("theorem-5", {"eigenvalues": [2.0, 1.0]}, "in blocks"),
        ("theorem-5", {"spectrum": "inf: 1/i"}, "infinite"),
        ("theorem-5", {"spectrum": "inf: 1/(i*log(i+1))"}, "infinite"),
        ("theorem-5", {"spectrum": "inf: 1", "norm": "l1"}, "infinite"),
        ("theorem-5", {"spectrum": "n^2: -1"}, "not positive"),
        ("theorem-5", {"spectrum": "n^2: 1 - i/n"}, "not positive"),
        ("theorem-5", {"spectrum": "n^2: 1/0"}, "not a real number"),
        ("theorem-5", {"spectrum": "9 - n: 1; n^2: 1"}, "negative"),
        ("theorem-5", {"d": "n", "signal": "n^2: 1"}, "more coordinates"),
        ("theorem-5", {"d": "n", "sigma": "-s"}, "sigma is negative"),
        ("theorem-5", {"d": "n", "delta": 2}, "below 1"),
        ("theorem-5", {"d": "10^5000"}, "too many digits"),
        ("theorem-5", {"d": "n", "split": "n"}, "leaves nothing"),
        ("theorem-5", {"d": "n", "split": "5/2"}, "whole number"),
        ("theorem-5", {"d": "γ*n"}, "rename the parameter"),
    ],
)
def test_refusals(derive, result, family, message):
    with pytest.raises(boundcalc.InputError, match=message):
        derive(result, **{"split": 0, **family})


def test_the_command_stops_at_its_time_limit(cli):
    run = cli("formula", "-d", "n*9^9^9", "--timeout", "0.2")
    assert (run.status, run.err) == (1, "error: no closed form was found within 0.2 s\n")


def test_every_format_keeps_the_expansion_apart_from_the_bound(derive):
    found = derive(recipe="junk-l1")
    document = found.to_dict()
    assert "width" in document["bound"]["text"] and r"\mathbb{E}" in document["bound"]["latex"]
    assert document["named"][0]["expansion"]["terms"]["text"] == "sqrt(2)"
    assert document["expansion"]["text"].endswith("+ O(1/n)")
    assert document["expansion"]["guarantee"] is False
    notes = {row["part"]: row["note"] for row in csv.DictReader(io.StringIO(found.render("csv")))}
    assert (notes["bound"], notes["expansion"]) == ("", "not a guarantee")
    for format in ("table", "markdown", "html", "latex"):
        assert "(not a guarantee)" in found.render(format)


def test_the_latex_compiles_and_fits(derive, pdflatex):
    results = [derive(recipe=name) for name in ("junk-l1", "power-law", "bartlett")]
    results += [
        derive("corollary-1", spectrum="n^p: i^-a", split="k", ball="b_0"),
        derive("theorem-3", spectrum="k: λ_1; gamma*n: 名_hat__/n^q", sigma="sigma"),
    ]
    body = "\n".join(result.latex() for result in results)
    assert r"\mathtt{gamma}" in body and r"\lambda_{1}" in body
    assert "Output written" in pdflatex(latex([], standalone=True).replace(r"\end", body + r"\end"))
