"""How a variance or a signal varies along consecutive coordinates, counted from 1."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from boundcalc.errors import InputError
from boundcalc.expressions import tree
from boundcalc.expressions.enclosure import float_values
from boundcalc.expressions.points import value_at
from boundcalc.expressions.tree import Node
from boundcalc.numerics.intervals import Undefined
from boundcalc.numerics.numbers import Count, Floats, Real, as_count, mp, short
from boundcalc.numerics.work import Work

MOST_EXPANDED = 20_000_000


def fits_arrays(size: Real) -> bool:
    """Whether floats of this size can be squared and multiplied without leaving their range."""
    return bool(size == 0 or 1e-100 <= size <= 1e100)


def check_fits_arrays(size: Real, what: str) -> None:
    if not fits_arrays(size):
        raise InputError(
            f"{what} reaches {short(size)} in size. With arrays it must be from 1e-100 to 1e100, "
            "so change its units"
        )


@dataclass(frozen=True)
class Constant:
    constant: Real

    @property
    def node(self) -> Node:
        return tree.number(self.constant)

    def part(self, skip: Count, count: Count) -> "Constant":
        return self

    def values(self, start: int, stop: int) -> Floats:
        """The values at the places start … stop − 1, counted from 0 as in a slice."""
        return np.full(stop - start, float(self.constant))

    def squared(self) -> "Constant":
        return Constant(self.constant**2)


@dataclass(frozen=True)
class Formula:
    """`whole` is in the whole vector's i, and `offset` coordinates come before these."""

    whole: Node
    offset: Count
    description: str
    work: Work = field(default_factory=Work, compare=False)  # shared with its parts and its square
    constant = None

    @cached_property
    def node(self) -> Node:
        """The tree in an i that starts at 1 here."""
        return tree.substitute(self.whole, {"i": tree.add(tree.number(self.offset), tree.INDEX)})

    def part(self, skip: Count, count: Count) -> "Formula":
        return replace(self, offset=as_count(self.offset + skip))

    def counting(self) -> AbstractContextManager[None]:
        """Work done inside counts towards this formula's limit."""
        return self.work.counting(self.description)

    def at(self, place: Count) -> Real:
        try:
            return mp.mpf(value_at(self.node, place))
        except Undefined as cause:
            raise InputError(f"{self.description} {cause} at {self.where(place)}") from None

    def where(self, place: Count) -> str:
        return f"i = {short(self.offset + place)}"

    def values(self, start: int, stop: int) -> Floats:
        values, good = float_values(self.node, np.arange(start + 1.0, stop + 1.0), 1e-290)
        for place in np.flatnonzero(~good):
            values[place] = float(self.at(start + 1 + int(place)))
        return values

    def squared(self) -> "Formula":
        return self._square

    @cached_property
    def _square(self) -> "Formula":
        return replace(self, whole=tree.power(tree.unsigned(self.whole), tree.number(2)))


@dataclass(frozen=True, eq=False)
class Listed:
    """Values from an array, one a coordinate."""

    array: Floats
    constant = None

    def part(self, skip: Count, count: Count) -> "Listed":
        return Listed(self.array[int(skip) : int(skip + count)])

    def values(self, start: int, stop: int) -> Floats:
        return self.array[start:stop]

    def squared(self) -> "Listed":
        return Listed(self.array**2)


Profile: TypeAlias = Constant | Formula | Listed
Blocks: TypeAlias = list[tuple[Count, Profile]]
ZERO = Constant(mp.zero)


def as_array(blocks: Blocks) -> Floats:
    if (size := sum(count for count, _ in blocks)) > MOST_EXPANDED:
        raise InputError(
            f"this needs Σ as an array, and its {short(size)} coordinates are more than "
            f"the limit of {MOST_EXPANDED}"
        )
    parts = (profile.values(0, int(count)) for count, profile in blocks)
    return np.concatenate([np.zeros(0), *parts])


def listed_blocks(values: Floats, counts: Floats | None = None) -> Blocks:
    """Blocks for values from an array. Its longest stretches of equal values become flat."""
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    if counts is None:
        lengths = np.diff(np.append(starts, len(values))).astype(float)
    else:
        lengths = np.add.reduceat(counts, starts)
    values = values[starts]
    flat = lengths > 0
    if len(values) > 8:
        flat = lengths > min(1e5, max(16, np.partition(lengths, -9)[-9]))
    if lengths[~flat].sum() > MOST_EXPANDED:
        flat = lengths > 1000
    if lengths[~flat].sum() > MOST_EXPANDED or flat.sum() > 2000:
        raise InputError("too many rows have large counts; merge some, or write them as blocks")
    blocks: Blocks = []
    start = 0
    for row in [*np.flatnonzero(flat), len(values)]:
        if lengths[start:row].sum():
            array = np.repeat(values[start:row], lengths[start:row].astype(np.int64))
            blocks.append((len(array), Listed(array)))
        if row < len(values):
            blocks.append((as_count(int(lengths[row])), Constant(mp.mpf(float(values[row])))))
        start = row + 1
    return blocks


@dataclass(frozen=True)
class Stretch:
    """Consecutive coordinates within one block of the spectrum and one of the signal."""

    count: Count
    variance: Profile
    signal: Profile

    def part(self, skip: Count, count: Count) -> "Stretch":
        return Stretch(count, self.variance.part(skip, count), self.signal.part(skip, count))


def _difference(plus: list[Count], minus: list[Count]) -> Count:
    """sum(plus) − sum(minus). Equal huge counts cancel exactly, and leave the small ones."""
    if mp.inf in plus and mp.inf in minus:
        return 0
    plus, left_over = list(plus), []
    for count in minus:
        if count in plus:
            plus.remove(count)
        else:
            left_over.append(-count)
    return sum(sorted(plus + left_over, key=abs, reverse=True))


def aligned(variances: Blocks, signal: Blocks) -> tuple[Stretch, ...]:
    """Cuts both lists of blocks at each other's ends. The signal is 0 after its last block."""
    counts, signal_counts = [c for c, _ in variances], [c for c, _ in signal]
    if _difference(signal_counts, counts) > 0:
        raise InputError(
            f"the signal has {short(sum(signal_counts))} coordinates, "
            f"but the spectrum has only {short(sum(counts))}"
        )
    signal, signal_counts = [*signal, (mp.inf, ZERO)], [*signal_counts, mp.inf]
    stretches: list[Stretch] = []
    block = signal_block = 0
    done: list[Count] = []
    while block < len(variances):
        through, signal_through = counts[: block + 1], signal_counts[: signal_block + 1]
        overhang = _difference(through, signal_through)
        ahead = signal_through if overhang > 0 else through
        count = as_count(_difference(ahead, done))
        variance = variances[block][1].part(_difference(done, counts[:block]), count)
        skip = _difference(done, signal_counts[:signal_block])
        stretches.append(Stretch(count, variance, signal[signal_block][1].part(skip, count)))
        done = ahead
        block, signal_block = block + (overhang <= 0), signal_block + (overhang >= 0)
    return tuple(stretches)
