"""The time limit, and that no process outlives a call."""

import errno
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import boundcalc
from boundcalc.asymptotic.worker import Worker
from boundcalc.errors import ComputationError, InputError

# sympy works out this power in one integer operation, which no signal handler interrupts.
HANGS = "n^2: 1/(n^2 + 9^(9^9))"


@pytest.fixture
def started(monkeypatch):
    """The processes that the test starts."""
    processes = []

    class Recorded(subprocess.Popen):
        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)
            processes.append(self)

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    return processes


def test_a_hang_is_undecided_and_leaves_no_process_even_in_a_thread(started):
    with ThreadPoolExecutor() as pool:
        call = pool.submit(boundcalc.asymptotics, boundcalc.problem(spectrum=HANGS), timeout=0.2)
        found = call.result()
    assert found.verdict == "undecided" and "time limit of 0.2 s" in found.reason
    assert [process.returncode is None for process in started] == [False]


def test_a_grid_shares_one_worker_and_goes_on_after_a_hang(started):
    problem = boundcalc.problem(spectrum="n^2: 1/(n^2 + 9^(9^a))")
    diagram = boundcalc.phase_diagram(problem, {"a": [0, 1, 9, 2]}, timeout=1.5)
    assert diagram.verdicts == [["consistent"], ["consistent"], ["undecided"], ["consistent"]]
    assert [process.returncode is None for process in started] == [False, False]


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import boundcalc\nprint(boundcalc.asymptotics(boundcalc.problem()).verdict)")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("consistent\n", "")


def test_a_fault_in_the_worker_is_a_failure_and_not_a_verdict(started):
    with pytest.raises(ComputationError, match="ZeroDivisionError"), Worker() as worker:
        assert worker.call(os.getpid, timeout=60) != os.getpid()
        worker.call(divmod, 1, 0, timeout=60)
    assert started[0].returncode is not None


def test_what_the_worker_prints_is_not_taken_for_a_reply(tmp_path, monkeypatch):
    # The first print overfills a pipe, and the second stays in Python's buffer.
    noise = "print('c' * 200_000, end='', flush=True); print('Vmore', end='')"
    (tmp_path / "sitecustomize.py").write_text(noise)
    monkeypatch.syspath_prepend(tmp_path)
    with Worker() as worker:
        assert worker.call(os.write, 1, b"stray\n", timeout=60) == 6
        assert worker.call(divmod, 7, 2, timeout=60) == (3, 1)


def test_a_pipe_that_closes_as_on_windows_gives_the_cause(started, monkeypatch):
    def closed(*_):
        started[0].terminate()
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr(pickle, "dump", closed)
    with pytest.raises(ComputationError, match="symbolic"), Worker() as worker:
        worker.call(os.getpid, timeout=60)


@pytest.mark.parametrize("timeout", [0, -1, "1e99", "n", "log(0)"])
def test_a_timeout_must_be_a_positive_number(timeout):
    with pytest.raises(InputError, match="timeout"):
        boundcalc.asymptotics(boundcalc.problem(), timeout=timeout)
