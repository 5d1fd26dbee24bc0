"""Sums of a formula in i over any range, finite or not, in memory that does not grow with it.

The head is summed term by term, the middle by Gauss rules, and an infinite tail is enclosed by
integrals of its proved envelope.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.expressions import tail_bounds
from boundcalc.expressions.breakpoints import breakpoints
from boundcalc.expressions.enclosure import NEGLIGIBLE
from boundcalc.expressions.monotonicity import middle
from boundcalc.expressions.orders import LOG
from boundcalc.expressions.points import float_values, value_at
from boundcalc.expressions.quadrature import Exceedance, Panel, Power, Summand, panel_sum, refined
from boundcalc.expressions.tree import Node
from boundcalc.numerics.intervals import Undefined, ends
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import (
    EXACT_COUNT,
    Count,
    Floats,
    Real,
    as_count,
    high_precision,
    mp,
    real,
)
from boundcalc.numerics.quadrature import FINE, NODES, RULES, WEIGHTS, WeightedPoints, uniform_rules
from boundcalc.numerics.work import spend

_HEAD = 32  # so few terms are added one by one
_SMOOTH_FROM = 2**24  # beyond it, a sum and an integral differ by under 1e-12
_FLOAT_LOGS = 500  # a float holds a logarithm up to this size to 1e-13


def _log_value(node: Node, index: Count) -> Real:
    spend(10)
    try:
        value = abs(value_at(node, index, 60)) or NEGLIGIBLE
    except Undefined as cause:
        where = "" if high_precision.isint(index) else " between whole values of i"
        raise ComputationError(f"a varying block cannot be summed: it {cause}{where}") from None
    if abs(high_precision.mag(value)) >= 2**50:
        return high_precision.log(value)
    # Rounded first: given more bits than it keeps, mpmath 1.3 takes log(1/4 + tiny) for 0.
    return high_precision.mpf(mp.log(mp.mpf(value)))


def _points(log_values: list[Real], log_counts: list[Real], rules: Floats) -> WeightedPoints:
    """In floats, which are far quicker, if those hold the logarithms."""
    logs = np.array([log_values, log_counts], dtype=object)
    floats = logs.astype(float)
    values, counts = floats if abs(floats).max() < _FLOAT_LOGS else logs
    return WeightedPoints(values, counts, rules)


def _logarithmic_points(node: Node, first: Count, last: Count) -> WeightedPoints:
    """For a range of many powers of two, as an integral in log i."""
    half = high_precision.mpf(0.5)
    low, high = high_precision.log(first - half), high_precision.log(last + half)
    logs = [low + (high - low) * place for place in NODES.tolist()]
    log_length = high_precision.log(high - low)
    log_counts = [log + log_length + math.log(w) for log, w in zip(logs, WEIGHTS, strict=True)]
    if high < _FLOAT_LOGS:
        values, good = float_values(node, np.exp(np.array(logs, dtype=float)))
        if good.all():
            return WeightedPoints(np.log(abs(values)), np.array(log_counts, dtype=float), RULES)
    index = [min(max(high_precision.exp(log), first), last) for log in logs]
    return _points([_log_value(node, i) for i in index], log_counts, RULES)


@lru_cache(maxsize=8192)
def panel_of(node: Node, first: Count, last: Count) -> Panel:
    """The panel for the formula's size at i = first … last."""
    spend(60 + 2 * node.size)
    if first > _SMOOTH_FROM and last > 4 * first:
        return Panel(first, last, _logarithmic_points(node, first, last), NODES, True)
    length = last - first
    if length < _HEAD:
        count = int(length) + 1
        nodes, weights, rules = None, np.full(count, 1 / count), np.zeros(count)
        offsets: list[Real] = list(range(count))
    else:
        nodes, weights = uniform_rules(float(length + 1) if length < 2**53 else math.inf)
        rules = RULES
        # The ends stay exact, as a formula may vanish there.
        offsets = [
            int(x) * length if x in (0, 1) else high_precision.mpf(x) * length for x in nodes
        ]
    if last < 1e200:
        values, good = float_values(node, float(first) + np.array(offsets, dtype=float))
        if good.all():
            points = WeightedPoints(np.log(abs(values)), np.log(weights * float(length + 1)), rules)
            return Panel(first, last, points, nodes)
    log_values = [_log_value(node, first + offset) for offset in offsets]
    log_count = high_precision.log(length + 1)
    log_counts = [log_count + math.log(weight) for weight in weights]
    return Panel(first, last, _points(log_values, log_counts, rules), nodes)


def _between(node: Node, edges: list[Count]) -> list[Panel]:
    """Panels from just after each edge up to the next."""
    return [panel_of(node, as_count(a + 1), b) for a, b in pairwise(edges) if a < b]


@lru_cache(maxsize=256)
def _edges(node: Node, last: Count) -> list[Count]:
    """Where panels end before any is cut: at powers of two, and around the breakpoints."""
    edges = {as_count(2**power) for power in (*range(5, 25), 32, 48, 64, 128, 256, 512)}
    for point in breakpoints(node, last):
        if point > _HEAD:
            octaves = (-8, -2, 0, 1, 2, 4, 8, 16) if point > _SMOOTH_FROM else (0,)
            edges |= {as_count(high_precision.ldexp(point, octave)) for octave in octaves}
    return sorted(edge for edge in edges if edge < last)


@lru_cache(maxsize=16)
def _first_panels(node: Node, first: Count, last: Count) -> list[Panel]:
    """The edges do not depend on `first`, so other splits reuse all panels but one."""
    edges = [edge for edge in _edges(node, last) if first <= edge]
    return _between(node, [first - 1, *edges, last])


def _round_cuts(panel: Panel) -> list[Count]:
    """Cuts within a few powers of two. They are at round numbers, so that splits share parts."""
    first, length = int(panel.first), int(panel.last - panel.first)
    offsets = [length // 2]
    assert panel.nodes is not None
    # A steep fall leaves all the mass near the start, which halving would take long to reach.
    logs = panel.points.log_values
    if (fall := (logs[FINE] - logs[FINE + 1]) / panel.nodes[FINE + 1]) > 2000:
        offsets.append(max(int(200 * length / fall), _HEAD))
    return [(first + offset) & -(1 << offset.bit_length() - 2) for offset in offsets]


@lru_cache(maxsize=8192)
def cut_panel(node: Node, panel: Panel) -> list[Panel]:
    spend(50)
    low, high = high_precision.mag(panel.first), high_precision.mag(panel.last)
    is_short = isinstance(panel.last, int) and high <= low + 2 and not panel.is_logarithmic
    cuts = _round_cuts(panel) if is_short else [middle(panel.first, panel.last)]
    if high - low > 2**12:  # the mass of so long a panel is most often near one of its ends
        step = math.isqrt(high - low)
        cuts += [as_count(high_precision.ldexp(1, power)) for power in (low + step, high - step)]
    cuts = sorted({cut for cut in cuts if panel.first <= cut < panel.last})
    if not cuts:
        raise ComputationError("a varying block changes too fast where i is too large to resolve")
    return _between(node, [panel.first - 1, *cuts, panel.last])


@dataclass(frozen=True)
class PanelledRange:
    """Panels for a range. If they stop before its end, `envelope` bounds the rest."""

    panels: list[Panel]
    envelope: tail_bounds.Envelope | None = None

    def beyond(self, exponent: Fraction) -> tuple[Real, Real]:
        """The sum of powers beyond the panels, and a bound on its absolute error."""
        if self.envelope is None:
            return mp.zero, mp.zero
        low, high = self.envelope.power_sum(exponent)
        return mp.mpf(low + high) / 2, mp.mpf(high - low) / 2

    def power_sum(self, exponent: Fraction) -> Measured:
        near, near_error = panel_sum(self.panels, Power(exponent))
        rest, rest_error = self.beyond(exponent)
        if all(panel.points.is_exact for panel in self.panels) and not rest:
            return Measured(near, "summed term by term", 1e-14)
        error = float((near * near_error + rest_error) / (near + rest)) + 1e-13
        method = "a head, then Gauss rules" + (" and a bounded tail" if rest else "")
        return Measured(near + rest, method, error)

    def is_tail_accurate(self, exponent: Fraction) -> bool:
        rest, error = self.beyond(exponent)
        return bool(error <= 1e-12 * (panel_sum(self.panels, Power(exponent))[0] + rest))


class Diverges(ArithmeticError):
    """The sum is proved to be infinite."""


def panel_ends(node: Node, first: Count, last: Count, summand: Summand) -> set[Count]:
    """Ends of panels on a finite range, between whose nodes no peak of the summand can hide."""
    panels = _first_panels(node, first, last)
    if any(panel.is_logarithmic for panel in panels):
        panels = refined(panels, partial(cut_panel, node), [summand])
    return {panel.last for panel in panels}


def cannot_exceed(envelope: tail_bounds.Envelope, summand: Exceedance) -> bool:
    """Whether the sum under the envelope is proved to be below exp(−80) times its floor."""
    # With λ ≤ s/log i, the terms are at most i^(−level/s).
    most, log_start = ends(envelope.times(LOG))[1], high_precision.log(envelope.start)
    needed = 80 - summand.log_floor + high_precision.log(log_start)
    return bool(
        most <= 0 or (high_precision.exp(summand.log_level) / most - 1) * log_start > needed
    )


@lru_cache(maxsize=256)
def _bounded_beyond(node: Node, start: Count, summand: Summand) -> bool:
    """Whether the envelope from `start` on gives the sum a finite bound at all."""
    envelope = tail_bounds.envelope(node, start)
    if isinstance(summand, Power):
        low, high = envelope.power_sum(summand.exponent)
        if high_precision.isinf(low):
            raise Diverges
        return bool(high_precision.isfinite(high))
    if envelope.outgrows_reciprocal(LOG):
        raise Diverges
    # If λ·log i has reached its limit, later coordinates cannot move the maximum.
    least, most = ends(envelope.times(LOG))
    is_at_limit = high_precision.mag(start) > 1e13 / math.log(2) and most - least < 1e-12 * least
    return bool(is_at_limit) or cannot_exceed(envelope, summand)


def _is_negligible(
    node: Node, first: Count, envelope: tail_bounds.Envelope, summand: Summand
) -> bool:
    """Whether all that the envelope covers is proved not to matter to the sum from `first`."""
    if isinstance(summand, Exceedance):
        return cannot_exceed(envelope, summand)
    log_first_term = _log_value(node, first) * real(summand.exponent, high_precision)
    rest = envelope.power_sum(summand.exponent)[1]
    return bool(rest < 1e-16 * high_precision.exp(log_first_term))


def _early_ends(
    node: Node, first: Count, last: Count, summands: Sequence[Summand]
) -> Iterator[tail_bounds.Envelope]:
    """Envelopes from places where the sum may already be complete.

    Farther out, a formula such as exp(2^i − 3^i) could not even be evaluated.
    """
    # Not for a maximum: a few exact points would be taken for its whole law, at every level.
    if all(isinstance(summand, Power) for summand in summands) and first < EXACT_COUNT:
        for power in range(3, 21):
            if (end := max(first + 2**power - 1, tail_bounds.LEAST_START)) >= last:
                break
            shared = tail_bounds.envelope(node, tail_bounds.start_before(end))
            if shared.falls_fast:
                yield tail_bounds.Envelope(shared.order, shared.coefficient, end)
            elif end >= 2**8:
                break
    end = next(tail_bounds.starts(first * 2**40), high_precision.inf)
    if end**2 < last < high_precision.inf:
        yield tail_bounds.envelope(node, end)


@lru_cache(maxsize=256)
def partition(node: Node, first: Count, last: Count, *summands: Summand) -> PanelledRange:
    """Panels on which every summand's sum over i = first … last is accurate, or Diverges."""

    def accurate(panels: list[Panel]) -> list[Panel]:
        return refined(panels, partial(cut_panel, node), summands)

    for envelope in _early_ends(node, first, last, summands):
        if all(_is_negligible(node, first, envelope, summand) for summand in summands):
            return PanelledRange(accurate(_first_panels(node, first, envelope.start)), envelope)
    if high_precision.isfinite(last):
        return PanelledRange(accurate(_first_panels(node, first, last)))
    panels: list[Panel] = []
    for end in tail_bounds.starts(first * 2**40):
        if all(_bounded_beyond(node, end, summand) for summand in summands):
            panels, first = accurate(panels + _first_panels(node, first, end)), as_count(end + 1)
            result = PanelledRange(panels, tail_bounds.envelope(node, end))
            if all(result.is_tail_accurate(s.exponent) for s in summands if isinstance(s, Power)):
                return result
    raise ComputationError("could not establish whether, or to what, an infinite sum converges")


@lru_cache(maxsize=1024)
def power_sum(node: Node, first: Count, last: Count, exponent: Fraction) -> Measured:
    """Σ |f(i)|^exponent over i = first … last, which is infinite if the sum diverges."""
    try:
        return partition(node, first, last, Power(exponent)).power_sum(exponent)
    except Diverges:
        return Measured(mp.inf, "the sum diverges")
