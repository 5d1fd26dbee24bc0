import pytest


def test_the_default_family_in_json_with_its_numbers(cli):
    found = cli("asymptotics", "--numeric", "--format", "json").json
    assert (found["verdict"], found["split"]) == ("consistent", "5")
    assert [(c["name"], c["rate"], c["limit"]) for c in found["conditions"]] == [
        ("split", "1/n", 0),
        ("signal", "1/sqrt(n)", 0),
        ("rank", "1/n", 0),
    ]
    # Past the five spikes, the trace is 1 and R is n².
    expected = {"split": 5e-6, "signal": 1e-3, "rank": 1e-6}
    assert found["numeric"][1]["values"] == pytest.approx(expected)


def test_a_phase_diagram(cli):
    run = cli("asymptotics", "--spectrum=n^p: i^-a", "--vary=a=1/4,1/2", "--vary=p=1:2:1/4")
    assert run.status == 0
    assert "1/4 − + − − − 1/2 − + + + − + consistent" in run.words


def test_a_point_that_breaks_an_assumption_is_not_judged(cli):
    run = cli("asymptotics", "kernel", "--assume", "r < 1", "--vary", "r=1/2,2", "--penalty", "1/n")
    assert "1/2 benign, predicted 1/4 ≈ 0.25 1/sqrt(n) n^(-2/3) n^(-2/3) 2 not judged" in run.words
    assert "At r = 2: Not judged: the parameters break the assumption 'r < 1'" in run.words


def test_no_split_is_an_answer(cli):
    run = cli("asymptotics", "not-benign")
    assert run.status == 0
    assert run.words.startswith("Tempered, predicted.")
    assert "the rank term does not tend to 0" in run.words


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--spectrum", "n^2: c/n"], "uses c, which has no value"),
        (["--vary", "sigma=1,2", "--numeric"], "one family"),
    ],
)
def test_bad_input_exits_with_2(cli, arguments, cause):
    run = cli("asymptotics", *arguments)
    assert (run.status, run.out) == (2, "") and cause in run.err


def test_show_states_the_conditions(cli):
    assert "k/n → 0 ‖w*‖₁ width/√n → 0 n/r₁ → 0" in cli("show", "conditions-l1").words
    shown = cli("show", "--format", "json").json["condition_sets"]
    assert [found["id"] for found in shown] == ["conditions", "conditions-l2", "conditions-l1"]


def test_help_shows_only_the_options_that_play_a_part(cli):
    shown = cli("asymptotics", "--help").out
    assert "--assume" in shown and "--penalty" in shown
    assert not any(option in shown for option in ("--delta", "--ball", "--data", "--as-is"))
    assert "--delta" in cli("eval", "--help").out
