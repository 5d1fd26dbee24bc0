"""Lets a recipe's name or path stand for its problem in every function of the Python API."""

import functools
from collections.abc import Callable
from os import PathLike
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from boundcalc.calls import checked
from boundcalc.inputs import problems
from boundcalc.model.problem import Problem

Options = ParamSpec("Options")
Answer = TypeVar("Answer", covariant=True)


class Command(Protocol[Options, Answer]):
    def __call__(
        self,
        problem: Problem | str | PathLike[str],
        *values: Options.args,
        **keywords: Options.kwargs,
    ) -> Answer: ...


def stated(problem: Problem | str | PathLike[str]) -> Problem:
    """The problem itself, or that of a recipe."""
    return problems.problem(problem) if isinstance(problem, str | PathLike) else problem


def command(function: Callable[Concatenate[Problem, Options], Answer]) -> Command[Options, Answer]:
    """As `checked`, for a function whose first argument is a problem."""
    checking: Callable[..., Answer] = checked(function)

    @functools.wraps(function)
    def call(
        problem: Problem | str | PathLike[str] | None = None,  # so that `checked` reports the lack
        *values: Options.args,
        **keywords: Options.kwargs,
    ) -> Answer:
        return checking(None if problem is None else stated(problem), *values, **keywords)

    return call
