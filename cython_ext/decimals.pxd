"""Branch lengths are most of a tree file, and Python takes longer over each than the rest of its node."""

from libc.math cimport NAN, fma
from libc.stdint cimport int64_t, uint64_t


cdef inline int64_t eight_digits(const char* text) noexcept nogil:
    """Their value, or -1 unless all eight bytes are digits. Each step joins neighbouring groups."""
    cdef uint64_t word = 0, ones = 0x0101010101010101ULL
    cdef int i
    for i in range(8):
        word |= <uint64_t><unsigned char>text[i] << (8 * i)
    word ^= ones * c"0"
    if (word | (word + ones * 6)) & (ones * 0xF0):
        return -1
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFULL
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFULL
    return (word * 10000 + (word >> 32)) & 0xFFFFFFFFULL


cdef inline double plain_decimal(const char* text, const char* limit, char** end) noexcept nogil:
    """Reads digits with an optional point. Sets `end` only if the result is surely the nearest double."""
    cdef uint64_t whole = 0
    cdef int64_t eight
    cdef double divisor = 1
    cdef const char* at = text
    cdef bint after_point = False
    while c"0" <= at[0] <= c"9" or (at[0] == c"." and not after_point):
        if at[0] == c".":
            after_point = True
            while at + 8 < limit and whole < 10000000000ULL and divisor < 1e14:
                eight = eight_digits(at + 1)
                if eight < 0:
                    break
                whole, divisor, at = 100000000 * whole + eight, 1e8 * divisor, at + 8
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
