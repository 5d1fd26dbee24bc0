"""The limit of the predicted risk of basis pursuit, for isotropic features and a sparse signal."""

import sympy

from boundcalc.asymptotic.algebra.positions import size, unrounded
from boundcalc.asymptotic.algebra.series import expand
from boundcalc.asymptotic.outcome.record import Outcome, kind_of
from boundcalc.asymptotic.sequences.blocks import BlockVector, paired
from boundcalc.asymptotic.sequences.quantities import power_sum
from boundcalc.asymptotic.statement import Family
from boundcalc.expressions.orders import LINEAR, ONE, ZERO, i, log_of_count, n

_THRESHOLD = "It is the limit of the soft-threshold prediction, which `predict` gives at each n."
_KNOWN = (
    " Wang, Donhauser and Yang (AISTATS 2022) prove an excess of order σ²/log(d/n) for a sparse "
    "signal, under conditions that are not checked here."
)
_DENSE = Outcome(
    reason="The signal is not sparse enough for the limit of the prediction to be known."
)


def is_isotropic(spectrum: BlockVector) -> bool:
    values = {value for value, _, _ in spectrum.nonzero_blocks}
    return len(values) == 1 and not values.pop().has(i) and spectrum.support is not sympy.oo


def basis_pursuit(family: Family) -> Outcome:
    """For rank Σ > n. docs/theory/outcomes.md derives the three regimes of d/n."""
    d, sigma = family.spectrum.support, family.noise
    spare, log = size(d - n), log_of_count(size(d) / LINEAR)
    sparsity = size(family.signal.support) if family.signal.runs else ZERO
    if sparsity >= LINEAR:
        return _DENSE
    if sigma == ZERO:
        zero = sympy.S.Zero
        recovered = Outcome(kind="benign", limit=zero, rate=zero, reason=_THRESHOLD)
        return recovered if sparsity * log < LINEAR else _DENSE
    # A coordinate of the signal costs its energy, or the squared threshold if that is less.
    cap = (sigma**2 * log / LINEAR).as_expr()
    costs = paired(family.spectrum, family.signal, lambda v, w: v * w**2 * cap / (v * w**2 + cap))
    if (cost := power_sum(costs, 1)) >= sigma**2:
        return _DENSE
    square, reason = family.sigma**2, _THRESHOLD
    if spare > LINEAR:
        excess, limit, reason = max(sigma**2 / log, cost), expand(square).limit, reason + _KNOWN
    elif spare == LINEAR:
        ratio = expand(unrounded(d) / n).limit
        t = sympy.erfinv(1 - 1 / ratio)  # the threshold, over √2
        slack = 2 * t * (ratio * sympy.exp(-(t**2)) / sympy.sqrt(sympy.pi) - t)
        excess, limit = sigma**2, expand(square).limit / slack
    else:
        excess = sigma**2 * LINEAR / spare
        limit = sympy.oo if excess > ONE else expand(square * n / (d - n)).limit
    return Outcome(kind=kind_of(excess), limit=limit, rate=excess.as_expr(), reason=reason)
