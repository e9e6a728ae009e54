"""The tasks of `map`: for each trait, for each tree, one or more chunks of maps."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from typing import Any

from hpcsimmap.data.matching import match
from hpcsimmap.data.plan import Inference, Plan, Subject
from hpcsimmap.data.rates import Rates
from hpcsimmap.errors import InputError
from hpcsimmap.inference.exact import parsimony
from hpcsimmap.inference.fitting import fit
from hpcsimmap.inference.search import SATURATED
from hpcsimmap.kernels.randomness import Stream
from hpcsimmap.mapping.drawing import draw, infer
from hpcsimmap.store import maps_layout as layout
from hpcsimmap.store.format import Tables
from hpcsimmap.store.reader import Result

#: About 40 MB of stored changes.
CHANGES_IN_A_TASK = 2_000_000
#: A task's maps, times their changes plus the cells of the tree; about a quarter of a second.
WORK_IN_A_TASK = 20_000_000


class MapJob:
    """A trait's maps depend on the seed and its name, not on which other traits are mapped with it."""

    kind = layout.KIND

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._chunks = [_chunk_count(plan, subject) for subject in plan.subjects]
        #: Each trait has this many tasks on each tree. One with fewer chunks leaves the last ones empty.
        self.grain = max(self._chunks)
        self.task_count = len(plan.subjects) * len(plan.trees) * self.grain
        # A rank takes tasks in rising order, so it infers the rates of a trait on a tree at most once.
        self._inferred = lru_cache(maxsize=1)(partial(_infer, plan))

    @cached_property
    def _header(self) -> dict[str, Any]:
        return layout.pack_plan(self.plan)

    def header(self) -> Mapping[str, Any]:
        return self._header

    def identity(self) -> Mapping[str, Any]:
        header, traits = self._header, json.loads(self._header["plan"])["traits"]
        trees = [header[name] for name in ("tree_nodes", "node_parent", "node_length", "node_label")]
        return {
            "trees": _digest(*trees, "\0".join(header["labels"]).encode()),
            "traits": _digest(
                header["tip_likelihood"], repr([(t["name"], t["states"]) for t in traits]).encode()
            ),
            "model or root": _digest(repr([trait["models"] for trait in traits]).encode()),
            "rates": _digest(repr([trait["rates"] for trait in traits]).encode()),
            "prior": traits[0]["prior"],
            "maps": self.plan.maps,
            "seed": self.plan.seed,
            "summary tree": self.plan.summary_tree is not None,
        }

    def dimensions(self) -> Mapping[str, Sequence[str]]:
        return {}

    def run(self, start: int, stop: int) -> Tables:
        blocks = [block for task in range(start, stop) for block in self._blocks(task)]
        return layout.join_blocks(blocks) if blocks else {}

    def _blocks(self, task: int) -> Iterator[Tables]:
        pair, chunk = divmod(task, self.grain)
        trait, tree = divmod(pair, len(self.plan.trees))
        if chunk >= self._chunks[trait]:
            return
        name, count = self.plan.subjects[trait].trait.name, self.plan.maps_on(tree)
        start, stop = (edge * count // self._chunks[trait] for edge in (chunk, chunk + 1))
        stream = Stream(self.plan.seed, name, tree, "maps", chunk)
        try:
            subject, inferences = self._inferred(trait, tree)
            for model, inference in enumerate(inferences):
                rows = range(max(start, 0), min(stop, inference.maps))
                maps = draw(self.plan.trees[tree], subject, inference, rows, stream) if rows else None
                told = replace(inference, tree=tree, notes=maps.notes if maps else ())
                yield layout.pack_block(task, trait, model, told, maps)
                start, stop = start - inference.maps, stop - inference.maps
        except InputError as error:
            where = f" on tree {tree + 1}" if len(self.plan.trees) > 1 else ""
            raise InputError(f"trait {name!r}{where}: {error}") from None


def _infer(plan: Plan, trait: int, number: int) -> tuple[Subject, list[Inference]]:
    tree, subject = plan.trees[number], plan.subjects[trait]
    subject = replace(subject, trait=match(tree, subject.trait))
    stream = Stream(plan.seed, subject.trait.name, number, "rates")
    return subject, infer(tree, subject, plan.maps_on(number), stream, diagnose=True)


def job_of(result: Result) -> MapJob:
    """The job that made a result, from the result alone."""
    return MapJob(layout.unpack_plan(result.require(layout.KIND).header))


def _chunk_count(plan: Plan, subject: Subject) -> int:
    """Every rank that takes a chunk infers the rates first, so if that is costly only memory splits maps."""
    tree, models, maps = plan.trees[0], subject.models, math.ceil(plan.maps / len(plan.trees))
    changes = 2.0 * parsimony(tree, subject.trait) + 1
    given = isinstance(subject.rates, Rates)
    if isinstance(subject.rates, Rates):
        changes = max(changes, float(subject.rates.overall[0]) * tree.total_length)
    elif subject.rates == "ml" and maps * SATURATED * tree.node_count > 10 * CHANGES_IN_A_TASK:
        # On a trait that is mostly noise, a fit can have far more changes than parsimony suggests.
        with suppress(InputError):  # its task reports it
            fits = [fit(tree, subject.trait, model).rates_for_maps for model in models]
            changes = max(changes, *(float(rates.overall[0]) * tree.total_length for rates in fits))
    tasks = maps * changes / CHANGES_IN_A_TASK
    if given or (len(models) == 1 and models[0].parameter_count == 1):
        pruned = tree.node_count * models[0].size if subject.rates == "bayes" else 0
        tasks = max(tasks, maps * (10 * changes + pruned) / WORK_IN_A_TASK)
    return min(math.ceil(tasks), maps)


def _digest(*parts: Any) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
