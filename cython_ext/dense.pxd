"""Small dense vectors and matrices. Entry (i, j) of a matrix is at `j * k + i`: columns are contiguous.

A matrix that is multiplied is read up to three numbers past its end, so it must come from `workspace.reals`.
"""

from libc.math cimport frexp, ldexp

cdef extern from *:
    "typedef double hpcsimmap_quad __attribute__((vector_size(32), aligned(8)));"
    # Four numbers, on which arithmetic acts lane by lane. Compilers do not find these in such short loops.
    ctypedef double Quad "hpcsimmap_quad"

cdef enum:
    LANES = 4
    MAX_STATES = 256


cdef inline Quad* quads(const double* vector) noexcept nogil:
    return <Quad*>vector


cdef inline void fill(double* vector, Py_ssize_t count, double value) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        vector[i] = value


cdef inline void scale_shift(
    double* into, const double* vector, Py_ssize_t count, double factor, double shift
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count // LANES):
        quads(into)[i] = factor * quads(vector)[i] + shift
    for i in range(count // LANES * LANES, count):
        into[i] = factor * vector[i] + shift


cdef inline void copy(double* into, const double* vector, Py_ssize_t count) noexcept nogil:
    scale_shift(into, vector, count, 1, -0.0)  # adding minus zero costs nothing, since it changes no number


cdef inline void scale(double* vector, Py_ssize_t count, double factor) noexcept nogil:
    scale_shift(vector, vector, count, factor, -0.0)


cdef inline void add_scaled(double* into, const double* vector, Py_ssize_t count, double by) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count // LANES):
        quads(into)[i] += by * quads(vector)[i]
    for i in range(count // LANES * LANES, count):
        into[i] += by * vector[i]


cdef inline void product(double* into, const double* a, const double* b, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count // LANES):
        quads(into)[i] = quads(a)[i] * quads(b)[i]
    for i in range(count // LANES * LANES, count):
        into[i] = a[i] * b[i]


cdef inline double total(const double* vector, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    cdef double result = vector[0]
    for i in range(1, count):
        result += vector[i]
    return result


cdef inline double dot(const double* a, const double* b, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    cdef double result = a[0] * b[0]
    for i in range(1, count):
        result += a[i] * b[i]
    return result


cdef inline int rescale(double* vector, Py_ssize_t k) noexcept nogil:
    """Lifts a vector that nears underflow by a power of two. Its true value is the new one times 2^result."""
    cdef double size = total(vector, k)
    cdef int exponent = 0
    cdef Py_ssize_t i
    if size < 5e-20:
        frexp(size, &exponent)
        for i in range(k):
            vector[i] = ldexp(vector[i], -exponent)
    return exponent


cdef inline Quad rows_times(
    const double* rows, const double* vector, Py_ssize_t first, Py_ssize_t stride, Py_ssize_t k
) noexcept nogil:
    """Four rows of a matrix times a vector of which only `vector[first::stride]` is not 0."""
    cdef Quad result = quads(rows + first * k)[0] * vector[first]
    while stride < k and first + stride < k:
        first += stride
        result += quads(rows + first * k)[0] * vector[first]
    return result


cdef inline void apply(double* into, const double* matrix, const double* vector, Py_ssize_t k) noexcept nogil:
    """`into` may be `vector`."""
    cdef double result[MAX_STATES]
    cdef Py_ssize_t rows
    for rows in range((k + LANES - 1) // LANES):
        quads(result)[rows] = rows_times(matrix + rows * LANES, vector, 0, 1, k)
    copy(into, result, k)


cdef inline void multiply(double* into, const double* a, const double* b, Py_ssize_t k) noexcept nogil:
    """`into` may be `b`."""
    cdef Py_ssize_t j
    for j in range(k):
        apply(into + j * k, a, b + j * k, k)


cdef inline void transpose(double* into, const double* matrix, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t i, j
    for j in range(k):
        for i in range(k):
            into[j * k + i] = matrix[i * k + j]


cdef inline void square_stochastic(double* into, const double* matrix, Py_ssize_t k) noexcept nogil:
    """Squares a matrix whose rows sum to 1, and keeps rounding from compounding in those sums."""
    cdef double sums[MAX_STATES]
    cdef Py_ssize_t i, j
    multiply(into, matrix, matrix, k)
    fill(sums, k, 0)
    for j in range(k):
        add_scaled(sums, into + j * k, k, 1)
    for j in range(k):
        for i in range(k):
            into[j * k + i] /= sums[i]
