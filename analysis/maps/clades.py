"""Finding the same clade in different trees on the same tips."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hpcsimmap.data.arrays import Ints
from hpcsimmap.data.tree import Tree


class Clades:
    """Names a clade by the sum of its tips' random 64-bit keys, which two clades all but never share."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        keys = np.random.default_rng(0).integers(2**64, size=len(tree.tips), dtype=np.uint64)
        self._tip_keys = dict(zip(tree.tip_labels, keys.tolist(), strict=True))
        self._own = self.keys(tree)

    def keys(self, tree: Tree) -> Ints:
        """The key of each node's clade."""
        running = np.zeros(tree.node_count + 1, np.uint64)
        running[tree.tips + 1] = np.fromiter(map(self._tip_keys.__getitem__, tree.tip_labels), np.uint64)
        running = np.cumsum(running)
        return running[tree.end] - running[:-1]

    def find(self, other: Tree) -> Ints:
        """For each node of our tree, the common ancestor of just the same tips in `other`, or -1."""
        keys = self.keys(other)
        # Single-child nodes repeat a key; the stable sort puts the most recent of them last.
        order = np.argsort(keys, kind="stable")
        found = order[np.searchsorted(keys[order], self._own, side="right") - 1]
        return np.where(keys[found] == self._own, found, -1)


def most_credible(trees: Sequence[Tree]) -> Tree:
    """The maximum clade credibility tree: the one whose clades have the greatest product of frequencies."""
    clades = Clades(trees[0])
    keys = [np.unique(clades.keys(tree)) for tree in trees]
    distinct, counts = np.unique(np.concatenate(keys), return_counts=True)
    log_frequency = np.log(counts / len(trees))
    return trees[int(np.argmax([log_frequency[np.searchsorted(distinct, own)].sum() for own in keys]))]
