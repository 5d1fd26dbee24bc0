"""An ordered map over this process, local workers or a Dask cluster, which Ctrl-C cuts short."""

import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from boundcalc.errors import ComputationError, InputError

Item = TypeVar("Item")
Value = TypeVar("Value")

MAX_JOBS = 256
_CONNECT_SECONDS = 5


@dataclass(frozen=True)
class Mapped(Generic[Value]):
    """The values in order. After Ctrl-C they are those of the first items, with no gaps."""

    values: list[Value]
    interrupted: bool


def local_workers(*, jobs: int, scheduler: str | None) -> int:
    """How many processes these options put to work on this machine, once they are checked."""
    if jobs != -1 and not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"--jobs must be from 1 to {MAX_JOBS}, or -1 for all cores, not {jobs}")
    if scheduler is not None and jobs != 1:
        raise InputError("give --jobs or --scheduler, not both: a cluster has its own workers")
    return joblib.cpu_count() if jobs == -1 else jobs


def ordered_map(
    function: Callable[[Item], Value],
    items: Iterable[Item],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    on_value: Callable[[Value], None] | None = None,
) -> Mapped[Value]:
    """Apply a picklable function to each item, calling `on_value` as the values arrive.

    BLAS gets one thread wherever the function runs. So workers do not compete for cores, and the
    values agree to the last bit whatever their number.
    """
    local_workers(jobs=jobs, scheduler=scheduler)
    if scheduler is not None:
        stream = _on_cluster(function, items, scheduler)
    elif jobs == 1:
        stream = _here(function, items)
    else:
        stream = _on_workers(function, items, jobs)
    values: list[Value] = []
    try:
        with closing(stream):
            for value in stream:
                values.append(value)
                if on_value is not None:
                    on_value(value)
    except KeyboardInterrupt:
        return Mapped(values, interrupted=True)
    return Mapped(values, interrupted=False)


def _here(function: Callable[[Item], Value], items: Iterable[Item]) -> Generator[Value, None, None]:
    with threadpool_limits(1):
        yield from map(function, items)


def _on_workers(
    function: Callable[[Item], Value], items: Iterable[Item], jobs: int
) -> Generator[Value, None, None]:
    with joblib.parallel_config("loky", inner_max_num_threads=1), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=r"\d+ tasks ", module="joblib")
        parallel = joblib.Parallel(n_jobs=jobs, return_as="generator", batch_size=1)
        with _children_ignore_interrupts():
            values = parallel(joblib.delayed(function)(item) for item in items)
        try:
            yield from values
        except TerminatedWorkerError:
            raise ComputationError(
                "a worker was killed, most likely for want of memory. Try fewer --jobs."
            ) from None


@contextmanager
def _children_ignore_interrupts() -> Iterator[None]:
    """A terminal sends Ctrl-C to the workers too, and each would print a traceback."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _on_cluster(
    function: Callable[[Item], Value], items: Iterable[Item], address: str
) -> Generator[Value, None, None]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'boundcalc[cluster]'") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address!r}: {error}") from None
    with client:
        # Sent once, as a task, so that the cluster can rebuild it when a worker is lost.
        shared = client.submit(lambda: function, pure=False)
        futures = (client.submit(_on_one_thread, shared, item, pure=False) for item in items)
        pending = deque(islice(futures, 8))
        while pending:
            window = 4 * sum(client.nthreads().values())
            pending.extend(islice(futures, max(1, window - len(pending))))
            try:
                yield pending.popleft().result()
            except (KilledWorker, FutureCancelledError) as error:
                raise ComputationError(f"the cluster lost the work: {error}") from None


def _on_one_thread(function: Callable[[Item], Value], item: Item) -> Value:
    # Never restored: the limit is the whole process's, and other tasks may be running in it.
    threadpool_limits(1)
    return function(item)
