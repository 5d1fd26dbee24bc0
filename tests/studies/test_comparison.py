import csv
import io

import pytest

import boundcalc
from boundcalc.studies import sweep as study, tasks

ISOTROPIC = boundcalc.problem(n=50, d=200)


def test_each_problem_has_the_rows_of_its_own_sweep():
    options = {"theorems": "theorem-5,local-floor"}
    sweep = boundcalc.sweep(["junk-l2", "spiked"], {"n": iter([10**6, 10**7])}, **options)
    for name in ("junk-l2", "spiked"):
        alone = boundcalc.sweep(name, "n=1e6,1e7", **options)
        for side in ("rows", "lower_bounds"):
            own = [row for row in getattr(sweep, side) if row["problem"] == name]
            assert own == [{"problem": name} | row for row in getattr(alone, side)]
    assert {row["id"] for row in sweep} == {"theorem-5"}
    assert isinstance(sweep, boundcalc.Sweep) and sweep.sweeps[1].rows == alone.rows


def test_norms_and_noises_are_varied_beside_two_ranges():
    vary = {"norm": "l2,l1", "noise": ["gaussian", "student:5"], "n": [50], "sigma": [2]}
    rows = boundcalc.sweep(ISOTROPIC, vary, theorems="none").rows
    assert [(row["norm"], row["noise_law"], row["noise"]) for row in rows] == [
        (norm, law, 4) for norm in ("l2", "l1") for law in ("gaussian", "student:5")
    ]
    l1 = boundcalc.predict(boundcalc.problem(n=50, d=200, sigma=2, norm="l1"))
    assert rows[2]["predicted_risk"] == l1.risk != rows[0]["predicted_risk"]


def test_a_parameter_named_norm_is_still_a_parameter():
    problem = boundcalc.problem(n=50, d=200, signal="1: norm", parameters={"norm": 1})
    sweep = boundcalc.sweep(problem, "norm=1,2", theorems="none")
    assert [(row["vary_norm"], row["null_risk"]) for row in sweep] == [(1, 2), (2, 5)]


def test_an_interrupt_keeps_the_points_of_every_problem(monkeypatch):
    done = []

    def thrice(problem, **options):
        if len(done) == 3:
            raise KeyboardInterrupt
        done.append(problem)
        return boundcalc.evaluate(problem, **options)

    monkeypatch.setattr(tasks, "evaluate", thrice)
    sweep = boundcalc.sweep(ISOTROPIC, ["norm=l2,l1,linf", "n=20,30"], theorems="none")
    assert [(row["norm"], row["n"]) for row in sweep] == [("l2", 20), ("l2", 30), ("l1", 20)]
    assert sweep.interrupted and "after 3 of 6 points" in " ".join(sweep.render().split())
    assert "after 3 of 6" in boundcalc.plot(sweep).get_suptitle()


def test_json_and_csv_say_which_problem_a_row_is_of(cli):
    command = "sweep junk-l2 not-benign --theorem theorem-5,local-floor --format"
    document = cli(*command.split(), "json").json
    assert [each["labels"]["problem"] for each in document["problems"]] == ["junk-l2", "not-benign"]
    assert [row["id"] for row in document["rows"]] == ["theorem-5"] * 2
    rows = list(csv.DictReader(io.StringIO(cli(*command.split(), "csv").out)))
    assert [(row["problem"], row["spectrum"]) for row in rows] == [
        ("junk-l2", "5: 1; n^2: 1/n^2"),
        ("not-benign", "5: 1; 10*n: 1/n"),
    ]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("spiked junk-l2 --vary p=1,2", "junk-l2: cannot vary 'p'"),
        ("spiked junk-l2 --set p=2", "junk-l2: the parameter p is set"),
        ("--vary norm=l1,lone", "no norm 'lone'"),
        ("--simplex -n 9 -d 20 --vary norm=l1", "a set stands in place"),
        ("--vary norm=l1,l2 --plot a.png", "needs a range of numbers"),
        ("--vary n=9 --columns predicted-risk", "Did you mean predicted_risk"),
        ("--vary n=9 --columns theorem-5.splt", "Did you mean split"),
        ("--vary n=9 --columns risk_mean", "needs --simulate"),
        ("--vary n=9 --columns theorem-5 --theorem none", "--theorem leaves out"),
        ("--vary n=9 --digits 0", "from 1 to 15"),
    ],
)
def test_bad_input_is_refused_before_any_point(cli, monkeypatch, tmp_path, command, words):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(study, "ordered_map")
    run = cli("sweep", *command.split())
    assert run.status == 2 and words in run.err.replace("mean '", "mean ")
