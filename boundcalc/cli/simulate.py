"""`simulate`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from boundcalc.cli.options import BoundOptions, Output, given, option
from boundcalc.cli.plotting import Plotting
from boundcalc.cli.problem_options import ProblemOptions
from boundcalc.cli.running import (
    SIMULATION,
    Jobs,
    Scheduler,
    Seed,
    TrialCount,
    long_run,
    stop_status,
)

_EXACT = "Refuse approximate trials, which give no guarantee, even if exact ones are slow."
_SAVE = "Write each trial's risk and norm as CSV."


def simulate(
    stated: ProblemOptions,
    output: Output,
    bounds: BoundOptions,
    plotting: Plotting,
    trials: TrialCount = None,
    seed: Seed = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    exact: Annotated[
        bool, typer.Option("--exact", help=_EXACT, rich_help_panel=SIMULATION)
    ] = False,
    save_trials: Annotated[Path | None, option("--save-trials", "FILE", _SAVE, SIMULATION)] = None,
) -> None:
    """What really happens, and do the bounds cover it?"""
    from boundcalc.report.files import write_whole
    from boundcalc.report.simulation import trials_csv
    from boundcalc.simulation import simulate as simulator

    options = given(trials=trials, seed=seed, scheduler=scheduler, **bounds.keywords)
    problem = stated.problem()
    with long_run("trials") as progress:
        simulation = simulator.simulate(
            problem, jobs=jobs, resize=True, exact=exact, progress=progress, **options
        )
    # Neither a full disk nor a closed pipe may lose the other output of a long run.
    with ExitStack() as outputs:
        if len(simulation.trials):
            outputs.callback(plotting.draw, simulation)
        outputs.callback(output.emit, simulation)
        if save_trials and len(simulation.trials):
            write_whole(save_trials, trials_csv(simulation))
    unevaluated = bounds.failed(simulation.evaluation.rows)
    stopped = stop_status(simulation.stop_reason)
    is_bad = simulation.contradicted or simulation.failures or unevaluated
    raise typer.Exit(1 if is_bad else stopped)
