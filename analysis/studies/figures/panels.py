"""What the figures share: a sheet of panels, each method's colour, and a legend."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from hpcsimmap.analysis.pictures import style
from hpcsimmap.analysis.pictures.palette import colours
from hpcsimmap.analysis.studies.summary import StudySummary

REFERENCE: dict[str, Any] = {"color": style.GREY, "linewidth": 0.7, "zorder": 1}
BAND: dict[str, Any] = {"color": "#e4e4e4", "linewidth": 0, "zorder": 0}
MARKERS = "osD^vP*X"


def sheet(count: int, columns: int, height: float = 1.6, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """`count` panels, row by row, each `height` inches high."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = style.new_figure(min(style.PAGE_WIDTH, 2.2 * columns + 1), height * rows + 0.5)
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def looks(summary: StudySummary) -> dict[str, dict[str, Any]]:
    """A method keeps its colour and marker in every figure."""
    names = list(dict.fromkeys(summary.methods["method"]))
    return {
        name: {"color": colour, "marker": MARKERS[number % len(MARKERS)]}
        for number, (name, colour) in enumerate(zip(names, colours(len(names)), strict=True))
    }


def legend(figure: Figure, lines: Mapping[str, Mapping[str, Any]], band: str = "") -> None:
    handles: list[Artist] = [Line2D([], [], **look) for look in lines.values()]
    labels = [style.one_line(name, 30) for name in lines]
    if band:
        handles, labels = [*handles, Patch(**BAND)], [*labels, band]
    columns = max(int(figure.get_figwidth() / (0.6 + 0.06 * max(map(len, labels)))), 1)
    figure.legend(handles, labels, loc="outside upper center", ncols=columns)


def label(figure: Figure, across: str, up: str) -> None:
    figure.supxlabel(across)
    figure.supylabel(up)


def title(axes: Axes, *lines: str) -> None:
    axes.set_title("\n".join(style.one_line(line, 28) for line in lines))


def only(lines: Mapping[str, dict[str, Any]], names: Sequence[Any]) -> dict[str, dict[str, Any]]:
    return {name: look for name, look in lines.items() if name in names}
