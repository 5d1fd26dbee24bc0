"""Clusters on the loopback address that are unfit, or fail during a run."""

import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from dask import config
from distributed import Client, LocalCluster

from boundcalc.errors import InputError
from boundcalc.simulation.running import cluster
from boundcalc.simulation.running.parallel import ordered_map

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


def local_cluster(workers):
    options = {"threads_per_worker": 1, "processes": False, "protocol": "tcp"}
    return LocalCluster(
        n_workers=workers, host="127.0.0.1", dashboard_address="127.0.0.1:0", **options
    )


@pytest.fixture
def dask(tmp_path):
    """Starts a Dask process, in whose folder a module stands in for boundcalc's."""
    with ExitStack() as processes:

        def start(role, *arguments, module):
            package = tmp_path / role / "boundcalc"
            package.mkdir(parents=True)
            (package / "__init__.py").write_text(module)
            command = [sys.executable, "-m", "dask", role, *arguments, *LOOPBACK]
            process = subprocess.Popen(command, cwd=package.parent, stderr=subprocess.DEVNULL)
            processes.callback(processes.enter_context(process).kill)

        yield start


def test_a_missing_package_and_another_version_are_both_named(dask, tmp_path):
    shared = ("--scheduler-file", tmp_path / "scheduler.json")
    dask("scheduler", "--port", "0", *shared, module="import absent")
    dask("worker", "--no-nanny", *shared, module="__version__ = '0.0.7'")
    with Client(scheduler_file=shared[1], set_as_default=False, timeout=60) as client:
        client.wait_for_workers(1, timeout=60)
        with pytest.raises(InputError) as refusal:
            ordered_map(abs, [1], scheduler=client.scheduler.address)
    refusal.match("the scheduler cannot import boundcalc")
    refusal.match(r"has boundcalc 0\.0\.7")


def test_a_cluster_without_workers_is_refused(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 1)
    with local_cluster(0) as empty, pytest.raises(InputError, match="has no workers"):
        ordered_map(abs, [1], scheduler=empty.scheduler_address)


@pytest.mark.parametrize("lost", ["workers", "scheduler"])
def test_the_values_done_outlast_the_cluster(monkeypatch, lost):
    reason = "stopped working"
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 1)
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 1)
    quick_teardown = config.set({"distributed.comm.timeouts.connect": "1s"})
    with quick_teardown, local_cluster(1) as failing, pytest.warns(RuntimeWarning, match=reason):

        def fail(value):
            if value == 5:
                failing.sync((failing.workers[0] if lost == "workers" else failing.scheduler).close)

        found = ordered_map(
            lambda item: time.sleep(0.02) or item,
            range(1000),
            scheduler=failing.scheduler_address,
            on_value=fail,
        )
    assert 5 < len(found.values) < 1000
    assert found.values == list(range(len(found.values)))
    assert reason in found.stop_reason
