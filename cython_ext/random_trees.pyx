"""Random ultrametric binary trees, as (parent, length) in preorder.

Each process draws the ages of the internal nodes, and one function joins lineages at those ages: under
all of them, given the ages, each pair of lineages is equally likely to be the next to join.
"""

from libc.math cimport log1p
from libc.stdint cimport int32_t

from hpcsimmap.kernels.randomness cimport Generator, Stream, exponential, uniform

import numpy as np


def coalescent(Py_ssize_t tips, Stream stream):
    """Kingman's coalescent: each pair of lineages joins at rate 1."""
    cdef double[::1] age = np.zeros(2 * tips - 1)
    cdef Py_ssize_t join
    cdef double pairs
    for join in range(tips - 1):
        pairs = (tips - join) * (tips - join - 1) / 2.0
        age[tips + join] = age[tips + join - 1] + exponential(&stream.state) / pairs
    return joined(age, &stream.state)


def birth_death(Py_ssize_t tips, double birth, double death, double sampling, Stream stream):
    """The tree of `tips` sampled survivors, with a flat prior on the time of origin (Stadler 2009).

    The ages are the youngest `tips - 1` of `tips` independent draws, whose oldest is the origin. A
    draw is older than t with probability 1 / (1 + sampling * birth * (exp(growth * t) - 1) / growth).
    With no deaths and full sampling this is pure birth, stopped just before the next birth.
    """
    cdef double[::1] age = np.zeros(2 * tips - 1), spacing = np.empty(tips + 1)
    cdef double growth = birth - death, odds
    cdef Py_ssize_t join
    # Running sums of exponentials, over their total, are sorted uniforms. spacing[i] sums from i on.
    spacing[tips] = exponential(&stream.state)
    for join in range(tips - 1, -1, -1):
        spacing[join] = spacing[join + 1] + exponential(&stream.state)
    for join in range(tips - 1):
        odds = (spacing[0] - spacing[join + 1]) / (spacing[join + 1] * sampling * birth)
        age[tips + join] = log1p(growth * odds) / growth if growth > 0 else odds
    return joined(age, &stream.state)


cdef tuple joined(const double[::1] age, Generator* generator):
    """`age` has the tips first, then the joins from youngest to oldest."""
    cdef Py_ssize_t nodes = age.shape[0], tips = (nodes + 1) // 2, node, left = tips, slot, side
    parents, lengths = np.empty(nodes, np.int32), np.empty(nodes)
    cdef int32_t[::1] parent = parents
    cdef double[::1] length = lengths
    cdef int32_t[:, ::1] work = np.empty((5, nodes), np.int32)
    cdef int32_t[::1] lineage = work[0], size = work[1], place = work[2]
    cdef int32_t child, next_place
    with nogil:
        for node in range(tips):
            lineage[node], size[node] = node, 1
        for node in range(tips, nodes):
            size[node] = 1
            for side in range(2):
                slot = <Py_ssize_t>(uniform(generator) * left)
                child = work[3 + side, node] = lineage[slot]
                size[node] += size[child]
                left -= 1
                lineage[slot] = lineage[left]
            lineage[left] = node
            left += 1
        place[nodes - 1], parent[0], length[0] = 0, -1, 0
        for node in range(nodes - 1, tips - 1, -1):
            next_place = place[node] + 1
            for side in range(2):
                child = work[3 + side, node]
                place[child], parent[next_place] = next_place, place[node]
                length[next_place] = age[node] - age[child]
                next_place += size[child]
    return parents, lengths
