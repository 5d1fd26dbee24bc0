"""This project's local bounds, which charge only for the part of a ball at one distance from w*.

They are proved in docs/theory/local-bounds.md.
"""

from collections.abc import Callable
from typing import Any

import sympy
from sympy import Gt, Lt, evaluate, oo

from boundcalc.errors import ComputationError
from boundcalc.geometry.base import TooLarge, body_of
from boundcalc.geometry.cache import GeometryCache
from boundcalc.model.instance import Instance
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import Real
from boundcalc.prediction.fixed_point import fixed_point_of
from boundcalc.prediction.local.bounds import NO_CERTIFICATE, LocalBounds
from boundcalc.prediction.local.neighbourhood import Neighbourhood
from boundcalc.theorems.assumptions import assumption
from boundcalc.theorems.claims import Theorem
from boundcalc.theorems.context import SplitContext
from boundcalc.theorems.quantities import INTERPOLABLE, B, norm, risk, sigma, worst_in_ball
from boundcalc.theorems.requirements import CERTIFICATES
from boundcalc.theorems.symbols import quantity

_BODIES = "Take an ℓp norm and a diagonal Σ, or the Euclidean norm and any Σ."
_NOISE = "The noise may have any law that is independent of X, given bounds on ‖ξ‖₂."
_LEAST = f"{_BODIES} Let ŵ be the interpolator of least norm. {_NOISE}"
_OURS: dict[str, Any] = {
    "citation": "derived by boundcalc; not in the paper",
    "in_paper": False,
    "estimators": ("interpolator",),
    "noise": "any",
    "needs": CERTIFICATES,
    "standing": (INTERPOLABLE,),
    "best_split": 0,
}


def _local_bounds(instance: Instance, cache: GeometryCache, delta: Real) -> LocalBounds | None:
    """None where there is no interpolator."""
    denoiser = body_of(instance.problem).denoiser
    if denoiser is None or instance.floor.rank < instance.n:
        return None
    near = Neighbourhood(instance, fixed_point_of(instance, denoiser, instance.floor))
    return LocalBounds(near, delta, lambda: cache.signal_norm)


def _certified(
    name: str,
    text: str,
    latex: str,
    meaning: str,
    find: Callable[..., Measured],
    *arguments: sympy.Expr,
) -> sympy.Symbol:
    def compute(context: SplitContext, *values: Real) -> Measured:
        try:
            bounds = context.instance.cached(_local_bounds, context.geometry_cache, context.delta)
            return find(bounds, *values) if bounds else NO_CERTIFICATE
        except (ComputationError, OverflowError) as error:
            raise TooLarge(str(error)) from None

    return quantity(
        name, text, latex, meaning, compute=compute, arguments=arguments, of_split=False
    )


_EXISTS = "a norm that some interpolator is proved not to exceed"
_DISTANCE = "bound on ‖w − w*‖_Σ for every interpolator w of norm at most"
local_norm = _certified("local_norm", "B₀", "B_0", _EXISTS, lambda bounds: bounds.norm)
starting_norm = _certified("local_reach", "B₀", "B_0", _EXISTS, lambda bounds: bounds.starting_norm)
above = _certified(
    "distance_above",
    "α",
    r"\alpha",
    f"a proved upper {_DISTANCE} B₀",
    lambda bounds: bounds.above,
)
in_ball = _certified(
    "distance_in_ball",
    "α",
    r"\alpha",
    f"a proved upper {_DISTANCE} max(B, B₀)",
    LocalBounds.in_ball,
    B,
)
below = _certified(
    "distance_below",
    "α",
    r"\alpha",
    f"a proved lower {_DISTANCE} B₀",
    lambda bounds: bounds.below,
)

_NO_ROOM = "Σ has too few directions beyond n to be sure of an interpolator of small norm"
_TOO_FEW = "too few samples to rule out a distant interpolator"

with evaluate(False):
    _exists = assumption(Lt(starting_norm, oo), _NO_ROOM)
    RESULTS = (
        Theorem(
            id="local-risk",
            title="Local risk bound",
            setting=_LEAST,
            on="risk",
            subject=risk,
            hypotheses=(_exists, assumption(Lt(above, oo), _TOO_FEW, after=_exists)),
            bound=sigma**2 + above**2,
            **_OURS,
        ),
        Theorem(
            id="local-floor",
            title="Local lower bound on the risk",
            setting=_LEAST,
            on="risk",
            direction="lower",
            subject=risk,
            hypotheses=(
                _exists,
                assumption(Gt(below, 0), "no risk above σ² could be shown", after=_exists),
            ),
            bound=sigma**2 + below**2,
            **_OURS,
        ),
        Theorem(
            id="local-norm",
            title="Local norm bound",
            setting=_LEAST,
            on="norm",
            subject=norm,
            hypotheses=(assumption(Lt(local_norm, oo), _NO_ROOM),),
            bound=local_norm,
            **_OURS,
        ),
        Theorem(
            id="local-uniform",
            title="Local uniform bound",
            setting=f"{_BODIES} The supremum is over the interpolators of norm at most B. {_NOISE}",
            on="worst-risk",
            subject=worst_in_ball,
            hypotheses=(_exists, assumption(Lt(in_ball, oo), _TOO_FEW, after=_exists)),
            bound=sigma**2 + in_ball**2,
            **_OURS,
        ),
    )
