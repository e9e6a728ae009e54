"""The processes that share a job. This team has one; `mpi.MpiTeam` has many."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from hpcsimmap.scheduler.progress import Progress
from hpcsimmap.scheduler.queue import TaskQueue
from hpcsimmap.scheduler.worker import Supply

T = TypeVar("T")

#: After one rank stops, how long the others get to save before they are killed.
GRACE_SECONDS = 15.0


class Dispatcher:
    """The supply of the leader, rank 0, which holds the queue and works like any other rank."""

    def __init__(self, queue: TaskQueue, progress: Progress) -> None:
        self._queue = queue
        self._progress = progress
        self.fault: BaseException | None = None

    def take(self, wanted: int) -> range:
        return range(0) if self.fault else self._queue.take(wanted)

    def advance(self, count: int) -> bool:
        self._progress.advance(count)
        return self.fault is None

    def leave(self, fault: BaseException | None) -> None:
        # An error matters more than the signal that came before it.
        if self.fault is None or (isinstance(fault, Exception) and not isinstance(self.fault, Exception)):
            self.fault = fault


class Team:
    rank = 0
    size = 1

    def together(self, action: Callable[[], T]) -> T:
        """Act on every rank. If any rank raises, all do."""
        return action()

    def from_leader(self, value: T) -> T:
        """The leader's value, on every rank."""
        return value

    @contextmanager
    def supply(self, dispatcher: Dispatcher | None) -> Iterator[Supply]:
        """This rank's supply of tasks; only the leader has a dispatcher, and it waits here for the rest."""
        assert dispatcher
        yield dispatcher

    def disband(self) -> None:
        """Let the other ranks' processes end."""
