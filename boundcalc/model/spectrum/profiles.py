"""How a variance or a signal varies along consecutive coordinates, counted from 1."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from boundcalc.errors import InputError
from boundcalc.expressions import tree
from boundcalc.expressions.points import float_values, value_at
from boundcalc.expressions.tree import Node
from boundcalc.numerics.intervals import Undefined
from boundcalc.numerics.numbers import EXACT_COUNT, Count, Floats, Real, as_count, mp, short
from boundcalc.numerics.work import Work

MOST_EXPANDED = 20_000_000  # coordinates in an array
_FEW = 64  # so few coordinates are summed term by term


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

    def every_other(self, first: int) -> "Constant":
        return self

    def values(self, start: int, stop: int) -> Floats:
        """The values at the places start … stop − 1, counted from 0 as in a slice."""
        return np.full(stop - start, float(self.constant))

    def squared(self) -> "Constant":
        return Constant(self.constant**2)


@dataclass(frozen=True)
class Varying:
    """A formula in the i of the whole vector. Place j here is i = offset + stride·j."""

    formula: Node
    offset: Count
    description: str
    stride: int = 1
    work: Work = field(default_factory=Work, compare=False)  # shared with its parts and its square
    constant = None

    @cached_property
    def node(self) -> Node:
        """The formula with the place for its i."""
        step = tree.mul(tree.number(self.stride), tree.INDEX)
        return tree.substitute(self.formula, {"i": tree.add(tree.number(self.offset), step)})

    def part(self, skip: Count, count: Count) -> "Varying":
        return replace(self, offset=as_count(self.offset + self.stride * skip))

    @property
    def alternates(self) -> bool:
        """Whether it has a sign such as (−1)^i, at places whose parity is known."""
        return isinstance(self.offset, int) and tree.with_parity(self.formula, 0) != self.formula

    def every_other(self, first: int) -> "Varying":
        """The places first, first + 2, …, on which such signs are constant."""
        formula = self.formula
        if self.alternates:
            formula = tree.with_parity(formula, int(self.offset + first) % 2)
        return replace(self, formula=formula, offset=self.offset + first - 2, stride=2)

    def counting(self) -> AbstractContextManager[None]:
        """Work done inside counts towards this formula's limit."""
        return self.work.counting(self.description)

    def at(self, place: Count) -> Real:
        try:
            return mp.mpf(value_at(self.node, place))
        except Undefined as cause:
            raise InputError(f"{self.description} {cause} at {self.where(place)}") from None

    def where(self, place: Count) -> str:
        return f"i = {short(self.offset + self.stride * place)}"

    def values(self, start: int, stop: int) -> Floats:
        values, good = float_values(self.node, np.arange(start + 1.0, stop + 1.0), 1e-290)
        for place in np.flatnonzero(~good):
            values[place] = float(self.at(start + 1 + int(place)))
        return values

    def squared(self) -> "Varying":
        return replace(self, formula=tree.power(tree.unsigned(self.formula), tree.number(2)))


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


Formula = Varying
Profile: TypeAlias = Constant | Varying | Listed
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
    """Blocks for values from an array. Its longest runs of equal values become flat."""
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    if counts is None:
        lengths = np.diff(np.append(starts, len(values))).astype(float)
    else:
        lengths = np.add.reduceat(counts, starts)
    values = values[starts]
    flat = lengths > 0
    # Each flat block costs time at every split, so only the eight longest runs and huge ones are.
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

    def by_parity(self) -> list["Stretch"]:
        """Its odd places and its even places, if a sign such as (−1)^i matters, and else nothing.

        Gauss rules need values between whole i, which only these two halves have.
        """
        variance, signal = self.variance, self.signal
        if self.count <= _FEW or isinstance(variance, Listed) or isinstance(signal, Listed):
            return []
        if not any(isinstance(p, Varying) and p.alternates for p in (variance, signal.squared())):
            return []
        counts = [
            (self.count + extra) // 2 if self.count <= EXACT_COUNT else as_count(self.count / 2)
            for extra in (1, 0)
        ]
        return [
            Stretch(count, variance.every_other(first), signal.every_other(first))
            for first, count in enumerate(counts, 1)
        ]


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
