import csv
import dataclasses
import math
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy

import boundcalc
from boundcalc.analysis.results import best_of
from boundcalc.theorems import quantities

NORMS = ["l1", "l2", "linf"]
with (Path(__file__).parents[1] / "data" / "bounds.csv").open() as file:
    REFERENCE = list(csv.DictReader(file))


def evaluate(recipe=None, *, theorems=(), c1=66, c2=64, hints=False, **options):
    problem = boundcalc.problem(recipe, **options)
    return boundcalc.evaluate(problem, theorems=theorems, c1=c1, c2=c2, hints=hints)


def numbers(evaluation):
    return {row.id: row.number and float(row.number) for row in evaluation}


@pytest.mark.parametrize("row", REFERENCE, ids=lambda row: f"{row['norm']}-{row['id']}")
@pytest.mark.parametrize("split", [5, "auto"])
def test_reference_bounds(row, split):
    stated = {key: row[key] for key in ("norm", "spectrum", "ball")}
    evaluation = evaluate(n="10^6", split=split, theorems=row["id"], **stated)[row["id"]]
    assert (evaluation.status, evaluation.split) == ("holds", 5)
    assert evaluation.bound == pytest.approx(float(row["bound"]), rel=1e-10)
    for name in filter(row.get, ("beta", "gamma", "epsilon")):
        assert evaluation.quantities[name] == pytest.approx(float(row[name]), rel=1e-10)


def test_a_spectrum_and_a_signal_that_reach_into_the_tail():
    n, d, delta, sigma, ball = 10**7, 10**12, 0.1, 0.5, 4000.0
    evaluation = evaluate(
        norm="linf",
        spectrum="3: 2; 10^12: 10^-20; 10^12: 4*10^-20",
        signal="2: 1; 1: 0; 100: 3",
        **{"n": n, "delta": delta, "sigma": sigma, "ball": ball, "split": 3},
    )
    width, rad, level = (
        math.sqrt(2 / math.pi) * d * 3e-10,
        math.sqrt(d * 5e-20),
        math.log(1 / delta),
    )
    r = (width / rad) ** 2
    beta = 66 * (math.sqrt(level / n) + math.sqrt(3 / n))
    gamma = beta + 66 * math.sqrt(level / r)
    epsilon = 64 * (math.sqrt(level / r) + math.sqrt(level / n) + n / r)
    margin = (ball * rad + math.sqrt(900e-20)) * math.sqrt(2 * math.log(32 / delta))
    expected = {
        "theorem-1": ((1 + beta) / n * (ball * width + margin) ** 2, (ball * width) ** 2 / n),
        "corollary-3": ((1 + gamma) * (ball * width) ** 2 / n, (ball * width) ** 2 / n),
        "theorem-4": (3 + math.sqrt((1 + epsilon) * n) * sigma / width, 3 + sigma * n**0.5 / width),
        "theorem-5": (
            (1 + gamma) * (1 + epsilon) * (sigma + 3 * width / n**0.5) ** 2,
            (sigma + 3 * width / n**0.5) ** 2,
        ),
    }
    for name, pair in expected.items():
        assert (evaluation[name].bound, evaluation[name].leading) == pytest.approx(pair, rel=1e-12)
    assert (evaluation.noise, evaluation.null_risk) == pytest.approx((0.25, 4.25))


def test_corollary_1_is_theorem_1_or_the_whole_trace():
    spiked, flat = evaluate(ball=1100), evaluate(d="10^12", n="10^6", ball=2)
    assert spiked["corollary-1"].bound == pytest.approx(1100**2 * 6 / 1e6)
    assert flat["corollary-1"].bound == pytest.approx(flat["theorem-1"].bound, rel=1e-14)


@pytest.mark.parametrize(("k", "least"), [(0, 13050), (5, 68547)])
def test_where_theorem_1_starts(k, least):
    stated = {"split": k, "ball": 1, "theorems": "theorem-1"}
    rows = [evaluate(n=n, **stated)["theorem-1"] for n in (least - 1, least)]
    assert [row.status for row in rows] == ["not-met", "holds"]
    assert rows[0].bound is None and "β = 1.0000" in rows[0].reason


@pytest.mark.parametrize(
    ("options", "name", "reason"),
    [
        ({"n": 1000, "split": 5}, "corollary-3", "γ = 8.39 > 1, mostly √(k/n)"),
        ({"delta": 0.3}, "theorem-4", "δ = 0.3 > 1/4"),
        ({"delta": 0.6}, "theorem-5", "δ = 0.6 > 1/2"),
        ({"d": 10, "n": 11}, "sharp-risk", "rank Σ = 10 < n = 11"),
        ({"d": 10, "n": 10, "split": 10}, "sharp-norm", "width = 0"),
        ({"spectrum": "inf: 1/i", "n": 10}, "theorem-3", "width = ∞"),
        ({"spectrum": "inf: i^-2", "signal": "inf: 1", "n": 9}, "theorem-5", "‖w*‖ = ∞"),
        ({"ball": 0.5}, "corollary-2", "B = 0.5 < ‖w*‖₂ = 1"),
        ({"d": 10**6, "n": 10**6}, "theorem-1", "give a radius with -B"),
        ({"norm": "l1"}, "theorem-2", "needs the ℓ2 norm"),
    ],
)
def test_a_row_that_does_not_hold_says_why(options, name, reason):
    row = evaluate(theorems=name, **options)[name]
    assert (row.status, row.bound) == ("not-met", None)
    assert reason in row.reason


@pytest.mark.parametrize(
    ("norm", "signal", "ball"),
    [("l1", "3: i", 6), ("l2", [0.6, 0.8], 1), ("l2", "2: 1", "sqrt(2)")],
)
def test_a_ball_may_just_reach_the_signal(norm, signal, ball):
    assert evaluate(norm=norm, signal=signal, ball=ball)["corollary-3"].status == "holds"


def test_theorem_3_does_not_inherit_the_quarter():
    evaluation = evaluate(delta=0.5)
    assert [evaluation[f"theorem-{place}"].status for place in (2, 3, 5)] == [
        "not-met",
        "holds",
        "holds",
    ]


@pytest.mark.parametrize("constants", [{"c1": 65.9}, {"c2": 1}])
def test_smaller_constants_prove_nothing(constants):
    evaluation = evaluate(**constants)
    assert {(row.status, row.bound) for row in evaluation} == {("what-if", None)}
    assert evaluation.best is None and evaluation["theorem-5"].what_if < 1.4047


def test_a_ball_that_may_be_empty_says_so():
    stated = {"spectrum": "5: 1; 1.1*n: 1/n", "n": "10^6"}
    small = evaluate(ball=954, **stated)["corollary-2"]
    assert small.bound == pytest.approx(1.37, abs=0.01) and small.may_be_empty
    large = evaluate(ball="2*Bmin", **stated)
    assert large.ball == pytest.approx(2 * large["local-norm"].bound)
    assert not large["corollary-2"].may_be_empty and large.best.bound > 11


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize(
    "options",
    [
        {"sigma": 0},
        {"n": "1e30"},
        {"n": "1e100"},
        {"delta": "1e-300", "n": "1e9"},
        {"signal": "1: 0"},
    ],
)
def test_extremes_hold_and_stay_above_the_noise(norm, options):
    evaluation = evaluate(norm=norm, **options)
    beyond = {"law-risk"} if float(options.get("n", 0)) > 1e12 and norm != "linf" else set()
    assert {row.id for row in evaluation if row.status != "holds"} == beyond
    assert all(evaluation[name].status == "not-met" for name in beyond)
    assert evaluation.best.bound > evaluation.noise


@pytest.mark.parametrize("norm", NORMS)
def test_expressions_give_the_numbers(norm):
    for row in evaluate(norm=norm, signal="9: 1"):
        assert float(row.expression.subs(row.substitutions)) == pytest.approx(row.bound, rel=1e-9)
    assert sympy.diff(boundcalc.theorem("theorem-5").leading, quantities.sigma).free_symbols


def test_hints_name_the_first_n_that_holds():
    for row in evaluate(n=1000, hints=True):
        if row.status == "not-met":
            around = [evaluate(n=row.holds_from + step, theorems=row.id) for step in (-1, 0)]
            assert [evaluation[row.id].status for evaluation in around] == ["not-met", "holds"]
    assert evaluate("not-benign", hints=True)["theorem-5"].holds_from is None


def random_blocks(seed, norm):
    random = np.random.default_rng(seed)
    junk = {"l1": "exp(10^9)", "l2": "10^10", "linf": "10^11"}[norm]
    small = {"l1": 1e-5, "l2": 1e-9, "linf": 1e-17}[norm]
    counts = [*map(str, random.integers(2, 5, 2)), "10^4", junk]
    values = [*random.uniform(1, 3, 2), *(small * random.uniform(0.5, 1, 2))]
    signal = [*random.normal(size=2), 1e-4, 0]
    return [(c, float(v), float(w)) for c, v, w in zip(counts, values, signal, strict=True)]


def stated(blocks, norm, **options):
    spectrum = "; ".join(f"{count}: {value}" for count, value, _ in blocks)
    signal = "; ".join(f"{count}: {value}" for count, _, value in blocks)
    return numbers(evaluate(norm=norm, spectrum=spectrum, signal=signal, **{"n": 10**6, **options}))


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("seed", range(2))
def test_invariances(norm, seed):
    blocks = random_blocks(seed, norm)
    base = stated(blocks, norm)
    assert all(base.values())
    # A local bound is the end of a search, which settles its distance from σ² to 1%.
    searched = {name: (base[name] - 1) / 100 for name in ("local-risk", "local-uniform")}
    same = {name: pytest.approx(x, rel=1e-9, abs=searched.get(name)) for name, x in base.items()}
    same["local-norm"] = pytest.approx(base["local-norm"], rel=1e-4)
    assert stated(blocks[::-1], norm) == pytest.approx(base, rel=1e-9)
    count, value, signal = blocks[2]
    cut = [*blocks[:2], ("17", value, signal), (f"{count} - 17", value, signal), blocks[3]]
    assert stated(cut, norm) == same
    # Σ → c²Σ with w* → w*/c keeps every risk, and divides every norm by c.
    scaled = stated([(c, f"{v}*10^800", f"{w}/10^400") for c, v, w in blocks], norm)
    for name in base:
        if boundcalc.theorem(name).on != "norm":
            assert scaled[name] == same[name]
    halved = stated([(c, 4 * v, w / 2) for c, v, w in blocks], norm)
    assert halved["theorem-4"] == pytest.approx(base["theorem-4"] / 2, rel=1e-9)


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("seed", range(2))
def test_monotonicity(norm, seed):
    blocks = random_blocks(seed, norm)
    base = stated(blocks, norm, ball=1000)
    surer = stated(blocks, norm, ball=1000, delta=0.01)
    wider, more = stated(blocks, norm, ball=1001), stated(blocks, norm, ball=1000, n=2 * 10**6)
    for name, bound in base.items():
        assert surer[name] >= bound
        if boundcalc.theorem(name).on == "worst-risk":
            assert more[name] < bound < wider[name]


def test_a_bound_beyond_floats_is_kept():
    bound = evaluate(d="exp(10^6)", n="10^6", ball=1, signal="1: 0")["corollary-2"].bound
    gamma = 66 * math.sqrt(math.log(20) / 1e6)
    assert float(bound / mpmath.exp(10**6)) == pytest.approx((1 + gamma) / 1e6)


def test_the_best_bound_is_picked_before_the_draws():
    drawn = boundcalc.evaluate(boundcalc.problem(norm="l1", d=10**9, n=100))["sharp-norm"]
    assert drawn.is_drawn and drawn.forecast != drawn.number
    low, high = sorted([drawn.number, drawn.forecast])
    rival = dataclasses.replace(drawn, number=(low + high) / 2, forecast=(low + high) / 2)
    assert best_of([drawn, rival]) is (drawn if drawn.forecast == low else rival)
    unlucky = dataclasses.replace(drawn, number=None, forecast=low)
    assert best_of([unlucky, rival]) is None


def test_a_split_that_leaves_nothing_gives_no_bound():
    evaluation = evaluate(d=100, n=100, split=100)
    assert {row.status for row in evaluation if row.split is not None} == {"not-met"}


def test_the_length_is_that_of_the_iteration():
    evaluation = evaluate(theorems="local-risk,local-floor,theorem-5")
    assert len(evaluation) == len(list(evaluation)) == 2 and len(evaluation.rows) == 3
