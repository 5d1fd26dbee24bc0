"""`predict`, and the lines with which `eval` opens."""

import csv
import io

import pytest

import boundcalc

POWER_LAW = ("--spectrum", "20*n: i^-1.5", "-n", 1000)


def test_predict_in_every_format(cli):
    """For Σ = I and d = 2n the bias is ‖w*‖²/2, and the variance σ²."""
    command = ("predict", "-d", 200, "-n", 100, "--format")
    predicted = cli(*command, "json").json["predicted"]
    assert [predicted[name] for name in ("risk", "bias", "variance")] == pytest.approx(
        [2.5, 0.5, 1]
    )
    (row,) = csv.DictReader(io.StringIO(cli(*command, "csv").out))
    assert float(row["predicted_risk"]) == pytest.approx(2.5) and row["norm"] == "l2"
    for name in ("table", "markdown", "latex"):
        words = cli(*command, name).words
        assert "2.5" in words and "no guarantee" in words and "rough" not in words


@pytest.mark.parametrize("command", ["predict", "eval --theorem none"])
@pytest.mark.parametrize(
    ("problem", "words"),
    [
        ("-d 10 -n 100", "least squares"),
        ("-d 110 -n 100", "is rough"),
        ("-d 300 -n 100 --norm l1 --sigma 0", "Exact recovery"),
    ],
)
def test_a_prediction_says_what_it_is_of(cli, command, problem, words):
    assert words in cli(*command.split(), *problem.split()).words


def test_where_there_is_no_prediction_the_reason_is_given(cli):
    problem = ("--spectrum", "inf: 1/i", "-n", 10)
    assert "predicted nothing: the width" in cli("eval", *problem).words
    run = cli("predict", *problem)
    assert run.status == 2 and "is infinite" in run.err


def test_eval_opens_with_the_answer(cli):
    command = ("eval", *POWER_LAW, "--theorem", "theorem-5,local-risk,local-floor")
    document, words = cli(*command, "--format", "json").json, cli(*command).words
    opening = words.split("Problem")[0]

    def after(title):
        return float(opening.split(title)[1].split()[0].rstrip(".,"))

    floor, bound = document["lower_bounds"][0]["bound"], document["best"]["bound"]
    assert after("predicted") == pytest.approx(1.62, abs=0.005)
    assert floor - 1e-6 < after("guaranteed at least") <= floor
    assert bound <= after("guaranteed at most") < bound + 1e-6
    assert after("w = 0 has risk") == 2 and "its constants" in words and "γ" not in words


@pytest.mark.parametrize("options", ["--norm l1", "--norm l2", "-n 1000", "-d 5 -n 9"])
def test_eval_fits_one_screen_and_names_every_row(options):
    words = options.split()
    stated = {flag.lstrip("-"): value for flag, value in zip(words[::2], words[1::2], strict=True)}
    evaluation = boundcalc.evaluate(boundcalc.problem(**stated))
    shown = evaluation.render(width=100)
    assert len(shown.splitlines()) <= 38 and max(map(len, shown.splitlines())) <= 100
    assert all(row.id in shown for row in evaluation.rows)
    assert " ".join(shown.split()).count("no interpolator exists") == ("d" in stated)
    assert max(map(len, evaluation.render(width=80).splitlines())) <= 80


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("-d 200", "of the minimum-norm interpolator ŵ"),
        ("-d 200 --norm l1", "of basis pursuit ŵ"),
        ("-d 20", "of least squares ŵ"),
        ("-d 200 --penalty 0.1", "of ridge ŵ fitted at penalty 0.1 (scikit-learn's alpha = 5)"),
        (
            "-d 200 --penalty 0.1 --norm l1",
            "lasso ŵ fitted at penalty 0.1 (scikit-learn's alpha = 0.1)",
        ),
        # For Σ = I the best ridge penalty is σ² d/(n ‖w*‖²).
        ("-d 200", "at penalty 4 (scikit-learn's alpha = 200)"),
    ],
)
def test_each_estimator_is_called_by_its_name(cli, options, words):
    for command in (["predict"], ["eval", "--theorem", "none"]):
        assert words in cli(*command, "-n", 50, *options.split()).words


def test_under_a_penalty_the_interpolator_s_results_take_one_line(cli):
    words = cli("eval", "-d", 200, "-n", 50, "--penalty", 1).words
    assert words.count("left out") == 1 and "theorem-5" not in words


def test_the_legend_names_the_noise(cli):
    for command in (["eval"], ["sweep", "--vary", "n=1000"]):
        words = cli(*command, "--noise", "laplace", "--theorem", "theorem-5,local-risk").words
        assert "Gaussian rows and laplace noise" in words and "needs Gaussian noise" in words


def test_explain_gives_the_certificate_in_full(cli):
    command = ("eval", "--theorem", "local-risk")
    exclusion = cli(*command, "--format", "json").json["results"][0]["certificate"]["exclusion"]
    words = cli(*command, "--explain").words
    assert all(f"exclusion.{name} {value}" in words for name, value in exclusion.items())
    assert "at k =" not in words
