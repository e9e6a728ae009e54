"""Probabilities as pies, and certain states as dots, sized in points."""

from __future__ import annotations

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from matplotlib.transforms import IdentityTransform

from hpcsimmap.analysis.pictures.canvas import POINTS_PER_INCH
from hpcsimmap.analysis.pictures.layouts import Layout
from hpcsimmap.analysis.pictures.style import INK
from hpcsimmap.data.arrays import Floats, Ints

#: A thinner slice than this would be hidden by the pie's rim.
THINNEST = 0.004
#: On a crowded tree, only this many of the largest clades compete for a pie.
CANDIDATES = 1_500


def draw_pies(layout: Layout, nodes: Ints, shares: Floats, inks: Floats, radius: float, rim: bool) -> None:
    """A pie at each node, from its row of `shares`. Later pies lie on top of earlier ones."""
    if not len(nodes):
        return
    # A last, transparent slice of the whole circle carries the rim.
    starts = np.column_stack([np.cumsum(shares, axis=1) - shares, np.zeros(len(nodes))])
    shares = np.column_stack([shares, np.full(len(nodes), float(rim))])
    pie, state = np.nonzero(shares > THINNEST)
    centres = layout.place(layout.outline.tree.depth[nodes], layout.outline.row[nodes])
    slices = PathCollection(
        _wedges(starts[pie, state], shares[pie, state]),
        sizes=[radius**2],
        offsets=centres[pie],
        offset_transform=layout.ax.transData,
        transform=IdentityTransform(),
        facecolors=np.vstack([inks, np.zeros(4)])[state],
        edgecolors=INK,
        linewidths=np.where(state == len(inks), min(0.4, radius / 10), 0),
    )
    slices.set(zorder=3, snap=False, clip_on=False, in_layout=False)
    layout.ax.add_collection(slices, autolim=False)


def spaced(layout: Layout, nodes: Ints, radius: float) -> Ints:
    """The nodes whose pies fit without touching, the largest clades first."""
    outline = layout.outline
    nodes = nodes[np.argsort(-outline.tips_below(nodes), kind="stable")[:CANDIDATES]]
    centres = layout.place(outline.tree.depth[nodes], outline.row[nodes])
    points = layout.ax.transData.transform(centres) @ (1, 1j) * POINTS_PER_INCH / layout.canvas.figure.dpi
    free, chosen = np.ones(len(nodes), bool), []
    while free.any():
        chosen.append(free.argmax())
        free &= abs(points - points[chosen[-1]]) > 2.3 * radius
    return nodes[chosen]


def _wedges(start: Floats, share: Floats) -> list[Path]:
    """Slices of the unit circle, clockwise from the top. Each rim is four cubic Bézier curves."""
    corner = 1j * np.exp(-2j * np.pi * (start[:, None] + share[:, None] * np.linspace(0, 1, 5)))
    handle = -1j * corner * 4 / 3 * np.tan(np.pi * share[:, None] / 8)
    rim = np.stack([(corner + handle)[:, :-1], (corner - handle)[:, 1:], corner[:, 1:]], axis=2)
    apex = np.where(share[:, None] > 1 - THINNEST, corner[:, :1], 0)
    points = np.hstack([apex, corner[:, :1], rim.reshape(len(share), 12), apex])
    codes = np.array([Path.MOVETO, Path.LINETO, *[Path.CURVE4] * 12, Path.CLOSEPOLY])
    return [Path(vertices, codes) for vertices in np.stack([points.real, points.imag], axis=2)]
