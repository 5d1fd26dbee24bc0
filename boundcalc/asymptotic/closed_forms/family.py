"""`formula`: one of the paper's results, with a family put in and n left free."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import sympy

from boundcalc.asymptotic.closed_forms.derivation import ClosedForm, FormulaRequest, derive
from boundcalc.asymptotic.family import DEFAULT_TIMEOUT, decide_family, parse_timeout
from boundcalc.asymptotic.trees import block_trees
from boundcalc.asymptotic.worker import TimeLimit, Worker
from boundcalc.display import Renderable
from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.parser import RESERVED, Expression, Typed
from boundcalc.expressions.tree import Node
from boundcalc.geometry.base import body_of
from boundcalc.inputs.commands import command
from boundcalc.model.problem import LEAST_NORM_BOUND, Problem
from boundcalc.theorems import catalog, quantities, requirements
from boundcalc.theorems.claims import Theorem

SplitOrigin: TypeAlias = Literal["given", "witness", "blocks"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Formula(Renderable, ClosedForm):
    """One of the paper's results in closed form. Its members are sympy objects in a positive `n`,
    the unset parameters, and the quantities that have no closed form.

    Attributes
    ----------
    bound, hypotheses
        At each n that meets all the hypotheses, `bound` is the result's guarantee.
    expansion, remainder : sympy.Expr or None
        The first terms of the bound as n → ∞, and the order of the rest. They are no guarantee.
    split : sympy.Expr
        How many coordinates Σ₁ holds.

    Examples
    --------
    >>> import boundcalc
    >>> result = boundcalc.formula("junk-l2")
    >>> result.split, len(result.hypotheses), result.remainder
    (5, 2, 1/n)
    """

    view = "closed_forms"

    problem: Problem
    theorem: Theorem
    split_origin: SplitOrigin

    @property
    def hypotheses(self) -> tuple[sympy.Basic, ...]:
        return tuple(condition.explicit.relation for condition in self.conditions)

    @property
    def expansion(self) -> sympy.Expr | None:
        """The bound's first terms as n → ∞. They are not a guarantee."""
        return self.asymptote.expression if self.asymptote else None

    @property
    def remainder(self) -> sympy.Expr | None:
        """An order that `bound − expansion` does not exceed. If None, only their ratio → 1."""
        return self.asymptote.remainder if self.asymptote else None


@command
def formula(
    problem: Problem, theorem: str = "theorem-5", *, timeout: Typed = DEFAULT_TIMEOUT
) -> Formula:
    """One of the paper's results in closed form, with n and any unset parameter left free.

    Parameters
    ----------
    problem : Problem or str
        A family in blocks, with an ℓp norm and no penalty, or a recipe. Its n plays no part.
        Without a split, that of `asymptotics` is taken.
    theorem : str
        The id of one of the paper's results.
    timeout : number
        Seconds, after which it raises `ComputationError`.

    Returns
    -------
    Formula

    Examples
    --------
    >>> import boundcalc
    >>> junk = boundcalc.problem(spectrum="k: 1; n^2: 1/n^2")
    >>> boundcalc.formula(junk, "theorem-5").expansion
    1 + 2*(33*sqrt(k) + 1 + 65*sqrt(log(20)))/sqrt(n)
    """
    with Worker() as worker:
        return derive_family(worker, problem, theorem, timeout=timeout)


def derive_family(worker: Worker, problem: Problem, theorem: str, *, timeout: Typed) -> Formula:
    """`formula`, on a worker that is already running."""
    seconds, record = parse_timeout(timeout), _record(problem, theorem)
    if problem.penalty is not None:
        raise InputError(
            "the paper's results are about interpolators, so formula takes no penalty. For ridge, "
            "asymptotics gives the rate, and eval gives guarantees in numbers"
        )
    orders = body_of(problem).orders
    if orders is None or not orders.exactly:
        raise InputError(f"closed forms are known for ℓp balls only, and {problem.norm} is not one")
    if record.needs is requirements.EUCLIDEAN and not body_of(problem).is_euclidean:
        raise InputError(f"{record.id} is for the Euclidean norm only")
    free = problem.names() - RESERVED - problem.parameters.keys()

    def tree(expression: Expression, role: str) -> Node:
        return problem.resolve(expression, role, "n", *free)

    has_radius = quantities.B in record.symbols and LEAST_NORM_BOUND not in problem.names("ball")
    request = FormulaRequest(
        theorem=record,
        p=orders.p,
        spectrum=block_trees(problem, "spectrum", free),
        signal=block_trees(problem, "signal", free),
        sigma=tree(problem.sigma, "sigma"),
        delta=tree(problem.delta, "delta"),
        ball=tree(problem.ball, "the ball's radius") if has_radius else None,
        split=problem.split and tree(problem.split, "the split"),
    )
    origin: SplitOrigin = "given"
    search = TimeLimit(worker, seconds / 2)
    if record.best_split is not None:
        request = replace(request, split=sympy.Integer(record.best_split))
    elif not problem.split:
        request = replace(request, split=_witness(search, problem, free))
        origin = "blocks" if request.split is None else "witness"
    try:
        closed_form = worker.call(derive, request, timeout=seconds - search.spent)
    except TimeoutError:
        raise ComputationError(f"no closed form was found within {seconds:g} s") from None
    return Formula(problem=problem, theorem=record, split_origin=origin, **vars(closed_form))


def _record(problem: Problem, wanted: str) -> Theorem:
    record, *others = map(catalog.theorem, catalog.checked_ids(wanted, catalog.all_ids()))
    if others:
        raise InputError("formula takes one result at a time")
    if not record.in_paper:
        known = ", ".join(other.id for other in catalog.RECORDS if other.in_paper)
        raise InputError(
            f"{record.id} is computed numerically, and has no closed form. Choose from: {known}."
        )
    if record.noise == "gaussian" and not problem.noise.is_gaussian:
        raise InputError(f"{record.id} needs Gaussian noise, not {problem.noise.text}")
    return record


def _witness(time_limit: TimeLimit, problem: Problem, free: frozenset[str]) -> sympy.Expr | None:
    """A split that meets the sufficient conditions, if one is known."""
    if free & problem.names("spectrum", "signal"):
        return None
    if free & problem.names("sigma"):
        problem = problem.with_value("sigma", 1)
    return decide_family(time_limit, replace(problem, assumptions=()), outcome=False).split
