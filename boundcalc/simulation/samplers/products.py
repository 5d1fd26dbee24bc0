"""A Gaussian matrix that is drawn only as far as its products with vectors need.

Each product comes from its exact law, given those before it. The samples, and each flat block, can
be rotated, so they need only one new axis for each product, whatever their number.
"""

import numpy as np

from boundcalc.numerics.numbers import Floats
from boundcalc.simulation.samplers.gram import apply, dot

_SHORT_RUN = 32


def combination(weights: Floats, rows: Floats) -> Floats:
    return (weights[:, None, :] @ rows)[:, 0]


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def orthonormalise(vectors: Floats, bases: Floats) -> Floats:
    """Makes each vector a unit one orthogonal to the rows of its basis, or 0 if they span it.

    It returns the coordinates that the vectors had, the one along the result last.
    """
    coordinates = np.zeros((len(vectors), bases.shape[1] + 1))
    after = length(vectors)
    # One pass multiplies the basis's own error by what cancelled, and over a long run that adds up.
    enough = 0.4 if bases.shape[1] <= _SHORT_RUN else 0.75
    for _ in range(2):
        along = apply(bases, vectors)
        vectors -= combination(along, bases)
        coordinates[:, :-1] += along
        before, after = after, length(vectors)
        if (is_new := after > enough * before).all():
            break
    vectors *= np.divide(1, after, where=is_new, out=np.zeros_like(after))[:, None]
    coordinates[:, -1] = after * is_new
    return coordinates


class LazyGaussian:
    """Independent matrices Z of n rows and entries N(0, 1/n), one for each trial of a batch.

    Calls of `draw_row` and `multiply` alternate. The vectors multiplied so far span an orthonormal
    basis V. Row k of Z is a Gaussian gₖ, with its part along V replaced by what ZV has shown.
    The columns are the single coordinates, then the first axis of every block, and so on.
    """

    def __init__(
        self, rng: np.random.Generator, size: int, n: int, singles: int, counts: Floats, room: int
    ) -> None:
        self._rng, self._n, self._singles, self._counts = rng, float(n), singles, counts
        self.rows = 0
        self._draws = self._bases = self._images = self._corrections = np.empty((size, 0, 0))
        self._make_room(room)

    def _columns(self, rows: int) -> int:
        return self._singles + rows * len(self._counts)

    def _make_room(self, rows: int) -> None:
        size = len(self._draws)
        long = np.empty((2, size, rows, self._columns(rows)))
        long[..., self._singles :] = 0
        short = np.zeros((2, size, rows + 1, rows))
        olds = self._draws, self._bases, self._images, self._corrections
        for new, old in zip((*long, *short), olds, strict=True):
            new[:, : old.shape[1], : old.shape[2]] = old
        (self._draws, self._bases), (self._images, self._corrections) = long, short

    def _chi(self, freedom: Floats | float, shape: tuple[int, ...]) -> Floats:
        """Over √n, and 0 where no degree of freedom is left."""
        return np.sqrt(self._rng.standard_gamma(np.maximum(freedom, 0) / 2, shape) * (2 / self._n))

    def draw_row(self) -> None:
        if (k := self.rows) == self._draws.shape[1]:
            self._make_room(k + k // 2 + 1)
        size, known, counts = len(self._draws), self._columns(k), self._counts
        row, self.rows = self._draws[:, k], k + 1
        if k >= self._n:
            row[:] = 0
            return
        np.multiply(self._rng.standard_normal((size, known)), self._n**-0.5, out=row[:, :known])
        if len(counts):
            row[:, known : known + len(counts)] = self._chi(counts - k, (size, len(counts)))
            if counts.min() < k:  # A block that has run out of axes is held in full.
                row[:, self._singles : known] *= (np.arange(k)[:, None] < counts).ravel()
        along = apply(self._bases[:, :k, :known], row[:, :known])
        self._corrections[:, k, :k] = self._images[:, k, :k] - along

    def multiply(self, vectors: Floats) -> Floats:
        """Takes these vectors into V, and gives their coordinates there. It overwrites them."""
        k, live = self.rows - 1, self._columns(self.rows)
        coordinates = orthonormalise(vectors, self._bases[:, :k, :live])
        self._bases[:, k, :live] = vectors
        self._images[:, : k + 1, k] = apply(self._draws[:, : k + 1, :live], vectors)
        self._images[:, k + 1, k] = self._chi(self._n - k - 1, (len(vectors),))
        return coordinates

    def image(self, coordinates: Floats) -> Floats:
        """Zv, for the v with these coordinates in V."""
        known = coordinates.shape[1]
        return apply(self._images[:, : known + 1, :known], coordinates)

    def vector(self, coordinates: Floats) -> Floats:
        bases = self._bases[:, : coordinates.shape[1], : self._columns(self.rows)]
        return combination(coordinates, bases)

    def pulled(self, coordinates: Floats, samples: Floats) -> Floats:
        """v + Zᵀr, for such a v and an r on the rows that are drawn."""
        k, known = self.rows, coordinates.shape[1]
        along = coordinates + combination(samples, self._corrections[:, :k, :known])
        total = combination(samples, self._draws[:, :k, : self._columns(k)])
        total += self.vector(along)
        return total

    def on_columns(self, values: Floats) -> Floats:
        """From a value for each single coordinate and each block, one for each column."""
        singles, blocks = values[: self._singles], values[self._singles :]
        return np.concatenate([singles, *[blocks] * self.rows]) if len(blocks) else singles
