"""The names of the tips: all of them, at a size at which none overlap, or none."""

from __future__ import annotations

import re

from hpcsimmap.analysis.pictures.canvas import Canvas
from hpcsimmap.analysis.pictures.style import FONT_SIZE, one_line
from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError

#: Points: the smallest text that can be read in print, and the smallest that matplotlib draws.
SMALLEST, TINIEST = 4.5, 1.0
#: More names than this would need a sheet larger than PDF allows.
MOST_NAMES = 2_000
#: Unless asked for, more names than this are not even measured.
MOST_NAMES_ON_A_PAGE = 500
#: Space around a name, which also absorbs a late change in the size of the user's axis.
SLACK = 1.1

#: In a name that starts like a species, underscores stand for spaces. A bare species is set in italics.
STARTS_AS_SPECIES = re.compile(r"[A-Z][a-z]*\.?_[a-z]{2}")
SPECIES = re.compile(r"[A-Z][a-z]*\.?([ _][a-z][a-z-]+){1,2}")


class TipNames:
    """`width` and `height` are the room that the largest name needs, for each point of font size."""

    def __init__(self, canvas: Canvas, names: tuple[str, ...]) -> None:
        self.ax = canvas.ax
        self.italic = [SPECIES.fullmatch(name) is not None for name in names]
        self.texts = [
            one_line(name.replace("_", " ") if STARTS_AS_SPECIES.match(name) else name) for name in names
        ]
        width, height = canvas.text_sizes(self.texts).max(axis=0) / FONT_SIZE
        self.width, self.height = max(width, 1) * 1.02, max(height, 1) * SLACK

    @classmethod
    def wanted(cls, canvas: Canvas, tree: Tree, labels: bool | None) -> TipNames | None:
        count = len(tree.tips)
        if labels and count > MOST_NAMES:
            raise InputError(
                f"a figure names at most {MOST_NAMES:,} tips, not {count:,}; leave out the labels"
            )
        if labels or (labels is None and count <= MOST_NAMES_ON_A_PAGE):
            return cls(canvas, tree.tip_labels)
        return None

    def size(self, largest: float, widest: float, insist: bool) -> float:
        """The font size, up to `largest`, that keeps within a width; 0 if that would be illegible.

        Long names may go half as far again as `widest` rather than be lost.
        """
        narrow = widest / self.width
        size = min(FONT_SIZE, largest, max(narrow, min(SMALLEST, 1.5 * narrow)))
        if insist and size < TINIEST:
            raise InputError(f"{len(self.texts):,} tip names do not fit this axis; enlarge it")
        return size if insist or size >= SMALLEST else 0

    def draw(self, anchors: Floats, degrees: Floats, size: float) -> None:
        for text, italic, (x, y), angle in zip(self.texts, self.italic, anchors, degrees, strict=True):
            upside_down = 90 < angle < 270
            self.ax.text(
                x,
                y,
                text,
                fontsize=size,
                fontstyle="italic" if italic else "normal",
                rotation=angle - 180 * upside_down,
                rotation_mode="anchor",
                ha="right" if upside_down else "left",
                va="center",
                in_layout=False,
            )
