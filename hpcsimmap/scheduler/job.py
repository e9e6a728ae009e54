"""What the scheduler needs to know of a job."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from hpcsimmap import __version__
from hpcsimmap.store.format import Description, Tables


class Job(Protocol):
    """Independent tasks, numbered from 0. Every rank builds its own copy from the same inputs."""

    @property
    def kind(self) -> str:
        """The layout of the result, such as "study" or "maps"."""

    @property
    def task_count(self) -> int: ...

    @property
    def grain(self) -> int:
        """Tasks come in runs of this many that belong together, as by sharing a costly set-up."""

    def identity(self) -> Mapping[str, Any]:
        """All that decides what a task gives, as JSON values; large inputs as digests.

        Jobs of equal identity share results, so one with more tasks extends the other. The keys are
        shown to the user when they differ.
        """

    def header(self) -> Mapping[str, Any]:
        """What is stored once: arrays, numbers, text, lists of text, and dicts of these."""

    def dimensions(self) -> Mapping[str, Sequence[str]]:
        """By column name, the names of the axes after the first. No axis may share a column's name."""

    def run(self, start: int, stop: int) -> Tables:
        """The rows of tasks `start` to `stop - 1`, which must not depend on how tasks are batched.

        Each table has a sorted integer column `task`, and any number of rows for a task. A table may be
        left out, but wherever it appears its columns have the same types and trailing shapes.
        """


def describe(job: Job) -> Description:
    return Description.of(job.kind, job.task_count, {**job.identity(), "hpcsimmap version": __version__})
