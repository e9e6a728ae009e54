"""A table of results: it prints well, and converts to pandas."""

from __future__ import annotations

import html
import math
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas

Column = Sequence[Any] | NDArray[Any]
ROWS_IN_REPR = 60


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Named columns of equal length. `formats` gives a column's format spec, such as ".3f"."""

    columns: Mapping[str, Column]
    formats: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[str, Any]], formats: Mapping[str, str] | None = None) -> Table:
        """A cell that a row lacks is None."""
        rows = list(rows)
        names = dict.fromkeys(name for row in rows for name in row)
        return cls({name: [row.get(name) for row in rows] for name in names}, formats or {})

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """The rows, each a dictionary of plain Python values."""
        for row in zip(*map(_plain, self.columns.values()), strict=True):
            yield dict(zip(self.columns, row, strict=True))

    def select(self, *names: str) -> Table:
        return Table({name: self.columns[name] for name in names}, self.formats)

    def take(self, rows: Iterable[int]) -> Table:
        rows = list(rows)
        return Table({name: [cells[i] for i in rows] for name, cells in self.columns.items()}, self.formats)

    def where(self, **wanted: Any) -> Table:
        """The rows whose cells equal the values given."""
        return self.take(i for i, row in enumerate(self) if all(row[k] == v for k, v in wanted.items()))

    def to_pandas(self) -> pandas.DataFrame:
        import pandas

        return pandas.DataFrame(dict(self.columns))

    def is_numeric(self, name: str) -> bool:
        return not any(isinstance(cell, str) for cell in self.columns[name])

    def formatted(self) -> dict[str, list[str]]:
        """Every cell as the text that is shown for it."""
        return {
            name: [format_cell(cell, self.formats.get(name)) for cell in _plain(cells)]
            for name, cells in self.columns.items()
        }

    def __str__(self) -> str:
        columns = []
        for name, cells in self.formatted().items():
            cells = [printable(cell) for cell in (name, *cells)]
            widths = [_display_width(cell) for cell in cells]
            widest, right = max(widths), self.is_numeric(name)
            gaps = (" " * (widest - width) for width in widths)
            padded = [gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)]
            columns.append([padded[0], "-" * widest, *padded[1:]])
        return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))

    def __repr__(self) -> str:
        if len(self) <= ROWS_IN_REPR:
            return str(self)
        return f"{self.take(range(ROWS_IN_REPR))}\n... {len(self):,} rows in all"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def format_cell(cell: Any, spec: str | None = None) -> str:
    """By default, floats keep three significant digits and every digit before the point."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return "-"
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if not isinstance(cell, int | float):
        return str(cell)
    if spec:
        return format(cell, spec)
    if isinstance(cell, int):
        return f"{cell:,}"
    return f"{cell:,.0f}" if 99.95 <= abs(cell) < 1e9 else f"{cell:#.3g}" if cell else "0"


def printable(text: str) -> str:
    """Control characters spelled out, so that a label cannot steer the terminal."""
    if text.isprintable():
        return text
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" else c for c in text)


def _plain(cells: Column) -> list[Any]:
    if isinstance(cells, np.ndarray) and cells.ndim == 1 and cells.dtype != object:
        return cells.tolist()
    return [cell.item() if isinstance(cell, np.generic) else cell for cell in cells]


def _display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
