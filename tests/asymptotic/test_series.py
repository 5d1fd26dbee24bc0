"""Orders, expansions and rounding, against sympy's own limits and against arithmetic."""

import itertools
import random

import pytest
import sympy
from sympy import Rational, exp, log, sqrt

from boundcalc.asymptotic.algebra.positions import at_least, exceeds, round_down
from boundcalc.asymptotic.algebra.series import Floor, expand
from boundcalc.asymptotic.algebra.signs import sign_over
from boundcalc.expressions import constants
from boundcalc.expressions.constants import NotReal, Undecided
from boundcalc.expressions.orders import i, n

RISING = [
    exp(-n),
    n**-100,
    1 / log(n),
    sympy.S(7),
    log(log(n)),
    log(n) ** 100,
    exp(sqrt(log(n))),
    n ** Rational(1, 1000),
    n / log(n),
    n**sympy.E,
    n**3,
    n**sympy.pi,
    n ** log(n),
    2**n,
    exp(n) / n,
    exp(n),
    n**n,
    exp(exp(n)),
]


def test_orders_are_sorted_as_in_any_textbook():
    for small, large in itertools.combinations(RISING, 2):
        assert expand(small).order < expand(large).order, (small, large)


@pytest.mark.parametrize(
    "expression",
    [
        sqrt(n + 1) - sqrt(n),
        log(n + 1) - log(n) - 1 / n,
        (1 + 1 / n) ** n - sympy.E,
        n ** (1 + 1 / log(n)),
        (n + 1) ** n,
        exp(sqrt(n**2 + n)),
        exp(n + log(n) / 2 + 1 / n) - sqrt(n) * exp(n),
        log(exp(n) + n) - n,
        1 / (n - log(n)) - 1 / n,
        4**n - 2 ** (2 * n) + 1 / (1 - n),
    ],
    ids=str,
)
def test_the_leading_term_is_the_one_that_sympy_finds(expression):
    order, coefficient = expand(expression).summands[0]
    ratio = sympy.limit(expression / (coefficient * order.as_expr()), n, sympy.oo)
    assert sympy.simplify(ratio) == 1


def test_a_cancellation_past_the_kept_terms_is_not_taken_for_zero():
    taylor = sum(n**-j / sympy.factorial(j) for j in range(12))
    with pytest.raises(Undecided):
        _ = expand(exp(1 / n) - taylor).sign


def test_rounding_inside_an_exponential_counts_unless_it_stays_bounded():
    assert expand(Floor(n / 2)).exp_order() == expand(exp(n / 2)).order
    with pytest.raises(Undecided):
        expand(Floor(n / 2) ** 2).exp_order()


@pytest.mark.parametrize("expression", [log(5 - n), sqrt(1 - n), sympy.zoo, sympy.I * n])
def test_what_is_not_real_is_said_to_be(expression):
    with pytest.raises(NotReal):
        expand(expression)


def test_constants_that_floats_cannot_tell_apart():
    assert constants.sign(log(8) - 3 * log(2)) == 0
    assert constants.sign(exp(sympy.pi * sqrt(163)) - 262537412640768744) == -1


@pytest.mark.parametrize(
    ("count", "whole"),
    [(1 / n, 0), (1 - 1 / n, 0), (3 + 1 / n, 3), (n - 1 / log(n), n - 1), (-sympy.pi + 5, 1)],
)
def test_bounded_parts_are_rounded_by_the_side_they_approach_from(count, whole):
    assert round_down(count) == whole


def test_a_comparison_that_rounding_decides_is_left_open():
    with pytest.raises(Undecided):
        exceeds(round_down(2 * sqrt(n)), 2 * round_down(sqrt(n)))


def test_certain_comparisons_of_rounded_counts_hold_in_integers():
    rng = random.Random(1)
    certain = 0
    for _ in range(60):
        a, b = (Rational(rng.randint(1, 9), 7) for _ in "ab")
        shift = rng.randint(-2, 2)
        left, right = round_down((a + b) * n) + shift, round_down(a * n) + round_down(b * n)
        if at_least(left, right):
            certain += 1
            assert all((a + b) * m // 1 + shift >= a * m // 1 + b * m // 1 for m in range(70, 77))
    assert certain > 20


@pytest.mark.parametrize(
    "expression", [2 - 1 / i, 1 - exp(-i), log(log(i + 2)), 1 / i - 1 / (i + 1), i - sqrt(i) / 2]
)
def test_signs_that_hold_from_the_first_coordinate(expression):
    assert sign_over(expression, (1, float("inf"))) == 1


@pytest.mark.parametrize(
    "expression", [log(i), (i - 500) ** 2 - 1, 1 / (i - 1000) ** 2, log(log(i + 1)), sqrt(i - 3)]
)
def test_no_sign_is_claimed_across_a_zero_or_a_pole(expression):
    with pytest.raises(Undecided):
        sign_over(expression, (1, float("inf")))
