"""Reads Newick and the commands of NEXUS from UTF-8 bytes, without recursion.

Comments nest. A quote opens a quoted word only at the start of a word, so O'Brien needs no quoting.
A fault is a ValueError whose arguments are the cause and the offset of the byte.
"""

from cpython.conversion cimport PyOS_string_to_double
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport int32_t
from libc.string cimport memchr, strncmp

from hpcsimmap.kernels.decimals cimport plain_decimal

import numpy as np

cdef enum:
    STRETCH = 64


cdef inline bint is_blank(unsigned char letter) noexcept:
    return letter <= c" "


cdef inline bint is_quote(unsigned char letter) noexcept:
    return letter in b"'\""


cdef inline int count_in_stretch(const char* text, char letter) noexcept:
    """Among the next `STRETCH` bytes, which the compiler compares many at a time."""
    cdef unsigned char count = 0
    cdef int i
    for i in range(STRETCH):
        count += text[i] == letter
    return count


cdef inline bint is_plain_stretch(const char* text, char mark) noexcept:
    cdef int quotes = count_in_stretch(text, c"'") + count_in_stretch(text, c'"')
    return quotes + count_in_stretch(text, c"[") + count_in_stretch(text, mark) == 0


cdef class Scanner:
    """A cursor over `data[start:stop]`."""

    cdef bytes data
    cdef const char* text
    cdef readonly Py_ssize_t at
    cdef Py_ssize_t stop

    def __init__(self, bytes data, Py_ssize_t start, Py_ssize_t stop):
        self.data, self.text, self.at, self.stop = data, data, start, min(stop, len(data))

    cdef inline unsigned char peek(self) noexcept:
        """The end of the text reads as a semicolon."""
        return self.text[self.at] if self.at < self.stop else c";"

    cdef str decoded(self, Py_ssize_t start, Py_ssize_t stop):
        try:
            return PyUnicode_DecodeUTF8(self.text + start, stop - start, NULL)
        except UnicodeDecodeError:
            raise ValueError("this name is not UTF-8 text; save the file as UTF-8", start) from None

    cdef int skip_comment(self) except -1:
        cdef Py_ssize_t at, depth = 0
        for at in range(self.at, self.stop):
            depth += (self.text[at] == c"[") - (self.text[at] == c"]")
            if depth == 0:
                self.at = at + 1
                return 0
        raise ValueError("this comment is never closed; add its ]", self.at)

    cdef int skip_quoted(self) except -1:
        cdef char quote = self.text[self.at]
        cdef const char* found = self.text + self.at
        while True:
            found = <const char*>memchr(found + 1, quote, self.text + self.stop - found - 1)
            if found == NULL:
                raise ValueError(f"this quote is never closed; add its {chr(quote)}", self.at)
            found += 1
            if found == self.text + self.stop or found[0] != quote:
                self.at = found - self.text
                return 0

    cdef str quoted(self):
        cdef Py_ssize_t start = self.at
        quote = chr(self.text[start])
        self.skip_quoted()
        return self.decoded(start + 1, self.at - 1).replace(quote + quote, quote)

    cdef int comment(self) except -1:
        return self.skip_comment()

    cdef inline int skip_blanks(self) except -1:
        while is_blank(self.peek()) or self.peek() == c"[":
            if self.peek() == c"[":
                self.comment()
            else:
                self.at += 1
        return 0

    def advance_to(self, bytes mark):
        """Moves past the next `mark` outside comments and quotes. Returns its offset, or `stop`."""
        cdef unsigned char wanted = mark[0], letter, previous = c" "
        cdef Py_ssize_t searched = self.at + STRETCH  # up to here, go letter by letter
        while self.at < self.stop:
            if searched <= self.at < self.stop - STRETCH:
                if is_plain_stretch(self.text + self.at, wanted):
                    self.at += STRETCH
                    previous = self.text[self.at - 1]
                    continue
                searched = self.at + STRETCH
            letter = self.text[self.at]
            if letter == wanted:
                self.at += 1
                return self.at - 1
            if letter == c"[":
                self.skip_comment()
                letter = c" "
            elif is_quote(letter) and (is_blank(previous) or previous in b"(),;=/"):
                self.skip_quoted()
            else:
                self.at += 1
            previous = letter
        return self.stop

    cpdef str word(self):
        """The next word or comma; None at a semicolon or the end."""
        self.skip_blanks()
        cdef Py_ssize_t start = self.at
        if self.peek() == c";":
            return None
        if is_quote(self.peek()):
            return self.quoted()
        self.at += 1
        if self.text[start] != c",":
            while not is_blank(self.peek()) and self.peek() not in b",;[":
                self.at += 1
        return PyUnicode_DecodeUTF8(self.text + start, self.at - start, "replace")


cdef class Parser(Scanner):
    """Reads the tree that opens at `start`, into arrays in preorder.

    `length` is NaN where none is written, and `offset` is where each node's name stands. Tip labels are
    looked up in `names`. With `details`, `comments` gets (node, text) for each comment on a tip, and the
    `segment_` lists get SIMMAP's segments in the order written; an implied duration is NaN.
    """

    cdef readonly object parent, length, offset
    cdef readonly list labels, comments, segment_nodes, segment_states, segment_durations
    cdef dict names
    cdef bint details, on_tip
    cdef int32_t node

    def __init__(self, bytes data, Py_ssize_t start, Py_ssize_t stop, dict names, bint details):
        Scanner.__init__(self, data, start, stop)
        self.names, self.details = names, details
        self.comments, self.segment_nodes, self.segment_states, self.segment_durations = [], [], [], []
        self.read_nodes(self.most_nodes())

    cdef Py_ssize_t most_nodes(self) noexcept:
        cdef Py_ssize_t at = self.at, count = 1
        while at + STRETCH < self.stop:
            count += count_in_stretch(self.text + at, c"(") + count_in_stretch(self.text + at, c",")
            at += STRETCH
        return count + STRETCH

    cdef int read_nodes(self, Py_ssize_t most) except -1:
        parents, lengths, offsets = np.empty(most, np.int32), np.empty(most), np.empty(most, np.intp)
        cdef int32_t[::1] parent = parents
        cdef double[::1] length = lengths
        cdef Py_ssize_t[::1] offset = offsets
        cdef int32_t count = 0, inside = -1
        self.labels = [""] * most
        while True:
            self.node, self.on_tip = count, False
            parent[count] = inside
            count += 1
            self.skip_blanks()
            if self.peek() == c"(":
                inside = self.node
                self.at += 1
                continue
            self.on_tip = True
            while True:
                offset[self.node] = self.at
                self.read_label()
                length[self.node] = self.read_length()
                if inside < 0 or self.peek() != c")":
                    break
                self.at += 1
                self.node, self.on_tip = inside, False
                inside = parent[inside]
            if inside < 0 or self.peek() != c",":
                break
            self.at += 1
        if inside >= 0 and self.peek() == c";":
            raise ValueError("the tree ends with a ( still open; is the file cut short?", self.at)
        if inside >= 0:
            raise ValueError("expected , or ) here; put a name with punctuation in single quotes", self.at)
        if self.peek() != c";":
            raise ValueError("expected the ; that ends the tree; check that its parentheses pair", self.at)
        self.parent, self.length, self.offset = parents[:count], lengths[:count], offsets[:count]
        del self.labels[count:]
        return 0

    cdef int read_label(self) except -1:
        self.skip_blanks()
        cdef Py_ssize_t start = self.at, stop = self.at
        if is_quote(self.peek()):
            label = self.quoted()
        else:
            while self.peek() not in b"(),:;[]\n\r":
                self.at += 1
                if not is_blank(self.text[self.at - 1]):
                    stop = self.at
            label = self.decoded(start, stop) if stop > start else ""
        if self.on_tip and not label and self.peek() != c";":
            raise ValueError("a tip has no name; name it, or remove the extra comma", start)
        self.labels[self.node] = self.names.get(label, label) if self.on_tip and self.names else label
        return self.skip_blanks()

    cdef double read_length(self) except? -1:
        if self.peek() != c":":
            return NAN
        self.at += 1
        self.skip_blanks()
        cdef double length = self.read_segments(c":") if self.peek() == c"{" else self.number()
        if isnan(length):
            raise ValueError("the last segment of this branch has no duration", self.at)
        self.skip_blanks()
        return length

    cdef double number(self) except? -1:
        cdef char* end = NULL
        cdef double value = plain_decimal(self.text + self.at, self.text + self.stop, &end)
        if end != NULL:
            self.at = end - self.text
            return value
        try:
            value = PyOS_string_to_double(self.text + self.at, &end, NULL)
        except ValueError:
            pass
        if not -INFINITY < value < INFINITY:
            raise ValueError("expected a finite number, the length of a branch", self.at)
        self.at = end - self.text
        return value

    cdef double read_segments(self, unsigned char separator) except? -1:
        """Reads {state,duration:state,duration} and returns the sum."""
        cdef Py_ssize_t start
        cdef double duration, total = 0
        while True:
            self.at += 1
            start = self.at
            while self.peek() not in b",:;{}":
                self.at += 1
            if self.details:
                self.segment_nodes.append(self.node)
                self.segment_states.append(self.decoded(start, self.at))
            duration = NAN
            if self.peek() == c",":
                self.at += 1
                self.skip_blanks()
                duration = self.number()
                if duration < 0:
                    raise ValueError("this segment's duration is negative; use 0 or more", start)
                self.skip_blanks()
            if self.details:
                self.segment_durations.append(duration)
            total += duration
            if self.peek() == c"}":
                self.at += 1
                return total
            if self.peek() != separator or isnan(duration):
                raise ValueError("expected a history such as {state,0.1:state,0.2}", self.at)

    cdef int comment(self) except -1:
        cdef Py_ssize_t start = self.at, stop
        self.skip_comment()
        stop = self.at
        if self.details and strncmp(self.text + start, b"[&map={", 7) == 0:
            self.at = start + 6
            self.read_segments(c",")
            self.at = stop
        elif self.details and self.on_tip:
            self.comments.append((self.node, self.decoded(start + 1, stop - 1)))
        return 0
