"""The limit of a sum over ramps, constant and all, as integrals and series.

A ramp's term shows where its sum is concentrated: on single places, in a window, or over many
scales. There the true value is expanded, at a place that holds the unknown x.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy

from boundcalc.asymptotic.algebra.positions import round_down, size, unrounded
from boundcalc.asymptotic.algebra.series import Series, expand, signs_from
from boundcalc.asymptotic.algebra.terms import Factor, Term
from boundcalc.asymptotic.sequences.ramps import Ramp, monotone_ramps
from boundcalc.expressions.constants import Undecided, sign
from boundcalc.expressions.orders import ONE, Order, i, iterated_log

x = sympy.Symbol("x", real=True)
positive_x = sympy.Symbol("x", positive=True)
kappa = sympy.Symbol("kappa", positive=True)  # the limit of θ over its order

# Signs are read at one point. A coefficient is analytic in the unknowns, and unless it is zero
# everywhere it is not zero at these.
_SOME_KAPPA, _SOME_SHARE = sympy.Rational(10007, 7919), sympy.Rational(3571, 7907)


class Part(NamedTuple):
    """The integral of `density` over x, or if `discrete` its sum over whole x."""

    density: sympy.Expr
    start: sympy.Expr
    end: sympy.Expr
    discrete: bool = False


def at_some_kappa(constant: sympy.Expr) -> int:
    return sign(constant.xreplace({kappa: _SOME_KAPPA}))


def limit_of_sum(ramps: Sequence[Ramp], scale: Order) -> list[Part]:
    """The limit of the values' sum over `scale`, which is at least its order."""
    parts: list[Part] = []
    found = [part for ramp in ramps for part in _parts(ramp, scale)]
    for part in sorted(found, key=lambda part: float(part.start)):
        for place, earlier in enumerate(parts):
            if earlier._replace(start=earlier.end + int(earlier.discrete), end=part.end) == part:
                parts[place] = earlier._replace(end=part.end)
                break
        else:
            parts.append(part)
    return parts


def _parts(ramp: Ramp, scale: Order) -> Iterator[Part]:
    total, count = ramp.total(sympy.S.One), size(ramp.count)
    if total < scale:
        return
    if ramp.last is not sympy.oo and total == ramp.term.at(ramp.last) * count:
        anchor, window = ramp.first if count == ONE else ramp.last, count
    else:
        anchor, window = ramp.peak, total / ramp.largest
    if window > size(anchor):
        for coarse in _in_logarithms(ramp):
            yield from _parts(coarse, scale)
    elif window == ONE:
        yield _places(ramp, anchor, scale)
    else:
        origin = sympy.S.Zero if window == size(anchor) else unrounded(anchor)
        width = window.as_expr()
        start, end = (_limit(unrounded(at) - origin, width) for at in (ramp.first, ramp.last))
        density = _density(ramp.value * width / scale.as_expr(), origin, width, start, end)
        yield Part(density, start, end)


def _places(ramp: Ramp, anchor: sympy.Expr, scale: Order) -> Part:
    value = ramp.value / scale.as_expr()
    step = 1 if anchor == ramp.first else -1
    if ramp.count == 1 or ramp.term.at(anchor + step) < scale:
        zero = sympy.S.Zero
        return Part(_leading(value.xreplace({i: anchor}), zero), zero, zero, discrete=True)
    origin = sympy.S.Zero if anchor.is_Integer else anchor
    start, end = (_limit(at - origin, sympy.S.One) for at in (ramp.first, ramp.last))
    return Part(_density(value, origin, sympy.S.One, start, end), start, end, discrete=True)


def _limit(distance: sympy.Expr, width: sympy.Expr) -> sympy.Expr:
    return sympy.oo if distance.has(sympy.oo) else expand(distance / width).limit


def _density(
    value: sympy.Expr, origin: sympy.Expr, width: sympy.Expr, start: sympy.Expr, end: sympy.Expr
) -> sympy.Expr:
    low = start if start.is_finite else end - 1
    inside = low + _SOME_SHARE * (end - low if end.is_finite else 1)
    unknown = positive_x if start >= 0 else x
    density = _leading(value.xreplace({i: origin + unknown * width}), inside)
    return density.xreplace({positive_x: x})


def _leading(value: sympy.Expr, inside: sympy.Expr) -> sympy.Expr:
    def oracle(constant: sympy.Expr) -> int:
        return at_some_kappa(constant.xreplace({x: inside, positive_x: inside}))

    try:
        with signs_from(oracle):
            limit = expand(value).limit
    except Undecided:
        with signs_from(oracle, degree=4):
            limit = expand(value).limit
    if limit == 0 or limit.has(sympy.oo, -sympy.oo):
        raise Undecided("where a sum is concentrated")
    return limit


def _in_logarithms(ramp: Ramp) -> list[Ramp]:
    """The same sum over u = log i. It is spread over ever more units of u, so none counts alone."""
    density = ramp.term * Term.of_shape(iterated_log(0))
    if any(f.shape.exponent or sign(f.shape.powers[0]) for f in density.factors):
        raise Undecided("where a sum is concentrated")
    factors = tuple(Factor(f.rate, Order(f.shape.powers[1:])) for f in density.factors)
    first, last = (
        at if at is sympy.oo else 1 + round_down(Series(size(at).log()).as_expr())
        for at in (ramp.first, ramp.last)
    )
    value = ramp.value.xreplace({i: sympy.exp(i)}) * sympy.exp(i)
    coarse = monotone_ramps(Term(density.log_scale, factors), first, last)
    return [replace(part, value=value) for part in coarse]
