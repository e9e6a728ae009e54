"""Branch lengths are most of a tree file, and Python takes longer over each than the rest of its node."""

from libc.math cimport NAN, fabs, fma, rint
from libc.stdint cimport int64_t, uint64_t

from hpcsimmap.kernels.vector cimport Bits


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


cdef inline char* shortest_decimal(double value, char* end) noexcept nogil:
    """Writes what `repr` would, up to `end`, and returns its start; NULL where that takes more care."""
    cdef Bits below
    cdef double scale = 1e14, high, rest, allowed
    cdef int places = 14, _
    cdef int64_t whole
    if not 1e-4 <= value < 1e14:
        return NULL
    below.real = value
    below.word -= 1
    while value * scale >= 1e15:
        scale, places = scale / 10, places - 1
    while value * scale < 1e14:
        scale, places = scale * 10, places + 1
    for _ in range(3):  # 15, 16 and 17 digits
        high = value * scale
        rest = (high - rint(high)) + fma(value, scale, -high)
        whole, rest = <int64_t>rint(high) + <int64_t>rint(rest), fabs(rest - rint(rest))
        allowed = 0.5 * (value - below.real) * scale
        if rest < min(allowed, 0.5) * (1 - 1e-9):
            return write_digits(whole, places, end)
        # Next to a tie; or at a power of two, which has more room above it than below.
        if rest < min(allowed, 0.5) * (1 + 1e-9) or rest > 0.5 - 1e-9 or (below.word + 1) << 12 == 0:
            break
        scale, places = scale * 10, places + 1
    return NULL


cdef inline char* write_digits(uint64_t whole, int places, char* at) noexcept nogil:
    """whole / 10^places, backwards from `at`."""
    while places > 0 and whole % 10 == 0:
        whole, places = whole // 10, places - 1
    while whole or places >= 0:
        at -= 1
        at[0] = c"0" + whole % 10
        whole, places = whole // 10, places - 1
        if places == 0:
            at -= 1
            at[0] = c"."
    return at
