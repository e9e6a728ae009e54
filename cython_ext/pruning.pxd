from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t

from hpcsimmap.kernels.transition cimport Transition

cdef enum:
    WORK_BETWEEN_SIGNALS = 1 << 21

cdef enum RootRule:
    GIVEN
    STATIONARY
    FITZJOHN


cdef class Pruning:
    cdef readonly Py_ssize_t n, k
    cdef Py_ssize_t observed_count
    cdef Transition transition
    cdef const int32_t[::1] parent, end

    # The forks are the internal nodes, less those that a zero-length branch joins to their parent.
    # The children of forks[f] are children[child_start[f]:child_start[f + 1]].
    cdef Py_ssize_t fork_count
    cdef int32_t[::1] forks, child_start, children
    cdef int32_t[::1] known  # (nodes,): the observed state of a tip that has just one, else -1

    cdef double[::1] partial  # (nodes, k): P(data below | state at the node), rescaled
    cdef double[::1] message  # (nodes, k): the same, given the state at the top of its branch

    cdef RootRule root_rule
    cdef double[::1] root_prior, root_posterior  # (k,)
    cdef double[::1] root_pull  # (k,): how the stationary distribution carries a change of Q to the root
    cdef double[::1] squares  # (2, k, k)

    cdef double[::1] Q  # (k, k), in numpy's order and with no diagonal

    cdef Py_ssize_t work  # cells visited since signals were last heeded

    cdef void place_rates(self, const int32_t* index, const double* rates) noexcept nogil
    cdef double prune(self, const double* Q) noexcept nogil
    cdef double prune_or_raise(self, const double* Q) except? 1 nogil


cdef inline int count_work(Pruning self, Py_ssize_t cells) except -1 nogil:
    """Lets Ctrl-C into a long loop."""
    self.work += cells
    if self.work > WORK_BETWEEN_SIGNALS:
        self.work = 0
        with gil:
            PyErr_CheckSignals()
    return 0


cdef inline Py_ssize_t first_state(Pruning self, Py_ssize_t node) noexcept nogil:
    """With `state_stride`: the entries of a node's partial likelihood that can differ from 0."""
    return max(self.known[node], 0)


cdef inline Py_ssize_t state_stride(Pruning self, Py_ssize_t node) noexcept nogil:
    return self.observed_count if self.known[node] >= 0 else 1
