import pytest

import boundcalc
from boundcalc.asymptotic.family import decide_family
from boundcalc.asymptotic.worker import TimeLimit, Worker


@pytest.fixture(scope="session")
def worker():
    with Worker() as running:
        yield running


@pytest.fixture(scope="session")
def judge(worker):
    """The verdict on a spectrum, and its outcome if asked, on one worker for all tests."""

    def run(spectrum, *, outcome=False, **keywords):
        problem = boundcalc.problem(spectrum=spectrum, **keywords)
        return decide_family(TimeLimit(worker, 120), problem, outcome=outcome)

    return run
