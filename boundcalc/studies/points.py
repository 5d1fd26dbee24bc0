"""One point of a sweep. It keeps plain numbers, which are cheap to send between processes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from boundcalc.analysis.causes import Cause, GaveUp
from boundcalc.analysis.evaluation import Evaluation
from boundcalc.analysis.prediction import Predicted
from boundcalc.analysis.results import ResultSummary, best_of
from boundcalc.errors import BoundcalcError
from boundcalc.held_out.measurement import HeldOut
from boundcalc.model.estimator import Estimator
from boundcalc.numerics.numbers import Real
from boundcalc.theorems import catalog

if TYPE_CHECKING:  # `eval` uses a point for its CSV, and must not load the simulator for that.
    from boundcalc.studies.estimates import Simulated


@dataclass(frozen=True, kw_only=True)
class Point:
    """`error` says why there are no bounds here, and `simulation_error` why there are no trials."""

    variant: int = 0  # which of the sweep's problems it is of
    place: tuple[int, ...] = ()  # its index in each range
    outcomes: Mapping[str, ResultSummary] = field(default_factory=dict)
    omitted: Mapping[str, Cause] = field(default_factory=dict)
    best: Mapping[tuple[str, str], ResultSummary] = field(
        default_factory=dict
    )  # by subject, direction
    n: int | None = None
    estimator: Estimator | None = None
    estimator_note: str | None = None
    noise: Real | None = None
    null_risk: Real | None = None
    ball: Real | None = None
    held_out: HeldOut | None = None
    predicted: Predicted | None = None
    predicted_causes: tuple[Cause, ...] = ()  # why there is no prediction
    is_what_if: bool = False  # whether the constants are below the paper's
    error: BoundcalcError | None = None
    simulated: "Simulated | None" = None
    simulation_error: BoundcalcError | None = None

    def __getitem__(self, theorem_id: str) -> ResultSummary:
        """Every result has an outcome, even one that was not evaluated here."""
        if theorem_id in self.outcomes:
            return self.outcomes[theorem_id]
        theorem = catalog.theorem(theorem_id)
        if self.error is not None:
            return ResultSummary(
                theorem=theorem, status="failed", causes=(GaveUp(str(self.error)),)
            )
        causes = (self.omitted[theorem_id],) if theorem_id in self.omitted else ()
        return ResultSummary(theorem=theorem, status="not-met", causes=causes)


def point_of(evaluation: Evaluation, held_out: HeldOut | None = None) -> Point:
    """`held_out` is a measurement that was already made."""
    rows = evaluation.rows
    best = {
        claim: best_of(row for row in rows if (row.on, row.direction) == claim)
        for claim in {(row.on, row.direction) for row in rows}
    }
    return Point(
        outcomes={row.id: row.outcome for row in rows},
        omitted=evaluation.omitted,
        best={claim: row.outcome for claim, row in best.items() if row and row.bound is not None},
        n=evaluation.n,
        estimator=evaluation.estimator,
        estimator_note=evaluation.estimator_note,
        noise=evaluation.noise,
        null_risk=evaluation.null_risk,
        ball=evaluation.ball,
        held_out=held_out or evaluation.held_out,
        predicted=evaluation.predicted,
        predicted_causes=evaluation.predicted_causes,
        is_what_if=not evaluation.constants.proved,
    )
