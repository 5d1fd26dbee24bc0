"""A family as it is sent to the worker, and as the algebra reads it there."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import sympy

from boundcalc.asymptotic.algebra.positions import at_least
from boundcalc.asymptotic.algebra.series import expand
from boundcalc.asymptotic.sequences.blocks import (
    Block,
    BlockVector,
    eventual_sign,
    read_vector,
    whole_number,
)
from boundcalc.asymptotic.sequences.quantities import BallOrders, lp_norm
from boundcalc.errors import InputError
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import ONE, Order, n
from boundcalc.expressions.tree import Node, to_sympy
from boundcalc.geometry.abilities import Orders

BlockTrees: TypeAlias = tuple[tuple[Node | None, Node], ...]  # a count of None is infinite


@dataclass(frozen=True, kw_only=True)
class FamilyTrees:
    """A family as trees in n, i and the free parameters. Only the worker turns them into sympy
    expressions, since that step alone can take for ever."""

    orders: Orders
    spectrum: BlockTrees
    signal: BlockTrees
    sigma: Node
    split: Node | None
    penalty: Node
    is_tuned: bool  # whether the penalty is the best one at each n
    gaussian_noise: bool


@dataclass(frozen=True, kw_only=True)
class Family:
    """`noise` is the order of `sigma`. A `penalty` is 0 or positive for large n."""

    ball: BallOrders
    spectrum: BlockVector
    signal: BlockVector
    sigma: sympy.Expr
    noise: Order
    split: sympy.Expr | None
    penalty: sympy.Expr
    is_tuned: bool
    gaussian_noise: bool

    @property
    def is_penalised(self) -> bool:
        return self.is_tuned or self.penalty != 0

    @cached_property
    def signal_norm(self) -> Order:
        return lp_norm(self.signal.runs, self.ball.p)


def read(trees: FamilyTrees, convert: Callable[[Node], sympy.Expr] = to_sympy) -> Family:
    def blocks(pairs: BlockTrees) -> list[Block]:
        return [(convert(count) if count else sympy.oo, convert(value)) for count, value in pairs]

    spectrum = read_vector(blocks(trees.spectrum), "the spectrum", signed=False)
    signal = read_vector(blocks(trees.signal), "the signal", signed=True)
    if spectrum.length == 0:
        raise InputError("for large n the spectrum has no coordinates: every count is below 1")
    if spectrum.length is not sympy.oo and at_least(signal.length, spectrum.length + 1):
        raise InputError("for large n, the signal has more coordinates than the spectrum")
    sigma = _not_negative(convert(trees.sigma), "sigma")
    penalty = _not_negative(convert(trees.penalty), "the penalty")
    split = None if trees.split is None else _given_split(convert(trees.split), spectrum)
    if (noise := expand(sigma).order) > ONE:
        raise Undecided("a family whose σ is unbounded: the paper's conditions hold σ fixed")
    return Family(
        ball=BallOrders.of(trees.orders),
        spectrum=spectrum,
        signal=signal,
        sigma=sigma,
        noise=noise,
        split=split,
        penalty=penalty,
        is_tuned=trees.is_tuned,
        gaussian_noise=trees.gaussian_noise,
    )


def _not_negative(expression: sympy.Expr, name: str) -> sympy.Expr:
    """The expression, or a plain 0 if that is what it comes to."""
    if (sign := eventual_sign(expression, name)) < 0:
        raise InputError(f"for large n, {name} is negative")
    return expression * sign


def _given_split(split: sympy.Expr, spectrum: BlockVector) -> sympy.Expr:
    k = whole_number(split, "the split")
    if not split.has(n) and eventual_sign(split - k, "the split"):
        raise InputError(f"the split must be a whole number, not {split}")
    if spectrum.support is not sympy.oo and at_least(k, spectrum.support + 1):
        raise InputError("for large n, the split is beyond the rank of Σ")
    return k
