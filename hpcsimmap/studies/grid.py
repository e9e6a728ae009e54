"""Expands a study's [grid] into the settings of each condition."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any

from hpcsimmap.errors import InputError
from hpcsimmap.studies.section import Section

MAX_CONDITIONS = 1_000
TABLES = ("tree", "truth", "observe", "method")


def conditions(study: Section) -> Iterator[tuple[dict[str, Any], Section]]:
    """Each combination of the grid's values, the last key varying fastest, and the study under it."""
    axes = dict(_axes(study.section("grid", required=False)))
    count = math.prod(len(values) for values in axes.values())
    if count > MAX_CONDITIONS:
        raise InputError(f"the grid has {count:,} conditions and the limit is {MAX_CONDITIONS:,}; split it")
    for combination in itertools.product(*axes.values()):
        chosen = dict(zip(axes, combination, strict=True))
        settings = study.values
        for key in sorted(chosen, key=lambda key: key.count(".")):  # whole tables first, then their keys
            settings = _with_value(settings, key.split("."), chosen[key])
        yield chosen, Section(settings, study.files)


def _axes(grid: Section) -> Iterator[tuple[str, list[Any]]]:
    """TOML reads `"tree.tips"` as one key and `tree.tips` as nested tables; both mean the same here."""
    for key, values in grid.values.items():
        name = f"{grid.prefix}{key}".removeprefix("grid.")
        if name.split(".")[0] not in TABLES:
            raise grid.error(key, f'is not a key under {", ".join(TABLES)}; write it like "tree.tips"')
        if isinstance(values, Mapping):
            yield from _axes(grid.section(key))
        elif not isinstance(values, list) or not values:
            raise grid.wrong(key, "a list of values")
        elif len({repr(value) for value in values}) < len(values):
            raise grid.wrong(key, "each value once")
        else:
            yield name, values


def _with_value(table: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    if not isinstance(table, Mapping):
        raise InputError(f"the grid sets {path[0]} inside {table!r}, which is not a table; correct its key")
    return {**table, path[0]: _with_value(table.get(path[0], {}), path[1:], value)}
