"""The limit of a sum over runs, constant and all, as integrals and series.

The order of a run shows where its sum is concentrated: on single indices, in a window, or over
many scales. There the true value is expanded, at an index that holds the unknown x.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy

from boundcalc.asymptotic.algebra.indexed import ExpFactor, IndexedOrder
from boundcalc.asymptotic.algebra.positions import round_down, size, unrounded
from boundcalc.asymptotic.algebra.series import Series, expand, signs_from
from boundcalc.asymptotic.sequences.runs import MonotoneRun, monotone_runs
from boundcalc.expressions.constants import SignOracle, Undecided, sign
from boundcalc.expressions.orders import ONE, Order, i, iterated_log

x = sympy.Symbol("x", real=True)
positive_x = sympy.Symbol("x", positive=True)
kappa = sympy.Symbol("kappa", positive=True)  # the limit of θ over its order

# Signs are read at one point. A coefficient is analytic in the unknowns, and unless it is zero
# everywhere it is not zero at these.
SOME_KAPPA, _SOME_SHARE = sympy.Rational(10007, 7919), sympy.Rational(3571, 7907)


class LimitTerm(NamedTuple):
    """The integral of `density` over x, or if `discrete` its sum over whole x."""

    density: sympy.Expr
    start: sympy.Expr
    end: sympy.Expr
    discrete: bool = False


def limit_of_sum(runs: Sequence[MonotoneRun], scale: Order) -> list[LimitTerm]:
    """The limit of the values' sum over `scale`, which is at least its order."""
    parts: list[LimitTerm] = []
    separate = [part for run in runs for part in _parts(run, scale)]
    for part in sorted(separate, key=lambda part: float(part.start)):
        for place, earlier in enumerate(parts):
            if earlier._replace(start=earlier.end + int(earlier.discrete), end=part.end) == part:
                parts[place] = earlier._replace(end=part.end)
                break
        else:
            parts.append(part)
    return parts


def _parts(run: MonotoneRun, scale: Order) -> Iterator[LimitTerm]:
    total, count = run.total(sympy.S.One), size(run.count)
    if total < scale:
        return
    if run.last is not sympy.oo and total == run.term.at(run.last) * count:
        anchor, window = run.first if count == ONE else run.last, count
    else:
        anchor, window = run.peak, total / run.largest
    if window > size(anchor):
        for coarse in _in_logarithms(run):
            yield from _parts(coarse, scale)
    elif window == ONE:
        yield _single_indices(run, anchor, scale)
    else:
        origin = sympy.S.Zero if window == size(anchor) else unrounded(anchor)
        width = window.as_expr()
        start, end = (_limit(unrounded(at) - origin, width) for at in (run.first, run.last))
        density = _density(run.value * width / scale.as_expr(), origin, width, start, end)
        yield LimitTerm(density, start, end)


def _single_indices(run: MonotoneRun, anchor: sympy.Expr, scale: Order) -> LimitTerm:
    value = run.value / scale.as_expr()
    step = 1 if anchor == run.first else -1
    if run.count == 1 or run.term.at(anchor + step) < scale:
        zero = sympy.S.Zero
        return LimitTerm(_leading(value.xreplace({i: anchor}), zero), zero, zero, discrete=True)
    origin = sympy.S.Zero if anchor.is_Integer else anchor
    start, end = (_limit(at - origin, sympy.S.One) for at in (run.first, run.last))
    return LimitTerm(_density(value, origin, sympy.S.One, start, end), start, end, discrete=True)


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
    oracle = SignOracle({kappa: SOME_KAPPA, x: inside, positive_x: inside})
    try:
        with signs_from(oracle, degree=0):
            limit = expand(value).limit
    except Undecided:
        with signs_from(oracle, degree=4):
            limit = expand(value).limit
    if limit == 0 or limit.has(sympy.oo, -sympy.oo):
        raise Undecided("where a sum is concentrated")
    return limit


def _in_logarithms(run: MonotoneRun) -> list[MonotoneRun]:
    """The same sum over u = log i. It is spread over ever more units of u, so none counts alone."""
    density = run.term * IndexedOrder.of_shape(iterated_log(0))
    if any(f.shape.exponent or sign(f.shape.powers[0]) for f in density.factors):
        raise Undecided("where a sum is concentrated")
    factors = tuple(ExpFactor(f.rate, Order(f.shape.powers[1:])) for f in density.factors)
    first, last = (
        at if at is sympy.oo else 1 + round_down(Series(size(at).log()).as_expr())
        for at in (run.first, run.last)
    )
    value = run.value.xreplace({i: sympy.exp(i)}) * sympy.exp(i)
    coarse = monotone_runs(IndexedOrder(density.log_scale, factors), first, last)
    return [replace(part, value=value) for part in coarse]
