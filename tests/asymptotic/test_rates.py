"""Rates, ridge and assumptions: against the literature, and the numeric prediction at huge n."""

import math
import random

import pytest
import sympy
from sympy import Rational, sqrt

import boundcalc
from boundcalc.asymptotic.family import study_family
from boundcalc.errors import InputError
from boundcalc.expressions.spelling import spell

n = sympy.Symbol("n", positive=True)
KERNEL = {"spectrum": "inf: i^-a", "signal": "inf: i^((a - 1)/2 - a*r)"}
BI_LEVEL = {"spectrum": "n^r: n^(p-q-r); n^p: 1", "signal": "1: n^(-(p-q-r)/2)"}
SIZES = 10**12, 10**20  # between these, a missing √(log n) would show as 0.25


@pytest.fixture(scope="module")
def solve(worker):
    def run(*assume, **keywords):
        return study_family(worker, boundcalc.problem(**keywords).assuming(assume), timeout=120)

    return run


def at(expression, point):
    return expression.subs({name: Rational(value) for name, value in point.items()})


def drift(rate, family, sizes=SIZES, **keywords):
    """How much the logarithm of the predicted excess over the rate moves between two sizes."""
    near, far = (boundcalc.predict(boundcalc.problem(n=m, **family, **keywords)) for m in sizes)
    growth = rate.subs(n, sizes[1]) / rate.subs(n, sizes[0])
    return abs(math.log(far.excess / near.excess / float(growth)))


@pytest.mark.parametrize("sigma", [0, 1])
def test_the_scaling_laws_of_a_kernel(solve, sigma):
    """They are those of Cui, Loureiro, Krzakala and Zdeborová, NeurIPS 2021."""
    outcome = solve("a > 1", "r > 0", sigma=sigma, **KERNEL).outcome
    rate = outcome.tuned_rate if sigma else outcome.rate
    for a, r in [("3/2", "1/4"), ("2", "3/4"), ("5/4", "2")]:
        point, s = {"a": a, "r": r}, 2 * Rational(a) * min(Rational(r), 1)
        assert at(rate, point) == n ** (-s / (s + 1) if sigma else -s)
        family = KERNEL | {"sigma": sigma, "parameters": point}
        assert drift(at(rate, point), family, penalty="best" if sigma else 0) < 0.1
    assert at(rate, {"a": 2, "r": 1}).has(sympy.log)
    assert at(rate, {"a": "1/2", "r": 1}) is sympy.nan


def test_the_bi_level_ensemble(solve):
    result = solve("p > 1", "0 < r < 1", "0 < q < p - r", **BI_LEVEL)
    assert "benign q < 1 - r tempered q ≥ 1 - r" in " ".join(result.render().split())
    assert result.to_dict()["region"]["text"] == "p > 1 and 0 < r < 1 and 0 < q < 1 - r"
    for values in ["3/2 1/10 1/5", "3/2 7/10 1/10", "3 1/10 3/5", "3/2 1/2 1/10", "2 1 1/2"]:
        point = dict(zip("pqr", values.split(), strict=True))
        is_benign = Rational(point["q"]) + Rational(point["r"]) < 1
        assert at(result.regions["benign"], point) == is_benign
        family, sizes = BI_LEVEL | {"parameters": point}, (10**20, 10**30)
        assert drift(at(result.outcome.rate, point), family, sizes) < 0.1
        assert drift(at(result.outcome.tuned_rate, point), family, sizes, penalty="best") < 0.1


def test_ridge_with_a_free_exponent(solve):
    result = solve("b > 0", recipe="kernel", penalty="n^-b", parameters={"r": "1/2"})
    # The variance is penalty^(−1/2)/n and the bias is the penalty, until that falls below n^−2.
    for b, power in [("1/2", "-1/2"), ("1", "-1/2"), ("3/2", "-1/4"), ("3", "0")]:
        assert at(result.outcome.rate, {"b": b}) == n ** Rational(power)
    assert result.to_dict()["region"]["predicted"]["benign"]["text"] == "0 < b < 2"
    assert result.region is sympy.false and "Proved" not in result.render()


def test_ridge_on_isotropic_features_has_its_closed_form(judge):
    # With d = 2n and a penalty of 1, θ solves 2/(1 + θ) + 1/θ = 1.
    theta = 1 + sqrt(2)
    limit = (1 + (theta / (1 + theta)) ** 2) / (1 - 2 / (1 + theta) ** 2)
    outcome = judge("2*n: 1", penalty=1, outcome=True).outcome
    assert sympy.simplify(outcome.limit - limit) == 0
    assert (outcome.kind, outcome.proved) == ("tempered", None)


def test_a_penalty_that_spoils_a_benign_family_leaves_nothing_proved(judge):
    result = judge("5: 1; n^2: 1/n^2", penalty=1, outcome=True)
    assert (result.verdict, result.outcome.proved) == ("undecided", None)
    assert result.outcome.limit == Rational(5, 4)  # the signal is shrunk by half


def random_ridge(seed):
    rng = random.Random(seed)

    def block(count):
        shape = rng.choice(["1", "1", "i^-0.5", "i^-2", "exp(-i/n)"])
        return f"{count}: {rng.randint(1, 4)}*{shape}/n^({rng.choice([0, 0, 1, 2, 4])}/2)"

    counts = [rng.choice(["3", "sqrt(n)", "n/2", "n"]) for _ in range(rng.randint(0, 1))]
    counts.append(rng.choice(["n/2", "n", "n+5", "3*n", "n^1.5"]))
    return {
        "spectrum": "; ".join(map(block, counts)),
        "signal": rng.choice(["1: 1", "2: 3", "n/2: i^-2", "n/2: 2/sqrt(n)"]),
        "sigma": rng.choice([1, 1, "n^(-1/4)"]),
    }, rng.choice(["2", "3/sqrt(n)", "1/n", "n^-2"])


@pytest.mark.parametrize("seed", range(10))
def test_ridge_agrees_with_the_prediction_at_huge_n(judge, seed):
    family, penalty = random_ridge(seed)
    outcome = judge(outcome=True, penalty=penalty, **family).outcome
    assert drift(outcome.rate, family, penalty=penalty) < 0.15
    if outcome.kind == "tempered":
        far = boundcalc.predict(boundcalc.problem(n=10**24, penalty=penalty, **family))
        assert far.risk == pytest.approx(float(outcome.limit), rel=1e-3)
    for best in "best", spell(outcome.tuned_penalty_order):
        assert drift(outcome.tuned_rate, family, penalty=best) < 0.15


@pytest.mark.parametrize(
    ("family", "rate"),
    [
        # At the threshold the excess is about (σ² + θ²)/θ, which is least at θ = σ.
        ({"spectrum": "n: 1", "sigma": "1/n"}, 1 / n),
        # Fitting k coordinates costs k/n, and leaves 1/k of the signal.
        ({"spectrum": "inf: exp(-i)", "signal": "inf: exp(i/2)/i"}, 1 / sqrt(n)),
        ({"spectrum": "inf: exp(-i)"}, sympy.log(n) / n),
        ({"spectrum": "n/2: 1", "sigma": 0}, 0),
        ({"spectrum": "4*n: 1", "signal": "1: 0"}, 0),
    ],
)
def test_known_rates_of_the_best_ridge(judge, family, rate):
    outcome = judge(outcome=True, penalty="best", **family).outcome
    assert (outcome.kind, outcome.rate, outcome.tuned_rate) == ("benign", rate, rate)


@pytest.mark.parametrize(
    ("assume", "keywords", "cause"),
    [
        (["a > 1", "r > a", "r < 1"], {}, "contradict each other"),
        (["a > 3"], {"parameters": {"a": 2}}, "contradict each other"),
        (["a > 3"], {"parameters": {"a": 2, "r": 1}}, "break the assumption 'a > 3'"),
        (["b > 0"], {}, "uses b, which is no parameter"),
        (["a < n"], {}, "only parameters"),
        (["a"], {}, "compare expressions"),
        (["a < 0 or a > 1"], {}, "compare expressions"),
        (["a => 1"], {}, "compare expressions"),
        (["a < __import__('os')"], {}, "cannot read"),
        ([], {"penalty": "-1/n"}, "penalty is negative"),
        ([], {"penalty": 1, "norm": "l1"}, "only for ridge"),
    ],
)
def test_bad_assumptions_and_penalties_are_refused(solve, assume, keywords, cause):
    with pytest.raises(InputError, match=cause):
        solve(*assume, **KERNEL | {"parameters": {"a": 2, "r": 1} if not assume else {}} | keywords)


def test_an_assumption_frees_a_recipes_parameter_but_not_the_users(solve):
    result = solve("0 < r < a/4", recipe="kernel", parameters={"a": 3}, sigma=0)
    assert result.to_dict()["outcome"]["rate"] == "n^(-6*r) if 0 < r < 3/4"
