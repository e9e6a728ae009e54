"""A square matrix in a file: rates, or the indices of a model's rates. Rows are "from", columns "to"."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.cells import is_missing, number
from hpcsimmap.data.names import plain
from hpcsimmap.errors import InputError, counted, listing
from hpcsimmap.formats import spreadsheets
from hpcsimmap.formats.files import FilePath, as_utf8, read_bytes

#: Each row's number in the file, and its cells.
Rows = list[tuple[int, list[str]]]


@dataclass(frozen=True, eq=False)
class Matrix:
    """`values` has 0 where the file has a blank, NA or a dash."""

    states: tuple[str, ...]
    values: Floats

    @property
    def Q(self) -> Floats:
        """The rates, with the diagonal filled in where the file left it blank or zero."""
        return self.values - np.diag(self.values.sum(axis=1) * (self.values.diagonal() == 0))


def read_matrix(path: FilePath, states: Sequence[str]) -> Matrix:
    """The matrix in the order of `states`, followed by any other states that the file names.

    A matrix without names is taken to be in that order already.
    """
    rows = _rows(path)
    labels, rows = _split_labels(rows, len(states), path)
    if labels is None and len(rows) != len(states):
        raise InputError(
            f"{path} has {counted(len(rows), 'row')} but the trait has the states {listing(states)}; "
            "give a row and a column for each, or name the states above and beside the matrix"
        )
    values = np.array([_values(cells, line, len(rows), path) for line, cells in rows])
    if labels is None:
        return Matrix(tuple(states), values)
    position = {plain(label): i for i, label in enumerate(labels)}
    if len(position) < len(labels) or not all(plain(state) in position for state in states):
        raise InputError(
            f"{path} is for the states {listing(labels)}, but the trait has {listing(states)}; "
            "use a matrix made for this trait"
        )
    order = [position[plain(state)] for state in states]
    others = [i for i in range(len(labels)) if i not in order]
    return Matrix((*states, *(labels[i] for i in others)), values[np.ix_(order + others, order + others)])


def _rows(path: FilePath) -> Rows:
    """The rows and their numbers, less titles, comments and the empty columns to either side."""
    data = read_bytes(path)
    if data.startswith(spreadsheets.WORKBOOK_SIGNATURES):
        grid = next(iter(spreadsheets.workbook_grids(data, path, None).values()), [])
    else:
        grid = spreadsheets.text_grid(as_utf8(data, path), path)
    rows = [(line, [cell.strip() for cell in row]) for line, row in enumerate(grid, 1)]
    rows = [(line, cells) for line, cells in rows if any(cells) and not cells[0].startswith("#")]
    while rows and sum(map(bool, rows[0][1])) == 1 and math.isnan(number("".join(rows[0][1]))):
        del rows[0]
    if len(rows) < 2:
        raise InputError(f"{path} holds no matrix; give a row and a column for each state")
    while len(rows[-1][1]) > len(rows) and not any(cells[0] for _, cells in rows):
        rows = [(line, cells[1:]) for line, cells in rows]
    return rows


def _split_labels(rows: Rows, state_count: int, path: FilePath) -> tuple[list[str] | None, Rows]:
    """Names may stand above the matrix, beside it, or both. They may be numbers, so the shape decides."""
    grid = [cells for _, cells in rows]
    tails = [(line, cells[1:]) for line, cells in rows]
    top, beside = [cell for cell in grid[0] if cell], [cells[0] for cells in grid[1:]]
    if all(len(cells) > len(grid) for cells in grid) and any(cells[len(grid)] for cells in grid):
        return [cells[0] for cells in grid], tails
    if grid[0][0] and len(top) == len(grid) - 1 and not any(any(cells[len(top) :]) for cells in grid):
        return top, rows[1:]
    above = top[-len(beside) :]
    if len(set(beside)) == len(beside) and sorted(above) == sorted(beside):
        # A symmetric matrix also repeats its first row in its first column.
        blank_diagonal = not any(any(cells[i : i + 1]) for i, cells in enumerate(grid))
        bare = _is_entry(top[0]) if top != above else blank_diagonal and len(grid) == state_count
        if not (bare and all(map(_is_entry, above))):
            return above, [tails[beside.index(label) + 1] for label in above]
    if not all(map(_is_entry, above)) and not all(map(_is_entry, beside)):
        raise InputError(f"{path} has rows {listing(beside)} but columns {listing(above)}; name them alike")
    return None, rows


def _is_entry(cell: str) -> bool:
    return is_missing(cell) or not math.isnan(number(cell))


def _values(cells: list[str], line: int, size: int, path: FilePath) -> list[float]:
    if len(cells) < size or any(cells[size:]):
        raise InputError(
            f"{path}, row {line}: {counted(len(cells), 'value')} in a matrix of {size} rows; make it square"
        )
    for cell in cells:
        if not _is_entry(cell) or math.isinf(number(cell)):
            raise InputError(f"{path}, row {line}: {cell!r} is not a number; write 0 where there is no rate")
    return [0.0 if is_missing(cell) else number(cell) for cell in cells[:size]]
