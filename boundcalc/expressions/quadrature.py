"""Sums over very many coordinates, on panels that are cut until their two rules agree.

Counts and values may be far beyond a float's range, so everything is kept in logarithms.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.numerics.numbers import Count, Floats, Real, high_precision, mp, real
from boundcalc.numerics.quadrature import FINE, NODES, Logs, WeightedPoints, shifted

_TOLERANCE = 1e-12
_MOST_CUTS = 600


@dataclass(frozen=True)
class Power:
    """The summand λ^exponent."""

    exponent: Fraction

    def __hash__(self) -> int:
        return hash(self.exponent.as_integer_ratio())  # a Fraction's own hash is slow

    def log_terms(self, log_counts: Logs, log_values: Logs) -> Logs:
        is_precise = log_values.dtype == object
        exponent = real(self.exponent, high_precision) if is_precise else float(self.exponent)
        return log_counts + log_values * exponent

    def log_tolerance(self, log_unit: float, log_total: float, panel: "Panel") -> float:
        """The error that the panel may have. It and the sum over all panels are in that unit."""
        return log_total + math.log(_TOLERANCE)


@dataclass(frozen=True)
class Exceedance:
    """The summand exp(−level/λ): about the chance that λH²/2 exceeds the level."""

    log_level: Real
    log_floor: float = field(default=0.0, kw_only=True)  # of the least sum that matters

    def log_terms(self, log_counts: Logs, log_values: Logs) -> Logs:
        rate = np.exp(np.minimum(-shifted(log_values, self.log_level), 690))
        return log_counts.astype(float) - rate

    def log_tolerance(self, log_unit: float, log_total: float, panel: "Panel") -> float:
        # An error of a factor f in the sum moves a quantile's level by only log f / log(count).
        log_factor = 10 * _TOLERANCE * max(1.0, panel.least_log_count)
        tolerance = math.log(math.expm1(log_factor)) if log_factor < 700 else log_factor
        if log_unit + log_total > math.log(1e6):  # the level is then exceeded for certain
            tolerance = max(tolerance, math.log(0.5))
        return tolerance + max(log_total, self.log_floor - log_unit)


Summand: TypeAlias = Power | Exceedance


class PanelSum(NamedTuple):
    """A sum by the fine rule, and its estimated error, both in units of exp(`log_unit`)."""

    log_unit: Real
    value: float
    log_error: float


def _log(value: float) -> float:
    return math.log(value) if value else -math.inf


def _hidden_rise(logs: Floats) -> float:
    """How far a concave function can rise above its values at the Lobatto nodes."""
    gaps = np.diff(NODES[FINE:])
    slopes = np.diff(logs) / gaps
    from_left = logs[1:-1] + slopes[:-1] * gaps[1:]
    from_right = logs[1:-1] - slopes[1:] * gaps[:-1]
    inner = np.minimum(from_left[:-1], from_right[1:]).max()
    return float(max(from_right[0], from_left[-1], inner))


@dataclass(frozen=True, eq=False)
class Panel:
    """Coordinates `first` to `last`. A point's weight is the number of them that it stands for."""

    first: Count
    last: Count
    points: WeightedPoints
    nodes: Floats | None = None  # the points' places in [0, 1], if both rules are symmetric
    is_logarithmic: bool = False  # whether the nodes are spread in log i
    _sums: dict[Summand, PanelSum] = field(default_factory=dict)

    @cached_property
    def least_log_count(self) -> float:
        return float(self.points.log_weights.min())

    @cached_property
    def _functionals(self) -> Floats:
        """Rows that give the fine sum, the gap between the rules, and that of their first moments.

        Two mirrored steps can fool both symmetric rules on the sum, but not on the moment.
        """
        rules = self.points.rules
        return np.array(
            [rules >= 0, rules, rules * (0 if self.nodes is None else self.nodes - 0.5)]
        )

    def sum(self, summand: Summand) -> PanelSum:
        if (result := self._sums.get(summand)) is None:
            logs = summand.log_terms(self.points.log_weights, self.points.log_values)
            log_unit = logs.item(logs.argmax())
            relative = shifted(logs, log_unit)
            value, gap, moment_gap = (self._functionals @ np.exp(relative)).tolist()
            log_error = _log(max(abs(gap), abs(moment_gap)))
            if self.is_logarithmic and (rise := _hidden_rise(relative[FINE:])) > 8:
                log_error = rise  # a peak may lie between nodes that are so far apart
            result = self._sums[summand] = PanelSum(log_unit, value, log_error)
        return result


def _total(sums: Sequence[PanelSum]) -> tuple[Real, float, list[float]]:
    """The largest of the units, and in it the total and each panel's log error."""
    log_unit = max(part.log_unit for part in sums)
    shifts = [float(part.log_unit - log_unit) for part in sums]
    pairs = list(zip(sums, shifts, strict=True))
    total = math.fsum(part.value * math.exp(shift) for part, shift in pairs)
    return log_unit, total, [part.log_error + shift for part, shift in pairs]


def refined(
    panels: Sequence[Panel], cut: Callable[[Panel], list[Panel]], summands: Sequence[Summand]
) -> list[Panel]:
    """Cuts panels until the sum of each summand is accurate on each panel."""
    panels = list(panels)
    for summand in summands:
        sums = [panel.sum(summand) for panel in panels]
        for _ in range(_MOST_CUTS):
            log_unit, total, log_errors = _total(sums)
            logs = float(log_unit), _log(total)
            inaccurate = [
                place
                for place, panel in enumerate(panels)
                if log_errors[place] > summand.log_tolerance(*logs, panel)
            ]
            if not inaccurate:
                break
            # One at a time: the worst may hide so much that the others cease to matter.
            worst = max(inaccurate, key=log_errors.__getitem__)
            panels[worst : worst + 1] = parts = cut(panels[worst])
            sums[worst : worst + 1] = [part.sum(summand) for part in parts]
        else:
            raise ComputationError("a sum over a varying block did not reach its accuracy")
    return panels


def panel_sum(panels: Sequence[Panel], summand: Summand) -> tuple[Real, float]:
    """The sum over refined panels, and its relative error."""
    log_unit, total, log_errors = _total([panel.sum(summand) for panel in panels])
    return mp.exp(log_unit) * total, math.fsum(map(math.exp, log_errors)) / total
