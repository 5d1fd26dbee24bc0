"""`phase_diagram`: the verdict of `asymptotics` on a grid of parameters."""

from collections.abc import Iterator
from dataclasses import dataclass

from boundcalc.analysis.asymptotics.family import (
    DEFAULT_TIMEOUT,
    Asymptotics,
    answer,
    decide_family,
)
from boundcalc.analysis.asymptotics.verdict import Decision, Verdict
from boundcalc.analysis.asymptotics.worker import Worker
from boundcalc.display import Renderable
from boundcalc.errors import BoundcalcError, InputError
from boundcalc.model.parser import Expression, Typed
from boundcalc.model.problem import Problem
from boundcalc.studies.ranges import Range, Vary, grid, parse_ranges


@dataclass(frozen=True)
class Cell:
    values: tuple[Expression, ...]  # one from each range
    result: Asymptotics


@dataclass(frozen=True, kw_only=True, repr=False)
class PhaseDiagram(Renderable):
    """The cells run through the last range fastest."""

    view = "phases"

    problem: Problem
    ranges: tuple[Range, ...]
    cells: tuple[Cell, ...]

    def __iter__(self) -> Iterator[Cell]:
        return iter(self.cells)

    @property
    def verdicts(self) -> list[list[Verdict]]:
        """A row for each value of the first range, and a column for each of the second, if any."""
        width = len(self.cells) // len(self.ranges[0].values)
        flat = [cell.result.verdict for cell in self.cells]
        return [flat[start : start + width] for start in range(0, len(flat), width)]


def phase_diagram(
    problem: Problem, vary: Vary, *, timeout: Typed = DEFAULT_TIMEOUT
) -> PhaseDiagram:
    """The verdicts over one or two ranges, such as {"a": "1/4,1/2", "p": "1:3:1/4"}.

    `timeout` is for each family. A point that is not a valid family is "undecided", with the cause.
    """
    with Worker() as worker:
        return decide_grid(worker, problem, vary, timeout=timeout)


def decide_grid(worker: Worker, problem: Problem, vary: Vary, *, timeout: Typed) -> PhaseDiagram:
    """`phase_diagram`, on a worker that is already running."""
    ranges = parse_ranges(vary, problem)
    for name in (found.name for found in ranges):
        if name not in problem.names("spectrum", "signal", "sigma", "split") - {"n"} | {
            "sigma",
            "split",
        }:
            raise InputError(f"varying {name} cannot change what happens as n → ∞")
    cells, errors = [], []
    for values, point in grid(problem, ranges):
        try:
            result = decide_family(worker, point, timeout=timeout)
        except BoundcalcError as error:
            errors.append(error)
            result = answer(point, Decision(verdict="undecided", reason=f"Not judged: {error}"))
        cells.append(Cell(values, result))
    if len(errors) == len(cells):
        raise errors[0]
    return PhaseDiagram(problem=problem, ranges=ranges, cells=tuple(cells))
