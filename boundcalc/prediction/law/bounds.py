"""The risk at which the integral of J falls to δ."""

import math

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.model.instance import Instance
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, log_float, log_sum, mp
from boundcalc.prediction.denoisers.base import Denoiser
from boundcalc.prediction.law.box import EVENTS
from boundcalc.prediction.law.cells import Scan, graded_cells
from boundcalc.prediction.law.density import UNSETTLED
from boundcalc.prediction.law.mixture import Mixture, mixture_of
from boundcalc.prediction.law.tilted import LARGEST_TAU

_BOX_SHARE = 1 / 2000  # η/δ
_EARLY_ROUNDS, _MOST_ROUNDS = 8, 300
_LARGEST_LOG = 300  # of an excess, in the units of the problem
_NEAR = 0.3  # within this of the logarithm of δ, the tilts are good enough to keep


def _least_excess(mixture: Mixture) -> float:
    """Below this the tilts are at their limits."""
    return 100 / LARGEST_TAU * math.exp(2 * mixture.centre[0])


def _first_scan(mixture: Mixture, log_target: float, side: int) -> tuple[Scan, float, float]:
    """With its excess, and how far in the logarithm the true one may be from that."""
    density = mixture.density()
    near = mixture.near_prediction(density)
    distance = near.deviation * math.sqrt(0.5 - 2 * log_target)
    reach = math.log1p(distance / (near.excess + 1e-300))
    if side > 0:
        excess = near.excess + distance
    else:
        excess = near.excess * math.exp(-min(math.expm1(reach), 4))
    excess = max(excess, _least_excess(mixture))
    shift = np.clip(near.drift * (excess - near.excess), -1, 1)
    peak = np.clip(mixture.centre + shift, *mixture.box.T)
    cells = graded_cells(mixture.box, peak, 0.85 * near.widths)
    return Scan(density, cells, excess, side, log_target), excess, min(reach / 2, 1)


def _search(mixture: Mixture, log_target: float, side: int) -> float:
    """The excess, by Newton's method within a bracket. It is 0 if no floor can be shown.

    The unknown is the logarithm of the excess times `side`, so the integral falls with it.
    """
    scan, excess, reach = _first_scan(mixture, log_target, side)
    place, tolerance = side * math.log(excess), reach / 500
    failed, proved = -math.inf, math.inf
    least = math.log(2 * _least_excess(mixture))
    for rounds in range(_MOST_ROUNDS):
        envelope = scan.envelope(excess)
        is_coarse = scan.too_coarse(envelope)
        is_settled = not is_coarse.any()
        surplus = float(log_sum(envelope.log_masses)) - log_target
        if is_settled and surplus <= 0:
            proved = place
            if surplus > -0.002 or (side > 0 and place < least):
                return excess
        elif is_settled and (surplus > _NEAR or rounds > 2 * _EARLY_ROUNDS):
            failed = place
            if side < 0 and -place < least:
                return 0.0
        # The integral can fall too steeply to be met closely, as at an atom of the lasso's risk.
        if proved - failed < tolerance:
            return math.exp(side * proved)

        # Until the cells are fine for this excess, the envelope overstates what it will come to.
        log_masses, estimate = envelope.log_masses, log_sum(envelope.log_midpoints) - log_target
        if not is_settled or estimate < -1:
            log_masses, surplus = envelope.log_midpoints, float(estimate) + 0.1
        if is_settled or (rounds < _EARLY_ROUNDS and surplus < 5):
            slope = abs(scan.excess_slope(log_masses)) * excess + 1e-300
            step = min(max((surplus + 0.001) / slope, -reach), reach)
            if rounds > 2 * _EARLY_ROUNDS and surplus > _NEAR:
                step = reach  # A light cell with a huge tilt can make Newton's steps tiny.
            if is_settled and abs(step) == reach:
                reach = min(2 * reach, 8)
            end = proved if step > 0 else failed
            place = place + step if abs(step) < abs(end - place) else (place + end) / 2
            if side * place > _LARGEST_LOG:
                break
            excess = math.exp(side * place)
        if not is_settled or abs(surplus) > _NEAR or rounds > _EARLY_ROUNDS:
            try:
                scan.improve(is_coarse, excess)
            except ComputationError:
                break
    if proved == math.inf:
        raise ComputationError(UNSETTLED)
    return math.exp(side * proved)  # It is proved, though a closer one might have been.


def excess_bound(instance: Instance, denoiser: Denoiser, delta: Real, side: int) -> Measured:
    """A level that L(ŵ) − σ² passes, upwards (1) or downwards (−1), with a chance of at most δ."""
    if not instance.sigma and not instance.ceiling.signal_energy:
        return Measured(mp.zero, "the response is 0, and so is ŵ")
    if not instance.sigma and instance.floor.rank < 4:
        raise ComputationError("without noise, the exact law needs four or more directions")
    level = delta * _BOX_SHARE
    log_target = log_float((delta - EVENTS * level) * (1 - 2 * level))
    with np.errstate(all="ignore"):
        mixture = instance.cached(mixture_of, denoiser, log_float(level))
        excess = _search(mixture, log_target, side)
    return Measured(excess * mixture.units.energy, "Chernoff bound on the exact law")
