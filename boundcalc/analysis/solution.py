"""`solve`: from which n a result holds, or reaches a target."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from boundcalc import defaults
from boundcalc.analysis.calculator import Calculator
from boundcalc.analysis.causes import Cause
from boundcalc.analysis.evaluation import Evaluation, evaluation_by
from boundcalc.analysis.results import Result
from boundcalc.analysis.windows import Window, WindowSearch, reaches
from boundcalc.display import Renderable, in_words
from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.parser import Typed, parse_expression
from boundcalc.inputs.commands import command
from boundcalc.model.binding import Binding
from boundcalc.model.covariance.given import Covariance
from boundcalc.model.estimator import Estimator
from boundcalc.model.instance import Instance
from boundcalc.model.problem import MOST_SAMPLES, Problem
from boundcalc.numerics.numbers import Number, as_float, short
from boundcalc.theorems import catalog

SCANNED = 50  # values of n on each side of an end, where rounding can make a result flicker
_GROWTH = 8  # between the first probes


@dataclass(frozen=True, kw_only=True, repr=False)
class Solution(Renderable):
    """What `solve` returns.

    Attributes
    ----------
    n, n_max : int or None
        The first and the last n of the first range in which the result holds and reaches the
        target. `n` is None if there is none, and `n_max` is None if no end was found.
    windows : tuple
        Every such range, with its `first` and `last` n.
    result : Result
        The row at `nearest`, which is `n`, or else the n that came closest.
    reason : str
        The answer in words.
    searched_to : int
        The largest n that was tried.

    Examples
    --------
    >>> import boundcalc
    >>> problem = boundcalc.problem(d="10^9", ball=1, split=0)
    >>> boundcalc.solve(problem, "theorem-1", max_n=10**5).n
    13050
    """

    view = "solution"

    problem: Problem
    theorem: str
    target: Number | None
    searched_to: int
    limit_reason: str | None  # why the input allows no larger n, if that ended the search
    windows: tuple[Window, ...]
    flickers: bool  # whether a count is rounded down near an end, so that the answer may alternate
    nearest: int
    evaluation: Evaluation  # at `nearest`
    unknown: tuple[int, ...]  # the n that were tried, and whose computation failed
    failure_causes: tuple[Cause, ...]  # why the first of those failed
    refuted: int | None  # the least n beyond those at which the result was seen to fall short
    sampled: bool  # whether any bound that was tried rests on draws

    @property
    def result(self) -> Result:
        return self.evaluation[self.theorem]

    @property
    def estimator(self) -> Estimator:
        """The estimator at `nearest`, since a penalty may move with n."""
        return self.evaluation.estimator

    @property
    def n(self) -> int | None:
        """The least n that was found to succeed."""
        return self.windows[0].first if self.windows else None

    @property
    def n_max(self) -> int | None:
        """The last n of the first window, or None if no end was found."""
        return self.windows[0].last if self.windows else None

    @property
    def failure(self) -> str | None:
        return in_words(self.failure_causes)

    @property
    def reason(self) -> str:
        return str(self.to_dict()["reason"])


def _first_probes(most: int) -> list[int]:
    probes = [1, 2, 4]
    while probes[-1] < most:
        probes.append(probes[-1] * (_GROWTH if probes[-1] < 10**15 else _GROWTH**2))
    return sorted({min(n, most) for n in probes})


def _rounds_down(problem: Problem) -> bool:
    try:
        return Instance(problem).rounds_down
    except InputError:
        return False


def _require_served(theorem_id: str, estimator: Estimator) -> None:
    # The best penalty is 0 at some n, but a search over those alone would mislead.
    is_penalised = estimator.penalty or estimator.is_tuned
    if is_penalised and not any("penalised" in t.estimators for t in catalog.forms(theorem_id)):
        others = dict.fromkeys(t.id for t in catalog.RECORDS if "penalised" in t.estimators)
        raise InputError(
            f"{theorem_id} is about interpolators, and does not bound the "
            f"{estimator.penalised_name} fit. Use --theorem {' or '.join(others)}, or no penalty"
        )


@command
def solve(
    problem: Problem,
    theorem: str | None = None,
    *,
    target: Typed | None = None,
    max_n: Typed = 10**30,
    c1: Typed = defaults.C1,
    c2: Typed = defaults.C2,
    budget: Typed = defaults.BUDGET,
    progress: Callable[[int, None], None] | None = None,
) -> Solution:
    """The least n at which the result holds, with a bound as tight as `target` if one is given.

    The problem's own n is ignored. Its spectrum and the best split move with n.

    Parameters
    ----------
    problem : Problem, str or path
        The problem, or a recipe.
    theorem : str, optional
        The id of one result. The default is "theorem-5", or "law-risk" with a penalty.
    target : number or str, optional
        The value that the bound must reach.
    max_n : number or str
        The largest n to try.
    c1, c2, budget : number or str
        As for `evaluate`.
    progress : function, optional
        It gets the number of values of n tried so far, and None for their unknown total.

    Returns
    -------
    Solution

    Examples
    --------
    >>> import boundcalc
    >>> solution = boundcalc.solve("junk-l2", "theorem-5", target=1.5, max_n=10**7)
    >>> 10**5 < solution.n < 10**6
    True
    """
    if theorem is None:
        theorem = "theorem-5" if problem.penalty is None else "law-risk"
    theorem_id, *others = catalog.checked_ids(theorem, catalog.all_ids())
    if others:
        raise InputError("solve takes one result at a time")
    goal = None if target is None else Binding(problem).non_negative_option(target, "the target")
    most = Binding(problem).number(parse_expression(max_n, "--max-n"), "--max-n")
    if not 1 <= most <= MOST_SAMPLES:
        raise InputError(f"--max-n must be from 1 to {short(MOST_SAMPLES)}, not {short(most)}")
    most = min(most, catalog.theorem(theorem_id).most_samples)
    problem.check_names()
    limits = problem.spectrum.limits if isinstance(problem.spectrum, Covariance) else ()
    limit = min(
        (one for one in limits if 1 < one.first <= most), key=attrgetter("first"), default=None
    )
    if limit:
        most = math.ceil(limit.first) - 1
    if problem.decomposes_at_each_n:
        raise InputError(
            "this Toeplitz Σ depends on n, and would have to be decomposed at every n that solve "
            "tries. Give -d a number, or sweep n"
        )

    def at(n: int) -> Problem:
        return problem.with_value("n", n)

    def calculator_at(n: int) -> Calculator:
        return Calculator(Instance(at(n)), c1=c1, c2=c2, budget=budget, for_every_n=True)

    def result_at(n: int) -> Result:
        if progress is not None:
            progress(len(search.probes), None)
        calculator = calculator_at(n)
        _require_served(theorem_id, calculator.instance.estimator)
        return calculator.result(theorem_id)

    search = WindowSearch(result_at, goal)
    for n in _first_probes(int(most)):
        search.shortfall(n)
    outcomes = [probe.outcome for probe in search.probes.values()]
    if not any(isinstance(outcome, Result) for outcome in outcomes):
        raise InputError(str(outcomes[min(4, len(outcomes) - 1)]))
    search.descend()
    windows = search.windows()
    # Rounding gives the bounds a sawtooth, which bisection cannot follow.
    ends = [end for window in windows[:1] for end in (window.first, window.last) if end]
    ends = ends or [search.closest()]
    rounded = [end for end in ends if _rounds_down(at(end)) or _rounds_down(at(end + 1))]
    for end in rounded:
        for n in range(max(1, end - SCANNED), min(end + SCANNED, int(most)) + 1):
            search.shortfall(n)
    if not search.windows():
        search.closest()  # its probes may yet find a window
    windows = search.windows()
    valid = {n: p for n, p in sorted(search.probes.items()) if isinstance(p.outcome, Result)}
    nearest = windows[0].first if windows else search.closest()
    # The recheck starts afresh, by the route that `eval` takes.
    evaluation = evaluation_by(calculator_at(nearest), [theorem_id])
    result = evaluation[theorem_id]
    if windows and not reaches(result, goal):
        raise ComputationError(f"n = {nearest} was found, but did not pass the recheck")
    failures = {
        n: p.outcome for n, p in valid.items() if p.failed and isinstance(p.outcome, Result)
    }
    refuted = (n for n, p in valid.items() if p.shortfall and n > max(failures, default=n))
    return Solution(
        refuted=next(refuted, None),
        sampled=bool(evaluation.sampling_failure)
        or any(p.outcome.is_drawn for p in valid.values() if isinstance(p.outcome, Result)),
        problem=problem,
        theorem=theorem_id,
        target=as_float(goal),
        searched_to=int(most),
        limit_reason=limit.message if limit else None,
        windows=tuple(windows),
        flickers=bool(rounded),
        nearest=nearest,
        evaluation=evaluation,
        unknown=tuple(failures),
        failure_causes=next((outcome.causes for outcome in failures.values()), ()),
    )
