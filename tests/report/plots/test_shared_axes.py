from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import boundcalc

pytestmark = pytest.mark.filterwarnings("error")
PREDICTED = "predicted"


def named(artists, label):
    return [artist for artist in artists if artist.get_label() == label]


def legend(axes):
    shown = axes.get_legend() or axes.figure.legends[0]
    return [" ".join(text.get_text().split()) for text in shown.get_texts()]


@pytest.fixture(scope="module")
def pair():
    options = {"theorems": "local-risk,local-floor", "simulate": True, "trials": 20}
    return boundcalc.sweep(["junk-l2", "not-benign"], "n=50,1e4,1e6", **options)


def test_each_problem_has_a_line_a_band_and_points_in_its_colour(pair):
    (axes,) = boundcalc.plot(pair, excess=True).axes
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert legend(axes)[:2] == ["junk-l2", "not-benign"]
    lines, bands = named(axes.lines, PREDICTED), named(axes.collections, "between the guarantees")
    assert lines[0].get_color() != lines[1].get_color()
    for sweep, line, band, bars in zip(pair.sweeps, lines, bands, axes.containers, strict=True):
        last = [row for row in sweep.rows if row["n"] == 10**6 and row["on"] == "risk"]
        assert line.get_ydata()[-1] == pytest.approx(last[0]["predicted_risk"] - 1)
        assert bars[0].get_ydata()[-1] == pytest.approx(last[0]["risk_mean"] - 1)
        assert bars[0].get_color() == line.get_color() and line.get_linestyle() != "-"
        corners = band.get_paths()[0].vertices
        ends = sorted(set(corners[corners[:, 0] == 1e6, 1]))
        best = min(row["bound"] for row in last if row["bound"])
        assert ends == pytest.approx([last[0]["risk_floor"] - 1, best - 1])


def test_a_vacuous_bound_does_not_set_the_scale(pair):
    (axes,) = pair.plot(curves="band,predicted").axes
    highest = max(np.nanmax(edge.get_ydata()) for edge in named(axes.lines, "upper guarantee"))
    low, high = axes.get_ylim()
    assert highest > 4 and low < 1 and 2 < high < 2.2  # from σ² to the null risk


def test_a_mean_that_does_not_exist_is_not_drawn():
    options = {"theorems": "none", "simulate": True, "trials": 40}
    sweep = boundcalc.sweep(boundcalc.problem(n=50), "d=5,25,50,53,100", **options)
    (risk,) = boundcalc.plot(sweep).axes
    ((means, _, (bars,)),) = named(risk.containers, "simulated mean ± 2 s.e.")
    assert list(np.isnan(means.get_ydata().astype(float))) == [False, False, True, False, False]
    assert [len(bar) for bar in bars.get_segments()] == [2, 2, 0, 0, 2]
    assert risk.get_ylim()[1] < sweep.rows[2]["risk_quantile"]


@pytest.mark.parametrize(
    ("vary", "label", "places"),
    [
        ("B=Bmin,1.5*Bmin,3*Bmin", "radius B/Bmin", [1, 1.5, 3]),
        ("B=2*Bmin,900", "radius B", [900, 2000]),  # ‖ŵ‖ is about √n
        ("sigma=2,n^(1/6),1", "noise level σ", [1, 2, 10]),
    ],
)
def test_values_that_use_a_name_are_spaced_by_their_size(vary, label, places):
    sweep = boundcalc.sweep(boundcalc.problem("junk-l2"), vary, theorems="theorem-1")
    (axes,) = boundcalc.plot(sweep).axes
    assert axes.get_xlabel() == label
    assert list(named(axes.lines, "theorem-1")[0].get_xdata()) == pytest.approx(places, rel=0.005)


def test_a_list_is_drawn_on_the_axes_given_and_told_apart():
    sweeps = [
        boundcalc.sweep(boundcalc.problem(n=20, sigma=sigma), {"d": values}, theorems="none")
        for sigma, values in ((1, [5, 10]), (2, [5, 15, 80]))
    ]
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert boundcalc.plot(sweeps, ax=right) is figure and not left.lines
    assert [name[-5:] for name in legend(right)[:2]] == ["σ = 1", "σ = 2"]
    first, second = named(right.lines, PREDICTED)
    assert list(second.get_xdata()) == [5, 15, 80]
    assert second.get_ydata()[0] == pytest.approx(4 * first.get_ydata()[0])
    with pytest.raises(boundcalc.InputError, match="same names"):
        boundcalc.plot([sweeps[0], boundcalc.sweep("junk-l2", "n=9", theorems="none")])


@pytest.fixture(scope="module")
def penalties():
    vary = {"d": "10,25,50,100,400", "penalty": [0, 0.1, "best"]}
    return boundcalc.sweep(boundcalc.problem(n=50), vary, theorems="none")


def test_an_overlay_names_each_estimator(penalties):
    (axes,) = penalties.plot(overlay=True).axes
    assert legend(axes)[:3] == [
        "minimum-norm interpolator (ℓ2)",
        "ridge, penalty 0.1",
        "ridge, best penalty",
    ]
    best = [row["predicted_risk"] for row in penalties if row["penalty"] == "best"]
    assert list(named(axes.lines, PREDICTED)[2].get_ydata()) == best
    assert len(penalties.plot().axes) == 3


def test_a_figure_fits_one_column_of_a_paper(penalties):
    labels = {"title": "Ridge", "xlabel": "$d$", "ylabel": r"$\\frac{$"}
    figure = penalties.plot(size="3.4x3", overlay=True, ylim=(0, 5), **labels)
    figure.draw_without_rendering()
    (axes,), (key,) = figure.axes, figure.legends
    panel, box = axes.get_window_extent(), key.get_window_extent()
    assert list(figure.get_size_inches()) == [3.4, 3] and axes.get_ylim() == (0, 5)
    assert not box.overlaps(axes.get_tightbbox()) and 0 <= box.x0 < box.x1 <= figure.bbox.x1
    assert panel.width > 0.75 * figure.bbox.width and panel.height > 0.35 * figure.bbox.height
    assert (figure.get_suptitle(), axes.get_xlabel()) == ("Ridge", "$d$")
    bare = penalties.plot(legend="none")
    assert not bare.legends and not any(axes.get_legend() for axes in bare.axes)


def test_the_bias_and_the_variance_of_isotropic_features():
    sweep = boundcalc.sweep(boundcalc.problem(n=100), "d=200,500", theorems="none")
    (axes,) = sweep.plot(curves="bias,variance", excess=True).axes
    assert named(axes.lines, "predicted bias")[0].get_ydata() == pytest.approx([1 / 2, 4 / 5])
    assert named(axes.lines, "predicted variance")[0].get_ydata() == pytest.approx([1, 1 / 4])


def test_overlapping_plots_leave_the_caller_s_settings(penalties):
    with matplotlib.rc_context({"font.size": 17}), ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: penalties.plot(overlay=True), range(4)))
        assert matplotlib.rcParams["font.size"] == 17
