"""Sums of a formula in i over any range, finite or not, in memory that does not grow with it.

The head is summed term by term, the middle by Gauss rules, and an infinite tail is enclosed by
integrals of its proved envelope.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.expressions import tail_bounds
from boundcalc.expressions.breakpoints import breakpoints
from boundcalc.expressions.enclosure import NEGLIGIBLE, float_values
from boundcalc.expressions.growth import LOG
from boundcalc.expressions.monotonicity import middle
from boundcalc.expressions.points import expanded_floats, value_at
from boundcalc.expressions.quadrature import (
    FINE,
    Exceedance,
    Logs,
    Panel,
    Power,
    Summand,
    panel_sum,
    refined,
    uniform_rules,
)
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
from boundcalc.numerics.work import spend

_HEAD = 32
_SMOOTH_FROM = 2**24  # beyond it, a sum and an integral differ by under 1e-12
_FLOAT_LOGS = 500  # a float holds a logarithm up to this size to 1e-13
_STEPS_TO_CUT = 50  # after a cut, every panel is looked at again
METHOD = "a head, then Gauss rules"


def quick_values(node: Node, index: Floats, floor: float = 0) -> tuple[Floats, np.ndarray]:
    """Float values, and a mask of those that are good to 12 digits, or to within `floor`."""
    values, good = np.empty_like(index), np.zeros(len(index), dtype=bool)
    with np.errstate(all="ignore"):
        for route in (float_values, expanded_floats):
            if (wanted := ~good).any():
                found, errors = route(node, index[wanted])
                values[wanted] = found
                good[wanted] = (errors < 2e-13 * abs(found) + floor) & (abs(found) < 1e300)
    return values, good


def _log_value(node: Node, index: Count) -> Real:
    spend(10)
    try:
        value = abs(value_at(node, index, 60)) or NEGLIGIBLE
        # Rounded first: given more bits than it keeps, mpmath 1.3 takes log(1/4 + tiny) for 0.
        return (
            high_precision.mpf(mp.log(mp.mpf(value)))
            if abs(high_precision.mag(value)) < 2**50
            else high_precision.log(value)
        )
    except Undefined as cause:
        raise ComputationError(f"a varying block {cause}") from None


def _as_logs(logs: list[Real]) -> Logs:
    return np.array(logs, dtype=object)


def _narrowed(log_counts: Logs, log_values: Logs) -> tuple[Logs, Logs]:
    """As floats, which are far quicker, if those hold them."""
    floats = log_counts.astype(float), log_values.astype(float)
    return floats if np.abs(floats).max() < _FLOAT_LOGS else (log_counts, log_values)


def _scale_panel(node: Node, first: Count, last: Count) -> Panel:
    """A panel over many powers of two, as an integral in log i."""
    places, weights = uniform_rules(math.inf)
    low, high = (
        high_precision.log(first - high_precision.mpf(0.5)),
        high_precision.log(last + high_precision.mpf(0.5)),
    )
    if high < _FLOAT_LOGS:
        logs = float(low) + float(high - low) * places
        values, good = quick_values(node, np.exp(logs))
        if good.all():
            log_counts = logs + np.log(float(high - low) * weights)
            return Panel(
                first, last, log_counts, np.log(abs(values)), FINE, places, spans_scales=True
            )
    exact_logs = [low + (high - low) * place for place in places]
    index = [min(max(high_precision.exp(log), first), last) for log in exact_logs]
    log_counts = _as_logs(exact_logs) + high_precision.log(high - low) + np.log(weights)
    log_values = _as_logs([_log_value(node, i) for i in index])
    return Panel(first, last, *_narrowed(log_counts, log_values), FINE, places, spans_scales=True)


@lru_cache(maxsize=8192)
def panel_of(node: Node, first: Count, last: Count) -> Panel:
    spend(60 + 2 * node.size)
    if first > _SMOOTH_FROM and last > 4 * first:
        return _scale_panel(node, first, last)
    length = last - first
    if length < _HEAD:
        fine_nodes, places, weights = None, None, np.full(int(length) + 1, 1 / (int(length) + 1))
        offsets: list[Real] = list(range(int(length) + 1))
    else:
        places, weights = uniform_rules(float(length + 1) if length < 2**53 else math.inf)
        fine_nodes = FINE
        offsets = [
            0 if x == 0 else length if x == 1 else high_precision.mpf(x) * length for x in places
        ]
    if last < 1e200:
        values, good = quick_values(node, float(first) + np.array(offsets, dtype=float))
        if good.all():
            log_counts = np.log(weights * float(length + 1))
            return Panel(first, last, log_counts, np.log(abs(values)), fine_nodes, places)
    log_values = _as_logs([_log_value(node, first + offset) for offset in offsets])
    log_counts = np.log(weights).astype(object) + high_precision.log(length + 1)
    return Panel(first, last, *_narrowed(log_counts, log_values), fine_nodes, places)


def _between(node: Node, edges: list[Count]) -> list[Panel]:
    """Panels from just after each edge up to the next."""
    return [panel_of(node, as_count(a + 1), b) for a, b in pairwise(edges) if a < b]


@lru_cache(maxsize=256)
def _edges(node: Node, last: Count) -> list[Count]:
    edges = {as_count(2**power) for power in (*range(5, 25), 32, 48, 64, 128, 256, 512)}
    for point in breakpoints(node, last):
        octaves = (-8, -2, 0, 1, 2, 4, 8, 16) if point > _SMOOTH_FROM else (0,)
        edges |= {
            as_count(high_precision.ldexp(point, octave)) for octave in octaves if point > _HEAD
        }
    return sorted(edge for edge in edges if edge < last)


def _first_panels(node: Node, first: Count, last: Count) -> list[Panel]:
    """The edges do not depend on `first`, so other splits reuse all panels but one."""
    edges = [edge for edge in _edges(node, last) if first <= edge]
    return _between(node, [first - 1, *edges, last])


def _short_cuts(panel: Panel) -> list[Count]:
    """Cuts at round numbers, so that nearby splits share the parts."""
    first, length = int(panel.first), int(panel.last - panel.first)
    offsets = [length // 2]
    assert panel.places is not None
    # A steep fall leaves all the mass near the start, which halving would take long to reach.
    fall = (panel.log_values[FINE] - panel.log_values[FINE + 1]) / panel.places[FINE + 1]
    if fall > 2000:
        offsets.append(max(int(200 * length / fall), _HEAD))
    return [(first + offset) & -(1 << offset.bit_length() - 2) for offset in offsets]


def cut_panel(node: Node, panel: Panel) -> list[Panel]:
    spend(_STEPS_TO_CUT)
    low, high = high_precision.mag(panel.first), high_precision.mag(panel.last)
    is_short = isinstance(panel.last, int) and high <= low + 2 and not panel.spans_scales
    cuts = _short_cuts(panel) if is_short else [middle(panel.first, panel.last)]
    if high - low > 2**12:  # the mass of so long a panel is most often near one of its ends
        step = math.isqrt(high - low)
        cuts += [
            as_count(high_precision.ldexp(1, low + step)),
            as_count(high_precision.ldexp(1, high - step)),
        ]
    cuts = sorted({cut for cut in cuts if panel.first <= cut < panel.last})
    if not cuts:
        raise ComputationError("a varying block changes too fast where i is too large to resolve")
    return _between(node, [panel.first - 1, *cuts, panel.last])


@dataclass(frozen=True)
class Cover:
    """Panels for a range. If they stop early, at `end`, then `envelope` bounds the rest."""

    panels: list[Panel]
    end: Count = 0
    envelope: tail_bounds.Envelope | None = None

    def beyond(self, exponent: Fraction) -> tuple[Real, Real]:
        """The sum of powers beyond the panels, and a bound on its absolute error."""
        if self.envelope is None:
            return mp.zero, mp.zero
        low, high = self.envelope.power_sum(exponent)
        return mp.mpf(low + high) / 2, mp.inf if high_precision.isinf(high) else mp.mpf(
            high - low
        ) / 2

    def power_sum(self, exponent: Fraction) -> Measured:
        (near, near_error), (rest, rest_error) = (
            panel_sum(self.panels, Power(exponent)),
            self.beyond(exponent),
        )
        if all(panel.fine_nodes is None for panel in self.panels) and not rest:
            return Measured(near, "summed term by term", 1e-14)
        error = float((near_error + rest_error) / (near + rest)) + 1e-13
        return Measured(near + rest, METHOD + (" and a bounded tail" if rest else ""), error)


class Diverges(ArithmeticError):
    """The sum is proved to be infinite."""


def _refined(node: Node, panels: list[Panel], summands: Sequence[Summand]) -> list[Panel]:
    for summand in summands:
        # Far below its floor, a panel can neither need a cut nor excuse one.
        least = mp.exp(summand.log_floor - 60) if isinstance(summand, Exceedance) else 0
        moot = {panel for panel in panels if least and max(panel.sum(summand)) < least}
        live = [panel for panel in panels if panel not in moot]
        panels = [*refined(live, lambda panel: cut_panel(node, panel), summand), *moot]
        if moot:
            panels.sort(key=lambda panel: panel.first)
    return panels


def panel_ends(node: Node, first: Count, last: Count, summand: Summand) -> set[Count]:
    """Ends of panels on a finite range, between whose nodes no peak of the summand can hide."""
    panels = _first_panels(node, first, last)
    if any(panel.spans_scales for panel in panels):
        panels = _refined(node, panels, [summand])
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
    rest = envelope.power_sum(summand.exponent)[1]
    return bool(
        rest
        < 1e-16
        * high_precision.exp(_log_value(node, first) * real(summand.exponent, high_precision))
    )


def _settled(cover: Cover, summand: Summand) -> bool:
    if isinstance(summand, Exceedance):
        return True
    rest, error = cover.beyond(summand.exponent)
    return bool(error <= 1e-12 * (panel_sum(cover.panels, summand)[0] + rest))


def _early_ends(
    node: Node, first: Count, last: Count, summands: Sequence[Summand]
) -> Iterator[tail_bounds.Envelope]:
    """Envelopes from places where a sum that falls fast may already be complete."""
    # Exact panels alone would pass for the whole law of a maximum, at every level.
    if all(isinstance(summand, Power) for summand in summands) and first < EXACT_COUNT:
        for end in (max(first + 2**power - 1, tail_bounds.LEAST_START) for power in range(3, 21)):
            shared = (
                tail_bounds.envelope(node, tail_bounds.start_before(end)) if end < last else None
            )
            if shared and shared.falls_fast:
                yield tail_bounds.Envelope(shared.order, shared.coefficient, end)
            elif end >= 2**8 or not shared:
                break
    if (
        (end := next(tail_bounds.starts(first * 2**40), high_precision.inf)) ** 2
        < last
        < high_precision.inf
    ):
        yield tail_bounds.envelope(node, end)


def cover(node: Node, first: Count, last: Count, summands: Sequence[Summand]) -> Cover:
    """Panels on which every summand's sum over i = first … last is accurate, or Diverges."""
    return _cover(node, first, last, tuple(summands))


@lru_cache(maxsize=256)
def _cover(node: Node, first: Count, last: Count, summands: tuple[Summand, ...]) -> Cover:
    for envelope in _early_ends(node, first, last, summands):
        if all(_is_negligible(node, first, envelope, summand) for summand in summands):
            panels = _refined(node, _first_panels(node, first, envelope.start), summands)
            return Cover(panels, envelope.start, envelope)
    if high_precision.isfinite(last):
        return Cover(_refined(node, _first_panels(node, first, last), summands))
    panels = []
    for end in tail_bounds.starts(first * 2**40):
        if all(_bounded_beyond(node, end, summand) for summand in summands):
            panels += _first_panels(node, as_count(panels[-1].last + 1) if panels else first, end)
            panels = _refined(node, panels, summands)
            found = Cover(panels, end, tail_bounds.envelope(node, end))
            if all(_settled(found, summand) for summand in summands):
                return found
    raise ComputationError("could not establish whether, or to what, an infinite sum converges")


@lru_cache(maxsize=1024)
def power_sum(node: Node, first: Count, last: Count, exponent: Fraction) -> Measured:
    try:
        return cover(node, first, last, [Power(exponent)]).power_sum(exponent)
    except Diverges:
        return Measured(mp.inf, "the sum diverges")
