"""Why a result gives no bound, in a few words."""

from collections.abc import Sequence

from boundcalc.analysis.causes import Cause, GaveUp, Hypothesis, Needs, Obstacle, RestsOn
from boundcalc.numerics.numbers import mp
from boundcalc.report.document import Inline, Line, Math, inlines, joined, plain
from boundcalc.report.formulas import RELATIONS, fill, formula
from boundcalc.report.numbers import number
from boundcalc.theorems.assumptions import WORDINGS
from boundcalc.theorems.symbols import DECLARED, symbols_in

_NEGATED = {"<=": ">", ">=": "<", "<": ">=", ">": "<=", "==": "!="}
_OBSTACLES = {
    Obstacle.NO_RADIUS: "no norm bound holds, so give a radius with -B",
    Obstacle.INFINITE: "its bound is infinite",
    Obstacle.NO_LEAST_NORM: "the width, or the risk of w = 0, is infinite",
    Obstacle.NO_VARIANCE: "Σ is zero",
}


def comparison(hypothesis: Hypothesis) -> Math:
    """The relation that really holds between its sides, as in "γ = 9.4 > 1"."""
    relation = hypothesis.relation
    left, right = (formula(side, inline=True) for side in relation.args)
    if mp.isinf(hypothesis.value) and mp.isinf(hypothesis.limit):
        return fill("# = ∞", r"# = \infty", left)
    # Enough digits that two different numbers do not look the same.
    digits = next(
        (d for d in range(3, 16) if number(hypothesis.value, d) != number(hypothesis.limit, d)), 3
    )
    value, limit = number(hypothesis.value, digits), number(hypothesis.limit, digits)
    if relation.rhs.is_Number and hypothesis.value == hypothesis.limit:
        return fill("# = #", "# = #", left, value)
    if not relation.rhs.is_Number:
        right = fill("# = #", "# = #", right, limit)
    sign = RELATIONS[relation.rel_op if hypothesis.met else _NEGATED[relation.rel_op]]
    return fill("# = # # #", "# = # # #", left, value, sign, right)


def _figures(hypothesis: Hypothesis) -> Line:
    if mp.isnan(hypothesis.value):
        return formula(hypothesis.relation.lhs), " has no value"
    if hypothesis.dominant is None:
        return comparison(hypothesis)
    return comparison(hypothesis), ", mostly ", formula(hypothesis.dominant, inline=True)


def _needs_no_proof(hypothesis: Hypothesis) -> bool:
    """Whether it compares finite numbers that the problem states, such as n and δ."""
    terms = [DECLARED[symbol] for symbol in symbols_in(hypothesis.relation)]
    is_plain = not any(term.meaning or term.definition is not None for term in terms)
    return is_plain and mp.isfinite(hypothesis.value)


def _worded(cause: Cause, brief: bool) -> Line:
    match cause:
        case Obstacle():
            return _OBSTACLES[cause]
        case GaveUp(message):
            return message
        case Needs(description):
            return f"it needs {description}"
        case RestsOn(name, share, causes):
            return (
                reason(causes, brief=True)
                if brief
                else (f"{name} at δ/{1 / share}: ", *reason(causes))
            )
    wording = WORDINGS.get(cause.dominant) or WORDINGS.get(cause.relation)
    if wording is None:
        return _figures(cause)
    if brief and not _needs_no_proof(cause):
        return wording.text
    return f"{wording.text} (", *inlines(_figures(cause)), ")"


def reason(causes: Sequence[Cause], *, brief: bool = False) -> tuple[Inline, ...]:
    """A `brief` reason, for a table, leaves out the numbers that only the proof explains."""
    return joined(list(dict.fromkeys(inlines(_worded(cause, brief)) for cause in causes)), "; ")


def plain_reason(causes: Sequence[Cause]) -> str:
    return plain(reason(causes))
