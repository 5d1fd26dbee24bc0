"""Σ and w* together, and the splits of Σ."""

from functools import cached_property, lru_cache

import numpy as np

from boundcalc.model.spectrum.ordering import OrderedVariances
from boundcalc.model.spectrum.profiles import (
    ZERO,
    Blocks,
    Constant,
    Listed,
    Profile,
    Stretch,
    Varying,
    aligned,
    as_array,
    check_fits_arrays,
    listed_blocks,
)
from boundcalc.model.spectrum.tail import Tail
from boundcalc.numerics.numbers import Count, Floats, Real, as_count, mp

_MOST_KEPT = 2000  # splits of a shared spectrum


class Spectrum(OrderedVariances):
    """The eigenvalues of a diagonal Σ, with the signal w*."""

    is_shared = False  # among problems that differ in something else, such as n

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
    """`basis` has an eigenvector in each column, and a last stretch stands for the null space."""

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


@lru_cache(maxsize=16)
def _shared_spectrum(
    variances: tuple[tuple[Count, Profile], ...], *signal: tuple[Count, Profile]
) -> Spectrum:
    spectrum = Spectrum(list(variances), list(signal))
    spectrum.is_shared = True
    return spectrum


def spectrum_of(variances: Blocks, signal: Blocks) -> Spectrum:
    """Cached with all its sums unless it holds arrays, because a sweep over n often reuses it."""
    if any(isinstance(profile, Listed) for _, profile in variances + signal):
        return Spectrum(variances, signal)
    spectrum = _shared_spectrum(tuple(variances), *signal)
    if len(spectrum._tails) > _MOST_KEPT:
        _shared_spectrum.cache_clear()
    for stretch in spectrum.stretches:
        for profile in (stretch.variance, stretch.signal):
            if isinstance(profile, Varying):
                profile.work.steps = 0  # the limit on work applies to each problem afresh
    return spectrum


def squares_of(signal: Blocks) -> Tail:
    """The squares of w*'s coordinates as if they were variances, to take its ℓp norms."""
    return Spectrum([(count, profile.squared()) for count, profile in signal], []).split(0)
