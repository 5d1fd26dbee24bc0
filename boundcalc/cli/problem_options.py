"""The options that state a problem."""

import sys
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from boundcalc.cli.options import Text, option
from boundcalc.errors import Doubt, InputError, InputWarning

if TYPE_CHECKING:
    from boundcalc.model.problem import Problem


@dataclass(frozen=True)
class ProblemOptions:
    recipe: Annotated[
        Text,
        Argument(metavar="RECIPE", help="A built-in name or a TOML file.", show_default=False),
    ] = None
    norm: Annotated[Text, option("--norm", "NAME", "l1, l2 (default), linf, or as in l1.5.")] = None
    penalty: Annotated[
        Text,
        option("--penalty", "X", "Fit ridge (l2) or the lasso (l1): a number or best. Default 0."),
    ] = None
    n: Annotated[Text, option("-n --n", "X", "The number of samples.")] = None
    spectrum: Annotated[
        Text, option("--spectrum", "BLOCKS", "A diagonal Σ, as in '5: 1; n^2: 1/n^2'.")
    ] = None
    d: Annotated[
        Text, option("-d", "X", "Short for --spectrum 'X: 1', or the size of --toeplitz.")
    ] = None
    toeplitz: Annotated[
        Text, option("--toeplitz", "X", "Σ by its value at lag i, from 0, as in '0.9^i'. Needs -d.")
    ] = None
    features: Annotated[
        Text, option("--features", "K", "Fit only the first K coordinates of a diagonal Σ.")
    ] = None
    signal: Annotated[Text, option("--signal", "BLOCKS", "w*. Default '1: 1'.")] = None
    sigma: Annotated[Text, option("--sigma", "X", "The noise's deviation. Default 1.")] = None
    noise: Annotated[
        Text,
        option(
            "--noise",
            "LAW",
            "gaussian (default), rademacher, uniform, laplace, student:NU or subgaussian:K.",
        ),
    ] = None
    delta: Annotated[Text, option("--delta", "X", "Failure probability. Default 0.05.")] = None
    ball: Annotated[
        Text, option("-B --ball", "X", "The radius. Default Bmin, the least norm bound.")
    ] = None
    split: Annotated[
        Text, option("--split", "K", "How many of the largest variances go to Σ₁, or auto.")
    ] = None
    assignments: Annotated[
        list[str] | None, option("--set", "NAME=X", "A named parameter. Repeats.")
    ] = None
    simplex: Annotated[bool, option("--simplex", help="The simplex, in place of a ball.")] = False
    eigenvalues: Annotated[
        Text, option("--eigenvalues", "FILE", "A diagonal Σ; a second column holds counts.")
    ] = None
    covariance: Annotated[Text, option("--covariance", "FILE", "A dense Σ.")] = None
    data: Annotated[Text, option("--data", "FILE", "Rows whose sample covariance is Σ.")] = None
    response: Annotated[
        Text, option("--response", "COLUMN", "Fit w* and σ to this column of --data, by ridge.")
    ] = None
    signal_file: Annotated[Text, option("--signal-file", "FILE", "w*.")] = None
    hull: Annotated[Text, option("--hull", "FILE", "Points whose convex hull is the set.")] = None
    header: Annotated[
        bool | None,
        option("--header/--no-header", help="Whether the file's first row names its columns."),
    ] = None
    drop: Annotated[
        list[str] | None,
        option("--drop", "COLUMN", "Leave a column out, by name or place from 1. Repeats."),
    ] = None

    def problem(self) -> "Problem":
        from boundcalc.inputs.problems import problem
        from boundcalc.report.document import printable

        parameters: dict[str, str] = {}
        for assignment in self.assignments or []:
            name, equals, value = assignment.partition("=")
            if not equals:
                raise InputError(f"--set takes NAME=VALUE, not {assignment!r}")
            if parameters.setdefault(name.strip(), value) != value:
                raise InputError(f"--set gives {name.strip()} two values")
        keywords = {key: value for key, value in vars(self).items() if key != "assignments"}
        keywords["drop"] = self.drop or None
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            stated = problem(**keywords, parameters=parameters)
        for note in stated.notes:
            if isinstance(note, Doubt):
                line = printable(note).replace("\n", "\\n").replace("\t", "\\t")
                print(f"warning: {line}", file=sys.stderr)
        return stated
