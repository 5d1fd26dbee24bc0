"""The order θ at which a falling function of θ has order 1.

The root is guessed by Newton's method in logarithms, and accepted only once it has been put back
in. So a poor guess costs an answer, and never falsifies one.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeAlias

import sympy

from boundcalc.asymptotic.algebra.series import signs_from
from boundcalc.expressions.constants import ORACLE, SignOracle, Undecided, sign
from boundcalc.expressions.orders import INFINITE, LINEAR, ONE, ZERO, Order

Falling: TypeAlias = Callable[[Order], Order]

_MOST_STEPS = 8
_step = sympy.Dummy("step", real=True)
_TINY = sympy.Rational(1, 10**40)  # the value of `_step` at which signs are read


def root(falling: Falling, kinks: Sequence[Order], low: Order = ZERO) -> Order:
    """`kinks` are where the function may change its form, and the root lies above `low`."""
    oracle = ORACLE.get()
    # The signs behind a guess are not recorded, as each would be a needless boundary of a region.
    point = {**(oracle.point if oracle else {}), _step: _TINY}
    with signs_from(SignOracle(point), degree=0 if oracle else 4):
        guess = _guess(falling, kinks, low)
    if guess is None or falling(guess) != ONE:
        raise Undecided("the order of θ, the effective penalty in the prediction")
    return guess


def _guess(falling: Falling, kinks: Sequence[Order], low: Order) -> Order | None:
    high = INFINITE
    for kink in kinks:
        if low < kink < high:
            with suppress(Undecided):
                if (value := falling(kink)) == ONE:
                    return kink
                low, high = (kink, high) if value > ONE else (low, kink)
    if (guess := _newton(falling, low, high)) is not None or not ZERO < low < high <= ONE:
        return guess

    # Where variances fall exponentially, the function may be a power of log(1/θ) and not of θ.
    def from_log(size: Order) -> Order:
        return Order.from_log(((size, sympy.S.NegativeOne),)) if size > ONE else ONE

    ends = [end.log()[0][0] if end < ONE else ONE for end in (high, low)]
    guess = _newton(lambda size: falling(from_log(size)) ** -1, *ends)
    return None if guess is None else from_log(guess)


def _newton(falling: Falling, low: Order, high: Order) -> Order | None:
    """Each step starts from an end of the bracket, and must land inside it."""
    for _ in range(_MOST_STEPS):
        steps = (_step_from(falling, end, side) for end, side in ((low, 1), (high, -1)))
        guess = next((step for step in steps if step is not None and low < step < high), None)
        if guess is None or (value := falling(guess)) == ONE:
            return guess
        low, high = (guess, high) if value > ONE else (low, guess)
    return None


def _step_from(falling: Falling, theta: Order, side: int) -> Order | None:
    """The root of the power of θ that the function follows on that side of `theta`."""
    with suppress(Undecided):
        if not theta.extreme:
            moved = falling(theta * LINEAR ** (side * _step))
            slope = side * moved.powers[0].diff(_step) if moved.powers else sympy.S.Zero
            if sign(slope) < 0:
                return (theta * falling(theta) ** (-1 / slope)).cancelled()
    return None
