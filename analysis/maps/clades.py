"""Finding the same clade in different trees on the same tips."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hpcsimmap.data.arrays import Bools, Ints
from hpcsimmap.data.names import TipIndex
from hpcsimmap.data.tree import Tree


class Clades:
    """Names a clade by the sum of its tips' random 64-bit keys, which two clades all but never share."""

    def __init__(self, tree: Tree) -> None:
        self._tips = TipIndex(tree.tip_labels)
        self._tip_keys = np.random.default_rng(0).integers(2**64, size=len(tree.tips), dtype=np.uint64)
        own = self.keys(tree)
        self._order = own.argsort()
        self._sorted = own[self._order]

    def keys(self, tree: Tree) -> Ints:
        """The key of each node's clade."""
        running = np.zeros(tree.node_count + 1, np.uint64)
        running[1:][tree.tips] = self._tip_keys[self._tips.find(tree.tip_labels)]
        running = np.cumsum(running)
        return running.take(tree.end) - running[:-1]

    def find(self, other: Tree) -> Ints:
        """For each node of our tree, the common ancestor of just the same tips in `other`, or -1."""
        keys = self.keys(other)
        # Single-child nodes repeat a key, and the most recent of them is wanted.
        recent = np.flatnonzero(_last_of_runs(keys))
        order = recent[keys[recent].argsort()]
        nearest = order[np.searchsorted(keys[order], self._sorted, side="right") - 1]
        found = np.empty_like(nearest)
        found[self._order] = np.where(keys[nearest] == self._sorted, nearest, -1)
        return found


def _last_of_runs(keys: Ints) -> Bools:
    return np.append(keys[:-1] != keys[1:], True)


def most_credible(trees: Sequence[Tree]) -> Tree:
    """The maximum clade credibility tree: the one whose clades have the greatest product of frequencies."""
    clades = Clades(trees[0])
    keys = [np.sort(own[_last_of_runs(own)]) for own in map(clades.keys, trees)]
    distinct, counts = np.unique(np.concatenate(keys), return_counts=True)
    log_frequency = np.log(counts / len(trees))
    return trees[int(np.argmax([log_frequency[np.searchsorted(distinct, own)].sum() for own in keys]))]
