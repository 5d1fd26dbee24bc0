"""`phase_diagram`: the verdict and the outcome of `asymptotics` on a grid of parameters."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from boundcalc.asymptotic.family import DEFAULT_TIMEOUT, Asymptotics, decide_family, parse_timeout
from boundcalc.asymptotic.outcome.record import Outcome
from boundcalc.asymptotic.trees import FAMILY_FIELDS
from boundcalc.asymptotic.verdict import Verdict
from boundcalc.asymptotic.worker import TimeLimit, Worker, WorkerKilled
from boundcalc.display import Plottable
from boundcalc.errors import BoundcalcError, InputError
from boundcalc.expressions.parser import Expression, Typed
from boundcalc.inputs.commands import command
from boundcalc.model.problem import Problem
from boundcalc.simulation.running.gathering import Progress, Stream, counter, gather
from boundcalc.studies.ranges import Range, Vary, grid, on_grid, parse_ranges

Member = TypeVar("Member")
NOT_JUDGED = "Not judged: "  # starts the reason of a point that is invalid or breaks an assumption


@dataclass(frozen=True)
class PhaseCell:
    values: tuple[Expression, ...]  # one from each range
    result: Asymptotics


@dataclass(frozen=True, kw_only=True, repr=False)
class PhaseDiagram(Plottable):
    """The answers of `asymptotics` on a grid. `plot()` draws them.

    Attributes
    ----------
    verdicts, outcomes : list of lists
        A row for each value of the first range, and a column for each of the second, if any. A
        point that was not finished has None.
    cells : tuple
        The `values` and the `result` of each point done, with the last range running fastest.
    interrupted : bool
        Whether the run was cut short. `stop_reason` then says why.

    Examples
    --------
    >>> import boundcalc
    >>> diagram = boundcalc.phase_diagram("kernel", {"a": "2,3"})
    >>> [cell.result.outcome.tuned_rate for cell in diagram]
    [log(n)**(1/5)/n**(4/5), log(n)**(1/7)/n**(6/7)]
    """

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
        return math.prod(len(varied.values) for varied in self.ranges)

    @property
    def verdicts(self) -> list[list[Verdict | None]]:
        return self.arranged(lambda result: result.verdict)

    @property
    def outcomes(self) -> list[list[Outcome | None]]:
        return self.arranged(lambda result: result.outcome)

    def arranged(self, member: Callable[[Asymptotics], Member]) -> list[list[Member | None]]:
        width = self.size // len(self.ranges[0].values)
        flat = [member(cell.result) if cell else None for cell in on_grid(self.ranges, self.cells)]
        return [flat[start : start + width] for start in range(0, len(flat), width)]


@command
def phase_diagram(
    problem: Problem,
    vary: Vary,
    *,
    assume: str | Iterable[str] = (),
    timeout: Typed = DEFAULT_TIMEOUT,
    progress: Progress | None = None,
) -> PhaseDiagram:
    """Runs `asymptotics` over one or two ranges. Ctrl-C ends the run with the points done.

    Parameters
    ----------
    problem : Problem or str
        A family in n, or a recipe.
    vary : dict, str or list of str
        Ranges of parameters, sigma, split or penalty, such as {"a": "1/4,1/2", "p": "1:3:1/4"}.
    assume : str or list of str
        Conditions on the parameters. A point that breaks one, or is no valid family, is
        "undecided", with the cause.
    timeout : number
        Seconds for each family.
    progress : function, optional
        It is called with the number of points done, and their total.

    Returns
    -------
    PhaseDiagram

    Examples
    --------
    >>> import boundcalc
    >>> junk = boundcalc.problem(spectrum="5: 1; n^p: 1/n")
    >>> boundcalc.phase_diagram(junk, {"p": "1,3/2,2"}).verdicts
    [['no-split'], ['consistent'], ['no-split']]
    """
    with Worker() as worker:
        return decide_grid(
            worker, problem.assuming(assume), vary, timeout=timeout, progress=progress
        )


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
    relevant = {*problem.names(*FAMILY_FIELDS), "sigma", "split", "penalty", "features"} - {"n"}
    for name in (varied.name for varied in ranges):
        if name not in relevant:
            raise InputError(f"varying {name} cannot change what happens as n → ∞")
    advance = counter(progress, math.prod(len(varied.values) for varied in ranges))
    done = gather(
        _cells(worker, problem, ranges, parse_timeout(timeout)), lambda _: advance(1), gaps=True
    )
    return PhaseDiagram(
        problem=problem, ranges=ranges, cells=tuple(done.values), stop_reason=done.stop_reason
    )


def _cells(
    worker: Worker, problem: Problem, ranges: tuple[Range, ...], seconds: float
) -> Stream[PhaseCell]:
    """A killed worker costs one point, since the next may need less memory."""
    killed, errors = None, []
    for place, (values, point) in enumerate(grid(problem, ranges)):
        try:
            result = decide_family(TimeLimit(worker, seconds), point)
        except WorkerKilled as error:
            killed = error
            continue
        except BoundcalcError as error:
            errors.append(error)
            result = Asymptotics(problem=point, verdict="undecided", reason=f"{NOT_JUDGED}{error}")
        yield place, PhaseCell(values, result)
    if killed:
        raise killed
    if len(errors) > place:
        raise errors[0]
