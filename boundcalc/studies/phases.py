"""`phase_diagram`: the verdict and the outcome of `asymptotics` on a grid of parameters."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from boundcalc.asymptotic.family import (
    DEFAULT_TIMEOUT,
    Asymptotics,
    answer,
    decide_family,
)
from boundcalc.asymptotic.outcome.record import Outcome
from boundcalc.asymptotic.verdict import Decision, Verdict
from boundcalc.asymptotic.worker import Worker, WorkerKilled
from boundcalc.display import Renderable
from boundcalc.errors import BoundcalcError, InputError
from boundcalc.expressions.parser import Expression, Typed
from boundcalc.inputs.commands import command
from boundcalc.model.problem import Problem
from boundcalc.simulation.running.gathering import Progress, Stream, counter, gather
from boundcalc.studies.ranges import Range, Vary, grid, on_grid, parse_ranges

Member = TypeVar("Member")


@dataclass(frozen=True)
class PhaseCell:
    values: tuple[Expression, ...]  # one from each range
    result: Asymptotics


@dataclass(frozen=True, kw_only=True, repr=False)
class PhaseDiagram(Renderable):
    """The cells run through the last range fastest. If `interrupted`, some are missing."""

    view = "phases"

    problem: Problem
    ranges: tuple[Range, ...]
    cells: tuple[PhaseCell, ...]
    stop_reason: str | None = None

    def __iter__(self) -> Iterator[PhaseCell]:
        return iter(self.cells)

    @property
    def interrupted(self) -> bool:
        return self.stop_reason is not None

    @property
    def size(self) -> int:
        """How many points were asked for."""
        return math.prod(len(found.values) for found in self.ranges)

    @property
    def verdicts(self) -> list[list[Verdict | None]]:
        """A row for each value of the first range, and a column for each of the second, if any.

        A point that was not finished has None.
        """
        return self.arranged(lambda found: found.verdict)

    @property
    def outcomes(self) -> list[list[Outcome | None]]:
        """Laid out as the verdicts are."""
        return self.arranged(lambda found: found.outcome)

    def arranged(self, member: Callable[[Asymptotics], Member]) -> list[list[Member | None]]:
        width = self.size // len(self.ranges[0].values)
        flat = [member(cell.result) if cell else None for cell in on_grid(self.ranges, self.cells)]
        return [flat[start : start + width] for start in range(0, len(flat), width)]


@command
def phase_diagram(
    problem: Problem,
    vary: Vary,
    *,
    timeout: Typed = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> PhaseDiagram:
    """The verdicts over one or two ranges, such as {"a": "1/4,1/2", "p": "1:3:1/4"}.

    `timeout` is for each family. A point that is not a valid family is "undecided", with the cause.
    Ctrl-C ends the run with the points done.
    """
    with Worker() as worker:
        return decide_grid(worker, problem, vary, timeout=timeout, progress=progress)


def decide_grid(
    worker: Worker,
    problem: Problem,
    vary: Vary,
    *,
    timeout: Typed,
    progress: Progress | None = None,
) -> PhaseDiagram:
    """`phase_diagram`, on a worker that is already running."""
    ranges = parse_ranges(vary, problem)
    for name in (found.name for found in ranges):
        if name not in problem.names("spectrum", "signal", "sigma", "split") - {"n"} | {
            "sigma",
            "split",
            "features",
        }:
            raise InputError(f"varying {name} cannot change what happens as n → ∞")
    advance = counter(progress, math.prod(len(found.values) for found in ranges))
    done = gather(_cells(worker, problem, ranges, timeout), lambda _: advance(1), gaps=True)
    return PhaseDiagram(
        problem=problem, ranges=ranges, cells=tuple(done.values), stop_reason=done.stop_reason
    )


def _cells(
    worker: Worker, problem: Problem, ranges: tuple[Range, ...], timeout: Typed
) -> Stream[PhaseCell]:
    """A killed worker costs one point, since the next may need less memory."""
    killed, errors = None, []
    for place, (values, point) in enumerate(grid(problem, ranges)):
        try:
            result = decide_family(worker, point, timeout=timeout)
        except WorkerKilled as error:
            killed = error
            continue
        except BoundcalcError as error:
            errors.append(error)
            result = answer(
                point, Decision(verdict="undecided", reason=f"Not for_large_n: {error}")
            )
        yield place, PhaseCell(values, result)
    if killed:
        raise killed
    if len(errors) > place:
        raise errors[0]
