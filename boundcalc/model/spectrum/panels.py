"""Quadrature over the coordinates of Σ and w* together, one panel at a time.

A `Tail` serves sums of the variances alone. These panels serve any smooth function of a variance
and its coordinate's signal, and each can be cut where that function needs it.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.expressions import sums, tail_bounds, tree
from boundcalc.expressions.quadrature import Exceedance, Panel, Power
from boundcalc.model.spectrum.listed import ListedSegment
from boundcalc.model.spectrum.profiles import Constant, Listed, Varying
from boundcalc.model.spectrum.segments import FlatSegment, FormulaSegment, Segment, square_sum
from boundcalc.numerics.numbers import (
    Count,
    Floats,
    Real,
    as_count,
    high_precision,
    log_float,
    mp,
    real,
)
from boundcalc.numerics.quadrature import Logs, shifted

NOTHING = -1e300  # the logarithm of 0
_NO_VARIANCE = -700.0  # a log √λ that stands for λ = 0
_HUGE = 500  # beyond such a logarithm of a count, a float's rounding shows
MOST_LOG_SIGNAL = 150.0  # of a signal over the noise level, whose fourth power must fit a float


class Points(NamedTuple):
    """Weighted points with a signal, in `Units`. A point's count need not be whole."""

    log_counts: Floats
    log_deviations: Floats  # of √λ
    log_signals: Floats  # of √λ|w*|
    log_heads: Floats  # of the part of the count that is among the n largest variances
    log_tails: Floats  # of the rest of the count
    log_sizes: Floats  # of its number of coordinates if it is a whole flat block, and else inf
    surpluses: Floats  # for a huge flat block: log(count) − 1/2λ, with all its digits; else NaN
    rules: Floats  # as in `WeightedPoints`

    def where(self, chosen: np.ndarray) -> "Points":
        return Points(*(row[chosen] for row in self))


@dataclass(frozen=True)
class QuadraturePanel:
    """Points for a range of coordinates, and a function that cuts it into finer panels.

    A panel with an `edge` is one point for all the coordinates beyond that one, with no coarse
    rule. It is right only if the edge is far too small to be fitted, and `is_out_of_reach` confirms
    the same of all later coordinates at the given log scale. Cutting it moves the edge outwards.
    """

    points: Points
    cut: Callable[[], list["QuadraturePanel"]] | None = None
    edge: Points | None = None
    is_out_of_reach: Callable[[float], bool] = lambda log_scale: True
    error: float = 0.0  # relative, of the sums that it stands for


def _precise_log(number: Real) -> Real:
    nearest = log_float(number)
    return nearest if abs(nearest) < _HUGE else high_precision.log(number)


@dataclass(frozen=True)
class Units:
    """Units of λ and of λw*², in which floats can hold a spectrum of any size.

    Far below the unit of √λ, summands go like λ^`exponent`, or faster than any power if that is 0.
    With `rotates` they are linear in the squared signal.
    """

    variance: Real
    energy: Real
    exponent: Fraction
    rotates: bool

    @cached_property
    def log_variance(self) -> Real:
        return _precise_log(self.variance)

    @cached_property
    def log_energy(self) -> Real:
        return _precise_log(self.energy)

    @cached_property
    def log_dust(self) -> float:
        """The log √λ below which only the sum of λ^exponent matters, to some hundred digits.

        Smaller variances are raised to this one, and their counts lowered to keep that sum.
        """
        power = 2 * float(self.exponent)
        return -300 / power - math.log(power) / 2 - 3 if power else _NO_VARIANCE / 2

    def _is_negligible(
        self, log_counts: Floats, deviations: Floats, log_energies: Floats
    ) -> np.ndarray:
        """Which points lie below `log_dust`, or far below it if their signal may yet be fitted."""
        may_be_fitted = (log_energies > NOTHING / 4) & (log_counts <= _HUGE)
        lower = MOST_LOG_SIGNAL if self.exponent and not self.rotates else 0
        return deviations < self.log_dust - lower * may_be_fitted

    def points(
        self, log_counts: Logs, log_values: Logs, log_energies: Logs, *, head: bool, rules: Floats
    ) -> Points:
        """From the logarithms of counts, of variances λ and of each coordinate's λw*²."""
        deviations = shifted(log_values, self.log_variance) / 2
        signals = shifted(log_energies, self.log_energy) / 2
        counts = kept = np.asarray(log_counts, dtype=float)
        heads = counts if head else np.full_like(counts, NOTHING)
        unfitted = None
        if (negligible := self._is_negligible(counts, deviations, signals)).any():
            if self.exponent:
                log_powers = Power(self.exponent).log_terms(log_counts, log_values)
                log_least = self.log_variance + 2 * self.log_dust
                origin = real(self.exponent, high_precision) * log_least
                kept = np.where(negligible, shifted(log_powers, origin), kept)
            energies = shifted(log_counts + log_energies, self.log_energy)
            deviations = np.where(negligible, self.log_dust, deviations)
            if self.rotates:
                kept = np.maximum(kept, -1000)  # raised, as it must still carry the signal
                signals = np.where(negligible, (energies - kept) / 2, signals)
            elif (carrying := negligible & (energies > NOTHING / 4)).any():
                unfitted = _unfitted(energies[carrying], rules[carrying])
                signals = np.where(negligible, NOTHING, signals)
        tails = np.full_like(kept, NOTHING) if head else kept
        unknown = np.full_like(kept, np.inf), np.full_like(kept, np.nan)
        points = Points(kept, deviations, signals, heads, tails, *unknown, rules)
        return points if unfitted is None else joined([points, unfitted])

    def block(self, count: Count, heads: Count, value: Real, energy: Real, *, flat: bool) -> Points:
        """Coordinates of one variance, whose λw*² add up to `energy`."""
        size, deviation = log_float(count), log_float(value / self.variance) / 2
        log_energy = log_float(energy / self.energy) if energy else NOTHING
        log_count, surplus = size, math.nan
        if self._is_negligible(*np.array([size, deviation, log_energy])):
            if self.exponent:
                mass = log_float(count * (value / self.variance) ** real(self.exponent))
                log_count = max(mass - 2 * float(self.exponent) * self.log_dust, -1000)
            deviation = self.log_dust
        elif size > _HUGE and not self.exponent:
            surplus = float(
                high_precision.log(count) - high_precision.mpf(self.variance) / value / 2
            )
        # A signal that is spread so thinly is never fitted, and gets a point of its own.
        is_apart = not self.rotates and (log_count != size or size > _HUGE)
        signal = NOTHING if is_apart or not energy else (log_energy - log_count) / 2
        log_heads = log_float(heads) if heads else NOTHING
        log_tails = log_count + math.log(1 - heads / count) if heads < count / 2 else NOTHING
        if count / 2 <= heads < count:
            log_tails = log_count - size + log_float(count - heads)
        log_size = size if flat else math.inf
        row = log_count, deviation, signal, log_heads, log_tails, log_size, surplus, 0
        point = Points(*np.array(row)[:, None])
        if is_apart and energy:
            return joined([point, _unfitted(np.array([log_energy]), np.zeros(1))])
        return point


def _unfitted(log_energies: Floats, rules: Floats) -> Points:
    """Signal on variances so small, or so thinly spread, that none of it is fitted."""
    rows = np.outer([0, _NO_VARIANCE, 0, NOTHING, NOTHING, np.inf, np.nan, 0], np.ones(len(rules)))
    return Points._make(rows)._replace(log_signals=log_energies / 2, rules=rules)


def joined(parts: list[Points]) -> Points:
    return parts[0] if len(parts) == 1 else Points(*map(np.concatenate, zip(*parts, strict=True)))


def _arrays(units: Units, logs: Floats, squares: Floats, heads: int) -> Iterator[QuadraturePanel]:
    with np.errstate(divide="ignore"):
        energies = np.maximum(logs + np.log(squares), NOTHING)
    for part, head in ((slice(heads), True), (slice(heads, None), False)):
        if size := len(logs[part]):
            zeros = np.zeros(size)
            yield QuadraturePanel(
                units.points(zeros, logs[part], energies[part], head=head, rules=zeros)
            )


def _listed(units: Units, segment: ListedSegment, head: bool, panel: Panel) -> QuadraturePanel:
    logs = panel.points.log_weights, panel.points.log_values
    points = units.points(
        *logs, np.full(len(logs[0]), NOTHING), head=head, rules=panel.points.rules
    )
    return QuadraturePanel(
        points, lambda: [_listed(units, segment, head, p) for p in segment.halves(panel)]
    )


@dataclass(frozen=True)
class _FormulaPanels:
    """A variance and a signal of which at least one varies."""

    units: Units
    variance: Constant | Varying
    signal: Constant | Varying
    head: bool

    @cached_property
    def energy(self) -> tree.Node | None:
        if self.signal.constant == 0:
            return None
        return tree.mul(self.variance.node, self.signal.squared().node)

    def panel(self, first: Count, last: Count) -> QuadraturePanel:
        panel = sums.panel_of(self.variance.node, first, last)
        energies: Logs = np.full(len(panel.points.rules), NOTHING)
        if self.energy is not None:
            energies = sums.panel_of(self.energy, first, last).points.log_values
        logs = panel.points.log_weights, panel.points.log_values, energies
        points = self.units.points(*logs, head=self.head, rules=panel.points.rules)
        node = self.variance.node
        return QuadraturePanel(
            points, lambda: [self.panel(p.first, p.last) for p in sums.cut_panel(node, panel)]
        )

    def panels(self, first: Count, last: Count) -> list[QuadraturePanel]:
        exponent, level = self.units.exponent, self.units.log_variance - math.log(2)
        summand = Power(exponent) if exponent else Exceedance(level)
        ends = sums.panel_ends(self.variance.node, first, last, summand)
        if self.energy is not None:
            ends |= sums.panel_ends(self.energy, first, last, Power(Fraction(1)))
        edges = [first - 1, *sorted(ends)]
        return [self.panel(as_count(a + 1), b) for a, b in pairwise(edges)]

    def falling(self, first: Count, last: Count) -> list[QuadraturePanel]:
        """Panels for the start of the range, and one more for all that lies beyond them."""
        end = next(tail_bounds.starts(first * 2**16), None)
        if end is None:
            raise ComputationError("the variances fall too slowly for their sums to be bounded")
        if end >= last:
            return self.panels(first, last)
        units, node, beyond = self.units, self.variance.node, as_count(end + 1)
        edge = self.panel(end, end).points.where(np.arange(1))
        value = self.variance.at(end) if isinstance(self.variance, Varying) else node.leaf
        value = max(value, units.variance * mp.exp(2 * units.log_dust))
        count, error = mp.one, 0.0
        if units.exponent:
            mass = sums.power_sum(node, beyond, last, units.exponent)
            count = max(mass.value / value ** real(units.exponent), mp.exp(-1000))
            error = mass.error
        energy = mp.zero
        if self.energy is not None:
            rest = sums.power_sum(self.energy, beyond, last, Fraction(1))
            energy, error = rest.value, max(error, rest.error)
        points = units.block(count, 0, value, energy if units.rotates else 0, flat=False)
        if energy and not units.rotates:
            log_energy = np.array([log_float(energy / units.energy)])
            points = joined([points, _unfitted(log_energy, np.zeros(1))])
            # All that signal may sit on one coordinate, which must still be too small to be fitted.
            edge = edge._replace(log_signals=np.maximum(edge.log_signals, log_energy / 2))

        def is_out_of_reach(log_scale: float) -> bool:
            if units.exponent:
                return True
            level = Exceedance(units.log_variance + 2 * log_scale - math.log(2))
            return sums.cannot_exceed(tail_bounds.envelope(node, end), level)

        extend = partial(self.falling, beyond, last)
        return [
            *self.panels(first, end),
            QuadraturePanel(points, extend, edge, is_out_of_reach, error),
        ]


def panels(units: Units, segment: Segment, heads: int) -> Iterator[QuadraturePanel]:
    """Panels for a segment, whose `heads` largest variances are among the n largest of Σ."""
    count = segment.count
    if isinstance(segment, ListedSegment):
        if segment.squares is not None:
            yield from _arrays(units, segment.logs, segment.squares, heads)
            return
        for head, first, last in ((True, 1, heads), (False, heads + 1, segment.count)):
            yield from (_listed(units, segment, head, p) for p in segment.panels(first, last))
        return
    assert isinstance(segment, FlatSegment | FormulaSegment)
    signal = segment.signal
    if isinstance(segment, FlatSegment) and (units.rotates or signal.constant is not None):
        mass = square_sum(signal, 1, count)
        block = units.block(count, heads, segment.value, segment.value * mass.value, flat=True)
        yield QuadraturePanel(block, error=mass.error)
        return
    variance = Constant(segment.value) if isinstance(segment, FlatSegment) else segment.variance
    if isinstance(signal, Listed):
        logs = np.full(len(signal.array), log_float(segment.largest(0)))
        yield from _arrays(units, logs, signal.array**2, heads)
        return
    top, rest = (_FormulaPanels(units, variance, signal, head) for head in (True, False))
    if isinstance(segment, FlatSegment) or segment.rising:
        cut = as_count(count - heads)
        yield from rest.panels(1, cut) if cut else ()
        yield from top.panels(as_count(cut + 1), count) if heads else ()
    else:
        yield from top.panels(1, heads) if heads else ()
        yield from rest.falling(as_count(heads + 1), count) if heads < count else ()
