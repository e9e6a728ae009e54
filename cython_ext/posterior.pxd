from hpcsimmap.kernels.surface cimport Surface


cdef class Posterior:
    cdef Surface surface
    cdef Py_ssize_t size
    cdef double shape, rate
    cdef readonly double unit
    cdef double[::1] rates  # these three are those of the last point
    cdef double overall, log_likelihood

    cdef double log_prior(self, const double* u) noexcept nogil
    cdef double log_density(self, const double* u) except? 1e300 nogil
    cdef void fill_slope(self, double* slope) noexcept nogil
