"""Finds the next branch with a change.

A branch's hazard is -log P(no change on it | the state above it, data). The next change is where the hazards
along the preorder pass an exponential draw. Many maps under one Q `search` a table of running sums; a map
with a Q of its own would use few of those, so it takes a `walk`.
"""

from hpcsimmap.kernels.dense cimport MAX_STATES, fill
from hpcsimmap.kernels.vector cimport cloned_int
from hpcsimmap.kernels.workspace cimport reals

cdef enum:
    CELLS_AT_ONCE = 4 * MAX_STATES


cdef class Hazards:
    def __init__(self, Pruning pruning):
        self.pruning, self.width = pruning, pruning.n + 1 + FAN
        self.sums = reals(pruning.k * self.width)

    cdef void tabulate(self) noexcept nogil:
        """For the last Q."""
        sum_hazards(self, self.pruning, self.pruning.transition)


cdef cloned_int sum_hazards(Hazards self, Pruning pruning, Transition transition) noexcept nogil:
    cdef Py_ssize_t n = pruning.n, k = pruning.k, width = self.width, first = 1, stop, state, node, cell
    cdef double logs[CELLS_AT_ONCE]
    cdef double hazard, running
    for state in range(k):
        self.sums[state * width + 1] = 0
        fill(&self.sums[state * width + n + 1], FAN, INFINITY)
    while first < n:
        stop = min(first + CELLS_AT_ONCE // k, n)
        for cell in range(first * k, stop * k):
            logs[cell - first * k] = log_ratio(pruning.message[cell] / pruning.partial[cell])
        for state in range(k):
            running = self.sums[state * width + first]
            for node in range(first, stop):
                hazard = logs[(node - first) * k + state] + shift_of(transition, node)
                hazard += transition.leaving[state] * transition.length[node]
                running += min(max(hazard, 0.0), <double>FORCED)
                self.sums[state * width + node + 1] = running
        first = stop
    return 0
