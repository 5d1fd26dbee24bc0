"""Recipes: problems stored as TOML, built in or the user's own."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from os import PathLike
from pathlib import Path
from typing import Any

from boundcalc.display import Renderable
from boundcalc.errors import InputError, did_you_mean
from boundcalc.expressions.parser import MAX_LENGTH, quoted
from boundcalc.inputs.options import FILE_KEYS, TABLE_KEYS, table_options

_TEXT_KEYS = ("description", "source", "norm", "spectrum", "signal", *FILE_KEYS)
_NUMBER_KEYS = ("n", "d", "sigma", "delta", "ball", "split", "features", "toeplitz", "penalty")
_OTHER_KEYS = ("noise", "response", "simplex", "assume", *TABLE_KEYS, "parameters", "format")
_KEYS = (*_TEXT_KEYS, *_NUMBER_KEYS, *_OTHER_KEYS)
_SPELLINGS = {"B": "ball"} | {key.replace("_", "-"): key for key in _KEYS if "_" in key}
_BUILT_IN_FOLDER = Path(__file__).parents[1] / "recipes"
_FORMAT = 1
_MOST_BYTES = 10**6
_MOST_PARAMETERS = 1000
# A key of very many parts is refused, as tomllib takes memory as the square of a key's length.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_ENDLESS_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{100}}")


@dataclass(frozen=True, kw_only=True, repr=False)
class Recipe(Renderable):
    """A problem stored as TOML. `load_recipe` reads one, and `problem` takes it.

    Attributes
    ----------
    name, description, source : str
        Its name or path, what it models, and where that comes from.
    settings, parameters : dict
        The keywords of `problem` that it gives, and the values of its named parameters.
    text : str
        The file at `path`, as it was written.

    Examples
    --------
    >>> import boundcalc
    >>> "spectrum" in boundcalc.load_recipe("junk-l2").settings
    True
    """

    view = "recipes"

    name: str
    description: str
    source: str
    settings: Mapping[str, Any]
    parameters: Mapping[str, str]
    text: str
    path: Path


@dataclass(frozen=True, repr=False)
class Recipes(Renderable):
    """Several recipes, which print as a table."""

    view = "recipes"

    recipes: tuple[Recipe, ...]


def _built_in() -> dict[str, Path]:
    return {path.stem: path for path in _BUILT_IN_FOLDER.glob("*.toml")}


def _expression(value: object, key: str, name: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | Decimal):
        raise InputError(f"{name}: {key} must be a number, or an expression in quotes")
    if isinstance(value, int) and abs(value) >= 10**MAX_LENGTH:
        raise InputError(f"{name}: {key} has more than {MAX_LENGTH} digits")
    return str(value)


def _decimal(text: str) -> Decimal | str:
    """A float would turn 1e-400 into 0. Beyond Decimal's range, the text is an expression."""
    try:
        return Decimal(text)
    except InvalidOperation:
        return text.replace("_", "")


def _setting(key: str, value: object, name: str, folder: Path) -> object:
    if key in _NUMBER_KEYS:
        return _expression(value, key, name)
    if key in TABLE_KEYS:
        try:
            for one in value.values() if isinstance(value, dict) else [value]:
                table_options({key: one})
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        return value
    if key == "assume" or (key == "response" and type(value) is int):
        return value
    if key == "simplex":
        if not isinstance(value, bool):
            raise InputError(f"{name}: simplex must be true or false")
        return value
    if not isinstance(value, str):
        raise InputError(f"{name}: {key} must be text in quotes")
    return folder / os.path.expanduser(value) if key in FILE_KEYS else value


def _faulty_line(text: str, cause: Exception) -> str:
    """The line that tomllib names, quoted so that an invisible character shows."""
    place = re.search(r"at line (\d+)", str(cause))
    line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
    needs_quotes = "=" in line and '"' not in line
    return f", in {quoted(line)}" + needs_quotes * '. Text and expressions need quotes: n = "10^6"'


def _parse(text: str, name: str, path: Path) -> Recipe:
    if _ENDLESS_KEY.search(text):
        raise InputError(f"{name} has a key of over 100 parts, and is no recipe")
    try:
        table = tomllib.loads(text, parse_float=_decimal)
    except (ValueError, RecursionError) as cause:
        raise InputError(f"{name} is not valid TOML: {cause}{_faulty_line(text, cause)}") from None
    for spelling, key in _SPELLINGS.items():
        if spelling in table and key in table:
            raise InputError(f"{name}: {spelling} and {key} are the same key; keep one")
    table = {_SPELLINGS.get(key, key): value for key, value in table.items()}
    for key in table:
        if key not in _KEYS:
            raise InputError(f"{name}: there is no key {key!r}. {did_you_mean(key, _KEYS)}")
    if table.pop("format", _FORMAT) != _FORMAT:
        raise InputError(
            f"{name}: format is the version of the recipe format, and this release reads only "
            f"{_FORMAT}. Choose the output with --format"
        )
    parameters = table.pop("parameters", {})
    if not isinstance(parameters, dict):
        raise InputError(f"{name}: parameters must be a table, headed [parameters]")
    if len(parameters) > _MOST_PARAMETERS:
        raise InputError(f"{name} has more than {_MOST_PARAMETERS} parameters")
    for key, value in parameters.items():
        is_option = key in TABLE_KEYS and isinstance(value, bool | list | dict)
        if is_option or key in {*_TEXT_KEYS, "n", "ball", "split"}:
            raise InputError(f"{name}: {key} stands below [parameters]; move it above that line")
    settings = {key: _setting(key, value, name, path.parent) for key, value in table.items()}
    if not settings.keys() - {"description", "source"}:
        raise InputError(f"{name} states no problem. It needs a key such as spectrum")
    return Recipe(
        name=name,
        description=str(settings.pop("description", "")),
        source=str(settings.pop("source", "")),
        settings=settings,
        parameters={key: _expression(value, key, name) for key, value in parameters.items()},
        text=text,
        path=path,
    )


def load_recipe(recipe: str | PathLike[str]) -> Recipe:
    """Reads a recipe.

    Parameters
    ----------
    recipe : str or path
        The name of a built-in recipe, or the path of a TOML file.

    Returns
    -------
    Recipe

    Examples
    --------
    >>> import boundcalc
    >>> boundcalc.problem(boundcalc.load_recipe("junk-l1")).norm
    'l1'
    """
    if not isinstance(recipe, str | PathLike):
        raise InputError(
            f"a recipe is a name or a path, not {type(recipe).__name__}. State anything else by "
            "keyword, as in problem(covariance=…, n=100)"
        )
    built_in = _built_in()
    if isinstance(recipe, str) and recipe in built_in:
        return _parse(built_in[recipe].read_text(encoding="utf-8"), recipe, built_in[recipe])
    path = Path(os.path.expanduser(os.fsdecode(recipe)))
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MOST_BYTES + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except ValueError as cause:
        raise InputError(f"cannot read {str(path)!r}: {cause}") from None
    except OSError as cause:
        if path.suffix or len(path.parts) > 1:
            raise InputError(f"cannot read {path}: {cause.strerror}") from None
        hint = did_you_mean(str(recipe), sorted(built_in))
        raise InputError(f"there is no recipe {str(recipe)!r}. {hint}") from None
    if len(text) > _MOST_BYTES:
        raise InputError(f"{path} is too large for a recipe: the limit is 1 MB")
    return _parse(text, str(path), path)


def list_recipes() -> Recipes:
    """All built-in recipes.

    Returns
    -------
    Recipes
        It prints as a table, and its `recipes` are the `Recipe` objects.

    Examples
    --------
    >>> import boundcalc
    >>> [recipe.name for recipe in boundcalc.list_recipes().recipes][:3]
    ['ar1', 'bartlett', 'double-descent']
    """
    return Recipes(tuple(map(load_recipe, sorted(_built_in()))))
