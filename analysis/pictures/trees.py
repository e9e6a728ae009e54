"""Trees painted with one history, with pies at their nodes, or with the density of many maps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D, BboxTransformTo, ScaledTranslation

from hpcsimmap.analysis.pictures import paint
from hpcsimmap.analysis.pictures.canvas import POINTS_PER_INCH, Canvas
from hpcsimmap.analysis.pictures.layouts import LAYOUTS
from hpcsimmap.analysis.pictures.outline import Outline
from hpcsimmap.analysis.pictures.palette import state_colours
from hpcsimmap.analysis.pictures.pies import draw_pies, spaced
from hpcsimmap.analysis.pictures.sources import MapSource, mapped
from hpcsimmap.analysis.pictures.strokes import draw_branches, draw_leaders, draw_tip_band
from hpcsimmap.analysis.pictures.style import FONT_SIZE, PAGE_WIDTH, style
from hpcsimmap.data.arrays import Bools, Floats, Ints
from hpcsimmap.data.maps import History
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError, listing

#: Up to here the tip names fit a page in a column; beyond, a fan has more room.
MOST_RECTANGULAR_TIPS = 110
#: Points between tips below which dots and pies give way to a band.
DOT_PITCH = 3.5
EVEN_ODDS, PLAIN_BRANCH, CROWDED_BRANCH = "#dcdcdc", "#555555", "#999999"


class TreeOptions(TypedDict, total=False):
    """The keywords that every picture of a tree takes."""

    #: Draw here, and not in a new figure.
    ax: Axes | None
    #: By default a fan for more than 110 tips.
    layout: Literal["rectangular", "fan"] | None
    #: By default the tips are named if all the names can be read. True makes room for them.
    labels: bool | None
    #: A colour for each state, in order or by name.
    colours: Sequence[str] | Mapping[str, str] | None
    legend: bool
    #: The legend's heading.
    title: str


@style()
def plot_history(history: History, **options: Unpack[TreeOptions]) -> Figure:
    """Paints one map, such as `maps[0]`, on its tree."""
    if not isinstance(history, History):
        raise InputError("plot_history draws one map, such as maps[0]; plot_density draws them all")
    picture = _TreePicture(Outline(history.tree), history.states, **options)
    picture.paint(paint.history_pieces(picture.outline, history), history.node_states, picture.inks)
    tips = np.eye(len(history.states))[history.node_states[picture.outline.tips]]
    picture.mark_tips(tips)
    return picture.canvas.figure


def plot_nodes(maps: MapSource, **options: Unpack[TreeOptions]) -> Figure:
    """Draws the share of maps in each state as pies, at the nodes and at the unknown tips."""
    source = mapped(maps)
    options.setdefault("title", source.name)
    unknown = None if source.trait is None else ~source.trait.known
    return plot_probabilities(
        source.tree, source.states, source.node_probabilities, unknown=unknown, **options
    )


@style()
def plot_probabilities(
    tree: Tree,
    states: Sequence[str],
    probabilities: Floats,
    *,
    unknown: Bools | None = None,
    **options: Unpack[TreeOptions],
) -> Figure:
    """Draws any (nodes, states) array as pies, such as exact marginals. A row of NaN gets no pie.

    `unknown` marks the tips that get a pie even if their state is all but certain.
    """
    if np.shape(probabilities) != (tree.node_count, len(states)):
        raise InputError(
            f"the probabilities have shape {np.shape(probabilities)}; give a row for each of the "
            f"{tree.node_count:,} nodes and a column for each of {listing(states)}"
        )
    picture = _TreePicture(Outline(tree), states, **options)
    outline, layout = picture.outline, picture.layout
    plain, crowded = np.zeros(tree.node_count, int), layout.pitch < DOT_PITCH
    grey = to_rgba_array([CROWDED_BRANCH if crowded else PLAIN_BRANCH])
    picture.paint(paint.whole_branches(outline, plain), plain, grey, thin=True)
    nodes = outline.forks[~np.isnan(probabilities[outline.forks, 0])]
    radius = float(np.clip(0.5 * layout.pitch, 3.0, 5.5))
    if crowded:
        nodes = spaced(layout, nodes, radius)
    # Where pies overlap, the least certain lies on top.
    nodes = nodes[np.argsort(-probabilities[nodes].max(axis=1), kind="stable")]
    draw_pies(layout, nodes, probabilities[nodes], picture.inks, radius, rim=True)
    if unknown is not None:
        unknown = unknown[np.searchsorted(tree.tips, outline.tips)]
    picture.mark_tips(probabilities[outline.tips], unknown)
    return picture.canvas.figure


@style()
def plot_density(maps: MapSource, **options: Unpack[TreeOptions]) -> Figure:
    """Paints each point of each branch in its likeliest state's colour, paler where that is less sure."""
    source = mapped(maps)
    options.setdefault("title", source.name)
    outline = Outline(source.tree)
    picture = _TreePicture(outline, source.states, shaded=True, **options)
    density = paint.Density(outline, len(source.states))
    for block in source.blocks():
        density.add(block)
    node_ink = np.zeros(source.tree.node_count, int)
    node_ink[outline.forks] = paint.shade_numbers(source.node_probabilities[outline.forks])
    picture.paint(density.pieces(), node_ink, picture.shades)
    picture.mark_tips(source.node_probabilities[outline.tips])
    return picture.canvas.figure


class _TreePicture:
    """A canvas with its legend, tip names and time axis, ready for branches and marks."""

    def __init__(
        self,
        outline: Outline,
        states: Sequence[str],
        *,
        shaded: bool = False,
        ax: Axes | None = None,
        layout: str | None = None,
        labels: bool | None = None,
        colours: Sequence[str] | Mapping[str, str] | None = None,
        legend: bool = True,
        title: str = "",
    ) -> None:
        layout = layout or ("rectangular" if len(outline.tips) <= MOST_RECTANGULAR_TIPS else "fan")
        if layout not in LAYOUTS:
            raise InputError(f"there is no layout {layout!r}; choose from {listing(list(LAYOUTS))}")
        colours = state_colours(states, colours)
        self.outline, self.inks = outline, to_rgba_array(colours)
        sureness, pale = np.linspace(0, 1, paint.SHADES)[:, None], np.array(to_rgba(EVEN_ODDS))
        self.shades = np.clip(pale + sureness * (self.inks[:, None] - pale), 0, 1).reshape(-1, 4)
        self.canvas = Canvas(ax, PAGE_WIDTH * (1 if len(outline.tips) > 30 else 0.8), 4)
        if legend:
            self.canvas.add_legend(states, colours, title)
        if legend and shaded and len(states) > 1:
            self.add_shade_bar(states)
        self.layout = LAYOUTS[layout](self.canvas, outline, labels)

    def add_shade_bar(self, states: Sequence[str]) -> None:
        """Two states share one scale. With more, a stripe for each of the first few shows how it fades."""
        ax, stripes = self.canvas.ax, self.shades.reshape(len(states), paint.SHADES, 4)
        if len(states) == 2:
            stripes, lowest, subject = np.vstack([stripes[0, :0:-1], stripes[1]])[None], 0.0, states[1]
        else:
            stripes, lowest, subject = stripes[:4], 1 / len(states), "the likeliest state"
        points = Affine2D().scale(1 / POINTS_PER_INCH) + self.canvas.figure.dpi_scale_trans
        corner = points + ScaledTranslation(0, 1, BboxTransformTo(ax.bbox))
        width = min(90, self.canvas.room[0] / 3)
        bar = ax.inset_axes((8, -self.canvas.reserved - 8, width, 8), transform=corner, in_layout=False)
        bar.imshow(stripes, extent=(lowest, 1, 0, 1), aspect="auto", interpolation="none")
        ticks = [tick for tick in (0, 0.25, 0.5, 0.75, 1)[:: 1 if width > 80 else 2] if tick >= lowest]
        bar.set_xticks(ticks, [f"{tick:.2g}" for tick in ticks])
        bar.tick_params(pad=1.5)
        bar.set_yticks([])
        bar.spines[:].set_visible(False)
        room = self.canvas.room[0] - width - 15
        label = self.canvas.shortened([f"Probability of {subject}"], room, FONT_SIZE - 1)[0]
        ax.text(width + 14, -self.canvas.reserved, label, transform=corner, va="top", fontsize=FONT_SIZE - 1)
        self.canvas.reserve(24)

    def paint(self, pieces: paint.Pieces, node_ink: Ints, inks: Floats, thin: bool = False) -> None:
        widest = float(np.clip(0.3 * self.layout.pitch, 0.8, 2.6))
        draw_branches(self.layout, pieces, node_ink, inks, max(0.4 * widest, 0.6) if thin else widest)
        if self.layout.name_size and not self.layout.scale.dated:
            draw_leaders(self.layout)

    def mark_tips(self, probabilities: Floats, unknown: Bools | None = None) -> None:
        """A dot for each drawn tip that is certain and a pie for each that is not, or else a band."""
        layout, tips = self.layout, self.outline.tips
        if layout.pitch < DOT_PITCH:
            draw_tip_band(layout, paint.shade_numbers(probabilities), self.shades)
            return
        unsure = probabilities.max(axis=1) < 1 - 1e-9
        if unknown is not None:
            unsure |= unknown
        dot, pie = min(0.38 * layout.pitch, 3.0), min(0.5 * layout.pitch, 5.5)
        draw_pies(layout, tips[~unsure], probabilities[~unsure], self.inks, dot, rim=False)
        draw_pies(layout, tips[unsure], probabilities[unsure], self.inks, pie, rim=True)
