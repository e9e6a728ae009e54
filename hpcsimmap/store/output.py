"""The life of one output: claimed, resumed from its parts, and merged."""

from __future__ import annotations

import json
import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import h5py

from hpcsimmap.errors import InputError, listing
from hpcsimmap.store import spans
from hpcsimmap.store.checksum import is_intact
from hpcsimmap.store.format import (
    Description,
    Shard,
    UnreadableError,
    decoded,
    job_file,
    open_file,
    part_files,
    parts_folder,
)
from hpcsimmap.store.lock import locked
from hpcsimmap.store.pieces import Piece, Pieces
from hpcsimmap.store.reader import find_pieces
from hpcsimmap.store.writer import Head, write_merged

REMEDY = "choose another output with -o, or replace it with --force"


def this_run(ranks: int) -> dict[str, Any]:
    """One entry of a result's provenance."""
    loaded = (name for name in ("hpcsimmap", "numpy", "scipy", "h5py", "mpi4py") if name in sys.modules)
    versions = {name: sys.modules[name].__version__ for name in loaded}
    return {
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "command": [Path(sys.argv[0]).name, *sys.argv[1:]],
        "ranks": ranks,
        "platform": f"{platform.system()} {platform.machine()}",
        "versions": {**versions, "python": platform.python_version(), "hdf5": h5py.version.hdf5_version},
    }


@contextmanager
def claim(path: Path, head: Head, *, force: bool) -> Iterator[Output]:
    """Lock an output for a job. Work of the same job is kept; another's is replaced only by `force`."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not an ordinary file; give -o the name of a file, such as result.h5")
    if path.is_symlink():
        path = path.resolve()
    with locked(path):
        yield Output(path, head, force=force)


class Output:
    """A locked output. `todo` lists the tasks that nothing holds yet."""

    def __init__(self, path: Path, head: Head, *, force: bool) -> None:
        self.path = path
        self._fingerprint = head.description.fingerprint
        self.wanted = head.shard.tasks(head.description.task_count)
        finished, started = (self._earlier_head(file, head, force) for file in (path, job_file(path)))
        earlier = started or finished
        runs = [run for run in earlier.provenance if run not in head.provenance] if earlier else []
        self._head = replace(head, provenance=[*runs, *head.provenance])

        sound = [Piece.read(part) for part in part_files(path) if is_intact(part)]
        ours = [piece for piece in sound if piece.fingerprint == self._fingerprint]
        if len(ours) < len(sound) and not (force or started):
            raise InputError(f"{parts_folder(path)} holds the work of another job; {REMEDY}")
        pieces = [*ours, Piece.read(path)] if finished else ours
        held = spans.joined(span for piece in pieces for span in piece.tasks)
        done = Pieces(pieces, self.wanted).tasks
        if held != done and not force:
            raise InputError(
                f"{path} holds {spans.size(held) - spans.size(done):,} finished tasks of this job that the "
                f"command does not ask for (it was run with more replicates, or as another shard); {REMEDY}"
            )
        self.todo = spans.missing(self.wanted, done)
        #: Whether the merged file is already what the job would write.
        self.current = (
            finished is not None
            and (finished.description, finished.shard) == (head.description, head.shard)
            and Piece.read(path).tasks == spans.joined([self.wanted])
        )
        #: Parts that could not be used, whose tasks are redone.
        self.discarded = sorted(set(part_files(path)) - {piece.path for piece in pieces})
        for file in (*self.discarded, *parts_folder(path).glob("*.tmp")):
            file.unlink(missing_ok=True)
        if not self.current:
            self._write(job_file(path), Pieces([], self.wanted))

    def _earlier_head(self, file: Path, head: Head, force: bool) -> Head | None:
        """The head in this file if it is of the same job. Refuses a file that must not be replaced."""
        if not file.exists():
            return None
        try:
            with open_file(file) as opened:
                theirs = Description.read(opened)
                shard = Shard(*opened.attrs["shard"].tolist())
                provenance = json.loads(decoded(opened["provenance"]))
        except InputError as error:
            if force or (file != self.path and isinstance(error, UnreadableError)):
                return None
            raise InputError(f"{error}. It is kept: {REMEDY}") from None
        if theirs.fingerprint == self._fingerprint:
            return replace(head, description=theirs, shard=shard, provenance=provenance)
        if force or (file != self.path and not part_files(self.path)):
            return None
        raise InputError(
            f"{self.path} belongs to another job, which differs in "
            f"{listing(head.description.differences(theirs))}; {REMEDY}"
        )

    def _write(self, path: Path, pieces: Pieces, checkpoint: Callable[[], None] = lambda: None) -> None:
        write_merged(path, parts_folder(self.path), self._fingerprint, pieces, self._head, checkpoint)

    def merge(self, checkpoint: Callable[[], None] = lambda: None, others: Sequence[Piece] = ()) -> None:
        """Join the parts, and any other pieces, into the result, and only then delete the parts."""
        if not self.current:
            pieces = Pieces([*find_pieces(self.path, self._fingerprint), *others], self.wanted)
            if lost := spans.size(spans.missing(self.wanted, pieces.tasks)):
                raise InputError(
                    f"{lost:,} finished tasks are missing from {parts_folder(self.path)}; check that every "
                    "node sees that folder, and run the same command again to redo them"
                )
            self._write(self.path, pieces, checkpoint)
        for file in (*part_files(self.path), job_file(self.path)):
            file.unlink(missing_ok=True)

    def abandon(self) -> int:
        """End early, leaving nothing new behind if no task was finished. Returns how many tasks are saved."""
        if not part_files(self.path):
            job_file(self.path).unlink(missing_ok=True)
        return spans.size(Pieces(find_pieces(self.path, self._fingerprint), self.wanted).tasks)
