"""The time axis that the trees and the curves through time share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from hpcsimmap.analysis.pictures.canvas import Canvas
from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.tree import Tree

#: Tips within this share of the height count as level: files round their branch lengths.
LEVEL = 1e-3


@dataclass(frozen=True)
class TimeScale:
    """Time before the present if the tips are level, and distance from the root if they are not."""

    height: float
    dated: bool

    @classmethod
    def of(cls, tree: Tree) -> TimeScale:
        return cls(tree.height or 1.0, bool(tree.depth[tree.tips].min() >= (1 - LEVEL) * tree.height))

    @property
    def label(self) -> str:
        return "Time before present" if self.dated else "Distance from the root"

    def reading(self, depth: Floats) -> Floats:
        """What the axis reads at a distance from the root. The function is its own inverse."""
        return self.height - depth if self.dated else depth

    def depths(self, tree: Tree) -> Floats:
        """The nodes of a tree from the same sample on this scale: dated trees share their present."""
        return tree.depth + (self.height - tree.height if self.dated else 0)

    def ticks(self, canvas: Canvas, length: float) -> tuple[Floats, list[str]]:
        """Round readings and their labels, as many as fit on an axis of this many points."""
        for most in (8, 5, 3, 2, 1):
            locator = MaxNLocator(most, steps=[1, 2, 5, 10], min_n_ticks=1)
            readings = np.array(locator.tick_values(0, self.height))
            spacing = (readings[1] - readings[0]) / self.height * length
            readings = readings[(readings >= 0) & (readings <= self.height * (1 + LEVEL))]
            labels = [f"{reading:,.10g}" for reading in readings]
            if canvas.text_sizes(labels)[:, 0].max() + 10 < spacing:
                return readings, labels
        return readings[:1], labels[:1]
