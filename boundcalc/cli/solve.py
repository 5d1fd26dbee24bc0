"""`solve`."""

from typing import Annotated

import typer

from boundcalc.cli.options import C1, C2, Budget, Output, ProblemOptions, Text, given, option
from boundcalc.cli.running import progress_bar


def solve(
    stated: ProblemOptions,
    output: Output,
    theorem: Annotated[
        Text, option("--theorem", metavar="ID", help="The result. Default theorem-5.")
    ] = None,
    target: Annotated[
        Text, option("--target", metavar="X", help="Ask for a bound of at most X.")
    ] = None,
    max_n: Annotated[
        Text, option("--max-n", metavar="X", help="How far to search. Default 10^30.")
    ] = None,
    c1: C1 = "66",
    c2: C2 = "64",
    budget: Budget = None,
) -> None:
    """From which n does a result hold, or reach a target?"""
    from boundcalc.analysis import solution

    choices = given(theorem=theorem, target=target, max_n=max_n, budget=budget)
    problem = stated.problem()
    with progress_bar("values of n") as progress:
        found = solution.solve(problem, c1=c1, c2=c2, progress=progress, **choices)
    output.emit(found)
    if found.unknown and (found.n is None or found.unknown[0] < found.n):
        raise typer.Exit(1)
