"""Maps to draw, and the lines of a drawn tree."""

import numpy as np
from matplotlib.colors import to_hex

from hpcsimmap.data.maps import Maps
from hpcsimmap.data.tree import Tree
from hpcsimmap.inference.simulation import simulate
from hpcsimmap.kernels import random_trees
from hpcsimmap.kernels.randomness import Stream

ODD_NAMES = ("<b>$x_1$", "=1+1", "$\\frac{$", "_hidden", "Ἀθῆναι Éö")


def named_tree(tips, seed=1, dated=True):
    """A pure-birth tree of height 1 with species names of mixed widths."""
    parent, length = random_trees.birth_death(tips, 1.0, 0.0, 1.0, Stream(seed))
    if not dated:
        length = length * np.random.default_rng(seed).gamma(3, size=len(length))
    labels = [f"Genus_{'m' * (2 + node % 9)}_{node}" for node in range(len(parent))]
    return Tree(parent, length / Tree(parent, length).height, labels)


def simulated(tree, states, count=5, rate=1.0, seed=1):
    """Maps under equal rates. `states` is their names, or their number."""
    if isinstance(states, int):
        states = [f"state {number + 1}" for number in range(states)]
    k = len(states)
    return simulate(tree, rate * (1 - k * np.eye(k)) / (k - 1), count, states=states, seed=seed)


def written_maps(tree, states, *histories):
    """Each history is a root state, then its changes as (branch, position, source, target)."""
    rows = np.array([change for history in histories for change in history[1:]]).reshape(-1, 4).T
    root = np.array([history[0] for history in histories], np.uint8)
    offsets = np.cumsum([0, *(len(history) - 1 for history in histories)])
    columns = map(np.ascontiguousarray, rows, (np.int32, np.float64, np.uint8, np.uint8))
    return Maps(tree, states, root, offsets, *columns)


def state_at(maps, number, branch, position):
    """The state of one map at one point, by walking towards the root until a change is met."""
    history = maps[number]
    while branch > 0:
        earlier = np.flatnonzero((history.branch == branch) & (history.position < position))
        if len(earlier):
            return history.target[earlier[-1]]
        branch, position = maps.tree.parent[branch], 2
    return history.root


def colour_at(figure, x, y):
    """The colour of the pixel at a point of the first axis."""
    figure.set_dpi(200)
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())
    column, row = figure.axes[0].transData.transform((x, y)).astype(int)
    return to_hex(pixels[-1 - row, column] / 255)
