"""Why a result gives no bound, and what to know beside one that it gives. `report` words them."""

import pickle
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from typing import TypeAlias

import sympy

from boundcalc.numerics.numbers import Real
from boundcalc.theorems.symbols import DECLARED, symbols_in


@dataclass(frozen=True)
class Hypothesis:
    """One condition of a result, as it was checked.

    Attributes
    ----------
    relation : sympy relation
        The condition.
    value, limit : float
        Its left and right sides, each at its unfavourable end, or NaN where it has no value.
    met : bool
        Whether it holds.
    dominant : sympy expression or None
        The largest term of a left side that is too large.

    Examples
    --------
    >>> import boundcalc
    >>> problem = boundcalc.problem("junk-l2", n=1000)
    >>> row = boundcalc.evaluate(problem, theorems="corollary-3")["corollary-3"]
    >>> [check.relation for check in row.hypotheses if not check.met]
    [gamma <= 1]
    """

    relation: sympy.Basic
    value: Real
    limit: Real
    met: bool
    dominant: sympy.Expr | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return _unevaluated, (pickle.dumps(vars(self)),)

    @property
    def is_derived(self) -> bool:
        """Whether it tests a part that is defined through another part."""
        return sum(DECLARED[s].definition is not None for s in symbols_in(self.relation.lhs)) > 1


def _unevaluated(state: bytes) -> Hypothesis:
    """Undoes `Hypothesis.__reduce__`. Plain unpickling would let sympy simplify the relation."""
    with sympy.evaluate(False):
        return Hypothesis(**pickle.loads(state))


@dataclass(frozen=True)
class Needs:
    """The problem is not of the kind that the result is about."""

    description: str  # completes "it needs …"


@dataclass(frozen=True)
class RestsOn:
    """Another result, at a share of δ, gives no bound."""

    id: str
    share: Fraction
    causes: tuple["Cause", ...]


@dataclass(frozen=True)
class GaveUp:
    """The message of a computation that gave up."""

    message: str


class Obstacle(Enum):
    NO_RADIUS = auto()
    INFINITE = auto()
    NO_LEAST_NORM = auto()
    NO_VARIANCE = auto()


Cause: TypeAlias = Hypothesis | Needs | RestsOn | GaveUp | Obstacle


class Caveat(Enum):
    MAY_BE_EMPTY = auto()
    EMPTY = auto()  # the bound is below σ², which no w reaches
    NO_BETTER_THAN_ZERO = auto()


EMPTINESS = Caveat.MAY_BE_EMPTY, Caveat.EMPTY


class Unavailable(LookupError):
    """A symbol rests on another result, and that one gives no bound."""

    def __init__(self, cause: Cause) -> None:
        self.cause = cause
