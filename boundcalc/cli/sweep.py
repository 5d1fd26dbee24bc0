"""`sweep`."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated

import typer

from boundcalc.cli.options import TABLES, BoundOptions, Output, Text, given, option
from boundcalc.cli.plotting import FIGURES, Plotting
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
from boundcalc.errors import BoundcalcError, InputError
from boundcalc.report.document import printable

if TYPE_CHECKING:
    from boundcalc.model.problem import Problem
    from boundcalc.studies.results import Sweep

_VARY = (
    "What to vary: n, d, features, penalty, sigma, delta, B, split or a parameter, over a list "
    "x,y,z or over FROM:TO:STEP or FROM:TO:log50. Give it twice for a grid. You may also compare "
    "norms or laws of the noise, as in norm=l1,l2."
)
_COLUMNS = (
    "The table's columns, as in theorem-5,risk_bound,risk_floor,predicted_risk. Any column of the "
    "JSON rows will do, or one result's, as in theorem-5.split."
)
_DIGITS = "Significant digits in the table, from 1 to 15. Guarantees are rounded outwards."
_EXCESS = "Show each risk less σ², in the table and on logarithmic axes."
_PLUG_IN = "Also show the simulated ‖ŵ‖₂² Tr Σ/n, the paper's estimate of the risk for l2."
_CURVES = (
    "What to draw, from band (between the best guarantees), bounds (each result), leading, "
    "predicted, tuned, bias, variance, mean, quantile, plug-in, held-out and held-out-tuned. The "
    "name norm adds a panel for ‖ŵ‖."
)
_OVERLAY = "Draw the shorter of two ranges on one set of axes, with a colour for each value."

Recipes = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="RECIPE", help="Built-in names or TOML files, to compare.", show_default=False
    ),
]


@dataclass(frozen=True)
class ComparedProblems(ProblemOptions):
    """The options apply to each recipe."""

    recipe: Recipes = None  # type: ignore[assignment]

    def problems(self) -> list["Problem"]:
        shared, names = ProblemOptions(**vars(self)), list(dict.fromkeys(self.recipe or ()))
        problems = []
        for name in names:
            try:
                problems.append(replace(shared, recipe=name).problem())
            except InputError as error:
                is_clear = not names[1:] or name in str(error)
                raise InputError(error if is_clear else f"{name}: {error}") from None
        return problems or [replace(shared, recipe=None).problem()]


def _warn(errors: Sequence[BoundcalcError | None], what: str) -> None:
    if failures := [error for error in errors if error is not None]:
        message = f"{len(failures)} of {len(errors)} points {what}. The first reason: {failures[0]}"
        print(f"warning: {printable(message)}", file=sys.stderr)


def _has_failed(result: "Sweep", bounds: BoundOptions) -> bool:
    from boundcalc.analysis.causes import GaveUp

    for point in result.points:
        errors = [error for error in (point.error, point.simulation_error) if error is not None]
        gave_up = any(isinstance(cause, GaveUp) for cause in point.predicted_causes)
        if (
            any(not isinstance(error, InputError) for error in errors)
            or (gave_up and not (result.ids or errors))  # The prediction was the whole answer.
            or (point.simulated and point.simulated.failed_trials)
            or bounds.failed(point.outcomes.values())
        ):
            return True
    return bool(result.contradicted)


def _emit(result: "Sweep", output: Output, plotting: Plotting, **drawing: object) -> None:
    """With a file or a figure, stdout gets a few lines. If drawing fails, it gets the table."""
    is_printed = not output.file and bool(output.format or result.columns or not plotting.plot)
    try:
        if output.file or is_printed:
            output.emit(result)
    finally:
        try:
            if result.points:
                plotting.draw(result, **drawing)
        except BaseException:
            if not (output.file or is_printed):
                output.emit(result)
            raise
    if not is_printed and (output.file is None or output.file.is_file()):
        Output().emit(result, summary=True)
        files = [output.file, plotting.plot if result.points else None]
        written = " and ".join(printable(str(path)) for path in files if path) or "nothing"
        hint = "" if output.file else " For the numbers, add -o FILE or --format table."
        print(f"\nWrote {written}.{hint}")


def sweep(
    stated: ComparedProblems,
    bounds: BoundOptions,
    output: Output,
    plotting: Plotting,
    vary: Annotated[list[str] | None, option("--vary", "NAME=RANGE", _VARY)] = None,
    columns: Annotated[list[str] | None, option("--columns", "NAMES", _COLUMNS, TABLES)] = None,
    digits: Annotated[int | None, option("--digits", "K", _DIGITS, TABLES)] = None,
    excess: Annotated[bool, option("--excess", None, _EXCESS, TABLES)] = False,
    curves: Annotated[Text, option("--curves", "NAMES", _CURVES, FIGURES)] = None,
    overlay: Annotated[bool, option("--overlay", None, _OVERLAY, FIGURES)] = False,
    simulate: Annotated[
        bool, option("--simulate", None, "Also simulate each point.", SIMULATION)
    ] = False,
    plug_in: Annotated[bool, option("--plug-in", None, _PLUG_IN, SIMULATION)] = False,
    trials: TrialCount = None,
    seed: Seed = None,
    jobs: Jobs = 1,
    scheduler: Scheduler = None,
) -> None:
    """How does the risk move with a parameter, and how do problems compare?"""
    if not vary and (plotting.plot or len(set(stated.recipe or ())) < 2):
        raise InputError("say what to vary, as in --vary n=100:1e8:log13")
    if (curves is not None or overlay) and plotting.plot is None:
        raise InputError(f"{'--overlay' if overlay else '--curves'} goes with --plot")
    from boundcalc.analysis.evaluation import NO_RESULT
    from boundcalc.studies import sweep as study
    from boundcalc.studies.variants import sweep_variants

    problems = stated.problems()
    compared = problems if problems[1:] else problems[0]
    if plotting.plot is not None:  # A plot that cannot be drawn is refused before the work.
        from boundcalc.report.plots.series import parse_curves
        from boundcalc.report.plots.sweep import NO_AXIS

        if not sweep_variants(compared, vary or ())[0].ranges:
            raise InputError(NO_AXIS)
        if curves is not None:
            has_bounds = bounds.theorems != [NO_RESULT]
            plug_in |= "plug-in" in parse_curves(curves, simulate=simulate, has_bounds=has_bounds)
    options = given(columns=columns, digits=digits, trials=trials, seed=seed, scheduler=scheduler)
    with long_run("points") as progress:
        result = study.sweep(
            compared,
            vary or (),
            excess=excess,
            simulate=simulate,
            plug_in=plug_in,
            jobs=jobs,
            progress=progress,
            **options | bounds.keywords,
        )
    _emit(result, output, plotting, curves=curves, overlay=overlay)
    _warn([point.error for point in result.points], "failed")
    _warn([point.simulation_error for point in result.points], "were not simulated")
    stopped = stop_status(result.stop_reason)
    raise typer.Exit(1 if _has_failed(result, bounds) else stopped)
