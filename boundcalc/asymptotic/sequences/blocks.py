"""Blocks of a spectrum or a signal, as runs."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import sympy

from boundcalc.asymptotic.algebra.positions import (
    at_least,
    exceeds,
    is_whole,
    round_down,
    size,
    smaller,
    span,
    unrounded,
)
from boundcalc.asymptotic.algebra.series import Floor, expand
from boundcalc.asymptotic.sequences.dominance import SignedRange, profile
from boundcalc.asymptotic.sequences.runs import MonotoneRun, monotone_runs
from boundcalc.errors import InputError
from boundcalc.expressions.constants import NotReal, Undecided
from boundcalc.expressions.orders import ONE, i, n

Block = tuple[sympy.Expr, sympy.Expr]  # the count, in n; the value, in n and i
IndexedBlock = tuple[sympy.Expr, sympy.Expr, sympy.Expr]  # a value, its first index and its last

# How many coordinates to take one by one, where a formula has zeros or changes sign at its start.
_SINGLE_COUNTS = (0, 1, 4, 32)


@dataclass(frozen=True)
class BlockVector:
    """The absolute values of a vector, in no particular order."""

    runs: tuple[MonotoneRun, ...]  # without the zeros
    block_ends: tuple[sympy.Expr, ...]
    nonzero_blocks: tuple[
        IndexedBlock, ...
    ]  # the blocks that are neither zero nor empty, in their indices

    @property
    def length(self) -> sympy.Expr:
        return self.block_ends[-1] if self.block_ends else sympy.S.Zero

    @property
    def support(self) -> sympy.Expr:
        counts = [run.count for run in self.runs]
        return sympy.oo if sympy.oo in counts else sympy.Add(*counts)


def eventual_sign(expression: sympy.Expr, name: str) -> int:
    """The sign, for large n, of something that the user stated."""
    try:
        return math.prod([expand(factor).sign for factor in sympy.Mul.make_args(expression)])
    except NotReal:
        raise InputError(f"for large n, {name} is not a finite real number") from None


def whole_number(expression: sympy.Expr, name: str) -> sympy.Expr:
    if expression is not sympy.oo and eventual_sign(expression, name) < 0:
        raise InputError(f"for large n, {name} is negative")
    return round_down(expression)


def read_vector(blocks: Sequence[Block], name: str, *, signed: bool) -> BlockVector:
    runs: list[MonotoneRun] = []
    ends: list[sympy.Expr] = []
    nonzero_blocks: list[IndexedBlock] = []
    end = sympy.S.Zero
    for number, (count, value) in enumerate(blocks, 1):
        label = f"block {number} of {name}"
        whole = whole_number(count, f"the count of {label}")
        first, end = end + 1, whole if whole is sympy.oo else end + whole
        ends.append(end)
        value = _without_alternation(value) if signed else value
        if value != 0 and exceeds(end, first - 1):
            runs += _read_block(value, first, end, label, signed=signed)
            nonzero_blocks.append((value, first, end))
    return BlockVector(tuple(runs), tuple(ends), tuple(nonzero_blocks))


def paired(
    left: BlockVector, right: BlockVector, combine: Callable[[sympy.Expr, sympy.Expr], sympy.Expr]
) -> list[MonotoneRun]:
    """A function of two vectors, coordinate by coordinate, that is zero where either is."""
    runs: list[MonotoneRun] = []
    for (a, a_first, a_last), (b, b_first, b_last) in product(
        left.nonzero_blocks, right.nonzero_blocks
    ):
        if at_least(a_first, b_last + 1) or at_least(b_first, a_last + 1):
            continue
        first = a_first if smaller(a_first, b_first) == b_first else b_first
        last = smaller(a_last, b_last)
        if exceeds(last, first - 1):
            value = combine(a, b).xreplace({i: first} if first == last else {})
            runs += _read_block(value, first, last, "the signal's share", signed=True)
    return runs


def _without_alternation(value: sympy.Expr) -> sympy.Expr:
    """A factor such as (−1)^i changes no absolute value."""
    factors = []
    for factor in sympy.Mul.make_args(value):
        base, power = factor.as_base_exp()
        alternates = base.is_Rational and base < 0 and is_whole(power, i)
        factors.append((-base) ** power if alternates else factor)
    return sympy.Mul(*factors)


def _read_block(
    value: sympy.Expr, first: sympy.Expr, last: sympy.Expr, label: str, *, signed: bool
) -> list[MonotoneRun]:
    def check(sign: int) -> None:
        if sign < 0 and not signed:
            raise InputError(f"for large n, {label} has a negative variance")

    for index in _test_indices(first, last):
        with suppress(Undecided):
            check(eventual_sign(value.xreplace({i: index}), f"a value in {label}"))
    failures = []
    for numbering in _numberings(value, first, last):
        try:
            pieces = [(block[0], piece) for block in numbering for piece in _pieces(*block)]
            check(min((piece.sign for _, piece in pieces), default=1))
            return [
                replace(run, value=seen)
                for seen, piece in pieces
                for run in monotone_runs(piece.term, piece.first, piece.last)
            ]
        except Undecided as failure:
            failures.append(failure)
    raise Undecided(f"{failures[0]}, in {label}")


def _test_indices(first: sympy.Expr, last: sympy.Expr) -> list[sympy.Expr]:
    """Indices at which a fault in the input is most guesses_at_most to show."""
    far = first + Floor(sympy.exp(sympy.exp(n))) if last is sympy.oo else last
    return [first, far, *([first + 1] if at_least(last, first + 1) else [])]


def _pieces(value: sympy.Expr, first: sympy.Expr, last: sympy.Expr) -> list[SignedRange]:
    if not value.has(i, Floor) and any(expand(f).is_zero for f in sympy.Mul.make_args(value)):
        return []
    return profile(value, first, last)


def _numberings(
    value: sympy.Expr, first: sympy.Expr, last: sympy.Expr
) -> Iterator[list[IndexedBlock]]:
    """The same coordinates, numbered in several ways. Only their values matter, not their order.

    1/(i − n) is plain when counted from the start of its block, and d + 1 − i from the end.
    """
    one, count = sympy.S.One, span(first, last)
    forwards = (value.xreplace({i: i + first - 1}), one, count)
    for head in _SINGLE_COUNTS:
        yield _with_head((value, first, last), head)
        if first != 1:
            yield _with_head(forwards, head)
        if last is sympy.oo or size(count) == ONE:
            continue
        backwards = value.xreplace({i: last + 1 - i})
        half = round_down(unrounded(count) / 2)
        yield _with_head((backwards, one, count), head)
        yield _with_head((forwards[0], one, half), head) + _with_head(
            (backwards, one, count - half), head
        )
    for inner in sorted(value.atoms(sympy.Add), key=sympy.default_sort_key):
        shift = inner - i
        if not shift.has(i) and round_down(shift) == shift and at_least(first + shift, 1):
            yield [(value.xreplace({i: i - shift}), first + shift, last + shift)]


def _with_head(block: IndexedBlock, head: int) -> list[IndexedBlock]:
    value, first, last = block
    singles: list[IndexedBlock] = []
    for _ in range(head):
        singles.append((value.xreplace({i: first}), first, first))
        if not exceeds(last, first):
            return singles
        first += 1
    return [*singles, (value, first, last)]
