"""Which ŵ a problem is about: argmin ‖Xw − y‖₂²/(2n) + penalty·‖w‖ₚᵖ/p, or its limit at 0."""

from dataclasses import dataclass
from typing import Final, Literal, TypeAlias

from boundcalc.expressions import tree
from boundcalc.expressions.parser import Expression, Typed, parse_expression
from boundcalc.numerics.numbers import Count, Number

BEST: Final = "best"
Penalty: TypeAlias = Expression | Literal["best"] | None  # as stated; None stands for 0
EstimatorKind: TypeAlias = Literal["interpolator", "penalised"]


def parse_penalty(typed: Typed | Expression) -> Penalty:
    expression = typed if isinstance(typed, Expression) else parse_expression(typed, "the penalty")
    if expression.text.lower() == BEST:
        return BEST
    return None if expression.node == tree.number(0) else expression


@dataclass(frozen=True, kw_only=True)
class Estimator:
    """The fit that a result is about, at one n.

    Attributes
    ----------
    penalty : float
        The factor on ‖w‖ₚᵖ/p beside ‖Xw − y‖₂²/(2n). At 0, ŵ is the interpolator of least norm,
        or the least squares fit if the rank of Σ is below n.
    is_tuned : bool
        Whether the penalty was stated as "best".
    p : float or None
        The exponent of the ℓp norm, or None for any other norm or set.
    exists : bool
        False for a set that is no norm's ball, which singles out no ŵ.
    n, rank : int
        The number of samples, and the rank of Σ.

    Examples
    --------
    >>> import boundcalc
    >>> ridge = boundcalc.predict(boundcalc.problem(d=200, n=50, penalty=0.5)).estimator
    >>> ridge.name, ridge.penalty, ridge.alpha
    ('ridge', 0.5, 25.0)
    """

    penalty: Number
    is_tuned: bool
    p: float | None
    exists: bool
    n: int
    rank: Count

    @property
    def kind(self) -> EstimatorKind:
        """What a result or a sampler must serve. Least squares goes with the interpolator, whose
        results then say that there is none."""
        return "penalised" if self.penalty else "interpolator"

    @property
    def interpolates(self) -> bool:
        """Whether Xŵ = y."""
        return not self.penalty and self.rank >= self.n

    @property
    def name(self) -> str:
        if self.penalty:
            return self.penalised_name
        if not self.exists:
            return "interpolator"
        if self.rank < self.n:
            return "least squares"
        return "basis pursuit" if self.p == 1 else "minimum-norm interpolator"

    @property
    def penalised_name(self) -> str:
        """The name of the fit with this norm at a positive penalty."""
        if self.p in (1, 2):
            return "lasso" if self.p == 1 else "ridge"
        return "penalised least squares"

    @property
    def alpha(self) -> Number | None:
        """The `alpha` of scikit-learn's `Ridge` or `Lasso`, or None for another norm."""
        return self.alpha_at(self.penalty)

    def alpha_at(self, penalty: Number) -> Number | None:
        """scikit-learn's `alpha` for another penalty. `Ridge` does not divide its loss by n."""
        if self.p in (1, 2):
            return penalty if self.p == 1 else self.n * penalty
        return None
