"""The options of a figure. They need no matplotlib, so they are checked before any long work."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

from boundcalc.errors import InputError, did_you_mean

Pair: TypeAlias = str | Iterable[float | None]
Limits: TypeAlias = tuple[float | None, float | None]
LEGENDS = ("right", "below", "none")
_LEAST_INCHES, _MOST_INCHES = 1.5, 40


def _two_numbers(pair: Pair, separators: str, usage: str) -> tuple[float | None, float | None]:
    parts = re.split(separators, pair) if isinstance(pair, str) else pair
    try:
        first, second = (None if part in (None, "") else float(str(part)) for part in parts)
    except ValueError:
        raise InputError(f"{usage}, not {pair!r}") from None
    return first, second


def parse_size(size: Pair) -> tuple[float, float]:
    width, height = _two_numbers(size, "[xX×,]", "--size takes inches, as in 3.4x2.6")
    if width and height and all(_LEAST_INCHES <= side <= _MOST_INCHES for side in (width, height)):
        return width, height
    raise InputError(f"each side of --size must be from {_LEAST_INCHES} to {_MOST_INCHES} inches")


def parse_limits(ylim: Pair) -> Limits:
    low, high = _two_numbers(ylim, "[,:]", "--ylim takes two numbers, as in 0,3")
    ends = [end for end in (low, high) if end is not None]
    if not all(map(math.isfinite, ends)) or ends != sorted(set(ends)):
        raise InputError("the ends of --ylim must be finite, and the lower one must come first")
    return low, high


@dataclass(frozen=True, kw_only=True)
class FigureOptions:
    """What `boundcalc.plot` takes for every kind of figure. None leaves the choice to the plot."""

    size: tuple[float, float] | None = None
    legend: str | None = None
    title: str | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    ylim: Limits | None = None

    def __post_init__(self) -> None:
        if self.legend not in (None, *LEGENDS):
            hint = did_you_mean(str(self.legend), LEGENDS)
            raise InputError(f"the legend cannot go {self.legend!r}. {hint}")
