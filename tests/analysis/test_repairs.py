"""Guarantees on covariances that needed repair, against plain simulation of them as given."""

import csv

import numpy as np
import pytest
from scipy import optimize, stats

import boundcalc
from boundcalc.model.instance import Instance

# In each, the first coordinate's variance is near Tr Σ/n, where a signal is hardest to learn.
D = 1500


def nearly_diagonal():
    matrix = np.diag([200, 1.35e13] + [5.0] * 32 + [4.0] * (D - 34))
    matrix[0, 1] = matrix[1, 0] = 1e-3
    return {"covariance": matrix}, np.linalg.cholesky(matrix)


def spiked():
    matrix = np.ones((D, D)) + np.diag([0.017] + [0.00043] * 32 + [0.00035] * (D - 33))
    return {"covariance": matrix}, np.linalg.cholesky(matrix)


def listed_with_a_negative():
    variances = np.array([200, 1e6] + [5.0] * 32 + [4.0] * (D - 35) + [-1.5])
    return {"eigenvalues": variances}, np.diag(np.sqrt(np.maximum(variances, 0)))


def data_far_from_zero():
    scales = np.array([6] + [1.6] * 32 + [0.8] * (D - 33))
    rows = np.round(np.random.default_rng(0).normal(size=(400, D)) * scales) + 150_000
    return {"data": rows}, (rows - rows.mean(axis=0)).T / np.sqrt(399)


def least_norm(norm, design, target):
    if norm == "l2":
        return np.linalg.lstsq(design, target, rcond=0)[0]
    parts = optimize.linprog(np.ones(2 * D), A_eq=np.hstack([design, -design]), b_eq=target).x
    return parts[:D] - parts[D:]


@pytest.mark.parametrize(
    ("given", "norm", "sigma"),
    [
        (spiked, "l2", 0),
        (spiked, "l2", 0.001),
        (nearly_diagonal, "l2", 0),
        (listed_with_a_negative, "l2", 0),
        (listed_with_a_negative, "l1", 0),
        (data_far_from_zero, "l2", 0),
    ],
)
def test_guarantees_cover_the_matrix_as_given(given, norm, sigma):
    source, factor = given()
    n, signal, random = 6 if sigma else 30, np.eye(1, D)[0], np.random.default_rng(1)
    delta = 0.4 if sigma else 0.05  # with noise, so low a rank gives a bound only at a large δ
    problem = boundcalc.problem(**source, norm=norm, n=n, sigma=sigma, delta=delta, signal=signal)
    assert "do not count towards the rank" in " ".join(problem.notes)
    found = boundcalc.evaluate(problem, theorems="sharp-risk,sharp-norm", budget=10**8)
    assert n <= Instance(problem).floor.rank < 300
    risks, norms = [], []
    for _ in range(trials := 60 if norm == "l2" else 10):
        design = random.standard_normal((n, factor.shape[1])) @ factor.T
        w = least_norm(norm, design, design @ signal + sigma * random.standard_normal(n))
        risks.append(sigma**2 + np.sum((factor.T @ (w - signal)) ** 2))
        norms.append(np.linalg.norm(w, int(norm[1])) * (1 - 1e-7))
    for name, values in (("sharp-risk", risks), ("sharp-norm", norms)):
        violations = sum(value > found[name].bound for value in values)
        assert stats.binom.sf(violations - 1, trials, delta) > 1e-3


def test_what_may_be_noise_counts_in_the_trace_but_not_in_the_rank():
    source, _ = spiked()
    found = boundcalc.width(boundcalc.problem(**source, split=1))
    rest = np.linalg.eigvalsh(source["covariance"])[:-1].sum()
    assert float(found["trace"]) == pytest.approx(rest, rel=1e-8) and found.rank < 50
    assert "rank Σ" in boundcalc.evaluate(boundcalc.problem(**source, n=60))["sharp-risk"].reason


def test_noise_gives_no_room_to_interpolate_in():
    """The norm bound would be small if the noise could absorb the residual."""
    clean = np.array([1.0] * 60)
    noisy = np.concatenate([clean, [3e-6, -1e-6] * 500_000])
    bounds = [
        boundcalc.evaluate(boundcalc.problem(eigenvalues=values, n=20), theorems="sharp-norm")
        for values in (clean, noisy)
    ]
    assert bounds[1]["sharp-norm"].bound >= bounds[0]["sharp-norm"].bound


def test_the_eigenvalues_of_a_singular_matrix_are_not_rank():
    noise = np.random.default_rng(0).uniform(1e-13, 5e-11, 1000)
    with pytest.raises(boundcalc.InputError, match="1000 of them"):
        boundcalc.evaluate(boundcalc.problem(eigenvalues=[1001, *noise], n=50))
    found = boundcalc.evaluate(boundcalc.problem(eigenvalues=[1001, *noise, -1e-13], n=50))
    assert found.best is None


@pytest.mark.parametrize("command", [["eval"], ["width"], ["sweep", "--vary", "sigma=1,2"]])
@pytest.mark.parametrize("format", ["table", "json", "csv", "markdown", "latex"])
def test_notes_reach_every_format(cli, tmp_path, command, format):
    (file := tmp_path / "e.txt").write_text("4\n3\n2\n-1e-9\n")
    run = cli(*command, "--eigenvalues", file, "-n", 2, "--format", format)
    assert "cannot be told from rounding noise" in run.words
    if format == "csv":
        assert all("noise" in row["problem_notes"] for row in csv.DictReader(run.out.splitlines()))
