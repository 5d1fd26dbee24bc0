"""The list of samplers, and the choice between them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from boundcalc.simulation.design import Design
from boundcalc.simulation.samplers import euclidean, least_squares, lp, matrix_free
from boundcalc.simulation.samplers.base import Method, Sampler
from boundcalc.simulation.samplers.exact_law import sampler as exact_law
from boundcalc.simulation.samplers.noise import COUNTED_ERROR, is_counted, noise_seconds

# These solve a drawn problem, and so can search its ball. The best comes first.
DIRECT = (
    least_squares.SAMPLER,
    euclidean.COMPRESSED,
    euclidean.GRAM,
    lp.ON_DEMAND,
    lp.POOLED,
    lp.DENSE,
)
# These give ŵ alone, and need the prediction first.
INDIRECT = (matrix_free.SAMPLER, exact_law.SAMPLER)

MOST_TRIAL_SECONDS = 600
_QUICK_SECONDS = 1.5e-3  # At this pace the most trials of a default run are affordable.


def choose_method(design: Design, *, worst_cases: bool = False) -> Method:
    """The first direct sampler within the time limit, or else the first that serves.

    An indirect one is taken if it halves the time of a slow trial, unless worst cases are needed.
    """
    direct = list(_methods(DIRECT, design))
    best = next((method for method in direct if method.seconds <= MOST_TRIAL_SECONDS), direct[0])
    if worst_cases or best.seconds <= _QUICK_SECONDS:
        return best
    return next(
        (
            m
            for m in _methods(INDIRECT, design)
            if m.seconds < best.seconds / 2 or best.approximation
        ),
        best,
    )


def _methods(samplers: Iterable[Sampler], design: Design) -> Iterator[Method]:
    """What each offers, with the cost and the error of drawing the noise."""
    for sampler in samplers:
        if design.fit in sampler.serves and (method := sampler.method(design)):
            error = method.law_error + COUNTED_ERROR * is_counted(design)
            yield replace(method, seconds=method.seconds + noise_seconds(design), law_error=error)
