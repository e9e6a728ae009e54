"""Q as arrows between the states or, where arrows would tangle, as a shaded matrix."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.transforms import Bbox
from numpy.typing import NDArray

from hpcsimmap.analysis.pictures.canvas import Canvas
from hpcsimmap.analysis.pictures.palette import colours
from hpcsimmap.analysis.pictures.sources import RateSource, model_rates
from hpcsimmap.analysis.pictures.style import FONT_SIZE, GREY, INK, log_ticks, style
from hpcsimmap.data.arrays import Bools, Floats, Ints
from hpcsimmap.data.table import format_cell

MOST_DISCS, MOST_ARROWS = 8, 14
#: Points: a state's disc, and the gap between the two arrows of a pair.
DISC, LANE = 11.0, 5.0
#: A rate that is this far below the largest is shaded as if it were no smaller.
SHADED_RANGE = 1e-4
UNBOUNDED = "unbounded"

Points = NDArray[np.complex128]


@style()
def plot_rates(source: RateSource, *, model: str | None = None, ax: Axes | None = None) -> Figure:
    """The rates of a fit, or their medians over a posterior or a sample of trees, as a diagram.

    Of a model average it draws the named `model`, or else the one with most maps.
    """
    chosen = model_rates(source, model)
    rates, unbounded = chosen.rates, chosen.unbounded
    states = rates.model.hidden_states
    Q = np.maximum(rates.model.Q(np.median(rates.values, axis=0)), 0)
    open_ended = np.array([[f"{a}->{b}" in unbounded for b in states] for a in states])
    canvas = Canvas(ax, 5.25, 1.5 if len(states) == 2 else 3.9)
    origin = {"given": "Given", "ml": "Maximum-likelihood", "bayes": "Posterior median"}[rates.method]
    under = "" if rates.method == "given" else f" under {chosen.name}"
    heading = f"{origin} rates{under}, per unit of branch length"
    canvas.ax.set_title(canvas.shortened([heading], canvas.room[0], FONT_SIZE)[0])
    pairs = np.count_nonzero(np.triu(Q + Q.T)) if np.array_equal(Q, Q.T) else np.count_nonzero(Q)
    if len(states) > MOST_DISCS or pairs > MOST_ARROWS or not _draw_arrows(canvas, states, Q, open_ended):
        _draw_matrix(canvas, states, Q, open_ended)
    return canvas.figure


def _draw_arrows(canvas: Canvas, states: Sequence[str], Q: Floats, unbounded: Bools) -> bool:
    """Draws nothing, and says so, if the numbers cannot be kept apart. Positions are complex, in points."""
    ax, k = canvas.ax, len(states)
    ax.set_axis_off()
    canvas.settle()
    width, height = canvas.room
    names = canvas.shortened(states, 0.28 * width, FONT_SIZE)
    name_sizes = canvas.text_sizes(names)
    # An even number of states leaves none at the top, so that neighbours in a square lie level.
    seat = _seats(Q)
    outward = 1j * np.exp(-2j * np.pi * (seat - 0.5 * (k % 2 == 0)) / k)
    spare = np.array([width, height]) / 2 - DISC - 6 - name_sizes.max(axis=0)
    centres = outward * (min(spare[0], 70) if k == 2 else min(spare[0], spare[1] / abs(outward.imag).max()))
    name_centres = centres + _clear_of(outward, name_sizes, DISC + 4)
    taken = [_box(centre, np.array([2 * DISC, 2 * DISC])) for centre in centres]
    taken += map(_box, name_centres, name_sizes)
    if any(box.count_overlaps(taken) > 1 for box in taken[k:]):
        return False

    both_ways = np.array_equal(Q, Q.T) and np.array_equal(unbounded, unbounded.T)
    arrows = []
    for i, j in np.argwhere(np.triu(Q) if both_ways else Q):
        along = (centres[j] - centres[i]) / abs(centres[j] - centres[i])
        aside = 1j * along * (LANE if Q[j, i] and not both_ways else 0)
        tail, head = centres[i] + aside + (DISC + 2) * along, centres[j] + aside - (DISC + 2) * along
        text = UNBOUNDED if unbounded[i, j] else format_cell(float(Q[i, j]))
        size = canvas.text_sizes([text], FONT_SIZE - 1)[0] + 2
        # A number lies beside an arrow around the rim, and on an arrow that crosses others.
        on_rim = (seat[j] - seat[i]) % k in (1, k - 1)
        side = -1j * along if both_ways and (seat[j] - seat[i]) % k != 1 else 1j * along
        shift = _clear_of(side, size, 2) if on_rim or aside else 0
        places = (
            tail + (head - tail) * np.array([0.5, 0.3, 0.7, 0.2, 0.8, 0.4, 0.6][0 if on_rim else 1 :]) + shift
        )
        free = [place for place in places if not _box(place, size).count_overlaps(taken)]
        if not free:
            return False
        taken.append(_box(free[0], size))
        arrows.append((i, j, tail, head, text, free[0]))

    fastest = Q[~unbounded].max() or 1.0
    for i, j, tail, head, text, place in arrows:
        weight = 0.6 + 2.2 * min(Q[i, j] / fastest, 1)
        colour = GREY if both_ways else colours(k)[i]
        arrow = FancyArrowPatch(
            _xy(tail), _xy(head), arrowstyle="<|-|>" if both_ways else "-|>", shrinkA=0, shrinkB=0
        )
        arrow.set(color=colour, linewidth=weight, mutation_scale=8, joinstyle="miter", capstyle="butt")
        ax.add_patch(arrow)
        backing = {"facecolor": "white", "linewidth": 0, "pad": 0.8}
        ax.text(
            *_xy(place), text, fontsize=FONT_SIZE - 1, ha="center", va="center", bbox=backing, in_layout=False
        )
    for centre, colour, name, place in zip(centres, colours(k), names, name_centres, strict=True):
        ax.add_patch(Circle(_xy(centre), DISC, color=colour, linewidth=0))
        ax.text(*_xy(place), name, ha="center", va="center", in_layout=False)
    middle = (Bbox.union(taken).y0 + Bbox.union(taken).y1) / 2
    ax.set(xlim=(-width / 2, width / 2), ylim=(middle - height / 2, middle + height / 2), aspect="equal")
    return True


def _seats(Q: Floats) -> Ints:
    """Each state's place around the circle: the first order that puts most arrows on the rim."""
    orders = np.array([(0, *rest) for rest in permutations(range(1, len(Q)))])
    on_rim = (Q + Q.T > 0)[orders, np.roll(orders, 1, axis=1)].sum(axis=1)
    return np.argsort(orders[on_rim.argmax()])


def _clear_of(direction: Points, size: Floats, gap: float) -> Points:
    """How far to move a box in this direction for it to clear, by `gap`, the line across the direction."""
    return direction * (gap + (abs(direction.real) * size[..., 0] + abs(direction.imag) * size[..., 1]) / 2)


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag


def _box(centre: complex, size: Floats) -> Bbox:
    return Bbox([_xy(centre) - size / 2, _xy(centre) + size / 2])


def _draw_matrix(canvas: Canvas, states: Sequence[str], Q: Floats, unbounded: Bools) -> None:
    ax, k = canvas.ax, len(states)
    ax.set_axis_on()
    ax.spines[:].set_visible(False)
    ax.set(xlabel="To", ylabel="From", xlim=(-0.5, k - 0.5), ylim=(k - 0.5, -0.5))
    ax.tick_params(length=0)
    side = float(np.clip(34 * k, 200, max(340, 6 * k)))
    size = min(FONT_SIZE - 1, side / k / 1.3)
    names = canvas.shortened(states, 90 if canvas.can_grow else canvas.room.min() / 3, size)
    ax.set_xticks(range(k), names, rotation=90, fontsize=size)
    ax.set_yticks(range(k), names, fontsize=size)

    bounded = np.ma.masked_where((Q == 0) | unbounded, Q)
    top = float(bounded.max()) if bounded.count() else 1.0
    bottom = float(np.clip(bounded.filled(top).min(), SHADED_RANGE * top, top / 10))
    shades = LinearSegmentedColormap.from_list("rates", ["#e3eef6", colours(1)[0], "#063a5c"])
    norm = LogNorm(bottom, top, clip=True)
    edges = np.arange(k + 1) - 0.5
    cells = ax.pcolormesh(edges, edges, bounded, cmap=shades, norm=norm, rasterized=k > 64)
    cells.set(edgecolor="white", linewidth=0.5 if k <= 64 else 0)
    bar = canvas.figure.colorbar(cells, cax=ax.inset_axes((1.03, 0.25, 0.03, 0.5)))
    log_ticks(bar.ax.yaxis, bottom, top, 5)
    if np.ptp(bounded.filled(top)) == 0:
        bar.set_ticks([top], labels=[format_cell(top)])
    bar.outline.set_visible(False)

    canvas.settle()
    canvas.grow_to(side, side)
    if canvas.text_sizes(names, size)[:, 0].max() + 3 < canvas.room[0] / k:
        ax.tick_params(axis="x", labelrotation=0)
        canvas.settle()
        canvas.grow_to(side, side)
    cell = canvas.room / k
    ax.tick_params(labelsize=min(size, cell.min() / 1.3))
    for i, j in np.argwhere(unbounded):
        ax.text(j, i, "∞", ha="center", va="center", fontsize=min(FONT_SIZE + 2, cell.min() / 1.3))
    if cell.min() < 16:
        return
    rows, columns = np.nonzero(~np.ma.getmaskarray(bounded))
    texts = [format_cell(rate) for rate in Q[rows, columns].tolist()]
    if texts and canvas.text_sizes(texts, 6)[:, 0].max() + 2 < cell[0]:
        for i, j, text in zip(rows.tolist(), columns.tolist(), texts, strict=True):
            ax.text(
                j,
                i,
                text,
                ha="center",
                va="center",
                fontsize=6,
                color="white" if norm(Q[i, j]) > 0.35 else INK,
            )
