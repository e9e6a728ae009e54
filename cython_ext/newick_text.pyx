"""Writes trees and histories as Newick text, without recursion."""

from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_GET_SIZE, PyByteArray_Resize
from cpython.conversion cimport PyOS_double_to_string
from cpython.mem cimport PyMem_Free
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memcpy, strlen

from hpcsimmap.kernels.decimals cimport shortest_decimal

import numpy as np


cdef class Text:
    """A growing buffer of UTF-8."""

    cdef bytearray buffer
    cdef Py_ssize_t size

    def __cinit__(self):
        self.buffer = bytearray(256)

    cdef inline int add(self, const char* letters, Py_ssize_t count) except -1:
        if self.size + count > PyByteArray_GET_SIZE(self.buffer):
            PyByteArray_Resize(self.buffer, 2 * (self.size + count))
        memcpy(self.start() + self.size, letters, count)
        self.size += count
        return 0

    cdef inline int add_word(self, str word) except -1:
        cdef Py_ssize_t count
        cdef const char* letters = PyUnicode_AsUTF8AndSize(word, &count)
        return self.add(letters, count)

    cdef int add_number(self, double value) except -1:
        """In the fewest digits that read back exactly."""
        cdef char room[32]
        cdef char* digits = shortest_decimal(value, room + 32)
        if digits != NULL:
            return self.add(digits, room + 32 - digits)
        digits = PyOS_double_to_string(value, c"r", 0, 0, NULL)
        self.add(digits, strlen(digits))
        PyMem_Free(digits)
        return 0

    cdef inline char* start(self) noexcept:
        return PyByteArray_AS_STRING(self.buffer)

    cdef str finished(self):
        return PyUnicode_DecodeUTF8(self.start(), self.size, NULL)


cdef class Newick:
    """A tree's text, with `labels` written as they are. Histories are spliced into copies of it."""

    cdef Text plain, out
    cdef const int32_t[::1] parent
    cdef const double[::1] length
    # The branches in the order written, and where the digits of each one's length start and stop.
    cdef Py_ssize_t[::1] written, digits_start, digits_stop

    def __init__(self, const int32_t[::1] parent, const double[::1] length, list labels):
        cdef Py_ssize_t n = parent.shape[0], node, closing, count = 0
        self.parent, self.length, self.plain, self.out = parent, length, Text(), Text()
        self.written, self.digits_start, self.digits_stop = np.empty((3, n - 1), np.intp)
        for node in range(n):
            if node + 1 < n and parent[node + 1] == node:
                self.plain.add(b"(", 1)
                continue
            closing = node
            while closing > 0:
                self.plain.add_word(labels[closing])
                self.plain.add(b":", 1)
                self.written[count], self.digits_start[count] = closing, self.plain.size
                self.plain.add_number(length[closing])
                self.digits_stop[count] = self.plain.size
                count += 1
                if node + 1 < n and parent[node + 1] == parent[closing]:
                    self.plain.add(b",", 1)
                    break
                self.plain.add(b")", 1)
                closing = parent[closing]
        self.plain.add_word(labels[0])
        self.plain.add(b";", 1)

    def text(self):
        return self.plain.finished()

    def painted(
        self,
        list states,
        uint8_t root,
        const int32_t[::1] branch,
        const double[::1] position,
        const uint8_t[::1] target,
    ):
        """The tree with one history in SIMMAP's notation, the tipward segment of each branch first."""
        cdef Py_ssize_t n = self.parent.shape[0], node, count, row = 0, copied = 0
        cdef uint8_t[::1] state = np.empty(n, np.uint8)
        # The changes on branch v are rows after[v - 1] to after[v] - 1.
        cdef Py_ssize_t[::1] after = np.empty(n, np.intp)
        cdef Text out = self.out
        cdef const char* plain = self.plain.start()
        cdef double reach
        state[0], after[0], out.size = root, 0, 0
        for node in range(1, n):
            state[node] = state[self.parent[node]]
            while row < branch.shape[0] and branch[row] == node:
                state[node] = target[row]
                row += 1
            after[node] = row
        for count in range(n - 1):
            node = self.written[count]
            out.add(plain + copied, self.digits_start[count] - copied)
            out.add(b"{", 1)
            reach = 1
            for row in range(after[node] - 1, after[node - 1] - 1, -1):
                out.add_word(states[target[row]])
                out.add(b",", 1)
                out.add_number((reach - position[row]) * self.length[node])
                out.add(b":", 1)
                reach = position[row]
            out.add_word(states[state[self.parent[node]]])
            out.add(b",", 1)
            copied = self.digits_stop[count]
            if reach == 1:
                out.add(plain + self.digits_start[count], copied - self.digits_start[count])
            else:
                out.add_number(reach * self.length[node])
            out.add(b"}", 1)
        out.add(plain + copied, self.plain.size - copied)
        return out.finished()
