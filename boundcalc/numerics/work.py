"""A limit on the work spent on one formula. It counts steps, so no load on a machine moves it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from boundcalc.errors import InputError

_MOST_STEPS = 1_000_000  # a step is about one product of intervals


class TooMuchWork(InputError):
    """It ends the command, whereas a ComputationError would be met again at the next split."""


@dataclass
class Work:
    """What has been spent on a formula, over all its splits and sums."""

    steps: float = 0
    description: str = ""

    @contextmanager
    def counting(self, description: str) -> Iterator[None]:
        self.description = description
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Work | None] = ContextVar("work", default=None)


def spend(steps: float) -> None:
    """Counts steps towards the limit of the formula that is being worked on, if there is one."""
    if work := _current.get():
        work.steps += steps
        if work.steps > _MOST_STEPS:
            raise TooMuchWork(
                f"{work.description} takes too much work to sum. Write it more simply, "
                "give its block a smaller count, or fix the split"
            )
