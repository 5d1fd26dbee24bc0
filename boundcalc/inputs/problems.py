"""`problem`: joins a recipe, the user's options and the defaults into one statement."""

import dataclasses
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from boundcalc.errors import Doubt, InputError, InputWarning
from boundcalc.expressions.parser import (
    NAME,
    RESERVED,
    Block,
    Expression,
    Typed,
    parse_blocks,
    parse_expression,
)
from boundcalc.geometry.base import Body, Norm
from boundcalc.geometry.norms.registry import find_norm
from boundcalc.geometry.sets import Hull, Simplex
from boundcalc.inputs import arrays
from boundcalc.inputs.choices import FILE_KEYS, Choices, by_file, choices_from
from boundcalc.inputs.recipes import Recipe, load_recipe
from boundcalc.inputs.responses import Regression, Response, read_regression
from boundcalc.inputs.tables import Source, path_and_part
from boundcalc.model.covariance.given import Covariance, Numbers
from boundcalc.model.covariance.toeplitz import Toeplitz
from boundcalc.model.estimator import parse_penalty
from boundcalc.model.fitted import FEATURES_NOTE
from boundcalc.model.noise import parse_noise
from boundcalc.model.problem import LEAST_NORM_BOUND, Problem

# Each group says one thing in several ways, so an option from it replaces the recipe's choice.
_GROUPS = {
    "spectrum": ("spectrum", "d", "toeplitz", "eigenvalues", "covariance", "data"),
    "signal": ("signal", "signal_file"),
    "norm": ("norm", "simplex", "hull"),
}
_STATIONARY = ("d", "toeplitz")  # these two go together, and an option may change either
_READERS = {
    "eigenvalues": arrays.read_eigenvalues,
    "covariance": arrays.read_covariance,
    "data": arrays.read_data,
}
_CHOICES = ("header", "drop")
_Read = TypeVar("_Read", Covariance, Numbers)
_DEFAULTS = {"signal": "1: 1", "sigma": "1", "noise": "gaussian", "delta": "0.05", "split": "auto"}


def _merged(recipe: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    settings = dict(recipe)
    if "response" in options and "response" not in recipe:  # it gives w* and σ
        settings = {k: v for k, v in recipe.items() if k not in ("sigma", *_GROUPS["signal"])}
    for group, keys in _GROUPS.items():
        for source in (recipe, options):
            given = [key for key in keys if key in source]
            if len(given) > 1 and given != list(_STATIONARY):
                raise InputError(f"{' and '.join(given)} both give the {group}; keep one")
        if not options.keys().isdisjoint(keys):
            settings = {key: value for key, value in settings.items() if key not in keys}
    settings |= options
    if "toeplitz" in {*recipe, *options} and not options.keys().isdisjoint(_STATIONARY):
        settings = {key: recipe[key] for key in _STATIONARY if key in recipe} | settings
    if "data" in recipe and "data" not in settings and "response" not in options:
        settings.pop("response", None)
    return settings


def _files(settings: Mapping[str, Any]) -> list[str]:
    return [key for key in FILE_KEYS if key in settings]


def _paths(recipe: Recipe | None, settings: Mapping[str, Any]) -> tuple[Path, ...]:
    """Every file that is read. The paths are absolute, as the working directory may change."""
    sources = [settings[key] for key in _files(settings)]
    sources += [
        settings[key] for key in ("signal", "response") if isinstance(settings.get(key), PathLike)
    ]
    paths = [path_and_part(source)[0] for source in sources if isinstance(source, str | PathLike)]
    return tuple(path.absolute() for path in ([recipe.path] if recipe else []) + paths)


def _choices(
    recipe: Mapping[str, Any], options: Mapping[str, Any], files: list[str]
) -> dict[str, Any]:
    """`header` and `drop` by file. The recipe's do not pass to a file that replaces its own."""
    found = {}
    for option in _CHOICES:
        stored = by_file(option, recipe.get(option), _files(recipe) or files)
        kept = {key: stored[key] for key in stored if not (key in recipe and key in options)}
        found[option] = kept | by_file(option, options.get(option), files)
    return found


def _chosen(key: str, settings: Mapping[str, Any]) -> Choices:
    return choices_from(settings["header"].get(key), settings["drop"].get(key, ()))


def _read(read: Callable[..., _Read], key: str, settings: Mapping[str, Any]) -> _Read:
    first = _files(settings)[0]

    def aimed(message: str) -> str:
        if key == first or not re.search("--(header|no-header|drop)", message):
            return message
        return type(message)(
            f"{message} Those options go to the {first}. For this table, use header.{key} or "
            f"drop.{key} in a recipe, or a dict by {key!r} in Python."
        )

    try:
        found = read(settings[key], _chosen(key, settings))
    except InputError as error:
        raise InputError(aimed(str(error))) from error.__cause__
    return dataclasses.replace(found, notes=tuple(map(aimed, found.notes)))


def _body(settings: Mapping[str, Any]) -> Body:
    body = settings.get("norm", "l2")
    if "hull" in settings:
        body = Hull(_read(arrays.read_points, "hull", settings))
    elif settings.get("simplex"):
        body = Simplex()
    elif isinstance(body, str):
        body = find_norm(body)
    elif isinstance(body, int | float | Fraction):
        body = find_norm("linf" if body == np.inf else f"l{parse_expression(body, 'norm').text}")
    elif not isinstance(body, Body):
        raise InputError(f"norm is a name such as 'l1', or a Norm, not {type(body).__name__}")
    ball = parse_expression(settings.get("ball", "1"), "the ball's radius")
    if LEAST_NORM_BOUND in ball.node.names and not isinstance(body, Norm):
        raise InputError(
            f"Bmin is a bound on the norm of ŵ, and the set {body.name!r} has no norm. "
            "Give -B a number, which scales the set"
        )
    return body


def _regression(settings: Mapping[str, Any]) -> Regression | None:
    if "response" not in settings:
        return None
    if "data" not in settings:
        raise InputError("--response names a column of --data, and the problem has no data")
    return read_regression(settings["data"], _chosen("data", settings), settings["response"])


def _spectrum(settings: Mapping[str, Any]) -> tuple[Block, ...] | Covariance | Toeplitz:
    if "toeplitz" in settings:
        size = parse_expression(settings["d"], "d") if "d" in settings else None
        return Toeplitz(parse_expression(settings["toeplitz"], "the Toeplitz Σ"), size)
    for key, read in _READERS.items():
        if key in settings:
            return _read(read, key, settings)
    if "d" in settings:
        count = settings["d"]
        count = count if isinstance(count, str) else parse_expression(count, "d").text
        if ":" in count:
            raise InputError("d is a count of coordinates; blocks go in --spectrum")
        return parse_blocks(f"{count}: 1", "spectrum")
    if not isinstance(settings["spectrum"], str):
        raise InputError("the spectrum is text; an array goes in eigenvalues= or covariance=")
    return parse_blocks(settings["spectrum"], "spectrum")


def _signal(settings: Mapping[str, Any]) -> tuple[Block, ...] | Numbers:
    if "signal_file" in settings:
        return _read(arrays.read_signal, "signal_file", settings)
    if isinstance(given := settings["signal"], Numbers):
        return given
    if isinstance(given, str):
        return parse_blocks(given, "signal")
    return arrays.read_signal(given)


def parse_parameters(given: Mapping[str, Typed]) -> dict[str, Expression]:
    if not isinstance(given, Mapping):
        raise InputError("parameters is a dict of names and values, as in {'k': 5}")
    for name in given:
        if not isinstance(name, str) or name in RESERVED or not NAME.fullmatch(name):
            hint = ". Give the number of samples with -n" if name == "n" else ""
            raise InputError(f"{name!r} cannot be the name of a parameter{hint}")
    return {name: parse_expression(value, f"the parameter {name}") for name, value in given.items()}


def _fallback(body: Body) -> Recipe:
    """The problem for someone who states none."""
    if (default := body.default_problem) is None:
        raise InputError(f"there is no default problem for {body.name}: give --spectrum and -n")
    recipe = load_recipe(default.recipe)
    if default.spectrum is None:
        return recipe
    settings = {**recipe.settings, "spectrum": default.spectrum}
    return dataclasses.replace(recipe, name="", settings=settings)


def problem(
    recipe: str | PathLike[str] | Recipe | None = None,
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
    noise: str | None = None,
    delta: Typed | None = None,
    ball: Typed | None = None,
    split: Typed | None = None,
    parameters: Mapping[str, Typed] | None = None,
    eigenvalues: Source | None = None,
    covariance: Source | None = None,
    data: Source | None = None,
    response: Response | None = None,
    signal_file: Source | None = None,
    simplex: bool = False,
    hull: Source | None = None,
    header: bool | Mapping[str, bool] | None = None,
    drop: str | int | Iterable[str | int] | Mapping[str, object] | None = None,
) -> Problem:
    """States a problem. The keywords are the command line's options, and override the recipe.

    Numbers may be expressions. `eigenvalues`, `covariance`, `data` and `hull` take a path, an
    array or a data frame, and `signal` takes blocks or an array. With no recipe and no Σ, this
    is the junk-features recipe of the norm.

    `toeplitz` is Σ's value at lag i, in dimension `d`. `features` fits only that many of the first
    coordinates. `response` is a column of `data`, or an array, to which w* and σ are fitted.

    `header` says whether a table's first row names its columns, and `drop` leaves columns out, by
    name or by place from 1. They are about the table of Σ, or else of the hull, or else of the
    signal. For any other, give a dict, as in `header={"signal_file": True}`.
    """
    if simplex is not None and not (isinstance(simplex, int | np.bool_) and simplex in (0, 1)):
        raise InputError("simplex is True or False. Give points with hull=, and a scale with ball=")
    keywords = dict(locals(), recipe=None, parameters=None, simplex=simplex or None)
    options = {key: value for key, value in keywords.items() if value is not None}
    stored = recipe if isinstance(recipe, Recipe | None) else load_recipe(recipe)
    stored_settings = stored.settings if stored else {}
    settings = _merged(stored_settings, options)
    settings |= _choices(stored_settings, options, _files(settings))
    body = _body(settings)
    defaults = _DEFAULTS | {"norm": "", "ball": LEAST_NORM_BOUND if isinstance(body, Norm) else "1"}
    if settings.keys().isdisjoint(_GROUPS["spectrum"]):
        fallback = _fallback(body)
        defaults |= {key: fallback.settings[key] for key in ("n", "spectrum")}
        stored = stored or fallback
    notes = [FEATURES_NOTE] * ("features" in settings)
    if regression := _regression(settings):
        fits_signal = settings.keys().isdisjoint(_GROUPS["signal"])
        notes.append(regression.note(signal=fits_signal, sigma="sigma" not in settings))
        settings = {"signal": regression.signal, "sigma": regression.sigma} | settings
    defaulted = {key for key in defaults if settings.keys().isdisjoint(_GROUPS.get(key, [key]))}
    settings = defaults | settings
    inherited = parse_parameters(stored.parameters if stored else {})
    own = parse_parameters({} if parameters is None else parameters)
    automatic = isinstance(settings["split"], str) and settings["split"] == "auto"
    sources = regression.covariance if regression else _spectrum(settings), _signal(settings)
    notes[:0] = [note for part in (*sources, body) for note in getattr(part, "notes", ())]
    stated = Problem(
        body=body,
        n=parse_expression(settings["n"], "n") if "n" in settings else None,
        spectrum=sources[0],
        signal=sources[1],
        sigma=parse_expression(settings["sigma"], "sigma"),
        noise=parse_noise(settings["noise"]),
        delta=parse_expression(settings["delta"], "delta"),
        ball=parse_expression(settings["ball"], "the ball's radius"),
        split=None if automatic else parse_expression(settings["split"], "split"),
        parameters=inherited | own,
        recipe=(stored.name or None) if stored else None,
        defaults=frozenset(defaulted),
        notes=tuple(notes),
        features=parse_expression(settings["features"], "features")
        if "features" in settings
        else None,
        observations=regression.observations if regression else None,
        files=_paths(stored, settings),
        penalty=parse_penalty(settings.get("penalty", 0)),
    )
    # An option may replace the only expression that used one of the recipe's parameters.
    if stored and not options.keys().isdisjoint({*_GROUPS["spectrum"], *stored.settings}):
        stated = stated.without_unused(inherited.keys() - own.keys())
    stated.check_parameters_used()
    for note in stated.notes:
        if isinstance(note, Doubt):
            warnings.warn(note, InputWarning, stacklevel=2)
    return stated
