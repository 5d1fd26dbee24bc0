import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from boundcalc.errors import InputError
from boundcalc.inputs import limits
from boundcalc.inputs.options import TableOptions
from boundcalc.inputs.readers import read_table

CLEAN = [[1.5, -2], [0.25, 4]]


def read(source, **options):
    table = read_table(source, "input", TableOptions(), **options)
    table.refuse_missing(rows_can_go=True)
    return table


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "t.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize(
    "content",
    [
        "1.5,-2\n0.25,4",
        "\ufeff1.5,-2\r\n0.25,4\r\n",
        "1.5,-2\r0.25,4\r",
        "1.5\t-2\n0.25\t4\n",
        "  1.5   -2\n  .25  +4e0\n",
        "1.5, −2\n0.25,\t4\n",
        "1.5|-2\n0.25|4\n",
        "1.5,-2,\n0.25,4,\n",
        "\n1.5,-2\n,\n  \n0.25,4\n\n",
        "a;b\n1,5;-2\n0,25;4\n",
        "sep=;\n1,5;-2\n0,25;4\n",
        "1,5\t-2\n0,25\t4\n",
        '"1,5","-2"\n"0,25","4"\n',
        '"1,5","-2,0"\n"0,25",4\n',
        '"1.5",-2\n"0.25",4\n',
        "a,b\n(kg),(m)\n1.5,-2\n0.25,4\n",
        "(1.5+0j),(-2+1e-17j)\n(0.25+0j),(4-0j)\n",
        "#1,1.5,-2\n#2,0.25,4\n",
        "Results, run 3; final\n\nx1,x2\n1.5,-2\n0.25,4\n",
        "Results,,\na,b\n1.5,-2\n0.25,4\n",
        "# 3,4\n1.5,-2 # first\n% more\n0.25,4\n",
        '"","V1","V2"\n"1",1.5,-2\n"2",0.25,4\n',
        '"V1" "V2"\n"7" 1.5 -2\n"3" 0.25 4\n',
        'name,a,b\n"Doe, J",1.5,-2\nNA,0.25,4\n',
        "day,a,b\n2024-01-01,1.5,-2\n2024-01-02,0.25,4\n",
        ",a,b\n,1.5,-2\n,0.25,4\n",
        "größe,b\n1.5,-2\n0.25,4\n".encode("cp1252"),
    ],
)
def test_every_spelling_gives_the_clean_table(file, content):
    assert read(file(content)).values.tolist() == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no row of numbers"),
        ("a,b\n", "no row of numbers"),
        ("a,b\n1.5,2\n3,nan\n", r"line 3, column 2 \('b'\): a value is missing \('nan'\)"),
        ("NA,2\n3.5,4\n5,6\n", "line 1, column 1: a value is missing"),
        ("abc,2\n3.5,4\n5,6\n", "line 1, column 1: 'abc'"),
        ("NA\n1.5\n2\n", "line 1, column 1: a value is missing"),
        ("1.5\n#N/A\n2\n", "line 2, column 1: .*'#N/A'"),
        ("1.5\n#####\n2\n", "line 2, column 1: .*'#####'"),
        ('1.5\n""\n2\n', "line 2, column 1: a value is missing"),
        ("1.5\n\n2\n3\n", "line 2 is blank"),
        ("1.5,,3\n4,5,6\n", "line 1, column 2: a value is missing"),
        (",2,3\n4,5,6\n9,8,7\n", "line 1, column 1: a value is missing"),
        ("1.5,2,3\n4,5,\n7,8,9\n", "line 2, column 3: a value is missing"),
        ("value,count\n1.5,\n2.5,\n", r"column 2 \('count'\): a value is missing"),
        ("feature,variance\nage,\nfat,2.5\nheight,1.5\n", "line 2, column 2 .*missing"),
        ("feature,variance\nage,unknown\nfat,2.5\nheight,1.5\n", "is skipped"),
        ("1.5,2\n1,234.5,6\n7,8\n", "line 2 .* has 3 cells"),
        ("1.5\n1e999\n", "line 2, column 1: .* not a finite"),
        ("1.5\n2+1j\n", "line 2, column 1: .* not a finite real"),
        ("1.5\n1_000\n", "line 2, column 1: '1_000' is not a number"),
        ("ann,1.5\nbob,2,3\ncy,4,5\n", "line 1, column 3: a value is missing"),
        ("brix,7\n1.5,2\n3,4\n", "'brix' .* give --header"),
        ("yes,1.5\nno,2\nyes,3\n", "'yes' is not a number"),
        ("5%\n7%\n", "no numbers like 1234.5, with no units"),
        ("value\nabout 1.5\n2\n3\n", "line 2 .* has 2 cells"),
        ("New York 1.5 2\nOslo 3 4\nRome 5 6\n", "line 1 .* has 4 cells"),
        ("a,1.5\nb,2\nTotal,3.5\n", "line 3 .* may sum up"),
        ("a,b\n1.5,2\na,b\n3,4\n", "line 3 .* a second table"),
        ('a,"b\n1.5,-2\n"0.25",4\n', "line 1: a quotation mark is not closed"),
        ('"1,234.5",2\n3,4\n', "'1,234.5' has a comma, and some numbers have a point"),
        ("1,5;2\n1.234;4\n", "Use one decimal mark"),
        ("1,234;2\n5;6\n", "'1,234' could have a decimal mark or a thousands"),
        ("1.234;2\n5;6\n", "'1.234' could have a decimal mark or a thousands"),
        ("1,000\n25\n", "'1,000' could have a decimal mark or a thousands"),
        ("1.5\n2\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_faulty_file_is_refused_with_its_place_and_cause(file, content, message):
    with pytest.raises(InputError, match=message):
        read(file(content))


def test_what_was_skipped_is_noted(file):
    account = read(file("Survey\nwho;a\n# later\nann;1,5\nbob;2\n")).account()
    assert all(part in account for part in ("'Survey'", "'who, a'", "1 comment", "row labels"))


def test_a_long_file_is_read_whole_and_its_faults_are_placed(file):
    lines = [f"{i}.5" for i in range(400_000)]
    values = read(file("value\n\n" + "\n".join(lines))).values
    assert np.array_equal(values[:, 0], np.arange(400_000) + 0.5)
    lines[390_000] = "3,5"
    with pytest.raises(InputError, match="line 390003"):
        read(file("value\n\n" + "\n".join(lines)))


def test_numpy_files(tmp_path):
    np.save(tmp_path / "a.npy", np.asfortranarray(CLEAN, dtype=">f4"))
    np.savez_compressed(tmp_path / "one.npz", CLEAN)
    np.savez(tmp_path / "two.npz", X=CLEAN, y=[1, 2])
    for name in ("a.npy", "one.npz", "two.npz:X"):
        assert read(tmp_path / name).values.tolist() == CLEAN
    with pytest.raises(InputError, match=r"several arrays: X, y\. Name one, as in two\.npz:X"):
        read(tmp_path / "two.npz")
    with pytest.raises(InputError, match="Did you mean 'X'"):
        read(tmp_path / "two.npz:x")


def test_unusable_files(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([1.5, 2], dtype=object))
    np.save(tmp_path / "cut.npy", np.ones(100))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "cut.npy").read_bytes()[:-9])
    (tmp_path / "text.npz").write_text("1,2\n")
    sparse.save_npz(tmp_path / "sparse.npz", sparse.eye(3, format="csr"))
    for name, message in {
        "objects.npy": "pickled",
        "cut.npy": "damaged",
        "text.npz": "not a .npz file",
        "sparse.npz": "mmwrite",
        "absent.csv": "Cannot read",
        ".": "Cannot read",
    }.items():
        with pytest.raises(InputError, match=message):
            read(tmp_path / name)


def test_a_huge_array_is_refused_from_its_header(tmp_path):
    with (tmp_path / "huge.npy").open("wb") as npy:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(npy, header)
    with pytest.raises(InputError, match="limit is 100,000,000"):
        read(tmp_path / "huge.npy")


def test_text_past_the_limits_is_refused(file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NUMBERS", 5)
    with pytest.raises(InputError, match="limit is 5"):
        read(file("1.5\n" * 7))


@pytest.mark.parametrize(
    "source",
    [
        CLEAN,
        np.array(CLEAN) + 1e-16j,
        sparse.csr_array(CLEAN),
        np.array(CLEAN, dtype=object),
        np.array([(1.5, -2), (0.25, 4)], dtype=[("a", "f8"), ("b", "i4")]),
        pd.DataFrame(CLEAN, index=["p", "q"], columns=["a", "b"]).convert_dtypes(),
    ],
)
def test_arrays_and_frames(source):
    assert read(source).values.tolist() == CLEAN


def test_the_callers_array_is_copied():
    source = np.ones(3)
    assert not np.shares_memory(read(source).values, source)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([[1, 2], [3, np.nan]], "row 2, column 2: a value is missing"),
        ([[1, 2], [3]], "differ in length"),
        ([1, None], "row 2, column 1: a value is missing"),
        ([1, 2j], "row 2, column 1: .* not a finite real"),
        ([10**400], "too large"),
        (["1", "2"], "text"),
        ([], "empty"),
        (3.0, "vector or a table"),
        (np.ones((2, 2, 2)), r"\(2, 2, 2\)"),
        (np.ma.array([1, 2], mask=[0, 1]), "row 2, column 1: a value is missing"),
        (np.array(["2024-01-01"], dtype="M8[D]"), "datetime"),
        (pd.DataFrame({"a": [1.0], "kind": ["cat"]}), "row 1, column 2 .*'cat'"),
        (pd.DataFrame({"2.5": [1.0, 0.5]}), "header=None"),
    ],
)
def test_a_faulty_array_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        read(source)
