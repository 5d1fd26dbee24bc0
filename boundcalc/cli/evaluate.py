"""`eval` and `width`."""

from typing import Annotated

import typer

from boundcalc.cli.options import C1, C2, Budget, Output, ProblemOptions, Theorems, given, option


def evaluate(
    stated: ProblemOptions,
    output: Output,
    theorem: Theorems = None,
    explain: Annotated[
        bool, option("--explain", help="Show each statement, then put the numbers in.")
    ] = False,
    c1: C1 = "66",
    c2: C2 = "64",
    budget: Budget = None,
) -> None:
    """What does each result give here, and if it does not apply, why not?"""
    from boundcalc.analysis import evaluation

    found = evaluation.evaluate(
        stated.problem(), c1=c1, c2=c2, hints=True, **given(theorems=theorem, budget=budget)
    )
    output.emit(found, explain=explain)
    # A row that nobody asked for, and that only declined to draw so much, fails no command.
    asked = bool(theorem or budget)
    if any(row.status == "failed" and (asked or not row.over_budget) for row in found):
        raise typer.Exit(1)


def width(stated: ProblemOptions, output: Output, budget: Budget = None) -> None:
    """What are the width, the radius and the effective ranks?"""
    from boundcalc.analysis import widths

    output.emit(widths.width(stated.problem(), **given(budget=budget)))
