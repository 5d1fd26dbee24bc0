"""Verdicts and rates, against derivations on paper (model-labelled)."""

import csv
from pathlib import Path

import numpy as np
import pytest
import sympy
from sympy import Rational, exp, log, sqrt

import boundcalc
from boundcalc.errors import InputError
from boundcalc.expressions.spelling import spell

n = sympy.Symbol("n", positive=True)
FAMILIES = list(csv.DictReader((Path(__file__).parent / "families.csv").read_text().splitlines()))
JUNK = "5: 1; n^2: 1/n^2"


def rates(found):
    return {limit.name: limit.rate for limit in found.conditions}


@pytest.mark.parametrize("row", FAMILIES, ids=lambda row: f"{row['norm']} {row['spectrum']}")
def test_reference_families(judge, row):
    stated = {"norm": row["norm"], "signal": row["signal"]}
    found = judge(row["spectrum"], **stated)
    assert found.verdict == row["verdict"]
    if found.verdict == "consistent":
        assert judge(row["spectrum"], split=spell(found.split), **stated).verdict == "consistent"
    else:
        assert found.split is None and any(limit.fails for limit in found.conditions)
        assert "does not prove inconsistency" in found.reason


@pytest.mark.parametrize(
    ("spectrum", "verdict"),
    [
        # Constants inside exponentials: junk of size exp(−cn) takes over only at i = cn.
        ("n^2: exp(-i) + exp(-n/10^9)", "no-split"),
        ("n^2: exp(-i) + exp(-sqrt(n))", "consistent"),
        ("n^2: exp(-i^2) + 1/n^2", "consistent"),
        # R is the scale on which an exponential falls.
        ("inf: exp(-i/n)/n", "no-split"),
        ("inf: exp(-i/(n*log(n)))/n", "consistent"),
        ("n^3: (1 - 1/n^2)^i/n^2", "consistent"),
        ("inf: exp(-sqrt(i))", "no-split"),
        ("inf: exp(-i^2)", "no-split"),
        ("inf: (i+1)^-n", "no-split"),
        # The trace of i^−(1+ε) is about 1/ε.
        ("inf: i^-(1+1/n)", "no-split"),
        ("inf: i^-(1+log(n)/n)", "consistent"),
        # A block of c·n coordinates hides from every larger c.
        ("n/10^9: 1; n^2: 1/n^2", "no-split"),
        ("n/log(log(n)): 1; n^2: 1/n^2", "consistent"),
        # Blocks out of order, overtaking, rising and interleaved.
        ("n^2: 1/n^2; 5: 1", "consistent"),
        ("n^2: 1/n^2; n: n/10^30", "no-split"),
        ("n^2: i/n^4", "consistent"),
        ("n^2: exp(i - n^2)", "no-split"),
        ("n^2: 1/n^2; inf: (i - n^2)^-2", "consistent"),
        ("n: exp(-i); inf: exp(-2*(i - n))", "no-split"),
        ("n^2: 1/i; n^2: 1/(i - n^2)", "consistent"),
        # Sums and differences inside a value.
        ("inf: 1/(i + n)^2", "no-split"),
        ("inf: 1/(i + n^2)^2", "consistent"),
        ("n^2: (1 - i/n^2)/n^2", "consistent"),
        ("n^2: (1 - exp(-i/n))/n^2", "consistent"),
        ("inf: 1/i - 1/(i+1)", "no-split"),
        ("inf: log(i)/i^2", "no-split"),
        ("inf: 1/(i*log(i*n)^2)", "consistent"),
        # Counts that round down to nothing, and zeros, which are no rank.
        ("1 - 1/n: n^5; n^2: 1/n^2", "consistent"),
        ("n^2: 0; n: 1/n", "no-split"),
        # Very slow families, and infinite widths.
        ("n*log(log(n)): 1/i", "consistent"),
        ("exp(exp(n)): 1/(i*log(i+1))", "no-split"),
        ("inf: 1/(i*log(i+1)*log(log(i+2))^2)", "consistent"),
        ("inf: 1/i", "no-split"),
        ("inf: i", "no-split"),
        ("n^pi: n^-e", "consistent"),
    ],
)
def test_euclidean_families(judge, spectrum, verdict):
    assert judge(spectrum).verdict == verdict


@pytest.mark.parametrize(
    ("spectrum", "split", "signal", "rank"),
    [
        (JUNK, "5", 1 / sqrt(n), 1 / n),
        (JUNK, "4", 1 / sqrt(n), n),
        ("sqrt(n): 1; n^2: 1/n^2", "sqrt(n) - 1", 1 / sqrt(n), n),
        ("sqrt(n): 1; sqrt(n): 2; n^2: 1/n^2", "2*sqrt(n)", 1 / sqrt(n), 1 / n),
        ("inf: 1/(i*log(i+1)^2)", "n/log(n)", 1 / (sqrt(n) * sqrt(log(n))), 1 / log(n)),
        ("inf: 1/(i*log(i+1)^2)", "sqrt(n)", 1 / (sqrt(n) * sqrt(log(n))), sqrt(n) / log(n) ** 2),
        ("n*log(n): 1/i", "n", sqrt(log(log(n))) / sqrt(n), log(log(n)) ** -2),
        ("inf: exp(-i)", "3*log(n)", n**-2, n),
        ("inf: exp(-i/2)", "n", exp(-n / 4) / sqrt(n), n),
        ("n^(5/4): i^(-1/4)", "0", n ** Rational(-1, 32), n ** Rational(-1, 4)),
    ],
)
def test_rates_at_a_given_split(judge, spectrum, split, signal, rank):
    found = judge(spectrum, split=split)
    assert (rates(found)["signal"], rates(found)["rank"]) == (signal, rank)
    vanish = all(sympy.limit(rate, n, sympy.oo) == 0 for rate in rates(found).values())
    assert found.verdict == ("consistent" if vanish else "split-fails")


@pytest.mark.parametrize(
    ("spectrum", "keywords", "split", "excess"),
    [
        (JUNK, {}, 5, 1 / sqrt(n)),
        # √(k/n) = n/R, with R = k log² n; and with R = k³.
        ("n^2: 1/i", {}, n / log(n) ** Rational(4, 3), log(n) ** Rational(-2, 3)),
        ("n^2: 1/n^2; inf: (i - n^2)^-2", {}, n ** Rational(3, 7), n ** Rational(-2, 7)),
        # Without noise only the squared signal term is left.
        ("n^2: 1/n^2", {"sigma": 0}, 0, 1 / n),
        ("n^2: 1/n^2", {"sigma": "1/n"}, 0, 1 / n),
    ],
)
def test_the_witness_has_the_best_excess_risk(judge, spectrum, keywords, split, excess):
    found = judge(spectrum, **keywords)
    assert (found.split, found.excess_rate) == (split, excess)


@pytest.mark.parametrize(
    ("norm", "spectrum", "signal", "term"),
    [
        ("l2", JUNK, "5: 0; n^2: 1/sqrt(n)", 1),
        ("l2", JUNK, "n^2: i^(-1/2)", sqrt(log(n)) / sqrt(n)),
        ("l2", JUNK, "n: (-1)^i/i", 1 / sqrt(n)),
        ("l1", "exp(n^2): 1/n^2", "n: -1/i", log(n) / sqrt(n)),
        ("linf", "n^2: 1/n^4", "n^2: i/n^2", 1 / sqrt(n)),
        ("l2", "inf: 1/(i*log(i+1)^2)", "inf: 1", sympy.oo),
    ],
)
def test_the_whole_signal_counts_in_its_own_norm(judge, norm, spectrum, signal, term):
    found = judge(spectrum, norm=norm, signal=signal)
    assert rates(found)["signal"] == term
    assert found.verdict == ("no-split" if term in (1, sympy.oo) else "consistent")


def test_l1_falls_back_on_the_general_conditions_and_says_which_it_used(judge):
    found = judge("n^2: 1; exp(n^(5/2)): 1/n^2", norm="l1")
    assert (found.conditions_id, rates(found)["rank"]) == ("conditions", n ** Rational(-3, 2))
    assert judge("5: 1; exp(n^2): 1/n^2", norm="l1").conditions_id == "conditions-l1"
    assert "n/r₁ alone" in " ".join(judge(JUNK, norm="l1").notes)


def test_l1_gives_only_a_bound_on_n_over_R_where_the_winning_variance_varies(judge):
    found = judge("exp(n^(3/2)): log(i+1)^(-1/2)", norm="l1")
    assert found.verdict == "consistent"
    assert [limit.name for limit in found.conditions if not limit.exact] == ["rank"]


def test_other_lp_norms_get_a_witness_but_never_no_split(judge):
    # d flat variances λ have width² = λ d^(2/3) in the dual ℓ3 norm, r = d^(2/3) and R = d.
    expected = {"signal": 1 / sqrt(n), "radius": n**-2, "rank": n**-2}
    assert rates(judge("n^3: 1/n^2", norm="l1.5")).items() >= expected.items()
    assert judge("n: 1", norm="l1.5").verdict == "undecided"


@pytest.mark.parametrize(
    ("spectrum", "keywords", "obstacle"),
    [
        (JUNK, {"sigma": "log(n)"}, "σ is unbounded"),
        # Whether the junk outdoes the first block hangs on the constant 10.
        ("n^2: 1; exp(n^(3/2)): 10*log(n)/n^(3/2)", {"norm": "l1"}, "general conditions"),
        # It is negative only at i = 500.
        ("n^2: ((i - 500)^2 - 1/2)/n^6", {}, "block 1 of the spectrum"),
        # It is negative only in the middle of the block.
        ("n^2: ((i/n^2 - 1/2)^2 - 1/100)/n^2", {}, "block 1 of the spectrum"),
        ("n^2: (2 + (-1)^i)/n^2", {}, "block 1 of the spectrum"),
        ("sqrt(n) + 1/2: 1; n^2: 1/n^2", {"split": "sqrt(n)"}, "rounded down"),
        ("inf: 1", {"signal": "1: 0"}, "zero times infinity"),
    ],
)
def test_what_cannot_be_decided_is_named(judge, spectrum, keywords, obstacle):
    found = judge(spectrum, **keywords)
    assert found.verdict == "undecided" and obstacle in found.reason


@pytest.mark.parametrize("norm", ["l1", "l2", "linf"])
def test_ranks_are_known_where_rounding_hides_the_trace(judge, norm):
    found = judge("inf: exp(-i^2)", split="sqrt(n)", norm=norm)
    assert (found.verdict, rates(found)["signal"], rates(found)["rank"]) == ("split-fails", None, n)


def test_a_rank_below_n_is_an_answer(judge):
    found = judge("n/2: 1/n")
    assert found.verdict == "no-split" and "cannot be interpolated" in found.notes[0]


@pytest.mark.parametrize(
    ("spectrum", "keywords", "cause"),
    [
        ("n^2: 1 - n/10^9", {}, "negative variance"),
        ("inf: 1/i - 1/1000", {}, "negative variance"),
        ("n^2: 1/n - i/n^2", {}, "negative variance"),
        ("inf: 1/(i*log(i)^2)", {}, "not a finite real number"),
        ("1000 - n: 1", {}, "count of block 1 of the spectrum is negative"),
        ("1/n: 1", {}, "no coordinates"),
        (JUNK, {"split": "n^3"}, "beyond the rank"),
        ("n: 1; n^2: 0", {"split": "n + 1"}, "beyond the rank"),
        (JUNK, {"split": "5/2"}, "whole number"),
        (JUNK, {"split": "-1"}, "negative"),
        (JUNK, {"sigma": "-1/n"}, "sigma is negative"),
        (JUNK, {"signal": "n^3: 1"}, "more coordinates"),
        ("n^p: i^-a", {"parameters": {"p": 2}}, "uses a, which has no value"),
        (JUNK, {"signal": np.ones(3)}, "no family in n"),
    ],
)
def test_bad_families_are_refused_with_the_cause(judge, spectrum, keywords, cause):
    with pytest.raises(InputError, match=cause):
        judge(spectrum, **keywords)


def test_sets_and_users_own_norms_are_undecided_whatever_their_name(judge):
    own = boundcalc.CustomNorm("l3", dual=np.linalg.norm, subgradient=np.sign, radius=1)
    for found in (judge(JUNK, norm=own), judge(JUNK, simplex=True)):
        assert found.verdict == "undecided" and "only ℓp balls" in found.reason
