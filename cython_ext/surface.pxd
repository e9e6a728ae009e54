from libc.stdint cimport int32_t

from hpcsimmap.kernels.descent cimport Descent
from hpcsimmap.kernels.pruning cimport Pruning


cdef class Surface:
    cdef Pruning pruning
    cdef Descent descent
    cdef Py_ssize_t size  # the number of rates
    cdef const int32_t[:, ::1] index
    cdef const double[::1] weights  # (size,): the share of each rate in the overall rate
    cdef double total_length

    cdef double height(self, const double* rates) except? 1 nogil
    cdef void fill_slope(self, double* slope) noexcept nogil
