"""A norm is one module, which every command asks what it can do."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import ks_2samp

import boundcalc
from boundcalc import DiagonalGeometry, InputError, Measured, Norm, Orders, Solver
from boundcalc.geometry.norms.l1 import L1
from boundcalc.geometry.norms.l2 import L2
from boundcalc.geometry.norms.linf import Linf
from boundcalc.geometry.norms.lp import Lp


def prices(d):
    """‖w‖ = max |wᵢ|·priceᵢ. It is no ℓp norm, and it tells the coordinates apart."""
    return np.where(np.arange(d) == 0, 2.0, 1.0)


class BoxGeometry(DiagonalGeometry):
    """For a first variance that is the largest."""

    def _sum(self, power):
        first = self.tail.spectrum.split(0).largest * (self.tail.k == 0)
        return self.tail.power_sum(power).value - first**power * (1 - 4**-power)

    @property
    def width(self):
        return Measured(self._sum(0.5) * math.sqrt(2 / math.pi), "exact")

    @property
    def radius(self):
        return Measured(self._sum(1) ** 0.5, "exact")


class BoxSolver(Solver):
    def __call__(self, w):
        return np.abs(w * prices(len(w))).max()

    def dual(self, u):
        return np.abs(u / prices(len(u))).sum()

    def solve(self, matrix, target):
        """The largest multiple of Y that the unit ball reaches."""
        sides = 1 / prices(matrix.shape[1])
        found = linprog(
            np.append(0 * sides, -1),
            A_eq=np.column_stack([matrix, -target]),
            b_eq=0 * target,
            bounds=[*zip(-sides, sides, strict=True), (0, None)],
        )
        return found.x[:-1] / found.x[-1], found.eqlin.marginals


class Bare(Norm):
    name = "box"

    def geometry(self, tail, sampling):
        return BoxGeometry(tail, sampling)

    def of_signal(self, spectrum):
        first = abs(spectrum.stretches[0].signal.constant)
        return Measured(max(2 * first, spectrum.signal_squares.largest**0.5), "exact")


class Box(Bare):
    solver, orders = BoxSolver(), Orders(math.inf)


SMALL = {"spectrum": "1: 4; 2: 0; 5: 1/20; 25: 1/10", "signal": "1: 1", "n": 6, "split": 0}


def test_a_new_norm_is_evaluated_as_the_linf_norm_of_rescaled_features():
    stated = {"n": 10**6, "split": 0, "ball": 3}
    found = boundcalc.problem(norm=Box(), spectrum="1: 4/n; n^2: 1/n^4", signal="1: 1", **stated)
    same = boundcalc.problem(norm="linf", spectrum="1: 1/n; n^2: 1/n^4", signal="1: 2", **stated)
    bounds = [boundcalc.evaluate(p)["theorem-1"].bound for p in (found, same)]
    assert float(bounds[0]) == pytest.approx(float(bounds[1]), rel=1e-9)


def test_a_new_norm_is_simulated_as_the_linf_norm_of_rescaled_features():
    found = boundcalc.simulate(boundcalc.problem(norm=Box(), **SMALL), trials=250)
    rescaled = SMALL | {"spectrum": "1: 1; 5: 1/20; 25: 1/10", "signal": "1: 2"}
    same, unscaled = (
        boundcalc.simulate(boundcalc.problem(norm="linf", **stated), trials=250, seed=1)
        for stated in (rescaled | {"ball": 0}, SMALL | {"ball": 0})
    )
    assert not found.failures
    for subject in ("risk", "norm"):
        assert ks_2samp(found.trials.on(subject), same.trials.on(subject)).pvalue > 0.001
    assert ks_2samp(found.trials.norm, unscaled.trials.norm).pvalue < 0.001


def test_a_wrong_solver_fails_its_trials():
    class Euclid(BoxSolver):
        def solve(self, matrix, target):
            return np.linalg.lstsq(matrix, target)[0], super().solve(matrix, target)[1]

    class Wrong(Box):
        solver = Euclid()

    found = boundcalc.simulate(boundcalc.problem(norm=Wrong(), **SMALL), trials=3)
    assert found.failures == {"the solver's duality gap exceeds 1e-07": 3}


def test_a_new_norm_has_the_asymptotics_that_its_orders_give():
    # With d equal variances λ, the width is d√λ and r is d, up to constants.
    benign = boundcalc.asymptotics(boundcalc.problem(norm=Box(), spectrum="1: 1; n^3: 1/n^6"))
    rates = {limit.name: (str(limit.rate), limit.exact) for limit in benign.conditions}
    assert benign.verdict == "consistent"
    assert (rates["signal"], rates["rank"]) == (("1/sqrt(n)", True), ("n**(-2)", False))
    narrow = boundcalc.asymptotics(boundcalc.problem(norm=Box(), spectrum="2*n: 1/n^3", split=0))
    assert narrow.verdict == "undecided" and "at least r" in narrow.reason


def test_a_norm_that_states_no_more_is_refused_with_the_reason():
    class Changed(Linf):
        name, geometry = "box", Bare.geometry

    for norm in (Bare(), Changed()):
        stated = boundcalc.problem(norm=norm, **SMALL)
        with pytest.raises(InputError, match="none for box"):
            boundcalc.simulate(stated)
        assert "state their `orders`" in boundcalc.asymptotics(stated).reason
    with pytest.raises(InputError, match="no default problem for box"):
        boundcalc.problem(norm=Bare())
    with pytest.raises(InputError, match="at most 4000 coordinates"):
        boundcalc.simulate(boundcalc.problem(norm=Box(), d=5000, n=10))


@pytest.mark.parametrize("parent", [L1(), L2(), Linf(), Lp(Fraction(3))], ids=lambda n: n.name)
def test_an_empty_subclass_works_as_its_parent(parent):
    child = type("Child", (type(parent),), {})(*[parent.p] if isinstance(parent, Lp) else [])
    child.name = "child"
    runs = [
        boundcalc.simulate(boundcalc.problem(norm=n, **SMALL), trials=3) for n in (parent, child)
    ]
    np.testing.assert_array_equal(runs[0].trials.risk, runs[1].trials.risk)
    assert boundcalc.asymptotics(boundcalc.problem(norm=child)).verdict == "consistent"
    if parent.name == "l2":
        options = {"theorems": "none", "simulate": True, "trials": 3, "plug_in": True}
        swept = boundcalc.sweep(runs[1].problem, "sigma=1", **options)
        assert "Tr Σ/n" in swept.render("markdown")
