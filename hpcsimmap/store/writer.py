"""Writes result files. A file gets its name only once all of it is on disk, and never changes after."""

from __future__ import annotations

import errno
import io
import json
import os
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from hpcsimmap.store import spans
from hpcsimmap.store.checksum import checksum
from hpcsimmap.store.format import FORMAT_NAME, FORMAT_VERSION, Columns, Description, Shard, Tables, encoded
from hpcsimmap.store.pieces import BLOCK_BYTES, Pieces, Schema, concatenated

# The name by which netCDF readers, xarray among them, know a dimension that has no values.
BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable."


@dataclass(frozen=True)
class Head:
    """All of a result but its rows."""

    description: Description
    shard: Shard
    header: Mapping[str, Any]
    dimensions: Mapping[str, Sequence[str]]
    provenance: Sequence[Mapping[str, Any]]


class _Sink(io.FileIO):
    """Keeps a write error from HDF5, which cannot close a file after one and may crash at exit."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        left = whole = memoryview(data).cast("B")
        try:
            while left and not self.error:
                left = left[super().write(left) :]
        except OSError as error:
            self.error = error
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = self.error or error
            return 0

    def check(self) -> None:
        if self.error:
            raise self.error


@contextmanager
def _new_file(path: Path, scratch: Path, *, is_part: bool) -> Iterator[tuple[h5py.File, _Sink]]:
    draft = scratch / f"{secrets.token_hex(8)}.tmp"
    try:
        with _Sink(draft, "x+") as sink:
            try:
                with h5py.File(sink, "w", libver=("v108", "v110")) as file:
                    yield file, sink
            finally:
                sink.check()
            if is_part:
                sink.write(checksum(draft, sink.seek(0, os.SEEK_END)))
                sink.check()
            os.fsync(sink.fileno())
        draft.replace(path)
        _sync_folder(path.parent)
    except OSError as error:
        error.filename = error.filename or str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    """Make a new name outlast a power cut, since the files that it replaces are deleted next."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # some network file systems cannot
            raise
    finally:
        os.close(descriptor)


def write_part(path: Path, fingerprint: str, steps: Sequence[tuple[range, Tables]]) -> None:
    """Save finished tasks. `steps` are in task order."""
    lots: dict[str, list[Columns]] = defaultdict(list)
    for _, tables in steps:
        for name, columns in tables.items():
            lots[name].append({column: encoded(values) for column, values in columns.items()})
    with _new_file(path, path.parent, is_part=True) as (file, _):
        _write_stamp(file, fingerprint, spans.joined(tasks for tasks, _ in steps))
        for name, table in lots.items():
            writer = _TableWriter(file, name, table[0], sum(len(lot["task"]) for lot in table))
            for group in _gathered(table):
                writer.append(group)


def _gathered(lots: Iterable[Columns]) -> Iterator[Columns]:
    """Small lots joined into blocks, since a write has a fixed cost."""
    waiting: list[Columns] = []
    size = 0
    for lot in lots:
        lot_size = sum(values.nbytes for values in lot.values())
        if waiting and size + lot_size > BLOCK_BYTES // 8:
            yield concatenated(waiting)
            waiting, size = [], 0
        waiting.append(lot)
        size += lot_size
    yield concatenated(waiting)


def write_merged(
    path: Path,
    scratch: Path,
    fingerprint: str,
    pieces: Pieces,
    head: Head | None = None,
    checkpoint: Callable[[], None] = lambda: None,
) -> None:
    """Copy pieces into one file: a result if it has a head, else a larger part.

    `checkpoint` is called between blocks, and may raise to abandon the file.
    """
    schema: Schema = pieces.schema()
    counts = pieces.row_counts()
    with _new_file(path, scratch, is_part=head is None) as (file, sink):
        _write_stamp(file, fingerprint, pieces.tasks)
        writers = {name: _TableWriter(file, name, columns, counts[name]) for name, columns in schema.items()}
        if head:
            _write_head(file, head)
            for writer in writers.values():
                writer.name_axes(head.dimensions)
        for name, block in pieces.stream():
            sink.check()
            checkpoint()
            writers[name].append(block)


def _write_stamp(file: h5py.File, fingerprint: str, tasks: Sequence[range]) -> None:
    file.attrs.update(format=FORMAT_NAME, format_version=FORMAT_VERSION, fingerprint=fingerprint)
    _put(file, "tasks", np.array([(span.start, span.stop) for span in tasks], np.int64).reshape(-1, 2))
    file.create_group("tables")


def _write_head(file: h5py.File, head: Head) -> None:
    job = head.description
    file.attrs.update(kind=job.kind, task_count=job.task_count, shard=(head.shard.number, head.shard.count))
    _put(file, "identity", job.identity)
    _put(file, "dimensions", json.dumps(dict(head.dimensions)))
    _put(file, "provenance", json.dumps(head.provenance))
    _write_group(file, "header", head.header)


def _write_group(parent: h5py.Group, name: str, entries: Mapping[str, Any]) -> None:
    group = parent.create_group(name, track_order=True)
    for key, value in entries.items():
        if isinstance(value, Mapping):
            _write_group(group, key, value)
        else:
            _put(group, key, value)


def _put(group: h5py.Group, name: str, value: Any) -> None:
    # Not `group[name] = value`, which names a dataset only after filling it: HDF5 2.0 loses a nameless
    # dataset that holds much text, and gives its place to the next.
    group.create_dataset(name, data=encoded(value))


class _TableWriter:
    """A table of known length, filled from the top."""

    def __init__(self, file: h5py.File, name: str, example: Columns, row_count: int) -> None:
        self._group = file["tables"].create_group(name)
        self._group.attrs["columns"] = list(example)
        self._columns = {
            column: self._group.create_dataset(column, (row_count, *values.shape[1:]), values.dtype)
            for column, values in example.items()
        }
        self._filled = 0

    def append(self, block: Columns) -> None:
        rows = slice(self._filled, self._filled + len(block["task"]))
        for name, column in self._columns.items():
            values = block[name]
            # HDF5 would clip or broadcast in silence.
            if (values.dtype, values.shape) != (column.dtype, (rows.stop - rows.start, *column.shape[1:])):
                raise TypeError(f"{column.name} cannot take {values.dtype} rows of shape {values.shape}")
            if values.size:
                column[rows] = values
        self._filled = rows.stop

    def name_axes(self, dimensions: Mapping[str, Sequence[str]]) -> None:
        scales: dict[str, h5py.Dataset] = {}
        for name, column in self._columns.items():
            names = dimensions.get(name, ()) if column.ndim > 1 else ()
            for axis, label, length in zip(column.dims, ("row", *names), column.shape, strict=True):
                if label not in scales:
                    scales[label] = self._group.create_dataset(label, (length,), np.float32)
                    scales[label].make_scale(f"{BARE_DIMENSION}{length:10}")
                axis.attach_scale(scales[label])
                axis.label = label
