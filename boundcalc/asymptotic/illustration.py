"""The conditions and the predicted risk at a few values of n. They decide nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from boundcalc.asymptotic.verdict import Decision
from boundcalc.asymptotic.worker import TimeLimit
from boundcalc.display import in_words
from boundcalc.errors import BoundcalcError
from boundcalc.expressions.enclosure import floor_value
from boundcalc.expressions.parser import parse_expression
from boundcalc.expressions.spelling import spell
from boundcalc.expressions.tree import substitute
from boundcalc.model.instance import Instance
from boundcalc.model.problem import Problem
from boundcalc.numerics.intervals import Undefined
from boundcalc.numerics.numbers import EXACT_COUNT, Real, mp
from boundcalc.numerics.quantiles import UPPER

SAMPLE_SIZES = (10**3, 10**6, 10**9, 10**12, 10**24)


@dataclass(frozen=True, kw_only=True)
class ConditionsAtN:
    """The conditions by name at one n, None where one is undefined; or why there are none."""

    n: int
    split: int | None = None
    values: Mapping[str, Real | None] = field(default_factory=dict)
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class PredictionAtN:
    """The predicted risk at one n, and its excess over σ²; or why there is none."""

    n: int
    risk: float | None = None
    excess: float | None = None
    reason: str = ""


def predictions(time_limit: TimeLimit, problem: Problem) -> tuple[PredictionAtN, ...]:
    # The worker could not import a user's own norm, and it has no prediction.
    if not type(problem.body).__module__.startswith("boundcalc.geometry.norms.l"):
        return ()
    rows = []
    for n in SAMPLE_SIZES:
        try:
            rows.append(time_limit.call(_predicted_at, problem, n))
        except TimeoutError:
            rows.append(PredictionAtN(n=n, reason=f"not reached within {time_limit}"))
    return tuple(rows)


def _predicted_at(problem: Problem, n: int) -> PredictionAtN:
    # `predict` would also search for the best penalty, which can take far longer.
    from boundcalc.analysis.prediction import from_fixed_point

    try:
        instance = Instance(replace(problem, n=parse_expression(n, "n"), split=None))
        excess = from_fixed_point(instance, lambda fixed_point: float(fixed_point.excess))
    except BoundcalcError as error:
        return PredictionAtN(n=n, reason=str(error))
    if not isinstance(excess, float):
        return PredictionAtN(n=n, reason=f"there is no prediction: {in_words([excess])}")
    return PredictionAtN(n=n, risk=float(instance.sigma**2 + excess), excess=excess)


def conditions_at(problem: Problem, decision: Decision, n: int) -> ConditionsAtN:
    # A verdict alone should not wait for the evaluators to load.
    from boundcalc.analysis.calculator import Calculator

    try:
        at_n = parse_expression(n, "n")
        instance = Instance(replace(problem, n=at_n, split=None))
        split = substitute(parse_expression(spell(decision.examined), "k").node, {"n": at_n.node})
        k = max(0, min(floor_value(split), instance.spectrum.rank))
        if k > EXACT_COUNT:
            return ConditionsAtN(n=n, reason="the split is too large for the evaluators")
        k = int(k)
        symbols = Calculator(instance).scope(k)
        values = {limit.name: symbols.end(limit.expression, UPPER) for limit in decision.conditions}
    except BoundcalcError as error:
        return ConditionsAtN(n=n, reason=str(error))
    except Undefined as cause:
        return ConditionsAtN(n=n, reason=f"the split {cause}")
    defined = {name: None if mp.isnan(value) else value for name, value in values.items()}
    return ConditionsAtN(n=n, split=k, values=defined)
