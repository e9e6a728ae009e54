import errno
import os
import sys

import pytest

from hpcsimmap.cli import merge
from hpcsimmap.cli.main import main
from support.processes import TOY, run


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (PermissionError(errno.EACCES, "Permission denied", "a.h5"), 1, "error: a.h5: Permission denied"),
        (MemoryError(), 1, "error: out of memory; ask for fewer maps or ranks, or for more memory"),
        (KeyboardInterrupt(), 75, "stopped by SIGINT"),
    ],
)
def test_troubles_outside_the_program_are_one_line(monkeypatch, capsys, error, status, message):
    def fail(_):
        raise error

    monkeypatch.setattr(merge, "main", fail)
    assert main(["merge", "a.h5"]) == status
    assert capsys.readouterr().err == f"hpcsimmap: {message}\n"


def test_a_closed_pipe_ends_the_command_quietly(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    done = run(TOY, stdout=writing, cwd=tmp_path)
    os.close(writing)
    assert done.returncode == 141
    assert "Broken" not in done.stderr


def test_help_loads_no_large_library():
    done = run([sys.executable, "-X", "importtime", "-m", "hpcsimmap", "--help"])
    assert "merge" in done.stdout
    assert not [name for name in ("numpy", "h5py", "mpi4py", "matplotlib") if name in done.stderr]
