from libc.math cimport INFINITY

from hpcsimmap.kernels.pruning cimport Pruning
from hpcsimmap.kernels.transition cimport Transition, shift_of
from hpcsimmap.kernels.vector cimport logarithm

cdef enum:
    FAN = 8  # the search compares this many sums at once
    FORCED = 50  # a hazard above any exponential draw: it stands for infinity and keeps the sums finite


cdef class Hazards:
    cdef Pruning pruning
    cdef Py_ssize_t width  # of a row of `sums`
    cdef double[::1] sums  # (k, width): entry v sums the branches before v; padded with infinity

    cdef void tabulate(self) noexcept nogil


cdef inline double log_ratio(double ratio) noexcept nogil:
    """Of a message to its partial likelihood. A state that the data rule out below forces a change."""
    return logarithm(ratio) if ratio < INFINITY else INFINITY


cdef inline Py_ssize_t search(
    Hazards self, Py_ssize_t state, Py_ssize_t node, Py_ssize_t stop, double* budget
) noexcept nogil:
    """The first branch from `node` on where the hazards pass `budget`; or `stop`, with what is left of it."""
    cdef const double* sums = &self.sums[state * self.width]
    cdef double goal = sums[node] + budget[0]
    cdef Py_ssize_t step = 1, passed, i
    if goal >= sums[stop]:
        budget[0] = goal - sums[stop]
        return stop
    while sums[min(node + FAN * step, stop)] <= goal:
        step *= FAN
        node += step
    while step > 1:
        passed = 0
        for i in range(1, FAN):
            passed += sums[min(node + i * step, stop)] <= goal
        node += passed * step
        step //= FAN
    passed = 0
    for i in range(1, FAN + 1):
        passed += sums[node + i] <= goal
    return node + passed


cdef struct Walk:
    double budget
    # The hazard that is not yet taken from the budget is log(ratio) + rest, and at most `bound`.
    double ratio, rest, bound


cdef inline Py_ssize_t walk(
    Pruning pruning,
    Transition transition,
    Py_ssize_t state,
    Py_ssize_t node,
    Py_ssize_t stop,
    Walk* owed,
    Py_ssize_t k,
) noexcept nogil:
    """As `search`, with no table. Since log(x) <= x - 1, few branches need a logarithm."""
    cdef double ratio, rest
    while node < stop:
        ratio = pruning.message[node * k + state] / pruning.partial[node * k + state]
        rest = shift_of(transition, node) + transition.leaving[state] * transition.length[node]
        owed.rest += rest
        owed.bound += ratio - 1 + rest
        if owed.bound <= owed.budget and owed.rest < FORCED:  # the second keeps the product from underflow
            owed.ratio *= ratio
        else:
            owed.budget -= logarithm(owed.ratio) + log_ratio(ratio) + owed.rest
            owed.ratio, owed.rest, owed.bound = 1, 0, 0
            if owed.budget < 0:
                break
        node += 1
    return node
