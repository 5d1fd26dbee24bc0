"""Quantiles at tiny levels, where a few hundred points must still stand for every variance."""

import math

import numpy as np
import pytest
from scipy import optimize, special

import boundcalc
from boundcalc.geometry.base import Sampling
from boundcalc.model.instance import Instance
from boundcalc.model.spectrum.tail import Tail
from boundcalc.numerics.numbers import log_float
from boundcalc.numerics.quadrature import WeightedPoints
from boundcalc.numerics.quantiles import LOWER, UPPER

INDEX = np.arange(1.0, 10001)
VARIANCES = {
    "exp(-i/100)": np.exp(-INDEX / 100),
    "i^-2": INDEX**-2,
    "1/log(i+1)": 1 / np.log(INDEX + 1),
}
LEVELS = [1e-3, 1e-12, 1e-40, 1e-300]


def geometry(norm, formula, listed, split):
    given = {"eigenvalues": VARIANCES[formula]} if listed else {"spectrum": f"10000: {formula}"}
    problem = boundcalc.problem(norm=norm, n=10, **given)
    return problem.body.measure(Instance(problem).spectrum.split(split), Sampling())


def quantile_of_maximum(variances, level, side):
    def excess(log_t):
        scores = math.exp(log_t) / np.sqrt(variances)
        if side == UPPER and level < 1e-20:  # the union bound is then exact to every digit
            return special.logsumexp(math.log(2) + special.log_ndtr(-scores)) - math.log(level)
        below = np.log1p(-special.erfc(scores / math.sqrt(2))).sum()
        return below - (math.log1p(-level) if side == UPPER else math.log(level))

    centre = math.log(variances.max()) / 2
    return math.exp(optimize.brentq(excess, centre - 8, centre + 5, xtol=1e-14))


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize("formula", VARIANCES)
@pytest.mark.parametrize("split", [0, 3000])
def test_the_l1_quantiles_are_exact_and_outside(formula, listed, split):
    ball = geometry("l1", formula, listed, split)
    for level in LEVELS:
        for side in (UPPER, LOWER):
            truth = quantile_of_maximum(VARIANCES[formula][split:], level, side)
            ratio = float(ball.quantile(math.log(level), side)) / truth
            assert -1e-12 < side * (ratio - 1) < 1e-6


@pytest.mark.parametrize("norm", ["l1.01", "l1.5", "l2", "linf"])
@pytest.mark.parametrize(("formula", "listed"), [("exp(-i/100)", True), ("i^-2", False)])
def test_other_bounds_are_no_tighter_than_on_every_coordinate(norm, formula, listed, monkeypatch):
    def quantiles():
        ball = geometry(norm, formula, listed, 7000)
        return [s * float(ball.quantile(math.log(x), s)) for x in LEVELS[1::2] for s in (1, -1)]

    def every_coordinate(tail, summands, scales):
        logs = np.log(VARIANCES[formula][7000:])
        weights = [float(power) * logs - log_float(scale) for power, scale in scales]
        return WeightedPoints.exact(logs - logs[0], np.array(weights))

    compressed = quantiles()
    monkeypatch.setattr(Tail, "_points", every_coordinate)
    for bound, plain in zip(compressed, quantiles(), strict=True):
        assert plain - 1e-9 * abs(plain) <= bound <= plain + 0.01 * abs(plain)
