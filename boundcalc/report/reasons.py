"""Why a result gives no bound, in a few words."""

from boundcalc.analysis.results import Hypothesis, Result
from boundcalc.model.numbers import mp
from boundcalc.report.document import Inline, Line, Math, inlines, joined
from boundcalc.report.formulas import RELATIONS, fill, formula
from boundcalc.report.numbers import number
from boundcalc.theorems import notation

_NEGATED = {"<=": ">", ">=": "<", "<": ">=", ">": "<=", "==": "!="}
_STANDING = {*notation.STANDING, notation.FINITE_SIGNAL}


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


def _failure(hypothesis: Hypothesis) -> Line:
    if hypothesis.dominant is None:
        return comparison(hypothesis)
    return comparison(hypothesis), ", mostly ", formula(hypothesis.dominant, inline=True)


def reason(result: Result) -> tuple[Inline, ...]:
    """Empty for a result that gives a number."""
    if result.number is not None:
        return ()
    unmet = [h for h in result.hypotheses if not h.met]
    # If the setting itself fails, the rest only follows from that.
    basic = [h for h in unmet if h.relation in _STANDING and not mp.isnan(h.value)]
    shown = basic or [h for h in unmet if not mp.isnan(h.value)]
    # A derived ε fails whenever the ε that it comes from does, and that one names the cause.
    if any(h.dominant is not None for h in shown):
        shown = [h for h in shown if h.dominant is not None or not h.is_derived]
    causes = [_failure(hypothesis) for hypothesis in shown]
    inner = result.rests_on
    if not basic and inner and inner.number is None:
        causes.append((f"{inner.id} at δ/2: ", *reason(inner)))
    elif not basic and result.obstacle:
        causes.append(result.obstacle)
    undefined = dict.fromkeys((formula(h.relation.lhs), " has no value") for h in unmet)
    return inlines(joined(causes or list(undefined), "; "))
