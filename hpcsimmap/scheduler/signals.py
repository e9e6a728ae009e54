"""Turns the signals that ask a job to stop into an exception, raised only where it loses nothing."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from hpcsimmap.scheduler.faults import Interrupted

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)


@contextmanager
def handled(handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    """Send the stop signals to `handler`. Python allows this only in the main thread."""
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ()
    previous = {number: signal.signal(number, handler) for number in numbers}
    try:
        yield
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)


class StopRequest:
    """A signal handler that remembers the signal until it is safe to act on."""

    def __init__(self) -> None:
        self._signal = ""
        self._at_once = False

    def __call__(self, number: int, _: FrameType | None) -> None:
        self._signal = self._signal or signal.Signals(number).name
        if self._at_once:
            self._at_once = False
            self.check()

    def check(self) -> None:
        if self._signal:
            raise Interrupted(self._signal)

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Code that may be abandoned at any point, such as a task."""
        self._at_once = True
        try:
            self.check()
            yield
        finally:
            self._at_once = False
