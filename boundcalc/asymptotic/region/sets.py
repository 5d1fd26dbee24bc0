"""The cells that have some property, merged into as few inequalities as can be seen to do."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import sympy

from boundcalc.asymptotic.region.cells import ParameterCell, between
from boundcalc.asymptotic.region.signs import Values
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
# Ranges, with the set of the later parameters on each. After the last parameter there is None.
_Layers = list[tuple[ParameterRange, "_Layers"]] | None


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
        for piece in _pieces(_merged(holds, cells, parameters, {}))
    )
    return Region(tuple(map(plain, parameters)), tuple(pieces))


def plain(expression: sympy.Expr) -> sympy.Expr:
    """With the parameters as plain symbols, which `subs` finds by their names alone."""
    return expression.xreplace({x: sympy.Symbol(x.name) for x in expression.free_symbols - {n}})


def _merged(
    holds: Callable[[Any, Values], bool],
    inside: object,
    parameters: Sequence[sympy.Symbol],
    fixed: Values,
) -> _Layers:
    if not isinstance(inside, list):
        return None if holds(inside, fixed) else []
    x, cells = parameters[0], list[ParameterCell](inside)
    merged: list[tuple[ParameterRange, _Layers]] = []
    for low, high, deeper in cells:
        layers = _merged(holds, deeper, parameters[1:], {**fixed, x: low} if low == high else fixed)
        span = ParameterRange(low, high, low == high, low == high)
        if merged:
            last, before = merged[-1]
            if span.is_point:
                joins = _same(before, layers, {x: low})
            else:
                joins = _same(layers, before, {x: low} if last.is_point else {})
            if joins:
                merged.pop()
                layers = before if span.is_point else layers
                span = span._replace(low=last.low, has_low=last.has_low)
        merged.append((span, layers))
    return [(span, layers) for span, layers in merged if layers != []]


def _same(general: _Layers, special: _Layers, values: Values) -> bool:
    """Whether the one becomes the other, with the values put in."""
    if general is None or special is None:
        return general is special
    return len(general) == len(special) and all(
        a[2:] == b[2:]
        and _becomes(a.low, b.low, values)
        and _becomes(a.high, b.high, values)
        and _same(inner, other, values)
        for (a, inner), (b, other) in zip(general, special, strict=True)
    )


def _becomes(general: sympy.Expr, special: sympy.Expr, values: Values) -> bool:
    """If the values change the denominator, nothing may cancel: that could hide a pole."""
    if not general.free_symbols & values.keys():
        return bool(general == special)
    if special.is_infinite:
        return False
    top, bottom = (part.xreplace(values) for part in general.as_numer_denom())
    is_moved = bottom != general.as_numer_denom()[1]
    factor = sympy.cancel(bottom / sympy.denom(special)) if is_moved else sympy.S.One
    return bool(factor.is_number and factor != 0 and sympy.cancel(top / bottom - special) == 0)


def _pieces(layers: _Layers) -> Iterator[Cylinder]:
    if layers is None:
        yield ()
        return
    for span, inner in layers:
        yield from ((span, *rest) for rest in _pieces(inner))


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
