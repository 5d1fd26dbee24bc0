"""From a bound problem, whose spectrum may be of any size, to a design in floats."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from boundcalc.errors import InputError
from boundcalc.geometry.abilities import LpNorm, Solver
from boundcalc.geometry.base import body_of
from boundcalc.model.problem import Instance
from boundcalc.model.spectrum.profiles import Constant, Formula, Listed, Profile, Stretch
from boundcalc.model.spectrum.segments import (
    FlatSegment,
    FormulaSegment,
    formula_segments,
    square_sum,
)
from boundcalc.model.spectrum.whole import DenseSpectrum, Spectrum
from boundcalc.numerics.numbers import Count, Real, as_count, mp, real, short
from boundcalc.simulation.design import L1, L2, Array, Basis, Design, FlatBlock
from boundcalc.solvers.programs import Indices

MOST_EXACT = 10**6  # Coordinates of a varying block that are drawn one by one.
MOST_LISTED = 2 * 10**7
LEAST_VARIANCE = 1e-250
_MOST_WHOLE = 4000  # Coordinates for a solver that takes whole vectors.


class Unsimulable(InputError):
    """No sampler can take this problem at this size. The message completes "…, since"."""


@dataclass(frozen=True)
class Translation:
    """The design, with a sentence on what it leaves out, if anything."""

    design: Design
    truncation: str | None = None

    @property
    def is_cut_short(self) -> bool:
        """Whether a varying block is cut within the 20n largest variances."""
        return bool(self.truncation) and 20 * self.design.n > MOST_EXACT


def _eigenvectors(spectrum: Spectrum) -> tuple[Array, Array]:
    """The positive variances in falling order, and a column for the eigenvector of each."""
    if isinstance(spectrum, DenseSpectrum):
        return spectrum.variances()[: spectrum.basis.shape[1]], spectrum.basis
    if spectrum.dimension > _MOST_WHOLE:
        raise Unsimulable(f"its norm's solver takes at most {_MOST_WHOLE} coordinates")
    order = _falling(variances := spectrum.variances())
    return variances[order], np.eye(len(variances))[:, order]


def _falling(variances: Array) -> Indices:
    return np.argsort(-variances, kind="stable")[: np.count_nonzero(variances)]


def translate(instance: Instance) -> Translation:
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
        sigma, signal = float(instance.sigma), spectrum.signal() @ columns
        design = Design(instance.n, sigma, variances, signal, (), norm, Basis(columns), noise)
        return Translation(design)
    parts = _Parts(norm, kept=min(max(20 * instance.n, 10**4), MOST_EXACT))
    for stretch in spectrum.stretches:
        parts.add(stretch)
    truncation = parts.settle_dropped(spectrum.split(0).power_sum(1).value) if parts.cut else None
    design = parts.design(instance)
    if truncation and design.rank <= instance.n < spectrum.rank:
        if all(segment.largest(skip) < LEAST_VARIANCE for segment, skip in parts.cut):
            raise Unsimulable(f"fewer than n of its variances are above {LEAST_VARIANCE:g}")
        size = short(mp.mpf(instance.n) ** 2 * 8 / 1e9, 2)
        raise Unsimulable(f"its varying block needs an n×n matrix, of {size} GB")
    return Translation(design, truncation)


@dataclass
class _Parts:
    """Collects listed coordinates, flat blocks by their variance, and segments that were cut."""

    norm: LpNorm
    kept: int
    listed: list[tuple[Array, Array]] = field(default_factory=list)
    counts: dict[Real, Count] = field(default_factory=lambda: defaultdict(int))
    squared_signals: dict[Real, Real] = field(default_factory=lambda: defaultdict(int))
    cut: list[tuple[FormulaSegment, int]] = field(default_factory=list)
    dropped_signal: Real = 0

    def add(self, stretch: Stretch) -> None:
        variance = stretch.variance
        if variance.constant is not None:
            self._add_flat(variance.constant, stretch.count, stretch.signal)
        elif isinstance(variance, Formula) and not isinstance(stretch.signal, Listed):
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
        most = int(segment.count if segment.count <= MOST_EXACT else self.kept)
        kept = bisect_left(
            range(most), True, key=lambda skip: segment.largest(skip) < LEAST_VARIANCE
        )
        whole = Stretch(segment.count, segment.variance, segment.signal)
        self._list(whole.part(as_count(segment.count - kept) if segment.rising else 0, kept))
        if kept < segment.count:
            self.cut.append((segment, kept))

    def _dropped_sum(self, power: Fraction) -> Real:
        return mp.fsum(segment.power_sum(skip, power).value for segment, skip in self.cut)

    def settle_dropped(self, trace: Real) -> str:
        """Stand a flat block in for what was cut, where the norm allows one, and say so."""
        self.dropped_signal = mp.fsum(segment.signal_energy(skip) for segment, skip in self.cut)
        count = as_count(sum(segment.count - skip for segment, skip in self.cut))
        largest = max(segment.largest(skip) for segment, skip in self.cut)
        amount = "Infinitely many" if count == mp.inf else short(count)
        share = short(100 * self._dropped_sum(Fraction(1)) / trace, 3)
        text = f"{amount} variances, from {short(largest, 3)} down, are not drawn"
        text += f" ({share}% of Tr Σ)." if trace < mp.inf else "."
        if self.norm != L1 and largest >= LEAST_VARIANCE:
            text += self._stand_in()
        if self.dropped_signal:
            text += f" Their signal acts as noise of variance {short(self.dropped_signal, 3)}."
        return text

    def _stand_in(self) -> str:
        """Match the mean and the variance of their part of the dual norm's q-th power."""
        power = Fraction(self.norm.dual.p / 2).limit_denominator(10**6)
        first, second = self._dropped_sum(power), self._dropped_sum(2 * power)
        if first == mp.inf:
            raise Unsimulable("its width is infinite, and so it has no least interpolator")
        count = as_count(mp.ceil(first**2 / second))
        variance = (first / count) ** (1 / real(power))
        self.counts[variance] += count
        return f" A flat block of {short(count)} variances {short(variance, 3)} stands in for them."

    def design(self, instance: Instance) -> Design:
        listed, blocks = [(np.empty(0), np.empty(0)), *self.listed], []
        for variance, count in self.counts.items():
            # ℓ2 is invariant under rotation, which turns a block's signal into one coordinate.
            if squared := self.squared_signals[variance]:
                listed.append((np.array([float(variance)]), np.array([float(mp.sqrt(squared))])))
                count -= 1
            if count:
                blocks.append(FlatBlock.of(variance=variance, count=count))
        variances, signal = (np.concatenate(arrays) for arrays in zip(*listed, strict=True))
        order = _falling(variances)
        # Signal on coordinates that are not drawn is never learnt, so it acts exactly as noise.
        noise = instance.sigma**2 + self.dropped_signal
        return Design(
            instance.n,
            float(mp.sqrt(noise)),
            variances[order],
            signal[order],
            tuple(blocks),
            self.norm,
            noise=instance.problem.noise,
            gaussian_share=float(self.dropped_signal / noise) if noise else 0.0,
        )
