"""The Python calls, beside phytools, castor and the C yardstick."""

from __future__ import annotations

import importlib
import sys
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import hpcsimmap as hs
from benchmarks.inputs import equal_rates, evolve, grow, save, unequal_rates
from benchmarks.measuring import allocated, duration, heading, in_r, ratio, row, scratch, seconds

PEERS = """
tree <- read_tree(file = "tree.nwk"); Q <- given$Q; k <- nrow(Q); maps <- given$maps
states_on <- function(tree) given$tips[as.integer(substring(tree$tip.label, 2))]  # tips are t1, t2, ...
tips <- states_on(tree)
dimnames(Q) <- list(1:k, 1:k)
prune <- function(marginals) asr_mk_model(tree, tips, k, transition_matrix = Q, root_prior = "flat",
  include_ancestral_likelihoods = marginals, check_input = FALSE)
found <- list(
  likelihood = seconds(function() prune(FALSE)),
  marginals = seconds(function() prune(TRUE)),
  fit = seconds(function() best_fit <<-
    fit_mk(tree, k, tips, rate_model = given$model, root_prior = "flat", check_input = FALSE)),
  read = seconds(function() read_tree(file = "tree.nwk")))
found$Q <- best_fit$transition_matrix
if (maps) {
  tree <- read.tree("tree.nwk")
  x <- to.matrix(setNames(as.character(states_on(tree)), tree$tip.label), rownames(Q))
  found$map <- seconds(function() make.simmap(tree, x, Q = Q, nsim = maps, message = FALSE)) / maps
}
"""
Case = tuple[hs.Tree, np.ndarray, str]


def usual(yardstick: Path | None) -> None:
    cases = {
        "100 × 2": (grow(100), equal_rates(2, 1), "ER"),
        "1,000 × 4, ARD": (grow(1000), unequal_rates(4), "ARD"),
        "10,000 × 2": (grow(10_000), equal_rates(2, 1), "ER"),
        "1,000 × 20": (grow(1000), equal_rates(20, 2), "ER"),
    }
    _table("Tips × states, on pure-birth trees", cases, yardstick)


def extremes(yardstick: Path | None) -> None:
    sizes = {
        "20 × 2": (grow(20), equal_rates(2, 1), "ER"),
        "1,000,000 × 2": (grow(1_000_000), equal_rates(2, 1), "ER"),
        "1,000 × 61": (grow(1000), equal_rates(61, 2), "ER"),
    }
    _table("The smallest and the largest", sizes, yardstick)
    tree, balanced = grow(1000), grow(1024, "balanced")
    shapes = {
        "balanced": (balanced, equal_rates(4, 1), "ER"),
        "caterpillar": (grow(1000, "caterpillar"), equal_rates(4, 1), "ER"),
        "one change": (tree, equal_rates(4, 1 / tree.total_length), "ER"),
        "ten on each branch": (balanced, equal_rates(4, 10 / balanced.length.max()), "ER"),
    }
    _table("Shapes and rates, at 1,000 tips and 4 states", shapes, yardstick)


def _table(title: str, cases: dict[str, Case], yardstick: Path | None) -> None:
    columns = [_column(*case, yardstick) for case in cases.values()]
    heading(title, "job", "peer", *cases)
    for job in columns[0]:
        row(*job, *(column[job] for column in columns))


def _column(tree: hs.Tree, Q: np.ndarray, model: str, yardstick: Path | None) -> dict[tuple[str, str], str]:
    trait, tips = evolve(tree, Q), len(tree.tips)
    with scratch() as folder:
        save(folder, tree, trait=trait)
        their_maps = 10 if tips * len(Q) < 5000 else 2 if tips < 50_000 else 0
        theirs = in_r(
            PEERS, folder, Q=Q, tips=trait.likelihood.argmax(axis=1) + 1, model=model, maps=their_maps
        )
        reading = seconds(lambda: hs.read_tree(folder / "tree.nwk"))
    twins = [hs.Trait(trait.tips, trait.states, trait.likelihood) for _ in range(2)]
    maps = 1000 if tips < 50_000 else 100
    mapping = seconds(lambda: hs.sample_maps(tree, trait, maps, rates=Q, seed=1).changes) / maps
    timed = {
        ("a map", "phytools"): (mapping, theirs.get("map")),
        ("a map", "C yardstick"): (mapping, yardstick and _floor_time(yardstick, tree, trait, Q, maps)),
        ("a likelihood", "castor"): (
            seconds(lambda: hs.log_likelihood(tree, trait, Q)),
            theirs["likelihood"],
        ),
        ("the first on new data", "castor"): (
            seconds(lambda: [hs.log_likelihood(tree, twin, Q) for twin in twins]) / 2,
            theirs["likelihood"],
        ),
        ("marginals and means", "castor"): (
            seconds(lambda: hs.expectations(tree, trait, Q)),
            theirs["marginals"],
        ),
        ("a fit", "castor"): (seconds(lambda: hs.fit(tree, trait, model).Q), theirs["fit"]),
        ("reading Newick", "castor"): (reading, theirs["read"]),
    }
    cells = {
        job: duration(ours) + (f", {ratio(peer / ours)}" if peer else "")
        for job, (ours, peer) in timed.items()
    }
    gain = hs.fit(tree, trait, model).log_likelihood - hs.log_likelihood(tree, trait, theirs["Q"])
    peak = allocated(lambda: hs.sample_maps(tree, twins[0], maps, rates=Q, seed=1).changes)
    return cells | {
        ("our optimum less theirs", "castor"): f"{gain:+.0e}",
        ("memory, for the maps", ""): f"{peak:,.1f} MB",
    }


@cache
def _floor(folder: Path, states: int) -> object:
    sys.path.append(str(folder))
    return importlib.import_module("floor").Floor(states)


def _floor_time(folder: Path, tree: hs.Tree, trait: hs.Trait, Q: np.ndarray, maps: int) -> float:
    floor, data = _floor(folder, len(Q)), np.ones((tree.node_count, len(Q)))
    data[tree.tips] = trait.likelihood
    floor.load(SimpleNamespace(parent=tree.parent, length=tree.length), data)
    return seconds(lambda: floor.maps(Q, maps)) / maps
