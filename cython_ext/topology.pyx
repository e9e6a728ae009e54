"""Single passes over a tree in preorder, or over its tips."""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from hpcsimmap.kernels.dense cimport total as sum_of

import numpy as np


def index_tree(const int32_t[::1] parent, const double[::1] length):
    """Checks the rules of a tree. Returns the end of each node's subtree, and the tips."""
    cdef Py_ssize_t n = parent.shape[0], node, tip_count = 0
    cdef int32_t open_node = 0
    ends, tips = np.full(n, n, np.int32), np.empty(n, np.int32)
    cdef int32_t[::1] end = ends, tip = tips
    if parent[0] != -1 or length[0] != 0:
        raise ValueError("node 0 must be the root, with parent -1 and length 0")
    for node in range(1, n):
        if not 0 <= length[node] < INFINITY:
            raise ValueError(f"the branch above node {node} has length {length[node]}; use 0 or more")
        tip[tip_count] = open_node
        tip_count += parent[node] != open_node
        while open_node != parent[node]:
            if open_node == 0:
                raise ValueError(f"node {node} has parent {parent[node]}; number the nodes in preorder")
            end[open_node] = node
            open_node = parent[open_node]
        open_node = node
    tip[tip_count] = n - 1
    return ends, tips[:tip_count + 1].copy()


def sum_from_root(const int32_t[::1] parent, const double[::1] value):
    """For each node, the sum of `value` over the branches from the root down to it."""
    sums = np.zeros(parent.shape[0])
    cdef double[::1] total = sums
    cdef Py_ssize_t node
    with nogil:
        for node in range(1, parent.shape[0]):
            total[node] = total[parent[node]] + value[node]
    return sums


def sum_below(const int32_t[::1] parent, const double[::1] value):
    """For each node, the sum of `value` over its descendants."""
    sums = np.zeros(parent.shape[0])
    cdef double[::1] total = sums
    cdef Py_ssize_t node
    with nogil:
        for node in range(parent.shape[0] - 1, 0, -1):
            total[parent[node]] += total[node] + value[node]
    return sums


def anchors(const int32_t[::1] parent, const double[::1] length):
    """For each node, its highest ancestor at distance zero, which is itself below a real branch."""
    found = np.zeros(parent.shape[0], np.int32)
    cdef int32_t[::1] anchor = found
    cdef Py_ssize_t node
    with nogil:
        for node in range(1, parent.shape[0]):
            anchor[node] = anchor[parent[node]] if length[node] == 0 else node
    return found


def parsimony(const int32_t[::1] parent, const int32_t[::1] tips, const double[:, ::1] likelihood):
    """The fewest changes that give each tip one of its likeliest states (Hartigan 1973)."""
    cdef Py_ssize_t n = parent.shape[0], k = likelihood.shape[1], tip = tips.shape[0] - 1, node, state
    # votes[node, state]: how many children have the state among their best.
    cdef int32_t[:, ::1] votes = np.zeros((n, k), np.int32)
    cdef int32_t most
    cdef Py_ssize_t changes = n - 1
    cdef double best
    with nogil:
        for node in range(n - 1, -1, -1):
            if tip >= 0 and tips[tip] == node:
                best = 0
                for state in range(k):
                    best = max(best, likelihood[tip, state])
                for state in range(k):
                    votes[parent[node], state] += likelihood[tip, state] == best
                tip -= 1
                continue
            most = 0
            for state in range(k):
                most = max(most, votes[node, state])
            changes -= most
            if node > 0:
                for state in range(k):
                    votes[parent[node], state] += votes[node, state] == most
    return changes


def count_favoured(const double[:, ::1] likelihood):
    """For each state, the tips at which it is likelier than all the others together."""
    counts = np.zeros(likelihood.shape[1], np.int32)
    cdef int32_t[::1] count = counts
    cdef Py_ssize_t k = likelihood.shape[1], tip, state
    cdef double whole
    for tip in range(likelihood.shape[0]):
        whole = sum_of(&likelihood[tip, 0], k)
        for state in range(k):
            count[state] += 2 * likelihood[tip, state] > whole
    return counts
