"""The problems that a sweep compares: each that was given, under each norm and law of the noise."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from os import PathLike
from pathlib import PurePath
from typing import Any, TypeAlias, TypeVar

from boundcalc.calls import WrongCall
from boundcalc.errors import InputError
from boundcalc.expressions.parser import parse_blocks
from boundcalc.geometry.base import Norm
from boundcalc.geometry.norms.registry import find_norm
from boundcalc.inputs.commands import stated
from boundcalc.inputs.problems import problem as restated
from boundcalc.model.covariance.toeplitz import Toeplitz
from boundcalc.model.noise import parse_noise
from boundcalc.model.problem import Problem
from boundcalc.numerics.numbers import EXACT_COUNT
from boundcalc.studies.ranges import (
    MOST_POINTS,
    Range,
    Values,
    Vary,
    assignments,
    parse_range,
    parse_ranges,
)

ProblemOrRecipe: TypeAlias = Problem | str | PathLike[str]
Problems: TypeAlias = ProblemOrRecipe | Mapping[str, ProblemOrRecipe] | Iterable[ProblemOrRecipe]
Entry = TypeVar("Entry")

# What can be varied over names, with its key in a row. There `noise` is taken, by σ².
_CHOICES = {"norm": "norm", "noise": "noise_law"}
_MOST_VARIANTS = 100
_ISOTROPIC = parse_blocks("d: 1", "spectrum")


@dataclass(frozen=True)
class Variant:
    """One problem of a sweep, with its ranges. `labels` tell it from the others, if any."""

    labels: Mapping[str, str]
    problem: Problem
    ranges: tuple[Range, ...] = ()

    @property
    def size(self) -> int:
        return math.prod(len(each.values) for each in self.ranges)

    def places(self) -> Iterator[tuple[int, ...]]:
        return product(*(range(len(each.values)) for each in self.ranges))

    def problem_at(self, place: Sequence[int]) -> Problem:
        problem = self.problem
        for each, index in zip(self.ranges, place, strict=True):
            problem = problem.with_value(each.name, each.values[index])
        return problem

    def blamed(self, error: InputError) -> InputError:
        """The error, saying which of several problems it is about."""
        return InputError(f"{', '.join(self.labels.values())}: {error}") if self.labels else error


def problem_names(problems: Sequence[Problem]) -> list[str]:
    """The recipes' names, as short as still tells them apart, or else numbers."""
    recipes = [problem.recipe or "" for problem in problems]
    for names in ([PurePath(recipe).stem for recipe in recipes], recipes):
        if all(names) and len(set(names)) == len(names):
            return names
    return [f"problem {place}" for place in range(1, len(problems) + 1)]


def _listed(values: Iterable[Entry], what: str) -> list[Entry]:
    entries = list(islice(values, _MOST_VARIANTS + 1))
    if not 1 <= len(entries) <= _MOST_VARIANTS:
        raise InputError(f"give from 1 to {_MOST_VARIANTS} {what}")
    return entries


def _named(given: Problems) -> list[Variant]:
    """A problem that stands alone, and not in a list, has no label."""
    if isinstance(given, Problem | str | PathLike):
        return [Variant({}, stated(given))]
    entries = _listed(given.values() if isinstance(given, Mapping) else given, "problems")
    problems = list(map(stated, entries))
    if not all(isinstance(problem, Problem) for problem in problems):
        raise WrongCall("sweep(): each problem must be a Problem from boundcalc, or a recipe")
    names = list(given) if isinstance(given, Mapping) else problem_names(problems)
    return [Variant({"problem": str(a)}, b) for a, b in zip(names, problems, strict=True)]


def _under_each(variants: Sequence[Variant], name: str, values: Any) -> list[Variant]:
    """Each variant under each of these norms, or laws of the noise."""
    values = values.split(",") if isinstance(values, str) else values
    entries = _listed(values if isinstance(values, Iterable) else [values], f"values of {name}")
    if name == "noise":
        choices: dict[str, Any] = {law.text: law for law in map(parse_noise, entries)}
    elif all(isinstance(variant.problem.body, Norm) for variant in variants):
        norms = (entry if isinstance(entry, Norm) else find_norm(str(entry)) for entry in entries)
        choices = {norm.name: norm for norm in norms}
    else:
        raise InputError("cannot vary the norm, since a set stands in place of the ball")
    # The problem is stated again, because a model fitted to a response depends on the norm.
    return [
        Variant(
            {**variant.labels, _CHOICES[name]: text},
            restated(variant.problem, **{name: choices[text]}),
        )
        for variant, text in _listed(product(variants, choices), "problems to compare")
    ]


def _with_dimension(problem: Problem) -> Problem:
    """Makes d a parameter: the size of a Toeplitz Σ, or of Σ = I."""
    blocks = problem.spectrum
    if isinstance(blocks, Toeplitz):
        sized = replace(blocks, dimension=_ISOTROPIC[0].count)
        return replace(problem, spectrum=sized).without_unused(problem.parameters)
    if "spectrum" in problem.defaults:  # Nobody gave a Σ, so the default recipe goes, with its n.
        n = None if "n" in problem.defaults else problem.n
        problem = replace(problem, n=n, recipe=None, defaults=problem.defaults - {"spectrum", "n"})
    elif not (isinstance(blocks, tuple) and len(blocks) == 1 and blocks[0].value.node.exact == 1):
        raise InputError(
            "cannot vary d, since Σ was not given by -d. Name it in the spectrum, as in "
            "--spectrum '5: 1; d - 5: 1/100'"
        )
    return replace(problem, spectrum=_ISOTROPIC).without_unused(problem.parameters)


def _rounded_dimensions(values: Range, problem: Problem) -> Range:
    """A range of the dimension is rounded, as one of n is."""
    given = problem.spectrum
    is_size = isinstance(given, Toeplitz) and given.dimension == _ISOTROPIC[0].count
    if values.name != "d" or not (is_size or given == _ISOTROPIC):
        return values
    if not all(number is None or 1 <= number <= EXACT_COUNT for number in values.numbers):
        return values
    return Range("d", parse_range("n", [value.text for value in values.values]).values)


def _with_ranges(variant: Variant, vary: Mapping[str, Values]) -> Variant:
    problem = variant.problem
    try:
        if "d" in vary and "d" not in problem.names():
            problem = _with_dimension(problem)
        ranges = [_rounded_dimensions(each, problem) for each in parse_ranges(vary, problem)]
    except InputError as error:
        raise variant.blamed(error) from None
    for each in ranges:
        if each.name == "features" and problem.is_field(each.name):  # This adds the note on σ².
            problem = problem.with_value(each.name, each.values[0])
    return Variant(variant.labels, problem, tuple(ranges))


def sweep_variants(problems: Problems, vary: Vary) -> tuple[Variant, ...]:
    """Several problems need no range. A parameter named norm or noise stays a parameter."""
    variants = _named(problems)
    ranges = {} if variants[1:] and not vary else assignments(vary, spare=_CHOICES)
    parameters = {name for variant in variants for name in variant.problem.names()}
    for name in [name for name in ranges if name in _CHOICES and name not in parameters]:
        variants = _under_each(variants, name, ranges.pop(name))
    for name, values in ranges.items():
        if isinstance(values, Iterator):  # The first variant would use it up.
            ranges[name] = list(islice(values, MOST_POINTS + 1))
    variants = [_with_ranges(variant, ranges) if ranges else variant for variant in variants]
    if sum(variant.size for variant in variants) > MOST_POINTS:
        raise InputError(f"the comparison has more than {MOST_POINTS} points")
    return tuple(variants)
