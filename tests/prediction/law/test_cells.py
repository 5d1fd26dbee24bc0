"""The integral from above, against a far finer sampling of J under the same tilts."""

import os

import numpy as np
import pytest
from scipy.special import logsumexp

import boundcalc
from boundcalc.prediction.law.cells import Scan

SEEDS = int(os.environ.get("LAW_SEEDS", "0"))


def awkward_problem(seed):
    """Blocks that end at or near n, so that the law can lie far from the prediction."""
    random = np.random.default_rng(seed)
    norm, n = ("l2", "l1")[seed % 2], int(random.choice([4, 10, 20, 100, 3000]))
    blocks = [f"{n + random.choice([-1, 0, 0, 1, n])}: 1"]
    for _ in range(random.integers(0, 3)):
        count = random.choice(["2", "3*n", "10^9"] + ["exp(600)"] * (norm == "l1"))
        blocks.append(f"{count}: 1e{random.integers(-16, -2)}")
    return {
        "norm": norm,
        "n": n,
        "spectrum": "; ".join(blocks),
        "signal": random.choice(["1: 1", "2: 30", "3: 0.1"]),
        "sigma": random.choice(["1e-9", "1e-5", "0.01", "1"] + ["0", "0"] * (norm == "l2")),
        "penalty": f"1e{random.integers(-16, 1)}",
        "delta": random.choice(["0.05", "0.5"]),
    }


def envelopes(stated, row, monkeypatch):
    """Each scan that was fine enough to prove a bound, with its excess and its envelope."""
    proofs, envelope = [], Scan.envelope

    def recording(scan, excess):
        bounds = envelope(scan, excess)
        if logsumexp(bounds.log_masses) <= scan.log_target:
            proofs.append((scan.density, scan.cells, scan.log_target, excess))
        return bounds

    monkeypatch.setattr(Scan, "envelope", recording)
    boundcalc.evaluate(boundcalc.problem(**stated), theorems=row)
    return proofs


def fine_integral(density, cells, excess, each=150):
    """In logarithms, by random places in every cell."""
    lows, highs, tilts = (np.repeat(rows, each, axis=1) for rows in cells)
    places = np.random.default_rng(0).uniform(lows, highs)
    density.work = -np.inf
    with np.errstate(all="ignore"):
        logs = density.log_bound(places, tilts) - excess * density.excess_slope(places, tilts)
    return logsumexp(logs + np.log(highs - lows).sum(axis=0)) - np.log(each)


@pytest.mark.parametrize("row", ["law-risk", "law-floor"])
@pytest.mark.parametrize("seed", range(SEEDS) or [0, 1, 2, 105])
def test_no_mass_hides_between_the_samples(seed, row, monkeypatch):
    """LAW_SEEDS=200 tries more."""
    proofs = envelopes(awkward_problem(seed), row, monkeypatch)
    if not proofs:
        pytest.skip("the row gives no bound here")
    density, cells, log_target, excess = proofs[-1]
    assert fine_integral(density, cells, excess) < log_target + 0.02
