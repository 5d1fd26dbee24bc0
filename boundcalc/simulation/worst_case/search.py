"""In which trials the worst risk in the ball is sought. It costs several times the trial itself."""

from collections.abc import Iterable
from dataclasses import dataclass

from boundcalc.analysis.evaluation import NO_RESULT, Evaluation
from boundcalc.model.problem import Problem
from boundcalc.simulation.planning import Plan, duration, worst_case_plan
from boundcalc.simulation.translation import Unsimulable
from boundcalc.theorems import catalog

_LARGEST_BALL = 1e140
# Unless it was asked for, the search gets this share of the trials' own time, or these seconds.
_SHARE, _LEAST_SECONDS = 1 / 3, 3.0
_HOW_TO_ASK = "-B, or --theorem with a row over the ball,"


@dataclass(frozen=True)
class BallSearch:
    """It takes the first `count` trials of the run, or so many of a `separate` plan.

    If there are none though a row needs them, `untested_reason` says why.
    """

    radius: float | None = None
    count: int = 0
    seconds: float = 0.0  # For each.
    separate: Plan | None = None
    note: str | None = None
    untested_reason: str | None = None

    @property
    def radii(self) -> tuple[float, ...]:
        return () if self.radius is None else (self.radius,)


def is_asked_for(problem: Problem, theorems: Iterable[str]) -> bool:
    return "ball" not in problem.defaults or any(
        catalog.theorem(name).on == "worst-risk" for name in theorems if name != NO_RESULT
    )


def radius_of(evaluation: Evaluation) -> float | None:
    """The ball's radius, if a bound over the ball needs testing, or the user chose one."""
    wanted = "ball" not in evaluation.problem.defaults or any(
        result.on == "worst-risk" and result.number is not None for result in evaluation
    )
    if not wanted or evaluation.ball is None or evaluation.ball > _LARGEST_BALL:
        return None
    if evaluation.estimator.penalty:  # The ball holds interpolators, which are not simulated then.
        return None
    return float(evaluation.ball)


def search_for(chosen: Plan, radius: float | None, *, trials: int, asked: bool) -> BallSearch:
    if radius is None:
        return BallSearch()
    separate, seconds = None, chosen.method.ball_seconds
    if seconds is None:
        try:
            separate = worst_case_plan(chosen.instance)
        except Unsimulable:
            return BallSearch(untested_reason="no sampler can find the worst case at this size")
        if separate.approximations and not chosen.approximations:
            return BallSearch(untested_reason="no exact sampler can find the worst case")
        seconds = separate.method.trial_seconds(1)
    allowed = max(_SHARE * trials * chosen.method.seconds, _LEAST_SECONDS)
    count = trials if asked or trials * seconds <= allowed else int(allowed / seconds)
    if not count:
        return BallSearch(
            untested_reason=f"the worst case takes about {duration(seconds)} a trial. "
            f"{_HOW_TO_ASK} asks for it"
        )
    size = (separate or chosen).method.batch_size
    count, note = min(-(-count // size) * size, trials), None  # A batch is searched whole.
    if separate or count < trials:
        which = (
            f"separate trials by the method {separate.method.name}" if separate else "of the trials"
        )
        note = f"The worst case is sought in {count:,} {which}. {_HOW_TO_ASK} asks for it in all."
        note = " ".join([note, *(separate.approximations if separate else ())])
    return BallSearch(radius, count, seconds, separate, note)
