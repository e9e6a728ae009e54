from libc.stdint cimport int32_t


cdef double[::1] reals(Py_ssize_t count)
cdef int32_t[::1] wholes(Py_ssize_t count)
