"""Sums over very many coordinates, from a few weighted nodes on each of a few panels.

A panel has a fine rule and a coarse one. Their difference estimates the error, and decides
which panels are cut further.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from boundcalc.errors import ComputationError
from boundcalc.numerics.numbers import Count, Floats, Real, high_precision, log_float, mp, real

FINE, COARSE = 10, 9  # nodes of the Gauss rule and of the Lobatto rule
_TOLERANCE = 1e-12
_MOST_CUTS = 600

# Floats, or `high_precision` numbers where a difference needs more digits.
Logs: TypeAlias = NDArray[Any]


def gauss_rule(diagonal: Floats, off_diagonal: Floats) -> tuple[Floats, Floats]:
    """Nodes and weights from a measure's Jacobi matrix (Golub and Welsch, 1969)."""
    nodes, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(off_diagonal, -1))
    return nodes, vectors[0] ** 2


@lru_cache(maxsize=512)
def uniform_rules(points: float) -> tuple[Floats, Floats]:
    """Nodes in [0, 1] and weights of both rules, for the mean over equally spaced points.

    Infinitely many points give the mean over the interval. The Lobatto rule has both ends as
    nodes, so that a jump near an end cannot hide.
    """
    degree = np.arange(1.0, FINE)
    squares = degree**2 / (4 * degree**2 - 1) * (1 - (degree / points) ** 2) / (1 - 1 / points) ** 2
    gauss = gauss_rule(np.zeros(FINE), np.sqrt(squares))
    ratio = 1.0  # of consecutive monic orthogonal polynomials, at the end point
    for square in squares[: COARSE - 2]:
        ratio = 1 - square / ratio
    lobatto = gauss_rule(np.zeros(COARSE), np.sqrt([*squares[: COARSE - 2], ratio]))
    lobatto[0][[0, -1]] = -1, 1
    return (np.append(gauss[0], lobatto[0]) + 1) / 2, np.append(gauss[1], lobatto[1])


def shifted(logs: Logs, origin: Real) -> Floats:
    return (logs - origin).astype(float) if logs.dtype == object else logs - float(origin)


@dataclass(frozen=True)
class Power:
    """The summand λ^exponent."""

    exponent: Fraction

    def __hash__(self) -> int:
        return hash(self.exponent.as_integer_ratio())  # a Fraction's own hash is slow

    def log_terms(self, log_counts: Logs, log_values: Logs) -> Logs:
        is_wide = log_values.dtype == object
        exponent = real(self.exponent, high_precision) if is_wide else float(self.exponent)
        return log_counts + log_values * exponent

    def allowed_error(self, whole: Real, panel: "Panel") -> Real:
        return whole * _TOLERANCE


@dataclass(frozen=True)
class Exceedance:
    """The summand exp(−level/λ): about the chance that λH²/2 exceeds the level."""

    log_level: Real
    log_floor: float = field(default=0.0, kw_only=True)  # of the least sum that matters

    def log_terms(self, log_counts: Logs, log_values: Logs) -> Logs:
        rate = np.exp(np.minimum(-shifted(log_values, self.log_level), 690))
        return log_counts.astype(float) - rate

    def allowed_error(self, whole: Real, panel: "Panel") -> Real:
        # A sum far above 1 is moot, and a factor f in it moves the level by log f / log(count).
        log_factor = 10 * _TOLERANCE * max(1.0, panel.least_log_count)
        factor = math.expm1(log_factor) if log_factor < 700 else mp.exp(log_factor)
        return (self._floor + whole) * (factor if whole < 1e6 else max(factor, 0.5))

    @cached_property
    def _floor(self) -> Real:
        return mp.exp(self.log_floor)


Summand: TypeAlias = Power | Exceedance


def _hidden_rise(logs: Floats) -> float:
    """How far a concave function can rise above its values at the Lobatto nodes."""
    places = uniform_rules(math.inf)[0][FINE:]
    gaps = places[1:] - places[:-1]
    slopes = (logs[1:] - logs[:-1]) / gaps
    from_left = logs[1:-1] + slopes[:-1] * gaps[1:]
    from_right = logs[1:-1] - slopes[1:] * gaps[:-1]
    return float(
        max(from_right[0], from_left[-1], np.minimum(from_left[:-1], from_right[1:]).max())
    )


@dataclass(frozen=True, eq=False)
class Panel:
    """Coordinates `first` to `last`. Each node stands for exp(log_count) of them.

    With `fine_nodes` set, the nodes after that many belong to the coarse rule. Without it the
    nodes are the coordinates themselves, and the sum is exact.
    """

    first: Count
    last: Count
    log_counts: Logs
    log_values: Logs
    fine_nodes: int | None = None
    places: Floats | None = None  # of the nodes in [0, 1], if both rules are symmetric
    spans_scales: bool = False
    _sums: dict[Summand, tuple[Real, Real]] = field(default_factory=dict)

    @cached_property
    def _floats(self) -> tuple[Logs, Logs]:
        """The logarithms for a summand that needs only a float's digits of the counts."""
        values = self.log_values.astype(float)
        return self.log_counts.astype(float), values if abs(values).max() < 50 else self.log_values

    @cached_property
    def least_log_count(self) -> float:
        return float(self.log_counts.min())

    def sum(self, summand: Summand) -> tuple[Real, Real]:
        """The sum by the fine rule, and an estimate of its absolute error."""
        if (found := self._sums.get(summand)) is None:
            exact = self.log_counts, self.log_values
            logs = summand.log_terms(*(self._floats if type(summand) is Exceedance else exact))
            top = logs.max()
            logs = shifted(logs, top)
            terms = np.exp(logs)
            fine = float(terms[: self.fine_nodes].sum())
            error = abs(fine - float(terms[self.fine_nodes or 0 :].sum()))
            if self.places is not None:  # two mirrored steps fool both rules, but not their moments
                moments = terms * (self.places - 0.5)
                error = max(error, abs(float(moments[:FINE].sum() - moments[FINE:].sum())))
            if self.spans_scales and (rise := _hidden_rise(logs[FINE:])) > 8:
                error = mp.exp(rise)  # a peak may lie between nodes so far apart
            scale = mp.exp(top)
            found = self._sums[summand] = scale * fine, scale * error
        return found


def refined(
    panels: list[Panel], cut: Callable[[Panel], list[Panel]], summand: Summand
) -> list[Panel]:
    """Cuts panels until the summand's sum is accurate on each."""

    def assessed(panel: Panel) -> tuple[float, Real, Real, Panel]:
        value, error = panel.sum(summand)
        # The float only speeds up the sort.
        return log_float(error) if error else -math.inf, error, value, panel

    rows = list(map(assessed, panels))
    for _ in range(_MOST_CUTS):
        whole = mp.fsum(row[2] for row in rows)
        # One at a time: the worst may hide so much that the others cease to matter.
        for place in sorted(range(len(rows)), key=lambda place: rows[place][:2], reverse=True):
            _, error, _, panel = rows[place]
            if error and error > summand.allowed_error(whole, panel):
                rows[place : place + 1] = map(assessed, cut(panel))
                break
        else:
            return [row[-1] for row in rows]
    raise ComputationError("a sum over a varying block did not reach its accuracy")


def panel_sum(panels: Sequence[Panel], summand: Summand) -> tuple[Real, Real]:
    sums = [panel.sum(summand) for panel in panels]
    return mp.fsum(value for value, _ in sums), mp.fsum(error for _, error in sums)
