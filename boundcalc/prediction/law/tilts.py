"""Newton's method for the tilts, at many places at once.

Every tilt within the limits gives a valid bound, so nothing here needs to converge.
"""

import numpy as np

from boundcalc.numerics.numbers import Floats
from boundcalc.prediction.law.density import Density
from boundcalc.prediction.law.tilted import LARGEST_TAU

_LEAST_KAPPA, _LARGEST_KAPPA, _LARGEST_RHO = -1e12, 0.999, 40.0
_LONGEST_RHO_STEP = 4.0  # K is exponential in ρ, so a quadratic model of it reaches no further
_MOST_STEPS = 30
_NEGLIGIBLE = -1000.0


def _newton_step(rows: Floats, tilts: Floats, least: Floats, most: Floats) -> tuple[Floats, Floats]:
    """The step, with τ between its limits, and the fall in K that it promises."""
    _, d_tau, d_kappa, d_rho, tt, tk, kk, tr, kr, rr, _ = rows
    tau, kappa, rho = tilts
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
    fall = (d_rho * (d_rho / rr) + d_kappa * (d_kappa / kk)) / 2 - by_tau * (
        d_tau + tt * by_tau / 2
    )
    return np.array([by_tau, by_kappa, by_rho]), fall


def _within_limits(density: Density, tilts: Floats, least_scales: Floats, side: int) -> Floats:
    kappa = np.minimum(np.maximum(tilts[1], _LEAST_KAPPA), _LARGEST_KAPPA)
    least = -LARGEST_TAU if side < 0 else 0.0
    most = density.largest_tau(least_scales, kappa) if side > 0 else 0.0
    rho = np.minimum(np.maximum(tilts[2], -_LARGEST_RHO), _LARGEST_RHO)
    return np.array([np.minimum(np.maximum(tilts[0], least), most), kappa, rho])


def best_tilts(
    density: Density, places: Floats, least_scales: Floats, start: Floats, excess: float, side: int
) -> tuple[Floats, Floats]:
    """Tilts that make K small at each place, and that K.

    They stay valid from each place's least scale upwards. τ has the sign of `side`: 1 for the
    chance that the risk is above σ² + `excess`, −1 for below, and 0 for the whole law.
    """
    tilts = _within_limits(density, start, least_scales, side)
    rows = density.exponent(places, tilts, excess)
    if (is_bad := ~(rows[0] < 10) & tilts.any(axis=0)).any():
        tilts[:, is_bad] = 0
        rows[:, is_bad] = density.exponent(places[:, is_bad], tilts[:, is_bad], excess)
    exponents, live = rows[0].copy(), np.arange(len(least_scales))
    lengths = np.ones(len(live))
    for steps in range(_MOST_STEPS):
        now = tilts[:, live]
        largest = density.largest_tau(least_scales[live], now[1])
        least = (side < 0) * np.maximum(8 * now[0] - 2 * largest, -LARGEST_TAU)
        most = (side > 0) * (0.1 * now[0] + 0.9 * largest)
        step, fall = _newton_step(rows, now, least, most)
        # Far from the peak the density is negligible, and a rough optimum shows that.
        goes_on = lengths * fall > 0.01 + 0.02 * abs(rows[0])
        if steps >= 2:
            goes_on &= rows[0] > _NEGLIGIBLE
        if not goes_on.any():
            break
        trial = (now + lengths * step)[:, goes_on]
        live, rows, lengths = live[goes_on], rows[:, goes_on], lengths[goes_on]
        trial = _within_limits(density, trial, least_scales[live], side)
        tried = density.exponent(places[:, live], trial, excess)
        is_better = (tried[0] + tried[-1] < rows[0] + rows[-1]) & np.isfinite(tried).all(axis=0)
        rows = np.where(is_better, tried, rows)
        lengths = np.where(is_better, np.minimum(2 * lengths, 1), lengths / 4)
        tilts[:, live[is_better]], exponents[live] = trial[:, is_better], rows[0]
    return tilts, exponents
