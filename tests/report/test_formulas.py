"""The one formula printer: on typed input, on what sympy has evaluated, and against arithmetic."""

import random
import re

import pytest
import sympy
from sympy import Rational, exp, log, sqrt

import boundcalc
from boundcalc.expressions.parser import parse_expression
from boundcalc.expressions.tree import to_sympy
from boundcalc.report import notation
from boundcalc.report.formulas import computed

n, a, r = sympy.symbols("n a r", positive=True)


@pytest.mark.parametrize(
    ("typed", "latex"),
    [
        ("inf: 1/(i*log(i+1)^2)", r"\mathrm{diag}_{\infty}(1/(i \, \log(i + 1)^{2}))"),
        ("n^(3/2): i^-0.75", r"\mathrm{diag}_{n^{3/2}}(i^{-3/4})"),
        ("1: 2; n - 1: 0.01", r"2\,I_{1} \oplus 0.01\,I_{n - 1}"),
        ("exp(n^2): 1e-9", r"10^{-9}\,I_{\exp\left(n^{2}\right)}"),
        ("n/2*sqrt(n): 1 - 1/n", r"(1 - 1/n)\,I_{n/2 \cdot \sqrt{n}}"),
        ("2*(n+1): (1/2)^(n-(1+n))", r"((1/2)^{n - (1 + n)})\,I_{2 \, (n + 1)}"),
    ],
)
def test_a_spectrum_is_set_as_mathematics(typed, latex):
    assert notation.spectrum(boundcalc.problem(n=9, spectrum=typed), ()).latex == latex


@pytest.mark.parametrize(
    ("expression", "latex"),
    [
        (sqrt(log(n)) / n, r"\sqrt{\log(n)}/n"),
        (n / 20, "n/20"),
        (n / log(n) ** Rational(4, 3), r"n \, \log(n)^{-4/3}"),
        (exp(-3 * n / 4) * n**sympy.E, r"n^{e} \, \exp\left(-3 \, n/4\right)"),
        (n - 2 * sqrt(n), r"n - 2 \, \sqrt{n}"),
        (n ** (-2 * a * r / (2 * a * r + 1)), r"n^{-2 \, a \, r/(1 + 2 \, a \, r)}"),
    ],
)
def test_rates_print_as_latex_and_read_back_as_input(expression, latex):
    assert computed(expression).latex == latex
    assert to_sympy(parse_expression(computed(expression).text, "rate").node) == expression


def read_latex(latex):
    """The value at n = 3, with the usual precedence of what is printed."""
    text = latex.replace(r"\left", "").replace(r"\right", "")
    text = re.sub(r"\\(,|cdot|times)", "*", text).replace(r"\frac", "frac").replace("}{", ",")
    text = text.replace("\\", "").replace("^", "**").replace("{", "(").replace("}", ")")
    return complex(sympy.sympify(text, {"frac": lambda x, y: x / y, "n": sympy.Float(3)}))


def random_text(rng, depth):
    if not depth:
        return rng.choice(["n", "n", "2", "0.05", "(2/3)", "(-3)", "2.5e-7", "1000"])
    forms = ["(#+#)", "(#-#)", "#*#", "(#/#)", "(-#)", "(#)^2", "(#)^-1", "sqrt(9+(#)^2)", "2^n*#"]
    return re.sub("#", lambda _: random_text(rng, rng.randrange(depth)), rng.choice(forms))


def test_signs_and_brackets_keep_the_value():
    rng, checked = random.Random(0), 0
    for _ in range(60):
        typed = parse_expression(random_text(rng, 4), "f")
        evaluated = to_sympy(typed.node)
        if evaluated.has(sympy.zoo, sympy.nan):
            continue
        for shown in notation.typed(typed), computed(evaluated), computed(evaluated, inline=False):
            assert read_latex(shown.latex) == pytest.approx(complex(evaluated.subs(n, 3))), shown
        checked += 1
    assert checked > 50
