"""Tidy CSV that R, pandas and spreadsheets read alike."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpcsimmap.formats.files import FilePath, writing

_ROWS_AT_ONCE = 50_000
# A lone sign and a plain number start as formulas do, but are harmless and are common names of states.
_FORMULA = re.compile(r"(?![-+][\d.]*\Z)(?:\s*[=+@-]|[\t\r])")

Column = NDArray[Any] | Sequence[str]


def write_csv(path: FilePath, blocks: Iterable[Mapping[str, Column]]) -> None:
    """Writes blocks of rows that have the same columns.

    Text is quoted, with an apostrophe before any that a spreadsheet would run. NaN is an empty cell.
    """
    with writing(path) as file:
        for number, block in enumerate(blocks):
            if number == 0:
                print(",".join(map(_text_cell, block)), file=file)
            for start in range(0, len(next(iter(block.values()))), _ROWS_AT_ONCE):
                cells = [_cells(column, slice(start, start + _ROWS_AT_ONCE)) for column in block.values()]
                print("\n".join(map(",".join, zip(*cells, strict=True))), file=file)


def _text_cell(text: str) -> str:
    return '"' + "'" * bool(_FORMULA.match(text)) + text.replace('"', '""') + '"'


def _cells(column: Column, rows: slice) -> list[str]:
    """Formatting is the slow part, so each distinct value is formatted once."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "biuf":
        distinct, codes = np.unique(column[rows], return_inverse=True)
        cells = [repr(value) if value == value else "" for value in distinct.tolist()]
        return np.array(cells, object)[codes].tolist()
    cell = {text: _text_cell(str(text)) for text in set(column[rows])}
    return list(map(cell.__getitem__, column[rows]))
