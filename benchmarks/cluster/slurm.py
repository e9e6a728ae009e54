"""Starts a private one-node Slurm, and runs the scripts of jobs/ under it.

    python -m benchmarks.cluster.slurm

Needs root, and Debian's slurm-wlm and munge. Exits with 1 unless every check passes.
"""

from __future__ import annotations

import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path

from benchmarks.cluster.slow_study import same_rows, write_study
from benchmarks.measuring import HPCSIMMAP, run, scratch

JOBS = Path(__file__).resolve().parents[2] / "jobs"
CONFIGURATION = """
ClusterName=private
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={home}/munge.socket,cred_expire=10
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
NodeName={host} NodeAddr=127.0.0.1 CPUs=4 RealMemory=8000
PartitionName=all Nodes=ALL Default=YES
"""


def call(*command: object) -> str:
    return subprocess.run(list(map(str, command)), capture_output=True, text=True).stdout.strip()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def private_slurm(home: Path) -> Iterator[None]:
    home.chmod(0o755)
    (home / "munge.key").touch(0o600)
    (home / "munge.key").write_bytes(secrets.token_bytes(128))
    host, ports = socket.gethostname().partition(".")[0], [free_port(), free_port()]
    (home / "slurm.conf").write_text(CONFIGURATION.format(host=host, home=home, ports=ports))
    os.environ["SLURM_CONF"] = str(home / "slurm.conf")
    files = [f"--{name}-file={home}/munge.{name}" for name in ("key", "pid", "seed")]
    daemons = [
        ["munged", "-F", "-f", f"--socket={home}/munge.socket", *files],
        ["slurmctld", "-D"],
        ["slurmd", "-D"],
    ]
    with ExitStack() as stack:
        log = stack.enter_context((home / "daemons.log").open("w"))
        for command in daemons:
            daemon = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
            stack.callback(daemon.terminate)
            time.sleep(2)
        if "idle" not in call("sinfo"):
            sys.exit((home / "daemons.log").read_text())
        yield


def submit(*arguments: object) -> str:
    return call("sbatch", "--parsable", *arguments)


def drain() -> None:
    deadline = time.monotonic() + 900
    while waiting := call("squeue", "--noheader"):
        if time.monotonic() > deadline:
            call("scancel", "--me")
            sys.exit(f"these jobs never ended:\n{waiting}")
        time.sleep(2)


def checks(folder: Path) -> Iterator[tuple[str, bool]]:
    study = ["run", write_study(folder), "--replicates", 3600]
    run([*HPCSIMMAP, *study, "-n", 6, "-o", "plain.h5"], folder)
    size = "--nodes=1", "--ntasks-per-node=2", "--time=2", "--signal=B:USR1@50"
    job = submit(*size, JOBS / "mpi.sbatch", *study, "-o", "mpi.h5")
    submit(f"--dependency=afterok:{job}", JOBS / "analyse.sbatch", "mpi.h5")
    drain()
    log = (folder / f"slurm-{job}.out").read_text()
    print(log)
    yield (
        "mpi.sbatch requeued itself and resumed",
        "Restarts=0" not in call("scontrol", "show", "job", job) and "Resuming" in log,
    )
    yield "its result equals that of a plain run", same_rows(folder / "mpi.h5", folder / "plain.h5")
    yield "analyse.sbatch wrote the report", (folder / "mpi.html").exists()

    job = submit("--nodes=1", "--ntasks-per-node=4", JOBS / "mpi.sbatch", *study, "-o", "killed.h5")
    while not any(folder.glob("killed.h5.parts/part-*")):
        time.sleep(1)
    call("scancel", "--signal=KILL", f"{job}.0")
    drain()
    call("scontrol", "requeue", job)
    submit(f"--dependency=afterok:{job}", JOBS / "analyse.sbatch", "killed.h5")
    drain()
    yield (
        "a job that was killed and requeued equals it too",
        same_rows(folder / "killed.h5", folder / "plain.h5"),
    )

    for shards in ("1,2,4", "3"):
        job = submit(f"--array={shards}", JOBS / "array.sbatch", 4, "shards", *study)
        merge = submit(f"--dependency=afterany:{job}", JOBS / "analyse.sbatch", "array.h5", "shards")
        drain()
        if shards != "3":
            yield (
                "the merge named the missing shard",
                "missing shards: 3/4" in (folder / f"slurm-{merge}.out").read_text(),
            )
    yield "the merged array equals a plain run", same_rows(folder / "array.h5", folder / "plain.h5")

    lone = subprocess.run(
        ["srun", "--mpi=none", "-n2", *HPCSIMMAP, "run", "tips"], capture_output=True, text=True
    )
    yield (
        "srun without MPI stopped with the remedy",
        lone.returncode != 0 and lone.stderr.count("would run the whole job") == 1,
    )


def main() -> int:
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])
    passed = []
    with scratch() as home, scratch() as folder, private_slurm(home), chdir(folder):
        print(call("sinfo", "--version"))
        for name, verdict in checks(folder):
            print("pass" if verdict else "FAIL", name, flush=True)
            passed.append(verdict)
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
