"""The error that users are meant to read, and helpers that word it."""

from __future__ import annotations

from collections.abc import Sequence


class InputError(ValueError):
    """A mistake in what the user gave. The message names the file, place, cause and remedy."""


def listing(names: Sequence[object], most: int = 8) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(str(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(count: int, noun: str) -> str:
    """'1 tip', '1,200 tips', '2 branches'."""
    ending = "" if count == 1 else "es" if noun.endswith(("ch", "s")) else "s"
    return f"{count:,} {noun}{ending}"
