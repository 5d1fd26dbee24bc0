"""The recipes of docs/reference/models.md, against plain dense fits."""

import numpy as np
import pytest
from scipy.linalg import toeplitz
from scipy.optimize import linprog

import boundcalc

PLACES = np.arange(1.0, 1501)
# Each is small enough to draw: its options, a factor of Σ, w*, σ, and the features that are fitted.
SMALL = {
    "ar1": (
        {"n": 100},
        np.linalg.cholesky(toeplitz(0.98 ** np.arange(400))).T,
        np.full(400, 400**-0.5),
        1,
        400,
    ),
    "kernel": ({"n": 40}, 1 / PLACES, PLACES**-1.5, 0.5, 1500),
    "sparse-l1": (
        {"n": 60, "parameters": {"p": 1.5, "s": 1}},
        np.ones(464),
        np.eye(464)[0],
        0.5,
        464,
    ),
    "double-descent": (
        {"n": 60, "features": 500},
        np.r_[np.ones(20), np.full(7980, 1000**-0.5)],
        np.r_[np.full(20, 0.5), np.full(7980, 0.1)],
        0.5,
        500,
    ),
}


@pytest.mark.parametrize("name", SMALL)
def test_it_states_its_model(name):
    options, factor, signal, sigma, features = SMALL[name]
    rng, n, risks = np.random.default_rng(0), options["n"], []
    for _ in range(30 if name == "sparse-l1" else 80):
        normals = rng.standard_normal((n, len(signal)))
        rows = normals @ factor if factor.ndim == 2 else normals * factor
        seen, y = rows[:, :features], rows @ signal + sigma * rng.standard_normal(n)
        if name == "sparse-l1":
            parts = linprog(np.ones(2 * features), A_eq=np.hstack([seen, -seen]), b_eq=y).x
            w = parts[:features] - parts[features:]
        else:
            w = np.linalg.lstsq(seen, y)[0]
        error = np.pad(w, (0, len(signal) - features)) - signal
        risks.append(
            sigma**2 + np.sum((factor @ error if factor.ndim == 2 else factor * error) ** 2)
        )
    predicted = boundcalc.predict(boundcalc.problem(name, **options)).risk
    assert predicted == pytest.approx(np.mean(risks), rel=0.08)


@pytest.mark.parametrize("name", SMALL)
def test_its_guarantee_beats_w_0(name):
    evaluation = boundcalc.evaluate(name, theorems=["local-risk", "local-floor"])
    assert (
        evaluation.noise
        < evaluation.best_floor.bound
        < evaluation.predicted.risk
        < evaluation.best.bound
    )
    assert evaluation.best.bound < evaluation.null_risk
