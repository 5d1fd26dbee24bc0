"""A signal to stop is a KeyboardInterrupt, which carries the signal's name."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

INTERRUPTED = 130  # The exit status after any interrupt, which typer gives too.
_NAMES = ("SIGINT", "SIGTERM", "SIGHUP")
_ECHO_SECONDS = 1  # Wrappers such as `timeout` deliver one signal twice.


@dataclass
class _SignalState:
    received: signal.Signals | None = None
    saving_since: float | None = None


state = _SignalState()


def start_saving() -> None:
    """From here on, only a deliberate Ctrl-C may keep the work from being written."""
    state.saving_since = state.saving_since or time.monotonic()


def _stop(number: int, _frame: object) -> None:
    if state.saving_since is None:
        start_saving()
    elif number != signal.SIGINT or time.monotonic() - state.saving_since < _ECHO_SECONDS:
        return
    state.received = signal.Signals(number)
    raise_if_received()


def raise_if_received() -> None:
    if state.received is not None:
        raise KeyboardInterrupt(
            "Ctrl-C" if state.received == signal.SIGINT else state.received.name
        )


@contextmanager
def as_interrupts() -> Iterator[None]:
    """A signal that the caller ignores, as `nohup` does, stays ignored."""
    state.received = state.saving_since = None
    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for number in signal.Signals:
                if number.name in _NAMES and signal.getsignal(number) != signal.SIG_IGN:
                    handlers.callback(signal.signal, number, signal.signal(number, _stop))
        try:
            yield
        except SystemExit as stop:
            if stop.code == INTERRUPTED and state.received:
                stop.code = 128 + state.received  # As shells have it.
            raise
