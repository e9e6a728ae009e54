"""One cell of a study's grid: a way to make replicates, and the methods to run on them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from hpcsimmap.data.trait import Trait
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.store import study_layout
from hpcsimmap.studies.methods import Method, read_methods
from hpcsimmap.studies.observation import Observation, read_observation
from hpcsimmap.studies.replicate import Replicate, varying
from hpcsimmap.studies.section import Section
from hpcsimmap.studies.trees import TreeSource, read_tree_source
from hpcsimmap.studies.truth import Truth, read_truth

# A random sample of the nodes and hidden tips keeps a replicate's size from growing with its tree.
MAX_NODE_SITES = 100
MAX_TIP_SITES = 1_000


@dataclass(frozen=True)
class Condition:
    draw: Callable[[Stream], Replicate]
    methods: Sequence[Method]
    layout: study_layout.Condition


def site_counts(internal_nodes: int, hidden_tips: int) -> tuple[int, int]:
    return min(internal_nodes, MAX_NODE_SITES), min(hidden_tips, MAX_TIP_SITES)


def read_condition(study: Section, values: Mapping[str, Any]) -> Condition:
    trees = read_tree_source(study.section("tree"))
    truth = read_truth(study.section("truth"))
    observation = read_observation(study.section("observe", required=False), trees, truth.states)
    methods = read_methods(study.section("method", required=False), truth.states)
    sites = site_counts(trees.most_tips - 1, observation.most_hidden(trees.most_tips))
    layout = study_layout.Condition(
        values, truth.states, *sites, [method.layout for method in methods], truth.from_prior
    )
    draw = partial(_draw, trees, truth, observation)
    return Condition(partial(varying, draw) if observation.must_vary else draw, methods, layout)


def _draw(trees: TreeSource, truth: Truth, observation: Observation, stream: Stream) -> Replicate:
    tree = trees.draw(stream)
    history = truth.draw(tree, stream)
    node_states = history.node_counts.argmax(axis=1)
    tip_states = node_states[tree.tips]
    hidden = observation.hidden(tree, tip_states, stream)
    likelihood = truth.certainties.take(observation.scored(tip_states, len(truth.states), stream), 0)
    likelihood[hidden] = 1
    seen = observation.measured(tree, stream)
    return Replicate(seen, Trait(seen.tip_labels, truth.states, likelihood), hidden, history, node_states)
