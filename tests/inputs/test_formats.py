"""Binary and packed files, and files that are too large."""

import gzip
import sys
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import io, sparse

import boundcalc
from boundcalc.errors import InputError
from boundcalc.inputs import limits, text
from boundcalc.inputs.options import TableOptions
from boundcalc.inputs.readers import read_table

CLEAN = [[1.234, -2], [0.125, 4], [7.5, 1]]
FRAME = pd.DataFrame(CLEAN, ["p", "q", "r"], ["a", "b"])


def read(path, *drop, **shape):
    table = read_table(path, "input", TableOptions(drop=drop), **shape)
    table.refuse_missing(rows_can_go=True)
    return table.values.tolist()


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


WRITERS = {
    "t.csv.gz": FRAME.to_csv,
    "t.xlsx": FRAME.to_excel,
    "margin.xlsx": lambda path: FRAME.to_excel(path, startrow=3, startcol=2, index=False),
    "bare.xlsx": lambda path: FRAME.to_excel(path, header=False, index=False),
    "t.parquet": FRAME.to_parquet,
    "numbered.parquet": FRAME.set_axis([7, 2, 9]).to_parquet,
    "labels.parquet": FRAME.reset_index().to_parquet,
    "t.mat": lambda path: io.savemat(path, {"X": CLEAN, "about": "text"}, do_compression=True),
    "t.mtx": lambda path: io.mmwrite(path, sparse.coo_array(CLEAN)),
    "four.mat": lambda path: io.savemat(path, {"X": CLEAN}, format="4"),
    "octave.mat": lambda path: np.savetxt(path, CLEAN, header="name: X\nrows: 3\ncolumns: 2"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_clean_table(tmp_path, name):
    WRITERS[name](tmp_path / name)
    table = read_table(tmp_path / name, "input", TableOptions())
    assert table.values.tolist() == CLEAN
    assert "3 rows and 2 columns" in table.account()
    assert read(tmp_path / name, "b" if table.header else "2") == [row[:1] for row in CLEAN]


@pytest.mark.parametrize("name", ["t.csv.gz", "t.xlsx", "t.parquet", "t.mat"])
def test_a_file_that_was_cut_short(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged"):
        read(path)


def test_a_part_is_chosen_by_name(tmp_path):
    io.savemat(tmp_path / "t.mat", {"X": CLEAN, "S": sparse.eye(2)})
    workbook(tmp_path / "t.xlsx", X=CLEAN, S=[[1]], about=[["notes"]])
    for name in ("t.mat", "t.xlsx"):
        assert read(tmp_path / f"{name}:X") == CLEAN
        with pytest.raises(InputError, match=f"X, S. Name one, as in {name}:X"):
            read(tmp_path / name)
    assert read(tmp_path / "t.mat:S") == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1.5, 2], [3, "#DIV/0!"], [5, 6]], "line 2, column 2: .*'#DIV/0!'"),
        ([["a", "b"], [1.5, "=A2"], [2.5, "=A3"]], "B2: the formula '=A2' has no saved"),
        ([[1.5], [2.5], [None, None, 7], [3.5]], "missing"),
    ],
)
def test_a_faulty_sheet(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read(workbook(tmp_path / "t.xlsx", X=rows))


def test_text_and_nulls_in_parquet(tmp_path):
    FRAME.assign(kind="cat", y=[1, None, 2]).to_parquet(path := tmp_path / "t.parquet")
    with pytest.raises(InputError, match=r"'cat' is not a number.*--drop kind"):
        read(path)
    with pytest.raises(InputError, match="row 2, column 4"):
        read(path, "kind")
    assert read(path, "kind", "y") == CLEAN


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.txt", "1.5\n2\n".encode("utf-16"), "is UTF-16.*CSV UTF-8"),
        ("t.xls", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"\.xls workbook"),
        ("t.mat", b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", "-v7"),
    ],
)
def test_a_format_that_is_not_read_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_a_missing_library_names_its_extra(tmp_path, monkeypatch):
    FRAME.to_excel(tmp_path / "t.xlsx")
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(InputError, match=r"boundcalc\[excel\]"):
        read(tmp_path / "t.xlsx")


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 1000)
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 10_000)
    monkeypatch.setattr(limits, "MAX_NUMBERS", 20_000)
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 100_000)


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize("vector", [True, False])
@pytest.mark.parametrize("unit", [b"1.5,", b"1", b"1.5\n", b"\n", b"# 1\n"])
def test_a_packed_giant_is_refused_in_little_memory(tmp_path, unit, vector):
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"2.5\n" * (b"\n" in unit) + unit * 10**7, 1))
    tracemalloc.start()
    with pytest.raises(InputError, match=r"too large|line of over"):
        read(tmp_path / "t.gz", vector=vector)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * 10**6


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize("mark", [",", "  ", "\t", ";"])
def test_one_long_row_is_read_in_pieces(tmp_path, mark):
    values = np.arange(5000) + 0.5
    (tmp_path / "t.csv").write_text(mark.join(map(str, values)) + "\n")
    assert np.array_equal(np.ravel(read(tmp_path / "t.csv", vector=True)), values)


@pytest.mark.usefixtures("small_limits")
@pytest.mark.parametrize("middle", [",", "1\n"])
def test_a_fault_in_a_long_row(tmp_path, middle):
    (tmp_path / "t.csv").write_text("1.5," * 4000 + middle + "1.5," * 4000)
    with pytest.raises(InputError, match="not one row"):
        read(tmp_path / "t.csv", vector=True)


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.mat", "t.mtx"])
def test_the_limit_holds_in_every_format(tmp_path, monkeypatch, name):
    WRITERS[name](tmp_path / name)
    monkeypatch.setattr(limits, "MAX_NUMBERS", 5)
    with pytest.raises(InputError, match="limit is 5"):
        read(tmp_path / name)


def test_a_workbook_that_unpacks_to_far_more(tmp_path):
    FRAME.to_excel(path := tmp_path / "t.xlsx")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b"<c/>" * 3 * 10**6)
    with pytest.raises(InputError, match="bytes unpacked"):
        read(path)


@pytest.mark.parametrize("index", [None, list("pqrstu"), pd.date_range("2024-01-01", periods=6)])
def test_one_frame_gives_the_same_covariance_in_every_format(tmp_path, index):
    rng = np.random.default_rng(0)
    columns = {"flag": rng.random(6) < 0.5, "% fat": rng.random(6), "visits": rng.poisson(9, 6)}
    frame = pd.DataFrame(columns, index)
    frame.to_csv(tmp_path / "t.csv")
    frame.to_excel(tmp_path / "t.xlsx")
    frame.to_parquet(tmp_path / "t.parquet")
    for source in (frame, *tmp_path.iterdir()):
        read = boundcalc.problem(data=source).spectrum
        assert (read.basis * read.variances) @ read.basis.T == pytest.approx(frame.cov().to_numpy())
