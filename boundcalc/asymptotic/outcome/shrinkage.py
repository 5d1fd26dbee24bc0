"""The orders in the ℓ2 prediction, for rank Σ > n. docs/outcomes.md derives them.

With s = λ/(λ + θ) and Σ s = n, the predicted risk is (σ² + b)/(1 − Γ), where Γ = Σ s²/n and
b = Σ (1 − s)² λ w*².
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy

from boundcalc.asymptotic.algebra.positions import round_down, size
from boundcalc.asymptotic.algebra.terms import Term
from boundcalc.asymptotic.sequences.blocks import Vector, paired
from boundcalc.asymptotic.sequences.quantities import power_sum
from boundcalc.asymptotic.sequences.ramps import Ramp
from boundcalc.asymptotic.sequences.tails import divide, divide_at, tail
from boundcalc.asymptotic.statement import Reading
from boundcalc.expressions.constants import Undecided
from boundcalc.expressions.orders import HALF, LINEAR, ONE, ZERO, Order, n

Measure = Callable[[Sequence[Ramp], int, Order], Order]

_BALANCING_STEPS = 6


@dataclass(frozen=True)
class Shrinkage:
    theta: Order
    gamma: Order
    slack: Order  # 1 − Γ


def fine(ramps: Sequence[Ramp], power: int, scale: Order) -> Order:
    """The order of a sum of powers, over a scale."""
    return power_sum(ramps, power) / scale


def coarse(ramps: Sequence[Ramp], power: int, scale: Order) -> Order:
    """An order on the same side of 1 as `fine`. No two ramps are compared, so that a region has no
    boundary where only the rate changes."""
    orders = [fine([ramp], power, scale) for ramp in ramps]
    sides = [o if o.extreme or o == ONE else LINEAR if o > ONE else ZERO for o in orders]
    return max(sides, default=ZERO)


def shrinkage(variances: Sequence[Ramp], measure: Measure) -> Shrinkage:
    with suppress(Undecided):
        theta = power_sum(tail(variances, round_down(n / 2)), 1) / LINEAR
        gamma = measure(kept(variances, theta), 2, LINEAR)
        if gamma < ONE:
            return Shrinkage(theta, gamma, ONE)
    theta, moved = _balance(*divide(variances, n))
    gamma = ONE if moved < LINEAR else measure(kept(variances, theta), 2, LINEAR)
    return Shrinkage(theta, gamma, moved / LINEAR)


def slack_vanishes(spectrum: Vector) -> bool:
    """A test for 1 − Γ → 0 that needs no θ. False proves nothing."""
    if spectrum.support is not sympy.oo and size(spectrum.support - n) < LINEAR:
        return True
    with suppress(Undecided):
        head, rest = divide(spectrum.ramps, n)
        return coarse(shed(head, power_sum(rest, 1) / LINEAR), 1, LINEAR) < ONE
    return False


def _balance(head: list[Ramp], rest: list[Ramp]) -> tuple[Order, Order]:
    """The θ at which Σ (1 − s) over the n largest variances has the order of Σ s over the others,
    and that order. A guess is accepted only once it has been put back in."""
    theta, last = _first_guess(head, rest), None
    for _ in range(_BALANCING_STEPS):
        gained, lost = power_sum(kept(rest, theta), 1), power_sum(shed(head, theta), 1)
        if gained == lost:
            return theta, gained
        ratio, power = gained / lost, sympy.S.One
        if last is not None and ratio != last[1]:
            # A secant step in logarithms, which is exact for a power law.
            (run_order, run), (fall_order, fall) = (
                (theta / last[0]).log()[0],
                (last[1] / ratio).log()[0],
            )
            power = sympy.cancel(run / fall) if run_order == fall_order else power
        theta, last = theta * ratio**power, (theta, ratio)
    raise Undecided("the order of θ, the ridge that interpolation amounts to")


def _first_guess(head: list[Ramp], rest: list[Ramp]) -> Order:
    """Right if θ lies inside no ramp. Above the n-th variance, the others count by their trace
    alone, and below it the head counts by Σ 1/λ alone."""
    inverses = [_inverse(ramp) for ramp in head]
    trace, inverse = power_sum(rest, 1), power_sum(inverses, 1)
    if trace / inverse >= min(ramp.lower for ramp in head) ** 2:
        return min(
            max(trace / size(ramp.count), (trace / power_sum([ramp], 1)) ** HALF)
            for ramp in inverses
        )
    return max(
        min(size(ramp.count) / inverse, (power_sum([ramp], 1) / inverse) ** HALF) for ramp in rest
    )


def _inverse(ramp: Ramp) -> Ramp:
    return replace(ramp, term=ramp.term**-1)


def kept(variances: Sequence[Ramp], theta: Order) -> list[Ramp]:
    """The orders of s, which are those of min(1, λ/θ). Each ramp keeps λ as its value."""
    large, small = divide_at(variances, theta)
    return [*map(_unit, large), *(_over(ramp, theta) for ramp in small)]


def shed(variances: Sequence[Ramp], theta: Order) -> list[Ramp]:
    """The orders of 1 − s."""
    large, small = divide_at(variances, theta)
    return [*(_inverse(_over(ramp, theta)) for ramp in large), *map(_unit, small)]


def lesser_shares(variances: Sequence[Ramp], theta: Order) -> tuple[list[Ramp], list[Ramp]]:
    """The orders of 1 − s for variances above θ, and of s for those below."""
    large, small = divide_at(variances, theta)
    return [_inverse(_over(ramp, theta)) for ramp in large], [_over(ramp, theta) for ramp in small]


def _unit(ramp: Ramp) -> Ramp:
    return replace(ramp, term=Term.of_scale(ONE))


def _over(ramp: Ramp, theta: Order) -> Ramp:
    return replace(ramp, term=ramp.term / Term.of_scale(theta))


def missed(reading: Reading, theta: sympy.Expr) -> list[Ramp]:
    """The terms of b."""
    return paired(reading.spectrum, reading.signal, lambda v, w: v * (w * theta / (v + theta)) ** 2)
