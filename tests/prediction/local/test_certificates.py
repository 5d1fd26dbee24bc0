"""Each local row's certificate, confirmed from its JSON by a separate routine."""

import copy
import os

import numpy as np
import pytest

from tests.prediction.local.checker import Refuted
from tests.prediction.local.problems import ROWS, checker_of, local_rows, seeded
from tests.prediction.local.sums import listed, mp

SEEDS = int(os.environ.get("LOCAL_SEEDS", "0"))
# For each seed of the usual run, the rows that must hold. Each is then confirmed independently.
MUST_HOLD = {
    **dict.fromkeys((16, 19, 21, 29, 34), ROWS),
    **dict.fromkeys((2, 12, 71), ("local-risk", "local-floor", "local-norm")),
    **dict.fromkeys((6, 20, 44, 58), ("local-risk", "local-norm", "local-uniform")),
    46: ("local-risk", "local-norm"),
    **dict.fromkeys((60, 79, 144, 356), ("local-norm",)),
}


def confirmed(options, blocks=None):
    evaluation, rows = local_rows(**options)
    checker = checker_of(options, blocks)
    for row in rows.values():
        checker.confirm(row)
    return evaluation, rows


@pytest.mark.parametrize("seed", range(SEEDS) if SEEDS else MUST_HOLD)
def test_a_seeded_problem_has_certificates_around_its_prediction(seed):
    options = seeded(seed)
    evaluation, rows = confirmed(options)
    assert set(rows) >= set(MUST_HOLD.get(seed, ()))
    if evaluation["predicted"] and options["delta"] <= 0.05:
        for name, row in rows.items():
            predicted = evaluation["predicted"]["norm" if name == "local-norm" else "risk"]
            pair = mp.mpf(predicted or 0), mp.mpf(row["bound"])
            low, high = pair[::-1] if name == "local-floor" else pair
            assert low <= high * (1 + 1e-12)


@pytest.mark.parametrize(
    ("norm", "spectrum", "signal", "n"),
    [
        ("l2", "inf: i^-2", "inf: 1/i", 1000),
        ("l1", "1: 1; exp(10^12): 10^-12", "1: 1", 1000),
        ("linf", "1: 1; exp(10^12): exp(-3*10^12)", "1: 1", 1000),
        ("l1.01", "10*n: 1; 1: 1e-9", "10*n: 0; 1: 1e6", 10**14),  # fitted, on a tiny variance
    ],
)
def test_extreme_problems_are_certified(norm, spectrum, signal, n):
    _, rows = confirmed({"norm": norm, "spectrum": spectrum, "signal": signal, "n": n, "ball": 9})
    assert {"local-risk", "local-norm"} <= set(rows)


@pytest.mark.parametrize("norm", ["l1", "l2", "linf"])
def test_listed_variances_and_signals(norm):
    generator = np.random.default_rng(0)
    variances, signal = generator.uniform(0.2, 2, 600), generator.normal(size=600) ** 3 / 100
    options = {"norm": norm, "eigenvalues": variances, "signal": signal, "n": 150, "ball": 30}
    assert "local-risk" in confirmed(options, listed(variances, signal))[1]


@pytest.mark.parametrize("dust", [0, 1e-7])
def test_a_dense_matrix_and_its_repair(dust):
    generator = np.random.default_rng(1)
    axes = np.linalg.qr(generator.normal(size=(400, 400)))[0]
    variances, signal = generator.uniform(0.5, 1, 400), generator.normal(size=400) / 20
    if dust:
        variances[:20] = dust * np.linspace(-1, 1, 20)
    matrix = (axes * variances) @ axes.T
    options = {"norm": "l2", "covariance": matrix, "signal": axes @ signal, "n": 100, "ball": 3}
    _, rows = local_rows(**options)
    assert {"local-risk", "local-uniform"} <= set(rows)
    for reading in (np.where(variances > dust, variances, 0), abs(variances)):
        for row in rows.values():
            checker_of(options, listed(reading, signal)).confirm(row)


def test_a_tampered_certificate_is_refuted():
    options = {"norm": "l2", "spectrum": "3*n: 1", "signal": "1: 1", "n": 1000, "ball": 2}
    _, rows = confirmed(options)
    checker = checker_of(options)
    for name in ROWS:
        gain = 1 + 1e-6 if name == "local-floor" else 1 - 1e-6
        changes = [(("existence", -1), key, 1 - 1e-6) for key in ("norm", "distance")]
        changes += [(("existence", -1), "noise_length", 1 + side * 1e-4) for side in (-1, 1)]
        changes += [((), "level", 1.001), ((), "level", 0.9)]
        changes += [(("exclusion",), "distance", gain)] * (name != "local-norm")
        for path, key, factor in changes:
            row = copy.deepcopy(rows[name])
            member = row["certificate"]
            for step in path:
                member = member[step]
            member[key] *= factor
            if path == ("exclusion",):
                row["bound"] = 1 + member[key] ** 2
            with pytest.raises(Refuted):
                checker.confirm(row)
        with pytest.raises(Refuted):
            checker.confirm({**rows[name], "bound": rows[name]["bound"] * gain})
