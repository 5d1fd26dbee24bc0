"""The ℓ1 ball. Its width is the mean of max √λ|H|."""

from fractions import Fraction
from functools import cached_property

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.expressions.sums import Diverges
from boundcalc.geometry.abilities import DefaultProblem, LpNorm, Orders
from boundcalc.geometry.base import (
    INFINITE,
    DiagonalGeometry,
    Feature,
    Geometry,
    Norm,
    Sampling,
    on_both_rules,
)
from boundcalc.geometry.laws.excess import SoftThreshold
from boundcalc.geometry.laws.maximum import Maximum
from boundcalc.geometry.norms.dense import DenseL1, sampled_if_dense
from boundcalc.model.spectrum.tail import Atoms, Tail
from boundcalc.model.spectrum.whole import DenseSpectrum, Spectrum
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import log_float, mp
from boundcalc.prediction.denoisers.threshold import ThresholdDenoiser

_INTENSITIES = (3.5, 0.0, -4.0, -12.0)  # log(−log F) across the body of the maximum's law


class DiagonalL1(DiagonalGeometry):
    bounds_are_sure = True
    directions = SoftThreshold

    def atoms_at(self, log_intensities: tuple[float, ...]) -> Atoms:
        """Atoms that are accurate at the t where the maximum has these intensities.

        Those t are found from the atoms themselves, so the two are refined in turn.
        """
        levels = [1.0, 1 + log_float(self.tail.rank) if self.tail.rank < mp.inf else 1.0]
        log_floor = min(0.0, *log_intensities)
        earlier: list[float] = []
        for attempt in range(12):
            # With huge counts the sum jumps at a level, and shows its nodes only just below it.
            atoms = self.tail.contenders([*earlier, *levels, max(levels) * (1 - 1e-8)], log_floor)
            if atoms.coarse is None:
                return atoms
            law = Maximum(atoms)
            digits = 3 + min(10, int(np.log10(max(1.0, atoms.log_weights.max()))))
            found = [law.crossing(target, digits)[1] ** 2 / 2 for target in log_intensities]
            if len(found) == len(levels) and np.allclose(found, levels, rtol=10.0 ** (1 - digits)):
                return atoms
            # Rough atoms can put a level too low and then, fit for the true one, see nothing there.
            earlier, levels = earlier + levels * (attempt > 0), found
        raise ComputationError("the law of the largest coordinate did not settle")

    @cached_property
    def _atoms(self) -> Atoms | None:
        """None if the maximum is infinite."""
        try:
            return self.atoms_at(_INTENSITIES) if self.tail.largest < mp.inf else None
        except Diverges:
            return None

    @cached_property
    def width(self) -> Measured:
        if self._atoms is None:
            return INFINITE
        mean, error = on_both_rules(self._atoms, lambda a: Maximum(a).mean(), "the ℓ1 width")
        method = "integral of the maximum's law"
        return Measured(self.radius.value * mean, method, error + 1e-12)

    @cached_property
    def radius(self) -> Measured:
        return Measured(mp.sqrt(self.tail.largest), "exact")

    @cached_property
    def subgradient_mean(self) -> Measured:
        if self.tail.is_flat:
            return self.radius
        if self._atoms is None:
            return Measured(mp.nan, "undefined")
        mean, error = Maximum(self._atoms).winner_mean()
        if self._atoms.coarse:
            error += abs(Maximum(self._atoms.coarse).winner_mean()[0] / mean - 1)
        return Measured(self.radius.value * mean, "integral over the largest coordinate", error)

    def quantile(self, log_level: float, side: int) -> Measured:
        if self._atoms is None:
            return INFINITE
        atoms = self._atoms
        if atoms.coarse and log_level < min(_INTENSITIES):
            atoms = self.atoms_at((log_level if side > 0 else np.log(-log_level),))
        point = max(atoms.outwards(lambda rule: Maximum(rule).quantile(log_level, side), side), 0)
        return Measured(self.radius.value * point, "exact quantile of the maximum", 1e-11)


class L1(Norm):
    name, display_name = "l1", "ℓ1"
    solver, orders = LpNorm(1), Orders(1, exactly=True)
    denoiser = ThresholdDenoiser()
    default_problem = DefaultProblem("junk-l1")

    def geometry(self, tail: Tail, sampling: Sampling) -> Geometry:
        if isinstance(tail.spectrum, DenseSpectrum):
            return DenseL1(tail, sampling)
        return DiagonalL1(tail, sampling)

    def of_signal(self, spectrum: Spectrum) -> Measured:
        return spectrum.signal_squares.power_sum(Fraction(1, 2))

    def features(self, spectrum: Spectrum) -> frozenset[Feature]:
        return super().features(spectrum) | sampled_if_dense(spectrum, Feature.EXCESS_DRAWS)
