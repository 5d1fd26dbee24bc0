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

    Attributes
    ----------
    kind : str
        "benign", "tempered", "catastrophic" or "unknown".
    limit, bias, variance : sympy.Expr or None
        The limit of the risk, and its two parts beyond σ². A `Float` has no known closed form.
    rate : sympy.Expr or None
        The order of the risk minus σ². With free exponents it is a `Piecewise` in them.
    tuned_rate, tuned_penalty_order : sympy.Expr or None
        The same for the best ridge, and the order of a penalty that attains it.
    reason, tuned_reason : str
        Why any of these is None, or else what the prediction rests on.
    proved, proved_by : str or None
        "benign" or "not-benign", and the result that proves it.
    """

    kind: Kind = "unknown"
    limit: sympy.Expr | None = None
    bias: sympy.Expr | None = None
    variance: sympy.Expr | None = None
    rate: sympy.Expr | None = None
    tuned_rate: sympy.Expr | None = None
    tuned_penalty_order: sympy.Expr | None = None
    reason: str = ""
    tuned_reason: str = ""
    proved: Proved | None = None
    proved_by: str | None = None

    @property
    def excess_rate(self) -> sympy.Expr | None:
        """`rate`, by the other name that it has in JSON."""
        return self.rate

    @property
    def lacks_constants(self) -> bool:
        """Whether a rate is known, and only the constant in front of it is missing."""
        has_half_of_parts = (self.bias is None) != (self.variance is None)
        return self.rate is not None and (self.limit is None or has_half_of_parts)


class UndefinedModel(Exception):
    """The data of this family have no law. The message says why."""


def kind_of(excess: Order) -> Kind:
    return "benign" if excess < ONE else "catastrophic" if excess > ONE else "tempered"
