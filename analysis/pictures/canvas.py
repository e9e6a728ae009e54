"""Room on an axis, measured in points: for its data, its text and its legend."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from hpcsimmap.analysis.pictures.style import FONT_SIZE, PAGE_WIDTH, new_figure, one_line
from hpcsimmap.data.arrays import Floats
from hpcsimmap.errors import InputError, counted

POINTS_PER_INCH = 72


class Canvas:
    """The user's axis, which keeps its size, or that of a new figure, which grows to hold what is drawn.

    `reserved` is the height of the band at the top that the legend has taken.
    """

    def __init__(self, ax: Axes | None, width: float = PAGE_WIDTH, height: float = 3.0) -> None:
        self.can_grow = ax is None
        self.ax = new_figure(width, height).add_subplot() if ax is None else ax
        self.figure = figure_of(self.ax)
        self.reserved = 0.0

    def settle(self) -> None:
        """Lets the figure's layout place the axis, so that its size is the final one."""
        if engine := self.figure.get_layout_engine():
            engine.execute(self.figure)

    def size_of(self, box: Bbox) -> Floats:
        return np.array(box.size) * POINTS_PER_INCH / self.figure.dpi

    @property
    def room(self) -> Floats:
        """The width and height that are left for data."""
        box = self.ax.get_position(original=True).transformed(self.ax.figure.transSubfigure)
        return self.size_of(box) - (0, self.reserved)

    def grow_to(self, width: float, height: float) -> None:
        """Makes `room` this size, if the figure is ours."""
        if self.can_grow:
            extra = (np.array([width, height]) - self.room) / POINTS_PER_INCH
            self.figure.set_size_inches(*(self.figure.get_size_inches() + extra))
            self.settle()

    def text_sizes(self, texts: Sequence[str], size: float = FONT_SIZE, **font: Any) -> Floats:
        """(texts, 2): the width and height of each."""
        probe = Text(fontsize=size, figure=self.figure, **font)
        sizes = np.empty((len(texts), 2))
        for number, text in enumerate(texts):
            probe.set_text(text)
            sizes[number] = self.size_of(probe.get_window_extent())
        return sizes

    def reserve(self, height: float) -> None:
        """Adds this much to the band at the top."""
        before = self.room
        self.reserved += height
        self.grow_to(*before)

    def add_legend(self, names: Sequence[str], colours: Sequence[str], title: str) -> None:
        """A key to the states across the top, in as few rows as the width allows."""
        self.settle()
        size = FONT_SIZE if len(names) <= 12 else FONT_SIZE - 1
        width = self.room[0]
        names = self.shortened(names, width - 3 * size, size)
        entry = self.text_sizes(names, size)[:, 0].max() + 2.8 * size
        rows = math.ceil(len(names) / max(1, width // entry))
        legend = self.ax.legend(
            [Patch(facecolor=colour) for colour in colours],
            names,
            title=self.shortened([title], width, FONT_SIZE)[0],
            loc="upper left",
            alignment="left",
            ncols=math.ceil(len(names) / rows),
            fontsize=size,
            handlelength=1.0,
            handletextpad=0.5,
            columnspacing=1.2,
            labelspacing=0.4,
            borderpad=0,
            borderaxespad=0.2,
        )
        legend.set_in_layout(False)
        self.reserve(self.size_of(legend.get_window_extent())[1] + 6)
        if not self.can_grow and self.room[1] < self.reserved / 2:
            raise InputError(
                f"a legend of {counted(len(names), 'state')} fills this axis; enlarge it or pass legend=False"
            )

    def shortened(self, names: Sequence[str], width: float, size: float) -> list[str]:
        """The names, each cut in its middle until it is no wider than this."""
        fitted = []
        for name in names:
            most = min(len(name), 120)
            while most > 3 and self.text_sizes([one_line(name, most)], size)[0, 0] > width:
                most -= 1 + most // 10
            fitted.append(one_line(name, most))
        return fitted

    def change_name(self, source: str, arrow: str, target: str, width: float, size: float) -> str:
        """'a → b', on two lines if one would be wider than this."""
        line = f"{one_line(source)} {arrow} {one_line(target)}"
        if self.text_sizes([line], size)[0, 0] <= width:
            return line
        return "\n".join(self.shortened([source, f"{arrow} {target}"], width, size))


def figure_of(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert isinstance(figure, Figure)
    return figure
