"""A row's bound, and what a reader must know beside it, worded once for every command."""

from boundcalc import defaults
from boundcalc.analysis.causes import Caveat
from boundcalc.analysis.results import ResultSummary
from boundcalc.geometry.base import Norm
from boundcalc.model.problem import LEAST_NORM_BOUND, Problem
from boundcalc.numerics.numbers import Real
from boundcalc.report.document import Math
from boundcalc.report.numbers import number, outwards
from boundcalc.report.precision import USUAL

UNPROVED = f"nothing is proved for C₁ below {defaults.C1} or C₂ below {defaults.C2}"
_CAVEATS = {
    Caveat.MAY_BE_EMPTY: "{} may be empty",
    Caveat.EMPTY: "{} is empty, as the bound is below σ²",
    Caveat.NO_BETTER_THAN_ZERO: "no better than w = 0",
}


def set_word(problem: Problem) -> str:
    return "the ball" if isinstance(problem.body, Norm) else "the set"


def radius(problem: Problem, ball: Real) -> Math:
    """Bmin is rounded up like the bound that it is, so that it can be typed back in."""
    is_bound = ball is not None and LEAST_NORM_BOUND in problem.names("ball")
    return outwards(ball) if is_bound else number(ball, 7)


def rounded(row: ResultSummary) -> Math:
    return USUAL.outcome(row)


def assumed_laws(problem: Problem) -> str:
    law = "" if problem.noise.is_gaussian else f"{problem.noise.text} "
    return f"Gaussian rows and {law}noise"


def caveat(which: Caveat, problem: Problem) -> str:
    return _CAVEATS[which].format(set_word(problem))
