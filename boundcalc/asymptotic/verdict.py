"""Whether a family meets the paper's sufficient conditions, and the limits that show it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import sympy

from boundcalc.theorems.conditions import CONDITION_SETS, ConditionSet

Verdict: TypeAlias = Literal["consistent", "no-split", "split-fails", "undecided"]
Tendency: TypeAlias = Literal["0", "positive", "inf"]

# The paper's conditions suffice under every noise law. docs/theory/outcomes.md has the proof.
NOISE_RESCALING = "noise-rescaling"


@dataclass(frozen=True, kw_only=True)
class Limit:
    """One condition along one sequence of splits.

    `rate` is its order in n, or an upper bound on that unless `exact`. A `limit` of "positive"
    means that it stays between two positive constants. Both are None where they are not known,
    and `why_open` then says what could not be decided.
    """

    name: str
    conditions_id: str
    rate: sympy.Expr | None = None
    exact: bool = True
    limit: Tendency | None = None
    why_open: str = ""

    @property
    def expression(self) -> sympy.Expr:
        # Looked up, since sympy would reorder a copy that came from another process.
        conditions = CONDITION_SETS[self.conditions_id].conditions
        return next(c.expression for c in conditions if c.name == self.name)

    @property
    def fails(self) -> bool:
        return self.limit in ("positive", "inf")


@dataclass(frozen=True, kw_only=True)
class Decision:
    """`conditions` are those of the set `conditions_id`, along the splits `examined`, rounded down.

    For "no-split", these splits are the c·n at which the conditions fail. `excess_rate` is the
    order of `theorem`'s bound minus σ², at a fixed δ, or an upper bound unless `excess_is_exact`.
    """

    verdict: Verdict
    reason: str
    conditions_id: str | None = None
    examined: sympy.Expr | None = None
    conditions: tuple[Limit, ...] = ()
    excess_rate: sympy.Expr | None = None
    excess_is_exact: bool = True
    theorem: str = "theorem-5"
    notes: tuple[str, ...] = ()

    @property
    def condition_set(self) -> ConditionSet | None:
        return CONDITION_SETS[self.conditions_id] if self.conditions_id else None


def undecided(obstacle: object) -> Decision:
    return Decision(verdict="undecided", reason=f"Could not decide {obstacle}.")
