"""`asymptotics`."""

from typing import Annotated

import typer

from boundcalc.cli.options import Output, option
from boundcalc.cli.plotting import Plotting
from boundcalc.cli.problem_options import ProblemOptions
from boundcalc.cli.running import long_run, progress_bar, stop_status
from boundcalc.display import Renderable
from boundcalc.errors import InputError

_ASSUME = (
    "A condition on the free parameters, as in '0 < r < 1'. It frees those of a recipe that it "
    "names. Repeats."
)
_VARY = (
    "Run over a parameter, sigma, split or penalty: A,B,C or FROM:TO:STEP or FROM:TO:log50. "
    "Two make a phase diagram."
)
_NUMERIC = "Add the values of the conditions and of the prediction at growing n."
_TIMEOUT = "Seconds for each family, or for all regions. Default 20."


def asymptotics(
    stated: ProblemOptions,
    output: Output,
    plotting: Plotting,
    assume: Annotated[list[str] | None, option("--assume", "CONDITION", _ASSUME)] = None,
    vary: Annotated[list[str] | None, option("--vary", "NAME=RANGE", _VARY)] = None,
    numeric: Annotated[bool, option("--numeric", help=_NUMERIC)] = False,
    timeout: Annotated[str, option("--timeout", "X", _TIMEOUT)] = "20",
) -> None:
    """Benign, tempered or catastrophic as n → ∞, and at what rate?"""
    from boundcalc.asymptotic.worker import Worker, importing

    if vary and numeric:
        raise InputError("--numeric illustrates one family: use --set in place of --vary")
    # The worker loads sympy while this process does.
    with Worker() as worker:
        with importing():
            from boundcalc.asymptotic.family import study_family
            from boundcalc.asymptotic.trees import free_exponents
            from boundcalc.studies.phases import decide_grid

            problem = stated.problem().assuming(assume or ())
        if vary:
            with long_run("points") as progress:
                diagram = decide_grid(worker, problem, vary, timeout=timeout, progress=progress)
            _emit(diagram, output, plotting if diagram.cells else Plotting())
            raise typer.Exit(stop_status(diagram.stop_reason))
        if plotting.plot and len(free_exponents(problem)) != 2:
            raise InputError("--plot needs --vary, or two parameters left without a value")
        with progress_bar():
            result = study_family(worker, problem, timeout=timeout, numeric=numeric)
    _emit(result, output, plotting)


def _emit(result: Renderable, output: Output, plotting: Plotting) -> None:
    try:
        output.emit(result)
    finally:  # a closed pipe must not lose the figure
        plotting.draw(result)
