"""Arithmetic that the compiler can vectorise, and that gives the same bits on every CPU."""

from libc.stdint cimport uint64_t

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
    #define HPCSIMMAP_CLONED __attribute__((flatten, target_clones("avx2", "default")))
    #else
    #define HPCSIMMAP_CLONED __attribute__((flatten))
    #endif
    """
    # A function that returns one of these is compiled for each instruction set, with all that it calls
    # inlined, and the loader picks the version for the CPU.
    ctypedef int cloned_int "HPCSIMMAP_CLONED int"
    ctypedef double cloned_double "HPCSIMMAP_CLONED double"

cdef union Bits:
    double real
    uint64_t word

cdef struct Decay:
    double kept  # exp(-x)
    double lost  # 1 - exp(-x), accurate for small x too


cdef inline Decay decay(double x) noexcept nogil:
    """For x >= 0. `kept` is 0 beyond 700."""
    cdef Bits rounded, power
    cdef Decay result
    cdef double bounded = min(x, 700.0)
    # Adding 1.5 * 2^52 rounds to a whole number and leaves it in the low bits.
    rounded.real = 6755399441055744.0 - bounded * 1.4426950408889634
    cdef double halvings = rounded.real - 6755399441055744.0
    cdef double r = (-bounded - halvings * 6.93147180369123816490e-01) - halvings * 1.90821492927058770002e-10
    cdef double r2 = r * r, r4 = r2 * r2
    cdef double low = (1 / 2.0 + r * (1 / 6.0)) + r2 * (1 / 24.0 + r * (1 / 120.0))
    cdef double middle = (1 / 720.0 + r * (1 / 5040.0)) + r2 * (1 / 40320.0 + r * (1 / 362880.0))
    cdef double high = (1 / 3628800.0 + r * (1 / 39916800.0)) + r2 * (1 / 479001600.0)
    power.word = (rounded.word + 1023) << 52
    cdef double excess = power.real * (r + r2 * (low + r4 * (middle + r4 * high)))
    result.kept = power.real + excess if x < 700 else 0.0
    result.lost = (1 - power.real) - excess
    return result


cdef inline double logarithm(double x) noexcept nogil:
    """For normal, positive x. Zero gives about -709 and infinity about 709."""
    cdef Bits bits, exponent
    bits.real = x
    # Splits x into a power of two and a factor between sqrt(1/2) and sqrt(2).
    bits.word += 0x3ff0000000000000ULL - 0x3fe6a09e667f3bcdULL
    exponent.word = (bits.word >> 52) | 0x4330000000000000ULL
    bits.word = (bits.word & 0x000fffffffffffffULL) + 0x3fe6a09e667f3bcdULL
    cdef double f = (bits.real - 1) / (bits.real + 1), s = f * f, s2 = s * s, s4 = s2 * s2
    cdef double low = (2 / 3.0 + s * (2 / 5.0)) + s2 * (2 / 7.0 + s * (2 / 9.0))
    cdef double high = (2 / 11.0 + s * (2 / 13.0)) + s2 * (2 / 15.0 + s * (2 / 17.0))
    cdef double whole = exponent.real - (4503599627370496.0 + 1023)
    return whole * 0.6931471805599453 + f * (2 + s * (low + s4 * (high + s4 * (2 / 19.0))))


cdef inline double exponential_of(double x) noexcept nogil:
    """exp(x), for either sign."""
    return decay(-x).kept if x <= 0 else 1 / decay(x).kept
