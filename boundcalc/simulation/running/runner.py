"""Running a design's trials in seeded batches."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from boundcalc.simulation.design import Design
from boundcalc.simulation.running.gathering import Progress, counter
from boundcalc.simulation.running.parallel import ordered_map
from boundcalc.simulation.samplers.base import Method
from boundcalc.simulation.samplers.draws import generator
from boundcalc.simulation.trials import Trials

MOST_TRIALS = 10**7
_TASK_SECONDS = 0.2
_USUAL_TRIALS = (10_000, 2000, 1000, 400, 200, 125, 40, 20)  # 125 give a guarantee at δ = 0.05.
_USUAL_SECONDS = 15


@dataclass(frozen=True)
class Run:
    trials: Trials
    stop_reason: str | None


def usual_trials(method: Method, balls: int) -> int:
    """The most trials that take about a quarter of a minute, and at least 20.

    The estimate is fixed, since a count that depended on the clock would give no guarantee.
    """
    affordable = _USUAL_SECONDS / method.trial_seconds(balls)
    return next((count for count in _USUAL_TRIALS if count <= affordable), _USUAL_TRIALS[-1])


def run_trials(
    design: Design,
    method: Method,
    *,
    trials: int,
    seed: int,
    radii: tuple[float, ...] = (),
    searched: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Run:
    """Batch b always draws from the stream (seed, b), so a longer run extends a shorter one.

    Worst cases are sought in the batches of the first `searched` trials, or else in all. A run
    that is cut short keeps no batch beyond a gap, since that would favour quick trials.
    """
    size = method.batch_size
    batches = -(-trials // size)
    with_balls = batches if searched is None else min(-(-searched // size), batches)
    tasks: list[tuple[range, bool]] = []
    for first, last, balls in ((0, with_balls, len(radii)), (with_balls, batches, 0)):
        step = max(1, int(_TASK_SECONDS / (size * method.trial_seconds(balls))))
        tasks += [(range(b, min(b + step, last)), balls > 0) for b in range(first, last, step)]
    advance = counter(progress, trials)
    work = partial(_run_batches, design.with_listed(method.to_list), method, seed, radii)
    gathered = ordered_map(
        work, tasks, jobs=jobs, scheduler=scheduler, on_value=lambda part: advance(len(part))
    )
    joined = Trials.joined([Trials.blank(0, len(radii)), *gathered.values])
    return Run(joined.first(trials), gathered.stop_reason)


def _run_batches(
    design: Design, method: Method, seed: int, radii: tuple[float, ...], task: tuple[range, bool]
) -> Trials:
    batches, with_balls = task
    wanted = radii if with_balls else ()
    trials = Trials.joined([_run_batch(design, method, seed, wanted, batch) for batch in batches])
    if with_balls:
        return trials
    return replace(trials, worst_risk=np.full((len(trials), len(radii)), np.nan))


def _run_batch(
    design: Design, method: Method, seed: int, radii: tuple[float, ...], batch: int
) -> Trials:
    # An overflow shows in the outcome, where it is counted as a failure.
    with np.errstate(all="ignore"):
        try:
            trials = method.draw(design, generator(seed, batch), method.batch_size, radii)
        except np.linalg.LinAlgError:
            trials = Trials.blank(method.batch_size, len(radii))
    unknown = ~np.isfinite(trials.risk + trials.norm) & ~trials.failed
    trials.fail(unknown, "the numbers left the range or the precision of float64")
    return trials
