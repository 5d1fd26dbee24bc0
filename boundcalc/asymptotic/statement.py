"""A family as it is sent to the worker, and as the algebra reads it there."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy

from boundcalc.asymptotic.algebra.positions import at_least
from boundcalc.asymptotic.algebra.series import expand
from boundcalc.asymptotic.sequences.blocks import (
    Block,
    Vector,
    eventual_sign,
    read_vector,
    whole_number,
)
from boundcalc.asymptotic.sequences.quantities import Ball
from boundcalc.asymptotic.trial import Family
from boundcalc.errors import InputError
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import ONE, n
from boundcalc.expressions.tree import Node, to_sympy
from boundcalc.geometry.abilities import Orders

Trees = tuple[tuple[Node | None, Node], ...]


@dataclass(frozen=True, kw_only=True)
class Statement:
    """A family as trees in n and i, with its parameters put in. A count of None is infinite."""

    orders: Orders
    spectrum: Trees
    signal: Trees
    sigma: Node
    split: Node | None
    gaussian_noise: bool

    @property
    def is_euclidean(self) -> bool:
        return self.orders.exactly and self.orders.p == 2


@dataclass(frozen=True, kw_only=True)
class Reading:
    """`family` has the orders alone. The rest keeps constants and places too."""

    family: Family
    spectrum: Vector
    signal: Vector
    sigma: sympy.Expr
    split: sympy.Expr | None


def read(statement: Statement, convert: Callable[[Node], sympy.Expr] = to_sympy) -> Reading:
    def blocks(trees: Trees) -> list[Block]:
        return [(convert(count) if count else sympy.oo, convert(value)) for count, value in trees]

    spectrum = read_vector(blocks(statement.spectrum), "the spectrum", signed=False)
    signal = read_vector(blocks(statement.signal), "the signal", signed=True)
    sigma = convert(statement.sigma)
    if spectrum.length == 0:
        raise InputError("for large n the spectrum has no coordinates: every count is below 1")
    if spectrum.length is not sympy.oo and at_least(signal.length, spectrum.length + 1):
        raise InputError("for large n, the signal has more coordinates than the spectrum")
    if eventual_sign(sigma, "sigma") < 0:
        raise InputError("for large n, sigma is negative")
    k = None if statement.split is None else _given_split(convert(statement.split), spectrum)
    noise = expand(sigma).order
    if noise > ONE:
        raise Undecided("a family whose σ is unbounded: the paper's conditions hold σ fixed")
    ball = Ball.of(statement.orders)
    family = Family(ball=ball, variances=spectrum.ramps, signal=signal.ramps, sigma=noise)
    return Reading(family=family, spectrum=spectrum, signal=signal, sigma=sigma, split=k)


def _given_split(split: sympy.Expr, spectrum: Vector) -> sympy.Expr:
    k = whole_number(split, "the split")
    if not split.has(n) and eventual_sign(split - k, "the split"):
        raise InputError(f"the split must be a whole number, not {split}")
    if spectrum.support is not sympy.oo and at_least(k, spectrum.support + 1):
        raise InputError("for large n, the split is beyond the rank of Σ")
    return k
