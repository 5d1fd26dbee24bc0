import dataclasses
import subprocess
import sys

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import boundcalc
from boundcalc.report.plots import style
from boundcalc.report.plots.scales import spread_scale
from boundcalc.studies.ranges import parse_range
from boundcalc.theorems import catalog

pytestmark = pytest.mark.filterwarnings("error")
JUNK = boundcalc.problem("junk-l2")


def drawn(problem, vary, curves=None, **options):
    sweep = boundcalc.sweep(problem, vary, **options)
    return sweep, boundcalc.plot(sweep, curves=curves)


def labelled(artists):
    return {artist.get_label(): artist for artist in artists}


def legend(axes):
    shown = axes.get_legend() or axes.figure.legends[0]
    return " | ".join(text.get_text() for text in shown.get_texts())


def solid(axes):
    return [line for line in axes.lines if line.get_linestyle() == "-"]


def test_a_guarantee_is_solid_only_where_it_holds():
    sweep, figure = drawn(
        JUNK,
        "n=1e7,100,1e6",
        "bounds,predicted,mean",
        theorems="theorem-5",
        simulate=True,
        trials=100,
    )
    (axes,) = figure.axes
    rows = sorted(sweep.rows, key=lambda row: row["n"])
    (bound,), lines = solid(axes), labelled(axes.lines)
    assert list(bound.get_xdata()) == [100, 1e6, 1e7] and axes.get_xscale() == "log"
    np.testing.assert_array_equal(bound.get_ydata(), [np.nan, rows[1]["bound"], rows[2]["bound"]])
    assert lines["predicted"].get_ydata()[0] == rows[0]["predicted_risk"]
    assert lines["noise σ²"].get_ydata()[0] == 1
    assert lines["risk of w = 0"].get_ydata()[0] == 2
    bars = labelled(axes.containers)["simulated mean ± 2 s.e."][2][0].get_segments()
    mean, error = rows[0]["risk_mean"], rows[0]["risk_stderr"]
    assert bars[0][:, 1] == pytest.approx([mean - 2 * error, mean + 2 * error])


def test_a_what_if_is_never_solid():
    for result in (
        boundcalc.sweep(JUNK, "n=1000,1e6", c1=1, c2=1, theorems="theorem-5"),
        boundcalc.simulate(JUNK, c1=1, c2=1, theorems="theorem-5", trials=20),
    ):
        figure = boundcalc.plot(result)
        assert not any(solid(axes) for axes in figure.axes)
        assert all("(what-if)" in legend(axes) for axes in figure.axes if axes.get_legend())


def test_a_plot_says_that_nothing_holds():
    (axes,) = drawn(JUNK, "n=10,20", theorems="theorem-5")[1].axes
    assert not solid(axes)
    assert "leading term" not in legend(axes)
    assert "theorem-5: none here" in legend(axes)


def test_a_leading_term_whose_hypotheses_fail_is_marked_when_asked_for():
    (axes,) = drawn(JUNK, "n=100,1e6", "leading", theorems="theorem-5")[1].axes
    lines = labelled(axes.lines)
    assert lines["theorem-5 (leading term)"].get_ydata()[0] == pytest.approx(1.1**2, rel=1e-4)
    assert list(lines["its hypotheses fail"].get_xdata()) == [100]


def test_the_double_descent_is_drawn_with_its_infinite_values():
    problem = boundcalc.problem(n=40)
    risk, norm = drawn(problem, "d=10,39,40,50,400", "predicted,norm", theorems="none")[1].axes
    lines = labelled(risk.lines)
    assert not solid(risk) and not solid(norm)
    assert lines["predicted"].get_ydata()[0] == pytest.approx(39 / 29)
    assert list(lines["infinite"].get_xdata()) == [39, 40]
    assert list(lines["rough prediction"].get_xdata()) == [50]
    assert "least squares" in legend(risk)


def test_a_bound_that_soars_runs_off_the_scale():
    sweep = boundcalc.sweep(JUNK, "n=1e6,1e7", theorems="theorem-5")
    first, last = sweep.points
    soaring = {"theorem-5": dataclasses.replace(first["theorem-5"], number=1e24)}
    points = dataclasses.replace(first, outcomes=soaring), last
    (axes,) = boundcalc.plot(dataclasses.replace(sweep, points=points)).axes
    low, high = axes.get_ylim()
    assert low < 1 and 2 < high < 1000 and solid(axes)[0].get_ydata()[0] == 1e24


def test_results_on_one_subject_look_different():
    ids = catalog.all_ids()
    for feature in ("color", "marker"):
        looks = {(catalog.theorem(name).on, style.result_look(name)[feature]) for name in ids}
        assert len(looks) == len(ids)


def test_a_ball_that_may_be_empty_is_hatched():
    (axes,) = drawn(JUNK, "B=250:1500:250", theorems="theorem-1")[1].axes
    shades = labelled(axes.collections)
    # The bound is about 1.26 B²/10⁶, which passes σ² between 750 and 1000.
    for label, ends in (
        ("is empty, as the bound is below σ²", (250, 875)),
        ("may be empty", (875, 1125)),
    ):
        (outline,) = shades[f"the ball {label}"].get_paths()
        assert (outline.vertices[:, 0].min(), outline.vertices[:, 0].max()) == ends


def test_numbers_beyond_a_float_are_drawn_by_their_exponents(tmp_path):
    sweep = boundcalc.sweep(JUNK, "sigma=1e100,1e200,1e300", theorems="theorem-5")
    (axes,) = boundcalc.plot(sweep, tmp_path / "a.png").axes
    assert solid(axes)[0].get_xdata() == pytest.approx([100, 200, 300])
    assert solid(axes)[0].get_ydata() == pytest.approx([200, 400, 600], abs=0.2)
    assert axes.get_ylabel().startswith("log₁₀")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("1:100:1", "linear"),
        ("1:100:log9", "log"),
        ("0,1,10,100,1000", "symlog"),
        ("-1,0,1", "linear"),
        ("1,exp(1e4)", "exponent"),
    ],
)
def test_the_axis_suits_the_range(text, kind):
    assert spread_scale(parse_range("a", text).numbers).kind == kind


@pytest.mark.parametrize("first", ["n", "sigma"])
def test_a_short_second_range_makes_columns(first):
    vary = {first: None} | {"n": "1e6,1e7,1e8", "sigma": "1,3"}
    figure = drawn(JUNK, vary, theorems="theorem-5")[1]
    assert [axes.get_title() for axes in figure.axes] == ["σ = 1", "σ = 3"]
    for axes, noise in zip(figure.axes, (1, 9), strict=True):
        assert solid(axes)[0].get_ydata() / noise == pytest.approx([1.404, 1.121, 1.038], abs=2e-3)


def test_a_long_grid_is_a_heat_map_that_is_blank_where_nothing_holds(tmp_path):
    sweep = boundcalc.sweep(JUNK, {"n": "1e3:1e8:log6", "sigma": "1:5:1"}, theorems="theorem-5")
    axes = boundcalc.plot(sweep, tmp_path / "a.svg").axes[0]
    cells = labelled(axes.collections)["theorem-5"].get_array()
    assert (axes.get_xlabel(), axes.get_ylabel(), cells.shape) == (
        "samples n",
        "noise level σ",
        (5, 6),
    )
    assert cells.mask[:, :2].all() and not cells.mask[:, 2:].any()
    assert list(cells[:, -1]) == pytest.approx([1.038 * s**2 for s in range(1, 6)], rel=1e-3)


def test_figure_1_has_only_the_paper_s_curves():
    problem = boundcalc.problem("figure-1")
    (axes,) = drawn(
        problem, "d_over_n=3,6", "mean,plug-in", theorems="none", simulate=True, trials=20
    )[1].axes
    assert legend(axes).split(" | ") == [
        "simulated mean ± 2 s.e.",
        "simulated mean ‖ŵ‖₂² Tr Σ/n ± 2 s.e.",
        "risk of w = 0",
        "noise σ²",
    ]
    assert axes.get_xlabel() == "d/n"


@pytest.mark.parametrize("stated", [{}, {"n": 20, "d": 21}, {"n": 20, "d": 5, "sigma": 0}])
def test_a_histogram_holds_every_trial_and_marks_the_bound(stated, tmp_path):
    simulation = boundcalc.simulate(boundcalc.problem(**stated), theorems="theorem-5", trials=150)
    figure = boundcalc.plot(simulation, tmp_path / "a.png")
    assert {axes.patches[0].get_data().values.sum() for axes in figure.axes} == {150}
    marked = [line.get_xdata()[0] for line in solid(figure.axes[0])]
    assert marked == pytest.approx([] if stated else [0.404742], abs=1e-6)  # less σ²
    assert ("no bound holds" in legend(figure.axes[0])) == bool(stated)


def test_a_phase_diagram_puts_each_verdict_in_its_cell():
    # The spiked family is benign exactly when 1 < p < q + 1.
    diagram = boundcalc.phase_diagram(boundcalc.problem("spiked"), {"p": "3/2,5/2", "q": "1,2"})
    _, axes = boundcalc.plot(diagram).axes
    (cell,) = labelled(axes.collections)["no-split"].get_paths()
    assert list(cell.vertices[:4].mean(axis=0)) == [1, 0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["3/2", "5/2"]
    assert "sufficient" in axes.get_title()


def test_a_user_s_text_is_never_a_formula():
    figure = Figure()
    figure.text(0, 0, style.literal(r"$\frac{$ $a_$"))
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        assert rb"$\frac{$ $a_$" in style.encoded(figure, "svg")


@pytest.mark.parametrize("name", ["a.pdf", "a.svg"])
def test_a_file_is_the_same_whatever_the_caller_s_settings(name, tmp_path):
    sweep, path = boundcalc.sweep(JUNK, "n=1e6,1e7", theorems="theorem-5"), tmp_path / name
    boundcalc.plot(sweep, path)
    first = path.read_bytes()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        boundcalc.plot(sweep, path)
        assert matplotlib.rcParams["font.size"] == 30
    assert path.read_bytes() == first and b"Type3" not in first


def test_only_some_results_can_be_plotted():
    with pytest.raises(boundcalc.InputError, match="only a sweep"):
        boundcalc.plot(boundcalc.predict(JUNK))


def test_pyplot_is_never_loaded(tmp_path):
    script = (
        "import sys, boundcalc as b\n"
        "b.plot(b.sweep(b.problem(), 'n=1e6', theorems='theorem-5'), sys.argv[1])\n"
        "assert 'matplotlib.pyplot' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.png"], check=True)
