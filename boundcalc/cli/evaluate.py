"""`eval` and `width`."""

from typing import Annotated

import typer

from boundcalc.cli.options import BoundOptions, Budget, Output, given, option
from boundcalc.cli.problem_options import ProblemOptions


def evaluate(
    stated: ProblemOptions,
    output: Output,
    bounds: BoundOptions,
    explain: Annotated[
        bool, option("--explain", help="Show each statement, then put the numbers in.")
    ] = False,
) -> None:
    """What does each result give here, and if it does not apply, why not?"""
    from boundcalc.analysis import evaluation

    found = evaluation.evaluate(stated.problem(), hints=True, **bounds.keywords)
    output.emit(found, explain=explain)
    if bounds.failed(found.rows):
        raise typer.Exit(1)


def width(stated: ProblemOptions, output: Output, budget: Budget = None) -> None:
    """What are the width, the radius and the effective ranks?"""
    from boundcalc.analysis import widths

    output.emit(widths.width(stated.problem(), **given(budget=budget)))
