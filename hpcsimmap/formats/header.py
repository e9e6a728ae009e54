"""Tells a table's header from the titles above it and the data below it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from hpcsimmap.data.names import TipIndex

Row = Sequence[str]

_KEY_HEADING = re.compile(
    r"(?:\w+[ _.])?(?:species|taxon|taxa|tip|name|label|id)s?|otu|sample", re.IGNORECASE
)


def find_header(rows: Sequence[Row], tips: TipIndex | None) -> tuple[Row, int]:
    """The names of the columns and the first row of data, from a table's first rows that are not empty.

    A column without a name gets an empty one. What is no table gets no columns.
    """
    shapes = Counter((len(row), _indent(row)) for row in rows if _filled(row) > 1)
    if not shapes:
        return (), 0
    width, indent = shapes.most_common(1)[0][0]
    enough = max(2, 2 * sorted(map(_filled, rows))[len(rows) // 2] / 3)
    with_tip = _rows_with_tip(rows, tips)

    def is_data(i: int) -> bool:
        return i in with_tip or (i < len(rows) and _recurs(rows, i))

    for i, row in enumerate(rows):
        if len(row) >= width and not row[indent] and all(row[indent + 1 : width]):  # as from R's write.csv
            return row, i + 1
        if _filled(row) < enough or (i not in with_tip and _is_title(rows, i) and not is_data(i + 1)):
            continue
        above = rows[i - 1] if i else ()
        if len(above) == width - 1 == 1 and not above[0].startswith("#") and is_data(i):
            return ("", *above), i  # as from R's write.table, which leaves out the corner
        if i in with_tip or (tips is None and len(row) >= width and is_data(i)):
            return ("",) * width, i
        if len(row) >= width or not any(any(other[len(row) :]) for other in rows[i:]):
            return row, i + 1
        if len(row) == width - 1 and (is_data(i + 1) or not _has_key_heading(row)):
            return ("", *row), i + 1
        if is_data(i + 1):
            return row, i + 1
    return (), 0


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _indent(row: Row) -> int:
    return next(j for j, cell in enumerate(row) if cell)


def _has_key_heading(row: Row) -> bool:
    return bool(_KEY_HEADING.fullmatch(row[_indent(row)]))


def _is_title(rows: Sequence[Row], i: int) -> bool:
    """A line such as "# a, b" or "Exported:,2 May", or one that a likelier header follows."""
    opening = rows[i][_indent(rows[i])]
    outdone = not _has_key_heading(rows[i]) and any(map(_has_key_heading, rows[i + 1 : i + 3]))
    return opening.startswith("#") or opening.endswith(":") or outdone


def _recurs(rows: Sequence[Row], i: int) -> bool:
    """Whether half of a row's values come again in their columns, as states do and headings do not."""
    row = rows[i]
    others = [other for other in rows[i + 1 :] if len(other) == len(row) and other != row]
    again = [any(cell == other[j] for other in others) for j, cell in enumerate(row) if cell]
    return 2 * sum(again) >= len(again) and not _has_key_heading(row)


def _rows_with_tip(rows: Sequence[Row], tips: TipIndex | None) -> set[int]:
    """Only the column with most tips counts: states and headings may be named as tips are, A or 1."""
    if tips is None:
        return set()
    columns = list(zip_longest(*rows, fillvalue=""))
    key = max(columns, key=tips.count)
    return set((tips.find(key) >= 0).nonzero()[0].tolist()) if tips.count(key) > 1 else set()
