"""A study as a job: each task is one replicate of one condition, analysed by every method."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hpcsimmap.errors import InputError
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.store import study_layout
from hpcsimmap.store.format import Columns, Tables
from hpcsimmap.studies.condition import Condition
from hpcsimmap.studies.recording import MethodRows, TruthRows

MAX_REPLICATES = 10**9
MAX_REASON = 300  # characters
#: Replicates simulated before any is analysed. On small trees this keeps the code of each stage in cache.
IN_A_ROW = 16

#: The task, the method's name and the reason.
Failure = tuple[int, str, str]


@dataclass(frozen=True, eq=False)
class Study:
    """Task = replicate * conditions + condition, so that more replicates only add tasks at the end.

    `settings` are JSON values, and with `files` they decide what every task gives.
    """

    name: str
    replicates: int
    seed: int
    conditions: Sequence[Condition]
    settings: Mapping[str, Any]
    files: Mapping[str, bytes] = field(default_factory=dict)
    checked: str | None = None
    kind = study_layout.KIND

    @property
    def task_count(self) -> int:
        return self.replicates * len(self.conditions)

    @property
    def grain(self) -> int:
        return len(self.conditions)

    def identity(self) -> dict[str, Any]:
        return {
            **self.settings,
            "seed": self.seed,
            "order of conditions": [condition.layout.label for condition in self.conditions],
            "order of methods": [method.name for method in self.conditions[0].methods],
            "contents": {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()},
        }

    def header(self) -> dict[str, Any]:
        layouts = [condition.layout for condition in self.conditions]
        description = study_layout.Description(self.name, self.seed, layouts, self.settings, self.checked)
        files = {
            str(number): {"name": name, "content": np.frombuffer(content, np.uint8)}
            for number, (name, content) in enumerate(self.files.items())
        }
        return {"description": json.dumps(description.to_json()), "files": files}

    def dimensions(self) -> Mapping[str, Sequence[str]]:
        return study_layout.DIMENSIONS

    def run(self, start: int, stop: int) -> Tables:
        count = len(self.conditions)
        tables: Tables = {}
        failures: list[Failure] = []
        for first in range(start, min(stop, start + count)):
            tables |= self._run_condition(range(first, stop, count), failures)
        if failures:
            tables[study_layout.FAILURES] = _failure_columns(failures, count)
        return tables

    def _run_condition(self, tasks: range, failures: list[Failure]) -> Tables:
        first, number = divmod(tasks.start, len(self.conditions))
        condition, replicates = self.conditions[number], range(first, first + len(tasks))
        truth = TruthRows(condition.layout, replicates)
        results = [MethodRows(condition.layout, method, len(tasks)) for method in condition.methods]
        # A user's method may count on seeing the replicate that her own process has just made.
        in_a_row = 1 if any(method.inference == "plug-in" for method in condition.methods) else IN_A_ROW
        for start in range(0, len(tasks), in_a_row):
            simulated = []
            for row, task in enumerate(tasks[start : start + in_a_row], start):
                try:
                    stream = Stream(self.seed, number, replicates[row])
                    replicate = condition.draw(stream)
                    simulated.append((row, replicate, truth.add(row, replicate, stream)))
                except Exception as fault:
                    failures += [
                        (task, each.name, f"simulation: {_reason(fault)}") for each in condition.methods
                    ]
            for row, replicate, sites in simulated:
                for method, rows in zip(condition.methods, results, strict=True):
                    stream = Stream(self.seed, number, replicates[row], method.name)
                    try:
                        rows.add(row, replicate, sites, method.analyse(replicate, stream))
                    except Exception as fault:
                        failures.append((tasks[row], method.name, _reason(fault)))
        tables = {study_layout.truth_table(number): truth.columns()}
        for index, rows in enumerate(results):
            tables[study_layout.method_table(number, index)] = rows.columns()
        task_column = np.arange(tasks.start, tasks.stop, tasks.step)
        return {name: {"task": task_column, **columns} for name, columns in tables.items()}


def _reason(fault: Exception) -> str:
    if isinstance(fault, MemoryError):  # a fault of this machine, not of the replicate
        raise fault
    text = str(fault) if isinstance(fault, InputError) else f"{type(fault).__name__}: {fault}"
    return "".join(letter if letter.isprintable() else " " for letter in text[:MAX_REASON])


def _failure_columns(failures: list[Failure], condition_count: int) -> Columns:
    tasks, methods, reasons = zip(*sorted(failures), strict=True)
    replicate, condition = np.divmod(tasks, condition_count)
    return {
        "task": np.array(tasks),
        "replicate": replicate,
        "condition": condition,
        "method": np.array(methods, object),
        "reason": np.array(reasons, object),
    }
