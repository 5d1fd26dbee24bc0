"""Where the points of sweeps go along the horizontal axis."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes

from boundcalc.errors import InputError
from boundcalc.expressions import tree
from boundcalc.expressions.enclosure import constant_value
from boundcalc.numerics.intervals import Undefined
from boundcalc.numerics.numbers import Floats, Real
from boundcalc.report.plots import style
from boundcalc.report.plots.scales import Scale, label_cells, spread_scale
from boundcalc.report.plots.series import Layer
from boundcalc.studies.points import Point

_COUNTS = ("n", "d", "split", "features")


def _is_multiple(node: tree.Node) -> bool:
    if node.op == "mul" and not all(arg.names for arg in node.args):
        return _is_multiple(max(node.args, key=lambda arg: len(arg.names)))
    return node.op == "name"


def _number(node: tree.Node) -> Real | None:
    try:
        return None if node.names else constant_value(node)
    except Undefined:
        return None


class Abscissa:
    """The range at `index` runs along the axis. If it has no numbers, its values go in order."""

    def __init__(self, layers: Sequence[Layer], index: int, *, logarithmic: bool) -> None:
        ranges = {layer.variant.ranges[index] for layer in layers}
        self._index, self._range = index, layers[0].variant.ranges[index]
        nodes = [value.node for each in ranges for value in each.values]
        # If every value is a multiple of one name, as in Bmin,2*Bmin, that name is the unit.
        names = {name for node in nodes for name in node.names}
        self._unit = min(names) if len(names) == 1 and all(map(_is_multiple, nodes)) else None
        pairs = [(self._value(layer, p), p) for layer in layers for p in layer.points]
        known = [value for value, _ in pairs if value is not None]
        self.scale: Scale | None = None
        if known and all(value is not None or point.error for value, point in pairs):
            self.scale = spread_scale(known, logarithmic=logarithmic)
        elif len(ranges) > 1:
            raise InputError(f"the values of {self._range.name} differ, and are not all numbers")

    def _value(self, layer: Layer, point: Point) -> Real | None:
        """A value that uses a name, such as sqrt(n), has the number that it took at the point."""
        varied = zip(layer.variant.ranges, point.place, strict=True)
        nodes = {each.name: each.values[at].node for each, at in varied}
        name = layer.variant.ranges[self._index].name
        if self._unit or not nodes[name].names:
            return _number(tree.substitute(nodes[name], {self._unit or "": tree.ONE}))
        if point.n is None or point.estimator is None:
            return None
        if name in (
            taken := {"n": point.n, "ball": point.ball, "penalty": point.estimator.penalty}
        ):
            return taken[name]
        known = {key: value.node for key, value in layer.variant.problem.parameters.items()}
        node = tree.substitute(nodes[name], known | nodes)
        return _number(tree.substitute(node, {"n": tree.number(point.n)}))

    def places(self, layer: Layer) -> Floats:
        if self.scale is None:
            return np.array([point.place[self._index] for point in layer.points], dtype=float)
        return self.scale.places(self._value(layer, point) for point in layer.points)

    def ordered(self, layer: Layer) -> Layer:
        """With its points from left to right, and without those that have no place."""
        x = self.places(layer)
        return replace(layer, points=[layer.points[j] for j in np.argsort(x) if np.isfinite(x[j])])

    def label(self, axes: Axes, *, is_narrow: bool) -> None:
        if self.scale is None:
            label_cells(axes.xaxis, self._range, most=5 if is_narrow else 12)
        else:
            unit = f"/{style.symbol(self._unit)}" if self._unit else ""
            self.scale.apply(axes, "x", style.axis_name(self._range.name) + unit)

    def fit(self, axes: Axes, layers: Sequence[Layer], *, is_narrow: bool) -> None:
        """Keeps in view the points at which nothing is drawn."""
        axes.update_datalim([(x, 1) for layer in layers for x in self.places(layer)], updatey=False)
        axes.autoscale_view(scaley=False)
        if self.scale:
            self.scale.refine_ticks(axes.xaxis, decades=1.5 if is_narrow else 2.4)
        if self.scale == Scale("linear") and self._range.name in _COUNTS and not self._unit:
            axes.locator_params("x", integer=True, min_n_ticks=1)
