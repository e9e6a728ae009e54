"""The likelihood of a trait on a tree (Felsenstein 1981): the one pruning loop, for every model."""

from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport INFINITY, M_LN2, NAN, fabs, frexp, ldexp, log
from libc.stdint cimport int64_t
from libc.string cimport strcmp

from hpcsimmap.kernels.dense cimport (
    MAX_STATES, add_scaled, apply, copy, dot, fill, product, rescale, scale, square_stochastic, total
)
from hpcsimmap.kernels.transition cimport send_closed, send_general
from hpcsimmap.kernels.vector cimport cloned_double
from hpcsimmap.kernels.workspace cimport reals, wholes


class Impossible(Exception):
    """The data have probability 0 under Q."""


class TooFast(Exception):
    """The fastest rate times the longest branch is past the limit."""


cdef class Pruning:
    """A tree and the likelihoods at its tips, ready for any Q of `classes` copies of their states.

    `root` is "equal", "stationary", "fitzjohn", or a probability for each observed state.
    """

    def __init__(
        self,
        const int32_t[::1] parent,
        const int32_t[::1] end,
        const double[::1] length,
        const double[:, ::1] likelihood,
        Py_ssize_t classes,
        root,
    ):
        self.n, self.observed_count = parent.shape[0], likelihood.shape[1]
        self.k = self.observed_count * classes
        if not 0 < self.k <= MAX_STATES:
            raise ValueError(f"the kernels take 1 to {MAX_STATES} states, not {self.k}")
        self.parent, self.end = parent, end
        self.transition = Transition(length, self.k)
        self.partial, self.message = reals(self.n * self.k), reals(self.n * self.k)
        self.root_prior, self.root_posterior = reals(self.k), reals(self.k)
        self.Q = reals(self.k * self.k)
        self.root_rule = STATIONARY if root == "stationary" else FITZJOHN if root == "fitzjohn" else GIVEN
        if self.root_rule == STATIONARY:
            self.root_pull, self.squares = reals(self.k), reals(2 * self.k * self.k)
        cdef Py_ssize_t state
        for state in range(self.k):
            self.root_prior[state] = (
                1.0 / self.k if isinstance(root, str) else root[state % self.observed_count] / classes
            )
        list_children(self, length)
        load_tips(self, likelihood)

    cdef void place_rates(self, const int32_t* index, const double* rates) noexcept nogil:
        """Fills `Q` from a model's rates."""
        cdef Py_ssize_t cell
        for cell in range(self.k * self.k):
            self.Q[cell] = rates[index[cell]] if index[cell] >= 0 else 0

    cdef double prune(self, const double* Q) noexcept nogil:
        """The log-likelihood: minus infinity for impossible data, and NaN if Q is too fast."""
        if not self.transition.set(Q):
            return NAN
        cdef double exponent = ascend(self)
        cdef const double* partial = &self.partial[0]
        cdef Py_ssize_t k = self.k, state
        if not total(partial, k) > 0:
            return -INFINITY
        if self.root_rule == STATIONARY:
            settle(self)
        elif self.root_rule == FITZJOHN:
            copy(&self.root_prior[0], partial, k)
            scale(&self.root_prior[0], k, 1 / total(partial, k))
        cdef double likelihood = dot(&self.root_prior[0], partial, k)
        for state in range(k):
            self.root_posterior[state] = self.root_prior[state] * partial[state] / likelihood
        return log(likelihood) + exponent * M_LN2

    cdef double prune_or_raise(self, const double* Q) except? 1 nogil:
        cdef double value = self.prune(Q)
        if value > -INFINITY:
            return value
        with gil:
            raise Impossible() if value == -INFINITY else TooFast()

    def log_likelihood(self, Q):
        """None unless Q is a contiguous float64 rate matrix of the right size."""
        cdef Py_buffer view
        cdef double value
        try:
            PyObject_GetBuffer(Q, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
        except (BufferError, TypeError, ValueError):
            return None
        try:
            if view.ndim != 2 or view.shape[0] != self.k or view.shape[1] != self.k:
                return None
            if strcmp(view.format, "d") != 0 or not is_rate_matrix(<const double*>view.buf, self.k):
                return None
            with nogil:
                value = self.prune_or_raise(<const double*>view.buf)
            return value
        finally:
            PyBuffer_Release(&view)

    def dead_end(self):
        """After impossible data: a lowest node whose tips no state explains, or else the root."""
        cdef Py_ssize_t fork
        for fork in range(self.fork_count - 1, 0, -1):
            if not total(&self.partial[self.forks[fork] * self.k], self.k) > 0:
                return self.forks[fork]
        return 0


cdef bint is_rate_matrix(const double* Q, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(k):
        for j in range(k):
            if j != i and not 0 <= Q[i * k + j] < INFINITY:
                return False
        if not fabs(total(Q + i * k, k)) <= -1e-9 * Q[i * k + i] < INFINITY:
            return False
    return True


cdef int list_children(Pruning self, const double[::1] length) except -1:
    cdef Py_ssize_t n = self.n, node, fork, row
    cdef int32_t[::1] fork_of = wholes(n)
    self.forks, self.children = wholes(n), wholes(n)
    self.child_start = wholes(n + 2)
    self.child_start[:] = 0
    self.forks[0] = fork_of[0] = 0
    self.fork_count = 1
    for node in range(1, n):
        fork = fork_of[self.parent[node]]
        if self.end[node] > node + 1:
            if length[node] == 0:
                fork_of[node] = fork
                fill(&self.partial[node * self.k], self.k, 1)
                fill(&self.message[node * self.k], self.k, 1)
                continue
            self.forks[self.fork_count], fork_of[node] = node, self.fork_count
            self.fork_count += 1
        self.child_start[fork + 2] += 1
    for fork in range(self.fork_count):
        self.child_start[fork + 2] += self.child_start[fork + 1]
    for node in range(1, n):
        if length[node] > 0 or self.end[node] == node + 1:
            row = fork_of[self.parent[node]] + 1
            self.children[self.child_start[row]] = node
            self.child_start[row] += 1
    return 0


cdef int load_tips(Pruning self, const double[:, ::1] likelihood) except -1:
    cdef Py_ssize_t node, tip = 0, state, possible, last = 0, count = self.observed_count
    self.known = wholes(self.n)
    for node in range(self.n):
        possible = 0
        if self.end[node] == node + 1:
            for state in range(count):
                self.partial[node * self.k + state] = likelihood[tip, state]
                possible += likelihood[tip, state] > 0
                last = state if likelihood[tip, state] > 0 else last
            for state in range(count, self.k):
                self.partial[node * self.k + state] = self.partial[node * self.k + state - count]
            tip += 1
        self.known[node] = last if possible == 1 else -1
    return 0


cdef cloned_double ascend(Pruning self) noexcept nogil:
    """Fills `partial` and `message`. Returns the power of two that was taken out of the root's partial."""
    # With k a constant, the compiler keeps whole vectors in registers.
    if self.transition.closed:
        if self.k == 2:
            return ascend_with(self, True, 2)
        if self.k == 4:
            return ascend_with(self, True, 4)
        return ascend_with(self, True, self.k)
    if self.k == 3:
        return ascend_with(self, False, 3)
    if self.k == 4:
        return ascend_with(self, False, 4)
    return ascend_with(self, False, self.k)


cdef inline int send(Pruning self, Py_ssize_t node, bint closed, Py_ssize_t k) noexcept nogil:
    if closed:
        send_closed(self.transition, &self.message[node * k], &self.partial[node * k], node, k)
        return 0
    return send_general(
        self.transition,
        &self.message[node * k],
        &self.partial[node * k],
        node,
        first_state(self, node),
        state_stride(self, node),
        k,
    )


cdef inline int64_t ascend_with(Pruning self, bint closed, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t fork, start, stop, row, left, right
    cdef int64_t exponent = 0
    cdef double* partial
    for fork in range(self.fork_count - 1, -1, -1):
        start, stop = self.child_start[fork], self.child_start[fork + 1]
        partial = &self.partial[self.forks[fork] * k]
        if stop - start == 2:
            left, right = self.children[start], self.children[start + 1]
            exponent += send(self, right, closed, k) + send(self, left, closed, k)
            product(partial, &self.message[left * k], &self.message[right * k], k)
            exponent += rescale(partial, k)
        else:
            for row in range(start, stop):
                exponent += send(self, self.children[row], closed, k)
            exponent += fold_polytomy(self, partial, start, stop)
    return exponent


cdef int64_t fold_polytomy(Pruning self, double* partial, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Each state keeps its own exponent: one that trails by 1e-1000 halfway through may still win."""
    cdef int64_t exponents[MAX_STATES]
    cdef int64_t lowest = -(1LL << 60), highest = lowest
    cdef Py_ssize_t k = self.k, state, row
    cdef int taken
    for state in range(k):
        partial[state], exponents[state] = 1, 0
    for row in range(start, stop):
        for state in range(k):
            partial[state] *= self.message[self.children[row] * k + state]
            if partial[state] < 1e-50 or row == stop - 1:
                partial[state] = frexp(partial[state], &taken)
                exponents[state] += taken
    for state in range(k):
        if partial[state] > 0:
            highest = max(highest, exponents[state])
    if highest == lowest:
        return 0
    for state in range(k):
        partial[state] = ldexp(partial[state], <int>min(max(exponents[state] - highest, -2000), 0))
    return highest


cdef void settle(Pruning self) noexcept nogil:
    """Finds the stationary distribution by squaring; where there are several, the one an equal root ends in.

    The same squares sum the series of (A^m - A^inf) @ partial, which is its derivative (`root_pull`).
    """
    cdef Py_ssize_t k = self.k, cells = k * k, cell, state, _
    cdef double* power = &self.squares[0]
    cdef double* square = &self.squares[cells]
    cdef double* pull = &self.root_pull[0]
    cdef double onward[MAX_STATES]
    cdef bint moving = True
    for cell in range(cells):  # A = (I + R) / 2, which cannot be periodic
        power[cell] = 0.5 * (self.transition.jump[cell] + (cell % (k + 1) == 0))
    copy(pull, &self.partial[0], k)
    for _ in range(200):
        apply(onward, power, pull, k)
        add_scaled(pull, onward, k, 1)
        for state in range(k - 1, -1, -1):  # a constant cancels in every use
            pull[state] -= pull[0]
        square_stochastic(square, power, k)
        moving = False
        for cell in range(cells):
            moving |= fabs(square[cell] - power[cell]) > 1e-13 * power[cell]
        power, square = square, power
        if not moving:
            break
    for state in range(k):
        self.root_prior[state] = total(power + state * k, k) / k
    scale(pull, k, 0.5 / self.transition.pace / dot(&self.root_prior[0], &self.partial[0], k))
