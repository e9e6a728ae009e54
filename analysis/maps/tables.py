"""The tables of one trait. Reports, JSON and exports are all made from these."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from hpcsimmap.analysis.maps.intervals import describe_draws
from hpcsimmap.analysis.maps.mapped_trait import MappedTrait
from hpcsimmap.analysis.maps.model_runs import ModelRuns, by_model
from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.table import Table
from hpcsimmap.data.variables import variable_names


class TraitSummary(MappedTrait):
    """Each table prints, iterates as rows, and converts with `to_pandas()`."""

    @cached_property
    def runs(self) -> list[ModelRuns]:
        return by_model(self.inferences)

    def draws(self) -> Table:
        """One row for each map: its changes of each kind and in all, and its share of time in each state."""
        names, values = self._variable_draws()
        counts = len(names) - len(self.states)
        columns = [*values[:, :counts].T.astype(np.int64), *values[:, counts:].T]
        numbers = {"map": np.arange(1, len(self) + 1), "tree": self.tree_numbers}
        return Table(numbers | dict(zip(names, columns, strict=True)))

    @cached_property
    def tree_numbers(self) -> Ints:
        """The tree of each map, counted from 1 among those that were mapped."""
        trees = [inference.tree + 1 for inference in self.inferences] or [1]
        return np.repeat(trees, [inference.maps for inference in self.inferences] or len(self))

    def variables(self, level: float = 0.95) -> Table:
        """The mean, median, equal-tailed interval and HPD interval of each variable of `draws`."""
        names, values = self._variable_draws()
        return Table({"variable": names, **describe_draws(values, level)})

    def total_changes(self, level: float = 0.95) -> dict[str, float]:
        """The row of `variables` for all changes."""
        described = describe_draws(self.changes.sum(axis=(1, 2))[:, None], level)
        return {name: float(values[0]) for name, values in described.items()}

    def _variable_draws(self) -> tuple[list[str], Floats]:
        changes = self.changes[:, ~np.eye(len(self.states), dtype=bool)]
        shares = self.dwell / self.dwell.sum(axis=1, keepdims=True)
        return variable_names(self.states), np.column_stack([changes, changes.sum(axis=1), shares])

    @cached_property
    def internal_nodes(self) -> Ints:
        return np.flatnonzero(~self.tree.is_tip)

    @cached_property
    def uncertain_tips(self) -> Ints:
        """The tips whose state was not given, or else those whose state differs among the maps."""
        tips = self.tree.tips
        return tips[~self.trait.known if self.trait else self.node_probabilities[tips].max(axis=1) < 1]

    def clades(self, nodes: Ints) -> dict[str, Any]:
        """Columns that identify nodes. A node is the common ancestor of its first and last tips.

        `ape_node` is its number in R's ape and phytools, for the tree as Newick.
        """
        tree = self.tree
        before, through = np.searchsorted(tree.tips, nodes), np.searchsorted(tree.tips, tree.end[nodes])
        is_tip = tree.end[nodes] == nodes + 1
        return {
            "node": nodes,
            "ape_node": np.where(is_tip, before, len(tree.tips) + nodes - before) + 1,
            "label": [tree.labels[node] for node in nodes.tolist()],
            "tips": through - before,
            "first_tip": [tree.tip_labels[tip] for tip in before.tolist()],
            "last_tip": [tree.tip_labels[tip - 1] for tip in through.tolist()],
            "support": self.support[nodes],
        }

    def nodes(self, nodes: Ints | None = None) -> Table:
        """The probability of each state at these nodes; by default, at all internal nodes."""
        nodes = self.internal_nodes if nodes is None else np.asarray(nodes)
        return self._with_probabilities(self.clades(nodes), nodes)

    def tips(self, nodes: Ints | None = None) -> Table:
        """The probability of each state at these tips; by default, at the unknown and ambiguous ones."""
        nodes = self.uncertain_tips if nodes is None else np.asarray(nodes)
        return self._with_probabilities({"tip": [self.tree.labels[node] for node in nodes.tolist()]}, nodes)

    def _with_probabilities(self, columns: dict[str, Any], nodes: Ints) -> Table:
        shares = {f"p:{state}": self.node_probabilities[nodes, i] for i, state in enumerate(self.states)}
        return Table(
            columns | shares, dict.fromkeys(["support", *shares], ".3f") | {"node": "d", "ape_node": "d"}
        )

    def branches(self) -> Table:
        """Each branch, named by the node below it, with its mean number of changes."""
        nodes = np.arange(1, self.tree.node_count)
        shape = {"parent": self.tree.parent[1:], "length": self.tree.length[1:], "depth": self.tree.depth[1:]}
        return Table(self.clades(nodes) | shape | {"changes": self.branch_changes[1:]})

    def rates(self, level: float = 0.95) -> Table:
        """Each model's rates, from and to, over all its maps."""
        return Table.from_rows(row for runs in self.runs if runs.maps for row in runs.rates(level))

    def models(self) -> Table:
        """Each model's weight and maps. Over a tree sample, AIC and weight are means."""
        return Table.from_rows((runs.ranking() for runs in self.runs), {"aic": ".2f", "weight": ".3f"})

    def convergence(self) -> Table:
        """Each model's sampler, with its worst R-hat and effective sample size over the trees."""
        rows = (runs.convergence() for runs in self.runs if runs.samplers)
        return Table.from_rows(rows, {"r_hat": ".3f", "ess": ",.0f"})
