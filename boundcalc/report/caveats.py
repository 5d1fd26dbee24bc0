"""What a reader must know beside a bound, worded once for every command."""

from typing import Protocol

from boundcalc.geometry.base import Norm
from boundcalc.model.numbers import Real
from boundcalc.model.problem import LEAST_NORM_BOUND, Problem
from boundcalc.report.document import Line, Math
from boundcalc.report.numbers import number, upper_bound


class Row(Protocol):
    @property
    def number(self) -> Real: ...
    @property
    def bound(self) -> Real: ...
    @property
    def may_be_empty(self) -> bool: ...


class Scale(Protocol):
    """σ² and the risk of w = 0."""

    @property
    def noise(self) -> Real: ...
    @property
    def null_risk(self) -> Real: ...


def set_word(problem: Problem) -> str:
    return "the ball" if isinstance(problem.body, Norm) else "the set"


def radius(problem: Problem, ball: Real) -> Math:
    """Bmin is rounded up like the bound that it is, so that it can be typed back in."""
    is_bound = ball is not None and LEAST_NORM_BOUND in problem.names("ball")
    return upper_bound(ball) if is_bound else number(ball, 7)


def emptiness(row: Row, scale: Scale, where: str) -> str | None:
    if row.number is None or not row.may_be_empty:
        return None
    # No w has a risk below σ², so wherever such a bound is true there is no interpolator.
    if row.bound is not None and row.bound < scale.noise:
        return f"{where} is empty, as the bound is below σ²"
    return f"{where} may be empty"


def is_useless(row: Row, on: str, scale: Scale) -> bool:
    if on == "norm" or row.bound is None or scale.null_risk is None:
        return False
    return bool(row.bound >= scale.null_risk)


def caveats(row: Row, on: str, scale: Scale, where: str) -> list[Line]:
    notes: list[Line] = []
    if row.bound is None and row.number is not None:
        notes.append(("would be ", upper_bound(row.number)))
    if empty := emptiness(row, scale, where):
        notes.append(empty)
    if is_useless(row, on, scale):
        notes.append("no better than w = 0")
    return notes
