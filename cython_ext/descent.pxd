from hpcsimmap.kernels.pruning cimport Pruning


cdef class Descent:
    cdef Pruning pruning
    cdef double[::1] marginal  # (nodes, k)
    cdef double[::1] slope  # (k, k), by columns: the derivative of the log-likelihood by each entry of Q
    cdef double[::1] by_row, by_column  # (k,): the closed form's parts of `slope` that have rank one
    cdef double[::1] transposed  # the transposes of the series' powers
    cdef double[::1] by_power, by_rung  # derivatives by the series' powers and by the ladder's rungs
    cdef double[::1] scratch  # (2, k, k)

    cdef void differentiate(self) noexcept nogil
