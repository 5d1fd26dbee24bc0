"""The verdicts and the outcomes of `asymptotics --vary`, as a phase diagram."""

from collections.abc import Mapping, Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from boundcalc.report import outcomes
from boundcalc.report.plots import style
from boundcalc.report.plots.scales import label_cells
from boundcalc.studies.phases import PhaseDiagram

Looks = Mapping[str | None, tuple[str, str, str | None]]  # a label, a colour and a hatching

# The hatching keeps them apart in black and white.
VERDICT_LOOKS: Looks = {
    "consistent": ("consistent", style.BLUE, None),
    "no-split": ("no split meets the conditions", style.ORANGE, "////"),
    "split-fails": ("the given split fails", style.PURPLE, "xxxx"),
    "undecided": ("undecided", "0.75", "...."),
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
} | {None: VERDICT_LOOKS[None]}
SUFFICIENT = "The conditions are sufficient,\nnot necessary."


def draw(diagram: PhaseDiagram) -> Figure:
    """The first range runs across, with one cell for each value."""
    figure = style.new_figure(height=6.4 if len(diagram.ranges) == 2 else 3.4)
    upper, lower = figure.subplots(2)
    handles = _cells(upper, diagram, diagram.verdicts, VERDICT_LOOKS)
    if any(cell.result.verdict in ("no-split", "split-fails") for cell in diagram):
        handles.append(style.remark(SUFFICIENT))
    style.legend_beside(upper, handles, f"{style.norm_name(diagram.problem)}, as n → ∞")
    labels = diagram.arranged(lambda found: outcomes.label(found.outcome))
    style.legend_beside(lower, _cells(lower, diagram, labels, OUTCOME_LOOKS), "outcome")
    style.mark_stop(figure, len(diagram.cells), diagram.size, "points", diagram.stop_reason)
    return figure


def _cells(
    axes: Axes, diagram: PhaseDiagram, grid: Sequence[Sequence[str | None]], looks: Looks
) -> list[Artist]:
    handles: list[Artist] = []
    for key, (label, color, hatch) in looks.items():
        cells = [
            Rectangle((x - 0.5, y - 0.5), 1, 1)
            for x, column in enumerate(grid)
            for y, found in enumerate(column)
            if found == key
        ]
        if cells:
            look = {"facecolor": color, "hatch": hatch, "edgecolor": "white", "linewidth": 0.6}
            axes.add_collection(PatchCollection(cells, label=key or label, **look))  # type: ignore[arg-type]
            handles.append(Patch(label=label, **look))  # type: ignore[arg-type]
    axes.set(xlim=(-0.5, len(grid) - 0.5), ylim=(-0.5, len(grid[0]) - 0.5), yticks=[])
    axes.spines[:].set_visible(False)
    for axis, found in zip((axes.xaxis, axes.yaxis), diagram.ranges, strict=False):
        label_cells(axis, found, most=14)
    return handles
