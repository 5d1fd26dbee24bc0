"""The Python API under wrong calls, and under threads."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import boundcalc
from boundcalc.numerics.numbers import high_precision, mp


@pytest.fixture(scope="module")
def junk():
    return boundcalc.problem(n=1000)


def test_a_recipe_stands_for_its_problem():
    evaluation = boundcalc.evaluate("junk-l2", budget=np.int64(10**6), hints=np.False_)
    assert evaluation["theorem-5"].bound == pytest.approx(1.404741403055, rel=1e-11)
    assert "trace" in boundcalc.width(problem="junk-l2")


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        (lambda p: boundcalc.evaluate(3), "problem must be a Problem from boundcalc, not 3"),
        (lambda p: boundcalc.evaluate(), "problem must be a Problem"),
        (lambda p: boundcalc.evaluate("junk"), "no recipe 'junk'"),
        (lambda p: boundcalc.evaluate(p, theorem="theorem-5"), "Did you mean 'theorems'"),
        (lambda p: boundcalc.evaluate(p, "theorem-5"), "too many positional"),
        (lambda p: boundcalc.evaluate(p, theorems=5), "text or a list of text, not 5"),
        (lambda p: boundcalc.evaluate(p, theorems=[5]), "a list of text"),
        (lambda p: boundcalc.evaluate(p, c1=None), "c1 must be"),
        (lambda p: boundcalc.solve(p, 5), "theorem must be text"),
        (lambda p: boundcalc.solve(p, progress=True), "a function"),
        (lambda p: boundcalc.width(np.eye(2)), "problem must be"),
        (lambda p: boundcalc.simulate(p, jobs="2"), "jobs must be a whole number"),
        (lambda p: boundcalc.sweep(p, 5), "vary must be"),
        (lambda p: boundcalc.asymptotics(p, numeric="yes"), "True or False"),
        (lambda p: boundcalc.phase_diagram(None, "a=1,2"), "problem must be"),
        (lambda p: boundcalc.plot([1, 2]), "result must be"),
        (lambda p: boundcalc.show(5), "must be text"),
        (lambda p: boundcalc.theorem(None), "must be text"),
        (lambda p: boundcalc.register_norm("l7"), "a Norm"),
        (lambda p: boundcalc.evaluate(p)["theorem5"], "Did you mean 'theorem-5'"),
        (lambda p: boundcalc.width(p)[0], "Choose from: width"),
    ],
)
def test_a_wrong_call_gets_a_hint(junk, call, hint):
    with pytest.raises(boundcalc.InputError, match=hint):
        call(junk)


def test_rows_are_found_by_id(junk):
    evaluation, widths = boundcalc.evaluate(junk), boundcalc.width(junk)
    assert (
        "theorem-5" in evaluation
        and evaluation.results[0] in evaluation
        and "theorem-9" not in evaluation
    )
    assert "trace" in widths and "height" not in widths and dict(widths) == widths.quantities
    with pytest.raises(KeyError):
        evaluation["theorem-9"]


def test_the_functions_can_be_sent_to_a_process():
    assert pickle.loads(pickle.dumps(boundcalc.evaluate)) is boundcalc.evaluate


def test_threads_change_no_result():
    def run(n):
        problem = boundcalc.problem(norm="l1", spectrum="3000: 1/i", n=n, split=0)
        return boundcalc.evaluate(problem, theorems="sharp-norm,sharp-uniform").to_dict()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(6) as pool:
            together = list(pool.map(run, range(20, 26)))
    finally:
        sys.setswitchinterval(interval)
    assert (mp.prec, high_precision.prec) == (128, 1152)
    assert together == list(map(run, range(20, 26)))


def test_a_function_that_would_change_the_shared_precision_is_refused():
    with pytest.raises(AttributeError):
        mp.expm1(1)
