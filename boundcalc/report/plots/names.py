"""What a legend calls each colour, and what it says of them all."""

from collections.abc import Sequence

from boundcalc.model.estimator import BEST
from boundcalc.report.plots import style
from boundcalc.report.plots.series import Layer

_IMPLY_THEIR_NORM = ("ridge", "lasso", "basis pursuit")


def _estimator(layer: Layer) -> str:
    """Where an interpolator gives way to least squares, the figure has a grey band to say so."""
    fits = [point.estimator for point in layer.points if point.estimator]
    names = dict.fromkeys(fit.penalised_name if fit.is_tuned else fit.name for fit in fits)
    shown = [name for name in names if name != "least squares"] or names
    norm = style.norm_name(layer.variant.problem)
    return " or ".join(name if name in _IMPLY_THEIR_NORM else f"{name} ({norm})" for name in shown)


def _penalty(layer: Layer) -> str:
    """Empty if there is none, or if it runs along the axis."""
    text = layer.labels.get("penalty", layer.variant.problem.texts().get("penalty"))
    is_varied = any(each.name == "penalty" for each in layer.variant.ranges)
    if not text or text == "0" or (is_varied and "penalty" not in layer.labels):
        return ""
    return "best penalty" if text.lower() == BEST else f"penalty {style.literal(text)}"


def _fit(layer: Layer) -> str:
    return ", ".join(filter(None, [_estimator(layer), _penalty(layer)]))


def layer_name(layer: Layer, layers: Sequence[Layer]) -> str:
    parts = [style.literal(layer.labels["problem"])] if "problem" in layer.labels else []
    if len(set(map(_fit, layers))) > 1:
        parts.append(_fit(layer))
    for key, text in layer.labels.items():
        if key in ("noise", "noise_law"):
            parts.append(f"{style.literal(text)} noise")
        elif key not in ("problem", "norm", "penalty"):
            parts.append(f"{style.symbol(key)} = {style.literal(text)}")
    return ", ".join(parts)


def legend_title(layers: Sequence[Layer], *, with_delta: bool) -> str:
    """The estimator and δ, where all points share them."""
    deltas = {f"δ = {style.literal(layer.variant.problem.delta.text)}" for layer in layers}
    is_fixed = with_delta and all(each.name != "delta" for each in layers[0].variant.ranges)
    shared = set(map(_fit, layers)), deltas if is_fixed else set()
    title = ", ".join(min(texts) for texts in shared if len(texts) == 1)
    if any(layer.variant.problem.observations for layer in layers):
        return f"{title}\nall that is not measured is of a fitted Gaussian model".strip()
    return title
