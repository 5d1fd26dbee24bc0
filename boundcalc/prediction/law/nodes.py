"""Quadrature over the coordinates, with errors, at every scale that the box holds."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.model.spectrum.panels import NOTHING, Points, QuadraturePanel, Units, joined, panels
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.numbers import Floats

_MOST_EXACT = 8  # a group of listed coordinates is kept whole up to this size
_LONG = 200  # and a list is grouped only beyond this one
_WIDEST_GROUP = 0.25  # in log √λ
_MOST_EXTENSIONS = 12
_MOST_NODES = 20_000


def _plain(counts: Floats, log_deviations: Floats, energies: Floats, rules: Floats) -> Points:
    template = Points._make(np.full((len(Points._fields), len(rules)), np.nan))
    return template._replace(
        log_counts=np.log(counts),
        log_deviations=log_deviations,
        log_signals=np.maximum(np.log(energies) / 2, NOTHING),
        rules=rules,
    )


def _halves(
    log_deviations: Floats, energies: Floats, *, by_signal: bool
) -> Iterator[tuple[Floats, Floats]]:
    labels = np.zeros(len(energies), dtype=int)
    for values in (log_deviations, np.sqrt(energies)) if by_signal else (log_deviations,):
        labels = 2 * labels + (values > (values.min() + values.max()) / 2)
    for label in range(4):
        if (chosen := labels == label).any():
            yield log_deviations[chosen], energies[chosen]


def _grouped(log_deviations: Floats, energies: Floats, units: Units) -> list[QuadraturePanel]:
    """Listed coordinates, in groups. The fine rule puts a group at its mean, and the coarse rule
    spreads it over the corners of its range, so a convex or concave sum lies between the two."""
    size, width = len(energies), np.ptp(log_deviations)
    if size <= _MOST_EXACT:
        return [QuadraturePanel(_plain(np.ones(size), log_deviations, energies, np.zeros(size)))]

    def cut(*, by_signal: bool = not units.rotates) -> list[QuadraturePanel]:
        parts = _halves(log_deviations, energies, by_signal=by_signal)
        return [panel for part in parts for panel in _grouped(*part, units)]

    if width > _WIDEST_GROUP:
        return cut(by_signal=False)
    shares = [(x - x.min()) / (np.ptp(x) or 1) for x in (log_deviations, energies)]
    by_deviation, by_energy = (np.array([1 - share, share]) for share in shares)
    counts = np.append(by_deviation @ by_energy.T, size)
    points = _plain(
        counts,
        np.append(
            np.repeat([log_deviations.min(), log_deviations.max()], 2), log_deviations.mean()
        ),
        np.append(np.tile([energies.min(), energies.max()], 2), energies.mean()),
        np.array([-1.0, -1, -1, -1, 1]),
    )
    return [QuadraturePanel(points.where(counts > 0), cut, error=1e-13)]


def _both_ends(panel: QuadraturePanel, edge: Points, units: Units) -> Points:
    """The infinite rest of a spectrum, with its other extreme as a coarse rule.

    For ℓ2 the fine rule has all the trace at the largest variance, and the coarse rule at a far
    smaller one. For ℓ1 they have none of the signal, and all of it, at the largest variance.
    """
    fine = panel.points._replace(rules=np.ones(len(panel.points.rules)))
    coarse = edge._replace(log_counts=np.zeros(1))
    if units.rotates:
        coarse = fine._replace(
            log_counts=fine.log_counts + 70,
            log_deviations=fine.log_deviations - 35,
            log_signals=fine.log_signals - 35,
        )
    coarse = coarse._replace(rules=-np.ones(len(coarse.rules)))
    return joined([fine, coarse])


def _prepared(
    panel: QuadraturePanel, units: Units, least_scale: float, extensions: int = 0
) -> Iterator[QuadraturePanel]:
    points = panel.points
    if panel.edge is not None and (cut := panel.cut):

        def extended() -> list[QuadraturePanel]:
            if extensions == _MOST_EXTENSIONS:
                raise ComputationError("the variances fall too slowly for the exact law's sums")
            return [
                p for part in cut() for p in _prepared(part, units, least_scale, extensions + 1)
            ]

        is_far = panel.edge.log_deviations[0] < least_scale - 4
        if is_far and panel.is_out_of_reach(least_scale - math.log(2)):
            yield QuadraturePanel(_both_ends(panel, panel.edge, units), extended, error=panel.error)
        else:
            yield from extended()
    elif len(points.rules) > _LONG and not points.rules.any():
        is_single = points.log_counts == 0
        if not is_single.all():
            yield QuadraturePanel(points.where(~is_single))
        single = points.where(is_single)
        if is_single.any():
            yield from _grouped(single.log_deviations, np.exp(2 * single.log_signals), units)
    else:
        yield panel


class Nodes:
    """Weighted points of a fine and a coarse rule, in panels. Their gap estimates the error."""

    def __init__(self, parts: list[QuadraturePanel]) -> None:
        self._panels = parts
        self.points = joined([panel.points for panel in parts])
        if len(self.points.rules) > _MOST_NODES:
            raise ComputationError("a sum over the coordinates did not reach its accuracy")
        sizes = [len(panel.points.rules) for panel in parts]
        self._starts = np.cumsum([0, *sizes[:-1]])
        self._is_fine = self.points.rules >= 0
        self._errors = np.repeat([2 * panel.error for panel in parts], sizes)[self._is_fine]
        self._fine_panels = np.repeat(np.arange(len(parts)), sizes)[self._is_fine]
        self._fine_starts = np.searchsorted(self._fine_panels, np.arange(len(parts)))
        self.is_exact = not self.points.rules.any()

    @classmethod
    def of(cls, spectrum: Spectrum, units: Units, least_scale: float) -> "Nodes":
        """Nodes that stand for all coordinates at any log scale from `least_scale` upwards."""
        whole = (panel for segment in spectrum.segments for panel in panels(units, segment, 0))
        return cls([part for panel in whole for part in _prepared(panel, units, least_scale)])

    @cached_property
    def fine(self) -> Points:
        return self.points.where(self._is_fine)

    def gaps(self, terms: Floats) -> Floats:
        """Between the two rules' sums of these terms, with a row for each panel."""
        rules = self.points.rules[:, None]
        return abs(np.add.reduceat(np.where(rules, terms * rules, 0), self._starts))

    def upper_terms(self, terms: Floats) -> Floats:
        """The fine rule's terms, each raised by its share of its panel's error."""
        fine = terms[self._is_fine]
        sizes, errors = abs(fine) + 1e-200, self._errors[:, None]
        if not self.is_exact:
            by_panel = 2 * self.gaps(terms) / np.add.reduceat(sizes, self._fine_starts)
            errors = errors + by_panel[self._fine_panels]
        return fine + errors * sizes

    def total(self, terms: Floats, side: int) -> Floats:
        """The upper (1) or lower (−1) end of the sum over the coordinates."""
        fine = terms[self._is_fine]
        error = self._errors @ abs(fine)
        if not self.is_exact:
            error += 2 * self.gaps(terms).sum(axis=0)
        return fine.sum(axis=0) + side * error

    def refined(self, gaps: Floats, tolerance: Floats) -> "Nodes":
        """With the panels cut that most spoil a sum that misses its tolerance, if any can be."""
        is_rough = (gaps > tolerance / len(gaps)) & (gaps.sum(axis=0) > tolerance)
        cuts = [
            panel.cut if is_needed else None
            for panel, is_needed in zip(self._panels, is_rough.any(axis=1), strict=True)
        ]
        if not any(cuts):
            return self
        pairs = zip(self._panels, cuts, strict=True)
        return Nodes([part for panel, cut in pairs for part in (cut() if cut else [panel])])
