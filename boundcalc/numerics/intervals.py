"""mpmath's interval arithmetic, made safe for huge exponents. Nothing else touches it directly."""

from functools import cache
from typing import Protocol

from mpmath.ctx_iv import MPIntervalContext

from boundcalc.numerics.numbers import EXACT_COUNT, Real, high_precision
from boundcalc.numerics.work import spend

_EXP_LIMIT = 1e300  # beyond it, exp is bounded and not computed


class Interval(Protocol):
    """An mpmath interval. mpmath makes its classes at run time, so this states their interface."""

    ctx: MPIntervalContext
    a: "Interval"  # the lower end, as an interval of one point
    b: "Interval"  # the upper end
    _mpi_: tuple[tuple[int, ...], tuple[int, ...]]  # the two ends, in mpmath's raw form

    def __add__(self, other: "Interval | Real", /) -> "Interval": ...
    def __radd__(self, other: Real, /) -> "Interval": ...
    def __sub__(self, other: "Interval | Real", /) -> "Interval": ...
    def __rsub__(self, other: Real, /) -> "Interval": ...
    def __mul__(self, other: "Interval | Real", /) -> "Interval": ...
    def __rmul__(self, other: Real, /) -> "Interval": ...
    def __truediv__(self, other: "Interval | Real", /) -> "Interval": ...
    def __rtruediv__(self, other: Real, /) -> "Interval": ...
    def __pow__(self, other: "Interval | Real", /) -> "Interval": ...
    def __neg__(self) -> "Interval": ...
    def __abs__(self) -> "Interval": ...


class Undefined(ArithmeticError):
    """The expression has no usable real value. The message completes "it ..."."""


@cache
def intervals(precision: int = 192) -> MPIntervalContext:
    context = MPIntervalContext()
    context.prec = precision
    return context


def ends(interval: Interval) -> tuple[Real, Real]:
    low, high = interval._mpi_
    return high_precision.make_mpf(low), high_precision.make_mpf(high)


def _spend_on_series(argument: Interval) -> None:
    spend(7 + (argument.ctx.prec / 200) ** 2)


def exp_interval(argument: Interval) -> Interval:
    _spend_on_series(argument)
    low, high = ends(argument)
    low = -high_precision.inf if low < -_EXP_LIMIT else min(low, _EXP_LIMIT)
    high = high_precision.inf if high > _EXP_LIMIT else max(high, -_EXP_LIMIT)
    # mpmath takes a thousand times as long for a huge whole number, so those are widened a little.
    nudge = high_precision.ldexp(1, -argument.ctx.prec)
    low = high_precision.fsub(low, nudge, exact=True) if abs(low) > 2**32 else low
    high = high_precision.fadd(high, nudge, exact=True) if abs(high) > 2**32 else high
    return argument.ctx.exp(
        argument.ctx.make_mpf(tuple(high_precision.convert(end)._mpf_ for end in (low, high)))
    )


def log_interval(argument: Interval) -> Interval:
    _spend_on_series(argument)
    low, high = ends(argument)
    if low < 0 or high == 0:
        raise Undefined("takes the logarithm of a number that is not positive")
    return argument.ctx.log(argument)


def power_interval(base: Interval, exponent: Interval) -> Interval:
    (low, high), (least, most) = ends(base), ends(exponent)
    if low == high == 0 and least > 0:
        return base
    if least < 0 and (low == high == 0 or low < 0 <= high):
        raise Undefined("divides by zero")
    if least == most and high_precision.isint(least) and abs(least) < 2**32:
        whole = base ** int(abs(least))
        return 1 / whole if least < 0 else whole
    if high < 0 and least == most and high_precision.isint(least) and abs(least) <= EXACT_COUNT:
        return power_interval(-base, exponent) * (-1 if int(least) % 2 else 1)
    if low < 0:
        reason = "fractional" if abs(least) <= EXACT_COUNT else "too large to be told odd or even"
        raise Undefined(f"raises a negative number to a power that is {reason}")
    return exp_interval(exponent * log_interval(base))
