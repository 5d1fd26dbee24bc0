"""Standard streams whose failure, on a full disk or a closed pipe, loses no other output."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO


class _GuardedStream:
    """Remembers its first failure, and from then on writes to the null device."""

    def __init__(self, stream: TextIO | None, descriptor: int) -> None:
        if stream is None:  # It is closed. Writes to this one fail too, and workers can inherit it.
            os.dup2(os.open(os.devnull, os.O_RDONLY), descriptor)
            os.set_inheritable(descriptor, True)
        self._stream = stream or os.fdopen(descriptor, "w", encoding="utf-8", closefd=False)
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            self.failure = error
            with open(os.devnull, "w") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def guarded_streams() -> Iterator[None]:
    """A failure of stdout is reported at the end. One of stderr has nowhere to be reported."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    out, err = _GuardedStream(sys.stdout, 1), _GuardedStream(sys.stderr, 2)
    with redirect_stdout(out), redirect_stderr(err):
        try:
            yield
        except SystemExit:
            out.flush()
            if out.failure is None:
                raise
            print(f"error: cannot write to stdout: {out.failure.strerror}", file=err, flush=True)
            sys.exit(1)
