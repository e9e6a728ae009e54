"""A tree and a trait loaded into the kernels, whose failures it turns into messages."""

from __future__ import annotations

import threading
from functools import cached_property

import numpy as np

from hpcsimmap.data.arrays import Floats
from hpcsimmap.data.model import Model
from hpcsimmap.data.trait import Trait
from hpcsimmap.data.tree import Tree
from hpcsimmap.errors import InputError, listing
from hpcsimmap.inference.zero_lengths import separate_conflicts
from hpcsimmap.kernels import topology
from hpcsimmap.kernels.descent import Descent
from hpcsimmap.kernels.pruning import Impossible, Pruning, TooFast
from hpcsimmap.kernels.sampler import Sampler
from hpcsimmap.kernels.surface import Surface
from hpcsimmap.kernels.transition import MAX_JUMPS

MAX_FREE_RATES = 1_000
#: Nodes times states. Each cell costs 40 bytes.
MAX_CELLS = 400_000_000
FAULTS = (Impossible, TooFast)


class Engine:
    """`trait` is the matched trait, over the model's states. Not to be shared among threads."""

    def __init__(self, tree: Tree, matched: Trait, model: Model) -> None:
        states, classes, root = model.states, model.rate_classes, model.root
        if tree.total_length == 0:
            raise InputError("every branch of the tree has length 0; give it lengths, or use unit lengths")
        if tree.node_count * len(states) * classes > MAX_CELLS:
            raise InputError(f"nodes times states is past the limit of {MAX_CELLS:,}; use fewer of either")
        self.tree, self.matched, self.trait = tree, matched, matched.with_states(states)
        self.classes, self.root = classes, root
        self.length, self.notes = separate_conflicts(tree, self.trait)
        self.pruning = Pruning(tree.parent, tree.end, self.length, self.trait.likelihood, classes, root)

    @cached_property
    def descent(self) -> Descent:
        return Descent(self.pruning)

    @cached_property
    def sampler(self) -> Sampler:
        return Sampler(self.pruning)

    @cached_property
    def longest(self) -> float:
        return float(self.length.max())

    @cached_property
    def parsimony(self) -> int:
        return topology.parsimony(self.tree.parent, self.tree.tips, self.trait.likelihood)

    def parsimony_rate(self, model: Model) -> float:
        """The one value of all the model's rates that would make the parsimony changes, and at least one."""
        return max(self.parsimony, 1) / (self.tree.total_length * model.weight_sum)

    def surface(self, model: Model) -> Surface:
        if model.parameter_count > MAX_FREE_RATES:
            raise InputError(
                f"the {model.name} model has {model.parameter_count:,} free rates and the limit is "
                f"{MAX_FREE_RATES:,}; use one with fewer, such as ER"
            )
        return Surface(self.descent, model.index, model.weights, self.tree.total_length)

    def log_likelihood_if_valid(self, Q: Floats) -> float | None:
        """None unless Q is exactly a rate matrix of the right size."""
        try:
            return self.pruning.log_likelihood(Q)
        except FAULTS as fault:
            raise self.explain(fault) from None

    def log_likelihood(self, Q: Floats) -> float:
        if (value := self.log_likelihood_if_valid(Q)) is None:
            raise InputError("a rate is negative or not finite; use rates of 0 or more")
        return value

    def explain(self, fault: Exception) -> InputError:
        if isinstance(fault, TooFast):
            return InputError(
                f"the rates are too fast for this tree: over {MAX_JUMPS:,} changes on its longest branch; "
                "check that rates, prior and branch lengths are in the same unit"
            )
        tree, node = self.tree, self.pruning.dead_end()
        first, last = np.searchsorted(tree.tips, [node, tree.end[node]])
        telling = np.flatnonzero(~(self.trait.likelihood[first:last] == 1).all(axis=1)) + first
        states, likeliest = self.trait.states, self.trait.likelihood[telling].argmax(axis=1)
        # One tip of each state comes first, since the list is cut short.
        order = np.lexsort([~np.isin(np.arange(len(telling)), np.unique(likeliest, return_index=True)[1])])
        tips = [f"{tree.tip_labels[telling[i]]} ({states[likeliest[i]]})" for i in order]
        return InputError(
            f"the model rules out the data: no history{'' if node else ' from this root'} gives the tips "
            f"{listing(tips)}; allow more kinds of change{'' if node else ', or another root'}"
        )


class _Recent(threading.local):
    """Loops over likelihoods, and the methods of a study, come back with the same data."""

    engine: Engine | None = None


_recent = _Recent()


def engine_of(tree: Tree, matched: Trait, model: Model) -> Engine:
    engine = _recent.engine
    if (
        engine is None
        or engine.tree is not tree
        or engine.matched is not matched
        or (engine.trait.states, engine.classes, engine.root)
        != (model.states, model.rate_classes, model.root)
    ):
        engine = _recent.engine = None  # frees the old one's memory first
        engine = _recent.engine = Engine(tree, matched, model)
    return engine
