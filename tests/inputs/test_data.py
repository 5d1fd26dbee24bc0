"""Where a response comes from, and what the problem takes from it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat
from sklearn.linear_model import RidgeCV

import boundcalc
from boundcalc import InputError

TABLES = Path(__file__).parents[1] / "data" / "tables"


def sample(m, d):
    rng = np.random.default_rng(m)
    rows = rng.exponential(size=(m, d)) / np.arange(1, d + 1) + 3
    return rows, 7 + rows[:, :3].sum(axis=1) + 0.3 * rng.standard_normal(m)


ROWS, Y = sample(30, 3)


@pytest.fixture
def table(tmp_path):
    frame = pd.DataFrame(ROWS, pd.Index(9 * np.arange(30) + 100, name="id"), list("abc"))
    frame.insert(1, "y", Y)
    frame.to_csv(path := tmp_path / "rows.csv")
    return path


@pytest.mark.parametrize(("m", "d"), [(60, 8), (30, 90), (31, 30)])
def test_other_norms_take_the_best_ridge_of_scikit_learn(m, d):
    rows, y = sample(m, d)
    stated = boundcalc.problem(data=rows, response=y, norm="l1")
    theirs = RidgeCV(alphas=10 ** np.arange(-5, 4, 1 / 8)).fit(rows, y)
    assert stated.signal.values == pytest.approx(theirs.coef_, rel=1e-6, abs=1e-9)
    assert float(stated.sigma.text) ** 2 == pytest.approx(-theirs.best_score_, rel=1e-5)


@pytest.mark.parametrize("column", ["y", 3, "-3"])
def test_a_column_by_name_or_by_its_place_in_the_file(table, column):
    stated = boundcalc.problem(data=table, response=column, drop="c")
    assert np.array_equal(stated.observations.rows, ROWS[:, :2])
    assert np.array_equal(stated.observations.response, Y)
    assert stated.n.text == "30" and len(stated.notes) == 1


def test_a_response_in_a_file_of_its_own(tmp_path, table):
    labels = [f"s{i}" for i in range(30)]
    classes = pd.Series(np.arange(30) % 2)
    classes.to_csv(tmp_path / "headed.csv", index=False)
    classes.to_csv(tmp_path / "bare.csv", index=False, header=False)
    pd.Series(Y, labels)[::-1].to_csv(tmp_path / "reversed.csv")
    pd.DataFrame({"note": "text", "other": "text", "price": Y}).to_csv(tmp_path / "wide.csv")
    expected = {"headed.csv": classes, "bare.csv": classes, "reversed.csv": Y, "wide.csv:price": Y}
    for name, response in expected.items():
        stated = boundcalc.problem(data=pd.DataFrame(ROWS, labels), response_file=tmp_path / name)
        assert np.array_equal(stated.observations.response, response)
        assert stated.files == (tmp_path / name.partition(":")[0],)
    both = TABLES / "x-and-y.mat"
    stated = boundcalc.problem(data=f"{both}:X", response_file=f"{both}:Y")
    assert np.array_equal(stated.observations.response, loadmat(both)["Y"].ravel())


def test_complete_rows_keeps_each_row_with_its_response():
    rows, y = ROWS.copy(), Y.copy()
    rows[3, 1] = y[7] = np.nan
    with pytest.raises(InputError, match=r"response, row 8.*--complete-rows"):
        boundcalc.problem(data=rows, response=y)
    seen = boundcalc.problem(data=rows, response=y, complete_rows=True).observations
    assert np.array_equal(seen.rows, np.delete(ROWS, [3, 7], axis=0))
    assert np.array_equal(seen.response, np.delete(Y, [3, 7]))


def test_samples_in_columns(tmp_path):
    frame = pd.DataFrame(ROWS, [f"s{i}" for i in range(30)], list("abc")).assign(price=Y)
    frame.T.to_csv(path := tmp_path / "t.csv")
    seen = boundcalc.problem(data=path, transpose=True, response="price", drop="b").observations
    assert np.array_equal(seen.rows, ROWS[:, [0, 2]]) and np.array_equal(seen.response, Y)


def test_what_overrides_what(table):
    fitted = boundcalc.problem("figure-1", data=table, response="y").texts()
    assert "ridge" in fitted["signal"] and 0.1 < float(fitted["sigma"]) < 0.4
    recipe = table.with_suffix(".toml")
    recipe.write_text('data = "rows.csv"\nresponse = 3')
    assert boundcalc.problem(recipe, sigma=2).texts()["signal"] == fitted["signal"]
    assert "sample covariance" in boundcalc.problem(recipe, signal="2: 1").texts()["spectrum"]
    assert boundcalc.problem(recipe, d=5).observations is None


def test_a_copy_reads_no_file_and_refits_for_its_norm(table):
    ridge, lasso = (boundcalc.problem(data=table, response="y", norm=p) for p in ("l2", "l1"))
    table.unlink()
    assert boundcalc.problem(ridge, norm="l1").texts() == lasso.texts()
    assert boundcalc.problem(lasso, norm="l2", n=9).texts() == ridge.texts() | {"n": "9"}
    assert boundcalc.problem(boundcalc.problem(ridge, sigma=2), norm="l1").sigma.text == "2"
    assert boundcalc.problem(ridge, n=9).files == ridge.files
    with pytest.raises(InputError, match="give both again"):
        boundcalc.problem(ridge, response="a")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"response": "yy"}, "no column 'yy'"),
        ({"response": 6}, "from 1 to 5"),
        ({"response": 3, "drop": "y"}, "dropped and predicted"),
        ({"response": "y", "drop": ["id", "a", "b", "c"]}, "no values left"),
        ({"response": np.ones(30), "drop": "y"}, "constant"),
        ({"response": Y}, "'y'. is named like a response"),
        ({"response": np.arange(29)}, "each of the 30 rows"),
        ({"response": "y", "response_file": Y}, "keep one"),
        ({"response": "y", "data": None, "d": 3}, "has no data"),
    ],
)
def test_refusals(table, options, cause):
    with pytest.raises(InputError, match=cause):
        boundcalc.problem(**{"data": table} | options)
