"""The simplex, and hulls of points."""

import math

import numpy as np
import pytest

import boundcalc


def test_the_simplex_has_the_width_of_its_vertices_and_their_mirror_images():
    # E max(|H₁|, |H₂|) = 2/√π. Without the absolute value it would be half of that.
    widths = boundcalc.width(boundcalc.problem(simplex=True, d=2))
    assert float(widths["width"]) == pytest.approx(2 / math.sqrt(math.pi), rel=1e-11)
    assert widths["width"].interval is None
    assert "R" not in widths.quantities


def test_the_simplex_is_scaled_by_B_at_any_size():
    options = {"spectrum": "5: 1; exp(1e9): 1e-9", "n": 10**6, "ball": 700}
    uniform = ["theorem-1", "sharp-uniform"]
    simplex = boundcalc.evaluate(boundcalc.problem(simplex=True, **options), hints=False)
    ball = boundcalc.evaluate(boundcalc.problem(norm="l1", **options), theorems=uniform)
    for name in uniform:
        assert simplex[name].bound == ball[name].bound > 700**2 * 2 / 10**6
    for name in ("corollary-3", "theorem-4", "theorem-5", "sharp-norm", "sharp-risk"):
        assert simplex[name].status == "not-met"
        assert "needs a norm" in simplex[name].reason


def test_the_simplex_on_a_dense_covariance_is_sampled():
    stated = boundcalc.problem(simplex=True, covariance=np.array([[1, -0.5], [-0.5, 1]]))
    widths = boundcalc.width(stated)
    assert widths["width"].low < (1 + math.sqrt(3)) / math.sqrt(2 * math.pi) < widths["width"].high
    assert widths.sampling_failure > 0


def test_one_point_has_an_exact_width_that_is_not_zero():
    widths = boundcalc.width(boundcalc.problem(hull=np.array([[3.0, 2]]), spectrum="1: 1; 1: 4"))
    assert float(widths["width"]) == pytest.approx(5 * math.sqrt(2 / math.pi))
    assert float(widths["rad"]) == pytest.approx(5)


def test_a_hull_on_a_split_dense_covariance():
    rng = np.random.default_rng(0)
    root, points = rng.standard_normal((5, 5)), rng.standard_normal((7, 5)) + 2
    values, vectors = np.linalg.eigh(root @ root.T)
    images = points @ (vectors[:, :-1] * values[:-1] ** 0.5 @ vectors[:, :-1].T)
    expected = abs(rng.standard_normal((400_000, 5)) @ images.T).max(axis=1).mean()
    widths = boundcalc.width(boundcalc.problem(hull=points, covariance=root @ root.T, split=1))
    assert widths["width"].low < expected < widths["width"].high
    assert float(widths["rad"]) == pytest.approx(np.linalg.norm(images, axis=1).max())


def test_a_hull_from_a_file_has_B_1_and_says_what_it_is(cli, tmp_path):
    np.savetxt(tmp_path / "points.csv", np.eye(60)[:50] * 0.5, delimiter=",")
    run = cli("eval", "--hull", tmp_path / "points.csv", "-d", 60, "-n", 50, "--format", "json")
    rows = {row["id"]: row for row in run.json["results"]}
    assert run.json["problem"]["ball"] == 1
    assert "50 points in dimension 60" in run.json["problem"]["notes"][0]
    assert rows["sharp-uniform"]["status"] == "holds"
    assert rows["theorem-5"]["status"] == "not-met"


def test_a_hull_in_the_wrong_dimension_is_refused():
    with pytest.raises(
        boundcalc.InputError, match=r"dimension 2, but Σ has dimension 3.*transpose"
    ):
        boundcalc.width(boundcalc.problem(hull=np.ones((3, 2)) / 3, d=3))
    with pytest.raises(boundcalc.InputError, match="but Σ has dimension inf"):
        boundcalc.width(boundcalc.problem(hull=np.ones((3, 2)) / 3, spectrum="inf: 2^-i"))


def test_a_set_has_no_Bmin(cli):
    run = cli("eval", "--simplex", "-B", "2*Bmin")
    assert run.status == 2
    assert "has no norm" in " ".join(run.err.split())
