"""Keeps two jobs off one output. The system frees the lock when its process ends, however it ends."""

from __future__ import annotations

import errno
import fcntl
import os
import socket
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from hpcsimmap.errors import InputError
from hpcsimmap.store.format import parts_folder

#: A job that has just been killed takes a moment to end.
PATIENCE_SECONDS = 2.0


@contextmanager
def locked(output: Path) -> Iterator[None]:
    """Hold the lock on a result, making its parts folder, and removing the folder if it is left empty."""
    path = parts_folder(output) / "lock"
    file = _acquire(path, output)
    try:
        file.truncate(0)
        with suppress(OSError):  # the lock holds without the name, and a full disk is reported later
            os.write(file.fileno(), f"process {os.getpid()} on {socket.gethostname()}".encode())
        yield
    finally:
        with file:
            path.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()


def _acquire(path: Path, output: Path) -> TextIO:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a+")
        # The last holder removes the file, so a lock counts only if the file still has its name.
        with suppress(FileNotFoundError):
            if _try_lock(file, output) and os.path.samestat(os.fstat(file.fileno()), path.stat()):
                return file
        with file:
            if time.monotonic() > deadline:
                file.seek(0)
                raise InputError(
                    f"{output} is being written by another job ({file.read() or 'unnamed'}); "
                    "wait for it, stop it, or choose another output with -o"
                )
        time.sleep(0.05)


def _try_lock(file: TextIO, output: Path) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        warnings.warn(f"this file system has no locks, so start no other job on {output}", stacklevel=1)
    return True
