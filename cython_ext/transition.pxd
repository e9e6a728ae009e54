from libc.math cimport M_LN2
from libc.stdint cimport int32_t

from hpcsimmap.kernels.dense cimport (
    LANES, MAX_STATES, Quad, apply, copy, dot, quads, rescale, rows_times, scale, scale_shift
)

cdef enum:
    MOST_JUMPS = 1000000  # the limit on the fastest rate times the longest branch
    SERIES_TERMS = 16  # for a remainder just below 1
    SAFE_RUNG = 8  # exp(-2^8) is far from underflow
    LONG = 1 << SAFE_RUNG  # on a branch with this many expected jumps, vectors need rescaling
    MOST_STEPS = 4096  # of the ladder, on one branch


cdef class Transition:
    cdef Py_ssize_t k
    cdef const double[::1] length
    cdef double longest
    cdef double pace  # the rate of uniformized jumps: the fastest rate of leaving a state
    cdef double[::1] leaving  # (k,)
    cdef double[::1] jump  # (k, k): R = I + Q / pace
    cdef double[::1] kept, lost  # (nodes,): exp(-x) and 1 - exp(-x), for the x of the form in use

    # Closed form: at rate `mixing`, the state is drawn afresh from `attraction`.
    cdef bint closed
    cdef double mixing
    cdef double[::1] attraction  # (k,)

    # General form: a series for the remainder of x = pace * length, and a ladder for its whole part.
    cdef int reach  # the jumps after which every state that can be reached has been, amply
    cdef int terms  # the last of `powers`
    cdef int top  # the last rung of `ladder`
    cdef double[::1] powers  # (terms + 1, k, k): R^m / m!
    cdef double[::1] ladder  # (top + 1, k, k): exp((R - I) 2^j)
    cdef int steps  # the last climb: each step's rung and the vector that it was applied to
    cdef int32_t[::1] rungs
    cdef double[::1] trail
    cdef int32_t[::1] shift  # (nodes,): the power of two taken out of the message of a very long branch

    cdef bint set(self, const double* Q) noexcept nogil


cdef inline double shift_of(Transition self, Py_ssize_t branch) noexcept nogil:
    """The log of the factor that was taken out of the branch's message."""
    if self.closed or self.pace * self.length[branch] < LONG:
        return 0
    return self.shift[branch] * M_LN2


cdef inline int series_terms(Transition self, double x) noexcept nogil:
    """Enough for every entry of the matrix, however small, to be right to about 1e-14 of itself."""
    return self.reach + 4 + 2 * (x > 1 / 1024.0) + 3 * (x > 1 / 64.0) + 3 * (x > 0.125) + 4 * (x > 0.5)


cdef inline void sum_series(
    double* into,
    const double* powers,
    int terms,
    double x,
    const double* vector,
    Py_ssize_t first,
    Py_ssize_t stride,
    Py_ssize_t k,
) noexcept nogil:
    """Horner's rule for the sum of x^m powers[m] @ vector, where only vector[first::stride] is not 0."""
    cdef double result[MAX_STATES]
    cdef const double* power
    cdef Py_ssize_t rows, _
    cdef Quad running
    for rows in range((k + LANES - 1) // LANES):  # spare lanes read on into the next column, and are dropped
        power = powers + terms * k * k + rows * LANES
        running = rows_times(power, vector, first, stride, k)
        for _ in range(terms):
            power -= k * k
            running = running * x + rows_times(power, vector, first, stride, k)
        quads(result)[rows] = running
    copy(into, result, k)


cdef inline int climb(Transition self, double* vector, int whole, Py_ssize_t k) noexcept nogil:
    """Carries a vector up `whole` units of x. Returns the power of two that was taken out of it."""
    cdef int rung = 0, exponent = 0
    cdef bint perilous = whole >= LONG
    self.steps = 0
    while whole:
        while rung < self.top and not whole & (1 << rung):
            rung += 1
        self.rungs[self.steps] = rung
        copy(&self.trail[self.steps * k], vector, k)
        self.steps += 1
        apply(vector, &self.ladder[rung * k * k], vector, k)
        if perilous:
            exponent += rescale(vector, k)
        whole -= 1 << rung
    return exponent


cdef inline int send_general(
    Transition self,
    double* message,
    const double* partial,
    Py_ssize_t branch,
    Py_ssize_t first,
    Py_ssize_t stride,
    Py_ssize_t k,
) noexcept nogil:
    """message = exp(Q length) @ partial, over 2^result."""
    cdef double x = self.pace * self.length[branch]
    cdef int whole = <int>x
    x -= whole
    if stride == 1:  # the same call each time, but the compiler unrolls the first two
        sum_series(message, &self.powers[0], series_terms(self, x), x, partial, 0, 1, k)
    elif stride == k:
        sum_series(message, &self.powers[0], series_terms(self, x), x, partial, first, k, k)
    else:
        sum_series(message, &self.powers[0], series_terms(self, x), x, partial, first, stride, k)
    scale(message, k, self.kept[branch])
    if whole == 0:
        return 0
    self.shift[branch] = climb(self, message, whole, k)
    return self.shift[branch]


cdef inline void send_closed(
    Transition self, double* message, const double* partial, Py_ssize_t branch, Py_ssize_t k
) noexcept nogil:
    cdef double mixed = self.lost[branch] * dot(&self.attraction[0], partial, k)
    scale_shift(message, partial, k, self.kept[branch], mixed)
