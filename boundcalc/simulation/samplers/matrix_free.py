"""Trials of the least-ℓ2 interpolator and of ridge from a few products with X, at a cost free of n.

Write X = √n ZΣ^½, Λ = n·penalty, S = Σ(Σ + θ)⁻¹ and R = I − S. For any θ > 0, the error
v = Σ^½(ŵ − w*) and a multiplier r are the fixed point of

    v ← S(v + Zᵀr) − RΣ^½w*        r ← r + ξ/√n − Zv − Λr/(nθ), with the new v

With the prediction's θ the map contracts at about √Γ a step, for Γ = Tr S²/n, however ill
conditioned Σ is. GMRES finds the fixed point also in the trials where it does not.
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from boundcalc.errors import ComputationError
from boundcalc.numerics.numbers import Floats, log_float
from boundcalc.prediction.denoisers.ridge import RidgeDenoiser
from boundcalc.simulation.design import WIDEST_BLOCK, Design, Fit
from boundcalc.simulation.samplers.base import FLOP_SECONDS, NORMAL_SECONDS, Method, Sampler
from boundcalc.simulation.samplers.gram import apply, dot
from boundcalc.simulation.samplers.noise import noise_lengths
from boundcalc.simulation.samplers.products import (
    LazyGaussian,
    combination,
    length,
    orthonormalise,
)
from boundcalc.simulation.trials import Trials

_SLACK = 10  # An answer errs by less than so many times the tolerance.
_ROUNDING = 1e-13
# A point (v, r) is held as r₁, v₁, r₂, v₂, …, on the axes of the samples and in the basis V.
_SAMPLES, _ERRORS = np.s_[:, 0::2], np.s_[:, 1::2]


class _Contraction:
    """The coefficients of the map. Arrays have an entry for each listed coordinate, and then one
    for each block."""

    def __init__(self, design: Design, log_theta: float) -> None:
        self.n = n = float(design.n)
        widths = [min(float(block.count), WIDEST_BLOCK * n) for block in design.blocks]
        traces = np.array([block.log_trace for block in design.blocks])
        odds = np.append(np.log(design.variances), traces - np.log(widths)) - log_theta
        self.counts = np.append(np.ones(design.listed), widths)
        self.kept, self.lost = expit(odds), expit(-odds)  # S and R
        self.damping = design.total_penalty and design.total_penalty / n / math.exp(log_theta)
        self.gamma = float(self.counts @ self.kept**2) / n
        self.spare = float(self.counts @ (self.kept * self.lost)) / n + self.damping  # 1 − Γ
        # Relative, and far below the spread of a trial, which falls as 1/√n.
        self.tolerance = min(max(1e-3 / math.sqrt(n), 1e-11), 1e-6)

    @property
    def usual_steps(self) -> int:
        rate = -math.log(max(min(self.gamma, 1 - self.spare), 1e-9)) / 2
        steps = -math.log(self.tolerance * self.spare) / rate
        return math.ceil(min(steps, 2 * self.n + 10)) + 2

    @property
    def most_steps(self) -> int:
        return 3 * self.usual_steps + 40


class _Iteration:
    """One batch of trials, in units in which the noise and the lost signal are at most about 1."""

    def __init__(self, design: Design, log_theta: float, rng: np.random.Generator, size: int):
        self.map, self.listed = _Contraction(design, log_theta), design.listed
        lost_signal = self.map.lost[: self.listed] * np.sqrt(design.variances) * design.signal
        self.unit = max(design.sigma, float(np.abs(lost_signal).max(initial=0))) or 1.0
        self.lost_signal = lost_signal / self.unit
        self.noise = noise_lengths(design, rng, size)[:, None] / self.unit / math.sqrt(design.n)
        counts, room = self.map.counts[self.listed :], self.map.usual_steps + 4
        self.matrix = LazyGaussian(rng, size, design.n, self.listed, counts, room)

    def mapped(self, points: Floats, *, affine: bool = False) -> Floats:
        """The linear part of the map, or with `affine` that and the signal's term."""
        matrix = self.matrix
        matrix.draw_row()
        errors = matrix.pulled(points[_ERRORS], points[_SAMPLES])
        errors *= matrix.on_columns(self.map.kept)
        if affine:
            errors[:, : self.listed] -= self.lost_signal
        images = np.empty((len(points), points.shape[1] + 2))
        images[_ERRORS] = coordinates = matrix.multiply(errors)
        images[_SAMPLES] = -matrix.image(coordinates)
        images[:, :-2:2] += (1 - self.map.damping) * points[_SAMPLES]
        return images

    def fixed_point(self) -> tuple[Floats, Floats]:
        """By GMRES from v = 0 and r = ξ/√n. It also gives the residual that it aimed for."""
        size, most = len(self.noise), self.map.most_steps
        residual = self.mapped(self.noise, affine=True)
        bases, hessenberg = (
            np.zeros((size, most + 1, 2 * most + 3)),
            np.zeros((size, most + 1, most)),
        )
        left = first = orthonormalise(residual, bases[:, :0, :3])[:, 0]
        bases[:, 0, :3] = residual
        aim = self.map.tolerance * self.map.spare * first + _ROUNDING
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
    log_theta: float, design: Design, rng: np.random.Generator, size: int, radii: tuple[float, ...]
) -> Trials:
    solve = _Iteration(design, log_theta, rng, size)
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
    factors = np.sqrt(solve.map.kept * solve.map.lost) * math.exp(-log_theta / 2)
    pulled *= matrix.on_columns(factors)[: pulled.shape[1]]
    trials = Trials.blank(size, len(radii))
    trials.risk[:] = design.sigma**2 + excess
    trials.norm[:] = trials.euclidean_norm[:] = length(pulled)
    trials.fail(~(length(images) <= 3 * aim), "the iterative solver did not converge")
    return trials


def _method(design: Design) -> Method | None:
    try:
        # θ depends on Σ and the penalty alone, and is quickest to find without the signal.
        noise_only = replace(design, sigma=1.0, signal=np.zeros(design.listed))
        fixed_point = noise_only.fixed_point(RidgeDenoiser())
    except ComputationError:
        return None
    log_theta = 2 * log_float(fixed_point.scale(fixed_point.log_scale))
    with np.errstate(all="ignore"):
        contraction = _Contraction(design, log_theta)
    if not contraction.spare > 1e-12 or design.n > 1e100:
        return None
    steps = float(contraction.usual_steps)
    # A block takes one more axis at each step, so a short one is cheaper listed.
    to_list = tuple(block for block in design.blocks if block.count < min(steps / 3, 100))
    listed, blocks = design.listed_with(to_list), len(design.blocks) - len(to_list)
    columns = listed + blocks * steps / 2
    passes = (32 if steps * columns < 2**20 else 80) * steps  # More beyond the processor's cache.
    step_seconds = columns * (NORMAL_SECONDS + passes * FLOP_SECONDS)
    return Method(
        name="matrix-free",
        description=f"X drawn only as far as about {steps:.0f} steps of GMRES need",
        draw=partial(matrix_free_trials, log_theta),
        to_list=to_list,
        seconds=steps * (step_seconds + steps * (3e-7 + steps * 1e-9)),
        memory=40 * (steps + 4) * (listed + (blocks + 8) * (steps + 4)),
        resolution=max(_SLACK * contraction.tolerance, design.resolution),
    )


SAMPLER = Sampler(_method, serves=(Fit.LEAST_L2, Fit.RIDGE))
