"""What a simulation found, and how each bound fared."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from boundcalc.analysis.evaluation import Evaluation
from boundcalc.analysis.results import Result
from boundcalc.calls import RowsById
from boundcalc.display import Plottable
from boundcalc.held_out.measurement import HeldOut
from boundcalc.model.problem import Problem
from boundcalc.numerics.numbers import Floats, Real
from boundcalc.simulation.trials import Trials
from boundcalc.simulation.validation import (
    Coverage,
    RiskSummary,
    Summary,
    TrialBounds,
    Verdict,
    summarise,
)


@dataclass(frozen=True)
class Check:
    """One row of the evaluation against the trials. `coverage` is None if it has no number."""

    result: Result
    coverage: Coverage | None
    lower_estimate: bool = False  # Whether the trials bound its subject only from below.
    untested_reason: str | None = None  # Why it is not tested, though it has a number.

    @property
    def id(self) -> str:
        return self.result.id

    @property
    def verdict(self) -> Verdict:
        return self.coverage.verdict if self.coverage else Verdict.NOT_TESTED

    @property
    def violations(self) -> int | None:
        return self.coverage.violations if self.coverage else None

    @property
    def ratio(self) -> Real | None:
        """The bound, or the what-if number, over the simulated quantile that it bounds."""
        if self.result.number is None or self.coverage is None or not self.coverage.quantile:
            return None
        return self.result.number / self.coverage.quantile


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Simulation(Plottable, RowsById[Check]):
    """The trials that `simulate` drew, and the test of each bound, which its id looks up.

    Attributes
    ----------
    risk, norm : Summary
        The `mean`, its `stderr` and the 1 − δ `quantile` of L(ŵ) and of ‖ŵ‖. The risk also has the
        `guarantee` and the `floor` that the trials give, or None.
    trials : Trials
        The arrays `risk`, `norm` and `euclidean_norm`, with NaN where a trial has a `failure`.
    worst_risk : Summary or None
        Of the worst interpolator in the ball, from `ball_trials`.
    contradicted : tuple of Check
        The guarantees that the trials contradict.
    approximations : tuple of str
        Why the trials lack the problem's exact law. It is empty if they have it.
    stop_reason : str or None
        Why the run was cut short.
    evaluation : Evaluation
        The bounds and the prediction.

    Examples
    --------
    >>> import boundcalc
    >>> simulation = boundcalc.simulate("junk-l2", trials=200, theorems="theorem-5")
    >>> str(simulation["theorem-5"].verdict), simulation["theorem-5"].violations
    ('covered', 0)
    """

    view = "simulation"

    problem: Problem
    evaluation: Evaluation
    delta: float
    named: tuple[str, ...]  # The results that were asked for by name.
    seed: int
    requested: int
    trials: Trials
    stop_reason: str | None
    held_out: HeldOut | None  # On the user's own rows, if they came with a response.
    method: str
    method_description: str
    approximations: tuple[str, ...]  # Empty when the trials have the problem's exact law.
    notes: tuple[str, ...]
    interpolates: bool  # False under a penalty, and for least squares.
    heavy_tailed: bool  # True where the risk has infinite variance.
    ball: float | None  # The radius for which the worst risk was computed.
    ball_trials: Trials  # Where it was sought: the first of `trials`, or draws of their own.
    ball_trials_are_apart: bool
    bounds: TrialBounds
    shift: float | None  # Relative, of the predicted risk, where Σ is simplified.
    worst_is_exact: bool
    trace: Real = field(repr=False)
    all_checks: tuple[Check, ...]  # Of upper bounds and floors. Iterating gives only the former.

    def _rows(self) -> dict[str, Check]:
        return {check.id: check for check in self.all_checks}

    def __iter__(self) -> Iterator[Check]:
        return (check for check in self.all_checks if check.result.direction == "upper")

    @property
    def interrupted(self) -> bool:
        return self.stop_reason is not None

    def trials_on(self, subject: str) -> Trials:
        """Those that have a value for what a result bounds."""
        return self.ball_trials if subject == "worst-risk" else self.trials

    def _summary(self, values: Floats) -> Summary:
        return summarise(values, self.trials.failed, delta=self.delta)

    @property
    def risk(self) -> RiskSummary:
        plain, bounds = self._summary(self.trials.risk), self.bounds
        return RiskSummary(**vars(plain), guarantee=bounds.guarantee, floor=bounds.floor)

    @property
    def norm(self) -> Summary:
        return self._summary(self.trials.norm)

    @property
    def worst_risk(self) -> Summary | None:
        """Its mean is over the trials whose ball holds an interpolator."""
        if self.ball is None:
            return None
        trials = self.ball_trials
        return summarise(trials.on("worst-risk"), trials.failed, delta=self.delta)

    @property
    def plug_in(self) -> Summary | None:
        """‖ŵ‖₂² Tr Σ/n, the curve in the paper's Figure 1. It is not a guarantee."""
        if self.evaluation.estimator.penalty or not self.trace < 1e100:
            return None
        return self._summary(self.trials.euclidean_norm**2 * float(self.trace / self.evaluation.n))

    @property
    def empty_balls(self) -> int | None:
        if self.ball is None:
            return None
        return int((np.isnan(self.ball_trials.on("worst-risk")) & ~self.ball_trials.failed).sum())

    @property
    def failures(self) -> dict[str, int]:
        """How many trials failed, for each reason."""
        runs = [self.trials, *[self.ball_trials] * self.ball_trials_are_apart]
        return dict(Counter(reason for run in runs for reason in run.failure[run.failed]))

    @property
    def contradicted(self) -> tuple[Check, ...]:
        return tuple(check for check in self.all_checks if check.verdict == Verdict.CONTRADICTED)
