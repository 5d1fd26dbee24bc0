"""Quantiles of the standard laws, bounded from outside, at any size and any level.

Levels are given as logarithms, since they can be far below the smallest float.
"""

import math
from functools import lru_cache

from scipy import special

from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Count, mp

UPPER, LOWER = 1, -1
_TABULATED_DEGREES = 10**5  # scipy's lower quantiles are wrong for many more degrees than this
_LOG_SMALLEST_LEVEL = -700.0


def normal_upper(log_level: float) -> float:
    """The z that a standard normal variable exceeds with the level's probability."""
    return float(-special.ndtri_exp(log_level))


def deviation(log_level: float) -> float:
    """t with exp(−t²/2) = level: how far a 1-Lipschitz function of a Gaussian can stray."""
    return math.sqrt(-2 * log_level)


def _log_ratio(root: float) -> float:
    """The w with the sign of `root` at which 2(eʷ − 1 − w) = root²."""
    if abs(root) < 1e-3:
        return root * (1 - root / 6 + root**2 / 36 - root**3 / 270)
    half = root**2 / 2
    w = math.log1p(half + root) if root > 0 else max(-1 - half, root - half)
    for _ in range(60):
        step = (math.expm1(w) - w - half) / math.expm1(w)
        w -= step
        if abs(step) < 1e-12 * abs(w):
            break
    return w


@lru_cache(maxsize=1024)
def chi_square(degrees: Count, log_level: float, side: int) -> Measured:
    """A point beyond which, on that side, χ² has at most the level's probability."""
    shape = float(min(degrees, 1e300)) / 2  # fewer degrees only widen the relative deviation
    if degrees <= _TABULATED_DEGREES:
        if log_level > _LOG_SMALLEST_LEVEL:
            invert = special.gammainccinv if side == UPPER else special.gammaincinv
            if (point := 2 * float(invert(shape, math.exp(log_level)))) > 1e-290:
                return Measured(mp.mpf(point), "exact χ² quantile", 1e-13)
        w = _log_ratio(side * deviation(log_level) / math.sqrt(shape))
        return Measured(degrees * mp.exp(w), "Chernoff bound on χ²")
    # The r* formula of Barndorff-Nielsen (1986) errs by less than shape^(−3/2) in z.
    z = side * (normal_upper(log_level) + shape**-1.5) / math.sqrt(shape)
    root = z
    for _ in range(4):
        w = _log_ratio(root)
        correction = 1 / 3 if abs(root) < 1e-5 else math.log(math.expm1(w) / root) / root
        root = z - correction / shape
    error = min(1e-9, (2 / shape) ** 2 + 1e-12 * abs(root))
    return Measured(degrees * mp.exp(_log_ratio(root)), "saddlepoint χ² quantile", error)


@lru_cache(maxsize=1024)
def least_singular_value(rows: int, columns: int, log_level: float) -> Measured:
    """A lower quantile of the least singular value of a standard Gaussian matrix."""
    if columns > rows:
        return Measured(mp.zero, "more columns than rows")
    # Davidson and Szarek (2001), Theorem II.13.
    by_concentration = mp.sqrt(rows) - mp.sqrt(columns) - deviation(log_level)
    # The Wishart density gives P(λ_min ≤ x) ≤ C·P(χ²_{rows−columns+1} ≤ x).
    # docs/theory/proofs.md derives it.
    log_factor = special.betaln((rows + 1) / 2, 0.5)
    log_factor -= special.betaln(columns / 2, (rows - columns + 2) / 2)
    log_factor = max(0.0, float(log_factor)) * (1 + 1e-9)
    by_density = chi_square(rows - columns + 1, log_level - log_factor, LOWER).sqrt()
    if by_density.value > by_concentration:
        return Measured(by_density.value, "bound from the Wishart density")
    return Measured(by_concentration, "Davidson-Szarek bound")


def tighter(side: int, *bounds: Measured) -> Measured:
    """The best of several bounds from that side."""
    return min(bounds, key=lambda bound: side * bound.value)
