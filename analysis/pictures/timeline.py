"""Counts lineages and changes through time, one block of maps after another, in bounded memory."""

from __future__ import annotations

import numpy as np

from hpcsimmap.analysis.maps.intervals import describe_draws
from hpcsimmap.analysis.pictures.time_scale import LEVEL, TimeScale
from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.maps import Maps
from hpcsimmap.data.tree import Tree
from hpcsimmap.kernels import drawing

MOMENTS, PERIODS = 150, 20
#: Intervals come from evenly spaced maps, at least this many if there are as many. Means come from all.
SAMPLE = 1_000
#: The maps that are counted at once fill at most this many cells.
CELLS = 2_000_000


class Spread:
    """The mean of all the rows that are added, and the 95% interval of an evenly spaced sample of them."""

    def __init__(self, *shape: int) -> None:
        self.count, self.stride = 0, 1
        self.total, self.sample = np.zeros(shape), np.empty((0, *shape))

    def add(self, rows: Floats | Ints) -> None:
        self.total += rows.sum(axis=0)
        sampled = rows[-self.count % self.stride :: self.stride]
        self.sample = np.concatenate([self.sample, sampled])
        self.count += len(rows)
        while len(self.sample) >= 2 * SAMPLE:
            self.sample, self.stride = self.sample[::2], 2 * self.stride

    @property
    def mean(self) -> Floats:
        return self.total / self.count

    @property
    def interval(self) -> Floats:
        summary = describe_draws(self.sample.reshape(len(self.sample), -1), 0.95)
        return np.reshape([summary["low"], summary["high"]], (2, *self.total.shape))


class Lineages:
    """`spread` is of the lineages in each state at the depths `moments`: (moments, states)."""

    def __init__(self, tree: Tree, states: tuple[str, ...]) -> None:
        self.scale, self.states = TimeScale.of(tree), states
        # The last moment is just short of the end, where no lineage is left.
        self.moments = np.linspace(0, (1 - 2 * LEVEL) * self.scale.height, MOMENTS)
        self.spread = Spread(MOMENTS, len(states))

    def add(self, maps: Maps) -> None:
        k, depth = len(self.states), self.scale.depths(maps.tree)
        node_step = np.searchsorted(self.moments, depth)
        change_step = np.searchsorted(self.moments, _change_depths(maps, depth))
        size = CELLS // (MOMENTS * k)
        for first in range(0, len(maps), size):
            root, offsets = maps.root[first : first + size], maps.offsets[first : first + size + 1]
            changes = offsets, maps.branch, change_step, maps.target
            self.spread.add(drawing.count_lineages(maps.tree.parent, node_step, MOMENTS, k, root, *changes))


class Changes:
    """`entered` (periods, states) sums the changes between `edges`, and `spread` is of their total.

    With `per_length`, a map's counts are divided by the branch length that its tree has in each period.
    """

    def __init__(self, tree: Tree, states: tuple[str, ...], per_length: bool) -> None:
        self.scale, self.states, self.per_length = TimeScale.of(tree), states, per_length
        self.edges = np.linspace(0, self.scale.height, PERIODS + 1)
        self.entered, self.spread = np.zeros((PERIODS, len(states))), Spread(PERIODS)

    def add(self, maps: Maps) -> None:
        k, depth = len(self.states), self.scale.depths(maps.tree)
        period = np.floor(_change_depths(maps, depth) / self.scale.height * PERIODS).astype(np.int64)
        inside = (period >= 0) & (period < PERIODS)
        number = np.repeat(np.arange(len(maps)), np.diff(maps.offsets))[inside]
        period, weight = period[inside], np.ones(PERIODS)
        if self.per_length:
            tops = depth[maps.tree.parent[1:]]
            reached = [(np.minimum(depth[1:], edge) - np.minimum(tops, edge)).sum() for edge in self.edges]
            length = np.diff(reached)
            weight = np.divide(1, length, out=np.zeros(PERIODS), where=length > 0)
        entered = np.bincount(period * k + maps.target[inside], minlength=PERIODS * k)
        self.entered += entered.reshape(PERIODS, k) * weight[:, None]
        totals = np.bincount(number * PERIODS + period, minlength=len(maps) * PERIODS)
        self.spread.add(totals.reshape(-1, PERIODS) * weight)


def _change_depths(maps: Maps, depth: Floats) -> Floats:
    top = depth[maps.tree.parent[maps.branch]]
    return top + maps.position * (depth[maps.branch] - top)
