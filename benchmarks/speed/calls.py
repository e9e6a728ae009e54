"""The Python calls, beside phytools, castor and the C yardstick."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import hpcsimmap as hs
from benchmarks import inputs
from benchmarks.measuring import duration, heading, in_r, ratio, row, scratch, seconds

PEERS = """
tree <- read.tree("tree.nwk"); Q <- given$Q; k <- nrow(Q); tips <- given$tips
dimnames(Q) <- list(1:k, 1:k); x <- to.matrix(setNames(as.character(tips), tree$tip.label), rownames(Q))
prune <- function(marginals) asr_mk_model(tree, tips, k, transition_matrix = Q, root_prior = "flat",
  include_ancestral_likelihoods = marginals, check_input = FALSE)
fit <- function() fit_mk(tree, k, tips, rate_model = given$model, root_prior = "flat", check_input = FALSE)
maps <- given$maps
found <- list(
  map = seconds(function() make.simmap(tree, x, Q = Q, nsim = maps, message = FALSE)) / maps,
  likelihood = seconds(function() prune(FALSE)),
  marginals = seconds(function() prune(TRUE)),
  fit = seconds(fit), optimum = fit()$loglikelihood,
  read = seconds(function() read_tree(file = "tree.nwk")))
"""
MAPS = 1000


def main(yardstick: Path | None) -> None:
    cases = [
        ("100 × 2", 100, inputs.equal_rates(2, 1), "ER"),
        ("1,000 × 4, ARD", 1000, inputs.unequal_rates(4), "ARD"),
        ("10,000 × 2", 10_000, inputs.equal_rates(2, 1), "ER"),
        ("1,000 × 20, ER", 1000, inputs.equal_rates(20, 2), "ER"),
    ]
    columns = [_column(*case[1:], yardstick) for case in cases]
    heading("Our time, and how many times longer the peer takes", "job", "peer", *(case[0] for case in cases))
    for job in columns[0]:
        row(*job, *(column[job] for column in columns))


def _column(tips: int, Q: np.ndarray, model: str, yardstick: Path | None) -> dict[tuple[str, str], str]:
    tree = inputs.grow(tips)
    trait = inputs.evolve(tree, Q, every_state=True)
    with scratch() as folder:
        inputs.save(folder, tree, trait=trait)
        numbers = trait.likelihood.argmax(axis=1) + 1
        theirs = in_r(PEERS, folder, Q=Q, tips=numbers, model=model, maps=10 if tips < 5000 else 2)
        reading = seconds(lambda: hs.read_tree(folder / "tree.nwk"))
    twins = [hs.Trait(trait.tips, trait.states, trait.likelihood) for _ in range(2)]
    mapping = seconds(lambda: hs.sample_maps(tree, trait, MAPS, rates=Q, seed=1).changes) / MAPS
    timed = {
        ("a map, of 1,000", "phytools"): (mapping, theirs["map"]),
        ("a map, of 1,000", "yardstick"): (mapping, yardstick and _floor(yardstick, tree, trait, Q)),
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
    cells = {job: f"{duration(ours)}, {ratio(peer / ours)}" for job, (ours, peer) in timed.items() if peer}
    gain = hs.fit(tree, trait, model).log_likelihood - theirs["optimum"]
    return cells | {("our optimum less theirs", "castor"): f"{gain:+.1e}"}


def _floor(folder: Path, tree: hs.Tree, trait: hs.Trait, Q: np.ndarray) -> float:
    sys.path.append(str(folder))
    floor = importlib.import_module("floor").Floor(len(Q))
    data = np.ones((tree.node_count, len(Q)))
    data[tree.tips] = trait.likelihood
    floor.load(SimpleNamespace(parent=tree.parent, length=tree.length), data)
    return seconds(lambda: floor.maps(Q, MAPS)) / MAPS
