"""Readies a sample of trees for mapping: one set of tips, under one set of names."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from hpcsimmap.data.names import TipIndex
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError, counted, listing


def on_same_tips(trees: Sequence[Tree], path: str) -> list[Tree]:
    first, *others = trees
    return [
        first,
        *(on_tips_of(first, tree, f"tree {n} of those kept from {path}") for n, tree in enumerate(others, 2)),
    ]


def on_tips_of(first: Tree, tree: Tree, place: str) -> Tree:
    """`tree`, with its tips spelt as in `first`."""
    if set(tree.tip_labels) == set(first.tip_labels):
        return tree
    found = TipIndex(first.tip_labels).find(tree.tip_labels)
    extra = [tree.tip_labels[tip] for tip in np.flatnonzero(found < 0)]
    lacking = [first.tip_labels[tip] for tip in np.setdiff1d(np.arange(len(first.tips)), found)]
    if extra or lacking:
        faults = [
            f"{verb} {listing(names)}" for verb, names in (("adds", extra), ("lacks", lacking)) if names
        ]
        raise InputError(
            f"{place} has other tips than the first tree: it {' and '.join(faults)}; "
            "prune all the trees to the same tips"
        )
    labels = np.array(tree.labels, object)
    labels[tree.tips] = np.array(first.tip_labels, object)[found]
    return Tree(tree.parent, tree.length, labels.tolist(), tree.name)


def spread(trees: Sequence[Tree], maps: int) -> tuple[list[Tree], list[str]]:
    """The trees that get maps, and a note if there are too few maps for all to get one."""
    if maps >= len(trees):
        return list(trees), []
    note = (
        f"With {counted(maps, 'map')} for {len(trees):,} trees, only {maps:,} evenly spaced trees were used."
    )
    return [trees[number * len(trees) // maps] for number in range(maps)], [note]
