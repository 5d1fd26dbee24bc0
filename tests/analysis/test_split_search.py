import math

import numpy as np
import pytest

import boundcalc
from boundcalc.analysis.calculator import Calculator
from boundcalc.analysis.hypotheses import result_shortfall as shortfall
from boundcalc.analysis.split_search import SplitScore, best_split
from boundcalc.model.instance import Instance
from boundcalc.theorems import catalog

SHAPES = ["1", "1/30", "1/900", "3/i", "i^-2", "i^-0.5", "exp(-i/9)", "i/500"]


def compare_with_brute_force(seed):
    random = np.random.default_rng(seed)
    counts = [random.integers(1, 8), random.integers(5, 30), random.integers(25, 45)]
    problem = boundcalc.problem(
        norm=["l2", "linf", "l1"][seed % 3],
        spectrum="; ".join(f"{count}: {random.choice(SHAPES)}" for count in counts),
        signal=f"{random.integers(1, 25)}: 1/i",
        n=int(random.integers(4, 30)),
        ball=30,
    )
    constants = {"c1": random.choice([0.05, 0.3, 0.6, 2]), "c2": random.choice([0.02, 0.2])}
    automatic = Calculator(Instance(problem), **constants, budget=0)
    fixed = []
    for k in range(automatic.instance.spectrum.rank):
        instance = Instance(problem)
        instance.split = k
        fixed.append(Calculator(instance, **constants, budget=0))
    held = 0
    # sharp-risk takes two splits, so no single one is its peer; it is sharp-uniform at δ/2.
    for name in set(catalog.all_ids()) - {*automatic.omitted, "sharp-risk"}:
        if not boundcalc.theorem(name).has_split:
            continue
        rows, chosen = [one.result(name) for one in fixed], automatic.result(name)
        if bounds := [row.number for row in rows if row.number is not None]:
            held += 1
            assert float(chosen.number / min(bounds)) <= 1 + 1e-9, (name, problem.texts())
        elif chosen.status == "not-met":
            assert shortfall(chosen) <= min(map(shortfall, rows)) * (1 + 1e-9), name
    return held


@pytest.mark.parametrize("seed", range(6))
def test_auto_matches_brute_force(seed):
    assert compare_with_brute_force(seed) > 0


@pytest.mark.parametrize(("edge", "expected"), [(math.inf, 3e8), (1e5, 1e5)])
def test_few_splits_are_tried(edge, expected):
    tried = []

    def score(k):
        tried.append(k)
        return SplitScore(k / edge if k > edge else 0, 1 + math.log((k + 1) / 3e8) ** 2)

    k, _ = best_split(score, most=10**12, n=10**12, landmarks=[0])
    assert k == pytest.approx(expected, rel=1e-4) and len(tried) < 120


def test_the_search_goes_on_far_beyond_a_tiny_n():
    def score(k):
        return SplitScore(0, 1 + (k - 300) ** 2)

    assert best_split(score, most=1000, n=3, landmarks=[0])[0] == 300


def test_a_norm_bound_may_split_beyond_n():
    found = boundcalc.evaluate(
        boundcalc.problem(spectrum="inf: i^-2", n=10**5), theorems="theorem-4"
    )
    # R is about 3k, and ε ≤ 1 needs R above 64n.
    assert found["theorem-4"].status == "holds" and found["theorem-4"].split > 64 * 10**5 / 3


@pytest.mark.parametrize(
    ("score", "expected"),
    [
        (lambda k: SplitScore(0, k / 4e4 + 9e4 / (k + 1)), 59999),
        (lambda k: SplitScore((k / 77777) ** 2 if k > 77777 else 0, 1 + 1 / (k + 1)), 77777),
        (lambda k: SplitScore(max(k / 100, 1600 / (k + 1) ** 0.5 + 1), 1), 3013),
    ],
    ids=["dip", "edge", "two hypotheses"],
)
def test_the_search_finds_what_a_scan_finds(score, expected):
    scanned = min(map(score, range(expected - 500, expected + 500)), key=lambda m: m.key)
    _, found = best_split(score, most=10**6, n=10**6, landmarks=[0])
    assert found.close_to(scanned, 0.01 if scanned.shortfall else 1e-7)


def test_auto_tries_the_sampled_form_where_it_gains_from_what_is_split_off():
    stated = {"spectrum": "3: 100; 20: 1; 60: 1/100; 10^5: 10^-6", "n": 300}
    automatic, fixed = (
        boundcalc.evaluate(boundcalc.problem(**stated, split=split), theorems="sharp-norm")
        for split in ("auto", 1)
    )
    assert automatic["sharp-norm"].bound <= fixed["sharp-norm"].bound < 56


def test_a_split_that_leaves_nothing_gives_no_bound():
    found = boundcalc.evaluate(boundcalc.problem(spectrum="100: 1", n=100, split=100))
    assert {row.status for row in found} == {"not-met"}
