"""`check`: a study made from a result of `map`, with one condition for each trait.

A replicate takes the tree and the rates behind one of the user's maps, simulates a trait, observes each tip
as sharply as she did, and repeats her analysis.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from hpcsimmap.data.arrays import Floats, Ints
from hpcsimmap.data.maps import Maps, concatenate
from hpcsimmap.data.matching import match
from hpcsimmap.data.plan import Inference, Plan, Subject
from hpcsimmap.data.trait import Trait
from hpcsimmap.errors import InputError
from hpcsimmap.inference.exact import parsimony
from hpcsimmap.inference.simulation import simulate
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.mapping.drawing import draw, infer
from hpcsimmap.store import study_layout
from hpcsimmap.store.maps_reader import MapsReader
from hpcsimmap.store.reader import Result
from hpcsimmap.studies.condition import Condition, site_counts
from hpcsimmap.studies.methods import Method
from hpcsimmap.studies.replicate import Replicate, varying
from hpcsimmap.studies.study import MAX_REPLICATES, Study

#: A replicate draws as many maps as she did, up to the first number; fewer if there are many states.
MOST_MAPS, MOST_COUNTS, FEWEST_MAPS = 500, 40_000, 40


def check_study(result: Result, replicates: int, seed: int, traits: Sequence[str] | None = None) -> Study:
    reader = MapsReader(result)
    if not result.complete:
        raise InputError(f"{result.path} is unfinished; run its command again, and then check it")
    if replicates > MAX_REPLICATES:
        raise InputError(f"{replicates:,} replicates are past the limit of {MAX_REPLICATES:,}; ask for fewer")
    reader.require(traits or ())
    numbers = [reader.traits[name] for name in dict.fromkeys(traits or reader.traits)]
    conditions = [_condition(reader.plan, reader.plan.subjects[n], reader.inferences(n)) for n in numbers]
    settings = {"maps checked": result.description.fingerprint}
    return Study("check", replicates, seed, conditions, settings, checked=result.path.name)


def _condition(plan: Plan, subject: Subject, inferences: Sequence[Inference]) -> Condition:
    if any(model.states != subject.states for model in subject.models):
        raise InputError(
            f"the models of {subject.trait.name} have different states, so one cannot analyse what another "
            "simulates; map each model alone and check that"
        )
    trait = subject.trait.with_states(subject.states)
    tip_counts = trait.tip_counts.tolist()
    scores = [parsimony(tree, trait) for tree in plan.trees]
    observed = study_layout.Observed(round(float(np.mean(scores))), tip_counts)

    method = _method(subject, plan.maps)
    internal_nodes = max(tree.node_count - len(tree.tips) for tree in plan.trees)
    layout = study_layout.Condition(
        {"trait": trait.name},
        subject.states,
        *site_counts(internal_nodes, int((~trait.known).sum())),
        [method.layout],
        observed=observed,
    )
    simulator = _Simulator(plan, trait, [inference for inference in inferences if inference.maps])
    varies = np.count_nonzero(tip_counts) > 1
    return Condition(partial(varying, simulator.draw) if varies else simulator.draw, [method], layout)


@dataclass(frozen=True)
class _Simulator:
    plan: Plan
    trait: Trait
    inferences: Sequence[Inference]

    @cached_property
    def _ends(self) -> Ints:
        return np.cumsum([inference.maps for inference in self.inferences])

    def draw(self, stream: Stream) -> Replicate:
        which_map, which_rates = stream.uniforms(2)
        inference = self.inferences[self._ends.searchsorted(which_map * self._ends[-1])]
        tree, rates = self.plan.trees[inference.tree], inference.rates
        assert rates is not None
        history = simulate(tree, rates.take([int(which_rates * len(rates.values))]), seed=stream)
        node_states = history.node_counts.argmax(axis=1)
        hers = match(tree, self.trait)
        trait = Trait(hers.tips, hers.states, observe_alike(hers.likelihood, node_states[tree.tips], stream))
        return Replicate(tree, trait, np.flatnonzero(~hers.known), history, node_states)


def observe_alike(likelihood: Floats, true_states: Ints, stream: Stream) -> Floats:
    """Rotates each row so that the true state gets an entry drawn in proportion to its value.

    The rotated row is then exactly the likelihood of that observation, whether the tip was known, missing,
    ambiguous or given as probabilities.
    """
    k, running = likelihood.shape[1], likelihood.cumsum(axis=1)
    drawn = (running < (stream.uniforms(len(running)) * running[:, -1])[:, None]).sum(axis=1)
    return np.take_along_axis(likelihood, (np.arange(k) + (drawn - true_states)[:, None]) % k, axis=1)


def _method(subject: Subject, maps: int) -> Method:
    count = min(maps, MOST_MAPS, max(MOST_COUNTS // len(subject.states) ** 2, FEWEST_MAPS))
    model, analyse = subject.models[0], partial(_analyse, subject, count)
    if len(subject.models) > 1:  # there is no one set of rates to report
        name = " + ".join(each.label for each in subject.models)
        return Method(subject.method, "plug-in", replace(model, name=name), count, analyse)
    return Method(
        subject.method, "true" if subject.method == "given" else subject.method, model, count, analyse
    )


def _analyse(subject: Subject, count: int, replicate: Replicate, stream: Stream) -> Maps:
    tree, subject = replicate.tree, replace(subject, trait=replicate.trait)
    inferences = [each for each in infer(tree, subject, count, stream, diagnose=False) if each.maps]
    parts = [draw(tree, subject, each, range(each.maps), stream) for each in inferences]
    return parts[0] if len(subject.models) == 1 else replace(concatenate(parts), rates=None)
