"""From a problem to the trees that the worker gets."""

from collections.abc import Collection

from boundcalc.asymptotic.statement import BlockTrees, FamilyTrees
from boundcalc.errors import InputError
from boundcalc.expressions import tree
from boundcalc.expressions.assumptions import Assumption
from boundcalc.expressions.parser import RESERVED, Expression, quoted
from boundcalc.expressions.tree import Node
from boundcalc.geometry.base import body_of
from boundcalc.model.estimator import BEST
from boundcalc.model.problem import Problem

FAMILY_FIELDS = ("spectrum", "signal", "sigma", "split", "penalty")  # the others play no part
_MOST_FREE = 3


def family_trees(problem: Problem, free: Collection[str] = ()) -> FamilyTrees | None:
    """None if the norm does not say how its width grows."""
    spectrum, signal = block_trees(problem, "spectrum", free), block_trees(problem, "signal", free)
    sigma, split, penalty = _scalars(problem, free)
    if problem.penalty is not None and not body_of(problem).is_euclidean:
        raise InputError(
            f"asymptotics takes a penalty only for ridge, with the norm l2, not {problem.norm}. "
            "predict and sweep give other penalised fits at each n"
        )
    if (orders := body_of(problem).orders) is None:
        return None
    return FamilyTrees(
        orders=orders,
        spectrum=spectrum,
        signal=signal,
        sigma=sigma,
        split=split,
        penalty=penalty,
        is_tuned=problem.penalty == BEST,
        gaussian_noise=problem.noise.is_gaussian,
    )


def block_trees(problem: Problem, role: str, free: Collection[str]) -> BlockTrees:
    """The spectrum or the signal, with the values of the other parameters put in."""
    return tuple(
        (
            problem.resolve(block.count, f"the {role}'s count", "n", *free)
            if block.count
            else None,
            problem.resolve(block.value, f"the {role}'s value", "n", "i", *free),
        )
        for block in problem.family_blocks(role)
    )


def _scalars(problem: Problem, free: Collection[str]) -> tuple[Node, Node | None, Node]:
    """σ, the split and the penalty."""
    sigma = problem.resolve(problem.sigma, "sigma", "n", *free)
    split = problem.resolve(problem.split, "the split", "n", *free) if problem.split else None
    if isinstance(problem.penalty, Expression):
        return sigma, split, problem.resolve(problem.penalty, "the penalty", "n", *free)
    return sigma, split, tree.ZERO


def assumption_trees(problem: Problem, free: Collection[str] = ()) -> tuple[Assumption, ...]:
    """The problem's assumptions, with the values of the other parameters put in."""
    known = {*free, *problem.parameters}
    resolved = []
    for assumption in problem.assumptions:
        if unknown := sorted(assumption.names - known):
            raise InputError(
                f"the assumption {quoted(assumption.text)} uses {unknown[0]}, which is no "
                "parameter of the family"
            )
        relations = [
            r._replace(
                gap=problem.resolve(Expression(assumption.text, r.gap), "the assumption", *free)
            )
            for r in assumption.relations
        ]
        resolved.append(Assumption(assumption.text, tuple(relations)))
    return tuple(resolved)


def free_exponents(problem: Problem) -> tuple[str, ...]:
    """The parameters that have no value, if they stand only in exponents.

    A region gives each in terms of the earlier ones. Those of counts come late, since it reads
    best as a range of dimensions, and later still one that is assumed to lie between others.
    """
    unset = sorted(problem.names(*FAMILY_FIELDS) - RESERVED - problem.parameters.keys())
    blocks = [*block_trees(problem, "spectrum", unset), *block_trees(problem, "signal", unset)]
    nodes = [node for group in (*blocks, _scalars(problem, unset)) for node in group if node]
    elsewhere = frozenset().union(*map(_outside_exponents, nodes))
    free = [name for name in unset if name not in elsewhere]
    family_trees(problem, free)  # refuses the others
    if len(free) > _MOST_FREE:
        raise InputError(
            f"at most {_MOST_FREE} parameters can be left free, and {', '.join(free)} are. "
            "Give some a value with --set NAME=VALUE"
        )
    counted = frozenset().union(*(count.names for count, _ in blocks if count))
    relations = [r for assumption in problem.assumptions for r in assumption.relations]
    bounded = {r.subject for r in relations if len(r.gap.names & set(free)) > 1}
    return tuple(sorted(free, key=lambda name: (name in bounded, name in counted)))


def _outside_exponents(node: Node) -> frozenset[str]:
    if node.op == "name":
        return node.names
    parts = node.args[:1] if node.op == "pow" and node.args[0].names else node.args
    return frozenset().union(*map(_outside_exponents, parts))
