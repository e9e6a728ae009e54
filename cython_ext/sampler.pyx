"""Draws maps by skipping from one branch with a change to the next.

There, a path with at least one change is drawn by uniformization (Hobolth and Stone 2009). Nothing is ever
rejected.
"""

from libc.math cimport exp, log
from libc.stdint cimport int32_t, int64_t, uint8_t

from hpcsimmap.kernels.dense cimport MAX_STATES, apply, copy, fill, scale, total
from hpcsimmap.kernels.hazards cimport Hazards, Walk, search, walk
from hpcsimmap.kernels.pruning cimport Pruning, count_work
from hpcsimmap.kernels.randomness cimport Generator, Stream, exponential, pick, uniform
from hpcsimmap.kernels.transition cimport LONG, Transition, shift_of
from hpcsimmap.kernels.vector cimport cloned_int, decay
from hpcsimmap.kernels.workspace cimport reals, wholes

import numpy as np

cdef extern from *:
    void prefetch "__builtin_prefetch" (const void* address) noexcept nogil

cdef enum:
    CACHED_CELLS = 1 << 20  # about what a CPU's largest cache holds of the tables
    LOOK_AHEAD = 128  # nodes

cdef double HUGE = 2.0 ** 400
COLUMN_TYPES = tuple(map(np.dtype, (np.int32, np.float64, np.uint8, np.uint8)))


class TooManyChanges(Exception):
    """The maps would hold about `args[0]` changes, which is past the limit."""


cdef class Sampler:
    cdef Pruning pruning
    cdef Transition transition

    # Only for many maps under one Q.
    cdef bint tabulated
    cdef Hazards hazards
    cdef double[::1] changing  # (k, nodes): the weight of all paths with a change; -1 until it is needed
    cdef Py_ssize_t echo, echo_stop  # the rows of the previous map that `look_ahead` has yet to pass

    cdef int32_t[::1] stack  # (state, end of subtree) pairs

    # Term m of the current branch: `onward` is (x R)^m / m! @ partial, and `changed` the part of it, from
    # the starting state, that holds a real change.
    cdef double[::1] onward, changed

    cdef Py_ssize_t rows, maps_done, maps_wanted, most_changes
    cdef int32_t[::1] branch
    cdef double[::1] position
    cdef uint8_t[::1] source, target
    cdef list columns

    def __init__(self, Pruning pruning):
        self.pruning, self.transition = pruning, pruning.transition
        self.stack, self.onward, self.changed = wholes(2 * pruning.n), reals(64 * pruning.k), reals(64)

    def draw(
        self,
        const int32_t[:, ::1] index,
        const double[:, ::1] rates,
        Py_ssize_t count,
        Stream stream,
        Py_ssize_t most_changes,
    ):
        """Maps under one row of rates, or one under each: the columns of `Maps`, and log-likelihoods."""
        roots, all_offsets = np.empty(count, np.uint8), np.empty(count + 1, np.int64)
        log_likelihoods = np.empty(rates.shape[0])
        cdef uint8_t[::1] root = roots
        cdef int64_t[::1] offsets = all_offsets
        cdef double[::1] log_likelihood = log_likelihoods
        cdef Py_ssize_t i
        self.rows = self.maps_done = self.echo_stop = offsets[0] = 0
        self.maps_wanted, self.most_changes = count, most_changes
        self.columns = [np.empty(1024, dtype) for dtype in COLUMN_TYPES]
        self.branch, self.position, self.source, self.target = self.columns
        self.tabulated = count > rates.shape[0] * self.pruning.k
        if self.tabulated and self.hazards is None:
            self.hazards, self.changing = Hazards(self.pruning), reals(self.pruning.k * self.pruning.n)
        with nogil:
            for i in range(count):
                if i < rates.shape[0]:
                    log_likelihood[i] = self.take_rates(&index[0, 0], &rates[i, 0])
                elif self.tabulated and self.changing.shape[0] > CACHED_CELLS:
                    self.echo, self.echo_stop = offsets[i - 1], self.rows
                root[i] = draw_map(self, &stream.state)
                offsets[i + 1], self.maps_done = self.rows, i + 1
        columns, self.columns = [column[:self.rows] for column in self.columns], None
        self.branch = self.position = self.source = self.target = None
        return (roots, all_offsets, *columns), log_likelihoods

    cdef double take_rates(self, const int32_t* index, const double* rates) except? 1 nogil:
        count_work(self.pruning, self.pruning.n * self.pruning.k)
        self.pruning.place_rates(index, rates)
        cdef double log_likelihood = self.pruning.prune_or_raise(&self.pruning.Q[0])
        if self.tabulated:
            self.hazards.tabulate()
            fill(&self.changing[0], self.changing.shape[0], -1)
        return log_likelihood

    cdef int reserve(self, Py_ssize_t extra) except -1:
        """Makes room for all the maps at the pace so far: pages that stay untouched cost nothing."""
        cdef double projected = <double>self.rows * self.maps_wanted / (self.maps_done + 1)
        if projected > self.most_changes:
            raise TooManyChanges(projected)
        cdef Py_ssize_t room = max(<Py_ssize_t>(1.3 * projected), 2 * self.rows) + extra
        for number, column in enumerate(self.columns):
            self.columns[number] = np.empty(room, column.dtype)
            self.columns[number][:self.rows] = column[:self.rows]
        self.branch, self.position, self.source, self.target = self.columns
        return 0

    cdef int widen_terms(self) except -1:
        self.onward = np.resize(self.onward, 2 * self.onward.shape[0])
        self.changed = np.resize(self.changed, 2 * self.changed.shape[0])
        return 0


cdef cloned_int draw_map(Sampler self, Generator* random) except -1 nogil:
    """Appends the changes of one map and returns its root state."""
    if self.pruning.k == 2:
        return draw_map_with(self, self.pruning, random, 2)
    if self.pruning.k == 4:
        return draw_map_with(self, self.pruning, random, 4)
    return draw_map_with(self, self.pruning, random, self.pruning.k)


cdef inline int draw_map_with(Sampler self, Pruning pruning, Generator* random, Py_ssize_t k) except -1 nogil:
    cdef double running[MAX_STATES]
    cdef Py_ssize_t node = 1, stop = pruning.n, depth = 0, state, root, ending
    cdef Walk owed = Walk(exponential(random), 1, 0, 0)
    running[0] = pruning.root_posterior[0]
    for state in range(1, k):
        running[state] = running[state - 1] + pruning.root_posterior[state]
    count_work(pruning, k)
    root = state = pick(running, k, uniform(random))
    while True:
        if self.tabulated:
            look_ahead(self, pruning, node, k)
            node = search(self.hazards, state, node, stop, &owed.budget)
        else:
            node = walk(pruning, self.transition, state, node, stop, &owed, k)
        if node == stop:
            if depth == 0:
                return root
            depth -= 2
            state, stop = self.stack[depth], self.stack[depth + 1]
            continue
        count_work(pruning, k)
        ending = draw_path(self, pruning, self.transition, node, state, random, k)
        if pruning.end[node] > node + 1:
            self.stack[depth], self.stack[depth + 1] = state, stop
            depth += 2
            state, stop = ending, pruning.end[node]
        node += 1
        owed.budget = exponential(random)


cdef inline void look_ahead(Sampler self, Pruning pruning, Py_ssize_t node, Py_ssize_t k) noexcept nogil:
    """Maps mostly change where the previous one did, so that memory is fetched before it is needed."""
    cdef Py_ssize_t ahead, source, target
    while self.echo < self.echo_stop and self.branch[self.echo] < node + LOOK_AHEAD:
        ahead, source, target = self.branch[self.echo], self.source[self.echo], self.target[self.echo]
        prefetch(&pruning.partial[ahead * k])
        prefetch(&pruning.end[ahead])
        prefetch(&self.transition.length[ahead])
        prefetch(&self.changing[source * pruning.n + ahead])
        prefetch(&self.hazards.sums[source * self.hazards.width + ahead])
        prefetch(&self.hazards.sums[target * self.hazards.width + ahead])
        self.echo += 1


cdef inline double weigh_jumps(
    double* running,
    Transition transition,
    Py_ssize_t state,
    const double* onward,
    double staying,
    Py_ssize_t k,
) noexcept nogil:
    """Running sums of the weights of a jump from `state` to each state. Returns their total."""
    cdef double weight = 0
    cdef Py_ssize_t to
    for to in range(k):
        weight += transition.jump[to * k + state] * (staying if to == state else onward[to])
        running[to] = weight
    return weight


cdef inline double changing_weight(
    Sampler self, Pruning pruning, Transition transition, Py_ssize_t node, Py_ssize_t state, Py_ssize_t k
) noexcept nogil:
    """P(a change on the branch, data below | state), times exp(x) unless the branch is long."""
    if self.tabulated and self.changing[state * pruning.n + node] >= 0:
        return self.changing[state * pruning.n + node]
    cdef double length = transition.length[node], x = transition.pace * length
    cdef double stays = decay(max(transition.leaving[state] * length + shift_of(transition, node), 0.0)).kept
    cdef double weight = pruning.message[node * k + state] - stays * pruning.partial[node * k + state]
    weight = max(weight, 0.0) / (decay(x).kept if x < LONG else 1)
    if self.tabulated:
        self.changing[state * pruning.n + node] = weight
    return weight


cdef inline Py_ssize_t draw_path(
    Sampler self,
    Pruning pruning,
    Transition transition,
    Py_ssize_t node,
    Py_ssize_t state,
    Generator* random,
    Py_ssize_t k,
) except -1 nogil:
    """Appends a path with at least one change, and returns the state in which it ends."""
    cdef double running[MAX_STATES]
    cdef const double* partial = &pruning.partial[node * k]
    cdef double x = transition.pace * transition.length[node]
    cdef double goal = uniform(random) * changing_weight(self, pruning, transition, node, state, k)
    cdef double single = x * weigh_jumps(running, transition, state, partial, 0, k)
    cdef Py_ssize_t jumps = 1, to
    if goal >= single or x >= LONG:
        jumps = count_jumps(self, transition, node, partial, state, goal, k)
    if self.rows + jumps > self.branch.shape[0]:
        with gil:
            self.reserve(jumps)
    if jumps != 1:
        return draw_jumps(self, transition, node, state, jumps, random, k)
    to = 1 - state if k == 2 else pick(running, k, uniform(random))
    record(self, node, uniform(random), state, to)
    self.rows += 1
    return to


cdef inline void record(
    Sampler self, Py_ssize_t node, double position, Py_ssize_t state, Py_ssize_t to
) noexcept nogil:
    cdef Py_ssize_t row = self.rows
    self.branch[row], self.position[row], self.source[row], self.target[row] = node, position, state, to


cdef inline Py_ssize_t count_jumps(
    Sampler self,
    Transition transition,
    Py_ssize_t node,
    const double* partial,
    Py_ssize_t state,
    double goal,
    Py_ssize_t k,
) except -1 nogil:
    """Adds up the weights of 1, 2, ... jumps until they pass `goal`. Builds only the terms that it needs."""
    cdef double running[MAX_STATES]
    cdef double x = transition.pace * transition.length[node], reached = 0, log_goal = 0, factor
    cdef Py_ssize_t jumps = 0, last_possible = 0
    cdef double* onward
    if x >= LONG:
        log_goal = log(goal) + x + shift_of(transition, node)
        goal = exp(log_goal)
    copy(&self.onward[0], partial, k)
    self.changed[0] = 0
    while True:
        jumps += 1
        if jumps == self.changed.shape[0]:
            with gil:
                self.widen_terms()
        onward, factor = &self.onward[jumps * k], x / jumps
        self.changed[jumps] = factor * weigh_jumps(
            running, transition, state, onward - k, self.changed[jumps - 1], k
        )
        reached += self.changed[jumps]
        if reached > goal:
            self.pruning.work += jumps * k
            return jumps
        if self.changed[jumps] > 1e-18 * reached:
            last_possible = jumps
        elif jumps > x + k and jumps > last_possible + k:  # rounding left the goal just out of reach
            return last_possible
        apply(onward, &transition.jump[0], onward - k, k)
        scale(onward, k, factor)
        if x >= LONG and total(onward, k) > HUGE:
            scale(onward, k, 1 / HUGE)
            self.changed[jumps] /= HUGE
            reached /= HUGE
            log_goal -= log(HUGE)
            goal = exp(log_goal)


cdef inline Py_ssize_t draw_jumps(
    Sampler self,
    Transition transition,
    Py_ssize_t node,
    Py_ssize_t state,
    Py_ssize_t jumps,
    Generator* random,
    Py_ssize_t k,
) noexcept nogil:
    """Draws where each jump leads, and records those that change the state."""
    cdef double running[MAX_STATES]
    cdef Py_ssize_t first = self.rows, left, to, row
    cdef const double* onward
    cdef double clock = 0  # sums of exponentials, once scaled, are sorted uniforms
    for left in range(jumps - 1, -1, -1):
        onward = &self.onward[left * k]
        weigh_jumps(
            running, transition, state, onward, self.changed[left] if self.rows == first else onward[state], k
        )
        to = pick(running, k, uniform(random))
        clock += exponential(random)
        record(self, node, clock, state, to)
        self.rows += to != state
        state = to
    clock += exponential(random)
    for row in range(first, self.rows):
        self.position[row] /= clock
    return state
