"""The paper's sufficient conditions for consistency: what must tend to 0 along some splits."""

from dataclasses import dataclass

import sympy
from sympy import evaluate, sqrt

from boundcalc.theorems.paper import PAPER
from boundcalc.theorems.quantities import R_B, R, euclidean_signal, k, n, r, signal, trace, width
from boundcalc.theorems.symbols import declare, variant


@dataclass(frozen=True)
class Condition:
    """`expression` → 0. The name is its key in JSON."""

    name: str
    expression: sympy.Expr


@dataclass(frozen=True, kw_only=True, eq=False)
class ConditionSet:
    """If some sequence of splits meets every condition, then L(ŵ) → σ² in probability."""

    id: str
    title: str
    citation: str
    setting: str
    conditions: tuple[Condition, ...]


l1_signal = variant(signal, "signal_l1", text="‖w*‖₁", latex=r"\lVert w^* \rVert_1")
l1_width = variant(
    width,
    "width_l1",
    latex=r"\mathbb{E} \lVert \Sigma_2^{1/2} H \rVert_\infty",
    meaning="the Gaussian width of the unit ball: E‖Σ₂^½H‖_∞, with H standard normal",
)
r_1 = variant(
    r,
    "r_1",
    text="r₁",
    latex=r"r_1(\Sigma_2)",
    meaning="the effective rank width²/(the largest variance)",
)
overshoot = declare(
    "overshoot",
    "Pr(‖Pv*‖² > 1+η)",
    r"\Pr(\lVert P v^* \rVert^2 > 1 + \eta)",
    meaning="for each η > 0, with P the orthogonal projection on the span of Σ₂; it is 0 for the "
    "Euclidean norm, and for any ℓp norm when Σ₂ is diagonal",
    compute=lambda _: 0,  # the conditions are decided only where it is
)

with evaluate(False):
    _SMALL_HEAD = Condition("split", k / n)

    GENERAL = ConditionSet(
        id="conditions",
        title="Sufficient conditions for consistency, any norm",
        citation=f"Theorem 11 of {PAPER}",
        setting="Take any norm.",
        conditions=(
            _SMALL_HEAD,
            Condition("signal", signal * (width / sqrt(n))),
            Condition("radius", 1 / r),
            Condition("rank", n / R),
            Condition("projection", overshoot),
        ),
    )
    EUCLIDEAN = ConditionSet(
        id="conditions-l2",
        title="Sufficient conditions for consistency, Euclidean norm",
        citation=f"Theorem 12 of {PAPER}",
        setting="Take the Euclidean norm.",
        conditions=(
            _SMALL_HEAD,
            Condition("signal", euclidean_signal * sqrt(trace / n)),
            Condition("rank", n / R_B),
        ),
    )
    BASIS_PURSUIT = ConditionSet(
        id="conditions-l1",
        title="Sufficient conditions for consistency, basis pursuit",
        citation=f"Theorem 15 of {PAPER}",
        setting="Take the ℓ1 norm, and splits with a diagonal Σ₂.",
        conditions=(
            _SMALL_HEAD,
            Condition("signal", l1_signal * (l1_width / sqrt(n))),
            Condition("rank", n / r_1),
        ),
    )

CONDITION_SETS = {record.id: record for record in (GENERAL, EUCLIDEAN, BASIS_PURSUIT)}
