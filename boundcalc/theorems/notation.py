"""The symbols of the statements: inputs, and quantities that the evaluator supplies by name."""

from typing import Any

import sympy

from boundcalc.theorems.record import term


def supplied(name: str, text: str, latex: str, meaning: str = "", **details: Any) -> sympy.Symbol:
    return term(name, text, latex, meaning=meaning, **{"source": name, **details})


def quantity(name: str, text: str, latex: str, meaning: str = "") -> sympy.Symbol:
    return supplied(name, text, latex, meaning, reported=name)


n = supplied("n", "n", "n")
delta = supplied("delta", "δ", r"\delta")
sigma = supplied("sigma", "σ", r"\sigma")
B = supplied("B", "B", "B")
C1 = supplied("C_1", "C₁", "C_1", "an absolute constant, at most 66")
C2 = supplied("C_2", "C₂", "C_2", "an absolute constant, at most 64")
k = supplied("k", "k", r"\operatorname{rank}(\Sigma_1)")
rank = supplied("rank", "rank Σ", r"\operatorname{rank}(\Sigma)")

risk = term("risk", "L(ŵ)", r"L(\hat w)")
norm = term("norm", "‖ŵ‖", r"\lVert \hat w \rVert")
euclidean_norm = term("euclidean_norm", "‖ŵ‖₂", r"\lVert \hat w \rVert_2")
worst_in_set = term("worst_in_set", "sup L(w)", r"\sup_{w \in \mathcal{K},\, Xw = Y} L(w)")
worst_in_ball = term("worst_in_ball", "sup L(w)", r"\sup_{\lVert w \rVert \le B,\, Xw = Y} L(w)")
worst_in_euclidean_ball = term(
    "worst_in_euclidean_ball", "sup L(w)", r"\sup_{\lVert w \rVert_2 \le B,\, Xw = Y} L(w)"
)

signal = quantity("signal_norm", "‖w*‖", r"\lVert w^* \rVert")
euclidean_signal = supplied(
    "signal_l2", "‖w*‖₂", r"\lVert w^* \rVert_2", source="signal_norm", reported="signal_norm"
)
signal_in_tail = quantity("signal_in_tail", "‖w*‖_Σ₂", r"\lVert w^* \rVert_{\Sigma_2}")
projected_signal = quantity("projected_signal", "‖Pw*‖₂", r"\lVert P w^* \rVert_2")

_WIDTH = (
    "width",
    r"\mathbb{E} \lVert \Sigma_2^{1/2} H \rVert_*",
    "the Gaussian width of the unit ball: the mean dual norm of Σ₂^½H, with H standard normal",
)
# A sampled width has two ends. `width` is the upper one, and `least_width` the lower.
width = quantity("width", *_WIDTH)
least_width = supplied("least_width", *_WIDTH, reported="width")
rad = quantity(
    "rad",
    "rad",
    r"\sup_{\lVert w \rVert \le 1} \lVert w \rVert_{\Sigma_2}",
    "the largest ‖w‖_Σ₂ in the unit ball",
)
r = quantity("r", "r", r"r_{\lVert \cdot \rVert}(\Sigma_2)", "the effective rank (width/rad)²")
R = quantity(
    "R",
    "R",
    r"R_{\lVert \cdot \rVert}(\Sigma_2)",
    "the effective rank (width/E‖v*‖_Σ₂)², with v* the dual norm's least subgradient at Σ₂^½H",
)
trace = quantity("trace", "Tr Σ₂", r"\operatorname{Tr}(\Sigma_2)")
whole_trace = quantity("whole_trace", "Tr Σ", r"\operatorname{Tr}(\Sigma)")
r_B = quantity("r_B", "r_B", r"r(\Sigma_2)", "Bartlett et al.'s effective rank Tr Σ₂/‖Σ₂‖")
R_B = quantity("R_B", "R_B", r"R(\Sigma_2)", "Bartlett et al.'s effective rank (Tr Σ₂)²/Tr(Σ₂²)")

# Every result assumes these: interpolators exist, and the quantities mean something.
STANDING = (
    sympy.Ge(rank, n, evaluate=False),
    sympy.Gt(least_width, 0, evaluate=False),
    sympy.Lt(width, sympy.oo, evaluate=False),
)
FINITE_SIGNAL = sympy.Lt(signal, sympy.oo, evaluate=False)
