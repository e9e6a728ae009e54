"""Simulated trees and traits, in memory or saved as a user would have them."""

from __future__ import annotations

import secrets
from pathlib import Path

import numpy as np

import hpcsimmap as hs
from hpcsimmap.inference.simulation import default_states
from hpcsimmap.kernels import random_trees
from hpcsimmap.kernels.randomness import Stream

#: Inputs are fresh in every run, so that nothing is tuned to them.
FRESH = Stream(secrets.randbits(63))


def grow(tips: int, shape: str = "pure-birth") -> hs.Tree:
    """A tree of height 1: "pure-birth", "balanced" or "caterpillar"."""
    if shape == "pure-birth":
        tree = hs.Tree(*random_trees.birth_death(tips, 1.0, 0.0, 1.0, FRESH))
        return tree.with_lengths(tree.length / tree.height)
    parent, size, waiting = [], [], [(-1, tips)]
    while waiting:
        above, count = waiting.pop()
        if count > 1:
            left = count // 2 if shape == "balanced" else 1
            waiting += [(len(parent), count - left), (len(parent), left)]
        parent.append(above)
        size.append(count)
    age = np.log(size) / np.log(tips)
    return hs.Tree(parent, np.r_[0, age[parent[1:]] - age[1:]])


def equal_rates(states: int, leaving: float) -> np.ndarray:
    return leaving * (1 - states * np.eye(states)) / (states - 1)


def unequal_rates(states: int) -> np.ndarray:
    Q = FRESH.generator().uniform(0.2, 2, (states, states)) * (1 - np.eye(states))
    return Q - np.diag(Q.sum(axis=1))


def evolve(tree: hs.Tree, Q: np.ndarray, classes: int = 1, every_state: bool = False) -> hs.Trait:
    """A trait that varies. With `every_state`, all its states are seen, as the peers require."""
    k = len(Q) // classes
    while True:
        tips = hs.simulate(tree, Q, seed=FRESH)[0].node_states[tree.tips] % k
        if len(np.unique(tips)) >= (k if every_state else 2):
            return hs.Trait(tree.tip_labels, default_states(k), np.eye(k)[tips])


def unloaded(trait: hs.Trait) -> hs.Trait:
    """A copy: the product keeps the last data that it loaded, and this is not among them."""
    return hs.Trait(trait.tips, trait.states, trait.likelihood)


def cells(trait: hs.Trait) -> list[str]:
    return np.where(trait.known, np.array(trait.states)[trait.likelihood.argmax(axis=1)], "?").tolist()


def save(folder: Path, tree: hs.Tree, **traits: hs.Trait) -> None:
    """Writes tree.nwk, and traits.csv with a column for each trait."""
    hs.write_newick(folder / "tree.nwk", tree)
    rows = zip(tree.tip_labels, *map(cells, traits.values()), strict=True)
    (folder / "traits.csv").write_text("".join(",".join(row) + "\n" for row in [("species", *traits), *rows]))


def write_data(folder: Path, tips: int, Q: np.ndarray, unknown: int = 0) -> list[str]:
    """Saves a pure-birth tree and the column `trait`. Returns the states."""
    tree = grow(tips)
    trait = evolve(tree, Q, every_state=True)
    likelihood = trait.likelihood.copy()
    likelihood[FRESH.generator().choice(tips, unknown, replace=False)] = 1
    save(folder, tree, trait=hs.Trait(trait.tips, trait.states, likelihood))
    return list(trait.states)
