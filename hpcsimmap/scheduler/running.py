"""Runs a job to a result file: claim the output, share out what is left to do, merge."""

from __future__ import annotations

import os
import time
from contextlib import ExitStack
from pathlib import Path

from hpcsimmap.errors import InputError, counted, listing
from hpcsimmap.scheduler import signals
from hpcsimmap.scheduler.job import Job, describe
from hpcsimmap.scheduler.launcher import Launch
from hpcsimmap.scheduler.progress import Progress, duration
from hpcsimmap.scheduler.queue import TaskQueue
from hpcsimmap.scheduler.team import Dispatcher, Team
from hpcsimmap.scheduler.worker import work
from hpcsimmap.store import spans
from hpcsimmap.store.format import WHOLE, Description, Shard
from hpcsimmap.store.output import Output, claim, this_run
from hpcsimmap.store.reader import Result
from hpcsimmap.store.saver import Saver
from hpcsimmap.store.writer import Head


def run_job(job: Job, output: str | os.PathLike[str], *, force: bool = False, shard: Shard = WHOLE) -> Result:
    """Run or resume a job, and open its result. Under an MPI launcher, every rank must call this."""
    stop = signals.StopRequest()
    with signals.handled(stop):
        run_on(join_team(Launch.detect()), job, Path(output), stop, force=force, shard=shard, quiet=True)
    return Result(output)


def join_team(launch: Launch) -> Team:
    """The ranks that the launcher started. MPI is loaded only if there are several."""
    if launch.size == 1:
        return Team()
    if "OMPI_COMM_WORLD_SIZE" in os.environ:
        # mpi4py would prefer an MPICH from PyPI, which cannot run under Open MPI's launcher.
        os.environ.setdefault("MPI4PY_MPIABI", "openmpi")
    if "SLURM_STEP_ID" in os.environ:
        # MPICH 5 names its shared memory after the job and step, so a requeued job would fail on what a
        # killed rank left behind. Our messages are too small to need sharing.
        os.environ.setdefault("MPIR_CVAR_NOLOCAL", "1")
    try:
        from hpcsimmap.scheduler.mpi import MpiTeam
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"cannot load an MPI library ({str(error).splitlines()[0]}); load your cluster's MPI module, "
            "or run `pip install mpich`"
        ) from None
    team = MpiTeam()
    if team.size != launch.size:
        raise InputError(
            f"{launch.launcher} started {launch.size} processes, but the MPI library ({team.library}) does "
            "not connect them, so each would run the whole job. Use `srun --mpi=pmi2` (Open MPI: "
            "`srun --mpi=pmix`), or the mpiexec that came with that library. If the processes are meant to "
            "run separate jobs, give each `-n 1`."
        )
    return team


def run_on(
    team: Team,
    job: Job,
    path: Path,
    stop: signals.StopRequest,
    *,
    force: bool = False,
    shard: Shard = WHOLE,
    merge: bool = True,
    quiet: bool = False,
) -> None:
    """Every rank calls this with the same job, and all return, or raise the same error, together."""
    with ExitStack() as stack:
        description = team.together(lambda: describe(job))
        agreed = team.from_leader((description, path.resolve(), shard))
        team.together(lambda: _check_same_job(team.rank, (description, path.resolve(), shard), agreed))

        def lead() -> _Leader:
            head = Head(description, shard, job.header(), job.dimensions(), [this_run(team.size)])
            return _Leader(stack.enter_context(claim(path, head, force=force)), job.grain, team.size, quiet)

        leader = team.together(lambda: lead() if team.rank == 0 else None)
        with team.supply(leader.dispatcher if leader else None) as supply:
            work(job, supply, Saver(path, description.fingerprint, team.rank, stop.check), stop, team.rank)
        team.together(lambda: leader.conclude(merge, stop) if leader else None)


def _check_same_job(
    rank: int, ours: tuple[Description, Path, Shard], leaders: tuple[Description, Path, Shard]
) -> None:
    if ours != leaders:
        differences = ours[0].differences(leaders[0]) or ["its size, shard or output"]
        raise InputError(
            f"rank {rank} has another job than rank 0: it differs in {listing(differences)}. Every rank "
            "needs the same command, files and installation; for separate jobs, give each `-n 1`."
        )


class _Leader:
    """What rank 0 alone does, before and after the tasks."""

    def __init__(self, output: Output, grain: int, ranks: int, quiet: bool) -> None:
        self._output = output
        self._ranks = ranks
        self._began = time.monotonic()
        self._left = spans.size(output.todo)
        total = len(output.wanted)
        self._progress = Progress(total, total - self._left, quiet=quiet)
        self.dispatcher = Dispatcher(TaskQueue(output.todo, ranks, grain), self._progress)
        if output.discarded:
            names = listing([file.name for file in output.discarded], 3)
            self._progress.say(f"Dropped {counted(len(output.discarded), 'unusable part')}: {names}.")
        if output.current:
            self._progress.say(f"{output.path} is already complete.")
        elif self._left < total:
            self._progress.say(f"Resuming {output.path}: {total - self._left:,} of {total:,} tasks are done.")

    def conclude(self, merge: bool, stop: signals.StopRequest) -> None:
        output = self._output
        self._progress.clear()
        try:
            if self.dispatcher.fault:
                raise self.dispatcher.fault
            if merge or output.current:
                output.merge(stop.check)
        except BaseException as error:
            if saved := output.abandon():
                error.add_note(
                    f"{saved:,} of {len(output.wanted):,} tasks are saved; the same command resumes."
                )
            raise
        if not output.current:
            spent = f"{duration(time.monotonic() - self._began)} on {counted(self._ranks, 'rank')}"
            outcome = (
                f"wrote {output.path}" if merge else f"`hpcsimmap merge {output.path}` will join the parts"
            )
            self._progress.say(f"Ran {counted(self._left, 'task')} in {spent}; {outcome}.")
