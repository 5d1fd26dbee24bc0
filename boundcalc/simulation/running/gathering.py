"""Collects a run's values as they arrive, and keeps them when the run is cut short."""

import warnings
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from boundcalc.errors import ComputationError

Item = TypeVar("Item")
Value = TypeVar("Value")
Stream: TypeAlias = Generator[tuple[int, Value], None, None]  # Places and values, in any order.
Progress = Callable[[int, int], None]  # Called with the work done and the work in all.

INCOMPLETE = "the run is incomplete"


class Failure(str):
    """A reason to stop that is a fault, and not a signal."""


@dataclass(frozen=True)
class Gathered(Generic[Value]):
    """The values in the order of their places. `stop_reason` says why any are missing."""

    values: list[Value]
    stop_reason: str | None


def gather(
    stream: Stream[Value], on_value: Callable[[Value], None] | None = None, *, gaps: bool = False
) -> Gathered[Value]:
    """Without `gaps`, a value counts only once all before it have come.

    A failure is raised only if there is nothing to keep.
    """
    kept: dict[int, Value] = {}
    early: dict[int, Value] = {}
    reason = None
    try:
        with closing(stream):
            for place, value in stream:
                early[place] = value
                while (ready := place if gaps else len(kept)) in early:
                    kept[ready] = early.pop(ready)
                    if on_value is not None:
                        on_value(kept[ready])
    except KeyboardInterrupt as interrupt:
        reason = str(interrupt) or "Ctrl-C"
    except (ComputationError, MemoryError) as error:
        reason = Failure("memory ran out" if isinstance(error, MemoryError) else error)
        if not kept:
            raise ComputationError(reason) from None
        warnings.warn(f"{INCOMPLETE}: {reason}", RuntimeWarning, stacklevel=2)
    return Gathered([kept[place] for place in sorted(kept)], reason)


def counter(progress: Progress | None, total: int) -> Callable[[int], None]:
    """Reports that nothing is done yet, and gives a function that adds to the count."""
    done = 0

    def advance(more: int) -> None:
        nonlocal done
        done = min(done + more, total)
        if progress is not None:
            progress(done, total)

    advance(0)
    return advance
