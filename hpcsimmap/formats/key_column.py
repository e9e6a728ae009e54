"""Finds columns of a table: by name, or the one that names the tips."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from hpcsimmap.data.names import TipIndex, plain
from hpcsimmap.errors import InputError, listing
from hpcsimmap.formats.text_table import ROW_NAMES, TextTable

# A long table is judged on a sample of its rows, if enough of those name a tip.
_SAMPLE_ROWS = 5000
_ENOUGH_TIPS = 50


class NoSuchColumn(InputError, KeyError):
    """A KeyError too, so that a table of traits behaves as a mapping."""

    __str__ = InputError.__str__


def column_named(name: str, names: Collection[str], source: str) -> str:
    """The column of that name, give or take case and underscores."""
    alike = [name] if name in names else [n for n in names if plain(n).casefold() == plain(name).casefold()]
    if len(alike) != 1:
        raise NoSuchColumn(f"{source} has no column {name!r}; choose from {listing(list(names), 20)}")
    return alike[0]


def key_column(tables: Sequence[TextTable], index: TipIndex | None, key: str | None) -> tuple[TextTable, str]:
    """The table and column that name the most tips; failing that, the most varied column."""
    candidates = _candidates(tables, key)
    columns = [table.columns[name] for table, name in candidates]
    step = max(map(len, columns)) // _SAMPLE_ROWS + 1
    scores = [_tips_named(column[::step], index) for column in columns]
    if step > 1 and max(scores) < _ENOUGH_TIPS:
        scores = [_tips_named(column, index) for column in columns]
    most = max(scores)
    if index and not most:
        return key_column(tables, None, key)
    best = [candidate for candidate, score in zip(candidates, scores, strict=True) if score == most]
    best = [candidate for candidate in best if not _holds_row_numbers(*candidate)] or best
    if index:
        _refuse_rivals(best, index)
    return best[0]


def _candidates(tables: Sequence[TextTable], key: str | None) -> list[tuple[TextTable, str]]:
    if key is None or tables[0].key:
        return [(table, name) for table in tables for name in table.columns if table.key in (None, name)]
    key = column_named(key, dict.fromkeys(name for t in tables for name in t.columns), tables[0].source)
    return [(table, key) for table in tables if key in table.columns]


def _tips_named(column: Sequence[str], index: TipIndex | None) -> int:
    return index.count(column) if index else len(set(column) - {""})


def _holds_row_numbers(table: TextTable, name: str) -> bool:
    return name == ROW_NAMES and all(map(str.isdigit, table.columns[name]))


def _refuse_rivals(best: Sequence[tuple[TextTable, str]], index: TipIndex) -> None:
    table, name = best[0]
    for other_table, other in best[1:]:
        if other_table is not table:
            raise InputError(
                f"{table.source} and {other_table.source} both name the tips; choose with --sheet"
            )
        if not np.array_equal(index.find(table.columns[name]), index.find(table.columns[other])):
            raise InputError(
                f"{table.source}: the columns {name!r} and {other!r} both name the tips, in different "
                "orders; choose with --key"
            )
