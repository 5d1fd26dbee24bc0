"""`asymptotics`."""

from typing import Annotated

import typer

from boundcalc.cli.options import Output, option
from boundcalc.cli.plotting import PlotFile, check_plot_file, emit_with_plot
from boundcalc.cli.problem_options import ProblemOptions
from boundcalc.cli.running import long_run, stop_status
from boundcalc.errors import InputError


def asymptotics(
    stated: ProblemOptions,
    output: Output,
    vary: Annotated[
        list[str] | None,
        option("--vary", "NAME=RANGE", "a,b,c or a:b:step or a:b:log50. Up to two."),
    ] = None,
    numeric: Annotated[
        bool, option("--numeric", help="Add the conditions and the prediction at growing n.")
    ] = False,
    timeout: Annotated[
        str, option("--timeout", "X", "Seconds for each family. Default 20.")
    ] = "20",
    plot: PlotFile = None,
) -> None:
    """Benign, tempered or catastrophic as n → ∞, and for which exponents?"""
    from boundcalc.asymptotic.worker import Worker, importing

    if vary and numeric:
        raise InputError("--numeric illustrates one family: use --set in place of --vary")
    check_plot_file(plot, output.file)
    # The worker loads sympy while this process does.
    with Worker() as worker:
        with importing():
            from boundcalc.asymptotic.family import study_family
            from boundcalc.asymptotic.trees import free_exponents
            from boundcalc.studies.phases import decide_grid

            problem = stated.problem()
        if not vary:
            if plot and len(free_exponents(problem)) != 2:
                raise InputError("--plot needs --vary, or two parameters left without a value")
            emit_with_plot(
                study_family(worker, problem, timeout=timeout, numeric=numeric), output, plot
            )
            return
        with long_run("points") as progress:
            found = decide_grid(worker, problem, vary, timeout=timeout, progress=progress)
    emit_with_plot(found, output, plot if found.cells else None)
    raise typer.Exit(stop_status(found.stop_reason))
