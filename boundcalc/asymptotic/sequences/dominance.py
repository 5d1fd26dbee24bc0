"""An expression in n and i, as one term on each of a few consecutive ranges of i."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import sympy

from boundcalc.asymptotic.algebra.indexed import ExpFactor, IndexedOrder, crossing
from boundcalc.asymptotic.algebra.positions import least, size
from boundcalc.asymptotic.algebra.series import Floor, Series, expand
from boundcalc.asymptotic.algebra.signs import Ends, require_finite, sign_over
from boundcalc.asymptotic.sequences.runs import monotone_runs
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import ONE, ZERO, Order, i, n


class SignedRange(NamedTuple):
    """From `first` to `last`, the expression has this sign and the order of this term."""

    sign: int
    term: IndexedOrder
    first: sympy.Expr
    last: sympy.Expr


Profiler = Callable[[sympy.Expr, sympy.Expr], list[SignedRange]]
_UNIT = IndexedOrder(Series())


def profile(expression: sympy.Expr, first: sympy.Expr, last: sympy.Expr) -> list[SignedRange]:
    """The pieces of an expression that is nowhere zero between two indices."""
    if expression.is_Mul and expression.has(n):
        return _product((partial(profile, factor) for factor in expression.args), first, last)
    if not expression.has(i) and not (expression.has(Floor) and expression.has(sympy.exp)):
        series = expand(expression)
        if not series.sign:
            raise Undecided(f"the effect of {expression}, which is zero")
        return [SignedRange(series.sign, IndexedOrder.of_scale(series.order), first, last)]
    if not expression.has(n):
        return [_fixed(expression, first, last)]
    if expression.is_Add:
        return _sum(expression, first, last)
    if isinstance(expression, sympy.exp):
        return _exponential(expression.exp, first, last)
    if expression.is_Pow:
        return _power(expression.base, expression.exp, first, last)
    if isinstance(expression, sympy.log):
        return _logarithm(expression.args[0], first, last)
    raise Undecided(f"the growth of {expression}")


def _ends(first: sympy.Expr, last: sympy.Expr) -> Ends:
    return least(first), -least(-last) if size(last) == ONE else math.inf


def _fixed(expression: sympy.Expr, first: sympy.Expr, last: sympy.Expr) -> SignedRange:
    """A function of i alone has its limiting order wherever it is finite and not zero."""
    if size(last) == ONE:
        return SignedRange(sign_over(expression, _ends(first, last)), _UNIT, first, last)
    if size(first) == ONE:
        sign_over(expression, _ends(first, last))
    series = expand(expression.xreplace({i: n}))
    if not series.sign:
        raise Undecided(f"the effect of {expression}, which is zero")
    return SignedRange(series.sign, IndexedOrder.of_shape(series.order), first, last)


def _product(factors: Iterable[Profiler], first: sympy.Expr, last: sympy.Expr) -> list[SignedRange]:
    pieces = [SignedRange(1, _UNIT, first, last)]
    for factor in factors:
        pieces = [
            part._replace(sign=piece.sign * part.sign, term=piece.term * part.term)
            for piece in pieces
            for part in factor(piece.first, piece.last)
        ]
    return pieces


def _power(
    base: sympy.Expr, power: sympy.Expr, first: sympy.Expr, last: sympy.Expr
) -> list[SignedRange]:
    if power.has(i) or expand(power).bound > ONE:
        return _exponential(power * sympy.log(base), first, last)
    pieces = profile(base, first, last)
    if not power.is_Integer and any(piece.sign < 0 for piece in pieces):
        raise Undecided(f"whether {base**power} is real")
    odd = bool(power.is_Integer and power % 2)
    return [p._replace(sign=p.sign if odd else 1, term=p.term ** expand(power)) for p in pieces]


def _exponential(exponent: sympy.Expr, first: sympy.Expr, last: sympy.Expr) -> list[SignedRange]:
    """Constant factors matter in an exponent, so it is expanded to within O(1)."""
    rates: dict[sympy.Expr, sympy.Expr] = {}
    for summand in sympy.Add.make_args(sympy.expand(exponent)):
        rate, shape = summand.as_independent(i, as_Add=False)
        rates[shape] = rates.get(shape, 0) + rate
    factors = (partial(_exponential_of, rate, shape) for shape, rate in rates.items())
    return _product(factors, first, last)


def _exponential_of(
    rate: sympy.Expr, shape: sympy.Expr, first: sympy.Expr, last: sympy.Expr
) -> list[SignedRange]:
    """exp(rate · shape), where the rate is free of i."""
    g = expand(rate)
    if not shape.has(n):
        if size(first) == ONE:
            require_finite(shape, _ends(first, last))
        large, constant, rest = expand(shape.xreplace({i: n})).parts()
        if rest.is_zero or (rest.bound <= ONE and _peak(g, rest, first) <= ONE):
            factors = tuple(ExpFactor(g * Series.of(ONE, c), h) for h, c in large)
            return [
                SignedRange(1, IndexedOrder(g * Series.of(ONE, constant), factors), first, last)
            ]
    elif isinstance(shape, sympy.log) and g.bound <= ONE:
        pieces = profile(shape.args[0], first, last)
        if all(piece.sign > 0 for piece in pieces):
            return [piece._replace(term=piece.term**g) for piece in pieces]
    elif all(_is_bounded(piece) for piece in profile(rate * shape, first, last)):
        return [SignedRange(1, _UNIT, first, last)]
    raise Undecided(f"the exponent {rate * shape} to within a constant")


def _peak(rate: Series, rest: Series, first: sympy.Expr) -> Order:
    """The most that a bounded remainder in i, times a rate in n, adds to an exponent."""
    return rate.bound * IndexedOrder.of_shape(rest.bound).at(first)


def _is_bounded(piece: SignedRange) -> bool:
    return all(run.upper <= ONE for run in monotone_runs(piece.term, piece.first, piece.last))


def _logarithm(argument: sympy.Expr, first: sympy.Expr, last: sympy.Expr) -> list[SignedRange]:
    with suppress(Undecided):
        excess = profile(argument - 1, first, last)
        if all(piece.sign > 0 and _is_bounded(piece) for piece in excess):
            return excess  # log(1 + w) ≍ w
    pieces = []
    for piece in profile(argument, first, last):
        for run in monotone_runs(piece.term, piece.first, piece.last):
            # The argument's hidden constant adds O(1), which only a large logarithm absorbs.
            inexact = any(factor.rate.error > ZERO for factor in run.term.factors)
            if piece.sign < 0 or inexact or run.lower <= ONE <= run.upper:
                raise Undecided(f"the order of log({argument}) where it comes near zero")
            scale = Series(run.term.log_scale.exp_order().log()).as_expr()
            shapes = (f.rate.as_expr() * f.shape.as_expr(i) for f in run.term.factors)
            pieces += profile(sympy.Add(scale, *shapes), run.first, run.last)
    return pieces


def _sum(total: sympy.Expr, first: sympy.Expr, last: sympy.Expr) -> list[SignedRange]:
    steady, varying = total.as_independent(i, as_Add=True)
    if varying == 0:
        summands = list(steady.args)
    else:
        summands = [*sympy.Add.make_args(varying), *([steady] if steady != 0 else [])]
    try:
        pieces = profile(summands[0], first, last)
        for summand in summands[1:]:
            pieces = [
                larger
                for piece in pieces
                for part in profile(summand, piece.first, piece.last)
                for larger in _add(piece, part, total)
            ]
    except Undecided:
        if flat := _flat_by_its_ends(total, varying, first, last):
            return [flat]
        if (product := _as_product(total, steady, varying, first, last)) is not None:
            return profile(product, first, last)
        raise
    return pieces


def _as_product(
    total: sympy.Expr, steady: sympy.Expr, varying: sympy.Expr, first: sympy.Expr, last: sympy.Expr
) -> sympy.Expr | None:
    """A product with the sign and the order of a sum whose terms cancel."""
    if steady != 0 and isinstance(decay := -varying / steady, sympy.exp):
        w = -decay.exp
        if all(piece.sign > 0 for piece in profile(w, first, last)):
            return steady * w / (1 + w)  # 1 − e^−w ≍ min(1, w)
    factored = sympy.factor_terms(sympy.expand_mul(total))
    return factored if factored.is_Mul and factored.as_coeff_Mul()[1].is_Mul else None


def _add(piece: SignedRange, part: SignedRange, total: sympy.Expr) -> Iterator[SignedRange]:
    """The sum of two pieces over the range of the second: whichever of them is larger."""
    for ratio in monotone_runs(piece.term / part.term, part.first, part.last):
        if piece.sign != part.sign and ratio.lower <= ONE <= ratio.upper:
            raise Undecided(f"the sign and order of {total}, whose terms may cancel")
        if ratio.lower >= ONE or ratio.upper <= ONE:
            larger = piece if ratio.lower >= ONE else part
            yield larger._replace(first=ratio.first, last=ratio.last)
            continue
        cut = crossing(ratio.term, ratio.first, ratio.last)
        before, after = (part, piece) if ratio.rises else (piece, part)
        yield before._replace(first=ratio.first, last=cut)
        yield after._replace(first=cut + 1, last=ratio.last)


def _flat_by_its_ends(
    total: sympy.Expr, varying: sympy.Expr, first: sympy.Expr, last: sympy.Expr
) -> SignedRange | None:
    """a(n) + b(n)·iᵖ is monotone, so it is flat if its ends agree in sign and order."""
    base, power = varying.as_independent(i, as_Add=False)[1].as_base_exp()
    if base != i or power.has(i) or last is sympy.oo:
        return None
    start, end = (expand(total.xreplace({i: index})) for index in (first, last))
    if start.sign * end.sign <= 0 or start.order != end.order:
        return None
    return SignedRange(start.sign, IndexedOrder.of_scale(start.order), first, last)
