"""No output may be a file that the run reads, or another output."""

import os

import pytest

from boundcalc.analysis import prediction

ROWS = "".join(f"{i % 7},{i * i % 5},{i % 3}\n" for i in range(40))
RECIPE = 'n = 2\ndata = "mine.csv"\n'


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text(ROWS)
    (tmp_path / "mine.toml").write_text(RECIPE)
    (tmp_path / "sub").mkdir()
    os.link("mine.csv", "hard.csv")
    try:
        os.symlink("mine.csv", "link.svg")
        os.symlink("new.svg", "dangling.csv")
    except OSError:
        pytest.skip("this system allows no symbolic links")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("predict --data mine.csv -n 2 -o mine.csv", "--output would overwrite"),
        ("eval --data mine.csv -n 2 -o sub/../mine.csv", "would overwrite"),
        ("width --data link.svg -o hard.csv", "would overwrite"),
        ("solve mine.toml -o mine.toml", "would overwrite"),
        ("predict mine.toml -o mine.csv", "would overwrite"),
        ("recipes mine.toml --format json -o mine.toml", "would overwrite"),
        ("simulate mine.toml --save-trials hard.csv", "--save-trials would overwrite"),
        ("sweep junk-l2 mine.toml --vary n=2,3 --plot link.svg", "--plot would overwrite"),
        ("sweep --vary n=9 --plot new.svg -o sub/../new.svg", "both write"),
        ("simulate --plot new.svg --save-trials dangling.csv", "both write"),
        ("simulate -o mine.csv --save-trials hard.csv", "both write"),
    ],
)
def test_a_file_is_never_lost(cli, folder, command, words):
    before = sorted(folder.iterdir())
    run = cli(*command.split())
    assert (run.status, run.out) == (2, "") and words in run.err
    assert sorted(folder.iterdir()) == before
    assert [(folder / name).read_text() for name in ("mine.csv", "mine.toml")] == [ROWS, RECIPE]


def test_an_earlier_output_is_replaced(cli, folder):
    assert cli("predict", "-o", "mine.csv").status == 0
    assert "predicted_risk" in (folder / "mine.csv").read_text()


def test_running_out_of_memory_gives_one_message(cli, monkeypatch):
    monkeypatch.setattr(prediction, "predict", lambda *_, **__: bytearray(2**62))
    run = cli("predict")
    assert (run.status, run.out, run.err.count("\n")) == (1, "", 1) and "memory" in run.err
