"""Σ₂ as arrays in the user's coordinates, for bodies that see more than its eigenvalues."""

from functools import cached_property

import numpy as np

from boundcalc.model.spectrum.tail import Tail
from boundcalc.model.spectrum.whole import DenseSpectrum
from boundcalc.numerics.numbers import Floats


def unit_vector(size: int, place: int | np.integer) -> Floats:
    return np.eye(1, size, int(place))[0]


class CovarianceFactor:
    """F with FFᵀ = Σ₂, so that Fg has the law of Σ₂^½H. Vectors are rows.

    F has a column for each column of Σ's factor, and those that the split took are zero. So the
    same g serves every split, and no split copies the eigenvectors.
    """

    def __init__(self, tail: Tail) -> None:
        self._tail, self.dimension = tail, int(tail.spectrum.dimension)
        self.is_full = tail.rank == self.dimension

    @property
    def columns(self) -> int:
        return self.dimension

    @cached_property
    def variances(self) -> Floats:
        return self._tail.variances()[: self.columns]

    @property
    def deviations(self) -> Floats:
        return np.sqrt(self.variances)

    def from_axes(self, rows: Floats) -> Floats:
        return rows

    def to_axes(self, rows: Floats) -> Floats:
        """The components along Σ's eigenvectors."""
        return rows

    def apply(self, normals: Floats) -> Floats:
        return self.from_axes(normals * self.deviations)

    def transposed(self, rows: Floats) -> Floats:
        """Fᵀw, whose length is ‖w‖_Σ₂."""
        return self.to_axes(rows) * self.deviations

    def seminorms(self, axes: Floats) -> Floats:
        return np.sqrt(axes**2 @ self.variances)

    def projected(self, axes: Floats) -> Floats:
        """Pw, given the components of w."""
        return self.from_axes(np.where(self.variances == 0, 0, axes))

    def unit_axes(self, places: np.ndarray) -> Floats:
        """The components of those coordinate vectors."""
        return (places[:, None] == np.arange(self.dimension)).astype(float)

    def covariance_rows(self, places: np.ndarray) -> Floats:
        return self.from_axes(self.unit_axes(places) * self.variances)

    @cached_property
    def diagonal(self) -> Floats:
        return self.variances


class DenseFactor(CovarianceFactor):
    def __init__(self, tail: Tail, basis: Floats) -> None:
        super().__init__(tail)
        self.basis = basis

    @property
    def columns(self) -> int:
        return self.basis.shape[1]

    def from_axes(self, rows: Floats) -> Floats:
        return rows @ self.basis.T

    def to_axes(self, rows: Floats) -> Floats:
        return rows @ self.basis

    def unit_axes(self, places: np.ndarray) -> Floats:
        return self.basis[places]

    @cached_property
    def diagonal(self) -> Floats:
        return np.einsum("ij,ij,j->i", self.basis, self.basis, self.variances)


def factor_of(tail: Tail) -> CovarianceFactor:
    whole = tail.spectrum
    return (
        DenseFactor(tail, whole.basis)
        if isinstance(whole, DenseSpectrum)
        else CovarianceFactor(tail)
    )
