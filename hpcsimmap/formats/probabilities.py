"""A trait given as one column of probabilities for each state."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.cells import is_missing, number
from hpcsimmap.data.matching import Rows
from hpcsimmap.data.trait import MAX_STATES, Trait
from hpcsimmap.errors import InputError, counted, listing
from hpcsimmap.formats.text_table import TextTable

# Three states rounded to two decimals may sum to 0.99.
_ROUNDING = 0.021
_SAMPLE_ROWS = 500


def probability_columns(table: TextTable, names: Sequence[str], states: Sequence[str] | None) -> list[str]:
    """The columns named by `states`; or those between 0 and 1, if their rows sum to 1; else none."""
    if states:
        return list(states) if len(states) > 1 and set(states) <= set(names) else []
    if len(names) > MAX_STATES:
        return []
    shares = [name for name in names if _holds_shares(table.columns[name][:_SAMPLE_ROWS])]
    if len(shares) < 2:
        return []
    values = _values([table.columns[name][:_SAMPLE_ROWS] for name in shares])
    values = values[~np.isnan(values).all(axis=1)]
    whole = np.abs(np.nansum(values, axis=1) - 1) <= _ROUNDING
    # Columns of only 0 and 1 are binary traits, unless each row has just one 1.
    return shares if (whole.mean() >= 0.5 if (values % 1 > 0).any() else whole.all()) else []


def probability_trait(table: TextTable, rows: Rows, name: str, states: Sequence[str]) -> Trait:
    """A row sums to 1, or marks the possible states with 1s, or is blank."""
    paired = rows.pairing.rows.tolist()
    cells = [[table.columns[state][row] for row in paired] for state in states]
    values = _values(cells)
    blank = np.isnan(values).all(axis=1)
    values = np.nan_to_num(values)
    values[blank] = 1
    total = values.sum(axis=1)
    marked = ((values == 0) | (values == 1)).all(axis=1) & (total > 0)
    valid = ((values >= 0) & (values <= 1)).all(axis=1) & (marked | (np.abs(total - 1) <= _ROUNDING))
    if not valid.all():
        bad = int(np.argmin(valid))
        raise InputError(
            f"{table.source}, {table.place(paired[bad])}: {listing([column[bad] for column in cells])} "
            f"are not probabilities of {listing(states)}; make them sum to 1, or leave them all empty"
        )
    certain = np.count_nonzero(values, axis=1) == 1
    tally = ", ".join(f"{s} ({n:,})" for s, n in zip(states, (values[certain] > 0).sum(axis=0), strict=True))
    note = (
        f"The columns of {table.source} were read as probabilities of one trait. Tips in each state: "
        f"{tally}; {counted(int((~certain & ~blank).sum()), 'tip')} uncertain and {blank.sum():,} missing."
    )
    return rows.from_likelihood(name, states, values, [note])


def _holds_shares(cells: Sequence[str]) -> bool:
    values = [_value(cell) for cell in set(cells) if not is_missing(cell)]
    return bool(values) and sum(0 <= value <= 1 for value in values) > len(values) / 2


def _value(cell: str) -> float:
    """NaN if the cell is missing, and -1 if it is not a number."""
    if is_missing(cell):
        return np.nan
    value = number(cell.removesuffix("%").strip()) / (100 if cell.endswith("%") else 1)
    return value if value == value else -1


def _values(columns: Sequence[Sequence[str]]) -> Floats:
    value = {cell: _value(cell) for cell in set().union(*columns)}
    return np.array([list(map(value.__getitem__, column)) for column in columns]).T
