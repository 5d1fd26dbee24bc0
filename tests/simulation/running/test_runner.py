import os
import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_info

from boundcalc.errors import ComputationError, InputError
from boundcalc.simulation.running.gathering import gather
from boundcalc.simulation.running.parallel import ordered_map
from boundcalc.simulation.running.runner import run_trials
from boundcalc.simulation.samplers.methods import choose_method
from tests.simulation.oracle import design_of

SPIKES = design_of(10**6, [1, 1], [1], [(1e12, 1e-12)])
PURSUIT = design_of(10, [1], [1], [(1e30, 1e-3)], p=1)


def run(design, trials, **options):
    method = choose_method(design, worst_cases="radii" in options)
    return run_trials(design, method, trials=trials, **{"seed": 3, **options})


def numbers(found):
    return np.column_stack([found.trials.risk, found.trials.norm, found.trials.worst_risk])


@pytest.mark.parametrize(("design", "trials"), [(SPIKES, 4500), (PURSUIT, 20)])
def test_the_numbers_do_not_depend_on_the_workers(design, trials):
    alone = numbers(run(design, trials, radii=(1200.0,)))
    assert len(np.unique(alone[:, 1])) == trials
    np.testing.assert_array_equal(numbers(run(design, trials, radii=(1200.0,), jobs=2)), alone)


def test_a_cluster_runs_the_same_trials():
    from distributed import LocalCluster, get_worker

    options = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "protocol": "tcp"}
    with LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **options) as cluster:
        remote = run(PURSUIT, 200, scheduler=cluster.scheduler_address)
        address = cluster.scheduler_address
        assert ordered_map(lambda _: get_worker().name, [0], scheduler=address).values == [0]
    np.testing.assert_array_equal(numbers(remote), numbers(run(PURSUIT, 200)))
    with pytest.raises(InputError, match="no Dask scheduler"):
        ordered_map(abs, [1], scheduler=address.replace("tcp", "nonsense"))


def test_a_longer_run_extends_a_shorter_one_whatever_the_balls():
    longer = run(SPIKES, 1500, radii=(1200.0,)).trials
    np.testing.assert_array_equal(run(SPIKES, 30).trials.risk, longer.risk[:30])
    assert not np.any(run(SPIKES, 30, seed=4).trials.risk == longer.risk[:30])


def test_an_interrupt_keeps_the_trials_done():
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    cut = run(PURSUIT, 10**6, progress=interrupt)
    assert cut.stop_reason == "Ctrl-C"
    assert 0 < len(cut.trials) < 10**5
    np.testing.assert_array_equal(numbers(cut), numbers(run(PURSUIT, len(cut.trials))))


@pytest.mark.parametrize(("gaps", "kept"), [(False, "ab"), (True, "abd")])
@pytest.mark.parametrize("error", [ComputationError("memory ran out"), MemoryError()])
def test_a_failure_keeps_what_came_before_it(gaps, kept, error):
    def stream(arrived):
        yield from arrived.items()
        raise error

    with pytest.warns(RuntimeWarning, match="incomplete: memory ran out"):
        found = gather(stream({1: "b", 3: "d", 0: "a"}), gaps=gaps)
    assert (found.values, found.stop_reason) == (list(kept), "memory ran out")
    with pytest.raises(ComputationError, match="memory ran out"):
        gather(stream({}), gaps=gaps)


@pytest.mark.parametrize("jobs", [1, 2])
def test_blas_gets_one_thread(jobs):
    def threads(_):
        np.ones((2, 2)) @ np.ones(2)
        return {pool["num_threads"] for pool in threadpool_info()}

    assert ordered_map(threads, range(2), jobs=jobs).values == [{1}, {1}]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"jobs": 0}, "--jobs must be"), ({"jobs": 2, "scheduler": "unused"}, "not both")],
)
def test_bad_workers_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        ordered_map(abs, [1], **options)


def test_a_missing_extra_gets_a_hint(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"boundcalc\[cluster\]"):
        ordered_map(abs, [1], scheduler="unused")


def test_overlapping_runs_restore_the_blas_threads():
    """The first run ends while the second is at work. BLAS is set up in a process of its own."""
    script = """
import threading, numpy, threadpoolctl
from boundcalc.simulation.running.parallel import ordered_map
def threads():
    return [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
before, started, overlap = threads(), threading.Event(), threading.Event()
first = threading.Thread(target=ordered_map, args=(lambda _: (started.set(), overlap.wait()), [0]))
first.start()
started.wait()
ordered_map(lambda _: (overlap.set(), first.join()), [0])
assert threads() == before, (threads(), before)
"""
    two = os.environ | {"OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", script], env=two, check=True, timeout=120)
