"""The passes over a tree that figures need."""

from libc.math cimport fmax, fmin, isnan
from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np


def place_nodes(const int32_t[::1] parent, const double[::1] tip_row):
    """The rows of each node's first and last child; the node sits midway between them.

    `tip_row` has an entry for each node: NaN, but for the tips that are drawn. Undrawn nodes get NaN.
    """
    firsts, lasts = np.array(tip_row), np.array(tip_row)
    cdef double[::1] first = firsts, last = lasts
    cdef Py_ssize_t node
    cdef double row
    with nogil:
        for node in range(parent.shape[0] - 1, 0, -1):
            row = (first[node] + last[node]) / 2
            if not isnan(row):
                first[parent[node]] = fmin(first[parent[node]], row)
                last[parent[node]] = fmax(last[parent[node]], row)
    return firsts, lasts


def count_lineages(
    const int32_t[::1] parent,
    const int64_t[::1] node_step,
    Py_ssize_t steps,
    Py_ssize_t k,
    const uint8_t[::1] root,
    const int64_t[::1] offsets,
    const int32_t[::1] branch,
    const int64_t[::1] change_step,
    const uint8_t[::1] target,
):
    """(maps, steps, k): the lineages in each state at each of `steps` moments.

    The step of a node or change is the first moment after it, from 0 to `steps`.
    """
    cdef Py_ssize_t maps = root.shape[0], i, node, row
    differences = np.zeros((maps, steps + 1, k), np.int32)
    cdef int32_t[:, :, ::1] gained = differences
    cdef uint8_t[::1] state_at = np.empty(parent.shape[0], np.uint8)
    cdef uint8_t state
    with nogil:
        for i in range(maps):
            state_at[0], row = root[i], offsets[i]
            for node in range(1, parent.shape[0]):
                state = state_at[parent[node]]
                gained[i, node_step[parent[node]], state] += 1
                while row < offsets[i + 1] and branch[row] == node:
                    gained[i, change_step[row], state] -= 1
                    state = target[row]
                    gained[i, change_step[row], state] += 1
                    row += 1
                gained[i, node_step[node], state] -= 1
                state_at[node] = state
    return differences[:, :steps].cumsum(axis=1, dtype=np.int32)
