"""Where numbers go on an axis, even those that no float can hold."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import LogLocator, NullFormatter

from boundcalc.numerics.numbers import Floats, Real, log_float
from boundcalc.report.notation import short_values
from boundcalc.report.plots.options import Limits
from boundcalc.report.plots.style import axis_name, literal
from boundcalc.studies.ranges import Range

_LINEAR_SPAN = 12  # the largest ratio of two values on a linear axis
_EXTREME = 1e100  # past this, matplotlib's ticks and margins can overflow


@dataclass(frozen=True)
class Scale:
    """An "exponent" axis is linear in log₁₀. A "symlog" axis is linear from 0 to `least`."""

    kind: Literal["linear", "log", "symlog", "exponent"]
    least: float = 1.0

    def place(self, value: Real | None) -> float:
        """NaN, which leaves a gap, for a value that has no place."""
        if value is None or not abs(value) < math.inf:
            return math.nan
        if self.kind in ("log", "exponent") and value <= 0:
            return math.nan
        return log_float(value) / math.log(10) if self.kind == "exponent" else float(value)

    def places(self, values: Iterable[Real | None]) -> Floats:
        return np.array([self.place(value) for value in values])

    def label(self, text: str) -> str:
        return f"log₁₀ of {text}" if self.kind == "exponent" else text

    def apply(self, axes: Axes, which: Literal["x", "y"], label: str) -> None:
        set_scale = axes.set_xscale if which == "x" else axes.set_yscale
        if self.kind == "log":
            set_scale("log")
        elif self.kind == "symlog":
            set_scale("symlog", linthresh=self.least)
        axes.set(**{f"{which}label": self.label(label)})

    def refine_ticks(self, axis: Axis, *, decades: float = 3) -> None:
        """Over few decades, ticks at 1, 2 and 5 say more than powers of ten."""
        low, high = axis.get_view_interval()
        is_short = 3 * low < high < low * 10**decades and low > 1e-3 and high < 1e5
        if self.kind == "log" and is_short:
            axis.set_major_locator(
                LogLocator(subs=(1, 2, 5) if high > 12 * low else (1, 2, 3, 5, 7))
            )
            axis.set_major_formatter("{x:g}")
        if self.kind == "log" and (high > 10 * low or is_short):  # more labels would collide
            axis.set_minor_formatter(NullFormatter())


def _fitting(values: Sequence[Real], *, logarithmic: bool) -> Scale:
    sizes = [abs(value) for value in values if value]
    if not sizes:
        return Scale("linear")
    is_extreme = max(sizes) > _EXTREME or min(sizes) < 1 / _EXTREME
    if is_extreme and min(values) >= 0:
        return Scale("exponent")
    if is_extreme or not logarithmic:
        return Scale("linear")
    if min(values) > 0:
        return Scale("log")
    return Scale("symlog", 10 ** math.floor(math.log10(min(sizes))))


def value_scale(values: Iterable[Real | None], *, logarithmic: bool = False) -> Scale:
    """Logarithmic if the values differ by much. If it is asked to be, only positive ones show."""
    known = [value for value in values if value is not None and abs(value) < math.inf]
    if logarithmic and (positive := [value for value in known if value > 0]):
        return _fitting(positive, logarithmic=True)
    sizes = [abs(value) for value in known if value]
    return _fitting(known, logarithmic=bool(sizes) and max(sizes) > _LINEAR_SPAN * min(sizes))


def _widest_gap(positions: Sequence[Real]) -> Real:
    return max(b - a for a, b in pairwise(positions)) / (positions[-1] - positions[0])


def spread_scale(numbers: Iterable[Real], *, logarithmic: bool = False) -> Scale:
    """The scale that spreads the values most evenly, unless it is to be `logarithmic`."""
    values: list[Real] = sorted(set(numbers))
    sizes = [value for value in values if value > 0]
    if not logarithmic and len(sizes) > 1 and sizes[-1] > 4 * sizes[0]:
        is_pair = len(sizes) == 2 and sizes[1] > _LINEAR_SPAN * sizes[0]
        logarithmic = is_pair or _widest_gap(list(map(log_float, sizes))) < _widest_gap(sizes)
    return _fitting(values, logarithmic=logarithmic)


def limited_scale(
    values: Iterable[Real], limits: Limits, *, logarithmic: bool = False
) -> tuple[Scale, tuple[float, float] | None]:
    """The scale for the values within the user's limits, and the places of its ends, if any."""
    low, high = limits
    kept = [v for v in values if (low is None or v >= low) and (high is None or v <= high)]
    kept += [end for end in limits if end is not None]
    has_zero = any(end is not None and end <= 0 for end in limits)
    scale = Scale("linear") if has_zero else value_scale(kept, logarithmic=logarithmic)
    places = [place for place in scale.places(kept) if np.isfinite(place)]
    return scale, (min(places), max(places)) if places else None


def value_labels(varied: Range) -> list[str]:
    longest = 7 if any("/" in value.text for value in varied.values) else 4
    return [literal(value.text) for value in short_values(varied, longest=longest, digits=3)]


def _decades(varied: Range, most: int) -> dict[float, str]:
    """Where the powers of ten fall among the cells of a long logarithmic range, if it is one."""
    numbers = [number for number in varied.numbers if number is not None]
    if not most < len(numbers) == len(varied.values) or spread_scale(numbers).kind != "log":
        return {}
    sizes = np.log10(np.array(numbers, dtype=float))
    powers = range(math.ceil(sizes[0] - 1e-9), math.floor(sizes[-1] + 1e-9) + 1)
    if len(powers) < 3 or np.any(np.diff(sizes) <= 0):
        return {}
    cells, step = np.arange(len(sizes)), math.ceil(len(powers) / most)
    return {float(np.interp(k, sizes, cells)): f"$10^{{{k}}}$" for k in powers[::step]}


def label_cells(axis: Axis, varied: Range, *, most: int) -> None:
    """Names the positions 0, 1, 2… after the range's values, with at most so many ticks."""
    axis.set_label_text(axis_name(varied.name))
    if decades := _decades(varied, most):
        axis.set_ticks(list(decades), decades.values())
        return
    labels = value_labels(varied)
    places = range(0, len(labels), math.ceil(len(labels) / most))
    axis.set_ticks(places, [labels[place] for place in places])
    if axis.axis_name == "x" and len(places) * max(len(labels[p]) + 1 for p in places) > 3.5 * most:  # type: ignore[attr-defined]
        for text in axis.get_ticklabels():
            text.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
