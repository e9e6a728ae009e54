"""The contents of exports: tidy tables, in blocks of rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from hpcsimmap.analysis.maps.tables import TraitSummary

Columns = dict[str, Any]
_NODES_AT_ONCE = 50_000


def nodes(trait: TraitSummary) -> Iterator[Columns]:
    """A row for each node, tips included, and each state."""
    states = len(trait.states)
    for start in range(0, trait.tree.node_count, _NODES_AT_ONCE):
        chosen = np.arange(start, min(start + _NODES_AT_ONCE, trait.tree.node_count))
        yield trait.clades(np.repeat(chosen, states)) | {
            "state": trait.states * len(chosen),
            "probability": trait.node_probabilities[chosen].ravel(),
        }


def branches(trait: TraitSummary) -> Iterator[Columns]:
    yield dict(trait.branches().columns)


def changes(trait: TraitSummary) -> Iterator[Columns]:
    """A row for each change of each map. Its `node` and `depth` are on that map's own tree."""
    states, first = np.array(trait.states, object), 0
    for maps in trait.blocks():
        tree, numbers = maps.tree, np.repeat(np.arange(first, first + len(maps)), np.diff(maps.offsets))
        yield {
            "map": numbers + 1,
            "tree": trait.tree_numbers[numbers],
            "node": maps.branch,
            "position": maps.position,
            "depth": tree.depth[tree.parent[maps.branch]] + maps.position * tree.length[maps.branch],
            "from": states[maps.source],
            "to": states[maps.target],
        }
        first += len(maps)


def maps(trait: TraitSummary) -> Iterator[Columns]:
    """A row for each map and variable."""
    variables = dict(trait.draws().columns)
    numbers, trees = variables.pop("map"), variables.pop("tree")
    for name, values in variables.items():
        yield {"map": numbers, "tree": trees, "variable": [name] * len(values), "value": values}


def rates(trait: TraitSummary) -> Iterator[Columns]:
    yield {name: np.array(cells) for name, cells in trait.rates().columns.items()}


def rows_of(trait: TraitSummary, table: str) -> Iterator[Columns]:
    """The table that one of the functions above makes, with the trait's name in a first column."""
    tables = {make.__name__: make for make in (nodes, branches, changes, maps, rates)}
    for columns in tables[table](trait):
        yield {"trait": [trait.name] * len(next(iter(columns.values()))), **columns}
