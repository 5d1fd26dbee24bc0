import numpy as np
import pytest
from sklearn.linear_model import Lasso

from boundcalc.errors import ComputationError
from boundcalc.solvers.basis_pursuit import generate_columns
from boundcalc.solvers.lasso import lasso
from boundcalc.solvers.programs import PrimalDual, certified_lasso
from tests.simulation.oracle import draw, highs_l1


def data(n, variances, sigma=1.0):
    signal = np.resize([1.0, -1.0, 0, 0, 0, 0, 0, 0, 0], len(variances))
    return draw(np.random.default_rng(0), n, variances, signal, sigma)


def scikit_learn(matrix, target, penalty):
    return Lasso(penalty, fit_intercept=False, tol=1e-13, max_iter=10**6).fit(matrix, target).coef_


@pytest.mark.parametrize("penalty", [30, 0.3, 0.01])
@pytest.mark.parametrize(
    ("n", "variances"), [(20, np.ones(300)), (40, np.ones(6)), (15, 1 / np.arange(1, 90))]
)
def test_agrees_with_scikit_learn(n, variances, penalty):
    matrix, target = data(n, variances)
    expected = scikit_learn(matrix, target, penalty)
    np.testing.assert_allclose(lasso(matrix, target, penalty).weights, expected, atol=1e-8)


def test_the_interior_point_method_agrees_with_scikit_learn():
    matrix, target = data(20, np.ones(300))
    weights = generate_columns(lambda: matrix, lambda dual: None, target, 20 * 0.3).weights
    np.testing.assert_allclose(weights, scikit_learn(matrix, target, 0.3), atol=1e-7)


def test_repeated_and_empty_columns_leave_the_fitted_values():
    matrix, target = data(20, np.ones(30))
    repeated = np.hstack([matrix, matrix[:, :5], np.zeros((20, 2))])
    expected = matrix @ scikit_learn(matrix, target, 0.1)
    np.testing.assert_allclose(repeated @ lasso(repeated, target, 0.1).weights, expected, atol=1e-8)


@pytest.mark.parametrize("penalty", [1e-9, 1e-30])
def test_a_vanishing_penalty_gives_basis_pursuit_or_least_squares(penalty):
    wide, tall = data(20, np.ones(100)), data(20, np.ones(5))
    np.testing.assert_allclose(lasso(*wide, penalty).weights, highs_l1(*wide), atol=1e-6)
    np.testing.assert_allclose(lasso(*tall, penalty).weights, np.linalg.lstsq(*tall)[0], atol=1e-6)


def test_the_certificate_rejects_wrong_answers():
    matrix, target = data(20, np.ones(100))
    good = lasso(matrix, target, 0.1)
    with pytest.raises(ComputationError, match="residual"):
        certified_lasso(matrix, target, PrimalDual(good.weights * 1.001, good.dual), 2)
    for penalty in (0.099, 0.101):
        weights = lasso(matrix, target, penalty).weights
        with pytest.raises(ComputationError, match="duality gap"):
            certified_lasso(matrix, target, PrimalDual(weights, (target - matrix @ weights) / 2), 2)
