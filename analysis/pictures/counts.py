"""The distribution, over maps, of the number of changes."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from hpcsimmap.analysis.maps.intervals import describe_draws
from hpcsimmap.analysis.pictures.canvas import Canvas
from hpcsimmap.analysis.pictures.palette import colours
from hpcsimmap.analysis.pictures.sources import MapSource
from hpcsimmap.analysis.pictures.style import FONT_SIZE, GREY, INK, PAGE_WIDTH, new_figure, style
from hpcsimmap.errors import InputError, counted, listing

MOST_KINDS, MOST_BARS = 14, 40


@style()
def plot_changes(maps: MapSource, change: tuple[str, str] | None = None, *, ax: Axes | None = None) -> Figure:
    """Histograms of all changes and of the commonest kinds, with the median and 95% interval of each.

    Given `change`, such as ("a", "b"), or `ax`, it draws one histogram: of that kind, or of all changes.
    """
    if change is not None or ax is not None:
        canvas = Canvas(ax, PAGE_WIDTH / 2, 2.4)
        canvas.ax.set(xlabel="Number of changes", ylabel="Share of maps")
        _histogram(canvas, maps, None if change is None else _numbers(change, maps.states))
        return canvas.figure

    totals = maps.changes.sum(axis=0)
    commonest = np.argsort(-totals, axis=None, kind="stable")[: min(MOST_KINDS, np.count_nonzero(totals))]
    kinds = [None, *(divmod(int(cell), len(maps.states)) for cell in sorted(commonest))]
    columns = 2 if len(kinds) == 4 else min(3, len(kinds))
    rows = math.ceil(len(kinds) / columns)
    figure = new_figure(0.4 + 2.2 * columns, 0.5 + 1.5 * rows)
    left_out = int(np.count_nonzero(totals)) - len(commonest)
    note = f" ({counted(left_out, 'rarer kind')} not shown)" if left_out else ""
    figure.supxlabel(f"Number of changes{note}")
    figure.supylabel("Share of maps")
    panels = [figure.add_subplot(rows, columns, number + 1) for number in range(len(kinds))]
    for panel, kind in zip(panels, kinds, strict=True):
        _histogram(Canvas(panel), maps, kind)
    return figure


def _numbers(change: tuple[str, str], states: tuple[str, ...]) -> tuple[int, int]:
    if len(change) != 2 or change[0] == change[1] or not set(change) <= set(states):
        raise InputError(f"{change!r} is not a change; give two of the states {listing(states)}")
    return states.index(change[0]), states.index(change[1])


def _histogram(canvas: Canvas, maps: MapSource, kind: tuple[int, int] | None) -> None:
    ax, width = canvas.ax, canvas.room[0]
    if kind is None:
        counts, colour, name = maps.changes.sum(axis=(1, 2)), GREY, "All changes"
    else:
        counts, colour = maps.changes[:, kind[0], kind[1]], colours(len(maps.states))[kind[1]]
        name = canvas.change_name(maps.states[kind[0]], "→", maps.states[kind[1]], width, FONT_SIZE - 1)
    summary = describe_draws(counts[:, None], 0.95)
    low, median, high = (summary[measure].item() for measure in ("low", "median", "high"))
    # A long tail would squeeze the rest into a bar or two.
    least, most = int(counts.min()), int(min(counts.max(), high + (high - low) + 3))
    step = math.ceil((most - least + 1) / MOST_BARS)
    edges = np.arange(least, most + step + 1, step) - 0.5
    shares = np.histogram(counts, edges)[0] / len(counts)
    ax.bar(edges[:-1] + step / 2, shares, 0.88 * step, color=colour, linewidth=0, snap=False)
    above = 1.08 * shares.max()
    ax.plot([low, high], [above, above], color=INK, linewidth=1)
    ax.plot(median, above, "o", color=INK, markersize=3.5)
    ax.set_ylim(0, 1.08 * above)
    ax.set_xlim(edges[0] - 0.5, edges[-1] + 0.5)
    ax.set_title(f"{name}\nmedian {median:,.10g}, 95%: {low:,}–{high:,}", loc="left", fontsize=FONT_SIZE - 1)
    widest = canvas.text_sizes([f"{most:,}"])[0, 0]
    locator = MaxNLocator(
        max(1, int(width // (widest + 16))), integer=True, steps=[1, 2, 5, 10], min_n_ticks=1
    )
    ticks = [tick for tick in locator.tick_values(edges[0], edges[-1]) if edges[0] < tick < edges[-1]]
    ax.set_xticks(ticks)
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
