"""Outcomes, against derivations on paper (model-labelled) and the numeric prediction at huge n."""

import csv
import io
import math
import random

import pytest
import sympy
from sympy import E, Rational, log, oo, pi, sqrt

import boundcalc
from boundcalc.asymptotic.family import study_family

n = sympy.Symbol("n", positive=True)
NOT = "not-benign"


@pytest.mark.parametrize(
    ("spectrum", "keywords", "kind", "limit", "proved"),
    [
        ("4*n: 1", {}, "tempered", Rational(25, 12), NOT),
        ("inf: i^-2", {}, "tempered", 2, NOT),
        ("inf: i^-1.2345", {}, "tempered", Rational(12345, 10000), NOT),
        ("n^2: i^(-1/2)", {}, "tempered", Rational(13, 9), None),
        ("n^3: i^(-1/2)", {}, "tempered", 2, None),
        ("n^2: 1", {}, "tempered", 2, None),
        ("n+10: 1", {}, "catastrophic", oo, NOT),
        ("inf: exp(-i)", {}, "catastrophic", oo, NOT),
        ("inf: 1/(i*log(i+1)^2)", {}, "benign", 1, "benign"),
        ("inf: i^-2", {"signal": "inf: 1/i", "sigma": 0}, "benign", 0, "benign"),
        ("n^2: 1", {"norm": "l1"}, "benign", 1, None),
        # Other closed forms: the risk of w = 0, and ∫ dx/(1 + κe^x) = 1.
        ("n^2: 1", {"signal": "n: 1/i"}, "tempered", 1 + pi**2 / 6, None),
        ("inf: exp(-i/n)", {"signal": "1: 0"}, "tempered", E / (E - 1), NOT),
        # The proof needs noise that stays, and is Gaussian, and an interpolator.
        ("n+10: 1", {"sigma": "1/sqrt(n)"}, "tempered", Rational(1, 10), None),
        ("4*n: 1", {"sigma": 0}, "tempered", Rational(3, 4), None),
        ("4*n: 1", {"noise": "laplace"}, "tempered", Rational(25, 12), None),
        ("n/2: 1", {}, "tempered", 2, None),
        ("n: 1", {}, "catastrophic", oo, None),
        ("inf: 1/i", {}, "unknown", None, None),
        ("inf: i^-2", {"signal": "inf: i"}, "unknown", None, None),
        # A split that fails says nothing of ŵ.
        ("5: 1; n^2: 1/n^2", {"split": 4, "noise": "uniform"}, "benign", 1, "benign"),
        ("5: 1; n^2: 1/n^4", {"norm": "linf", "sigma": 3}, "benign", 9, "benign"),
        ("4*n: 1", {"norm": "linf"}, "unknown", None, None),
        ("n^2: 1", {"norm": "l1", "signal": "n: 1"}, "unknown", None, None),
    ],
)
def test_known_outcomes(judge, spectrum, keywords, kind, limit, proved):
    found = judge(spectrum, outcome=True, **keywords).outcome
    assert (found.kind, found.proved) == (kind, proved)
    assert found.limit == limit or sympy.simplify(found.limit - limit) == 0


@pytest.mark.parametrize(
    ("spectrum", "keywords", "rate"),
    [
        ("5: 1; n^2: 1/n^2", {}, 1 / n),
        ("n^2: 1", {"norm": "l1"}, 1 / log(n)),
        ("inf: exp(-sqrt(i))", {}, sqrt(n)),
        ("n: 1; n^2: 1/n^4", {}, n ** Rational(3, 2)),
    ],
)
def test_known_rates(judge, spectrum, keywords, rate):
    assert judge(spectrum, outcome=True, **keywords).outcome.excess_rate == rate


def test_without_noise_the_rank_terms_are_dropped_only_if_they_fail(judge):
    found = judge("inf: i^-2", signal="inf: 1/i", sigma=0)
    assert (found.verdict, found.theorem) == ("consistent", "theorem-1")
    assert [limit.name for limit in found.conditions] == ["split", "signal"]
    assert judge("5: 1; n^2: 1/n^2", sigma=0).split == 5
    assert judge("inf: i^-2", sigma="1/n").verdict == "no-split"
    assert judge("n^2: 1", sigma=0).verdict == "no-split"


@pytest.mark.parametrize(
    ("keywords", "proved_by"),
    [
        ({}, "theorem-5"),
        ({"noise": "student:5"}, "noise-rescaling"),
        ({"noise": "student:5", "sigma": 0}, "theorem-5"),
    ],
)
def test_the_papers_theorem_is_cited_only_for_its_own_noise(judge, keywords, proved_by):
    result = judge("5: 1; n^2: 1/n^2", outcome=True, **keywords)
    assert (result.outcome.proved, result.outcome.proved_by) == ("benign", proved_by)
    assert ("theorem-5" in result.render()) == (proved_by == "theorem-5")


def random_family(seed):
    rng = random.Random(seed)

    def value():
        shape = rng.choice(
            ["1", "1", "i^-0.5", "1/i", "i^-1.5", "i^-2", "(1+i/n)^-2", "exp(-i/n)", "(2+1/i)"]
        )
        return f"{rng.randint(1, 4)}*{shape}/n^({rng.choice([0, 0, 0, 1, 2, 4])}/2)"

    counts = [rng.choice(["3", "sqrt(n)", "n/2", "n", "2*n"]) for _ in range(rng.randint(0, 2))]
    counts.append(rng.choice(["n+5", "3*n", "n^1.5", "n^2"]))
    return {
        "spectrum": "; ".join(f"{count}: {value()}" for count in counts),
        "signal": rng.choice(["1: 1", "2: 3", "n: 1/i", "n: 2/sqrt(n)", "4: 0; n/2: 1/sqrt(n)"]),
        "sigma": rng.choice([1, 1, 2, 0]),
    }


# Seed 5 hangs on the parity of n, and is undecided.
SEEDS = [*range(5), *range(6, 22)]
OTHERS = [
    {"spectrum": "20*n: i^-1.5", "signal": "20*n: 1/i"},
    {"spectrum": "n^3: i^-0.5", "signal": "n: 1/(i*log(i+1))"},
    {"spectrum": "inf: i^-2", "signal": "inf: sqrt(n)", "sigma": 0},
    {"spectrum": "20*n: 1", "signal": "5: 1", "norm": "l1"},
    {"spectrum": "n+sqrt(n): 1", "norm": "l1"},
]


@pytest.mark.parametrize("family", [*map(random_family, SEEDS), *OTHERS], ids=str)
def test_limits_and_rates_agree_with_the_prediction_at_huge_n(judge, family):
    found = judge(outcome=True, **family).outcome
    # A vanishing excess would soon be below what the prediction resolves.
    sizes = (10**12, 10**18) if found.kind == "benign" else (10**20, 10**28)
    sizes = (10**8, 10**12) if "norm" in family else sizes  # floats must tell n + √n from n
    near, far = (boundcalc.predict(boundcalc.problem(n=size, **family)) for size in sizes)
    if found.excess_rate == 0:
        assert far.excess == 0
        return
    growth = found.excess_rate.subs(n, sizes[1]) / found.excess_rate.subs(n, sizes[0])
    # A missing √(log n) would show as 0.17.
    assert abs(math.log(far.excess / near.excess / float(growth))) < 0.12
    if found.kind == "tempered":
        pairs = (found.limit, "risk"), (found.bias, "bias"), (found.variance, "variance")
        for limit, name in (pair for pair in pairs if "norm" not in family or pair[1] == "risk"):
            # What is left at the far n is no more than a few times the last move, even for 1/log n.
            moved = abs(getattr(far, name) - getattr(near, name))
            assert abs(getattr(far, name) - float(limit)) < 1e-6 * float(found.limit) + 4 * moved
    if found.proved == NOT:
        assert far.variance > 0.9 * near.variance > 1e-4
    assert found.proved != "benign" or far.excess < near.excess


def test_an_unknown_outcome_is_illustrated_and_stays_unknown(worker):
    problem = boundcalc.problem(spectrum="5: 1; n^2: 1/n^2", norm="l1")
    members = study_family(worker, problem, timeout=120).to_dict()
    assert [members["outcome"][key] for key in ("kind", "limit", "proved")] == [
        "unknown",
        None,
        None,
    ]
    at = boundcalc.predict(boundcalc.problem(spectrum="5: 1; n^2: 1/n^2", norm="l1", n=10**6))
    assert members["predictions"][1]["risk"] == pytest.approx(float(at.risk))


def test_every_format_keeps_the_prediction_apart_from_the_proof(judge):
    found = judge("4*n: 1", outcome=True)
    for form in ("table", "markdown", "html", "latex"):
        text = " ".join(found.render(form).split())
        opening, _, rest = text.partition("Predicted, which is no guarantee")
        predicted, _, proved = rest.partition("Proved not benign")
        assert "Tempered, predicted." in opening and "25/12" in predicted
        assert "variance-floor" in proved and "25/12" not in proved
    row = next(csv.DictReader(io.StringIO(found.render("csv"))))
    assert (row["predicted_kind"], row["predicted_exact_limit"], row["proved"]) == (
        "tempered",
        "25/12",
        NOT,
    )
    members = found.to_dict()["outcome"]
    assert [members[key] for key in ("limit", "bias", "variance")] == [25 / 12, 3 / 4, 1 / 3]
    assert judge("n+10: 1", outcome=True).to_dict()["outcome"]["limit"] == "inf"
