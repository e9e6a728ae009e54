"""Fits a tree, its tip names and its time axis to a canvas, as a rectangle or as a fan."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod

import numpy as np
from matplotlib.patches import Arc
from matplotlib.ticker import NullLocator

from hpcsimmap.analysis.pictures.canvas import Canvas
from hpcsimmap.analysis.pictures.outline import Outline
from hpcsimmap.analysis.pictures.style import FONT_SIZE, INK
from hpcsimmap.analysis.pictures.time_scale import TimeScale
from hpcsimmap.analysis.pictures.tip_names import TipNames
from hpcsimmap.data.arrays import Floats

#: Points: what a page holds of a tree and its legend, and a comfortable row.
PAGE_HEIGHT, ROW = 640.0, 12.0
#: Points left clear before the root and after the tips, for the marks drawn there.
MARGIN = 8.0
#: The share of the width, or of the radius, that the names may take.
NAME_SHARE, FAN_NAME_SHARE = 0.45, 0.35
#: Radians between the time axis of a fan and its first tip.
FAN_START = 0.03
#: The size of the names in a figure that has grown to hold them.
ROOMY = 5.0
GUIDE = "#dddddd"


class Layout(ABC):
    """Maps a distance from the root and a row to the axis's data coordinates.

    In points, `length` is the tree's height, `pitch` the distance between neighbouring tips, and
    `name_size` the size of their names, which is 0 if there are none.
    """

    length: float
    pitch: float

    def __init__(self, canvas: Canvas, outline: Outline, labels: bool | None) -> None:
        self.canvas, self.ax, self.outline = canvas, canvas.ax, outline
        self.scale, self.rows = TimeScale.of(outline.tree), len(outline.tips)
        self.names = TipNames.wanted(canvas, outline.tree, labels)
        self.ax.yaxis.set_major_locator(NullLocator())
        self.ax.spines[["left", "right", "top"]].set_visible(False)
        self.ax.spines["bottom"].set(linewidth=0.6, color=INK, visible=True)
        self.ax.tick_params(axis="x", labelsize=FONT_SIZE - 1, width=0.6, length=2.5, pad=2, colors=INK)
        self.name_size = self.fit(labels is True)
        if self.names and self.name_size:
            rows = np.arange(self.rows, dtype=float)
            anchors = self.place(np.full(self.rows, self.beyond_tips(MARGIN)), rows)
            self.names.draw(anchors, np.degrees(self.angle(rows)), self.name_size)

    @abstractmethod
    def fit(self, insist: bool) -> float:
        """Sizes the figure and sets the limits and the time axis. Returns the size of the names."""

    @abstractmethod
    def place(self, depth: Floats, row: Floats) -> Floats:
        """(points, 2): data coordinates."""

    @abstractmethod
    def angle(self, row: Floats) -> Floats:
        """The direction in which a branch on this row grows, in radians."""

    def beyond_tips(self, points: float) -> float:
        return self.scale.height * (1 + points / self.length)

    def name_width(self, size: float) -> float:
        return self.names.width * size + 2 if self.names and size else 0


class Rectangular(Layout):
    """x is the reading of the time axis, and y the row, from the top."""

    def fit(self, insist: bool) -> float:
        self.ax.set_xlabel(self.scale.label, fontsize=FONT_SIZE, color=INK)
        self.canvas.settle()
        tallest = max(PAGE_HEIGHT - self.canvas.reserved, PAGE_HEIGHT / 2)
        width, height = self.canvas.room[0], min(tallest, max(self.rows, 5) * ROW)
        if self.names and insist:
            height = max(height, self.rows * self.names.height * ROOMY)
        self.canvas.grow_to(width, height + MARGIN)
        width, height = self.canvas.room
        self.pitch = (height - MARGIN) / self.rows
        size = 0.0
        if self.names:
            size = self.names.size(self.pitch / self.names.height, NAME_SHARE * width, insist)
        self.length = width - 2 * MARGIN - self.name_width(size)

        readings, labels = self.scale.ticks(self.canvas, self.length)
        self.ax.set_xticks(readings, labels)
        self.ax.spines["bottom"].set_bounds(0, self.scale.height)
        self.ax.xaxis.label.set_x((MARGIN + self.length / 2) / width)
        self.ax.set_xlim(
            *self.scale.reading(np.array([-MARGIN, width - MARGIN]) / self.length * self.scale.height)
        )
        margin = 0.5 + MARGIN / 2 / self.pitch
        self.ax.set_ylim(self.rows - 1 + margin, -margin - self.canvas.reserved / self.pitch)
        return size

    def place(self, depth: Floats, row: Floats) -> Floats:
        return np.column_stack([self.scale.reading(depth), row])

    def angle(self, row: Floats) -> Floats:
        return np.zeros_like(row)


class Fan(Layout):
    """The root is at the origin. The tips run anticlockwise, leaving a wedge for the time axis."""

    def fit(self, insist: bool) -> float:
        self.ax.set_xticks([])
        self.canvas.settle()
        side = self.canvas.room[0]
        if self.names and insist:
            circle = self.rows * self.names.height * ROOMY / self.sweep_for(side / 2)
            side = max(side, 2 * (circle + MARGIN + self.name_width(ROOMY)))
        self.canvas.grow_to(side, side)
        width, height = self.canvas.room
        radius = min(width, height) / 2
        self.sweep = self.sweep_for(radius)
        size = 0.0
        if self.names:
            # The names start on a circle that shrinks as they grow, and must fit around it.
            around = self.names.height * self.rows / self.sweep
            size = self.names.size(
                (radius - 2) / (around + self.names.width), FAN_NAME_SHARE * radius, insist
            )
        self.length = radius - MARGIN - self.name_width(size)
        self.pitch = self.length * self.sweep / self.rows

        self.draw_time_axis(radius)
        unit = self.scale.height / self.length
        self.ax.set_xlim(-width / 2 * unit, width / 2 * unit)
        self.ax.set_ylim(-height / 2 * unit, (height / 2 + self.canvas.reserved) * unit)
        self.ax.set_aspect("equal")
        return size

    @staticmethod
    def sweep_for(radius: float) -> float:
        """The angle that the tips span; the rest holds two lines of text at 40% of the radius."""
        return 2 * math.pi - FAN_START - math.atan(24 / (0.4 * radius))

    def draw_time_axis(self, radius: float) -> None:
        readings, labels = self.scale.ticks(self.canvas, self.length)
        depths = self.scale.reading(readings)
        points = depths / self.scale.height * self.length
        # Near the root the wedge is narrower than a label is tall.
        clear = (points > 10 / math.tan(2 * math.pi - FAN_START - self.sweep)) | (len(points) == 1)
        self.ax.set_xticks(depths, np.where(clear, labels, "").tolist())
        self.ax.spines["bottom"].set_position(("data", 0))
        self.ax.spines["bottom"].set_bounds(0, self.scale.height)
        half = self.canvas.text_sizes([self.scale.label], FONT_SIZE - 1)[0, 0] / 2
        middle = min(max(0.7 * self.length, 0.4 * radius + half), radius - half)
        self.ax.annotate(
            self.scale.label,
            (middle / self.length * self.scale.height, 0),
            (0, -14),
            textcoords="offset points",
            ha="center",
            va="top",
            fontsize=FONT_SIZE - 1,
        )
        for depth in depths[depths > 0]:
            ring = Arc((0, 0), 2 * depth, 2 * depth, theta2=math.degrees(FAN_START + self.sweep), zorder=0.5)
            ring.set(color=GUIDE, linewidth=0.4)
            self.ax.add_artist(ring)

    def place(self, depth: Floats, row: Floats) -> Floats:
        angle = self.angle(row)
        return np.column_stack([depth * np.cos(angle), depth * np.sin(angle)])

    def angle(self, row: Floats) -> Floats:
        return FAN_START + (row + 0.5) * self.sweep / self.rows


LAYOUTS: dict[str, type[Layout]] = {"rectangular": Rectangular, "fan": Fan}
