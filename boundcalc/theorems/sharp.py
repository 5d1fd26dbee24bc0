"""This project's own bounds: the paper's argument, with quantiles in place of its constants.

They are proved in docs/proofs.md.
"""

from fractions import Fraction
from typing import Any

import sympy
from sympy import Eq, Gt, Le, evaluate, sqrt

from boundcalc.theorems.notation import (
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
    supplied,
    worst_in_set,
)
from boundcalc.theorems.record import Theorem, term

_OURS: dict[str, Any] = {"citation": "derived by boundcalc; not in the paper", "in_paper": False}
_ANY_SPLIT = "Take any split Σ = Σ₁ ⊕ Σ₂, with k = rank Σ₁"
_LEAST = "Let ŵ be the interpolator of least norm."
_JOINTLY = "The probability is over the data and the draws together."


def _quantile(
    source: str, suffix: str, text: str, latex: str, meaning: str, level: sympy.Expr
) -> sympy.Symbol:
    return supplied(
        source + suffix, text, latex, meaning, source=source, arguments=(level,), reported=source
    )


def _uniform(suffix: str, radius: sympy.Symbol, level: sympy.Expr) -> dict[str, Any]:
    """The hypotheses and the bound over a ball of that radius, with each event at that level."""
    eta = term("eta" + suffix, "η", r"\eta", definition=level, reported="eta")
    upper = "at least the upper η quantile of the dual norm of Σ₂^½H, with H standard normal"
    least = "at most the lower η quantile of the least singular value of an n×(k + 2) normal matrix"
    a = _quantile("a_upper", suffix, "a⁺", "a^+", upper, eta)
    z = _quantile("z", suffix, "z", "z", "the upper η quantile of N(0, 1)", eta)
    m = _quantile("m", suffix, "m", "m", least, eta)
    return {
        "hypotheses": (Le(k + 2, n), Gt(m, 0)),
        "bound": (radius * a + z * signal_in_tail) ** 2 / m**2,
    }


def _by_pythagoras(excess: sympy.Expr) -> sympy.Expr:
    return sqrt(euclidean_signal**2 + 2 * excess * projected_signal + excess**2)


with evaluate(False):
    # An event that is certain needs no share of δ.
    risk_events = supplied("risk_events", "J", "J", "2 if ‖w*‖_Σ₂ = 0, and else 3")
    norm_events = supplied("norm_events", "J", "J", "2 if b and ρ hold for every H, and else 3")

    eta = term("eta_norm", "η", r"\eta", definition=delta / (2 * norm_events), reported="eta")
    q = _quantile("q", "", "q", "q", "the upper η quantile of χ² with n degrees of freedom", eta)
    _lower = "at most the lower η quantile of the dual norm of Σ₂^½H, with H standard normal"
    a_lower = _quantile("a_lower", "", "a⁻", "a^-", _lower, eta)
    _subgradient = "a bound on ‖v*‖_Σ₂, with v* a subgradient of the dual norm at Σ₂^½H"
    b = _quantile("b", "", "b", "b", _subgradient, eta)
    _projection = "a bound on ‖Pv*‖, with P the orthogonal projection on the span of Σ₂; "
    _projection += "b and ρ together fail with probability at most η"
    rho = _quantile("rho", "", "ρ", r"\rho", _projection, eta)
    excess = term(
        "x", "x", "x", definition=sigma * rho * sqrt(q / (a_lower**2 - q * b**2)), reported="excess"
    )
    _reachable = (Gt(a_lower, b * sqrt(q)),)

    _fifth = "the upper δ/5 quantile of χ² with n degrees of freedom"
    q_sampled = _quantile("q", "_sampled", "q", "q", _fifth, delta / 5)
    psi = supplied(
        "psi",
        "ψ",
        r"\psi",
        "a bound, from seeded draws of H and at confidence 1 − δ/5, on the upper δ/5 quantile of "
        "‖v‖ √(q/(⟨H, Σ₂^½v⟩² − q‖v‖_Σ₂²)), with v a shrunken copy of H",
        arguments=(q_sampled, delta / 5),
        reported="psi",
    )

    norm_bound = term(
        "B_norm",
        "B",
        "B",
        meaning="sharp-norm at δ/2, on a split of its own",
        reference=("sharp-norm", Fraction(1, 2)),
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
            needs="norm",
            unless="euclidean",
            when=Gt(sigma, 0),
            subject=norm,
            hypotheses=_reachable,
            bound=signal + excess,
            **_NORM,
        ),
        Theorem(
            form="Euclidean",
            setting=f"{_ANY_SPLIT}, and the Euclidean norm. {_LEAST}",
            needs="euclidean",
            when=Gt(sigma, 0),
            subject=euclidean_norm,
            hypotheses=_reachable,
            bound=_by_pythagoras(excess),
            **_NORM,
        ),
        Theorem(
            form="sampled",
            setting=f"{_ANY_SPLIT}, a diagonal Σ, and the ℓ1 or ℓ∞ norm. {_LEAST} {_JOINTLY}",
            needs="excess-draws",
            sampled=True,
            best_split=0,  # more coordinates only add directions
            when=Gt(sigma, 0),
            subject=norm,
            hypotheses=(sympy.Lt(psi, sympy.oo),),
            bound=signal + sigma * psi,
            **_NORM,
        ),
        Theorem(
            form="Euclidean, sampled",
            setting=f"{_ANY_SPLIT}, and the Euclidean norm. {_LEAST} {_JOINTLY}",
            needs="euclidean",
            sampled=True,
            when=Gt(sigma, 0),
            subject=euclidean_norm,
            hypotheses=(sympy.Lt(psi, sympy.oo),),
            bound=_by_pythagoras(sigma * psi),
            **_NORM,
        ),
        Theorem(
            form="noiseless",
            setting=f"Take any norm. {_LEAST}",
            needs="norm",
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
            needs="norm",
            subject=risk,
            **_uniform("_risk", norm_bound, delta / (4 * risk_events)),
            **_OURS,
        ),
    )
