import math
import tracemalloc

import mpmath
import numpy as np
import pytest

from boundcalc.simulation.samplers import euclidean
from boundcalc.simulation.samplers.draws import generator, rotated_gaussian
from boundcalc.simulation.samplers.gram import Batch, gram_fit
from boundcalc.simulation.worst_case.trust_region import worst_excess
from tests.simulation.oracle import (
    agreement,
    design_of,
    draw,
    plain_l2,
    trials_of,
    worst_on_null_space,
)

LAWS = {
    "spikes": ("compressed", design_of(8, [2, 0.5], [1, -1], [(20, 0.1)]), 3.5),
    "signal in the tail": ("compressed", design_of(6, [1, 0.2], [0, 2], [(15, 0.2)]), 2.5),
    "tail as long as n": ("compressed", design_of(8, [2, 1, 1], [1], [(8, 0.3)]), 4.0),
    "tail shorter than n": ("compressed", design_of(9, [2, 1, 1, 0.1], [1], [(7, 0.3)]), 5.0),
    "two blocks": ("wishart", design_of(6, [3], [1], [(6, 0.5), (14, 0.1)]), 2.5),
    "power law": ("dense", design_of(6, 1 / np.arange(1, 21), [1, 0, 1]), 2.5),
}


@pytest.mark.parametrize(("method", "design", "radius"), LAWS.values(), ids=LAWS)
def test_has_the_law_of_plain_simulation(method, design, radius):
    fast = trials_of(design, 6000, method=method, radii=(radius,))
    risk, norm, worst = plain_l2(design, 1500, radius)
    assert 0.02 < np.isnan(worst).mean() < 0.7
    assert agreement(fast.risk, risk) > 1e-3
    assert agreement(fast.norm, norm) > 1e-3
    assert agreement(fast.worst_risk[:, 0], worst) > 1e-3


def test_the_comparison_notices_a_wrong_law():
    fast = trials_of(design_of(8, [2, 0.5], [1, -1], [(22, 0.1)]), 6000)
    assert agreement(fast.norm, plain_l2(LAWS["spikes"][1], 1500)[1]) < 1e-3


def test_streaming_has_the_law_of_plain_simulation(monkeypatch):
    monkeypatch.setattr(euclidean, "_STORED_ENTRIES", 0)
    design = design_of(5, np.arange(1, 41) ** -0.5, np.full(40, 0.3), [(9, 0.2)])
    fast = trials_of(design, 1500, method="streamed")
    risk, norm = plain_l2(design, 3000)
    assert agreement(fast.risk, risk) > 1e-3
    assert agreement(fast.norm, norm) > 1e-3


@pytest.mark.parametrize(
    ("method", "n", "listed", "blocks"),
    [
        ("compressed", 200, 1, [599]),
        ("compressed", 10**6, 1, [3 * 10**6 - 1]),
        ("compressed", 10**12, 1, [2 * 10**12 - 1]),
        ("wishart", 10, 1, [12, 17]),
        ("dense", 10, 30, []),
    ],
)
def test_matches_the_exact_isotropic_means(method, n, listed, blocks):
    s, sigma, signal, d = 0.3, 0.7, 2.0, listed + sum(blocks)
    design = design_of(n, [s] * listed, [signal], [(count, s) for count in blocks], sigma)
    found = trials_of(design, 10_000, method=method)
    noise = sigma**2 * n / (d - n - 1)
    for values, mean in (
        (found.risk, sigma**2 + s * signal**2 * (1 - n / d) + noise),
        (found.norm**2, signal**2 * n / d + noise / s),
    ):
        assert abs(values.mean() - mean) < 4 * values.std() / 100


def test_a_count_beyond_float64_needs_only_its_trace():
    n = 10**6
    beyond = design_of(n, [1], [1], [(mpmath.exp(5000), mpmath.exp(-5000))])
    huge = design_of(n, [1], [1], [(1e25, 1e-25)])
    found, expected = (
        trials_of(d, 2000, radii=(1100.0,), seed=s) for s, d in enumerate([beyond, huge])
    )
    assert agreement(found.risk, expected.risk) > 1e-3
    assert agreement(found.worst_risk[:, 0], expected.worst_risk[:, 0]) > 1e-3


def as_batch(matrix, target, variances, signal):
    return Batch(matrix[None], (target - matrix @ signal)[None], variances, signal)


@pytest.mark.parametrize("room", [1e-4, 0.3, 100])
@pytest.mark.parametrize(
    ("variances", "signal", "sigma"),
    [
        (1 / np.arange(1, 31), np.ones(30), 1),
        (np.ones(30), np.eye(30)[0], 1),
        (np.ones(30), np.zeros(30), 1),
        (np.r_[5, 5, np.full(28, 0.01)], np.zeros(30), 0),
        (np.r_[np.full(15, 1), np.full(15, 0.5)], np.eye(30)[20], 0.1),
        (1 / np.arange(1, 10), np.ones(9), 1),
    ],
    ids=["power law", "isotropic", "hard", "hard, no noise", "repeated top", "one null direction"],
)
def test_the_worst_case_matches_the_null_space_solution(variances, signal, sigma, room):
    rng = np.random.default_rng(0)
    for _ in range(3):
        matrix, target = draw(rng, 8, variances, signal, sigma)
        radius = math.hypot(np.linalg.norm(np.linalg.lstsq(matrix, target)[0]), room)
        batch = as_batch(matrix, target, variances, signal)
        expected = worst_on_null_space(matrix, target, variances, signal, radius)
        assert worst_excess(batch, gram_fit(batch), radius)[0] == pytest.approx(expected, rel=1e-8)


def test_streamed_columns_give_what_stored_ones_do():
    n, stored, d = 12, 24, 300
    rng = np.random.default_rng(3)
    variances, signal = np.arange(1, d + 1) ** -0.7, rng.standard_normal(d) / 10
    head = rng.standard_normal((n, stored)) * np.sqrt(variances[:stored])
    batch = Batch(head[None], rng.standard_normal((1, n)), variances, signal, stream_seed=5)
    tail = generator(5).standard_normal((d - stored, n)).T * np.sqrt(variances[stored:])
    matrix = np.hstack([head, tail])
    target = matrix @ signal + batch.noise[0]
    weights = np.linalg.lstsq(matrix, target)[0]
    least = gram_fit(batch)
    assert least.squared_norm[0] == pytest.approx(weights @ weights, rel=1e-11)
    assert least.excess[0] == pytest.approx(variances @ (weights - signal) ** 2, rel=1e-11)
    expected = worst_on_null_space(matrix, target, variances, signal, 4.0)
    assert worst_excess(batch, least, 4.0)[0] == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize(
    "variances", [np.r_[1, 1, np.full(18, 1e-24)], 1e-8 ** np.arange(20.0)], ids=["gap", "decay"]
)
def test_variances_far_apart_cost_no_digits(variances):
    rng = generator(4)
    matrix = rotated_gaussian(rng, 1, 8, 20)[0] * np.sqrt(variances)
    signal, noise = np.eye(20)[0], rng.standard_normal(8)
    batch = Batch(matrix[None], noise[None], variances, signal)
    least = gram_fit(batch)
    radius = 2 * math.sqrt(least.squared_norm[0])
    with mpmath.workdps(200):
        x, w_star, sigma = mpmath.matrix(matrix), mpmath.matrix(signal), mpmath.diag(variances)
        inverse = x.T * (x * x.T) ** -1
        weights = inverse * (x * w_star + mpmath.matrix(noise))
        error = weights - w_star
        excess = float((error.T * sigma * error)[0])
        null = mpmath.eye(20) - inverse * x
        top = max(mpmath.eigsy(null * sigma * null, eigvals_only=True))
        reach = float(top * (radius**2 - mpmath.norm(weights) ** 2))
    assert least.excess[0] == pytest.approx(excess, rel=1e-10)
    worst = worst_excess(batch, least, radius)[0]
    assert excess + reach <= worst * (1 + 1e-9) <= (excess**0.5 + reach**0.5) ** 2 * (1 + 2e-9)


def test_streaming_holds_a_small_part_of_x():
    n, d = 50, 400_000
    design = design_of(n, 1 / np.arange(1, d + 1))
    tracemalloc.start()
    trials_of(design, 1, method="streamed")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * n * d / 2
