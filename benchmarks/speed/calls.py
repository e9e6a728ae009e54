"""The Python calls, beside phytools, castor and the C yardstick."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from functools import cache, partial
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import hpcsimmap as hs
from benchmarks.inputs import equal_rates, evolve, grow, save, unequal_rates, unloaded
from benchmarks.measuring import allocated, duration, heading, in_r, megabytes, ratio, row, scratch, seconds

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
  read = seconds(function() read_tree(file = "tree.nwk")),
  write = seconds(function() write_tree(tree, file = "copy.nwk", digits = 17)),
  table = seconds(function() with(read.csv("traits.csv"), factor(trait[match(tree$tip.label, species)]))))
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
    maps = 1000 if tips < 50_000 else 100
    new = cycle([unloaded(trait) for _ in range(2)])

    def drawn(trait: hs.Trait) -> object:
        return hs.sample_maps(tree, trait, maps, rates=Q, seed=1).changes

    def cell(work: Callable[[hs.Trait], object], peer: float | None, ours: float | None = None) -> str:
        ours = ours or seconds(partial(work, trait))
        peak = allocated(partial(work, unloaded(trait)))
        return ", ".join([duration(ours), *([ratio(peer / ours)] if peer else []), megabytes(peak)])

    with scratch() as folder:
        save(folder, tree, trait=trait)
        their_maps = 10 if tips * len(Q) < 5000 else 2 if tips < 50_000 else 0
        theirs = in_r(
            PEERS, folder, Q=Q, tips=trait.likelihood.argmax(axis=1) + 1, model=model, maps=their_maps
        )
        gain = hs.fit(tree, trait, model).log_likelihood - hs.log_likelihood(tree, trait, theirs["Q"])
        floor = yardstick and _floor_time(yardstick, tree, trait, Q, maps)
        a_map = seconds(partial(drawn, trait)) / maps
        return {
            ("a map", "phytools"): cell(drawn, theirs.get("map"), a_map),
            ("a map", "C yardstick"): ratio(floor / a_map) if floor else "",
            ("a likelihood", "castor"): cell(lambda x: hs.log_likelihood(tree, x, Q), theirs["likelihood"]),
            ("the first on new data", "castor"): cell(
                lambda _: hs.log_likelihood(tree, next(new), Q), theirs["likelihood"]
            ),
            ("marginals and means", "castor"): cell(
                lambda x: hs.expectations(tree, x, Q), theirs["marginals"]
            ),
            ("a fit", "castor"): cell(lambda x: hs.fit(tree, x, model).Q, theirs["fit"]),
            ("our optimum less theirs", "castor"): f"{gain:+.0e}",
            ("reading Newick", "castor"): cell(lambda _: hs.read_tree(folder / "tree.nwk"), theirs["read"]),
            ("writing Newick", "castor"): cell(
                lambda _: hs.write_newick(folder / "copy.nwk", tree), theirs["write"]
            ),
            ("reading traits", "R's `read.csv`"): cell(
                lambda _: hs.read_traits(folder / "traits.csv", tree, states=trait.states)["trait"],
                theirs["table"],
            ),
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
