"""Newton's method for the tilts, in many cells at once.

Every tilt within the limits gives a valid bound, so nothing here needs to converge.
"""

import numpy as np

from boundcalc.numerics.numbers import Floats
from boundcalc.prediction.law.density import Density
from boundcalc.prediction.law.tilted import LARGEST_TAU

_LEAST_KAPPA, _LARGEST_KAPPA, _LARGEST_RHO = -1e12, 0.999, 40.0
_LONGEST_RHO_STEP = 4.0  # K is exponential in ρ, so a quadratic model of it reaches no further
_MOST_STEPS = 30
_PAIRS = [0, 0, 1, 0, 1, 2], [0, 1, 1, 2, 2, 2]  # the tilts behind each second derivative


def _soft_maximum(rows: Floats, softness: Floats) -> tuple[Floats, Floats]:
    """Of the objective over each cell's places, with the weight that each place has in it."""
    values = (rows[0] + rows[-1]) / softness
    top = values.max(axis=0)
    weights = np.exp(values - top)
    total = weights.sum(axis=0)
    return softness * (top + np.log(total)), weights / total


def _derivatives(rows: Floats, weights: Floats, softness: Floats) -> tuple[Floats, Floats]:
    """The gradient and the second derivatives of that soft maximum."""
    means = (rows[1:-1] * weights).sum(axis=1)
    apart = (rows[1:4] - means[:3, None]) / np.sqrt(softness)
    spread = (apart[_PAIRS[0]] * weights * apart[_PAIRS[1]]).sum(axis=1)
    return means[:3], means[3:] + spread


def _newton_step(
    gradient: Floats, hessian: Floats, tilts: Floats, least: Floats, most: Floats
) -> tuple[Floats, Floats]:
    """The step, with τ between its limits, and the fall that it promises."""
    (d_tau, d_kappa, d_rho), (tt, tk, kk, tr, kr, rr), (tau, kappa, rho) = gradient, hessian, tilts
    # Curvature in proportion to the slope keeps κ and ρ from their limits, and fades at an optimum.
    kk = kk + abs(d_kappa) / np.where(d_kappa < 0, 1 - kappa, 10 * (1 + abs(kappa))) + 1e-200
    room = np.minimum(_LARGEST_RHO + np.sign(d_rho) * rho, _LONGEST_RHO_STEP)
    rr = rr + abs(d_rho) / (room + 1e-9) + 1e-200
    # Eliminate ρ and then κ, so that they can follow a step of τ that is cut short.
    tau_rho, kappa_rho = tr / rr, kr / rr
    d_kappa, tk = d_kappa - kappa_rho * d_rho, tk - tau_rho * kr
    kk = np.maximum(kk - kappa_rho * kr, 1e-12 * kk)
    tau_kappa = tk / kk
    d_tau = d_tau - tau_rho * d_rho - tau_kappa * d_kappa
    tt = np.maximum(tt - tau_rho * tr - tau_kappa * tk, 1e-12 * tt) + 1e-200
    by_tau = np.minimum(np.maximum(-d_tau / tt, least - tau), most - tau)
    by_kappa = -d_kappa / kk - tau_kappa * by_tau
    by_rho = -d_rho / rr - tau_rho * by_tau - kappa_rho * by_kappa
    fall = (d_rho * (d_rho / rr) + d_kappa * (d_kappa / kk)) / 2
    fall -= by_tau * (d_tau + tt * by_tau / 2)
    return np.array([by_tau, by_kappa, by_rho]), fall


def _within_limits(density: Density, tilts: Floats, least_scales: Floats, side: int) -> Floats:
    kappa = np.minimum(np.maximum(tilts[1], _LEAST_KAPPA), _LARGEST_KAPPA)
    least = -LARGEST_TAU if side < 0 else 0.0
    most = density.largest_tau(least_scales, kappa) if side > 0 else 0.0
    rho = np.minimum(np.maximum(tilts[2], -_LARGEST_RHO), _LARGEST_RHO)
    return np.array([np.minimum(np.maximum(tilts[0], least), most), kappa, rho])


def best_tilts(
    density: Density,
    places: Floats,
    least_scales: Floats,
    start: Floats,
    *,
    excess: float,
    side: int,
    negligible: Floats,
) -> Floats:
    """For each cell, tilts that make J small at all its places.

    `places` has the shape (2, places in a cell, cells). The tilts stay valid from each cell's least
    scale upwards, and are improved no further once K is `negligible`. τ has the sign of `side`: 1
    for the chance of more than this excess risk, −1 for less, and 0 for the whole law.
    """

    def evaluate(cells: np.ndarray, tilts: Floats) -> Floats:
        at, each = places[:, :, cells], places.shape[1]
        rows = density.exponent(at.reshape(2, -1), np.tile(tilts, each), excess)
        return rows.reshape(len(rows), each, -1)

    tilts, live = _within_limits(density, start, least_scales, side), np.arange(len(least_scales))
    rows = evaluate(live, tilts)
    if (is_bad := ~(rows[0].max(axis=0) < 10) & tilts.any(axis=0)).any():
        tilts[:, is_bad] = 0
        rows[:, :, is_bad] = evaluate(is_bad, tilts[:, is_bad])
    lengths: Floats = np.ones(len(live))
    for steps in range(_MOST_STEPS):
        now, exponents = tilts[:, live], rows[0].max(axis=0)
        largest = density.largest_tau(least_scales[live], now[1])
        least = (side < 0) * np.maximum(8 * now[0] - 2 * largest, -LARGEST_TAU)
        most = (side > 0) * (0.1 * now[0] + 0.9 * largest)
        # Far from the peak the density is negligible, and a rough optimum shows that.
        softness, tolerance = 1 + abs(exponents) / 4, 0.01 + 0.02 * abs(exponents)
        value, weights = _soft_maximum(rows, softness)
        # From no tilt at all, first try the long step that suits the mean of the places.
        is_bold = np.asarray(~now.any(axis=0) & (steps == 0))
        derivatives = _derivatives(rows, weights, np.where(is_bold, np.inf, softness))
        step, fall = _newton_step(*derivatives, now, least, most)
        goes_on = (lengths * fall > tolerance) & (exponents > negligible[live])
        if not goes_on.any():
            break
        trial = (now + lengths * step)[:, goes_on]
        live, rows, lengths = live[goes_on], rows[:, :, goes_on], lengths[goes_on]
        trial = _within_limits(density, trial, least_scales[live], side)
        tried = evaluate(live, trial)
        is_better = _soft_maximum(tried, softness[goes_on])[0] < value[goes_on]
        is_better &= np.isfinite(tried).all(axis=(0, 1))
        rows = np.where(is_better, tried, rows)
        lengths = np.where(is_better | is_bold[goes_on], np.minimum(2 * lengths, 1), lengths / 4)
        tilts[:, live[is_better]] = trial[:, is_better]
    return tilts
