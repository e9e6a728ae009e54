from libc.stdint cimport uint64_t

cdef enum:
    BLOCK = 64

cdef struct Generator:  # xoshiro256++ (Blackman and Vigna 2021)
    uint64_t a, b, c, d
    int unused  # exponentials are made a block at a time, in vector lanes
    double exponentials[BLOCK]


cdef class Stream:
    cdef Generator state
    cdef readonly tuple key


cdef void refill(Generator* generator) noexcept nogil
cdef double normal(Generator* generator) noexcept nogil


cdef inline uint64_t next_word(Generator* g) noexcept nogil:
    cdef uint64_t total = g.a + g.d, word = ((total << 23) | (total >> 41)) + g.a, shifted = g.b << 17
    g.c ^= g.a
    g.d ^= g.b
    g.b ^= g.c
    g.a ^= g.d
    g.c ^= shifted
    g.d = (g.d << 45) | (g.d >> 19)
    return word


cdef inline double uniform(Generator* generator) noexcept nogil:
    """Strictly between 0 and 1."""
    return (<long long>(next_word(generator) >> 12) + 0.5) * (1 / 4503599627370496.0)


cdef inline double exponential(Generator* generator) noexcept nogil:
    """With mean 1; above 0 and below 37."""
    if generator.unused == 0:
        refill(generator)
    generator.unused -= 1
    return generator.exponentials[generator.unused]


cdef inline int pick(const double* running, int count, double share) noexcept nogil:
    """The item in which `share` of the total falls, given running sums of weights. Never one of weight 0."""
    cdef double goal = share * running[count - 1]
    cdef int item, passed = 0
    for item in range(count - 1):
        passed += running[item] < goal
    return passed
