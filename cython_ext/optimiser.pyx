"""Climbs a likelihood surface by BFGS.

A rate is `unit` sinh(u)^2, bent so that it nears `ceiling`. So a best rate of zero is an ordinary peak in
u, large rates move on a log scale, and there are no bounds to handle.
"""

from libc.math cimport INFINITY, asinh, fabs, sqrt

from hpcsimmap.kernels.dense cimport add_scaled, copy, dot, fill, scale
from hpcsimmap.kernels.surface cimport Surface
from hpcsimmap.kernels.vector cimport exponential_of

import numpy as np

cdef double TOLERANCE = 2e-10  # in log-likelihood
cdef double LONGEST_STEP = 1.5  # in u


cdef class Optimiser:
    cdef Surface surface
    cdef Py_ssize_t size, fixed
    cdef double unit, ceiling, value
    cdef double[::1] space
    cdef double* rates
    cdef double* u
    cdef double* slope
    cdef double* trial
    cdef double* trial_slope
    cdef double* direction
    cdef double* stretch  # the derivative of each rate by its u
    cdef double* inverse  # (size, size): the inverse of minus the Hessian, as learnt so far

    def __init__(self, Surface surface, double unit, double ceiling):
        cdef Py_ssize_t size = surface.size
        self.surface, self.size, self.unit, self.ceiling = surface, size, unit, ceiling
        self.space = np.empty(size * (size + 7))
        self.rates, self.u, self.slope = &self.space[0], &self.space[size], &self.space[2 * size]
        self.trial, self.trial_slope = &self.space[3 * size], &self.space[4 * size]
        self.direction, self.stretch = &self.space[5 * size], &self.space[6 * size]
        self.inverse = &self.space[7 * size]

    def peaks(self):
        """With all rates equal, tripling from `unit` to the ceiling: the rates that beat both neighbours."""
        cdef double rate = min(self.unit, 0.3 * self.ceiling), last = -INFINITY, value
        cdef bint rising = True
        found = []
        while rate < self.ceiling:
            fill(self.rates, self.size, rate)
            value = self.surface.height(self.rates)
            if value == -INFINITY:
                rising &= last > -INFINITY
                break
            if rising and value < last + 1e-9:
                found.append(rate / 3)
            rising, last, rate = value >= last + 1e-9, value, 3 * rate
        return [*found, rate / 3] if rising else found

    def climb(self, const double[::1] start, double rival=-INFINITY, double patience=0, Py_ssize_t fixed=-1):
        """The log-likelihood and the rates of the peak above `start`.

        Gives up once it would take more than `patience` steps, at the present pace, to pass `rival`.
        With one rate `fixed`, it also stops as soon as it has passed.
        """
        cdef Py_ssize_t i
        cdef double rate
        self.fixed = fixed
        with nogil:
            for i in range(self.size):
                rate = min(start[i], 0.9 * self.ceiling)
                # A rate that starts at zero would never leave it.
                self.u[i] = max(asinh(sqrt(rate / (1 - rate / self.ceiling) / self.unit)), 0.01)
            self.value = self.height(self.u)
            if self.value > -INFINITY:
                self.ascend(rival, patience)
            self.place(self.u)
            if fixed < 0 and self.value >= rival:
                self.snap_to_zero()
        return self.value, np.array(self.space[:self.size])

    cdef void place(self, const double* u) noexcept nogil:
        cdef Py_ssize_t i
        cdef double growth, sinh, bend
        for i in range(self.size):
            growth = exponential_of(min(max(u[i], -100.0), 100.0))
            sinh = 0.5 * (growth - 1 / growth)
            bend = 1 / (1 + self.unit * sinh * sinh / self.ceiling)
            self.rates[i] = self.unit * sinh * sinh * bend
            self.stretch[i] = 0 if i == self.fixed else self.unit * sinh * (growth + 1 / growth) * bend * bend

    cdef double height(self, const double* u) except? 1 nogil:
        self.place(u)
        return self.surface.height(self.rates)

    cdef void fill_slope(self, double* slope) noexcept nogil:
        cdef Py_ssize_t i
        self.surface.fill_slope(slope)
        for i in range(self.size):
            slope[i] *= self.stretch[i]

    cdef int ascend(self, double rival, double patience) except -1 nogil:
        cdef Py_ssize_t size = self.size, i, _
        cdef double gain = INFINITY, promise, before, pace
        self.fill_slope(self.slope)
        self.guess_curvature()
        for _ in range(500 + 20 * size):
            for i in range(size):
                self.direction[i] = dot(self.inverse + i * size, self.slope, size)
            promise = dot(self.direction, self.slope, size)
            pace = max(promise, gain) if size > 1 or gain == INFINITY else promise
            if not promise > 0 or pace < TOLERANCE + 1e-14 * fabs(self.value):
                break
            if self.value < rival and (pace < 1e-6 or pace * patience < rival - self.value):
                break
            if self.fixed >= 0 and self.value >= rival:
                break
            before = self.value
            if not self.search_line(promise):
                break
            gain = self.value - before
            self.learn_curvature()
        return 0

    cdef void guess_curvature(self) noexcept nogil:
        """That of a history seen in full, flattened until the first step can be felt even on a plateau."""
        cdef Py_ssize_t size = self.size, i
        cdef double reach = 1e-14
        fill(self.inverse, size * size, 0)
        for i in range(size):
            self.inverse[i * size + i] = 1 / (
                2 * self.surface.total_length * self.surface.weights[i] * (self.unit + self.rates[i])
            )
            reach = max(reach, fabs(self.inverse[i * size + i] * self.slope[i]))
        scale(self.inverse, size * size, max(0.05 / reach, 1.0))

    cdef int search_line(self, double promise) except -1 nogil:
        """Leaves a higher point in `trial`, where the slope has eased unless the step is the longest."""
        cdef Py_ssize_t size = self.size, i, attempt
        cdef double longest = INFINITY, step, value
        cdef bint overshot = False
        for i in range(size):
            longest = min(longest, LONGEST_STEP / fabs(self.direction[i]))
        step = min(1.0, longest)
        for attempt in range(20):
            copy(self.trial, self.u, size)
            add_scaled(self.trial, self.direction, size, step)
            value = self.height(self.trial)
            if not value > self.value + 1e-4 * step * promise:
                if step * promise < TOLERANCE:
                    break
                overshot = True
                step *= max(0.5 * step * promise / (self.value + step * promise - value), 0.1)
                continue
            self.fill_slope(self.trial_slope)
            if overshot or step == longest or dot(self.trial_slope, self.direction, size) < 0.9 * promise:
                self.value = value
                return True
            step = longest if attempt > 8 else min(4 * step, longest)
        return False

    cdef void learn_curvature(self) noexcept nogil:
        """Moves to `trial`, and updates `inverse` from how the slope changed on the way."""
        cdef Py_ssize_t size = self.size, i
        cdef double* moved = self.u
        cdef double* eased = self.slope
        cdef double* expected = self.direction
        for i in range(size):
            moved[i], eased[i] = self.trial[i] - self.u[i], self.slope[i] - self.trial_slope[i]
        for i in range(size):
            expected[i] = dot(self.inverse + i * size, eased, size)
        cdef double curvature = dot(moved, eased, size), predicted = dot(expected, eased, size), widening
        if curvature > 0 and predicted > 0:
            # BFGS is slow to correct steps that are too short, so those are scaled up at once.
            widening = min(max(curvature / predicted, 1.0), 10.0)
            scale(self.inverse, size * size, widening)
            scale(expected, size, widening)
            predicted *= widening
            for i in range(size):
                add_scaled(self.inverse + i * size, expected, size, -moved[i] / curvature)
                add_scaled(
                    self.inverse + i * size,
                    moved,
                    size,
                    ((1 + predicted / curvature) * moved[i] - expected[i]) / curvature,
                )
        copy(self.u, self.trial, size)
        copy(self.slope, self.trial_slope, size)

    cdef int snap_to_zero(self) except -1 nogil:
        """Makes the rates that have all but vanished exactly 0, if that costs nothing."""
        cdef Py_ssize_t i
        cdef bint vanished = False
        cdef double value
        for i in range(self.size):
            self.trial[i] = 0 if self.rates[i] * self.surface.total_length < 1e-5 else self.rates[i]
            vanished |= self.trial[i] == 0
        if vanished:
            value = self.surface.height(self.trial)
            if value >= self.value - TOLERANCE:
                self.value = value
                copy(self.rates, self.trial, self.size)
        return 0
