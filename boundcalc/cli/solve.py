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
    target: Annotated[
        Text,
        option(
            "--target", "X", "Ask for an upper bound of at most X, or a lower bound of at least X."
        ),
    ] = None,
    max_n: Annotated[Text, option("--max-n", "X", "The largest n to try. Default 10^30.")] = None,
) -> None:
    """From which n does a result hold, or reach a target?

    The result is theorem-5, or law-risk with a penalty, unless --theorem names another.
    """
    from boundcalc.analysis import solution

    choices = given(target=target, max_n=max_n, **bounds.keywords)
    if named := choices.pop("theorems", None):
        choices["theorem"] = named[-1]
    problem = stated.problem()
    with progress_bar("values of n") as progress:
        result = solution.solve(problem, progress=progress, **choices)
    output.emit(result)
    if result.unknown and (result.n is None or result.unknown[0] < result.n):
        raise typer.Exit(1)
