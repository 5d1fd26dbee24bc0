from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

from boundcalc.errors import InputError
from boundcalc.inputs import data, readers
from boundcalc.inputs.options import TableOptions

read_covariance, read_data, read_eigenvalues, read_points, read_signal = (
    partial(read, options=TableOptions())
    for read in (
        readers.read_covariance,
        data.read_data,
        readers.read_eigenvalues,
        readers.read_points,
        readers.read_signal,
    )
)


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return str(tmp_path / "t.csv")

    return write


def dense(covariance):
    return (covariance.basis * covariance.variances) @ covariance.basis.T


@pytest.mark.parametrize(
    "text",
    [
        "4\n0.05\n2\n",
        "4,0.05,2\n",
        "4\n0,05\n2\n",
        'Spectrum\n""\nvalue\n4\n0.05\n2\n',
        ",0\n0,4.0\n1,0.05\n2,2.0\n",
        ",value\n2,4.0\n0,0.05\n1,2.0\n",
        ",0,1,2\n0,4.0,0.05,2.0\n",
        '"","x"\n"1",4\n"2",0.05\n"3",2\n',
        "1,4\n2,0.05\n3,2\n",
        "0;4\n1;0,05\n2;2\n",
        "value,index\n4,1\n0.05,2\n2,3\n",
        "PC1 4\nPC2 0.05\nPC3 2\n",
    ],
)
def test_a_list_of_eigenvalues(file, text):
    covariance = read_eigenvalues(file(text))
    assert covariance.variances.tolist() == [4, 0.05, 2]
    assert (covariance.counts, covariance.dimension) == (None, 3)


@pytest.mark.parametrize(
    "text",
    [
        "value,count\n1,5\n2,100\n",
        "# value count\n1 5\n2 100\n",
        "multiplicity,value\n5,1\n100,2\n",
        ",value,count\n0,1,5\n1,2,100\n",
        "0,1.0,5\n1,2.0,1e2\n",
    ],
)
def test_eigenvalues_with_counts(file, text):
    covariance = read_eigenvalues(file(text))
    assert (covariance.variances.tolist(), covariance.counts.tolist()) == ([1, 2], [5, 100])
    assert covariance.dimension == 105


def test_an_unnamed_second_column_is_counts_with_a_note(file):
    covariance = read_eigenvalues(file("2.5,5\n0.5,1000\n"))
    assert covariance.label == "t.csv: diagonal, dimension 1005, rank 1005"
    assert "how often" in covariance.notes[0]


def test_arrays_have_no_index_and_no_header():
    assert read_eigenvalues([[1, 5], [2, 100]]).dimension == 105
    assert read_eigenvalues(pd.Series([0.5, 100], index=[7, 3])).variances.tolist() == [0.5, 100]
    assert read_points([[0, 1], [1, 5], [2, 3]]).values.tolist() == [[0, 1], [1, 5], [2, 3]]


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_eigenvalues, "1,5\n3,25\n", "line 1 .* may be one number"),
        (read_eigenvalues, "Eigenvalues, sorted\n3,5\n1,25\n", "may be one number"),
        (read_eigenvalues, "4,5\n2\n1,100\n", "may be one number"),
        (read_eigenvalues, "3 500\n1 234\n", "may be one number"),
        (read_eigenvalues, "0.5,100\n", "two eigenvalues, and not a value and its count"),
        (read_eigenvalues, "1\t9\n2\t4\n3\t1\n", "column 1 may be an index"),
        (read_eigenvalues, "9.5,1\n4.5,2\n1.5,3\n", "column 2 may not say how often"),
        (read_eigenvalues, "5,1\n1000,0.001\n", "line 2: the count 0.001"),
        (read_eigenvalues, "eigenvalue,weight\n2.5,0.3\n1.5,0.7\n", "--drop weight"),
        (read_eigenvalues, "singular values\n2.5\n1.5\n", "names no variances"),
        (read_eigenvalues, "0\n2.5\n1.5\n", "line 1 .* may be a header"),
        (read_eigenvalues, ",count\n4,2\n9,1\n", "counts and no values"),
        (read_eigenvalues, "2.5,1,0\n1,2,0\n0,0,1\n", "a matrix is a covariance"),
        (read_signal, "0\n2.5\n1.5\n", "may be a header"),
        (read_signal, "0,5\n1,25\n", "may be one number"),
        (read_signal, "index\n1\n2\n", "no values"),
        (read_signal, "1.5,2\n3,4\n", "2 rows and columns 1, 2"),
        (read_covariance, "1.5,2\n3,4\n5,6\n", "3×2.*--data"),
        (read_covariance, ",400.5,410.5\n400.5,2.5,-1\n410.5,-1,2\n", "column 1: .* missing"),
        (read_data, "0,1.5,2\n1,3,4\n2,5,7\n", "column 1 numbers the rows"),
        (read_points, "0,1.5\n1,3\n2,5\n", "column 1 numbers the rows"),
        (read_points, "0,1\n0.5,2\n", "may be a header"),
        (read_points, "1,2,3,4\n5,6,7,8\n", "may be a header"),
    ],
)
def test_an_ambiguous_or_misshapen_file_is_refused(file, reader, text, message):
    with pytest.raises(InputError, match=message):
        reader(file(text))


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("names", [None, ["a", "b"]])
@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}])
def test_a_covariance_however_pandas_writes_it(file, header, index, names, dialect):
    matrix = np.array([[2.5, -1], [-1, 2]])
    text = pd.DataFrame(matrix, names, names).to_csv(header=header, index=index, **dialect)
    assert dense(read_covariance(file(text))) == pytest.approx(matrix)


LACKS_FIRST_ENTRY = "{},0.5,0.25\n0.5,1,0.5\n0.25,0.5,1\n"


@pytest.mark.parametrize(
    ("header", "corner"),
    [("a,b,c\n", cell) for cell in ("", "NaN", "inf", "#DIV/0!", "about 1")]
    + [("", cell) for cell in ("NaN", "n/a", "#DIV/0!")],
)
def test_a_covariance_without_its_first_entry_is_not_read_as_a_smaller_one(file, header, corner):
    with pytest.raises(InputError, match=r"line ., column 1"):
        read_covariance(file(header + LACKS_FIRST_ENTRY.format(corner)))


def test_codes_may_name_a_covariance(file):
    matrix = np.array([[2.5, -1], [-1, 2]])
    covariance = read_covariance(file(pd.DataFrame(matrix, [400, 410], [400, 410]).to_csv()))
    assert dense(covariance) == pytest.approx(matrix)


def test_a_square_file_that_starts_like_an_index_is_a_matrix(file):
    assert dense(read_covariance(file("1,2\n2,5\n"))) == pytest.approx(np.array([[1, 2], [2, 5]]))


@pytest.mark.parametrize("index", [True, False])
def test_the_digits_data(file, index):
    pixels = load_digits().data
    covariance = read_data(file(pd.DataFrame(pixels.astype(int)).to_csv(index=index)))
    assert dense(covariance) == pytest.approx(np.cov(pixels.T), abs=1e-9)
    assert covariance.label.endswith("1797 rows, dense 64×64, rank 61")  # three constant pixels
    notes = " ".join(covariance.notes)
    assert all(part in notes for part in ("1,797 rows", "Gaussian rows", "not for these"))


def test_a_frame_loses_its_saved_index():
    frame = pd.DataFrame({"Unnamed: 0": [5, 2, 9], "a": [1.0, 2, 6], "b": [0, 1, 1]})
    assert dense(read_data(frame)) == pytest.approx(frame[["a", "b"]].cov().to_numpy())


@pytest.mark.parametrize(
    "text", ["0.0\n-1.5\n2\n", "w\n0\n-1.5\n2\n", "0 -1.5 2\n", ",0\n0,0\n1,-1.5\n2,2\n"]
)
def test_a_signal(file, text):
    assert read_signal(file(text)).values.tolist() == [0, -1.5, 2]


@pytest.mark.parametrize("text", ["x,y\n0,1\n1,0\n2,2\n", "point,x1,x2\n1,0,1\n2,1,0\n3,2,2\n"])
def test_points(file, text):
    points = read_points(file(text))
    assert points.values.tolist() == [[0, 1], [1, 0], [2, 2]]
    assert points.label == "t.csv: 3 points in dimension 2"
