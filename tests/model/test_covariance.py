import tracemalloc

import numpy as np
import pytest

from boundcalc.errors import InputError
from boundcalc.model.covariance.dense import from_matrix, from_rows
from boundcalc.model.covariance.diagonal import from_variances
from boundcalc.model.covariance.given import DiagonalCovariance


def printed(form):
    return np.vectorize(lambda x: float(form % x))


def float32(values):
    return values.astype(np.float32).astype(float)


ROUNDINGS = {
    "float64": lambda values: values,
    "float32": float32,
    "float32 as text": lambda values: values.astype(np.float32).astype(str).astype(float),
    "six digits": printed("%.6g"),
    "six decimals": printed("%.6f"),
    "twelve digits": printed("%.12g"),
}


def dense(covariance):
    return (covariance.basis * covariance.variances) @ covariance.basis.T


def sure(covariance):
    """The eigenvalues that count towards the rank."""
    return covariance.variances[covariance.least > 0]


def with_spectrum(variances, seed=0):
    d = len(variances)
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(d, d)))[0]
    return (rotation * variances) @ rotation.T


def test_a_matrix_is_held_as_its_descending_eigenpairs():
    covariance = from_matrix(np.array([[2.0, 1], [1, 2]]), name="c")
    assert covariance.variances == pytest.approx([3, 1])
    assert dense(covariance) == pytest.approx(np.array([[2, 1], [1, 2]]))
    assert (covariance.label, covariance.notes) == ("c: dense 2×2, rank 2", ())


def test_a_diagonal_matrix_keeps_its_order_zeros_and_tiny_variances():
    covariance = from_matrix(np.diag([1.0, 0, 3, 1e-30]), name="c")
    assert isinstance(covariance, DiagonalCovariance)
    assert covariance.variances.tolist() == [1, 0, 3, 1e-30]
    assert "1e-30" in covariance.limits[0].message


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize(("d", "rank"), [(2, 1), (6, 5), (40, 3), (40, 30)])
def test_rounding_noise_of_either_sign_is_not_rank(rounding, d, rank):
    for seed in range(8):
        exact = with_spectrum([*np.linspace(3, 1, rank), *[0] * (d - rank)], seed)
        covariance = from_matrix(ROUNDINGS[rounding](exact), name="c")
        assert sure(covariance) == pytest.approx(np.linspace(3, 1, rank), abs=1e-4)


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_copies_of_a_feature_do_not_pile_rounding_up_into_rank(rounding):
    for seed in range(8):
        factor = np.random.default_rng(seed).normal(size=(3, 2))[np.arange(90) % 3]
        assert sure(from_matrix(ROUNDINGS[rounding](factor @ factor.T), name="c")).size == 2


def test_negative_eigenvalues_reveal_noise_that_the_digits_hide():
    hidden = float32(with_spectrum([1.0] * 10 + [0] * 30)) * np.pi
    assert sure(from_matrix(hidden, name="c")).size == 10


def test_small_eigenvalues_of_a_precise_matrix_are_kept():
    variances = np.logspace(0, -11, 12)
    kept = sure(from_matrix(with_spectrum(variances), name="c"))
    assert kept == pytest.approx(variances, rel=1e-3, abs=0)


def test_a_constructed_matrix_of_short_numbers_is_exact():
    kept = sure(from_matrix(np.ones((300, 300)) + 1e-4 * np.eye(300), name="c"))
    assert kept == pytest.approx([300.0001] + [1e-4] * 299)


def test_features_on_small_scales_survive_six_digits():
    scales = np.logspace(2, -3, 6)
    matrix = with_spectrum(np.linspace(2, 1, 6)) * np.outer(scales, scales)
    assert sure(from_matrix(printed("%.6g")(matrix), name="c")).size == 6


def test_a_dropped_eigenvalue_is_reported_with_its_size():
    covariance = from_matrix(np.array([[2, 1, 0], [1, 2, 0], [0, 0, 3e-20]]), name="c")
    assert covariance.label.endswith("rank 2")
    assert "3e-20" in covariance.notes[0]


def test_rank_that_rests_on_fewer_than_six_digits_is_refused():
    matrix = printed("%.4g")(with_spectrum([1.0] * 11 + [3e-4]))
    covariance = from_matrix(matrix, name="c")
    assert sure(covariance).size == 12
    covariance.check_samples(10)
    with pytest.raises(InputError, match="has rank 11 without the eigenvalues"):
        covariance.check_samples(11)


def test_slight_asymmetry_is_averaged():
    covariance = from_matrix(np.array([[2, 1.00001], [1, 2]]), name="c")
    assert covariance.variances == pytest.approx([3.000005, 0.999995], abs=1e-12)
    assert "1e-05" in covariance.notes[0]


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[2, 1.01], [1, 2]], r"row 1, column 2 is 1.01, .* 0.01"),
        ([[1, 2], [2, 1]], "negative eigenvalue -1,"),
        ([[1, 1.001], [1.001, 1]], "negative eigenvalue -0.001,"),
        ([[1e8, 0, 0], [0, 1, 2], [0, 2, 1]], "negative eigenvalue -1,"),
        ([[0, 1], [1, 0]], "negative eigenvalue -1,"),
        ([[0, 0], [0, 0]], "Σ = 0"),
        ([[1e308, 1e308], [1e308, 1e308]], "Rescale"),
    ],
)
def test_what_rounding_cannot_explain_is_refused(matrix, message):
    with pytest.raises(InputError, match=message):
        from_matrix(np.array(matrix, dtype=float), name="c")


def test_listed_eigenvalues_lose_their_noise_of_both_signs():
    covariance = from_variances(np.array([-2e-16, 3e-16, 1e-9, 4]), name="e")
    assert covariance.least.tolist() == [0, 0, 1e-9, 4]
    assert covariance.most.tolist() == [2e-16, 3e-16, 1e-9, 4]
    assert "from -2e-16 to 3e-16" in covariance.notes[0]
    with pytest.raises(InputError, match=r"variance 2 is negative, -0\.01"):
        from_variances(np.array([1, -0.01]), name="e")


def test_the_dimension_is_the_exact_sum_of_the_counts():
    covariance = from_variances(np.array([1.0, 0.5]), np.array([5, 1e18]), name="e")
    assert covariance.dimension == 10**18 + 5


@pytest.mark.parametrize(("m", "d", "rank"), [(50, 6, 6), (6, 6, 5), (5, 30, 4)])
def test_rows_give_the_sample_covariance(m, d, rank):
    rows = np.random.default_rng(1).normal(size=(m, d)) + 100
    covariance = from_rows(rows, name="x")
    assert dense(covariance) == pytest.approx(np.cov(rows.T), abs=1e-12)
    assert covariance.basis.T @ covariance.basis == pytest.approx(np.eye(rank))
    assert np.all(np.diff(covariance.variances) <= 0)


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_constant_and_derived_columns_are_not_rank(rounding):
    free = np.random.default_rng(2).normal(size=(200, 3)) + 50
    rows = np.column_stack([free, free.sum(axis=1), np.full(200, 0.1)])
    assert sure(from_rows(ROUNDINGS[rounding](rows), name="x")).size == 3


def test_wide_data_never_forms_the_square_matrix():
    rows = np.random.default_rng(3).normal(size=(10, 20_000))
    tracemalloc.start()
    covariance = from_rows(rows, name="x")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert covariance.basis.shape == (20_000, 9)
    assert peak < 10 * rows.nbytes


@pytest.mark.parametrize(("rows", "message"), [([[1, 2]], "one row"), ([[0.1, 2]] * 3, "Σ = 0")])
def test_rows_without_spread_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        from_rows(np.array(rows, dtype=float), name="x")
