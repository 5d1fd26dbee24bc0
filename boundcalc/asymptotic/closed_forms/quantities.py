"""The closed form of each quantity of the paper's results, for an ℓp ball and a diagonal Σ.

A form may use other quantities. One with a `NoClosedForm` in it tells only how its quantity grows,
and that quantity keeps its name. So does a quantity that is not listed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sympy

from boundcalc import defaults
from boundcalc.asymptotic.closed_forms import blocks
from boundcalc.asymptotic.closed_forms.blocks import SymbolicBlock
from boundcalc.asymptotic.closed_forms.functions import BigO, ChiMean, Unknown
from boundcalc.asymptotic.closed_forms.hypotheses import Hypotheses
from boundcalc.errors import InputError
from boundcalc.expressions.orders import HALF, i, n
from boundcalc.theorems import isotropic, paper, quantities as named
from boundcalc.theorems.quantities import R_B, R, r, rad, trace, width


@dataclass(frozen=True, kw_only=True)
class SplitFamily:
    """`signal` has the sizes of w*'s coordinates. `ball` is None if B is to keep its name."""

    p: sympy.Expr
    variances: Sequence[SymbolicBlock]
    signal: Sequence[SymbolicBlock]
    k: sympy.Expr
    tail: Sequence[SymbolicBlock]
    sigma: sympy.Expr
    delta: sympy.Expr
    ball: sympy.Expr | None
    hypotheses: Hypotheses

    @property
    def q(self) -> sympy.Expr:
        """The dual norm's exponent."""
        return sympy.oo if self.p == 1 else 1 / (1 - 1 / self.p)

    @property
    def is_flat(self) -> bool:
        return all(s.value == self.tail[0].value and not s.value.has(i) for s in self.tail)

    @property
    def unknown(self) -> sympy.Expr:
        """Some function of Σ₂."""
        return Unknown(*(block.unknown for block in self.tail))

    def total(
        self, power: sympy.Expr | int, of: Sequence[SymbolicBlock] | None = None
    ) -> sympy.Expr:
        """Σ λ^power, over Σ₂ unless other blocks are given."""
        return blocks.power_sum(self.tail if of is None else of, sympy.S(power), self.hypotheses)

    def largest(self, of: Sequence[SymbolicBlock]) -> sympy.Expr:
        tops = [block.extreme(1) for block in of] or [sympy.S.Zero]
        return (
            Unknown(*tops) if any(t.has(Unknown) for t in tops) else self.hypotheses.largest(tops)
        )


def _rank(family: SplitFamily) -> sympy.Expr:
    counts = [block.count for block in family.variances]
    return sympy.oo if sympy.oo in counts else sympy.Add(*counts)


def _signal_norm(family: SplitFamily) -> sympy.Expr:
    if family.p is sympy.oo:
        return family.largest(family.signal)
    return family.total(family.p, family.signal) ** (1 / family.p)


def _signal_in_tail(family: SplitFamily) -> sympy.Expr:
    products = blocks.products(family.tail, family.signal, family.hypotheses)
    return sympy.sqrt(family.total(1, list(products)))


def _radius(family: SplitFamily) -> sympy.Expr:
    if family.q >= 2:
        return sympy.sqrt(family.largest(family.tail))
    power = family.q / (2 - family.q)  # by Hölder's inequality
    return family.total(power) ** (1 / (2 * power))


def _width(family: SplitFamily) -> sympy.Expr:
    q = family.q
    if q is sympy.oo:
        return _mean_maximum(family)
    moment = 2 ** (q / 2) * sympy.gamma((q + 1) / 2) / sympy.sqrt(sympy.pi)  # E|H|^q
    powers = family.total(q / 2)
    if q == 1:
        return moment * powers
    if q == 2 and family.is_flat:
        return sympy.sqrt(family.tail[0].value) * ChiMean(family.total(0))
    # E X^(1/q) is (E X)^(1/q), up to the order of X's relative variance.
    return (moment * powers) ** (1 / q) * (1 + BigO(family.total(q) / powers**2))


def _mean_maximum(family: SplitFamily) -> sympy.Expr:
    """Each flat block's maximum is within O(rad) of its mean, so the largest mean is too."""
    if any(block.count is sympy.oo and block.slope == 0 for block in family.tail):
        raise InputError(blocks.DIVERGES)
    if any(block.value.has(i) for block in family.tail):
        return family.unknown
    means = [
        sympy.sqrt(2 * block.value * log) * (1 + BigO(sympy.log(2 + log) / log))
        for block in family.tail
        if (log := sympy.log(block.count)).has(n)
    ]
    if not means:
        return family.unknown
    return sympy.Max(*means, evaluate=False) + BigO(rad) if family.tail[1:] else means[0]


def _subgradient_is_constant(family: SplitFamily) -> bool:
    """Whether ‖v*‖_Σ₂ = rad at every H."""
    return family.q == 1 or (family.is_flat and family.p in (1, 2))


def _euclidean_spread(family: SplitFamily) -> sympy.Expr:
    """The relative deviation of HᵀΣ₂²H. That of HᵀΣ₂H is no larger, by Hölder's inequality."""
    return BigO(family.total(4) ** HALF / family.total(2))


def _rank_R(family: SplitFamily) -> sympy.Expr:
    if _subgradient_is_constant(family):
        return r
    return R_B / (1 + _euclidean_spread(family)) if family.p == 2 else family.unknown


def _epsilon_1(family: SplitFamily) -> sympy.Expr:
    if _subgradient_is_constant(family):
        return sympy.S.Zero
    if family.p == 1:  # b = rad, which turns (1 + ε₁)² n/R into n/r
        return sympy.sqrt(R / r) - 1
    if family.p == 2 and not family.delta.has(n):
        return _euclidean_spread(family)
    return Unknown(family.unknown, family.delta)


def _support(family: SplitFamily) -> sympy.Expr:
    return sympy.Add(*(block.count for block in family.signal)) if family.signal else sympy.S.One


def _off_support(family: SplitFamily) -> sympy.Expr:
    """For the results on isotropic features, whose split is always 0."""
    if family.p != 1 or not family.is_flat or _rank(family) is sympy.oo:
        raise InputError("this result needs the ℓ1 norm, and finitely many equal variances")
    return _rank(family) - _support(family)


def _width_off_support(family: SplitFamily) -> sympy.Expr:
    others = replace(family.tail[0], first=sympy.S.One, last=_off_support(family))
    return _mean_maximum(replace(family, tail=[others]))


FORMS: dict[sympy.Symbol, Callable[[SplitFamily], sympy.Expr | int]] = {
    named.delta: lambda family: family.delta,
    named.sigma: lambda family: family.sigma,
    named.B: lambda family: Unknown(0) if family.ball is None else family.ball,
    named.C1: lambda _: defaults.C1,
    named.C2: lambda _: defaults.C2,
    isotropic.C3: lambda _: defaults.C3,
    isotropic.support: _support,
    isotropic.off_support: _off_support,
    isotropic.width_off_support: _width_off_support,
    isotropic.signal_deviation: _signal_in_tail,
    named.k: lambda family: family.k,
    named.rank: _rank,
    named.signal: _signal_norm,
    named.euclidean_signal: _signal_norm,
    named.signal_in_tail: _signal_in_tail,
    trace: lambda family: family.total(1),
    named.whole_trace: lambda family: family.total(1, family.variances),
    named.r_B: lambda family: trace / family.largest(family.tail),
    R_B: lambda family: trace**2 / family.total(2),
    width: _width,
    rad: _radius,
    r: lambda family: (width / _radius(family)) ** 2,
    R: _rank_R,
    paper.epsilon_1: _epsilon_1,
    paper.epsilon_2: lambda _: 0,  # projecting on coordinates never lengthens a vector
}
