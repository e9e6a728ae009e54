"""What a batch costs the dispatcher and a rank, and the efficiency that this projects for many ranks.

mpiexec -n 2 python -m benchmarks.cluster.dispatcher
"""

from __future__ import annotations

import time
from statistics import fmean

from mpi4py import MPI

from benchmarks.measuring import duration, heading, row, scratch
from hpcsimmap.scheduler.mpi import REPORTS_A_SECOND, WANTS, MpiTeam, Server
from hpcsimmap.scheduler.progress import Progress
from hpcsimmap.scheduler.queue import TaskQueue
from hpcsimmap.scheduler.team import Dispatcher
from hpcsimmap.scheduler.worker import BATCH_SECONDS
from hpcsimmap.store.saver import SAVE_SECONDS
from hpcsimmap.store.writer import write_part
from hpcsimmap.studies.study_file import load_study

REQUESTS, ROUNDS = 50, 200
WORLD = MPI.COMM_WORLD


def dispatcher() -> Dispatcher:
    return Dispatcher(TaskQueue([range(10**9)], 10_000, 1), Progress(10**9, 0, quiet=True))


def service_time() -> float:
    """The leader's time for one request, when requests are waiting."""
    server, spent = Server(WORLD, dispatcher()), 0.0
    for _ in range(ROUNDS):
        for _ in range(REQUESTS * WORLD.rank):
            WORLD.send((100, 100), 0, WANTS)
        WORLD.Barrier()
        began = time.perf_counter()
        for _ in range(REQUESTS * WORLD.rank):
            WORLD.recv(source=0)
        all_answered = WORLD.Ibarrier()
        while not all_answered.Test():
            if WORLD.rank == 0:
                server.answer_waiting()
        spent += time.perf_counter() - began
    return spent / (ROUNDS * REQUESTS)


def waiting_time() -> float:
    """A rank's wait for a batch, while the leader runs replicates."""
    study, waits = load_study("tips"), [0.0]
    with MpiTeam().supply(None if WORLD.rank else dispatcher()) as supply:
        began = time.monotonic()
        while time.monotonic() < began + 5:
            study.run(0, 20)
            asked = time.perf_counter()
            supply.take(1)
            waits.append(time.perf_counter() - asked)
        if WORLD.rank == 0:
            study.run(0, 500)
        supply.leave(KeyboardInterrupt())
    return WORLD.bcast(fmean(waits), root=1)


def saving_time() -> float:
    """To write a part that holds one interval's replicates of `coverage`."""
    tables = load_study("coverage").run(0, 150)
    with scratch() as folder:
        began = time.perf_counter()
        for number in range(20):
            write_part(folder / f"{number}.h5", "", [(range(150), tables)])
        return (time.perf_counter() - began) / 20


def main() -> None:
    service, waiting = service_time(), waiting_time()
    if WORLD.rank:
        return
    saving = saving_time()
    print(f"For a batch: the dispatcher works {duration(service)}, and the rank waits {duration(waiting)}.")
    print(f"Saving a part takes {duration(saving)}.")
    heading("Projection for a job of one hour", "ranks", "dispatcher's load", "efficiency")
    for ranks in (1000, 10_000):
        load = (ranks / BATCH_SECONDS + REPORTS_A_SECOND) * service
        # Every rank is taken to ask at the same moment, and to idle for a whole batch at the end.
        cycle = BATCH_SECONDS + waiting + ranks * service / 2 + saving * BATCH_SECONDS / SAVE_SECONDS
        row(f"{ranks:,}", f"{load:.1%}", f"{BATCH_SECONDS / cycle * (1 - BATCH_SECONDS / 3600):.1%}")


if __name__ == "__main__":
    main()
