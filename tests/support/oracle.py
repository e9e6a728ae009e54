"""Slow, plain answers by scipy and by enumeration, which share no code with the kernels."""

from itertools import product

import numpy as np
from scipy.linalg import expm


def rate_matrix(rates):
    Q = np.array(rates, float)
    np.fill_diagonal(Q, 0)
    return Q - np.diag(Q.sum(axis=1))


def partials(tree, tips, operators):
    partial = np.ones((tree.node_count, tips.shape[1]), operators[0].dtype)
    partial[tree.tips] = tips
    for node in range(tree.node_count - 1, 0, -1):
        partial[tree.parent[node]] *= operators[node] @ partial[node]
    return partial


def root_weights(tree, tips, Q, root):
    k = len(Q)
    if root == "equal":
        return np.full(k, 1 / k)
    if root == "stationary":
        return np.linalg.lstsq(np.vstack([Q.T, np.ones(k)]), np.eye(k + 1)[k])[0]
    if root == "fitzjohn":
        below = partials(tree, tips, [expm(Q * t) for t in tree.length])[0]
        return below / below.sum()
    return np.array(root)


def log_likelihood(tree, tips, Q, root="equal"):
    below = partials(tree, tips, [expm(Q * t) for t in tree.length])[0]
    return np.log(root_weights(tree, tips, Q, root) @ below)


def enumerate_nodes(tree, tips, Q, root="equal"):
    """The likelihood and node marginals, by summing over every assignment of states to nodes."""
    k, nodes = len(Q), np.arange(1, tree.node_count)
    P = np.array([expm(Q * t) for t in tree.length])
    states = np.array(list(product(range(k), repeat=tree.node_count)))
    weight = root_weights(tree, tips, Q, root)[states[:, 0]]
    weight = weight * P[nodes, states[:, tree.parent[1:]], states[:, 1:]].prod(axis=1)
    weight = weight * tips[np.arange(len(tips)), states[:, tree.tips]].prod(axis=1)
    return weight.sum(), np.einsum("a,ank->nk", weight, np.eye(k)[states]) / weight.sum()


def expectations(tree, tips, Q, root="equal"):
    """Changes and dwell times, with each branch in turn replaced by its integral (Van Loan 1978)."""
    k, weights = len(Q), root_weights(tree, tips, Q, root)
    P = [expm(Q * t) for t in tree.length]
    likelihood, means = weights @ partials(tree, tips, P)[0], np.zeros((k, k))
    for i, j, node in product(range(k), range(k), range(1, tree.node_count)):
        marked = np.zeros((k, k))
        marked[i, j] = 1 if i == j else Q[i, j]
        integral = expm(np.block([[Q, marked], [np.zeros((k, k)), Q]]) * tree.length[node])[:k, k:]
        means[i, j] += weights @ partials(tree, tips, [*P[:node], integral, *P[node + 1 :]])[0] / likelihood
    return means - np.diag(means.diagonal()), means.diagonal()


def distribution_of_changes(tree, tips, Q, counted, most=128):
    """P(0, 1, ... changes of the `counted` kinds | tips), from the generating function on the unit circle."""
    values = [
        partials(tree, tips, [expm(np.where(counted, Q * z, Q) * t) for t in tree.length])[0].sum()
        for z in np.exp(-2j * np.pi * np.arange(most) / most)
    ]
    return (np.fft.ifft(values).real / values[0].real).clip(0)
