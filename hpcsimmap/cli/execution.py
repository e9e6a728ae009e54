"""The options that `run`, `map` and `check` share, and running their job by them."""

from __future__ import annotations

import argparse
import faulthandler
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from hpcsimmap.cli.summary import print_summary
from hpcsimmap.errors import InputError, counted
from hpcsimmap.scheduler import signals
from hpcsimmap.scheduler.launcher import Launch, launch, usable_cores

if TYPE_CHECKING:
    from hpcsimmap.scheduler.job import Job
    from hpcsimmap.scheduler.team import Team

#: `-n` starts its ranks on one machine; beyond this many for each core it is taken for a slip.
MOST_RANKS_A_CORE = 16


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("running")
    group.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="the result file; the same command resumes it"
    )
    group.add_argument(
        "-n",
        "--ranks",
        type=_ranks,
        metavar="RANKS",
        help="start this many MPI ranks, or `all` for one on each core (default: one process, or the "
        "ranks of mpirun or srun)",
    )
    group.add_argument("--force", action="store_true", help="replace the result of another job")
    group.add_argument(
        "--shard", type=_shard, metavar="I/N", help="run only share I of N, from 1; `merge` joins the shards"
    )
    group.add_argument(
        "--defer-merge",
        action="store_true",
        help="leave the parts for `merge`, so that no rank waits while one joins them",
    )
    group.add_argument(
        "--dry-run", action="store_true", help="estimate core-hours and disk from a few tasks; write nothing"
    )


def _ranks(text: str) -> int | str:
    if text == "all":
        return text
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a whole number from 1 nor `all`")
    return int(text)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N, such as 3/10")
    return int(match[1]), int(match[2])


def execute(arguments: argparse.Namespace, build: Callable[[], Job], default_output: Path) -> int:
    """Run the job that `build` makes on every rank, then print its summary on one."""
    launched = Launch() if arguments.ranks == 1 else Launch.detect()
    if launched.size == 1 and not arguments.dry_run and (ranks := _ranks_to_start(arguments.ranks)) > 1:
        return launch(ranks, arguments.argv)
    try:
        path = _run(arguments, launched, build, default_output)
    except (Exception, KeyboardInterrupt):
        # Rank 0 has the same error. Any other rank that failed would have it killed before it could speak.
        if launched.rank == 0:
            raise
        return 0
    if path and launched.rank == 0:
        print_summary(path)
    return 0


def _ranks_to_start(asked: int | str | None) -> int:
    cores = usable_cores()
    ranks = cores if asked == "all" else int(asked or 1)
    if ranks > MOST_RANKS_A_CORE * cores:
        raise InputError(
            f"-n {ranks} asks for far more ranks than the {counted(cores, 'core')} here. -n counts MPI "
            "ranks, not maps or replicates; use `-n all`, or mpirun or srun for several machines"
        )
    return ranks


def _run(
    arguments: argparse.Namespace, launched: Launch, build: Callable[[], Job], default_output: Path
) -> Path | None:
    """The result to summarise, if there is one."""
    stop = signals.StopRequest()
    with signals.handled(stop):
        from hpcsimmap.scheduler.running import join_team, run_on
        from hpcsimmap.store.format import Shard

        if launched.size > 1:
            faulthandler.enable(all_threads=False)
        shard = Shard(*arguments.shard or ())
        path = arguments.output or default_output
        if arguments.shard and not arguments.output:
            path = path.with_suffix(f".shard-{shard.number}-of-{shard.count}.h5")
        team = join_team(launched)
        try:
            _check_rank_count(arguments.ranks, team)
            job = team.together(stop.interruptible()(build))
            if arguments.dry_run:
                report = stop.interruptible()(_print_estimate)
                team.together(lambda: report(job, shard.tasks(job.task_count)) if team.rank == 0 else None)
                return None
            run_on(team, job, path, stop, force=arguments.force, shard=shard, merge=not arguments.defer_merge)
        finally:
            team.disband()
    return None if arguments.defer_merge or shard.count > 1 else path


def _check_rank_count(asked: int | str | None, team: Team) -> None:
    if team.size > 1 and asked not in (None, "all", team.size):
        raise InputError(f"the launcher started {team.size} ranks, but -n asks for {asked}; leave out -n")


def _print_estimate(job: Job, tasks: range) -> None:
    from hpcsimmap.scheduler.estimate import estimate
    from hpcsimmap.scheduler.progress import duration

    cost = estimate(job, tasks)
    megabytes = cost.byte_count / 1e6
    disk = f"{megabytes:.1f} MB" if megabytes < 1000 else f"{megabytes / 1000:,.1f} GB"
    print(f"Estimated from {cost.sampled:,} of {counted(len(tasks), 'task')}, on this machine:")
    print(f"  time  {cost.core_seconds / 3600:,.3f} core-hours ({duration(cost.core_seconds)} on one core)")
    print(f"  disk  {disk}, and as much again while the parts are merged")
