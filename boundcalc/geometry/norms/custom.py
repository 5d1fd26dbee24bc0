"""A user's own norm or set, from a few Python functions of one vector.

A wrong function would give a wrong guarantee, so each is checked against the others.
"""

import math
import numbers
from collections.abc import Callable
from functools import cached_property
from typing import TypeAlias

import numpy as np

from boundcalc.errors import InputError
from boundcalc.geometry.base import Body, Feature, Geometry, Norm, Sampling
from boundcalc.geometry.laws.factor import CovarianceFactor, unit_vector
from boundcalc.geometry.laws.sampled import SampledBall, SampledGeometry, measured
from boundcalc.geometry.norms.gauge import Gauge
from boundcalc.model.spectrum.profiles import MOST_EXPANDED
from boundcalc.model.spectrum.tail import Tail
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Floats, short

Function: TypeAlias = Callable[[Floats], float]
Radius: TypeAlias = float | Function

_TOLERANCE = 1e-6
_CALL_COST = 1000  # of a Python function, in Gaussian numbers
_MOST_MATRIX, _MOST_DIFFERENCED = 5000, 2000  # dimensions
_CROSS_CHECKED = 32


def _differ(left: float, right: float) -> bool:
    return abs(left - right) > _TOLERANCE * max(abs(left), abs(right))


def _starts(factor: CovarianceFactor) -> list[Floats]:
    """Values of H from which to look for a w that is longer than the radius allows."""
    others = np.random.default_rng(0).standard_normal((3, factor.columns))
    return [unit_vector(factor.columns, factor.variances.argmax()), *others]


class _UserFunctions:
    """Calls a user's functions, on copies, and refuses what no norm or set could give."""

    def __init__(self, name: str, radius: Radius, **by_role: object) -> None:
        self.name, self._radius = name, radius
        for role, function in by_role.items():
            if not callable(function):
                raise self.fault(f"{role} must be a function of one vector")
        if not callable(radius) and not (
            isinstance(radius, numbers.Real) and 0 < radius < math.inf
        ):
            raise self.fault("radius must be a positive number, or a function of Σ₂")

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}")

    def features(self, spectrum: Spectrum) -> frozenset[Feature]:
        if spectrum.dimension > MOST_EXPANDED:
            raise self.fault(
                f"its functions take whole vectors, so the dimension can be {MOST_EXPANDED} at "
                f"most, not {short(spectrum.dimension)}"
            )
        return frozenset({Feature.SAMPLED})

    def number(self, role: str, function: Function, argument: Floats) -> float:
        value = np.asarray(function(argument.copy()))
        if value.size != 1 or value.dtype.kind not in "fiu" or not math.isfinite(value.item()):
            shown = repr(value.item()) if value.size == 1 else f"an array of shape {value.shape}"
            raise self.fault(f"{role} must give one finite number, and gave {shown}")
        return float(value.item())

    def radius(self, factor: CovarianceFactor) -> Measured:
        if not callable(self._radius):
            value = self._radius * float(factor.deviations.max())
            return measured(value, "upper bound: the given Euclidean radius × √(largest variance)")
        if factor.dimension > _MOST_MATRIX:
            raise self.fault(f"above {_MOST_MATRIX} coordinates, give radius as a number")
        covariance = factor.covariance_rows(np.arange(factor.dimension))
        if (value := self.number("radius", self._radius, covariance)) < 0:
            raise self.fault(f"radius cannot be negative, and it is {value:.6g}")
        return measured(value, "the given function of Σ₂")

    def check_radius(self, radius: Measured, reached: float) -> None:
        if reached > radius.value * (1 + _TOLERANCE):
            given = "radius" if callable(self._radius) else f"radius = {self._radius:.6g}"
            raise self.fault(
                f"{given} is too small. It bounds ‖w‖_Σ₂ by {float(radius):.6g}, but some w in the "
                f"set has {reached:.6g} or more"
            )

    def check_shape(self, role: str, function: Function, vectors: Floats) -> None:
        """A support function scales with its argument, and is subadditive."""
        u, other = vectors[0], vectors[-1]
        value, thrice, second, joint = (
            self.number(role, function, x) for x in (u, 3 * u, other, u + other)
        )
        if _differ(thrice, 3 * value):
            raise self.fault(f"{role}(3u) must be 3·{role}(u) = {3 * value:.6g}, not {thrice:.6g}")
        if joint > value + second + _TOLERANCE * (abs(value) + abs(second)):
            raise self.fault(f"{role} is not convex: {role}(u + u') exceeds {role}(u) + {role}(u')")


class CustomNorm(Norm):
    """Your own norm, from its dual norm. Pass it to `problem` as `norm=`.

    Its geometry is estimated from seeded draws, whose chance of failing is part of δ. The functions
    are checked against each other, and an `InputError` says which check failed.

    Parameters
    ----------
    name : str
        The name in tables and messages.
    dual : callable
        The dual norm of a vector u.
    subgradient : callable
        For a vector u, any v in the unit ball with ⟨v, u⟩ = dual(u).
    radius : float or callable
        A bound on ‖w‖₂ over the unit ball, or a function of the matrix Σ₂ that bounds ‖w‖_Σ₂
        there. A radius that is too small gives wrong guarantees, and is not always detected.
    norm : callable, optional
        The norm itself. It makes ‖w*‖ exact, and ε₂ much tighter on a dense Σ.

    Examples
    --------
    >>> import boundcalc, numpy as np
    >>> euclidean = boundcalc.CustomNorm(
    ...     "mine", dual=np.linalg.norm, subgradient=lambda u: u / np.linalg.norm(u), radius=1
    ... )
    >>> width = boundcalc.width(boundcalc.problem(norm=euclidean, d=2), budget=2000)["width"]
    >>> bool(width.low < np.sqrt(np.pi / 2) < width.high)
    True
    """

    def __init__(
        self,
        name: str,
        *,
        dual: Function,
        subgradient: Callable[[Floats], Floats],
        radius: Radius,
        norm: Function | None = None,
    ) -> None:
        self.name, self.dual, self.subgradient, self.norm = name, dual, subgradient, norm
        optional = {} if norm is None else {"norm": norm}
        self.functions = _UserFunctions(
            name, radius, dual=dual, subgradient=subgradient, **optional
        )
        self._gauges: dict[int, Gauge] = {}

    def attain(self, u: Floats) -> Floats:
        """The subgradient at u, checked against the dual norm."""
        value = self.functions.number("dual", self.dual, u)
        if value <= 0:
            raise self.functions.fault(f"dual is not a norm: it gave {value:.6g} at some u ≠ 0")
        point = np.array(self.subgradient(u.copy()), dtype=float)
        if point.shape != u.shape:
            raise self.functions.fault(f"subgradient must give shape {u.shape}, not {point.shape}")
        if not abs((product := float(point @ u)) - value) <= _TOLERANCE * value:
            raise self.functions.fault(
                f"⟨subgradient(u), u⟩ must be dual(u) = {value:.6g}, and it is {product:.6g}"
            )
        return point * (value / product)

    def gauge(self, dimension: int) -> Gauge:
        return self._gauges.setdefault(dimension, Gauge(self.attain, dimension))

    def geometry(self, tail: Tail, sampling: Sampling) -> Geometry:
        return _CustomBall(tail, sampling, self)

    def of_signal(self, spectrum: Spectrum) -> Measured:
        signal = spectrum.signal()
        if self.norm is None:
            return self.gauge(len(signal)).tight(signal)
        return measured(self.functions.number("norm", self.norm, signal), "the given norm")

    def features(self, spectrum: Spectrum) -> frozenset[Feature]:
        return super().features(spectrum) | self.functions.features(spectrum)


class _CustomBall(SampledBall):
    cost = _CALL_COST

    def __init__(self, tail: Tail, sampling: Sampling, body: CustomNorm) -> None:
        super().__init__(tail, sampling)
        self.body, self.functions = body, body.functions

    @cached_property
    def radius(self) -> Measured:
        factor = self.factor
        radius = self.functions.radius(factor)
        # Each step of this ascent lengthens ‖v‖_Σ₂, so it exposes most radii that are too small.
        for g in [] if self.sampling.pilot else _starts(factor):
            for _ in range(20):
                g = factor.transposed(self.body.attain(factor.apply(g / np.linalg.norm(g))))
            self.functions.check_radius(radius, float(np.linalg.norm(g)))
        return radius

    def _check(self, vectors: Floats, points: Floats, duals: Floats) -> None:
        body, functions = self.body, self.functions
        functions.check_shape("dual", body.dual, vectors)
        if _differ(mirrored := functions.number("dual", body.dual, -vectors[0]), duals[0]):
            raise functions.fault(f"dual(−u) must be dual(u) = {duals[0]:.6g}, not {mirrored:.6g}")
        if (abs(points @ vectors.T) > duals * (1 + _TOLERANCE)).any():
            raise functions.fault("subgradient left the unit ball: ⟨subgradient(u), u'⟩ > dual(u')")
        if body.norm and _differ(length := functions.number("norm", body.norm, points[0]), 1):
            raise functions.fault(f"norm(subgradient(u)) must be 1, and it is {length:.6g}")

    def _projected_norms(self, points: Floats, axes: Floats) -> Floats:
        if self.factor.is_full:
            return np.ones(len(points))
        inside = self.factor.projected(axes)
        if self.body.norm:
            return np.array([self.functions.number("norm", self.body.norm, w) for w in inside])
        gauge = self.body.gauge(self.factor.dimension)
        return np.minimum(gauge.rough(inside), 1 + gauge.rough(points - inside))

    def observe(self, vectors: Floats) -> Floats:
        points = np.array([self.body.attain(u) for u in vectors])
        duals, axes = np.einsum("ij,ij->i", points, vectors), self.factor.to_axes(points)
        self._check(*(array[:_CROSS_CHECKED] for array in (vectors, points, duals)))
        seminorms = self.factor.seminorms(axes)
        self.functions.check_radius(self.radius, float(seminorms.max()))
        return np.array([duals, seminorms, self._projected_norms(points, axes)])

    @cached_property
    def sure_projection_bound(self) -> Measured:
        # Pv = Σ ⟨v, e⟩e over Σ₂'s axes e, or v less that over the others, and |⟨v, e⟩| ≤ dual(e).
        factor = self.factor
        taken = factor.variances == 0
        by_others = factor.columns == factor.dimension < 2 * self.tail.rank
        places = np.flatnonzero(taken if by_others else ~taken)
        axes = (factor.from_axes(unit_vector(factor.columns, place)) for place in places)
        return measured(
            by_others + sum(map(self._projection_norm, axes)), "a sum over eigenvectors"
        )

    def _projection_norm(self, axis: Floats) -> float:
        """Bounds the operator norm of the projection on a unit vector."""
        body, number = self.body, self.functions.number
        length = number("norm", body.norm, axis) if body.norm else body.gauge(len(axis)).rough(axis)
        return number("dual", body.dual, axis) * float(length)


class CustomSet(Body):
    """Your own compact set K, from its support function. Pass it to `problem` as `norm=`.

    K need not be convex or symmetric. Only the uniform bounds over B·K apply to it, and they are no
    guarantee on an estimator, since B·K may hold no interpolator.

    Parameters
    ----------
    name : str
        The name in tables and messages.
    support : callable
        For a vector u, the supremum of ⟨w, u⟩ over K.
    radius : float or callable
        A bound on ‖w‖₂ over K, or a function of the matrix Σ₂ that bounds ‖w‖_Σ₂ there.

    Examples
    --------
    >>> import boundcalc, numpy as np
    >>> simplex = boundcalc.CustomSet("mine", support=np.max, radius=1)
    >>> width = boundcalc.width(boundcalc.problem(norm=simplex, d=2), budget=2000)["width"]
    >>> bool(width.low < 2 / np.sqrt(np.pi) < width.high)
    True
    """

    def __init__(self, name: str, *, support: Function, radius: Radius) -> None:
        self.name, self.support = name, support
        self.functions = _UserFunctions(name, radius, support=support)

    def geometry(self, tail: Tail, sampling: Sampling) -> Geometry:
        return _CustomSetGeometry(tail, sampling, self)

    def features(self, spectrum: Spectrum) -> frozenset[Feature]:
        return self.functions.features(spectrum)


class _CustomSetGeometry(SampledGeometry):
    cost = _CALL_COST

    def __init__(self, tail: Tail, sampling: Sampling, body: CustomSet) -> None:
        super().__init__(tail, sampling)
        self.support, self.functions = body.support, body.functions

    def _absolute(self, u: Floats) -> float:
        ahead, behind = (self.functions.number("support", self.support, x) for x in (u, -u))
        if ahead + behind < -_TOLERANCE * abs(ahead):
            raise self.functions.fault("support(u) + support(−u) is negative, which no set gives")
        return max(ahead, behind)

    def _slope(self, g: Floats) -> Floats:
        """The gradient in H, by differences. It only proposes a direction to test."""
        factor = self.factor
        u = factor.apply(g)
        value, columns = self._absolute(u), factor.apply(np.eye(factor.columns))
        return np.array([self._absolute(u + 1e-6 * column) - value for column in columns])

    @cached_property
    def radius(self) -> Measured:
        factor = self.factor
        radius = self.functions.radius(factor)
        if self.sampling.pilot:
            return radius
        # At any unit vector g, sup |⟨w, Fg⟩| is at most the radius.
        longest = factor.transposed(unit_vector(factor.dimension, factor.diagonal.argmax()))
        for g in [longest, *_starts(factor)[:2]]:
            for step in range(4 if factor.dimension <= _MOST_DIFFERENCED else 1):
                g = self._slope(g) if step else g
                if not g.any():
                    break
                g = g / np.linalg.norm(g)
                self.functions.check_radius(radius, self._absolute(factor.apply(g)))
        return radius

    def observe(self, vectors: Floats) -> Floats:
        self.functions.check_shape("support", self.support, vectors)
        return np.array([[self._absolute(u) for u in vectors]])
