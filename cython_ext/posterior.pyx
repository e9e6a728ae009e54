"""The posterior density of u = log(rates / unit), up to a constant.

The overall rate has a gamma prior, and a flat Dirichlet shares it out among the rates.
"""

from hpcsimmap.kernels.dense cimport dot, total
from hpcsimmap.kernels.vector cimport exponential_of, logarithm

import numpy as np


cdef class Posterior:
    def __init__(self, Surface surface, double shape, double rate, double unit):
        self.surface, self.size = surface, surface.size
        self.shape, self.rate, self.unit = shape, rate, unit
        self.rates = np.empty(self.size)

    cdef double log_prior(self, const double* u) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.size):
            self.rates[i] = self.unit * exponential_of(min(max(u[i], -600.0), 600.0))
        self.overall = dot(&self.rates[0], &self.surface.weights[0], self.size)
        return (
            (self.shape - self.size) * logarithm(self.overall / self.unit)
            - self.rate * self.overall
            + total(u, self.size)
        )

    cdef double log_density(self, const double* u) except? 1e300 nogil:
        cdef double log_prior = self.log_prior(u)
        self.log_likelihood = self.surface.height(&self.rates[0])
        return log_prior + self.log_likelihood

    cdef void fill_slope(self, double* slope) noexcept nogil:
        """The gradient at the last point, whose density must be above 0."""
        cdef double by_overall = (self.shape - self.size) / self.overall - self.rate
        cdef Py_ssize_t i
        self.surface.fill_slope(slope)
        for i in range(self.size):
            slope[i] = 1 + self.rates[i] * (slope[i] + by_overall * self.surface.weights[i])


def exponentials(const double[::1] logs):
    """As numpy's exp, but with the same bits on every CPU."""
    values = np.empty(logs.shape[0])
    cdef double[::1] value = values
    cdef Py_ssize_t i
    for i in range(logs.shape[0]):
        value[i] = exponential_of(logs[i])
    return values
