"""From a family with free exponents to the sets where each verdict and each outcome holds."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import permutations
from typing import NamedTuple

import sympy

from boundcalc.asymptotic.algebra.series import signs_from
from boundcalc.asymptotic.decision import SCOPE_NOTES, TOO_LARGE, judge
from boundcalc.asymptotic.outcome.finding import predicted
from boundcalc.asymptotic.outcome.shrinkage import coarse
from boundcalc.asymptotic.region.cells import Decomposition, throughout
from boundcalc.asymptotic.region.sets import Area, area
from boundcalc.asymptotic.region.signs import Signs, Values
from boundcalc.asymptotic.statement import Reading, Statement, read
from boundcalc.asymptotic.verdict import undecided
from boundcalc.errors import InputError
from boundcalc.expressions import tree
from boundcalc.expressions.constants import Undecided

VERDICTS = ("consistent", "no-split", "split-fails", "undecided", "invalid")
OUTCOMES = ("benign", "tempered", "catastrophic", "unknown", "invalid", "not-benign")
_SHARE_OF_TIME = 0.8  # for new points; the rest is for stating what was found


class _Answer(NamedTuple):
    labels: tuple[str | None, ...]
    notes: tuple[str, ...] = ()  # why it is open, or what it does not say


@dataclass(frozen=True)
class Regions:
    """A set for each verdict, or for each outcome. `notes` say why parts are open or invalid."""

    areas: Mapping[str, Area]
    notes: tuple[str, ...]


def _open(obstacle: object) -> _Answer:
    return _Answer(("undecided", "unknown"), (undecided(obstacle).reason,))


def all_open(labels: Sequence[str], names: Sequence[str], obstacle: str) -> Regions:
    cells = throughout(_open(obstacle), len(names))
    return _regions(labels, cells, [sympy.Symbol(name) for name in names])


def find_regions(
    labels: Sequence[str], statement: Statement, names: Sequence[str], seconds: float
) -> Regions:
    """`labels` is VERDICTS or OUTCOMES. The later names are solved for in terms of the earlier,
    unless that needs a root. This can take any time at all, so callers run it in a `Worker`."""
    deadline = time.monotonic() + _SHARE_OF_TIME * seconds
    symbols = [sympy.Symbol(name, real=True) for name in names]
    question = _verdict if labels == VERDICTS else partial(_outcome, statement)

    def ask(fixed: Values, signs: Signs) -> _Answer:
        convert = _converter({x.name: fixed.get(x, x) for x in symbols})
        try:
            with signs_from(signs):
                return question(read(statement, convert))
        except InputError as error:
            return _Answer(("invalid",), (f"Where it is invalid: {error}.",))
        except (Undecided, *TOO_LARGE) as obstacle:
            return _open(obstacle)

    decomposition, attempts = Decomposition(ask, _open, deadline), []
    for order in permutations(symbols):
        cells = decomposition.cells(order)
        late = time.monotonic() > deadline
        attempts.append((late, decomposition.parts_given_up, cells, order))
        if late or not decomposition.parts_given_up:
            break
    *_, cells, order = min(attempts, key=lambda attempt: attempt[:2])
    return _regions(labels, cells, order)


def _verdict(reading: Reading) -> _Answer:
    decision = judge(reading, quick=True)
    if decision.verdict == "undecided":
        return _Answer((decision.verdict,), (decision.reason,))
    return _Answer((decision.verdict,), tuple(n for n in decision.notes if n in SCOPE_NOTES))


def _outcome(statement: Statement, reading: Reading) -> _Answer:
    outcome = predicted(statement, reading, constants=False, measure=coarse)
    return _Answer((outcome.kind, outcome.proved), (outcome.reason,) * (outcome.kind == "unknown"))


def _converter(values: Mapping[str, sympy.Expr]) -> Callable[[tree.Node], sympy.Expr]:
    """`to_sympy` takes each name as positive. A difference of two names may have any sign."""
    differences = {x: tree.add(tree.name(f"{x}+"), tree.neg(tree.name(f"{x}-"))) for x in values}
    back = {tree.to_sympy(tree.name(f"{x}+")): value for x, value in values.items()}
    back |= {tree.to_sympy(tree.name(f"{x}-")): sympy.S.Zero for x in values}
    return lambda node: tree.to_sympy(tree.substitute(node, differences)).xreplace(back)


def _answers(inside: object) -> Iterator[_Answer]:
    if isinstance(inside, _Answer):
        yield inside
    elif isinstance(inside, list):
        for cell in inside:
            yield from _answers(cell.inside)


def _regions(labels: Sequence[str], cells: object, order: Sequence[sympy.Symbol]) -> Regions:
    def where(label: str) -> Area:
        return area(cells, order, lambda answer: label in answer.labels)

    notes = (note for answer in _answers(cells) for note in answer.notes)
    return Regions({label: where(label) for label in labels}, tuple(dict.fromkeys(notes)))
