"""Real trees put tips of different states at distance zero, which no rate can explain."""

from __future__ import annotations

import numpy as np

from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.trait import Trait
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import listing
from hpcsimmap.kernels import topology

#: Of the tree's height: so short that rates and maps have reached their limit.
VERY_SHORT = 1e-9


def separate_conflicts(tree: Tree, trait: Trait) -> tuple[Floats, tuple[str, ...]]:
    """Branch lengths in which just the zeros among such tips are very short, and a note that names them."""
    if np.count_nonzero(tree.length) == tree.node_count - 1:
        return tree.length, ()
    anchor = topology.anchors(tree.parent, tree.length)
    touching = np.flatnonzero(tree.length[tree.tips] == 0)
    anchors, cluster = np.unique(anchor[tree.tips[touching]], return_inverse=True)
    ruled_out = np.zeros((len(anchors), len(trait.states)), bool)
    np.logical_or.at(ruled_out, cluster, trait.likelihood[touching] == 0)
    conflicting = np.asarray(ruled_out.all(axis=1))
    if not conflicting.any():
        return tree.length, ()
    short = np.isin(anchor, anchors[conflicting]) & (tree.length == 0)
    short[0] = False
    names = [tree.tip_labels[tip] for tip in touching[conflicting[cluster]]]
    note = (
        f"Tips in different states are at distance zero: {listing(names, 20)}. The branches between them "
        f"were treated as very short ({VERY_SHORT:g} of the tree's height), so each map has a change there."
    )
    return np.where(short, VERY_SHORT * tree.height, tree.length), (note,)
