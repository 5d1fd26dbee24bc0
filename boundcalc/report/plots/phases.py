"""The verdicts and the outcomes of `asymptotics --vary`, as a phase diagram."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from boundcalc.model.problem import Problem
from boundcalc.report.outcomes import estimator_name
from boundcalc.report.phases import has_interpolators, outcome_label, verdict_label
from boundcalc.report.plots import style
from boundcalc.report.plots.scales import label_cells
from boundcalc.studies.phases import PhaseDiagram

Looks = Mapping[str | None, tuple[str, str, str | None]]  # a label, a colour and a hatching

# The hatching keeps them apart in black and white.
VERDICT_LOOKS: Looks = {
    "consistent": ("conditions met", style.BLUE, None),
    "no-split": ("met by no split", style.ORANGE, "////"),
    "split-fails": ("the given split fails", style.PURPLE, "xxxx"),
    "undecided": ("undecided", "0.75", "...."),
    "not judged": ("not judged", "white", None),
    None: ("not finished", style.PALE, None),
}
# What is only predicted is a pale shade of the same colour.
OUTCOME_LOOKS: Looks = {
    label: (label.replace("; ", ";\n"), color, hatch)
    for label, color, hatch in [
        ("benign, proved", style.BLUE, None),
        ("benign, predicted", "#a6d8f4", "||"),
        ("tempered, predicted; proved not benign", style.GREEN, "----"),
        ("tempered, predicted", "#a3dccd", "--"),
        ("catastrophic, predicted; proved not benign", style.VERMILION, "xxxx"),
        ("catastrophic, predicted", "#f0c5a3", "xx"),
        ("proved not benign", style.PURPLE, "\\\\\\\\"),
        ("unknown", "0.75", "...."),
    ]
} | {key: VERDICT_LOOKS[key] for key in ("not judged", None)}
CONDITIONS_TITLE = "the paper's conditions: sufficient, not necessary"


def draw(diagram: PhaseDiagram) -> Figure:
    """The first range runs across, with one cell for each value."""
    panels = [(diagram.arranged(outcome_label), OUTCOME_LOOKS, outcome_title(diagram.problem))]
    if has_interpolators(diagram):
        panels.append((diagram.arranged(verdict_label), VERDICT_LOOKS, CONDITIONS_TITLE))
    figure = style.new_figure(height=len(panels) * (3.2 if len(diagram.ranges) == 2 else 1.7))
    for axes, (grid, looks, title) in zip(stacked(figure, len(panels)), panels, strict=True):
        style.legend_beside(axes, _cells(axes, diagram, grid, looks))
        axes.set_title(title)
    style.mark_stop(figure, len(diagram.cells), diagram.size, "points", diagram.stop_reason)
    return figure


def outcome_title(problem: Problem) -> str:
    return f"{estimator_name(problem).removeprefix('the ')}, {style.norm_name(problem)}, as n → ∞"


def stacked(figure: Figure, count: int) -> list[Axes]:
    return list(figure.subplots(count, squeeze=False)[:, 0])


def _cells(
    axes: Axes, diagram: PhaseDiagram, grid: Sequence[Sequence[str | None]], looks: Looks
) -> list[Artist]:
    handles: list[Artist] = []
    for key, (label, color, hatch) in looks.items():
        cells = [
            Rectangle((x - 0.5, y - 0.5), 1, 1)
            for x, column in enumerate(grid)
            for y, name in enumerate(column)
            if name == key
        ]
        if cells:
            look: dict[str, Any] = {
                "facecolor": color,
                "hatch": hatch,
                "edgecolor": "white",
                "linewidth": 0.6,
            }
            axes.add_collection(PatchCollection(cells, label=key or label, **look))
            handles.append(Patch(label=label, **look))
    axes.set(xlim=(-0.5, len(grid) - 0.5), ylim=(-0.5, len(grid[0]) - 0.5), yticks=[])
    axes.spines[:].set_visible(False)
    for axis, varied in zip((axes.xaxis, axes.yaxis), diagram.ranges, strict=False):
        label_cells(axis, varied, most=14)
    return handles
