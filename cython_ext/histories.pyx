"""Summaries of stored histories, in time proportional to their changes."""

from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np


def tally(
    const double[::1] length,
    const double[::1] length_below,
    Py_ssize_t k,
    const uint8_t[::1] root,
    const int64_t[::1] offsets,
    const int32_t[::1] branch,
    const double[::1] position,
    const uint8_t[::1] source,
    const uint8_t[::1] target,
):
    """Changes (maps, k, k) and dwell times (maps, k)."""
    cdef Py_ssize_t maps = root.shape[0], i, row, state
    all_changes, all_dwell = np.zeros((maps, k, k), np.int32), np.zeros((maps, k))
    cdef int32_t[:, :, ::1] changes = all_changes
    cdef double[:, ::1] dwell = all_dwell
    cdef double downstream
    with nogil:
        for i in range(maps):
            dwell[i, root[i]] = length_below[0]
            # A change repaints everything tipward of it; later changes repaint their own parts again.
            for row in range(offsets[i], offsets[i + 1]):
                downstream = length_below[branch[row]] + (1 - position[row]) * length[branch[row]]
                changes[i, source[row], target[row]] += 1
                dwell[i, source[row]] -= downstream
                dwell[i, target[row]] += downstream
            for state in range(k):
                dwell[i, state] = min(max(dwell[i, state], 0.0), length_below[0])
    return all_changes, all_dwell


def count_node_states(
    const int32_t[::1] parent,
    Py_ssize_t k,
    const uint8_t[::1] root,
    const int32_t[::1] branch,
    const uint8_t[::1] source,
    const uint8_t[::1] target,
):
    """How many maps have each node in each state: (nodes, k)."""
    all_counts = np.zeros((parent.shape[0], k), np.int32)
    cdef int32_t[:, ::1] counts = all_counts
    cdef Py_ssize_t row, node, state
    with nogil:
        for row in range(root.shape[0]):
            counts[0, root[row]] += 1
        for row in range(branch.shape[0]):
            counts[branch[row], source[row]] -= 1
            counts[branch[row], target[row]] += 1
        for node in range(1, parent.shape[0]):
            for state in range(k):
                counts[node, state] += counts[parent[node], state]
    return all_counts
