"""What can be computed without sampling, under one rate matrix."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.matching import TraitLike, match
from hpcsimmap.data.model import Model
from hpcsimmap.data.trait import Trait
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError, listing
from hpcsimmap.inference.engine import Engine, engine_of
from hpcsimmap.inference.fitting import RatesLike, as_rates
from hpcsimmap.kernels import topology
from hpcsimmap.models import RootLike
from hpcsimmap.models.given import ROOT_RULES, free_model


@dataclass(frozen=True, eq=False, repr=False)
class Expectations:
    """Means over all histories, given the data: (nodes, states), (from, to) and (states,).

    Under a hidden-rate model, `hidden` holds the same by rate class.
    """

    states: tuple[str, ...]
    node_probabilities: Floats
    changes: Floats
    dwell: Floats
    log_likelihood: float
    hidden: Expectations | None = None

    def __repr__(self) -> str:
        return (
            f"Expectations(states {listing(self.states)}, {self.changes.sum():.4g} changes, "
            f"log-likelihood {self.log_likelihood:.4f})"
        )


def log_likelihood(
    tree: Tree, trait: TraitLike, Q: RatesLike, root: RootLike | None = None, *, rate_classes: int = 1
) -> float:
    """Q is a matrix in the order of the trait's states, or a fit. The root is "equal", or the fit's own."""
    return _pruned(tree, match(tree, trait), Q, root, rate_classes)[1]


def expectations(
    tree: Tree, trait: TraitLike, Q: RatesLike, root: RootLike | None = None, *, rate_classes: int = 1
) -> Expectations:
    """Exact node probabilities, and the expected changes of each kind and time in each state."""
    engine, value = _pruned(tree, match(tree, trait), Q, root, rate_classes)
    states, classes = engine.trait.states, engine.classes
    nodes, changes, dwell = engine.descent.expectations()
    if classes == 1:
        return Expectations(states, nodes, changes, dwell, value)
    k = len(states)
    observed = changes.reshape(classes, k, classes, k).sum(axis=(0, 2))
    observed[range(k), range(k)] = 0
    rows = as_rates(Q, states, root, rate_classes).model.hidden_states
    return Expectations(
        states,
        nodes.reshape(-1, classes, k).sum(axis=1).clip(max=1),
        observed,
        dwell.reshape(classes, k).sum(axis=0),
        value,
        Expectations(rows, nodes, changes, dwell, value),
    )


def parsimony(tree: Tree, trait: TraitLike) -> int:
    """The fewest changes that explain the tips."""
    return topology.parsimony(tree.parent, tree.tips, match(tree, trait).likelihood)


def _pruned(
    tree: Tree, matched: Trait, Q: RatesLike, root: RootLike | None, classes: int
) -> tuple[Engine, float]:
    # On a small tree, checking Q in Python would cost more than pruning does.
    if type(Q) is np.ndarray and (root is None or (type(root) is str and root in ROOT_RULES)):
        model = free_model(matched.states, root or "equal", classes)
        if Q.shape == model.index.shape:
            engine = engine_of(tree, matched, model)
            if (value := engine.log_likelihood_if_valid(Q)) is not None:
                return engine, value
    rates = as_rates(Q, matched.states, root, classes)
    if len(rates.values) != 1:
        raise InputError(f"these are {len(rates.values):,} sets of rates; give one, as in rates.take([0])")
    engine = engine_of(tree, matched, rates.model)
    return engine, engine.log_likelihood(_matrix(rates.model, *rates.values[0].tolist()))


@lru_cache(maxsize=4)
def _matrix(model: Model, *values: float) -> Floats:
    """The replicates of a study come with the same true rates."""
    return model.Q(np.array(values))
