"""Rows of tasks that are spread over several files, read in order as if from one."""

from __future__ import annotations

import errno
import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from pathlib import Path

import h5py
import numpy as np

from hpcsimmap.store import spans
from hpcsimmap.store.format import Columns, damaged, decoded, open_file

BLOCK_BYTES = 8 << 20
#: HDF5 keeps about 3 MB for each.
OPEN_FILES = 4

#: For each column, an array of no rows with the column's type and trailing shape.
Schema = dict[str, Columns]


@dataclass(frozen=True)
class Piece:
    """A file, and the tasks that it holds."""

    path: Path
    fingerprint: str
    tasks: list[range]

    @classmethod
    def read(cls, path: Path) -> Piece:
        with open_file(path) as file:
            return cls.of(file, path)

    @classmethod
    def of(cls, file: h5py.File, path: Path) -> Piece:
        try:
            return cls(path, file.attrs["fingerprint"], [range(*span) for span in file["tasks"][()]])
        except (KeyError, OSError, RuntimeError):
            raise damaged(path) from None


class _Table:
    """One table of one open file."""

    def __init__(self, group: h5py.Group) -> None:
        self.columns = {name: group[name] for name in group.attrs["columns"]}
        self.task = self.columns["task"]
        self.row_count = len(self.task)
        # A reader moves on a little at a time, so its searches mostly repeat the last one's steps.
        task_at = lru_cache(64)(self.task.__getitem__)
        self.first_row = lru_cache(4)(partial(_first_row, self.task, self.row_count, task_at))

    def rows(self, tasks: range) -> range:
        return range(self.first_row(tasks.start), self.first_row(tasks.stop))

    @cached_property
    def _widths(self) -> dict[str, int]:
        return {name: data.dtype.itemsize * math.prod(data.shape[1:]) for name, data in self.columns.items()}

    def row_bytes(self, columns: Iterable[str] | None) -> int:
        return max(1, sum(self._widths[name] for name in columns or self.columns))


def _first_row(column: h5py.Dataset, high: int, task_at: Callable[[int], int], task: int) -> int:
    """The first row of this task or a later one. Bisects on disk, until one read costs less than a step."""
    low = 0
    while high - low > 8192:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if task_at(middle) < task else (low, middle)
    return low + int(np.searchsorted(column[low:high], task))


def _open_tables(known: Mapping[Path, Piece], path: Path) -> dict[str, _Table]:
    file = open_file(path)
    if Piece.of(file, path) != known[path]:  # another file has taken its name
        raise FileNotFoundError(errno.ENOENT, "replaced while it was being read", str(path))
    return {name: _Table(group) for name, group in file["tables"].items()}


class Pieces:
    """The tasks of `within` that the pieces hold. A task held twice is read once."""

    def __init__(self, pieces: Sequence[Piece], within: range) -> None:
        held = [(spans.overlap(span, within), piece.path) for piece in pieces for span in piece.tasks]
        self._sources: list[tuple[range, Path]] = []
        reached = 0
        for span, path in sorted(held, key=lambda entry: (entry[0].start, -entry[0].stop)):
            if fresh := range(max(span.start, reached), span.stop):
                self._sources.append((fresh, path))
                reached = fresh.stop
        self.tasks = spans.joined(span for span, _ in self._sources)
        self._tables = lru_cache(OPEN_FILES)(partial(_open_tables, {piece.path: piece for piece in pieces}))

    def _within(self, tasks: range) -> Iterator[tuple[range, dict[str, _Table]]]:
        first = bisect_right(self._sources, tasks.start, key=lambda source: source[0].stop)
        last = bisect_left(self._sources, tasks.stop, key=lambda source: source[0].start)
        for span, path in self._sources[first:last]:
            yield spans.overlap(span, tasks), self._tables(path)

    def schema(self) -> Schema:
        found: Schema = {}
        for path in dict.fromkeys(path for _, path in self._sources):
            for name, table in self._tables(path).items():
                if name not in found:
                    found[name] = {
                        column: np.empty((0, *data.shape[1:]), data.dtype)
                        for column, data in table.columns.items()
                    }
        return dict(sorted(found.items()))

    def row_counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for span, path in sorted(self._sources, key=lambda source: source[1]):
            counts.update({name: len(table.rows(span)) for name, table in self._tables(path).items()})
        return counts

    def first_batch(self, tasks: range, columns: Mapping[str, Sequence[str] | None]) -> range:
        """The first of the tasks, as many as have about a block of rows in these tables; at least one."""
        span, tables = next(self._within(tasks))
        stop = span.stop
        for name in columns.keys() & tables.keys():
            table = tables[name]
            room = BLOCK_BYTES // len(columns) // table.row_bytes(columns[name])
            beyond = table.first_row(span.start) + room
            if beyond < table.row_count:
                stop = min(stop, int(table.task[beyond]))
        return range(span.start, max(stop, span.start + 1))

    def read(self, name: str, columns: Sequence[str] | None, tasks: range) -> Iterator[Columns]:
        """The rows of these tasks, one lot from each file in turn."""
        for span, tables in self._within(tasks):
            if (table := tables.get(name)) and (rows := table.rows(span)):
                chosen = slice(rows.start, rows.stop)
                yield {column: decoded(table.columns[column], chosen) for column in columns or table.columns}

    def stream(self) -> Iterator[tuple[str, Columns]]:
        """Every row of every table, in task order and in bounded blocks."""
        for span, path in self._sources:
            for name, table in self._tables(path).items():
                rows, room = table.rows(span), max(1, BLOCK_BYTES // table.row_bytes(None))
                for start in rows[::room]:
                    chosen = slice(start, min(start + room, rows.stop))
                    yield name, {column: data[chosen] for column, data in table.columns.items()}


def concatenated(lots: Sequence[Columns]) -> Columns:
    if len(lots) == 1:
        return lots[0]
    return {column: np.concatenate([lot[column] for lot in lots]) for column in lots[0]}
