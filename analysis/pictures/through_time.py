"""Lineages in each state, and changes into each state, through time."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from typing import TypedDict, Unpack

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hpcsimmap.analysis.pictures.canvas import Canvas
from hpcsimmap.analysis.pictures.palette import state_colours
from hpcsimmap.analysis.pictures.sources import MapSource, mapped
from hpcsimmap.analysis.pictures.style import INK, PAGE_WIDTH, log_ticks, style
from hpcsimmap.analysis.pictures.time_scale import TimeScale
from hpcsimmap.analysis.pictures.timeline import Changes, Lineages

#: With more states than this, their bands would hide one another.
MOST_BANDS = 6
#: The bottom of the logarithmic axis: a state that is in half of the maps, on one lineage.
FEWEST_LINEAGES = 0.5
#: An interval ends in an arrowhead at this multiple of the tallest bar.
TALLEST_INTERVAL = 2.5


class TimeOptions(TypedDict, total=False):
    """The keywords of both pictures, which mean what they do for a tree."""

    ax: Axes | None
    colours: Sequence[str] | Mapping[str, str] | None
    legend: bool
    title: str


@style()
def plot_lineages(maps: MapSource, **options: Unpack[TimeOptions]) -> Figure:
    """The mean number of lineages in each state, with 95% intervals, on a logarithmic axis."""
    source = mapped(maps)
    options.setdefault("title", source.name)
    lineages = Lineages(source.tree, source.states)
    for block in source.blocks():
        lineages.add(block)
    canvas, colours = _time_canvas(lineages.scale, lineages.states, "Lineages", "", **options)
    ax, time, mean = canvas.ax, lineages.scale.reading(lineages.moments), lineages.spread.mean
    ax.set_yscale("log")
    floor, top = FEWEST_LINEAGES / 100, max(mean.max(), 2)
    if len(colours) <= MOST_BANDS:
        low, high = np.maximum(lineages.spread.interval, floor)
        top = max(top, high.max())
        for state, colour in enumerate(colours):
            ax.fill_between(time, low[:, state], high[:, state], color=colour, alpha=0.2, linewidth=0)
    for curve, colour in zip(np.maximum(mean, floor).T, colours, strict=True):
        ax.plot(time, curve, color=colour)
    log_ticks(ax.yaxis, 1, 1.1 * top, min(top, canvas.room[1] / 20))
    _set_range(canvas, FEWEST_LINEAGES, 1.1 * top)
    return canvas.figure


@style()
def plot_changes_through_time(
    maps: MapSource, *, per_length: bool = False, **options: Unpack[TimeOptions]
) -> Figure:
    """The mean number of changes in each of 20 periods, by the state entered, with the total's 95% interval.

    `per_length` divides by each period's branch length, to show the tempo rather than the tree's growth.
    """
    source = mapped(maps)
    options.setdefault("title", source.name)
    changes = Changes(source.tree, source.states, per_length)
    for block in source.blocks():
        changes.add(block)
    label = "Changes per unit of branch length" if per_length else "Changes in each period"
    canvas, colours = _time_canvas(changes.scale, changes.states, label, "to ", **options)
    ax, edges = canvas.ax, changes.scale.reading(changes.edges)
    heights = np.cumsum(changes.entered / changes.spread.count, axis=1)
    lows = np.column_stack([np.zeros(len(heights)), heights[:, :-1]])
    for low, high, colour in zip(lows.T, heights.T, colours, strict=True):
        ax.stairs(high, edges, baseline=low, fill=True, color=colour, linewidth=0)
    ax.vlines(edges[1:-1], 0, np.maximum(heights[1:, -1], heights[:-1, -1]), color="white", linewidth=1.2)
    low, high = changes.spread.interval
    # Near the root a single change is a high tempo, and its interval would dwarf every bar.
    top = 1.02 * np.clip(high.max(), heights.max(), TALLEST_INTERVAL * heights.max()) or 1.0
    middles = (edges[1:] + edges[:-1]) / 2
    ax.vlines(middles, low, np.minimum(high, top), color=INK, linewidth=0.7)
    ax.plot(
        middles[high > top], np.full(np.sum(high > top), top), "^", color=INK, markersize=2.5, clip_on=False
    )
    ticks = np.array(MaxNLocator(max(1, int(canvas.room[1] // 30)), steps=[1, 2, 5, 10]).tick_values(0, top))
    ax.set_yticks(ticks[ticks <= top], [f"{tick:,.6g}" for tick in ticks[ticks <= top]])
    _set_range(canvas, 0, top)
    return canvas.figure


def _time_canvas(
    scale: TimeScale,
    states: tuple[str, ...],
    label: str,
    prefix: str,
    *,
    ax: Axes | None = None,
    colours: Sequence[str] | Mapping[str, str] | None = None,
    legend: bool = True,
    title: str = "",
) -> tuple[Canvas, list[str]]:
    colours, canvas = state_colours(states, colours), Canvas(ax, 0.75 * PAGE_WIDTH, 2.9)
    canvas.ax.set(xlabel=scale.label, ylabel=label)
    canvas.ax.set_yticks([0, 1], ["", "0,000,000"])  # room for any real labels, while the legend is fitted
    canvas.settle()
    canvas.ax.set_xticks(*scale.ticks(canvas, canvas.room[0]))
    canvas.ax.set_xlim(*scale.reading(np.array([0, scale.height])))
    if legend:
        canvas.add_legend([prefix + state for state in states], colours, title)
    if canvas.text_sizes([label])[0, 0] > canvas.room[1]:
        canvas.ax.set_ylabel(textwrap.fill(label, 18))
    return canvas, colours


def _set_range(canvas: Canvas, bottom: float, top: float) -> None:
    """Shows this range of y beneath the legend."""
    ax, share = canvas.ax, canvas.room[1] / (canvas.room[1] + canvas.reserved)
    scale = ax.yaxis.get_transform()
    low, high = scale.transform([bottom, top])
    ax.set_ylim(*scale.inverted().transform([low, low + (high - low) / share]))
    ax.spines["left"].set_bounds(bottom, top)
    ax.yaxis.label.set_y(share / 2)
