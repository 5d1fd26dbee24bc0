"""Cuts the space of a few parameters into cells, on each of which a question has one answer.

The question is asked at a point, with the parameters as symbols, and each sign that it relies on
is recorded. Its answer then holds between the nearest roots of those polynomials in the last
parameter. The rest of that line is treated likewise, with each root put in exactly. That the roots
keep their order is again a matter of signs, in the earlier parameters, and so on outwards.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cmp_to_key, lru_cache
from itertools import count
from typing import Any, Generic, NamedTuple, TypeVar

import sympy

from boundcalc.asymptotic.region.signs import OnBoundary, SignRecorder, Values
from boundcalc.expressions.constants import Undecided, lowest_terms, sign

Answer = TypeVar("Answer")

# Far from any simple fraction, so that a sample is on no boundary but by accident.
_SHARES = tuple(sympy.Rational(*pair) for pair in ((4729, 10007), (5563, 10009), (4253, 10037)))
_MOST_ATTEMPTS = 3


class ParameterCell(NamedTuple):
    """An open interval of one parameter, or a single value if the ends are equal. The ends are
    functions of the earlier parameters. `inside` is the cells of the next one, or the answer."""

    low: sympy.Expr
    high: sympy.Expr
    inside: object


@dataclass
class _AnswerTree:
    """Earlier answers, each at the end of the path of the signs that it rests on."""

    branches: dict[sympy.Expr, dict[int, _AnswerTree]] = field(default_factory=dict)
    answers: list[object] = field(default_factory=list)

    def add(self, signs: Mapping[sympy.Expr, int], answer: object) -> None:
        node = self
        for expression, noted in signs.items():
            node = node.branches.setdefault(expression, {}).setdefault(noted, _AnswerTree())
        node.answers.append(answer)

    def matches(
        self, sign_of: Callable[[sympy.Expr], int], path: tuple[sympy.Expr, ...] = ()
    ) -> Iterator[tuple[object, tuple[sympy.Expr, ...]]]:
        """The answers whose signs all hold, each with the expressions on its path."""
        yield from ((answer, path) for answer in self.answers)
        for expression, by_sign in self.branches.items():
            with suppress(Undecided):
                if branch := by_sign.get(sign_of(expression)):
                    yield from branch.matches(sign_of, (*path, expression))


@dataclass
class Decomposition(Generic[Answer]):
    """`ask` gets the parameters that are fixed, in terms of the others, and the source of signs.
    `give_up` makes the answer for a part that cannot be cut, or not before the `deadline`."""

    ask: Callable[[Values, SignRecorder], Answer]
    give_up: Callable[[Undecided], Answer]
    deadline: float
    parts_given_up: int = 0
    known: _AnswerTree = field(default_factory=_AnswerTree)

    def cells(self, parameters: Sequence[sympy.Symbol]) -> object:
        self.parts_given_up = 0
        return self._cut(parameters, SignRecorder({}), {})

    def _cut(
        self, parameters: Sequence[sympy.Symbol], outer: SignRecorder, fixed: Values
    ) -> object:
        if not parameters:
            return self._answer(outer, fixed)
        cells, left = [], [(-sympy.oo, sympy.oo)]
        while left:
            low, high = left.pop()
            if time.monotonic() > self.deadline:
                late = Undecided("a part within the time limit")
                cells.append(self._left_open(parameters, low, high, late))
                continue
            if low == high:
                inside = self._cut(parameters[1:], outer, {**fixed, parameters[0]: low})
                cells.append(ParameterCell(low, high, inside))
                continue
            cells.append(cell := self._open_cell(parameters, outer, fixed, low, high))
            left += [(low, cell.low), (cell.low, cell.low)] * (cell.low != low)
            left += [(cell.high, high), (cell.high, cell.high)] * (cell.high != high)
        rank = _rank(outer.point)
        return sorted(cells, key=lambda cell: (rank(cell.low), cell.low != cell.high))

    def _open_cell(
        self,
        parameters: Sequence[sympy.Symbol],
        outer: SignRecorder,
        fixed: Values,
        low: sympy.Expr,
        high: sympy.Expr,
    ) -> ParameterCell:
        """Some open cell between low and high."""
        x, ends = parameters[0], (_at(low, outer.point), _at(high, outer.point))
        for attempt in range(_MOST_ATTEMPTS):
            sample = between(*ends, _SHARES[len(parameters) - 1] / (1 + attempt))
            inner = SignRecorder({**outer.point, x: sample})
            with suppress(OnBoundary):
                inside = self._cut(parameters[1:], inner, fixed)
                break
        else:
            return self._left_open(parameters, low, high, Undecided("where a boundary lies"))
        try:
            roots = [root for p in inner.asked for root in _roots(p, x, outer)]
            below = [root for root in roots if _at(root, outer.point) < sample]
            above = [root for root in roots if root not in below]
            return ParameterCell(
                _nearest(low, below, 1, outer), _nearest(high, above, -1, outer), inside
            )
        except Undecided as obstacle:
            return self._left_open(parameters, low, high, obstacle)

    def _left_open(
        self, parameters: Sequence[sympy.Symbol], low: sympy.Expr, high: sympy.Expr, why: Undecided
    ) -> ParameterCell:
        self.parts_given_up += 1
        return ParameterCell(low, high, throughout(self.give_up(why), len(parameters) - 1))

    def _answer(self, signs: SignRecorder, fixed: Values) -> object:
        place = {**signs.point, **{x: _at(value, signs.point) for x, value in fixed.items()}}
        sign_here = lru_cache(None)(lambda relation: sign(relation.xreplace(place)))
        for answer, relations in self.known.matches(sign_here):
            with suppress(Undecided):
                # These hold at the sample, and are asked again so as to hold around it.
                for relation in relations:
                    signs(relation.xreplace(fixed))
                return answer
        own = SignRecorder(signs.point)
        for value in fixed.values():
            own(sympy.denom(value))
        answer = self.ask(fixed, own)
        self.known.add({x - value: 0 for x, value in fixed.items()} | own.asked, answer)
        signs.asked.update(own.asked)
        return answer


def leaves(inside: object, parameters: Sequence[sympy.Symbol]) -> Iterator[tuple[Any, Values]]:
    """Each answer, with the parameters that are fixed on its cell."""
    if not isinstance(inside, list):
        yield inside, {}
        return
    for low, high, deeper in inside:
        for answer, fixed in leaves(deeper, parameters[1:]):
            yield answer, {parameters[0]: low, **fixed} if low == high else fixed


def throughout(answer: object, dimension: int) -> object:
    """The cells of a space with one answer."""
    return (
        [ParameterCell(-sympy.oo, sympy.oo, throughout(answer, dimension - 1))]
        if dimension
        else answer
    )


def _at(end: sympy.Expr, point: Values) -> sympy.Expr:
    return end.xreplace(point) if point else end


def _rank(point: Values) -> Callable[[sympy.Expr], Any]:
    """A key that orders ends exactly, even equal ones that are written differently."""

    def compare(a: sympy.Expr, b: sympy.Expr) -> int:
        if a.is_infinite or b.is_infinite:
            return 0 if a == b else int(sympy.sign(a if a.is_infinite else -b))
        return sign(_at(a, point) - _at(b, point))

    return cmp_to_key(compare)


def between(low: sympy.Expr, high: sympy.Expr, share: sympy.Expr = _SHARES[0]) -> sympy.Expr:
    """A rational number strictly between two constants, either of which may be infinite."""
    if low.is_infinite:
        low = sympy.S.Zero if high.is_infinite else high - 1
    inside = low + share * (1 if high.is_infinite else high - low)
    guesses = (sympy.Rational(str(inside.evalf(digits))) for digits in count(12, 12))
    return inside if inside.is_Rational else next(guess for guess in guesses if low < guess < high)


def _roots(polynomial: sympy.Expr, x: sympy.Symbol, outer: SignRecorder) -> list[sympy.Expr]:
    if not polynomial.has(x):
        outer.note(polynomial)
        return []
    slope, roots = _solved(polynomial, x)
    outer(slope)
    return roots


@lru_cache(maxsize=4096)
def _solved(polynomial: sympy.Expr, x: sympy.Symbol) -> tuple[sympy.Expr, list[sympy.Expr]]:
    """The leading coefficient in x, and the real roots."""
    in_x = sympy.Poly(polynomial, x)
    if in_x.degree() == 1:
        return in_x.LC(), [lowest_terms(-in_x.TC() / in_x.LC())]
    if not all(c.is_Rational for c in in_x.coeffs()):
        raise Undecided(f"the curved boundary {polynomial} = 0")
    return in_x.LC(), in_x.real_roots()


def _nearest(
    end: sympy.Expr, roots: list[sympy.Expr], side: int, outer: SignRecorder
) -> sympy.Expr:
    """The largest for side +1, the least for −1. It is compared with each other one on record."""
    candidates = [end, *roots]
    nearest = (max if side > 0 else min)(candidates, key=_rank(outer.point))
    for candidate in candidates:
        if candidate != nearest and not candidate.is_infinite:
            outer(nearest - candidate)
    return nearest
