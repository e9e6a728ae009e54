"""Branch lengths are most of a tree file, and Python takes longer over each than the rest of its node."""

from libc.math cimport NAN, fma
from libc.stdint cimport int64_t, uint64_t


cdef inline double plain_decimal(const char* text, char** end) noexcept nogil:
    """Reads digits with an optional point. Sets `end` only if the result is surely the nearest double."""
    cdef uint64_t whole = 0
    cdef double divisor = 1
    cdef const char* at = text
    cdef bint after_point = False
    while c"0" <= at[0] <= c"9" or (at[0] == c"." and not after_point):
        if at[0] == c".":
            after_point = True
        elif whole >= 100000000000000000ULL or divisor >= 1e22:  # larger powers of ten are not exact
            return NAN
        else:
            whole = 10 * whole + (at[0] - c"0")
            divisor *= 10 if after_point else 1
        at += 1
    if at - text <= after_point or at[0] == c"e" or at[0] == c"E":
        return NAN
    cdef double high = <double><int64_t>whole, low = <double>(<int64_t>whole - <int64_t>high)
    cdef double quotient = high / divisor, rest = (fma(-quotient, divisor, high) + low) / divisor
    if quotient + rest * (1 - 1e-9) == quotient + rest * (1 + 1e-9):  # not next to a tie
        end[0] = <char*>at
    return quotient + rest
