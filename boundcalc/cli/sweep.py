"""`sweep`."""

import dataclasses
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from boundcalc.cli.options import BoundOptions, Output, given, option
from boundcalc.cli.plotting import PlotFile, check_plot_file, emit_with_plot
from boundcalc.cli.problem_options import ProblemOptions
from boundcalc.cli.running import Jobs, Scheduler, Seed, TrialCount, long_run, stop_status
from boundcalc.errors import BoundcalcError, InputError
from boundcalc.report.document import printable

if TYPE_CHECKING:
    from boundcalc.model.problem import Problem
    from boundcalc.studies.results import Sweep

_VARY = (
    "n, delta, sigma, B, split, features, d or a parameter, over x,y,z or FROM:TO:STEP or FROM:TO:log50. "
    "Up to two, and also norm or noise, as in norm=l1,l2."
)
_CURVES = (
    "What to plot, from band, bounds, leading, predicted, tuned, mean, quantile, held-out "
    "and plug-in."
)
_COLUMNS = "One wide table of these, as in theorem-5,risk_floor,predicted_risk."
_DIGITS = "Significant digits in tables. Guarantees are rounded outwards."
_EXCESS = "Show L − σ², in the wide table and on logarithmic axes."
_PLUG_IN = "Also show the paper's estimate of the risk, from the simulated norm."


Recipes = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="RECIPE", help="Built-in names or TOML files, to compare.", show_default=False
    ),
]


@dataclasses.dataclass(frozen=True)
class Compared(ProblemOptions):
    """The options go to each recipe."""

    recipe: Recipes = None  # type: ignore[assignment]

    def problems(self) -> list["Problem"]:
        shared, names = ProblemOptions(**vars(self)), list(dict.fromkeys(self.recipe or ()))
        found = []
        for name in names:
            try:
                found.append(dataclasses.replace(shared, recipe=name).problem())
            except InputError as error:
                is_clear = not names[1:] or name in str(error)
                raise InputError(error if is_clear else f"{name}: {error}") from None
        return found or [dataclasses.replace(shared, recipe=None).problem()]


def _warn(errors: Sequence[BoundcalcError | None], what: str) -> None:
    if found := [error for error in errors if error is not None]:
        message = f"{len(found)} of {len(errors)} points {what}. The first reason: {found[0]}"
        print(f"warning: {printable(message)}", file=sys.stderr)


def _status(found: "Sweep", bounds: BoundOptions) -> int:
    from boundcalc.analysis.causes import GaveUp

    for point in found.points:
        errors = [error for error in (point.error, point.simulation_error) if error is not None]
        broken = any(not isinstance(error, InputError) for error in errors)
        unsolved = point.simulated and point.simulated.failed_trials
        # With no bound to evaluate, the prediction is the answer.
        broken |= not (found.all_ids or errors) and any(
            isinstance(cause, GaveUp) for cause in point.predicted_causes
        )
        if broken or unsolved or bounds.failed(point.entries.values()):
            return 1
    return 1 if found.contradicted else 0


def sweep(
    stated: Compared,
    output: Output,
    bounds: BoundOptions,
    vary: Annotated[list[str] | None, option("--vary", "NAME=RANGE", _VARY)] = None,
    columns: Annotated[list[str] | None, option("--columns", "NAMES", _COLUMNS)] = None,
    digits: Annotated[int | None, option("--digits", "K", _DIGITS)] = None,
    excess: Annotated[bool, option("--excess", help=_EXCESS)] = False,
    simulate: Annotated[bool, option("--simulate", help="Also simulate each point.")] = False,
    plug_in: Annotated[bool, option("--plug-in", help=_PLUG_IN)] = False,
    plot: PlotFile = None,
    curves: Annotated[str | None, option("--curves", "NAMES", _CURVES)] = None,
    trials: TrialCount = None,
    seed: Seed = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """How does the risk move with a parameter, and how do problems compare?"""
    if not vary and (plot or len(set(stated.recipe or ())) < 2):
        raise InputError("say what to vary, as in --vary n=100:1e8:log13")
    if curves is not None and plot is None:
        raise InputError("--curves goes with --plot")
    check_plot_file(plot, output.file)
    from boundcalc.report.plots.choice import check_curves
    from boundcalc.studies import sweep as study

    problems = stated.problems()
    if plot is not None:
        plug_in |= "plug-in" in check_curves(curves, problems, vary or [], simulate=simulate)
    if excess and not (plot or columns or problems[1:] or study.choices_in(vary or [], problems)):
        raise InputError("--excess goes with --plot, --columns or a comparison")
    options = given(
        columns=columns,
        digits=digits,
        trials=trials,
        seed=seed,
        scheduler=scheduler,
        **bounds.keywords,
    )
    with long_run("points") as progress:
        found = study.sweep(
            problems if problems[1:] else problems[0],
            vary or (),
            excess=excess,
            simulate=simulate,
            plug_in=plug_in,
            jobs=jobs,
            progress=progress,
            **options,
        )
    emit_with_plot(found, output, plot if found.points else None, curves=curves)
    _warn([point.error for point in found.points], "failed")
    _warn([point.simulation_error for point in found.points], "were not simulated")
    stopped = stop_status(found.stop_reason)
    raise typer.Exit(max(_status(each, bounds) for each in found.sweeps) or stopped)
