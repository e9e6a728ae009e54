"""Arrays for the kernels' own use, with any contents.

On a small tree, asking numpy for each would cost more than the work on them. So small ones are cut from a
shared block, which lives until its last piece is dropped. Each may be read a `Quad` past its end.
"""

from hpcsimmap.kernels.dense cimport LANES

import numpy as np

cdef enum:
    BLOCK = 16384
    LARGEST_PIECE = BLOCK // 4

cdef double[::1] spare_reals = np.empty(0)
cdef int32_t[::1] spare_wholes = np.empty(0, np.int32)


cdef double[::1] reals(Py_ssize_t count):
    global spare_reals
    if count > LARGEST_PIECE:
        return np.empty(room(count))[:count]
    if spare_reals.shape[0] < room(count):
        spare_reals = np.zeros(BLOCK)  # leftover bits in a spare lane could be subnormal, and slow
    cdef double[::1] piece = spare_reals[:count]
    spare_reals = spare_reals[room(count):]
    return piece


cdef int32_t[::1] wholes(Py_ssize_t count):
    global spare_wholes
    if count > LARGEST_PIECE:
        return np.empty(count, np.int32)
    if spare_wholes.shape[0] < count:
        spare_wholes = np.empty(BLOCK, np.int32)
    cdef int32_t[::1] piece = spare_wholes[:count]
    spare_wholes = spare_wholes[count:]
    return piece


cdef inline Py_ssize_t room(Py_ssize_t count) noexcept:
    return (count // LANES + 2) * LANES
