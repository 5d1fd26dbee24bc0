"""Values of expression trees, by interval arithmetic at whatever precision they need."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache

import numpy as np

from boundcalc.expressions import tree
from boundcalc.expressions.tree import Node
from boundcalc.numerics.intervals import (
    Interval,
    Undefined,
    ends,
    exp_interval,
    intervals,
    log_interval,
    power_interval,
)
from boundcalc.numerics.numbers import (
    LOG_LIMIT,
    Count,
    Floats,
    Real,
    as_count,
    high_precision,
    log_float,
    mp,
)
from boundcalc.numerics.work import spend

_PRECISIONS = (192, 768, 3072)
_ROUNDING = 2.3e-16
NEGLIGIBLE = mp.exp(-1e295)  # stands for anything smaller, such as exp(-i) at i = exp(1000)


@lru_cache(maxsize=4096)
def enclose_constant(node: Node, precision: int = _PRECISIONS[0]) -> Interval:
    context = intervals(precision)
    if node.exact is not None:
        return context.mpf(node.leaf.numerator) / context.mpf(node.leaf.denominator)
    if node.op == "number":
        return context.mpf(node.leaf)
    if node.op == "pi":
        return context.mpf(context.pi)
    return apply(node.op, [enclose_constant(arg, precision) for arg in node.args])


def apply(op: str, args: list[Interval]) -> Interval:
    """A node's operation, on intervals."""
    spend(4 if op == "pow" else 1)
    match op:
        case "add":
            return args[0] + args[1]
        case "mul":
            return args[0] * args[1]
        case "pow":
            return power_interval(*args)
        case "exp":
            return exp_interval(args[0])
    return log_interval(args[0])


def enclose(node: Node, index: Interval) -> Interval:
    """An interval that holds the tree's value for every i in `index`."""
    if not node.names:
        return enclose_constant(node, index.ctx.prec)
    if node.op == "name":
        return index
    return apply(node.op, [enclose(arg, index) for arg in node.args])


def _midpoint(interval: Interval, bits: int) -> Real | None:
    """The value in the interval, if that pins it down to so many bits."""
    low, high = ends(interval)
    if high_precision.isfinite(low) and high - low <= high_precision.ldexp(abs(low), -bits):
        return low if low == high else (low + high) / 2
    return NEGLIGIBLE if low >= 0 and high <= NEGLIGIBLE else None


def _in_two_parts(node: Node, index: Interval) -> tuple[Interval, Interval]:
    """The value as a sum of two parts, so that 1 + tiny keeps the digits of the tiny one."""
    zero = index.ctx.zero
    if node.exact is not None and abs(node.exact - 1) < 2**-100:
        return index.ctx.one, enclose(tree.number(node.exact - 1), index)
    if not node.args:
        return enclose(node, index), zero
    spend(8)
    (x, dx), *rest = parts = [_in_two_parts(arg, index) for arg in node.args]
    y, dy = rest[0] if rest else (zero, zero)
    if node.op == "add":
        if _is_tiny(x, y) or _is_tiny(y, x):
            return (y, x + dx + dy) if _is_tiny(x, y) else (x, y + dx + dy)
        return (dx + dy, zero) if ends(x + y) == (0, 0) else (x + y, dx + dy)
    if node.op == "mul":
        return x * y, x * dy + dx * (y + dy)
    # By the mean value theorem, f(x + dx) = f(x) + f′(near)·dx.
    near = x + index.ctx.mpf([0, 1]) * dx
    if node.op == "exp" and _is_tiny(x + dx, index.ctx.one):
        return index.ctx.one, exp_interval(index.ctx.mpf([0, 1]) * (x + dx)) * (x + dx)
    if node.op == "log" and ends(x) == (1, 1):
        return dx / near, zero
    if node.op == "pow" and ends(dx) != (0, 0) and _is_tiny(dx * (y + dy), x):
        return power_interval(x, y + dy), (y + dy) * power_interval(near, y + dy - 1) * dx
    return apply(node.op, [a + b for a, b in parts]), zero


def _is_tiny(part: Interval, whole: Interval) -> bool:
    return bool(high_precision.mag(ends(part)[0]) < high_precision.mag(ends(whole)[0]) - 100)


def value_at(
    node: Node, index: Count = 0, *, bits: int = 140, otherwise: Iterable[Interval] = ()
) -> Real:
    """The value at i = `index`, correct to that many bits, or Undefined.

    Before the highest precision, the enclosures in `otherwise` are tried, for 60 bits.
    """
    spend(4 + node.size / 2)
    if isinstance(index, int):
        node = tree.substitute(node, {"i": tree.number(index)})  # exact, so zeros are found
    if node.exact is not None:
        return high_precision.mpf(node.leaf.numerator) / node.leaf.denominator
    for precision in _PRECISIONS[:-1]:
        point = intervals(precision).mpf(index)
        with suppress(Undefined):  # rounding alone may have carried an argument across zero
            if (value := _midpoint(enclose(node, point), bits)) is not None:
                return value
        with suppress(Undefined):
            if (
                value := _midpoint(apply("add", list(_in_two_parts(node, point))), bits)
            ) is not None:
                return value
    for interval in otherwise:
        if (value := _midpoint(interval, 60)) is not None:
            return value
    interval = enclose(node, intervals(_PRECISIONS[-1]).mpf(index))
    if (value := _midpoint(interval, bits)) is not None:
        return value
    low, high = ends(interval)
    if high_precision.isinf(low) or high_precision.isinf(high):
        raise Undefined(f"is too large: the limit is exp({LOG_LIMIT:g})")
    raise Undefined("cancels beyond 900 digits; write it without the subtraction")


def constant_value(node: Node) -> Real:
    value = value_at(node)
    if value != 0 and abs(log_float(abs(value))) > LOG_LIMIT:
        size, sign = ("large", "") if abs(value) > 1 else ("small", "-")
        raise Undefined(f"is too {size}: the limit is exp({sign}{LOG_LIMIT:g})")
    return value


def nearest_whole(node: Node) -> Real | None:
    """The whole number that the constant equals, as exp(log(8)) equals 8, or None."""
    if node.exact is not None:
        return constant_value(node) if node.leaf.denominator == 1 else None
    nearest = high_precision.nint(constant_value(node))
    low, high = ends(enclose_constant(node, _PRECISIONS[-1]))
    return nearest if low <= nearest <= high else None


def floor_value(node: Node) -> Count:
    value = constant_value(node)
    if value < 0:
        return value
    return as_count(
        value if high_precision.isint(value) else nearest_whole(node) or high_precision.floor(value)
    )


@lru_cache(maxsize=4096)
def _float_constant(node: Node) -> tuple[float, float]:
    low, high = ends(enclose_constant(node))
    value = float(low)
    slack = 0.0 if low == high == value else float(high - low) + abs(value) * _ROUNDING + 1e-307
    return value, slack


def floats_and_errors(node: Node, index: Floats) -> tuple[Floats, Floats]:
    """Float values at many i, and a running bound on their absolute errors."""
    if node.op == "name":
        return index.copy(), index * _ROUNDING * (index > 2**53)
    if not node.names:
        value, slack = _float_constant(node)
        return np.full_like(index, value), np.full_like(index, slack)
    left, left_error = floats_and_errors(node.args[0], index)
    if node.op == "exp":
        result = np.exp(left)
        error = np.exp(left + left_error) * np.minimum(left_error, 1.0)
    elif node.op == "log":
        result, error = np.log(left), -np.log1p(-left_error / left)
    else:
        right, right_error = floats_and_errors(node.args[1], index)
        if node.op == "add":
            result, error = left + right, left_error + right_error
        elif node.op == "mul":
            result = left * right
            error = left_error * (abs(right) + right_error) + abs(left) * right_error
        else:
            result = left**right
            drift = -np.log1p(-left_error / abs(left)) * (abs(right) + right_error)
            error = abs(result) * np.expm1(drift + abs(np.log(abs(left))) * right_error)
    return result, error + abs(result) * _ROUNDING + 1e-307
