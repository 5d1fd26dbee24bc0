"""What a result claims, and of which problems."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Literal, TypeAlias

import sympy
from sympy.printing.latex import LatexPrinter

from boundcalc.display import Renderable
from boundcalc.model.estimator import EstimatorKind
from boundcalc.numerics.quantiles import LOWER, UPPER
from boundcalc.theorems.assumptions import assumption as assumption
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
    """With probability at least 1 − δ, `subject` ≤ `bound`, provided the hypotheses hold. If the
    `direction` is "lower", `subject` ≥ `bound`.

    Records with the same id are forms of one result, and the evaluator takes the best.
    `needs` is a `Feature` of the body, or None for any compact set. A form is considered only
    `when` that relation holds, and not for a body with the feature `unless`. Setting everything
    in `negligible` to zero gives the leading term. A result that the paper states with hidden
    constants keeps that wording in `as_printed`, and `derivation` says where its numbers come from.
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
    standing: tuple[sympy.Basic, ...] | None = None  # in place of what every other result assumes
    margin: sympy.Expr = sympy.S.One  # a factor on the bound, which is 1 where Σ₂ is known exactly
    negligible: tuple[sympy.Expr, ...] = ()
    as_printed: tuple[sympy.Basic, ...] = ()
    derivation: str = ""
    in_paper: bool = True
    form: str = ""
    when: sympy.Basic | None = None
    sampled: bool = False  # such a form is tried only where the others are near their limits
    best_split: int | None = None  # if one is known to be best for every problem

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
