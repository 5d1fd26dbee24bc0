"""An ordered map over this process, local workers or a Dask cluster, which may be cut short."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from boundcalc.errors import ComputationError, InputError
from boundcalc.simulation.running.cluster import on_cluster
from boundcalc.simulation.running.gathering import Gathered, Item, Stream, Value, gather

MAX_JOBS = 256
_LIMITING = threading.Lock()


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
    gaps: bool = False,
) -> Gathered[Value]:
    """Apply a picklable function to each item, and `gather` the values.

    BLAS gets one thread wherever the function runs. So workers do not compete for cores, and the
    values agree to the last bit whatever their number.
    """
    local_workers(jobs=jobs, scheduler=scheduler)
    if jobs == 1 and scheduler is None:
        return gather(_here(function, items), on_value, gaps=gaps)
    return gather(_elsewhere(function, items, jobs, scheduler), on_value, gaps=gaps)


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so of runs that overlap only the first sets and restores
    it. A later one would take that limit for the caller's own, and leave it behind."""
    with ExitStack() as stack:
        if _LIMITING.acquire(blocking=False):
            stack.callback(_LIMITING.release)
            stack.enter_context(threadpool_limits(1))
        yield


def _here(function: Callable[[Item], Value], items: Iterable[Item]) -> Stream[Value]:
    with _one_blas_thread():
        yield from enumerate(map(function, items))


def _elsewhere(
    function: Callable[[Item], Value], items: Iterable[Item], jobs: int, scheduler: str | None
) -> Stream[Value]:
    options = {"return_as": "generator_unordered", "batch_size": 1}
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", message=r"\d+ tasks ", module="joblib")
        if scheduler is None:
            stack.enter_context(joblib.parallel_config("loky", inner_max_num_threads=1))
            parallel, parent = joblib.Parallel(n_jobs=jobs, **options), os.getpid()
        else:
            parallel, parent = stack.enter_context(on_cluster(scheduler, **options)), None
        task = joblib.delayed(_in_worker)
        with _children_ignore_interrupts():
            values = parallel(task(parent, function, *pair) for pair in enumerate(items))
        try:
            yield from values
        except TerminatedWorkerError:
            raise ComputationError(
                "a worker was killed, most likely for want of memory; try fewer --jobs"
            ) from None


def _in_worker(
    parent: int | None, function: Callable[[Item], Value], place: int, item: Item
) -> tuple[int, Value]:
    if parent is None:  # On a cluster, where nothing else limits BLAS.
        with _one_blas_thread():
            return place, function(item)
    if os.getpid() != parent and os.name == "posix":  # joblib may fall back on the caller.
        _end_with(parent)
    return place, function(item)


@cache
def _end_with(parent: int) -> None:
    """A parent that is killed outright cannot dismiss its workers."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _children_ignore_interrupts() -> Iterator[None]:
    """A terminal signals the workers too, and each would print a traceback."""
    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for number in (s for s in signal.Signals if s.name in ("SIGINT", "SIGHUP")):
                handlers.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
        yield
