"""Roots and minima of cheap functions of a few floats.

scipy.optimize has all three, but its import and its overhead would each cost more than the work.
"""

import math
from collections.abc import Callable, Sequence

Function = Callable[[float], float]
_GOLDEN = (3 - math.sqrt(5)) / 2


def root(
    rising: Function, start: float, step: float, low: float, high: float, tolerance: float = 1e-14
) -> float | None:
    """The least x from `low` to `high` with rising(x) ≥ 0, approached from above, if there is one.

    It stops at a value of at most `tolerance`. A NaN counts as negative. `step` is the first step
    away from `start`; 0 chooses one that suits a good start on a slope of about 1.

    scipy's root finders need a bracket, and do not promise on which side of the root they stop.
    """

    def value(x: float) -> float:
        result = rising(x)
        return -1e300 if math.isnan(result) else max(min(result, 1e300), -1e300)

    near = far = min(max(start, low), high)
    at_near = at_far = value(near)
    if 0 <= at_near <= tolerance:
        return near
    step, growth = step or min(2 * abs(at_near), 0.3) + 1e-15 * abs(near), 3.0
    while (at_far >= 0) == (at_near >= 0):
        if far == (low if at_far >= 0 else high):
            return low if at_far >= 0 else None
        near, at_near = far, at_far
        far = max(near - step, low) if at_near >= 0 else min(near + step, high)
        at_far, step, growth = value(far), step * growth, growth * 1.5
    (low, below), (high, above) = sorted([(near, at_near), (far, at_far)])
    # Anderson and Björck's false position, with a bisection whenever it has been slow.
    aim, least = tolerance / 2, above  # it aims at the middle of the accepted values
    below, above, slow, was_above = below - aim, above - aim, 0, None
    while least > tolerance:
        width = high - low
        x = low + width * (0.5 if slow > 2 else min(max(below / (below - above), 1e-9), 1 - 1e-9))
        if not low < x < high and not low < (x := low + width / 2) < high:
            break
        if (at_x := value(x) - aim) >= -aim:
            below *= max(1 - at_x / above, 0.1) if was_above is True else 1
            high, above, least = x, at_x, at_x + aim
        else:
            above *= max(1 - at_x / below, 0.1) if was_above is False else 1
            low, below = x, at_x
        slow, was_above = slow + 1 if high - low > width / 2 else 0, high == x
        if high - low <= 2e-15 * abs(high):
            break
    return high


def minimize_scalar(function: Function, places: Sequence[float], tolerance: float) -> float:
    """A minimum near the best of these rising places, by parabolas and golden sections."""
    points = [(place, function(place)) for place in places]
    best = min(range(len(points)), key=lambda at: points[at][1])
    if best in (0, len(points) - 1):
        return points[best][0]
    (a, at_a), (b, at_b), (c, at_c) = points[best - 1 : best + 2]
    for attempt in range(60):
        left, right = (b - a) * (at_c - at_b), (c - b) * (at_a - at_b)
        is_curved = 0 < left + right < math.inf
        x = b + ((c - b) * right - (b - a) * left) / (2 * (left + right)) if is_curved else b
        if (is_curved and attempt > 1 and abs(x - b) < tolerance) or c - a < tolerance:
            break
        if attempt % 3 == 2 or x == b or not a < x < c:
            x = b + _GOLDEN * (c - b if c - b > b - a else a - b)
        if (at_x := function(x)) < at_b:
            a, at_a, c, at_c = (a, at_a, b, at_b) if x < b else (b, at_b, c, at_c)
            b, at_b = x, at_x
        else:
            a, at_a, c, at_c = (x, at_x, c, at_c) if x < b else (a, at_a, x, at_x)
    return b
