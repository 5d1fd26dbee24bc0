"""A dense Σ, against the definitions with the symmetric square root."""

import itertools
import math

import numpy as np
import pytest

import boundcalc
from boundcalc.geometry.base import Sampling
from boundcalc.model.instance import Instance
from boundcalc.numerics.quantiles import LOWER, UPPER

EXPONENTS = {"l1": 1, "l1.5": 1.5, "l3": 3, "linf": math.inf}


def covariance(d, rank, seed=0):
    root = np.random.default_rng(seed).standard_normal((d, rank)) / np.arange(1, rank + 1) ** 0.3
    return root @ root.T


def geometry(norm, matrix, k=0, **options):
    stated = boundcalc.problem(norm=norm, covariance=matrix)
    tail = Instance(stated, needs_n=False).spectrum.split(k)
    return stated.body.measure(tail, Sampling(budget=10**7, **options))


def after_split(matrix, k):
    """Σ₂, its symmetric root, and the projection on its span."""
    values, vectors = np.linalg.eigh(matrix)
    kept = (values > 1e-9) & (np.arange(len(values)) < len(values) - k)
    values, vectors = values[kept], vectors[:, kept]
    return [vectors * values**power @ vectors.T for power in (1, 0.5, 0)]


def subgradients(u, p):
    if p == 1:
        return np.sign(u) * (abs(u) == abs(u).max(axis=1, keepdims=True))
    v = np.sign(u) * abs(u) ** (1 / (p - 1))
    return v / np.linalg.norm(v, p, axis=1, keepdims=True)


@pytest.mark.parametrize(("rank", "k"), [(12, 0), (12, 2), (12, 8), (7, 0), (7, 2)])
@pytest.mark.parametrize(("norm", "p"), EXPONENTS.items())
def test_every_quantity_against_simulation(norm, p, rank, k):
    matrix = covariance(12, rank)
    tail, root, projection = after_split(matrix, k)
    u = np.random.default_rng(5).standard_normal((40_000, 12)) @ root
    v = subgradients(u, p)
    dual, seminorm = (u * v).sum(axis=1), np.linalg.norm(v @ root, axis=1)
    projected = np.linalg.norm(v @ projection, p, axis=1)
    ball = geometry(norm, matrix, k)

    noise = 4 * dual.std() / 200
    assert ball.width.low - noise < dual.mean() < ball.width.high + noise
    assert ball.subgradient_mean.low < seminorm.mean() < ball.subgradient_mean.high
    assert seminorm.max() <= float(ball.radius) * (1 + 1e-9) < 1.6 * seminorm.max()
    level = math.log(0.02)
    assert 0.005 < np.mean(dual > float(ball.quantile(level, UPPER))) < 0.02
    assert 0.005 < np.mean(dual < float(ball.quantile(level, LOWER))) < 0.02
    b, rho = float(ball.subgradient_bound(level)), float(ball.projection_bound(level))
    assert np.mean((seminorm > b + 1e-9) | (projected > rho + 1e-9)) < 0.02
    assert rho <= max(projected.max(), 1) + 1e-9
    # No number of draws reaches this level, so the bounds must hold for every draw.
    assert projected.max() <= float(ball.projection_bound(-500)) + 1e-9
    assert ball.subgradient_bound(-500).value == ball.radius.value
    if p == 1:
        assert float(ball.radius) == pytest.approx(math.sqrt(tail.diagonal().max()))
    if p == math.inf:
        expected = math.sqrt(2 / math.pi) * np.sqrt(tail.diagonal()).sum()
        assert (float(ball.width), ball.width.interval) == (pytest.approx(expected), None)


@pytest.mark.parametrize("seed", range(6))
def test_the_cube_radius_is_above_every_vertex_and_within_the_simple_bounds(seed):
    matrix = covariance(8, 1 + seed * 7 // 5, seed)
    signs = np.array(list(itertools.product((-1, 1), repeat=8)))
    exact = np.einsum("ij,jk,ik->i", signs, matrix, signs).max()
    simple = min(abs(matrix).sum(), 8 * np.linalg.eigvalsh(matrix)[-1])
    assert exact <= float(geometry("linf", matrix).radius) ** 2 <= simple * (1 + 1e-9)


@pytest.mark.parametrize("norm", EXPONENTS)
def test_a_nearly_diagonal_matrix_agrees_with_the_diagonal_route(norm):
    variances = 1 / np.arange(1.0, 31)
    diagonal = boundcalc.width(boundcalc.problem(norm=norm, eigenvalues=variances, split=2))
    exactly = boundcalc.width(boundcalc.problem(norm=norm, covariance=np.diag(variances), split=2))
    assert exactly.quantities == diagonal.quantities
    stated = boundcalc.problem(norm=norm, covariance=np.diag(variances) + 1e-11, split=2)
    nearly = boundcalc.width(stated, budget=10**7)
    assert float(nearly["rad"]) == pytest.approx(float(diagonal["rad"]), rel=1e-6)
    for name in ("width", "r", "R"):
        assert nearly[name].low - 1e-6 <= diagonal[name].value <= nearly[name].high + 1e-6


def test_the_euclidean_results_ignore_a_rotation():
    rng = np.random.default_rng(2)
    variances = np.append([5.0, 3], 0.01 / np.arange(1, 299) ** 0.1)
    signal, rotation = (
        rng.standard_normal(300) / 20,
        np.linalg.qr(rng.standard_normal((300, 300)))[0],
    )
    plain = boundcalc.evaluate(boundcalc.problem(eigenvalues=variances, signal=signal, n=40))
    turned = boundcalc.evaluate(
        boundcalc.problem(
            covariance=rotation * variances @ rotation.T, signal=rotation @ signal, n=40
        )
    )
    assert plain["sharp-risk"].status == "holds"
    assert turned.sampling_failure == 0
    for before, after in zip(plain, turned, strict=True):
        assert (after.status, after.split) == (before.status, before.split)
        ratio = (after.bound or 1) / (before.bound or 1)
        if before.id.startswith(("law", "local")):  # these come from searches, with a tolerance
            assert ratio == pytest.approx(1, abs=1e-3)
        else:  # the decomposition's error counts against the rotated one
            assert 1 - 1e-12 <= ratio <= 1 + 1e-8


def test_epsilon_2_is_computed_and_the_width_enters_at_its_unfavourable_end():
    stated = boundcalc.problem(norm="l1", covariance=covariance(20, 20), n=10, ball=3, split=2)
    evaluation = boundcalc.evaluate(stated, budget=10**6)
    interval = boundcalc.width(stated, budget=10**6)["width"]
    projection = after_split(covariance(20, 20), 2)[2]
    most = abs(projection).sum(axis=0).max() ** 2 - 1
    assert 0.5 < evaluation["theorem-4"].quantities["epsilon_2"] <= most + 1e-9
    assert evaluation["corollary-3"].leading == pytest.approx((3 * float(interval.high)) ** 2 / 10)
    assert evaluation["theorem-4"].leading == pytest.approx(1 + math.sqrt(10) / float(interval.low))
    assert evaluation.sampling_failure == pytest.approx(0.0005)


def test_the_command_repeats_itself_and_survives_a_tiny_delta(cli, tmp_path):
    places = np.arange(200)
    np.save(tmp_path / "s.npy", 0.2 ** abs(places[:, None] - places))
    command = "eval", "--norm", "l3", "--covariance", tmp_path / "s.npy", "--budget", "1e6"
    first, second = (cli(*command, "-n", 20, "--format", "json") for _ in range(2))
    assert first.out == second.out
    assert {row["id"]: row["status"] for row in first.json["results"]}["sharp-risk"] == "holds"
    tiny = cli(*command, "-n", 150, "-B", 2, "--delta", "1e-400", "--format", "json")
    assert "failed" not in {row["status"] for row in tiny.json["results"]}
