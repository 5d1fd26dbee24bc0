"""The cells that have some property, merged into as few inequalities as can be seen to do."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy

from boundcalc.asymptotic.region.cells import between
from boundcalc.asymptotic.region.signs import Values
from boundcalc.expressions.constants import lowest_terms
from boundcalc.expressions.orders import n


class ParameterRange(NamedTuple):
    """An interval of one parameter, whose ends are functions of the earlier ones."""

    low: sympy.Expr
    high: sympy.Expr
    has_low: bool
    has_high: bool

    @property
    def is_point(self) -> bool:
        return bool(self.low == self.high)

    @property
    def is_everything(self) -> bool:
        return bool(self.low.is_infinite and self.high.is_infinite)


Cylinder = tuple[ParameterRange, ...]  # one for each parameter


@dataclass(frozen=True)
class Region:
    """A union of disjoint cylinders. Each gives a range for one parameter after another."""

    parameters: tuple[sympy.Symbol, ...]
    pieces: tuple[Cylinder, ...]

    @property
    def boolean(self) -> sympy.logic.boolalg.Boolean:
        """Denominators are cleared, so any values can be put in."""
        return sympy.Or(*(sympy.And(*_relations(self.parameters, p)) for p in self.pieces))

    def beyond(self, known: Region, piece: Cylinder) -> Cylinder:
        """One of the pieces, without the ends that it shares with a region that holds it."""
        if known.parameters != self.parameters or len(known.pieces) != 1:
            return piece
        fixed: dict[sympy.Symbol, sympy.Expr] = {}
        shorter = []
        for x, span, outer in zip(self.parameters, piece, known.pieces[0], strict=True):
            if span.is_point:
                fixed[x] = span.low
            else:
                if span.has_low == outer.has_low and _becomes(outer.low, span.low, fixed):
                    span = span._replace(low=-sympy.oo)
                if span.has_high == outer.has_high and _becomes(outer.high, span.high, fixed):
                    span = span._replace(high=sympy.oo)
            shorter.append(span)
        return tuple(shorter)


def region_where(
    holds: Callable[[Any, Values], bool], cells: object, parameters: Sequence[sympy.Symbol]
) -> Region:
    """`holds` gets a cell's answer, and the parameters that are fixed on that cell."""
    pieces = (
        tuple(s._replace(low=plain(s.low), high=plain(s.high)) for s in piece)
        for piece in _cylinders(holds, cells, parameters, {})
    )
    return Region(tuple(map(plain, parameters)), tuple(pieces))


def plain(expression: sympy.Expr) -> sympy.Expr:
    """With the parameters as plain symbols, which `subs` finds by their names alone."""
    return expression.xreplace({x: sympy.Symbol(x.name) for x in expression.free_symbols - {n}})


def _cylinders(
    holds: Callable[[Any, Values], bool],
    inside: object,
    parameters: Sequence[sympy.Symbol],
    fixed: Values,
) -> list[Cylinder]:
    """Goes along the first parameter, and extends each cylinder for as long as it can."""
    if not isinstance(inside, list):
        return [()] if holds(inside, fixed) else []
    x, pieces, reaching = parameters[0], list[Cylinder](), list[int]()
    for low, high, deeper in inside:
        span = ParameterRange(low, high, low == high, low == high)
        values = {**fixed, x: low} if span.is_point else fixed
        previous, reaching = reaching, []
        for rest in _cylinders(holds, deeper, parameters[1:], values):
            for place in previous:
                if longer := _joined(pieces[place], (span, *rest), x):
                    pieces[place] = longer
                    break
            else:
                place = len(pieces)
                pieces.append((span, *rest))
            reaching.append(place)
    return pieces


def _joined(left: Cylinder, right: Cylinder, x: sympy.Symbol) -> Cylinder | None:
    """The union of two cylinders that meet along x, if the same inequalities describe both."""
    general, special = (left, right) if right[0].is_point else (right, left)
    values = {x: special[0].low} if special[0].is_point else {}
    for a, b in zip(general[1:], special[1:], strict=True):
        if a[2:] != b[2:] or not (
            _becomes(a.low, b.low, values) and _becomes(a.high, b.high, values)
        ):
            return None
    return right[0]._replace(low=left[0].low, has_low=left[0].has_low), *general[1:]


def _becomes(general: sympy.Expr, special: sympy.Expr, values: Values) -> bool:
    """If the values change the denominator, nothing may cancel: that could hide a pole."""
    if not general.free_symbols & values.keys():
        return bool(general == special)
    if special.is_infinite:
        return False
    top, bottom = (part.xreplace(values) for part in general.as_numer_denom())
    is_moved = bottom != general.as_numer_denom()[1]
    factor = lowest_terms(bottom / sympy.denom(special)) if is_moved else sympy.S.One
    return bool(factor.is_number and factor != 0 and lowest_terms(top / bottom - special) == 0)


def _relations(parameters: Sequence[sympy.Symbol], piece: Cylinder) -> Iterator[sympy.Rel]:
    point = inner_point(parameters, piece)
    for x, span in zip(parameters, piece, strict=True):
        sides = (span.low, ">" + "=" * span.has_low), (span.high, "<" + "=" * span.has_high)
        for end, relation in [(span.low, "==")] if span.is_point else sides:
            if not end.is_infinite:
                top, bottom = fraction(end, point)
                yield sympy.Rel(x * bottom, top, relation)


def inner_point(parameters: Sequence[sympy.Symbol], piece: Cylinder) -> Values:
    point: dict[sympy.Symbol, sympy.Expr] = {}
    for x, span in zip(parameters, piece, strict=True):
        low, high = span.low.xreplace(point), span.high.xreplace(point)
        point[x] = low if span.is_point else between(low, high)
    return point


def fraction(end: sympy.Expr, point: Values) -> tuple[sympy.Expr, sympy.Expr]:
    """With a denominator that is positive at the point, and so on the whole of its piece."""
    top, bottom = end.as_numer_denom()
    if not bottom.free_symbols:
        return end, sympy.S.One
    return (top, bottom) if bottom.xreplace(point) > 0 else (-top, -bottom)
