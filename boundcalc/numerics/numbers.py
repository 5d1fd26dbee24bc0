"""Real numbers with unlimited exponents, in contexts that leave mpmath's global one alone."""

import copyreg
import math
from fractions import Fraction
from typing import TypeAlias, overload

import numpy as np
from mpmath import MPContext
from numpy.typing import NDArray

# A float, or an mpmath number that acts as one. mpmath has no static class for its numbers.
Real: TypeAlias = float
# What users get. Where no float can hold it, it is an mpmath number that acts as one.
Number: TypeAlias = float
# An int up to EXACT_COUNT, else a number of `high_precision`, which may be inf.
Count: TypeAlias = int | Real
Floats: TypeAlias = NDArray[np.float64]

EXACT_COUNT = 10**30
LOG_LIMIT = 1e290  # the logarithm of every input must fit a float, with room to spare


class _FixedContext(MPContext):
    """Threads share it, so its precision is read-only. mpmath functions that would raise the
    precision for a while fail on it."""

    def __init__(self, bits: int) -> None:
        super().__init__()
        self._set_prec(bits)

    @property
    def prec(self) -> int:
        return int(self._prec)


mp = _FixedContext(128)
# Holds positions, and logarithms up to LOG_LIMIT, with all the digits that a difference needs.
high_precision = _FixedContext(1152)


def _restore(raw: tuple[int, ...], is_high_precision: bool) -> Real:
    return (high_precision if is_high_precision else mp).make_mpf(raw)


# Worker processes send these numbers back, and pickle cannot find a context's class by name.
copyreg.pickle(mp.mpf, lambda number: (_restore, (number._mpf_, False)))
copyreg.pickle(high_precision.mpf, lambda number: (_restore, (number._mpf_, True)))


def real(number: Real | Fraction, context: MPContext = mp) -> Real:
    """As an mpmath number. mpmath itself takes no Fraction."""
    if isinstance(number, Fraction):
        return context.mpf(number.numerator) / number.denominator
    return context.mpf(number)


@overload
def as_float(number: Real, side: int = 0) -> Real: ...
@overload
def as_float(number: None, side: int = 0) -> None: ...
def as_float(number: Real | None, side: int = 0) -> Real | None:
    """A float for the user, unless the number is beyond a float's range. None stays None.

    With a `side` of 1 it is rounded up, and with −1 down.
    """
    if number is None or 0 < abs(number) < 2.3e-308 or 1.79e308 < abs(number) < mp.inf:
        return number
    nearest = float(number)
    is_short = side and side * (number - nearest) > mp.ldexp(abs(number), -100)
    return math.nextafter(nearest, side * math.inf) if is_short else nearest


def as_count(number: Real) -> Count:
    """The number rounded down: an exact int while it is at most EXACT_COUNT."""
    if number <= EXACT_COUNT:
        return int(number)
    return high_precision.floor(high_precision.mpf(number))


def log_float(number: Real) -> float:
    """The logarithm of a number that may itself be far outside a float's range."""
    nearest = math.inf if isinstance(number, int) and number > 1e300 else float(number)
    return math.log(nearest) if 1e-300 < nearest < math.inf else float(mp.log(number))


def log_sum(logs: Floats) -> Floats:
    """log Σ exp along the last axis, at a fraction of the overhead of scipy's."""
    top = np.maximum(logs.max(axis=-1), -1e305)
    return top + np.log(np.exp(logs - top[..., None]).sum(axis=-1) + 1e-300)


def short(number: Real, digits: int = 6) -> str:
    """The number as text for a message, to that many digits."""
    if isinstance(number, int) and abs(number) < 10**15:
        return str(number)
    number = real(number)
    if mp.isinf(number):
        return "inf" if number > 0 else "-inf"
    if number == 0 or 1e-300 < abs(number) < 1e300:
        return f"{float(number):.{digits}g}"
    size = log_float(abs(number))
    if abs(size) > 1e12:
        return f"{'-' * (number < 0)}exp({size:.{digits}g})"
    return str(mp.nstr(number, digits)).replace(".0e", "e")
