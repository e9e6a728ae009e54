"""Reads a result of `map` back as trees, traits, rates and maps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from hpcsimmap.data.maps import Maps
from hpcsimmap.data.plan import Inference
from hpcsimmap.data.table import Table
from hpcsimmap.errors import InputError, listing
from hpcsimmap.store import maps_layout as layout
from hpcsimmap.store.format import Tables
from hpcsimmap.store.reader import Result

Row = dict[str, Any]
#: `blocks` has many columns and few rows for a trait, so this many tasks of it are read at once.
PAGE = 256


class MapsReader:
    """Traits are given by their number in `plan.subjects`. Only the finished blocks are seen."""

    def __init__(self, result: Result) -> None:
        self.result = result.require(layout.KIND)
        self.plan = layout.unpack_plan(result.header)
        self._page: tuple[int, list[Row]] = -1, []
        #: Tasks run trait by trait.
        self._tasks: dict[int, range] = {}
        for rows in result.blocks("blocks", ["trait", "task"]):
            for trait, task in zip(rows["trait"].tolist(), rows["task"].tolist(), strict=True):
                self._tasks[trait] = range(self._tasks.get(trait, [task])[0], task + 1)
        #: The number of each trait that has maps so far.
        self.traits = {self.plan.subjects[number].trait.name: number for number in self._tasks}

    def require(self, names: Sequence[str]) -> None:
        """Refuses a name that has no maps."""
        if unknown := [name for name in names if name not in self.traits]:
            choices = listing(list(self.traits))
            raise InputError(f"{self.result.path} has no maps of {listing(unknown)}; choose from {choices}")

    def blocks(self, trait: int) -> Iterator[Maps]:
        """All the maps of a trait, in blocks of bounded size, each from one tree and one model."""
        subject = self.plan.subjects[trait]
        for row, runs in self._read(trait, list(layout.RUNS)):
            if row["maps"]:
                yield layout.unpack_maps(self.plan.trees[row["tree"]], subject, row, runs)

    def inferences(self, trait: int) -> list[Inference]:
        """One for each tree and model, with its draws in the order of its maps."""
        subject, found = self.plan.subjects[trait], []
        parts: dict[tuple[int, int], list[tuple[Row, Tables]]] = {}
        for row, runs in self._read(trait, ["draws", "rates"]):
            parts.setdefault((row["tree"], row["model"]), []).append((row, runs))
        for blocks in parts.values():
            drawn = [runs for row, runs in blocks if row["maps"]]
            row, maps, rates = blocks[0][0], sum(row["maps"] for row, _ in blocks), None
            if drawn:
                runs = layout.join_blocks(drawn) if subject.method == "bayes" else drawn[0]
                rates = layout.unpack_rates(subject, row, runs)
            found.append(layout.unpack_inference(subject, row, maps, rates))
        return found

    def _read(self, trait: int, tables: Sequence[str]) -> Iterator[tuple[Row, Tables]]:
        """Each row of `blocks`, with its rows of `tables`. Small blocks are fetched many at a time."""
        for tasks in self.result.batches(tables, self._tasks[trait]):
            read = {table: self.result.read(table, list(layout.RUNS[table]), tasks) for table in tables}
            starts = dict.fromkeys(tables, 0)
            for row in self._rows(tasks):
                runs = {}
                for table, start in starts.items():
                    starts[table] += row[table]
                    runs[table] = {name: cells[start : starts[table]] for name, cells in read[table].items()}
                yield row, runs

    def _rows(self, tasks: range) -> Iterator[Row]:
        for start in range(tasks.start // PAGE * PAGE, tasks.stop, PAGE):
            if self._page[0] != start:
                self._page = start, list(Table(self.result.read("blocks", None, range(start, start + PAGE))))
            yield from (row for row in self._page[1] if row["task"] in tasks)
