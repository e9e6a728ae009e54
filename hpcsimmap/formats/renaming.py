"""Changes names that would repeat, or that another program would take for syntax."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from hpcsimmap.errors import listing


def distinct_names(names: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
    """The names, with a number after each that would repeat another."""
    used, wanted, copies = set(taken), set(names), dict.fromkeys(names, 1)
    distinct = []
    for name in names:
        candidate = name
        while candidate in used or (candidate != name and candidate in wanted):
            copies[name] += 1
            candidate = f"{name}_{copies[name]}"
        used.add(candidate)
        distinct.append(candidate)
    return distinct


def safe_names(names: Sequence[str], unsafe: str) -> dict[str, str]:
    """What to write for each name: an underscore for each match of `unsafe`, keeping the names distinct."""
    # ape and phytools give up a file's table of tips if "translate" stands on any other line.
    pattern = re.compile(rf"{unsafe}|[\x00-\x1f]|^$|(?<=transl)(?=ate)", re.IGNORECASE)
    faulty = list(filter(pattern.search, names))
    safe = distinct_names([pattern.sub("_", name) for name in faulty], taken=names)
    return dict(zip(names, names, strict=True)) | dict(zip(faulty, safe, strict=True))


def renaming_notes(path: object, reader: str, renamings: Iterable[dict[str, str]]) -> list[str]:
    """A note on the names that changed, other than by an underscore for a space."""
    changed = [
        f"{name!r} as {safe}"
        for renaming in renamings
        for name, safe in renaming.items()
        if safe != name and safe != name.replace(" ", "_")
    ]
    return [f"For {reader}, {path} spells {listing(changed)}."] if changed else []
