"""The branch operator exp(Q t), for all the branches of a tree at once.

Only non-negative numbers are added and multiplied, so tiny probabilities keep their relative accuracy,
and stiff, reducible and non-diagonalisable matrices need no cases of their own.
"""

from hpcsimmap.kernels.dense cimport add_scaled, fill, multiply, square_stochastic
from hpcsimmap.kernels.vector cimport Decay, cloned_int, decay
from hpcsimmap.kernels.workspace cimport reals, wholes

MAX_JUMPS = MOST_JUMPS

cdef enum:
    MOST_RUNGS = 20  # 2^20 > MOST_JUMPS


cdef class Transition:
    def __init__(self, const double[::1] length, Py_ssize_t k):
        cdef Py_ssize_t n = length.shape[0], branch
        self.k, self.length = k, length
        for branch in range(n):
            self.longest = max(self.longest, length[branch])
        self.leaving, self.attraction, self.jump = reals(k), reals(k), reals(k * k)
        self.kept, self.lost, self.shift = reals(n), reals(n), wholes(n)
        # Pages that the closed form never touches cost nothing.
        self.powers = reals((SERIES_TERMS + k + 1) * k * k)
        self.ladder = reals(MOST_RUNGS * k * k)
        self.rungs, self.trail = wholes(MOST_STEPS), reals(MOST_STEPS * k)

    cdef bint set(self, const double* Q) noexcept nogil:
        """Q is in numpy's order and its diagonal is not read. False if it is too fast for the tree."""
        cdef Py_ssize_t k = self.k, i, j
        self.closed = True
        self.mixing = 0
        self.pace = 1e-100 / self.longest
        for j in range(k):
            self.attraction[j] = Q[(j == 0) * k + j]
            self.mixing += self.attraction[j]
        for i in range(k):
            self.leaving[i] = 0
            for j in range(k):
                if j != i:
                    self.leaving[i] += Q[i * k + j]
                    self.closed &= Q[i * k + j] == self.attraction[j] and Q[i * k + j] > 0
            self.pace = max(self.pace, self.leaving[i])
        if not self.pace * self.longest <= MOST_JUMPS:
            return False
        for j in range(k):
            for i in range(k):
                self.jump[j * k + i] = (self.pace - self.leaving[i] if i == j else Q[i * k + j]) / self.pace
        if self.closed:
            scale(&self.attraction[0], k, 1 / self.mixing)
            prepare_closed(self)
        else:
            prepare_general(self)
        return True


cdef cloned_int prepare_closed(Transition self) noexcept nogil:
    cdef double mixing = self.mixing
    cdef Py_ssize_t branch
    cdef Decay both
    for branch in range(self.length.shape[0]):
        both = decay(mixing * self.length[branch])
        self.kept[branch], self.lost[branch] = both.kept, both.lost
    return 0


cdef cloned_int prepare_general(Transition self) noexcept nogil:
    cdef double x, pace = self.pace
    cdef Py_ssize_t branch
    for branch in range(self.length.shape[0]):
        x = pace * self.length[branch]
        self.kept[branch] = decay(x - <int>x).kept
    if self.k == 3:
        build_tables(self, 3)
    elif self.k == 4:
        build_tables(self, 4)
    else:
        build_tables(self, self.k)
    return 0


cdef inline void build_tables(Transition self, Py_ssize_t k) noexcept nogil:
    build_powers(self, k)
    self.top = -1
    if self.pace * self.longest >= 1:
        build_ladder(self, k)


cdef inline void build_powers(Transition self, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t cells = k * k, cell, m = 0
    cdef double* power = &self.powers[0]
    cdef double* reached = &self.ladder[0]  # free until the ladder is built
    cdef double factorial = 1, least = 0
    fill(power, cells, 0)
    for cell in range(k):
        power[cell * (k + 1)] = 1
    copy(reached, power, cells)
    self.reach = 0
    while m < series_terms(self, self.pace * self.longest):
        m += 1
        power = &self.powers[m * cells]
        multiply(power, &self.jump[0], power - cells, k)
        scale(power, cells, 1.0 / m)
        if least < 1e-4 and m < k:
            self.reach = m
            factorial *= m
            least = 1
            for cell in range(cells):
                reached[cell] += power[cell] * min(factorial, 1e300)
                least = min(least, reached[cell])
    self.terms = m


cdef inline void build_ladder(Transition self, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t cells = k * k, cell, m
    cdef double* rung = &self.ladder[0]
    cdef int highest = MOST_RUNGS - 1
    fill(rung, cells, 0)
    for m in range(self.terms, -1, -1):
        add_scaled(rung, &self.powers[m * cells], cells, decay(1).kept)
    # Under a reducible Q, staying put for longer can underflow, so a safe rung is repeated instead.
    for cell in range(cells):
        if rung[cell] == 0:
            highest = SAFE_RUNG
    self.top = 0
    while self.top < highest and (2 << self.top) <= self.pace * self.longest:
        self.top += 1
        square_stochastic(&self.ladder[self.top * cells], &self.ladder[(self.top - 1) * cells], k)
