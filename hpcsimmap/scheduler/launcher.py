"""What the launcher says of this process, and starting ranks when there is no launcher."""

from __future__ import annotations

import ctypes
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hpcsimmap.errors import InputError
from hpcsimmap.scheduler import signals
from hpcsimmap.scheduler.faults import BAD_INPUT, FAILED, INTERRUPTED, Interrupted, JobError
from hpcsimmap.scheduler.progress import TERMINAL_VARIABLE, terminal_width

# Slurm comes last, because mpiexec in a batch job starts its own helpers through srun.
LAUNCHERS = (
    ("Open MPI's mpirun", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("the launcher", "PMI_RANK", "PMI_SIZE"),
    ("srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
)
PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Launch:
    """This process's place among those that were started together, known without loading MPI."""

    launcher: str = ""
    rank: int = 0
    size: int = 1

    @classmethod
    def detect(cls) -> Launch:
        for launcher, rank, size in LAUNCHERS:
            if rank in os.environ and size in os.environ:
                return cls(launcher, int(os.environ[rank]), int(os.environ[size]))
        return cls()


def one_thread_each() -> None:
    """Keep BLAS to one thread, so that ranks do not compete. It takes effect only before numpy loads."""
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM"):
        os.environ[f"{library}_THREADS"] = "1"


def usable_cores() -> int:
    """The cores that this process may run on, within any CPU quota of its container."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    try:
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
    except (OSError, ValueError):  # no such control, or a quota of "max"
        return cores
    return min(cores, -(-quota // period))


def launch(ranks: int, arguments: Sequence[str]) -> int:
    """Run `hpcsimmap ARGUMENTS` on this many ranks, and return its exit status."""
    search = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    mpiexec = shutil.which("mpiexec", path=search)
    if mpiexec is None:
        raise InputError("-n needs mpiexec: run `pip install mpich`, or load your cluster's MPI module")
    # -P keeps the working folder off the import path, as it is for the command itself.
    command = [mpiexec, "-n", str(ranks), sys.executable, "-P", "-m", "hpcsimmap", *arguments]
    environment = {
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
        **os.environ,
        TERMINAL_VARIABLE: str(terminal_width()),
    }
    # Launchers answer Ctrl-C and SIGTERM by killing the ranks, but pass SIGUSR1 on. So the launcher gets
    # a session of its own, out of the terminal's reach, and hears of every signal as SIGUSR1.
    child = subprocess.Popen(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=_die_with_parent,
    )
    stopped_by = []

    def forward(number: int, _: object) -> None:
        stopped_by.append(signal.Signals(number).name)
        child.send_signal(signal.SIGUSR1)

    with signals.handled(forward):
        status = child.wait()
    if status in (0, FAILED, BAD_INPUT, INTERRUPTED):
        return status
    if stopped_by:
        raise Interrupted(stopped_by[0])
    raise JobError(
        f"a rank crashed or was killed, perhaps for want of memory (mpiexec ended with status {status}). "
        "Finished work is saved; run the same command again to resume."
    )


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
