"""Delimited text and workbooks as people save them: finds the delimiter, the header and the columns."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter

from hpcsimmap.data.cells import cell_text
from hpcsimmap.data.names import TipIndex
from hpcsimmap.errors import InputError, listing
from hpcsimmap.formats.files import FilePath, decoded
from hpcsimmap.formats.header import find_header
from hpcsimmap.formats.renaming import distinct_names
from hpcsimmap.formats.text_table import ROW_NAMES, TextTable

Grid = list[tuple[str, ...]]

#: The first bytes of xlsx and ods, and of xls.
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_SAMPLE_ROWS = 200


def text_grid(data: bytes, path: FilePath) -> Grid:
    text = decoded(data, path)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # to a wrong delimiter, a line is one field
    grid = list(_rows(text, _delimiter(text)))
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


def tables_of(grids: dict[str, Grid], path: FilePath, tips: TipIndex | None) -> list[TextTable]:
    """The table in each grid that has one. `grids` is keyed by the name to use in messages."""
    tables = [table for source, grid in grids.items() if (table := _table(grid, source, tips))]
    if not tables:
        raise InputError(
            f"{path} needs a column of tip names, a column for each trait, and a row for each tip"
        )
    return tables


def _table(grid: Grid, source: str, tips: TipIndex | None) -> TextTable | None:
    """Skips empty rows and columns, and the titles and comments around the table."""
    numbers = [number for number, row in enumerate(grid, 1) if "".join(row).strip()]
    rows = [grid[number - 1] for number in numbers]
    header, first = find_header([tuple(map(str.strip, row)) for row in rows[:_SAMPLE_ROWS]], tips)
    numbers, rows = numbers[first:], rows[first:]
    if not rows or len(header) < 2:
        return None
    cells = _columns(rows, len(header), source, numbers)
    used = [j for j, column in enumerate(cells) if any(column) or header[j]]
    names = distinct_names([header[j] or (ROW_NAMES if j == used[0] else f"column {j + 1}") for j in used])
    notes = () if any(header) else (f"{source} seems to have no header, so its first row was read as data.",)
    return TextTable(
        source, {name: cells[j] for name, j in zip(names, used, strict=True)}, "row", numbers, notes=notes
    )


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
