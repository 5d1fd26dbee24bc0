"""A covariance given by numbers: its variances, a dense matrix, or rows of data.

An eigenvalue that rounding could have made out of 0 may be noise, or may be real. So it is known
only between two ends, and a guarantee takes whichever is the worse for it.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from boundcalc.errors import InputError
from boundcalc.model.spectrum.profiles import Blocks, listed_blocks
from boundcalc.model.spectrum.whole import DenseSpectrum, Spectrum

_NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class SampleLimit:
    """The numbers of samples from `first` to `last` are refused, with this message."""

    first: float
    last: float
    message: str


@dataclass(frozen=True, eq=False)
class Covariance(ABC):
    """Each of `variances` lies from `least` to `most`, and `least` is 0 if it may be noise."""

    variances: np.ndarray
    least: np.ndarray
    most: np.ndarray
    dimension: int
    label: str
    notes: tuple[str, ...]
    limits: tuple[SampleLimit, ...] = field(default=(), kw_only=True)
    names: tuple[str, ...] = field(default=(), kw_only=True)  # of the features, if it has them

    @abstractmethod
    def having(self, variances: np.ndarray, signal: Blocks) -> Spectrum:
        """Σ with these in the place of its variances."""

    def check_samples(self, n: int) -> None:
        """Refuses an n at which the input does not tell what Σ is."""
        for limit in self.limits:
            if limit.first <= n <= limit.last:
                raise InputError(limit.message)

    def _total(self, values: np.ndarray) -> float:
        return float(values.sum())

    @cached_property
    def spread(self) -> float:
        """The most by which a variance's upper end exceeds its lower, as a share of that."""
        gaps = self.most - self.least
        with np.errstate(divide="ignore"):
            return float(np.max(gaps[gaps > 0] / self.least[gaps > 0], initial=0))

    def likely(self, n: int) -> np.ndarray:
        """The variances for what is no guarantee. They are as given, except that what may be noise
        is 0 if it is negligible, or if only it would let n samples be interpolated."""
        sure = self.least > 0
        doubtful = self._total(self.variances * ~sure)
        if self._total(sure) > n and doubtful > _NEGLIGIBLE * self.variances[sure].min():
            return self.variances
        return np.where(sure, self.variances, 0)


@dataclass(frozen=True, eq=False)
class DiagonalCovariance(Covariance):
    """The variances are in the order given, each repeated `counts` times."""

    counts: np.ndarray | None

    def blocks(self, variances: np.ndarray) -> Blocks:
        return listed_blocks(variances, self.counts)

    def having(self, variances: np.ndarray, signal: Blocks) -> Spectrum:
        return Spectrum(self.blocks(variances), signal)

    def _total(self, values: np.ndarray) -> float:
        return super()._total(values if self.counts is None else values * self.counts)


@dataclass(frozen=True, eq=False)
class DenseCovariance(Covariance):
    """The variances descend, and the orthonormal columns of `basis` are their eigenvectors."""

    basis: np.ndarray

    def having(self, variances: np.ndarray, signal: Blocks) -> Spectrum:
        return DenseSpectrum(variances, self.basis, signal)


@dataclass(frozen=True, eq=False)
class Numbers:
    """A vector or a set of points, with where it came from and what was done to it."""

    values: np.ndarray
    label: str
    notes: tuple[str, ...]
    names: tuple[str, ...] = ()  # of the coordinates, if it has them
