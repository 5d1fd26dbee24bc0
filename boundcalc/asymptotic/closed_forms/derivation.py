"""From the expressions of a family to the closed form of one result."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import takewhile

import sympy

from boundcalc.asymptotic.algebra.series import signs_from
from boundcalc.asymptotic.closed_forms import blocks
from boundcalc.asymptotic.closed_forms.blocks import SymbolicBlock
from boundcalc.asymptotic.closed_forms.expansion import Asymptote
from boundcalc.asymptotic.closed_forms.functions import OpenSum, Unknown
from boundcalc.asymptotic.closed_forms.hypotheses import Hypotheses, Inequality, for_large_n
from boundcalc.asymptotic.closed_forms.quantities import SplitFamily
from boundcalc.asymptotic.closed_forms.substitution import Substitution, restored
from boundcalc.asymptotic.statement import BlockTrees
from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import n
from boundcalc.expressions.spelling import spell
from boundcalc.expressions.tree import Node, to_sympy, unsigned
from boundcalc.theorems import quantities
from boundcalc.theorems.claims import Theorem
from boundcalc.theorems.symbols import DECLARED

_MOST_BITS = 1000


@dataclass(frozen=True, kw_only=True)
class FormulaRequest:
    """A family as trees in n, i and the free parameters.

    With no `split`, Σ₁ takes the first blocks while their counts are fixed, but never the last.
    """

    theorem: Theorem
    p: Fraction | float
    spectrum: BlockTrees
    signal: BlockTrees
    sigma: Node
    delta: Node
    ball: Node | None
    split: Node | sympy.Expr | None


@dataclass(frozen=True)
class StatedHypothesis:
    """One hypothesis, written out and with the `definitions` under their names."""

    explicit: Inequality
    brief: Inequality


@dataclass(frozen=True)
class NamedQuantity:
    """A quantity with no closed form.

    `estimate` gives it by closed forms and O(…). `asymptote` is of `subject`, which is the quantity
    or its reciprocal.
    """

    symbol: sympy.Symbol
    moves: bool
    estimate: sympy.Expr | None = None
    subject: sympy.Expr | None = None
    asymptote: Asymptote | None = None


@dataclass(frozen=True, kw_only=True)
class ClosedForm:
    """Σ₁ holds the `split` coordinates in the ranges `head`. They are the largest variances, as in
    `eval`, when all of `largest_if` hold. The `whole` parameters must be whole numbers."""

    bound: sympy.Expr
    brief: sympy.Expr
    delta: sympy.Expr
    ball: sympy.Expr | None
    definitions: Mapping[sympy.Symbol, sympy.Expr]
    conditions: tuple[StatedHypothesis, ...]
    named: tuple[NamedQuantity, ...]
    split: sympy.Expr
    head: tuple[tuple[sympy.Expr, sympy.Expr], ...]
    largest_if: tuple[Inequality, ...] | None
    parameters: tuple[sympy.Symbol, ...]
    whole: tuple[sympy.Symbol, ...]
    asymptote: Asymptote | None
    expansion_reason: str | None


def derive(request: FormulaRequest) -> ClosedForm:
    """This can take any time at all, so callers run it in a `Worker`."""
    try:
        with signs_from(None, degree=2):
            return _derive(request)
    except (RecursionError, MemoryError, OverflowError):
        raise ComputationError("the expressions are too large for sympy") from None


def _expression(node: Node, role: str) -> sympy.Expr:
    expression = to_sympy(node)
    if expression.has(sympy.zoo, sympy.nan, sympy.I) or expression.is_real is False:
        raise InputError(f"{role} is not a real number")
    for number in expression.atoms(sympy.Rational):
        if max(abs(number.p), number.q).bit_length() > _MOST_BITS:
            raise InputError(f"{role} has too many digits to write out: use exp(…) or a parameter")
    return expression


def _blocks(trees: BlockTrees, role: str) -> list[tuple[sympy.Expr, sympy.Expr]]:
    return [
        (
            _expression(count, f"the {role}'s count") if count else sympy.oo,
            _expression(value, f"the {role}'s value"),
        )
        for count, value in trees
    ]


def _derive(request: FormulaRequest) -> ClosedForm:
    spectrum = _blocks(request.spectrum, "spectrum")
    sizes = tuple((count, unsigned(value)) for count, value in request.signal)
    signal = [(count, abs(value)) for count, value in _blocks(sizes, "signal")]
    sigma, delta = _expression(request.sigma, "sigma"), _expression(request.delta, "delta")
    ball = request.ball and _expression(request.ball, "the ball's radius")
    k = (
        _expression(request.split, "the split")
        if isinstance(request.split, Node)
        else request.split
    )
    counts = [count for count, _ in spectrum + signal]
    whole = sorted({c for c in (*counts, k) if isinstance(c, sympy.Symbol)} - {n}, key=str)
    hypotheses = Hypotheses(whole)

    variances, dimension = blocks.lay_out(spectrum, "spectrum", hypotheses)
    if not variances:
        raise InputError("for large n the spectrum has no positive variance")
    for block in variances:
        blocks.require_positive(block, hypotheses)
    coordinates, length = blocks.lay_out(signal, "signal", hypotheses)
    hypotheses.require(length, dimension, "the signal has more coordinates than the spectrum")
    hypotheses.require(0, sigma, "sigma is negative")
    hypotheses.require(0, delta, "delta must be above 0", strict=True)
    if hypotheses.inequality(delta, 1, strict=True).eventually is False:
        raise InputError("delta must be below 1")
    hypotheses.require(0, ball or 0, "the ball's radius is negative")
    k = _split(k, spectrum, hypotheses)
    head, tail = blocks.split(variances, k, hypotheses)
    family = SplitFamily(
        p=sympy.S(request.p),
        variances=variances,
        signal=coordinates,
        k=k,
        tail=tail,
        sigma=sigma,
        delta=delta,
        ball=ball,
        hypotheses=hypotheses,
    )
    return _stated(request.theorem, family, head, tuple(whole))


def _split(
    k: sympy.Expr | None, spectrum: list[tuple[sympy.Expr, sympy.Expr]], hypotheses: Hypotheses
) -> sympy.Expr:
    if k is None:
        fixed = takewhile(
            lambda block: not block[0].has(n), [b for b in spectrum if b[1] != 0][:-1]
        )
        return sympy.Add(*(hypotheses.rounded(count) for count, _ in fixed))
    if k.is_number and not k.is_Integer:
        raise InputError(f"the split must be a whole number, not {spell(k)}")
    hypotheses.require(0, k, "the split is negative")
    return hypotheses.rounded(k)


def _stated(
    theorem: Theorem,
    family: SplitFamily,
    head: list[SymbolicBlock],
    whole: tuple[sympy.Symbol, ...],
) -> ClosedForm:
    substitution = Substitution(family)
    bound, brief = (
        restored(substitution.explicit(theorem.bound)),
        restored(substitution.brief(theorem.bound)),
    )
    conditions = list(_conditions(theorem, substitution, family.hypotheses))
    conditions += [StatedHypothesis(needed, needed) for needed in family.hypotheses.needed()]
    used = bound.free_symbols.union(*(c.explicit.relation.free_symbols for c in conditions))
    named = [symbol for symbol in substitution.named if symbol in used]
    for symbol in named:
        if any(mark.has(sympy.oo) for mark in substitution.named[symbol].atoms(Unknown)):
            finite = Inequality(symbol, sympy.oo, strict=True)
            conditions.append(StatedHypothesis(finite, finite))
    shown = [brief, *(condition.brief.relation for condition in conditions)]
    definitions = _needed(substitution.definitions, shown)
    parameters = sorted((s for s in used if s not in DECLARED), key=str)
    for symbol in (*named, *definitions):
        spellings = {DECLARED[symbol].text, symbol.name if symbol in named else ""}
        if taken := spellings & set(map(str, parameters)):
            raise InputError(
                f"{taken.pop()} names a quantity of {theorem.id}: rename the parameter"
            )
    asymptote, reason = _asymptote(theorem.bound, substitution, bool(parameters))
    return ClosedForm(
        bound=bound,
        brief=brief,
        delta=family.delta,
        ball=family.ball,
        definitions=definitions,
        conditions=tuple(conditions),
        named=tuple(_named(symbol, substitution) for symbol in named),
        split=family.k,
        head=tuple((block.first, block.last) for block in head),
        largest_if=blocks.largest_if(head, family.tail, family.hypotheses),
        parameters=tuple(parameters),
        whole=whole,
        asymptote=asymptote,
        expansion_reason=reason,
    )


def _conditions(
    theorem: Theorem, substitution: Substitution, hypotheses: Hypotheses
) -> Iterator[StatedHypothesis]:
    """The theorem's own, but for those that the family always meets."""
    for relation in (*theorem.hypotheses, *(theorem.standing or [quantities.INTERPOLABLE])):
        sides, strict = (relation.lts, relation.gts), "=" not in relation.rel_op
        smaller, larger = map(substitution.explicit, sides)
        if relation.has(*theorem.parts) or not hypotheses.proves_at_most(
            smaller, larger, strict=strict
        ):
            judged = for_large_n(smaller, larger, substitution.expand, strict=strict)
            explicit, brief = (
                replace(judged, smaller=restored(write(sides[0])), larger=restored(write(sides[1])))
                for write in (substitution.explicit, substitution.brief)
            )
            yield StatedHypothesis(explicit, brief)


def _needed(
    definitions: Mapping[sympy.Symbol, sympy.Expr], shown: list[sympy.Basic]
) -> dict[sympy.Symbol, sympy.Expr]:
    """Those that have not cancelled. Each comes after the ones that it uses."""
    needed: dict[sympy.Symbol, sympy.Expr] = {}
    for symbol in reversed(list(definitions)):
        if any(expression.has(symbol) for expression in (*shown, *needed.values())):
            needed[symbol] = definitions[symbol]
    return dict(reversed(needed.items()))


def _named(symbol: sympy.Symbol, substitution: Substitution) -> NamedQuantity:
    if not substitution.moves(symbol):
        return NamedQuantity(symbol, moves=False)
    estimate = substitution.named[symbol]
    named = NamedQuantity(
        symbol, True, None if estimate.has(OpenSum, Unknown, sympy.Dummy) else estimate
    )
    for subject in (symbol, 1 / symbol):
        with suppress(Undecided):
            return replace(named, subject=subject, asymptote=substitution.asymptote(subject))
    return named


def _asymptote(
    bound: sympy.Expr, substitution: Substitution, has_parameters: bool
) -> tuple[Asymptote | None, str | None]:
    """The expansion, or else the reason that there is none."""
    try:
        return substitution.asymptote(bound), None
    except Undecided as obstacle:
        with suppress(Undecided):
            if has_parameters:
                return substitution.equivalent(bound), None
        hint = " It may help to set the parameters." * has_parameters
        return None, f"Could not decide {obstacle}.{hint}"
