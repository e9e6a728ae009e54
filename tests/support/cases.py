"""The awkward trees and rate matrices over which every kernel is tested."""

import numpy as np

import hpcsimmap as hs
from hpcsimmap.inference.simulation import default_states
from hpcsimmap.kernels import random_trees
from hpcsimmap.kernels.randomness import Stream
from support.oracle import rate_matrix

TREES = {
    "cherry": hs.Tree([-1, 0, 0], [0, 0.4, 1.1]),
    "balanced": hs.Tree([-1, 0, 1, 1, 0, 4, 4], [0, 0.3, 0.7, 0.7, 0.6, 0.4, 0.4]),
    "caterpillar": hs.Tree([-1, 0, 0, 2, 2, 4, 4], [0, 1.5, 0.2, 0.05, 0.9, 2.5, 0.01]),
    "polytomy": hs.Tree([-1, 0, 0, 0, 3, 3, 3], [0, 0.5, 1, 0.3, 0.2, 0.9, 0.4]),
    "single children": hs.Tree([-1, 0, 1, 2, 1, 4], [0, 0.3, 0.2, 0.5, 0.6, 0.1]),
    "zero lengths": hs.Tree([-1, 0, 1, 1, 0, 4, 4], [0, 0, 0.5, 0.8, 0.4, 0, 0.6]),
}

MATRICES = {
    "two states": rate_matrix([[0, 0.7], [1.9, 0]]),
    "equal rates": rate_matrix(np.full((4, 4), 0.4)),
    "three states": rate_matrix([[0, 0.3, 1.2], [0.8, 0, 0.1], [0.5, 2.0, 0]]),
    "five states": rate_matrix(np.random.default_rng(0).uniform(0, 0.8, (5, 5))),
    "ordered": rate_matrix([[0, 1, 0, 0], [0.5, 0, 1, 0], [0, 0.5, 0, 1], [0, 0, 0.5, 0]]),
    "cycle": rate_matrix([[0, 1.5, 0], [0, 0, 1.5], [1.5, 0, 0]]),
    "one way": rate_matrix([[0, 1.2], [0, 0]]),
    "not diagonalisable": rate_matrix([[0, 1, 0], [0, 0, 1], [0, 0, 0]]),
    "stiff": rate_matrix([[0, 400, 0.01], [900, 0, 0.2], [0.5, 0.001, 0]]),
}


def trait_of(tree, likelihood):
    return hs.Trait(tree.tip_labels, default_states(likelihood.shape[1]), likelihood)


def awkward_tips(tree, k):
    """Known tips in differing states, then a probabilistic one and a missing one."""
    likelihood = np.eye(k)[(np.arange(len(tree.tips)) + k - 1) % k]
    if len(likelihood) > 3:
        likelihood[2], likelihood[3] = np.linspace(0.9, 0.2, k), 1
    return likelihood


def yule(tips, seed=0):
    tree = hs.Tree(*random_trees.birth_death(tips, 1.0, 0.0, 1.0, Stream("test tree", seed)))
    return tree.with_lengths(tree.length / tree.height)


def star(tips, length):
    return hs.Tree(np.r_[-1, np.zeros(tips, int)], np.r_[0, np.full(tips, length)])


def simulated(tree, Q, seed=0):
    history = hs.simulate(tree, Q, seed=Stream("test trait", seed))[0]
    return trait_of(tree, np.eye(len(Q))[history.node_states[tree.tips]])
