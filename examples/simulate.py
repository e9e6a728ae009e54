"""Writes the files of this folder. All are simulated, and the species are made up.

python examples/simulate.py [FOLDER]
"""

import csv
import sys
from itertools import product
from pathlib import Path

import numpy as np

import hpcsimmap as hs
from hpcsimmap.formats.trees import write_newick
from hpcsimmap.kernels import random_trees
from hpcsimmap.kernels.randomness import Stream

HEIGHT = 40.0  # million years
GENERA = [
    stem + end
    for end, stem in product(
        ["ops", "ella", "odon", "ura", "ites"],
        ["Ambr", "Belt", "Cerv", "Dorm", "Elv", "Falc", "Gall", "Herm", "Isk", "Jun"],
    )
]
EPITHETS = [
    "alba",
    "borealis",
    "cristata",
    "dubia",
    "elegans",
    "fusca",
    "gracilis",
    "humilis",
    "insularis",
    "minor",
]

#: Each trait's states, and its rates from row to column in changes for each million years.
TRAITS = {
    "habitat": (["forest", "grassland", "wetland"], [[0, 0.02, 0.01], [0.01, 0, 0.01], [0.01, 0.01, 0]]),
    "activity": (["diurnal", "nocturnal"], [[0, 0.025], [0.025, 0]]),
    "armour": (["none", "partial", "full"], [[0, 0.04, 0], [0.02, 0, 0.04], [0, 0.02, 0]]),
    "diet": (["fruit", "fruit+seeds", "seeds"], [[0, 0.03, 0], [0.05, 0, 0.05], [0, 0.03, 0]]),
}
LARGE_TRAITS = {
    # Two hidden rate classes: one in which the state hardly changes, and one in which it often does.
    "habit": (
        ["herb", "woody", "herb", "woody"],
        [[0, 0.001, 0.015, 0], [0.001, 0, 0, 0.015], [0.015, 0, 0, 0.15], [0, 0.015, 0.15, 0]],
    ),
    "region": (["east", "north", "south", "west"], 0.006 * (1 - np.eye(4))),
}


def grow(tips: int) -> hs.Tree:
    """A pure-birth tree, whose neighbouring tips share a genus."""
    tree = hs.Tree(*random_trees.birth_death(tips, 1.0, 0.0, 1.0, Stream("example tree", tips)))
    labels = np.full(tree.node_count, "", object)
    per_genus = 6 if tips < 300 else len(EPITHETS)
    labels[tree.tips] = [f"{GENERA[n // per_genus]}_{EPITHETS[n % len(EPITHETS)]}" for n in range(tips)]
    return dated(tree, tree.depth * HEIGHT / tree.height, labels)


def dated(tree: hs.Tree, depth, labels) -> hs.Tree:
    depth = depth.round(4)
    return hs.Tree(tree.parent, np.r_[0, depth[1:] - depth[tree.parent[1:]]].round(4), list(labels))


def disturbed(tree: hs.Tree, number: int) -> hs.Tree:
    """Stands in for a draw from a posterior of trees: dates move, and some neighbouring tips trade places."""
    random = Stream("example sample", number).generator()
    age = HEIGHT * (1 - tree.depth / HEIGHT).clip(0) ** random.lognormal(0, 0.1) * random.lognormal(0, 0.05)
    age[tree.tips] = 0
    labels = np.array(tree.labels, object)
    for left, right in zip(tree.tips[:-1], tree.tips[1:], strict=True):
        uncle = (
            tree.parent[right] == tree.parent[tree.parent[left]]
            or tree.parent[left] == tree.parent[tree.parent[right]]
        )
        if uncle and random.random() < 0.25:
            labels[[left, right]] = labels[[right, left]]
    return dated(tree, age[0] - age, labels)


def write_traits(path: Path, tree: hs.Tree, traits, unknown: int) -> None:
    """The first trait is unknown at `unknown` tips."""
    columns = {"species": [label.replace("_", " ") for label in tree.tip_labels]}
    for name, (states, rates) in traits.items():
        Q = np.array(rates) - np.diag(np.sum(rates, axis=1))
        history = hs.simulate(tree, Q, seed=Stream("example trait", name))[0]
        columns[name] = np.array(states, object)[history.node_states[tree.tips]]
    hidden = Stream("example unknown").generator().choice(len(tree.tips), unknown, replace=False)
    columns[next(iter(traits))][hidden] = "?"
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [columns, *sorted(zip(*columns.values(), strict=True))]
        )


def main(folder: Path) -> None:
    tree, large = grow(60), grow(400)
    write_newick(folder / "tree.nwk", tree)
    write_newick(folder / "trees.nwk", (disturbed(tree, number) for number in range(25)))
    write_newick(folder / "large_tree.nwk", large)
    write_traits(folder / "traits.csv", tree, TRAITS, unknown=4)
    write_traits(folder / "large_traits.csv", large, LARGE_TRAITS, unknown=0)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
