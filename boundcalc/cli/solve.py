"""`solve`."""

from typing import Annotated

import typer

from boundcalc.cli.options import BoundOptions, Output, Text, given, option
from boundcalc.cli.problem_options import ProblemOptions
from boundcalc.cli.running import progress_bar


def solve(
    stated: ProblemOptions,
    output: Output,
    bounds: BoundOptions,
    target: Annotated[Text, option("--target", "X", "Ask for a bound of at most X.")] = None,
    max_n: Annotated[Text, option("--max-n", "X", "How far to search. Default 10^30.")] = None,
) -> None:
    """From which n does a result hold, or reach a target?

    The result is theorem-5, unless --theorem names another.
    """
    from boundcalc.analysis import solution

    choices = given(target=target, max_n=max_n, **bounds.keywords)
    if named := choices.pop("theorems", None):
        choices["theorem"] = named[-1]
    problem = stated.problem()
    with progress_bar("values of n") as progress:
        found = solution.solve(problem, progress=progress, **choices)
    output.emit(found)
    if found.unknown and (found.n is None or found.unknown[0] < found.n):
        raise typer.Exit(1)
