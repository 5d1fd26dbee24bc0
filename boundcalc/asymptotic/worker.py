"""A separate interpreter for work that may hang.

Nothing inside a process can stop sympy in the midst of a long integer operation. A plain
subprocess needs no main guard, works from any thread, and has no helper process to outlive it.
This module imports nothing heavy, so a caller can start the worker before its own imports.
"""

import faulthandler
import gc
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Self, TypeVar

from boundcalc.errors import BoundcalcError, ComputationError

Returned = TypeVar("Returned")

# What stands before this line on the worker's stdout was printed at start-up, and is no reply.
_READY = b"boundcalc: the symbolic worker is ready\n"


class WorkerKilled(ComputationError):
    """A signal ended the worker. The next call starts another."""


class Worker:
    """Starts on entry and ends on exit. It serves any number of calls, one at a time."""

    last_seconds = 0.0  # what the last call took in the worker

    def __enter__(self) -> Self:
        self._start()
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def _start(self) -> None:
        with ExitStack() as resources:
            self._errors = resources.enter_context(tempfile.TemporaryFile())
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            )
            resources.callback(self._process.communicate)
            resources.callback(self._process.kill)
            self._resources = resources.pop_all()
        self._is_ready = False

    def call(
        self, function: Callable[..., Returned], *arguments: object, timeout: float
    ) -> Returned:
        """function(*arguments), or TimeoutError. The worker's start-up is not counted."""
        if self._process.returncode is not None:
            self._resources.close()
            self._start()
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        self._is_ready = self._is_ready or any(line.endswith(_READY) for line in replies)
        began = time.monotonic()
        try:
            pickle.dump((function, arguments, timeout), requests)
            requests.flush()
            reply, self.last_seconds = pickle.load(replies)
        except (EOFError, OSError, pickle.UnpicklingError):  # Windows has no BrokenPipeError here
            raise self._failure(began + timeout) from None
        if isinstance(reply, BoundcalcError):
            raise reply
        return reply

    def _failure(self, deadline: float) -> Exception:
        """Why the worker stopped in the middle of a call."""
        status = self._process.wait()
        is_late = time.monotonic() >= deadline
        # The watchdog reads frames that are in use, and may crash on them before it exits.
        if status < 0 and not (is_late and status == -signal.SIGSEGV):
            return WorkerKilled(f"the symbolic worker was killed by signal {-status}")
        self._errors.seek(0)
        errors = self._errors.read().decode(errors="replace")
        if is_late and "Traceback" not in errors:
            return TimeoutError()
        cause = errors.strip().rpartition("\n")[2] or f"exit status {status}"
        return ComputationError(f"the symbolic computation stopped: {cause}")


@dataclass
class TimeLimit:
    """One time limit for several calls of a worker."""

    worker: Worker
    seconds: float
    spent: float = 0

    @property
    def left(self) -> float:
        return self.seconds - self.spent

    def call(self, function: Callable[..., Returned], *arguments: object) -> Returned:
        if self.left <= 0:
            raise TimeoutError
        left, self.spent = self.left, self.seconds
        result = self.worker.call(function, *arguments, timeout=left)
        self.spent += self.worker.last_seconds - left
        return result

    def __str__(self) -> str:
        return f"the time limit of {self.seconds:g} s"


@contextmanager
def importing() -> Iterator[None]:
    """Imports make many objects and no garbage, so the collector need never look at them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _serve() -> None:
    # Replies keep the pipe to themselves, and whatever else is printed goes to stderr.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    with importing():
        import_module(f"{__package__}.region.solving")
    replies.write(_READY)
    replies.flush()
    with suppress(EOFError), open(os.devnull, "w") as nowhere:
        while True:
            function, arguments, timeout = pickle.load(sys.stdin.buffer)
            # This watchdog needs no interpreter lock, and fires even if the caller was killed.
            faulthandler.dump_traceback_later(timeout, exit=True, file=nowhere)
            began = time.monotonic()
            try:
                reply = function(*arguments)
            except BoundcalcError as error:
                reply = error
            faulthandler.cancel_dump_traceback_later()
            pickle.dump((reply, time.monotonic() - began), replies)
            replies.flush()


if __name__ == "__main__":
    _serve()
