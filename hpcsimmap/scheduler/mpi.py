"""A team of MPI ranks. Every wait sleeps, because a blocking MPI call spins a core."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from mpi4py import MPI

from hpcsimmap.scheduler.faults import explain, portable
from hpcsimmap.scheduler.team import GRACE_SECONDS, Dispatcher, Team
from hpcsimmap.scheduler.worker import Supply

T = TypeVar("T")

#: The tags of messages to the leader, each of which carries the tasks finished since the last.
WANTS, ADVANCED, LEAVES = range(3)
LONGEST_NAP = 0.005
#: Progress reports reach the leader at about this rate at most, however many ranks there are.
REPORTS_A_SECOND = 200


def _wait_for(ready: Callable[[], T]) -> T:
    nap = LONGEST_NAP / 64
    while not (result := ready()):
        time.sleep(nap)
        nap = min(1.5 * nap, LONGEST_NAP)
    return result


class MpiTeam(Team):
    def __init__(self) -> None:
        # Its own communicator keeps these messages apart from any of a calling script's.
        self._world = MPI.COMM_WORLD.Dup()
        self.rank, self.size = self._world.rank, self._world.size
        self.library = MPI.Get_library_version().splitlines()[0].split(",")[0].expandtabs(1)

    def together(self, action: Callable[[], T]) -> T:
        fault = None
        try:
            result = action()
        except BaseException as error:
            fault = portable(error, f"rank {self.rank}")
        _wait_for(self._world.Ibarrier().Test)
        faults = self._world.gather(fault) or ()
        if fault := self.from_leader(next(filter(None, faults), None)):
            raise fault
        return result

    def from_leader(self, value: T) -> T:
        return self._world.bcast(value)

    @contextmanager
    def supply(self, dispatcher: Dispatcher | None) -> Iterator[Supply]:
        if dispatcher is None:
            yield Client(self._world)
            return
        server = Server(self._world, dispatcher)
        # By default a thread that wants the interpreter waits 5 ms for it, after every MPI call.
        interval = sys.getswitchinterval()
        sys.setswitchinterval(1e-4)
        server.start()
        try:
            yield server
            server.join()
        finally:
            sys.setswitchinterval(interval)

    def disband(self) -> None:
        MPI.Finalize()


class Client:
    """The supply of any rank but the leader. It is sent exactly one empty batch, asked for or not."""

    def __init__(self, world: MPI.Comm) -> None:
        self._world = world
        self._dismissed = False
        self._unreported = 0
        self._reported_at = time.monotonic()

    def take(self, wanted: int) -> range:
        self._send(WANTS, wanted)
        return self._receive()

    def advance(self, count: int) -> bool:
        self._unreported += count
        if time.monotonic() - self._reported_at > self._world.size / REPORTS_A_SECOND:
            self._send(ADVANCED, None)
        return not self._world.iprobe(source=0)

    def leave(self, fault: BaseException | None) -> None:
        self._send(LEAVES, fault)
        while not self._dismissed:
            self._receive()

    def _send(self, tag: int, content: object) -> None:
        _wait_for(self._world.isend((self._unreported, content), 0, tag).Test)
        self._unreported, self._reported_at = 0, time.monotonic()

    def _receive(self) -> range:
        _wait_for(lambda: self._world.iprobe(source=0))
        batch = self._world.recv(source=0)
        self._dismissed = not batch
        return batch


class Server(threading.Thread):
    """Answers the other ranks while the leader's main thread, whose supply this is, computes.

    The lock is held while messages are waiting, so under load the leader's own work gives way.
    """

    def __init__(self, world: MPI.Comm, dispatcher: Dispatcher) -> None:
        super().__init__(daemon=True)
        self._world = world
        self._dispatcher = dispatcher
        self._lock = threading.Lock()
        self._present = set(range(world.size))
        self._employed = set(range(1, world.size))
        self._status = MPI.Status()
        self._deadline = float("inf")

    def take(self, wanted: int) -> range:
        with self._lock:
            return self._dispatcher.take(wanted)

    def advance(self, count: int) -> bool:
        with self._lock:
            return self._dispatcher.advance(count)

    def leave(self, fault: BaseException | None) -> None:
        with self._lock:
            self._dispatcher.leave(fault)
            self._present.remove(0)

    def run(self) -> None:
        try:
            while self._present:
                with self._lock:
                    self.answer_waiting()
                    if self._dispatcher.fault:
                        self._wind_up(self._dispatcher.fault)
                time.sleep(LONGEST_NAP if 0 in self._present else LONGEST_NAP / 5)
        except Exception as error:
            self._abort(portable(error, "the dispatcher"))

    def answer_waiting(self) -> None:
        while message := self._world.improbe(status=self._status):
            rank, tag = self._status.source, self._status.tag
            finished, content = message.recv()
            self._dispatcher.advance(finished)
            if tag == WANTS and rank in self._employed:
                self._give(rank, self._dispatcher.take(content))
            elif tag == LEAVES:
                self._dispatcher.leave(content)
                self._present.remove(rank)

    def _give(self, rank: int, batch: range) -> None:
        self._world.send(batch, rank)
        if not batch:
            self._employed.remove(rank)

    def _wind_up(self, fault: BaseException) -> None:
        for rank in list(self._employed):
            self._give(rank, range(0))
        self._deadline = min(self._deadline, time.monotonic() + GRACE_SECONDS)
        if time.monotonic() > self._deadline:
            self._abort(fault)

    def _abort(self, fault: BaseException) -> None:
        message, status = explain(fault)
        print(message, file=sys.stderr, flush=True)
        time.sleep(0.5)  # a launcher drops output that it has not passed on when the abort arrives
        self._world.Abort(status)
