"""The options and the progress bar of long runs."""

import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from boundcalc.cli import signals
from boundcalc.cli.options import Text, option
from boundcalc.report.document import printable
from boundcalc.simulation.running.gathering import INCOMPLETE, Failure, Progress

_LOG_SECONDS = 10
SIMULATION = "Simulation and parallel runs"

TrialCount = Annotated[
    Text,
    option(
        "--trials", "X", "How many data sets to draw. Default: what fits in about 15 s.", SIMULATION
    ),
]
Seed = Annotated[Text, option("--seed", "X", "The seed of the trials. Default 0.", SIMULATION)]
Jobs = Annotated[
    int,
    option("--jobs", "K", "How many local workers to use; -1 is all cores. Default 1.", SIMULATION),
]
Scheduler = Annotated[
    Text, option("--scheduler", "ADDRESS", "Run on the Dask cluster at this address.", SIMULATION)
]


@contextmanager
def progress_bar(noun: str = "working") -> Iterator[Callable[[int, int | None], None]]:
    """A function of (done, total) that reports on stderr. Until it is called, the bar pulses."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_interactive:
        yield _log_lines(noun)
        return
    columns = (
        progress.TextColumn(noun),
        progress.BarColumn(),
        progress.TaskProgressColumn("{task.completed}/{task.total}"),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(noun, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _log_lines(noun: str) -> Callable[[int, int | None], None]:
    """A log file cannot show a bar, so it gets a line now and then."""
    last = time.monotonic()

    def report(done: int, total: int | None) -> None:
        nonlocal last
        if done and time.monotonic() - last >= _LOG_SECONDS:
            last = time.monotonic()
            print(f"{noun}: {done}{f'/{total}' if total else ''}", file=sys.stderr, flush=True)

    return report


@contextmanager
def long_run(noun: str) -> Iterator[Progress]:
    """A progress bar for work that a signal may cut short, but must not lose once it is done."""
    logging.getLogger("distributed.client").disabled = True  # It logs a lost cluster's tracebacks.
    with progress_bar(noun) as bar, warnings.catch_warnings():
        warnings.filterwarnings("ignore", INCOMPLETE)  # `stop_status` says it instead.

        def report(done: int, total: int) -> None:
            bar(done, total)
            if done == total:
                signals.start_saving()
            else:  # Python drops an interrupt that lands in a destructor, so raise it again.
                signals.raise_if_received()

        yield report
        signals.start_saving()


def stop_status(reason: str | None) -> int:
    """Says why a run is incomplete, if it is, and gives the exit status for that."""
    if reason is None:
        return 0
    print(f"warning: {INCOMPLETE}: {printable(reason)}", file=sys.stderr)
    return 1 if isinstance(reason, Failure) else signals.INTERRUPTED
