"""Tells the user how far a job is: a bar on a terminal, and a plain line now and then in a log."""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress

#: Launchers give ranks a pipe, so `-n` passes the width of the real terminal (0 for none) in this.
TERMINAL_VARIABLE = "HPCSIMMAP_TERMINAL_WIDTH"
REDRAW_SECONDS = 0.2
#: The first log line comes after the shorter wait; the waits then double up to the longer.
LOG_SECONDS = (2.0, 300.0)


def terminal_width() -> int:
    if TERMINAL_VARIABLE in os.environ:
        return int(os.environ[TERMINAL_VARIABLE])
    return os.get_terminal_size(sys.stderr.fileno()).columns or 80 if sys.stderr.isatty() else 0


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours} h {minutes:02} min"
    return f"{minutes} min {seconds:02} s" if minutes else f"{seconds} s"


class Progress:
    def __init__(self, total: int, done: int, *, quiet: bool) -> None:
        self._total = total
        self._done = self._resumed = done
        self._quiet = quiet
        self._width = terminal_width()
        self._began = time.monotonic()
        self._wait = REDRAW_SECONDS if self._width else LOG_SECONDS[0]
        self._due = self._began + self._wait
        self._bar_shown = False

    def advance(self, count: int) -> None:
        self._done += count
        now = time.monotonic()
        if now < self._due or not count:
            return
        left = (now - self._began) * (self._total - self._done) / (self._done - self._resumed)
        percent = 100 * self._done // self._total
        text = f"{percent:3}%  {self._done:,} of {self._total:,} tasks, about {duration(left)} left"
        if self._width:
            room = max(0, min(30, self._width - 60))
            bar = ("#" * (room * self._done // self._total)).ljust(room, "-")
            self._write("\r" + f"[{bar}] {text}"[: self._width - 1] + "\x1b[K")
            self._bar_shown = True
        else:
            self.say(text)
            self._wait = min(2 * self._wait, LOG_SECONDS[1])
        self._due = now + self._wait

    def say(self, text: str) -> None:
        self.clear()
        self._write(f"{text}\n")

    def clear(self) -> None:
        if self._bar_shown:
            self._write("\r\x1b[K")
            self._bar_shown = False

    def _write(self, text: str) -> None:
        if not self._quiet:
            with suppress(OSError):  # a closed or full log is no reason to stop computing
                print(text, end="", file=sys.stderr, flush=True)
