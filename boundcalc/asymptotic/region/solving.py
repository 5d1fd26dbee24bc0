"""From a family with free exponents to the sets where each verdict, outcome and rate holds."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations
from typing import Literal, NamedTuple, TypeAlias

import sympy

from boundcalc.asymptotic.algebra.series import signs_from
from boundcalc.asymptotic.decision import SCOPE_NOTES, judge
from boundcalc.asymptotic.outcome.classify import FAILURES, in_words, predicted
from boundcalc.asymptotic.outcome.shrinkage import RidgeOrders
from boundcalc.asymptotic.region.cells import Decomposition, leaves, throughout
from boundcalc.asymptotic.region.sets import Region, plain, region_where
from boundcalc.asymptotic.region.signs import SignRecorder, Values
from boundcalc.asymptotic.statement import Family, FamilyTrees, read
from boundcalc.errors import InputError
from boundcalc.expressions import tree
from boundcalc.expressions.assumptions import Assumption
from boundcalc.expressions.constants import Undecided, lowest_terms, sign
from boundcalc.expressions.parser import quoted

Question: TypeAlias = Literal["verdict", "outcome", "best ridge", "assumptions"]
Rates: TypeAlias = tuple[sympy.Expr, ...]  # of the excess risk, and for the best ridge its penalty
Convert: TypeAlias = Callable[[tree.Node], sympy.Expr]

_LABELS: dict[Question, tuple[str, ...]] = {
    "verdict": ("consistent", "no-split", "split-fails", "undecided", "invalid"),
    "outcome": ("benign", "tempered", "catastrophic", "unknown", "invalid", "not-benign"),
    "best ridge": ("unknown",),
    "assumptions": ("assumed", "undecided"),
}
_SHARE_OF_TIME = 0.8  # for new points; the rest is for stating what was found


class _CellAnswer(NamedTuple):
    labels: tuple[str | None, ...] = ()  # there are none outside the assumptions
    notes: tuple[str, ...] = ()  # why it is open, or what it does not say
    rates: Rates = ()


@dataclass(frozen=True)
class Partition:
    """The set of each label, and that of each formula for the rates. `notes` say why parts are
    open or invalid."""

    regions: Mapping[str, Region]
    rates: Mapping[Rates, Region]
    notes: tuple[str, ...]

    def piecewise(self, place: int = 0) -> sympy.Expr | None:
        """One of the rates, as a function of the parameters. It is nan where it is not known."""
        pieces = [(rates[place], region.boolean) for rates, region in self.rates.items()]
        return sympy.Piecewise(*pieces, evaluate=False) if pieces else None


def _open(failure: Exception) -> _CellAnswer:
    return _CellAnswer(("undecided", "unknown"), (in_words(failure),))


def all_open(question: Question, names: Sequence[str], obstacle: str) -> Partition:
    cells = throughout(_open(Undecided(obstacle)), len(names))
    return _partition(question, cells, [sympy.Symbol(name) for name in names])


def find_partition(
    question: Question,
    trees: FamilyTrees,
    assumptions: Sequence[Assumption],
    names: Sequence[str],
    seconds: float,
) -> Partition:
    """The later names are solved for in terms of the earlier, unless that needs a root.

    This can take any time at all, so callers run it in a `Worker`.
    """
    deadline = time.monotonic() + _SHARE_OF_TIME * seconds
    symbols = [sympy.Symbol(name, real=True) for name in names]

    def ask(fixed: Values, signs: SignRecorder) -> _CellAnswer:
        convert = _converter({x.name: fixed.get(x, x) for x in symbols})
        try:
            with signs_from(signs, degree=0):
                if not all(_holds(assumption, convert) for assumption in assumptions):
                    return _CellAnswer()
                if question == "assumptions":
                    return _CellAnswer(("assumed",))
                return _answer(question, read(trees, convert))
        except InputError as error:
            return _CellAnswer(("invalid",), (f"Where it is invalid: {error}.",))
        except FAILURES as failure:
            return _open(failure)

    decomposition, attempts = Decomposition(ask, _open, deadline), []
    for order in permutations(symbols):
        cells = decomposition.cells(order)
        late = time.monotonic() > deadline
        attempts.append((late, decomposition.parts_given_up, cells, order))
        if late or not decomposition.parts_given_up:
            break
    *_, cells, order = min(attempts, key=lambda attempt: attempt[:2])
    return _partition(question, cells, order)


def check_assumptions(assumptions: Sequence[Assumption]) -> None:
    """Refuses a family without free parameters that breaks one of them."""
    for assumption in assumptions:
        with suppress(Undecided):
            if not _holds(assumption, tree.to_sympy):
                raise InputError(f"the parameters break the assumption {quoted(assumption.text)}")


def _holds(assumption: Assumption, convert: Convert) -> bool:
    for relation in assumption.relations:
        gap = convert(relation.gap)
        if gap.has(sympy.zoo, sympy.nan, sympy.I) or sign(gap) not in relation.signs:
            return False
    return True


def _answer(question: Question, family: Family) -> _CellAnswer:
    if question == "best ridge":
        return _CellAnswer(rates=tuple(o.as_expr() for o in RidgeOrders(family).best_ridge()))
    if question == "outcome":
        outcome = predicted(family, constants=False)
        if outcome.rate is None:
            return _CellAnswer((outcome.kind, outcome.proved), (outcome.reason,))
        return _CellAnswer((outcome.kind, outcome.proved), rates=(outcome.rate,))
    decision = judge(family, quick=True)
    if decision.verdict == "undecided":
        return _CellAnswer((decision.verdict,), (decision.reason,))
    return _CellAnswer((decision.verdict,), tuple(n for n in decision.notes if n in SCOPE_NOTES))


def _converter(values: Mapping[str, sympy.Expr]) -> Convert:
    """`to_sympy` takes each name as positive. A difference of two names may have any sign."""
    differences = {x: tree.add(tree.name(f"{x}+"), tree.neg(tree.name(f"{x}-"))) for x in values}
    back = {tree.to_sympy(tree.name(f"{x}+")): value for x, value in values.items()}
    back |= {tree.to_sympy(tree.name(f"{x}-")): sympy.S.Zero for x in values}
    return lambda node: tree.to_sympy(tree.substitute(node, differences)).xreplace(back)


def _partition(question: Question, cells: object, order: Sequence[sympy.Symbol]) -> Partition:
    def labelled(label: str) -> Region:
        return region_where(lambda answer, _: label in answer.labels, cells, order)

    notes = dict.fromkeys(note for answer, _ in leaves(cells, order) for note in answer.notes)
    regions = {label: labelled(label) for label in _LABELS[question]}
    return Partition(regions, _rate_regions(cells, order), tuple(notes))


def _rate_regions(cells: object, order: Sequence[sympy.Symbol]) -> dict[Rates, Region]:
    """A boundary goes to the first formula that is right on it too, and has one of its own only
    if none is, as where a logarithm appears."""
    formulas: list[Rates] = []

    def formula_on(answer: _CellAnswer, fixed: Values) -> Rates:
        values = tuple(fixed.items())
        own = _in_lowest_terms(answer.rates, values)
        return next((f for f in formulas if _in_lowest_terms(f, values) == own), own)

    def region(formula: Rates) -> Region:
        return region_where(lambda *cell: formula_on(*cell) == formula, cells, order)

    for answer, fixed in sorted(leaves(cells, order), key=lambda leaf: len(leaf[1])):
        if answer.rates and (formula := formula_on(answer, fixed)) not in formulas:
            formulas.append(formula)
    return {tuple(map(plain, formula)): region(formula) for formula in formulas}


@lru_cache(maxsize=4096)
def _in_lowest_terms(rates: Rates, values: tuple[tuple[sympy.Symbol, sympy.Expr], ...]) -> Rates:
    """The rates with these values put in, written so that equal ones look the same."""

    def reduced(power: sympy.Expr) -> sympy.Expr:
        exponent = power.exp if power.has(sympy.zoo, sympy.nan) else lowest_terms(power.exp)
        return power.base ** (exponent if exponent.is_polynomial() else sympy.factor(exponent))

    return tuple(
        rate.xreplace(dict(values)).replace(lambda e: e.is_Pow and e.exp.free_symbols, reduced)
        for rate in rates
    )
