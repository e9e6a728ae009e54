"""One pass down a pruned tree: node marginals, and the derivative of the log-likelihood by Q.

The derivative by q_ii is the expected time in state i, and q_ij times that by q_ij is the expected
number of changes from i to j (Minin and Suchard 2008). So one pass serves means and gradients alike.
"""

from hpcsimmap.kernels.dense cimport (
    MAX_STATES, add_scaled, copy, dot, fill, multiply, product, scale, total, transpose
)
from hpcsimmap.kernels.pruning cimport FITZJOHN, STATIONARY, first_state, state_stride
from hpcsimmap.kernels.transition cimport Transition, send_general, series_terms, sum_series
from hpcsimmap.kernels.vector cimport cloned_int, decay
from hpcsimmap.kernels.workspace cimport reals

import numpy as np


cdef class Descent:
    def __init__(self, Pruning pruning):
        cdef Py_ssize_t k = pruning.k
        self.pruning = pruning
        self.marginal, self.slope = reals(pruning.n * k), reals(k * k)
        self.by_row, self.by_column, self.scratch = reals(k), reals(k), reals(2 * k * k)
        self.transposed = reals(pruning.transition.powers.shape[0])
        self.by_power = reals(pruning.transition.powers.shape[0])
        self.by_rung = reals(pruning.transition.ladder.shape[0])

    cdef void differentiate(self) noexcept nogil:
        """Fills `slope` for the last Q, counting what a root that depends on Q contributes."""
        cdef Py_ssize_t k = self.pruning.k, state
        cdef const double* prior = &self.pruning.root_prior[0]
        copy(&self.marginal[0], &self.pruning.root_posterior[0], k)
        if self.pruning.root_rule == FITZJOHN:
            # The likelihood is sum(L^2) / sum(L). The pass is linear, so it takes signed weights too.
            scale(&self.marginal[0], k, 2)
            add_scaled(&self.marginal[0], prior, k, -1)
        descend(self)
        if self.pruning.root_rule == STATIONARY:
            for state in range(k):
                add_scaled(&self.slope[state * k], prior, k, self.pruning.root_pull[state])

    def expectations(self):
        """Node marginals (nodes, k), changes (k, k) and dwell times (k,), under the last Q."""
        cdef Pruning pruning = self.pruning
        cdef Transition transition = pruning.transition
        cdef Py_ssize_t k = pruning.k, node, i, j
        marginals, all_changes, all_dwell = np.empty((pruning.n, k)), np.empty((k, k)), np.empty(k)
        cdef double[:, ::1] marginal = marginals, changes = all_changes
        cdef double[::1] dwell = all_dwell
        with nogil:
            copy(&self.marginal[0], &pruning.root_posterior[0], k)
            descend(self)
            for node in range(pruning.n):
                if node > 0 and transition.length[node] == 0:
                    copy(&marginal[node, 0], &marginal[pruning.parent[node], 0], k)
                    continue
                for i in range(k):
                    marginal[node, i] = min(self.marginal[node * k + i], 1.0)
                if pruning.known[node] >= 0 and k == pruning.observed_count:
                    marginal[node, pruning.known[node]] = 1
            for i in range(k):
                for j in range(k):
                    changes[i, j] = self.slope[j * k + i] * transition.jump[j * k + i] * transition.pace
                changes[i, i], dwell[i] = 0, self.slope[i * k + i]
        return marginals, all_changes, all_dwell


cdef cloned_int descend(Descent self) noexcept nogil:
    cdef Py_ssize_t k = self.pruning.k
    if self.pruning.transition.closed:
        if k == 2:
            descend_with(self, self.pruning, True, 2)
        elif k == 4:
            descend_with(self, self.pruning, True, 4)
        else:
            descend_with(self, self.pruning, True, k)
    elif k == 3:
        descend_with(self, self.pruning, False, 3)
    elif k == 4:
        descend_with(self, self.pruning, False, 4)
    else:
        descend_with(self, self.pruning, False, k)
    return 0


cdef inline void descend_with(Descent self, Pruning pruning, bint closed, Py_ssize_t k) noexcept nogil:
    cdef double outside[MAX_STATES]  # P(everything else, state at the top of the branch) / P(data)
    cdef Py_ssize_t fork, row, node, state
    cdef const double* above
    cdef const double* message
    clear(self, pruning.transition, closed, k)
    for fork in range(pruning.fork_count):
        above = &self.marginal[pruning.forks[fork] * k]
        for row in range(pruning.child_start[fork], pruning.child_start[fork + 1]):
            node = pruning.children[row]
            message = &pruning.message[node * k]
            for state in range(k):
                outside[state] = above[state] / max(message[state], 1e-300)
            if closed:
                cross_closed(self, pruning, pruning.transition, node, outside, k)
            else:
                cross_general(self, pruning, pruning.transition, node, outside, k)
    if closed:
        gather_closed(self, pruning.transition, k)
    else:
        gather_general(self, pruning.transition, k)


cdef inline void clear(Descent self, Transition transition, bint closed, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t cells = k * k, m
    fill(&self.slope[0], cells, 0)
    if closed:
        fill(&self.by_row[0], k, 0)
        fill(&self.by_column[0], k, 0)
        return
    fill(&self.by_power[0], (transition.terms + 1) * cells, 0)
    fill(&self.by_rung[0], (transition.top + 1) * cells, 0)
    for m in range(transition.terms + 1):
        transpose(&self.transposed[m * cells], &transition.powers[m * cells], k)


cdef inline void add_outer(
    double* matrix,
    const double* outside,
    const double* inside,
    double weight,
    Py_ssize_t first,
    Py_ssize_t stride,
    Py_ssize_t k,
) noexcept nogil:
    while first < k:
        add_scaled(matrix + first * k, outside, k, weight * inside[first])
        first += stride


cdef inline void cross_closed(
    Descent self, Pruning pruning, Transition transition, Py_ssize_t node, const double* outside, Py_ssize_t k
) noexcept nogil:
    """Integrates, over a point on the branch, whether the state was redrawn above it, below it, or both."""
    cdef const double* partial = &pruning.partial[node * k]
    cdef const double* attraction = &transition.attraction[0]
    cdef double length = transition.length[node], kept = transition.kept[node], lost = transition.lost[node]
    cdef double x = transition.mixing * length
    cdef double series = 1 / 2.0 + x * (1 / 6.0 + x * (1 / 24.0 + x * (1 / 120.0 + x * (1 / 720.0))))
    cdef double one_side = kept * x * series if x < 0.004 else lost / x - kept
    cdef double both_sides = max(lost - 2 * one_side, 0.0)
    cdef double above = total(outside, k), below = dot(attraction, partial, k)
    cdef Py_ssize_t state
    if k <= 4:  # cheaper than a branch that cannot be predicted
        add_outer(&self.slope[0], outside, partial, length * kept, 0, 1, k)
    else:
        add_outer(
            &self.slope[0],
            outside,
            partial,
            length * kept,
            first_state(pruning, node),
            state_stride(pruning, node),
            k,
        )
    add_scaled(&self.by_row[0], outside, k, length * one_side * below)
    for state in range(k):
        self.by_column[state] += length * above * (one_side * partial[state] + both_sides * below)
    for state in range(k):
        self.marginal[node * k + state] = partial[state] * (
            kept * outside[state] + lost * above * attraction[state]
        )


cdef inline void gather_closed(Descent self, Transition transition, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(k):
        add_scaled(&self.slope[j * k], &self.by_row[0], k, 1)
        add_scaled(&self.slope[j * k], &transition.attraction[0], k, self.by_column[j])


cdef inline void cross_general(
    Descent self, Pruning pruning, Transition transition, Py_ssize_t node, double* outside, Py_ssize_t k
) noexcept nogil:
    cdef const double* partial = &pruning.partial[node * k]
    cdef double* marginal = &self.marginal[node * k]
    cdef double* by_power = &self.by_power[0]
    cdef Py_ssize_t first = first_state(pruning, node), stride = state_stride(pruning, node), m
    cdef double x = transition.pace * transition.length[node], weight = 1
    if x >= 1:
        send_general(transition, marginal, partial, node, first, stride, k)  # only to leave its trail
        climb_down(self, transition, outside, k)
        x -= <int>x
    cdef int terms = series_terms(transition, x)
    scale(outside, k, transition.kept[node])
    for m in range(1, terms + 1):
        weight *= x
        if stride == 1:  # the same call each time, but the compiler unrolls the first two
            add_outer(&by_power[m * k * k], outside, partial, weight, 0, 1, k)
        elif stride == k:
            add_scaled(&by_power[(m * k + first) * k], outside, k, weight * partial[first])
        else:
            add_outer(&by_power[m * k * k], outside, partial, weight, first, stride, k)
    if stride == k:
        fill(marginal, k, 0)
        marginal[first] = 1
        return
    sum_series(marginal, &self.transposed[0], terms, x, outside, 0, 1, k)
    product(marginal, marginal, partial, k)


cdef inline void climb_down(
    Descent self, Transition transition, double* outside, Py_ssize_t k
) noexcept nogil:
    """Retraces the last climb. Outside times inside is 1 at every point, which fixes the scale."""
    cdef double lower[MAX_STATES]
    cdef Py_ssize_t step, rung, state
    cdef const double* inside
    cdef double weight
    for step in range(transition.steps - 1, -1, -1):
        rung, inside = transition.rungs[step], &transition.trail[step * k]
        for state in range(k):
            lower[state] = dot(&transition.ladder[(rung * k + state) * k], outside, k)
        weight = 1 / dot(lower, inside, k)
        add_outer(&self.by_rung[rung * k * k], outside, inside, weight, 0, 1, k)
        for state in range(k):
            outside[state] = lower[state] * weight if inside[state] > 1e-300 else 0


cdef inline void gather_general(Descent self, Transition transition, Py_ssize_t k) noexcept nogil:
    """The chain rule, backwards through the squarings of the ladder and the products of the series."""
    cdef Py_ssize_t cells = k * k, rung, m
    cdef double* flipped = &self.scratch[0]
    cdef double* term = &self.scratch[cells]
    for rung in range(transition.top, 0, -1):
        transpose(flipped, &transition.ladder[(rung - 1) * cells], k)
        multiply(term, &self.by_rung[rung * cells], flipped, k)
        add_scaled(&self.by_rung[(rung - 1) * cells], term, cells, 1)
        multiply(term, flipped, &self.by_rung[rung * cells], k)
        add_scaled(&self.by_rung[(rung - 1) * cells], term, cells, 1)
    for m in range(transition.terms, 0, -1):
        if transition.top >= 0:
            add_scaled(&self.by_power[m * cells], &self.by_rung[0], cells, decay(1).kept)
        multiply(term, &self.by_power[m * cells], &self.transposed[(m - 1) * cells], k)
        add_scaled(&self.slope[0], term, cells, 1 / (m * transition.pace))
        multiply(term, &self.transposed[cells], &self.by_power[m * cells], k)
        add_scaled(&self.by_power[(m - 1) * cells], term, cells, 1.0 / m)
