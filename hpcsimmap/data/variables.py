"""The names by which results report a history."""

from __future__ import annotations

from collections.abc import Sequence


def kinds_of_change(states: Sequence[str]) -> list[tuple[str, str]]:
    """The cells of Q off its diagonal, row by row."""
    return [(source, target) for source in states for target in states if source != target]


def variable_names(states: Sequence[str]) -> list[str]:
    """Each kind of change, all changes, and the time in each state."""
    kinds = [f"changes:{source}->{target}" for source, target in kinds_of_change(states)]
    return [*kinds, "changes", *(f"time:{state}" for state in states)]
