"""Seeded problems, and what must hold of each. LOCAL_SEEDS=500 makes the tests take that many."""

import math

import numpy as np

import boundcalc
from tests.prediction.local.checker import Checker
from tests.prediction.local.sums import blocks_of

ROWS = ("local-risk", "local-floor", "local-norm", "local-uniform")
POWERS = {"l1": 1, "l2": 2, "linf": math.inf, "l1.5": 1.5, "l1.25": 1.25, "l4": 4, "l1.01": 1.01}
FLAT = [
    "5: 1; n^2: 1/n^2",
    "3*n: 1",
    "n+30: 1",
    "n+3: 1",
    "2: 1; exp(10^12): 10^-12",
    "2: 1; exp(10^12): exp(-10^12)",
    "2: 1; exp(1000): 1/n",
    "2: 1e100; 10*n: 1e-100",
    "3: 100; 20: 1; 60: 1/100; 10^5*n: 10^-6",
    "n: 1; 5*n: 1e-30",
    "2*n: 1; 3*n: 0; n: 1/7",
]
VARYING = ["20*n: i^(-3/2)", "n^2+9: i^(-1/2)", "4*n: i", "2*n: 1+1/i; 9*n: 1/7"]
INFINITE = ["inf: i^-2", "inf: i^(-5/4)", "inf: i^-4", "inf: exp(-i/n)"]
SIGNALS = ["1: 1", "1: 1", "1: 0", "2: 3", "1: 1e8", "1: 1e-9", "n: 1/i", "n: -1/n", "1: 1; 2: 1/9"]
NOISES = ["gaussian"] * 4 + ["rademacher", "uniform", "laplace", "student:5", "subgaussian:2"]


def seeded(seed):
    generator = np.random.default_rng(seed)

    def pick(choices):
        return choices[generator.integers(len(choices))]

    norm = pick(["l1", "l2", "linf"] * 3 + ["l2", "l1.5", "l1.25", "l4"])
    # The sums of the other norms converge too slowly there, or not at all.
    endless = INFINITE if norm in ("l1", "l2", "l1.5", "l1.25") else INFINITE[2:]
    spectrum = pick(FLAT + VARYING + endless)
    sizes = [1, 2, 3, 10, 50, 200, 200, 1000, 1000, 10**4, 10**6, 10**9]
    return {
        "norm": norm,
        "spectrum": spectrum,
        "signal": pick(SIGNALS + ["inf: 1/i"] * 2 * (spectrum in INFINITE)),
        "n": pick(sizes + [10**15, 10**30, 10**100] * (spectrum in FLAT)),
        "sigma": pick([1, 1, 1, 1, 0, 0, 1e-6, 100]),
        "delta": pick([0.05] * 5 + [1e-300, 1e-9, 0.5, 0.999]),
        "noise": pick(NOISES),
        "ball": pick([1, 100, 1e6]),
    }


def local_rows(**options):
    """The JSON of an evaluation, and of those of its local rows that hold."""
    evaluation = boundcalc.evaluate(boundcalc.problem(**options), theorems=ROWS).to_dict()
    rows = evaluation["results"] + evaluation["lower_bounds"]
    return evaluation, {row["id"]: row for row in rows if row["status"] == "holds"}


def checker_of(options, blocks=None):
    blocks = blocks or blocks_of(options["spectrum"], options["signal"], options["n"])
    given = {key: options[key] for key in ("sigma", "delta", "noise", "ball") if key in options}
    given = {"sigma": 1, "delta": 0.05, **given}
    return Checker(blocks, POWERS[options["norm"]], options["n"], **given)
