"""Trials of the least-ℓ2 interpolator from a few products with X, at a cost free of n.

With X = √n ZΣ^½, the error v = Σ^½(ŵ − w*) and a multiplier r are the fixed point of

    v ← S(v + Zᵀr) − RΣ^½w*        r ← r + ξ/√n − Zv, with the new v

for any θ > 0. With the θ of `Shrinkage` the map contracts at about √Γ a step, however ill
conditioned Σ is. GMRES finds the fixed point also in the trials where it does not.
"""

import math

import numpy as np

from boundcalc.simulation.design import Array, Design
from boundcalc.simulation.samplers.gram import apply, dot
from boundcalc.simulation.samplers.noise import noise_lengths
from boundcalc.simulation.samplers.products import (
    LazyGaussian,
    combination,
    length,
    orthonormalise,
)
from boundcalc.simulation.shrinkage import Shrinkage, shrinkage_of
from boundcalc.simulation.trials import Trials

SLACK = 10  # An answer errs by less than so many times the tolerance.
_ROUNDING = 1e-13
# A point (v, r) is held as r₁, v₁, r₂, v₂, …, on the axes of the samples and in the basis V.
_SAMPLES, _ERRORS = np.s_[:, 0::2], np.s_[:, 1::2]


def tolerance(n: float) -> float:
    """Relative, and far below the spread of a trial, which falls as 1/√n."""
    return min(max(1e-3 / math.sqrt(n), 1e-11), 1e-6)


def usual_steps(shrinkage: Shrinkage) -> int:
    rate = -math.log(min(max(shrinkage.learnt, 1e-9), 1 - shrinkage.spare)) / 2
    steps = -math.log(tolerance(shrinkage.n) * shrinkage.spare) / rate
    return math.ceil(min(steps, 2 * shrinkage.n + 10)) + 2


def most_steps(shrinkage: Shrinkage) -> int:
    return 3 * usual_steps(shrinkage) + 40


class _Solve:
    """One batch of trials, in units in which the noise and the lost signal are at most about 1."""

    def __init__(self, design: Design, found: Shrinkage, rng: np.random.Generator, size: int):
        self.shrinkage, self.listed = found, design.listed
        self.unit = max(design.sigma, float(np.abs(found.lost_signal).max())) or 1.0
        self.lost_signal = found.lost_signal[: self.listed] / self.unit
        self.noise = noise_lengths(design, rng, size)[:, None] / self.unit / math.sqrt(found.n)
        counts, room = found.counts[self.listed :], usual_steps(found) + 4
        self.matrix = LazyGaussian(rng, size, design.n, self.listed, counts, room)

    def mapped(self, points: Array, *, affine: bool = False) -> Array:
        """The linear part of the map, or with `affine` that and the signal's term."""
        matrix = self.matrix
        matrix.draw_row()
        errors = matrix.pulled(points[_ERRORS], points[_SAMPLES])
        errors *= matrix.on_columns(self.shrinkage.kept)
        if affine:
            errors[:, : self.listed] -= self.lost_signal
        images = np.empty((len(points), points.shape[1] + 2))
        images[_ERRORS] = coordinates = matrix.multiply(errors)
        images[_SAMPLES] = -matrix.image(coordinates)
        images[:, :-2:2] += points[_SAMPLES]
        return images

    def fixed_point(self) -> tuple[Array, Array]:
        """By GMRES from v = 0 and r = ξ/√n. It also gives the residual that it aimed for."""
        size, most = len(self.noise), most_steps(self.shrinkage)
        residual = self.mapped(self.noise, affine=True)
        bases, hessenberg = (
            np.zeros((size, most + 1, 2 * most + 3)),
            np.zeros((size, most + 1, most)),
        )
        left = first = orthonormalise(residual, bases[:, :0, :3])[:, 0]
        bases[:, 0, :3] = residual
        aim = tolerance(self.shrinkage.n) * self.shrinkage.spare * first + _ROUNDING
        # The residual is the start's part along `normal`, which is orthogonal to every column.
        normal = np.eye(1, most + 1).repeat(size, axis=0)
        for steps in range(1, most + 1):
            image = self.mapped(bases[:, steps - 1, : 2 * steps + 1])
            column = -orthonormalise(image, bases[:, :steps, : 2 * steps + 3])
            column[:, -2] += 1
            bases[:, steps, : 2 * steps + 3], hessenberg[:, : steps + 1, steps - 1] = image, column
            overlap = dot(normal[:, :steps], column[:, :-1])
            radius = np.hypot(overlap, column[:, -1])
            normal *= (column[:, -1] / radius)[:, None]
            normal[:, steps] = -overlap / radius
            left = first * np.abs(normal[:, 0])
            if not (left > aim).any():
                break
        rotation, triangle = np.linalg.qr(hessenberg[:, : steps + 1, :steps])
        weights = apply(np.linalg.inv(triangle), rotation[:, 0] * first[:, None])
        points = combination(weights, bases[:, :steps, : 2 * steps + 1])
        points[:, :1] += self.noise
        return points, aim


def matrix_free_trials(
    design: Design, rng: np.random.Generator, size: int, radii: tuple[float, ...]
) -> Trials:
    """It gives no worst cases."""
    found = shrinkage_of(design)
    assert found is not None
    solve = _Solve(design, found, rng, size)
    matrix, listed = solve.matrix, design.listed
    points, aim = solve.fixed_point()
    pulled = matrix.pulled(points[_ERRORS], points[_SAMPLES])

    # The map is applied afresh, whatever GMRES has made of its own residual.
    points = np.pad(points, ((0, 0), (0, 2)))
    images = solve.mapped(points, affine=True)
    excess = (solve.unit * length(images[_ERRORS])) ** 2
    images[:, :1] += solve.noise
    images[:, :-2] -= points

    # ŵ = (v + Σ^½w*)/√λ would cancel where λ is small.
    pulled *= solve.unit
    pulled[:, :listed] += np.sqrt(design.variances) * design.signal
    factors = np.sqrt(found.kept * found.lost) * math.exp(-found.log_theta / 2)
    pulled *= matrix.on_columns(factors)[: pulled.shape[1]]
    trials = Trials.blank(size, len(radii))
    trials.risk[:] = design.sigma**2 + excess
    trials.norm[:] = trials.euclidean_norm[:] = length(pulled)
    trials.fail(~(length(images) <= 3 * aim), "the iterative solver did not converge")
    return trials
