"""What a result of `map` stores. docs/output.md describes it for readers without this package.

The header holds the plan. A task adds one row to `blocks` for each model of its trait, and that row
says how many rows of each other table are the block's. States are rows of the model's Q.

    blocks   trait, tree, model                numbers into the plan
             maps, changes, draws, rates       row counts
             weight, aic, unbounded, notes     as in `Inference`; lists are JSON
             prior_shape, prior_rate           NaN without a prior
             sampler, chains, iterations, r_hat, ess, converged     sampler is "" without one
    maps     root, changes
    changes  branch, position, source, target
    draws    log_likelihood                    one for each map, or one for the whole block
    rates    value                             draw by draw
"""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpcsimmap.data.maps import Maps
from hpcsimmap.data.model import Model
from hpcsimmap.data.plan import Inference, Plan, Subject
from hpcsimmap.data.rates import Convergence, GammaPrior, Rates
from hpcsimmap.data.trait import Trait
from hpcsimmap.data.tree import Tree
from hpcsimmap.store.format import Tables
from hpcsimmap.store.pieces import concatenated

KIND = "maps"

#: The tables of which each block owns a run of rows, and their columns.
RUNS: dict[str, dict[str, type]] = {
    "maps": {"root": np.uint8, "changes": np.int64},
    "changes": {"branch": np.int32, "position": np.float64, "source": np.uint8, "target": np.uint8},
    "draws": {"log_likelihood": np.float64},
    "rates": {"value": np.float64},
}
_NO_SAMPLER = {
    "sampler": "",
    "chains": 0,
    "iterations": 0,
    "r_hat": math.nan,
    "ess": math.nan,
    "converged": True,
}


def pack_plan(plan: Plan) -> dict[str, Any]:
    """The header. The summary tree, if there is one, follows the others."""
    trees = [*plan.trees, *([plan.summary_tree] if plan.summary_tree else [])]
    labels = list(chain.from_iterable(tree.labels for tree in trees))
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    description = {
        "maps": plan.maps,
        "seed": plan.seed,
        "trees": len(plan.trees),
        "notes": plan.notes,
        "traits": [_pack_subject(subject) for subject in plan.subjects],
    }
    return {
        "plan": json.dumps(description, ensure_ascii=False),
        "tree_name": np.array([tree.name for tree in trees], object),
        "tree_nodes": np.array([tree.node_count for tree in trees]),
        "node_parent": np.concatenate([tree.parent for tree in trees]),
        "node_length": np.concatenate([tree.length for tree in trees]),
        "node_label": np.fromiter(map(numbers.__getitem__, labels), np.int32, len(labels)),
        "labels": np.array(list(numbers), object),
        "tip_likelihood": np.hstack([subject.trait.likelihood for subject in plan.subjects]),
    }


def unpack_plan(header: Mapping[str, Any]) -> Plan:
    description, pool = json.loads(header["plan"]), header["labels"]
    ends = np.cumsum(header["tree_nodes"])[:-1]
    parents, lengths, numbers = (
        np.split(header[f"node_{part}"], ends) for part in ("parent", "length", "label")
    )
    labels = (pool[own].tolist() for own in numbers)
    trees = list(map(Tree, parents, lengths, labels, header["tree_name"]))
    widths = [len(stored["states"]) for stored in description["traits"]]
    likelihoods = np.hsplit(header["tip_likelihood"], np.cumsum(widths)[:-1])
    subjects = [
        _unpack_subject(stored, trees[0].tip_labels, likelihood)
        for stored, likelihood in zip(description["traits"], likelihoods, strict=True)
    ]
    summary_tree = trees.pop() if len(trees) > description["trees"] else None
    return Plan(trees, subjects, description["maps"], description["seed"], summary_tree, description["notes"])


def _pack_subject(subject: Subject) -> dict[str, Any]:
    trait, rates = subject.trait, subject.rates
    return {
        "name": trait.name,
        "source": trait.source,
        "states": trait.states,
        "notes": trait.notes,
        "models": [asdict(model) | {"index": model.index.tolist()} for model in subject.models],
        "rates": rates.values[0].tolist() if isinstance(rates, Rates) else rates,
        "prior": subject.prior and asdict(subject.prior),
    }


def _unpack_subject(stored: Mapping[str, Any], tips: Sequence[str], likelihood: NDArray[Any]) -> Subject:
    trait = Trait(tips, stored["states"], likelihood, stored["name"], stored["source"], stored["notes"])
    models = tuple(map(_unpack_model, stored["models"]))
    rates = stored["rates"]
    if not isinstance(rates, str):
        rates = Rates("given", models[0], np.array([rates]), np.array([math.nan]))
    return Subject(trait, models, rates, stored["prior"] and GammaPrior(**stored["prior"]))


def _unpack_model(stored: Mapping[str, Any]) -> Model:
    root: Any = stored["root"] if isinstance(stored["root"], str) else tuple(stored["root"])
    index = np.array(stored["index"], np.int32)
    return Model(stored["name"], tuple(stored["states"]), index, root, stored["rate_classes"])


def pack_block(task: int, trait: int, model: int, inference: Inference, maps: Maps | None) -> Tables:
    """The rows for some of an inference's maps, which may be none."""
    runs: Tables = {table: {name: np.empty(0, kind) for name, kind in RUNS[table].items()} for table in RUNS}
    if maps is not None:
        assert maps.rates is not None
        histories = maps.hidden or maps
        runs = {
            "maps": {"root": histories.root, "changes": np.diff(histories.offsets)},
            "changes": {name: getattr(histories, name) for name in RUNS["changes"]},
            "draws": {"log_likelihood": maps.rates.log_likelihood},
            "rates": {"value": maps.rates.values.ravel()},
        }
    rates = inference.rates
    shape, rate = (rates and rates.prior) or (math.nan, math.nan)
    counts = {table: len(next(iter(columns.values()))) for table, columns in runs.items()}
    row = {
        "task": task,
        "trait": trait,
        "tree": inference.tree,
        "model": model,
        **counts,
        "weight": float(inference.weight),
        "aic": float(inference.aic),
        "unbounded": json.dumps(inference.unbounded, ensure_ascii=False),
        "notes": json.dumps(inference.notes, ensure_ascii=False),
        "prior_shape": float(shape),
        "prior_rate": float(rate),
        **(asdict(rates.convergence) if rates and rates.convergence else _NO_SAMPLER),
    }
    blocks = {name: np.array([cell], object if isinstance(cell, str) else None) for name, cell in row.items()}
    return {"blocks": blocks} | {
        table: {"task": np.full(counts[table], task, np.int32), **columns} for table, columns in runs.items()
    }


def join_blocks(blocks: Sequence[Tables]) -> Tables:
    return {table: concatenated([block[table] for block in blocks]) for table in blocks[0]}


def unpack_rates(subject: Subject, block: Mapping[str, Any], runs: Tables) -> Rates:
    """`block` is a row of `blocks`, and `runs` holds rows of `draws` and `rates` that go with it."""
    model, log_likelihood = subject.models[block["model"]], runs["draws"]["log_likelihood"]
    return Rates(
        subject.method,
        model,
        runs["rates"]["value"].reshape(len(log_likelihood), model.parameter_count),
        log_likelihood,
        None if math.isnan(block["prior_shape"]) else (block["prior_shape"], block["prior_rate"]),
        Convergence(*(block[field.name] for field in fields(Convergence))) if block["sampler"] else None,
    )


def unpack_inference(subject: Subject, block: Mapping[str, Any], maps: int, rates: Rates | None) -> Inference:
    unbounded, notes = (tuple(json.loads(block[name])) for name in ("unbounded", "notes"))
    model = subject.models[block["model"]]
    return Inference(block["tree"], model, maps, rates, block["weight"], block["aic"], unbounded, notes)


def unpack_maps(tree: Tree, subject: Subject, block: Mapping[str, Any], runs: Tables) -> Maps:
    rates = unpack_rates(subject, block, runs)
    offsets = np.concatenate([[0], np.cumsum(runs["maps"]["changes"])])
    changes: Mapping[str, Any] = runs["changes"]
    maps = Maps(tree, rates.model.hidden_states, runs["maps"]["root"], offsets, **changes, rates=rates)
    return subject.observed(maps)
