"""The door of the Python API: a call with a wrong argument gets a message, not a traceback."""

import functools
import inspect
import numbers
import reprlib
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from os import PathLike
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Concatenate, Generic, ParamSpec, Protocol, TypeVar

from boundcalc.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from boundcalc.model.problem import Problem

Options = ParamSpec("Options")
Answer = TypeVar("Answer", covariant=True)

_STAND_INS: dict[object, type] = {
    int: numbers.Integral,
    float: numbers.Number,
}
_WORDS: dict[object, str] = {
    str: "text",
    int: "a whole number",
    float: "a number",
    Fraction: "a number",
    bool: "True or False",
    NoneType: "None",
    PathLike: "a path",
    Callable: "a function",
    Iterable: "a list",
    Mapping: "a dict",
}


class WrongCall(InputError, TypeError):
    """An argument of a Python call has the wrong type or name."""


class NotFound(InputError, KeyError):
    """A result was asked for a row that it does not have."""

    __str__ = InputError.__str__  # a KeyError would put the message in quotes


def _choices(annotation: object) -> tuple[object, ...]:
    is_union = typing.get_origin(annotation) in (UnionType, typing.Union)
    return typing.get_args(annotation) if is_union else (annotation,)


def _fits(value: object, annotation: object) -> bool:
    kind = typing.get_origin(annotation) or annotation
    if kind in (UnionType, typing.Union):
        return any(_fits(value, choice) for choice in _choices(annotation))
    if kind is typing.Any or not isinstance(kind, type):
        return True
    if kind is bool:  # numpy has one of its own, which is no number
        return isinstance(value, int) or type(value).__name__ == "bool"
    if not isinstance(value, _STAND_INS.get(kind, kind)):
        return False
    # Only what is already in memory is looked into: an iterator would be used up.
    items = value if isinstance(value, list | tuple | set | dict) else ()
    return all(_fits(item, inner) for inner in typing.get_args(annotation)[:1] for item in items)


def _wanted(annotation: object) -> str:
    def word(choice: object) -> str:
        kind = typing.get_origin(choice) or choice
        inner = f" of {_wanted(typing.get_args(choice)[0])}" if kind is Iterable else ""
        return _WORDS.get(kind, f"a {getattr(kind, '__name__', '')} from boundcalc") + inner

    return " or ".join(dict.fromkeys(map(word, _choices(annotation))))


def checked(function: Callable[Options, Answer]) -> Callable[Options, Answer]:
    """Checks each argument against its annotation."""
    signature, name = inspect.signature(function), function.__name__

    @functools.wraps(function)
    def call(*values: Options.args, **keywords: Options.kwargs) -> Answer:
        for key in keywords.keys() - signature.parameters:
            hint = did_you_mean(key, signature.parameters)
            raise WrongCall(f"{name}() has no keyword {key!r}. {hint}")
        try:
            arguments = signature.bind(*values, **keywords).arguments
        except TypeError as cause:
            raise WrongCall(f"{name}(): {cause}. See help(boundcalc.{name})") from None
        for key, given in arguments.items():
            parameter = signature.parameters[key]
            for value in given if parameter.kind is parameter.VAR_POSITIONAL else [given]:
                if not _fits(value, parameter.annotation):
                    wanted, shown = _wanted(parameter.annotation), reprlib.repr(value)
                    raise WrongCall(f"{name}(): {key} must be {wanted}, not {shown}")
        return function(*values, **keywords)

    return call


class Command(Protocol[Options, Answer]):
    def __call__(
        self,
        problem: "Problem | str | PathLike[str]",
        *values: Options.args,
        **keywords: Options.kwargs,
    ) -> Answer: ...


def stated(problem: "Problem | str | PathLike[str]") -> "Problem":
    """The problem itself, or that of a recipe."""
    if not isinstance(problem, str | PathLike):
        return problem
    from boundcalc.inputs.problems import problem as from_recipe

    return from_recipe(problem)


def command(
    function: Callable[Concatenate["Problem", Options], Answer],
) -> Command[Options, Answer]:
    """As `checked`, for a function of a problem, for which a recipe may stand."""
    checking = checked(function)

    @functools.wraps(function)
    def call(problem: object = None, *values: Options.args, **keywords: Options.kwargs) -> Answer:
        return checking(stated(typing.cast("Problem", problem)), *values, **keywords)

    return typing.cast(Command[Options, Answer], call)


Row = TypeVar("Row")


def look_up(rows: Mapping[str, Row], name: str) -> Row:
    if not isinstance(name, str) or name not in rows:
        raise NotFound(f"there is no row {name!r} here. {did_you_mean(str(name), rows)}")
    return rows[name]


class RowsById(Generic[Row]):
    """A result whose rows can be iterated, and looked up by id."""

    def _rows(self) -> Mapping[str, Row]:
        raise NotImplementedError

    def __getitem__(self, name: str) -> Row:
        return look_up(self._rows(), name)

    def __contains__(self, item: object) -> bool:
        return item in (self._rows() if isinstance(item, str) else self._rows().values())

    def __iter__(self) -> Iterator[Row]:
        return iter(self._rows().values())

    def __len__(self) -> int:
        return sum(1 for _ in self)  # a subclass may iterate over only some of its rows
