"""joblib's Dask backend, on a cluster that is checked first and watched throughout."""

import pkgutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import TimeoutError as JoblibTimeout
from typing import TYPE_CHECKING

import joblib

from boundcalc import __version__
from boundcalc.errors import ComputationError, InputError

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS = 5
_PATIENCE_SECONDS = 20  # For an answer, or for a lost worker to be restarted.


@contextmanager
def on_cluster(address: str, **options: object) -> Iterator[joblib.Parallel]:
    """A `joblib.Parallel` with these options, which raises a ComputationError if the work stops."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'boundcalc[cluster]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address!r}: {error}") from None
    # The loop is this client's own. Dask logs a traceback there for each abandoned request.
    client.loop.asyncio_loop.set_exception_handler(lambda *_: None)  # type: ignore[union-attr]
    finished = threading.Event()
    try:
        _check(client)
        with joblib.parallel_config("dask", client=client) as config:
            # Told of a single thread, joblib would work here instead. The spare tasks that it
            # keeps in the queue are for workers that join later.
            threads = sum(client.nthreads().values())
            config["backend"].effective_n_jobs = lambda n_jobs: threads + 8
            parallel = joblib.Parallel(n_jobs=-1, **options)
        threading.Thread(target=_watch, args=(client, parallel, finished), daemon=True).start()
        yield parallel
    except (InputError, ComputationError, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001 (Dask reports a closed client by a bare Exception)
        if client.status != "running" or isinstance(error, OSError | JoblibTimeout):
            raise ComputationError(
                f"the cluster at {address} stopped working: it does not answer, or its workers "
                "are gone or keep dying, most likely for want of memory"
            ) from None
        raise ComputationError(f"the cluster failed: {error!r}") from None
    finally:
        finished.set()
        with suppress(OSError):
            client.close(timeout=_CONNECT_SECONDS)


def _watch(client: "Client", parallel: joblib.Parallel, finished: threading.Event) -> None:
    """joblib would wait for ever on a lost cluster, so it gets a timeout once nothing runs."""
    last_busy, done = time.monotonic(), 0
    while not finished.wait(_PATIENCE_SECONDS / 20):
        with suppress(Exception):  # Any failure to answer counts as idle time.
            tasks = client.sync(client.processing, callback_timeout=_PATIENCE_SECONDS)
            if any(tasks.values()) or parallel.n_completed_tasks > done:
                last_busy, done = time.monotonic(), parallel.n_completed_tasks
        if time.monotonic() > last_busy + _PATIENCE_SECONDS:
            parallel.timeout = 0


def _check(client: "Client") -> None:
    """The scheduler needs this boundcalc too, since it unpickles the tasks."""
    try:
        client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
    except TimeoutError:
        start = f"dask worker {client.scheduler.address}"
        raise InputError(f"the cluster has no workers. Start some with: {start}") from None
    # A function of the standard library can be sent to a machine that lacks boundcalc.
    probe, patience = (pkgutil.resolve_name, "boundcalc:__version__"), _PATIENCE_SECONDS
    versions = client.sync(lambda: client.run(*probe, on_error="return"), callback_timeout=patience)
    try:
        versions["the scheduler"] = client.run_on_scheduler(*probe)
    except (ImportError, AttributeError) as error:
        versions["the scheduler"] = error
    faults = {
        f"has boundcalc {version}" if isinstance(version, str) else "cannot import boundcalc": name
        for name, version in versions.items()
        if version != __version__
    }
    if faults:
        raise InputError(
            f"{'; '.join(f'{name} {fault}' for fault, name in faults.items())}. Install this "
            f"boundcalc ({__version__}) on the scheduler and on every worker, and restart them."
        )
