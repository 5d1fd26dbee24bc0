"""The options that state a problem."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from boundcalc.cli.options import GUARANTEES, Text, option, protect
from boundcalc.errors import InputError

if TYPE_CHECKING:
    from boundcalc.model.problem import Problem

MODEL, ESTIMATOR = "The model", "The estimator and the set"
FILES, READING = "The model, from files", "How to read a file"


@dataclass(frozen=True)
class ProblemOptions:
    recipe: Annotated[
        Text,
        Argument(metavar="RECIPE", help="A built-in name or a TOML file.", show_default=False),
    ] = None

    n: Annotated[
        Text,
        option("-n --n", "X", "The number of samples. With a response, by default all.", MODEL),
    ] = None
    spectrum: Annotated[
        Text,
        option(
            "--spectrum",
            "BLOCKS",
            "A diagonal Σ, in blocks of a count and a variance, as in '5: 1; n^2: 1/n^2'.",
            MODEL,
        ),
    ] = None
    d: Annotated[
        Text, option("-d", "X", "Short for --spectrum 'X: 1', or the size of --toeplitz.", MODEL)
    ] = None
    toeplitz: Annotated[
        Text,
        option("--toeplitz", "X", "Σ by its value at lag i, as in '0.9^i'. Needs -d.", MODEL),
    ] = None
    features: Annotated[
        Text, option("--features", "K", "Fit only the first K coordinates of a diagonal Σ.", MODEL)
    ] = None
    signal: Annotated[
        Text, option("--signal", "BLOCKS", "The true weights w*. Default '1: 1'.", MODEL)
    ] = None
    sigma: Annotated[
        Text, option("--sigma", "X", "The noise's standard deviation. Default 1.", MODEL)
    ] = None
    noise: Annotated[
        Text,
        option(
            "--noise",
            "LAW",
            "gaussian (default), rademacher, uniform, laplace, student:NU or subgaussian:K.",
            MODEL,
        ),
    ] = None
    assignments: Annotated[
        list[str] | None, option("--set", "NAME=X", "A named parameter. Repeats.", MODEL)
    ] = None

    norm: Annotated[
        Text, option("--norm", "NAME", "l1, l2 (default), linf, or as in l1.5.", ESTIMATOR)
    ] = None
    penalty: Annotated[
        Text,
        option(
            "--penalty",
            "X",
            "Fit ridge (l2) or the lasso (l1) at this penalty, or 'best'. Default 0: interpolate.",
            ESTIMATOR,
        ),
    ] = None
    ball: Annotated[
        Text,
        option("-B --ball", "X", "The radius. Default Bmin, the least norm bound.", ESTIMATOR),
    ] = None
    simplex: Annotated[
        bool, option("--simplex", None, "The simplex, in place of a ball.", ESTIMATOR)
    ] = False
    hull: Annotated[
        Text, option("--hull", "FILE", "Points whose convex hull replaces the ball.", ESTIMATOR)
    ] = None

    delta: Annotated[
        Text, option("--delta", "X", "The failure probability. Default 0.05.", GUARANTEES)
    ] = None
    split: Annotated[
        Text,
        option("--split", "K", "How many of the largest variances go to Σ₁, or auto.", GUARANTEES),
    ] = None

    eigenvalues: Annotated[
        Text, option("--eigenvalues", "FILE", "A diagonal Σ; a second column holds counts.", FILES)
    ] = None
    covariance: Annotated[Text, option("--covariance", "FILE", "A dense Σ.", FILES)] = None
    data: Annotated[
        Text, option("--data", "FILE", "Rows of features, from which Σ is estimated.", FILES)
    ] = None
    response: Annotated[
        Text,
        option(
            "--response",
            "COLUMN",
            "The column of --data to predict. Its error is measured, and the model fitted to it.",
            FILES,
        ),
    ] = None
    response_file: Annotated[
        Text,
        option("--response-file", "FILE[:NAME]", "The response, if it is not in --data.", FILES),
    ] = None
    signal_file: Annotated[Text, option("--signal-file", "FILE", "The weights w*.", FILES)] = None

    header: Annotated[
        bool | None,
        option("--header/--no-header", None, "Whether the first row names the columns.", READING),
    ] = None
    drop: Annotated[
        list[str] | None,
        option("--drop", "COLUMN", "Leave a column out, by name or by place. Repeats.", READING),
    ] = None
    transpose: Annotated[
        bool, option("--transpose", None, "The file has a sample in each column.", READING)
    ] = False
    complete_rows: Annotated[
        bool, option("--complete-rows", None, "Leave out rows with a missing value.", READING)
    ] = False
    as_is: Annotated[
        bool,
        option("--as-is", None, "Take each table as it stands, even if it looks misread.", READING),
    ] = False

    def problem(self) -> "Problem":
        from boundcalc.inputs.problems import problem

        parameters: dict[str, str] = {}
        for assignment in self.assignments or []:
            name, equals, value = assignment.partition("=")
            if not equals:
                raise InputError(f"--set takes NAME=VALUE, not {assignment!r}")
            if parameters.setdefault(name.strip(), value) != value:
                raise InputError(f"--set gives {name.strip()} two values")
        # What was not typed must not override the recipe.
        keywords = {key: value for key, value in vars(self).items() if value not in (False, [])}
        keywords["header"] = self.header
        keywords.pop("assignments", None)
        stated = problem(**keywords, parameters=parameters)
        protect(stated.files)
        return stated
