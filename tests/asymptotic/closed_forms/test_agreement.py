"""Closed forms against `eval`, and their expansions against high-precision numbers."""

import random
from fractions import Fraction

import pytest
import sympy

import boundcalc
from boundcalc.theorems import quantities

n = sympy.Symbol("n", positive=True)
ANY_NORM = ("theorem-1", "corollary-3", "theorem-4", "theorem-5")
EUCLIDEAN = ("corollary-1", "corollary-2", "theorem-2", "theorem-3")


def random_family(seed):
    """A family, with values for the parameters that it leaves free, and a result for it."""
    draw = random.Random(seed)
    norm = ("l2", "l2", "linf", "l1", "l2", "l3/2")[seed % 6]
    spikes, power = draw.randint(1, 6), Fraction(draw.randint(7, 12), 4)
    junk = [f"n^({power}): c/n^2", f"n^({power}): c/n^2; 3*n^2: 1/n^3"]
    junk += [f"n^({power}): c*(i + {draw.randint(0, 3)})^-({Fraction(draw.randint(1, 5), 8)})/n"]
    junk += [f"inf: c*exp(-i/n^({power}))/n^2"]
    high_precision = ["exp(n^(5/2)): c/n^3", "exp(n^2): c/n^3; exp(n^3): 1/n^4"]
    family = {
        "norm": norm,
        "spectrum": f"k: 2; {draw.choice(high_precision if norm == 'l1' else junk)}",
        "signal": draw.choice(["1: 1", "3: 1/i; 20: -1/5", "n: (-1)^i/i^2"]),
        "sigma": draw.choice(["s", "s/2 + 1/n"]),
        "delta": draw.choice(["0.05", "1/7", "1/n"]),
        "ball": draw.choice(["9*sqrt(n)", "20"]),
        "split": draw.choice(["k", "k + n^(1/3)"]),
    }
    values = {
        "k": spikes,
        "c": Fraction(draw.randint(2, 9), 7),
        "s": Fraction(draw.randint(1, 9), 4),
    }
    results = ANY_NORM + EUCLIDEAN if norm == "l2" else ANY_NORM
    return family, values, results[(seed + seed // 6) % len(results)]


def number(expression, values, digits=30):
    return expression.xreplace(values).evalf(digits, maxn=2000)


def symbols(values):
    return {sympy.Symbol(name, positive=True): sympy.S(value) for name, value in values.items()}


def evaluated(family, values, result, size):
    problem = boundcalc.problem(**family, parameters=values, n=size)
    return boundcalc.evaluate(problem, theorems=result, hints=False)[result]


@pytest.mark.parametrize("seed", range(19))
def test_a_closed_form_agrees_with_eval(derive, seed):
    family, values, result = random_family(seed)
    found = derive(result, **family)
    statuses = []
    for size in (2000, 10**9 + 7, 10**15):
        row = evaluated(family, values, result, size)
        at = {named.symbol: row.substitutions[named.symbol] for named in found.named}
        at |= symbols(values | {"n": size})
        met = all(h.func(number(h.lhs, at), number(h.rhs, at)) for h in found.hypotheses)
        assert met == (row.status == "holds")
        expected = row.bound if met else row.expression.subs(row.substitutions)
        assert float(number(found.bound, at)) == pytest.approx(float(expected), rel=1e-8)
        statuses.append(row.status)
    assert (statuses[0], statuses[-1]) == ("not-met", "holds")


@pytest.mark.parametrize("result", ["theorem-16", "theorem-17"])
def test_the_isotropic_results_agree_with_eval(derive, result):
    family = {"norm": "l1", "spectrum": "exp(n^2): 3", "signal": "2: 0; 5: 1/i"}
    closed_form, row = derive(result, **family), evaluated(family, {}, result, 10**7)
    assert float(closed_form.bound.subs(row.substitutions)) == pytest.approx(row.bound)
    assert all(condition.explicit.eventually for condition in closed_form.conditions)


@pytest.mark.parametrize(
    ("result", "family"),
    [
        ("theorem-5", {"spectrum": "5: 1; n^2: 1/n^2"}),
        ("theorem-3", {"spectrum": "3: 1; n^(3/2): 2/n", "sigma": "1/2 + 1/n", "split": 3}),
        ("theorem-2", {"spectrum": "n*log(n)^2: 1", "delta": "1/n", "split": 0}),
        ("theorem-5", {"spectrum": "n^2: 1/(n^2*i)", "norm": "linf", "split": "n^(1/3)"}),
        ("theorem-4", {"spectrum": "n^3: i^-2", "norm": "linf", "split": 4}),
        ("corollary-2", {"spectrum": "n^2: i^(-3/4)", "ball": "n^(1/4)", "split": "sqrt(n)"}),
        ("corollary-2", {"spectrum": "inf: (i+2)^(-3/2)", "ball": "n^(3/4)", "split": "n^(1/2)"}),
        ("corollary-2", {"spectrum": "n^2: i^(-3/2)", "ball": "sqrt(n)", "split": 2}),
        ("corollary-2", {"spectrum": "inf: exp(-i/n^2)", "ball": 2, "split": 0}),
        ("corollary-2", {"spectrum": "n: 2^-i; n^2: 1/n^2", "ball": "sqrt(n)", "split": 1}),
        ("corollary-1", {"spectrum": "2: 1; n^2: 1/n", "ball": 3, "split": 2}),
        ("theorem-1", {"spectrum": "n^2: 1/n", "signal": "n: 1/i", "ball": 2, "split": 0}),
    ],
)
def test_an_expansion_is_within_its_remainder(derive, result, family):
    found = derive(result, **family)
    assert found.expansion.has(n) and found.bound.free_symbols == {n}
    last_term = found.asymptote.terms[-1]
    errors = []
    for size in (10**12 + 1, 10**36 + 1):
        at = {n: sympy.Float(size, 130)}
        error = number(found.bound, at, 120) - number(found.expansion, at, 120)
        errors.append(error / number(found.remainder, at))
    assert abs(errors[1]) <= 1.3 * abs(errors[0]) + 1e-6  # a wrong term would make it grow
    assert abs(number(found.remainder / last_term, at)) < 0.1


@pytest.mark.parametrize(
    "family",
    [
        {"spectrum": "n^2: i^(-3/4)", "split": "sqrt(n)"},
        {"spectrum": "n^(3/2): i^(-3/5)", "split": 1},
        {"spectrum": "inf: 1/(i*log(i+1)^2)", "split": "sqrt(n)"},
        {"spectrum": "n^2: 1/(sqrt(i)*log(i+1))", "split": "sqrt(n)"},
        {"spectrum": "5: 1; exp(n^(3/2)): 1/n", "norm": "l1", "split": 5},
        {"spectrum": "exp(n): 1/n; exp(n^3): 1/n^2", "norm": "l1", "split": 0},
        {"spectrum": "n: 1/n", "norm": "l3", "split": 0},
    ],
    ids=lambda family: family["spectrum"],
)
def test_a_named_quantity_is_within_its_remainder(derive, family):
    found = derive("theorem-5", **family)
    known = [named for named in found.named if named.asymptote]
    assert quantities.width in [named.symbol for named in known]
    rows = [evaluated(family, {}, "theorem-5", size).substitutions for size in (10**4, 10**8)]
    for named in known:
        error = (named.subject - named.asymptote.expression) / named.asymptote.remainder
        errors = [float(error.subs(row)) for row in rows]
        assert abs(errors[1]) <= max(2 * abs(errors[0]), 1), (named.symbol, errors)
        if named.asymptote.terms:  # a remainder in log n would let a wrong factor pass
            ratio = (named.subject / named.asymptote.expression).subs(rows[1])
            assert float(ratio) == pytest.approx(1, abs=0.45), named.symbol


def test_with_free_exponents_the_ratio_tends_to_one(derive):
    found = derive("theorem-5", spectrum="k: 1; n^p: n^-q")
    assert found.remainder is None
    for p, q in [("3/2", 1), ("1/2", 2), (3, "1/3")]:
        at = symbols({"k": 4, "p": p, "q": q, "n": 10**30 + 1})
        assert float(number(found.bound / found.expansion, at)) == pytest.approx(1, abs=1e-12)
