"""This project's own bounds: the paper's argument, with quantiles in place of its constants.

They are proved in docs/theory/proofs.md.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import sympy
from sympy import Eq, Gt, Le, evaluate, sqrt

from boundcalc.geometry.laws.excess import estimated_quantile, sampled_quantile
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, log_float, mp
from boundcalc.numerics.quantiles import (
    LOWER,
    UPPER,
    chi_square,
    least_singular_value,
    normal_upper,
)
from boundcalc.theorems.assumptions import assumption
from boundcalc.theorems.claims import Theorem
from boundcalc.theorems.context import SplitContext
from boundcalc.theorems.quantities import (
    CANNOT_ABSORB,
    B,
    delta,
    euclidean_norm,
    euclidean_signal,
    k,
    n,
    norm,
    projected_signal,
    risk,
    sigma,
    signal,
    signal_in_tail,
    worst_in_set,
)
from boundcalc.theorems.requirements import DIRECTIONS, EUCLIDEAN, NORM, NOT_EUCLIDEAN
from boundcalc.theorems.symbols import declare, quantity, variant

_OURS: dict[str, Any] = {
    "citation": "derived by boundcalc; not in the paper",
    "in_paper": False,
    "estimators": ("interpolator",),
}
_ANY_SPLIT = "Take any split Σ = Σ₁ ⊕ Σ₂, with k = rank Σ₁"
_LEAST = "Let ŵ be the interpolator of least norm."
_TOO_FEW = "too few samples for this split"
_JOINTLY = "The probability is over the data and the draws together."


def _dual_quantile(context: SplitContext, level: Real, side: int) -> Measured:
    geometry = context.ceiling if side == UPPER else context.floor
    # It may have been built on the width, or on the same sums.
    error = 0 if context.searching else geometry.width.error + context.instance.variance_error
    return geometry.quantile(log_float(level), side).within(error)


def _subgradient(context: SplitContext, level: Real) -> Measured:
    error = 0 if context.searching or context.floor.bounds_are_sure else context.floor.width.error
    bound = context.floor.subgradient_bound(log_float(level))
    return bound.within(error + context.instance.variance_error)


def _psi(context: SplitContext, q: Real, level: Real) -> Measured:
    arguments = context.floor.directions, context.floor.tail, q, log_float(level)
    if context.searching:
        return estimated_quantile(*arguments)
    return sampled_quantile(*arguments, context.floor.sampling)


# What each quantile is, whatever its level: its text, its LaTeX, its meaning, and its value.
_OF_DUAL = "η quantile of the dual norm of Σ₂^½H, with H standard normal"
_QUANTILES: dict[str, tuple[str, str, str, Callable[[SplitContext, Real], Measured]]] = {
    "a_upper": ("a⁺", "a^+", f"at least the upper {_OF_DUAL}", partial(_dual_quantile, side=UPPER)),
    "a_lower": ("a⁻", "a^-", f"at most the lower {_OF_DUAL}", partial(_dual_quantile, side=LOWER)),
    "z": (
        "z",
        "z",
        "the upper η quantile of N(0, 1)",
        lambda context, level: Measured(mp.mpf(normal_upper(log_float(level))), "exact", 1e-15),
    ),
    "m": (
        "m",
        "m",
        "at most the lower η quantile of the least singular value of an n×(k + 2) normal matrix",
        lambda context, level: least_singular_value(
            context.instance.n, context.k + 2, log_float(level)
        ),
    ),
    "q": (
        "q",
        "q",
        "the upper η quantile of χ² with n degrees of freedom",
        lambda context, level: chi_square(context.instance.n, log_float(level), UPPER),
    ),
    "b": (
        "b",
        "b",
        "a bound on ‖v*‖_Σ₂, with v* a subgradient of the dual norm at Σ₂^½H",
        _subgradient,
    ),
    "rho": (
        "ρ",
        r"\rho",
        "a bound on ‖Pv*‖, with P the orthogonal projection on the span of Σ₂; "
        "b and ρ together fail with probability at most η",
        lambda context, level: context.floor.projection_bound(log_float(level)),
    ),
}


def _quantile(name: str, level: sympy.Expr, suffix: str = "") -> sympy.Symbol:
    *notation, compute = _QUANTILES[name]
    return declare(name + suffix, *notation, compute=compute, arguments=(level,), reported=name)


def _uniform(suffix: str, radius: sympy.Symbol, level: sympy.Expr) -> dict[str, Any]:
    """The hypotheses and the bound over a ball of that radius, with each event at that level."""
    eta = declare("eta" + suffix, "η", r"\eta", definition=level, reported="eta")
    a, z, m = (_quantile(name, eta, suffix) for name in ("a_upper", "z", "m"))
    return {
        "hypotheses": (assumption(Le(k + 2, n), _TOO_FEW), assumption(Gt(m, 0), _TOO_FEW)),
        "bound": (radius * a + z * signal_in_tail) ** 2 / m**2,
    }


def _by_pythagoras(excess: sympy.Expr) -> sympy.Expr:
    return sqrt(euclidean_signal**2 + 2 * excess * projected_signal + excess**2)


with evaluate(False):
    # An event that is certain needs no share of δ.
    risk_events = declare(
        "risk_events",
        "J",
        "J",
        "2 if ‖w*‖_Σ₂ = 0, and else 3",
        compute=lambda context: 3 if context.ceiling.tail.signal_energy else 2,
    )
    norm_events = declare(
        "norm_events",
        "J",
        "J",
        "2 if b and ρ hold for every H, and else 3",
        compute=lambda context: 2 if context.floor.bounds_are_sure else 3,
    )

    eta = declare("eta_norm", "η", r"\eta", definition=delta / (2 * norm_events), reported="eta")
    q, a_lower, b, rho = (_quantile(name, eta) for name in ("q", "a_lower", "b", "rho"))
    excess = declare(
        "x", "x", "x", definition=sigma * rho * sqrt(q / (a_lower**2 - q * b**2)), reported="excess"
    )
    _reachable = (assumption(Gt(a_lower, b * sqrt(q)), CANNOT_ABSORB),)

    _fifth = "the upper δ/5 quantile of χ² with n degrees of freedom"
    q_sampled = variant(q, "q_sampled", meaning=_fifth, arguments=(delta / 5,))
    psi = quantity(
        "psi",
        "ψ",
        r"\psi",
        "a bound, from seeded draws of H and at confidence 1 − δ/5, on the upper δ/5 quantile of "
        "‖v‖ √(q/(⟨H, Σ₂^½v⟩² − q‖v‖_Σ₂²)), with v a shrunken copy of H",
        arguments=(q_sampled, delta / 5),
        compute=_psi,
    )

    _drawn_reachable = (assumption(sympy.Lt(psi, sympy.oo), CANNOT_ABSORB),)

    norm_bound = declare(
        "B_norm",
        "B",
        "B",
        meaning="sharp-norm at δ/2, on a split of its own",
        rests_on=("sharp-norm", Fraction(1, 2)),
        reported="norm_bound",
    )

    _NORM: dict[str, Any] = {"id": "sharp-norm", "title": "Sharp norm bound", "on": "norm", **_OURS}
    RESULTS = (
        Theorem(
            id="sharp-uniform",
            title="Sharp uniform bound",
            setting=f"{_ANY_SPLIT}, and the ball K of radius B in any norm. The supremum is over "
            "the interpolators in K. For another compact K, read sup |⟨w, ·⟩| over K/B as the "
            "dual norm.",
            on="worst-risk",
            needs=None,
            subject=worst_in_set,
            **_uniform("_uniform", B, delta / (2 * risk_events)),
            **_OURS,
        ),
        Theorem(
            form="any norm",
            setting=f"{_ANY_SPLIT}, and any norm. {_LEAST}",
            needs=NOT_EUCLIDEAN,
            when=Gt(sigma, 0),
            subject=norm,
            hypotheses=_reachable,
            bound=signal + excess,
            **_NORM,
        ),
        Theorem(
            form="Euclidean",
            setting=f"{_ANY_SPLIT}, and the Euclidean norm. {_LEAST}",
            needs=EUCLIDEAN,
            when=Gt(sigma, 0),
            subject=euclidean_norm,
            hypotheses=_reachable,
            bound=_by_pythagoras(excess),
            **_NORM,
        ),
        Theorem(
            form="sampled",
            setting=f"{_ANY_SPLIT}, a diagonal Σ, and the ℓ1 or ℓ∞ norm. {_LEAST} {_JOINTLY}",
            needs=DIRECTIONS,
            sampled=True,
            best_split=0,  # more coordinates only add directions
            when=Gt(sigma, 0),
            subject=norm,
            hypotheses=_drawn_reachable,
            bound=signal + sigma * psi,
            **_NORM,
        ),
        Theorem(
            form="Euclidean, sampled",
            setting=f"{_ANY_SPLIT}, and the Euclidean norm. {_LEAST} {_JOINTLY}",
            needs=EUCLIDEAN,
            sampled=True,
            when=Gt(sigma, 0),
            subject=euclidean_norm,
            hypotheses=_drawn_reachable,
            bound=_by_pythagoras(sigma * psi),
            **_NORM,
        ),
        Theorem(
            form="noiseless",
            setting=f"Take any norm. {_LEAST}",
            needs=NORM,
            best_split=0,
            when=Eq(sigma, 0),
            subject=norm,
            hypotheses=(Eq(sigma, 0),),
            bound=signal,
            **_NORM,
        ),
        Theorem(
            id="sharp-risk",
            title="Sharp risk bound",
            setting=f"{_ANY_SPLIT}, and any norm. {_LEAST}",
            on="risk",
            needs=NORM,
            subject=risk,
            **_uniform("_risk", norm_bound, delta / (4 * risk_events)),
            **_OURS,
        ),
    )
