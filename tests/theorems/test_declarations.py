"""A new result, and a new quantity, are each one declaration."""

import csv
import math

import numpy as np
import pytest
import sympy
from sympy import Ge, Le, Min, exp

import boundcalc
from boundcalc import Measured
from boundcalc.theorems import catalog
from boundcalc.theorems.quantities import k, n, risk, sigma, width
from boundcalc.theorems.requirements import EUCLIDEAN, NORM
from boundcalc.theorems.symbols import quantity

q = quantity("toy_q", "q", "q", compute=lambda context: Measured(1, "a range", interval=(0.5, 2)))
rough = quantity("toy_rough", "u", "u", compute=lambda context: Measured(1, "a guess", error=0.01))
SMALL = {"spectrum": "2: 1; 400: 1/100", "n": 30}


@pytest.fixture
def declare(monkeypatch):
    def add(bound, *hypotheses, **details):
        words = {"id": "toy", "title": "Toy", "citation": "A test", "setting": "", "on": "risk"}
        details = (
            words | {"estimators": ("interpolator",), "needs": NORM, "subject": risk} | details
        )
        record = boundcalc.Theorem(hypotheses=hypotheses, bound=bound, **details)
        monkeypatch.setattr(catalog, "RECORDS", [*catalog.RECORDS, record])

    return add


def toy(**stated):
    return boundcalc.evaluate(boundcalc.problem(**SMALL | stated), theorems="toy")["toy"]


def test_a_new_theorem_has_its_own_best_split(declare, cli):
    with sympy.evaluate(False):
        declare(2 + width**2 / n, Le(k, 7))
    row = toy(n=9, norm="linf", spectrum="10: 1")
    assert row.bound == pytest.approx(2 + 3**2 * 2 / math.pi / 9)
    assert "L(ŵ) ≤ 2 + width²/n" in cli("show", "toy").out


@pytest.mark.parametrize(
    ("bound", "upper", "lower"),
    [
        (sigma**2 * (1 + 1 / q), 3, 1.5),
        (sigma**2 * (1 + q), 3, 1.5),
        (3 - q, 2.5, 1),
        (exp(-q), math.exp(-0.5), math.exp(-2)),
        (Min(q, 1, n) + sympy.pi, 1 + math.pi, 0.5 + math.pi),
        (2**-q + sympy.Max(q, 1), 2**-0.5 + 2, 1.25),
        (1 / rough, 1 / 0.98, 1 / 1.02),
    ],
)
@pytest.mark.parametrize("direction", ["upper", "lower"])
def test_the_safe_end_follows_from_the_formula(declare, cli, bound, upper, lower, direction):
    declare(bound, direction=direction)
    row, expected = toy(), upper if direction == "upper" else lower
    assert row.bound == pytest.approx(expected, rel=1e-12)
    assert cli("show", "toy").status == cli("eval", "--theorem", "toy", "--explain").status == 0


def test_the_value_shown_is_the_end_that_was_used(declare):
    declare(sigma**2 * (1 + 1 / q))
    row = toy()
    assert row.expression.subs(row.substitutions) == pytest.approx(3)


@pytest.mark.parametrize(
    ("hypothesis", "status"),
    [(Le(q, 1), "not-met"), (Ge(q, 1), "not-met"), (Le(q, 2), "holds"), (Le(1 / q, 1), "not-met")],
)
def test_a_hypothesis_must_hold_at_both_ends(declare, hypothesis, status):
    declare(sigma, hypothesis)
    assert toy().status == status


def test_a_bound_that_may_divide_by_zero_is_none(declare):
    declare(1 / (q - 1) ** 3)
    assert toy().status == "not-met"


def test_a_function_that_cannot_be_bounded_fails_its_own_row(declare):
    declare(sympy.sin(q))
    found = boundcalc.evaluate(boundcalc.problem(**SMALL))
    assert "sin" in found["toy"].reason and found["sharp-risk"].status == "holds"


def test_a_declaration_moves_no_other_number(declare):
    rows = np.random.default_rng(0).normal(size=(80, 30))
    problem = boundcalc.problem(norm="l1", data=rows, n=10, ball=2, split=1)

    def bound():
        return boundcalc.evaluate(problem, theorems="sharp-uniform", budget=10**5).results[0].bound

    before = bound()
    declare(sigma, needs=EUCLIDEAN)
    assert bound() == before > 1


def test_a_floor_never_passes_for_an_upper_bound(declare, cli):
    declare(sigma**2 * (1 + q / 10**7), direction="lower")
    stated = "--spectrum", SMALL["spectrum"], "-n", 30
    assert (
        "guaranteed at least 1.0000000499, by toy" in cli("eval", *stated, "--theorem", "toy").words
    )
    assert "L(ŵ) ≥ σ²" in cli("show", "toy").out
    for command, key in (
        (["eval"], "results"),
        (["simulate", "--trials", 40], "results"),
        (["sweep", "--vary", "sigma=1,2"], "rows"),
    ):
        found = cli(*command, *stated, "--format", "json").json
        assert "toy" in [row["id"] for row in found["lower_bounds"]]
        assert "toy" not in [row["id"] for row in found[key]]
        rows = csv.DictReader(cli(*command, *stated, "--format", "csv").out.splitlines())
        assert "toy" not in [row["id"] for row in rows]
    assert boundcalc.evaluate(boundcalc.problem(**SMALL)).best.id != "toy"


@pytest.mark.parametrize(("floor", "verdict"), [(1, "covered"), (5, "contradicted")])
def test_a_floor_is_tested_from_below(declare, floor, verdict):
    declare(floor * sigma**2, direction="lower")
    found = boundcalc.simulate(boundcalc.problem(**SMALL), trials=200, theorems="toy")
    assert found["toy"].verdict == verdict
    assert found["toy"].coverage.quantile == np.sort(found.trials.risk)[10]


def test_a_floor_is_solved_for_from_below(declare):
    declare(2 - 100 / n, direction="lower")
    assert boundcalc.solve(boundcalc.problem(), "toy", target=1.5, max_n=10**4).n == 200


def test_a_hidden_constant_is_set_as_the_paper_sets_it():
    assert r"\gtrsim" in sympy.latex(boundcalc.theorem("corollary-1").as_printed[2])
