"""The values that `--vary` runs over, and the grid of problems that they make."""

import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice, product
from typing import Protocol, TypeAlias, TypeVar

from boundcalc.errors import InputError, did_you_mean
from boundcalc.expressions import tree
from boundcalc.expressions.enclosure import constant_value
from boundcalc.expressions.parser import RESERVED, Expression, Typed, parse_expression, quoted
from boundcalc.model.problem import Problem
from boundcalc.numerics.intervals import Undefined
from boundcalc.numerics.numbers import EXACT_COUNT, Real, as_float, high_precision, real

Values: TypeAlias = Typed | Iterable[Typed]
# As on the command line, "a=1:3:1/4" or several such; or {"a": "1:3:1/4", "b": [1, 2]}.
Vary: TypeAlias = str | Iterable[str] | Mapping[str, Values]

MOST_POINTS = 10_000
_FIELDS = ("n", "sigma", "delta", "ball", "split", "features", "penalty")
_ALIASES = {"σ": "sigma", "δ": "delta", "B": "ball", "k": "split"}
_FORMS = "A range is a,b,c or a:b:step or a:b:log50"
_IRRATIONAL_DIGITS = 12


@dataclass(frozen=True)
class Range:
    """`name` is n, sigma, delta, ball, split, features, penalty or a named parameter."""

    name: str
    values: tuple[Expression, ...]

    @cached_property
    def numbers(self) -> tuple[Real | None, ...]:
        """The values as numbers, for an axis. One that uses a name, such as sqrt(n), is None."""
        return tuple(None if v.node.names else _number(v, self.name) for v in self.values)

    @cached_property
    def cells(self) -> tuple[Real | str, ...]:
        """The values for a row: numbers, or text if they use a name. Whole ranges stay whole."""
        exact = [value.node.exact for value in self.values if value.node.exact is not None]
        is_whole = all(x.denominator == 1 and abs(x) <= EXACT_COUNT for x in exact)

        def cell(value: Expression, number: Real | None) -> Real | str:
            if is_whole and value.node.exact is not None:
                return int(value.node.exact)
            return value.text if number is None else as_float(number)

        return tuple(map(cell, self.values, self.numbers))


class _Placed(Protocol):
    @property
    def values(self) -> tuple[Expression, ...]: ...


Placed = TypeVar("Placed", bound=_Placed)


def assignments(vary: Vary, *, spare: Collection[str] = ()) -> dict[str, Values]:
    """The names, each with its range as it was given. Besides `spare` there are at most two."""
    texts = [vary] if isinstance(vary, str) else vary
    pairs = vary.items() if isinstance(vary, Mapping) else map(_assignment, texts)
    given = list(islice(pairs, 3 + len(spare)))
    names = [name for name, _ in given]
    if not names or sum(name not in spare for name in names) > 2:
        raise InputError(f"give one or two ranges with --vary, not {'more' if given else 0}")
    if len(set(names)) < len(names):
        raise InputError(f"{max(names, key=names.count)} is varied twice")
    return dict(given)


def parse_ranges(vary: Vary, problem: Problem) -> tuple[Range, ...]:
    """One or two ranges, each over something that the problem has."""
    ranges: list[Range] = []
    for name, values in assignments(vary).items():
        name = _known_name(name, problem)
        if ranges and ranges[0].name == name:
            raise InputError(f"{name} is varied twice")
        beside = len(ranges[0].values) if ranges else 1
        is_count = name == "features" and problem.is_field(name)
        ranges.append(parse_range(name, values, beside=beside, whole=is_count))
    return tuple(ranges)


def parse_range(name: str, values: Values, *, beside: int = 1, whole: bool = False) -> Range:
    """Both ends are included and duplicates dropped. Values of n are rounded, and so is a
    progression of splits, or of anything else that is `whole`.

    `beside` is the length of the grid's other range. Nothing is expanded beyond the limit.
    """
    role = f"the range of {name}"
    if isinstance(values, str) and ":" in values:
        parsed = _progression(values, role, whole=whole or name in ("n", "split"))
    else:
        if isinstance(values, str):
            values = values.split(",", MOST_POINTS)
        entries = list(
            islice(values if isinstance(values, Iterable) else [values], MOST_POINTS + 1)
        )
        _check_size(len(entries), role)
        parsed = (parse_expression(entry, f"a value in {role}") for entry in entries)
        if name == "n":
            parsed = (v if v.node.names else _rounded(v, role) for v in parsed)
    distinct: dict[tree.Node, Expression] = {}
    for value in parsed:
        distinct.setdefault(value.node, value)
        _check_size(beside * len(distinct), "the grid")
    if not distinct:
        raise InputError(f"{role} is empty")
    return Range(name, tuple(distinct.values()))


def grid(
    problem: Problem, ranges: Sequence[Range]
) -> Iterator[tuple[tuple[Expression, ...], Problem]]:
    """Each point's values with its problem. The last range moves fastest."""
    for values in product(*(each.values for each in ranges)):
        point = problem
        for each, value in zip(ranges, values, strict=True):
            point = point.with_value(each.name, value)
        yield values, point


def on_grid(ranges: Sequence[Range], done: Iterable[Placed]) -> list[Placed | None]:
    """What was done at each place of the grid, or None."""
    by_values = {tuple(value.text for value in point.values): point for point in done}
    return list(map(by_values.get, product(*([v.text for v in each.values] for each in ranges))))


def _assignment(text: str) -> tuple[str, Values]:
    name, equals, values = text.partition("=")
    if not (name.strip() and equals):
        raise InputError(f"--vary takes NAME=RANGE, not {quoted(text)}. {_FORMS}")
    return name.strip(), values


def _known_name(name: str, problem: Problem) -> str:
    parameters = sorted(problem.names() - RESERVED)
    if name in parameters or name in _FIELDS:
        return name
    if name in _ALIASES:
        return _ALIASES[name]
    hint = did_you_mean(name, [*parameters, *_FIELDS])
    raise InputError(f"cannot vary {quoted(name)}, since no expression uses it. {hint}")


def _progression(text: str, role: str, *, whole: bool) -> Iterator[Expression]:
    parts = text.split(":", 3)
    if len(parts) != 3:
        raise InputError(f"cannot read {role}, {quoted(text)}. {_FORMS}")
    start, end = (
        _fraction(parse_expression(part, f"an end of {role}"), role) for part in parts[:2]
    )
    if geometric := re.fullmatch(r"log\s*([0-9]{1,9})", parts[2].strip()):
        points = _geometric(start, end, int(geometric[1]), role, whole=whole)
    else:
        step = _fraction(parse_expression(parts[2], f"the step of {role}"), role)
        if step == 0 or (end - start) * step < 0:
            raise InputError(f"the step of {role} does not lead from its start to its end")
        steps = math.ceil((end - start) / step)
        _check_size(steps + 1, role)
        points = chain((start + j * step for j in range(steps)), [end])
    if whole:
        points = (Fraction(_nearest(point)) for point in points)
    return (_expression(point, as_fraction="/" in text) for point in points)


def _geometric(
    start: Fraction, end: Fraction, count: int, role: str, *, whole: bool
) -> Iterator[Fraction]:
    if count < 2 or start <= 0 or end <= 0:
        raise InputError(f"{role} is logarithmic, so it needs positive ends and at least 2 points")
    _check_size(count, role)
    for j in range(count):
        share = Fraction(j, count - 1)
        ratio = tree.power(tree.number(end / start), tree.number(share)).exact
        if ratio is not None:
            yield start * ratio
        else:
            point = real(start, high_precision) * real(end / start, high_precision) ** real(
                share, high_precision
            )
            yield Fraction(int(high_precision.nint(point))) if whole else _decimal(point)


def _check_size(points: int, what: str) -> None:
    if points > MOST_POINTS:
        raise InputError(f"{what} has more than {MOST_POINTS} points")


def _number(value: Expression, role: str) -> Real:
    try:
        return constant_value(value.node)
    except Undefined as cause:
        raise InputError(f"{quoted(value.text)} in {role} {cause}") from None


def _fraction(value: Expression, role: str) -> Fraction:
    if value.node.names:
        raise InputError(f"{quoted(value.text)} in {role} is not a number. {_FORMS}")
    number = _number(value, role)
    if number and not 0.9e-300 <= abs(number) <= 1.1e300:
        raise InputError(f"{quoted(value.text)} in {role} is outside 1e-300 to 1e300")
    return _decimal(number) if value.node.exact is None else value.node.exact


def _decimal(number: Real) -> Fraction:
    return Fraction(high_precision.nstr(high_precision.mpf(number), _IRRATIONAL_DIGITS))


def _nearest(value: Fraction) -> int:
    return math.floor(value + Fraction(1, 2))


def _rounded(value: Expression, role: str) -> Expression:
    exact = _fraction(value, role)
    if value.node.exact is not None and exact.denominator == 1:
        return value
    nearest = (
        _nearest(exact) if value.node.exact else int(high_precision.nint(_number(value, role)))
    )
    return _expression(Fraction(nearest), as_fraction=True)


def _expression(value: Fraction, *, as_fraction: bool) -> Expression:
    """The value, written as a decimal if the range was, and if that loses nothing."""
    decimal = Context(prec=30).divide(Decimal(value.numerator), Decimal(value.denominator))
    plain = as_fraction or value.denominator == 1 or Fraction(decimal) != value
    return Expression(str(value) if plain else str(decimal).lower(), tree.number(value))
