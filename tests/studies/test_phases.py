"""The last region is that of Bartlett, Long, Lugosi and Tsigler, PNAS 2020."""

import pytest

import boundcalc
from boundcalc.errors import InputError


@pytest.mark.parametrize(
    ("spectrum", "vary", "is_benign"),
    [
        (
            "n^p: i^-a",
            {"a": "1/4,1/3,1/2,2/3,3/4", "p": "1/2,1,1.001,4/3,1.4999,3/2,2,3,3.999,4,5"},
            lambda a, p: 1 < p < 1 / (1 - a),
        ),
        ("5: 1; n^p: n^-q", {"q": "0:3:1/2", "p": "1/2:9/2:1/2"}, lambda q, p: 1 < p < q + 1),
        (
            "inf: i^-a * log(i+1)^-b",
            {"a": "0,1/2,0.999,1,1.001,2", "b": "-1,0,1/2,1,1.001,2,3"},
            lambda a, b: a == 1 and b > 1,
        ),
    ],
)
def test_known_regions_with_their_boundaries(spectrum, vary, is_benign):
    diagram = boundcalc.phase_diagram(boundcalc.problem(spectrum=spectrum), vary, timeout=120)
    down, across = ([value.node.exact for value in found.values] for found in diagram.ranges)
    assert diagram.verdicts == [
        ["consistent" if is_benign(x, y) else "no-split" for y in across] for x in down
    ]


def test_a_bad_point_keeps_its_cell():
    diagram = boundcalc.phase_diagram(boundcalc.problem(spectrum="n^2: c/n^2"), "c=-1,1")
    assert diagram.verdicts == [["undecided"], ["consistent"]]
    assert "negative variance" in diagram.cells[0].result.reason


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ("a=1/2,1", "uses p, which has no value"),
        ("n=1,2", "cannot change"),
        ("B=1", "cannot change"),
    ],
)
def test_a_grid_that_cannot_be_run_is_refused(vary, cause):
    with pytest.raises(InputError, match=cause):
        boundcalc.phase_diagram(boundcalc.problem(spectrum="n^p: i^-a"), vary)


def test_an_interrupt_leaves_a_partial_diagram_in_every_format(pdflatex):
    seen = []

    def interrupt(done, total):
        seen.append((done, total))
        if done == 3:
            raise KeyboardInterrupt

    problem = boundcalc.problem(spectrum="n^p: i^-a")
    cut = boundcalc.phase_diagram(problem, {"a": "1/2,3/4", "p": "3/2,3"}, progress=interrupt)
    assert seen == [(0, 4), (1, 4), (2, 4), (3, 4)]
    assert cut.verdicts == [["consistent", "no-split"], ["consistent", None]]
    for name in ("table", "markdown", "html", "latex"):
        assert "Interrupted after 3 of 4 points: Ctrl-C." in cut.render(name)
        assert "not finished" in cut.render(name)
    assert cut.render("csv").count(",true,Ctrl-C\n") == len(cut.to_dict()["rows"]) == 3
    figure = boundcalc.plot(cut)
    cells = {found.get_label(): len(found.get_paths()) for found in figure.axes[1].collections}
    assert cells == {"consistent": 2, "no-split": 1, "not finished": 1}
    assert "Output written" in pdflatex(cut.latex(standalone=True))
