"""Random choices of tips, nodes and clades."""

from __future__ import annotations

import numpy as np

from hpcsimmap.data.arrays import Ints
from hpcsimmap.data.tree import Tree
from hpcsimmap.kernels.randomness import Stream


def at_most(items: Ints, size: int, stream: Stream) -> Ints:
    """A random `size` of the items, or all of them if there are no more, in their own order."""
    if len(items) <= size:
        return items
    draws = stream.uniforms(len(items))
    ordered = draws.copy()  # a threshold keeps the order, which spares each replicate a sort
    ordered.partition(size - 1)
    return items[draws <= ordered[size - 1]][:size]


def clade(tree: Tree, share: float, stream: Stream) -> int:
    """The node, other than the root, whose share of the tips is nearest to `share`; ties at random."""
    sizes = np.searchsorted(tree.tips, tree.end) - np.searchsorted(tree.tips, np.arange(tree.node_count))
    distance = np.abs(sizes[1:] - share * len(tree.tips))
    return 1 + int(at_most(np.flatnonzero(distance == distance.min()), 1, stream)[0])
