"""One rank's finished work on its way to disk."""

from __future__ import annotations

import secrets
from collections.abc import Callable
from pathlib import Path

from hpcsimmap.store.format import Tables, parts_folder
from hpcsimmap.store.pieces import Piece, Pieces
from hpcsimmap.store.writer import write_merged, write_part

#: A part is written before this much work, or this many bytes, are waiting.
SAVE_SECONDS = 5.0
SAVE_BYTES = 32 << 20
#: This many parts of one size are folded into one, so that files grow as the logarithm of the work.
FOLD = 32


class Saver:
    def __init__(self, output: Path, fingerprint: str, rank: int, checkpoint: Callable[[], None]) -> None:
        self._folder = parts_folder(output)
        self._fingerprint = fingerprint
        self._rank = rank
        self._checkpoint = checkpoint
        self._steps: list[tuple[range, Tables]] = []
        self._seconds = 0.0
        self._bytes = 0
        self._levels: list[list[Path]] = [[]]

    def add(self, tasks: range, tables: Tables, seconds: float) -> None:
        """Take the rows of tasks that follow all earlier ones, and took `seconds` to compute."""
        self._steps.append((tasks, tables))
        self._seconds += seconds
        self._bytes += byte_count(tables)
        if self._seconds + seconds > SAVE_SECONDS or self._bytes > SAVE_BYTES:
            self.save()
            self._fold()

    def save(self) -> None:
        steps, self._steps, self._seconds, self._bytes = self._steps, [], 0.0, 0
        if steps:
            path = self._new_name(steps[0][0].start)
            write_part(path, self._fingerprint, steps)
            self._levels[0].append(path)

    def _fold(self) -> None:
        for level, paths in enumerate(self._levels):
            if len(paths) < FOLD:
                return
            parts = [Piece.read(path) for path in paths]
            tasks = range(parts[0].tasks[0].start, parts[-1].tasks[-1].stop)
            folded = self._new_name(tasks.start)
            write_merged(
                folded, self._folder, self._fingerprint, Pieces(parts, tasks), None, self._checkpoint
            )
            while paths:
                paths.pop().unlink()
            if level + 1 == len(self._levels):
                self._levels.append([])
            self._levels[level + 1].append(folded)

    def _new_name(self, first_task: int) -> Path:
        return self._folder / f"part-{first_task:010}-rank{self._rank}-{secrets.token_hex(4)}.h5"


def byte_count(tables: Tables) -> int:
    return sum(values.nbytes for columns in tables.values() for values in columns.values())
