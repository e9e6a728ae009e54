"""Histories of a trait on one tree, each stored as its root state and its changes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.rates import Rates
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import counted, listing
from hpcsimmap.kernels import histories


@dataclass(frozen=True, eq=False, repr=False)
class Maps:
    """Histories on one tree. The changes of map i are rows `offsets[i]` to `offsets[i + 1] - 1`.

    Within a map, changes are sorted by `branch` and then by `position`, the fraction of the branch
    from its rootward end. `root`, `source` and `target` (uint8) index `states`; `offsets` is int64 and
    `branch` int32. Under a hidden-rate model, `hidden` holds the same histories by rate class.
    `notes` holds what a reader of the results should be told.
    """

    tree: Tree
    states: tuple[str, ...]
    root: Ints
    offsets: Ints
    branch: Ints
    position: Floats
    source: Ints
    target: Ints
    rates: Rates | None = None
    hidden: Maps | None = None
    notes: tuple[str, ...] = ()

    @cached_property
    def _tally(self) -> tuple[Ints, Floats]:
        return histories.tally(
            self.tree.length,
            self.tree.length_below,
            len(self.states),
            self.root,
            self.offsets,
            self.branch,
            self.position,
            self.source,
            self.target,
        )

    @property
    def changes(self) -> Ints:
        """(maps, from, to): the number of changes of each kind."""
        return self._tally[0]

    @property
    def dwell(self) -> Floats:
        """(maps, states): the branch length spent in each state."""
        return self._tally[1]

    @cached_property
    def node_counts(self) -> Ints:
        """(nodes, states): how many maps have each node in each state."""
        return histories.count_node_states(
            self.tree.parent, len(self.states), self.root, self.branch, self.source, self.target
        )

    @cached_property
    def node_probabilities(self) -> Floats:
        """(nodes, states): the share of maps that have each node in each state."""
        return self.node_counts / len(self)

    def lumped(self, states: Sequence[str], lump: Ints) -> Maps:
        """These maps with state i renamed `states[lump[i]]`, less the changes that this makes silent."""
        lump = lump.astype(np.uint8)
        source, target = lump[self.source], lump[self.target]
        kept = np.flatnonzero(source != target)
        return replace(
            self,
            states=tuple(states),
            root=lump[self.root],
            offsets=np.searchsorted(kept, self.offsets),
            branch=self.branch[kept],
            position=self.position[kept],
            source=source[kept],
            target=target[kept],
            hidden=self,
        )

    def __len__(self) -> int:
        return len(self.root)

    def __getitem__(self, number: int) -> History:
        number = range(len(self))[number]
        rows = slice(*self.offsets[number : number + 2])
        return History(
            self.tree,
            self.states,
            int(self.root[number]),
            self.branch[rows],
            self.position[rows],
            self.source[rows],
            self.target[rows],
        )

    def __iter__(self) -> Iterator[History]:
        return (self[number] for number in range(len(self)))

    def __repr__(self) -> str:
        title = (
            f"Maps({counted(len(self), 'map')} on {counted(len(self.tree.tips), 'tip')}, states "
            f"{listing(self.states)}, {len(self.branch) / len(self):.4g} changes on average)"
        )
        unconverged = self.rates and self.rates.convergence and not self.rates.convergence.converged
        return "\n".join(
            [title, *["The sampler of the rates did not converge."] * bool(unconverged), *self.notes]
        )


def concatenate(parts: Sequence[Maps]) -> Maps:
    """The histories of several sets, all on one tree and in the same states. Several lose their rates."""
    if len(parts) == 1:
        return parts[0]
    offsets = np.cumsum(np.concatenate([[0], *(np.diff(part.offsets) for part in parts)]))
    names = "root", "branch", "position", "source", "target"
    root, branch, position, source, target = (
        np.concatenate([getattr(part, name) for part in parts]) for name in names
    )
    return Maps(parts[0].tree, parts[0].states, root, offsets, branch, position, source, target)


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """One map. The columns are those of `Maps`."""

    tree: Tree
    states: tuple[str, ...]
    root: int
    branch: Ints
    position: Floats
    source: Ints
    target: Ints

    @cached_property
    def as_maps(self) -> Maps:
        root, offsets = np.array([self.root], np.uint8), np.array([0, len(self.branch)], np.int64)
        columns = self.branch, self.position, self.source, self.target
        return Maps(self.tree, self.states, root, offsets, *columns)

    @property
    def changes(self) -> Ints:
        """(from, to): the number of changes of each kind."""
        return self.as_maps.changes[0]

    @property
    def dwell(self) -> Floats:
        """The branch length spent in each state."""
        return self.as_maps.dwell[0]

    @cached_property
    def node_states(self) -> Ints:
        """The state at each node, as an index into `states`."""
        return self.as_maps.node_counts.argmax(axis=1)

    def __repr__(self) -> str:
        return f"History(root {self.states[self.root]}, {counted(len(self.branch), 'change')})"
