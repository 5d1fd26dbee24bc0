"""A user's own norm or set, against the built-in ones, and with faulty functions."""

import math

import numpy as np
import pytest
from scipy import stats

import boundcalc
from boundcalc import CustomNorm, CustomSet, InputError
from boundcalc.geometry.base import Sampling
from boundcalc.geometry.norms.gauge import Gauge
from boundcalc.model.instance import Instance

BUDGET = 20_000
EUCLIDEAN = {"dual": np.linalg.norm, "subgradient": lambda u: u / np.linalg.norm(u), "radius": 1}
SKEW = np.eye(12) + np.random.default_rng(0).standard_normal((12, 12)) / 6


def largest(u):
    return np.sign(u) * (np.arange(len(u)) == abs(u).argmax())


def largest_group(u):
    sizes = np.linalg.norm(u.reshape(-1, 3), axis=1)
    return u * np.repeat(np.arange(len(sizes)) == sizes.argmax(), 3) / sizes.max()


def skewed(u):
    image = np.linalg.solve(SKEW.T, u)
    return np.linalg.solve(SKEW, image / np.linalg.norm(image))


# A subgradient of the dual norm, and the norm.
NORMS = {
    "l1": (largest, lambda w: abs(w).sum()),
    "linf": (lambda u: np.where(u >= 0, 1.0, -1.0), lambda w: abs(w).max()),
    "l3": (
        lambda u: np.sign(u) * (abs(u) / np.linalg.norm(u, 1.5)) ** 0.5,
        lambda w: np.linalg.norm(w, 3),
    ),
    "groups": (largest_group, lambda w: np.linalg.norm(w.reshape(-1, 3), axis=1).sum()),
    "ellipsoid": (skewed, lambda w: np.linalg.norm(SKEW @ w)),
    "skewed l1": (
        lambda u: np.linalg.solve(SKEW, largest(np.linalg.solve(SKEW.T, u))),
        lambda w: abs(SKEW @ w).sum(),
    ),
}


def custom(name, **options):
    subgradient = NORMS[name][0]
    options = {"radius": 12, **options}
    return CustomNorm("mine", dual=lambda u: subgradient(u) @ u, subgradient=subgradient, **options)


@pytest.mark.parametrize("scale", [1, 1e-9])
@pytest.mark.parametrize("name", NORMS)
def test_the_norm_from_subgradients_is_a_close_upper_bound(name, scale):
    subgradient, norm = NORMS[name]
    gauge = Gauge(lambda u: scale * subgradient(u), 12)
    vectors = np.random.default_rng(1).standard_normal((20, 12))
    assert (scale * gauge.rough(vectors) >= [norm(w) * (1 - 1e-12) for w in vectors]).all()
    for w in (vectors[0], np.eye(12)[0]):
        assert norm(w) * (1 - 1e-12) <= scale * float(gauge.tight(w)) <= norm(w) * (1 + 1e-4)
    assert gauge.tight(np.zeros(12)).value == 0


@pytest.mark.parametrize("with_norm", [False, True])
@pytest.mark.parametrize("rank", [12, 8])
@pytest.mark.parametrize("name", ["groups", "ellipsoid"])
def test_the_projection_bound_is_safe(name, rank, with_norm):
    subgradient, norm = NORMS[name]
    root = np.random.default_rng(2).standard_normal((12, rank))
    vectors, values, _ = np.linalg.svd(root, full_matrices=False)
    rest = vectors[:, 1:]
    draws = np.random.default_rng(3).standard_normal((1500, rank - 1)) * values[1:] @ rest.T
    lengths = np.array([norm(rest @ (rest.T @ subgradient(u))) for u in draws])
    stated = boundcalc.problem(
        norm=custom(name, norm=norm if with_norm else None), covariance=root @ root.T
    )
    tail = Instance(stated, needs_n=False).spectrum.split(1)
    ball = stated.body.measure(tail, Sampling(budget=12_000))
    chance = np.mean(lengths > float(ball.projection_bound(math.log(0.2))))
    assert 0.02 * with_norm <= chance < 0.1
    assert lengths.max() <= float(ball.projection_bound(-300))


def test_a_users_euclidean_norm_is_a_little_above_the_closed_form():
    norm = CustomNorm("mine", norm=np.linalg.norm, **EUCLIDEAN)
    stated = boundcalc.problem(norm=norm, spectrum="2: 1; 400: 1/400", n=40, signal="3: 1/2")
    mine = boundcalc.evaluate(stated, theorems="sharp-norm")["sharp-norm"]
    level = 0.99 * 0.05 / 6
    q, squared_quantile = stats.chi2.isf(level, 40), stats.chi2.ppf(level, 400) / 400
    expected = math.sqrt(0.75) + math.sqrt(q / (squared_quantile - q / 400))
    assert mine.split == 2
    assert expected < mine.bound < 1.03 * expected


def test_the_radius_may_be_a_function_of_the_tail():
    norm = custom("l1", radius=lambda tail: math.sqrt(tail.diagonal().max()))
    options = {"spectrum": "12: 1/i", "split": 3}
    mine = boundcalc.width(boundcalc.problem(norm=norm, **options), budget=BUDGET)
    exact = boundcalc.width(boundcalc.problem(norm="l1", **options))
    assert float(mine["rad"]) == pytest.approx(0.5)
    for name in ("width", "r", "R"):
        assert mine[name].low < exact[name].value < mine[name].high


def test_a_support_function_counts_both_signs():
    # For the one point (3, 4), E sup ⟨w, H⟩ is 0, and the width is not.
    point = CustomSet("point", support=lambda u: 3 * u[0] + 4 * u[1], radius=5)
    widths = boundcalc.width(boundcalc.problem(norm=point, d=2), budget=BUDGET)
    assert widths["width"].low < 5 * math.sqrt(2 / math.pi) < widths["width"].high


def test_a_set_gives_the_uniform_bounds_and_no_others():
    options = {"d": 60, "n": 50, "split": 0}
    simplex, rows = CustomSet("mine", support=np.max, radius=1), ["sharp-uniform", "theorem-4"]
    mine = boundcalc.evaluate(
        boundcalc.problem(norm=simplex, **options), theorems=rows, budget=300_000
    )
    exact = boundcalc.evaluate(boundcalc.problem(simplex=True, **options))["sharp-uniform"].bound
    assert exact < mine["sharp-uniform"].bound < 1.2 * exact
    assert "needs a norm" in mine["theorem-4"].reason


def test_functions_may_change_their_argument():
    def dual(u):
        u **= 2
        return math.sqrt(u.sum())

    norm = CustomNorm("mine", **EUCLIDEAN | {"dual": dual})
    width = boundcalc.width(boundcalc.problem(norm=norm, d=2), budget=10_000)["width"]
    assert width.low < math.sqrt(math.pi / 2) < width.high


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"radius": 0.99}, "too small"),
        ({"radius": lambda tail: math.sqrt(tail.diagonal().mean())}, "too small"),
        ({"radius": -1}, "positive number"),
        ({"radius": lambda tail: tail}, "one finite number"),
        ({"dual": 3}, "must be a function"),
        ({"dual": lambda u: math.nan}, "finite number"),
        ({"dual": lambda u: None}, "finite number"),
        ({"dual": lambda u: u @ u, "subgradient": lambda u: u, "radius": 1e30}, r"dual\(3u\)"),
        ({"dual": np.max, "subgradient": lambda u: 1.0 * (u == u.max())}, r"dual\(−u\)|not a norm"),
        ({"subgradient": np.sign}, "must be dual"),
        ({"subgradient": lambda u: u[:2]}, "shape"),
        (
            {"subgradient": lambda u: np.sign(u) * np.linalg.norm(u) / abs(u).sum(), "radius": 9},
            "left the unit ball",
        ),
        ({"norm": lambda w: abs(w).sum()}, "must be 1"),
    ],
)
def test_faulty_functions_are_refused(fault, cause):
    with pytest.raises(InputError, match=cause):
        norm = CustomNorm("mine", **EUCLIDEAN | fault)
        boundcalc.width(boundcalc.problem(norm=norm, spectrum="3: 1/i"), budget=3000)


@pytest.mark.parametrize(
    ("support", "radius", "cause"),
    [
        (lambda u: abs(u).sum(), 0.99 * math.sqrt(30), "too small"),
        (lambda u: u @ u, 99, r"support\(3u\)"),
        (np.min, 1, "negative|not convex"),
    ],
)
def test_faulty_sets_are_refused(support, radius, cause):
    stated = boundcalc.problem(norm=CustomSet("mine", support=support, radius=radius), d=30)
    with pytest.raises(InputError, match=cause):
        boundcalc.width(stated, budget=3000)


def test_a_dimension_beyond_any_array_is_refused():
    with pytest.raises(InputError, match="whole vectors"):
        boundcalc.width(boundcalc.problem(norm=CustomNorm("mine", **EUCLIDEAN), d="1e12"))
