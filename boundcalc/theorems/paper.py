"""The results of Koehler, Zhou, Sutherland and Srebro, numbered as in arXiv:2106.09276v1."""

from sympy import Ge, Le, Max, Rational, evaluate, log, sqrt

from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real, log_float, mp
from boundcalc.theorems.assumptions import assumption
from boundcalc.theorems.claims import DominatesUpToConstant, Theorem, UpToConstant
from boundcalc.theorems.context import SplitContext
from boundcalc.theorems.quantities import (
    C1,
    C2,
    CANNOT_ABSORB,
    R_B,
    B,
    R,
    delta,
    euclidean_norm,
    euclidean_signal,
    k,
    n,
    norm,
    r,
    r_B,
    rad,
    risk,
    sigma,
    signal,
    signal_in_tail,
    trace,
    whole_trace,
    width,
    worst_in_ball,
    worst_in_euclidean_ball,
    worst_in_set,
)
from boundcalc.theorems.requirements import EUCLIDEAN, NORM
from boundcalc.theorems.symbols import declare, quantity

PAPER = "Koehler, Zhou, Sutherland and Srebro (2021)"
_QUARTER, _HALF = Rational(1, 4), Rational(1, 2)
_BETA = {"text": "β", "latex": r"\beta", "reported": "beta"}
_GAMMA = {"text": "γ", "latex": r"\gamma", "reported": "gamma"}
_EPSILON = {"text": "ε", "latex": r"\epsilon", "reported": "epsilon"}

_ANY_SPLIT = "Take any split Σ = Σ₁ ⊕ Σ₂, with k = rank Σ₁"
_IN_BALL = "The supremum is over the interpolators of norm at most B."
_LEAST = "Let ŵ be the interpolator of least norm."
_TOO_FEW = "too few samples for its constants"
_LOW_RANK = "Σ's effective rank is too small"


def _epsilon_1(context: SplitContext, level: Real) -> Real | Measured:
    bound = context.floor.subgradient_bound(log_float(level))
    if not bound.value:  # Σ₂ is zero
        return mp.nan
    if context.searching:
        return bound.value / context.floor.radius.value - 1
    excess = max(bound.ends[1] / context.floor.subgradient_mean.ends[1] - 1, mp.zero)
    return Measured(excess, f"b / E‖v*‖ − 1; b: {bound.method}", bound.error)


def _epsilon_2(context: SplitContext, level: Real) -> Measured:
    bound = context.floor.projection_bound(log_float(level))
    return Measured(bound.value**2 - 1, bound.method, bound.error)


# Built unevaluated, so that the terms keep the paper's order.
with evaluate(False):
    log_delta = log(1 / delta)
    confidence = sqrt(2 * log(32 / delta))

    # If a sum is too large, the wording of its largest term gives the reason.
    by_n, _by_k = assumption(sqrt(log_delta / n), _TOO_FEW), assumption(sqrt(k / n), _TOO_FEW)
    _by_r, _by_r_B = (assumption(sqrt(log_delta / rank), _LOW_RANK) for rank in (r, r_B))
    DELTA_TO_QUARTER, DELTA_TO_HALF = (
        assumption(Le(delta, most), "δ is too large") for most in (_QUARTER, _HALF)
    )
    _holds_signal, _holds_euclidean_signal = (
        assumption(Ge(B, length), "the ball does not hold w*")
        for length in (signal, euclidean_signal)
    )

    beta = declare("beta", **_BETA, definition=C1 * (by_n + _by_k))
    gamma = declare("gamma", **_GAMMA, definition=C1 * (_by_r + by_n + _by_k))
    gamma_B = declare("gamma_B", **_GAMMA, definition=C1 * (_by_r_B + by_n + _by_k))
    epsilon_1 = quantity(
        "epsilon_1",
        "ε₁",
        r"\epsilon_1",
        "such that ‖v*‖_Σ₂ ≤ (1 + ε₁) E‖v*‖_Σ₂, with probability 1 − δ/4 jointly with ε₂'s event",
        arguments=(delta / 4,),
        compute=_epsilon_1,
    )
    epsilon_2 = quantity(
        "epsilon_2",
        "ε₂",
        r"\epsilon_2",
        "such that ‖Pv*‖² ≤ 1 + ε₂, with P the orthogonal projection on the span of Σ₂",
        arguments=(delta / 4,),
        compute=_epsilon_2,
    )
    _by_R = assumption((1 + epsilon_1) ** 2 * (n / R), CANNOT_ABSORB)
    _by_projection = assumption(epsilon_2, "projecting on Σ₂'s span stretches this norm")
    _inflation = C2 * (_by_r + by_n + _by_R + _by_projection)
    epsilon = declare("epsilon", **_EPSILON, definition=_inflation)
    epsilon_4 = declare(
        "epsilon_4", "ε₄", r"\epsilon_4", definition=_inflation, reported="epsilon_4"
    )
    epsilon_B = declare(
        "epsilon_B", **_EPSILON, definition=(1 + epsilon_4) * (trace / width**2) - 1
    )

    set_width = declare(
        "W",
        "W(Σ₂^½K)",
        r"W(\Sigma_2^{1/2} \mathcal{K})",
        meaning="the Gaussian width E sup |⟨w, Σ₂^½H⟩| over w in K, with H standard normal",
        definition=B * width,
        stated=False,
    )
    set_radius = declare(
        "rad_K",
        "rad(Σ₂^½K)",
        r"\operatorname{rad}(\Sigma_2^{1/2} \mathcal{K})",
        meaning="the largest ‖w‖_Σ₂ in K",
        definition=B * rad,
        stated=False,
    )
    _main_bound = (1 + beta) / n * (set_width + (set_radius + signal_in_tail) * confidence) ** 2
    main_bound = declare("U", "U", "U", definition=_main_bound)
    gamma_1 = declare(
        "gamma_1", **_GAMMA, definition=Max(1, main_bound / (B**2 * whole_trace / n)) - 1
    )

    _hidden_epsilon = UpToConstant(
        epsilon_B, sqrt(log_delta / r_B) + sqrt(log_delta / n) + n * log_delta / R_B
    )
    _small_epsilon_B = assumption(Le(epsilon_B, 1), _LOW_RANK)
    _large_rank = DominatesUpToConstant(R_B, log_delta**2)

    RESULTS = (
        Theorem(
            id="theorem-1",
            title="Main generalization bound",
            citation=f"Theorem 1 of {PAPER}",
            setting=f"{_ANY_SPLIT}, and any compact set K. "
            "The supremum is over the interpolators in K.",
            on="worst-risk",
            estimators=("interpolator",),
            needs=None,
            subject=worst_in_set,
            hypotheses=(DELTA_TO_QUARTER, Le(beta, 1)),
            bound=_main_bound,
            negligible=(beta, confidence),
        ),
        Theorem(
            id="corollary-1",
            title="Euclidean ball, by the whole trace",
            citation=f"Corollary 1 of {PAPER}",
            setting=f"Take the Euclidean norm. {_IN_BALL}",
            on="worst-risk",
            estimators=("interpolator",),
            needs=EUCLIDEAN,
            subject=worst_in_euclidean_ball,
            hypotheses=(DELTA_TO_QUARTER, _holds_euclidean_signal, Le(beta, 1)),
            bound=(1 + gamma_1) * (B**2 * whole_trace / n),
            negligible=(gamma_1,),
            as_printed=(
                DELTA_TO_QUARTER,
                _holds_euclidean_signal,
                DominatesUpToConstant(n, log_delta),
                UpToConstant(gamma_1, (log_delta / n) ** _QUARTER),
            ),
            derivation="Theorem 1, whose bound is U, at its best split",
        ),
        Theorem(
            id="corollary-2",
            title="Euclidean ball",
            citation=f"Corollary 2 of {PAPER}",
            setting=f"{_ANY_SPLIT}, and the Euclidean norm. {_IN_BALL}",
            on="worst-risk",
            estimators=("interpolator",),
            needs=EUCLIDEAN,
            subject=worst_in_euclidean_ball,
            hypotheses=(DELTA_TO_QUARTER, _holds_euclidean_signal, Le(gamma_B, 1)),
            bound=(1 + gamma_B) * (B**2 * trace / n),
            negligible=(gamma_B,),
        ),
        Theorem(
            id="theorem-2",
            title="Euclidean norm bound",
            citation=f"Theorem 2 of {PAPER}",
            setting=f"{_ANY_SPLIT}, and the Euclidean norm. {_LEAST}",
            on="norm",
            estimators=("interpolator",),
            needs=EUCLIDEAN,
            subject=euclidean_norm,
            hypotheses=(DELTA_TO_QUARTER, Le(epsilon_4, 1), _small_epsilon_B),
            bound=euclidean_signal + sqrt(1 + epsilon_B) * sigma * sqrt(n / trace),
            negligible=(epsilon_B,),
            as_printed=(DELTA_TO_QUARTER, _large_rank, _hidden_epsilon, _small_epsilon_B),
            derivation="Theorem 4, whose ε is ε₄",
        ),
        Theorem(
            id="theorem-3",
            title="Benign overfitting, Euclidean norm",
            citation=f"Theorem 3 of {PAPER}",
            setting=f"{_ANY_SPLIT}, and the Euclidean norm. {_LEAST}",
            on="risk",
            estimators=("interpolator",),
            needs=EUCLIDEAN,
            subject=risk,
            hypotheses=(DELTA_TO_HALF, Le(gamma_B, 1), Le(epsilon_4, 1), _small_epsilon_B),
            bound=(1 + gamma_B)
            * (1 + epsilon_B)
            * (sigma + euclidean_signal * sqrt(trace / n)) ** 2,
            negligible=(gamma_B, epsilon_B),
            as_printed=(
                DELTA_TO_HALF,
                _large_rank,
                Le(gamma_B, 1),
                _hidden_epsilon,
                Le(epsilon_B, 1),
            ),
            derivation="Corollary 2 and Theorem 4, whose ε is ε₄",
        ),
        Theorem(
            id="corollary-3",
            title="Ball of any norm",
            citation=f"Corollary 3 of {PAPER}",
            setting=f"{_ANY_SPLIT}, and any norm. {_IN_BALL}",
            on="worst-risk",
            estimators=("interpolator",),
            needs=NORM,
            subject=worst_in_ball,
            hypotheses=(DELTA_TO_QUARTER, _holds_signal, Le(gamma, 1)),
            bound=(1 + gamma) * ((B * width) ** 2 / n),
            negligible=(gamma,),
        ),
        Theorem(
            id="theorem-4",
            title="General norm bound",
            citation=f"Theorem 4 of {PAPER}",
            setting=f"{_ANY_SPLIT}, and any norm. {_LEAST}",
            on="norm",
            estimators=("interpolator",),
            needs=NORM,
            subject=norm,
            hypotheses=(DELTA_TO_QUARTER, Le(epsilon, 1)),
            bound=signal + sqrt(1 + epsilon) * sigma * (sqrt(n) / width),
            negligible=(epsilon,),
        ),
        Theorem(
            id="theorem-5",
            title="Benign overfitting, any norm",
            citation=f"Theorem 5 of {PAPER}",
            setting=f"{_ANY_SPLIT}, and any norm. {_LEAST}",
            on="risk",
            estimators=("interpolator",),
            needs=NORM,
            subject=risk,
            hypotheses=(DELTA_TO_HALF, Le(gamma, 1), Le(epsilon, 1)),
            bound=(1 + gamma) * (1 + epsilon) * (sigma + signal * (width / sqrt(n))) ** 2,
            # The widths in its two halves cancel, unless Σ's floor and ceiling differ.
            margin=(width / width) ** 2,
            negligible=(gamma, epsilon),
        ),
    )
