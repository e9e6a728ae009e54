"""Cuts branches into pieces of one colour: by one history, or by the share of maps in each state."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpcsimmap.analysis.maps.clades import Clades
from hpcsimmap.analysis.pictures.outline import Outline
from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.maps import History, Maps

#: The density is sampled this many times along the tree's height, or less often to stay within the cells.
SLICES = 300
MOST_CELLS = 2_000_000
#: The number of shades from even odds to certainty.
SHADES = 21


@dataclass(frozen=True)
class Pieces:
    """Stretches of branches in preorder, each between two depths and in the colour numbered `ink`."""

    branch: Ints
    start: Floats
    stop: Floats
    ink: Ints


def whole_branches(outline: Outline, node_ink: Ints) -> Pieces:
    """Each branch in the colour of the node above it."""
    tree, branch = outline.tree, outline.branches
    return Pieces(branch, tree.depth[tree.parent[branch]], tree.depth[branch], node_ink[tree.parent[branch]])


def history_pieces(outline: Outline, history: History) -> Pieces:
    """A piece from the top of each branch, and another from each change."""
    tree, tops = outline.tree, whole_branches(outline, history.node_states)
    shown = np.isin(history.branch, outline.branches)
    changed = history.branch[shown]
    depth = tree.depth[tree.parent[changed]] + history.position[shown] * tree.length[changed]
    slots = np.searchsorted(tops.branch, changed, side="right")
    branch, start = np.insert(tops.branch, slots, changed), np.insert(tops.start, slots, depth)
    stop = np.where(np.diff(branch, append=-1) == 0, np.roll(start, -1), tree.depth[branch])
    return Pieces(branch, start, stop, np.insert(tops.ink, slots, history.target[shown]))


class Density:
    """Counts the maps in each state at the middle of short, equal pieces of every drawn branch."""

    def __init__(self, outline: Outline, state_count: int) -> None:
        self.outline = outline
        tree = outline.tree
        share = tree.length[outline.branches] / (tree.height or 1.0)
        slices = min(SLICES, MOST_CELLS / state_count / max(share.sum(), 1))
        self.cuts = np.ceil(share * slices).astype(np.int64)
        self.first = np.cumsum(self.cuts) - self.cuts
        self.counts = np.zeros((self.cuts.sum(), state_count), np.int64)

    @cached_property
    def clades(self) -> Clades:
        return Clades(self.outline.tree)

    def add(self, maps: Maps) -> None:
        """Maps on another tree count on the branches that lead to the same clades, stretched to fit."""
        k, twins = self.counts.shape[1], self.outline.branches
        if maps.tree is not self.outline.tree:
            twins = self.clades.find(maps.tree)[twins]
            # Along a chain of single-child nodes, several branches lead to one clade: the last has it.
            twins[:-1][twins[:-1] == twins[1:]] = -1
        shared = np.flatnonzero(twins > 0)
        number = np.full(maps.tree.node_count, -1)
        number[twins[shared]] = shared
        on = number[maps.branch]
        shown = on >= 0
        on = on[shown]
        # A change counts from the first middle after it, until its branch's end takes it away again.
        cell = k * (self.first[on] + np.rint(maps.position[shown] * self.cuts[on]).astype(np.int64))
        cells = self.counts.size + k
        steps = np.bincount(cell + maps.target[shown], minlength=cells).reshape(-1, k)
        steps -= np.bincount(cell + maps.source[shown], minlength=cells).reshape(-1, k)
        steps[self.first[shared]] += maps.node_counts[maps.tree.parent[twins[shared]]]
        steps[(self.first + self.cuts)[shared]] -= maps.node_counts[twins[shared]]
        self.counts += steps[:-1].cumsum(axis=0)

    def pieces(self) -> Pieces:
        tree, branch = self.outline.tree, np.repeat(self.outline.branches, self.cuts)
        length = tree.length[branch] / np.repeat(self.cuts, self.cuts)
        start = tree.depth[tree.parent[branch]] + length * ranks_within(self.cuts)
        return Pieces(branch, start, start + length, shade_numbers(self.counts))


def ranks_within(sizes: Ints) -> Ints:
    """0, 1, ... within each of several runs of these sizes."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def shade_numbers(weights: Floats | Ints) -> Ints:
    """For each row of weights on the states, the likeliest state times `SHADES`, plus how sure it is."""
    k, total = weights.shape[1], weights.sum(axis=1)
    highest = np.divide(weights.max(axis=1), total, out=np.full(len(total), 1 / k), where=total > 0)
    sureness = (highest * k - 1) / (k - 1) if k > 1 else highest
    return weights.argmax(axis=1) * SHADES + np.rint(sureness * (SHADES - 1)).astype(np.int64)


def visible(outline: Outline, pieces: Pieces) -> Pieces:
    """Drops the pieces that are too short to see, and joins those that continue one another."""
    start, stop = outline.step(pieces.start), outline.step(pieces.stop)
    kept = np.flatnonzero(stop > start)
    branch, ink = pieces.branch[kept], pieces.ink[kept]
    opens = np.ones(len(kept), bool)
    opens[1:] = (
        (start[kept[1:]] != stop[kept[:-1]]) | (np.diff(outline.row[branch]) != 0) | (np.diff(ink) != 0)
    )
    return Pieces(branch[opens], pieces.start[kept[opens]], pieces.stop[kept[np.roll(opens, -1)]], ink[opens])
