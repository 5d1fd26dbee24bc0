"""`problem`: joins a recipe, the user's options and the defaults into one statement."""

import dataclasses
import re
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from os import PathLike
from typing import TypeVar

import numpy as np

from boundcalc.errors import InputError
from boundcalc.expressions.parser import Block, Expression, Typed, parse_blocks, parse_expression
from boundcalc.geometry.base import Body, Norm
from boundcalc.geometry.norms.registry import find_norm
from boundcalc.geometry.sets import Hull, Simplex
from boundcalc.inputs import readers
from boundcalc.inputs.data import fitted_model, read_data, read_observations
from boundcalc.inputs.formats import Source
from boundcalc.inputs.options import TableOptions, table_options
from boundcalc.inputs.recipes import Recipe, load_recipe
from boundcalc.inputs.settings import (
    GROUPS,
    Settings,
    Template,
    from_problem,
    from_recipe,
    gives,
    merged,
    options_by_table,
    parse_parameters,
    paths,
)
from boundcalc.model.covariance.given import Covariance, Numbers
from boundcalc.model.covariance.toeplitz import Toeplitz
from boundcalc.model.estimator import parse_penalty
from boundcalc.model.fitted import FEATURES_NOTE
from boundcalc.model.noise import Noise, parse_noise
from boundcalc.model.observations import Observations
from boundcalc.model.problem import LEAST_NORM_BOUND, Problem

_READERS = {
    "eigenvalues": readers.read_eigenvalues,
    "covariance": readers.read_covariance,
    "data": read_data,
}
_DEFAULTS = {"signal": "1: 1", "sigma": "1", "noise": "gaussian", "delta": "0.05", "split": "auto"}
_Read = TypeVar("_Read")


@dataclasses.dataclass(frozen=True)
class _Sources:
    """Turns the settings that may name a file into what they state."""

    settings: Settings
    options: Mapping[str, TableOptions]
    as_is: bool

    def _read(self, read: Callable[[Source, TableOptions], _Read], key: str) -> _Read:
        try:
            return read(self.settings[key], self.options[key])
        except InputError as error:
            first = next(iter(self.options))
            if key == first or not re.search("--(header|drop|complete-rows)", str(error)):
                raise
            raise InputError(
                f"{error} All options but --as-is go to the {first}. For this table, write them "
                f"like drop.{key} in a recipe, or as a dict by {key!r} in Python."
            ) from None

    def observations(self) -> Observations | None:
        data, column = self.settings.get("data"), self.settings.get("response")
        if isinstance(data, Observations) or not gives(self.settings, "response"):
            return data if isinstance(data, Observations) else None
        if data is None:
            raise InputError("a response goes with --data, and the problem has no data")
        if isinstance(column, int | np.integer) and abs(int(column)) > 10**12:
            raise InputError("response is the name or the place of a column, as in 'y' or -1")
        source, options = self.settings.get("response_file"), self.options.get("response_file")
        return read_observations(
            data, self.options["data"], column, source, options or TableOptions()
        )

    def spectrum(self) -> tuple[Block, ...] | Covariance | Toeplitz:
        settings = self.settings
        if "toeplitz" in settings:
            size = parse_expression(settings["d"], "d") if "d" in settings else None
            return Toeplitz(parse_expression(settings["toeplitz"], "the Toeplitz Σ"), size)
        for key, read in _READERS.items():
            if key in settings:
                given = settings[key]
                return given if isinstance(given, Covariance) else self._read(read, key)
        if "d" in settings:
            count = settings["d"]
            count = count if isinstance(count, str) else parse_expression(count, "d").text
            if ":" in count:
                raise InputError("d is a count of coordinates; blocks go in --spectrum")
            return parse_blocks(f"{count}: 1", "spectrum")
        if not isinstance(settings["spectrum"], str):
            raise InputError("the spectrum is text; an array goes in eigenvalues= or covariance=")
        return parse_blocks(settings["spectrum"], "spectrum")

    def signal(self, features: tuple[str, ...]) -> tuple[Block, ...] | Numbers:
        if "signal_file" in self.settings:
            given = self._read(readers.read_signal, "signal_file")
        elif isinstance(given := self.settings["signal"], str):
            return parse_blocks(given, "signal")
        return readers.matched(given, features, as_is=self.as_is)

    def body(self, features: tuple[str, ...]) -> Body:
        body = self.settings.get("norm", "l2")
        if "hull" in self.settings:
            points = self._read(readers.read_points, "hull")
            return Hull(readers.matched(points, features, as_is=self.as_is))
        if self.settings.get("simplex"):
            return Simplex()
        if isinstance(body, int | float | Fraction):
            body = "linf" if body == np.inf else f"l{parse_expression(body, 'norm').text}"
        if not isinstance(body, str | Body):
            raise InputError(f"norm is a name such as 'l1', or a Norm, not {type(body).__name__}")
        return find_norm(body) if isinstance(body, str) else body


def _default_recipe(body: Body) -> Recipe:
    """The problem for someone who states no Σ."""
    if (default := body.default_problem) is None:
        raise InputError(f"there is no default problem for {body.name}: give --spectrum and -n")
    recipe = load_recipe(default.recipe)
    if default.spectrum is None:
        return recipe
    settings = {**recipe.settings, "spectrum": default.spectrum}
    return dataclasses.replace(recipe, name="", settings=settings)


def _ball(typed: Typed, body: Body) -> Expression:
    ball = parse_expression(typed, "the ball's radius")
    if LEAST_NORM_BOUND in ball.node.names and not isinstance(body, Norm):
        raise InputError(
            f"Bmin is a bound on the norm of ŵ, and the set {body.name!r} has no norm. "
            "Give -B a number, which scales the set"
        )
    return ball


def _stated(template: Template, keywords: Settings, own: Mapping[str, Expression]) -> Problem:
    given = merged(template.settings, keywords)
    options = options_by_table(template.settings, keywords, given)
    overruled = [table.as_is for table in options.values()]
    as_is = all(overruled) if overruled else table_options(keywords).as_is
    sources = _Sources(given, options, as_is)
    seen = sources.observations()
    spectrum = sources.spectrum() if gives(given, "spectrum") and not seen else None
    if as_is and isinstance(spectrum, Covariance):
        spectrum = dataclasses.replace(spectrum, limits=())
    if as_is and seen:
        seen = dataclasses.replace(seen, covariance=dataclasses.replace(seen.covariance, limits=()))
    spectrum = seen.covariance if seen else spectrum
    features = spectrum.names if isinstance(spectrum, Covariance) else ()
    body = sources.body(features)

    defaults: dict[str, object] = {**_DEFAULTS, "norm": body}
    defaults["ball"] = LEAST_NORM_BOUND if isinstance(body, Norm) else "1"
    if seen:
        fits_signal = not gives(given, "signal")
        model = fitted_model(seen, is_euclidean=body.is_euclidean, fits_signal=fits_signal)
        spectrum = model.covariance
        defaults |= {"n": len(seen.rows), "signal": model.signal, "sigma": model.sigma}
    elif spectrum is None:
        recipe = _default_recipe(body)
        defaults |= {key: recipe.settings[key] for key in ("n", "spectrum")}
        template = template if template.settings else from_recipe(recipe)
    defaulted = {key for key in defaults if not gives(given, key)}
    defaulted |= {key for key in template.defaults if not gives(keywords, key)}
    settings: Settings = defaults | given
    sources = _Sources(settings, options, as_is)
    spectrum, signal = spectrum or sources.spectrum(), sources.signal(features)

    def expression(key: str) -> Expression | None:
        is_automatic = key == "split" and isinstance(settings[key], str) and settings[key] == "auto"
        return None if key not in settings or is_automatic else parse_expression(settings[key], key)

    notes = [note for part in (spectrum, signal, body) for note in getattr(part, "notes", ())]
    stated = Problem(
        body=body,
        penalty=parse_penalty(settings.get("penalty", 0)),
        n=expression("n"),
        spectrum=spectrum,
        features=expression("features"),
        signal=signal,
        sigma=parse_expression(settings["sigma"], "sigma"),
        noise=parse_noise(settings["noise"]),
        delta=parse_expression(settings["delta"], "delta"),
        ball=_ball(settings["ball"], body),
        split=expression("split"),
        parameters={**template.parameters, **own},
        recipe_parameters=template.recipe_parameters.difference(own),
        assumptions=template.assumptions,
        recipe=template.name,
        defaults=frozenset(defaulted),
        notes=(*notes, *[FEATURES_NOTE] * ("features" in settings)),
        observations=seen,
        files=(*template.files, *paths(given)),
    )
    # A keyword may replace the only expression that used one of the earlier parameters.
    if not keywords.keys().isdisjoint({*GROUPS["spectrum"], *template.settings}):
        stated = stated.without_unused(template.parameters.keys() - own.keys())
    stated.check_parameters_used()
    return stated


def problem(
    recipe: str | PathLike[str] | Recipe | Problem | None = None,
    *,
    norm: str | Body | None = None,
    penalty: Typed | None = None,
    n: Typed | None = None,
    spectrum: str | None = None,
    d: Typed | None = None,
    toeplitz: Typed | None = None,
    features: Typed | None = None,
    signal: Source | None = None,
    sigma: Typed | None = None,
    noise: str | Noise | None = None,
    delta: Typed | None = None,
    ball: Typed | None = None,
    split: Typed | None = None,
    parameters: Mapping[str, Typed] | None = None,
    assume: str | Iterable[str] | None = None,
    eigenvalues: Source | None = None,
    covariance: Source | None = None,
    data: Source | None = None,
    response: int | Source | None = None,
    response_file: Source | None = None,
    signal_file: Source | None = None,
    simplex: bool = False,
    hull: Source | None = None,
    header: bool | Mapping[str, bool] | None = None,
    drop: str | int | Iterable[str | int] | Mapping[str, object] | None = None,
    transpose: bool | Mapping[str, bool] | None = None,
    complete_rows: bool | Mapping[str, bool] | None = None,
    as_is: bool | None = None,
) -> Problem:
    """States a problem: n rows x from N(0, Σ), with responses ⟨w*, x⟩ plus noise, and a fit ŵ.

    The keywords are the command line's options. A number may be an expression in n and named
    parameters, such as "2*n" or "n^a".

    `spectrum` and `signal` are written in blocks. A block is `COUNT: VALUE`, and blocks are joined
    by semicolons, so "5: 1; n^2: 1/n^2" is five ones and then n² values of 1/n². A value may use
    the coordinate's number i, which runs on through the blocks from 1, as in "1000: 1/i^2". The
    last count may be `inf`. A signal that is shorter than Σ ends in zeros.

    Parameters
    ----------
    recipe : str, path, Recipe or Problem, optional
        A built-in name, a TOML file, or another problem, which the keywords then change. With no
        recipe and no Σ, the problem is the junk-features recipe of the norm.
    norm : str, Norm or Body, default "l2"
        "l1", "l2", "linf", or any other p, as in "l1.5".
    penalty : number or str, default 0
        Makes ŵ the ridge (ℓ2) or lasso (ℓ1) fit. "best" takes the best one, and 0 interpolates.
    n : number or str
        The number of samples. With a response, the default is the number of rows.
    spectrum : str
        A diagonal Σ, in blocks.
    d : number or str
        The dimension of Σ = I, or of `toeplitz`.
    toeplitz : str
        A stationary Σ, by its value at the lag i, as in "0.9^i".
    features : number or str
        Fits only that many of the first coordinates of a diagonal Σ.
    signal : str or array, default "1: 1"
        The true weights w*.
    sigma : number or str, default 1
        The standard deviation of the noise.
    noise : str, default "gaussian"
        Its law: also "rademacher", "uniform", "laplace", "student:NU" or "subgaussian:K".
    delta : number or str, default 0.05
        The probability with which a guarantee may fail.
    ball : number or str, default "Bmin"
        The radius B of the ball that uniform bounds cover. Bmin is the least bound on ‖ŵ‖.
    split : number or str, default "auto"
        How many of the largest variances go to Σ₁.
    parameters : dict
        The values of the named parameters.
    assume : str or list of str
        Conditions on free parameters, such as "0 < r < 1", for `asymptotics`. They add to those of
        the recipe, and free the recipe's parameters that they name.
    eigenvalues, covariance, data : path, array or data frame
        Σ, by its eigenvalues, as a matrix, or from rows of features.
    response : str, int or array
        The column of `data` to predict, by name or by place from 1, or the responses themselves.
    response_file, signal_file : path
        The response, or w*, from a file.
    simplex : bool
        Puts the simplex in the place of the ball.
    hull : path, array or data frame
        Puts the convex hull of these points there.
    header, drop, transpose, complete_rows
        Whether a table's first row names its columns, the columns to leave out, whether it has its
        samples in columns, and whether to leave out rows with a missing value. They are about the
        table of Σ, or else of the hull, or else of the signal. For any other, give a dict, as in
        `header={"signal_file": True}`.
    as_is : bool
        Takes each table as it stands, where it would be refused because it looks misread.

    Returns
    -------
    Problem

    Examples
    --------
    >>> import boundcalc
    >>> spiked = boundcalc.problem(spectrum="k: 1; n^2: 1/n^2", n=100, parameters={"k": 5})
    >>> float(boundcalc.width(spiked)["trace"].value)
    6.0
    >>> boundcalc.predict(boundcalc.problem(spiked, n=50)).n
    50
    """
    if simplex is not None and not (isinstance(simplex, int | np.bool_) and simplex in (0, 1)):
        raise InputError("simplex is True or False. Give points with hull=, and a scale with ball=")
    arguments = dict(locals(), recipe=None, parameters=None, assume=None, simplex=simplex or None)
    keywords = {key: value for key, value in arguments.items() if value is not None}
    # In Python, these two also take what their files would hold.
    for key, plain in (("signal", str), ("response", str | int | np.integer)):
        is_source = not isinstance(keywords.get(key, ""), plain) or keywords.get(key) is True
        if is_source and f"{key}_file" not in keywords:
            keywords[f"{key}_file"] = keywords.pop(key)
    if isinstance(recipe, Problem):
        template = from_problem(recipe)
    elif recipe is None:
        template = Template()
    else:
        template = from_recipe(recipe if isinstance(recipe, Recipe) else load_recipe(recipe))
    stated = _stated(template, keywords, parse_parameters({} if parameters is None else parameters))
    return stated if assume is None else stated.assuming(assume)
