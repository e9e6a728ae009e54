"""Joins the shards of a job, or the parts of one output, into one result."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from hpcsimmap.errors import InputError, listing
from hpcsimmap.store import spans
from hpcsimmap.store.format import WHOLE, Description, Shard
from hpcsimmap.store.output import claim, this_run
from hpcsimmap.store.reader import Result, find_pieces
from hpcsimmap.store.writer import Head


def merge(inputs: Sequence[Path], output: Path, *, force: bool = False) -> None:
    """Write the whole result that the inputs hold between them. Inputs other than `output` are kept."""
    jobs: dict[Description, list[Path]] = {}
    runs, shards, done = [], [], []
    for path in inputs:
        with Result(path) as result:
            jobs.setdefault(result.description, []).append(path)
            shards.append((result.shard, result.tasks, path))
            done += result.tasks
            runs += result.provenance
    job = max(jobs, key=lambda description: len(jobs[description]))
    _check_one_job(job, jobs)
    if lost := spans.missing(range(job.task_count), done):
        raise InputError(_gaps(job, lost, shards))
    pieces = [piece for path in inputs for piece in find_pieces(path, job.fingerprint)]
    with Result(inputs[0]) as first:
        head = Head(job, WHOLE, first.header, first.dimensions, [*runs, this_run(ranks=1)])
        with claim(output, head, force=force) as claimed:
            claimed.merge(others=pieces)


def _check_one_job(job: Description, jobs: dict[Description, list[Path]]) -> None:
    foreign = [
        f"{listing(paths)} (differing in {listing(job.differences(other) or ['the number of tasks'])})"
        for other, paths in jobs.items()
        if other != job
    ]
    if foreign:
        raise InputError(
            f"not of the same job as {jobs[job][0]}: {listing(foreign)}. Leave out or rerun these shards."
        )


def _gaps(job: Description, lost: list[range], shards: list[tuple[Shard, list[range], Path]]) -> str:
    """Which shards should have held the lost tasks."""
    count = max(shard.count for shard, _, _ in shards)
    given = {shard for shard, _, _ in shards}
    absent = [
        shard
        for number in range(1, count + 1)
        if (shard := Shard(number, count)) not in given
        and any(spans.overlap(shard.tasks(job.task_count), span) for span in lost)
    ]
    unfinished = [path for shard, done, path in shards if spans.missing(shard.tasks(job.task_count), done)]
    faults = [f"{spans.size(lost):,} of {job.task_count:,} tasks are not done"]
    if absent:
        faults.append(f"missing shards: {listing(absent, 30)}")
    if unfinished:
        faults.append(f"unfinished: {listing(unfinished, 30)}")
    return f"{'; '.join(faults)}. Run their commands again, then merge."
