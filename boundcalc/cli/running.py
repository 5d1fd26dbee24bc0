"""The options and the progress bar of long runs."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from boundcalc.cli.options import Text, option

INTERRUPTED = 130  # The exit status after Ctrl-C, as shells have it.
_LOG_SECONDS = 10

TrialCount = Annotated[
    Text,
    option("--trials", metavar="X", help="Default: what fits in about 15 s."),
]
Seed = Annotated[Text, option("--seed", metavar="X", help="Default 0.")]
Jobs = Annotated[int, option("--jobs", metavar="K", help="Local workers; -1 for all cores.")]
Scheduler = Annotated[Text, option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster.")]


@contextmanager
def progress_bar(noun: str) -> Iterator[Callable[[int, int | None], None]]:
    """A function of (done, total) that reports on stderr: by a bar, or in a log by a few lines."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_interactive:
        yield _logger(noun)
        return
    columns = (
        progress.TextColumn(noun),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(noun, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _logger(noun: str) -> Callable[[int, int | None], None]:
    started = last = time.monotonic()

    def report(done: int, total: int | None) -> None:
        nonlocal last
        now = time.monotonic()
        if done and now - last >= _LOG_SECONDS:
            last, rest = now, " so far"
            if total is not None:
                rest = f"/{total}, about {(now - started) * (total - done) / done:.0f} s left"
            print(f"{noun}: {done}{rest}", file=sys.stderr, flush=True)

    return report
