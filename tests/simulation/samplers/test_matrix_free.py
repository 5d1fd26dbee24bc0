import dataclasses

import numpy as np
import pytest

from boundcalc.model.noise import Noise
from boundcalc.simulation.samplers import matrix_free
from boundcalc.simulation.samplers.draws import generator
from boundcalc.simulation.samplers.products import LazyGaussian
from tests.simulation.oracle import agreement, design_of, plain_l2, trials_of


def drawn(design, size=1500):
    found = matrix_free.SAMPLER.method(design).draw(design, generator(3), size, ())
    assert not found.failed.any()
    return found


LAWS = {
    "signal in the tail": design_of(12, [1, 0.2, 0.01], [0, 2, 9], [(40, 0.2), (90, 0.01)]),
    "near Γ = 1": design_of(12, [2], [1], [(13, 0.5)]),
    "steep": design_of(10, np.exp(-np.arange(30.0)), np.ones(30), sigma=0.1),
    "blocks that run out of axes": design_of(14, [3], [1], [(2, 1), (5, 0.5), (9, 0.3), (30, 0.1)]),
    "no noise": design_of(12, np.arange(1, 61) ** -2.0, np.ones(60), sigma=0),
    "one sample": design_of(1, [1, 0.5, 0.1]),
}


@pytest.mark.parametrize("design", LAWS.values(), ids=LAWS)
def test_has_the_law_of_plain_simulation(design):
    found, (risk, norm) = drawn(design), plain_l2(design, 1500)
    assert agreement(found.risk, risk) > 1e-3
    assert agreement(found.norm, norm) > 1e-3


def test_the_comparison_notices_one_sample_less():
    design = LAWS["near Γ = 1"]
    assert agreement(drawn(dataclasses.replace(design, n=11)).risk, plain_l2(design, 500)[0]) < 1e-3


@pytest.mark.parametrize("noise", ["gaussian", "rademacher"])
@pytest.mark.parametrize(("n", "count"), [(100, 1e12), (10**9, 4e9), (10**9, 1e20), (10**9, 1e200)])
def test_huge_blocks_have_the_law_of_the_compressed_sampler(n, count, noise):
    design = design_of(n, [1] * 5, [1], [(count, 1 / count)])
    design = dataclasses.replace(design, noise=Noise(noise))
    found, expected = drawn(design, 500), trials_of(design, 2000, method="compressed")
    assert agreement(found.risk, expected.risk) > 1e-3
    assert agreement(found.norm, expected.norm) > 1e-3


def test_the_answer_is_that_of_a_matrix_with_those_products(monkeypatch):
    """Once every row is drawn, the products have shown all of Z."""
    matrices = []

    class Watched(LazyGaussian):
        def __init__(self, *arguments):
            super().__init__(*arguments[:-1], 2)  # It has to make room as it goes.
            matrices.append(self)

    monkeypatch.setattr(matrix_free, "LazyGaussian", Watched)
    variances, signal = np.arange(1, 31) ** -3.0, np.linspace(1, 2, 30)
    design = design_of(4, variances, signal)
    found = drawn(dataclasses.replace(design, noise=Noise("rademacher")), 1)
    (lazy,) = matrices
    rows = [lazy.pulled(np.zeros((1, lazy.rows)), unit[None])[0] for unit in np.eye(lazy.rows)[:4]]
    matrix = 2 * np.array(rows) * np.sqrt(variances)
    weights = np.linalg.lstsq(matrix, matrix @ signal + [2, 0, 0, 0])[0]
    assert found.risk[0] == pytest.approx(1 + variances @ (weights - signal) ** 2, rel=1e-6)
    assert found.norm[0] == pytest.approx(np.linalg.norm(weights), rel=1e-6)


def test_a_solve_that_does_not_converge_is_failed_and_kept(monkeypatch):
    monkeypatch.setattr(matrix_free._Contraction, "most_steps", 3)
    found = matrix_free.matrix_free_trials(-5.0, LAWS["no noise"], generator(0), 7, ())
    assert list(found.failure) == ["the iterative solver did not converge"] * 7
    assert np.isnan(found.risk).all()


def test_the_basis_stays_orthonormal_through_a_long_solve():
    """The check of the residual rests on that."""
    design = design_of(300, 1 / np.arange(1, 341))
    solve = matrix_free._Iteration(design, -7.4, generator(0), 1)
    solve.fixed_point()
    units = np.eye(solve.matrix.rows)
    basis = np.array([solve.matrix.vector(unit[None])[0] for unit in units])
    assert len(basis) > 150
    assert np.abs(basis @ basis.T - units).max() < 1e-12
