"""Which branches of a tree are drawn, and on which rows."""

from __future__ import annotations

import numpy as np

from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.tree import Tree
from hpcsimmap.kernels import drawing

#: A page has fewer pixels than this across it, so a larger tree is drawn from evenly spaced tips.
MOST_TIPS = 10_000
#: What spans less than one such step of the tree's height is too short to see.
DEPTH_STEPS = 4_000


class Outline:
    """The drawn `tips` lie on rows 0, 1, ... in the order of the tree's file.

    `row`, `first_row` and `last_row` (of a node's children) have an entry for each node, NaN if it is not
    drawn. `branches` lists the nodes below visible branches, and `forks` those where drawn lineages part.
    """

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        count = min(len(tree.tips), MOST_TIPS)
        self.tips: Ints = tree.tips[np.arange(count) * len(tree.tips) // count]
        tip_row = np.full(tree.node_count, np.nan)
        tip_row[self.tips] = np.arange(count)
        self.first_row, self.last_row = drawing.place_nodes(tree.parent, tip_row)
        self.row = (self.first_row + self.last_row) / 2
        drawn = np.flatnonzero(~np.isnan(self.row))
        self.forks = drawn[self.first_row[drawn] < self.last_row[drawn]]
        drawn = drawn[1:]
        self.branches: Ints = drawn[self.step(tree.depth[drawn]) > self.step(tree.depth[tree.parent[drawn]])]

    def step(self, depth: Floats) -> Floats:
        return np.rint(depth / (self.tree.height or 1.0) * DEPTH_STEPS)

    def tips_below(self, nodes: Ints) -> Ints:
        """The number of drawn tips in the clade of each node."""
        return np.searchsorted(self.tips, self.tree.end[nodes]) - np.searchsorted(self.tips, nodes)
