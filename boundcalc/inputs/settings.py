"""How keywords override a recipe, or an earlier problem."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from boundcalc.errors import InputError
from boundcalc.expressions.assumptions import Assumption, parse_assumptions
from boundcalc.expressions.parser import NAME, RESERVED, Expression, Typed, parse_expression
from boundcalc.inputs.formats import path_and_part
from boundcalc.inputs.options import FILE_KEYS, TABLE_KEYS, TableOptions, by_file, table_options
from boundcalc.inputs.recipes import Recipe
from boundcalc.model.covariance.given import Covariance, Numbers
from boundcalc.model.covariance.toeplitz import Toeplitz
from boundcalc.model.observations import Observations
from boundcalc.model.problem import Problem

# By the keywords of `problem`. Users may pass anything, and each value is checked as it is parsed.
Settings = Mapping[str, Any]

# Each group says one thing in several ways, so a keyword from it replaces the earlier choice.
GROUPS = {
    "spectrum": ("spectrum", "d", "toeplitz", "eigenvalues", "covariance", "data"),
    "signal": ("signal", "signal_file"),
    "norm": ("norm", "simplex", "hull"),
    "response": ("response", "response_file"),
}
_STATIONARY = ("d", "toeplitz")  # these two go together, and a keyword may change either


def gives(settings: Settings, key: str) -> bool:
    return not settings.keys().isdisjoint(GROUPS.get(key, [key]))


@dataclass(frozen=True)
class Template:
    """What the keywords change. `defaults` are those of its settings that nobody gave."""

    settings: Settings = field(default_factory=dict)
    parameters: Mapping[str, Expression] = field(default_factory=dict)
    recipe_parameters: frozenset[str] = frozenset()
    assumptions: tuple[Assumption, ...] = ()
    name: str | None = None
    files: tuple[Path, ...] = ()
    defaults: frozenset[str] = frozenset()


def parse_parameters(given: Mapping[str, Typed]) -> dict[str, Expression]:
    if not isinstance(given, Mapping):
        raise InputError("parameters is a dict of names and values, as in {'k': 5}")
    for name in given:
        if not isinstance(name, str) or name in RESERVED or not NAME.fullmatch(name):
            hint = ". Give the number of samples with -n" if name == "n" else ""
            raise InputError(f"{name!r} cannot be the name of a parameter{hint}")
    return {name: parse_expression(value, f"the parameter {name}") for name, value in given.items()}


def from_recipe(recipe: Recipe) -> Template:
    return Template(
        settings=recipe.settings,
        parameters=parse_parameters(recipe.parameters),
        recipe_parameters=frozenset(recipe.parameters),
        assumptions=parse_assumptions(recipe.settings.get("assume", ())),
        name=recipe.name or None,
        files=(recipe.path.absolute(),),
    )


def from_problem(problem: Problem) -> Template:
    """The settings that state it again. What came from a file stands for it, so none is read."""
    settings: dict[str, object] = {key: text for key, text in problem.texts().items() if text}
    settings |= {"norm": problem.body, "noise": problem.noise}
    if isinstance(problem.signal, Numbers):
        settings["signal"] = problem.signal
    spectrum, follows = problem.spectrum, {"ball"}  # these defaults follow from other settings
    if problem.observations:
        settings["data"], follows = problem.observations, {"ball", "signal", "sigma", "n"}
    elif isinstance(spectrum, Covariance):
        settings["covariance"] = spectrum
    elif isinstance(spectrum, Toeplitz):
        settings["toeplitz"] = spectrum.value.text
        settings |= {"d": spectrum.dimension.text} if spectrum.dimension else {}
    replaced = set() if isinstance(spectrum, tuple) else {"spectrum"}
    for key in replaced | (follows & problem.defaults):
        del settings[key]
    return Template(
        settings=settings,
        parameters=problem.parameters,
        recipe_parameters=problem.recipe_parameters,
        assumptions=problem.assumptions,
        name=problem.recipe,
        files=problem.files,
        defaults=problem.defaults,
    )


def _tables(settings: Settings) -> list[str]:
    """The keys of the tables that are yet to be read."""
    given = [key for key in FILE_KEYS if key in settings]
    return [key for key in given if not isinstance(settings[key], Covariance | Observations)]


def merged(earlier: Settings, keywords: Settings) -> dict[str, Any]:
    if isinstance(earlier.get("data"), Observations) and (
        ("data" in keywords) != gives(keywords, "response")
    ):
        raise InputError("to change the data or the response of a problem, give both again")
    replaced: set[str] = set()
    for group, keys in GROUPS.items():
        for source in (earlier, keywords):
            given = [key for key in keys if key in source]
            if len(given) > 1 and given != list(_STATIONARY):
                raise InputError(f"{' and '.join(given)} both give the {group}; keep one")
        if gives(keywords, group):
            replaced.update(keys)
    if gives(keywords, "response") and not gives(earlier, "response"):  # it gives w* and σ
        replaced.update(("sigma", *GROUPS["signal"]))
    if "data" in earlier and gives(keywords, "spectrum") and "data" not in keywords:
        replaced.update(GROUPS["response"])
    if "toeplitz" in {*earlier, *keywords} and not keywords.keys().isdisjoint(_STATIONARY):
        replaced.difference_update(_STATIONARY)
    return {key: value for key, value in earlier.items() if key not in replaced} | dict(keywords)


def options_by_table(
    earlier: Settings, keywords: Settings, both: Settings
) -> dict[str, TableOptions]:
    """A recipe's options for one of its tables do not pass to a table that replaces it."""
    tables = _tables(both)
    chosen: dict[str, dict[str, object]] = {table: {} for table in tables}
    for key in TABLE_KEYS:
        stored = by_file(key, earlier.get(key), _tables(earlier) or tables)
        kept = {table: stored[table] for table in stored if table not in {*earlier} & {*keywords}}
        for table, value in (kept | by_file(key, keywords.get(key), tables)).items():
            chosen.get(table, {})[key] = value
    return {table: table_options(given) for table, given in chosen.items()}


def paths(settings: Settings) -> tuple[Path, ...]:
    """Every file that is read. The paths are absolute, as the working directory may change."""
    sources = [settings[key] for key in _tables(settings)]
    files = (source for source in sources if isinstance(source, str | PathLike))
    return tuple(path_and_part(file)[0].absolute() for file in files)
