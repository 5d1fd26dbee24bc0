"""Noise of other laws, against plain simulation with every entry drawn by scipy."""

import dataclasses

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

import boundcalc
from boundcalc.model.noise import Noise, parse_noise
from boundcalc.simulation.samplers import noise
from boundcalc.simulation.samplers.draws import generator
from tests.simulation.oracle import agreement, design_of, expanded, trials_of

LAWS = {
    "uniform": stats.uniform(-(3**0.5), 12**0.5),
    "laplace": stats.laplace(scale=0.5**0.5),
    "student:4.2": stats.t(4.2, scale=(2.2 / 4.2) ** 0.5),
    "student:30": stats.t(30, scale=(28 / 30) ** 0.5),
}


@pytest.mark.parametrize("name", LAWS)
def test_the_length_has_the_named_law(name):
    plain = np.mean(LAWS[name].rvs((20_000, 3), random_state=0) ** 2, axis=1)
    assert agreement(noise.mean_squares(parse_noise(name), 3, generator(0), 20_000), plain) > 1e-3


@pytest.mark.parametrize("name", LAWS)
def test_counting_entries_has_the_stated_error(name):
    """By Gil-Pelaez, the error is at most ∫|φ − ψ|/πt over the characteristic functions."""
    n = noise.MOST_ENTRIES + 1
    values, means = noise.noise_nodes(parse_noise(name), n)
    step = min(LAWS[name].isf(1e-40), 300) / 20_000
    sizes = (np.arange(20_000) + 0.5) * step
    masses = 2 * step * LAWS[name].pdf(sizes)
    centred = sizes**2 - 1
    places = np.arange(0.1, 8, 0.2) / np.sqrt(n * masses @ np.minimum(centred, 30) ** 2)

    def bend(x):
        return np.expm1(1j * np.outer(places, x)) - 1j * np.outer(places, x)

    # Beyond the grid the oscillating part averages out, and the linear part remains.
    beyond = quad(lambda x: (x**2 - 1) * LAWS[name].pdf(x), 20_000 * step, np.inf)[0]
    far = -2j * places * beyond
    true = np.exp(n * np.log(1 + bend(centred) @ masses + far))
    counted = np.exp(bend(values) @ means)
    assert np.sum(abs(true - counted) / places) * 2 * places[0] / np.pi < noise.COUNTED_ERROR


@pytest.mark.parametrize("n", [10**5, 10**13, 10**24])
def test_counted_entries_have_the_moments_of_the_law(n):
    found = (noise.mean_squares(Noise("laplace"), n, generator(1), 2000) - 1) * (n / 5) ** 0.5
    assert stats.kstest(found, "norm").pvalue > 1e-3


def test_signal_that_is_not_drawn_stays_gaussian():
    design = design_of(3, [1], sigma=2)
    design = dataclasses.replace(design, noise=Noise("rademacher"), gaussian_share=0.25)
    plain = np.linalg.norm(3**0.5 + generator(0).standard_normal((5000, 3)), axis=1)
    assert agreement(noise.noise_lengths(design, generator(1), 5000), plain) > 1e-3


@pytest.mark.parametrize(
    ("method", "design"),
    [
        ("least-squares", design_of(4, [1], [0], [(2, 0.5)])),
        ("compressed", design_of(3, [1], [0], [(30, 0.5)])),
        ("wishart", design_of(3, [1], [0], [(15, 0.5), (15, 0.4)])),
    ],
)
def test_a_euclidean_sampler_has_the_plain_law(method, design):
    rng, (variances, _) = generator(0), expanded(design)
    matrices = rng.standard_normal((8000, design.n, len(variances))) * np.sqrt(variances)
    fits = (np.linalg.pinv(matrices) @ rng.choice([-1.0, 1.0], (8000, design.n, 1)))[..., 0]
    found = trials_of(dataclasses.replace(design, noise=Noise("rademacher")), 8000, method=method)
    assert agreement(found.risk, 1 + fits**2 @ variances) > 1e-3
    assert agreement(found.norm, np.linalg.norm(fits, axis=1)) > 1e-3
    assert agreement(trials_of(design, 8000).risk, 1 + fits**2 @ variances) < 1e-3


@pytest.mark.parametrize(("p", "count"), [(1, 3000), (1, 10**9), (3, 3000), (3, 10**12)])
def test_every_other_sampler_draws_the_law(p, count):
    """With no signal and many columns, ‖ŵ‖ is nearly a multiple of ‖ξ‖₂."""
    design = design_of(2, [], [], [(count, 1)], p=p)
    fixed = dataclasses.replace(design, noise=Noise("rademacher"))
    assert (
        stats.variation(trials_of(fixed, 15).norm)
        < 0.15
        < stats.variation(trials_of(design, 15).norm)
    )


def test_a_family_of_laws_is_refused():
    with pytest.raises(boundcalc.InputError, match="subgaussian:2 is a family of laws"):
        boundcalc.simulate(boundcalc.problem(noise="subgaussian:2"))


def test_the_local_rows_are_tested_beside_the_prediction(cli):
    stated = ("--spectrum", "3*n: 1", "-n", 10**5, "--noise", "laplace", "--trials", 200)
    found = cli("simulate", *stated, "--format", "json").json
    verdicts = {row["id"]: row["verdict"] for row in found["results"] + found["lower_bounds"]}
    tested = {name for name, verdict in verdicts.items() if verdict == "covered"}
    assert tested == {"local-risk", "local-floor", "local-norm", "local-uniform"}
    assert found["predicted"]["risk"] == pytest.approx(13 / 6)
    assert found["risk"]["mean"] == pytest.approx(13 / 6, rel=1e-3)
    assert "predicted 2.16667, with no guarantee" in cli("simulate", *stated).words
