"""`formula`: one of the paper's results, with a family put in and n left free."""

import time
from dataclasses import dataclass
from typing import Literal, TypeAlias

import sympy

from boundcalc.asymptotic.closed_forms.derivation import ClosedForm, FormulaRequest, Trees, derive
from boundcalc.asymptotic.family import DEFAULT_TIMEOUT, _seconds, decide_family
from boundcalc.asymptotic.worker import Worker
from boundcalc.display import Renderable
from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.parser import RESERVED, Expression, Typed, parse_expression
from boundcalc.expressions.tree import Node
from boundcalc.geometry.base import body_of
from boundcalc.inputs.commands import command
from boundcalc.model.problem import LEAST_NORM_BOUND, Problem
from boundcalc.theorems import catalog, quantities, requirements
from boundcalc.theorems.claims import Theorem

SplitOrigin: TypeAlias = Literal["given", "witness", "blocks"]


@dataclass(frozen=True, kw_only=True, repr=False)
class Formula(Renderable, ClosedForm):
    """At each n that meets the `hypotheses`, `bound` is the theorem's guarantee.

    Both are sympy objects in a positive `n`, the unset parameters, and the quantities in `named`.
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

    The split is the problem's, or else the witness of `asymptotics`. The problem's n plays no part.
    After `timeout` seconds it raises `ComputationError`.
    """
    with Worker() as worker:
        return derive_family(worker, problem, theorem, timeout=timeout)


def derive_family(worker: Worker, problem: Problem, theorem: str, *, timeout: Typed) -> Formula:
    """`formula`, on a worker that is already running."""
    seconds, record = _seconds(timeout), _record(problem, theorem)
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

    def tree(expression: Expression, role: str, *index: str) -> Node:
        return problem.resolve(expression, role, "n", *index, *free)

    def trees(role: str) -> Trees:
        blocks = problem.family_blocks(role)
        count, value = f"the {role}'s count", f"the {role}'s value"
        return tuple(
            (tree(b.count, count) if b.count else None, tree(b.value, value, "i")) for b in blocks
        )

    has_radius = quantities.B in record.symbols and LEAST_NORM_BOUND not in problem.names("ball")
    spectrum, signal = trees("spectrum"), trees("signal")
    sigma, delta = tree(problem.sigma, "sigma"), tree(problem.delta, "delta")
    ball = tree(problem.ball, "the ball's radius") if has_radius else None
    began = time.monotonic()
    origin: SplitOrigin = "given"
    split: Node | sympy.Expr | None
    if problem.split:
        split = tree(problem.split, "the split")
    else:
        split = _witness(worker, problem, free, seconds / 2)
        origin = "blocks" if split is None else "witness"
    request = FormulaRequest(
        theorem=record,
        p=orders.p,
        spectrum=spectrum,
        signal=signal,
        sigma=sigma,
        delta=delta,
        ball=ball,
        split=split,
    )
    left = max(seconds - (time.monotonic() - began), seconds / 2)
    try:
        found = worker.call(derive, request, timeout=left)
    except TimeoutError:
        raise ComputationError(f"no closed form was found within {seconds:g} s") from None
    return Formula(problem=problem, theorem=record, split_origin=origin, **vars(found))


def _record(problem: Problem, wanted: str) -> Theorem:
    record, *others = map(catalog.theorem, catalog.checked_ids(wanted, catalog.all_ids()))
    if others:
        raise InputError("formula takes one result at a time")
    if not record.in_paper:
        known = ", ".join(found.id for found in catalog.RECORDS if found.in_paper)
        raise InputError(
            f"{record.id} is computed numerically, and has no closed form. Choose from: {known}."
        )
    if record.noise == "gaussian" and not problem.noise.is_gaussian:
        raise InputError(f"{record.id} needs Gaussian noise, not {problem.noise.text}")
    return record


def _witness(
    worker: Worker, problem: Problem, free: frozenset[str], seconds: float
) -> sympy.Expr | None:
    if free & problem.names("spectrum", "signal"):
        return None
    if free & problem.names("sigma"):
        problem = problem.with_value("sigma", parse_expression("1", "sigma"))
    return decide_family(worker, problem, timeout=max(seconds, 1e-6), outcome=False).split
