"""The risk at which the integral of J falls to δ."""

import math

import numpy as np

from boundcalc.errors import ComputationError
from boundcalc.model.instance import Instance
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, log_float, log_sum, mp
from boundcalc.prediction.denoisers.base import Denoiser
from boundcalc.prediction.law.box import EVENTS
from boundcalc.prediction.law.cells import UNSETTLED, Scan, graded_cells
from boundcalc.prediction.law.mixture import Mixture

_BOX_SHARE = 1 / 2000  # η/δ
_MOST_ROUNDS = 100
_LEAST_EXCESS = 1e-28  # times γ². Below it the tilts are at their limits.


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
    shift = np.clip(near.drift * (excess - near.excess), -1, 1)
    peak = np.clip(mixture.centre + shift, *mixture.box.T)
    cells = graded_cells(mixture.box, peak, 0.85 * near.widths)
    return Scan(density, cells, excess, side), excess, min(reach / 2, 1)


def _search(mixture: Mixture, log_target: float, side: int) -> tuple[Scan, float]:
    """Newton's method on the logarithm of the excess, while the cells are refined.

    The excess is 0 if no floor can be shown.
    """
    scan, excess, reach = _first_scan(mixture, log_target, side)
    last_step, least = 0.0, _LEAST_EXCESS * math.exp(2 * mixture.centre[0])
    for rounds in range(_MOST_ROUNDS):
        if side < 0 and excess < least:
            return scan, 0.0
        envelope = scan.envelope(excess, log_target)
        is_coarse = scan.too_coarse(envelope, log_target)
        is_settled = not is_coarse.any()
        # Until the cells are fine, the envelope overstates what it will come to.
        log_masses = envelope.log_masses if is_settled else envelope.log_midpoints + 0.1
        surplus = float(log_sum(log_masses)) - log_target
        # The bound can fall too steeply to be met closely, as at the atom of a lasso that is 0.
        if is_settled and surplus <= 0 and (surplus > -0.002 or rounds > _MOST_ROUNDS / 3):
            return scan, excess
        slope = abs(scan.excess_slope(log_masses)) * excess + 1e-300
        step = side * min(max((surplus + 0.001) / slope, -reach), reach)
        if abs(step) == reach:
            reach = min(reach * (2 if step * last_step >= 0 else 0.5), 8)
        excess, last_step = excess * math.exp(step), step
        if not is_settled or abs(surplus) > 0.3:
            scan.improve(is_coarse, excess, log_target)
    raise ComputationError(UNSETTLED)


def excess_bound(instance: Instance, denoiser: Denoiser, delta: Real, side: int) -> Measured:
    """A level that L(ŵ) − σ² passes, upwards (1) or downwards (−1), with a chance of at most δ."""
    if not instance.sigma and not instance.ceiling.signal_energy:
        return Measured(mp.zero, "the response is 0, and so is ŵ")
    level = delta * _BOX_SHARE
    log_target = log_float((delta - EVENTS * level) * (1 - 2 * level))
    with np.errstate(all="ignore"):
        mixture = instance.cached(Mixture, denoiser, log_float(level))
        scan, excess = _search(mixture, log_target, side)
    method = f"Chernoff bound on the exact law, over {scan.cells.lows.shape[1]} cells"
    return Measured(excess * mixture.units.energy, method)
