"""The parts of a report. All text is plain: the renderers escape it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hpcsimmap.data.table import Table

if TYPE_CHECKING:
    import matplotlib.figure


@dataclass(frozen=True)
class Note:
    """A paragraph that the reader must not miss."""

    text: str


@dataclass(frozen=True)
class Code:
    """Text whose spacing matters."""

    text: str


@dataclass(frozen=True)
class Listing:
    """A table with its caption. The terminal shows at most `terminal_rows` rows of it."""

    table: Table
    caption: str = ""
    terminal_rows: int = 100


@dataclass(frozen=True)
class Figure:
    """Only the page calls `draw`, so a summary never pays for matplotlib."""

    draw: Callable[[], matplotlib.figure.Figure]
    caption: str


Block = str | Note | Code | Listing | Figure


@dataclass(frozen=True)
class Section:
    """The terminal omits a section that is `page_only`; on the page a `folded` one starts closed."""

    title: str
    blocks: Sequence[Block]
    page_only: bool = False
    folded: bool = False


@dataclass(frozen=True)
class Document:
    """`finding` is the result in a sentence; `notes` qualify it and come straight after it."""

    title: str
    finding: str
    sections: Sequence[Section]
    notes: Sequence[str] = ()
