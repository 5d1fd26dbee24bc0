"""A segment of variances from an array, compressed so that each split costs little."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise

import numpy as np

from boundcalc.errors import InputError
from boundcalc.expressions.points import float_values
from boundcalc.expressions.quadrature import Panel, Power, Summand, panel_sum, refined
from boundcalc.model.spectrum.profiles import Stretch, Varying
from boundcalc.model.spectrum.segments import Scales, Segment, panel_points
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Count, Floats, Real, log_float, mp
from boundcalc.numerics.quadrature import FINE, WeightedPoints, gauss_rule

_EXACT = 64  # a panel of so few variances keeps them all
_CHUNK = 2**15  # the most variances in a panel


def _log_variances(stretch: Stretch) -> Floats:
    variance = stretch.variance
    with np.errstate(divide="ignore", invalid="ignore"):
        if not isinstance(variance, Varying):
            return np.log(variance.values(0, int(stretch.count)))
        values, good = float_values(variance.node, np.arange(1.0, stretch.count + 1))
        logs = np.log(values)
    for place in map(int, np.flatnonzero(~good | (values < 0))):
        if (value := variance.at(place + 1)) < 0:
            raise InputError(f"{variance.description} is negative at {variance.where(place + 1)}")
        logs[place] = log_float(value)
    return logs


def _empirical_rules(logs: Floats) -> WeightedPoints | None:
    """Gauss rules of two orders for the sum over `logs`, by Stieltjes' recurrence."""
    centre, radius = (logs[0] + logs[-1]) / 2, (logs[0] - logs[-1]) / 2
    points = (logs - centre) / radius
    before, current = np.zeros_like(points), np.full_like(points, len(points) ** -0.5)
    diagonal, off_diagonal = np.zeros(FINE), np.zeros(FINE)
    for degree in range(FINE):
        following = points * current
        diagonal[degree] = following @ current
        following -= diagonal[degree] * current + off_diagonal[degree - 1] * before
        off_diagonal[degree] = np.sqrt(following @ following)
        if off_diagonal[degree] < 1e-5:
            return None  # too few distinct clusters for a rule of this order
        before, current = current, following / off_diagonal[degree]
    sizes = FINE, FINE - 3
    nodes, weights = np.hstack([gauss_rule(diagonal[:s], off_diagonal[: s - 1]) for s in sizes])
    log_counts = np.log(np.maximum(weights, 1e-300) * len(logs))
    return WeightedPoints(centre + radius * nodes, log_counts, np.repeat([1.0, -1.0], sizes))


class ListedSegment(Segment):
    """`logs` has the logarithms of its variances, largest first, and `squares` their w², if any."""

    count: int
    stride = 1

    def __init__(self, stretch: Stretch, offset: Count) -> None:
        logs = _log_variances(stretch)
        self.offset, self.count = offset, int(np.count_nonzero(logs > -np.inf))
        self._order = np.argsort(-logs, kind="stable")[: self.count]
        self._variance, self.logs = stretch.variance, logs[self._order]
        self._compressed = cache(self._compress)
        self.squares = None
        if stretch.signal.constant != 0:
            self.squares = stretch.signal.values(0, int(stretch.count))[self._order] ** 2

    def _compress(self, first: int, last: int) -> list[Panel]:
        logs = self.logs[first - 1 : last]
        if logs[0] == logs[-1]:
            points = WeightedPoints.exact(logs[:1], np.log([float(len(logs))]))
        elif len(logs) <= _EXACT:
            points = WeightedPoints.exact(logs, np.zeros(len(logs)))
        elif (rules := _empirical_rules(logs)) is not None:
            points = rules
        else:
            return self._halves(first, last)
        return [Panel(first, last, points)]

    def _halves(self, first: int, last: int) -> list[Panel]:
        cut = (first + last) // 2
        return self._compressed(first, cut) + self._compressed(cut + 1, last)

    def halves(self, panel: Panel) -> list[Panel]:
        return self._halves(int(panel.first), int(panel.last))

    def panels(self, first: int, last: int) -> list[Panel]:
        """For the variances at these places in the order of size, counted from 1."""
        edges = [2**power for power in range(6, 15)] + list(range(_CHUNK, last, _CHUNK))
        edges = [first - 1, *(edge for edge in edges if first <= edge < last), last]
        return [panel for a, b in pairwise(edges) if a < b for panel in self._compressed(a + 1, b)]

    def _refined(self, skip: Count, summands: Sequence[Summand]) -> list[Panel]:
        return refined(self.panels(int(skip) + 1, self.count), self.halves, summands)

    def largest(self, skip: Count) -> Real:
        # Not from the logarithms, whose rounding would break a tie with another block.
        place = int(self._order[int(skip)])
        if isinstance(self._variance, Varying):
            return self._variance.at(place + 1)
        return mp.mpf(float(self._variance.values(place, place + 1)[0]))

    def power_sum(self, skip: Count, exponent: Fraction) -> Measured:
        value, error = panel_sum(self._refined(skip, [Power(exponent)]), Power(exponent))
        return Measured(value, "summed over the listed values", error + 1e-13)

    def points(
        self, skip: Count, summands: Sequence[Summand], unit: Real, scales: Scales
    ) -> list[WeightedPoints]:
        return panel_points(self._refined(skip, summands), unit, scales)

    def signal_energy(self, skip: Count) -> Real:
        if self.squares is None:
            return mp.zero
        ratios = np.exp(self.logs[int(skip) :] - self.logs[int(skip)])
        return self.largest(skip) * float(ratios @ self.squares[int(skip) :])

    def signal_mass(self, skip: Count) -> Real:
        return mp.zero if self.squares is None else mp.mpf(float(self.squares[int(skip) :].sum()))

    def taken(self, skip: int) -> np.ndarray:
        return self.offset + self._order[:skip]
