"""Ridge and the lasso: their predictions, and the rows that may speak of them."""

import math

import numpy as np
import pytest
from scipy import optimize

import boundcalc
from tests.analysis.test_prediction import SIGNAL, STATED, VARIANCES, agrees, predict, risk
from tests.prediction.local import plain

SPARSE = {"d": 1200, "signal": "10: 1/2", "n": 300}


@pytest.mark.parametrize(
    ("norm", "penalty", "expected"), [("l2", 1.6, 3.078051), ("l1", 0.12, 1.278266)]
)
def test_the_prototypes_figures(norm, penalty, expected):
    assert predict(norm=norm, penalty=penalty, **SPARSE).risk == pytest.approx(expected, abs=6e-7)


@pytest.mark.parametrize("d", [60, 300, 1200])
@pytest.mark.parametrize("penalty", [1e-6, 0.1, 50])
def test_ridge_on_isotropic_features_has_its_closed_form(d, penalty):
    # m(−λ) is the Stieltjes transform of the Marchenko-Pastur law, here with ‖w*‖² = 2.5.
    ratio = d / 300
    middle = 1 - ratio + penalty
    root = math.sqrt(middle**2 + 4 * ratio * penalty)
    m = (root - middle) / (2 * ratio * penalty) if middle < 0 else 2 / (root + middle)
    slope = m * (1 + ratio * m) / root
    prediction = predict(**SPARSE | {"d": d}, penalty=penalty)
    assert prediction.bias == pytest.approx(2.5 * penalty**2 * slope, rel=1e-7)
    assert prediction.variance == pytest.approx(ratio * (m - penalty * slope), rel=1e-7)
    assert prediction.risk == pytest.approx(1 + prediction.bias + prediction.variance)
    assert prediction.tuned_penalty == pytest.approx(ratio / 2.5, rel=1e-5)
    assert prediction.tuned_alpha == pytest.approx(d / 2.5, rel=1e-5)


@pytest.mark.parametrize("n", [80, 400])
@pytest.mark.parametrize(("norm", "penalty"), [("l1", 0.05), ("l2", 0.2)])
def test_scikit_learn_at_the_alpha_that_is_given(norm, penalty, n):
    models = pytest.importorskip("sklearn.linear_model")
    prediction = predict(norm=norm, penalty=penalty, **STATED | {"n": n})
    model = {"l1": models.Lasso, "l2": models.Ridge}[norm]
    fit = model(prediction.estimator.alpha, fit_intercept=False).fit
    fits = [fit(x, y).coef_.copy() for x, y in plain.samples(VARIANCES, SIGNAL, n, 12)]
    assert agrees([risk(w) for w in fits], prediction.risk)
    assert agrees([np.linalg.norm(w, int(norm[1])) for w in fits], prediction.norm)


def test_another_exponent_in_plain_trials():
    def fit(x, y):
        def cost(w):
            residual = x @ w - y
            value = residual @ residual / 160 + 0.2 * (abs(w) ** 3).sum() / 3
            return value, x.T @ residual / 80 + 0.2 * w * abs(w)

        return optimize.minimize(cost, 0 * SIGNAL, jac=True, method="L-BFGS-B").x

    prediction = predict(norm="l3", penalty=0.2, **STATED)
    fits = [fit(x, y) for x, y in plain.samples(VARIANCES, SIGNAL, 80, 12)]
    assert agrees([risk(w) for w in fits], prediction.risk)
    assert agrees([np.linalg.norm(w, 3) for w in fits], prediction.norm)


@pytest.mark.parametrize("norm", ["l1", "l1.5", "l2"])
@pytest.mark.parametrize(
    ("changes", "tolerance"),
    [
        ({}, 1e-8),
        ({"sigma": 0}, 1e-8),
        # Least squares has its exact mean, which differs from the limit by about 1/(n − d).
        ({"d": 10**6, "n": 3 * 10**6}, 1e-6),
    ],
)
def test_the_prediction_is_continuous_at_a_penalty_of_0(norm, changes, tolerance):
    none, tiny = (predict(norm=norm, penalty=p, **SPARSE | changes) for p in (0, 1e-14))
    assert (tiny.risk, tiny.norm) == pytest.approx((none.risk, none.norm), rel=tolerance)


@pytest.mark.parametrize("norm", ["l1", "l2"])
@pytest.mark.parametrize("penalty", [1e9, 1e200])
def test_a_huge_penalty_fits_nothing(norm, penalty):
    prediction = predict(norm=norm, penalty=penalty, **SPARSE)
    assert prediction.risk == pytest.approx(3.5) and prediction.norm < 10 / penalty


def test_the_lasso_beside_an_enormous_block_is_a_soft_threshold():
    prediction = predict(norm="l1", spectrum="1: 1; exp(n^2): 1/n^2", n=10**9, penalty=0.1)
    assert (prediction.risk, prediction.norm) == pytest.approx((1.01, 0.9), rel=1e-6)


@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_the_best_penalty_reaches_the_tuned_risk(norm):
    best = predict(norm=norm, penalty="best", **STATED)
    assert best.estimator.is_tuned and best.risk == pytest.approx(best.tuned_risk, rel=1e-9)
    for factor in (0.98, 1.02):
        assert (
            predict(norm=norm, penalty=factor * best.estimator.penalty, **STATED).risk > best.risk
        )


@pytest.mark.parametrize("norm", ["l1", "l2"])
@pytest.mark.parametrize("asked", [(), ("theorem-5", "sharp-risk", "local-floor", "law-risk")])
def test_no_result_on_interpolators_bounds_a_penalised_fit(norm, asked):
    evaluation = boundcalc.evaluate(boundcalc.problem(norm=norm, penalty=0.5), theorems=asked)
    assert {row.id for row in evaluation.rows if row.number is not None} <= {
        "law-risk",
        "law-floor",
    }
    assert evaluation.best.bound > evaluation.predicted.risk > 1.1
    assert (evaluation.estimator_note is None) == bool(asked)


def test_eval_says_so_in_one_line(cli):
    words = cli("eval", "--penalty", 0.5).words
    assert words.count("do not bound the ridge fit") == 1 and "theorem-5" not in words


@pytest.mark.parametrize("penalty", ["1/n", "best"])
def test_solve_refuses_a_result_on_interpolators(penalty):
    with pytest.raises(boundcalc.InputError, match=r"about interpolators.*law-risk"):
        boundcalc.solve(boundcalc.problem(penalty=penalty), "theorem-5", max_n=10**4)


def test_solve_takes_the_law_row_and_ends_where_that_does():
    problem = boundcalc.problem(spectrum="10: 1; 1000: 1/1000", penalty="1/n")
    solution = boundcalc.solve(problem, target=1.5)
    assert (solution.theorem, solution.n_max, solution.searched_to) == ("law-risk", None, 10**12)
