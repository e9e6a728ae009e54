"""The loop that every rank runs: take a batch, compute it in short steps, save."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Protocol

from hpcsimmap.scheduler.faults import portable
from hpcsimmap.scheduler.job import Job
from hpcsimmap.scheduler.signals import StopRequest
from hpcsimmap.store.format import Tables
from hpcsimmap.store.saver import SAVE_BYTES, Saver, byte_count

#: A rank asks the dispatcher for work about this often.
BATCH_SECONDS = 5.0
#: Between steps a rank saves and reports. A step stays small in case the next tasks cost more.
STEP_SECONDS = 0.1
STEP_BYTES = SAVE_BYTES // 8
STEP_TASKS = 512


class Supply(Protocol):
    """A rank's line to the dispatcher."""

    def take(self, wanted: int) -> range:
        """The next batch; empty when there is no more."""

    def advance(self, count: int) -> bool:
        """Count tasks as finished. False if the job is ending early."""

    def leave(self, fault: BaseException | None) -> None:
        """Say that all this rank's work is saved, and why it stopped if it was early."""


class Pace:
    """Learns from each step how many tasks fit in a step and in a batch."""

    def __init__(self) -> None:
        self._step = 1
        self._tasks = 0
        self._seconds = 0.0

    @property
    def batch(self) -> int:
        fitting = int(BATCH_SECONDS * self._tasks / self._seconds) if self._seconds else 0
        return max(1, min(fitting, 16 * self._tasks))

    def steps(self, job: Job, tasks: range, stop: StopRequest) -> Iterator[tuple[range, Tables, float]]:
        """Run the tasks, giving each step's tasks, rows and seconds."""
        while step := tasks[: self._step]:
            began = time.perf_counter()
            with stop.interruptible():
                tables = job.run(step.start, step.stop)
            seconds = time.perf_counter() - began
            self._tasks += len(step)
            self._seconds += seconds
            fullness = max(seconds / STEP_SECONDS, byte_count(tables) / STEP_BYTES, 1e-9)
            self._step = max(1, min(int(len(step) / fullness), 4 * self._step, STEP_TASKS))
            yield step, tables, seconds
            tasks = tasks[len(step) :]


def work(job: Job, supply: Supply, saver: Saver, stop: StopRequest, rank: int) -> None:
    """Compute and save tasks until there are none, or something stops this rank."""
    fault = None
    try:
        try:
            _compute(job, supply, saver, stop)
        finally:
            saver.save()
    except BaseException as error:  # even sys.exit in a plug-in must not leave the other ranks waiting
        fault = portable(error, f"a task on rank {rank}")
    supply.leave(fault)


def _compute(job: Job, supply: Supply, saver: Saver, stop: StopRequest) -> None:
    pace = Pace()
    while batch := supply.take(pace.batch):
        for step, tables, seconds in pace.steps(job, batch, stop):
            saver.add(step, tables, seconds)
            if not supply.advance(len(step)):
                return
