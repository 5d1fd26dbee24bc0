"""Files as people bring them give the right Σ or a refusal, and the advice in a refusal works."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

import boundcalc
from boundcalc import InputError
from boundcalc.inputs import doubts
from boundcalc.inputs.options import TableOptions
from boundcalc.inputs.readers import read_table

TABLES = Path(__file__).parents[1] / "data" / "tables"
ADVICE = re.compile(r"(?:--(?:drop|response) \S*\w ?)+|--(?:(?:no-)?header|complete-rows|as-is)")


@pytest.fixture
def run(cli, monkeypatch):
    monkeypatch.chdir(TABLES)
    return lambda command: cli(*shlex.split(command))


def trace(**keywords):
    return boundcalc.problem(**keywords).spectrum.variances.sum()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--data sparse-counts.mtx", 13.917),
        ("--data short-header.tsv", 32.775),
        ("--data short-header.tsv --header", 32.775),
        ("--data repeated-id.data --response -1 --drop 1", 26.335),
        ("--data time-fractional.csv --drop time", 4.313),
        ("--data time-fractional.csv --as-is", 113.69),
        ("--data genes-in-rows.csv", 369_395),
        ("--data genes-in-rows.csv --transpose", 1_220_086),
        ("--data flag-first.csv", 2.0625),
        ("--data units-row.csv --response strength", 6.8767),
        ("--data units-row.csv --response strength --header", 6.8767),
        ("--eigenvalues complex-zero.txt", 6.25),
        ("--eigenvalues r-eigen-table.csv", 4),
        ("--eigenvalues with-string.mat:ev", 4.4992),
        ("--eigenvalues with-string.mat", 4.4992),
    ],
)
def test_the_trace(run, options, expected):
    quantities = run(f"width {options} --format json").json["quantities"]
    assert quantities["trace"] == pytest.approx(expected, rel=1e-4)


REFUSED = {
    "width --data repeated-id.data --response -1": "column 1 is whole, and dwarfs",
    "width --data time-fractional.csv": "column 1 ('time') is named like a clock",
    "width --data wavelength_header.csv": "line 1 ('900, 902, 904, 906') may be a header",
    "width --data hash_labels.csv": "may be a comment",
    "width --data drop-loop.csv --header --drop 2": "2 is the name of column 4",
    "width --data drop-loop.csv": "'p_01' is not a number",
    "width --data libsvm.txt": "LIBSVM",
    "width --data two-tables.csv": "starts a second table",
    "width --data na-response.csv --response y": "a value is missing ('NA'). --complete-rows",
    "width --data na-response.csv": "a value is missing",
    "width --data text-response.csv --response kind": "a response must be",
    "width --data named-covariance.csv": "symmetric",
    "width --eigenvalues sdev.csv": "'sdev' names no variances",
    "width --eigenvalues unsaved-formulas.xlsx": "no saved value",
    "predict --eigenvalues rounding-tail.txt -n 8": "has rank 3 without",
    "predict -d 5 -n 3 --signal-file gap-in-signal.txt": "line 2 is blank",
    "predict --eigenvalues percent_labels.csv --signal-file named-signal.csv -n 2": "comment",
}


@pytest.mark.parametrize("command", REFUSED)
def test_a_refusal_names_its_cause_and_its_advice_works(run, command):
    """Each option in the message leads to an answer, or to another fault and on from there."""

    def follow(command, seen):
        result = run(command)
        message = " ".join(result.err.split())
        assert result.status == 0 or (result.status == 2 and message not in seen)
        advice = ADVICE.findall(message)
        assert result.status == 0 or advice or not seen, f"{command} is a dead end: {message}"
        for option in advice:
            # Advice on the value of an option replaces the one that was given.
            base = command.replace("--drop 2", "") if "is the name of" in message else command
            follow(f"{base} {option}", [*seen, message])
        return message

    assert REFUSED[command] in follow(command, [])


def test_names_are_matched(tmp_path):
    covariance, signal = TABLES / "named-covariance.csv", TABLES / "named-signal.csv"
    stated = boundcalc.problem(covariance=covariance, signal_file=signal, sigma=1, n=2)
    assert boundcalc.predict(stated).null_risk == pytest.approx(1 + 4 * 1**2 + 1 * 3**2)
    weights = pd.Series({"age": 3, "height": 1, "weight": 0})
    points = pd.DataFrame([weights, 2 * weights])
    stated = boundcalc.problem(covariance=covariance, signal=weights, hull=points)
    assert stated.signal.values.tolist() == [1, 0, 3]
    assert stated.body.points.tolist() == [[1, 0, 3], [2, 0, 6]]
    renamed = weights.rename({"age": "years"})
    with pytest.raises(InputError, match="the name 'years', which Σ lacks"):
        boundcalc.problem(covariance=covariance, signal=renamed)
    stated = boundcalc.problem(covariance=covariance, signal=renamed, as_is=True)
    assert stated.signal.values.tolist() == [3, 1, 0]
    (path := tmp_path / "w.csv").write_text("index,w\n3,1.5\n10,2\n")
    with pytest.raises(InputError, match="not in order"):
        boundcalc.problem(d=10, signal_file=path)


def test_complete_rows_says_how_many_it_left_out():
    frame = pd.read_csv(TABLES / "na-response.csv")
    stated = boundcalc.problem(data=TABLES / "na-response.csv", response="y", complete_rows=True)
    assert stated.observations.rows.tolist() == frame.dropna()[["a", "b"]].to_numpy().tolist()
    assert "left out 1 row with a missing value" in stated.notes[0]


@pytest.mark.parametrize("position", [0, 2])
@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (np.arange(30) * 0.25 + 7, "equal steps"),
        (np.random.default_rng(0).permutation(30) + 1, "shuffle"),
        (np.random.default_rng(0).integers(10**5, 10**6, 15).repeat(2), "dwarfs"),
    ],
)
def test_an_unnamed_identifier_is_refused_in_an_array(position, column, cause):
    rows = np.random.default_rng(1).poisson(5, (30, 3)).astype(float)
    table = np.insert(rows, position, column, axis=1)
    with pytest.raises(InputError, match=f"column {position + 1} [^.]*{cause}"):
        trace(data=table)
    assert trace(data=table, drop=position + 1) == pytest.approx(rows.var(axis=0, ddof=1).sum())
    stated = boundcalc.problem(data=table, as_is=True)
    assert "taken as it stands" in stated.notes[0]


def check(rows):
    doubts.check_features(read_table(rows, "data", TableOptions()), has_response=False)


@pytest.mark.parametrize(
    "name", ["iris", "wine", "breast_cancer", "diabetes", "digits", "linnerud"]
)
def test_real_data_raises_no_doubt(name):
    frame = getattr(datasets, f"load_{name}")(as_frame=True).data
    assert trace(data=frame) == pytest.approx(frame.var().sum())
    for column in frame.columns[:13]:
        check(frame.sort_values(column, ascending=False).to_numpy())
    check(np.sort(frame, axis=0))


def test_chance_raises_no_doubt():
    rng = np.random.default_rng(0)
    for case in range(1000):
        shape = rng.choice([3, 4, 5, 6, 8, 12, 30, 100]), rng.choice([1, 2, 3, 5, 10, 40])
        if case % 2:
            rows = rng.poisson(rng.lognormal(1, 1, shape[1]), shape)
        else:
            rows = rng.normal(rng.normal(0, 5, shape[1]), rng.lognormal(0, 1, shape[1]), shape)
        check(rows[np.argsort(rows[:, 0])] if case % 4 > 1 else rows)


def test_a_wide_file_says_nothing_near_its_own_rank():
    rows = np.random.default_rng(0).normal(size=(40, 400))
    assert boundcalc.predict(boundcalc.problem(data=rows, n=19)).risk > 1
    for n in (20, 39, 100):
        with pytest.raises(InputError, match="misleads at n above 19"):
            boundcalc.predict(boundcalc.problem(data=rows, n=n))
    assert boundcalc.predict(boundcalc.problem(data=rows, n=20, as_is=True)).risk > 1
    assert boundcalc.predict(boundcalc.problem(boundcalc.problem(data=rows), n=20, as_is=True))
    with pytest.raises(InputError, match="misleads"):
        boundcalc.predict(boundcalc.problem(data=rows, response=1, signal="1: 1", n=30))
    assert boundcalc.predict(boundcalc.problem(data=rows.T, n=30)).risk > 1


@pytest.mark.parametrize(
    "eigenvalues",
    [
        np.float32(np.arange(1, 5000) ** -2.0),
        np.float32([1.1, 0.7] + [3e-8] * 4000),
        np.r_[1.1, 0.7, np.linspace(1e-8, 2e-8, 4000)],
    ],
    ids=["smooth", "constructed", "precise"],
)
def test_small_eigenvalues_that_are_no_noise_count(eigenvalues):
    stated = boundcalc.problem(eigenvalues=eigenvalues, n=2000)
    assert boundcalc.predict(stated).regime == "interpolation"
