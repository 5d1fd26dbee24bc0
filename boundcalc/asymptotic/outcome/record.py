"""What becomes of the risk as n → ∞."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import sympy

from boundcalc.expressions.orders import ONE, Order

Kind: TypeAlias = Literal["benign", "tempered", "catastrophic", "unknown"]
Proved: TypeAlias = Literal["benign", "not-benign"]


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """Only `proved`, by the result `proved_by`, is a guarantee. The rest is of the predicted risk.

    `limit`, and its parts `bias` and `variance` beyond σ², are exact, or a `Float` where no closed
    form was found. `excess_rate` is the order of the predicted risk minus σ². Each is None where
    it is not known, and `reason` says why, or else what the prediction rests on.
    """

    kind: Kind = "unknown"
    limit: sympy.Expr | None = None
    bias: sympy.Expr | None = None
    variance: sympy.Expr | None = None
    excess_rate: sympy.Expr | None = None
    proved: Proved | None = None
    proved_by: str | None = None
    reason: str = ""

    @property
    def lacks_constants(self) -> bool:
        """Whether an order was found, and only the constant in front of it is missing."""
        known = [part is not None for part in (self.limit, self.bias, self.variance)]
        return self.excess_rate is not None and known not in ([True] * 3, [True, False, False])


class NoModel(Exception):
    """The data of this family have no law. The message says why."""


def kind_of(excess: Order) -> Kind:
    return "benign" if excess < ONE else "catastrophic" if excess > ONE else "tempered"
