"""Commands for tests that start real processes and ranks."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

BIN = Path(sys.executable).parent
HPCSIMMAP = [sys.executable, "-m", "hpcsimmap"]
TOY = [sys.executable, str(Path(__file__).with_name("toy_job.py"))]
#: The launcher under test: MPICH's from PyPI, or a command such as "mpirun.openmpi --oversubscribe".
MPIEXEC = shlex.split(os.environ.get("HPCSIMMAP_TEST_MPIEXEC", "")) or [str(BIN / "mpiexec")]
#: Only a hang takes this long.
PATIENCE_SECONDS = 300


def on_ranks(ranks, command):
    return [*MPIEXEC, "-n", str(ranks), *command] if ranks > 1 else command


def start(command, *arguments, **options):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([*command, *map(str, arguments)], text=True, **options)


def finish(process):
    try:
        output = process.communicate(timeout=PATIENCE_SECONDS)
    finally:
        process.terminate()
    return subprocess.CompletedProcess(process.args, process.returncode, *output)


def run(command, *arguments, **options):
    return finish(start(command, *arguments, **options))


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
