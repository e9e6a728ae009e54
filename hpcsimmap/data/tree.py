"""A rooted tree as flat arrays in preorder."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import compress

import numpy as np
from numpy.typing import ArrayLike

from hpcsimmap.data.arrays import Bools, Floats, Ints, frozen
from hpcsimmap.errors import InputError, counted
from hpcsimmap.kernels import topology


class Tree:
    """Nodes are numbered in preorder from the root, node 0; a branch has the number of the node below it.

    `parent[0]` is -1 and `length[0]` is 0. `labels` has one entry for each node, empty where there is
    none; without it the tips are called t1, t2, ... Polytomies, single-child nodes, zero lengths and
    non-ultrametric trees are ordinary. A tree never changes once it is made.
    """

    def __init__(
        self, parent: ArrayLike, length: ArrayLike, labels: Sequence[str] | None = None, name: str = ""
    ) -> None:
        self.parent: Ints = frozen(parent, np.int32)
        self.length: Floats = frozen(length, np.float64)
        self.name = name
        self._labels = None if labels is None else tuple(labels)
        if self.parent.ndim != 1 or self.parent.shape != self.length.shape or len(self.parent) < 2:
            raise InputError("a tree needs two or more nodes, each with one parent and one branch length")
        if labels is not None and len(labels) != len(self.parent):
            raise InputError(f"{len(labels)} labels for {len(self.parent)} nodes; give one for each node")
        try:
            #: The subtree of node v is nodes v to `end[v] - 1`; `tips` lists the nodes without children.
            self.end, self.tips = topology.index_tree(self.parent, self.length)
        except ValueError as fault:
            raise InputError(str(fault)) from None

    @property
    def node_count(self) -> int:
        return len(self.parent)

    @property
    def is_tip(self) -> Bools:
        return self.end == np.arange(1, self.node_count + 1, dtype=np.int32)

    @cached_property
    def tip_labels(self) -> tuple[str, ...]:
        if self._labels is None:
            return _numbered(len(self.tips))
        return tuple(compress(self._labels, self.is_tip.tobytes()))

    @cached_property
    def labels(self) -> tuple[str, ...]:
        if self._labels is not None:
            return self._labels
        labels = np.full(self.node_count, "", object)
        labels[self.tips] = self.tip_labels
        return tuple(labels)

    @cached_property
    def depth(self) -> Floats:
        """Each node's distance from the root."""
        return topology.sum_from_root(self.parent, self.length)

    @cached_property
    def length_below(self) -> Floats:
        """The total length of the branches that descend from each node."""
        return topology.sum_below(self.parent, self.length)

    @cached_property
    def height(self) -> float:
        return float(self.depth.max())

    @cached_property
    def total_length(self) -> float:
        return float(self.length_below[0])

    def with_lengths(self, length: ArrayLike) -> Tree:
        return Tree(self.parent, length, self._labels, self.name)

    def __repr__(self) -> str:
        return f"Tree({counted(len(self.tips), 'tip')}, {self.node_count:,} nodes, height {self.height:.4g})"


@lru_cache(maxsize=16)
def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"t{number}" for number in range(1, count + 1))
