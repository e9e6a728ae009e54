"""What a job will cost, judged from a sample of its tasks."""

from __future__ import annotations

import time
from dataclasses import dataclass
from statistics import fmean

from hpcsimmap.scheduler.job import Job
from hpcsimmap.scheduler.signals import StopRequest
from hpcsimmap.scheduler.worker import STEP_SECONDS, Pace
from hpcsimmap.store.saver import byte_count

SAMPLE_SECONDS = 3.0
#: Multiples of this, modulo 1, spread evenly however many are taken.
GOLDEN = 0.6180339887498949


@dataclass(frozen=True)
class Estimate:
    sampled: int
    core_seconds: float
    byte_count: float


def estimate(job: Job, tasks: range) -> Estimate:
    """Run whole grains from all over `tasks` for a few seconds, and scale up."""
    if not tasks:
        return Estimate(0, 0.0, 0.0)
    job.run(tasks[-1], tasks.stop)  # pays for imports, which the whole job does only once
    pace, sampled, grains = Pace(), 0, 1
    costs: list[tuple[float, float]] = []
    began = time.monotonic()
    while sampled < len(tasks) and time.monotonic() < began + SAMPLE_SECONDS:
        start = int(len(costs) * GOLDEN % 1 * len(tasks)) // job.grain * job.grain
        count = size = 0
        clock = time.process_time()
        for step, tables, _ in pace.steps(job, tasks[start : start + grains * job.grain], StopRequest()):
            count += len(step)
            size += byte_count(tables)
            if time.monotonic() > began + 10 * SAMPLE_SECONDS:
                break
        seconds = time.process_time() - clock
        costs.append((seconds / count, size / count))
        sampled += count
        grains *= 4 if seconds < STEP_SECONDS / 2 else 1
    seconds, size_each = map(fmean, zip(*costs, strict=True))
    return Estimate(min(sampled, len(tasks)), seconds * len(tasks), size_each * len(tasks))
