"""A fit that sees only the first coordinates of a diagonal Σ.

The others are independent of those, so their part of Xw* is Gaussian noise, of variance Σ λ w*².
A w on the fitted coordinates has the same risk in that smaller, noisier model as in the whole.
"""

from dataclasses import dataclass

from boundcalc.errors import InputError
from boundcalc.model.spectrum.profiles import Blocks, aligned
from boundcalc.model.spectrum.whole import Spectrum, squares_of
from boundcalc.numerics.numbers import Real, as_count, mp, short

LEFT_OUT_ERROR = 1e-11  # relative: ten times what the sums aim at
FEATURES_NOTE = (
    "Only the first coordinates are fitted, as many as 'features' says, and every risk is that of "
    "the whole model. Σ, w* and every w then stand for those coordinates, and σ² for sigma² plus "
    "the variance of the signal that is left out, which is the least risk that a fit on them has."
)


@dataclass(frozen=True)
class Fitted:
    spectrum: Spectrum
    left_out: Real  # the variance of the signal on the other coordinates


def _cut(blocks: Blocks, place: int) -> tuple[Blocks, Blocks]:
    head: Blocks = []
    rest: Blocks = []
    for count, profile in blocks:
        taken = int(min(count, place))
        place -= taken
        if taken:
            head.append((taken, profile.part(0, taken)))
        if left := as_count(count - taken):
            rest.append((left, profile.part(taken, left)))
    return head, rest


def first_features(variances: Blocks, signal: Blocks, features: int) -> Fitted:
    aligned(variances, signal)  # refuses a signal that is too long
    if features > (dimension := sum(count for count, _ in variances)):
        raise InputError(
            f"features is {short(features)}, but Σ has only {short(dimension)} coordinates"
        )
    (variances, others), (signal, missed) = _cut(variances, features), _cut(signal, features)
    squares_of(missed)  # refuses a signal that is undefined somewhere
    left_out = Spectrum(others, missed).signal_energy if others else mp.zero
    if left_out == mp.inf:
        raise InputError(
            f"the signal after the first {short(features)} features has infinite variance, so "
            "every fit has infinite risk"
        )
    return Fitted(Spectrum(variances, signal), left_out)
