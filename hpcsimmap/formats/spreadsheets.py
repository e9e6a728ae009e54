"""Delimited text and workbooks as people save them: finds the delimiter, the header and the columns."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter

from hpcsimmap.data.cells import cell_text
from hpcsimmap.data.names import TipIndex
from hpcsimmap.errors import InputError, listing
from hpcsimmap.formats.files import FilePath, decoded
from hpcsimmap.formats.renaming import distinct_names
from hpcsimmap.formats.table import ROW_NAMES, Table

Grid = list[tuple[str, ...]]

#: The first bytes of xlsx and ods, and of xls.
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_SAMPLE_ROWS = 200
_KEY_HEADING = re.compile(r".*(?:species|taxon|taxa|tips?|names?|labels?)|id|otu|sample", re.IGNORECASE)


def text_grid(data: bytes, path: FilePath) -> Grid:
    text = decoded(data, path)
    try:
        grid = list(_rows(text, _delimiter(text)))
    except csv.Error as error:
        raise InputError(f"{path} is not a table ({error}); check that its quotes are closed") from None
    if text.count('"') % 2:
        for number, row in enumerate(grid, 1):
            if any("\n" in cell or "\r" in cell for cell in row):
                raise InputError(f'{path}, row {number}: a quote is never closed; add its " or remove it')
    return grid


def _rows(text: str, delimiter: str) -> Iterator[tuple[str, ...]]:
    lines = io.StringIO(text.replace("\t", " ") if delimiter == " " else text, newline="")
    return map(tuple, csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _delimiter(text: str) -> str:
    """The one that splits most of the first rows alike. Spaces are in names too, so they come last."""
    sample = "\n".join(line for line in text[:1_000_000].splitlines()[:_SAMPLE_ROWS] if line.strip())

    def rows_alike(delimiter: str) -> int:
        widths = Counter(len(row) for row in _rows(sample, delimiter) if len(row) > 1)
        return max(widths.values(), default=0)

    best = max("\t;,|", key=rows_alike)
    return best if 3 * rows_alike(best) >= rows_alike(" ") else " "


def workbook_grids(data: bytes, path: FilePath, sheet: str | None) -> dict[str, Grid]:
    """The chosen sheet, or every sheet that has cells, by name."""
    from python_calamine import CalamineError, CalamineWorkbook

    grids, has_merges = {}, b"opendocument" not in data[:100]  # calamine reads none from ods
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in workbook.sheet_names:
            raise InputError(f"{path} has no sheet {sheet!r}; its sheets are {listing(workbook.sheet_names)}")
        for name in workbook.sheet_names if sheet is None else [sheet]:
            found = workbook.get_sheet_by_name(name, load_merged_cells=has_merges)
            rows = [list(map(cell_text, row)) for row in found.to_python(skip_empty_area=False)]
            # A cell merged downwards holds for each of its rows.
            for (top, left), (bottom, _) in found.merged_cell_ranges or ():
                for row in rows[top + 1 : bottom + 1]:
                    row[left : left + 1] = rows[top][left : left + 1]
            if rows:
                grids[name] = list(map(tuple, rows))
    except CalamineError as error:
        raise InputError(f"cannot read the workbook {path} ({error}); save it again as xlsx or CSV") from None
    return grids


def tables_of(grids: dict[str, Grid], path: FilePath, tips: TipIndex | None) -> list[Table]:
    """The table in each grid that has one. `grids` is keyed by the name to use in messages."""
    tables = [table for source, grid in grids.items() if (table := _table(grid, source, tips))]
    if not tables:
        raise InputError(
            f"{path} needs a column of tip names, a column for each trait, and a row for each tip"
        )
    return tables


def _table(grid: Grid, source: str, tips: TipIndex | None) -> Table | None:
    """Skips empty rows and columns, and the titles and comments around the table."""
    numbers = [number for number, row in enumerate(grid, 1) if "".join(row).strip()]
    rows = [grid[number - 1] for number in numbers]
    sample = [tuple(map(str.strip, row)) for row in rows[:_SAMPLE_ROWS]]
    header, first = _header(sample, tips)
    numbers, rows = numbers[first:], rows[first:]
    if not rows or len(header) < 2:
        return None
    cells = _columns(rows, len(header), source, numbers)
    used = [j for j, column in enumerate(cells) if any(column) or header[j]]
    names = distinct_names([header[j] or (ROW_NAMES if j == used[0] else f"column {j + 1}") for j in used])
    notes = () if any(header) else (f"{source} seems to have no header, so its first row was read as data.",)
    return Table(
        source, {name: cells[j] for name, j in zip(names, used, strict=True)}, "row", numbers, notes=notes
    )


def _header(sample: Grid, tips: TipIndex | None) -> tuple[Sequence[str], int]:
    """The names of the columns, and the first row of data."""
    shapes = Counter((len(row), _indent(row)) for row in sample if _filled(row) > 1)
    if not shapes:
        return (), 0
    width, indent = shapes.most_common(1)[0][0]
    enough = max(2, 0.7 * sorted(map(_filled, sample))[len(sample) // 2])
    for i, row in enumerate(sample):
        above, below = sample[i - 1] if i else (), sample[i + 1 :]
        if len(row) >= width and not row[indent] and all(row[indent + 1 : width]):  # R's write.csv
            return row, i + 1
        if len(row) < min(width, indent + 2) or _filled(row) < enough or _is_remark(row, below, tips):
            continue
        no_corner = len(above) == width - 1 and all(above) and not above[0].startswith("#")
        if len(row) < width and below and _is_data(below[0], below[1:], tips):
            return ("", *row) if len(row) == width - 1 else row, i + 1  # R's write.table
        if _names_tip(row, below, tips) or ((no_corner or tips is None) and _is_data(row, below, None)):
            return ("", *above) if no_corner else ("",) * width, i
        if len(row) >= width:
            return row, i + 1
    return (), 0


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _indent(row: Sequence[str]) -> int:
    return next(j for j, cell in enumerate(row) if cell)


def _is_remark(row: Sequence[str], below: Grid, tips: TipIndex | None) -> bool:
    """A line such as "# a, b" or "Exported:,2 May", unless the data follow it, as they do "#id,host"."""
    opening = row[_indent(row)]
    marked = opening.startswith("#") or opening.endswith(":")
    return marked and bool(below) and not _is_data(below[0], below[1:], tips)


def _is_data(row: Sequence[str], below: Grid, tips: TipIndex | None) -> bool:
    """A row of data names a tip, or has values that recur in their columns."""
    if _names_tip(row, below, tips):
        return True
    others = [other for other in below if len(other) == len(row) and other != row]
    recurs = [any(cell == other[j] for other in others) for j, cell in enumerate(row) if cell]
    return 2 * sum(recurs) >= len(recurs) and not _KEY_HEADING.fullmatch(row[_indent(row)])


def _names_tip(row: Sequence[str], below: Grid, tips: TipIndex | None) -> bool:
    """Tips may be named 1, 2, 3, as columns may; so the rest of the column must be names as well."""
    for j in [] if tips is None else (tips.find(row) >= 0).nonzero()[0].tolist()[:3]:
        column = [other[j] for other in (row, *below) if j < len(other)]
        if len(set(column)) > 0.8 * len(column):
            return True
    return False


def _columns(rows: Grid, width: int, source: str, numbers: Sequence[int]) -> list[list[str]]:
    if set(map(len, rows)) != {width}:
        for i, row in enumerate(rows):
            if "".join(row[width:]).strip() and not row[0].startswith("#"):
                raise InputError(
                    f"{source}, row {numbers[i]}: {len(row)} cells under a header of {width}; name the extra "
                    "column, or put double quotes round a cell that holds the separator"
                )
        rows = [row + ("",) * (width - len(row)) for row in rows]
    return [list(map(str.strip, map(itemgetter(j), rows))) for j in range(width)]
