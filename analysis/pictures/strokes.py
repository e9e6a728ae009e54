"""Draws the lines of a tree, many thousands to a path."""

from __future__ import annotations

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.path import Path

from hpcsimmap.analysis.pictures.layouts import MARGIN, Layout
from hpcsimmap.analysis.pictures.paint import Pieces, ranks_within, visible
from hpcsimmap.data.arrays import Floats, Ints

#: Beyond this many strokes, a vector file holds them as one image, which bounds its size.
MOST_VECTOR_STROKES = 60_000
STROKES_IN_A_PATH = 2_000
#: Radians between the corners of an arc.
ARC_STEP = 0.025
#: Points by which a piece runs under the next, so that no seam shows between them.
SEAM = 0.15


def draw_branches(layout: Layout, pieces: Pieces, node_ink: Ints, inks: Floats, widest: float) -> None:
    """Draws the pieces, and the bar of each fork in the colour of its node. `inks` has rows of RGBA."""
    outline, pieces = layout.outline, visible(layout.outline, pieces)
    depth, forks = outline.tree.depth, outline.forks

    def widths(nodes: Ints) -> Floats:
        # No line is wider than the rows of its clade, or the colour drawn last would hide the others.
        return np.minimum(widest, layout.pitch * 2 ** np.floor(np.log2(outline.tips_below(nodes))))

    bars = _strokes(layout, (depth[forks],) * 2, (outline.first_row[forks], outline.last_row[forks]))
    _add(layout, bars, node_ink[forks], inks, widths(forks), "projecting")
    rows, seam = outline.row[pieces.branch], layout.beyond_tips(SEAM) - layout.scale.height
    lines = _strokes(layout, (pieces.start, pieces.stop + seam), (rows, rows))
    _add(layout, lines, pieces.ink, inks, widths(pieces.branch), "butt")


def draw_tip_band(layout: Layout, tip_ink: Ints, inks: Floats) -> None:
    """A band beyond the tips, in the colour of each, for tips too close together for dots."""
    first = np.flatnonzero(np.diff(tip_ink, prepend=-1))
    edges = np.append(first, layout.rows).astype(float) - 0.5
    width = MARGIN - 3
    depth = np.full(len(first), layout.beyond_tips(2 + width / 2))
    runs = _strokes(layout, (depth, depth), (edges[:-1], edges[1:]))
    _add(layout, runs, tip_ink[first], inks, np.full(len(first), width), "butt")


def draw_leaders(layout: Layout) -> None:
    """Dotted lines from the tips that end early to their names."""
    depth = layout.outline.tree.depth[layout.outline.tips]
    rows = np.flatnonzero(depth < layout.beyond_tips(-MARGIN)).astype(float)
    ends = depth[rows.astype(int)], np.full(len(rows), layout.beyond_tips(MARGIN - 2))
    vertices, _ = _strokes(layout, ends, (rows, rows))
    path = Path(vertices, np.tile([Path.MOVETO, Path.LINETO], len(rows)))
    lines = PathCollection([path], facecolors="none", edgecolors="#aaaaaa", linewidths=0.4, linestyles=":")
    lines.set_zorder(0.7)
    layout.ax.add_collection(lines, autolim=False)


def _strokes(layout: Layout, depths: tuple[Floats, ...], rows: tuple[Floats, Floats]) -> tuple[Floats, Ints]:
    """The vertices of lines that run from the first depth and row to the second, and how many each has."""
    sizes = 2 + ((layout.angle(rows[1]) - layout.angle(rows[0])) / ARC_STEP).astype(np.int64)
    along = ranks_within(sizes) / np.repeat(sizes - 1, sizes)
    depth, row = (np.repeat(a, sizes) + along * np.repeat(b - a, sizes) for a, b in (depths, rows))
    return layout.place(depth, row), sizes


def _add(
    layout: Layout, strokes: tuple[Floats, Ints], ink: Ints, inks: Floats, width: Floats, cap: str
) -> None:
    """One collection, in which strokes of one colour and width share a path."""
    vertices, sizes = strokes
    if not len(sizes):
        return
    order = np.lexsort((ink, width))
    ink, width, starts, sizes = ink[order], width[order], (np.cumsum(sizes) - sizes)[order], sizes[order]
    ranks = ranks_within(sizes)
    vertices = vertices[np.repeat(starts, sizes) + ranks]
    codes = np.where(ranks == 0, Path.MOVETO, Path.LINETO).astype(Path.code_type)
    opens = np.arange(len(ink)) % STROKES_IN_A_PATH == 0
    opens[1:] |= (np.diff(ink) != 0) | (np.diff(width) != 0)
    cuts = np.flatnonzero(ranks == 0)[opens][1:]
    paths = list(map(Path, np.split(vertices, cuts), np.split(codes, cuts)))
    lines = PathCollection(paths, facecolors="none", edgecolors=inks[ink[opens]], linewidths=width[opens])
    lines.set(capstyle=cap, snap=False, clip_on=False, in_layout=False)
    lines.set_rasterized(len(ink) > MOST_VECTOR_STROKES)
    layout.ax.add_collection(lines, autolim=False)
