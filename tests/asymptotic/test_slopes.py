"""Orders of seeded random families, against the numeric evaluators at very large n."""

import random

import mpmath
import pytest
import sympy

import boundcalc
from boundcalc.asymptotic.illustration import conditions_at
from boundcalc.expressions.spelling import spell

n = sympy.Symbol("n", positive=True)
SIZES = 10**20, 10**28  # fourth powers: rounding a split moves the constant of an exponential
# Between these sizes a missing √(log n) would show as 0.17, and a missing n^(1/100) as 0.18.
TOLERANCE = 0.15


def random_family(seed):
    rng = random.Random(seed)

    def half(least, most):
        return f"({rng.randint(2 * least, 2 * most)}/2)"

    def summand():
        shape = rng.choice(
            [
                "1",
                f"i^-{half(0, 3)}",
                f"i^{half(0, 1)}",
                f"1/(i*log(i+1)^{rng.randint(0, 3)})",
                f"i^-{half(0, 2)}*exp(-i/n^{half(0, 3)})",
                f"exp(-sqrt(i)/n^{half(0, 1)})",
                f"(i+n^{half(0, 2)})^-{half(0, 3)}",
                "i^-(1+1/log(n))",
            ]
        )
        return f"{shape}/n^{half(0, 3)}"

    norm = ("l2", "l1", "linf")[seed % 3]
    counts = [rng.choice(["5", "n/10", f"n^{half(0, 3)}"]) for _ in range(rng.randint(0, 2))]
    counts.append(f"n^{half(2, 3)}")
    blocks = [f"{c}: {'+'.join(summand() for _ in range(rng.choice([1, 1, 2])))}" for c in counts]
    if norm == "l1" and rng.random() < 0.5:
        blocks.append(f"exp(n^{half(1, 3)}): n^-{half(1, 4)}")
    return {
        "spectrum": "; ".join(blocks),
        "norm": norm,
        "signal": rng.choice(["1: 1", "1: 1/n", f"n: i^-{half(0, 2)}"]),
        "split": rng.choice([None, None, "sqrt(n)", "n^(3/4)"]),
    }


def drift(values, rate, sizes=SIZES):
    """How much log(value/rate) moves between the two sizes."""
    with mpmath.workdps(120):
        order = sympy.lambdify(n, rate, "mpmath")
        logs = [mpmath.log(v / order(mpmath.mpf(m))) for v, m in zip(values, sizes, strict=True)]
        return float(logs[1] - logs[0])


OTHER_ROWS = [
    {"norm": "l1", "spectrum": "n^2: 1; exp(n^(5/2)): 1/n^2"},
    {"norm": "l1.5", "spectrum": "5: 1; n^3: 1/n^2"},
    {"norm": "l3", "spectrum": "n^3: 1/(i*n^2)", "split": "sqrt(n)"},
]


@pytest.mark.parametrize("family", [*map(random_family, range(30)), *OTHER_ROWS])
def test_each_order_has_the_slope_of_the_evaluators(judge, family):
    found = judge(**family)
    assert found.verdict != "undecided"
    snapshots = [conditions_at(found.problem, found, size) for size in SIZES]
    assert [at.reason for at in snapshots] == ["", ""]
    for limit in found.conditions:
        values = [at.values[limit.name] for at in snapshots]
        if limit.rate == 0:
            assert values == [0, 0]
        else:
            moved = drift(values, limit.rate)
            assert moved < TOLERANCE and (moved > -TOLERANCE or not limit.exact), limit


@pytest.mark.parametrize(
    ("norm", "spectrum"),
    [
        ("l2", "5: 1; n^2: 1/n^2"),
        ("l2", "n^2: i^(-3/4)"),
        ("l2", "n^2: exp(-i) + 1/n^2"),
        ("l1", "sqrt(n): 1; exp(n^2): 1/n^2"),
        ("linf", "5: 1; n^(4/3): 1/n^3"),
    ],
)
def test_the_excess_risk_has_the_slope_of_theorem_5(judge, norm, spectrum):
    found = judge(spectrum, norm=norm)
    stated = {"norm": norm, "spectrum": spectrum, "split": spell(found.split)}
    sizes = 10**12, 10**20  # beyond these, the bound's allowance for numerical error shows
    problems = (boundcalc.problem(n=size, **stated) for size in sizes)
    bounds = [boundcalc.evaluate(p, theorems="theorem-5")["theorem-5"].bound for p in problems]
    assert abs(drift([bound - 1 for bound in bounds], found.excess_rate, sizes)) < TOLERANCE
