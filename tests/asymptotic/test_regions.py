"""Partition, against derivations on paper (model-labelled) and the verdicts of single families."""

import random
import re
from fractions import Fraction
from itertools import product

import pytest
import sympy
from sympy import Rational

import boundcalc
from boundcalc.asymptotic.family import study_family
from boundcalc.asymptotic.region.cells import Decomposition
from boundcalc.asymptotic.region.sets import inner_point, region_where
from boundcalc.errors import InputError

GRID = [Rational(k, 4) for k in (-4, 0, 1, 2, 3, 4, 5, 6, 8, 12, 16)] + [Rational(4, 3)]


@pytest.fixture(scope="module")
def solve(worker):
    def run(spectrum, timeout=120, **keywords):
        return study_family(
            worker, boundcalc.problem(spectrum=spectrum, **keywords), timeout=timeout
        )

    return run


@pytest.fixture(scope="module")
def power_law(solve):
    return solve("n^p: i^-a")


def members(boolean, names):
    symbols = sympy.symbols(list(names))
    points = product(GRID, repeat=len(names))
    return {at for at in points if boolean.xreplace(dict(zip(symbols, at, strict=True)))}


def expected(rule, names):
    return {at for at in product(GRID, repeat=len(names)) if rule(*at)}


@pytest.mark.parametrize(
    ("spectrum", "norm", "names", "rule"),
    [
        ("5: 1; n^p: n^-q", "l2", "pq", lambda p, q: 1 < p < q + 1),
        ("inf: i^-a * log(i+1)^-b", "l2", "ab", lambda a, b: a == 1 and b > 1),
        ("5: 1; exp(n^p): n^-q", "l1", "pq", lambda p, q: 1 < p < q + 1),
        # The width is n^(p − q/2), and R is n^p.
        ("n^r: 1; n^p: n^-q", "linf", "pqr", lambda p, q, r: r < 1 < p < (q + 1) / 2),
    ],
)
def test_known_regions(solve, spectrum, norm, names, rule):
    assert members(solve(spectrum, norm=norm).region, names) == expected(rule, names)


def test_the_regions_of_a_power_law(power_law):
    rules = {
        "consistent": lambda a, p: a <= 1 < p and p * (1 - a) < 1,
        "tempered": lambda a, p: p > 1 and (a > 1 or p * (1 - a) >= 1),
        "catastrophic": lambda a, p: p == 1,
        "not-benign": lambda a, p: a > 1 and p > 1,
        "invalid": lambda a, p: p < 0,
        "undecided": lambda a, p: False,
    }
    for name, rule in rules.items():
        assert members(power_law.regions[name], "ap") == expected(rule, "ap"), name
    assert power_law.region.subs({"a": 1, "p": 7}) is sympy.true


def random_family(seed):
    rng = random.Random(seed)
    spectrum = rng.choice(
        [
            "n^p: i^-a/n^#",
            "n^#: 1; n^p: n^-a",
            "5: 1; n^p: i^-#/n^a",
            "n^p: i^-#; n^2: n^-a",
            "n^2: i^-a*log(i+1)^-p",
            "n^#: i^-a; n^p: 1/n",
            "n^(p+#): i^(-2*a)",
        ]
    ).replace("#", f"({rng.randint(1, 4)}/2)")
    return {
        "spectrum": spectrum,
        "norm": ("linf", "l1", "l2")[seed % 3],
        "sigma": rng.choice([1, 1, 0]),
    }


def points_of(found, rng):
    """Rational points inside the pieces, on their boundaries, and at random."""
    yield from ({x: Rational(rng.randint(-4, 24), 6) for x in found.parameters} for _ in range(4))
    for regions in filter(None, (found.verdicts, found.outcomes)):
        for each in regions.regions.values():
            for piece in each.pieces:
                inside = inner_point(each.parameters, piece)
                yield inside
                for x, span in zip(each.parameters, piece, strict=True):
                    ends = (end.xreplace(inside) for end in span[:2])
                    yield from (inside | {x: end} for end in ends)


@pytest.mark.parametrize("seed", range(4))
def test_regions_agree_with_single_families(solve, judge, seed, most=14):
    family, rng = random_family(seed), random.Random(seed)
    found = solve(**family)
    regions = found.regions
    points = [at for at in points_of(found, rng) if all(v.is_Rational for v in at.values())]
    for at in rng.sample(points, min(most, len(points))):
        labels = {name for name, boolean in regions.items() if boolean.xreplace(at)}
        try:
            single = judge(
                parameters={x.name: str(v) for x, v in at.items()}, outcome=True, **family
            )
        except InputError:
            assert labels == {"invalid"}, at
            continue
        outcome = (single.outcome.kind, single.outcome.proved) if found.outcomes else ()
        assert labels == {single.verdict, *(name for name in outcome if name)}, at


def test_curved_boundaries_are_exact_or_left_open():
    x, y = sympy.symbols("x y", real=True)

    def inside(polynomial):
        def ask(fixed, signs):
            return signs(polynomial.xreplace(fixed)) < 0

        cells = Decomposition(ask, lambda _: None, deadline=float("inf")).cells([x, y])
        return [
            region_where(lambda answer, _, v=v: answer is v, cells, [x, y]).boolean
            for v in (True, None)
        ]

    below, left_open = inside(y * (x**2 - 2) - 1)
    assert members(below, "xy") == expected(lambda x, y: y * (x**2 - 2) < 1, "xy")
    assert left_open is sympy.false and below.subs({"x": sympy.sqrt(2), "y": 9})
    assert inside(x**2 + y**2 - 1) == [sympy.false, sympy.true]


def test_out_of_time_nothing_is_claimed(solve):
    found = solve("n^p: i^-a", timeout=0.001)
    assert (found.region, found.regions["undecided"]) == (sympy.false, sympy.true)
    assert "time limit" in found.render()


def test_a_region_in_every_format(power_law, pdflatex):
    region = power_law.to_dict()["region"]
    assert region["text"] == "(0 < a < 1 and 1 < p < 1/(1 - a)) or (a = 1 and p > 1)"
    assert r"1 < p < \frac{1}{1 - a}" in region["latex"]
    assert region["predicted"]["catastrophic"]["text"] == "p = 1"
    assert "proved,not-benign,a > 1 and p > 1" in power_law.render("csv")
    assert "Output written" in pdflatex(power_law.latex(standalone=True))
    _, verdicts = power_law.plot().axes
    blue = next(fill for fill in verdicts.collections if fill.get_label() == "conditions met")
    assert [blue.get_paths()[0].contains_point((0.5, p)) for p in (0.9, 1.9, 2.1)] == [0, 1, 0]


def family_with_curved_boundaries(seed):
    rng = random.Random(seed)
    count = rng.choice(["a*p", "p/a", "p - a*p", "a/(1 + p)", "a*(p - 2)"])
    value = rng.choice(["1/n", "n^-a", "i^-p", "n^(a*p - 3)"])
    return {"spectrum": f"n^({count}): {value}", "norm": rng.choice(["l1", "l2", "linf"])}


@pytest.mark.parametrize(
    "family",
    [
        {"spectrum": "n^r: n^(3/2-q-r); n^(3/2): 1"},
        {"spectrum": "n^(a*p): 1/n"},
        *map(family_with_curved_boundaries, range(4)),
    ],
    ids=str,
)
def test_each_printed_region_is_its_set(solve, family):
    result = solve(**family)
    for form in ("table", "markdown", "html", "latex", "csv", "json"):
        assert "benign" in result.render(form)
    assert result.plot().axes
    for name, printed in result.to_dict()["region"]["verdicts"].items():
        for values in product([Fraction(k, 2) for k in (-3, -1, 1, 3, 5)], repeat=2):
            point = dict(zip(result.parameters, values, strict=True))
            assert is_true(printed["text"], point) == bool(result.regions[name].xreplace(point))


def is_true(text, point):
    """Python's own reading of a printed region."""
    source = text.replace(" = ", " == ").replace("≤", "<=").replace("≥", ">=").replace("^", "**")
    names = {x.name: value for x, value in point.items()} | {"always": True, "never": False}
    return eval(re.sub(r"\d+", r"Fraction(\g<0>)", source), names | {"Fraction": Fraction})


@pytest.mark.parametrize(
    ("spectrum", "cause"),
    [("n^p: c/n", "uses c, which has no value"), ("n^p: i^-a; n^q: n^-r", "at most 3")],
)
def test_what_cannot_be_left_free(solve, spectrum, cause):
    with pytest.raises(InputError, match=cause):
        solve(spectrum)
