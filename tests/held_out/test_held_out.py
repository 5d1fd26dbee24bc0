"""The measured error and the fitted model, against scikit-learn and against fresh rows."""

from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.linear_model import Lasso, LinearRegression, Ridge

import boundcalc
from boundcalc import InputError
from boundcalc.held_out.measurement import held_out
from boundcalc.model.instance import Instance


def sample(m, d):
    rng = np.random.default_rng(m)
    rows = rng.exponential(size=(m, d)) / np.arange(1, d + 1) + 3
    return rows, 7 + rows[:, :3].sum(axis=1) + 0.3 * rng.standard_normal(m)


def measure(rows, y, *, most=None, **keywords):
    return held_out(Instance(boundcalc.problem(data=rows, response=y, **keywords)), most=most)


class BasisPursuit:
    """With an intercept that costs nothing."""

    def fit(self, rows, y):
        ones, costs = np.ones((len(y), 1)), np.r_[np.ones(2 * rows.shape[1]), 0, 0]
        x = linprog(costs, A_eq=np.hstack([rows, -rows, ones, -ones]), b_eq=y).x
        self.weights, self.intercept = np.subtract(*np.split(x[:-2], 2)), x[-2] - x[-1]
        return self

    def predict(self, rows):
        return rows @ self.weights + self.intercept


def error(model, rows, y, train):
    test = np.setdiff1d(np.arange(len(y)), train)
    return np.mean((model.fit(rows[train], y[train]).predict(rows[test]) - y[test]) ** 2)


def lasso(alpha):
    return Lasso(alpha, tol=1e-12, max_iter=10**5)


@pytest.mark.parametrize(
    ("norm", "penalty", "d", "model"),
    [
        ("l2", 0, 80, LinearRegression()),
        ("l2", 0, 6, LinearRegression()),
        ("l2", 0.02, 80, Ridge(25 * 0.02)),
        ("l1", 0, 80, BasisPursuit()),
        ("l1", 0.02, 80, lasso(0.02)),
    ],
)
def test_subsamples_are_tested_on_the_other_rows(norm, penalty, d, model):
    rows, y = sample(40, d)
    measured = measure(rows, y, n=25, norm=norm, penalty=penalty, most=4)
    rng = np.random.default_rng(0)
    trains = [rng.choice(40, 25, replace=False) for _ in range(4)]
    assert measured.errors == pytest.approx([error(model, rows, y, t) for t in trains], rel=1e-5)
    assert measured.least_squares == (4 if d < 25 else 0)
    best = (Ridge if norm == "l2" else lasso)(measured.tuned_alpha)
    expected = np.mean([error(best, rows, y, train) for train in trains])
    assert measured.tuned_error.mean == pytest.approx(expected, rel=1e-5)
    assert measured.tuned_error.mean <= measured.error.mean


@pytest.mark.parametrize(("m", "d"), [(30, 80), (30, 6), (5, 2), (5, 9)])
def test_all_the_rows_take_leave_one_out(m, d):
    rows, y = sample(m, d)
    rows[:, -1] = np.eye(m)[0]  # a row of full leverage
    measured = measure(np.column_stack([rows, np.ones(m)]), y)
    trains = [np.delete(np.arange(m), j) for j in range(m)]
    errors = [error(LinearRegression(), rows, y, train) for train in trains]
    assert measured.error.mean == pytest.approx(np.mean(errors))
    assert measured.error.stderr == pytest.approx(np.std(errors, ddof=1) / m**0.5)
    best = Ridge(measured.tuned_alpha + 1e-12, solver="svd")
    errors = [error(best, rows, y, train) for train in trains]
    assert measured.tuned_error.mean == pytest.approx(np.mean(errors))


def test_other_norms_take_folds():
    rows, y = sample(30, 50)
    measured = measure(rows, y, norm="l1", penalty="best")
    folds = np.array_split(np.random.default_rng(0).permutation(30), 10)
    trains = [np.setdiff1d(np.arange(30), fold) for fold in folds]
    expected = [error(lasso(measured.penalty), rows, y, train) for train in trains]
    assert measured.errors == pytest.approx(expected, rel=1e-5)
    for other in (measured.penalty / 10**0.4, measured.penalty * 10**0.4):
        assert np.mean([error(lasso(other), rows, y, t) for t in trains]) > np.mean(expected)


def test_a_copy_of_a_row_never_stays_in_its_fit():
    table = np.loadtxt(Path(__file__).parents[1] / "data/tables/repeated-rows.csv", delimiter=",")
    rows, y = np.split(np.unique(table, axis=0), [-1], axis=1)
    trains = [np.delete(np.arange(len(y)), j) for j in range(len(y))]
    expected = np.mean([error(LinearRegression(), rows, y, train) for train in trains])
    assert measure(table[:, :-1], table[:, -1]).error.mean == pytest.approx(expected)


def test_replicates_are_refused_and_never_shrink_the_null_risk():
    rows, y = sample(8, 10)
    stated = {"data": np.tile(rows, (3, 1)), "response": np.tile(y, 3) + np.arange(24) / 1e4}
    with pytest.raises(InputError, match="16 rows repeat the features of another"):
        boundcalc.problem(**stated)
    null_risk = boundcalc.predict(boundcalc.problem(**stated, as_is=True)).null_risk
    assert null_risk == pytest.approx(y.var(), rel=0.1)


def test_discrete_features_repeat_by_chance():
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 2, (2000, 3))
    measured = measure(rows, rng.random(2000) < 0.1 + 0.8 * rows[:, 0])
    assert measured.rows == 2000 and measured.error.mean == pytest.approx(0.1 * 0.9, rel=0.15)


def test_one_huge_outlier_is_pointed_out(cli, tmp_path):
    rows, y = sample(50, 4)
    y[7] = 1e6
    np.save(path := tmp_path / "t.npy", np.column_stack([rows, y]))
    run = cli("simulate", "--data", path, "--response", -1, "--trials", 5, "--theorem", "none")
    assert "One row alone makes" in run.words


def test_a_wide_file_says_nothing_past_its_rows():
    with pytest.raises(InputError, match="says nothing about n above its 30 distinct rows"):
        measure(*sample(30, 80), n=31)
    assert measure(*sample(30, 6), n=31).error.mean is None


@pytest.mark.parametrize("n", [30, 80, 200])
def test_both_agree_with_the_risk_on_fresh_rows(n):
    """Gaussian power-law rows, whose risk is known exactly for any weights."""
    rng, variances = np.random.default_rng(0), 1 / np.arange(1, 601)
    signal, figures = rng.standard_normal(600) * variances**0.25, []

    def risk(model, rows, y):
        model.fit(rows, y)
        return 0.25 + variances @ (model.coef_ - signal) ** 2 + model.intercept_**2

    for _ in range(8):
        rows = rng.standard_normal((200, 600)) * variances**0.5
        y = rows @ signal + 0.5 * rng.standard_normal(200)
        stated = boundcalc.problem(data=rows, response=y, n=n)
        measured = held_out(Instance(stated), most=10)
        trains = np.split(np.arange(200 // n * n), 200 // n)
        real = np.mean([risk(Ridge(1e-9), rows[train], y[train]) for train in trains])
        figures.append([real, measured.error.mean, boundcalc.predict(stated).risk])
    real, measured, predicted = np.mean(figures, axis=0)
    assert measured == pytest.approx(real, rel=0.12)
    assert predicted == pytest.approx(real, rel=0.25)


@pytest.mark.parametrize("unit", [1e-80, 1, 1e80])
def test_a_noiseless_response_is_modelled_as_such_in_any_unit(unit):
    rows = np.random.default_rng(0).normal(size=(40, 5)) * unit
    prediction = boundcalc.predict(boundcalc.problem(data=rows, response=2 * rows[:, 0]))
    assert prediction.risk < 1e-6 * unit**2
    assert prediction.null_risk == pytest.approx(4 * unit**2, rel=0.4, abs=0)
