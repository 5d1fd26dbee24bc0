"""Numbers for readers and for programs. A guarantee is always rounded outwards."""

import re
from collections.abc import Mapping
from typing import cast

from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, high_precision, mp, short
from boundcalc.numerics.quantiles import UPPER
from boundcalc.report.document import Math

BOUND_DIGITS = 7
_EXCESS_DIGITS = 3
_MOST_DIGITS = 11


def typeset(text: str) -> Math:
    """A number as Python prints it, such as 1e-06, for readers."""
    text = re.sub(r"e\+?(-?)0*(?=\d)", r"e\1", text)
    latex = re.sub(r"(?<![\d.])1e(-?\d+)", r"10^{\1}", text)
    latex = re.sub(r"e(-?\d+)", r" \\times 10^{\1}", latex)
    latex = latex.replace("exp", r"\exp").replace("inf", r"\infty")
    return Math(text, latex)


def number(value: Real | None, digits: int = 6) -> Math:
    if value is None or value != value:
        return Math("–", r"\mbox{--}")
    if isinstance(value, int) and abs(value) < 10**12:
        return Math(str(value), str(value))
    return typeset(short(mp.mpf(value), digits))


def whole(value: Real | None) -> Math:
    """A count with all its digits, unless it is round or is not held exactly."""
    if isinstance(value, int) and (value < 10**12 or len(str(value).rstrip("0")) > 6):
        return Math(str(value), str(value))
    return number(value)


def outwards(value: Real, side: int = UPPER, digits: int = BOUND_DIGITS) -> Math:
    """The number rounded to that side, so that what is printed is still a bound."""
    if not 0 < abs(value) < mp.inf:
        return number(value)
    sign, size = mp.sign(value), mp.log(abs(value))
    if abs(size) > 1e12:
        return number(sign * mp.exp(size + sign * side * abs(size) * 10 ** (1 - digits)), digits)
    unit = side * mp.mpf(10) ** (int(mp.floor(size / mp.ln10)) + 1 - digits)
    return number(mp.ceil(value / unit - 1e-25) * unit, digits)


def risk_number(value: Real, excess: Real | None, side: int | None = None) -> Math:
    """A risk, with the digits that show its `excess` over σ². A bound has a `side` to round to."""

    def shown(size: Real, digits: int) -> Math:
        return number(size, digits) if side is None else outwards(size, side, digits)

    least = BOUND_DIGITS - (side is None)
    if excess is None or not 0 < excess < value < mp.inf:
        return shown(value, least)
    digits = mp.floor(mp.log10(value)) - mp.floor(mp.log10(excess)) + _EXCESS_DIGITS
    if digits <= _MOST_DIGITS:
        return shown(value, max(least, int(digits)))
    gap = shown(excess, _EXCESS_DIGITS)
    return Math(f"σ² + {gap.text}", rf"\sigma^2 + {gap.latex}")


def accuracy(measured: Measured) -> Math | str:
    if measured.interval:
        low, high = (number(end, 5) for end in measured.interval)
        return Math(f"{low.text} to {high.text}", f"[{low.latex}, {high.latex}]")
    return number(measured.error, 1) if measured.error else "0"


def json_number(value: Real | None) -> float | int | str | None:
    """Strict JSON: what a float64 cannot hold is a string, and what has no value is null."""
    if value is None or value != value:
        return None
    if isinstance(value, int):
        return value if abs(value) <= 2**53 else str(value)
    value = high_precision.mpf(value)
    if high_precision.isinf(value):
        return short(value)
    if value == 0 or 2.3e-308 < abs(value) < 1.79e308:
        return float(value)
    exponent = high_precision.floor(high_precision.log10(abs(value)))
    digits = float(high_precision.sign(value) * 10 ** (high_precision.log10(abs(value)) - exponent))
    return f"{digits!r}e{int(exponent):+d}"


def json_data(value: object) -> object:
    """Nested lists and dicts of numbers and text."""
    if isinstance(value, Mapping):
        return {key: json_data(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(json_data, value))
    return value if isinstance(value, str | bool) else json_number(cast(Real | None, value))


def json_row(row: Mapping[str, object]) -> dict[str, object]:
    return {name: json_data(value) for name, value in row.items()}


def json_method(measured: Measured) -> dict[str, object]:
    interval = measured.interval and list(map(json_number, measured.interval))
    return {"method": measured.method, "error": measured.error, "interval": interval}
