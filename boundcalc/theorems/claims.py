"""What a result claims, and of which problems."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, TypeAlias

import sympy
from sympy.printing.latex import LatexPrinter

from boundcalc.display import Renderable
from boundcalc.model.estimator import EstimatorKind
from boundcalc.numerics.quantiles import LOWER, UPPER
from boundcalc.theorems.requirements import Requirement
from boundcalc.theorems.symbols import DECLARED, symbols_in

Subject: TypeAlias = Literal["risk", "norm", "worst-risk"]
Direction: TypeAlias = Literal["upper", "lower"]


class _WithHiddenConstant(sympy.Function):
    """A relation that is printed, and never evaluated."""

    nargs = 2
    sign: ClassVar[str]

    def _latex(self, printer: LatexPrinter) -> str:
        return f" {self.sign} ".join(map(printer._print, self.args))


class UpToConstant(_WithHiddenConstant):
    sign = r"\lesssim"


class DominatesUpToConstant(_WithHiddenConstant):
    sign = r"\gtrsim"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Theorem(Renderable):
    """One result as data: with probability at least 1 − δ, `subject` ≤ `bound` if the hypotheses
    hold. If the `direction` is "lower", then `subject` ≥ `bound`.

    Records with the same id are forms of one result, and an evaluation takes the best form.

    Attributes
    ----------
    id, title, citation, setting : str
        How the result is named, where it is from, and what it assumes in words.
    on : str
        What it bounds: "risk", "norm", or "worst-risk" over a ball.
    estimators : tuple of str
        Those that it serves: "interpolator", "penalised", or both.
    needs : Requirement or None
        What else it asks of a problem, such as the ℓ2 norm.
    hypotheses, bound : sympy expressions
        The conditions, and the right side of the conclusion.
    negligible : tuple of sympy expressions
        The terms that are set to zero in the `leading` term.
    as_printed, derivation
        For a result with hidden constants, the paper's wording, and where its numbers come from.

    Examples
    --------
    >>> import boundcalc
    >>> theorem = boundcalc.theorem("theorem-4")
    >>> theorem.on, theorem.direction, theorem.hypotheses
    ('norm', 'upper', (delta <= 1/4, epsilon <= 1))
    """

    view = "statements"

    id: str
    title: str
    citation: str
    setting: str
    on: Subject
    estimators: tuple[EstimatorKind, ...]
    needs: Requirement | None
    subject: sympy.Symbol
    hypotheses: tuple[sympy.Basic, ...]
    bound: sympy.Expr
    direction: Direction = "upper"
    noise: Literal["gaussian", "any"] = "gaussian"
    standing: tuple[sympy.Basic, ...] | None = None  # replaces `quantities.STANDING`
    margin: sympy.Expr = sympy.S.One  # a factor on the bound, which is 1 where Σ₂ is known exactly
    negligible: tuple[sympy.Expr, ...] = ()
    as_printed: tuple[sympy.Basic, ...] = ()
    derivation: str = ""
    in_paper: bool = True
    form: str = ""  # the name of this form, if the result has several
    when: sympy.Basic | None = None  # the form is considered only if this holds
    sampled: bool = False  # such a form is tried only where the others are near their limits
    best_split: int | None = None  # if one is known to be best for every problem
    most_samples: float = math.inf  # the largest n at which it can be computed

    @property
    def origin(self) -> str:
        return "project" if not self.in_paper else "derived" if self.derivation else "paper"

    @property
    def side(self) -> int:
        return UPPER if self.direction == "upper" else LOWER

    @property
    def conclusion(self) -> sympy.Basic:
        relation = sympy.Le if self.direction == "upper" else sympy.Ge
        return relation(self.subject, self.bound, evaluate=False)

    @cached_property
    def has_split(self) -> bool:
        used = symbols_in(*self.standing or (), *self.hypotheses, self.bound)
        return self.standing is None or any(
            DECLARED[s].compute and DECLARED[s].of_split for s in used
        )

    @cached_property
    def evaluated(self) -> sympy.Expr:
        return (
            self.bound if self.margin == 1 else sympy.Mul(self.bound, self.margin, evaluate=False)
        )

    @cached_property
    def leading(self) -> sympy.Expr | None:
        """The leading term, which is not a guarantee."""
        if not self.negligible:
            return None
        return self.bound.xreplace(dict.fromkeys(self.negligible, sympy.S.Zero)).doit()

    @cached_property
    def symbols(self) -> list[sympy.Symbol]:
        return symbols_in(*self.hypotheses, self.bound)

    @property
    def parts(self) -> dict[sympy.Symbol, sympy.Expr]:
        """The named parts, such as γ and ε, with their definitions."""
        return {s: part for s in self.symbols if (part := DECLARED[s].definition) is not None}
