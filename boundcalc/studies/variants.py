"""The problems that a sweep compares: each that was given, under each norm and law of the noise."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from os import PathLike
from pathlib import PurePath
from typing import Any, TypeAlias

from boundcalc.calls import WrongCall
from boundcalc.errors import InputError
from boundcalc.geometry.base import Norm
from boundcalc.geometry.norms.registry import find_norm
from boundcalc.inputs.commands import stated
from boundcalc.model.noise import parse_noise
from boundcalc.model.problem import Problem

Given: TypeAlias = Problem | str | PathLike[str]
Problems: TypeAlias = Given | Mapping[str, Given] | Iterable[Given]

# What a range of names varies, with its label in a row, where `noise` is σ².
CHOICES = {"norm": "norm", "noise": "noise_law"}
MOST_VARIANTS = 100


@dataclass(frozen=True)
class Variant:
    labels: Mapping[str, str]
    problem: Problem


def problem_names(problems: Sequence[Problem]) -> list[str]:
    """The recipes' names, as short as still tells them apart, or else numbers."""
    recipes = [problem.recipe or "" for problem in problems]
    for names in ([PurePath(recipe).stem for recipe in recipes], recipes):
        if all(names) and len(set(names)) == len(names):
            return names
    return [f"problem {place}" for place in range(1, len(problems) + 1)]


def _listed(values: Iterable[Any], what: str) -> list[Any]:
    found = list(islice(values, MOST_VARIANTS + 1))
    if not 1 <= len(found) <= MOST_VARIANTS:
        raise InputError(f"give from 1 to {MOST_VARIANTS} {what}")
    return found


def named_problems(given: Problems) -> list[Variant]:
    """A problem that stands alone, and not in a list, has no label."""
    if isinstance(given, Problem | str | PathLike):
        return [Variant({}, stated(given))]
    entries = _listed(given.values() if isinstance(given, Mapping) else given, "problems")
    problems = list(map(stated, entries))
    if not all(isinstance(problem, Problem) for problem in problems):
        raise WrongCall("sweep(): each problem must be a Problem from boundcalc, or a recipe")
    names = list(given) if isinstance(given, Mapping) else problem_names(problems)
    return [Variant({"problem": str(a)}, b) for a, b in zip(names, problems, strict=True)]


def _choices(name: str, values: Any) -> dict[str, dict[str, Any]]:
    """Each value's name, with the change that it makes to a problem."""
    if isinstance(values, str):
        values = values.split(",")
    entries = _listed(values if isinstance(values, Iterable) else [values], f"values of {name}")
    if name == "noise":
        return {law.text: {"noise": law} for law in map(parse_noise, entries)}
    norms = (entry if isinstance(entry, Norm) else find_norm(str(entry)) for entry in entries)
    return {norm.name: {"body": norm} for norm in norms}


def varied(problems: Sequence[Variant], ranges: Mapping[str, Any]) -> list[Variant]:
    """Each problem at each choice of `ranges`, whose keys are those of CHOICES."""
    if "norm" in ranges and not all(isinstance(each.problem.body, Norm) for each in problems):
        raise InputError("cannot vary the norm, since a set stands in place of the ball")
    choices = [_choices(name, values).items() for name, values in ranges.items()]
    found = []
    for variant, *picks in _listed(product(problems, *choices), "problems to compare"):
        labels, problem = dict(variant.labels), variant.problem
        for name, (text, change) in zip(ranges, picks, strict=True):
            labels[CHOICES[name]] = text
            problem = dataclasses.replace(problem, defaults=problem.defaults - {name}, **change)
        found.append(Variant(labels, problem))
    return found
