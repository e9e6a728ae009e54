"""Random streams that depend on a key alone, never on rank or order."""

from libc.math cimport sqrt
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from hpcsimmap.kernels.vector cimport cloned_int, logarithm

from hashlib import blake2b
from operator import index

import numpy as np


cdef class Stream:
    """`Stream(seed, condition, replicate, "method")`: any whole numbers and strings make a key."""

    def __init__(self, *key):
        self.key = tuple([str(part) if isinstance(part, str) else index(part) for part in key])
        cdef bytes digest = blake2b(ascii(self.key).encode(), digest_size=32).digest()
        cdef uint64_t words[4]
        memcpy(words, <const char*>digest, 32)
        self.state.a, self.state.b, self.state.c, self.state.d = words[0], words[1], words[2], words[3]

    def uniforms(self, Py_ssize_t count):
        values = np.empty(count)
        cdef double[::1] value = values
        cdef Py_ssize_t i
        for i in range(count):
            value[i] = uniform(&self.state)
        return values

    def generator(self):
        """A numpy Generator seeded from this stream, for the distributions that the kernels lack."""
        return np.random.default_rng([next_word(&self.state), next_word(&self.state)])

    def __repr__(self):
        return f"Stream{self.key}"


cdef cloned_int negative_logs(double* values) noexcept nogil:
    cdef int i
    for i in range(BLOCK):
        values[i] = -logarithm(values[i])
    return 0


cdef void refill(Generator* generator) noexcept nogil:
    cdef int i
    for i in range(BLOCK):
        generator.exponentials[i] = uniform(generator)
    negative_logs(generator.exponentials)
    generator.unused = BLOCK


cdef double normal(Generator* generator) noexcept nogil:
    """Marsaglia's polar method."""
    cdef double x, y, radius
    while True:
        x = 2 * uniform(generator) - 1
        y = 2 * uniform(generator) - 1
        radius = x * x + y * y
        if radius < 1:
            return x * sqrt(-2 * logarithm(radius) / radius)
