"""The paper's two bounds for basis pursuit on isotropic features, from its appendix.

The paper takes Σ = I. Any multiple of I is the same problem in other units of w.
"""

from sympy import Gt, Le, evaluate, log, sqrt

from boundcalc import defaults
from boundcalc.geometry.base import body_of
from boundcalc.model.instance import Instance
from boundcalc.model.spectrum.profiles import Constant
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Count, as_count, mp
from boundcalc.theorems.assumptions import assumption
from boundcalc.theorems.claims import Theorem
from boundcalc.theorems.context import SplitContext
from boundcalc.theorems.paper import DELTA_TO_HALF, DELTA_TO_QUARTER, PAPER, by_n, log_delta
from boundcalc.theorems.quantities import CANNOT_ABSORB, INTERPOLABLE, n, risk, sigma
from boundcalc.theorems.requirements import Requirement
from boundcalc.theorems.symbols import declare, quantity


def _is_isotropic_l1(instance: Instance) -> bool:
    spectrum = instance.spectrum
    if body_of(instance.problem).exponent != 1 or spectrum.basis is not None:
        return False
    is_known = instance.floor is instance.ceiling and not instance.variance_error
    return is_known and 0 < spectrum.rank < mp.inf and spectrum.split(0).is_flat


def _support(context: SplitContext) -> Count:
    """The bounds are continuous in w*, so w* = 0 may count as a tiny signal on one coordinate."""
    return max(context.instance.spectrum.signal_squares.rank, 1)


def _off_support(context: SplitContext) -> Count:
    return as_count(max(context.instance.spectrum.rank - _support(context), 0))


def _width_off_support(context: SplitContext) -> Measured:
    if not (count := _off_support(context)):
        return Measured(mp.zero, "every coordinate has signal")
    variance = Constant(context.instance.spectrum.split(0).largest)
    return context.geometry_cache.geometry(Spectrum([(count, variance)], []).split(0)).width


C3 = declare(
    "C_3",
    "C₃",
    "C_3",
    f"an absolute constant, at most {defaults.C3}",
    compute=lambda context: defaults.C3,
    of_split=False,
)
support = quantity(
    "support",
    "|S|",
    r"\lvert S \rvert",
    "the size of the support S of w*, or 1 if w* = 0",
    compute=_support,
    of_split=False,
)
off_support = quantity(
    "off_support",
    "|Sᶜ|",
    r"\lvert S^c \rvert",
    "the number of the other coordinates, d − |S|",
    compute=_off_support,
    of_split=False,
)
width_off_support = quantity(
    "width_off_support",
    "W",
    "W",
    "the mean of the largest √λ|Hᵢ| outside S, with H standard normal",
    compute=_width_off_support,
    of_split=False,
)
signal_deviation = quantity(
    "signal_deviation",
    "‖w*‖_Σ",
    r"\lVert w^* \rVert_{\Sigma}",
    compute=lambda context: mp.sqrt(context.instance.spectrum.signal_energy),
    of_split=False,
)
l1_norm = declare("l1_norm", "‖ŵ‖₁", r"\lVert \hat w \rVert_1")

_ISOTROPIC = Requirement("the ℓ1 norm and an isotropic Σ", _is_isotropic_l1)
_SETTING = "Take the ℓ1 norm and Σ = λI. Let ŵ be the interpolator of least norm, basis pursuit."
_TOO_FEW = "too few features for its constants"

# Built unevaluated, so that the terms keep the paper's order.
with evaluate(False):
    _log_d = log(off_support)
    _by_d = assumption(sqrt(log_delta / _log_d), _TOO_FEW)
    _by_support = assumption(sqrt((log_delta + log(support)) / _log_d), _TOO_FEW)
    _by_absorption = assumption(n / _log_d, CANNOT_ABSORB)
    _standing = (INTERPOLABLE, assumption(Gt(off_support, 1), "w* is not sparse"))
    _null_risk = sigma**2 + signal_deviation**2

    epsilon = declare(
        "epsilon_isotropic",
        "ε",
        r"\epsilon",
        definition=C3 * (by_n + _by_d + _by_absorption),
        reported="epsilon",
    )
    eta = declare(
        "eta_isotropic",
        "η",
        r"\eta",
        definition=368 * (by_n + _by_support + _by_absorption),
        reported="eta",
    )

    RESULTS = (
        Theorem(
            id="theorem-16",
            title="Norm of basis pursuit, isotropic features",
            citation=f"Theorem 16 of {PAPER}",
            setting=_SETTING,
            on="norm",
            estimators=("interpolator",),
            needs=_ISOTROPIC,
            subject=l1_norm,
            standing=_standing,
            hypotheses=(DELTA_TO_QUARTER, Le(epsilon, 1)),
            bound=sqrt((1 + epsilon) * _null_risk * n) / width_off_support,
            negligible=(epsilon,),
            best_split=0,
        ),
        Theorem(
            id="theorem-17",
            title="Risk of basis pursuit, isotropic features",
            citation=f"Theorem 17 of {PAPER}",
            setting=_SETTING,
            on="risk",
            estimators=("interpolator",),
            needs=_ISOTROPIC,
            subject=risk,
            standing=_standing,
            hypotheses=(DELTA_TO_HALF, Le(eta, 1)),
            bound=(1 + eta) * _null_risk,
            negligible=(eta,),
            best_split=0,
        ),
    )
