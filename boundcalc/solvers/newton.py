"""The least-ℓp interpolator for p > 1, by Newton's method on the dual.

With q the dual exponent, the dual is min ‖Xᵀν‖_q subject to ⟨Y, ν⟩ = 1. Below q = 2 the power is
smoothed to (t² + ε²)^(q/2) and ε falls to zero; above it the exponent rises from 2.
"""

from collections.abc import Iterator

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.geometry.abilities import LpNorm
from boundcalc.numerics.numbers import Floats
from boundcalc.solvers.programs import PrimalDual, duality_gap, polished, row_lengths

_AIM = 1e-12  # Far below the limit that is checked, since the risk errs by the gap's square root.
_STEPS_PER_STAGE = 40
_CHUNK_ENTRIES = 2**16  # So many fit the processor's cache.


def least_lp(matrix: Floats, target: Floats, norm: LpNorm) -> PrimalDual:
    """min ‖w‖ subject to matrix·w = target, checked against all columns."""
    best, least_gap = None, np.inf
    for solution in newton_path(matrix, target, norm):
        gap = abs(duality_gap(matrix, target, solution, norm))
        if gap < least_gap:
            best, least_gap = solution, gap
        if gap <= _AIM:
            break
    if best is None:
        raise ComputationError("Newton's method broke down")
    return polished(matrix, target, best, norm)


def newton_path(matrix: Floats, target: Floats, norm: LpNorm) -> Iterator[PrimalDual]:
    """The solutions of ever closer smooth problems, unchecked."""
    scales = row_lengths(matrix)
    matrix = matrix / scales[:, None]
    size = np.linalg.norm(target / scales)
    target = target / scales / size
    dual = target
    terms = matrix.shape[1] - max(norm.pooled - 1, 0)
    scores = dual @ matrix
    disparity = np.abs(scores).max() / (np.abs(scores).sum() / terms)
    for exponent, smoothing, accuracy in _stages(norm.dual.p, disparity):
        typical = LpNorm(exponent, norm.pooled)(dual @ matrix) / terms ** (1 / exponent)
        power = _Power(exponent, smoothing * typical, norm.pooled)
        if exponent == 1:
            # A few free weights, of all the terms, must make up for the gradient that is left.
            accuracy = min(accuracy, (len(target) / terms) ** 2)
        try:
            solution = _minimise(matrix, target, dual, power, accuracy)
        except np.linalg.LinAlgError:
            return
        dual = solution.dual
        if smoothing <= 0.02:
            yield PrimalDual(solution.weights * size, dual / scales)


def _stages(q: float, disparity: float) -> Iterator[tuple[float, float, float]]:
    """(exponent, relative ε, Newton decrement at which to move on).

    ε starts near the largest |t|, which is `disparity` times the typical one.
    """
    if q < 2:
        # The smoothing errs by ε^q, and a stage need not be solved more closely than that.
        for smoothing in 10.0 ** np.arange(np.round(np.log10(disparity)) - 2, -14, -1):
            yield q, smoothing, 1e-2 * min(smoothing, 0.1) ** q
        return
    exponent = 4.0
    while exponent < q:
        yield exponent, 0.0, 1e-2
        exponent *= 2.5
    yield q, 0.0, 1e-16


class _Power:
    """Σ (t² + ε²)^(q/2), in which the pooled coordinates make one term."""

    def __init__(self, exponent: float, smoothing: float, pooled: int) -> None:
        self.q, self.smoothing, self.pooled = exponent, smoothing, pooled

    def squares(self, scores: Floats) -> Floats:
        """t² + ε² for each coordinate, the pooled ones all showing their common term."""
        squares = scores**2
        if self.pooled:
            squares[-self.pooled :] = squares[-self.pooled :].sum()
        return squares + self.smoothing**2

    def total(self, scores: Floats, unit: float) -> float:
        squares = self.squares(scores)[: len(scores) - max(self.pooled - 1, 0)]
        with np.errstate(over="ignore"):
            return float(np.sum((squares / unit) ** (self.q / 2)))


def _minimise(
    matrix: Floats, target: Floats, dual: Floats, power: _Power, accuracy: float
) -> PrimalDual:
    for _ in range(_STEPS_PER_STAGE):
        scores = dual @ matrix
        unit = power.squares(scores).max()
        step, weights, descent = _newton_step(matrix, target, scores, power, unit)
        value, change = power.total(scores, unit), step @ matrix
        if descent <= max(accuracy, 1e-15 * power.q) * value:
            return PrimalDual(weights, dual + step if descent <= 1e-8 * value else dual)
        length = 1.0
        while power.total(scores + length * change, unit) > value - 0.2 * length * descent:
            length /= 3
            if length < 1e-12:
                return PrimalDual(weights, dual)
        dual = dual + length * step
    return PrimalDual(weights, dual)


def _newton_step(
    matrix: Floats, target: Floats, scores: Floats, power: _Power, unit: float
) -> tuple[Floats, Floats, float]:
    """The step in ν, the interpolator that it implies, and the descent that it promises."""
    q, pooled = power.q, power.pooled
    squares = np.maximum(power.squares(scores), 1e-200 * unit)
    factors = (squares / unit) ** (q / 2 - 1)
    slopes = factors * scores
    curvatures = factors * ((q - 1) * scores**2 + power.smoothing**2) / squares
    radial = np.zeros_like(scores)
    if pooled:
        curvatures[-pooled:] = factors[-pooled:]
        radial[-pooled:] = scores[-pooled:] * np.sqrt(factors[-1] / squares[-1])
    if q > 2:
        curvatures += 1e-13 * q  # A sparse solution would leave the Hessian singular.
    hessian = _weighted_gram(matrix, np.sqrt(curvatures))
    if pooled:
        pulled = matrix @ radial
        hessian += (q - 2) * np.outer(pulled, pulled)
    gradient = matrix @ slopes
    system = np.block([[hessian, -target[:, None]], [target, 0.0]])
    answer = np.linalg.solve(system, np.append(-gradient, 0.0))
    step, multiplier = answer[:-1], answer[-1]
    change = step @ matrix
    slopes += curvatures * change
    if pooled:
        slopes += (q - 2) * (radial @ change) * radial
    return step, slopes / multiplier, float(-q * (gradient @ step) / unit)


def _weighted_gram(matrix: Floats, weights: Floats) -> Floats:
    """In chunks, since a weighted copy of the matrix would cost more than the product."""
    rows, width = len(matrix), max(_CHUNK_ENTRIES // len(matrix), 1024)
    gram = np.zeros((rows, rows))
    for start in range(0, len(weights), width):
        chunk = matrix[:, start : start + width] * weights[start : start + width]
        gram += chunk @ chunk.T
    return gram
