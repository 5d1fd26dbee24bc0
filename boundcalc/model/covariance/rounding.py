"""How coarsely a user's numbers were rounded, judged from the numbers themselves."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from boundcalc.errors import InputError
from boundcalc.model.covariance.given import SampleLimit

FLOAT64 = 2.0**-52
FLOAT32 = 2.0**-22  # four roundings: such numbers were usually computed in float32 as well
DECOMPOSED_IN_FLOAT32 = 1e-6  # the noise that this leaves, beside the largest eigenvalue
SIX_DIGITS = 5e-6
# Rounding errs both ways, so negative eigenvalues show how large the spurious positive ones are.
NOISE_MARGIN = 3.0
_SAMPLE = 2000
_FEW_VALUES = 20


@dataclass(frozen=True)
class Rounding:
    """A number x may be off by `relative`·|x| or by `absolute`, whichever is larger."""

    relative: float
    absolute: float
    coarser: float = 0.0  # the relative error, if fewer than six digits seem to have been printed


def rounding_of(values: np.ndarray) -> Rounding:
    """The rounding that the digits of a table show, never coarser than six printed digits."""
    nonzero = values[values != 0]
    if nonzero.size == 0:
        return Rounding(FLOAT64, 0.0)
    if nonzero.size > _SAMPLE:
        # A regular stride could land on the diagonal, or on one column, every time.
        nonzero = np.random.default_rng(0).choice(nonzero, _SAMPLE)
        nonzero = np.concatenate([nonzero, np.diag(np.atleast_2d(values))[:_SAMPLE]])
    printed = [Decimal(repr(value)).normalize().as_tuple() for value in nonzero.tolist()]
    digits = max(len(number.digits) for number in printed)
    decimals = max(-int(number.exponent) for number in printed)

    relative = min(max(5 * 10.0**-digits, FLOAT64), SIX_DIGITS)
    fits_24_bits = np.all(np.frexp(nonzero)[0] * 2**24 % 1 == 0)
    if fits_24_bits or digits <= 9:  # a float32 prints with at most nine digits
        relative = max(relative, FLOAT32)
    if digits < 6 and np.unique(nonzero).size <= _FEW_VALUES:
        relative = FLOAT64  # typed or constructed, like 1 and 1.0001, rather than printed
    coarser = 5 * 10.0**-digits if digits < 6 and relative > FLOAT64 else 0.0
    # As "%.6f" prints. Fewer decimals, or short numbers such as 2e-6, are taken as meant.
    fixed_point = decimals >= 6 and digits >= 4
    return Rounding(relative, 0.5 * 10.0**-decimals if fixed_point else 0.0, coarser)


def resolution(size: int) -> float:
    """What a decomposition of a matrix of this size cannot resolve, as a share of its norm."""
    return max(size, 16) * FLOAT64


def span(values: np.ndarray) -> str:
    low, high = f"{values.min():.3g}", f"{values.max():.3g}"
    sizes = f"equal to {low}" if low == high else f"from {low} to {high}"
    return f"{sizes} ({values.size} of them)"


def noise_note(values: np.ndarray, name: str) -> str:
    return (
        f"{name}: the eigenvalues {span(values)} cannot be told from rounding noise. They do "
        "not count towards the rank, but count in full wherever they make a bound larger."
    )


def rank_in_doubt(doubtful: np.ndarray, rank: int, name: str) -> SampleLimit:
    """The n at which it matters whether these eigenvalues are real. Beyond them, they
    change the risk of least squares by less than a tenth."""
    count = len(doubtful)
    message = (
        f"{name} has rank {rank - count:,} without the eigenvalues {span(doubtful)}, which "
        "rounding could have made out of 0, and at this n that matters. If they are noise, set "
        "them to 0, or save more digits. Or --as-is takes them as real."
    )
    return SampleLimit(rank - count, rank + 10 * count, message)


def require_some_variance(has_variance: bool | np.bool_, name: str) -> None:
    if not has_variance:
        raise InputError(f"{name} gives Σ = 0: no direction has a variance above rounding.")
