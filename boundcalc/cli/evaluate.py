"""`eval` and `width`."""

from typing import Annotated

import typer

from boundcalc.cli.options import BoundOptions, Budget, Output, given, option
from boundcalc.cli.problem_options import ProblemOptions
from boundcalc.cli.running import progress_bar


def evaluate(
    stated: ProblemOptions,
    output: Output,
    bounds: BoundOptions,
    explain: Annotated[
        bool,
        option(
            "--explain",
            help="Also show each statement, its hypotheses and its workings.",
        ),
    ] = False,
) -> None:
    """What does each result give here, and if it does not apply, why not?"""
    from boundcalc.analysis import evaluation

    with progress_bar() as progress:
        problem = stated.problem()
        result = evaluation.evaluate(problem, hints=True, progress=progress, **bounds.keywords)
        _ = result.held_out  # It is measured when first read, and the bar should show that.
    output.emit(result, explain=explain)
    if bounds.failed(result.rows):
        raise typer.Exit(1)


def width(stated: ProblemOptions, output: Output, budget: Budget = None) -> None:
    """What are the width, the radius and the effective ranks?"""
    from boundcalc.analysis import widths

    with progress_bar():
        result = widths.width(stated.problem(), **given(budget=budget))
    output.emit(result)
