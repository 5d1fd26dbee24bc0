"""Checks on calls of the Python API, so that a wrong argument gets a clear message."""

import functools
import inspect
import numbers
import reprlib
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from os import PathLike
from types import NoneType, UnionType
from typing import Generic, ParamSpec, TypeVar

from boundcalc.errors import InputError, did_you_mean

Options = ParamSpec("Options")
Answer = TypeVar("Answer")

# numpy's scalars and fractions pass for these too.
_ACCEPTED: dict[object, type] = {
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


def _union_members(annotation: object) -> tuple[object, ...]:
    is_union = typing.get_origin(annotation) in (UnionType, typing.Union)
    return typing.get_args(annotation) if is_union else (annotation,)


def _fits(value: object, annotation: object) -> bool:
    kind = typing.get_origin(annotation) or annotation
    if kind in (UnionType, typing.Union):
        return any(_fits(value, choice) for choice in _union_members(annotation))
    if kind is typing.Any or not isinstance(kind, type):
        return True
    if kind is bool:  # numpy has one of its own, which is no number
        return isinstance(value, int) or type(value).__name__ == "bool"
    if not isinstance(value, _ACCEPTED.get(kind, kind)):
        return False
    # Only what is already in memory is looked into: an iterator would be used up.
    items = value if isinstance(value, list | tuple | set | dict) else ()
    return all(_fits(item, inner) for inner in typing.get_args(annotation)[:1] for item in items)


def _wanted(annotation: object) -> str:
    def word(choice: object) -> str:
        kind = typing.get_origin(choice) or choice
        inner = f" of {_wanted(typing.get_args(choice)[0])}" if kind is Iterable else ""
        return _WORDS.get(kind, f"a {getattr(kind, '__name__', '')} from boundcalc") + inner

    return " or ".join(dict.fromkeys(map(word, _union_members(annotation))))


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
