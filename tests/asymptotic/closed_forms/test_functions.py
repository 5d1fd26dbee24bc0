import pickle

import mpmath
import pytest
import sympy

from boundcalc.asymptotic.closed_forms.functions import ChiMean, Harmonic, Hurwitz, WholePart

n = sympy.Symbol("n", positive=True)


@pytest.mark.parametrize("a", ["1/3", "1", "5/2", "40", "-1/2", "1 + 10**-20"])
@pytest.mark.parametrize("last", [2, 700])
def test_a_harmonic_number_is_its_sum(last, a):
    with mpmath.workdps(50):
        expected = mpmath.fsum(
            mpmath.mpf(j) ** -mpmath.mpf(sympy.N(a, 50)) for j in range(1, last + 1)
        )
        assert abs(Harmonic(last, sympy.S(a)).evalf(40) / expected - 1) < 1e-38


def test_a_far_tail_keeps_its_digits():
    assert abs(Hurwitz(2, 1).evalf(30) - (sympy.pi**2 / 6).evalf(30)) < 1e-28
    assert float(Hurwitz(9, 10**30) * 8 * 10**240) == pytest.approx(1, rel=1e-14)


def test_the_mean_of_chi():
    assert float(ChiMean(3)) == pytest.approx((8 / float(sympy.pi)) ** 0.5, rel=1e-14)
    assert ChiMean(3).rewrite(sympy.gamma) == sympy.sqrt(8 / sympy.pi)
    assert float((ChiMean(10**20) - 10**10).evalf()) == pytest.approx(-0.25e-10, rel=1e-12)


def test_a_huge_n_can_be_put_in_and_lambdified():
    expression = sympy.log(ChiMean(WholePart(sympy.exp(n**2)))) / Harmonic(WholePart(n**1.5), 1)
    expected = pytest.approx(0.5e12 / float(mpmath.log(1e9) + mpmath.euler), rel=1e-9)
    assert float(pickle.loads(pickle.dumps(expression)).subs(n, 10**6)) == expected
    assert float(sympy.lambdify(n, expression, "mpmath")(10**6)) == expected


@pytest.mark.parametrize("digits", [15, 30])
def test_a_float_is_rounded_down_as_its_exact_value_is(digits):
    root = WholePart(n ** sympy.Rational(1, 3))
    sizes = (10**6 - 1, 10**6, 10**21)
    assert [int(root.subs(n, sympy.Float(size, digits))) for size in sizes] == [99, 100, 10**7]
