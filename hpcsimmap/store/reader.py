"""Reads a result, finished or not, in bounded memory."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from hpcsimmap.errors import InputError
from hpcsimmap.store import spans
from hpcsimmap.store.format import (
    Columns,
    Description,
    Header,
    Shard,
    UnreadableError,
    decoded,
    job_file,
    open_file,
    part_files,
    result_path,
)
from hpcsimmap.store.pieces import Piece, Pieces, Schema, concatenated

T = TypeVar("T")
ATTEMPTS = 5


class Result:
    """A result file, with the parts beside it if its job is running or was interrupted.

    It shows the tasks that were finished when it was opened, whatever the job does afterwards.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = result_path(Path(path))
        try:
            self._file = open_file(job_file(self.path))
        except (FileNotFoundError, NotADirectoryError, UnreadableError):
            try:
                self._file = open_file(self.path)
            except OSError as error:
                raise InputError(f"cannot read {self.path}: {error.strerror}") from None
        self.description = Description.read(self._file)
        self.kind = self.description.kind
        #: Of the whole job, even if this is one shard.
        self.task_count = self.description.task_count
        self.shard = Shard(*self._file.attrs["shard"].tolist())
        self.header = Header(self._file["header"])
        self._pieces = self._find_pieces()
        #: The finished tasks, as sorted ranges.
        self.tasks = self._pieces.tasks
        self.done_count = spans.size(self.tasks)
        self.complete = self.done_count == self.task_count

    @cached_property
    def identity(self) -> dict[str, Any]:
        return json.loads(self.description.identity)

    @cached_property
    def provenance(self) -> list[dict[str, Any]]:
        """For each run that worked on the result: `time`, `command`, `ranks`, `platform`, `versions`."""
        return json.loads(decoded(self._file["provenance"]))

    @cached_property
    def dimensions(self) -> dict[str, list[str]]:
        """By column name, the names of the axes after the first."""
        return json.loads(decoded(self._file["dimensions"]))

    @cached_property
    def tables(self) -> Schema:
        """The tables of the finished tasks, each with its columns as arrays of no rows."""
        return self._following(Pieces.schema)

    @property
    def progress(self) -> str:
        """A sentence on how much is done; empty for a complete result."""
        if self.complete:
            return ""
        percent = 1000 * self.done_count // self.task_count / 10
        subject = f"shard {self.shard} of a job" if self.shard.count > 1 else "an unfinished job"
        return f"This is {subject}: {self.done_count:,} of {self.task_count:,} tasks ({percent:g}%) are done."

    def require(self, *kinds: str) -> Self:
        if self.kind not in kinds:
            raise InputError(f"{self.path} is a {self.kind} result; this needs a {' or '.join(kinds)} result")
        return self

    def read(self, table: str, columns: Sequence[str] | None = None, tasks: range | None = None) -> Columns:
        """All rows of the finished `tasks` (default: all), in task order. `table` must be in `tables`."""
        lots = self._following(
            lambda pieces: [
                lot for span in self._finished(tasks) for lot in pieces.read(table, columns, span)
            ]
        )
        if lots:
            return concatenated(lots)
        return {column: self.tables[table][column] for column in columns or self.tables[table]}

    def blocks(
        self, table: str, columns: Sequence[str] | None = None, tasks: range | None = None
    ) -> Iterator[Columns]:
        """The same rows as `read`, a few megabytes at a time. No block is empty or splits a task."""
        if table not in self.tables:
            return
        for batch in self._batches({table: columns}, tasks):
            block = self.read(table, columns, batch)
            if len(next(iter(block.values()))):
                yield block

    def batches(self, tables: Sequence[str] | None = None, tasks: range | None = None) -> Iterator[range]:
        """Ranges of finished tasks, each small enough to `read` from all these tables together."""
        return self._batches(dict.fromkeys(self.tables if tables is None else tables), tasks)

    def _batches(self, columns: Mapping[str, Sequence[str] | None], tasks: range | None) -> Iterator[range]:
        for span in self._finished(tasks):
            while span:
                batch = self._following(Pieces.first_batch, span, columns)
                yield batch
                span = span[len(batch) :]

    def _finished(self, tasks: range | None) -> list[range]:
        return self.tasks if tasks is None else spans.joined(spans.overlap(tasks, s) for s in self.tasks)

    def _find_pieces(self) -> Pieces:
        return Pieces(find_pieces(self.path, self.description.fingerprint), range(self.task_count))

    def _following(self, action: Callable[..., T], *arguments: Any) -> T:
        """Act on the pieces, finding them again if the running job has merged some meanwhile."""
        for _ in range(ATTEMPTS):
            try:
                return action(self._pieces, *arguments)
            except FileNotFoundError:
                self._pieces = self._find_pieces()
                if any(spans.missing(span, self._pieces.tasks) for span in self.tasks):
                    break
        raise InputError(f"{self.path} was changed or removed while it was being read; try again")

    def close(self) -> None:
        self._file.close()
        self._pieces = Pieces([], range(0))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Result({self.path}, {self.kind}, {self.done_count:,} of {self.task_count:,} tasks)"


def find_pieces(path: Path, fingerprint: str) -> list[Piece]:
    """The sound files that hold this job's tasks, at and beside `path`."""
    pieces: dict[Path, Piece | None] = {}
    # A part vanishes only once a larger file holds its tasks, so look until nothing new turns up.
    for _ in range(ATTEMPTS):
        vanished = False
        for file in part_files(path):
            try:
                pieces[file] = pieces.get(file) or _sound_piece(file)
            except FileNotFoundError:
                vanished = True
        if not vanished:
            break
    if path.is_file():
        pieces[path] = _sound_piece(path)
    return [piece for piece in pieces.values() if piece and piece.fingerprint == fingerprint]


def _sound_piece(path: Path) -> Piece | None:
    try:
        return Piece.read(path)
    except UnreadableError:
        return None
