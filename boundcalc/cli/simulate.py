"""`simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from boundcalc.cli.options import BoundOptions, Output, given, option
from boundcalc.cli.plotting import PlotFile, check_plot_file, emit_with_plot
from boundcalc.cli.problem_options import ProblemOptions
from boundcalc.cli.running import Jobs, Scheduler, Seed, TrialCount, long_run, stop_status
from boundcalc.errors import InputError


def simulate(
    stated: ProblemOptions,
    output: Output,
    bounds: BoundOptions,
    trials: TrialCount = None,
    seed: Seed = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
    exact: Annotated[
        bool, typer.Option("--exact", help="Only exact trials, which can give a guarantee.")
    ] = False,
    save_trials: Annotated[
        Path | None, option("--save-trials", "FILE", "Write each trial as CSV.")
    ] = None,
    plot: PlotFile = None,
) -> None:
    """What really happens, and do the bounds cover it?"""
    from boundcalc.report.files import check_writable, write_whole
    from boundcalc.report.simulation import trials_csv
    from boundcalc.simulation import simulate as simulator

    check_plot_file(plot, output.file, save_trials)
    if save_trials:
        check_writable(save_trials)
        if output.file and output.file.resolve() == save_trials.resolve():
            raise InputError("--save-trials and --output name the same file")
    options = given(trials=trials, seed=seed, scheduler=scheduler, **bounds.keywords)
    problem = stated.problem()
    with long_run("trials") as progress:
        found = simulator.simulate(
            problem, jobs=jobs, resize=True, exact=exact, progress=progress, **options
        )
    # Neither a full disk nor a closed pipe may lose the other output of a long run.
    try:
        if save_trials and len(found.trials):
            write_whole(save_trials, trials_csv(found))
    finally:
        emit_with_plot(found, output, plot if len(found.trials) else None)
    unevaluated = bounds.failed(found.evaluation.rows)
    stopped = stop_status(found.stop_reason)
    raise typer.Exit(1 if found.contradicted or found.failures or unevaluated else stopped)
