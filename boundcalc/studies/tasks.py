"""The work at one point of a sweep, which may run in another process."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from boundcalc.analysis.causes import GaveUp
from boundcalc.analysis.evaluation import evaluate
from boundcalc.errors import BoundcalcError, ComputationError, InputError
from boundcalc.model.instance import Instance
from boundcalc.model.problem import Problem
from boundcalc.simulation.results import Simulation
from boundcalc.simulation.running.gathering import Failure
from boundcalc.studies.estimates import summarised
from boundcalc.studies.points import Point, point_of
from boundcalc.studies.variants import Variant


@dataclass(frozen=True, kw_only=True)
class SweepTask:
    """`evaluating` holds keywords of `evaluate`, and `simulating` those of `simulate`, if any."""

    variants: tuple[Variant, ...]
    evaluating: Mapping[str, Any]
    simulating: Mapping[str, Any] | None
    workers: int

    def __call__(self, job: tuple[int, tuple[int, ...]]) -> Point:
        """Whatever goes wrong fails this point alone."""
        variant, place = job
        try:
            point = self._point(self.variants[variant].problem_at(place))
        except Exception as cause:  # noqa: BLE001
            error = _for_user(cause)
            point = Point(error=error, predicted_causes=(GaveUp(str(error)),))
        return replace(point, variant=variant, place=place)

    def _point(self, problem: Problem) -> Point:
        if self.simulating is None:
            return point_of(evaluate(problem, **self.evaluating))
        # The samplers are slow to load, and most sweeps need none.
        from boundcalc.simulation.simulate import run_options

        # A bad option is bad input, and must not pass for a refused simulation.
        run_options(Instance(problem), **self.simulating)
        try:
            simulation = self._simulation(problem, self.simulating)
            point = point_of(simulation.evaluation, simulation.held_out)
            return replace(point, simulated=summarised(simulation))
        except Exception as cause:  # noqa: BLE001
            error = _for_user(cause)
        return replace(point_of(evaluate(problem, **self.evaluating)), simulation_error=error)

    def _simulation(self, problem: Problem, options: Mapping[str, Any]) -> Simulation:
        from boundcalc.simulation.planning import plan
        from boundcalc.simulation.simulate import simulate

        if self.workers > 1:
            plan(problem, workers=self.workers)  # The other workers need as much memory.
        simulation = simulate(problem, **options, **self.evaluating)
        if isinstance(simulation.stop_reason, Failure):
            raise ComputationError(simulation.stop_reason)
        if simulation.interrupted:  # The signal was meant for the whole sweep.
            raise KeyboardInterrupt(simulation.stop_reason)
        return simulation


def _for_user(error: Exception) -> BoundcalcError:
    """A new error, because the frames in a traceback would keep the point's arrays alive."""
    if isinstance(error, BoundcalcError):
        return (InputError if isinstance(error, InputError) else ComputationError)(str(error))
    if isinstance(error, MemoryError):
        return ComputationError("memory ran out")
    return ComputationError(f"boundcalc met an unexpected {type(error).__name__}: {error}")
