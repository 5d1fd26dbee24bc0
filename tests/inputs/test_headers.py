"""Headers, labels and identifiers: what is decided, what is doubted, and how a user settles it."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import boundcalc
from boundcalc.errors import InputError

TABLES = Path(__file__).parents[1] / "data" / "tables"
ROWS = np.array(
    [
        [0.1257, -0.1321, 0.6404, 0.1049],
        [-0.5357, 0.3616, 1.304, 0.9471],
        [-0.7037, -1.2654, -0.6233, 0.0413],
        [-2.325, -0.2188, -1.2459, -0.7323],
        [-0.5443, -0.3163, 0.4116, 1.0425],
        [-0.1285, 1.3665, -0.6652, 0.3515],
    ]
)
TRACE = ROWS.var(axis=0, ddof=1).sum()


@pytest.fixture
def file(tmp_path):
    def write(text, name="t.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def table(header="", before=("",) * 6, after=("",) * 6):
    rows = (a + ",".join(map(str, row)) + b for a, row, b in zip(before, ROWS, after, strict=True))
    return "\n".join([header, *rows]).lstrip("\n") + "\n"


def read(**keywords):
    """The trace, and the doubts."""
    try:
        stated, doubt = boundcalc.problem(**keywords), ""
    except InputError as error:
        if "--as-is" not in (doubt := str(error)):
            raise
        stated = boundcalc.problem(**keywords, as_is=True)
    return pytest.approx(stated.spectrum.variances.sum()), doubt


@pytest.mark.parametrize(
    ("name", "option", "trace", "doubt"),
    [
        ("wavelength_named_labels", "data", TRACE, ""),
        ("hash_labels", "data", TRACE, "line 2"),
        ("sample_id", "data", TRACE, ""),
        ("r_row_numbers", "data", TRACE, ""),
        ("mixed_header_index", "data", TRACE, ""),
        ("digit_tickers_cov", "covariance", TRACE, ""),
        ("percent_labels", "eigenvalues", 10, "% fat"),
        ("scree", "eigenvalues", 10.1875, ""),
    ],
)
def test_files_that_are_easy_to_misread(name, option, trace, doubt):
    actual, doubts = read(**{option: TABLES / f"{name}.csv"})
    assert actual == trace
    assert doubt in doubts and bool(doubts) == bool(doubt)


@pytest.mark.parametrize(
    "names",
    [
        [900, 902, 904, 906],
        [1104.3, 1108.1, 1111.9, 1115.1],
        [1990, 2000, 2005, 2020],
        ["1101.TW", "2330.TW", "7203.T", "0700.HK"],
        ["400nm", "410nm", "420nm", "430nm"],
        ["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-04"],
        ["brix", 0, 1, 2],
        ["% fat", "# children", "age", "height"],
    ],
    ids=lambda names: str(names[0]),
)
@pytest.mark.parametrize("labels", [False, None, list("abcdef"), [f"#{i}" for i in range(6)]])
@pytest.mark.parametrize(
    "dialect", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}, {"quoting": csv.QUOTE_NONNUMERIC}]
)
def test_any_names_over_any_labels(file, names, labels, dialect):
    names = [str(x).replace(".", dialect.get("decimal", ".")) for x in names]
    frame = pd.DataFrame(ROWS, labels or None, names)
    path = file(frame.to_csv(index=labels is not False, **dialect))
    trace, doubt = read(data=path)
    assert trace == TRACE or "give --header" in doubt
    assert read(data=path, header=True) == (TRACE, "")


def test_a_header_of_numbers_that_starts_like_a_comment(file):
    path = file(table("#OTU ID,900,902,904,906", before=[f"{label}," for label in "abcdef"]))
    assert read(data=path) == read(data=path, header=True) == (TRACE, "")


def test_a_name_with_a_line_break(file):
    path = file(table('"Sample\nID",a,"b\n(mg)",c,d', before=[f"{i * i}," for i in range(6)]))
    assert read(data=path, drop="b (mg)") == (ROWS[:, [0, 2, 3]].var(axis=0, ddof=1).sum(), "")


def test_the_options_overrule_the_guess(file):
    with_first = np.vstack([[900, 902, 904, 906], ROWS]).var(axis=0, ddof=1).sum()
    assert read(data=file(table("900,902,904,906")), header=False) == (with_first, "")
    assert read(data=file(table("0.3,0.1,0.5,0.2")), header=True) == (TRACE, "")
    assert read(data=file(table("Survey\n0.3,0.1,0.5,0.2")), header=True) == (TRACE, "")
    assert read(data=file(table("# a,b,c,d")), header=True) == (TRACE, "")
    assert read(data=np.vstack([[9, 8, 7, 6], ROWS]), header=True) == (TRACE, "")
    assert read(eigenvalues=file("2\n2.5\n1.5\n"), header=True) == (4, "")
    assert read(eigenvalues=file("0\n2.5\n1.5\n"), header=False) == (4, "")
    with pytest.raises(InputError, match="'a' is not a number"):
        read(data=file(table("a,b,c,d")), header=False)


@pytest.mark.parametrize("drop", ["kind", 5, "5", -1, ["kind", 5], np.array([5])])
@pytest.mark.parametrize(
    "cells", [["cat"] * 6, ["", "", "", "", "x", ""], [""] * 6, ["NA", *"12345"], ['"a, b"'] * 6]
)
def test_a_dropped_column_may_hold_anything(file, drop, cells):
    path = file(table("a,b,c,d,kind", after=[f",{cell}" for cell in cells]))
    assert read(data=path, drop=drop) == (TRACE, "")


def test_dropping_elsewhere(file):
    rest = ROWS[:, [0, 1, 3]].var(axis=0, ddof=1).sum()
    assert read(data=TABLES / "wavelength_header.csv", header=True, drop=904)[0] == rest
    assert read(data=TABLES / "sample_id.csv", drop=4) == (rest, "")
    assert read(data=TABLES / "hash_labels.csv", drop=[1, "c"])[0] == rest
    assert read(data=file(table("# a,b,c,d")), drop="c") == (rest, "")
    assert read(data=file(table(after=[",cat"] * 6)), drop=-1) == (TRACE, "")
    assert read(data=ROWS, drop=3) == (rest, "")
    frame = pd.DataFrame(ROWS, columns=list("abcd")).assign(kind="cat", y=np.nan)
    assert read(data=frame, drop=["kind", "y"]) == (TRACE, "")
    trace, doubts = read(data=TABLES / "mixed_header_index.csv", drop=1)
    assert trace == rest and "name of column 4" in doubts


@pytest.mark.parametrize(
    ("drop", "message"),
    [
        ("sampleid", "Did you mean 'SampleID'"),
        (0, "Places run from 1 to 5"),
        (6, "no column '6'"),
        ([1, 2, 3, 4, 5], "no values left"),
        ([2, 3, 4, 5], "no values"),
        (1.5, "names and places"),
        (range(10**12), "more than"),
    ],
)
def test_a_wrong_drop(drop, message):
    with pytest.raises(InputError, match=message):
        read(data=TABLES / "sample_id.csv", drop=drop)


@pytest.mark.parametrize(
    ("name", "cells", "sure"),
    [
        ("patientId", [7, 3, 3, 9, 1, 2], True),
        ("Subject", [7, 3, 4, 9, 1, 2], True),
        ("code", [1001, 1008, 1015, 1022, 1029, 1036], False),
        ("accession", [50321, 10442, 99310, 20007, 70113, 31999], False),
        ("year", [2020, 2020, 2021, 2021, 2022, 2022], False),
    ],
)
def test_an_identifier_is_left_out_or_pointed_out(file, name, cells, sure):
    path = file(table(f"{name},a,b,c,d", before=[f"{cell}," for cell in cells]))
    trace, doubts = read(data=path)
    assert trace == TRACE + (0 if sure else np.var(cells, ddof=1))
    assert not doubts if sure else f"--drop {name}" in doubts
    assert read(data=path, drop=name) == (TRACE, "")


def test_an_index_of_two_levels(file):
    levels = pd.MultiIndex.from_product([["p", "q"], [0, 1, 2]])
    assert read(data=file(pd.DataFrame(ROWS, levels, list("abcd")).to_csv())) == (TRACE, "")


def test_a_feature_that_ends_in_id_is_kept(file):
    path = file(table("lipid,a,b,c,d", before=[f"{cell}," for cell in [1, 3, 3, 2, 1, 2]]))
    assert read(data=path) == (TRACE + 0.8, "")


def test_a_running_first_column_can_be_settled_either_way(file):
    path = file(table(before=[f"{i}," for i in range(6)]))
    assert read(data=path, drop=1) == (TRACE, "")
    assert read(data=path, header=False)[0] == TRACE + 3.5


def test_the_options_go_to_the_first_table_unless_another_is_named(file):
    data, plain = TABLES / "wavelength_header.csv", file("5\n1\n2\n3\n", "w.txt")
    signal = boundcalc.problem(data=data, signal_file=plain, header=True, drop=1).signal
    assert signal.values.tolist() == [5, 1, 2, 3]
    signal = boundcalc.problem(d=4, signal_file=plain, header=True).signal
    assert signal.values.tolist() == [1, 2, 3]
    fit = file("coef,stderr\n1.5,0.1\n2.5,0.2\n3.5,0.1\n", "fit.csv")
    with pytest.raises(InputError, match=r"drop\.signal_file"):
        boundcalc.problem(data=data, signal_file=fit, header=True)
    recipe = f'data = "{data.as_posix()}"\nsignal_file = "fit.csv"\nheader = true\n'
    path = file(recipe + 'drop.signal_file = "stderr"\n', "r.toml")
    assert boundcalc.problem(path).signal.values.tolist() == [1.5, 2.5, 3.5]
    assert read(recipe=path) == (TRACE, "")
    assert read(recipe=path, data=file(table())) == (TRACE, "")
    with pytest.raises(InputError, match="reads none"):
        boundcalc.problem(d=4, header=True)


def test_a_doubt_is_one_plain_line_on_the_command_line(cli, file):
    path = file(table("900,902,904,906"), "a\x1b\n.csv")
    run = cli("width", "--data", path, "--format", "json")
    assert (run.status, run.out) == (2, "") and "line 1" in run.err and "\x1b" not in run.err
    run = cli("width", "--data", path, "--header", "--drop", "902", "--drop", "-1")
    assert run.err == "" and "6 rows and 2 columns" in run.words
    assert "7 rows and 4 columns" in cli("width", "--data", path, "--no-header").words
