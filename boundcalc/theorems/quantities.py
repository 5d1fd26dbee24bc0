"""The symbols that several statements share, each with its meaning and how it is computed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import sympy

from boundcalc import defaults
from boundcalc.model.spectrum.tail import Tail
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, mp
from boundcalc.theorems.assumptions import assumption
from boundcalc.theorems.context import SplitContext
from boundcalc.theorems.symbols import Declaration, declare, quantity, register, variant

_given = partial(declare, of_split=False)
_AT_MOST = "an absolute constant, at most "

n = register(
    sympy.Symbol("n", positive=True),  # the same as in a user's formula, and so in every rate
    Declaration(text="n", latex="n", compute=lambda context: context.instance.n, of_split=False),
)
delta = _given("delta", "δ", r"\delta", compute=lambda context: context.delta)
sigma = _given("sigma", "σ", r"\sigma", compute=lambda context: context.instance.measured_sigma)
B = _given("B", "B", "B", compute=lambda context: context.results.radius())
C1 = _given(
    "C_1", "C₁", "C_1", f"{_AT_MOST}{defaults.C1}", compute=lambda context: context.constants.c1
)
C2 = _given(
    "C_2", "C₂", "C_2", f"{_AT_MOST}{defaults.C2}", compute=lambda context: context.constants.c2
)
rank = _given(
    "rank",
    "rank Σ",
    r"\operatorname{rank}(\Sigma)",
    compute=lambda context: context.instance.floor.rank,
)
penalty = _given(
    "penalty",
    "penalty",
    r"\mathrm{penalty}",
    compute=lambda context: context.instance.estimator.penalty,
)
k = declare("k", "k", r"\operatorname{rank}(\Sigma_1)", compute=lambda context: context.k)

risk = declare("risk", "L(ŵ)", r"L(\hat w)")
norm = declare("norm", "‖ŵ‖", r"\lVert \hat w \rVert")
euclidean_norm = declare("euclidean_norm", "‖ŵ‖₂", r"\lVert \hat w \rVert_2")
worst_in_set = declare("worst_in_set", "sup L(w)", r"\sup_{w \in \mathcal{K},\, Xw = Y} L(w)")
worst_in_ball = declare("worst_in_ball", "sup L(w)", r"\sup_{\lVert w \rVert \le B,\, Xw = Y} L(w)")
worst_in_euclidean_ball = declare(
    "worst_in_euclidean_ball", "sup L(w)", r"\sup_{\lVert w \rVert_2 \le B,\, Xw = Y} L(w)"
)


def _of_tail(measure: Callable[[Tail], Measured]) -> Callable[[SplitContext], Measured]:
    return lambda context: context.either(lambda geometry: measure(geometry.tail))


def _rank_R(context: SplitContext) -> Measured:
    # ε contains (1 + ε₁)²/R = b²/width², in which the costly E‖v*‖ cancels. So a search uses rad.
    rank_R = context.floor.rank_r if context.searching else context.floor.rank_R
    return rank_R.within(context.instance.variance_error)


def _signal_in_tail(context: SplitContext) -> Real:
    return mp.sqrt(context.ceiling.tail.signal_energy * (1 + context.instance.variance_error))


signal = quantity(
    "signal_norm",
    "‖w*‖",
    r"\lVert w^* \rVert",
    compute=lambda context: context.geometry_cache.signal_norm,
    of_split=False,
)
euclidean_signal = variant(signal, "signal_l2", text="‖w*‖₂", latex=r"\lVert w^* \rVert_2")
signal_in_tail = quantity(
    "signal_in_tail", "‖w*‖_Σ₂", r"\lVert w^* \rVert_{\Sigma_2}", compute=_signal_in_tail
)
projected_signal = quantity(
    "projected_signal",
    "‖Pw*‖₂",
    r"\lVert P w^* \rVert_2",
    compute=lambda context: mp.sqrt(context.floor.tail.signal_mass),
)
width = quantity(
    "width",
    "width",
    r"\mathbb{E} \lVert \Sigma_2^{1/2} H \rVert_*",
    "the Gaussian width of the unit ball: the mean dual norm of Σ₂^½H, with H standard normal",
    compute=lambda context: context.either(lambda geometry: geometry.width),
)
rad = quantity(
    "rad",
    "rad",
    r"\sup_{\lVert w \rVert \le 1} \lVert w \rVert_{\Sigma_2}",
    "the largest ‖w‖_Σ₂ in the unit ball",
    compute=lambda context: context.either(lambda geometry: geometry.radius),
)
r = quantity(
    "r",
    "r",
    r"r_{\lVert \cdot \rVert}(\Sigma_2)",
    "the effective rank (width/rad)²",
    compute=lambda context: context.either(lambda geometry: geometry.rank_r),
    reported_with=(rad,),
)
R = quantity(
    "R",
    "R",
    r"R_{\lVert \cdot \rVert}(\Sigma_2)",
    "the effective rank (width/E‖v*‖_Σ₂)², with v* the dual norm's least subgradient at Σ₂^½H",
    compute=_rank_R,
)
trace = quantity(
    "trace", "Tr Σ₂", r"\operatorname{Tr}(\Sigma_2)", compute=_of_tail(lambda t: t.power_sum(1))
)
whole_trace = quantity(
    "whole_trace",
    "Tr Σ",
    r"\operatorname{Tr}(\Sigma)",
    compute=lambda context: _of_tail(lambda tail: tail.power_sum(1))(replace(context, k=0)),
)
r_B = quantity(
    "r_B",
    "r_B",
    r"r(\Sigma_2)",
    "Bartlett et al.'s effective rank Tr Σ₂/‖Σ₂‖",
    compute=_of_tail(lambda tail: tail.bartlett_r),
)
R_B = quantity(
    "R_B",
    "R_B",
    r"R(\Sigma_2)",
    "Bartlett et al.'s effective rank (Tr Σ₂)²/Tr(Σ₂²)",
    compute=_of_tail(lambda tail: tail.bartlett_R),
)

# Most results assume these: interpolators exist, and the quantities mean something.
INTERPOLABLE = assumption(sympy.Ge(rank, n, evaluate=False), "no interpolator exists")
STANDING = (
    INTERPOLABLE,
    assumption(sympy.Gt(width, 0, evaluate=False), "the split leaves no variance in Σ₂"),
    assumption(sympy.Lt(width, sympy.oo, evaluate=False), "Σ's variances decay too slowly"),
)
FINITE_SIGNAL = assumption(sympy.Lt(signal, sympy.oo, evaluate=False), "w* has an infinite norm")
CANNOT_ABSORB = "too few directions in Σ to absorb the noise"  # why most norm bounds fail
