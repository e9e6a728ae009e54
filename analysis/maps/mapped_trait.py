"""The maps of one trait, reduced block by block to what tables and figures need."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hpcsimmap.analysis.maps.clades import Clades
from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.maps import History, Maps, concatenate
from hpcsimmap.data.plan import Inference
from hpcsimmap.data.trait import Trait
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError, counted, listing


@dataclass(frozen=True, eq=False)
class Tally:
    """One row for each map, and then one for each node of the summary tree.

    `holders` counts the maps whose tree has the node's clade; the other node columns are sums over them.
    """

    changes: Ints
    dwell: Floats
    holders: Ints
    node_counts: Ints
    branch_changes: Ints


@dataclass(frozen=True, eq=False, repr=False)
class MappedTrait:
    """Nodes are those of `tree`, the summary tree. `blocks()` reads the maps, each block on its own tree.

    `trait` has its rows in the order of the tips of `tree`; it is None for maps that came without one.
    """

    name: str
    states: tuple[str, ...]
    tree: Tree
    blocks: Callable[[], Iterator[Maps]]
    inferences: Sequence[Inference]
    trait: Trait | None = None

    @cached_property
    def tally(self) -> Tally:
        changes, dwell, nodes = [], [], self.tree.node_count
        holders, branch_changes = np.zeros((2, nodes), np.int64)
        node_counts = np.zeros((nodes, len(self.states)), np.int64)
        for maps in _coalesced(self.blocks()):
            changes.append(maps.changes)
            dwell.append(maps.dwell)
            ours, theirs = self._shared_nodes(maps.tree)
            holders[ours] += len(maps)
            node_counts[ours] += maps.node_counts[theirs]
            branch_changes[ours] += np.bincount(maps.branch, minlength=maps.tree.node_count)[theirs]
        return Tally(np.concatenate(changes), np.concatenate(dwell), holders, node_counts, branch_changes)

    @cached_property
    def _clades(self) -> Clades:
        return Clades(self.tree)

    def _shared_nodes(self, other: Tree) -> tuple[Ints | slice, Ints | slice]:
        if other is self.tree:
            return slice(None), slice(None)
        found = self._clades.find(other)
        return np.flatnonzero(found >= 0), found[found >= 0]

    @property
    def changes(self) -> Ints:
        """(maps, from, to): the number of changes of each kind."""
        return self.tally.changes

    @property
    def dwell(self) -> Floats:
        """(maps, states): the branch length spent in each state."""
        return self.tally.dwell

    @cached_property
    def node_probabilities(self) -> Floats:
        """(nodes, states), among the maps whose tree has the node's clade; NaN if none has."""
        return self.tally.node_counts / self._divisor[:, None]

    @property
    def branch_changes(self) -> Floats:
        """The mean number of changes on the branch that leads to each node's clade."""
        return self.tally.branch_changes / self._divisor

    @property
    def support(self) -> Floats:
        """The share of the maps whose tree has each node's clade."""
        return self.tally.holders / len(self)

    @property
    def _divisor(self) -> Floats:
        return np.where(self.tally.holders > 0, self.tally.holders, np.nan)

    @cached_property
    def by_class(self) -> Self:
        """The same maps with each state split by its hidden rate class."""
        models = [inference.model for inference in self.inferences if inference.maps]
        if not models or any(
            m.rate_classes == 1 or m.hidden_states != models[0].hidden_states for m in models
        ):
            raise InputError(
                f"the maps of {self.name} do not share a set of rate classes; "
                "draw them with one --rate-classes of 2 or more"
            )
        return replace(
            self,
            states=models[0].hidden_states,
            blocks=lambda: (maps.hidden for maps in self.blocks() if maps.hidden),
        )

    def __len__(self) -> int:
        return len(self.changes)

    def __getitem__(self, number: int) -> History:
        number = range(len(self))[number]
        blocks = self.blocks()
        while number >= len(maps := next(blocks)):
            number -= len(maps)
        return maps[number]

    def __iter__(self) -> Iterator[History]:
        return (history for maps in self.blocks() for history in maps)

    def __repr__(self) -> str:
        about = f"{self.name!r}, {counted(len(self), 'map')}, states {listing(self.states)}"
        return f"{type(self).__name__}({about})"


def _coalesced(blocks: Iterator[Maps]) -> Iterator[Maps]:
    """A block costs a pass over its tree, so those with fewer changes than nodes are joined."""
    waiting: list[Maps] = []
    changes = 0
    for maps in blocks:
        if waiting and (maps.tree is not waiting[0].tree or changes > maps.tree.node_count):
            yield concatenate(waiting)
            waiting, changes = [], 0
        waiting.append(maps)
        changes += len(maps.branch) + len(maps)
    yield concatenate(waiting)
