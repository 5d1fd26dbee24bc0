"""From a problem at one n, whose spectrum may be of any size, to a design in floats."""

from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.sums import Diverges
from boundcalc.geometry.abilities import LpNorm, Solver
from boundcalc.geometry.base import body_of
from boundcalc.model.instance import Instance
from boundcalc.model.spectrum.profiles import Constant, Listed, Profile, Stretch, Varying
from boundcalc.model.spectrum.segments import (
    FlatSegment,
    FormulaSegment,
    formula_segments,
    square_sum,
)
from boundcalc.model.spectrum.whole import DenseSpectrum, Spectrum
from boundcalc.numerics.numbers import Count, Floats, Real, as_count, mp, short
from boundcalc.prediction.fixed_point import FixedPoint, fixed_point_of
from boundcalc.simulation.design import L1, L2, Design, Eigenbasis, FlatBlock
from boundcalc.simulation.tails import blocks_by_activity, matching_block
from boundcalc.solvers.programs import Indices

MOST_EXACT = 10**6  # Coordinates of a varying block that are drawn one by one.
MOST_LISTED = 2 * 10**7
LEAST_VARIANCE = 1e-250
_MOST_WHOLE = 4000  # Coordinates for a solver that takes whole vectors.


class Unsimulable(InputError):
    """No sampler can take this problem at this size. The message completes "…, since"."""


def prediction_for(instance: Instance) -> FixedPoint:
    """A spectrum may be simplified only where the prediction can measure what that changes."""
    with suppress(ComputationError, Diverges):
        if denoiser := body_of(instance.problem).denoiser_on(instance.spectrum):
            return fixed_point_of(instance, denoiser, instance.spectrum)
    raise Unsimulable("it has too many variances to draw, and no prediction to vouch for fewer")


def design_with(
    instance: Instance,
    norm: LpNorm | Solver,
    variances: Floats,
    signal: Floats,
    blocks: tuple[FlatBlock, ...] = (),
    undrawn_signal: Real = 0,
) -> Design:
    """The instance with another Σ and w*. Signal that is not drawn acts exactly as noise."""
    order, noise = _falling(variances), instance.sigma**2 + undrawn_signal
    penalty = instance.estimator.penalty
    return Design(
        instance.n,
        float(mp.sqrt(noise)),
        variances[order],
        signal[order],
        blocks,
        norm,
        noise=instance.problem.noise,
        gaussian_share=float(undrawn_signal / noise) if noise else 0.0,
        # A positive penalty must not underflow to none.
        total_penalty=max(float(instance.n * penalty), 1e-300) if penalty else 0.0,
    )


def _eigenvectors(spectrum: Spectrum) -> tuple[Floats, Floats]:
    """The positive variances in falling order, and a column for the eigenvector of each."""
    if isinstance(spectrum, DenseSpectrum):
        return spectrum.variances()[: spectrum.basis.shape[1]], spectrum.basis
    if spectrum.dimension > _MOST_WHOLE:
        raise Unsimulable(f"its norm's solver takes at most {_MOST_WHOLE} coordinates")
    order = _falling(variances := spectrum.variances())
    return variances[order], np.eye(len(variances))[:, order]


def _falling(variances: Floats) -> Indices:
    return np.argsort(-variances, kind="stable")[: np.count_nonzero(variances)]


def translate(instance: Instance) -> tuple[Design, str | None]:
    """The design, with a sentence on what it leaves out, if anything."""
    body, spectrum = body_of(instance.problem), instance.spectrum
    if not isinstance(norm := body.solver, LpNorm | Solver):
        raise InputError(
            f"the simulator has solvers for the ℓp balls only (l1, l2, linf, l1.5, …), "
            f"and none for {body.name}, which brings no `solver` of its own"
        )
    if (noise := instance.problem.noise).law == "subgaussian":
        raise InputError(
            f"{noise.text} is a family of laws, and the simulator needs one to draw. "
            "Choose --noise gaussian, rademacher or uniform, which are all in that family"
        )
    # Only ℓp is blind to the order of the coordinates, and only ℓ2 to their rotation.
    if isinstance(norm, Solver) or (isinstance(spectrum, DenseSpectrum) and norm != L2):
        variances, columns = _eigenvectors(spectrum)
        design = design_with(instance, norm, variances, spectrum.signal() @ columns)
        return replace(design, basis=Eigenbasis(columns)), None
    parts = _Collector(instance, norm)
    for stretch in spectrum.stretches:
        parts.add(stretch)
    truncation = parts.replace_cut() if parts.cut else None
    return parts.design(), truncation


@dataclass
class _Collector:
    """Collects listed coordinates, flat blocks by their variance, and segments that were cut."""

    instance: Instance
    norm: LpNorm
    listed: list[tuple[Floats, Floats]] = field(default_factory=list)
    counts: dict[Real, Count] = field(default_factory=lambda: defaultdict(int))
    squared_signals: dict[Real, Real] = field(default_factory=lambda: defaultdict(int))
    cut: list[tuple[FormulaSegment, int]] = field(default_factory=list)  # with the number listed

    def add(self, stretch: Stretch) -> None:
        variance = stretch.variance
        if variance.constant is not None:
            self._add_flat(variance.constant, stretch.count, stretch.signal)
        elif isinstance(variance, Varying) and not isinstance(stretch.signal, Listed):
            for segment in formula_segments(stretch, 0):
                if isinstance(segment, FlatSegment):
                    self._add_flat(segment.value, segment.count, segment.signal)
                elif isinstance(segment, FormulaSegment):
                    self._add_varying(segment)
        else:
            self._list(stretch)

    def _list(self, stretch: Stretch) -> None:
        count = stretch.count
        if count + sum(len(variances) for variances, _ in self.listed) > MOST_LISTED:
            raise Unsimulable(f"it has over {MOST_LISTED:.0e} coordinates to draw one by one")
        count = int(count)
        self.listed.append((stretch.variance.values(0, count), stretch.signal.values(0, count)))

    def _add_flat(self, variance: Real, count: Count, signal: Profile) -> None:
        if variance == 0:
            return
        if count == mp.inf:
            raise Unsimulable(
                "it has infinitely many equal variances, and so no least interpolator"
            )
        if signal.constant != 0 and self.norm != L2:
            self._list(Stretch(count, Constant(variance), signal))
            return
        self.counts[variance] += count
        self.squared_signals[variance] += square_sum(signal, 1, count).value

    def _add_varying(self, segment: FormulaSegment) -> None:
        if segment.rising and segment.count == mp.inf:
            raise Unsimulable("its variances rise for ever, and so it has no least interpolator")
        most = int(
            segment.count if segment.count <= MOST_EXACT else max(20 * self.instance.n, 10**4)
        )
        most = min(most, MOST_EXACT)
        kept = bisect_left(
            range(most), True, key=lambda skip: segment.largest(skip) < LEAST_VARIANCE
        )
        whole = Stretch(segment.count, segment.variance, segment.signal)
        self._list(whole.part(as_count(segment.count - kept) if segment.rising else 0, kept))
        if kept < segment.count:
            self.cut.append((segment, kept))

    def replace_cut(self) -> str:
        """Stands flat blocks in for what was cut, and says so."""
        count = as_count(sum(segment.count - kept for segment, kept in self.cut))
        largest = max(segment.largest(kept) for segment, kept in self.cut)
        blocks: list[tuple[Count, Real]] = []
        if largest < LEAST_VARIANCE:
            if sum(len(v) for v, _ in self.listed) + sum(self.counts.values()) <= self.instance.n:
                raise Unsimulable(f"fewer than n of its variances are above {LEAST_VARIANCE:g}")
        elif self.norm == L1:
            fixed_point = prediction_for(self.instance)
            threshold = fixed_point.scale(fixed_point.log_scale)
            for segment, kept in self.cut:
                blocks += blocks_by_activity(segment, kept, threshold, self.instance.n)
        elif block := matching_block(self.cut, self.norm.dual.p):
            blocks.append(block)
        else:
            raise Unsimulable("its width is infinite, and so it has no least interpolator")
        for size, variance in blocks:
            self.counts[variance] += size
        amount = "Infinitely many" if count == mp.inf else short(count)
        fate = "are replaced by flat blocks" if blocks else "are not drawn"
        noise = ", and their signal acts as noise" * bool(self._cut_signal())
        return f"{amount} variances, from {short(largest, 3)} down, {fate}{noise}."

    def _cut_signal(self) -> Real:
        return mp.fsum(segment.signal_energy(kept) for segment, kept in self.cut)

    def design(self) -> Design:
        listed, blocks = [(np.empty(0), np.empty(0)), *self.listed], []
        for variance, count in self.counts.items():
            # ℓ2 is invariant under rotation, which turns a block's signal into one coordinate.
            if squared := self.squared_signals[variance]:
                listed.append((np.array([float(variance)]), np.array([float(mp.sqrt(squared))])))
                count -= 1
            if count:
                blocks.append(FlatBlock.of(variance=variance, count=count))
        variances, signal = (np.concatenate(arrays) for arrays in zip(*listed, strict=True))
        undrawn = self._cut_signal()
        return design_with(self.instance, self.norm, variances, signal, tuple(blocks), undrawn)
