"""Σ and w* together, and the splits of Σ."""

from functools import cached_property

import numpy as np

from boundcalc.model.spectrum.ordering import OrderedVariances
from boundcalc.model.spectrum.profiles import (
    ZERO,
    Blocks,
    Constant,
    Listed,
    Stretch,
    aligned,
    as_array,
    check_fits_arrays,
    listed_blocks,
)
from boundcalc.model.spectrum.tail import Tail
from boundcalc.numerics.numbers import Floats, Real, as_count, mp


class Spectrum(OrderedVariances):
    """The eigenvalues of a diagonal Σ, with the signal w*."""

    def __init__(self, variances: Blocks, signal: Blocks) -> None:
        self.signal_blocks = signal
        self.dimension = as_count(sum(count for count, _ in variances))
        super().__init__(self._stretches(variances), self.dimension)
        self._tails: dict[int, Tail] = {}

    def _stretches(self, variances: Blocks) -> tuple[Stretch, ...]:
        return aligned(variances, self.signal_blocks)

    def signal(self) -> Floats:
        """w* as an array, in the user's coordinates."""
        check_fits_arrays(mp.sqrt(self.signal_squares.largest), "the signal")
        given = sum(count for count, _ in self.signal_blocks)
        rest = self.dimension - given if given != mp.inf else 0
        return as_array([*self.signal_blocks, (rest, ZERO)])

    @cached_property
    def signal_squares(self) -> Tail:
        return squares_of(self.signal_blocks)

    @cached_property
    def signal_energy(self) -> Real:
        """‖w*‖² in the seminorm of Σ: what w = 0 adds to the risk."""
        return self.split(0).signal_energy

    def split(self, k: int) -> Tail:
        """Σ₂, when Σ₁ takes the k largest variances."""
        if k not in self._tails:
            self._tails[k] = Tail(self, self.skips(k))
        return self._tails[k]


class DenseSpectrum(Spectrum):
    """A Σ that is not diagonal, in the basis of its eigenvectors.

    One last coordinate of variance 0 carries all the signal that lies in Σ's null space.
    """

    basis: Floats

    def __init__(self, eigenvalues: Floats, basis: Floats, signal: Blocks) -> None:
        if not (positive := eigenvalues > 0).all():
            eigenvalues, basis = eigenvalues[positive], basis[:, positive]
        self.basis, variances = basis, listed_blocks(eigenvalues)
        if null := len(basis) - len(eigenvalues):
            variances.append((null, ZERO))
        super().__init__(variances, signal)

    def _stretches(self, variances: Blocks) -> tuple[Stretch, ...]:
        super()._stretches(variances)  # refuses a signal that is too long
        signal = self.signal()
        inside = self.basis.T @ signal
        blocks: Blocks = [(len(inside), Listed(inside))] if len(inside) else []
        if len(inside) < len(signal):
            outside = np.linalg.norm(signal - self.basis @ inside)
            blocks.append((1, Constant(mp.mpf(float(outside)))))
        return aligned(variances, blocks)


def squares_of(signal: Blocks) -> Tail:
    """The squares of w*'s coordinates as if they were variances, to take its ℓp norms."""
    return Spectrum([(count, profile.squared()) for count, profile in signal], []).split(0)
