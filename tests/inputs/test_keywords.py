import contextlib
import inspect
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import boundcalc
from boundcalc import InputError
from boundcalc.inputs.options import TABLE_KEYS
from boundcalc.model.instance import Instance

ODD = [
    *(object(), len, b"l2", True, 2, -1.5, 1j, 10**5000, float("nan"), Decimal(2), "", "a\0b"),
    *([], ["a"], [[1, 2], [3]], {1: 2}, {"k": [1]}, {1, 2}, range(10**12), Path("~nobody-here/x")),
    *(np.ones(3), np.eye(2), np.array(2.0), np.int64(2), pd.Series([1.0, 2]), pd.DataFrame()),
]


@pytest.mark.parametrize("keyword", inspect.signature(boundcalc.problem).parameters)
def test_any_value_for_any_keyword_works_or_is_an_input_error(keyword):
    table = {"data": np.eye(3)[:, :2]} if keyword in TABLE_KEYS else {}
    for value in ODD:
        with contextlib.suppress(InputError):
            Instance(boundcalc.problem(**{keyword: value}, **table), needs_n=False)
    with pytest.raises(InputError):
        boundcalc.problem(**{keyword: object()}, **table)


def test_a_plain_meaning_works():
    assert [boundcalc.problem(norm=p).norm for p in (1, 1.5, np.inf)] == ["l1", "l1.5", "linf"]
    assert boundcalc.problem(boundcalc.load_recipe("spiked")).recipe == "spiked"
    assert Instance(boundcalc.problem(d=np.int64(7), n=3)).spectrum.rank == 7
    assert boundcalc.problem(eigenvalues=range(1, 4)).spectrum.variances.tolist() == [1, 2, 3]


def test_a_problem_lists_every_file_that_it_read(tmp_path):
    np.savez(tmp_path / "both.npz", variances=[3.0, 2, 1], weights=[1.0, 0, 0])
    (signal := tmp_path / "w.txt").write_text("1\n0.5\n0\n")
    (recipe := tmp_path / "mine.toml").write_text('eigenvalues = "both.npz:variances"')
    stated = boundcalc.problem(recipe, signal=signal)
    assert set(stated.files) == {recipe, tmp_path / "both.npz", signal}
    assert boundcalc.problem(eigenvalues=[1, 2]).files == ()


def test_the_penalty_is_a_keyword_and_a_recipe_key(tmp_path):
    (recipe := tmp_path / "ridge.toml").write_text('d = 200\nn = 50\npenalty = "10/n"')
    assert Instance(boundcalc.problem(recipe)).estimator.penalty == pytest.approx(0.2)
    assert Instance(boundcalc.problem(recipe, penalty=0)).estimator.interpolates
    assert boundcalc.problem(recipe, penalty="best").texts()["penalty"] == "best"
    with pytest.raises(InputError, match="cannot be negative"):
        Instance(boundcalc.problem(recipe, penalty=-1))


@pytest.mark.parametrize(
    "keywords",
    [
        {"recipe": "figure-1"},
        {"recipe": "ar1"},
        {"recipe": "double-descent", "penalty": "best", "noise": "student:5", "split": 3},
        {"norm": "l1.5", "eigenvalues": [3, 2, 1], "signal": [1, 0, 2], "ball": 4},
        {"simplex": True, "d": 40},
    ],
    ids=lambda keywords: str(next(iter(keywords.values()))),
)
def test_a_changed_copy_is_the_problem_stated_with_that_change(keywords):
    for change in ({}, {"n": 7}, {"sigma": "1/n"}, {"d": 9}, {"signal": "2: 3"}):
        copy = boundcalc.problem(boundcalc.problem(**keywords), **change)
        kept = {k: v for k, v in keywords.items() if k != "eigenvalues" or "d" not in change}
        direct = boundcalc.problem(**kept | change)
        assert (repr(copy), copy.defaults, copy.notes) == (
            repr(direct),
            direct.defaults,
            direct.notes,
        )
