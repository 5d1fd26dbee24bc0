"""The law of the noise. X can be rotated, so an interpolator's law depends on ‖ξ‖₂ alone."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from boundcalc.errors import InputError, did_you_mean
from boundcalc.expressions.enclosure import constant_value
from boundcalc.expressions.parser import parse_expression, quoted
from boundcalc.numerics.intervals import Undefined
from boundcalc.numerics.numbers import Floats, Real, mp, short
from boundcalc.numerics.quantiles import LOWER, UPPER, chi_square

LAWS = ("gaussian", "rademacher", "uniform", "laplace", "student:NU", "subgaussian:K")
_ROOT_3 = math.sqrt(3)


@dataclass(frozen=True)
class Noise:
    """Independent entries of variance σ². `shape` is Student's ν, or the K with which
    E exp(tξ) ≤ exp(Kσ²t²/2)."""

    law: str = "gaussian"
    shape: float | None = None

    @property
    def text(self) -> str:
        return self.law if self.shape is None else f"{self.law}:{self.shape:.15g}"

    @property
    def is_gaussian(self) -> bool:
        return self.law == "gaussian"

    @property
    def has_fixed_length(self) -> bool:
        return self.law == "rademacher"

    def squared_length(self, n: int, log_level: float, side: int) -> Real:
        """A point beyond which, on that side, ‖ξ‖₂²/σ² has at most the level's probability."""
        if self.is_gaussian:
            return chi_square(n, log_level, side).ends[side == UPPER]
        deviation = 0 if self.has_fixed_length else _deviation(self, n, -log_level, side)
        return n * max(1 + side * mp.mpf(deviation), mp.zero)


def parse_noise(typed: object) -> Noise:
    if isinstance(typed, Noise):
        return typed
    if not isinstance(typed, str):
        raise InputError(f"the noise is the name of a law, one of {', '.join(LAWS)}. σ is --sigma")
    law, colon, shape = (part.strip() for part in typed.partition(":"))
    law, forms = law.lower().replace("-", ""), {form.partition(":")[0]: form for form in LAWS}
    if law not in forms:
        hint = "Its deviation is --sigma." if law[:1].isdigit() else did_you_mean(law, LAWS)
        raise InputError(f"there is no noise law {quoted(typed)}. {hint}")
    if bool(colon) != (":" in forms[law]):
        raise InputError(f"write this noise as {forms[law]}, not {quoted(typed)}")
    if not colon:
        return Noise(law)
    node = parse_expression(shape, f"the shape of {forms[law]}").node
    try:
        value = mp.nan if node.names else constant_value(node)
    except Undefined:
        value = mp.nan
    if law == "student" and not 4 < float(value) <= 1e6:
        raise InputError(f"student:NU needs a number above 4, and up to 1e6, not {quoted(shape)}")
    if law == "subgaussian" and not 1 <= value <= 1e100:
        raise InputError(
            f"subgaussian:K needs a number from 1 to {short(1e100)}, not {quoted(shape)}"
        )
    return Noise(law, float(value))


def _squares(noise: Noise) -> tuple[float, float, Callable[[Floats], Floats]]:
    """Var ξ² at σ = 1, the largest |ξ| that matters, and the density of |ξ| up to a factor."""
    if noise.law == "uniform":
        return 0.8, _ROOT_3, np.ones_like
    if noise.law == "laplace":
        return 5.0, 200.0, lambda x: np.exp(-math.sqrt(2) * x)
    nu = noise.shape or math.inf
    return 2 + 6 / (nu - 4), 1e30, lambda x: np.exp(-(nu + 1) / 2 * np.log1p(x**2 / (nu - 2)))


@lru_cache(maxsize=256)
def _deviation(noise: Noise, n: int, log_odds: float, side: int) -> float:
    """How far the mean of ξ²/σ² strays from 1, except with probability exp(−`log_odds`)."""
    if noise.law == "subgaussian":  # Bernstein's inequality above, and Maurer's below
        return (noise.shape or 1) * (
            math.sqrt(32 * log_odds / n) + 2 * log_odds / n * (side == UPPER)
        )
    variance, most, density = _squares(noise)
    cantelli = (
        math.sqrt(variance / n * math.expm1(log_odds))
        if log_odds < 700
        else mp.exp(log_odds / 2) * mp.sqrt(variance / n)
    )
    if side == UPPER and noise.law != "uniform":  # then ξ² has no generating function
        return cantelli * (1 + 1e-12)
    places, weights = np.polynomial.legendre.leggauss(12)
    logs = math.log(most) - (np.arange(4 * (math.log(most) + 40))[:, None] + (places + 1) / 2) / 4
    sizes = np.exp(logs).ravel()
    masses = sizes * density(sizes) * np.resize(weights, len(sizes))
    # Chernoff's bound holds at every tilt, so the best on a grid is safe.
    tilts = math.sqrt(2 * log_odds / (n * min(variance, 5))) * 2.0 ** np.arange(-6, 8, 0.125)
    tilts = np.minimum(tilts, 5 if side == UPPER else 300)
    # The cumulant needs exp(x) − 1 − x, which a series gives where it would cancel.
    x = np.outer(side * tilts, sizes**2 - 1)
    near = np.clip(x, -1, 1)
    remainders = np.where(abs(x) < 1e-3, near**2 * (0.5 + near / 6 + near**2 / 23), np.expm1(x) - x)
    cumulants = np.log1p(remainders @ masses / masses.sum())
    chernoff = float(np.min((cumulants + log_odds / n) / tilts)) * (1 + 1e-8)
    return min(cantelli * (1 + 1e-12), chernoff, 1.0 if side == LOWER else 2.0)
