"""Formulas whose parts cancel, or grow too fast for any float."""

import math
import random

import mpmath
import numpy as np
import pytest
from scipy import integrate, special

import boundcalc
from boundcalc import InputError
from boundcalc.expressions import tail_bounds
from boundcalc.expressions.parser import parse_expression
from boundcalc.expressions.tail_expansion import expand, order_at, over
from boundcalc.model.instance import Instance
from boundcalc.numerics import work
from boundcalc.numerics.intervals import Undefined, ends

exact = mpmath.MPContext()
exact.dps = 500
log, exp, sqrt = exact.log, exact.exp, exact.sqrt


def spectrum(text, **options):
    return Instance(boundcalc.problem(spectrum=text, n=10, **options)).spectrum


def plain_sum(term, count=200):
    return float(exact.fsum(term(exact.mpf(i)) for i in range(1, count + 1)))


@pytest.mark.parametrize(
    ("text", "k", "expected"),
    [
        ("inf: 1/i - 3/(3*i+2)", 0, special.digamma(5 / 3) + np.euler_gamma),
        ("inf: 1/i - 3/(3*i+2)", 10**20, 2 / 3 * 1e-20),
        ("inf: 1/i - log(1 + 1/i)", 0, np.euler_gamma),
        ("inf: 1/i - 2/(i+1) + 1/(i+2)", 0, 1 / 2),
        ("inf: 1/sqrt(2*i) - 1/sqrt(2*i + 2)", 0, 0.5**0.5),
        ("inf: i^-sqrt(2) - (i+1)^-sqrt(2)", 9, 10 ** -(2**0.5)),
        ("inf: 1/log2(i+1) - 1/log2(i+2)", 0, 1),
        ("inf: 2^(1/i) - 2^(1/(i+1))", 0, 1),
        ("10^9: 0; inf: 1/i - 1/(i+1)", 0, 1 / (10**9 + 1)),
        ("10^15: sqrt(3*i + 3) - sqrt(3*i)", 0, (3e15 + 3) ** 0.5 - 3**0.5),
        ("inf: 5^i/i^i", 0, plain_sum(lambda i: 5**i / i**i)),
        ("inf: 2^i/(3^i + 1)", 0, plain_sum(lambda i: 2**i / (3**i + 1))),
        ("inf: 4^i/(2^i*i)^2", 0, math.pi**2 / 6),
        ("inf: log(1 + exp(-i))", 0, plain_sum(lambda i: log(1 + exp(-i)))),
        ("inf: log(exp(i) + 1) - i", 5000, exp(-5000) / (exact.e - 1)),
        ("inf: 1 - 1/(1 + 2^-i)", 10**4, exact.ldexp(1, -(10**4))),
        ("inf: exp(2^i)/exp(3^i)", 0, plain_sum(lambda i: exp(2**i - 3**i), 9)),
        ("inf: exp(-sqrt(log(i)))/i - exp(-sqrt(log(i+1)))/(i+1)", 0, 1),
        ("inf: log(1 + 10^(-6*i^2))", 14, exact.mpf(10) ** (-6 * 15**2)),
        ("exp(1000): (i + 1)/2^i", 0, 3),
        ("10^12: 1/sqrt(i) - 1/sqrt(i+1) + i/10^25", 0, 1.05 - 1e-6),
        ("10^60: 1/i + i/10^80", 0, 5e39),  # it turns at 10^40, beyond the exact counts
    ],
)
def test_traces(text, k, expected):
    total = spectrum(text).split(k).power_sum(1)
    assert float(exact.mpf(total.value) / expected) == pytest.approx(1, rel=2e-11)
    assert total.error < 1e-10


def test_a_power_that_cancels_an_exponential():
    def term(i):
        return (1 + 1 / i) ** (i**2) * exp(-i) / i**2

    with mpmath.workdps(30):
        expected = float(mpmath.nsum(lambda i: mpmath.mpf(term(exact.mpf(i))), [1, mpmath.inf]))
    total = spectrum("inf: (1+1/i)^(i^2)*exp(-i)/i^2").split(0).power_sum(1)
    assert float(total.value) == pytest.approx(expected, rel=2e-11)


def test_an_exponent_that_settles_late():
    i = np.arange(1.0, 10**4)
    exponents = np.logaddexp(3 * i, np.log(i)) / np.logaddexp(i, 100 * np.log(i))
    expected = math.fsum(i**-exponents) + special.zeta(3, 10**4)
    total = spectrum("inf: i^(-log(exp(3*i)+i)/log(exp(i)+i^100))").split(0).power_sum(1)
    assert float(total.value) == pytest.approx(expected, rel=2e-11)


def listed_width(norm, variances):
    if norm == "linf":
        return math.sqrt(2 / math.pi) * np.sqrt(variances).sum()

    def l1(t):
        return 1 - special.erf(t / np.sqrt(2 * variances)).prod()

    def l2(t):
        return -np.expm1(-np.log1p(2 * t * t * variances).sum() / 2) / t**2 / math.sqrt(math.pi)

    return integrate.quad({"l1": l1, "l2": l2}[norm], 0, np.inf, epsabs=0, epsrel=1e-11)[0]


@pytest.mark.parametrize("norm", ["l1", "l2", "linf"])
@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("5^i/i^i", lambda i: (5 / i) ** i),
        ("(1/i - 3/(3*i+2))^5", lambda i: (2 / (i * (3 * i + 2))) ** 5),
    ],
)
def test_widths(norm, text, term):
    variances = term(np.arange(1.0, 2000))
    widths = boundcalc.width(boundcalc.problem(spectrum=f"inf: {text}", norm=norm, split=0))
    assert float(widths["width"]) == pytest.approx(
        listed_width(norm, variances[variances > 0]), 1e-9
    )


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("5^i/i^i", lambda i: 5**i / i**i),
        ("(3/(3*i+2) - 1/i)^5", lambda i: (3 / (3 * i + 2) - 1 / i) ** 5),
        ("(-1)^(i+1)*i/2^i", lambda i: i / 2**i),
    ],
)
def test_signals(text, term):
    whole = spectrum("inf: 1/i - 1/(i+1)", signal=f"inf: {text}")
    energy = plain_sum(lambda i: term(i) ** 2 / (i * (i + 1)))
    assert float(whole.signal_energy) == pytest.approx(energy, rel=2e-11)
    squares = whole.signal_squares
    assert float(squares.power_sum(0.5).value) == pytest.approx(
        plain_sum(lambda i: abs(term(i))), rel=2e-11
    )
    largest = max(term(exact.mpf(i)) ** 2 for i in range(1, 20))
    assert float(squares.largest) == pytest.approx(float(largest))


def random_formula(rng, depth):
    """Its text, and the same as a function."""
    if depth == 0:
        a, b = rng.choice([1, 2, 3]), rng.choice([0, 1, 7])
        return rng.choice([(f"({a}*i+{b})", lambda i: a * i + b)] * 3 + [(f"{a}", lambda i: a)])
    (s, f), (t, g) = random_formula(rng, depth - 1), random_formula(rng, rng.randrange(depth))
    return rng.choice(
        [
            (f"({s}+{t})", lambda i: f(i) + g(i)),
            (f"({s}-{t})", lambda i: f(i) - g(i)),
            (f"({s}*{t})", lambda i: f(i) * g(i)),
            (f"({s}/{t})", lambda i: exact.mpf(f(i)) / g(i)),
            (f"sqrt({s})", lambda i: sqrt(f(i))),
            (f"log({s})", lambda i: log(f(i))),
            (f"exp(1/{s})", lambda i: exp(1 / exact.mpf(f(i)))),
            (f"({s}^i)", lambda i: f(i) ** i) if depth < 3 else (f"(-{s})", lambda i: -f(i)),
        ]
    )


def test_expansions_enclose_the_values():
    rng, tight = random.Random(0), 0
    for _ in range(150):
        text, function = random_formula(rng, 3)
        start, depth = rng.choice([16, 100]), rng.choice(tail_bounds.DEPTHS)
        try:
            terms = expand(parse_expression(text, "f").node, start, depth)
        except Undefined:
            continue
        for order, _ in terms[:1]:
            for i in (start, 3 * start):
                low, high = map(exact.mpf, ends(over(terms, order, start) * order_at(order, i)))
                value = function(exact.mpf(i))
                slack = abs(value) * 1e-300 + exact.mpf("1e-490") * (abs(value) < 1e-190)
                assert low - slack <= value <= high + slack, text
                tight += high - low < abs(value) / 2
    assert tight > 150


def test_too_much_work_ends_the_search_for_a_split(monkeypatch):
    monkeypatch.setattr(work, "_MOST_STEPS", 50_000)
    problem = boundcalc.problem(spectrum="inf: exp(-i/7)/(i + 13)", n=10**9)
    Instance(problem).spectrum.split(0).power_sum(1)
    with pytest.raises(InputError, match=r"variance 'exp.*too much work"):
        boundcalc.evaluate(problem)
