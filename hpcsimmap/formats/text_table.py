"""Text cells under named columns: the form in which every kind of trait file is read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

#: The name of a first column that has none, as R's row names do.
ROW_NAMES = "row names"


@dataclass(frozen=True, eq=False)
class TextTable:
    """Messages call row i "`row_noun` `row_ids[i]`", as in "row 7" or "taxon Pan".

    `key` is the column of tip names, where the format fixes it. `states` holds the states that the file
    itself lists for a column, in their order.
    """

    source: str
    columns: Mapping[str, Sequence[str]]
    row_noun: str
    row_ids: Sequence[object]
    key: str | None = None
    states: Mapping[str, Sequence[str]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def place(self, row: int) -> str:
        return f"{self.row_noun} {self.row_ids[row]}"
