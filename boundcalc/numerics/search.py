"""Roots of cheap functions of a float.

scipy.optimize finds them too, but its import and its overhead would each cost more than the work.
"""

import math
from collections.abc import Callable

Function = Callable[[float], float]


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
