"""What a norm tells the simulator, the asymptotics and the default problem about itself."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from boundcalc.numerics.numbers import Floats


@dataclass(frozen=True)
class LpNorm:
    """The ℓp norm, for which the simulator has solvers of its own. The last `pooled` coordinates
    enter by their Euclidean length."""

    p: float
    pooled: int = 0

    @property
    def dual(self) -> "LpNorm":
        return LpNorm(np.inf if self.p == 1 else 1 + 1 / (self.p - 1), self.pooled)

    def __call__(self, vector: Floats) -> float:
        sizes = np.abs(vector)
        top = sizes.max(initial=0.0)
        if top == 0:
            return 0.0
        sizes /= top
        if self.pooled:
            sizes = np.append(sizes[: -self.pooled], np.linalg.norm(sizes[-self.pooled :]))
        # A pooled length may exceed 1, and its p-th power overflow.
        return float(top * sizes.max() * np.linalg.norm(sizes / sizes.max(), self.p))


class Solver(ABC):
    """Lets `simulate` fit a norm of your own, on whole vectors. Every answer is checked.

    Examples
    --------
    >>> import boundcalc, numpy as np
    >>> class Euclidean(boundcalc.Solver):
    ...     __call__ = dual = staticmethod(np.linalg.norm)
    ...     def solve(self, matrix, target):
    ...         multipliers = np.linalg.solve(matrix @ matrix.T, target)
    ...         return matrix.T @ multipliers, multipliers
    >>> Euclidean().solve(np.ones((1, 2)), np.ones(1))[0]
    array([0.5, 0.5])
    """

    @abstractmethod
    def __call__(self, vector: Floats) -> float:
        """The norm."""

    @abstractmethod
    def dual(self, vector: Floats) -> float:
        """The dual norm."""

    @abstractmethod
    def solve(self, matrix: Floats, target: Floats) -> tuple[Floats, Floats]:
        """The w of least norm with Xw = Y, and a ν that proves it: ⟨Y, ν⟩ = ‖w‖·dual(Xᵀν)."""


@dataclass(frozen=True)
class Orders:
    """Lets `asymptotics` take a norm of your own, as its attribute `orders`.

    Parameters
    ----------
    p : number
        The norm is within constant factors of ℓp, whatever the dimension, and zeroing coordinates
        never lengthens a vector.
    exactly : bool
        Whether it is ℓp itself, so that its subgradients are known too.

    Examples
    --------
    >>> import boundcalc
    >>> boundcalc.Orders(1)
    Orders(p=1, exactly=False)
    """

    p: Fraction | float
    exactly: bool = False


@dataclass(frozen=True)
class DefaultProblem:
    """What a norm's attribute `default_problem` gives to someone who states no Σ.

    Parameters
    ----------
    recipe : str
        A built-in recipe.
    spectrum : str, optional
        Blocks that replace the recipe's own.

    Examples
    --------
    >>> import boundcalc
    >>> boundcalc.DefaultProblem("junk-l2", spectrum="5: 1; n^3: 1/n^2").recipe
    'junk-l2'
    """

    recipe: str
    spectrum: str | None = None
