"""The measured error in each command, against scikit-learn's leave-one-out ridge."""

import csv

import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

import boundcalc

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(40, 90)) / np.arange(1, 91)
RESPONSE = ROWS[:, 0] + 0.3 * RANDOM.normal(size=40)


def left_out_error(alphas):
    return -RidgeCV(alphas).fit(ROWS, RESPONSE).best_score_


@pytest.fixture
def stated(tmp_path):
    np.save(path := tmp_path / "rows.npy", np.column_stack([ROWS, RESPONSE]))
    return "--data", path, "--response", -1


@pytest.mark.parametrize("command", [["predict"], ["eval", "--theorem", "law-risk"]])
def test_the_measurement_leads_in_every_format(cli, stated, command):
    command = *command, *stated, "--penalty", 0.01
    words, expected = cli(*command).words, left_out_error([0.4])
    assert words.startswith("The mean squared error, measured on held-out rows")
    assert words.index(f"{expected:.4g}") < words.index("In a Gaussian model fitted to the rows")
    measured = cli(*command, "--format", "json").json["held_out"]
    assert measured["error"]["mean"] == pytest.approx(expected)
    assert measured["tuned_error"]["mean"] == pytest.approx(
        left_out_error([measured["tuned_alpha"]])
    )
    (row,) = csv.DictReader(cli(*command, "--format", "csv").out.splitlines())
    assert float(row["held_out_mean"]) == pytest.approx(expected)


def test_the_lasso_is_measured_where_it_has_no_prediction(cli, stated):
    command = "predict", *stated, "--norm", "l1"
    assert "best lasso" in cli(*command).words
    answer = cli(*command, "--format", "json").json
    assert answer["predicted"] is None and "diagonal Σ" in answer["predicted_reason"]
    assert answer["held_out"]["tuned_error"]["mean"] < RESPONSE.var() / 2


def test_a_learning_curve():
    problem = boundcalc.problem(data=ROWS, response=RESPONSE, penalty=0.01)
    sweep = boundcalc.sweep(problem, "n=8,40,41", theorems="none")
    few, whole, beyond = (row["held_out_mean"] for row in sweep)
    assert few > whole == pytest.approx(left_out_error([0.4])) and beyond is None
    assert "measured" in sweep.render()
    drawn = {
        bars.get_label(): bars.lines[0].get_ydata() for bars in sweep.plot().axes[0].containers
    }
    assert list(drawn["measured error ± 2 s.e."][:2]) == [few, whole]
