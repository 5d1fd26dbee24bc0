"""Signs of constants that hold free parameters: read at one point, and recorded."""

import math
from collections.abc import Mapping
from functools import lru_cache

import sympy

from boundcalc.expressions.constants import SignOracle, Undecided, sign

Values = Mapping[sympy.Symbol, sympy.Expr]


class SignRecorder(SignOracle):
    """Every answer holds wherever the polynomials in `asked` have the signs noted there."""

    def __init__(self, point: Values) -> None:
        super().__init__(point)
        self.asked: dict[sympy.Expr, int] = {}

    def __call__(self, constant: sympy.Expr) -> int:
        if not constant.free_symbols:
            return sign(constant)
        if constant.is_Mul:
            return math.prod([self(factor) for factor in constant.args])
        if isinstance(constant, sympy.exp):
            return 1
        if isinstance(constant, sympy.log) and self(constant.args[0]) > 0:
            return self(constant.args[0] - 1)
        if constant.is_Pow and constant.exp.is_Integer and (base := self(constant.base)):
            return int(base ** (constant.exp % 2))
        if constant.is_Pow and self(constant.base) > 0:
            return 1
        if (factored := _factors(constant)) is not None:
            return factored[0] * math.prod([self.note(f) ** power for f, power in factored[1]])
        if constant.is_Add and len(signs := {self(summand) for summand in constant.args}) == 1:
            return signs.pop()
        raise Undecided(f"the sign of {constant}")

    def note(self, polynomial: sympy.Expr) -> int:
        """The sign of an irreducible polynomial."""
        if polynomial not in self.asked:
            self.asked[polynomial] = sign(polynomial.xreplace(self.point))
        if not self.asked[polynomial]:
            raise OnBoundary
        return self.asked[polynomial]


class OnBoundary(Exception):
    """A point that was to stand for an open cell happens to lie on a boundary."""


@lru_cache(maxsize=1 << 16)
def _factors(constant: sympy.Expr) -> tuple[int, list[tuple[sympy.Expr, int]]] | None:
    """A rational function as a sign and irreducible polynomials, above or below the line."""
    unknowns = constant.free_symbols
    if not constant.is_rational_function(*unknowns):
        return None
    outside, polynomials = 1, []
    for side in constant.as_numer_denom():
        number, factors = _factor_list(sympy.expand(side))
        outside *= sign(number * sympy.Mul(*(f**k for f, k in factors if not f.free_symbols)))
        polynomials += [(f, int(power)) for f, power in factors if f.free_symbols]
    return outside, polynomials if outside else []


def _factor_list(polynomial: sympy.Expr) -> tuple[sympy.Expr, list[tuple[sympy.Expr, int]]]:
    """Most boundaries are linear, and sympy takes long to find that they have no factors."""
    if not all(term.is_Symbol or term == 1 for term in polynomial.as_coefficients_dict()):
        return sympy.factor_list(polynomial)
    content, primitive = polynomial.primitive()
    side = -1 if primitive.could_extract_minus_sign() else 1
    return side * content, [(side * primitive, 1)]
